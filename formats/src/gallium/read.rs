//! Reads a Gallium binary.

use foldhash::HashSet;

use super::{Argument, Binary, CONFIG, Kernel, SCRATCH_SYMBOLS, TEXT_KINDS};
use crate::driver::{Elf, Extras, Image, Result, View, words_of};

impl Binary {
    /// The format has no magic number, so this reads the tables ahead of the ELF file.
    pub fn recognises(bytes: &[u8]) -> bool {
        let mut rest = View::new(bytes);
        let sections = read_kernels(&mut rest).and_then(|_| rest.words::<7>("section"));
        sections.is_ok_and(|[.., magic]| magic.to_le_bytes() == *b"\x7fELF")
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        Ok(Self::read_with_elf(bytes)?.0)
    }

    /// Also finds the outline with which [`Binary::write`] gives these bytes again.
    pub fn read_exactly(bytes: &[u8]) -> Result<Self> {
        let (mut binary, elf) = Self::read_with_elf(bytes)?;
        binary.extras.outline = binary.image()?.outline_for(&elf, |image: Image| image.write());
        Ok(binary)
    }

    fn read_with_elf(bytes: &[u8]) -> Result<(Self, Elf<'_>)> {
        let mut rest = View::new(bytes);
        let mut kernels = read_kernels(&mut rest)?;
        let (text, is_mesa17) = find_text(&mut rest)?;
        let elf = Elf::read(text, "inner ELF file")?;
        let code = elf.required_section(".text")?;
        read_program_info(&elf, &mut kernels)?;
        check_offsets(&elf, code, &kernels)?;

        let relocations = elf.relocations(".rel.text", &elf.symbols)?.into_iter();
        let scratch_relocations = relocations.filter_map(|(relocation, symbol)| {
            let &(half, _) = SCRATCH_SYMBOLS.iter().find(|(_, name)| name.as_bytes() == symbol.name)?;
            Some((relocation.r_offset, half))
        });
        let mut known = vec![".text", ".rel.text", CONFIG, ".rodata", ".comment"];
        known.extend([".data", ".bss", ".note.GNU-stack"].iter().filter(|name| elf.bytes_of(name).is_empty()));
        let binary = Self {
            is_64: elf.file.header.is_64,
            is_mesa17,
            kernels,
            code: code.bytes.to_vec(),
            rodata: elf.section(".rodata").map(|rodata| rodata.bytes.to_vec()),
            comment: elf.bytes_of(".comment"),
            scratch_relocations: scratch_relocations.collect(),
            extras: Extras { sections: elf.extra_sections(&known), ..Extras::default() },
        };
        Ok((binary, elf))
    }
}

fn read_kernels(rest: &mut View) -> Result<Vec<Kernel>> {
    let [count] = rest.words("count of Gallium kernels")?;
    (0..count).map(|_| read_kernel(rest)).collect()
}

fn read_kernel(rest: &mut View) -> Result<Kernel> {
    let [length] = rest.words("Gallium kernel")?;
    let name = rest.take(length.into(), "name of a Gallium kernel")?.bytes.to_vec();
    let [_section, offset, count] = rest.words("Gallium kernel")?;
    let arguments = (0..count).map(|_| {
        let [kind, size, target_size, target_alignment, extension, semantic] = rest.words("kernel argument")?;
        Ok(Argument { kind, size, target_size, target_alignment, sign_extended: extension != 0, semantic })
    });
    Ok(Kernel { name, offset, arguments: arguments.collect::<Result<_>>()?, program_info: Vec::new() })
}

/// Returns the ELF file, and whether its section is of Mesa 17's kind.
fn find_text<'a>(rest: &mut View<'a>) -> Result<(View<'a>, bool)> {
    let table = *rest;
    let [count] = rest.words("count of Gallium sections")?;
    for _ in 0..count {
        let header = *rest;
        let [_id, kind, size, outer_size, inner_size] = rest.words("Gallium section")?;
        if outer_size != size.wrapping_add(4) || inner_size != size {
            return Err(header.damaged("Gallium section", "its three sizes disagree"));
        }
        let contents = rest.take(size.into(), "contents of a Gallium section")?;
        if TEXT_KINDS.contains(&kind) {
            return Ok((contents, kind == TEXT_KINDS[1]));
        }
    }
    Err(table.damaged("table of Gallium sections", "no section holds code"))
}

fn read_program_info(elf: &Elf, kernels: &mut [Kernel]) -> Result<()> {
    let mut config = elf.required_section(CONFIG)?;
    let Some(size) = [24, 40].into_iter().find(|size| size * kernels.len() == config.bytes.len()) else {
        return Err(config.damaged(CONFIG, format!("it does not hold 3 or 5 entries for {} kernels", kernels.len())));
    };
    for kernel in kernels {
        let words: Vec<_> = words_of(config.take(size as u64, CONFIG)?.bytes).collect();
        kernel.program_info = words.as_chunks().0.to_vec();
    }
    Ok(())
}

fn check_offsets(elf: &Elf, code: View, kernels: &[Kernel]) -> Result<()> {
    let symbols: HashSet<_> = elf.symbols.iter().map(|symbol| (&symbol.name, symbol.value)).collect();
    let is_sound = |kernel: &&Kernel| {
        (kernel.offset as usize) < code.bytes.len() && symbols.contains(&(&kernel.name, kernel.offset.into()))
    };
    let Some(Kernel { name, offset, .. }) = kernels.iter().find(|kernel| !is_sound(kernel)) else { return Ok(()) };
    Err(code.damaged(".text", format!("kernel '{}' does not start at {offset:#x}", name.escape_ascii())))
}
