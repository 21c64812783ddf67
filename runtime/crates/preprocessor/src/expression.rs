//! C's integer constant expressions. Unsigned arithmetic wraps around, and a signed overflow is an error.

use crate::{Cursor, Error, MAX_DEPTH, Result};

/// A value with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: i128,
    /// 32 or 64.
    pub bits: u32,
    pub is_unsigned: bool,
}

impl Integer {
    /// The value in the first of `int`, `unsigned`, `long` and `unsigned long` that `accepts` and that holds it.
    pub fn with_smallest_type(value: i128, accepts: impl Fn(&Self) -> bool) -> Option<Self> {
        let types = [(32, false), (32, true), (64, false), (64, true)].into_iter();
        types
            .map(|(bits, is_unsigned)| Self { value, bits, is_unsigned })
            .find(|it| accepts(it) && it.wrap(value) == *it)
    }

    /// Converts `value` to this one's type.
    fn wrap(self, value: i128) -> Self {
        let unused_bits = i128::BITS - self.bits;
        let shifted = value << unused_bits;
        Self {
            value: if self.is_unsigned { (shifted as u128 >> unused_bits) as i128 } else { shifted >> unused_bits },
            ..self
        }
    }

    /// C's usual arithmetic conversions.
    fn convert_to_common_type(self, other: Self) -> (Self, Self) {
        let common = if (self.bits, self.is_unsigned) >= (other.bits, other.is_unsigned) { self } else { other };
        (common.wrap(self.value), common.wrap(other.value))
    }
}

/// Where an expression's tokens come from, and what the names in it mean.
pub trait Context<'a> {
    /// The width of `int`.
    const INT_BITS: u32;

    fn get_cursor(&mut self) -> &mut Cursor<'a>;

    /// Reads an operand that is not a number, or fails.
    fn read_named_value(&mut self) -> Result<Integer>;
}

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Reads an expression. `depth` is how deep the caller is nested already.
pub fn evaluate<'a>(context: &mut impl Context<'a>, depth: usize) -> Result<Integer> {
    parse_conditional(context, Nesting { depth, is_evaluated: true })
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    /// Overflow and division by zero are no errors in an operand that `&&`, `||` or `?:` skips.
    is_evaluated: bool,
}

impl Nesting {
    fn enter(self, is_evaluated: bool) -> Self {
        Self { depth: self.depth + 1, is_evaluated: self.is_evaluated && is_evaluated }
    }
}

fn parse_conditional<'a>(context: &mut impl Context<'a>, nesting: Nesting) -> Result<Integer> {
    let condition = parse_binary(context, 0, nesting)?;
    if !context.get_cursor().eat("?") {
        return Ok(condition);
    }
    let is_true = condition.value != 0;
    let if_true = parse_conditional(context, nesting.enter(is_true))?;
    context.get_cursor().expect(":")?;
    let (if_true, if_false) = if_true.convert_to_common_type(parse_conditional(context, nesting.enter(!is_true))?);
    Ok(if is_true { if_true } else { if_false })
}

fn parse_binary<'a, C: Context<'a>>(context: &mut C, loosest_level: usize, nesting: Nesting) -> Result<Integer> {
    let mut left = parse_unary(context, nesting)?;
    loop {
        let (position, operator) = (context.get_cursor().position(), context.get_cursor().peek());
        let level = PRECEDENCE.iter().position(|level| level.contains(&operator));
        let Some(level) = level.filter(|&level| level >= loosest_level) else { return Ok(left) };
        context.get_cursor().take();
        let is_skipped = matches!((operator, left.value != 0), ("&&", false) | ("||", true));
        let right_nesting = Nesting { is_evaluated: nesting.is_evaluated && !is_skipped, ..nesting };
        let right = parse_binary(context, level + 1, right_nesting)?;
        left = match apply_operator(operator, left, right, C::INT_BITS) {
            Some(result) => result,
            None if !nesting.is_evaluated => left,
            None => {
                let message = format!("{} {operator} {} overflows or divides by zero", left.value, right.value);
                return Err(Error::new(position, message));
            }
        };
    }
}

fn apply_operator(operator: &str, left: Integer, right: Integer, int_bits: u32) -> Option<Integer> {
    let boolean = |value: bool| Some(Integer { value: value.into(), bits: int_bits, is_unsigned: false });
    let shift_count = u32::try_from(right.value).ok().filter(|&count| count < left.bits);
    let (common, Integer { value: second, .. }) = left.convert_to_common_type(right);
    let first = common.value;
    let exact = match operator {
        "<<" => return Some(left.wrap(left.value << shift_count?)),
        ">>" => return Some(left.wrap(left.value >> shift_count?)),
        "||" => return boolean(first != 0 || second != 0),
        "&&" => return boolean(first != 0 && second != 0),
        "==" => return boolean(first == second),
        "!=" => return boolean(first != second),
        "<" => return boolean(first < second),
        ">" => return boolean(first > second),
        "<=" => return boolean(first <= second),
        ">=" => return boolean(first >= second),
        "|" => first | second,
        "^" => first ^ second,
        "&" => first & second,
        "+" => first + second,
        "-" => first - second,
        "*" => first.wrapping_mul(second),
        "/" => first.checked_div(second)?,
        _ => first.checked_rem(second)?,
    };
    Some(common.wrap(exact)).filter(|result| result.is_unsigned || result.value == exact)
}

fn parse_unary<'a, C: Context<'a>>(context: &mut C, nesting: Nesting) -> Result<Integer> {
    let cursor = context.get_cursor();
    if nesting.depth > MAX_DEPTH {
        return Err(cursor.error(format!("this is nested more than {MAX_DEPTH} deep")));
    }
    if let Some(number) = parse_literal(cursor.peek(), C::INT_BITS) {
        cursor.take();
        return Ok(number);
    }
    if cursor.eat("(") {
        let value = parse_conditional(context, nesting.enter(true))?;
        return context.get_cursor().expect(")").map(|()| value);
    }
    let operation: fn(Integer) -> Integer = match cursor.peek() {
        "+" => |operand| operand,
        "-" => |operand| operand.wrap(-operand.value),
        "~" => |operand| operand.wrap(!operand.value),
        "!" => |operand| Integer { value: (operand.value == 0).into(), bits: C::INT_BITS, is_unsigned: false },
        _ => return context.read_named_value(),
    };
    cursor.take();
    parse_unary(context, nesting.enter(true)).map(operation)
}

fn parse_literal(text: &str, int_bits: u32) -> Option<Integer> {
    if text.starts_with('\'') {
        let (rest, byte) = gcnkit_syntax::character(text.as_bytes()).ok()?;
        return rest.is_empty().then_some(Integer { value: (byte as i8).into(), bits: int_bits, is_unsigned: false });
    }
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let least_bits = if suffix.contains(['l', 'L']) { 64 } else { int_bits };
    Integer::with_smallest_type(u64::from_str_radix(digits, radix).ok()?.into(), |candidate| {
        let has_allowed_sign = match suffix.contains(['u', 'U']) {
            true => candidate.is_unsigned,
            // A decimal number is unsigned only if no signed type holds it.
            false => !candidate.is_unsigned || radix != 10 || candidate.bits == 64,
        };
        has_allowed_sign && candidate.bits >= least_bits
    })
}
