//! Reads parts of a container and keeps track of where they are, so that an error can say so.

use std::fmt::Display;

use foldhash::HashMap;
use object::write::elf::Rel;

use super::{Affixes, Error, ISA_NOTE, Result, Symbol};
use crate::elf::{self, abi};

/// Some bytes of a file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View<'a> {
    pub bytes: &'a [u8],
    /// From the start of the outermost file.
    pub offset: u64,
}

impl<'a> View<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    #[cold]
    pub fn damaged(self, structure: impl ToString, problem: impl ToString) -> Error {
        Error::Damaged { structure: structure.to_string(), offset: self.offset, problem: problem.to_string() }
    }

    #[cold]
    fn too_short(self, structure: &dyn Display, size: u64, left: u64) -> Error {
        self.damaged(structure, format!("it needs {size} bytes, and {left} are left"))
    }

    #[inline]
    pub fn slice(self, start: u64, size: u64, structure: impl Display) -> Result<Self> {
        let place = Self { bytes: &[], offset: self.offset.saturating_add(start) };
        let left = (self.bytes.len() as u64).checked_sub(start);
        match left {
            Some(left) if left >= size => Ok(Self { bytes: &self.bytes[start as usize..][..size as usize], ..place }),
            _ => Err(place.too_short(&structure, size, left.unwrap_or(0))),
        }
    }

    /// Splits off the first `size` bytes.
    #[inline]
    pub fn take(&mut self, size: u64, structure: impl Display) -> Result<Self> {
        let taken = self.slice(0, size, structure)?;
        *self = Self { bytes: &self.bytes[size as usize..], offset: self.offset + size };
        Ok(taken)
    }

    #[inline]
    pub fn words<const N: usize>(&mut self, structure: &str) -> Result<[u32; N]> {
        let words = self.take(4 * N as u64, structure)?.bytes.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    /// A little-endian number of up to eight bytes.
    #[inline]
    pub fn number(self, start: u64, size: u64, structure: &str) -> Result<u64> {
        let bytes = self.slice(start, size, structure)?.bytes;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Splits off a note. ELF pads its name and contents to 4 bytes, and Catalyst does not.
    #[inline(always)]
    pub fn note(&mut self, padding: u64) -> Result<Note<'a>> {
        let [name_size, size, kind] = self.words("note header")?;
        let name = self.take(u64::from(name_size).next_multiple_of(padding), "note name")?.bytes;
        let data = self.take(size.into(), "note")?;
        let rest = u64::from(size).next_multiple_of(padding) - u64::from(size);
        self.take(rest.min(self.bytes.len() as u64), "note")?;
        Ok(Note { owner: name.split(|&byte| byte == 0).next().unwrap_or_default(), kind, data })
    }
}

pub(crate) struct Note<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub data: View<'a>,
}

/// An ELF file, which may lie inside another file.
pub(crate) struct Elf<'a> {
    pub view: View<'a>,
    pub file: elf::File<'a>,
    /// All entries of the first symbol table.
    pub symbols: Vec<Symbol>,
}

impl<'a> Elf<'a> {
    pub fn read(view: View<'a>, structure: &str) -> Result<Self> {
        let file = elf::File::read(view.bytes).map_err(|error| view.damaged(structure, error))?;
        let mut elf = Self { view, file, symbols: Vec::new() };
        let total: u64 = elf.file.sections.iter().map(|section| section.data.len() as u64).sum();
        if total > view.bytes.len() as u64 {
            return Err(view.damaged(structure, "its sections overlap"));
        }
        if let Some(table) = elf.file.find_section(abi::SHT_SYMTAB) {
            elf.symbols = elf.symbol_table(table)?;
        }
        Ok(elf)
    }

    pub fn symbol_table(&self, index: usize) -> Result<Vec<Symbol>> {
        let view = self.contents(index)?;
        let table = &self.file.sections[index];
        let damaged = |error| view.damaged("symbol table", error);
        let names = self.contents(table.header.sh_link as usize)?.bytes;
        let mut allowance = elf::Allowance::for_size(self.view.bytes.len());
        let symbols = self.file.symbol_rows(table).map_err(damaged)?.into_iter().map(|row| {
            let name = elf::tables::string_at(names, row.st_name).and_then(|name| allowance.take(name));
            Ok(Symbol {
                name: name.map_err(damaged)?.to_vec(),
                name_offset: Some(row.st_name),
                info: row.st_info,
                other: row.st_other.0,
                section: row.st_shndx.0.into(),
                value: row.st_value,
                size: row.st_size,
            })
        });
        symbols.collect()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.file.sections.iter().position(|section| section.name == name.as_bytes())
    }

