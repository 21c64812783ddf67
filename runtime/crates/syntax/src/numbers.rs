//! Integer and floating-point literals.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::{char, hex_digit0, i32 as decimal_i32, one_of};
use nom::combinator::{opt, value};
use nom::number::complete::recognize_float;
use nom::sequence::preceded;

use super::{Parsed, SyntaxError, fail};

/// An unsigned integer in C's notation: decimal, `0x`, `0b` or octal.
#[inline]
pub fn integer(text: &[u8]) -> Parsed<'_, u64> {
    digits(text, append_digit).map_err(|why| why.at(text))
}

/// The same, where the caller has no use for an error.
#[inline(always)]
pub fn leading_integer(text: &[u8]) -> Option<(&[u8], u64)> {
    digits(text, append_digit).ok()
}

/// The same with 128 bits.
pub fn wide_integer(text: &[u8]) -> Parsed<'_, u128> {
    let append = |sum: u128, radix: u32, digit: u32| sum.checked_mul(radix.into())?.checked_add(digit.into());
    digits(text, append).map_err(|why| why.at(text))
}

/// Digits that are decimal even after a zero, as a register's are.
#[inline(always)]
pub fn decimal(text: &[u8]) -> Option<(&[u8], u32)> {
    in_radix(text, 10, |sum: u32, radix, digit| sum.checked_mul(radix)?.checked_add(digit)).ok()
}

#[inline(always)]
fn append_digit(sum: u64, radix: u32, digit: u32) -> Option<u64> {
    sum.checked_mul(radix.into())?.checked_add(digit.into())
}

enum NoInteger {
    NoDigits,
    TooLong,
    /// With so many bytes left.
    HighDigit(usize),
}

impl NoInteger {
    #[cold]
    fn at(self, text: &[u8]) -> nom::Err<SyntaxError> {
        match self {
            Self::NoDigits => nom::Err::Error(SyntaxError::new(text, "expected a number")),
            Self::TooLong => nom::Err::Failure(SyntaxError::new(text, "this number has too many digits")),
            Self::HighDigit(remaining) => nom::Err::Failure(SyntaxError {
                remaining,
                message: "this digit is too high for the number's base".into(),
            }),
        }
    }
}

#[inline(always)]
fn digits<T: Default>(text: &[u8], append: impl Fn(T, u32, u32) -> Option<T>) -> Result<(&[u8], T), NoInteger> {
    let (radix, start) = match text {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', b'b' | b'B', b'0'..=b'9', ..] => (2, &text[2..]),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => return in_radix(text, 10, append),
    };
    match in_radix(start, radix, append) {
        Ok((rest @ [b'0'..=b'9', ..], _)) => Err(NoInteger::HighDigit(rest.len())),
        Err(NoInteger::NoDigits) if radix == 2 => Err(NoInteger::HighDigit(start.len())),
        other => other,
    }
}

#[inline(always)]
fn in_radix<T: Default>(
    text: &[u8],
    radix: u32,
    append: impl Fn(T, u32, u32) -> Option<T>,
) -> Result<(&[u8], T), NoInteger> {
    let (first, mut rest) = text.split_first().ok_or(NoInteger::NoDigits)?;
    let first = char::from(*first).to_digit(radix).ok_or(NoInteger::NoDigits)?;
    let mut sum = append(T::default(), radix, first).ok_or(NoInteger::TooLong)?;
    while let [next, tail @ ..] = rest
        && let Some(digit) = char::from(*next).to_digit(radix)
    {
        (rest, sum) = (tail, append(sum, radix, digit).ok_or(NoInteger::TooLong)?);
    }
    Ok((rest, sum))
}

/// Whether `text` starts with a number that has a point or an exponent.
#[inline]
pub fn is_float(text: &[u8]) -> bool {
    if let [b'0', b'x' | b'X', digits @ ..] = text {
        return matches!(digits.iter().find(|byte| !byte.is_ascii_hexdigit()), Some(b'.' | b'p' | b'P'));
    }
    let whole = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match text[whole..] {
        [b'.', b'0'..=b'9', ..] => true,
        [b'.', ..] | [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..] => whole > 0,
        _ => false,
    }
}

/// The IEEE 754 formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn bytes(self) -> usize {
        match self {
            Self::Half => 2,
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (8 * self.bytes() - 1)
    }

    /// The bits of positive infinity.
    pub fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    pub fn quiet_nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    /// The bits nearest to `mantissa * 2^exponent`, ties to even.
    fn round(self, mantissa: u128, exponent: i64) -> u64 {
        if mantissa == 0 {
            return 0;
        }
        let fraction_bits = i64::from(self.fraction_bits());
        let bias = (self.infinity() >> fraction_bits) as i64 / 2;
        let top = (exponent + i64::from(mantissa.ilog2())).max(1 - bias);
        if top > bias {
            return self.infinity();
        }
        let kept = match top - fraction_bits - exponent {
            dropped @ ..=0 => mantissa << -dropped,
            dropped @ 1..127 => (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped,
            _ => 0,
        };
        // The mantissa's leading one adds the last unit to the exponent field.
        (((top + bias - 1) as u64) << fraction_bits) + kept as u64
    }
}

