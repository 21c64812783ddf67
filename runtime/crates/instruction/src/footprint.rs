//! Which registers an instruction names.

use gcnkit_isa::instructions::{Code, InstructionSet, codes, files};

use super::{Instruction, OperandValue, Register, RegisterFile};

/// For each file, one more than the highest register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

impl RegisterCounts {
    /// Those counts that are higher than in `limits`, and 0 for the others.
    pub fn beyond(self, limits: Self) -> Self {
        let beyond = |count, limit| if count > limit { count } else { 0 };
        Self {
            sgprs: beyond(self.sgprs, limits.sgprs),
            vgprs: beyond(self.vgprs, limits.vgprs),
            agprs: beyond(self.agprs, limits.agprs),
        }
    }

    /// The higher count for each file.
    #[inline]
    pub fn most(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
        }
    }

    #[inline]
    fn include(&mut self, set: &InstructionSet, register: Register) {
        let (count, first) = match register.file(set) {
            (RegisterFile::Vgpr, first) => (&mut self.vgprs, first),
            (RegisterFile::Agpr, first) => (&mut self.agprs, first),
            (RegisterFile::Sgpr, first) => (&mut self.sgprs, first),
            _ => return,
        };
        *count = (*count).max(first + u16::from(register.count));
    }
}

/// The registers that one instruction or several name, as the builder notes them on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub counts: RegisterCounts,
    /// The lowest code among the registers that have names, such as `vcc`.
    pub lowest_named: u16,
}

impl Default for Footprint {
    #[inline]
    fn default() -> Self {
        Self { counts: RegisterCounts::default(), lowest_named: u16::MAX }
    }
}

impl Footprint {
    #[inline]
    pub fn with(self, other: Self) -> Self {
        Self { counts: self.counts.most(other.counts), lowest_named: self.lowest_named.min(other.lowest_named) }
    }
}

/// A footprint in the making: for each of the [`files`], where the highest tuple ends.
#[derive(Default)]
pub(super) struct Tally([u16; files::COUNT]);

impl Tally {
    #[inline(always)]
    pub fn include(&mut self, first: &Code, count: u8) {
        let end = &mut self.0[usize::from(first.file) % files::COUNT];
        *end = (*end).max(first.number + u16::from(count));
    }

    #[inline(always)]
    pub fn footprint(&self) -> Footprint {
        let end = |file: u16| self.0[usize::from(file)];
        let counts = RegisterCounts { sgprs: end(files::SGPRS), vgprs: end(files::VGPRS), agprs: end(files::AGPRS) };
        let steps = end(files::NAMED) / Code::NAMED_STEP;
        Footprint { counts, lowest_named: if steps == 0 { u16::MAX } else { codes::VECTOR - steps } }
    }
}

impl Instruction {
    /// One more than the highest register of each file that the operands name, whatever VGPR banks are selected.
    pub fn registers(&self) -> RegisterCounts {
        let mut counts = RegisterCounts::default();
        for (_, operand) in self.operands() {
            if let OperandValue::Register(register) = operand.value {
                counts.include(self.set, register);
            }
        }
        counts
    }
}
