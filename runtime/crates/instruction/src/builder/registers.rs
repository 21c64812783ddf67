//! Operands that are registers.

use gcnkit_isa::instructions::{Code, Codes, Halves, OperandSpec, classes, codes, traits};

use super::{Builder, MAX_OPERANDS};
use crate::operand::HIGH_HALF;
use crate::{Half, Misfit, Register};

impl Builder {
    /// Puts in the next operand, if it is bare with this code and fits. Else nothing changes.
    #[inline(always)]
    pub fn bare(&mut self, codes: &Codes, spec: &OperandSpec, code: u16) -> bool {
        let Some(meaning) = spec.bare(codes, code) else { return false };
        let fits = self.put_plain_code(spec, code).is_ok();
        if fits {
            self.note(spec, Register { code, count: spec.size, half: None }, meaning);
        }
        fits
    }

    #[inline(always)]
    fn note(&mut self, spec: &OperandSpec, register: Register, meaning: &Code) {
        self.operand_count += 1;
        self.tally.include(meaning, register.count);
        self.scalars.register(spec, register, meaning.class());
    }

    /// The same as [`Self::operand`], for registers without `neg`, `abs` or `sext`.
    #[inline]
    pub fn register(&mut self, spec: &OperandSpec, register: Register) -> Result<(), Misfit> {
        let takes = spec.takes & !(classes::INLINE | classes::LITERAL | classes::LITERAL64);
        let meaning = self.instruction.set.codes().get(register.code).filter(|meaning| meaning.class() & takes != 0);
        let meaning = meaning.ok_or(Misfit::Class { takes: spec.takes })?;
        if register.count != 0 && spec.sizes.checked_shr(register.count.into()).unwrap_or(0) & 1 == 0 {
            return Err(Misfit::Size { sizes: spec.sizes });
        }
        match meaning.traits & spec.refused_places(register.count) {
            0 => {}
            faults if faults & traits::NOT_FIRST_SCALAR_OF_FOUR != 0 => return Err(Misfit::Alignment(4)),
            faults if faults & traits::ALIGNMENTS != 0 => return Err(Misfit::Alignment(2)),
            _ if register.reaches_vcc(self.instruction.set) => {}
            _ => return Err(Misfit::NoSuchRegisters),
        }
        self.note(spec, register, meaning);
        if spec.is_plain && register.half.is_none() {
            self.put_plain_code(spec, register.code)
        } else {
            self.put_register(spec, register)
        }
    }

    /// Puts in a register's code, and the flags that go with it.
    #[inline(never)]
    fn put_register(&mut self, spec: &OperandSpec, register: Register) -> Result<(), Misfit> {
        self.sizes[(self.operand_count - 1) % MAX_OPERANDS] = register.count;
        let mut code = register.code;
        if spec.off == Some(code) {
            return Err(Misfit::Class { takes: spec.takes });
        }
        self.put_flag(spec.present, true)?;
        if !register.is_vector() {
            return self.put_code(spec, code);
        }
        if spec.accumulator.exists() {
            self.put_flag(spec.accumulator, code & codes::ACCUMULATOR != 0).map_err(|_| Misfit::MixedFiles)?;
            code &= !codes::ACCUMULATOR;
        }
        match (spec.halves, register.half) {
            (Halves::Whole, None) => {}
            (Halves::Whole | Halves::LowRegisters, Some(_)) => return Err(Misfit::NeedsWhole),
            (Halves::InNumber | Halves::Flagged, None) => return Err(Misfit::NeedsHalf),
            (Halves::InNumber | Halves::LowRegisters, _) if code & HIGH_HALF != 0 => return Err(Misfit::HighRegister),
            (Halves::InNumber, Some(Half::High)) => code |= HIGH_HALF,
            (Halves::InNumber | Halves::LowRegisters, _) => {}
            (Halves::Flagged, Some(half)) => self.put_flag(spec.high, half == Half::High)?,
        }
        self.put_code(spec, code)
    }
}
