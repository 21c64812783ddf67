//! Writes a ROCm binary, in which every address is the offset in the file.

use std::borrow::Cow;

use foldhash::HashMap;
use gcnkit_isa::kernel::Descriptor;
use object::write::elf::Rel;

use super::hash::hash_table;
use super::{Binary, Layout, METADATA_NOTES, Region, RegionKind, TARGET_NOTE};
use crate::driver::{
    ISA_NOTE, Image, Part, Result, Symbol, invalid, isa_note, put_note, segment, words, words_of, write_file,
};
use crate::elf::{self, ProgramHeader, RelocationKind, abi};

const PAGE: u64 = 0x1000;
const LOADED: u64 = abi::SHF_ALLOC.0;
const WRITABLE: u64 = abi::SHF_ALLOC.0 | abi::SHF_WRITE.0;

/// Where the sections that code can refer to are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addresses {
    pub code: u64,
    pub rodata: u64,
    pub got: u64,
    /// What they assume for [`Binary::hash_buckets`].
    pub hash_buckets: Option<usize>,
}

/// What a first layout finds out. Before it, every offset is 0.
#[derive(Default)]
struct Offsets {
    by_name: HashMap<Vec<u8>, u64>,
    hash_buckets: Option<usize>,
}

impl Offsets {
    fn of(&self, name: impl AsRef<[u8]>) -> u64 {
        self.by_name.get(name.as_ref()).copied().unwrap_or(0)
    }
}

impl Binary {
    /// They depend on the sizes of the parts, and not on their contents.
    pub fn addresses(&self) -> Result<Addresses> {
        let offsets = self.offsets(&self.notes())?;
        Ok(Addresses {
            code: offsets.of(".text"),
            rodata: offsets.of(".rodata"),
            got: offsets.of(".got"),
            hash_buckets: offsets.hash_buckets,
        })
    }

    pub fn write(&self) -> Result<Vec<u8>> {
        let notes = self.notes();
        let image = self.image(&self.offsets(&notes)?, notes.into())?;
        let last_builtin = image.parts.len() - self.extras.sections.len();
        let mut file = image.lay_out()?;
        for section in &mut file.sections[..last_builtin] {
            section.header.sh_addr = if section.is_loaded() { section.header.sh_offset } else { 0 };
        }
        self.add_segments(&mut file);
        write_file(file)
    }

    fn offsets(&self, notes: &[u8]) -> Result<Offsets> {
        let file = self.image(&Offsets::default(), notes.into())?.lay_out()?;
        let sections = file.sections.iter().rev();
        let hash_buckets = file.section_named(b".hash").and_then(|table| words_of(&table.data).next());
        Ok(Offsets {
            by_name: sections.map(|section| (section.name.to_vec(), section.header.sh_offset)).collect(),
            hash_buckets: hash_buckets.map(|count| count as usize),
        })
    }

