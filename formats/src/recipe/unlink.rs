//! Undoes the linker's work: leaves out its tables, and notes the choices that it made.

use foldhash::{HashMap, HashSet};

use super::{GnuHashShape, Quirk, Recovered};
use crate::elf::tables::string_at;
use crate::elf::{Error, File, FileSection, Place, Relocation, RelocationKind, Symbol, abi};
use crate::link::image::{DYNAMIC_SYMBOL, GOT_SLOT_SIZE, PAGE_SIZE, Table};
use crate::link::text;

pub(super) fn unlink(file: &File) -> Result<Recovered, Error> {
    let mut unlinker = Unlinker { file, out: Recovered::default(), indices: Vec::new(), dynamic_symbols: Vec::new() };
    unlinker.out.object.header = file.header;
    unlinker.out.recipe.is_linked = true;
    unlinker.read_sections()?;
    unlinker.read_dynamic_section()?;
    unlinker.read_symbols()?;
    unlinker.read_relocations()?;
    unlinker.read_hash_tables();
    unlinker.read_segments();
    Ok(unlinker.out)
}

struct Unlinker<'a> {
    file: &'a File<'a>,
    out: Recovered,
    /// The object's index for each of the file's sections, and for each entry of `.dynsym`.
    indices: Vec<Option<usize>>,
    dynamic_symbols: Vec<Option<usize>>,
}

impl<'a> Unlinker<'a> {
    fn table(&self, table: Table) -> Option<&'a FileSection<'a>> {
        self.file.section_named(table.name())
    }

    fn note_quirk(&mut self, quirk: Quirk, applies: bool) {
        self.out.recipe.quirks.extend(applies.then_some(quirk));
    }

    fn read_sections(&mut self) -> Result<(), Error> {
        if self.file.sections.is_empty() {
            return Err(Error::Unsupported("the file has no section headers".into()));
        }
        for section in &self.file.sections {
            let is_rebuilt = Table::ALL.iter().any(|&table| table != Table::BuildId && table.name() == section.name);
            let is_content = !is_rebuilt && !section.is_table();
            self.indices.push(is_content.then_some(self.out.object.sections.len()));
            if is_content {
                self.add_section(section)?;
            }
            if is_content || is_rebuilt {
                self.out.recipe.sections.push(section.name.to_vec());
            } else if section.is_loaded() {
                self.out.freeze(format!("gcnkit does not write {}", text(section.name)));
            }
        }
        Ok(())
    }

    fn add_section(&mut self, stored: &FileSection) -> Result<(), Error> {
        let mut section = stored.to_section()?;
        let mut address = stored.header.sh_addr;
        let mut notes = self.file.segments.iter().filter(|segment| segment.p_type == abi::PT_NOTE);
        let segment = notes.find(|segment| segment.p_offset == stored.header.sh_offset);
        if let Some(segment) = segment.filter(|_| section.kind == abi::SHT_NOTE && !section.is_loaded()) {
            section.flags |= abi::SHF_ALLOC;
            address = segment.p_vaddr;
            self.note_quirk(Quirk::UnmarkedNotes, true);
        }
        self.out.object.sections.push(section);
        self.out.addresses.push(address);
        Ok(())
    }

