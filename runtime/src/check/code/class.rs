//! Instructions that the tables cannot tell apart, with the tables' answers about them.

use gcnkit_isa::hazards::{Condition, Event, Generation, KINDS, Rule, Test, Traits, Uses};

use super::Access;
use crate::instruction::{Group, Instruction};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepKind {
    Instruction,
    /// An instruction that also serves as padding.
    Idle,
    /// No instruction: the padding after the code, or a word that is not known.
    #[default]
    Data,
}

impl StepKind {
    fn of(instruction: &Instruction) -> Self {
        match instruction.is_in(Group::PADS) {
            true if instruction.is_in(Group::IDLES) => Self::Idle,
            true => Self::Data,
            false => Self::Instruction,
        }
    }
}

/// The register files that an instruction reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Touched {
    pub reads: u16,
    pub writes: u16,
}

impl Touched {
    #[inline]
    pub fn by(accesses: &[Access]) -> Self {
        let mut touched = Self::default();
        for access in accesses {
            touched.reads |= if access.written { 0 } else { access.file };
            touched.writes |= if access.written { access.file } else { 0 };
        }
        touched
    }

    fn may_include(self, uses: Uses) -> bool {
        self.reads & uses.reads != 0 || self.writes & uses.writes != 0
    }
}

/// One bit for each of a generation's rules, or of its events.
pub type Rows = u64;

/// The places of the bits that are set.
#[inline]
pub fn each(mut rows: Rows) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (rows != 0).then(|| rows.trailing_zeros() as usize)?;
        rows &= rows - 1;
        Some(index)
    })
}

#[inline]
pub fn has(rows: Rows, index: impl Into<usize>) -> bool {
    rows >> index.into() & 1 != 0
}

pub fn select<T>(rows: &[T], test: impl Fn(&T) -> bool) -> Rows {
    rows.iter().enumerate().fold(0, |set, (index, row)| set | Rows::from(test(row)) << index)
}

#[derive(Debug, Default)]
pub struct Class {
    pub traits: Traits,
    pub mnemonic: &'static str,
    pub kind: StepKind,

    /// The rules of which it can be the first instruction.
    pub opens: Rows,
    /// The rules of which it can be the second.
    pub risks: Rows,
    pub closes: Rows,

    /// The events that it starts.
    pub starts: Rows,
    pub finishes: Rows,
    pub may_overwrite: Rows,

    pub marks: bool,
    pub clears_marks: bool,
}

/// Adds the kinds that follow from other kinds and from the files in use.
fn complete(mut traits: Traits, touched: Touched) -> Traits {
    for (index, kind) in KINDS.iter().enumerate() {
        let passes = match kind.test {
            Test::Always => true,
            Test::Reads(files) => touched.reads & files != 0,
            Test::Writes(files) => touched.writes & files != 0,
            _ => false,
        };
        traits |= Traits::from(passes && kind.among.holds(traits)) << index;
    }
    traits
}

impl Class {
    pub fn new(instruction: &Instruction, traits: Traits, touched: Touched, generation: &Generation) -> Self {
        let traits = complete(traits, touched);
        let holds = |condition: Condition| condition.holds(traits);
        let opens =
            |rule: &&Rule| rule.first.is_some_and(holds) && rule.link.is_none_or(|it| touched.may_include(it.0));
        let risks = |rule: &&Rule| holds(rule.second) && rule.link.is_none_or(|it| touched.may_include(it.1));
        let events = |condition: fn(&Event) -> Condition| select(generation.events, |event| holds(condition(event)));
        Self {
            traits,
            mnemonic: instruction.mnemonic(),
            kind: StepKind::of(instruction),
            opens: select(generation.rules, opens),
            risks: select(generation.rules, risks),
            closes: select(generation.rules, |rule| holds(rule.until)),
            starts: events(|event| event.is),
            finishes: events(|event| event.until),
            may_overwrite: events(|event| event.may_overwrite),
            marks: holds(generation.mark.by) && touched.may_include(generation.mark.reads),
            clears_marks: holds(generation.mark.until),
        }
    }
}
