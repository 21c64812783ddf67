//! Links objects into a loadable code object, as `ld.lld -shared` does.
//!
//! `combine` makes one object of many, and `image` gives that object addresses and the tables of a loader.

mod combine;
pub(crate) mod image;

pub(crate) use combine::merge_flags;

use crate::elf::{self, Header, Object, abi};

#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call this object.
    pub name: String,
    pub object: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// A symbol that no input defines is an error, instead of being left to the loader.
    pub no_undefined: bool,
    /// References reach this file's own definitions, even those that another file could replace.
    pub symbolic: bool,
    /// Drops the sections that no exported symbol leads to.
    pub gc_sections: bool,
    pub hash_style: HashStyle,
    pub strip: Strip,
    pub soname: Option<Vec<u8>>,
    /// Adds a note that identifies the file by this many bytes of its hash.
    pub build_id_size: Option<u8>,
    /// What `.comment` says about the linker, in place of gcnkit's name and version.
    pub signature: Option<Vec<u8>>,
}

/// The tables through which a loader finds symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashStyle {
    #[default]
    Both,
    SystemV,
    Gnu,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strip {
    #[default]
    Nothing,
    Debug,
    /// Debug sections and `.symtab`.
    All,
}

/// Places are written `FILE:(SECTION+OFFSET)`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no input files")]
    NoInput,
    #[error("{first} and {second} cannot be linked together: they differ in {what}")]
    Incompatible { first: String, second: String, what: &'static str },
    #[error("duplicate symbol: {symbol}\n>>> defined at {first}\n>>> defined at {second}")]
    Duplicate { symbol: String, first: String, second: String },
    #[error("undefined symbol: {symbol}{}", referenced_by(.places))]
    Undefined { symbol: String, places: Vec<String> },
    #[error("{relocation} cannot be used against {symbol}: {reason}{REFERENCED_BY}{place}")]
    Relocation { relocation: &'static str, symbol: String, reason: &'static str, place: String },
    #[error("{place}: {problem}")]
    Section { place: String, problem: &'static str },
    #[error(transparent)]
    Elf(#[from] elf::Error),
}

/// What precedes each relocation that an error names.
pub const REFERENCED_BY: &str = "\n>>> referenced by ";

fn referenced_by(places: &[String]) -> String {
    places.iter().flat_map(|place| [REFERENCED_BY, place]).collect()
}

impl From<Error> for Vec<Error> {
    fn from(error: Error) -> Self {
        vec![error]
    }
}

/// Returns the file, or every error.
pub fn link(inputs: Vec<Input>, options: &Options) -> Result<Vec<u8>, Vec<Error>> {
    let combined = combine::combine(inputs, options)?;
    let layout = image::Layout {
        local_order: combined.local_order,
        pad_relro: !follows_llvm_14(&combined.object.header),
        ..image::Layout::default()
    };
    image::write(combined.object, options, &layout, &combined.origins)
}

/// Code objects v2 and v3 are linked as by LLD 14, whose compiler was among the last to write them.
fn follows_llvm_14(header: &Header) -> bool {
    header.os_abi == abi::ELFOSABI_AMDGPU_HSA && header.abi_version <= abi::ELFABIVERSION_AMDGPU_HSA_V3
}

/// For each output section, which input each part of it came from.
#[derive(Debug, Default)]
pub(crate) struct Origins(Vec<Vec<Origin>>);

#[derive(Debug)]
struct Origin {
    start: u64,
    file: String,
    section: Vec<u8>,
}

impl Origins {
    fn describe(&self, object: &Object, section: usize, offset: u64) -> String {
        let origins = self.0.get(section).into_iter().flatten();
        match origins.take_while(|origin| origin.start <= offset).last() {
            Some(origin) => place(&origin.file, &origin.section, offset - origin.start),
            None => format!("{}+{offset:#x}", text(&object.sections[section].name)),
        }
    }
}

/// How an error names an offset in an input's section.
pub fn place(file: &str, section: &[u8], offset: u64) -> String {
    format!("{file}:({}+{offset:#x})", text(section))
}

pub(crate) fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
