//! Lays out an ELF file the way the drivers do: one part after another, with no string shared or entry sorted.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use object::write::elf::{Rel, Sym};

use super::{Export, Extras, Result, Symbol, invalid};
use crate::elf::{self, FileSection, ProgramHeader, SectionHeader, abi, align_up};

/// A file whose parts have no offsets yet. Parts name each other by section index.
#[derive(Clone, Debug)]
pub(crate) struct Image<'a> {
    pub header: elf::Header,
    pub kind: abi::FileType,
    pub machine: u16,
    /// The null section comes first.
    pub parts: Vec<Part<'a>>,
    /// Indices of `parts` in file order. 0 stands for the section table, which otherwise comes last.
    pub order: Vec<usize>,
    /// The null symbol comes first, in a file that has one.
    pub symbols: Vec<Symbol>,
    pub section_names: usize,
    /// The part that receives `symbols`, or 0.
    pub symbol_table: usize,
    /// How many segments there is room for.
    pub segments: usize,
    /// For the first segments, where an outline gives them.
    pub segment_alignments: &'a [u64],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Part<'a> {
    pub name: &'a [u8],
    /// Where the string table may hold the name already.
    pub name_offset: Option<u32>,
    pub header: SectionHeader,
    /// In a string table, names are appended to this.
    pub data: Cow<'a, [u8]>,
    pub relocations: Vec<Rel>,
    /// For a part that the file aligns more strictly than its header says.
    pub file_alignment: u64,
    /// Room ahead of the part, for bytes that belong to no section.
    pub gap: u64,
}

impl<'a> Part<'a> {
    pub fn new(name: &'a str, kind: abi::SectionType, flags: u64, alignment: u64) -> Self {
        let sh_flags = abi::SectionFlags(flags);
        let header = SectionHeader { sh_type: kind, sh_flags, sh_addralign: alignment, ..SectionHeader::default() };
        Self { name: name.as_bytes(), header, ..Self::default() }
    }

    pub fn bytes(name: &'a str, flags: u64, alignment: u64, data: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::new(name, abi::SHT_PROGBITS, flags, alignment).with(data)
    }

    pub fn strings(name: &'a str, flags: u64, alignment: u64) -> Self {
        Self::new(name, abi::SHT_STRTAB, flags, alignment).with(&b"\0"[..])
    }

    pub fn comment(text: &'a [u8]) -> Self {
        Self::bytes(".comment", abi::SHF_MERGE.0 | abi::SHF_STRINGS.0, 1, text).entry_size(1)
    }

    pub fn with(self, data: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { data: data.into(), ..self }
    }

    pub fn linked_to(mut self, section: usize) -> Self {
        self.header.sh_link = section as u32;
        self
    }

    pub fn entry_size(mut self, size: u64) -> Self {
        self.header.sh_entsize = size;
        self
    }
}

impl<'a> Image<'a> {
    pub fn new(header: elf::Header, kind: abi::FileType, machine: u16) -> Self {
        let mut parts = Vec::with_capacity(8);
        parts.push(Part::default());
        let symbols = vec![Symbol::default()];
        Self {
            header,
            kind,
            machine,
            parts,
            symbols,
            order: Vec::new(),
            section_names: 0,
            symbol_table: 0,
            segments: 0,
            segment_alignments: &[],
        }
    }

    /// The start of the outer file of Catalyst and OpenCL 2.0.
    pub fn outer(is_64: bool, machine: u16, flags: u32) -> Self {
        let mut image = Self::new(elf::Header { is_64, flags, ..elf::Header::default() }, abi::ET_EXEC, machine);
        image.section_names = image.add(Part::strings(".shstrtab", abi::SHF_STRINGS.0, 1));
        let names = image.add(Part::strings(".strtab", abi::SHF_STRINGS.0, 1));
        image.add_symbol_table(8, names);
        image
    }

    pub fn word_size(&self) -> u64 {
        self.header.encoder().address_size()
    }

    pub fn add(&mut self, part: Part<'a>) -> usize {
        self.order.push(self.parts.len());
        self.parts.push(part);
        self.parts.len() - 1
    }

    pub fn add_section_table(&mut self) {
        self.order.push(0);
    }

    /// `names` is the index of its string table.
    pub fn add_symbol_table(&mut self, alignment: u64, names: usize) {
        let part = Part::new(".symtab", abi::SHT_SYMTAB, 0, alignment).entry_size(self.header.encoder().sym_size());
        self.symbol_table = self.add(part.linked_to(names));
    }

    /// Appends `contents` to a part, under a symbol.
    pub fn append(&mut self, symbol: Symbol, contents: &[u8]) {
        let data = self.parts[symbol.section].data.to_mut();
        self.symbols.push(symbol.at(data.len(), contents.len()));
        data.extend(contents);
    }

    pub fn index_of(&self, name: &[u8]) -> Option<usize> {
        self.parts.iter().position(|part| part.name == name)
    }

    pub fn add_extra_sections(&mut self, extras: &'a Extras) {
        for section in &extras.sections {
            let mut part =
                Part::new("", section.kind, section.flags.0, section.alignment.max(1)).with(&section.data[..]);
            part.name = &section.name;
            part.header.sh_size = section.reserved;
            self.add(part);
        }
    }

    pub fn exports(&self, extras: &Extras) -> Result<Vec<Symbol>> {
        let parts = self.parts.iter().enumerate().rev().filter(|_| !extras.symbols.is_empty());
        let indices: HashMap<_, _> = parts.map(|(index, part)| (part.name, index)).collect();
        let symbols = extras.symbols.iter().map(|export| {
            let Export { ref name, ref section, info, other, value, size } = *export;
            let section = section.as_deref().map_or(Some(abi::SHN_ABS.0.into()), |name| indices.get(name).copied());
            let Some(section) = section else {
                return invalid(format!("the section of '{}' is empty, so it is not written", name.escape_ascii()));
            };
            Ok(Symbol { name: name.clone(), name_offset: None, info, other, section, value, size })
        });
        symbols.collect()
    }

