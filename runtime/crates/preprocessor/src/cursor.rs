//! Steps through tokens, for the parsers that follow the preprocessor.

use crate::{Error, Result, Token, is_identifier};

pub struct Cursor<'a> {
    tokens: &'a [Token],
    pub next: usize,
    /// Where an error at the end of the text is.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], end: usize) -> Self {
        let end = tokens.last().map_or(end, |last| last.position);
        Self { tokens, next: 0, end }
    }

    pub fn is_done(&self) -> bool {
        self.next >= self.tokens.len()
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> &'a str {
        self.tokens.get(self.next + count).map_or("", Token::as_str)
    }

    pub fn position(&self) -> usize {
        self.tokens.get(self.next).map_or(self.end, |token| token.position)
    }

    pub fn take(&mut self) -> &'a str {
        let text = self.peek();
        self.next += 1;
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { Err(self.error(format!("expected '{text}'"))) }
    }

    pub fn identifier(&mut self) -> Option<&'a str> {
        is_identifier(self.peek()).then(|| self.take())
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position(), message)
    }

    /// Steps over one token, or over a bracket and all up to its partner.
    pub fn skip(&mut self) -> Result {
        let (start, mut open) = (self.position(), 0usize);
        loop {
            match self.take() {
                "" => return Err(Error::new(start, "the text ends within this")),
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open = open.saturating_sub(1),
                _ => {}
            }
            if open == 0 {
                return Ok(());
            }
        }
    }
}
