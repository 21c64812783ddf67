//! The registers that a kernel's settings give to each wave.

use gcnkit_analysis::{HighestRegister, RegisterUsage};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{Field, Layout};

use crate::Target;
use crate::containers::hsa::print;
use crate::instruction::RegisterFile;

/// `accum_offset` counts in blocks of this size.
const ACCUM_GRANULE: u32 = 4;
const SHARED_VGPR_GRANULE: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub vgprs: u32,
    pub agprs: u32,
    /// With the special registers that lie at their end. `None` where every wave has them all.
    pub sgprs: Option<u32>,
}

/// A register file of which a kernel uses more than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub file: RegisterFile,
    pub highest: HighestRegister,
    pub allocated: u32,
    /// How many of the allocated SGPRs the special registers take.
    pub special: u32,
    /// The register lies outside the wave's registers. Where VGPRs and AGPRs share a file, hand-written code reaches
    /// the AGPRs under a VGPR's name, which does not.
    pub is_outside: bool,
}

impl Allocation {
    pub(super) fn everything(target: &Target) -> Self {
        Self { vgprs: target.gpu.vgprs, agprs: target.gpu.agprs, sgprs: None }
    }

    /// What a descriptor, a header or PGM_RSRC1 allocates.
    pub fn of(target: &Target, layout: &Layout, bytes: &[u8]) -> Self {
        Self::of_waves(&Target { wave32: print::wave32(layout, target, bytes), ..*target }, layout, bytes)
    }

    /// The same for the target's wave size, whatever the settings say of it.
    pub(super) fn of_waves(target: &Target, layout: &Layout, bytes: &[u8]) -> Self {
        let gpu = target.gpu;
        let get = |field| layout.get(gpu, bytes, field) as u32;
        let vgprs = (get(Field::VgprBlocks) + 1) * gpu.vgpr_file(target.wave32).encoding_granule;
        let sgprs = (get(Field::SgprBlocks) + 1) * gpu.sgprs.encoding_granule;
        let mut allocation = Self::rounded(target, vgprs + get(Field::SharedVgprCount) * SHARED_VGPR_GRANULE, sgprs);
        if layout.setting(gpu, Field::AccumOffset).is_some() {
            allocation.vgprs = vgprs.min((get(Field::AccumOffset) + 1) * ACCUM_GRANULE);
            allocation.agprs = vgprs - allocation.vgprs;
        }
        allocation
    }

    /// What a kernel gets when it asks for this many registers.
    pub(super) fn rounded(target: &Target, vgprs: u32, sgprs: u32) -> Self {
        let gpu = target.gpu;
        let round = |count: u32, granule| count.clamp(1, u16::MAX.into()).next_multiple_of(granule);
        let vgprs = round(vgprs, gpu.vgpr_file(target.wave32).encoding_granule);
        let sgprs = (!gpu.has(Capability::AllSgprsAllocated)).then(|| round(sgprs, gpu.sgprs.granule));
        Self { vgprs, agprs: vgprs.min(gpu.agprs), sgprs }
    }

    pub fn list_shortages(&self, target: &Target, usage: &RegisterUsage) -> impl Iterator<Item = Shortage> + use<> {
        let files = [
            (RegisterFile::Vgpr, usage.vgprs, Some(self.vgprs), 0),
            (RegisterFile::Agpr, usage.agprs, Some(self.agprs), 0),
            (RegisterFile::Sgpr, usage.sgprs, self.sgprs, usage.count_special_sgprs(target)),
        ];
        let total_vgprs = self.total_vgprs(target);
        files.into_iter().filter_map(move |(file, highest, allocated, special)| {
            let is_outside = file != RegisterFile::Vgpr || u64::from(highest.count) > total_vgprs;
            let shortage = Shortage { file, highest, allocated: allocated?, special, is_outside };
            (highest.count > 0 && u32::from(highest.count) + special > shortage.allocated).then_some(shortage)
        })
    }

    /// Whether all of these registers lie within the allocation.
    pub fn holds(&self, target: &Target, usage: &RegisterUsage) -> bool {
        !self.list_shortages(target, usage).any(|shortage| shortage.is_outside)
    }

    /// How much of the vector register file it takes.
    pub fn total_vgprs(&self, target: &Target) -> u64 {
        target.gpu.total_vgpr_count(self.vgprs.into(), self.agprs.into())
    }
}
