//! A position in the operands of a statement, and the tokens there.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::RangeInclusive;

use gcnkit_isa::instructions::InstructionSet;
use nom::Parser;

use crate::{Expressions, Misfit, Value};
use gcnkit_isa::Target;
use gcnkit_syntax::{SyntaxError, leading_integer, skip_blanks, split_word};

/// The text does not fit. The reader has the reason, if it was asked to explain.
pub struct Refused;

pub type Result<T, E = Refused> = std::result::Result<T, E>;

pub struct Reader<'a, 'r> {
    pub target: &'r Target,
    pub set: &'static InstructionSet,
    /// Never starts with a blank.
    pub rest: &'a [u8],
    /// The last bytes of the text, with zeros ahead of a short one.
    tail: [u8; 8],
    /// Most errors only send the parser on to the next form, so they are put into words on request.
    explains: bool,
    /// Each operand and modifier fitted, and only their combination did not.
    pub has_all_operands: bool,
    /// The first error since the reader was last on its way.
    reason: OnceCell<SyntaxError>,
    pub expressions: &'r mut dyn Expressions,
}

#[cold]
pub fn outside_range(value: i64, range: RangeInclusive<i64>) -> String {
    match range.into_inner() {
        (min, max) if min == max => format!("{value} is not allowed here, only {min}"),
        (min, max) => format!("{value} is outside the range {min} to {max}"),
    }
}

impl<'a, 'r> Reader<'a, 'r> {
    #[inline(always)]
    pub fn new(target: &'r Target, text: &'a [u8], expressions: &'r mut dyn Expressions) -> Self {
        let (set, rest) = (target.instruction_set, skip_blanks(text));
        let short = || text.iter().fold(0, |tail: u64, &byte| tail >> 8 | u64::from(byte) << 56).to_le_bytes();
        let tail = text.last_chunk().copied().unwrap_or_else(short);
        Self { target, set, rest, tail, explains: false, has_all_operands: false, reason: OnceCell::new(), expressions }
    }

    /// Runs `read`, and puts its error into words.
    pub fn explaining<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T, SyntaxError> {
        self.explains = true;
        read(self)
            .map_err(|Refused| self.reason.take().unwrap_or_else(|| SyntaxError::new(self.rest, "unexpected text")))
    }

    /// Drops the errors of alternatives, once a later one has fitted.
    #[inline]
    pub fn forgive(&mut self) {
        if self.explains {
            self.reason.take();
        }
    }

    #[inline(always)]
    pub fn advance_to(&mut self, rest: &'a [u8]) {
        self.rest = skip_blanks(rest);
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// The next eight bytes as one number, with zeros past the end. Nothing at the end.
    #[inline(always)]
    pub fn next_bytes(&self) -> Option<u64> {
        let bytes = u64::from_le_bytes(*self.rest.first_chunk().unwrap_or(&self.tail));
        bytes.checked_shr(8 * self.tail.len().saturating_sub(self.rest.len()) as u32)
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance_to(&self.rest[1..]);
        }
        found
    }

    /// The same as `eat(b',')`, and quicker with the usual one blank.
    #[inline(always)]
    pub fn comma(&mut self) -> bool {
        if let [b',', b' ', b'!'..=u8::MAX, ..] = self.rest {
            self.rest = &self.rest[2..];
            return true;
        }
        self.eat(b',')
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.error(self.rest, || format!("expected '{}'", char::from(byte)))) }
    }

    /// Runs a nom parser, and goes on after it if it matches.
    #[inline]
    pub fn attempt<T>(&mut self, mut parser: impl Parser<&'a [u8], Output = T, Error = ()>) -> Option<T> {
        let (rest, output) = parser.parse_complete(self.rest).ok()?;
        self.advance_to(rest);
        Some(output)
    }

    /// The name or number that comes next, which may be empty.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        split_word(self.rest).0
    }

    #[inline]
    pub fn skip(&mut self, word: &[u8]) {
        self.advance_to(&self.rest[word.len()..]);
    }

    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.skip(word);
        word
    }

    /// What follows `prefix`, if that comes next.
    #[inline(always)]
    pub fn after(&self, prefix: &[u8]) -> Option<&'a [u8]> {
        let (written, rest) = self.rest.split_at_checked(prefix.len())?;
        self.set.same_word(prefix, written).then_some(rest)
    }

    /// Consumes `name(`.
    #[inline(always)]
    pub fn eat_call(&mut self, name: &[u8]) -> bool {
        let inside = self.after(name).and_then(|rest| rest.trim_ascii_start().strip_prefix(b"("));
        inside.map(|rest| self.advance_to(rest)).is_some()
    }

    /// An expression, or only its first term.
    #[inline(always)]
    pub fn value(&mut self, only_term: bool) -> Result<Value> {
        match self.lone_integer() {
            Some(value) => Ok(Value::Known(value)),
            None => self.expression(only_term),
        }
    }

    /// Consumes an integer that no operator follows. Those need no symbols, and are most of what operands hold.
    #[inline(always)]
    pub fn lone_integer(&mut self) -> Option<i64> {
        let (is_negative, digits) = self.rest.strip_prefix(b"-").map_or((false, self.rest), |digits| (true, digits));
        let (after, number) = leading_integer(digits)?;
        self.rest = match after {
            [] | [b',' | b':' | b']' | b')', ..] => after,
            [b' ', b'a'..=b'z', ..] => &after[1..],
            _ => return None,
        };
        Some(if is_negative { number.wrapping_neg() } else { number } as i64)
    }

    #[inline(always)]
    fn expression(&mut self, only_term: bool) -> Result<Value> {
        let mut rest = self.rest;
        let value = if only_term { self.expressions.term(&mut rest) } else { self.expressions.expression(&mut rest) };
        let value = value.map_err(|error| self.refuse(*error))?;
        self.advance_to(rest);
        Ok(value)
    }

    /// An expression whose value is known, and lies in a range.
    #[inline(always)]
    pub fn integer(&mut self, min: i64, max: i64) -> Result<i64> {
        let start = self.rest;
        match self.value(false)? {
            Value::Known(value) => self.within(start, value, min..=max),
            Value::Later(later) => {
                let value = self.expressions.known(later).ok_or_else(|| self.misfit(start, Misfit::NotConstant))?;
                self.within(start, value, min..=max)
            }
        }
    }

    /// Checks the value of the expression at `start`.
    #[inline(always)]
    pub fn within(&self, start: &[u8], value: i64, range: RangeInclusive<i64>) -> Result<i64> {
        if range.contains(&value) { Ok(value) } else { Err(self.error(start, || outside_range(value, range))) }
    }

    #[inline(always)]
    pub fn up_to(&mut self, max: u32) -> Result<u32> {
        Ok(self.integer(0, max.into())? as u32)
    }

    #[cold]
    pub fn refuse(&self, error: impl Into<SyntaxError>) -> Refused {
        if self.explains {
            self.reason.get_or_init(|| error.into());
        }
        Refused
    }

    #[cold]
    pub fn error<M: Into<Cow<'static, str>>>(&self, at: &[u8], message: impl FnOnce() -> M) -> Refused {
        if self.explains { self.refuse(SyntaxError::new(at, message())) } else { Refused }
    }

    #[cold]
    pub fn misfit(&self, at: &[u8], misfit: Misfit) -> Refused {
        self.error(at, || misfit.to_string())
    }
}
