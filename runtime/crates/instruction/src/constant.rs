//! Constants to inline codes and literals, and back.

use gcnkit_isa::instructions::{InlineFloat, InstructionSet, NumberType, OperandKind, OperandSpec, classes, codes};
use half::{bf16, f16};

use super::{Constant, Literal, Misfit, Number, Storage};
use gcnkit_syntax::narrowed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded {
    Inline(u16),
    Literal(u32),
    Literal64(u64),
}

pub fn is_wide(number: NumberType) -> bool {
    matches!(number, NumberType::B64 | NumberType::F64)
}

/// Whether a literal of this operand can have 64 bits, if it is asked for.
pub fn can_be_wide(set: &InstructionSet, spec: &OperandSpec) -> bool {
    is_wide(spec.number) && set.class(codes::LITERAL64) == classes::LITERAL64
}

/// Whether a literal is written as its 32 bits. CLRX's dialect does that for the kinds of operand that CLRX knows.
#[inline]
pub fn takes_words(set: &InstructionSet, spec: &OperandSpec) -> bool {
    set.is_clrx && !matches!(spec.number, NumberType::Bf16 | NumberType::PackedBf16) && !can_be_wide(set, spec)
}

#[inline(always)]
pub fn encode(set: &InstructionSet, spec: &OperandSpec, constant: Constant) -> Result<Encoded, Misfit> {
    let may_inline = constant.storage == Storage::Shortest && spec.takes & classes::INLINE != 0;
    if let (true, Number::Integer(value)) = (may_inline, constant.number)
        && let Some(code) = set.inline_integers.code_of(value)
    {
        return Ok(Encoded::Inline(code));
    }
    encode_by_bits(set, spec, constant, may_inline)
}

fn encode_by_bits(
    set: &InstructionSet,
    spec: &OperandSpec,
    constant: Constant,
    may_inline: bool,
) -> Result<Encoded, Misfit> {
    if let (Storage::Word, Number::Integer(value)) = (constant.storage, constant.number) {
        return match spec.kind {
            OperandKind::AlwaysLiteral(_) if is_wide(spec.number) => Err(Misfit::NeedsLiteral64),
            _ if fits(value, 32) => Ok(Encoded::Literal(value as u32)),
            _ => Err(Misfit::ConstantTooWide { bits: 32 }),
        };
    }
    let bits = bits(set, spec.number, constant)?;
    if may_inline && let Some(code) = inline_code(set, spec.number, bits) {
        return Ok(Encoded::Inline(code));
    }
    match (spec.number, constant.number) {
        (NumberType::B64, Number::Float(_)) => Err(Misfit::FloatForInteger),
        (NumberType::I16, Number::Float(_)) if constant.storage == Storage::Shortest => Err(Misfit::FloatForInteger),
        (NumberType::B64 | NumberType::F64, _) => wide_literal(set, spec, constant, bits),
        // An integer has the same value in a short literal, which llvm-mc then gives it. A float's bits differ.
        (_, Number::Float(_)) if constant.storage == Storage::Literal64 => Err(Misfit::NoLiteral64),
        _ if constant.storage == Storage::Literal64 && has_strict_lit64(set) => Err(Misfit::NoLiteral64),
        _ => Ok(Encoded::Literal(bits as u32)),
    }
}

/// Whether only `lit64()` asks for the 64-bit literal, and is an error where the operand has none.
fn has_strict_lit64(set: &InstructionSet) -> bool {
    !set.has_wide_lit && set.class(codes::LITERAL64) == classes::LITERAL64
}

