//! The two symbol tables of a loadable file.

use foldhash::HashMap;

use super::{Image, Quirk, Table};
use crate::elf::tables::put_symbol;
use crate::elf::{Error, Place, Symbol};

/// A string table in which names lie in the order of their arrival.
pub(super) struct Names(pub Vec<u8>);

impl Names {
    pub fn new() -> Self {
        Self(vec![0])
    }

    pub fn add(&mut self, name: &[u8]) -> Result<u32, Error> {
        if name.is_empty() {
            return Ok(0);
        }
        let offset = u32::try_from(self.0.len()).map_err(|_| Error::TooLarge)?;
        self.0.extend_from_slice(name);
        self.0.push(0);
        Ok(offset)
    }
}

/// A symbol with the offset of its name.
pub(super) type Entry = (usize, u32);

impl Image<'_> {
    pub(super) fn encode_symbols(&self, entries: &[Entry]) -> Vec<u8> {
        let encoder = self.object.header.encoder();
        let mut table = Vec::new();
        encoder.null_symbol(&mut table);
        for &(index, name) in entries {
            let symbol = &self.object.symbols[index];
            let place = symbol.section().map_or(symbol.place, |it| Place::Section(self.places[it].index as usize));
            let placed = Symbol { name: Vec::new(), place, value: self.address(symbol), ..*symbol };
            put_symbol(encoder, &mut table, &placed, name, place);
        }
        table
    }

    /// Fills `.symtab` and `.strtab`, and returns the index of the first symbol that is not local.
    pub(super) fn fill_symbol_table(&mut self) -> Result<u32, Error> {
        let symbols = &self.object.symbols;
        let mut names = Names::new();
        let mut shared = HashMap::default();
        let mut entries = Vec::new();
        for (index, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_section()) {
            let is_shared = symbol.is_local() && self.layout.has(Quirk::SharedNames);
            let known = shared.get(&symbol.name).copied().filter(|_| is_shared);
            let name = known.map_or_else(|| names.add(&symbol.name), Ok)?;
            if is_shared {
                shared.insert(&symbol.name, name);
            }
            entries.push((index, name));
        }
        let mut ranks = vec![usize::MAX; symbols.len()];
        self.layout.local_order.iter().enumerate().for_each(|(rank, &index)| ranks[index] = rank);
        entries.sort_by_key(|&(index, _)| (!symbols[index].is_local(), ranks[index]));
        let locals = entries.partition_point(|&(index, _)| symbols[index].is_local());
        self.set_table(Table::Symbols, self.encode_symbols(&entries));
        self.set_table(Table::Names, names.0);
        Ok(locals as u32 + 1)
    }
}
