//! Writes a Catalyst binary.

use foldhash::HashSet;

use super::{Binary, COMPILE_OPTIONS, Encoding, GLOBAL_DATA, HEADER, Kernel, METADATA, PROGRAM, metadata};
use super::{ENCODING_ENTRY_SIZE, ENCODING_TABLE};
use crate::driver::{Image, Part, Result, Symbol, invalid, words, write_file};
use crate::elf::{self, ProgramHeader, abi};

/// What `.data` holds in an encoding that does not give it.
pub const USUAL_DATA: [u8; 4736] = [0; 4736];

const INNER_MACHINE: u16 = 0x7d;
const MACHINE_CODE: u32 = 4;
/// Where the notes of a lone encoding start, unless the kernel has sections of its own.
const FIRST_NOTE: u32 = 0x1c0;
const SECTION_NAMES: &[u8] = b"\0.shstrtab\0.text\0.data\0.symtab\0.strtab\0";

/// The numbers that are left for new kernels, beside those with this metadata.
pub fn free_kernel_ids(metadata: &[&[u8]]) -> impl Iterator<Item = u32> + use<> {
    let taken: HashSet<_> = metadata.iter().flat_map(|metadata| metadata::ids(metadata)).collect();
    (1024..).filter(move |id| !taken.contains(id))
}

/// Takes kernels one at a time, so that they need not all be kept.
pub struct Writer<'a> {
    binary: &'a Binary,
    image: Image<'a>,
    /// The indices of `.rodata` and `.text`.
    contents: Option<(usize, usize)>,
    encoding: u32,
}

impl Binary {
    pub fn write(&self) -> Result<Vec<u8>> {
        self.writer_with_kernels()?.finish()
    }

    pub(super) fn image(&self) -> Result<Image<'_>> {
        self.writer_with_kernels()?.into_image()
    }

    fn writer_with_kernels(&self) -> Result<Writer<'_>> {
        let mut writer = self.writer(!self.kernels.is_empty())?;
        self.kernels.iter().try_for_each(|kernel| writer.add(kernel))?;
        Ok(writer)
    }

    /// Starts a file with all but the kernels. `has_kernels` says whether any will be added.
    pub fn writer(&self, has_kernels: bool) -> Result<Writer<'_>> {
        let Some((machine, encoding)) = self.device.catalyst else {
            return invalid(format!("Catalyst binaries cannot be for {}", self.device.name));
        };
        let mut image = Image::outer(self.is_64, machine, 0);
        let contents = has_kernels.then(|| {
            let rodata = image.add(Part::new(".rodata", abi::SHT_PROGBITS, abi::SHF_ALLOC.0, 1));
            (rodata, image.add(Part::new(".text", abi::SHT_PROGBITS, abi::SHF_ALLOC.0 | abi::SHF_EXECINSTR.0, 1)))
        });
        let comment = image.add(Part::new(".comment", abi::SHT_PROGBITS, 0, 1));
        if !self.compile_options.is_empty() {
            image.append(Symbol::local(COMPILE_OPTIONS, abi::STT_OBJECT, comment), &self.compile_options);
        }
        image.parts[comment].data.to_mut().extend(&self.driver_info);

        if !self.global_data.is_empty() {
            let name = GLOBAL_DATA[usize::from(self.driver.has_constants_in_uavs())];
            match contents {
                Some((rodata, _)) => image.append(Symbol::local(name, abi::STT_OBJECT, rodata), &self.global_data),
                // With no kernel to read it, the data is left out and only its symbol remains.
                None => image.symbols.push(Symbol::local(name, abi::STT_OBJECT, comment).at(0, self.global_data.len())),
            }
        }
        Ok(Writer { binary: self, image, contents, encoding })
    }
}

impl<'a> Writer<'a> {
    pub fn add(&mut self, kernel: &Kernel) -> Result<()> {
        let Some((rodata, text)) = self.contents else { return invalid("this file was started without kernels") };
        let name = &kernel.name;
        if kernel.metadata.is_empty() || kernel.header.is_empty() {
            return invalid(format!(
                "kernel '{}' needs a configuration, or metadata and a header",
                name.escape_ascii()
            ));
        }
        let program = kernel.inner_file(self.encoding)?;
        self.image.append(Symbol::local(METADATA.around(name), abi::STT_OBJECT, rodata), &kernel.metadata);
        self.image.append(Symbol::local(PROGRAM.around(name), abi::STT_FUNC, text), &program);
        self.image.append(Symbol::local(HEADER.around(name), abi::STT_OBJECT, rodata), &kernel.header);
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let outline = self.binary.extras.outline.as_ref();
        self.into_image()?.arranged(outline)?.write()
    }

