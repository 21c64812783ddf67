//! The first pass: finds the places that need labels, and those at which printing can be split.

use std::ops::Range;

use super::{Code, instruction_at};
use crate::Target;
use crate::disassembler::cores::scan_in_parts;
use crate::instruction;

impl Code<'_> {
    pub(super) fn find_labels(&mut self, target: &Target, range: Range<usize>) {
        for (part, is_data) in self.layout.divide(0, range.start as u64..range.end as u64) {
            if !is_data {
                self.scan_instructions(target, part.start as usize..part.end as usize);
            }
        }
    }

    fn scan_instructions(&mut self, target: &Target, range: Range<usize>) {
        let code = &self.bytes[..range.end];
        let clrx_target = target.for_clrx();
        let scan = |part: Range<u64>| {
            let mut offset = part.start as usize;
            let mut branch_targets = Vec::new();
            loop {
                offset = instruction::next_landmark(&clrx_target, code, offset, part.end as usize);
                if offset >= part.end as usize {
                    break;
                }
                let found = instruction_at(&clrx_target, &code[offset..]);
                let distance = found.and_then(|instruction| instruction.branch_distance());
                branch_targets.extend(distance.map(|distance| offset as i64 + distance));
                offset += found.map_or(4, |instruction| instruction.size());
            }
            (branch_targets, offset as u64)
        };
        let parts = scan_in_parts(range.start as u64..range.end as u64, scan);
        // A run of zeros is one line, which no break may cut.
        let ends = parts.iter().map(|(_, end)| *end as usize);
        self.breaks.extend(ends.filter(|&end| end + 4 <= range.end && !code[end..].starts_with(&[0; 4])));
        self.breaks.dedup();
        parts.into_iter().for_each(|(branch_targets, _)| self.labels.add_targets(branch_targets));
    }
}
