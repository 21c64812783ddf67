//! Stores equal strings and constants once.

use foldhash::HashMap;
use xxhash_rust::{xxh3::xxh3_64, xxh64::xxh64};

use super::Id;
use super::liveness::Liveness;
use super::sections::Rebuilt;
use crate::elf::{self, Header, MAX_PADDING, Section, abi, align_up};
use crate::link::{Error, Input, follows_llvm_14};

pub(super) fn is_mergeable(section: &Section) -> bool {
    section.flags.contains(abi::SHF_MERGE)
        && !section.flags.contains(abi::SHF_WRITE)
        && section.entry_size != 0
        && !section.data.is_empty()
        && section.relocations.is_empty()
}

/// Gathers the members that can be merged with each other, where the first of them stands. The rest stay alone.
pub(super) fn batches(members: &[Id], inputs: &[Input]) -> Vec<Vec<Id>> {
    let mut batches = Vec::<Vec<Id>>::new();
    let mut positions = HashMap::default();
    for &id in members {
        let section = id.section(inputs);
        let alignment = section.flags.contains(abi::SHF_STRINGS).then_some(section.alignment.max(1));
        let key = (section.flags.without(abi::SHF_GROUP), section.entry_size, alignment);
        let position = is_mergeable(section).then(|| *positions.entry(key).or_insert(batches.len()));
        match position.and_then(|position| batches.get_mut(position)) {
            Some(batch) => batch.push(id),
            None => batches.push(vec![id]),
        }
    }
    batches
}

pub(super) fn merge(members: &[Id], inputs: &[Input], live: &Liveness, header: &Header) -> Result<Rebuilt, Error> {
    let entries: Vec<Vec<Entry>> = members.iter().map(|&id| entries(id, inputs, live)).collect::<Result<_, _>>()?;
    let mut offsets = HashMap::default();
    let mut distinct: Vec<&[u8]> = entries.iter().flatten().filter_map(|&(_, entry)| entry).collect();
    distinct.retain(|&entry| offsets.insert(entry, 0).is_none());
    distinct.sort_by_cached_key(|entry| shard(entry, members[0].section(inputs), header));

    let alignment = members.iter().map(|id| id.section(inputs).alignment).max().unwrap_or(1);
    if (distinct.len() as u64).saturating_mul(alignment.saturating_sub(1)) > MAX_PADDING {
        return Err(elf::Error::TooMuchPadding.into());
    }
    let mut data = Vec::new();
    for entry in distinct {
        data.resize(align_up(data.len() as u64, alignment)? as usize, 0);
        offsets.insert(entry, data.len() as u64);
        data.extend_from_slice(entry);
    }
    let piece = |&(start, entry): &Entry| (start, entry.map(|entry| offsets[entry]));
    Ok(Rebuilt { data, pieces: entries.iter().map(|member| member.iter().map(piece).collect()).collect() })
}

/// An offset, and the bytes there unless nothing needs them.
type Entry<'a> = (u64, Option<&'a [u8]>);

fn entries<'a>(id: Id, inputs: &'a [Input], live: &Liveness) -> Result<Vec<Entry<'a>>, Error> {
    let entries = split(id.section(inputs)).ok_or_else(|| id.error(inputs, "its last entry is cut off"))?;
    let located = entries.into_iter().scan(0, |end, entry| {
        let start = std::mem::replace(end, *end + entry.len() as u64);
        Some((start, live.has_entry(id, inputs, start..*end).then_some(entry)))
    });
    Ok(located.collect())
}

/// The constants of a section, or its strings with their terminators.
fn split(section: &Section) -> Option<Vec<&[u8]>> {
    let size = usize::try_from(section.entry_size).ok()?;
    let mut rest = &section.data[..];
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let is_terminator = |unit: &[u8]| unit.iter().all(|&byte| byte == 0);
        let is_string = section.flags.contains(abi::SHF_STRINGS);
        let units = if is_string { rest.chunks_exact(size).position(is_terminator)? + 1 } else { 1 };
        let (entry, tail) = rest.split_at_checked(units * size)?;
        entries.push(entry);
        rest = tail;
    }
    Some(entries)
}

/// LLD spreads the entries over 32 tables by their hash, and writes one table after the other.
fn shard(entry: &[u8], section: &Section, header: &Header) -> u32 {
    let terminator = if section.flags.contains(abi::SHF_STRINGS) { section.entry_size as usize } else { 0 };
    let content = &entry[..entry.len() - terminator];
    let hash = if follows_llvm_14(header) { xxh64(entry, 0) } else { xxh3_64(content) };
    hash as u32 >> 27
}
