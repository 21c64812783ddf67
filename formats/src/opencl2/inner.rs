//! Writes the inner file of an OpenCL 2.0 binary, an early form of the HSA code object.

use std::borrow::Cow;

use object::write::elf::Rel;

use super::{Binary, Driver, INNER_PROGRAM, SAMPLER_RELOCATIONS, SAMPLERS, Segment, TEXT, TEXT_RELOCATIONS};
use crate::driver::{
    Half, ISA_NOTE, Image, Part, Result, Symbol, invalid, isa_note, put_note, segment, words, write_file,
};
use crate::elf::{self, abi, align_up};

/// The flags of the global, read-only and code sections.
const GLOBAL: u64 = 0x90_0003;
const READ_ONLY: u64 = 0xa0_0003;
const CODE: u64 = 0xc0_0007;

pub(super) const SAMPLER_SYMBOL: abi::SymbolType = abi::SymbolType(12);
const SAMPLER_RELOCATION: abi::RelocationType = abi::RelocationType(4);
const VARIABLE_PREFIX: &str = "&input_bc::&";

impl Half {
    pub(super) fn relocation(self) -> abi::RelocationType {
        abi::RelocationType(if self == Self::Low { 1 } else { 2 })
    }
}

impl Binary {
    pub(super) fn inner_image<'a>(&'a self, text: Cow<'a, [u8]>) -> Result<Image<'a>> {
        self.check_samplers()?;
        let header = elf::Header { os_abi: crate::driver::HSA_ABI, ..elf::Header::default() };
        let mut image = Image::new(header, abi::ET_REL, abi::EM_AMDGPU.0);
        let notes =
            Part::new(".note", abi::SHT_NOTE, 0, 8).with(self.notes.clone().unwrap_or_else(|| self.usual_notes()));
        let strings = |name, alignment| Part::strings(name, abi::SHF_STRINGS.0, alignment);
        if self.driver >= Driver::V2004 {
            image.section_names = image.add(strings(".shstrtab", 8));
            let names = image.add(strings(".strtab", 8));
            image.add(notes);
            self.add_contents(&mut image, text);
            image.add_symbol_table(8, names);
            self.add_relocation_tables(&mut image, 8);
        } else {
            self.add_contents(&mut image, text);
            self.add_relocation_tables(&mut image, 1);
            image.add(notes);
            let names = image.add(strings(".strtab", 1).with(Vec::new()));
            image.add_symbol_table(8, names);
            image.section_names = image.add(strings(".shstrtab", 1));
            image.symbols.clear();
        }
        image.add_extra_sections(&self.inner_extras);
        if let Some(text) = image.index_of(TEXT.as_bytes()) {
            self.add_symbols(&mut image, text)?;
        }
        Ok(image)
    }

    /// Gives the loaded sections addresses and segments.
    pub(super) fn write_inner(&self, mut image: Image) -> Result<Vec<u8>> {
        let [data, bss, rodata] = Segment::ALL.map(|segment| image.index_of(segment.section().as_bytes()));
        let text = image.index_of(TEXT.as_bytes());
        let read_write = abi::PF_R.0 | abi::PF_W.0;
        let code_flags = if self.driver >= Driver::V2004 { abi::PF_R.0 | abi::PF_X.0 } else { read_write };
        let spans = [(data.or(bss), bss.or(data), read_write), (rodata, rodata, read_write), (text, text, code_flags)];
        let spans = (abi::PT_LOOS + 1..).zip(spans).filter(|_| text.is_some());
        let spans: Vec<_> =
            spans.filter_map(|(kind, (first, last, flags))| Some((kind, flags, first?..=last?))).collect();
        image.segments = spans.len();

        let alignments = image.segment_alignments;
        let mut file = image.lay_out()?;
        let mut address = 0;
        for index in [data, bss, rodata, text].into_iter().flatten() {
            let header = &mut file.sections[index].header;
            header.sh_addr = align_up(address, header.sh_addralign)?;
            address = header.sh_addr.saturating_add(header.sh_size);
        }
        file.segments = spans.into_iter().map(|(kind, flags, span)| segment(&file, kind, flags, span)).collect();
        for (segment, &alignment) in file.segments.iter_mut().zip(alignments) {
            segment.p_align = alignment;
        }
        if let Some(bss) = bss {
            file.sections[bss].header.sh_offset = 0;
            if let Some(segment) = file.segments.first_mut().filter(|_| data.is_none()) {
                segment.p_offset = 0;
            }
        }
        write_file(file)
    }

