//! Makes standard YAML, line for line, of what LLVM accepts in a source.
//!
//! That has the assembler's comments, and tabs as indentation. Within brackets, lines may start anywhere, the comma
//! after a closing bracket may be missing, and a list may be written with dashes.

/// Keeps the output linear in the input.
const MAX_INDENT: usize = 128;

pub fn tidy(source: &[u8]) -> Vec<u8> {
    let mut tidier = Tidier { out: Vec::with_capacity(source.len()), ..Tidier::default() };
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', source).chain([source.len()]) {
        tidier.line(&source[start..end]);
        start = end + 1;
    }
    tidier.out
}

fn is_significant(byte: u8) -> bool {
    !matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b' ')
}

#[derive(Default)]
struct Tidier {
    out: Vec<u8>,
    /// For each open bracket, whether a list with dashes is open in it.
    brackets: Vec<bool>,
    /// Where the outermost open bracket or quote stands.
    column: usize,
    quote: Option<u8>,
    /// A value may start here, so that a quote or a bracket is not just a letter of one.
    at_value: bool,
    after_bracket: bool,
}

impl Tidier {
    fn line(&mut self, line: &[u8]) {
        let mut text = line.trim_ascii();
        let is_outside = self.brackets.is_empty() && self.quote.is_none();
        let indent =
            if is_outside { line.len() - line.trim_ascii_start().len() } else { self.column.min(MAX_INDENT) + 1 };
        self.out.resize(self.out.len() + if text.is_empty() { 0 } else { indent }, b' ');
        if is_outside {
            self.at_value = true;
        } else if self.quote.is_none() {
            text = self.separate(text);
        }
        self.copy(text, indent);
        self.out.push(b'\n');
    }

    /// Starts a line within brackets, and returns what is left of it.
    fn separate<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        match (text, self.brackets.last_mut()) {
            ([b'-', rest @ ..], Some(has_dashes)) if rest.first().is_none_or(u8::is_ascii_whitespace) => {
                self.out.push(if std::mem::replace(has_dashes, true) { b',' } else { b'[' });
                self.at_value = true;
                return rest;
            }
            ([first, ..], _) if self.after_bracket && !b",]}#;/".contains(first) => {
                self.end_dashes();
                self.out.extend(b", ");
            }
            _ => {}
        }
        text
    }

    fn end_dashes(&mut self) {
        if self.brackets.last_mut().is_some_and(std::mem::take) {
            self.out.push(b']');
        }
    }

    /// Copies a line up to its comment.
    fn copy(&mut self, text: &[u8], indent: usize) {
        let mut in_tag = false;
        let mut is_escaped = false;
        let mut at = 0;
        while let Some(mut byte) = text.get(at).copied() {
            let next = text.get(at + 1).copied();
            if self.brackets.is_empty() && self.quote.is_none() {
                self.column = indent + at;
            }
            match (self.quote, byte) {
                _ if is_escaped => is_escaped = false,
                (Some(b'"'), b'\\') => is_escaped = true,
                (Some(b'\''), b'\'') if next == Some(b'\'') => is_escaped = true,
                (Some(quote), _) => self.quote = self.quote.filter(|_| byte != quote),
                (None, b';') => return,
                (None, b'/') if next == Some(b'/') => return,
                (None, b'#') if text[..at].last().is_none_or(u8::is_ascii_whitespace) => return,
                (None, b' ' | b'\t') if self.at_value => (byte, in_tag) = (b' ', false),
                (None, b'!') if self.at_value => in_tag = true,
                (None, _) if in_tag || byte.is_ascii_whitespace() => {}
                (None, _) => self.note(byte, next.is_none_or(|next| next.is_ascii_whitespace())),
            }
            self.out.push(byte);
            at += 1;
            // Once a value has begun, letters and blanks change nothing.
            if !self.at_value && !self.after_bracket && !is_escaped {
                let word = text[at..].iter().take_while(|byte| !is_significant(**byte)).count();
                self.out.extend(&text[at..at + word]);
                at += word;
            }
        }
    }

    /// Follows the structure past a byte that is outside quotes.
    fn note(&mut self, byte: u8, before_blank: bool) {
        self.after_bracket = matches!(byte, b']' | b'}');
        match byte {
            b'"' | b'\'' if self.at_value => (self.quote, self.at_value) = (Some(byte), false),
            b'[' | b'{' if self.at_value => self.brackets.push(false),
            b']' | b'}' => {
                self.end_dashes();
                self.brackets.pop();
            }
            b',' => {
                self.end_dashes();
                self.at_value = !self.brackets.is_empty();
            }
            b':' => self.at_value = before_blank,
            b'-' => self.at_value &= before_blank,
            _ => self.at_value = false,
        }
    }
}
