//! The hash table of a ROCm binary, as CLRX shapes it.

use strength_reduce::StrengthReducedU32;

use crate::driver::Symbol;
use crate::elf::abi;

/// About how many sizes of table are tried.
const CANDIDATES: usize = 4000;

/// A System V hash table. Its first word is the number of buckets.
pub(super) fn hash_table(symbols: &[Symbol], buckets: Option<usize>) -> Vec<u32> {
    let hashes: Vec<_> = symbols.iter().map(|symbol| abi::hash(&symbol.name)).collect();
    let buckets = buckets.unwrap_or_else(|| best_bucket_count(&hashes)).clamp(1, 2 * hashes.len());
    let mut heads = vec![0; buckets];
    let mut chains = vec![0; hashes.len()];
    for (index, &hash) in hashes.iter().enumerate().skip(1).rev() {
        chains[index] = std::mem::replace(&mut heads[bucket(hash, buckets)], index as u32);
    }
    [vec![buckets as u32, hashes.len() as u32], heads, chains].concat()
}

fn bucket(hash: u32, buckets: usize) -> usize {
    (hash % buckets as u32) as usize
}

/// Trades the size of the table against the lengths of its chains: the cost is the size and the sum of their squares.
fn best_bucket_count(hashes: &[u32]) -> usize {
    let candidates = (hashes.len() / 4).max(1)..=2 * hashes.len();
    let step = (candidates.clone().count() / CANDIDATES).max(1);
    let mut lengths = Vec::new();
    let mut best = (u64::MAX, 1);
    for buckets in candidates.step_by(step) {
        lengths.clear();
        lengths.resize(buckets, 0u32);
        let buckets = StrengthReducedU32::new(buckets as u32);
        // A symbol adds 1 to the square of a length, and 2 for each symbol that is ahead of it in its chain.
        let mut cost = u64::from(buckets.get()) + hashes.len() as u64;
        for &hash in &hashes[1..] {
            let length = &mut lengths[(hash % buckets) as usize];
            cost += 2 * u64::from(*length);
            *length += 1;
            if cost >= best.0 {
                break;
            }
        }
        best = best.min((cost, lengths.len()));
    }
    best.1
}
