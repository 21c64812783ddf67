//! The symbols of a source that may reach the file.

use gcnkit_formats::driver::Export;
use gcnkit_formats::elf::abi;

use super::{Owner, Program, place_of};
use crate::assembler::{Assembler, Binding, ScopeId, SymbolId};

impl Program {
    /// The global and weak symbols that have a value.
    pub fn public_symbols(&self, asm: &mut Assembler) -> Vec<Public> {
        let is_public = |&id: &SymbolId| asm.symbols[id].scope == ScopeId::GLOBAL && !asm.symbols[id].is_local();
        let ids: Vec<_> = asm.symbols.named().filter(is_public).filter(|&id| asm.symbols[id].is_defined()).collect();
        ids.into_iter().filter_map(|id| self.public(asm, id)).collect()
    }

    /// What `-S` exports.
    pub fn exports(&self, asm: &mut Assembler) -> Vec<Public> {
        if asm.clrx.drivers.exports_symbols { self.public_symbols(asm) } else { Vec::new() }
    }

    fn public(&self, asm: &mut Assembler, id: SymbolId) -> Option<Public> {
        let place = place_of(asm, id);
        let number = asm.resolve_symbol(id).ok().and_then(|resolved| resolved.number());
        let size = asm.symbols[id].size.and_then(|size| asm.absolute(size).ok());
        let symbol = &asm.symbols[id];
        let binding = if symbol.binding == Some(Binding::Weak) { abi::STB_WEAK } else { abi::STB_GLOBAL };
        let export = Export {
            name: asm.symbols.name(id).to_vec(),
            section: place.map(|place| asm.sections[place.section].name.clone()),
            info: abi::SymbolInfo::new(binding, symbol.kind),
            other: symbol.visibility.0,
            value: place.map_or(number.unwrap_or(0) as u64, |place| place.offset),
            size: size.unwrap_or(0) as u64,
        };
        let owner = place.map_or(Some(Owner::Main), |place| self.owner_of(place.section))?;
        let is_extra =
            |name: &Vec<u8>| self.extra_ids.get(&(owner, name.clone())) == place.as_ref().map(|place| &place.section);
        Some(Public { owner, is_in_part: !export.section.as_ref().is_none_or(is_extra), export })
    }
}

/// A symbol that a container may export.
pub struct Public {
    pub owner: Owner,
    /// Whether its section has a role in the container.
    pub is_in_part: bool,
    pub export: Export,
}

impl Public {
    pub fn is_in(&self, part: &str) -> bool {
        self.is_in_part && self.export.section.as_deref() == Some(part.as_bytes())
    }

    /// Whether the file gets its section: it is a number, or in one of `parts`, or in the author's own section.
    pub fn is_written(&self, parts: &[&str]) -> bool {
        !self.is_in_part || parts.iter().any(|part| self.is_in(part))
    }
}
