//! Joins input sections into output sections, and records where each one went.

use foldhash::HashMap;

use super::liveness::Liveness;
use super::resolve::Globals;
use super::{Id, Table, all_sections, frames, strings};
use crate::elf::{self, Header, MAX_FILE_SIZE, MAX_PADDING, Section, abi, align_up};
use crate::link::image::PAGE_SIZE;
use crate::link::{Error, Input, Origin, Origins};

pub(super) struct Output {
    pub sections: Vec<Section>,
    pub placements: Table<Option<Placement>>,
    pub origins: Origins,
    /// The zeros that have been put between members.
    padding: u64,
}

#[derive(Clone)]
pub(super) struct Placement {
    pub section: usize,
    pub start: u64,
    /// For a section that was taken apart: where each piece began, and where it is now, counted from `start`.
    pub pieces: Pieces,
}

pub(super) type Pieces = Vec<(u64, Option<u64>)>;

impl Placement {
    /// Where an offset of the input section lies in the output section, unless its piece was dropped.
    pub fn offset(&self, offset: u64) -> Option<u64> {
        let before = self.pieces.partition_point(|&(start, _)| start <= offset);
        let (old, new) = before.checked_sub(1).map_or((0, Some(0)), |index| self.pieces[index]);
        Some((self.start + new?).wrapping_add(offset - old))
    }
}

/// Content made from the pieces of several input sections.
pub(super) struct Rebuilt {
    pub data: Vec<u8>,
    /// One list for each member.
    pub pieces: Vec<Pieces>,
}

pub(super) fn join(inputs: &[Input], live: &Liveness, globals: &Globals, header: &Header) -> Result<Output, Error> {
    let mut output = Output {
        sections: Vec::new(),
        placements: Table::of_sections(inputs, None),
        origins: Origins::default(),
        padding: 0,
    };
    for (name, members) in by_output_name(inputs, &live.sections) {
        output.open(name, &members, inputs)?;
        if members[0].section(inputs).is_unwind_table() {
            let is_live =
                |symbol: Id| globals.definition(symbol).home(inputs).is_some_and(|section| live.sections[section]);
            output.add_rebuilt(&members, frames::merge(&members, inputs, is_live)?, inputs)?;
            continue;
        }
        for batch in strings::batches(&members, inputs) {
            if strings::is_mergeable(batch[0].section(inputs)) {
                output.add_rebuilt(&batch, strings::merge(&batch, inputs, live, header)?, inputs)?;
            } else {
                output.add_whole(batch[0], inputs)?;
            }
        }
    }
    output.link_ordered_sections(inputs);
    Ok(output)
}

/// The members of each output section, all in the order of first appearance.
fn by_output_name<'a>(inputs: &'a [Input], live: &Table<bool>) -> Vec<(&'a [u8], Vec<Id>)> {
    let (mut outputs, mut positions) = (Vec::new(), HashMap::default());
    for id in all_sections(inputs).filter(|&id| live[id]) {
        let name = output_name(&id.section(inputs).name);
        let position = *positions.entry(name).or_insert_with(|| {
            outputs.push((name, Vec::new()));
            outputs.len() - 1
        });
        outputs[position].1.push(id);
    }
    for (_, members) in outputs.iter_mut().filter(|(name, _)| matches!(*name, b".init_array" | b".fini_array")) {
        members.sort_by_key(|id| priority(&id.section(inputs).name));
    }
    outputs
}

/// `.text.f` goes into `.text`.
fn output_name(name: &[u8]) -> &[u8] {
    const STEMS: [&str; 8] =
        [".text", ".rodata", ".data.rel.ro", ".data", ".bss.rel.ro", ".bss", ".init_array", ".fini_array"];
    let is_stem = |stem: &&[u8]| matches!(name.strip_prefix(*stem), Some([] | [b'.', ..]));
    STEMS.into_iter().map(str::as_bytes).find(is_stem).unwrap_or(name)
}

