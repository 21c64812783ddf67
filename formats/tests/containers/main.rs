//! Every container's reader undoes its writer, on seeded random contents, and refuses what would explode.

mod bundles;
mod drivers;
mod elf;

use std::ops::Range;

use fastrand::Rng;

/// Runs a property on 200 seeds. The output of a failure ends with its seed.
fn for_each_seed(property: impl Fn(&mut Rng)) {
    for seed in 0..200 {
        println!("seed {seed}");
        property(&mut Rng::with_seed(seed));
    }
}

fn several<T>(random: &mut Rng, count: Range<usize>, mut make: impl FnMut(&mut Rng, usize) -> T) -> Vec<T> {
    (0..random.usize(count)).map(|index| make(random, index)).collect()
}

fn bytes(random: &mut Rng, size: Range<usize>) -> Vec<u8> {
    several(random, size, |random, _| random.u8(..))
}

/// Any bytes but zero, and then the number.
fn name(random: &mut Rng, number: usize) -> Vec<u8> {
    [several(random, 0..12, |random, _| random.u8(1..)), format!("_{number}").into()].concat()
}

fn one_of<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