    fn image<'a>(&'a self, offsets: &Offsets, notes: Cow<'a, [u8]>) -> Result<Image<'a>> {
        let is_old = self.layout == Layout::Old;
        let is_llvm10 = self.layout == Layout::Llvm10;
        let os_abi = crate::driver::HSA_ABI;
        let abi_version = is_llvm10.into();
        let mut image = Image::new(
            elf::Header { is_64: true, os_abi, abi_version, flags: self.flags },
            abi::ET_DYN,
            abi::EM_AMDGPU.0,
        );
        image.segments = if is_old { 7 } else { 8 };
        let notes = Part::new(".note", abi::SHT_NOTE, 0, 4).with(notes);
        let (first_notes, last_notes) = if is_old { (None, Some(notes)) } else { (Some(notes), None) };
        let rodata = self.rodata_part(offsets)?;
        let (first_rodata, last_rodata) = if is_llvm10 { (None, rodata) } else { (rodata, None) };

        first_notes.into_iter().chain(first_rodata).for_each(|part| _ = image.add(part));
        let symbols = image.parts.len();
        image.add(Part::new(".dynsym", abi::SHT_DYNSYM, LOADED, 8).entry_size(24).linked_to(symbols + 2));
        image.add(Part::new(".hash", abi::SHT_HASH, LOADED, 4).linked_to(symbols));
        image.add(Part::strings(".dynstr", LOADED, 1));
        last_rodata.into_iter().for_each(|part| _ = image.add(part));
        let relocations = Part::new(".rela.dyn", abi::SHT_RELA, LOADED, 8).entry_size(24).linked_to(symbols);
        let relocations = (!self.got.is_empty()).then(|| image.add(relocations));
        image.add(Part {
            file_alignment: PAGE,
            ..Part::bytes(".text", LOADED | abi::SHF_EXECINSTR.0, 256, &self.code[..])
        });
        let dynamic = Part::new(".dynamic", abi::SHT_DYNAMIC, WRITABLE, 8).entry_size(16).linked_to(symbols + 2);
        let dynamic = image.add(Part { file_alignment: PAGE, ..dynamic });
        if !self.got.is_empty() {
            image.add(Part::bytes(".got", WRITABLE, 8, vec![0; 8 * self.got.len()]));
        }
        if let Some(notes) = last_notes {
            image.add(notes);
            image.add(Part::new(".AMDGPU.config", abi::SHT_PROGBITS, 0, 1));
        }
        image.add(Part::comment(&self.comment));
        image.add_symbol_table(8, image.parts.len() + 2);
        image.section_names = image.add(Part::strings(".shstrtab", 0, 1));
        image.add(Part::strings(".strtab", 0, 1));
        image.add_section_table();
        image.add_extra_sections(&self.extras);

        self.add_symbols(&mut image, symbols, dynamic, offsets)?;
        if let Some(table) = relocations {
            image.parts[table].relocations = self.got_relocations(&image.symbols, offsets)?;
        }
        let entries = [
            (abi::DT_SYMTAB, offsets.of(".dynsym")),
            (abi::DT_SYMENT, 24),
            (abi::DT_STRTAB, offsets.of(".dynstr")),
            (abi::DT_STRSZ, image.parts[symbols + 2].data.len() as u64),
            (abi::DT_HASH, offsets.of(".hash")),
            (abi::DT_NULL, 0),
        ];
        image.parts[dynamic].data =
            entries.iter().flat_map(|(tag, value)| [tag.0 as u64, *value]).flat_map(u64::to_le_bytes).collect();
        Ok(image)
    }

    fn notes(&self) -> Vec<u8> {
        let mut notes = Vec::new();
        if let Some(version) = self.isa_version {
            put_note(&mut notes, "AMD", 1, &words([2, 1]));
            put_note(&mut notes, "AMD", ISA_NOTE, &isa_note(version, 0x1b));
        }
        if !self.target.is_empty() {
            put_note(&mut notes, "AMD", TARGET_NOTE, &self.target);
        }
        if !self.metadata.is_empty() {
            let (owner, kind) = METADATA_NOTES[usize::from(self.has_packed_metadata)];
            put_note(&mut notes, owner, kind, &self.metadata);
        }
        notes
    }

