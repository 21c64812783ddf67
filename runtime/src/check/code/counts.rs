//! The bits of an instruction that say how far a counter must fall.

use gcnkit_isa::hazards::Generation;
use gcnkit_isa::instructions::{Field, Notation, Part, Words};

use super::profile::{modifier_field, parts, specs};
use crate::instruction::{Group, Instruction};

/// A wait until a counter is at most `count`.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub counter: u8,
    pub count: u8,
}

pub struct Count {
    pub counter: u8,
    field: Field,
    bits: Bits,
}

/// A part of a field's value.
#[derive(Clone, Copy)]
enum Bits {
    Named(&'static Part),
    /// The first bit and the width. Without any bits the count is zero.
    Range(u8, u8),
}

impl Count {
    pub fn all_of(instruction: &Instruction, generation: &Generation) -> Vec<Self> {
        let last = specs(instruction).last();
        let named_parts = last.map_or(&[][..], |spec| parts(spec, Notation::Counters));
        let is_named = |names: &str| names.split(' ').any(|name| name == instruction.mnemonic());
        let mut counts = Vec::new();
        for (counter, row) in (0..).zip(generation.counters) {
            for field in row.modifiers.iter().filter_map(|name| modifier_field(instruction, name)) {
                counts.push(Self { counter, field, bits: Bits::Range(0, field.width() as u8) });
            }
            if instruction.is_in(Group::WAITS) {
                let field = last.map(|spec| spec.field).unwrap_or_default();
                let listed = row.instructions.iter().find(|(names, ..)| is_named(names));
                let named = named_parts.iter().find(|part| part.name.as_str() == row.name);
                let bits = listed.map(|&(_, low, width)| Bits::Range(low, width)).or(named.map(Bits::Named));
                counts.extend(bits.map(|bits| Self { counter, field, bits }));
            }
        }
        counts
    }

    /// The highest count asks for no wait.
    #[inline]
    pub fn wait(&self, words: &Words) -> Option<Wait> {
        let value = self.field.get(words);
        let (count, highest) = match self.bits {
            Bits::Named(part) => (part.get(value), part.get(u32::MAX)),
            Bits::Range(_, 0) => (0, 1),
            Bits::Range(low, width) => (value >> low & ((1 << width) - 1), (1 << width) - 1),
        };
        (count < highest).then_some(Wait { counter: self.counter, count: count as u8 })
    }
}
