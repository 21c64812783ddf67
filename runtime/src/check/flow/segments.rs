//! Cuts the basic blocks of a section at the words that are no instructions.

use std::ops::Range;

use crate::check::code::{StepKind, Steps};

/// A run of instructions within one block.
pub struct Segment {
    pub steps: Range<usize>,
    /// Indexes the program's blocks.
    pub block: usize,
    /// It ends with the block's terminator. Otherwise data follows it.
    pub ends_block: bool,
}

pub struct Segments {
    pub list: Vec<Segment>,
    /// The blocks of the section.
    pub blocks: Range<usize>,
    /// For each of them, the segment that it starts with.
    first_segments: Vec<Option<u32>>,
}

impl Segments {
    pub fn new(steps: &Steps, blocks: Range<usize>) -> Self {
        let (mut list, mut first_segments) = (Vec::new(), Vec::new());
        for (block, range) in blocks.clone().zip(&steps.blocks) {
            let is_data = |step| steps.class(step).kind == StepKind::Data;
            first_segments.push(range.clone().next().filter(|&step| !is_data(step)).map(|_| list.len() as u32));
            let mut start = range.start;
            for end in range.clone().filter(|&step| is_data(step)).chain([range.end]) {
                list.extend((start < end).then_some(Segment {
                    steps: start..end,
                    block,
                    ends_block: end == range.end,
                }));
                start = end + 1;
            }
        }
        Self { list, blocks, first_segments }
    }

    /// `None` for a block that starts with data, or that is in another section.
    pub fn get_first(&self, block: usize) -> Option<u32> {
        *self.first_segments.get(block.checked_sub(self.blocks.start)?)?
    }
}
