//! Makes an [`Image`] of an ELF object. Its sections keep their indices, and the caller adds the kernels.

use foldhash::HashMap;
use gcnkit_formats::elf::{self, Object, RelocationKind, abi};
use gcnkit_formats::recipe::Recovered;
use gcnkit_isa::Target;
use gcnkit_isa::kernel::HEADER;

use crate::{Image, Location, Relocation, Section};

/// The contents of a slot of the global offset table, ahead of its relocation.
const GOT_SLOT: &[u8] = &[0; 8];

impl<'a> Image<'a> {
    pub fn from_object(target: Target, object: &'a Object) -> Self {
        let sections = object.sections.iter().map(|section| convert_section(section, None)).collect();
        ImageBuilder { image: Self::new(target, sections), object, got_slots: HashMap::default() }.finish()
    }

    /// A relocatable or linked file.
    pub fn from_file(target: Target, file: &'a Recovered) -> Self {
        let object = &file.object;
        let mut sections = Vec::new();
        for (section, &address) in object.sections.iter().zip(&file.addresses) {
            sections.push(convert_section(section, (file.recipe.is_linked && section.is_loaded()).then_some(address)));
        }
        let mut slots: Vec<_> = file.got.iter().map(|(&address, &symbol)| (address, symbol)).collect();
        slots.sort_unstable();
        for &(address, _) in &slots {
            sections.push(Section { bytes: GOT_SLOT, address: Some(address), ..Section::default() });
        }
        let mut builder = ImageBuilder { image: Self::new(target, sections), object, got_slots: HashMap::default() };
        for (section, (_, symbol)) in (object.sections.len()..).zip(slots) {
            builder.fill_got_slot(Location::new(section, 0), symbol);
        }
        builder.finish()
    }
}

fn convert_section(section: &elf::Section, address: Option<u64>) -> Section<'_> {
    // Only the loader writes to this one.
    let is_writable = section.flags.contains(abi::SHF_WRITE) && !section.name.starts_with(b".data.rel.ro");
    Section { bytes: &section.data, address, is_code: section.is_code(), is_writable }
}

struct ImageBuilder<'a> {
    image: Image<'a>,
    object: &'a Object,
    /// By the index of the symbol.
    got_slots: HashMap<usize, Location>,
}

impl<'a> ImageBuilder<'a> {
    fn finish(mut self) -> Image<'a> {
        self.add_symbols();
        for (index, section) in self.object.sections.iter().enumerate() {
            for relocation in section.relocations.iter().filter(|_| section.is_loaded() || section.is_code()) {
                let converted = self.convert_relocation(relocation);
                self.image.relocations.insert(Location::new(index, relocation.offset), converted);
            }
        }
        self.image
    }

    fn add_symbols(&mut self) {
        for symbol in self.object.symbols.iter().filter(|symbol| !symbol.is_section()) {
            let Some(section) = symbol.section() else { continue };
            let start = Location::new(section, symbol.value);
            self.image.symbols.push(start);
            if symbol.kind == abi::STT_OBJECT {
                self.image.objects.push(start..Location::new(section, symbol.value.saturating_add(symbol.size)));
            }
            let data_size = match symbol.kind {
                _ if !self.object.sections[section].is_code() => continue,
                abi::STT_OBJECT => symbol.size,
                abi::STT_AMDGPU_HSA_KERNEL => HEADER.size as u64,
                abi::STT_FUNC => {
                    self.image.functions.push(start);
                    continue;
                }
                _ => continue,
            };
            self.image.data.push(start..Location::new(section, symbol.value.saturating_add(data_size)));
        }
    }

    fn add_section(&mut self, bytes: &'a [u8]) -> Location {
        self.image.sections.push(Section { bytes, ..Section::default() });
        Location::new(self.image.sections.len() - 1, 0)
    }

    /// An undefined symbol is an empty section of its own.
    fn locate_symbol(&mut self, index: usize) -> Location {
        let symbol = &self.object.symbols[index];
        symbol.section().map_or_else(|| self.add_section(&[]), |section| Location::new(section, symbol.value))
    }

    fn fill_got_slot(&mut self, slot: Location, symbol: usize) {
        let target = self.locate_symbol(symbol);
        self.image.relocations.insert(slot, Relocation::Absolute(target));
        self.got_slots.insert(symbol, slot);
    }

    fn convert_relocation(&mut self, relocation: &elf::Relocation) -> Relocation {
        let kind = relocation.kind;
        let is_followed = !kind.is_high_half() && kind != RelocationKind::None;
        let Some(symbol) = relocation.symbol.filter(|_| is_followed) else { return Relocation::Other };
        if kind.uses_got() && !self.got_slots.contains_key(&symbol) {
            let slot = self.add_section(GOT_SLOT);
            self.fill_got_slot(slot, symbol);
        }
        let base = if kind.uses_got() { self.got_slots[&symbol] } else { self.locate_symbol(symbol) };
        let target = base.add_offset(relocation.addend);
        if kind.is_pc_relative() { Relocation::Relative(target) } else { Relocation::Absolute(target) }
    }
}
