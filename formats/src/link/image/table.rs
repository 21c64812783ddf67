//! The sections that the linker makes.

use crate::elf::abi;

/// A section that the linker makes. Those of equal rank lie in the file in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    BuildId,
    DynamicSymbols,
    GnuHash,
    Hash,
    Dynamic,
    DynamicNames,
    DynamicRelocations,
    Got,
    RelroPadding,
    Symbols,
    SectionNames,
    Names,
}

impl Table {
    pub const ALL: [Self; 12] = {
        use Table::*;
        [
            BuildId,
            DynamicSymbols,
            GnuHash,
            Hash,
            Dynamic,
            DynamicNames,
            DynamicRelocations,
            Got,
            RelroPadding,
            Symbols,
            SectionNames,
            Names,
        ]
    };

    pub fn name(self) -> &'static [u8] {
        self.description().0.as_bytes()
    }

    /// Name, kind, flags, alignment and entry size.
    pub(super) fn description(self) -> (&'static str, abi::SectionType, abi::SectionFlags, u64, u64) {
        let unloaded = abi::SectionFlags(0);
        let loaded = abi::SHF_ALLOC;
        let writable = abi::SHF_ALLOC | abi::SHF_WRITE;
        match self {
            Self::BuildId => (".note.gnu.build-id", abi::SHT_NOTE, loaded, 4, 0),
            Self::DynamicSymbols => (".dynsym", abi::SHT_DYNSYM, loaded, 8, 24),
            Self::GnuHash => (".gnu.hash", abi::SHT_GNU_HASH, loaded, 8, 0),
            Self::Hash => (".hash", abi::SHT_HASH, loaded, 4, 4),
            Self::Dynamic => (".dynamic", abi::SHT_DYNAMIC, writable, 8, 16),
            Self::DynamicNames => (".dynstr", abi::SHT_STRTAB, loaded, 1, 0),
            Self::DynamicRelocations => (".rela.dyn", abi::SHT_RELA, loaded, 8, 24),
            Self::Got => (".got", abi::SHT_PROGBITS, writable, 8, 0),
            Self::RelroPadding => (".relro_padding", abi::SHT_NOBITS, writable, 1, 0),
            Self::Symbols => (".symtab", abi::SHT_SYMTAB, unloaded, 8, 24),
            Self::SectionNames => (".shstrtab", abi::SHT_STRTAB, unloaded, 1, 0),
            Self::Names => (".strtab", abi::SHT_STRTAB, unloaded, 1, 0),
        }
    }

    /// The table that `sh_link` names.
    pub(super) fn linked(self) -> Option<Self> {
        match self {
            Self::DynamicSymbols | Self::Dynamic => Some(Self::DynamicNames),
            Self::GnuHash | Self::Hash | Self::DynamicRelocations => Some(Self::DynamicSymbols),
            Self::Symbols => Some(Self::Names),
            _ => None,
        }
    }
}
