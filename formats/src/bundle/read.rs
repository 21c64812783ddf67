//! Finds the bundles of a file, and decompresses those that are wanted on all cores.

use std::iter;

use rayon::prelude::*;

use super::compressed::{self, Compressed};
use super::{Bundle, Error, area, next_start, plain};

enum Found<'a> {
    Open(Bundle<'a>),
    /// With its number, and where it starts.
    Closed(Compressed<'a>, usize, usize),
}

/// With `only`, just the bundle of that number. An error ends the list.
pub(super) fn bundles(
    file: &[u8],
    only: Option<usize>,
) -> Result<impl Iterator<Item = Result<Bundle<'_>, Error>>, Error> {
    let mut rest = area(file).ok_or(Error::NotABundle)?;
    let mut allowance = compressed::allowance(rest.len());
    let all = (0..=only.unwrap_or(usize::MAX)).map_while(move |number| {
        let start = next_start(file, rest.clone())?;
        let found = Found::at(&file[..rest.end], start, number, &mut allowance);
        rest.start = found.as_ref().map_or(rest.end, |(_, end)| *end);
        Some((number, found.map(|(found, _)| found)))
    });
    let is_wanted = move |number| only.is_none_or(|only| only == number);
    let mut wanted = all
        .filter(move |(number, found)| is_wanted(*number) || found.is_err())
        .map(|(_, found)| found)
        .fuse()
        .peekable();
    // One for each core at a time, which bounds the memory.
    let rounds = iter::from_fn(move || match wanted.next()? {
        first @ Ok(Found::Closed(..)) if wanted.peek().is_some() => {
            let round: Vec<_> = iter::once(first).chain(wanted.by_ref()).take(rayon::current_num_threads()).collect();
            Some(round.into_par_iter().map(|found| found?.open()).collect())
        }
        first => Some(vec![first.and_then(Found::open)]),
    });
    let mut has_failed = false;
    Ok(rounds.flatten().take_while(move |bundle| !std::mem::replace(&mut has_failed, bundle.is_err())))
}

impl<'a> Found<'a> {
    /// Also returns where it ends.
    fn at(file: &'a [u8], start: usize, number: usize, allowance: &mut u64) -> Result<(Self, usize), Error> {
        let bytes = &file[start..];
        let bundle = if bytes.starts_with(plain::MAGIC) {
            let (entries, size) = plain::read(bytes)?;
            Bundle { number, range: start..start + size, compression: None, entries, contents: bytes.into() }
        } else {
            let compressed = Compressed::read(bytes, allowance)?;
            match compressed.stored_size {
                Some(size) => return Ok((Self::Closed(compressed, number, start), start + size)),
                None => Self::Closed(compressed, number, start).open()?,
            }
        };
        let end = bundle.range.end;
        Ok((Self::Open(bundle), end))
    }

    fn open(self) -> Result<Bundle<'a>, Error> {
        match self {
            Self::Open(bundle) => Ok(bundle),
            Self::Closed(compressed, number, start) => {
                let (contents, size) = compressed.decompress()?;
                let (entries, _) = plain::read(&contents)?;
                let compression = Some(compressed.compression);
                Ok(Bundle { number, range: start..start + size, compression, entries, contents: contents.into() })
            }
        }
    }
}
