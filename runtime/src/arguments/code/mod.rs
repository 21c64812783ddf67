//! Writes the instructions that bring arguments into SGPRs or into scratch memory, from the idioms in the tables.

mod loads;
mod plan;
mod stores;

use std::fmt::{self, Display};

use gcnkit_isa::gpus::Gpu;
use gcnkit_isa::idioms::{Idiom, Purpose};

pub use self::loads::load;
use self::plan::Load;
pub use self::stores::{Scratch, store};

const DWORD: u64 = 4;

/// Consecutive SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sgprs {
    pub first: u64,
    pub count: u64,
}

impl Sgprs {
    fn one(first: u64) -> Self {
        Self { first, count: 1 }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first.max(other.first) < (self.first + self.count).min(other.first + other.count)
    }
}

impl Display for Sgprs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "s[{}:{}]", self.first, self.first + self.count - 1)
    }
}

/// Where the arguments are, and which SGPRs are free.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub gpu: &'static Gpu,
    /// Two SGPRs with the address, or four with a buffer resource.
    pub base: Sgprs,
    /// In bytes. Nothing beyond it is read.
    pub size: u64,
    pub first_free_sgpr: u64,
}

/// Instructions in LLVM's dialect.
pub struct Code {
    segment: Segment,
    pub lines: Vec<String>,
    /// One more than the highest SGPR that the code writes.
    pub next_free_sgpr: u64,
}

type Operands<'a> = [(&'a str, &'a dyn Display)];

impl Code {
    fn new(segment: Segment) -> Self {
        Self { segment, lines: Vec::new(), next_free_sgpr: segment.first_free_sgpr }
    }

    fn add(&mut self, purpose: Purpose, operands: &Operands) {
        self.add_sized(purpose, 0, operands);
    }

    fn add_sized(&mut self, purpose: Purpose, size: u64, operands: &Operands) {
        for idiom in Idiom::all(self.segment.gpu, purpose).filter(|idiom| u64::from(idiom.size) == size) {
            // Every second piece is the name of an operand.
            let pieces = idiom.text.split(['{', '}']).zip([false, true].into_iter().cycle());
            let operand = |name| operands.iter().find(|operand| operand.0 == name).map(|operand| operand.1.to_string());
            let text: String = pieces
                .flat_map(|(piece, is_name)| if is_name { operand(piece) } else { Some(piece.to_owned()) })
                .collect();
            self.lines.extend(text.split("; ").map(str::to_owned));
        }
    }

    /// Takes SGPRs that are aligned as an operand of this size must be.
    fn allocate(&mut self, count: u64) -> Sgprs {
        let first = self.next_free_sgpr.next_multiple_of(count.next_power_of_two().min(4));
        self.next_free_sgpr = first + count;
        Sgprs { first, count }
    }

    fn load(&mut self, load: Load, to: Sgprs) {
        let Segment { gpu, base, .. } = self.segment;
        let (bytes, near) = (load.first * DWORD, gpu.scalar_offset);
        let offset = if bytes <= near.max.into() {
            (bytes / u64::from(near.unit)).to_string()
        } else {
            // The load reads its offset before it overwrites it.
            self.add(Purpose::SetLoadOffset, &[("to", &Sgprs::one(to.first)), ("value", &bytes)]);
            Sgprs::one(to.first).to_string()
        };
        let purpose = if base.count > 2 { Purpose::LoadFromBuffer } else { Purpose::Load };
        self.add_sized(purpose, load.count, &[("to", &to), ("base", &base), ("offset", &offset)]);
    }
}

#[cfg(test)]
mod tests;
