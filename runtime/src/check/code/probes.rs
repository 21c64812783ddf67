//! The tests of the tables' kinds, fitted to one form.

use gcnkit_isa::hazards::{Generation, KINDS, Test, Traits};
use gcnkit_isa::instructions::{Field, OperandSpec};

use super::counts::Count;
use super::profile::{immediate, modifier_field, specs, words};
use super::{Access, Wait};
use crate::Target;
use crate::instruction::{Instruction, OperandValue};

/// A [`Test`] whose names have been looked up.
pub enum Probe {
    AnyBit(Field, u32),
    Below(Field, u32),
    Bytes(u8),
    Immediate(u32),
    Registers(&'static OperandSpec, u8),
    OverwritesSource,
    Setting(u32, Option<u32>),
    /// The counter, and the highest count that passes.
    Waits(u8, u8),
}

/// The traits that a form has for sure, and those that each of its instructions is probed for.
pub fn kinds(instruction: &Instruction, target: &Target, counts: &[Count]) -> (Traits, Vec<(Traits, Probe)>) {
    let (mut traits, mut probes) = (0, Vec::new());
    for (index, kind) in KINDS.iter().enumerate() {
        match kind.test {
            _ if !kind.among.holds(traits) => {}
            Test::Group(group) => traits |= Traits::from(instruction.is_in(group)) << index,
            Test::Wave64 => traits |= Traits::from(!target.wave32) << index,
            Test::Xnack => traits |= Traits::from(target.xnack.is_on_or_any()) << index,
            test => probes.extend(Probe::new(test, instruction, target, counts).map(|probe| (1 << index, probe))),
        }
    }
    (traits, probes)
}

impl Probe {
    /// There is none for a test that the form cannot pass, or that is settled for a whole class.
    fn new(test: Test, instruction: &Instruction, target: &Target, counts: &[Count]) -> Option<Self> {
        let field = |name| modifier_field(instruction, name);
        match test {
            Test::AnyBit(name, bits) => Some(Self::AnyBit(field(name)?, bits)),
            Test::TopBit(name) => field(name).map(|field| Self::AnyBit(field, 1 << field.holds.max(1).ilog2())),
            Test::Below(name, limit) => Some(Self::Below(field(name)?, limit)),
            Test::Bytes(least) => Some(Self::Bytes(least)),
            Test::Immediate(wanted) => Some(Self::Immediate(wanted)),
            Test::Registers(name, least) => {
                Some(Self::Registers(specs(instruction).find(|spec| spec.name.as_bytes() == name.as_bytes())?, least))
            }
            Test::OverwritesSource => Some(Self::OverwritesSource),
            Test::Setting(id, bit) => instruction.get_hardware_register_field().map(|_| Self::Setting(id, bit)),
            Test::Waits(name, most) => {
                let counters = Generation::of(target.gpu).counters;
                let count = counts.iter().find(|count| counters[usize::from(count.counter)].name == name)?;
                Some(Self::Waits(count.counter, most))
            }
            Test::Always | Test::Group(_) | Test::Wave64 | Test::Xnack | Test::Reads(_) | Test::Writes(_) => None,
        }
    }

    #[inline]
    pub fn passes(&self, instruction: &Instruction, accesses: &[Access], waits: &[Wait]) -> bool {
        match *self {
            Self::AnyBit(ref field, bits) => field.get(&words(instruction)) & bits != 0,
            Self::Below(ref field, limit) => field.get(&words(instruction)) < limit,
            Self::Bytes(least) => instruction.size() >= least.into(),
            Self::Immediate(wanted) => immediate(instruction) == Some(wanted),
            Self::Registers(spec, least) => {
                matches!(instruction.operand(spec).value, OperandValue::Register(register) if register.count >= least)
            }
            Self::OverwritesSource => {
                let is_read = |written: Access| accesses.iter().any(|other| !other.written && other.overlaps(written));
                accesses.iter().any(|&access| access.written && is_read(access))
            }
            Self::Setting(id, bit) => instruction
                .get_hardware_register_field()
                .is_some_and(|setting| setting.id == id && bit.is_none_or(|bit| setting.bits.contains(&bit))),
            Self::Waits(counter, most) => waits.iter().any(|wait| wait.counter == counter && wait.count <= most),
        }
    }
}
