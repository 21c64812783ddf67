//! The abstract state: for each register that matters, the set of values that it may hold.
//!
//! Only the low half of an address is followed. It alone tells the target within an image.

use std::ops::Range;

use gcnkit_instruction::Register;
use gcnkit_isa::instructions::codes;

use crate::Location;
use crate::usage::SgprSet;

/// A register with more values than this is widened.
const MAX_VALUE_COUNT: usize = 64;
/// Each block stores a state, so this keeps memory linear in code that fills thousands of lanes with addresses.
const MAX_STATE_SIZE: usize = 512;

/// A register, or one lane of a VGPR. The lanes of a VGPR follow the slot of the whole register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u32);

impl Slot {
    const LANE_BITS: u32 = 7;
    const LANE_COUNT: u32 = 64;
    /// The carry of an addition. The code is that of no register.
    pub const CARRY: Self = Self::from_code(codes::LITERAL);

    pub const fn from_code(code: u16) -> Self {
        Self((code as u32) << Self::LANE_BITS)
    }

    pub fn from_lane(register: Register, lane: u32) -> Self {
        Self(Self::from_code(register.code).0 + 1 + lane % Self::LANE_COUNT)
    }

    /// The slots of `count` registers, with their lanes.
    pub fn create_range(code: u16, count: u8) -> Range<Self> {
        Self::from_code(code)..Self::from_code(code + u16::from(count))
    }

    pub fn to_range(self) -> Range<Self> {
        self..Self(self.0 + 1)
    }

    pub fn is_vector(self) -> bool {
        self >= Self::from_code(codes::VECTOR)
    }

    /// Empty unless it is a scalar register.
    pub fn to_sgpr_set(self) -> SgprSet {
        SgprSet::checked_shl(1, self.0 >> Self::LANE_BITS).unwrap_or(0)
    }
}

/// How an address came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is the address after an instruction that read the program counter.
    ProgramCounter,
    /// It is the address after a call.
    Call,
    /// One constant was added to the program counter, or a relocation gave it.
    Label,
    /// Further constants were added.
    Displaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub target: Location,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Constant {
    pub value: i32,
    /// The location and the size of the literal that it comes from. `None` for an inline constant.
    pub literal: Option<(Location, u8)>,
    /// What has been added to the literal.
    pub bias: i32,
    /// The register holds the absolute value of `value`.
    pub is_magnitude: bool,
}

/// A word that was loaded through a followed address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableEntry {
    /// The word's location for an index of zero.
    pub table: Location,
    pub is_indexed: bool,
    /// The addition that computed the word's own address, if the load added nothing to that.
    pub pointer_site: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Not derived from the program counter. A register without values holds this.
    Unknown,
    Constant(Constant),
    Address(Address),
    /// The address after one of several calls.
    AnyReturnAddress,
    /// An address plus an unknown offset, with the scalar addition that gave it.
    Indexed {
        base: Location,
        site: Option<Location>,
    },
    Entry(TableEntry),
    /// An address plus a table entry, from the addition at this location.
    TableTarget(Location),
    /// The carry of the addition at this location.
    Carry(Location),
    /// Any other function of these values.
    Derived,
    /// One of too many values, none of which is an exact address in code.
    WidenedData,
    /// One of too many addresses in code.
    WidenedCode,
}

impl Value {
    pub fn is_return_address(&self) -> bool {
        matches!(self, Self::AnyReturnAddress | Self::Address(Address { origin: Origin::Call, .. }))
    }

    /// Whether it is the program counter with nothing added, so that a distance is still to come.
    pub fn is_program_counter(&self) -> bool {
        matches!(self, Self::Address(Address { origin: Origin::ProgramCounter, .. }))
    }
}

/// Sorted pairs, without duplicates.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct State(Vec<(Slot, Value)>);

impl Clone for State {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl State {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether further values in VGPRs have to be dropped.
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_STATE_SIZE
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, Value)> + Clone {
        self.0.iter().copied()
    }

    #[inline]
    fn find(&self, slots: Range<Slot>) -> Range<usize> {
        // Most operands are VGPRs, and most states have only SGPRs.
        if self.0.last().is_none_or(|last| last.0 < slots.start) {
            return self.0.len()..self.0.len();
        }
        let start = self.0.partition_point(|pair| pair.0 < slots.start);
        start..start + self.0[start..].iter().take_while(|pair| pair.0 < slots.end).count()
    }

