//! The tables that a loader reads: exported symbols, their hash tables, relocations and `.dynamic`.

use object::write::elf::GnuHashTable;

use super::relocate::{Binding, Needs};
use super::symbols::{Entry, Names};
use super::{GOT_SLOT_SIZE, Image, Quirk, Table};
use crate::elf::tables::put_relocation;
use crate::elf::{Error, Place, Relocation, RelocationKind, abi};

/// Sizes of the hash tables, in place of those that follow from the number of symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HashShapes {
    pub buckets: Option<u32>,
    pub gnu: Option<GnuHashShape>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GnuHashShape {
    pub buckets: u32,
    /// The size of the Bloom filter in 64-bit words, a power of two.
    pub filter_words: u32,
    /// Selects the second bit that a symbol sets in the filter.
    pub shift: u32,
}

impl GnuHashShape {
    pub(crate) fn for_symbols(count: u32) -> Self {
        let filter_words = (u64::from(count) * 12 / 64 + 1).next_power_of_two() as u32;
        Self { buckets: (count / 4).max(1), filter_words, shift: 26 }
    }
}

impl HashShapes {
    const MAX_SIZE: u32 = 1 << 24;

    pub fn is_valid(&self) -> bool {
        let is_size = |size: u32| (1..=Self::MAX_SIZE).contains(&size);
        let is_filter = |gnu: GnuHashShape| is_size(gnu.filter_words) && gnu.filter_words.is_power_of_two();
        self.buckets.is_none_or(is_size)
            && self.gnu.is_none_or(|it| is_size(it.buckets) && is_filter(it) && it.shift < 32)
    }
}

pub(super) struct Exports {
    /// In the order of `.dynsym`.
    entries: Vec<Entry>,
    soname: Option<u32>,
}