    pub fn contents(&self, index: usize) -> Result<View<'a>> {
        let missing = || self.view.damaged("ELF file", format!("it has no section {index}"));
        let section = self.file.sections.get(index).ok_or_else(missing)?;
        let start = if section.data.is_empty() { 0 } else { section.header.sh_offset };
        self.view.slice(start, section.data.len() as u64, section.name.escape_ascii())
    }

    pub fn section(&self, name: &str) -> Option<View<'a>> {
        self.contents(self.index_of(name)?).ok()
    }

    pub fn required_section(&self, name: &str) -> Result<View<'a>> {
        self.section(name).ok_or_else(|| self.view.damaged("ELF file", format!("it has no section {name}")))
    }

    /// The contents of a section, which are empty if there is none.
    pub fn bytes_of(&self, name: &str) -> Vec<u8> {
        self.section(name).unwrap_or_default().bytes.to_vec()
    }

    /// What a symbol covers, in a file whose symbols count from the start of their section.
    pub fn symbol_contents(&self, symbol: &Symbol) -> Result<View<'a>> {
        self.contents(symbol.section)?.slice(symbol.value, symbol.size, symbol.name.escape_ascii())
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name.as_bytes())
    }

    /// What the symbol of this name covers, which is empty if there is none.
    pub fn symbol_bytes(&self, name: &str) -> Result<Vec<u8>> {
        self.symbol(name).map_or(Ok(Vec::new()), |symbol| Ok(self.symbol_contents(symbol)?.bytes.to_vec()))
    }

    /// One part of every kernel, with the kernel's name.
    pub fn kernel_parts(&self, affixes: Affixes) -> Result<Vec<(&[u8], View<'a>)>> {
        let named = self.symbols.iter().filter_map(|symbol| Some((affixes.within(&symbol.name)?, symbol)));
        let parts: Vec<_> =
            named.map(|(name, symbol)| Ok((name, self.symbol_contents(symbol)?))).collect::<Result<_>>()?;
        if parts.iter().map(|(_, part)| part.bytes.len()).sum::<usize>() > self.view.bytes.len() {
            return Err(self.view.damaged("symbol table", "kernels overlap"));
        }
        Ok(parts)
    }

    pub fn kernel_parts_by_name(&self, affixes: Affixes) -> Result<HashMap<&[u8], View<'a>>> {
        Ok(self.kernel_parts(affixes)?.into_iter().collect())
    }

    /// The entries of a relocation table, each with its symbol from `symbols`.
    pub fn relocations<'s>(&self, name: &str, symbols: &'s [Symbol]) -> Result<Vec<(Rel, &'s Symbol)>> {
        let Some(index) = self.index_of(name) else { return Ok(Vec::new()) };
        let view = self.contents(index)?;
        let rows = self.file.relocation_rows(&self.file.sections[index]).map_err(|error| view.damaged(name, error))?;
        let with_symbol = |row: Rel| match symbols.get(row.r_sym as usize) {
            Some(symbol) => Ok((row, symbol)),
            None => Err(view.damaged(name, format!("there is no symbol {}", row.r_sym))),
        };
        rows.into_iter().map(with_symbol).collect()
    }

    pub fn notes(&self) -> Result<Vec<Note<'a>>> {
        let mut rest = self.section(".note").unwrap_or_default();
        let mut notes = Vec::new();
        while !rest.bytes.is_empty() {
            notes.push(rest.note(4)?);
        }
        Ok(notes)
    }

    pub fn isa_version(&self) -> Result<Option<[u32; 3]>> {
        let note = self.notes()?.into_iter().rfind(|note| note.owner == b"AMD" && note.kind == ISA_NOTE);
        note.map(|note| note.data.slice(4, 12, "ISA note")?.words("ISA note")).transpose()
    }

    /// The sections that are neither tables nor among `known`.
    pub fn extra_sections(&self, known: &[&str]) -> Vec<elf::Section> {
        let is_table = |kind| [abi::SHT_NULL, abi::SHT_STRTAB, abi::SHT_SYMTAB].contains(&kind);
        let is_known = |name: &[u8]| known.iter().any(|known| known.as_bytes() == name);
        let extra =
            self.file.sections.iter().filter(|section| !is_table(section.header.sh_type) && !is_known(section.name));
        let sections = extra.map(|elf::FileSection { name, header, data }| elf::Section {
            alignment: header.sh_addralign,
            data: data.to_vec(),
            reserved: if header.sh_type == abi::SHT_NOBITS { header.sh_size } else { 0 },
            ..elf::Section::new(*name, header.sh_type, header.sh_flags)
        });
        sections.collect()
    }
}
