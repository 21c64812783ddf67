//! A section of a binary, with the places where its kernels and functions start.

use std::ops::Range;

use gcnkit_analysis::{KernelUsage, Location, Program, RegisterUsage};
use gcnkit_isa::gpus::Capability;

use crate::Target;
use crate::binary::{Binary, Code, Kernel};
use crate::instruction::{Instruction, identify};

/// The start of a kernel or function.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a [u8],
    /// Where any header starts.
    pub start: usize,
    pub code: usize,
    /// A shader counts as a kernel.
    pub kernel: Option<&'a Kernel>,
    /// Of all that a kernel is known to reach.
    pub usage: RegisterUsage,
}

/// One section of a binary.
pub struct Section<'a> {
    pub code: &'a Code,
    pub program: &'a Program<'a>,
    /// For the code outside kernels.
    pub target: Target,
    /// By offset.
    pub entries: Vec<Entry<'a>>,
    /// Where a source has instructions, in order.
    pub known_starts: Vec<u32>,
    start: Location,
}

impl<'a> Section<'a> {
    /// `usages` are those of [`Binary::list_entry_points`].
    pub fn all_of(binary: &'a Binary, program: &'a Program<'a>, usages: &[KernelUsage]) -> Vec<Self> {
        // Functions have the wave size of the kernels that call them.
        let target = binary.list_entry_points().next().map_or(binary.target, |kernel| kernel.target);
        let create_section = |(index, code): (usize, &'a Code)| {
            let usage = RegisterUsage::default();
            let functions =
                code.functions.iter().map(|(name, at)| Entry { name, start: *at, code: *at, kernel: None, usage });
            let start = binary.locate(index, 0);
            Self { code, program, target, entries: functions.collect(), known_starts: Vec::new(), start }
        };
        let mut sections: Vec<_> = binary.sections.iter().enumerate().map(create_section).collect();
        for (kernel, usage) in binary.list_entry_points().zip(usages) {
            let Kernel { name, start, code, .. } = kernel;
            let entry = Entry { name, start: *start, code: code.start, kernel: Some(kernel), usage: usage.reachable };
            sections[kernel.section].entries.push(entry);
        }
        sections.iter_mut().for_each(|section| section.entries.sort_by_key(|entry| entry.start));
        sections
    }

    pub fn locate(&self, offset: usize) -> Location {
        Location::new(self.start.section as usize, offset as u64)
    }

    /// Its part of the program's blocks.
    pub fn get_blocks(&self) -> Range<usize> {
        let blocks = &self.program.control_flow.blocks;
        let section = self.start.section;
        blocks.partition_point(|it| it.start.section < section)
            ..blocks.partition_point(|it| it.start.section <= section)
    }

    pub fn kernels(&self) -> impl Iterator<Item = &'a Kernel> {
        self.entries.iter().filter_map(|entry| entry.kernel)
    }

    pub fn entry_at(&self, offset: usize) -> Option<&Entry<'a>> {
        self.entries[..self.entries.partition_point(|entry| entry.start <= offset)].last()
    }

    pub fn starts_kernel(&self, location: Location) -> bool {
        let offset = location.offset as usize;
        self.entry_at(offset).is_some_and(|entry| entry.kernel.is_some() && entry.start == offset)
    }

    /// The hardware knows halves of registers, whichever way they were written.
    pub fn target_at(&self, offset: usize) -> Target {
        let target = self.entry_at(offset).and_then(|entry| entry.kernel).map_or(self.target, |kernel| kernel.target);
        Target { true16: target.gpu.has(Capability::True16), ..target }
    }

    pub fn instruction_at(&self, offset: usize) -> Option<Instruction> {
        identify(&self.target_at(offset), self.code.bytes.get(offset..)?)
    }
}