impl Image<'_> {
    /// Fills the tables that hold no address, and gives the others their size.
    pub(super) fn reserve_dynamic_tables(&mut self, needs: &Needs) -> Result<Exports, Error> {
        let mut names = Names::new();
        let exported = self.object.symbols.iter().enumerate().filter(|(_, it)| !it.is_local() && it.is_visible());
        let entries = exported.map(|(index, symbol)| Ok((index, names.add(&symbol.name)?)));
        let mut entries: Vec<Entry> = entries.collect::<Result<_, Error>>()?;
        let soname = self.options.soname.as_ref().map(|soname| names.add(soname)).transpose()?;
        self.set_table(Table::DynamicNames, names.0);
        if self.table(Table::GnuHash).is_some() {
            let table = self.gnu_hash_table(&mut entries);
            self.set_table(Table::GnuHash, table);
        }
        self.set_table(Table::Hash, self.hash_table(&entries));

        let encoder = self.object.header.encoder();
        let zeros = |count: usize, size: u64| vec![0; count * size as usize];
        let exports = Exports { entries, soname };
        self.set_table(Table::DynamicSymbols, zeros(exports.entries.len() + 1, encoder.sym_size()));
        self.set_table(Table::DynamicRelocations, zeros(needs.dynamic_relocations, encoder.rel_size(true)));
        self.set_table(Table::Got, zeros(needs.got.len(), GOT_SLOT_SIZE));
        self.set_table(Table::Dynamic, zeros(self.dynamic_entries(needs, &exports).len(), encoder.dyn_size()));
        Ok(exports)
    }

    /// This table needs the defined symbols last and sorted by bucket, so it puts `entries` in that order.
    fn gnu_hash_table(&self, entries: &mut [Entry]) -> Vec<u8> {
        let symbols = &self.object.symbols;
        let hash = |&(index, _): &Entry| {
            (symbols[index].place != Place::Undefined).then(|| abi::gnu_hash(&symbols[index].name))
        };
        let count = entries.iter().filter(|&&(index, _)| symbols[index].place != Place::Undefined).count() as u32;
        let shape = self.layout.hashes.gnu.unwrap_or(GnuHashShape::for_symbols(count));
        entries.sort_by_cached_key(|entry| hash(entry).map(|hash| hash % shape.buckets));
        let hashes: Vec<u32> = entries.iter().filter_map(hash).collect();
        let description = GnuHashTable {
            bucket_count: shape.buckets,
            bloom_count: shape.filter_words,
            bloom_shift: shape.shift,
            symbol_base: entries.len() as u32 - count + 1,
            symbol_count: count,
        };
        let mut table = Vec::new();
        self.object.header.encoder().gnu_hash_table(&mut table, &description, |index| hashes[index as usize]);
        table
    }

    fn hash_table(&self, entries: &[Entry]) -> Vec<u8> {
        let count = entries.len() as u32 + 1;
        let bucket_count = self.layout.hashes.buckets.unwrap_or(count);
        let mut buckets = vec![0; bucket_count as usize];
        let mut chains = vec![0; count as usize];
        let is_forward = self.layout.has(Quirk::ForwardHashChains);
        for index in (1..count).map(|index| if is_forward { count - index } else { index }) {
            let name = &self.object.symbols[entries[index as usize - 1].0].name;
            chains[index as usize] = std::mem::replace(&mut buckets[(abi::hash(name) % bucket_count) as usize], index);
        }
        [bucket_count, count].into_iter().chain(buckets).chain(chains).flat_map(u32::to_le_bytes).collect()
    }

    pub(super) fn fill_dynamic_tables(&mut self, needs: &Needs, exports: &Exports) {
        self.set_table(Table::DynamicSymbols, self.encode_symbols(&exports.entries));
        let slots = self.fill_got(needs);
        self.set_table(Table::DynamicRelocations, self.dynamic_relocations(slots, exports));
        let entries = self.dynamic_entries(needs, exports).into_iter();
        let words = entries.flat_map(|(tag, value)| [tag.0 as u64, value]);
        self.set_table(Table::Dynamic, words.flat_map(u64::to_le_bytes).collect());
    }

    /// Stores the constants, and returns the slots that the loader fills, by address.
    fn fill_got(&mut self, needs: &Needs) -> Vec<Relocation> {
        let Some(got) = self.table(Table::Got) else { return Vec::new() };
        let mut for_loader = Vec::new();
        for (&symbol, &offset) in &needs.got {
            let slot = Relocation { offset, kind: RelocationKind::Abs64, symbol: Some(symbol), addend: 0 };
            if self.binding(slot.symbol) == Binding::Constant {
                let value = self.target(&slot);
                slot.store(&mut self.object.sections[got].data, value);
            } else {
                for_loader.push(Relocation { offset: self.places[got].address + offset, ..slot });
            }
        }
        for_loader
    }

    fn dynamic_relocations(&self, mut relocations: Vec<Relocation>, exports: &Exports) -> Vec<u8> {
        for (section, place) in self.object.sections.iter().zip(&self.places) {
            let left = section.relocations.iter().filter(|it| self.is_left_to_loader(section, it));
            relocations.extend(left.map(|it| Relocation { offset: place.address.wrapping_add(it.offset), ..*it }));
        }
        let mut indices = vec![0; self.object.symbols.len()];
        exports.entries.iter().zip(1..).for_each(|(&(symbol, _), index)| indices[symbol] = index);
        for relocation in &mut relocations {
            if self.binding(relocation.symbol) == Binding::Relative {
                let kind = RelocationKind::Relative64;
                let addend = self.target(relocation);
                *relocation = Relocation { kind, symbol: None, addend, ..*relocation };
            }
            relocation.symbol = relocation.symbol.map(|symbol| indices[symbol]);
        }
        relocations.sort_by_key(|relocation| (relocation.symbol, relocation.offset));
        let mut table = Vec::new();
        for relocation in &relocations {
            put_relocation(self.object.header.encoder(), &mut table, true, relocation);
        }
        table
    }

    /// Before addresses are assigned, only the number of entries is right.
    fn dynamic_entries(&self, needs: &Needs, exports: &Exports) -> Vec<(abi::DynamicTag, u64)> {
        let sections = &self.object.sections;
        let address = |section: Option<usize>| section.map(|it| self.places.get(it).map_or(0, |place| place.address));
        let size = |section: Option<usize>| section.map(|it| sections[it].size());
        let entry_size = |section: Option<usize>| section.map(|it| sections[it].entry_size);
        let relocations = self.table(Table::DynamicRelocations);
        let symbols = self.table(Table::DynamicSymbols);
        let constructors = self.section_named(b".init_array");
        let destructors = self.section_named(b".fini_array");
        let entries = [
            (abi::DT_SONAME, exports.soname.map(u64::from)),
            (abi::DT_FLAGS, self.options.symbolic.then_some(abi::DF_SYMBOLIC.0)),
            (abi::DT_RELA, address(relocations)),
            (abi::DT_RELASZ, size(relocations)),
            (abi::DT_RELAENT, entry_size(relocations)),
            (abi::DT_RELACOUNT, Some(needs.relative_relocations as u64).filter(|&count| count > 0)),
            (abi::DT_SYMTAB, address(symbols)),
            (abi::DT_SYMENT, entry_size(symbols)),
            (abi::DT_STRTAB, address(self.table(Table::DynamicNames))),
            (abi::DT_STRSZ, size(self.table(Table::DynamicNames))),
            (abi::DT_GNU_HASH, address(self.table(Table::GnuHash))),
            (abi::DT_HASH, address(self.table(Table::Hash))),
            (abi::DT_INIT_ARRAY, address(constructors)),
            (abi::DT_INIT_ARRAYSZ, size(constructors)),
            (abi::DT_FINI_ARRAY, address(destructors)),
            (abi::DT_FINI_ARRAYSZ, size(destructors)),
            (abi::DT_NULL, Some(0)),
        ];
        entries.into_iter().filter_map(|(tag, value)| Some((tag, value?))).collect()
    }
}
