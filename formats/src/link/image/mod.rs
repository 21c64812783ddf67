//! Turns one object into a loadable file: adds the loader's tables, assigns addresses and applies relocations.

mod dynamic;
mod layout;
mod order;
mod relocate;
mod segments;
mod symbols;
mod table;

use object::write::StringTable;
use xxhash_rust::xxh3::xxh3_128_with_seed;

pub use dynamic::{GnuHashShape, HashShapes};
pub(crate) use layout::Layout;
pub use layout::Quirk;
pub(crate) use table::Table;

use super::{Error, HashStyle, Options, Origins, Strip};
use crate::elf::{self, File, FileSection, Object, Place, Section, SectionHeader, abi, align_up};

pub(crate) const DYNAMIC_SYMBOL: &[u8] = b"_DYNAMIC";
pub(crate) const GOT_SLOT_SIZE: u64 = 8;
pub(crate) const PAGE_SIZE: u64 = 0x1000;

/// An object on its way to a file. Its sections include the tables.
struct Image<'a> {
    object: Object,
    options: &'a Options,
    layout: &'a Layout,
    origins: &'a Origins,
    /// The section of each table that the file has.
    tables: [Option<usize>; Table::ALL.len()],
    /// The sections in file order.
    order: Vec<usize>,
    /// For each section, its place in the file and in memory.
    places: Vec<SectionPlace>,
}

#[derive(Clone, Copy, Default)]
struct SectionPlace {
    index: u32,
    address: u64,
    offset: u64,
}

/// Symbols of kind `STT_SECTION` serve relocations only, and are not written.
pub(crate) fn write(
    object: Object,
    options: &Options,
    layout: &Layout,
    origins: &Origins,
) -> Result<Vec<u8>, Vec<Error>> {
    if !object.header.is_64 {
        return Err(Error::Elf(elf::Error::Unsupported("32-bit objects cannot be linked".into())).into());
    }
    object.check_names().map_err(Error::Elf)?;
    let tables = [None; Table::ALL.len()];
    let mut image = Image { object, options, layout, origins, tables, order: Vec::new(), places: Vec::new() };
    image.define_dynamic_symbol();
    let needs = image.scan_relocations()?;
    image.hide_weak_references();
    image.add_tables(&needs);
    let exports = image.reserve_dynamic_tables(&needs).map_err(Error::Elf)?;
    image.order_sections().map_err(Error::Elf)?;
    let (segments, end) = image.assign_addresses().map_err(Error::Elf)?;
    image.apply_relocations(&needs)?;
    image.fill_dynamic_tables(&needs, &exports);
    Ok(image.finish(segments, end).map_err(Error::Elf)?)
}