    /// The read-only data, with each descriptor pointing to its kernel.
    fn rodata_part(&self, offsets: &Offsets) -> Result<Option<Part<'_>>> {
        let alignment = if self.layout == Layout::Llvm10 { 64 } else { 4 };
        let mut part = self.rodata.as_ref().map(|rodata| Part::bytes(".rodata", LOADED, alignment, &rodata[..]));
        for (region, offset) in self.regions.iter().filter_map(|region| Some((region, region.descriptor?))) {
            let tail = part.as_mut().and_then(|part| part.data.to_mut().get_mut(offset as usize..));
            let Some(bytes) = tail.and_then(|tail| tail.first_chunk_mut()) else {
                return invalid(format!(
                    "the global data has no room for the descriptor of '{}'",
                    region.name.escape_ascii()
                ));
            };
            let entry = offsets.of(".text").wrapping_add(region.offset);
            let mut descriptor = Descriptor(*bytes);
            descriptor.set_entry_offset(entry.wrapping_sub(offsets.of(".rodata") + offset) as i64);
            *bytes = descriptor.0;
        }
        Ok(part)
    }

    fn region_symbols(&self, region: &Region, image: &Image) -> impl Iterator<Item = Symbol> + use<> {
        let is_protected = region.kind == RegionKind::Kernel && self.layout == Layout::Llvm10;
        let kind = match region.kind {
            RegionKind::Kernel if !is_protected => abi::STT_AMDGPU_HSA_KERNEL,
            RegionKind::Kernel | RegionKind::Function => abi::STT_FUNC,
            RegionKind::Data => abi::STT_OBJECT,
        };
        let other = if is_protected { abi::STV_PROTECTED.0 } else { 0 };
        let symbol = |name: Vec<u8>, kind, section: &[u8], value| Symbol {
            other,
            value,
            size: region.size,
            ..Symbol::global(name, kind, image.index_of(section).unwrap_or(0))
        };
        let descriptor =
            region.descriptor.map(|at| symbol([&region.name, &b".kd"[..]].concat(), abi::STT_OBJECT, b".rodata", at));
        [symbol(region.name.clone(), kind, b".text", region.offset)].into_iter().chain(descriptor)
    }

    /// Both symbol tables have the same entries, but for `_DYNAMIC`.
    fn add_symbols(&self, image: &mut Image, table: usize, dynamic: usize, offsets: &Offsets) -> Result<()> {
        image.symbols.push(Symbol { other: abi::STV_HIDDEN.0, ..Symbol::local("_DYNAMIC", abi::STT_NOTYPE, dynamic) });
        for region in &self.regions {
            let symbols = self.region_symbols(region, image);
            image.symbols.extend(symbols);
        }
        image.add_exports(&self.extras)?;
        for symbol in &mut image.symbols {
            symbol.value =
                symbol.value.wrapping_add(image.parts.get(symbol.section).map_or(0, |part| offsets.of(part.name)));
        }
        let mut exported = std::mem::take(&mut image.symbols);
        let hidden = exported.remove(1);
        image.put_symbols(table, &exported)?;
        image.parts[table + 1].data = words(hash_table(&exported, offsets.hash_buckets.or(self.hash_buckets))).into();
        exported.insert(1, hidden);
        image.symbols = exported;
        image.parts[table].header.sh_info = 1;
        image.parts[image.symbol_table].header.sh_info = 2;
        Ok(())
    }

    fn got_relocations(&self, symbols: &[Symbol], offsets: &Offsets) -> Result<Vec<Rel>> {
        let indices: HashMap<_, _> = symbols[2..].iter().map(|symbol| &symbol.name).zip(1..).collect();
        let r_type = abi::RelocationType(RelocationKind::Abs64 as u32);
        let entries =
            (offsets.of(".got")..).step_by(8).zip(&self.got).map(|(r_offset, name)| match indices.get(name) {
                Some(&r_sym) => Ok(Rel { r_offset, r_sym, r_type, r_addend: 0 }),
                None => {
                    invalid(format!("'{}' is in the global offset table, but is not exported", name.escape_ascii()))
                }
            });
        entries.collect()
    }

    fn add_segments(&self, file: &mut elf::File) {
        let read = abi::PF_R.0;
        let write = abi::PF_W.0;
        let execute = abi::PF_X.0;
        let dynamic = file.find_section(abi::SHT_DYNAMIC).unwrap_or(2);
        let text = dynamic - 1;
        let last_writable = dynamic + usize::from(!self.got.is_empty());
        let over = |kind: abi::ProgramType, flags, sections, p_align| ProgramHeader {
            p_align,
            ..segment(file, kind.0, flags, sections)
        };
        let table_size = file.header.encoder().program_header_size() * if self.layout == Layout::Old { 7 } else { 8 };
        let mut segments = vec![
            ProgramHeader {
                p_offset: file.segment_table_offset,
                p_filesz: table_size,
                ..over(abi::PT_PHDR, read, 0..=0, 8)
            },
            over(abi::PT_LOAD, read, 0..=text - 1, PAGE),
            over(abi::PT_LOAD, read | execute, text..=text, PAGE),
            over(abi::PT_LOAD, read | write, dynamic..=last_writable, PAGE),
            over(abi::PT_DYNAMIC, read | write, dynamic..=dynamic, 8),
            over(abi::PT_GNU_RELRO, read, dynamic..=last_writable, 1),
            over(abi::PT_GNU_STACK, read | write, 0..=0, 0),
        ];
        if self.layout != Layout::Old {
            segments.push(over(abi::PT_NOTE, read, 1..=1, 4));
            file.entry = file.sections[text].header.sh_addr;
        }
        for segment in &mut segments {
            segment.p_vaddr = segment.p_offset;
            segment.p_paddr = segment.p_offset;
            segment.p_memsz = segment.p_filesz;
        }
        file.segments = segments;
    }
}