    fn read_dynamic_section(&mut self) -> Result<(), Error> {
        let (Some(dynamic), abi::ET_DYN) = (self.table(Table::Dynamic), self.file.kind) else {
            self.out.freeze("it is not a shared object");
            return Ok(());
        };
        let words: Vec<u64> = dynamic.data.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        for &[tag, value] in words.as_chunks().0 {
            match abi::DynamicTag(tag as i64) {
                abi::DT_SONAME => {
                    let names = &self.file.section(dynamic.header.sh_link as usize)?.data;
                    self.out.recipe.soname = Some(string_at(names, value as u32)?.to_vec());
                }
                abi::DT_FLAGS => self.out.recipe.symbolic = value & abi::DF_SYMBOLIC.0 != 0,
                abi::DT_NEEDED | abi::DT_INIT | abi::DT_FINI | abi::DT_VERSYM | abi::DT_RELR => {
                    self.out.freeze(format!("gcnkit does not write the dynamic tag {tag:#x}"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The symbols of a table with the offsets of their names.
    fn entries(&self, kind: abi::SectionType) -> Result<Vec<(Symbol, u32)>, Error> {
        let Some(index) = self.file.find_section(kind) else { return Ok(Vec::new()) };
        let rows = self.file.symbol_rows(&self.file.sections[index])?;
        Ok(self.file.symbols(index)?.into_iter().zip(rows.iter().map(|row| row.st_name)).skip(1).collect())
    }

    /// Adds a symbol, unless it lies in one of the linker's tables.
    fn add_symbol(&mut self, mut symbol: Symbol) -> Option<usize> {
        if let Place::Section(index) = symbol.place {
            match self.indices[index] {
                _ if symbol.is_section() => return None,
                Some(section) => {
                    symbol.value = symbol.value.wrapping_sub(self.out.addresses[section]);
                    symbol.place = Place::Section(section);
                }
                None if symbol.name == DYNAMIC_SYMBOL => symbol = Symbol { name: symbol.name, ..Symbol::default() },
                None if symbol.is_local() => return None,
                None => {
                    self.out.freeze(format!("{} lies in one of the linker's tables", text(&symbol.name)));
                    return None;
                }
            }
        }
        self.out.object.symbols.push(symbol);
        Some(self.out.object.symbols.len() - 1)
    }

    /// A linker writes names as it meets them and sorts the symbols later, so the names show the first order.
    fn read_symbols(&mut self) -> Result<(), Error> {
        let mut entries: Vec<_> = self.entries(abi::SHT_SYMTAB)?.into_iter().enumerate().collect();
        let mut names = HashSet::default();
        let is_shared = !entries.iter().all(|(_, (_, name))| *name == 0 || names.insert(*name));
        self.note_quirk(Quirk::SharedNames, is_shared);
        entries.sort_by_key(|&(_, (_, name))| name);
        let mut locals = Vec::new();
        for (position, (symbol, _)) in entries {
            let is_local = symbol.is_local();
            locals.extend(self.add_symbol(symbol).filter(|_| is_local).map(|index| (position, index)));
        }
        self.read_dynamic_symbols()?;
        self.out.label_symbols();
        if !locals.is_sorted() {
            locals.sort_unstable();
            self.out.recipe.locals = locals.iter().map(|&(_, it)| self.out.object.symbols[it].name.clone()).collect();
        }
        Ok(())
    }

    /// Adds those that `.symtab` lacks, as all do in a stripped file.
    fn read_dynamic_symbols(&mut self) -> Result<(), Error> {
        let globals = self.out.object.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_local());
        let known: HashMap<_, _> = globals.map(|(index, symbol)| (symbol.name.clone(), index)).collect();
        let mut entries: Vec<_> = self.entries(abi::SHT_DYNSYM)?.into_iter().zip(1..).collect();
        entries.sort_by_key(|&((_, name), _)| name);
        self.dynamic_symbols = vec![None; entries.len() + 1];
        for ((symbol, _), position) in entries {
            self.dynamic_symbols[position] = known.get(&symbol.name).copied().or_else(|| self.add_symbol(symbol));
        }
        Ok(())
    }

    fn read_relocations(&mut self) -> Result<(), Error> {
        let table = self.table(Table::DynamicRelocations);
        let mut relocations = table.map_or(Ok(Vec::new()), |table| self.file.relocations(table))?;
        relocations.sort_by_key(|relocation| relocation.offset);
        let got = self
            .table(Table::Got)
            .map_or(0..0, |got| got.header.sh_addr..got.header.sh_addr.saturating_add(got.header.sh_size));
        let mut by_place = self.fixed_symbols();
        for relocation in relocations {
            let understood = match got.contains(&relocation.offset) {
                true => self.add_slot(&relocation, &mut by_place),
                false => self.add_pointer(&relocation),
            };
            if understood.is_none() {
                self.out.freeze(format!("gcnkit does not write its dynamic {}", relocation.kind.name()));
            }
        }
        if self.out.got.len() as u64 != (got.end - got.start) / GOT_SLOT_SIZE {
            self.out.freeze("its global offset table holds constants");
        }
        Ok(())
    }

    /// The symbols that a loader does not replace, by section and offset.
    fn fixed_symbols(&self) -> HashMap<(usize, u64), usize> {
        let symbols = self.out.object.symbols.iter().enumerate().filter(|(_, symbol)| self.out.is_fixed(symbol));
        symbols.filter_map(|(index, symbol)| Some(((symbol.section()?, symbol.value), index))).collect()
    }

    fn named_symbol(&self, relocation: &Relocation) -> Option<usize> {
        *self.dynamic_symbols.get(relocation.symbol?).filter(|_| relocation.kind == RelocationKind::Abs64)?
    }

    fn add_slot(&mut self, relocation: &Relocation, by_place: &mut HashMap<(usize, u64), usize>) -> Option<()> {
        let symbol = if relocation.kind == RelocationKind::Relative64 {
            let (section, value) = self.out.locate(relocation.addend as u64)?;
            let symbols = &mut self.out.object.symbols;
            // Each slot needs a symbol of its own, even where two hold one address.
            by_place.remove(&(section, value)).unwrap_or_else(|| {
                let name = format!(".Lgot_{:x}", relocation.offset).into_bytes();
                symbols.push(Symbol { name, place: Place::Section(section), value, ..Symbol::default() });
                symbols.len() - 1
            })
        } else {
            self.named_symbol(relocation).filter(|_| relocation.addend == 0)?
        };
        self.out.got.insert(relocation.offset, symbol);
        self.out.recipe.got.push(self.out.object.symbols[symbol].name.clone());
        Some(())
    }

    fn add_pointer(&mut self, relocation: &Relocation) -> Option<()> {
        let (symbol, addend) = if relocation.kind == RelocationKind::Relative64 {
            let (section, offset) = self.out.locate(relocation.addend as u64)?;
            (self.out.section_symbol(section), offset as i64)
        } else {
            (self.named_symbol(relocation)?, relocation.addend)
        };
        let (section, offset) = self.out.locate(relocation.offset)?;
        let pointer = Relocation { offset, kind: RelocationKind::Abs64, symbol: Some(symbol), addend };
        self.out.object.sections[section].flags.contains(abi::SHF_WRITE).then_some(())?;
        self.out.add_relocation(section, pointer)
    }

    fn read_hash_tables(&mut self) {
        let header = |table: Table| self.table(table).map_or(Vec::new(), |table| table.words().take(4).collect());
        let mut shapes = self.out.recipe.hashes;
        if let [buckets, count, ..] = header(Table::Hash)[..] {
            shapes.buckets = (buckets != count).then_some(buckets);
        }
        if let [buckets, first, filter_words, shift] = header(Table::GnuHash)[..] {
            let usual = GnuHashShape::for_symbols((self.dynamic_symbols.len() as u32).saturating_sub(first));
            shapes.gnu = Some(GnuHashShape { buckets, filter_words, shift }).filter(|&shape| shape != usual);
        }
        if shapes.is_valid() {
            self.out.recipe.hashes = shapes;
        }
        self.note_quirk(Quirk::ForwardHashChains, self.table(Table::Hash).is_some_and(|it| it.header.sh_entsize == 0));
    }

    fn read_segments(&mut self) {
        let file = self.file;
        let of_kind = |kind| file.segments.iter().filter(move |segment| segment.p_type == kind);
        let text = file.section_named(b".text").map(|text| text.header.sh_addr);
        self.note_quirk(Quirk::EntryAtText, text == Some(file.entry));
        let is_on_own_page = |load: &crate::elf::ProgramHeader| load.p_offset.is_multiple_of(PAGE_SIZE);
        self.note_quirk(Quirk::SeparatePages, of_kind(abi::PT_LOAD).all(is_on_own_page));
        let Some(relro) = of_kind(abi::PT_GNU_RELRO).next() else { return };
        let end = relro.p_vaddr.wrapping_add(relro.p_memsz);
        self.note_quirk(Quirk::ExactRelro, !end.is_multiple_of(PAGE_SIZE));
        let mut loads = of_kind(abi::PT_LOAD).map(|load| (load.p_vaddr, load.p_vaddr.wrapping_add(load.p_memsz)));
        let holds_more = loads
            .any(|(start, load_end)| start <= relro.p_vaddr && end <= load_end && load_end - start > relro.p_memsz);
        self.note_quirk(Quirk::OneWritableSegment, holds_more);
    }
}
