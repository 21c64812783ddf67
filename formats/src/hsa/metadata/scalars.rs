//! The type that LLVM reads from a scalar's text. Quotes make no difference to it; only a tag does.

use rmpv::Value;

/// Which words are booleans where the schema does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Booleans {
    /// `true` and `false`, as in LLVM 22.
    Strict,
    /// Also `yes`, `N`, `Off` and the rest of YAML 1.1, as in LLVM 14.
    Loose,
}

/// The value of a scalar with no tag, unless it is a string.
pub fn implied(text: &str, booleans: Booleans) -> Option<Value> {
    // Most are keys.
    if matches!(text.as_bytes(), [b'.', b'a'..=b'z', ..]) {
        return None;
    }
    integer(text).or_else(|| boolean(text, booleans)).or_else(|| float(text))
}

pub fn tagged(text: &str, tag: &str) -> Option<Value> {
    match tag {
        "!int" => integer(text),
        "!bool" => boolean(text, Booleans::Loose),
        "!float" => float(text),
        "!nil" => Some(Value::Nil),
        _ => Some(Value::from(text)),
    }
}

pub fn integer(text: &str) -> Option<Value> {
    match text.strip_prefix('-') {
        Some(magnitude) => 0i64.checked_sub_unsigned(unsigned(magnitude)?).map(Value::from),
        None => unsigned(text).map(Value::from),
    }
}

pub fn unsigned(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    };
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

pub fn boolean(text: &str, booleans: Booleans) -> Option<Value> {
    let loose = booleans == Booleans::Loose;
    match text {
        "true" => Some(true),
        "false" => Some(false),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "True" | "TRUE" if loose => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "False" | "FALSE" if loose => Some(false),
        _ => None,
    }
    .map(Value::from)
}

/// LLVM stores a number in single precision whenever it is in the normal range of one, at whatever loss.
fn float(text: &str) -> Option<Value> {
    let number: f64 = text.trim_ascii_start().parse().ok()?;
    let single = (f64::from(f32::MIN_POSITIVE)..=f64::from(f32::MAX)).contains(&number.abs());
    Some(if single { Value::F32(number as f32) } else { Value::F64(number) })
}
