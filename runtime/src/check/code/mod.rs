//! A section of code, as the few facts about each instruction that the analyses need.
//!
//! The `decoder` makes a step of each instruction. What the instructions of one form have in common is worked out
//! once, as a `profile`, and so is what the tables say of the instructions that they cannot tell apart, as a `class`.

mod access;
mod class;
mod counts;
mod decoder;
mod probes;
mod profile;
mod section;

use std::ops::Range;

use gcnkit_isa::hazards::Generation;

pub use self::access::Access;
pub use self::class::{Class, Rows, StepKind, each, has, select};
pub use self::counts::Wait;
pub use self::decoder::Decoder;
pub use self::section::Section;

/// One instruction, or one word of data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub offset: u32,
    class: u32,
    first_access: u32,
    first_wait: u32,
    access_count: u8,
    wait_count: u8,
    /// How many wait states it takes.
    pub states: u8,
}

pub struct Steps {
    pub generation: &'static Generation,
    pub list: Vec<Step>,
    /// The steps of each of the section's blocks.
    pub blocks: Vec<Range<usize>>,
    /// Those of the whole binary. The first is that of data.
    pub classes: Vec<Class>,
    /// Whether the code changes its own allocation.
    pub allocates_vgprs: bool,
    accesses: Vec<Access>,
    waits: Vec<Wait>,
}

impl Steps {
    #[inline]
    pub fn class(&self, index: usize) -> &Class {
        &self.classes[self.list[index].class as usize]
    }

    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        self.list[index].offset as usize
    }

    #[inline]
    pub fn accesses(&self, index: usize) -> &[Access] {
        let step = &self.list[index];
        &self.accesses[step.first_access as usize..][..step.access_count.into()]
    }

    #[inline]
    pub fn waits(&self, index: usize) -> &[Wait] {
        let step = &self.list[index];
        &self.waits[step.first_wait as usize..][..step.wait_count.into()]
    }
}
