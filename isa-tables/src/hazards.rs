//! Wait counters and hazards, from the files in `tables/hazards`.
//!
//! A file in `generations` serves the `gpus` that it names (rows of `gpus.ron`, the nearest one winning). It is its
//! `base`, less what it `drops`, plus its own `counters`, `events`, `delays` and `hazards`. An entry replaces the
//! base's of the same name. The columns are the fields of the types below.
//!
//! A [`Condition`] is words that must all hold. `!a` holds without `a`, `a|b` with either, and a comma separates whole
//! alternatives. A word is a group of `instructions/groups.ron` or a [`Kind`] of `kinds.ron`.

use crate::gpus::Gpu;
use crate::instructions::Group;

include!(concat!(env!("OUT_DIR"), "/hazards.rs"));

/// One bit for each of [`KINDS`] that an instruction is of.
pub type Traits = u128;

/// Alternatives, each with the traits that it needs and those that it forbids.
#[derive(Clone, Copy, Debug)]
pub struct Condition(pub &'static [(Traits, Traits)]);

impl Condition {
    #[inline]
    pub fn holds(self, traits: Traits) -> bool {
        self.0.iter().any(|&(needed, forbidden)| traits & needed == needed && traits & forbidden == 0)
    }
}

/// The instructions that meet a condition on earlier kinds, and pass a test.
#[derive(Debug)]
pub struct Kind {
    pub among: Condition,
    pub test: Test,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Always,
    Group(Group),
    Wave64,
    /// The code may run with XNACK replay on.
    Xnack,
    /// It reads one of these [`files`].
    Reads(u16),
    Writes(u16),
    /// It writes a register that it also reads.
    OverwritesSource,
    /// The modifier has one of these bits set.
    AnyBit(&'static str, u32),
    /// The modifier has its highest bit set.
    TopBit(&'static str),
    /// It has the modifier, with a value below this.
    Below(&'static str, u32),
    /// The operand is at least this many registers.
    Registers(&'static str, u8),
    /// It is at least this long.
    Bytes(u8),
    /// It names this hardware register, and this bit of it.
    Setting(u32, Option<u32>),
    /// It waits for the counter to fall to this value or below.
    Waits(&'static str, u8),
    /// Its first operand is this number.
    Immediate(u32),
}

/// Where a register lies, as bits of a set.
pub mod files {
    /// Also trap temporaries, and the named registers that have no bit of their own.
    pub const SGPR: u16 = 1;
    pub const VCC: u16 = 1 << 1;
    pub const EXEC: u16 = 1 << 2;
    pub const M0: u16 = 1 << 3;
    /// `vccz` and `execz`.
    pub const ZERO_FLAG: u16 = 1 << 4;
    pub const LDS_DIRECT: u16 = 1 << 5;
    /// The hardware registers of `s_getreg_b32` and `s_setreg_b32`.
    pub const SETTING: u16 = 1 << 6;
    pub const VGPR: u16 = 1 << 7;
    pub const AGPR: u16 = 1 << 8;
}

/// Some of the registers that an instruction uses.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    /// The [`files`] in which reading counts.
    pub reads: u16,
    pub writes: u16,
    /// One bit for each of [`OPERANDS`], and the highest for all others. Besides the names in the instruction tables,
    /// `old` is the value that a destination had before, and `implied` is a register that no operand names.
    pub operands: u32,
}

#[derive(Debug)]
pub struct Generation {
    pub name: &'static str,
    pub counters: &'static [Counter],
    pub events: &'static [Event],
    pub rules: &'static [&'static Rule],
    /// Atomics whose data is replaced by the old value in memory.
    pub returns_in_data: Condition,
    pub mark: Mark,
    /// For instructions and their operands, the bit at which a selection of banks holds their bank. The first counts.
    pub vgpr_banks: &'static [(Condition, u32, u8)],
    /// The hardware register that holds the selection, its lowest bit there, and how far it is rotated left.
    pub vgpr_bank_field: Option<(u32, u32, u32)>,
}

impl Generation {
    pub fn of(gpu: &Gpu) -> &'static Self {
        &GENERATIONS[usize::from(BY_GPU[usize::from(gpu.index)])]
    }
}

/// A count of unfinished work. An operand that has a part of the same name waits for it.
#[derive(Debug)]
pub struct Counter {
    pub name: &'static str,
    /// The highest count, which as an operand means no wait.
    pub limit: u8,
    /// Code may rely on the hardware to stall rather than count higher.
    pub stalls: bool,
    /// The instruction that waits for it, with `{}` for the count.
    pub wait: &'static str,
    /// Other mnemonics that wait for it, with the first bit and the width of the count in their last operand.
    pub instructions: &'static [(&'static str, u8, u8)],
    /// Modifiers with which an instruction waits for it before it starts.
    pub modifiers: &'static [&'static str],
}

