//! An object as plain data. Sections, symbols and groups name each other by index.

use super::Relocation;
use super::abi::{self, SectionFlags, SectionType, SymbolBind, SymbolType, SymbolVisibility};

/// The contents of a relocatable file, without the tables that the writer derives from them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    pub header: Header,
    /// In file order. There is no null section, and no string, symbol, group or relocation table.
    pub sections: Vec<Section>,
    /// There is no null symbol. The writer moves local symbols to the front and keeps the order otherwise.
    pub symbols: Vec<Symbol>,
    pub groups: Vec<Group>,
    /// The symbols that `.llvm_addrsig` lists, if the file has that section.
    pub address_significant: Option<Vec<usize>>,
    /// Relocations are written as REL, not RELA: the writer moves each addend into its field.
    pub implicit_addends: bool,
}

impl Object {
    /// Stands in `address_significant` for a symbol in LDS that has no entry in the symbol table.
    /// LLVM writes `SHN_AMDGPU_LDS` in place of its index.
    pub const UNLISTED_LDS_SYMBOL: usize = usize::MAX;

    /// A symbol's name, or that of the section it stands for.
    pub fn name_of(&self, symbol: usize) -> &[u8] {
        let symbol = &self.symbols[symbol];
        match symbol.section() {
            Some(section) if symbol.is_section() => &self.sections[section].name,
            _ => &symbol.name,
        }
    }
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub is_64: bool,
    pub os_abi: u8,
    pub abi_version: u8,
    /// The GPU and its features.
    pub flags: u32,
}

impl Default for Header {
    fn default() -> Self {
        Self { is_64: true, os_abi: 0, abi_version: 0, flags: 0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: Vec<u8>,
    pub kind: SectionType,
    /// The writer adds `SHF_GROUP` to the members of a group.
    pub flags: SectionFlags,
    /// In bytes.
    pub alignment: u64,
    pub entry_size: u64,
    /// Empty in a section of kind `SHT_NOBITS`.
    pub data: Vec<u8>,
    /// The size of a section of kind `SHT_NOBITS`.
    pub reserved: u64,
    pub relocations: Vec<Relocation>,
    pub group: Option<usize>,
    /// The section that this one follows, with `SHF_LINK_ORDER`.
    pub linked_to: Option<usize>,
}

impl Section {
    /// An empty section that needs no alignment.
    pub fn new(name: impl Into<Vec<u8>>, kind: SectionType, flags: SectionFlags) -> Self {
        Self { name: name.into(), kind, flags, alignment: 1, ..Self::default() }
    }

    /// The size in memory.
    pub fn size(&self) -> u64 {
        if self.kind == abi::SHT_NOBITS { self.reserved } else { self.data.len() as u64 }
    }

    pub fn is_loaded(&self) -> bool {
        self.flags.contains(abi::SHF_ALLOC)
    }

    pub fn is_code(&self) -> bool {
        self.flags.contains(abi::SHF_EXECINSTR)
    }

    pub fn is_debug(&self) -> bool {
        !self.is_loaded() && self.name.starts_with(b".debug")
    }

    pub fn is_unwind_table(&self) -> bool {
        self.name == b".eh_frame"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    /// Empty for a symbol of kind `STT_SECTION`.
    pub name: Vec<u8>,
    pub place: Place,
    /// The offset within the section; for a common or LDS symbol, its alignment.
    pub value: u64,
    pub size: u64,
    pub binding: SymbolBind,
    pub kind: SymbolType,
    pub visibility: SymbolVisibility,
}

impl Symbol {
    /// The symbol that stands for the start of a section.
    pub fn of_section(section: usize) -> Self {
        Self { place: Place::Section(section), kind: abi::STT_SECTION, ..Self::default() }
    }

    pub fn is_local(&self) -> bool {
        self.binding == abi::STB_LOCAL
    }

    pub fn is_section(&self) -> bool {
        self.kind == abi::STT_SECTION
    }

    /// Whether its visibility lets other files see it.
    pub fn is_visible(&self) -> bool {
        matches!(self.visibility, abi::STV_DEFAULT | abi::STV_PROTECTED)
    }

    pub fn section(&self) -> Option<usize> {
        match self.place {
            Place::Section(index) => Some(index),
            _ => None,
        }
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Place {
    #[default]
    Undefined,
    Section(usize),
    Absolute,
    Common,
    /// In local memory, at an address that the loader chooses.
    Lds,
}

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// The symbol whose name identifies the group.
    pub signature: usize,
    /// Only the first group of this name is kept.
    pub comdat: bool,
}
