//! Values to YAML, laid out as LLVM does, because code object v2 stores that very text.

use std::fmt::Write;

use rmpv::Value;

use super::scalars::{self, Booleans};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// The note of code object v2.
    Note,
    /// For a source: a string is tagged if it looks like anything else, and is safe from the assembler's comments.
    Source,
}

/// Values line up after keys that are shorter than this.
const KEY_WIDTH: usize = 16;

/// A whole document, from `---` to `...`.
pub fn to_yaml(value: &Value, flavour: Flavour) -> String {
    let mut printer = Printer { out: "---\n".to_owned(), flavour };
    printer.item(value, 0);
    printer.out + "...\n"
}

struct Printer {
    out: String,
    flavour: Flavour,
}

/// Whether a value takes lines of its own.
fn is_block(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.iter().all(Value::is_number),
        Value::Map(entries) => !entries.is_empty(),
        _ => false,
    }
}

impl Printer {
    /// Prints a value whose first line is already indented.
    fn item(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Array(items) if is_block(value) => {
                for (index, item) in items.iter().enumerate() {
                    self.pad(if index == 0 { 0 } else { indent });
                    self.out.push_str("- ");
                    self.item(item, indent + 2);
                }
            }
            Value::Map(entries) if is_block(value) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    self.pad(if index == 0 { 0 } else { indent });
                    self.entry(key, value, indent);
                }
            }
            _ => {
                self.inline(value);
                self.out.push('\n');
            }
        }
    }

    fn entry(&mut self, key: &Value, value: &Value, indent: usize) {
        let start = self.out.len();
        self.inline(key);
        let width = self.out.len() - start;
        self.out.push(':');
        if is_block(value) {
            self.out.push('\n');
            self.pad(indent + 2);
        } else {
            self.pad(KEY_WIDTH.saturating_sub(width).max(1));
        }
        self.item(value, indent + 2);
    }

    fn pad(&mut self, count: usize) {
        const BLANKS: &str = "                ";
        (0..count / BLANKS.len()).for_each(|_| self.out.push_str(BLANKS));
        self.out.push_str(&BLANKS[..count % BLANKS.len()]);
    }

    fn inline(&mut self, value: &Value) {
        match value {
            Value::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    self.out.push_str(if index == 0 { "[ " } else { ", " });
                    self.inline(item);
                }
                self.out.push_str(" ]");
            }
            Value::String(text) => self.string(text.as_str().unwrap_or_default()),
            Value::Nil => self.out.push_str("!nil ~"),
            Value::F32(number) => _ = write!(self.out, "{number:?}"),
            Value::F64(number) => _ = write!(self.out, "{number:?}"),
            _ => _ = write!(self.out, "{value}"),
        }
    }

    fn string(&mut self, text: &str) {
        let source = self.flavour == Flavour::Source;
        if source && scalars::implied(text, Booleans::Loose).is_some() {
            self.out.push_str("!str ");
        }
        // LLVM's assembler knows no single quotes, so they hide nothing from it.
        let confuses_assembler = || text.chars().count() < 2 || text.contains([';', '/', '"', '\'', '\t', '#']);
        let is_unprintable = || text.chars().any(|letter| !letter.is_ascii() || letter.is_control() && letter != '\t');
        if is_plain(text) && !(source && text.contains('\t')) {
            self.out.push_str(text);
        } else if is_unprintable() || source && confuses_assembler() {
            self.double_quoted(text);
        } else {
            let _ = write!(self.out, "'{}'", text.replace('\'', "''"));
        }
    }

    fn double_quoted(&mut self, text: &str) {
        const ESCAPED: [char; 15] = [
            '\\', '"', '\0', '\x07', '\x08', '\t', '\n', '\x0b', '\x0c', '\r', '\x1b', '\u{85}', '\u{a0}', '\u{2028}',
            '\u{2029}',
        ];
        const ESCAPES: &[u8; 15] = b"\\\"0abtnvfreN_LP";
        self.out.push('"');
        for letter in text.chars() {
            let _ = match ESCAPED.iter().position(|&escaped| escaped == letter) {
                Some(index) => write!(self.out, "\\{}", char::from(ESCAPES[index])),
                None if letter.is_control() && (letter != '\x7f' || self.flavour == Flavour::Source) => {
                    write!(self.out, "\\x{:02X}", u32::from(letter))
                }
                None => self.out.write_char(letter),
            };
        }
        self.out.push('"');
    }
}

/// Whether LLVM writes a string without quotes.
fn is_plain(text: &str) -> bool {
    const RESERVED: [&str; 15] = [
        "null", "Null", "NULL", "true", "True", "TRUE", "false", "False", "FALSE", ".nan", ".NaN", ".NAN", ".inf",
        ".Inf", ".INF",
    ];
    let is_safe =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'^' | b'.' | b',' | b' ' | b'\t');
    let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && (text.parse::<f64>().is_ok() || !text.starts_with("0b") && scalars::unsigned(text).is_some());
    let has_clean_ends = !text.is_empty() && text.trim_ascii() == text && !text.starts_with(['-', ',']);
    has_clean_ends && text.bytes().all(is_safe) && !is_number && !RESERVED.contains(&text)
}
