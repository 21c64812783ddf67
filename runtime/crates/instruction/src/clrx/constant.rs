//! Constants: `5`, `1.5h`, `lit(4)`, and the comment that shows a literal as a floating-point number.
//!
//! A constant is inline only if it is written as one. Any other is a literal word, whatever the operand's size.

use gcnkit_isa::instructions::{InlineFloat, InstructionSet, NumberType, OperandKind, OperandSpec, classes};
use half::f16;

use super::{Quirks, Style};
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;
use crate::{Constant, Misfit, Number, OperandValue, Storage, Value, constant};
use gcnkit_syntax::Precision;

/// A floating-point number as a literal holds it. That of a double is its upper half, rounded.
#[derive(Clone, Copy)]
struct Float {
    word: u32,
    precision: Precision,
    has_suffix: bool,
    /// It is a double whose lower half is not zero.
    is_rounded: bool,
}

impl Float {
    fn is(self, inline: &InlineFloat) -> bool {
        self.word
            == match self.precision {
                Precision::Half => inline.f16.into(),
                Precision::Single => inline.f32,
                Precision::Double => (inline.f64 >> 32) as u32,
            }
    }

    /// `is_inline` tells whether the number has an inline code. That of 1/(2*pi) has all the bits of its double.
    fn check_exact(self, set: &InstructionSet, spec: &OperandSpec, is_inline: bool) -> std::result::Result<(), Misfit> {
        let is_long_inline = || is_inline && set.inline_floats().iter().any(|it| self.is(it) && it.f64 as u32 != 0);
        if self.is_rounded && !is_long_inline() {
            return Err(Misfit::InexactDouble { nearest: self.word });
        }
        let is_narrowed = constant::is_wide(spec.number) && self.precision != Precision::Double && !self.has_suffix;
        if is_narrowed && !is_inline { Err(Misfit::FloatForInteger) } else { Ok(()) }
    }

    /// `natural` is the precision that the operand reads.
    fn inline_code(self, set: &InstructionSet, natural: Precision, quirks: Quirks) -> Option<u16> {
        let recognised = if quirks.buggy_floats { Precision::Single } else { natural };
        match self.word {
            0 if self.precision == recognised || quirks.buggy_floats && self.precision == Precision::Half => {
                set.inline_integers.code_of(0)
            }
            _ if self.precision == recognised => {
                set.inline_floats().iter().find(|inline| self.is(inline)).map(|inline| inline.code)
            }
            _ => None,
        }
    }
}

/// That of a number without a suffix. Scalar instructions take single precision at any size.
fn natural_precision(spec: &OperandSpec, quirks: Quirks) -> Precision {
    match spec.number {
        NumberType::F16 | NumberType::PackedF16 | NumberType::SplatF16 => Precision::Half,
        NumberType::B64 | NumberType::F64 if spec.takes & classes::VGPR != 0 && !quirks.buggy_floats => {
            Precision::Double
        }
        _ => Precision::Single,
    }
}

#[inline]
fn float(reader: &mut Reader, natural: Precision) -> Result<Option<Float>> {
    let start = reader.rest;
    if !gcnkit_syntax::is_float(start.strip_prefix(b"-").or_else(|| start.strip_prefix(b"+")).unwrap_or(start)) {
        return Ok(None);
    }
    let (rest, _) = gcnkit_syntax::float(start, natural).map_err(|error| reader.refuse(error))?;
    let length_after_digits = rest.len();
    let (precision, rest) = match rest {
        [b'h' | b'H', rest @ ..] => (Precision::Half, rest),
        [b's' | b'S', rest @ ..] => (Precision::Single, rest),
        [b'l' | b'L', rest @ ..] => (Precision::Double, rest),
        _ => (natural, rest),
    };
    let (_, mut bits) = gcnkit_syntax::float(start, precision).map_err(|error| reader.refuse(error))?;
    let is_rounded = precision == Precision::Double && bits as u32 != 0;
    if precision == Precision::Double {
        bits = (bits + 0x7fff_ffff + (bits >> 32 & 1)) >> 32 << 32;
    }
    if bits & !precision.sign_bit() == precision.infinity() {
        return Err(reader.misfit(start, Misfit::FloatOutOfRange));
    }
    reader.advance_to(rest);
    let word = if precision == Precision::Double { bits >> 32 } else { bits } as u32;
    Ok(Some(Float { word, precision, has_suffix: rest.len() < length_after_digits, is_rounded }))
}

/// The code of the inline constant that comes next.
pub fn inline_code(reader: &mut Reader, quirks: Quirks) -> Result<u16> {
    let (set, start) = (reader.set, reader.rest);
    let code = match float(reader, Precision::Single)? {
        Some(float) => float.inline_code(set, Precision::Single, quirks),
        None => match reader.value(false)? {
            Value::Known(value) => set.inline_integers.code_of(value),
            Value::Later(_) => None,
        },
    };
    code.ok_or_else(|| reader.error(start, || "expected registers or an inline constant"))
}

/// How a statement wants its constants read.
#[derive(Clone, Copy)]
pub struct Reading {
    pub quirks: Quirks,
    pub forces_literal: bool,
    /// The constant stands between the bars of `|x|`.
    pub only_term: bool,
}

impl Reading {
    #[inline]
    pub fn may_inline(&self, spec: &OperandSpec) -> bool {
        !self.forces_literal && matches!(spec.kind, OperandKind::Coded)
    }
}

