//! The values of operands, and how they are read from an instruction's words.

use gcnkit_isa::instructions::{
    Halves, InstructionSet, NumberType, OperandKind, OperandSpec, VCC_SIZE, classes, codes, leading, least_size,
};

use super::{Deferred, Instruction, constant};
use gcnkit_isa::Target;

/// The bit of a register number that selects the high half, in encodings that have no other room for it.
pub(super) const HIGH_HALF: u16 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub value: OperandValue,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

impl Operand {
    /// Whether it is `off`, or a field that holds zero.
    #[inline]
    pub(super) fn is_zero(&self) -> bool {
        matches!(self.value, OperandValue::Immediate(0) | OperandValue::Off)
    }
}

impl From<OperandValue> for Operand {
    #[inline]
    fn from(value: OperandValue) -> Self {
        Self { value, neg: false, abs: false, sext: false }
    }
}

impl From<Register> for Operand {
    #[inline]
    fn from(register: Register) -> Self {
        OperandValue::Register(register).into()
    }
}

impl From<Number> for Operand {
    #[inline]
    fn from(number: Number) -> Self {
        OperandValue::Constant(Constant { number, storage: Storage::Shortest }).into()
    }
}

impl From<i64> for Operand {
    #[inline]
    fn from(value: i64) -> Self {
        Number::Integer(value).into()
    }
}

impl From<f64> for Operand {
    #[inline]
    fn from(value: f64) -> Self {
        Number::Float(value).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandValue {
    Register(Register),
    Constant(Constant),
    /// The content of a field that has a syntax of its own, such as an offset or wait counters.
    Immediate(u32),
    /// A literal or a branch offset that is filled in later.
    Later(Deferred),
    /// `off`, or an entry past the end of a list of registers.
    Off,
}

/// One register, or several in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// That of the first. See [`codes`].
    pub code: u16,
    /// Zero for one that stands for any number of registers, such as `null`.
    pub count: u8,
    pub half: Option<Half>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    Vgpr,
    Agpr,
    Sgpr,
    TrapTemporary,
    /// Such as `vcc` and `m0`. Their number is their code.
    Named,
}

impl RegisterFile {
    /// The code of its first register, and how many it has.
    #[inline(always)]
    pub fn extent(self, set: &InstructionSet) -> (u16, u16) {
        match self {
            Self::Vgpr => (codes::VECTOR, set.vgprs),
            Self::Agpr => (codes::VECTOR | codes::ACCUMULATOR, codes::VECTOR),
            Self::Sgpr => (set.sgprs.first_code, set.sgprs.count),
            Self::TrapTemporary => (set.trap_temporaries.first_code, set.trap_temporaries.count),
            Self::Named => (0, codes::VECTOR),
        }
    }
}

impl Register {
    /// One whole VGPR.
    #[inline(always)]
    pub fn vgpr(index: u8) -> Self {
        Self { code: codes::VECTOR | u16::from(index), count: 1, half: None }
    }

    /// `count` registers of a file from number `first` on, if the target has them.
    #[inline]
    pub fn numbered(target: &Target, file: RegisterFile, first: u16, count: u8) -> Option<Self> {
        let (first_code, available) = file.extent(target.instruction_set);
        let exist =
            file != RegisterFile::Named && count > 0 && first < codes::VECTOR && first + u16::from(count) <= available;
        exist.then(|| Self { code: first_code + first, count, half: None })
    }

    /// A register such as `vcc`, `exec_lo` or `m0`, if the target has it.
    pub fn named(target: &Target, name: &str) -> Option<Self> {
        let named = target.instruction_set.own_register(name.as_bytes())?;
        Some(Self { code: named.code, count: named.count(), half: None })
    }

    /// Its file, and its number there.
    #[inline(always)]
    pub fn file(self, set: &InstructionSet) -> (RegisterFile, u16) {
        if self.code >= codes::VECTOR {
            let file = if self.code >= codes::ACCUMULATOR { RegisterFile::Agpr } else { RegisterFile::Vgpr };
            (file, self.code % codes::VECTOR)
        } else if let Some(index) = set.sgprs.index_of(self.code) {
            (RegisterFile::Sgpr, index)
        } else if let Some(index) = set.trap_temporaries.index_of(self.code) {
            (RegisterFile::TrapTemporary, index)
        } else {
            (RegisterFile::Named, self.code)
        }
    }