    fn into_image(mut self) -> Result<Image<'a>> {
        self.image.add_extra_sections(&self.binary.extras);
        self.image.add_exports(&self.binary.extras)?;
        Ok(self.image)
    }
}

impl Kernel {
    fn inner_file(&self, machine: u32) -> Result<Vec<u8>> {
        let il = self.il.iter().map(|il| (il.machine, il.kind, &il.encoding));
        let encodings: Vec<_> = il.chain([(machine, MACHINE_CODE, &self.program)]).collect();
        let table_size = encodings.len() as u64 * ENCODING_ENTRY_SIZE;

        let mut image = Image::new(
            elf::Header { is_64: false, os_abi: 0x64, abi_version: 1, flags: 1 },
            abi::ET_EXEC,
            INNER_MACHINE,
        );
        image.segments = 1 + 2 * encodings.len();
        let names = Part::strings(".shstrtab", 0, 0).with(SECTION_NAMES);
        image.section_names = image.add(Part { gap: table_size, name_offset: Some(1), ..names });
        image.add_section_table();
        let texts: Vec<_> = encodings.iter().map(|(_, _, encoding)| encoding.add_to(&mut image)).collect();
        image.add_extra_sections(&self.extras);
        if let (Some(&text), false) = (texts.last(), self.extras.symbols.is_empty()) {
            image.symbol_table = text + 2;
            image.parts[text + 3].data = b"\0".into();
            image.add_exports(&self.extras)?;
        }

        let mut file = image.lay_out()?;
        let table_offset = file.sections[1].header.sh_offset - table_size;
        let mut table = Vec::new();
        let mut notes = Vec::new();
        file.segments.push(segment(abi::ProgramType(ENCODING_TABLE), table_offset, table_size));
        for (&text, &(machine, kind, encoding)) in texts.iter().zip(&encodings) {
            let code = file.sections[text].header.sh_offset;
            let strings = &file.sections[text + 3].header;
            let start = code - encoding.notes.len() as u64;
            let end = strings.sh_offset + strings.sh_size;
            file.segments.push(segment(abi::PT_NOTE, start, code - start));
            file.segments.push(ProgramHeader { p_memsz: end - code, ..segment(abi::PT_LOAD, code, end - code) });
            table.push([machine, kind, start as u32, (end - start) as u32, 0]);
            notes.push((start, &encoding.notes));
        }
        absorb_padding(&mut file);

        let mut bytes = write_file(file)?;
        if let [[_, _, start, size, _]] = &mut table[..] {
            *start = FIRST_NOTE;
            *size = bytes.len() as u32 - FIRST_NOTE;
        }
        let table = words(table.concat());
        for (offset, part) in notes.into_iter().chain([(table_offset, &table)]) {
            bytes[offset as usize..][..part.len()].copy_from_slice(part);
        }
        Ok(bytes)
    }
}

impl Encoding {
    /// Adds four sections, and returns the index of the first.
    fn add_to<'a>(&'a self, image: &mut Image<'a>) -> usize {
        let text = image.parts.len();
        let data = self.data.as_deref();
        let (symbols, strings): (&[u8], &[u8]) =
            if self.symbols.is_empty() { (&[0; 16], &[0; 2]) } else { (&self.symbols, &self.strings) };
        let mut symbols = Part::new(".symtab", abi::SHT_SYMTAB, 0, 0).entry_size(16).with(symbols);
        symbols.header.sh_link = text as u32 + 3;
        symbols.header.sh_info = 1;
        // They come in the order of their names.
        let mut name_offset = b"\0.shstrtab\0".len() as u32;
        for part in [
            Part { gap: self.notes.len() as u64, ..Part::bytes(".text", 0, 0, &self.code[..]) },
            Part::bytes(".data", 0, 0, data.unwrap_or(&USUAL_DATA)).entry_size(data.map_or(0, <[u8]>::len) as u64),
            symbols,
            Part::strings(".strtab", 0, 0).with(strings),
        ] {
            let next_offset = name_offset + part.name.len() as u32 + 1;
            image.add(Part { name_offset: Some(name_offset), ..part });
            name_offset = next_offset;
        }
        text
    }
}

fn segment(p_type: abi::ProgramType, p_offset: u64, p_filesz: u64) -> ProgramHeader {
    let p_flags = abi::ProgramFlags(0);
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr: 0, p_paddr: 0, p_filesz, p_memsz: 0, p_align: 0 }
}

/// The string tables count the padding that follows them.
fn absorb_padding(file: &mut elf::File) {
    file.sections[1].header.sh_size = file.section_table_offset - file.sections[1].header.sh_offset;
    if let Some(extra) = file.sections.iter().position(|section| section.header.sh_addralign != 0) {
        let end = file.sections[extra].header.sh_offset;
        let strings = &mut file.sections[extra - 1].header;
        strings.sh_size = end - strings.sh_offset;
    }
}
