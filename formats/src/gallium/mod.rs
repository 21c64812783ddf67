//! The binaries of Mesa's Clover: a table of kernels and their arguments, then an ELF file with the code.

mod read;
mod write;

use crate::driver::{Extras, Half};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binary {
    pub is_64: bool,
    /// Mesa 17 renumbered the kinds of section.
    pub is_mesa17: bool,
    pub kernels: Vec<Kernel>,
    pub code: Vec<u8>,
    pub rodata: Option<Vec<u8>>,
    pub comment: Vec<u8>,
    /// The words of the code that receive the address of scratch memory.
    pub scratch_relocations: Vec<(u64, Half)>,
    pub extras: Extras,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: Vec<u8>,
    /// Where it starts in the code.
    pub offset: u32,
    pub arguments: Vec<Argument>,
    /// Registers and their values. There are three, and five from LLVM 3.9 on.
    pub program_info: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    /// An index of [`ARGUMENT_KINDS`].
    pub kind: u32,
    pub size: u32,
    pub target_size: u32,
    pub target_alignment: u32,
    pub sign_extended: bool,
    /// An index of [`SEMANTICS`].
    pub semantic: u32,
}

pub const ARGUMENT_KINDS: [&str; 9] =
    ["scalar", "constant", "global", "local", "image2d_rd", "image2d_wr", "image3d_rd", "image3d_wr", "sampler"];

pub const SEMANTICS: [&str; 5] = ["general", "griddim", "gridoffset", "imgsize", "imgformat"];

/// PGM_RSRC1, PGM_RSRC2, the size of scratch memory, and the counts of spilled SGPRs and VGPRs.
pub const PROGRAM_INFO_REGISTERS: [u32; 5] = [0xb848, 0xb84c, 0xb860, 4, 8];

const CONFIG: &str = ".AMDGPU.config";
const SCRATCH_SYMBOLS: [(Half, &str); 2] = [(Half::Low, "SCRATCH_RSRC_DWORD0"), (Half::High, "SCRATCH_RSRC_DWORD1")];

/// The kind of the section with the ELF file, before and since Mesa 17.
const TEXT_KINDS: [u32; 2] = [0, 2];

impl Kernel {
    /// How many bytes the arguments take in memory.
    pub fn argument_size(&self) -> u64 {
        self.arguments.iter().fold(0, |end: u64, argument| {
            let is_grid_offset = SEMANTICS.get(argument.semantic as usize) == Some(&"gridoffset");
            let size = if is_grid_offset { 3 * 4 } else { argument.size.max(argument.target_size) };
            end.next_multiple_of(argument.target_alignment.max(1).into()) + u64::from(size)
        })
    }
}
