//! Users' names and strings as a listing writes them, so that they are read back the same.

use std::io::Write as _;

use crate::syntax::is_name_byte;

/// Appends text with C's escapes, and ends it before it is `limit` long. Returns how many bytes of `text` that covers.
pub(super) fn escape(text: &[u8], limit: usize, out: &mut Vec<u8>) -> usize {
    let limit = out.len().saturating_add(limit);
    let mut is_after_short_octal = false;
    for (taken, &byte) in text.iter().enumerate() {
        let before = out.len();
        let is_octal = !matches!(byte, 7..=13 | b' '..=b'~') || is_after_short_octal && matches!(byte, b'0'..=b'7');
        match byte {
            _ if is_octal => _ = write!(out, "\\{byte:o}"),
            7..=13 => out.extend([b'\\', b"abtnvfr"[usize::from(byte) - 7]]),
            b'"' | b'\'' | b'\\' => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
        is_after_short_octal = is_octal && byte < 0o100;
        if out.len() >= limit {
            out.truncate(before);
            return taken;
        }
    }
    text.len()
}

pub fn put_escaped(text: &[u8], out: &mut Vec<u8>) {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\'' | b'\\');
    if text.iter().all(is_plain) { out.extend(text) } else { _ = escape(text, usize::MAX, out) }
}

pub fn put_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    put_escaped(text, out);
    out.push(b'"');
}

/// A name as it is, or in quotes if it would not be read back as one.
pub fn put_identifier(name: &[u8], out: &mut Vec<u8>) {
    if is_identifier(name) { put_escaped(name, out) } else { put_quoted(name, out) }
}

fn spelled(text: &[u8], put: fn(&[u8], &mut Vec<u8>)) -> String {
    let mut out = Vec::with_capacity(text.len() + 2);
    put(text, &mut out);
    // Escapes leave only ASCII.
    String::from_utf8(out).unwrap_or_default()
}

pub fn escaped(text: &[u8]) -> String {
    spelled(text, put_escaped)
}

pub fn quoted(text: &[u8]) -> String {
    spelled(text, put_quoted)
}

pub fn identifier(name: &[u8]) -> String {
    spelled(name, put_identifier)
}

/// Whether a name can be written without quotes.
pub fn is_identifier(name: &[u8]) -> bool {
    name.iter().all(|&byte| is_name_byte(byte)) && name.first().is_some_and(|first| !first.is_ascii_digit())
}
