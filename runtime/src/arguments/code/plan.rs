//! Chooses the fewest scalar loads that cover some dwords of the argument segment.

use gcnkit_isa::gpus::Gpu;
use gcnkit_isa::idioms::{Idiom, Purpose};

/// In dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub first: u64,
    pub count: u64,
}

impl Load {
    pub fn end(self) -> u64 {
        self.first + self.count
    }

    pub fn has(self, dword: u64) -> bool {
        (self.first..self.end()).contains(&dword)
    }
}

/// What matters most comes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    loads: u64,
    /// A pair that does not land on an even register has to be copied, and counts as two registers more.
    registers: u64,
    copied_pairs: u64,
}

/// How to cover one needed dword and all after it.
#[derive(Clone, Copy)]
struct Way {
    cost: Cost,
    load: Load,
    /// The index of the first needed dword that `load` leaves.
    next: usize,
}

pub fn sizes(gpu: &'static Gpu) -> impl Iterator<Item = u64> + Clone {
    Idiom::all(gpu, Purpose::Load).map(|idiom| idiom.size.into())
}

/// `needed` and `pairs`, the first dwords of 64-bit values, are sorted. No load reaches beyond `limit` dwords.
pub fn cover(gpu: &'static Gpu, needed: &[u64], pairs: &[u64], limit: u64) -> Vec<Load> {
    let mut best: Vec<Option<Way>> = vec![None; needed.len() + 1];
    for (index, &dword) in needed.iter().enumerate().rev() {
        let ways = candidates(gpu, dword, limit).map(|load| {
            let next = needed.partition_point(|&later| later < load.end());
            let rest = best[next].map(|way| way.cost).unwrap_or_default();
            let copied = copied_pairs(load, &pairs[pairs.partition_point(|&pair| pair < dword)..]);
            let registers = rest.registers + load.count + 2 * copied;
            Way {
                cost: Cost { loads: rest.loads + 1, registers, copied_pairs: rest.copied_pairs + copied },
                load,
                next,
            }
        });
        best[index] = ways.min_by_key(|way| way.cost);
    }
    std::iter::successors(best[0], |way| best[way.next]).map(|way| way.load).collect()
}

/// Each size from as late as it can start, and from one dword earlier, which may align a pair.
fn candidates(gpu: &'static Gpu, dword: u64, limit: u64) -> impl Iterator<Item = Load> {
    let loads = sizes(gpu).filter(move |&count| count <= limit).flat_map(move |count| {
        let latest = dword.min(limit - count);
        [latest, latest.saturating_sub(1)].map(|first| Load { first, count })
    });
    loads.filter(move |load| load.has(dword))
}

/// How many of the pairs that start in a load do not lie whole on an even register.
fn copied_pairs(load: Load, pairs: &[u64]) -> u64 {
    let started = pairs.iter().take_while(|&&pair| pair < load.end());
    started.filter(|&&pair| (pair - load.first) % 2 == 1 || !load.has(pair + 1)).count() as u64
}