fn wide_literal(set: &InstructionSet, spec: &OperandSpec, constant: Constant, bits: u64) -> Result<Encoded, Misfit> {
    let mut has_wide = spec.takes & classes::LITERAL64 != 0;
    match (constant.storage, constant.number) {
        (Storage::Shortest, _) => {}
        (Storage::Literal, _) if !set.has_wide_lit => has_wide = false,
        _ if has_strict_lit64(set) && !has_wide && spec.kind == OperandKind::Coded => {
            return Err(Misfit::NoLiteral64);
        }
        // The integer is the whole literal here, even where a short one would be the upper half of a double.
        (_, Number::Integer(value)) if can_be_wide(set, spec) => return Ok(Encoded::Literal64(value as u64)),
        _ if can_be_wide(set, spec) => return Ok(Encoded::Literal64(bits)),
        (Storage::Literal64, _) if spec.number == NumberType::F64 => return Err(Misfit::NoLiteral64),
        (Storage::Literal | Storage::Literal64 | Storage::Word, _) => {}
    }
    let short = match spec.number {
        _ if matches!(spec.kind, OperandKind::AlwaysLiteral(_)) => return Ok(Encoded::Literal64(bits)),
        NumberType::F64 => (bits as u32 == 0).then_some((bits >> 32) as u32),
        // Instructions differ in how they extend a short literal, so a long one is used wherever that matters.
        _ if has_wide => i32::try_from(bits).ok().map(|value| value as u32),
        _ => fits(bits as i64, 32).then_some(bits as u32),
    };
    match short {
        Some(short) => Ok(Encoded::Literal(short)),
        None if has_wide => Ok(Encoded::Literal64(bits)),
        None if spec.number == NumberType::F64 => Err(Misfit::InexactDouble { nearest: (bits >> 32) as u32 }),
        None => Err(Misfit::ConstantTooWide { bits: 32 }),
    }
}

/// Whether a value is a signed or an unsigned number of this many bits.
pub fn fits(value: i64, bits: u32) -> bool {
    (-(1 << (bits - 1))..1 << bits).contains(&value)
}

/// The bits that the operand is to have.
fn bits(set: &InstructionSet, number: NumberType, constant: Constant) -> Result<u64, Misfit> {
    let value = match constant.number {
        Number::Integer(value) => value,
        Number::Float(value) => return float_bits(set, number, value),
    };
    match number {
        NumberType::F64 if fits(value, 32) => Ok((value as u64) << 32),
        NumberType::B64 | NumberType::F64 => Ok(value as u64),
        NumberType::F16 | NumberType::Bf16 if fits(value, 16) => Ok((value as u16).into()),
        NumberType::I16 | NumberType::F16 | NumberType::Bf16 if !fits(value, 16) => {
            Err(Misfit::ConstantTooWide { bits: 16 })
        }
        _ if fits(value, 32) => Ok((value as u32).into()),
        _ => Err(Misfit::ConstantTooWide { bits: 32 }),
    }
}

