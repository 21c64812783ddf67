//! The symbols that LLVM defines before a source starts, and those of them that count registers.

use gcnkit_isa::gpus::Gpu;

use crate::Format;
use crate::assembler::{Assembler, Definition, SymbolId};
use crate::instruction::RegisterCounts;

/// Symbols that rise to one more than the highest register that an instruction has named.
#[derive(Default)]
pub struct Counters {
    sgprs: Option<SymbolId>,
    vgprs: Option<SymbolId>,
    /// Where this is counted, `vgprs` includes it.
    agprs: Option<SymbolId>,
    /// The VGPRs of the present kernel, without the accumulation registers.
    plain_vgprs: u16,
}

struct Names {
    version: [&'static str; 3],
    sgprs: &'static str,
    vgprs: &'static str,
}

/// HSA code objects from v3 on.
const NEW: Names = Names {
    version: [".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"],
    sgprs: ".amdgcn.next_free_sgpr",
    vgprs: ".amdgcn.next_free_vgpr",
};

const OLD: Names = Names {
    version: [".option.machine_version_major", ".option.machine_version_minor", ".option.machine_version_stepping"],
    sgprs: ".kernel.sgpr_count",
    vgprs: ".kernel.vgpr_count",
};

const OLD_AGPRS: &str = ".kernel.agpr_count";

/// The operand of `s_version`.
const MICROCODE_VERSIONS: [(&str, i64); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

fn set(asm: &mut Assembler, name: &str, value: i64) -> SymbolId {
    let id = asm.symbols.intern(name.as_bytes());
    asm.symbols[id].definition = Definition::Constant(value);
    id
}

fn has_old_names(asm: &Assembler) -> bool {
    asm.target.format != Format::Hsa || asm.target.code_object_version == 2
}

/// Defines the symbols for the present target, and takes back those for the one before it.
pub fn define(asm: &mut Assembler) -> Counters {
    let is_old = has_old_names(asm);
    let (names, other) = if is_old { (OLD, NEW) } else { (NEW, OLD) };
    for name in other.version.into_iter().chain([other.sgprs, other.vgprs, OLD_AGPRS]) {
        if let Some(id) = asm.symbols.find(name.as_bytes()).filter(|&id| !asm.symbols[id].listed) {
            asm.symbols[id].definition = Definition::Undefined;
        }
    }
    let Gpu { version: (major, minor, stepping), agprs, .. } = *asm.target.gpu;
    let version = names.version.into_iter().zip([major, minor, stepping].map(i64::from));
    for (name, value) in version.chain(MICROCODE_VERSIONS) {
        set(asm, name, value);
    }
    Counters {
        sgprs: Some(set(asm, names.sgprs, 0)),
        vgprs: Some(set(asm, names.vgprs, 0)),
        agprs: (is_old && agprs > 0).then(|| set(asm, OLD_AGPRS, 0)),
        plain_vgprs: 0,
    }
}

#[inline]
fn raise(asm: &mut Assembler, counter: Option<SymbolId>, count: i64) -> i64 {
    let Some(Definition::Constant(value)) = counter.map(|id| &mut asm.symbols[id].definition) else { return count };
    *value = count.max(*value);
    *value
}

impl Counters {
    #[inline]
    pub fn count(&mut self, asm: &mut Assembler, registers: RegisterCounts) {
        raise(asm, self.sgprs, registers.sgprs.into());
        let mut vgprs = u64::from(registers.vgprs);
        if self.agprs.is_some() {
            self.plain_vgprs = self.plain_vgprs.max(registers.vgprs);
            let agprs = raise(asm, self.agprs, registers.agprs.into());
            vgprs = asm.target.gpu.total_vgpr_count(self.plain_vgprs.into(), agprs as u64);
        }
        raise(asm, self.vgprs, vgprs as i64);
    }

    /// The old counters start again with each kernel.
    pub fn start_kernel(&mut self, asm: &mut Assembler) {
        if has_old_names(asm) {
            *self = define(asm);
        }
    }
}
