//! Writes a Gallium binary.

use object::write::elf::Rel;

use super::{Argument, Binary, CONFIG, SCRATCH_SYMBOLS, TEXT_KINDS};
use crate::driver::{Half, Image, Part, Result, Symbol, invalid, words};
use crate::elf::{self, abi};

const SCRATCH_RELOCATION: abi::RelocationType = abi::RelocationType(0x81);

impl Binary {
    pub fn write(&self) -> Result<Vec<u8>> {
        let mut bytes = words([self.kernels.len() as u32]);
        for kernel in &self.kernels {
            if kernel.offset as usize >= self.code.len() {
                return invalid(format!("kernel '{}' has no code", kernel.name.escape_ascii()));
            }
            bytes.extend(words([kernel.name.len() as u32]));
            bytes.extend(&kernel.name);
            bytes.extend(words([0, kernel.offset, kernel.arguments.len() as u32]));
            for &Argument { kind, size, target_size, target_alignment, sign_extended, semantic } in &kernel.arguments {
                bytes.extend(words([kind, size, target_size, target_alignment, sign_extended.into(), semantic]));
            }
        }
        let mut elf = self.image()?.arranged(self.extras.outline.as_ref())?.write()?;
        let size = elf.len() as u32;
        bytes.extend(words([1, 0, TEXT_KINDS[usize::from(self.is_mesa17)], size, size.wrapping_add(4), size]));
        elf.reserve_exact(bytes.len());
        elf.splice(..0, bytes);
        Ok(elf)
    }

    pub(super) fn image(&self) -> Result<Image<'_>> {
        let (os_abi, machine) = if self.is_mesa17 { (crate::driver::HSA_ABI, abi::EM_AMDGPU.0) } else { (0, 0) };
        let header = elf::Header { is_64: self.is_64, os_abi, ..elf::Header::default() };
        let mut image = Image::new(header, abi::ET_REL, machine);
        let loaded = abi::SHF_ALLOC.0;
        let word = image.word_size();

        let text = image.add(Part::bytes(".text", loaded | abi::SHF_EXECINSTR.0, 256, &self.code[..]));
        let relocations = Part::new(".rel.text", abi::SHT_REL, 0, word).entry_size(2 * word);
        let relocations = (!self.scratch_relocations.is_empty()).then(|| image.add(relocations));
        image.add(Part::new(".data", abi::SHT_PROGBITS, loaded | abi::SHF_WRITE.0, 4));
        image.add(Part::new(".bss", abi::SHT_NOBITS, loaded | abi::SHF_WRITE.0, 4));
        let config = self.kernels.iter().flat_map(|kernel| kernel.program_info.as_flattened());
        image.add(Part::bytes(CONFIG, 0, 1, words(config.copied())));
        if let Some(rodata) = &self.rodata {
            image.add(Part::bytes(".rodata", loaded, 4, &rodata[..]));
        }
        image.add(Part::comment(&self.comment));
        let last = image.add(Part::new(".note.GNU-stack", abi::SHT_PROGBITS, 0, 1));
        image.section_names = image.add(Part::strings(".shstrtab", 0, 1));
        image.add_section_table();
        image.add_symbol_table(word, image.parts.len() + 1);
        image.add(Part::strings(".strtab", 0, 1));
        image.add_extra_sections(&self.extras);

        image.symbols.push(Symbol::local("EndOfTextLabel", abi::STT_NOTYPE, text).at(self.code.len(), 0));
        image.symbols.extend((text..=last).map(|section| Symbol::local("", abi::STT_SECTION, section)));
        if let Some(table) = relocations {
            self.add_relocations(&mut image, table, text);
        }
        for kernel in &self.kernels {
            image.symbols.push(Symbol::global(&kernel.name[..], abi::STT_NOTYPE, text).at(kernel.offset as usize, 0));
        }
        image.add_exports(&self.extras)?;
        Ok(image)
    }

    fn add_relocations(&self, image: &mut Image, table: usize, text: usize) {
        let first_symbol = image.symbols.len() as u32;
        image.symbols.extend(SCRATCH_SYMBOLS.map(|(_, name)| Symbol::global(name, abi::STT_NOTYPE, 0)));
        let part = &mut image.parts[table];
        part.header.sh_link = image.symbol_table as u32;
        part.header.sh_info = text as u32;
        part.relocations.extend(self.scratch_relocations.iter().map(|&(r_offset, half)| Rel {
            r_offset,
            r_sym: first_symbol + u32::from(half == Half::High),
            r_type: SCRATCH_RELOCATION,
            r_addend: 0,
        }));
    }
}
