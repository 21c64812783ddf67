//! The last resort for a file that none of the writers would lay out: its difference from the file that they do.

use crate::elf::{Error, File, MAX_FILE_SIZE};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Bytes of the file that was built.
    Copy {
        offset: u64,
        size: u64,
    },
    Bytes(Vec<u8>),
}

/// Shorter runs of equal bytes read better as they are.
const SHORTEST_COPY: usize = 16;

/// Pieces that, one after the other, give `original`.
pub(super) fn between(built: &[u8], original: &[u8]) -> Result<Vec<Piece>, Error> {
    let shifts = section_starts(&File::read(built)?, &File::read(original)?);
    let (mut pieces, mut at) = (Vec::new(), 0);
    while at < original.len() {
        let before = shifts.partition_point(|&(start, _)| start <= at);
        let source = before.checked_sub(1).map_or(at, |index| shifts[index].1 + (at - shifts[index].0));
        let candidate = built.get(source..).unwrap_or_default();
        let size = candidate.iter().zip(&original[at..]).take_while(|(left, right)| left == right).count();
        match pieces.last_mut() {
            _ if size >= SHORTEST_COPY => pieces.push(Piece::Copy { offset: source as u64, size: size as u64 }),
            Some(Piece::Bytes(bytes)) => bytes.push(original[at]),
            _ => pieces.push(Piece::Bytes(vec![original[at]])),
        }
        at += if size >= SHORTEST_COPY { size } else { 1 };
    }
    Ok(pieces)
}

/// The offset of each section in the original, and in the file that was built.
fn section_starts(built: &File, original: &File) -> Vec<(usize, usize)> {
    let starts = |file: &File| -> Vec<(Vec<u8>, usize)> {
        let filled = file.sections.iter().filter(|section| !section.data.is_empty());
        filled.map(|section| (section.name.to_vec(), section.header.sh_offset as usize)).collect()
    };
    let built: foldhash::HashMap<_, _> = starts(built).into_iter().collect();
    let mut pairs: Vec<_> =
        starts(original).into_iter().filter_map(|(name, at)| Some((at, *built.get(&name)?))).collect();
    pairs.sort_unstable();
    pairs
}

pub(super) fn apply(pieces: &[Piece], built: &[u8]) -> Result<Vec<u8>, Error> {
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Copy { offset, size } => built.get(*offset as usize..)?.get(..*size as usize),
        Piece::Bytes(bytes) => Some(&bytes[..]),
    });
    let outside = || Error::Unsupported("a piece to copy lies outside the file".into());
    let parts: Vec<&[u8]> = parts.collect::<Option<_>>().ok_or_else(outside)?;
    let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
    if size > MAX_FILE_SIZE { Err(Error::TooLarge) } else { Ok(parts.concat()) }
}
