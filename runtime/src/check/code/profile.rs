//! What all instructions of one form have in common, worked out once: how to find their registers, waits and traits.

use gcnkit_isa::hazards::{Generation, Traits, files};
use gcnkit_isa::instructions::{Field, Notation, OperandKind, OperandSpec, Part, Role, Syntax, Words};

use super::access::{Access, Files, Slot};
use super::counts::{Count, Wait};
use super::probes::{self, Probe};
use crate::Target;
use crate::instruction::{Group, Instruction, OperandValue, RegisterEffect, RegisterEffects, VgprBanks};

pub struct Profile {
    /// Those that follow from the form and the target.
    pub traits: Traits,
    probes: Vec<(Traits, Probe)>,
    /// The slot of each operand.
    slots: Vec<(&'static OperandSpec, Slot)>,
    /// The slots of a destination's old value, and of an implicit register.
    other_slots: [Slot; 2],
    counts: Vec<Count>,
    names_setting: bool,
}

impl Profile {
    pub fn new(instruction: &Instruction, target: &Target, generation: &Generation) -> Self {
        let counts = Count::all_of(instruction, generation);
        let (traits, probes) = probes::kinds(instruction, target, &counts);
        Self {
            traits,
            probes,
            slots: specs(instruction).map(|spec| (spec, Slot::named(spec.name.as_str()))).collect(),
            other_slots: ["old", "implied"].map(Slot::named),
            counts,
            names_setting: instruction.get_hardware_register_field().is_some(),
        }
    }

    /// Translates the register effects into the terms of the hazard tables.
    #[inline]
    pub fn add_accesses(
        &self,
        instruction: &Instruction,
        (effects, banks): (&RegisterEffects, VgprBanks),
        files: &Files,
        out: &mut Vec<Access>,
    ) {
        let [old_slot, implicit_slot] = self.other_slots;
        effects.visit(instruction, banks, |RegisterEffect { register, bank, kind, operand }| {
            let slot = operand.and_then(|spec| self.slots.iter().find(|known| std::ptr::eq(known.0, spec)));
            let Some(mut access) = files.access(register, slot.map_or(implicit_slot, |it| it.1), bank.into()) else {
                return;
            };
            // No rule is about the way in which the vector unit reads exec, and leaving it out saves much work.
            if operand.is_none() && access.file == files::EXEC && !kind.is_write() && instruction.is_in(Group::VALU) {
                return;
            }
            if kind.is_write() {
                out.push(access.writing(true));
            }
            if kind.is_read() {
                access.slot =
                    if operand.is_some_and(|spec| spec.role == Role::Destination) { old_slot } else { access.slot };
                out.push(access);
            }
        });
        if self.names_setting
            && let Some(setting) = instruction.get_hardware_register_field()
        {
            out.push(Access::setting(setting.id).writing(instruction.is_in(Group::WRITES_MODE)));
        }
    }

    #[inline]
    pub fn add_waits(&self, instruction: &Instruction, out: &mut Vec<Wait>) {
        self.counts.iter().for_each(|count| out.extend(count.wait(&words(instruction))));
    }

    /// The traits that depend on the operands and modifiers.
    #[inline]
    pub fn test(&self, instruction: &Instruction, accesses: &[Access], waits: &[Wait]) -> Traits {
        let passed = self.probes.iter().filter(|(_, probe)| probe.passes(instruction, accesses, waits));
        passed.fold(0, |traits, (kind, _)| traits | kind)
    }
}

pub fn parts(spec: &OperandSpec, wanted: Notation) -> &'static [Part] {
    match spec.kind {
        OperandKind::Immediate(Syntax::Parts { notation, parts }) if notation == wanted => Part::all(parts),
        _ => &[],
    }
}

pub fn specs(instruction: &Instruction) -> impl Iterator<Item = &'static OperandSpec> + use<> {
    instruction.forms().flat_map(|form| form.layout().operands())
}

pub fn modifier_field(instruction: &Instruction, name: &str) -> Option<Field> {
    let mut modifiers = instruction.forms().flat_map(|form| form.layout().modifiers());
    modifiers.find(|modifier| modifier.name.as_bytes() == name.as_bytes()).map(|modifier| modifier.field)
}

#[inline]
pub fn words(instruction: &Instruction) -> Words {
    std::array::from_fn(|index| instruction.words().get(index).copied().unwrap_or(0))
}

/// The first operand, if that is a plain number.
pub fn immediate(instruction: &Instruction) -> Option<u32> {
    if let OperandValue::Immediate(value) = instruction.operands().next()?.1.value { Some(value) } else { None }
}