impl Image<'_> {
    fn table(&self, table: Table) -> Option<usize> {
        self.tables[table as usize]
    }

    fn add_table(&mut self, table: Table) -> usize {
        let (name, kind, flags, alignment, entry_size) = table.description();
        *self.tables[table as usize].get_or_insert_with(|| {
            self.object.sections.push(Section { alignment, entry_size, ..Section::new(name, kind, flags) });
            self.object.sections.len() - 1
        })
    }

    /// Does nothing if the file has no such table.
    fn set_table(&mut self, table: Table, data: Vec<u8>) {
        if let Some(index) = self.table(table) {
            self.object.sections[index].data = data;
        }
    }

    fn define_dynamic_symbol(&mut self) {
        let place = Place::Section(self.add_table(Table::Dynamic));
        for symbol in self.object.symbols.iter_mut().filter(|it| it.name == DYNAMIC_SYMBOL) {
            if symbol.place == Place::Undefined {
                symbol.place = place;
                symbol.binding = abi::STB_LOCAL;
                symbol.visibility = abi::STV_HIDDEN;
            }
        }
    }

    /// A hidden weak symbol that nothing defines stands for 0, and is no business of the loader.
    fn hide_weak_references(&mut self) {
        let undefined = self.object.symbols.iter_mut().filter(|symbol| symbol.place == Place::Undefined);
        for symbol in undefined.filter(|symbol| !symbol.is_visible()) {
            symbol.binding = abi::STB_LOCAL;
        }
    }

    fn add_tables(&mut self, needs: &relocate::Needs) {
        for table in Table::ALL {
            let is_needed = match table {
                Table::BuildId => self.options.build_id_size.is_some(),
                Table::GnuHash => self.options.hash_style != HashStyle::SystemV,
                Table::Hash => self.options.hash_style != HashStyle::Gnu,
                Table::DynamicRelocations => needs.dynamic_relocations > 0,
                Table::Got => !needs.got.is_empty(),
                Table::RelroPadding => self.layout.pad_relro,
                Table::Symbols | Table::Names => self.options.strip != Strip::All,
                Table::DynamicSymbols | Table::Dynamic | Table::DynamicNames | Table::SectionNames => true,
            };
            if is_needed {
                self.add_table(table);
            }
        }
        let size = self.options.build_id_size.unwrap_or(0);
        let header = [4, size.into(), abi::NT_GNU_BUILD_ID.0].map(u32::to_le_bytes);
        let padded = vec![0; usize::from(size).next_multiple_of(4)];
        self.set_table(Table::BuildId, [header.as_flattened(), b"GNU\0", &padded].concat());
    }

    /// Adds the tables that are not loaded, and writes the file. `end` is where the loaded sections end in it.
    fn finish(mut self, segments: Vec<elf::ProgramHeader>, mut end: u64) -> Result<Vec<u8>, elf::Error> {
        let locals = self.fill_symbol_table()?;
        let names = self.fill_section_names()?;
        for &index in self.order.iter().filter(|&&index| !self.object.sections[index].is_loaded()) {
            let section = &self.object.sections[index];
            self.places[index].offset = align_up(end, section.alignment)?;
            end = self.places[index].offset.saturating_add(section.data.len() as u64);
        }
        let headers: Vec<_> =
            self.order.iter().zip(names).map(|(&index, name)| self.header(index, name, locals)).collect();
        let entry = self.entry();
        let sections = self.order.iter().zip(headers).map(|(&index, header)| FileSection {
            name: &[],
            header,
            data: std::mem::take(&mut self.object.sections[index].data).into(),
        });
        let file = File {
            header: self.object.header,
            kind: abi::ET_DYN,
            machine: abi::EM_AMDGPU,
            entry,
            segments,
            sections: [FileSection::default()].into_iter().chain(sections).collect(),
            segment_table_offset: self.object.header.encoder().file_header_size(),
            section_table_offset: align_up(end, 8)?,
            section_names: self.index_of(Table::SectionNames),
        };
        let mut bytes = file.into_bytes()?;
        self.fill_build_id(&mut bytes);
        Ok(bytes)
    }

    /// The file's index for a table, or 0.
    fn index_of(&self, table: Table) -> u32 {
        self.table(table).map_or(0, |section| self.places[section].index)
    }

    fn fill_section_names(&mut self) -> Result<Vec<u32>, elf::Error> {
        let mut strings = StringTable::new_in_order(1);
        let mut data = Vec::new();
        let ids: Vec<_> = self.order.iter().map(|&index| strings.add(&self.object.sections[index].name)).collect();
        self.object.header.encoder().strtab(&mut data, &mut strings)?;
        let offsets = ids.into_iter().map(|id| strings.get_offset(id)).collect();
        self.set_table(Table::SectionNames, data);
        Ok(offsets)
    }

    fn header(&self, index: usize, name: u32, locals: u32) -> SectionHeader {
        let section = &self.object.sections[index];
        let place = self.places[index];
        let table = Table::ALL.into_iter().find(|&table| self.table(table) == Some(index));
        let is_forward_hash = table == Some(Table::Hash) && self.layout.has(Quirk::ForwardHashChains);
        let is_unmarked = section.kind == abi::SHT_NOTE && self.layout.has(Quirk::UnmarkedNotes);
        SectionHeader {
            sh_name: name,
            sh_type: section.kind,
            sh_flags: if is_unmarked { section.flags.without(abi::SHF_ALLOC) } else { section.flags },
            sh_addr: if is_unmarked { 0 } else { place.address },
            sh_offset: place.offset,
            sh_size: section.size(),
            sh_link: match table.and_then(Table::linked) {
                Some(linked) => self.index_of(linked),
                None => section.linked_to.map_or(0, |linked| self.places[linked].index),
            },
            sh_info: match table {
                Some(Table::Symbols) => locals,
                Some(Table::DynamicSymbols) => 1,
                _ => 0,
            },
            sh_addralign: section.alignment,
            sh_entsize: if is_forward_hash { 0 } else { section.entry_size },
        }
    }

    fn entry(&self) -> u64 {
        let start = self.object.symbols.iter().find(|symbol| !symbol.is_local() && symbol.name == b"_start");
        let text = self.section_named(b".text").filter(|_| self.layout.has(Quirk::EntryAtText));
        start.map(|symbol| self.address(symbol)).or(text.map(|text| self.places[text].address)).unwrap_or(0)
    }

    fn section_named(&self, name: &[u8]) -> Option<usize> {
        self.object.sections.iter().position(|section| section.name == name)
    }

    fn fill_build_id(&self, bytes: &mut [u8]) {
        const NOTE_HEADER_SIZE: usize = 16;
        let (Some(note), Some(size)) = (self.table(Table::BuildId), self.options.build_id_size) else { return };
        let id: Vec<u8> =
            (0..).flat_map(|seed| xxh3_128_with_seed(bytes, seed).to_le_bytes()).take(size.into()).collect();
        bytes[self.places[note].offset as usize + NOTE_HEADER_SIZE..][..id.len()].copy_from_slice(&id);
    }
}
