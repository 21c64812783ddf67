//! Loads leaves into SGPRs, each in a register or an aligned pair of its own.

use std::cmp::Reverse;

use gcnkit_isa::idioms::Purpose;

use super::plan::{self, Load};
use super::{Code, DWORD, Segment, Sgprs};
use crate::arguments::Leaf;

fn sorted(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// The code, and the first SGPR of each leaf. The code waits for its loads.
pub fn load(segment: Segment, leaves: &[&Leaf]) -> (Code, Vec<u64>) {
    let needed = sorted(leaves.iter().flat_map(|leaf| leaf.offset / DWORD..(leaf.offset + leaf.size).div_ceil(DWORD)));
    let pairs = leaves.iter().filter(|leaf| leaf.size == 2 * DWORD && leaf.offset.is_multiple_of(DWORD));
    let pairs = sorted(pairs.map(|leaf| leaf.offset / DWORD));
    let mut loads = plan::cover(segment.gpu, &needed, &pairs, segment.size.div_ceil(DWORD));

    // The largest first, which leaves the fewest gaps.
    loads.sort_by_key(|load| Reverse(load.count));
    let mut loaded = Loaded { code: Code::new(segment), loads: Vec::new(), spare: None };
    for load in loads {
        let to = loaded.code.allocate(load.count);
        loaded.code.load(load, to);
        loaded.loads.push((load, to.first));
    }
    loaded.loads.sort_by_key(|(load, _)| load.end());
    if !leaves.is_empty() {
        loaded.code.add(Purpose::WaitForLoads, &[]);
    }
    let registers = leaves.iter().map(|leaf| loaded.leaf(leaf)).collect();
    (loaded.code, registers)
}

struct Loaded {
    code: Code,
    /// In the order of their ends, each with its first SGPR.
    loads: Vec<(Load, u64)>,
    spare: Option<Sgprs>,
}

impl Loaded {
    /// The SGPR that holds the dword with this byte. The first load to reach it is the one that was planned for it.
    fn register(&self, byte: u64) -> Sgprs {
        let dword = byte / DWORD;
        let (load, first) = self.loads[self.loads.partition_point(|(load, _)| load.end() <= dword)];
        Sgprs::one(first + dword - load.first)
    }

    fn leaf(&mut self, leaf: &Leaf) -> u64 {
        let (low, high) = (self.register(leaf.offset), self.register(leaf.offset + leaf.size - 1));
        let is_pair = low.first.is_multiple_of(2) && high.first == low.first + 1;
        if leaf.offset.is_multiple_of(DWORD) && (leaf.size == DWORD || leaf.size > DWORD && is_pair) {
            return low.first;
        }
        let to = self.code.allocate(leaf.size.div_ceil(DWORD));
        if leaf.size >= DWORD {
            (0..to.count).for_each(|half| self.dword(Sgprs::one(to.first + half), leaf.offset + half * DWORD));
            return to.first;
        }
        let (from, shift) = if low == high {
            (low, 8 * (leaf.offset % DWORD))
        } else {
            self.dword(to, leaf.offset);
            (to, 0)
        };
        let purpose = if leaf.is_signed { Purpose::ExtractSigned } else { Purpose::ExtractUnsigned };
        self.code.add(purpose, &[("to", &to), ("from", &from), ("field", &((8 * leaf.size) << 16 | shift))]);
        to.first
    }

    /// Puts the four bytes from `offset` on into a register.
    fn dword(&mut self, to: Sgprs, offset: u64) {
        let (low, high, shift) = (self.register(offset), self.register(offset + DWORD - 1), 8 * (offset % DWORD));
        if shift == 0 {
            return self.code.add(Purpose::Copy, &[("to", &to), ("from", &low)]);
        }
        let spare = *self.spare.get_or_insert_with(|| self.code.allocate(1));
        self.code
            .add(Purpose::Join, &[("to", &to), ("low", &low), ("high", &high), ("shift", &shift), ("spare", &spare)]);
    }
}
