//! Turns the sections, symbols and relocations into an ELF object, as llvm-mc does.

use foldhash::{HashMap, HashSet};
use gcnkit_formats::elf::{self, RelocationKind, abi};

use super::{Assembler, Binding, Definition, Relocation, Section, SectionId, SectionKind, SymbolId};
use crate::Format;
use crate::containers::layout::Layout;
use crate::syntax::shown;

impl SectionId {
    /// Its index in the ELF object, which lacks the absolute section.
    pub fn get_object_index(self) -> usize {
        self.index() - 1
    }
}

impl Assembler<'_> {
    /// The ELF header that describes the target.
    pub fn elf_header(&self) -> elf::Header {
        let crate::ElfIdentity { os_abi, abi_version, flags } = self.target.elf_identity();
        elf::Header { is_64: true, os_abi, abi_version, flags }
    }

    /// Takes the sections' bytes.
    pub fn elf_object(&mut self, header: elf::Header) -> elf::Object {
        let mut relocations = std::mem::take(&mut self.relocations);
        relocations.iter_mut().for_each(|relocation| self.prefer_section_symbol(relocation));
        let signatures: HashSet<_> =
            self.sections.ids().filter_map(|id| Some(self.sections[id].group?.signature)).collect();
        let mut needed = vec![false; self.symbols.ids().count()];
        for id in relocations.iter().filter_map(|relocation| relocation.symbol).chain(signatures.iter().copied()) {
            needed[id.index()] = true;
        }

        let mut object =
            elf::Object { header, implicit_addends: self.target.format != Format::Hsa, ..elf::Object::default() };
        let mut numbers = vec![None; needed.len()];
        let mut ids: Vec<_> = self.symbols.ids().collect();
        ids.sort_by_key(|&id| self.symbols[id].rank);
        for id in ids {
            let symbol = &self.symbols[id];
            if (needed[id.index()] || (symbol.listed && symbol.kind != abi::STT_SECTION && !self.is_temporary(id)))
                && let Some(symbol) = self.elf_symbol(id, &signatures)
            {
                numbers[id.index()] = Some(object.symbols.len());
                object.symbols.push(symbol);
            }
        }

        self.add_elf_sections(&mut object, &numbers);
        let stated_choice = self.elf_layout.as_ref().and_then(Layout::get_implicit_addends);
        let has_implicit_addends = stated_choice.unwrap_or(object.implicit_addends);
        for source @ Relocation { place, kind, symbol, addend, .. } in relocations {
            let symbol = symbol.and_then(|id| numbers[id.index()]);
            let mut relocation = elf::Relocation { offset: place.offset, kind, symbol, addend };
            let section = &mut object.sections[place.section.get_object_index()];
            if has_implicit_addends {
                self.prepare_implicit_addend(&source, &mut relocation, &mut section.data);
            }
            section.relocations.push(relocation);
        }
        let is_lds = |id: SymbolId| matches!(self.symbols[id].definition, Definition::Lds { .. });
        let number = |&id: &SymbolId| numbers[id.index()].or(is_lds(id).then_some(elf::Object::UNLISTED_LDS_SYMBOL));
        let significant = self.elf.significant.iter().filter_map(number);
        object.address_significant = self.elf.lists_significant.then(|| significant.collect());
        object
    }

    /// In a REL section, the addend takes the place of what the field holds.
    fn prepare_implicit_addend(&mut self, source: &Relocation, relocation: &mut elf::Relocation, data: &mut [u8]) {
        let (name, addend) = (source.kind.name(), source.addend);
        if source.is_stated {
            // llvm-mc leaves the field of a `.reloc` as it is, and so drops the addend.
            let stored = relocation.load(data).unwrap_or(0);
            if addend != 0 && (stored != 0 || self.options.drop_in) {
                let message =
                    format!("the addend {addend} is lost: with REL, the addend is the field's value {stored}");
                self.report_data_loss(source.location, message);
            }
            relocation.set_implicit_addend(if stored != 0 || self.options.drop_in { stored } else { addend });
        } else if self.options.drop_in && source.field_size == 8 {
            // llvm-mc fills the whole field, even for a relocation of 32 bits.
            elf::Relocation { kind: RelocationKind::Abs64, ..*relocation }.store(data, addend);
        }
        if !relocation.fits_implicit_addend() {
            self.report_data_loss(
                source.location,
                format!("the addend {addend:#x} does not fit in the field of {name}"),
            );
        }
    }

    fn add_elf_sections(&mut self, object: &mut elf::Object, numbers: &[Option<usize>]) {
        let mut groups = HashMap::default();
        for id in self.sections.ids() {
            let section = &mut self.sections[id];
            let group = section.group.and_then(|group| {
                let signature = numbers[group.signature.index()]?;
                let comdat = group.comdat;
                Some(*groups.entry(signature).or_insert_with(|| {
                    object.groups.push(elf::Group { signature, comdat });
                    object.groups.len() - 1
                }))
            });
            let kind = match section.kind {
                SectionKind::Bytes | SectionKind::Settings => abi::SHT_PROGBITS,
                SectionKind::Note => abi::SHT_NOTE,
                SectionKind::Zeros => abi::SHT_NOBITS,
                SectionKind::Other(number) => abi::SectionType(number),
            };
            object.sections.push(elf::Section {
                alignment: section.alignment,
                entry_size: section.entry_size,
                reserved: section.skipped,
                data: std::mem::take(&mut section.data),
                group,
                linked_to: section
                    .linked_to
                    .and_then(|id| self.symbols[id].place())
                    .map(|place| place.section.get_object_index()),
                ..elf::Section::new(section.name.clone(), kind, abi::SectionFlags(section.flags & !Section::GROUP))
            });
        }
    }

    /// A local label is replaced by its section, except where the linker could then not tell what is meant.
    fn prefer_section_symbol(&mut self, relocation: &mut Relocation) {
        let Some(symbol) = relocation.symbol.map(|id| &self.symbols[id]) else { return };
        let Some(place) = symbol.place().filter(|_| symbol.is_local()) else { return };
        let flags = self.sections[place.section].flags;
        let moves_by_pieces = flags & Section::MERGE != 0 && relocation.addend != 0;
        if symbol.kind == abi::STT_SECTION
            || !(relocation.is_stated || moves_by_pieces || flags & Section::THREAD_LOCAL != 0)
        {
            relocation.symbol = Some(self.section_symbol(place.section));
            relocation.addend = relocation.addend.wrapping_add(place.offset as i64);
        }
    }

    fn elf_symbol(&mut self, id: SymbolId, signatures: &HashSet<SymbolId>) -> Option<elf::Symbol> {
        let symbol = self.symbols[id].clone();
        let base = symbol.base.map(|base| &self.symbols[base]).filter(|base| base.kind != abi::STT_SECTION);
        let kind = base.filter(|_| symbol.kind == abi::STT_NOTYPE).map_or(symbol.kind, |base| base.kind);
        let stated_size = symbol.size.or(base.and_then(|base| base.size));
        let mut size = stated_size.map_or(Ok(0), |size| self.absolute(size)).unwrap_or_else(|message| {
            self.error(symbol.location, format!("the size of {}: {message}", shown(self.symbols.name(id))));
            0
        }) as u64;
        let (place, value) = match symbol.definition {
            Definition::Undefined => (elf::Place::Undefined, 0),
            Definition::Constant(number) => (elf::Place::Absolute, number as u64),
            Definition::Place(place) => (elf::Place::Section(place.section.get_object_index()), place.offset),
            Definition::Common { size: reserved, alignment } | Definition::Lds { size: reserved, alignment } => {
                size = reserved;
                let is_common = matches!(symbol.definition, Definition::Common { .. });
                (if is_common { elf::Place::Common } else { elf::Place::Lds }, alignment)
            }
            Definition::Expression { .. } => (elf::Place::Absolute, self.resolve_symbol(id).ok()?.number()? as u64),
            Definition::Formula(..) | Definition::Operand(_) => return None,
        };
        let binding = match (symbol.binding, place) {
            (Some(Binding::Weak), _) => abi::STB_WEAK,
            (None, elf::Place::Undefined) if !symbol.listed && signatures.contains(&id) => abi::STB_LOCAL,
            (Some(Binding::Global), _) | (None, elf::Place::Undefined | elf::Place::Common | elf::Place::Lds) => {
                abi::STB_GLOBAL
            }
            _ => abi::STB_LOCAL,
        };
        let name = self.symbols.name(id).to_vec();
        Some(elf::Symbol { name, place, value, size, binding, kind, visibility: symbol.visibility })
    }
}
