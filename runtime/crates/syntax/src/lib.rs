//! What every parser shares: the error type and the smallest tokens.
//!
//! Source text is bytes, so that comments and strings may be in any encoding.

pub mod eight_bytes;
mod encoding;
mod includes;
mod numbers;
mod operands;
mod output;
mod tokens;

use std::borrow::Cow;

use bstr::ByteSlice;
use nom::error::{ErrorKind, ParseError};

pub use encoding::{describe_unexpected_character, describe_wide_encoding};
pub use includes::Includes;
pub use numbers::{Precision, decimal, float, integer, is_float, leading_integer, llvm_float, narrowed, wide_integer};
pub use operands::Operands;
pub use output::{hex_digits, put_decimal, put_hex, put_integer, put_start};
pub use tokens::{
    character, is_blank, is_name_byte, name, quoted, skip_blanks, split_word, string, trim_blanks, trim_end,
};

/// The two languages that people write. The same text can mean different bytes in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Llvm,
    Clrx,
}

pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, SyntaxError>;

/// A mistake within one statement.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// How many bytes of the statement follow the mistake's position.
    pub remaining: usize,
    pub message: Cow<'static, str>,
}

impl SyntaxError {
    /// An error at the start of `rest`, which runs to the end of the statement.
    pub fn new(rest: &[u8], message: impl Into<Cow<'static, str>>) -> Self {
        Self { remaining: rest.len(), message: message.into() }
    }

    /// An error about the statement as a whole.
    pub fn statement(message: impl Into<Cow<'static, str>>) -> Self {
        Self { remaining: usize::MAX, message: message.into() }
    }
}

impl ParseError<&[u8]> for SyntaxError {
    fn from_error_kind(rest: &[u8], _: ErrorKind) -> Self {
        Self::new(rest, "unexpected text")
    }

    fn append(_: &[u8], _: ErrorKind, inner: Self) -> Self {
        inner
    }
}

impl From<nom::Err<SyntaxError>> for SyntaxError {
    fn from(error: nom::Err<SyntaxError>) -> Self {
        match error {
            nom::Err::Error(error) | nom::Err::Failure(error) => error,
            nom::Err::Incomplete(_) => Self::new(&[], "the statement ends too early"),
        }
    }
}

/// Ends parsing with an error at the start of `rest`; no alternative is tried after it.
pub fn fail<T>(rest: &[u8], message: impl Into<Cow<'static, str>>) -> Result<T, nom::Err<SyntaxError>> {
    Err(nom::Err::Failure(SyntaxError::new(rest, message)))
}

/// A user's text as a message quotes it, cut short if it is very long.
pub fn shown(text: &[u8]) -> String {
    const LONGEST: usize = 200;
    match text.get(..LONGEST) {
        Some(start) => format!("'{}...'", start.as_bstr()),
        None => format!("'{}'", text.as_bstr()),
    }
}
