//! Register usage: of one instruction, of a block, and of all that a kernel can execute.

mod banks;
mod counter;
mod kernels;
mod summary;

use gcnkit_instruction::RegisterCounts;
use gcnkit_isa::Target;

pub(crate) use self::banks::{changes_banks, propagate_banks};
pub use self::counter::UsageCounter;
pub use self::kernels::KernelUsage;
pub(crate) use self::kernels::compute_kernel_usage;
pub(crate) use self::summary::{BlockSummary, SgprSet, SummaryCache, create_sgpr_set, summarize_block};
use crate::Location;

/// The highest register of one file that some code uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HighestRegister {
    /// One more than its number.
    pub count: u16,
    /// An instruction that uses it.
    pub location: Location,
}

impl HighestRegister {
    /// The earlier use wins a tie, so that the result does not depend on the order of the joins.
    #[inline]
    fn join(self, other: Self) -> Self {
        let is_higher = other.count > self.count || other.count == self.count && other.location < self.location;
        if is_higher { other } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UncertaintyKind {
    /// A register number is computed at run time.
    Indexing,
    UnknownCall,
    UnknownJump,
    UnknownInstruction,
}

/// An instruction that makes a register count unknown. Of several, the least is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uncertainty {
    pub kind: UncertaintyKind,
    pub location: Location,
}

impl UncertaintyKind {
    /// Continues a sentence whose subject is the kernel.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Indexing => "indexes registers at run time",
            Self::UnknownCall => "calls code that is undefined or chosen at run time",
            Self::UnknownJump => "jumps to an address that is computed at run time",
            Self::UnknownInstruction => "executes a word that is no known instruction",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUsage {
    pub sgprs: HighestRegister,
    pub vgprs: HighestRegister,
    pub agprs: HighestRegister,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub uses_xnack_mask: bool,
    /// Why the code may use more SGPRs.
    pub sgpr_uncertainty: Option<Uncertainty>,
    /// Why the code may use more VGPRs or AGPRs.
    pub vgpr_uncertainty: Option<Uncertainty>,
}

impl RegisterUsage {
    pub fn get_counts(&self) -> RegisterCounts {
        RegisterCounts { sgprs: self.sgprs.count, vgprs: self.vgprs.count, agprs: self.agprs.count }
    }

    /// How many SGPRs at the end of the allocation hold the special registers that are in use.
    pub fn count_special_sgprs(&self, target: &Target) -> u32 {
        let sizes = target.gpu.extra_sgprs;
        let registers = [
            (self.uses_vcc, sizes.vcc),
            (self.uses_xnack_mask, sizes.xnack_mask),
            (self.uses_flat_scratch, sizes.flat_scratch),
        ];
        registers.into_iter().filter(|&(is_used, _)| is_used).map(|(_, size)| size).max().unwrap_or(0)
    }

    pub fn join(self, other: Self) -> Self {
        let join_uncertainty =
            |own: Option<Uncertainty>, other: Option<Uncertainty>| own.into_iter().chain(other).min();
        Self {
            sgprs: self.sgprs.join(other.sgprs),
            vgprs: self.vgprs.join(other.vgprs),
            agprs: self.agprs.join(other.agprs),
            uses_vcc: self.uses_vcc || other.uses_vcc,
            uses_flat_scratch: self.uses_flat_scratch || other.uses_flat_scratch,
            uses_xnack_mask: self.uses_xnack_mask || other.uses_xnack_mask,
            sgpr_uncertainty: join_uncertainty(self.sgpr_uncertainty, other.sgpr_uncertainty),
            vgpr_uncertainty: join_uncertainty(self.vgpr_uncertainty, other.vgpr_uncertainty),
        }
    }

    pub fn without_special_registers(self) -> Self {
        Self { uses_vcc: false, uses_flat_scratch: false, uses_xnack_mask: false, ..self }
    }

    /// The same counts, attributed to another location.
    pub fn relocate(mut self, location: Location) -> Self {
        [&mut self.sgprs, &mut self.vgprs, &mut self.agprs].into_iter().for_each(|highest| highest.location = location);
        self
    }

    /// The usage of code that may use any register of either kind.
    fn from_uncertainty(location: Location, kind: UncertaintyKind) -> Self {
        let uncertainty = Some(Uncertainty { location, kind });
        Self { sgpr_uncertainty: uncertainty, vgpr_uncertainty: uncertainty, ..Self::default() }
    }
}