    fn sampler_count(&self) -> usize {
        self.samplers.len() / 8
    }

    fn check_samplers(&self) -> Result<()> {
        let count = self.sampler_count();
        let offsets = &self.sampler_offsets;
        if !offsets.is_empty() && offsets.len() != count {
            return invalid(format!("there are {count} samplers, and relocations for {}", offsets.len()));
        }
        let room = self.rodata.len() as u64;
        if offsets.iter().any(|offset| offset.saturating_add(8) > room) || offsets.is_empty() && 8 * count as u64 > room
        {
            return invalid("each sampler needs eight bytes of the global data");
        }
        match self.kernels.iter().flat_map(|kernel| &kernel.samplers).find(|&&sampler| sampler as usize >= count) {
            Some(sampler) => invalid(format!("a kernel uses sampler {sampler}, and there are only {count}")),
            None => Ok(()),
        }
    }

    fn add_contents<'a>(&'a self, image: &mut Image<'a>, text: Cow<'a, [u8]>) {
        if !self.data.is_empty() {
            image.add(Part::bytes(Segment::Data.section(), GLOBAL, 8, &self.data[..]));
        }
        if self.bss_size != 0 {
            let alignment = if self.bss_alignment == 0 { 8 } else { self.bss_alignment };
            let mut bss = Part::new(Segment::Bss.section(), abi::SHT_NOBITS, GLOBAL, alignment);
            bss.header.sh_size = self.bss_size;
            image.add(bss);
        }
        if !self.rodata.is_empty() {
            let mut rodata = Part::bytes(Segment::Rodata.section(), READ_ONLY, 8, &self.rodata[..]);
            if self.driver < Driver::V2004 {
                let end = ((self.data.len() + self.rodata.len()) as u64).wrapping_add(self.bss_size);
                rodata.data.to_mut().resize(self.rodata.len() + (end.wrapping_neg() % 256) as usize, 0);
            }
            image.add(rodata);
        }
        if !self.kernels.is_empty() {
            image.add(Part::bytes(TEXT, CODE, 256, text));
        }
    }

    fn add_relocation_tables<'a>(&'a self, image: &mut Image<'a>, sampler_alignment: u64) {
        let table = |name| Part::new(name, abi::SHT_RELA, 0, 8).entry_size(24);
        if !self.samplers.is_empty() {
            image.add(Part::bytes(SAMPLERS, abi::SHF_MERGE.0, sampler_alignment, &self.samplers[..]).entry_size(8));
            image.add(table(SAMPLER_RELOCATIONS));
        }
        if !self.relocations.is_empty() {
            image.add(table(TEXT_RELOCATIONS));
        }
    }

    fn add_symbols(&self, image: &mut Image, text: usize) -> Result<()> {
        let segments = Segment::ALL.map(|segment| image.index_of(segment.section().as_bytes()));
        for Symbol { name, section, value, size, .. } in image.exports(&self.inner_extras)? {
            if segments.contains(&Some(section)) {
                let variable = Symbol::local([VARIABLE_PREFIX.as_bytes(), &name].concat(), abi::STT_OBJECT, section);
                image.symbols.push(Symbol { value, size, ..variable });
            }
        }
        self.add_kernel_symbols(image, text, segments[Segment::Rodata as usize].unwrap_or(0));

        let mut add_section_symbol = |section: usize| {
            let name = [b"__hsa_section", image.parts[section].name].concat();
            image.symbols.push(Symbol::local(name, abi::STT_SECTION, section));
            image.symbols.len() as u32 - 1
        };
        let segment_symbols = segments.map(|section| section.map(&mut add_section_symbol));
        let first_sampler = add_section_symbol(text) + 1;
        let samplers = image.index_of(SAMPLERS.as_bytes()).unwrap_or(0);
        let count = self.sampler_count();
        image.symbols.extend((0..count).map(|index| Symbol::local("", SAMPLER_SYMBOL, samplers).at(8 * index, 0)));
        image.add_exports(&self.inner_extras)?;

        let last_words = (self.rodata.len().saturating_sub(8 * count) as u64 & !7..).step_by(8);
        let offsets = self.sampler_offsets.iter().copied().chain(last_words).take(count);
        let relocations = offsets.zip(first_sampler..);
        let relocations =
            relocations.map(|(r_offset, r_sym)| Rel { r_offset, r_sym, r_type: SAMPLER_RELOCATION, r_addend: 0 });
        fill_table(image, SAMPLER_RELOCATIONS, segments[Segment::Rodata as usize].unwrap_or(0), relocations.collect());
        let relocations =
            self.relocations.iter().map(|relocation| match segment_symbols[relocation.segment as usize] {
                Some(r_sym) => Ok(Rel {
                    r_offset: relocation.offset,
                    r_sym,
                    r_type: relocation.half.relocation(),
                    r_addend: relocation.addend,
                }),
                None => {
                    invalid(format!("the code needs the address of {}, which is empty", relocation.segment.section()))
                }
            });
        fill_table(image, TEXT_RELOCATIONS, text, relocations.collect::<Result<_>>()?);
        Ok(())
    }

    /// Each sampler's variable comes ahead of the first kernel that uses it.
    fn add_kernel_symbols(&self, image: &mut Image, text: usize, rodata: usize) {
        let count = self.sampler_count();
        let mut variables: Vec<_> = (0..count)
            .map(|index| {
                let unplaced = self.rodata.len().saturating_sub(count) + 8 * index;
                let offset = self.sampler_offsets.get(index).map_or(unplaced, |&offset| offset as usize);
                Some(Symbol::local(format!("{VARIABLE_PREFIX}_.Samp{index}"), abi::STT_OBJECT, rodata).at(offset, 8))
            })
            .collect();
        for kernel in &self.kernels {
            image.symbols.extend(kernel.samplers.iter().filter_map(|&sampler| variables[sampler as usize].take()));
            let symbol = Symbol::global(INNER_PROGRAM.around(&kernel.name), abi::STT_AMDGPU_HSA_KERNEL, text);
            image.symbols.push(symbol.at(kernel.setup.start, kernel.code.end.saturating_sub(kernel.setup.start)));
        }
        image.symbols.extend(variables.into_iter().flatten());
    }

    /// The notes of this driver, with the stray bytes that it leaves in them.
    pub(super) fn usual_notes(&self) -> Vec<u8> {
        let is_recent = self.driver >= Driver::V2004;
        let options: &[u8] = match (is_recent, self.is_64) {
            _ if Driver::STRAY_LETTER.contains(&self.driver) => b"\x16\0-hsa_call_convention=0\0t",
            (true, true) => b"\x16\0-hsa_call_convention=0\0\0",
            (true, false) => b"\x32\0-hsa_call_convention=0 -use-buffer-for-hsa-global \0R",
            (false, true) => b"\x16\0-hsa_call_convention=\0\0",
            (false, false) => b"\x31\0-hsa_call_convention=0 -use-buffer-for-hsa-globa\0\0",
        };
        let hsail = [words([1, 0]), vec![1, self.is_64.into(), 1, 0]].concat();
        let mut notes = vec![(1, words([1, 0])), (2, hsail)];
        if is_recent {
            let producer = [&words([0x19, 1, 0])[..], b"AMD HSA Runtime Finalizer\0\0\0\0"].concat();
            notes.extend([(ISA_NOTE, isa_note(self.isa_version, 0x1a)), (4, producer), (5, options.to_vec())]);
        } else {
            let address = if self.is_64 { words([0xfb17_83f0, 0x7ffc]) } else { words([0xf2_a6b0]) };
            notes.extend([(5, options.to_vec()), (ISA_NOTE, isa_note(self.isa_version, 0x1e)), (4, address)]);
        }
        let mut bytes = Vec::new();
        notes.iter().for_each(|(kind, data)| put_note(&mut bytes, "AMD", *kind, data));
        bytes
    }
}

fn fill_table(image: &mut Image, name: &str, target: usize, relocations: Vec<Rel>) {
    if let Some(index) = image.index_of(name.as_bytes()) {
        let part = &mut image.parts[index];
        part.header.sh_link = image.symbol_table as u32;
        part.header.sh_info = target as u32;
        part.relocations = relocations;
    }
}