/// Work that goes on after its instruction has been issued.
#[derive(Debug)]
pub struct Event {
    pub is: Condition,
    /// Indexes the generation's counters.
    pub counter: u8,
    /// Events of one queue finish in order. Without a queue, only a count of zero shows that it has finished.
    pub queue: Option<u8>,
    /// What it writes must not be used, and what it reads must not be overwritten, until it has finished.
    pub holds: Uses,
    /// Instructions that cannot overtake it.
    pub may_overwrite: Condition,
    /// Instructions that finish it without a wait.
    pub until: Condition,
}

/// A state of scalar registers that lasts any distance, and that some rules need.
#[derive(Debug)]
pub struct Mark {
    /// Instructions that mark what they read.
    pub by: Condition,
    pub reads: Uses,
    /// The other register of an aligned pair is marked too.
    pub pairs: bool,
    /// Instructions that clear all marks but their own.
    pub until: Condition,
    /// A write ends the mark. The mark that the writing instruction itself makes then starts after it.
    pub ends_at_write: bool,
}

/// One way in which a hazard arises: an instruction that comes too soon after another.
///
/// A hazard is a name, a description and its rules.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub description: &'static str,
    /// Without one, the second instruction is at fault alone.
    pub first: Option<Condition>,
    /// The first instruction must overwrite a register that has the generation's [`Mark`].
    pub marked: bool,
    /// Instructions that must lie between the two, the latest first.
    pub via: &'static [Via],
    pub second: Condition,
    /// Registers that both must use. It is written as `on`, `order`, `first_operands` and `second_operands`.
    pub link: Option<(Uses, Uses)>,
    pub overlap: Overlap,
    /// There is no hazard if both have the same mnemonic.
    pub unless_same: bool,
    /// How far apart they must be, by conditions on the first and the second. The first entry that holds counts.
    /// It is written as `states`, or as the name of a list in `delays`. Without entries no distance is enough.
    pub delays: &'static [(Condition, Condition, u8)],
    /// The instructions that make up the distance. By default it is in wait states.
    pub counts: Option<Condition>,
    /// One such instruction in between ends the hazard.
    pub until: Condition,
    /// Two such instructions in between end it.
    pub until_two: Condition,
    /// What to put in between, where that is not more distance.
    pub fix: Option<&'static str>,
}

impl Rule {
    /// How far apart two instructions must be. `None` if no distance is enough.
    pub fn distance(&self, first: Traits, second: Traits) -> Option<u8> {
        let delay =
            self.delays.iter().find(|(of_first, of_second, _)| of_first.holds(first) && of_second.holds(second));
        (!self.delays.is_empty()).then(|| delay.map_or(0, |&(.., distance)| distance))
    }

    #[inline]
    pub fn longest_distance(&self) -> Option<u8> {
        self.delays.iter().map(|&(.., distance)| distance).max()
    }
}

#[derive(Debug)]
pub struct Via {
    pub is: Condition,
    /// It writes another source of the second instruction, at less than this distance. The distance starts anew here.
    pub writes_source_within: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Any,
    Same,
    Partial,
}
