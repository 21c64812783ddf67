//! Gathers the loaded sections into segments, and gives them addresses and file offsets.

use std::ops::Range;

use super::order::Rank;
use super::{Image, PAGE_SIZE, Quirk, Table};
use crate::elf::{Error, ProgramHeader, Section, abi, align_up};

/// Consecutive positions in the order of loaded sections.
struct Segment {
    kind: abi::ProgramType,
    flags: abi::ProgramFlags,
    members: Range<usize>,
}

fn permissions(section: &Section) -> abi::ProgramFlags {
    let grant = |flag, permission| if section.flags.contains(flag) { permission } else { abi::PF_R };
    abi::PF_R | grant(abi::SHF_WRITE, abi::PF_W) | grant(abi::SHF_EXECINSTR, abi::PF_X)
}

impl Image<'_> {
    /// Returns the program headers, and the file offset at which the loaded sections end.
    pub(super) fn assign_addresses(&mut self) -> Result<(Vec<ProgramHeader>, u64), Error> {
        let loaded: Vec<usize> =
            self.order.iter().copied().filter(|&it| self.object.sections[it].is_loaded()).collect();
        let segments = self.plan_segments(&loaded);
        let encoder = self.object.header.encoder();
        let table_size = segments.len() as u64 * encoder.program_header_size();
        let headers_end = encoder.file_header_size() + table_size;

        let mut address = headers_end;
        let mut offset = headers_end;
        let mut headers = Vec::new();
        for (position, segment) in segments.iter().filter(|segment| segment.kind == abi::PT_LOAD).enumerate() {
            let members = &loaded[segment.members.clone()];
            address = self.address_members(members, address, position == 0)?;
            let header = self.load_header(segment.flags, members, &mut offset, position == 0)?;
            headers.extend(header);
        }
        headers.insert(0, self.table_header(table_size));
        let others = segments.iter().filter(|segment| !matches!(segment.kind, abi::PT_LOAD | abi::PT_PHDR));
        for segment in others {
            headers.push(self.other_header(segment, &loaded[segment.members.clone()])?);
        }
        if self.layout.has(Quirk::SeparatePages) && loaded.last().is_some_and(|&it| self.object.sections[it].is_code())
        {
            offset = align_up(offset, PAGE_SIZE)?;
        }
        Ok((headers, offset))
    }

    fn plan_segments(&self, loaded: &[usize]) -> Vec<Segment> {
        let sections: Vec<&Section> = loaded.iter().map(|&index| &self.object.sections[index]).collect();
        let span = |is_member: fn(&&Section) -> bool| {
            sections.iter().position(is_member).unwrap_or(0)
                ..sections.iter().rposition(is_member).map_or(0, |it| it + 1)
        };
        let segment = |kind, flags, members| Segment { kind, flags, members };
        let relro = span(|section| Rank::of(section) == Rank::Relro);

        // The first load also holds the headers.
        let mut segments = vec![segment(abi::PT_PHDR, abi::PF_R, 0..0), segment(abi::PT_LOAD, abi::PF_R, 0..0)];
        for (position, section) in sections.iter().enumerate() {
            let ends_relro = position == relro.end && !self.layout.has(Quirk::OneWritableSegment);
            let follows_zeros = section.kind != abi::SHT_NOBITS
                && sections[..position].last().is_some_and(|it| it.kind == abi::SHT_NOBITS);
            match segments.last_mut() {
                Some(load) if load.flags == permissions(section) && !ends_relro && !follows_zeros => {
                    load.members.end += 1
                }
                _ => segments.push(segment(abi::PT_LOAD, permissions(section), position..position + 1)),
            }
        }
        segments.push(segment(abi::PT_DYNAMIC, abi::PF_R | abi::PF_W, span(|it| it.kind == abi::SHT_DYNAMIC)));
        segments.push(segment(abi::PT_GNU_RELRO, abi::PF_R, relro));
        segments.push(segment(abi::PT_GNU_STACK, abi::PF_R | abi::PF_W, 0..0));
        let mut start = 0;
        for run in sections.chunk_by(|left, right| (left.kind, left.alignment) == (right.kind, right.alignment)) {
            if run[0].kind == abi::SHT_NOTE {
                segments.push(segment(abi::PT_NOTE, abi::PF_R, start..start + run.len()));
            }
            start += run.len();
        }
        segments
    }

    /// Gives the members of one load their addresses, and returns the address after them.
    fn address_members(&mut self, members: &[usize], mut address: u64, is_first: bool) -> Result<u64, Error> {
        if !is_first {
            // Keeping the offset within the page lets two segments share a page of the file.
            let within = if self.layout.has(Quirk::SeparatePages) { 0 } else { address % PAGE_SIZE };
            address = align_up(address, PAGE_SIZE)? + within;
        }
        let padding = self.table(Table::RelroPadding);
        let mut was_relro = None;
        for &index in members {
            let section = &mut self.object.sections[index];
            let is_relro = Rank::of(section) == Rank::Relro;
            if was_relro.replace(is_relro) == Some(!is_relro) {
                address = align_up(address, PAGE_SIZE)?;
            }
            address = align_up(address, section.alignment)?;
            self.places[index].address = address;
            // The next segment is placed as if the padding were not there.
            if padding == Some(index) && members.last() == Some(&index) {
                section.reserved = align_up(address, PAGE_SIZE)? - address;
            } else {
                address = address.checked_add(section.size()).ok_or(Error::TooLarge)?;
            }
        }
        Ok(address)
    }

    /// Gives the members of one load their file offsets from `offset` on. An empty load gets no header.
    fn load_header(
        &mut self,
        flags: abi::ProgramFlags,
        members: &[usize],
        offset: &mut u64,
        is_first: bool,
    ) -> Result<Option<ProgramHeader>, Error> {
        let sections = members.iter().map(|&index| &self.object.sections[index]);
        let alignment = sections.clone().map(|section| section.alignment).fold(PAGE_SIZE, u64::max);
        let address = if is_first { 0 } else { self.places[members[0]].address };
        let end = members.last().map_or(*offset, |&last| self.places[last].address + self.object.sections[last].size());
        let start = if is_first { 0 } else { offset.saturating_add(address.wrapping_sub(*offset) % alignment) };
        for (&index, section) in members.iter().zip(sections) {
            let place = &mut self.places[index];
            place.offset = match section.kind {
                _ if end == address => align_up(*offset, section.alignment)?,
                abi::SHT_NOBITS if place.address != address || index != members[0] => *offset,
                _ => start.saturating_add(place.address - address),
            };
            *offset = place.offset.saturating_add(section.data.len() as u64);
        }
        let header = segment_header(
            abi::PT_LOAD,
            flags,
            (start, address),
            (offset.saturating_sub(start), end - address),
            alignment,
        );
        Ok((end != address).then_some(header))
    }

    fn table_header(&self, size: u64) -> ProgramHeader {
        let start = self.object.header.encoder().file_header_size();
        segment_header(abi::PT_PHDR, abi::PF_R, (start, start), (size, size), 8)
    }

    fn other_header(&self, segment: &Segment, members: &[usize]) -> Result<ProgramHeader, Error> {
        let (Some(&first), Some(&last)) = (members.first(), members.last()) else {
            return Ok(segment_header(segment.kind, segment.flags, (0, 0), (0, 0), 0));
        };
        let start = self.places[first];
        let end = self.places[last];
        let section = &self.object.sections[last];
        let mut end_address = end.address + section.size();
        let mut alignment = section.alignment;
        if segment.kind == abi::PT_GNU_RELRO {
            alignment = 1;
            end_address = align_up(end_address, if self.layout.has(Quirk::ExactRelro) { 1 } else { PAGE_SIZE })?;
        }
        let sizes =
            ((end.offset - start.offset).saturating_add(section.data.len() as u64), end_address - start.address);
        Ok(segment_header(segment.kind, segment.flags, (start.offset, start.address), sizes, alignment))
    }
}

/// The pairs give the value in the file, then in memory.
fn segment_header(
    p_type: abi::ProgramType,
    p_flags: abi::ProgramFlags,
    (p_offset, p_vaddr): (u64, u64),
    (p_filesz, p_memsz): (u64, u64),
    p_align: u64,
) -> ProgramHeader {
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz, p_memsz, p_align }
}
