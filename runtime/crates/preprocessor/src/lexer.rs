//! Splits C text into lines of tokens.

use std::sync::Arc;

use bstr::ByteSlice;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_till, take_until, take_while1};
use nom::character::complete::{digit1, one_of};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Token {
    pub text: Arc<[u8]>,
    /// A token from a macro's body has the position of the call. See [`crate::SourceFiles::locate`].
    pub position: usize,
    pub has_leading_space: bool,
    /// A macro's name within its own expansion is never expanded.
    pub(crate) is_expansion_disabled: bool,
}

impl Token {
    pub(crate) fn new(text: impl AsRef<[u8]>, position: usize) -> Self {
        Self { text: text.as_ref().into(), position, has_leading_space: false, is_expansion_disabled: false }
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text.as_bytes()
    }

    /// Text that is not UTF-8 becomes one replacement character.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.text).unwrap_or("\u{fffd}")
    }

    pub(crate) fn is_identifier(&self) -> bool {
        self.text.first().is_some_and(|&first| is_word_byte(first) && !first.is_ascii_digit())
    }

    /// What is between the quotes of a string.
    pub(crate) fn get_string_contents(&self) -> Option<&[u8]> {
        self.text.strip_prefix(b"\"")?.strip_suffix(b"\"")
    }
}

type Lexed<'a> = IResult<&'a [u8], &'a [u8], ()>;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The longest come first.
const LONG_PUNCTUATORS: [&str; 23] = [
    "...", "<<=", ">>=", "##", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=",
];

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whitespace and comments, without the end of a line.
fn skip_whitespace(text: &[u8]) -> &[u8] {
    let whitespace = take_while1(|byte| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c));
    let line_comment = recognize((tag("//"), take_till(is_line_end)));
    let block_comment = recognize((tag("/*"), take_until("*/"), tag("*/")));
    let skipped: Lexed =
        recognize(many0_count(alt((whitespace, line_comment, block_comment, tag(BYTE_ORDER_MARK))))).parse(text);
    skipped.map_or(text, |(rest, _)| rest)
}

/// A string or a character that is not closed ends with its line.
fn parse_quoted<'a>(quote: &'static str, stops: &'static str) -> impl Parser<&'a [u8], Output = &'a [u8], Error = ()> {
    let escape = recognize((tag("\\"), take(1usize)));
    recognize((tag(quote), many0_count(alt((is_not(stops), escape))), opt(tag(quote))))
}

fn parse_number(text: &[u8]) -> Lexed<'_> {
    let exponent = recognize((one_of("eEpP"), one_of("+-")));
    let other = nom::combinator::verify(take(1usize), |byte: &[u8]| is_word_byte(byte[0]) || byte == b".");
    recognize((opt(tag(".")), digit1, many0_count(alt((exponent, other))))).parse(text)
}

fn parse_token(text: &[u8]) -> Lexed<'_> {
    let parse_punctuator = |text| {
        let long = LONG_PUNCTUATORS.iter().find(|long| <[u8]>::starts_with(text, long.as_bytes()));
        take(long.map_or(1, |long| long.len())).parse(text)
    };
    let (string, character) = (parse_quoted("\"", "\"\\\n\r"), parse_quoted("'", "'\\\n\r"));
    let non_ascii = take_while1(|byte: u8| !byte.is_ascii());
    alt((parse_number, take_while1(is_word_byte), string, character, non_ascii, parse_punctuator)).parse(text)
}

pub(crate) fn is_single_token(text: &[u8]) -> bool {
    parse_token(text).is_ok_and(|(rest, _)| rest.is_empty())
}

/// A text in which each line that ends in a backslash is joined with the next.
struct SplicedText {
    text: Vec<u8>,
    /// For each splice, its offset in `text` and the number of bytes removed up to there.
    splices: Vec<(usize, usize)>,
}

impl SplicedText {
    fn new(original: &[u8]) -> Self {
        let (mut text, mut splices) = (Vec::with_capacity(original.len()), Vec::new());
        let mut rest = original;
        while let Some((before, after)) = rest.split_once_str("\\") {
            text.extend_from_slice(before);
            // As in clang, whitespace may follow the backslash.
            match after.trim_start_with(|character| matches!(character, ' ' | '\t')) {
                [b'\r', b'\n', next_line @ ..] | [b'\n' | b'\r', next_line @ ..] => {
                    rest = next_line;
                    splices.push((text.len(), original.len() - rest.len() - text.len()));
                }
                _ => {
                    text.push(b'\\');
                    rest = after;
                }
            }
        }
        text.extend_from_slice(rest);
        Self { text, splices }
    }

    fn get_original_offset(&self, offset: usize) -> usize {
        let earlier_count = self.splices.partition_point(|splice| splice.0 <= offset);
        offset + self.splices[..earlier_count].last().map_or(0, |splice| splice.1)
    }
}

/// The tokens of each line that has any.
pub(crate) fn lex_lines(text: &[u8], start_position: usize) -> Result<Vec<Vec<Token>>> {
    if let Some(message) = gcnkit_syntax::describe_wide_encoding(text) {
        return Err(Error::new(start_position, message));
    }
    let spliced = SplicedText::new(text);
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    let mut rest = &spliced.text[..];
    loop {
        let token_start = skip_whitespace(rest);
        let position = start_position + spliced.get_original_offset(spliced.text.len() - token_start.len());
        if token_start.starts_with(b"/*") {
            return Err(Error::new(position, "this comment has no closing */"));
        }
        let has_leading_space = token_start.len() < rest.len() || line.is_empty();
        match parse_token(token_start) {
            Ok((after, b"\n" | b"\r")) => {
                lines.extend((!line.is_empty()).then(|| std::mem::take(&mut line)));
                rest = after;
            }
            Ok((after, text)) => {
                line.push(Token { has_leading_space, ..Token::new(text, position) });
                rest = after;
            }
            Err(_) => break,
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    Ok(lines)
}

/// The tokens as text, with one space wherever there was whitespace between them.
pub(crate) fn join_tokens(tokens: &[Token]) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        text.extend((token.has_leading_space && !text.is_empty()).then_some(b' '));
        text.extend_from_slice(&token.text);
    }
    text
}
