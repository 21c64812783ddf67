//! A cursor over the operands of a directive.

use std::borrow::Cow;

use super::{Parsed, SyntaxError, name, skip_blanks, split_word, string};

/// What is left of a statement. Blanks are skipped after each token.
#[derive(Clone, Copy, Debug)]
pub struct Operands<'a> {
    pub rest: &'a [u8],
}

impl<'a> Operands<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: skip_blanks(text) }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// Whether the next operand of a list is left out.
    pub fn is_omitted(&self) -> bool {
        matches!(self.peek(), None | Some(b','))
    }

    /// An error at the cursor.
    pub fn error(&self, message: impl Into<Cow<'static, str>>) -> SyntaxError {
        SyntaxError::new(self.rest, message)
    }

    #[inline]
    pub fn parse<T>(&mut self, parser: impl FnOnce(&'a [u8]) -> Parsed<'a, T>) -> Result<T, SyntaxError> {
        let (rest, parsed) = parser(self.rest)?;
        self.rest = skip_blanks(rest);
        Ok(parsed)
    }

    /// Steps over `byte` if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.rest = skip_blanks(&self.rest[1..]);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), SyntaxError> {
        if self.eat(byte) { Ok(()) } else { Err(self.error(format!("expected '{}'", char::from(byte)))) }
    }

    #[inline]
    pub fn comma(&mut self) -> Result<(), SyntaxError> {
        self.expect(b',')
    }

    /// Refuses anything that is left.
    #[inline]
    pub fn end(&self) -> Result<(), SyntaxError> {
        if self.is_empty() { Ok(()) } else { Err(self.error("expected the end of the statement")) }
    }

    /// A symbol's name, bare or in double quotes.
    pub fn name(&mut self) -> Result<Cow<'a, [u8]>, SyntaxError> {
        self.parse(name)
    }

    /// A bare name, or one in double quotes with the escapes of a string.
    pub fn name_or_string(&mut self) -> Result<Cow<'a, [u8]>, SyntaxError> {
        if self.peek() == Some(b'"') { self.string().map(Cow::Owned) } else { self.name() }
    }

    /// Letters, digits, `_`, `.` and `$`; empty if there are none.
    pub fn word(&mut self) -> &'a [u8] {
        let (word, rest) = split_word(self.rest);
        self.rest = skip_blanks(rest);
        word
    }

    /// Steps over `word` if it comes next, in any letter case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word().eq_ignore_ascii_case(word.as_bytes());
        if found {
            *self = ahead;
        }
        found
    }

    /// Everything up to the next comma or blank.
    pub fn token(&mut self) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| byte == b',' || super::is_blank(byte));
        let (token, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = skip_blanks(rest);
        token
    }

    pub fn string(&mut self) -> Result<Vec<u8>, SyntaxError> {
        self.parse(string)
    }

    pub fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    /// Calls `item` for each operand of a list with commas, which may be empty and ends the statement.
    #[inline]
    pub fn each(&mut self, mut item: impl FnMut(&mut Self) -> Result<(), SyntaxError>) -> Result<(), SyntaxError> {
        if self.is_empty() {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.is_empty() {
                return Ok(());
            }
            self.comma()?;
        }
    }
}