    #[inline]
    pub fn has_any(&self, slots: Range<Slot>) -> bool {
        !self.find(slots).is_empty()
    }

    /// The values of all these slots. There is at least one.
    pub fn get(&self, slots: Range<Slot>) -> Vec<Value> {
        let values: Vec<_> = self.0[self.find(slots)].iter().map(|pair| pair.1).collect();
        if values.is_empty() { vec![Value::Unknown] } else { values }
    }

    #[inline]
    pub fn clear(&mut self, slots: Range<Slot>) {
        let range = self.find(slots);
        if !range.is_empty() {
            self.0.drain(range);
        }
    }

    pub fn retain(&mut self, keeps: impl Fn(Slot) -> bool) {
        self.0.retain(|pair| keeps(pair.0));
    }

    /// `is_code` tells whether a location lies in a code section.
    pub fn set(&mut self, slot: Slot, mut values: Vec<Value>, is_code: impl Fn(Location) -> bool) {
        normalize(&mut values, is_code);
        self.0.splice(self.find(slot.to_range()), values.into_iter().map(|value| (slot, value)));
    }

    /// Adds that each scalar register may hold anything else.
    pub fn weaken_sgprs(&mut self) {
        let unknown: Vec<_> =
            self.iter().filter(|pair| !pair.0.is_vector()).map(|pair| (pair.0, Value::Unknown)).collect();
        self.0.extend(unknown);
        self.0.sort_unstable();
        self.0.dedup();
    }

    /// Adds the values of another path, and returns whether any is new. If `other` is partial, it says nothing of the
    /// registers that it lacks.
    pub fn join(&mut self, other: &Self, is_partial: bool, is_code: impl Fn(Location) -> bool) -> bool {
        let mut joined = Vec::with_capacity(self.0.len().max(other.0.len()));
        let (mut left, mut right, mut values) = (&self.0[..], &other.0[..], Vec::new());
        while let Some(slot) = left.first().into_iter().chain(right.first()).map(|pair| pair.0).min() {
            let (own, added) = (split_off_slot(&mut left, slot), split_off_slot(&mut right, slot));
            let starts_with_unknown = own.first() == Some(&(slot, Value::Unknown));
            if own == added || added.is_empty() && (is_partial || starts_with_unknown) {
                joined.extend_from_slice(own);
                continue;
            }
            values.clear();
            values.extend((own.is_empty() || added.is_empty()).then_some(Value::Unknown));
            values.extend(own.iter().chain(added).map(|pair| pair.1));
            normalize(&mut values, &is_code);
            joined.extend(values.iter().map(|&value| (slot, value)));
        }
        let has_changed = joined != self.0;
        self.0 = joined;
        has_changed
    }
}

/// Removes the leading pairs of one slot, and returns them.
fn split_off_slot<'a>(pairs: &mut &'a [(Slot, Value)], slot: Slot) -> &'a [(Slot, Value)] {
    let (leading, rest) = pairs.split_at(pairs.iter().take_while(|pair| pair.0 == slot).count());
    *pairs = rest;
    leading
}

/// Sorts the values of one slot, and widens them so that every chain of joins ends.
fn normalize(values: &mut Vec<Value>, is_code: impl Fn(Location) -> bool) {
    let first_return = values.iter().copied().find(Value::is_return_address);
    if values.iter().any(|value| value.is_return_address() && Some(*value) != first_return) {
        values.iter_mut().filter(|value| value.is_return_address()).for_each(|value| *value = Value::AnyReturnAddress);
    }
    sort_values(values);
    let is_widened = values.iter().any(|value| matches!(value, Value::WidenedData | Value::WidenedCode));
    if is_widened || values.len() > MAX_VALUE_COUNT {
        for value in values.iter_mut() {
            *value = match *value {
                _ if value.is_return_address() => Value::AnyReturnAddress,
                Value::Address(address) if is_code(address.target) => Value::WidenedCode,
                Value::Unknown | Value::WidenedCode => *value,
                _ => Value::WidenedData,
            };
        }
        sort_values(values);
    }
    if values[..] == [Value::Unknown] {
        values.clear();
    }
}

/// The input is usually two sorted runs, which a stable sort merges.
fn sort_values(values: &mut Vec<Value>) {
    values.sort();
    values.dedup();
}
