//! Writes an object as a relocatable file, laid out as llvm-mc does it.

use std::borrow::Cow;

use object::write::StringTable;

use super::tables::{put_relocation, put_symbol};
use super::{Error, File, FileSection, Object, Place, Relocation, Section, SectionHeader, abi, align_up};

/// What a section of the file holds. Their contents lie in the file in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Null,
    Contents(usize),
    Group(usize),
    Symbols,
    ExtendedIndices,
    Relocations(usize),
    AddressSignificant,
    Strings,
}

impl Object {
    pub(crate) fn check_names(&self) -> Result<(), Error> {
        let sections = self.sections.iter().map(|section| &section.name[..]);
        sections.chain(self.symbols.iter().map(|symbol| &symbol.name[..])).try_for_each(super::tables::check_name)
    }

    pub fn write(&self) -> Result<Vec<u8>, Error> {
        self.write_with(self.sections.iter().map(|section| Cow::from(&section.data)).collect())
    }

    /// The same as [`Self::write`], but the memory of a large section becomes the file's.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, Error> {
        let contents = self.sections.iter_mut().map(|section| std::mem::take(&mut section.data).into()).collect();
        self.write_with(contents)
    }

    /// `contents` has the bytes of each section.
    fn write_with(&self, contents: Vec<Cow<[u8]>>) -> Result<Vec<u8>, Error> {
        self.check_names()?;
        let prefix: &[u8] = if self.implicit_addends { b".rel" } else { b".rela" };
        let table_name = |section: &Section| match section.relocations.is_empty() {
            true => Vec::new(),
            false => [prefix, &section.name].concat(),
        };
        let relocation_names: Vec<_> = self.sections.iter().map(table_name).collect();
        Writer::new(self, &relocation_names).file(contents)?.into_bytes()
    }
}

struct Writer<'a> {
    object: &'a Object,
    relocation_names: &'a [Vec<u8>],
    /// In the order of the section table.
    parts: Vec<Part>,
    /// The file's index for each of the object's sections, and for each of its symbols.
    section_indices: Vec<u32>,
    symbol_indices: Vec<u32>,
    symbol_order: Vec<usize>,
    group_members: Vec<Vec<u32>>,
    symbol_table_index: u32,
}

const STRINGS_INDEX: u32 = 1;

impl<'a> Writer<'a> {
    fn new(object: &'a Object, relocation_names: &'a [Vec<u8>]) -> Self {
        let mut symbol_order: Vec<usize> = (0..object.symbols.len()).collect();
        symbol_order.sort_by_key(|&index| !object.symbols[index].is_local());
        let mut symbol_indices = vec![0; symbol_order.len()];
        symbol_order.iter().zip(1..).for_each(|(&symbol, index)| symbol_indices[symbol] = index);
        let mut writer = Self {
            object,
            relocation_names,
            parts: vec![Part::Null, Part::Strings],
            section_indices: Vec::with_capacity(object.sections.len()),
            symbol_indices,
            symbol_order,
            group_members: vec![Vec::new(); object.groups.len()],
            symbol_table_index: 0,
        };
        writer.number_sections();
        writer
    }

    fn add(&mut self, part: Part) -> u32 {
        self.parts.push(part);
        self.parts.len() as u32 - 1
    }

    fn number_sections(&mut self) {
        for (index, section) in self.object.sections.iter().enumerate() {
            if let Some(group) = section.group.filter(|&group| self.group_members[group].is_empty()) {
                self.add(Part::Group(group));
            }
            let contents = self.add(Part::Contents(index));
            let relocations = (!section.relocations.is_empty()).then(|| self.add(Part::Relocations(index)));
            self.section_indices.push(contents);
            if let Some(group) = section.group {
                self.group_members[group].extend([contents].into_iter().chain(relocations));
            }
        }
        if self.object.address_significant.is_some() {
            self.add(Part::AddressSignificant);
        }
        self.symbol_table_index = self.add(Part::Symbols);
        if self.symbol_places().any(|place| matches!(place, Place::Section(it) if it >= abi::SHN_LORESERVE.into())) {
            self.add(Part::ExtendedIndices);
        }
    }

