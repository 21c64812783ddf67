//! ELF files at two levels: a [`File`] is headers and bytes, and an [`Object`] is what they mean.

pub mod abi;
mod addresses;
mod allowance;
mod file;
mod model;
mod read;
mod relocation;
mod select;
pub(crate) mod tables;
mod write;

pub use addresses::{AddressMap, Extent};
pub(crate) use allowance::Allowance;
pub use file::{File, FileSection};
pub use model::{Group, Header, Object, Place, Section, Symbol};
pub use object::write::elf::{ProgramHeader, SectionHeader};
pub use relocation::{Relocation, RelocationKind};
pub(crate) use select::ByName;

/// The largest file that is written. Alignments and sizes that ask for more are refused.
pub const MAX_FILE_SIZE: u64 = 1 << 32;

/// The most zeros that alignments may add to a file.
pub const MAX_PADDING: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a little-endian ELF file")]
    NotElf,
    #[error("damaged ELF file: {0}")]
    Damaged(String),
    #[error("{0}")]
    Unsupported(String),
    #[error("the file would be larger than 4 GiB")]
    TooLarge,
    #[error("the alignments of the sections would add more than 64 MiB of zeros")]
    TooMuchPadding,
}

impl From<object::read::Error> for Error {
    fn from(error: object::read::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<object::write::Error> for Error {
    fn from(error: object::write::Error) -> Self {
        Self::Unsupported(error.to_string())
    }
}

/// Rounds an offset or address up. An alignment of 0 means 1.
pub(crate) fn align_up(value: u64, alignment: u64) -> Result<u64, Error> {
    value.checked_next_multiple_of(alignment.max(1)).ok_or(Error::TooLarge)
}