    /// Whether it starts at an SGPR and ends in VCC, in a set that allows that.
    #[cold]
    pub fn reaches_vcc(self, set: &InstructionSet) -> bool {
        let (Some(first), true) = (set.sgprs.index_of(self.code), set.tuples_reach_vcc) else { return false };
        (1..=VCC_SIZE).contains(&(first + u16::from(self.count)).saturating_sub(set.sgprs.count))
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.code >= codes::VECTOR
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.code < other.code + u16::from(other.count) && other.code < self.code + u16::from(self.count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant {
    pub number: Number,
    pub storage: Storage,
}

/// An integer is the bits of the operand. A float is converted to the operand's format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Inline where that is possible.
    Shortest,
    Literal,
    Literal64,
    /// The integer is the literal's 32 bits, whatever the operand's type.
    Word,
}

impl Instruction {
    /// The register that an operand names. This avoids the copy into an [`Operand`], which stalls the CPU.
    #[inline(always)]
    pub fn get_register(&self, spec: &OperandSpec) -> Option<Register> {
        let to_register = |value| if let OperandValue::Register(register) = value { Some(register) } else { None };
        match spec.kind {
            _ if spec.is_plain => to_register(self.coded(spec, self.plain_code(spec), spec.sizes)),
            OperandKind::Coded => to_register(self.coded_with_extras(spec)),
            OperandKind::AlwaysLiteral(_) | OperandKind::Immediate(_) => None,
        }
    }

    /// Reads one of this instruction's operands.
    #[inline(always)]
    pub fn operand(&self, spec: &OperandSpec) -> Operand {
        let value = match spec.kind {
            _ if spec.is_plain => self.coded(spec, self.plain_code(spec), spec.sizes),
            OperandKind::Coded => self.coded_with_extras(spec),
            OperandKind::AlwaysLiteral(_) => self.literal_constant(spec),
            OperandKind::Immediate(_) => OperandValue::Immediate(spec.field.get(&self.words)),
        };
        if !self.may_have_sign(spec) {
            return value.into();
        }
        let words = &self.words;
        let operand =
            Operand { value, neg: spec.neg.is_set(words), abs: spec.abs.is_set(words), sext: spec.sext.is_set(words) };
        if operand.neg || operand.abs { self.with_unambiguous_sign(spec, operand) } else { operand }
    }

    /// Whether the operand may have `neg`, `abs` or `sext`.
    #[inline(always)]
    pub(super) fn may_have_sign(&self, spec: &OperandSpec) -> bool {
        leading(&self.words) & spec.sign_bits != 0
    }

    /// The code of an operand that is plain.
    #[inline(always)]
    pub(super) fn plain_code(&self, spec: &OperandSpec) -> u16 {
        spec.field.pieces[0].get(&self.words) as u16 ^ spec.flip
    }

    /// The sign bit of an integer that stands for a double could be bit 31 or bit 63, so a float takes its place.
    #[inline(never)]
    fn with_unambiguous_sign(&self, spec: &OperandSpec, mut operand: Operand) -> Operand {
        if let (OperandValue::Constant(constant), NumberType::F64, Some(literal)) =
            (&mut operand.value, spec.number, self.literal())
            && constant::is_integer_literal(self.set, spec, *constant)
        {
            let value = f64::from_bits(if literal.wide { literal.value } else { literal.value << 32 });
            constant.number = if value.is_finite() { Number::Float(value) } else { constant.number };
        }
        operand
    }

    #[inline(always)]
    fn coded(&self, spec: &OperandSpec, code: u16, sizes: u64) -> OperandValue {
        match self.set.class(code) {
            classes::INLINE => OperandValue::Constant(constant::inline(self.set, spec.number, code)),
            classes::LITERAL | classes::LITERAL64 if self.literal().is_some() => self.literal_constant(spec),
            classes::STATUS | classes::NULL => OperandValue::Register(Register { code, count: 0, half: None }),
            _ => OperandValue::Register(Register { code, count: least_size(sizes), half: None }),
        }
    }

    #[inline(never)]
    fn coded_with_extras(&self, spec: &OperandSpec) -> OperandValue {
        let words = &self.words;
        let code = spec.field.get(words) as u16 ^ spec.flip;
        let mut sizes = spec.sizes_in(words);
        if spec.least_shown != 0 {
            let least = spec.least_shown.min((!code as u8).saturating_add(1));
            sizes = Some(sizes >> least << least).filter(|larger| *larger != 0).unwrap_or(sizes);
        }
        let absent = spec.takes == classes::OFF || spec.present.exists() && !spec.present.is_set(words);
        if least_size(sizes) == 0 || absent || spec.off == Some(code) {
            return OperandValue::Off;
        }
        match self.set.class(code) {
            classes::VGPR | classes::AGPR => OperandValue::Register(self.vector(spec, code, least_size(sizes))),
            _ => self.coded(spec, code, sizes),
        }
    }

    #[inline]
    fn vector(&self, spec: &OperandSpec, code: u16, count: u8) -> Register {
        let half = |high| Some(if high { Half::High } else { Half::Low });
        let code = if spec.accumulator.is_set(&self.words) { code | codes::ACCUMULATOR } else { code };
        match spec.halves {
            Halves::Whole | Halves::LowRegisters => Register { code, count, half: None },
            Halves::InNumber => Register { code: code & !HIGH_HALF, count, half: half(code & HIGH_HALF != 0) },
            Halves::Flagged => Register { code, count, half: half(spec.high.is_set(&self.words)) },
        }
    }

    #[inline(never)]
    fn literal_constant(&self, spec: &OperandSpec) -> OperandValue {
        self.literal()
            .map_or(OperandValue::Off, |literal| OperandValue::Constant(constant::literal(self.set, spec, literal)))
    }
}
