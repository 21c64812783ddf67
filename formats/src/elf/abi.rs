//! The constants of ELF, with those that AMDGPU and LLVM add.

pub use object::elf::*;

pub const SHT_LLVM_ADDRSIG: SectionType = SectionType(0x6fff_4c03);

/// A kernel of code object v2, whose symbol points at its header.
pub const STT_AMDGPU_HSA_KERNEL: SymbolType = SymbolType(10);

/// The section index of symbols in local memory.
pub const SHN_AMDGPU_LDS: SymbolSection = SymbolSection(0xff00);

pub const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub const ELFABIVERSION_AMDGPU_HSA_V3: u8 = 1;

/// Parts of `e_flags` from code object v4 on. A feature's two bits say unsupported, any, off or on.
pub const EF_AMDGPU_MACH: u32 = 0xff;
pub const EF_AMDGPU_FEATURE_XNACK: u32 = 0x300;
pub const EF_AMDGPU_FEATURE_SRAMECC: u32 = 0xc00;
pub const EF_AMDGPU_GENERIC_VERSION: u32 = 0xff00_0000;