fn float_bits(set: &InstructionSet, number: NumberType, value: f64) -> Result<u64, Misfit> {
    let (single, half, brain) = (value as f32, f16::from_f32(narrowed(value)), bf16::from_f32(narrowed(value)));
    let (bits, rounded, normal) = match number {
        NumberType::B64 | NumberType::F64 => return Ok(value.to_bits()),
        NumberType::B32 => (single.to_bits(), f64::from(single), single.is_normal()),
        NumberType::I16 => (single.to_bits(), half.to_f64(), half.is_normal()),
        NumberType::F16 | NumberType::PackedF16 | NumberType::SplatF16 => {
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        NumberType::Bf16 | NumberType::PackedBf16 => {
            // The inline 1/(2*pi) is cut off instead of rounded, and its usual spelling still means it.
            let inline = set.inline_floats().iter().find(|float| float.rounded == value.to_bits());
            (inline.map_or(brain.to_bits(), |float| float.bf16).into(), brain.to_f64(), brain.is_normal())
        }
    };
    if normal || rounded == value { Ok(bits.into()) } else { Err(Misfit::FloatOutOfRange) }
}

fn inline_code(set: &InstructionSet, number: NumberType, bits: u64) -> Option<u16> {
    let integer = match number {
        NumberType::B64 | NumberType::F64 => bits as i64,
        NumberType::F16 | NumberType::Bf16 => (bits as i16).into(),
        _ => (bits as i32).into(),
    };
    set.inline_integers.code_of(integer).or_else(|| match number {
        NumberType::B32 | NumberType::I16 => inline_float(set, bits, |float| float.f32.into()),
        NumberType::B64 | NumberType::F64 => inline_float(set, bits, |float| float.f64),
        NumberType::F16 | NumberType::PackedF16 => inline_float(set, bits, |float| float.f16.into()),
        NumberType::Bf16 | NumberType::PackedBf16 => inline_float(set, bits, |float| float.bf16.into()),
        NumberType::SplatF16 => inline_float(set, bits, |float| u64::from(float.f16) * 0x1_0001),
    })
}

#[inline(always)]
fn inline_float(set: &InstructionSet, bits: u64, bits_of: impl Fn(&InlineFloat) -> u64) -> Option<u16> {
    set.inline_floats().iter().find(|float| bits_of(float) == bits).map(|float| float.code)
}

/// Whether a constant is written as an integer, and is not inline.
pub fn is_integer_literal(set: &InstructionSet, spec: &OperandSpec, constant: Constant) -> bool {
    matches!(constant.number, Number::Integer(_))
        && constant.storage != Storage::Word
        && !matches!(encode(set, spec, constant), Ok(Encoded::Inline(_)))
}

/// Applies `abs` and `neg` to the constant itself, for an encoding that has no bits for them.
pub fn with_sign(number: NumberType, constant: Constant, neg: bool, abs: bool) -> Option<Constant> {
    let change = |bits: u64, sign: u64| (bits & !(sign * u64::from(abs))) ^ (sign * u64::from(neg));
    let number = match (constant.number, number) {
        (Number::Float(value), _) => Number::Float(f64::from_bits(change(value.to_bits(), 1 << 63))),
        (Number::Integer(value), NumberType::B32) if fits(value, 32) => {
            Number::Integer(change((value as u32).into(), 1 << 31) as i64)
        }
        (Number::Integer(value), NumberType::F16 | NumberType::Bf16) if fits(value, 16) => {
            Number::Integer(change((value as u16).into(), 1 << 15) as i64)
        }
        (Number::Integer(_), _) => return None,
    };
    Some(Constant { number, ..constant })
}

/// The constant that has an inline code.
#[inline(always)]
pub fn inline(set: &InstructionSet, number: NumberType, code: u16) -> Constant {
    let float = || {
        let float = set.inline_floats().iter().find(|float| float.code == code);
        Number::Float(f64::from_bits(float.map_or(0, |float| if is_wide(number) { float.f64 } else { float.rounded })))
    };
    let number = set.inline_integers.value_of(code).map_or_else(float, Number::Integer);
    Constant { number, storage: Storage::Shortest }
}

/// The plainest constant that takes this literal.
pub fn literal(set: &InstructionSet, spec: &OperandSpec, literal: Literal) -> Constant {
    let integer = |value: u64, storage| Constant { number: Number::Integer(value as i64), storage };
    if takes_words(set, spec) {
        return integer(literal.value, Storage::Word);
    }
    let (encoded, forced) = match literal.wide {
        true => (Encoded::Literal64(literal.value), Storage::Literal64),
        false => (Encoded::Literal(literal.value as u32), Storage::Literal),
    };
    // The short literal of a double is written as its upper half, and that of a 16-bit integer may have a sign.
    let plain = match literal.wide {
        true => [literal.value >> 32, literal.value],
        false => [literal.value, literal.value as i32 as u64],
    };
    let mut plain = plain.into_iter().map(|value| integer(value, Storage::Shortest));
    let exact = plain.find(|&plain| encode(set, spec, plain) == Ok(encoded));
    match exact {
        // LLVM shows that such a value takes the long literal, although it would do so anyway.
        Some(_) if literal.wide && spec.number == NumberType::B64 && literal.value >> 32 == 0 => {
            integer(literal.value, forced)
        }
        _ => exact.unwrap_or(integer(literal.value, forced)),
    }
}
