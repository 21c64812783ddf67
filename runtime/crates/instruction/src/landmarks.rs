//! Finds the instructions that give code its structure, without decoding the others.

use gcnkit_isa::instructions::Words;

use super::{WORD_BYTES, identify};
use gcnkit_isa::Target;

/// How far an instruction can reach past its start.
const LONGEST: usize = size_of::<Words>();

/// From the instruction at `from`, skips those that neither change control flow, read the program counter nor pad.
///
/// Returns where the next instruction starts: one that may do so, or the first at or after `end`.
#[inline]
pub fn next_landmark(target: &Target, code: &[u8], from: usize, end: usize) -> usize {
    let may_be_landmark = target.instruction_set.landmark_test();
    if from >= end {
        return from;
    }
    let mut words = code[from..].as_chunks::<WORD_BYTES>().0.iter().take((end - from).div_ceil(WORD_BYTES));
    let count = words.len();
    let is_landmark = |word: u32| word == 0 || may_be_landmark(word);
    let skipped = words.position(|word| is_landmark(u32::from_le_bytes(*word))).unwrap_or(count);
    first_start(target, code, from, from + skipped * WORD_BYTES)
}

/// The first start of an instruction at or after `offset`, given one at `from`.
pub fn first_start(target: &Target, code: &[u8], from: usize, offset: usize) -> usize {
    let end_of = |start: usize| start + identify(target, &code[start..]).map_or(WORD_BYTES, |found| found.size());
    // A word starts an instruction if no word before it, taken as a start, would reach over it.
    let (mut start, mut earlier) = (offset, offset);
    while earlier > from && earlier - WORD_BYTES + LONGEST > start {
        earlier -= WORD_BYTES;
        if end_of(earlier) > start {
            start = earlier;
        }
    }
    while start < offset {
        start = end_of(start);
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instructions;

    #[test]
    fn starts_are_those_of_decoding_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for gpu in ["gfx600", "gfx950", "gfx1030", "gfx1250"] {
            let target = Target::parse(gpu).unwrap();
            // Many of these ask for a literal.
            let mut word = || random.u32(..) | if random.bool() { 0xff } else { 0 };
            let code: Vec<u8> = (0..4000).flat_map(|_| word().to_le_bytes()).collect();
            let starts: Vec<usize> = instructions(&target, &code).map(|(start, _)| start).chain([code.len()]).collect();
            for offset in (0..code.len()).step_by(WORD_BYTES) {
                assert_eq!(
                    first_start(&target, &code, 0, offset),
                    starts[starts.partition_point(|start| *start < offset)]
                );
            }
        }
    }
}
