//! Reads the places of fields: `"0..3 14..15"` is six bits, lowest first.
//!
//! `-` skips a bit of the value, and `!55` is a bit that is stored inverted.

use super::model::{Field, Piece, Words};
use crate::{Error, Files};

const WORD_BITS: u32 = u32::BITS;

/// A field, and the bits of its value that are stored inverted.
pub fn inverted_field<'a>(files: &Files, ranges: impl Iterator<Item = &'a str>) -> Result<(Field, u32), Error> {
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut shift, mut holds, mut inverted) = (0, 0, 0);
    for range in ranges {
        if range == "-" {
            shift += 1;
            continue;
        }
        let (low, high) = bounds(files, range)?;
        if shift + high - low >= WORD_BITS {
            return Err(files.error(range, "a field holds at most 32 bits"));
        }
        let ones = u32::MAX >> (WORD_BITS - 1 - (high - low));
        let (word, low) = ((low / WORD_BITS) as u8, low % WORD_BITS);
        let piece = Piece { mask: ones << low, word, turn: (low.wrapping_sub(shift) % WORD_BITS) as u8 };
        match pieces.last_mut() {
            Some(last) if continues(*last, piece) => last.mask |= piece.mask,
            _ => pieces.push(piece),
        }
        if pieces.len() > Field::default().pieces.len() {
            return Err(files.error(range, "a field has at most three pieces"));
        }
        holds |= ones << shift;
        inverted |= if range.starts_with('!') { ones << shift } else { 0 };
        shift += ones.count_ones();
    }
    let mut field = Field { holds, ..Field::default() };
    field.pieces[..pieces.len()].copy_from_slice(&pieces);
    Ok((field, inverted))
}

pub fn field(files: &Files, text: &str) -> Result<Field, Error> {
    Ok(inverted_field(files, text.split_whitespace())?.0)
}

/// Bits of one word that are set and cleared together.
pub fn flag(files: &Files, text: Option<&str>) -> Result<Piece, Error> {
    let text = text.unwrap_or_default();
    let field = field(files, text)?;
    let first = field.pieces[0];
    if field.pieces().any(|piece| piece.word != first.word) {
        return Err(files.error(text, "the bits of a flag lie in one word"));
    }
    Ok(Piece { mask: field.mask()[usize::from(first.word)], ..first })
}

pub fn flag_mask(flag: Piece) -> Words {
    let mut words = Words::default();
    words[usize::from(flag.word)] = flag.mask;
    words
}

pub fn overlap(a: &Words, b: &Words) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

fn continues(last: Piece, next: Piece) -> bool {
    (last.word, last.turn, last.mask.ilog2() + 1) == (next.word, next.turn, next.mask.trailing_zeros())
}

fn bounds(files: &Files, range: &str) -> Result<(u32, u32), Error> {
    let plain = range.trim_start_matches('!');
    let (low, high) = plain.split_once("..").unwrap_or((plain, plain));
    let limit = Words::default().len() as u32 * WORD_BITS;
    match (low.parse::<u32>(), high.parse::<u32>()) {
        (Ok(low), Ok(high)) if low <= high && high < limit && low / WORD_BITS == high / WORD_BITS => Ok((low, high)),
        _ => Err(files.error(range, format!("'{range}' is not a bit, or a range of bits within one word"))),
    }
}