/// The bits of a number with an optional sign: decimal, hexadecimal (`0x1.8p1`), `inf` or `nan`.
pub fn float(text: &[u8], precision: Precision) -> Parsed<'_, u64> {
    let (digits, sign) = opt(one_of("+-")).parse(text)?;
    let parsed = match digits {
        [b'i' | b'I', ..] => {
            value(precision.infinity(), alt((tag_no_case("infinity"), tag_no_case("inf")))).parse(digits)
        }
        [b'n' | b'N', ..] => value(precision.quiet_nan(), tag_no_case("nan")).parse(digits),
        [b'0', b'x' | b'X', ..] => hexadecimal_float(digits, precision),
        _ => decimal_float(digits, precision),
    };
    match parsed {
        Ok((rest, bits)) if sign == Some('-') => Ok((rest, bits ^ precision.sign_bit())),
        Ok(parsed) => Ok(parsed),
        Err(_) => Err(nom::Err::Error(SyntaxError::new(text, "expected a floating-point number"))),
    }
}

/// The same for LLVM's dialect, in which a hexadecimal number must have its exponent.
pub fn llvm_float(text: &[u8], precision: Precision) -> Parsed<'_, u64> {
    let (rest, bits) = float(text, precision)?;
    match &text[..text.len() - rest.len()] {
        [b'+' | b'-', b'0', b'x' | b'X', digits @ ..] | [b'0', b'x' | b'X', digits @ ..]
            if !digits.iter().any(|byte| matches!(byte, b'p' | b'P')) =>
        {
            fail(text, "a hexadecimal floating-point number needs an exponent, as in 0x1.8p0")
        }
        _ => Ok((rest, bits)),
    }
}

fn decimal_float(text: &[u8], precision: Precision) -> Parsed<'_, u64> {
    let (rest, digits) = recognize_float(text)?;
    let digits = str::from_utf8(digits).unwrap_or_default();
    let bits = match precision {
        Precision::Half => digits.parse::<f64>().map(|number| half::f16::from_f32(narrowed(number)).to_bits().into()),
        Precision::Single => digits.parse::<f32>().map(|number| number.to_bits().into()),
        Precision::Double => digits.parse::<f64>().map(f64::to_bits),
    };
    bits.map(|bits| (rest, bits)).or_else(|_| fail(text, "expected a floating-point number"))
}

/// A step on the way to 16 bits. Lost bits set the lowest one, so that a value near a tie does not become the tie.
pub fn narrowed(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(toward_zero | 1)
}

fn hexadecimal_float(text: &[u8], precision: Precision) -> Parsed<'_, u64> {
    let (rest, (whole, fraction, power)) = (
        preceded(tag_no_case("0x"), hex_digit0),
        opt(preceded(char('.'), hex_digit0)).map(Option::unwrap_or_default),
        opt(preceded(one_of("pP"), decimal_i32)),
    )
        .parse(text)?;
    if whole.is_empty() && fraction.is_empty() {
        return fail(text, "expected hexadecimal digits");
    }
    let mut exponent = i64::from(power.unwrap_or(0)) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.iter().chain(fraction).filter_map(|&digit| char::from(digit).to_digit(16)) {
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            // Further digits only matter for telling a tie from a value above it.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    Ok((rest, precision.round(mantissa, exponent)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn halves_round_to_even() {
        let cases = [("1.0", 0x3c00), ("65504", 0x7bff), ("65520", 0x7c00), ("6e-8", 1), ("1.00048828125", 0x3c00)];
        for (text, bits) in cases.into_iter().chain([("1.00146484375", 0x3c02), ("-0.0", 0x8000), ("0x1.8p3", 0x4a00)])
        {
            assert_eq!(float(text.as_bytes(), Precision::Half).unwrap().1, bits, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn hexadecimal_floats_round_like_the_processor(mantissa in 0..1u64 << 53, exponent in -220..140) {
            let expected = (mantissa as f64 * 2f64.powi(exponent)) as f32;
            let text = format!("{mantissa:#x}p{exponent}");
            prop_assert_eq!(float(text.as_bytes(), Precision::Single).unwrap().1, u64::from(expected.to_bits()));
        }
    }
}