    fn file(&self, mut contents: Vec<Cow<'a, [u8]>>) -> Result<File<'a>, Error> {
        let mut sections: Vec<_> = self.parts.iter().map(|&part| self.section(part, &mut contents)).collect();
        self.add_names_and_symbols(&mut sections)?;

        let mut by_offset: Vec<usize> = (1..sections.len()).collect();
        by_offset.sort_by_key(|&index| match self.parts[index] {
            Part::Group(_) => Part::Group(0),
            part => part,
        });
        let encoder = self.object.header.encoder();
        let mut end = encoder.file_header_size();
        for index in by_offset {
            let section = &mut sections[index];
            section.header.sh_offset = align_up(end, section.header.sh_addralign)?;
            end = section.header.sh_offset.checked_add(section.data.len() as u64).ok_or(Error::TooLarge)?;
        }
        Ok(File {
            header: self.object.header,
            kind: abi::ET_REL,
            machine: abi::EM_AMDGPU,
            sections,
            section_table_offset: align_up(end, encoder.address_size())?,
            section_names: STRINGS_INDEX,
            ..File::default()
        })
    }

    fn section(&self, part: Part, contents: &mut [Cow<'a, [u8]>]) -> FileSection<'a> {
        let encoder = self.object.header.encoder();
        let (name, header): (&[u8], _) = match part {
            Part::Null => return FileSection::default(),
            Part::Contents(index) => {
                return self.contents(&self.object.sections[index], std::mem::take(&mut contents[index]));
            }
            Part::Group(index) => return self.group(index),
            Part::Relocations(index) => return self.relocations(index),
            Part::AddressSignificant => return self.address_significant(),
            Part::Symbols => {
                let locals = self.object.symbols.iter().filter(|symbol| symbol.is_local()).count();
                (b".symtab", encoder.symtab_section_header(STRINGS_INDEX, locals as u32 + 1))
            }
            Part::ExtendedIndices => (b".symtab_shndx", encoder.symtab_shndx_section_header(self.symbol_table_index)),
            Part::Strings => (b".strtab", encoder.strtab_section_header()),
        };
        FileSection::new(name, header, Vec::new())
    }

    fn contents(&self, section: &'a Section, mut data: Cow<'a, [u8]>) -> FileSection<'a> {
        if self.object.implicit_addends {
            for relocation in &section.relocations {
                relocation.store(data.to_mut(), relocation.get_implicit_addend());
            }
        }
        let header = SectionHeader {
            sh_type: section.kind,
            sh_flags: if section.group.is_some() { section.flags | abi::SHF_GROUP } else { section.flags },
            sh_size: section.size().max(data.len() as u64),
            sh_link: section.linked_to.map_or(0, |other| self.section_indices[other]),
            sh_addralign: section.alignment,
            sh_entsize: section.entry_size,
            ..SectionHeader::default()
        };
        FileSection { name: &section.name, header, data }
    }

    fn group(&self, index: usize) -> FileSection<'a> {
        let group = self.object.groups[index];
        let header = SectionHeader {
            sh_link: self.symbol_table_index,
            sh_info: self.symbol_indices[group.signature],
            ..self.object.header.encoder().comdat_section_header()
        };
        let words = [u32::from(group.comdat)].into_iter().chain(self.group_members[index].iter().copied());
        FileSection::new(b".group", header, words.flat_map(u32::to_le_bytes).collect::<Vec<_>>())
    }

    fn relocations(&self, index: usize) -> FileSection<'a> {
        let encoder = self.object.header.encoder();
        let is_rela = !self.object.implicit_addends;
        let section = &self.object.sections[index];
        let header = SectionHeader {
            sh_flags: if section.group.is_some() { abi::SHF_GROUP } else { abi::SHF_INFO_LINK },
            sh_link: self.symbol_table_index,
            sh_info: self.section_indices[index],
            ..encoder.relocation_section_header(is_rela)
        };
        let mut table = Vec::new();
        for &relocation in &section.relocations {
            let symbol = relocation.symbol.map(|symbol| self.symbol_indices[symbol] as usize);
            put_relocation(encoder, &mut table, is_rela, &Relocation { symbol, ..relocation });
        }
        FileSection::new(&self.relocation_names[index], header, table)
    }

    fn address_significant(&self) -> FileSection<'a> {
        let header = SectionHeader {
            sh_type: abi::SHT_LLVM_ADDRSIG,
            sh_flags: abi::SHF_EXCLUDE,
            sh_link: self.symbol_table_index,
            sh_addralign: 1,
            ..SectionHeader::default()
        };
        let mut table = Vec::new();
        for &symbol in self.object.address_significant.iter().flatten() {
            let index = self.symbol_indices.get(symbol).copied().unwrap_or(abi::SHN_AMDGPU_LDS.0.into());
            // Writing to a vector does not fail.
            let _ = leb128::write::unsigned(&mut table, index.into());
        }
        FileSection::new(b".llvm_addrsig", header, table)
    }

    /// In the order of the symbol table. A local symbol that only names a group lies in that group's section.
    fn symbol_places(&self) -> impl Iterator<Item = Place> {
        let in_file = |index: usize| Place::Section(self.section_indices[index] as usize);
        let mut places: Vec<Place> =
            self.object.symbols.iter().map(|it| it.section().map_or(it.place, in_file)).collect();
        for (index, part) in self.parts.iter().enumerate() {
            let &Part::Group(group) = part else { continue };
            let signature = self.object.groups[group].signature;
            if places[signature] == Place::Undefined && self.object.symbols[signature].is_local() {
                places[signature] = Place::Section(index);
            }
        }
        self.symbol_order.iter().map(move |&index| places[index])
    }

    /// One string table serves sections and symbols, and a name that ends another shares its bytes.
    fn add_names_and_symbols(&self, sections: &mut [FileSection<'a>]) -> Result<(), Error> {
        let encoder = self.object.header.encoder();
        let symbols = self.symbol_order.iter().map(|&index| &self.object.symbols[index]);
        let mut strings = StringTable::new();
        let mut add = |name: &'a [u8]| (!name.is_empty()).then(|| strings.add(name));
        let section_names: Vec<_> = sections.iter().map(|section| add(section.name)).collect();
        let symbol_names: Vec<_> = symbols.clone().map(|symbol| add(&symbol.name)).collect();
        let mut text = Vec::new();
        encoder.strtab(&mut text, &mut strings)?;
        sections[STRINGS_INDEX as usize].set_data(text);
        for (section, name) in sections.iter_mut().zip(section_names) {
            section.header.sh_name = strings.maybe_get_offset(name);
        }

        let mut table = Vec::new();
        let mut extended = vec![0; 4];
        encoder.null_symbol(&mut table);
        for ((symbol, place), name) in symbols.zip(self.symbol_places()).zip(symbol_names) {
            let index = put_symbol(encoder, &mut table, symbol, strings.maybe_get_offset(name), place);
            extended.extend(index.unwrap_or(0).to_le_bytes());
        }
        sections[self.symbol_table_index as usize].set_data(table);
        if let Some(section) = sections.get_mut(self.symbol_table_index as usize + 1) {
            section.set_data(extended);
        }
        Ok(())
    }
}
