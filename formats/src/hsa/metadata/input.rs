//! Hands text to the YAML parser, which is slower with its own `StrInput` and gives scalars four times the memory.

use saphyr_parser::Input;
use saphyr_parser::input::{is_blank_or_breakz, is_breakz, is_flow};

/// The parser reserves this much for each scalar, so more than it starts with would cost a second allocation.
const LOOKAHEAD: usize = 16;

/// The text that is left.
pub struct Text<'a>(pub &'a str);

impl Text<'_> {
    /// Enough to test for an ASCII character.
    #[inline]
    fn byte(&self, index: usize) -> char {
        self.0.as_bytes().get(index).map_or('\0', |&byte| byte.into())
    }
}

impl Input for Text<'_> {
    #[inline]
    fn lookahead(&mut self, _: usize) {}

    #[inline]
    fn buflen(&self) -> usize {
        LOOKAHEAD
    }

    #[inline]
    fn bufmaxlen(&self) -> usize {
        LOOKAHEAD
    }

    fn raw_read_ch(&mut self) -> char {
        let next = self.peek();
        self.skip();
        next
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        (!is_breakz(self.peek()) && self.peek() != '\u{feff}').then(|| self.raw_read_ch())
    }

    #[inline]
    fn skip(&mut self) {
        let mut characters = self.0.chars();
        characters.next();
        self.0 = characters.as_str();
    }

    fn skip_n(&mut self, count: usize) {
        (0..count).for_each(|_| self.skip());
    }

    #[inline]
    fn peek(&self) -> char {
        self.peek_opt().unwrap_or('\0')
    }

    #[inline]
    fn peek_nth(&self, index: usize) -> char {
        self.0.chars().nth(index).unwrap_or('\0')
    }

    #[inline]
    fn peek_opt(&self) -> Option<char> {
        self.0.chars().next()
    }

    #[inline]
    fn next_is_blank_or_breakz(&self) -> bool {
        is_blank_or_breakz(self.byte(0))
    }

    #[inline]
    fn next_can_be_plain_scalar(&self, in_flow: bool) -> bool {
        let ends_flow = |index| in_flow && is_flow(self.byte(index));
        match self.byte(0) {
            ':' => !is_blank_or_breakz(self.byte(1)) && !ends_flow(1),
            '\u{ef}' => self.peek() != '\u{feff}',
            _ => !ends_flow(0),
        }
    }
}
