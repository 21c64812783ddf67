//! An uncompressed bundle: a table of entries, then their bytes.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::multi::{length_count, length_data};
use nom::number::complete::le_u64;
use nom::sequence::preceded;

use super::{Entry, Error};

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Returns the entries and the bundle's size.
pub(super) fn read(bytes: &[u8]) -> Result<(Vec<Entry>, usize), Error> {
    let row = (le_u64::<_, ()>, le_u64, length_data(le_u64));
    let table = preceded(tag(MAGIC), length_count(le_u64, row)).parse(bytes);
    let (rest, rows) = table.map_err(|_| Error::Damaged("its table of entries is cut off".into()))?;
    let entries = rows.into_iter().map(|(offset, size, id)| {
        let id = String::from_utf8_lossy(id).into_owned();
        let range = if size == 0 { 0..0 } else { offset as usize..offset.saturating_add(size) as usize };
        match bytes.get(range.clone()) {
            Some(_) => Ok(Entry { id, range }),
            None => Err(Error::Damaged(format!("{} lies outside it", id.escape_debug()))),
        }
    });
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    let size = entries.iter().map(|entry| entry.range.end).fold(bytes.len() - rest.len(), usize::max);
    if entries.iter().map(|entry| entry.range.len()).sum::<usize>() > size {
        return Err(Error::Damaged("its entries overlap".into()));
    }
    Ok((entries, size))
}

/// Each entry is an ID and its bytes, which start at a multiple of `alignment`.
pub(super) fn write(entries: &[(&str, &[u8])], alignment: usize) -> Vec<u8> {
    let number = |value: usize| (value as u64).to_le_bytes();
    let mut table = [MAGIC, &number(entries.len())].concat();
    let mut bundle =
        vec![0; table.len() + entries.iter().map(|(id, _)| 3 * size_of::<u64>() + id.len()).sum::<usize>()];
    for (id, code) in entries {
        bundle.resize(bundle.len().next_multiple_of(alignment), 0);
        table.extend([bundle.len(), code.len(), id.len()].into_iter().flat_map(number).chain(id.bytes()));
        bundle.extend_from_slice(code);
    }
    bundle[..table.len()].copy_from_slice(&table);
    bundle
}