#[inline]
pub fn integer(set: &InstructionSet, value: i64, may_inline: bool) -> OperandValue {
    // A number that no word holds may still be all 64 bits of an inline constant.
    let is_short = may_inline && (set.inline_integers.code_of(value).is_some() || !constant::fits(value, 32));
    let storage = if is_short { Storage::Shortest } else { Storage::Word };
    OperandValue::Constant(Constant { number: Number::Integer(value), storage })
}

#[inline]
pub fn read(reader: &mut Reader, spec: &OperandSpec, reading: Reading) -> Result<OperandValue> {
    let is_expression = reader.eat(b'@');
    let bracketed = matches!(reader.peek(), Some(b'l' | b'L')) && reader.eat_call(b"lit");
    let may_inline = !bracketed && reading.may_inline(spec);
    let (set, natural) = (reader.set, natural_precision(spec, reading.quirks));
    let start = reader.rest;

    let value = match if is_expression { None } else { float(reader, natural)? } {
        Some(float) => {
            let code = float.inline_code(set, natural, reading.quirks).filter(|_| may_inline);
            if reading.quirks.requires_exact_doubles && !reading.quirks.buggy_floats {
                float.check_exact(set, spec, code.is_some()).map_err(|misfit| reader.misfit(start, misfit))?;
            }
            match code {
                Some(code) => OperandValue::Constant(constant::inline(set, spec.number, code)),
                None => integer(set, float.word.into(), false),
            }
        }
        None => match reader.value(reading.only_term && !bracketed)? {
            Value::Later(value) => OperandValue::Later(value),
            Value::Known(value) => integer(set, value, may_inline),
        },
    };
    if bracketed {
        reader.expect(b')')?;
    }
    Ok(value)
}

#[inline(always)]
pub fn write(writer: &mut Writer, spec: &OperandSpec, constant: Constant, style: Style) {
    let precision = natural_precision(spec, Quirks::default());
    match (constant.number, constant.storage) {
        (Number::Integer(value), Storage::Shortest) => writer.decimal(value),
        (Number::Integer(value), _) => {
            let word = value as u32;
            match writer.set.inline_integers.code_of((word as i32).into()) {
                Some(_) if spec.kind == OperandKind::Coded => writer.call("lit", |writer| writer.decimal(word as i32)),
                _ => writer.hex(word.into()),
            }
            if style.float_comments && spec.float && precision != Precision::Double {
                comment(writer, word, precision);
            }
        }
        (Number::Float(value), _) => {
            let mut inline = writer.set.inline_floats().iter();
            let inline = inline.find(|float| [float.rounded, float.f64].contains(&value.to_bits()));
            writer.text(inline.map_or(&b""[..], |float| float.text.as_bytes()));
            if style.buggy_floats && precision == Precision::Half {
                writer.text("s");
            }
        }
    }
}

fn comment(writer: &mut Writer, word: u32, precision: Precision) {
    let (text, suffix) = match precision {
        Precision::Half => {
            let half = f16::from_bits(word as u16);
            let spacing = f16::from_bits(word as u16 & 0x7c00).max(f16::MIN_POSITIVE).to_f64() * f16::EPSILON.to_f64();
            (decimal(half.to_f64(), spacing, word & 0x3ff == 0), "h")
        }
        Precision::Single | Precision::Double => {
            let spacing =
                f64::from(f32::from_bits(word & 0x7f80_0000).max(f32::MIN_POSITIVE)) * f64::from(f32::EPSILON);
            (decimal(f32::from_bits(word).into(), spacing, word & 0x7f_ffff == 0), "f")
        }
    };
    for text in [" /* ", &text, suffix, " */"] {
        writer.text(text);
    }
}

/// One digit more than the `spacing` of neighbouring numbers needs, or two fewer where that gives the same number.
fn decimal(value: f64, spacing: f64, is_power_of_two: bool) -> String {
    /// How near to a multiple of 100 the digits must be for CLRX to try it.
    const NEAR: f64 = 18.0;
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value == 0.0 || !value.is_finite() {
        return format!("{sign}{}", value.abs()).to_lowercase();
    }
    let last_place = (f64::from(binary_exponent(spacing)) * std::f64::consts::LOG10_2).round() as i32 - 1;
    let scaled =
        |number: f64| if last_place < 0 { number * 10_f64.powi(-last_place) } else { number / 10_f64.powi(last_place) };
    let exact = scaled(value.abs());
    let short = (exact / 100.0).round() * 100.0;
    let is_near = (exact.floor() - short).abs() <= NEAR && (exact - short).abs() < scaled(spacing) / 2.0;
    let digits = (if is_near && !is_power_of_two { short } else { exact.round() } as u64).to_string();
    let exponent = last_place + digits.len() as i32 - 1;
    let shortest: f64 = format!("{digits}e{last_place}").parse().unwrap_or(value);
    match exponent {
        _ if exponent >= -5 && last_place <= 0 => format!("{sign}{shortest}"),
        ..0 => format!("{sign}{shortest:e}"),
        _ => format!("{sign}{shortest:e}").replace('e', "e+"),
    }
}

fn binary_exponent(power_of_two: f64) -> i32 {
    (power_of_two.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 - (f64::MAX_EXP - 1)
}