/// The number that ends a name such as `.init_array.100`. Sections without one come last.
fn priority(name: &[u8]) -> u32 {
    let suffix = name.rsplit(|&byte| byte == b'.').next().and_then(|suffix| str::from_utf8(suffix).ok());
    suffix.and_then(|suffix| suffix.parse().ok()).unwrap_or(1 << 16)
}

impl Output {
    /// Adds an empty section whose attributes suit all its members.
    fn open(&mut self, name: &[u8], members: &[Id], inputs: &[Input]) -> Result<(), Error> {
        let first = members[0].section(inputs);
        let mut joined = Section { entry_size: first.entry_size, ..Section::new(name, first.kind, first.flags) };
        for id in members {
            let member = id.section(inputs);
            if member.flags.intersects(abi::SHF_COMPRESSED | abi::SHF_TLS) {
                return Err(id.error(inputs, "compressed and thread-local sections cannot be linked"));
            }
            joined.flags = (joined.flags | member.flags).without(abi::SHF_GROUP);
            joined.alignment = joined.alignment.max(member.alignment);
            if member.kind != joined.kind {
                joined.kind = abi::SHT_PROGBITS;
            }
            if member.entry_size != joined.entry_size {
                joined.entry_size = 0;
            }
        }
        let usual_padding = joined.alignment.clamp(1, PAGE_SIZE) as usize;
        joined
            .data
            .reserve(members.iter().map(|id| id.section(inputs).data.len().next_multiple_of(usual_padding)).sum());
        self.sections.push(joined);
        self.origins.0.push(Vec::new());
        Ok(())
    }

    fn link_ordered_sections(&mut self, inputs: &[Input]) {
        for id in all_sections(inputs) {
            let output_of = |id: Id| self.placements[id].as_ref().map(|placement| placement.section);
            if let Some((follower, leader)) = output_of(id).zip(id.section(inputs).linked_to) {
                self.sections[follower].linked_to = output_of(id.sibling(leader));
            }
        }
    }

    fn add_whole(&mut self, id: Id, inputs: &[Input]) -> Result<(), Error> {
        let (member, section) = (id.section(inputs), self.sections.len() - 1);
        let start = self.append(&member.data, member.size(), member.alignment)?;
        self.placements[id] = Some(Placement { section, start, pieces: Vec::new() });
        if !member.relocations.is_empty() {
            let origin = Origin { start, file: inputs[id.input].name.clone(), section: member.name.clone() };
            self.origins.0[section].push(origin);
        }
        Ok(())
    }

    fn add_rebuilt(&mut self, members: &[Id], rebuilt: Rebuilt, inputs: &[Input]) -> Result<(), Error> {
        let section = self.sections.len() - 1;
        let alignment = members.iter().map(|id| id.section(inputs).alignment).max().unwrap_or(1);
        let start = self.append(&rebuilt.data, rebuilt.data.len() as u64, alignment)?;
        for (&id, pieces) in members.iter().zip(rebuilt.pieces) {
            self.placements[id] = Some(Placement { section, start, pieces });
        }
        Ok(())
    }

    /// Adds `size` bytes that start with `data` to the last section, and returns their offset.
    fn append(&mut self, data: &[u8], size: u64, alignment: u64) -> Result<u64, elf::Error> {
        let last = self.sections.len() - 1;
        let section = &mut self.sections[last];
        let start = align_up(section.size(), alignment)?;
        let end = start.checked_add(size).ok_or(elf::Error::TooLarge)?;
        if section.kind == abi::SHT_NOBITS {
            section.reserved = end;
            return Ok(start);
        }
        if end > MAX_FILE_SIZE {
            return Err(elf::Error::TooLarge);
        }
        self.padding += end - section.size() - data.len() as u64;
        if self.padding > MAX_PADDING {
            return Err(elf::Error::TooMuchPadding);
        }
        section.data.resize(start as usize, 0);
        section.data.extend_from_slice(data);
        section.data.resize(end as usize, 0);
        Ok(start)
    }
}