    pub fn add_exports(&mut self, extras: &Extras) -> Result<()> {
        let exports = self.exports(extras)?;
        self.symbols.extend(exports);
        Ok(())
    }

    /// Fills a symbol table, and the string table that it links to.
    pub fn put_symbols(&mut self, table: usize, symbols: &[Symbol]) -> Result<()> {
        let encoder = self.header.encoder();
        let names = self.parts[table].header.sh_link as usize;
        let mut rows = Vec::with_capacity(symbols.len() * encoder.sym_size() as usize);
        for symbol in symbols {
            let row = Sym {
                section: None,
                st_name: self.put_name(names, &symbol.name, symbol.name_offset)?,
                st_info: symbol.info,
                st_other: abi::SymbolOther(symbol.other),
                st_shndx: abi::SymbolSection(symbol.section as u16),
                st_value: symbol.value,
                st_size: symbol.size,
            };
            encoder.symbol(&mut rows, &row);
        }
        self.parts[table].data = rows.into();
        Ok(())
    }

    fn put_name(&mut self, table: usize, name: &[u8], known: Option<u32>) -> Result<u32> {
        elf::tables::check_name(name)?;
        let Some(Part { data, .. }) = self.parts.get_mut(table).filter(|part| part.header.sh_type == abi::SHT_STRTAB)
        else {
            return invalid(format!("section {table} is not a string table"));
        };
        let first_end = || data.iter().position(|&byte| byte == 0).filter(|_| name.is_empty());
        let known = known.filter(|&offset| elf::tables::string_at(data, offset) == Ok(name));
        if let Some(offset) = known.or_else(|| first_end().map(|offset| offset as u32)) {
            return Ok(offset);
        }
        let offset = data.len() as u32;
        data.to_mut().extend(name);
        data.to_mut().push(0);
        Ok(offset)
    }

    fn fill_tables(&mut self) -> Result<()> {
        if self.parts.len() >= abi::SHN_LORESERVE.into() {
            return invalid("there are too many sections");
        }
        let symbols = std::mem::take(&mut self.symbols);
        let encoder = self.header.encoder();
        if self.symbol_table != 0 {
            self.put_symbols(self.symbol_table, &symbols)?;
        }
        for index in 1..self.parts.len() {
            let name = self.put_name(self.section_names, self.parts[index].name, self.parts[index].name_offset)?;
            let Part { header, data, relocations, .. } = &mut self.parts[index];
            header.sh_name = name;
            for relocation in relocations {
                encoder.relocation(data.to_mut(), header.sh_type == abi::SHT_RELA, relocation);
            }
        }
        Ok(())
    }

    /// Fills the tables and gives every part its offset. The caller adds addresses and segments.
    pub fn lay_out(mut self) -> Result<elf::File<'a>> {
        self.fill_tables()?;
        if !self.order.contains(&0) {
            self.add_section_table();
        }
        let encoder = self.header.encoder();
        let mut end = encoder.file_header_size() + self.segments as u64 * encoder.program_header_size();
        let mut section_table_offset = 0;
        for &index in &self.order {
            if index == 0 {
                section_table_offset = align_up(end, encoder.address_size())?;
                end = section_table_offset + self.parts.len() as u64 * encoder.section_header_size();
                continue;
            }
            let Part { header, data, file_alignment, gap, .. } = &mut self.parts[index];
            header.sh_offset = align_up(end + *gap, header.sh_addralign.max(*file_alignment))?;
            if header.sh_offset > elf::MAX_FILE_SIZE {
                return Err(elf::Error::TooLarge.into());
            }
            if header.sh_type != abi::SHT_NOBITS {
                header.sh_size = data.len() as u64;
            }
            end = header.sh_offset + data.len() as u64;
        }
        let sections = self.parts.into_iter().map(|Part { name, header, data, .. }| FileSection { name, header, data });
        Ok(elf::File {
            header: self.header,
            kind: self.kind,
            machine: abi::Machine(self.machine),
            sections: sections.collect(),
            segment_table_offset: if self.segments == 0 { 0 } else { encoder.file_header_size() },
            section_table_offset,
            section_names: self.section_names as u32,
            ..elf::File::default()
        })
    }

    /// Writes a file that has no segments.
    pub fn write(self) -> Result<Vec<u8>> {
        write_file(self.lay_out()?)
    }
}

/// Unlike [`elf::File::write`], keeps the padding ahead of an empty last section.
pub(crate) fn write_file(file: elf::File) -> Result<Vec<u8>> {
    let last = file.sections.iter().map(|section| section.header.sh_offset).max();
    Ok(file.write_up_to(last.unwrap_or(0))?)
}

/// A segment over some sections, which is aligned like the first.
pub(crate) fn segment(file: &elf::File, kind: u32, flags: u32, sections: RangeInclusive<usize>) -> ProgramHeader {
    let first = &file.sections[*sections.start()].header;
    let last = &file.sections[*sections.end()];
    ProgramHeader {
        p_type: abi::ProgramType(kind),
        p_flags: abi::ProgramFlags(flags),
        p_offset: first.sh_offset,
        p_vaddr: first.sh_addr,
        p_paddr: 0,
        p_filesz: (last.header.sh_offset + last.data.len() as u64).saturating_sub(first.sh_offset),
        p_memsz: last.header.sh_addr.saturating_add(last.header.sh_size).saturating_sub(first.sh_addr),
        p_align: first.sh_addralign,
    }
}
