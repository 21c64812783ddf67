//! Blanks, names, strings and characters.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_while_m_n, take_while1};
use nom::character::complete::char;
use nom::combinator::map_opt;
use nom::number::complete::u8 as any_byte;
use nom::sequence::preceded;

use super::{Parsed, SyntaxError, fail};

const NAME: u8 = 1;
const BLANK: u8 = 2;

const KINDS: &[u8; 256] = &{
    let mut table = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'.' | b'$' => NAME,
            b' ' | b'\t' | b'\r' | 0x0b | 0x0c => BLANK,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    KINDS[usize::from(byte)] == NAME
}

#[inline(always)]
pub fn is_blank(byte: u8) -> bool {
    KINDS[usize::from(byte)] == BLANK
}

/// No blank and one blank are by far the most common, and cost no loop.
#[inline(always)]
pub fn skip_blanks(text: &[u8]) -> &[u8] {
    match text {
        [] | [b'!'..=u8::MAX, ..] => text,
        [b' ' | b'\t', b'!'..=u8::MAX, ..] => &text[1..],
        _ => skip_many_blanks(text),
    }
}

#[inline(never)]
fn skip_many_blanks(mut text: &[u8]) -> &[u8] {
    // Indentation goes eight spaces at a time.
    let spaces = |chunk: &[u8; 8]| (u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() / 8;
    loop {
        text = &text[text.first_chunk().map_or(0, spaces) as usize..];
        match text {
            [first, rest @ ..] if is_blank(*first) => text = rest,
            _ => return text,
        }
    }
}

#[inline]
pub fn trim_blanks(text: &[u8]) -> &[u8] {
    trim_end(skip_blanks(text))
}

#[inline(always)]
pub fn trim_end(text: &[u8]) -> &[u8] {
    if let [.., b'!'..=u8::MAX] = text { text } else { trim_many_blanks(text) }
}

#[inline(never)]
fn trim_many_blanks(mut text: &[u8]) -> &[u8] {
    // Comments are often lined up far to the right.
    while let Some(shorter) = text.strip_suffix(&[b' '; 8]) {
        text = shorter;
    }
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

/// The bytes at the start of `text` that a name may hold, and the rest.
#[inline(always)]
pub fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(word_length(text))
}

#[inline(never)]
fn word_length(text: &[u8]) -> usize {
    let end_in = |bytes: &[u8]| bytes.iter().position(|&byte| !is_name_byte(byte));
    // A block of known size needs no test for the end of the text between its bytes.
    let mut length = 0;
    while let Some(block) = text[length..].first_chunk::<8>() {
        if let Some(end) = end_in(block) {
            return length + end;
        }
        length += block.len();
    }
    end_in(&text[length..]).map_or(text.len(), |end| length + end)
}

/// A symbol's name, bare or in double quotes.
pub fn name(text: &[u8]) -> Parsed<'_, Cow<'_, [u8]>> {
    match split_word(text) {
        ([], [b'"', ..]) => quoted(text).map(|(rest, inner)| (rest, unescaped_name(inner))),
        ([] | [b'0'..=b'9', ..], _) => Err(nom::Err::Error(SyntaxError::new(text, "expected a name"))),
        (word, rest) => Ok((rest, word.into())),
    }
}

/// In a name, a backslash only protects a quote or another backslash.
fn unescaped_name(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let mut name = Vec::new();
    while let [b'\\', byte @ (b'\\' | b'"'), rest @ ..] | [byte, rest @ ..] = text {
        name.push(*byte);
        text = rest;
    }
    name.into()
}

/// The text between double quotes, with its escapes as they are written.
pub fn quoted(text: &[u8]) -> Parsed<'_, &[u8]> {
    let [b'"', inner @ ..] = text else {
        return Err(nom::Err::Error(SyntaxError::new(text, "expected a string in double quotes")));
    };
    let mut length = 0;
    loop {
        match inner.get(length..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)).map(|more| length + more) {
            Some(end) if inner[end] == b'"' => return Ok((&inner[end + 1..], &inner[..end])),
            Some(escape) => length = escape + 2,
            None => return fail(text, "this string has no closing quote"),
        }
    }
}

/// The bytes that a string in double quotes stands for.
pub fn string(text: &[u8]) -> Parsed<'_, Vec<u8>> {
    let (after, inner) = quoted(text)?;
    let mut bytes = Vec::with_capacity(inner.len() + 1);
    let mut rest = &text[1..];
    loop {
        let unread = &rest[..rest.len() - after.len() - 1];
        let Some(escape) = memchr::memchr(b'\\', unread) else {
            bytes.extend_from_slice(unread);
            return Ok((after, bytes));
        };
        bytes.extend_from_slice(&unread[..escape]);
        let byte;
        (rest, byte) = string_byte(&rest[escape..])?;
        bytes.push(byte);
    }
}

/// One byte in single quotes.
pub fn character(text: &[u8]) -> Parsed<'_, u8> {
    match preceded(char('\''), string_byte).parse(text) {
        Ok(([b'\'', rest @ ..], byte)) => Ok((rest, byte)),
        _ => fail(text, "expected one character between single quotes"),
    }
}

fn string_byte(text: &[u8]) -> Parsed<'_, u8> {
    let [b'\\', escape @ ..] = text else { return any_byte(text) };
    let digits = |digits: &[u8], radix| {
        digits.iter().fold(0u32, |sum, &digit| sum.wrapping_mul(radix) + char::from(digit).to_digit(radix).unwrap_or(0))
    };
    let is_octal = |byte| matches!(byte, b'0'..=b'7');
    let octal = map_opt(take_while_m_n(1, 3, is_octal), |text| u8::try_from(digits(text, 8)).ok());
    let hexadecimal = preceded(alt((char('x'), char('X'))), take_while1(|byte: u8| byte.is_ascii_hexdigit()));
    let letter = map_opt(any_byte, |letter| match letter {
        b'a' => Some(7),
        b'b' => Some(8),
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        b'v' => Some(11),
        b'f' => Some(12),
        b'r' => Some(b'\r'),
        b'x' | b'0'..=b'7' => None,
        other => Some(other),
    });
    let parsed: Parsed<u8> = alt((octal, hexadecimal.map(|text| digits(text, 16) as u8), letter)).parse(escape);
    parsed.or_else(|_| fail(text, "this escape does not stand for a byte"))
}
