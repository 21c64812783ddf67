//! What the containers of the Gallium, Catalyst, OpenCL 2.0 and early ROCm drivers share.

pub mod argument;
mod image;
mod outline;
mod view;

pub(crate) use image::{Image, Part, segment, write_file};
pub use outline::{Outline, OutlineSection, OutlineSymbol};
pub(crate) use view::{Elf, View};

use crate::elf::{self, abi};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{structure} at offset {offset:#x}: {problem}")]
    Damaged { structure: String, offset: u64, problem: String },
    /// The container cannot hold what it was given.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Elf(#[from] elf::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(message.into()))
}

/// What one of a container's ELF files holds beyond the parts that the driver looks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    pub sections: Vec<elf::Section>,
    pub symbols: Vec<Export>,
    /// How the file is arranged, where the writer would arrange it differently.
    pub outline: Option<Outline>,
}

/// A symbol of the author's own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Export {
    pub name: Vec<u8>,
    /// The name of its section. Without one, the symbol is a number.
    pub section: Option<Vec<u8>>,
    pub info: abi::SymbolInfo,
    pub other: u8,
    pub value: u64,
    pub size: u64,
}

/// One entry of a symbol table, as the file has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub name: Vec<u8>,
    /// Where the string table may hold the name already.
    pub name_offset: Option<u32>,
    pub info: abi::SymbolInfo,
    pub other: u8,
    pub section: usize,
    pub value: u64,
    pub size: u64,
}

impl Symbol {
    pub fn local(name: impl Into<Vec<u8>>, kind: abi::SymbolType, section: usize) -> Self {
        Self { name: name.into(), info: abi::SymbolInfo::new(abi::STB_LOCAL, kind), section, ..Self::default() }
    }

    pub fn global(name: impl Into<Vec<u8>>, kind: abi::SymbolType, section: usize) -> Self {
        Self { info: abi::SymbolInfo::new(abi::STB_GLOBAL, kind), ..Self::local(name, kind, section) }
    }

    pub fn at(self, value: usize, size: usize) -> Self {
        Self { value: value as u64, size: size as u64, ..self }
    }
}

/// The half of a 64-bit address that a relocation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

/// How a driver names the symbol for one part of a kernel: the kernel's name goes between the two strings.
#[derive(Clone, Copy)]
pub(crate) struct Affixes(pub &'static str, pub &'static str);

impl Affixes {
    pub fn around(self, kernel: &[u8]) -> Vec<u8> {
        [self.0.as_bytes(), kernel, self.1.as_bytes()].concat()
    }

    pub fn within(self, symbol: &[u8]) -> Option<&[u8]> {
        symbol.strip_prefix(self.0.as_bytes())?.strip_suffix(self.1.as_bytes())
    }
}

pub(crate) fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub(crate) fn put_words(out: &mut Vec<u8>, values: &[u32]) {
    out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}

/// The whole 32-bit words of `bytes`.
pub fn words_of(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

/// Appends a note of the owner `AMD`, or of another.
pub(crate) fn put_note(notes: &mut Vec<u8>, owner: &str, kind: u32, data: &[u8]) {
    notes.extend(words([owner.len() as u32 + 1, data.len() as u32, kind]));
    notes.extend(owner.as_bytes());
    notes.resize((notes.len() + 1).next_multiple_of(4), 0);
    notes.extend(data);
    notes.resize(notes.len().next_multiple_of(4), 0);
}

/// `EI_OSABI` of the files that follow the HSA conventions.
pub(crate) const HSA_ABI: u8 = 64;

/// The type of the `AMD` note that holds the ISA version.
pub(crate) const ISA_NOTE: u32 = 3;

/// The contents of that note. Drivers differ in how much of the last name's padding they count.
pub(crate) fn isa_note(version: [u32; 3], size: usize) -> Vec<u8> {
    let mut note = [&[4, 0, 7, 0], &words(version)[..], b"AMD\0AMDGPU"].concat();
    note.resize(size, 0);
    note
}

/// `e_machine`, if this is an ELF file.
pub(crate) fn elf_machine(bytes: &[u8]) -> Option<u16> {
    let field = bytes.get(18..)?.first_chunk().filter(|_| bytes.starts_with(b"\x7fELF"));
    field.map(|&field| u16::from_le_bytes(field))
}
