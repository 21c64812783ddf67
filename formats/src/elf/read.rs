//! Reads a relocatable file into an object. Every index in the result is valid.

use super::{Error, File, FileSection, Group, Object, Place, Section, abi};

impl Object {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_file(&File::read(bytes)?)
    }

    pub fn from_file(file: &File) -> Result<Self, Error> {
        file.check_machine()?;
        if file.kind != abi::ET_REL {
            return Err(Error::Unsupported("not a relocatable object: it is linked already".into()));
        }
        let mut reader = Reader { file, object: Object { header: file.header, ..Object::default() }, indices: vec![] };
        reader.read_sections()?;
        reader.read_symbols()?;
        for table in &file.sections {
            match table.header.sh_type {
                abi::SHT_REL | abi::SHT_RELA => reader.read_relocations(table)?,
                abi::SHT_GROUP => reader.read_group(table)?,
                abi::SHT_LLVM_ADDRSIG => reader.read_address_significant(table)?,
                _ => {}
            }
        }
        Ok(reader.object)
    }
}

impl File<'_> {
    pub(crate) fn check_machine(&self) -> Result<(), Error> {
        match self.machine {
            abi::EM_AMDGPU => Ok(()),
            other => Err(Error::Unsupported(format!("not a file for an AMD GPU (ELF machine {})", other.0))),
        }
    }
}

impl FileSection<'_> {
    /// The section without its relocations, group and link.
    pub(crate) fn to_section(&self) -> Result<Section, Error> {
        let header = &self.header;
        if header.sh_addralign > 1 && !header.sh_addralign.is_power_of_two() {
            return Err(Error::Damaged(format!("the alignment of {} is no power of two", self.name.escape_ascii())));
        }
        Ok(Section {
            alignment: header.sh_addralign,
            entry_size: header.sh_entsize,
            data: self.data.to_vec(),
            reserved: if header.sh_type == abi::SHT_NOBITS { header.sh_size } else { 0 },
            ..Section::new(self.name, header.sh_type, header.sh_flags)
        })
    }

    /// Whether a writer derives this section from the others.
    pub(crate) fn is_table(&self) -> bool {
        use abi::{SHT_GROUP, SHT_LLVM_ADDRSIG, SHT_NULL, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
        match self.header.sh_type {
            // `.amdgpu.strtab` is data for the linker.
            SHT_STRTAB => !self.header.sh_flags.contains(abi::SHF_EXCLUDE),
            SHT_NULL | SHT_SYMTAB | SHT_SYMTAB_SHNDX | SHT_REL | SHT_RELA | SHT_GROUP | SHT_LLVM_ADDRSIG => true,
            _ => false,
        }
    }
}

struct Reader<'a> {
    file: &'a File<'a>,
    object: Object,
    /// The object's index for each of the file's sections.
    indices: Vec<Option<usize>>,
}

impl Reader<'_> {
    fn section_index(&self, in_file: usize) -> Result<usize, Error> {
        let index = self.indices.get(in_file).copied().flatten();
        index.ok_or_else(|| Error::Damaged(format!("section {in_file} is referred to, but has no contents")))
    }

    fn symbol_index(&self, in_file: usize) -> Result<usize, Error> {
        let index = in_file.checked_sub(1).filter(|&index| index < self.object.symbols.len());
        index.ok_or_else(|| Error::Damaged(format!("there is no symbol {in_file}")))
    }

    fn read_sections(&mut self) -> Result<(), Error> {
        for section in &self.file.sections {
            self.indices.push((!section.is_table()).then_some(self.object.sections.len()));
            if !section.is_table() {
                self.object.sections.push(section.to_section()?);
            }
        }
        for (index, section) in self.file.sections.iter().filter(|section| !section.is_table()).enumerate() {
            if section.header.sh_flags.contains(abi::SHF_LINK_ORDER) && section.header.sh_link != 0 {
                self.object.sections[index].linked_to = Some(self.section_index(section.header.sh_link as usize)?);
            }
        }
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<(), Error> {
        let Some(table) = self.file.find_section(abi::SHT_SYMTAB) else { return Ok(()) };
        for mut symbol in self.file.symbols(table)?.into_iter().skip(1) {
            if let Place::Section(index) = symbol.place {
                let names_group = self.file.sections[index].header.sh_type == abi::SHT_GROUP && symbol.is_local();
                symbol.place = if names_group { Place::Undefined } else { Place::Section(self.section_index(index)?) };
            }
            self.object.symbols.push(symbol);
        }
        Ok(())
    }

    fn read_relocations(&mut self, table: &FileSection) -> Result<(), Error> {
        let target = self.section_index(table.header.sh_info as usize)?;
        let is_implicit = table.header.sh_type == abi::SHT_REL;
        self.object.implicit_addends |= is_implicit;
        for mut relocation in self.file.relocations(table)? {
            relocation.symbol = relocation.symbol.map(|index| self.symbol_index(index)).transpose()?;
            let section = &mut self.object.sections[target];
            let outside = || Error::Damaged(format!("a relocation lies outside {}", section.name.escape_ascii()));
            let stored = relocation.load(&section.data).ok_or_else(outside)?;
            if is_implicit {
                relocation.set_implicit_addend(stored);
                relocation.store(&mut section.data, 0);
            }
            section.relocations.push(relocation);
        }
        Ok(())
    }

    fn read_group(&mut self, table: &FileSection) -> Result<(), Error> {
        let mut words = table.words();
        let comdat = words.next().is_some_and(|flags| flags & 1 != 0);
        let signature = self.symbol_index(table.header.sh_info as usize)?;
        for member in words {
            if !self.file.section(member as usize)?.is_table() {
                let index = self.section_index(member as usize)?;
                self.object.sections[index].group = Some(self.object.groups.len());
            }
        }
        self.object.groups.push(Group { signature, comdat });
        Ok(())
    }

    /// Tools that renumber symbols leave this table stale, so an entry that names no symbol is skipped.
    fn read_address_significant(&mut self, table: &FileSection) -> Result<(), Error> {
        let mut rest = &table.data[..];
        let indices = std::iter::from_fn(|| leb128::read::unsigned(&mut rest).ok());
        let unlisted = |index| (index == abi::SHN_AMDGPU_LDS.0.into()).then_some(Object::UNLISTED_LDS_SYMBOL);
        let symbols = indices.filter_map(|index| self.symbol_index(index as usize).ok().or(unlisted(index)));
        self.object.address_significant = Some(symbols.collect());
        Ok(())
    }
}
