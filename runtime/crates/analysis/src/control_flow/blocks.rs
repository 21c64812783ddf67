//! Divides the code into basic blocks: first by following branches from the entry points, so that data among the code
//! cannot misalign the decoding, and then by a linear sweep of the rest.

use std::collections::BTreeMap;

use gcnkit_instruction::{Group, Instruction, first_start, identify, next_landmark};

use super::CodeMap;
use crate::{Image, Location, Relocation};

pub const WORD_SIZE: u32 = size_of::<u32>() as u32;
/// A longer run of instructions is split, so that all cores can decode it.
const MAX_BLOCK_SIZE: u32 = 32 << 10;

/// What the last instruction of a block does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// It may not return.
    Trap,
    Jump,
    ConditionalJump,
    Call,
    End,
}

impl Flow {
    fn of(instruction: &Instruction) -> Self {
        let flows = [
            (Group::TRAPS, Self::Trap),
            (Group::JUMPS, Self::Jump),
            (Group::MAY_JUMP, Self::ConditionalJump),
            (Group::CALLS, Self::Call),
            (Group::ENDS, Self::End),
        ];
        flows.into_iter().find(|&(group, _)| instruction.is_in(group)).map_or(Self::Next, |(_, flow)| flow)
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jump | Self::End)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BasicBlock {
    pub start: Location,
    pub end: Location,
    pub flow: Flow,
    /// The location of the last instruction, unless the flow is [`Flow::Next`].
    pub terminator: Location,
    /// Of a direct branch or call.
    pub target: Option<Location>,
    pub wave32: bool,
    /// Both parts of a block that is split keep this.
    pub may_read_pc: bool,
}

impl BasicBlock {
    /// Whether it ends in a jump or a call through a register.
    pub fn is_indirect(&self) -> bool {
        self.target.is_none() && matches!(self.flow, Flow::Jump | Flow::ConditionalJump | Flow::Call)
    }

    pub fn get_bytes<'a>(&self, image: &Image<'a>) -> &'a [u8] {
        &image.get_section(self.start).bytes[self.start.offset as usize..self.end.offset as usize]
    }

    /// Whether one of its instructions starts at a location within it.
    pub fn has_instruction_at(&self, image: &Image, map: &CodeMap, location: Location) -> bool {
        let offset = location.subtract(self.start) as usize;
        offset.is_multiple_of(WORD_SIZE as usize)
            && first_start(&map.get_target(self.wave32), self.get_bytes(image), 0, offset) == offset
    }
}

/// Returns disjoint blocks in the order of their locations.
pub fn find_blocks(image: &Image, map: &CodeMap, indirect_targets: impl Iterator<Item = Location>) -> Vec<BasicBlock> {
    let mut finder = BlockFinder { image, map, blocks: BTreeMap::new() };
    let entries = map.entries.iter().map(|entry| entry.location);
    for root in entries.chain(indirect_targets).chain(map.roots.iter().copied()) {
        finder.follow_branches(root);
    }
    let mut targets = Vec::new();
    for section in (0..image.sections.len()).filter(|&index| image.sections[index].is_code) {
        finder.sweep_gaps(Location::new(section, 0), &mut targets);
    }
    targets.into_iter().for_each(|target| _ = finder.split_block(target));
    finder.blocks.into_values().collect()
}

struct BlockFinder<'a> {
    image: &'a Image<'a>,
    map: &'a CodeMap,
    blocks: BTreeMap<Location, BasicBlock>,
}

impl BlockFinder<'_> {
    fn follow_branches(&mut self, root: Location) {
        let mut pending = vec![root];
        while let Some(start) = pending.pop() {
            if !self.split_block(start) && self.map.is_code(self.image, start) {
                let block = self.add_block(start);
                pending.extend(block.target);
                pending.extend(block.flow.falls_through().then_some(block.end));
            }
        }
    }

    fn sweep_gaps(&mut self, mut location: Location, targets: &mut Vec<Location>) {
        while location.offset < u32::MAX && !self.image.get_bytes(location).is_empty() {
            location = if let Some(block) = self.blocks.get(&location) {
                block.end
            } else if let Some(data) = self.map.data.find(location) {
                data.end
            } else {
                let block = self.add_block(location);
                targets.extend(block.target);
                block.end
            };
        }
    }

    /// Returns whether a block holds the location. That block is split if one of its instructions starts there.
    fn split_block(&mut self, location: Location) -> bool {
        let Some((_, block)) = self.blocks.range_mut(..=location).next_back() else { return false };
        let is_inside = location < block.end;
        if is_inside && block.start != location && block.has_instruction_at(self.image, self.map, location) {
            let tail = BasicBlock { start: location, ..*block };
            *block = BasicBlock { end: location, flow: Flow::Next, target: None, ..*block };
            self.blocks.insert(location, tail);
        }
        is_inside
    }

    fn add_block(&mut self, start: Location) -> BasicBlock {
        let next_block = self.blocks.range(start..).next().filter(|(next, _)| next.section == start.section);
        let limit = self.map.find_limit(self.image, start).min(next_block.map_or(u32::MAX, |(next, _)| next.offset));
        let block = self.scan_block(start, limit);
        self.blocks.insert(start, block);
        block
    }

    fn scan_block(&self, start: Location, limit: u32) -> BasicBlock {
        let wave32 = self.map.is_wave32(start);
        let target = self.map.get_target(wave32);
        let code = &self.image.get_section(start).bytes[..limit as usize];
        let scan_end = limit.min(start.offset.saturating_add(MAX_BLOCK_SIZE));
        let mut block = BasicBlock {
            start,
            end: start,
            flow: Flow::Next,
            terminator: start,
            target: None,
            wave32,
            may_read_pc: false,
        };
        while block.flow == Flow::Next && block.end.offset < scan_end {
            let offset = next_landmark(&target, code, block.end.offset as usize, scan_end as usize).min(code.len());
            block.end.offset = offset as u32;
            if block.end.offset >= scan_end {
                break;
            }
            block.terminator = block.end;
            let instruction = identify(&target, &code[offset..]);
            block.end.offset = (offset + instruction.map_or(WORD_SIZE as usize, |it| it.size())).min(code.len()) as u32;
            if let Some(instruction) = instruction {
                block.flow = Flow::of(&instruction);
                block.may_read_pc |= instruction.is_in(Group::GETS_PC) || instruction.is_in(Group::ADDS_TO_PC);
                block.target = self.find_direct_target(&instruction, block.terminator);
            }
            // A call of the next instruction only reads the program counter.
            if block.flow == Flow::Call && block.target == Some(block.end) {
                (block.flow, block.may_read_pc) = (Flow::Jump, true);
            }
        }
        block
    }

    fn find_direct_target(&self, instruction: &Instruction, location: Location) -> Option<Location> {
        let distance = instruction.branch_distance()?;
        match self.image.relocations.get(&location) {
            Some(&Relocation::Relative(target)) => Some(target),
            _ => Some(self.image.displace(location, distance)),
        }
    }
}
