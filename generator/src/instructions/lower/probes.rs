//! Quick tests of a layout's words, which spare a listing the look at each part.

use crate::instructions::model::{Field, Modifier, OperandKind, OperandSpec, Probe, Shown, Words, leading};

/// Probes see this many words.
const PROBED_WORDS: usize = 2;

fn bits_of<'f>(fields: impl Iterator<Item = &'f Field>) -> Words {
    let mut bits = Words::default();
    fields.for_each(|field| field.set(&mut bits, u32::MAX));
    bits
}

fn as_in(template: &Words, mask: u64) -> Probe {
    Probe { mask, bits: leading(template) & mask }
}

pub fn unmodified(modifiers: &[Modifier], template: &Words) -> Probe {
    let is_shown = |modifier: &Modifier| {
        matches!(modifier.shown, Shown::Always | Shown::Required) || modifier.field.get(template) != modifier.default
    };
    let bits = bits_of(modifiers.iter().map(|modifier| &modifier.field));
    if modifiers.iter().any(is_shown) || bits[PROBED_WORDS..].iter().any(|word| *word != 0) {
        return Probe::NEVER;
    }
    as_in(template, leading(&bits))
}

pub fn no_other_bits(
    length: u8,
    opcode: &Field,
    specs: &[OperandSpec],
    modifiers: &[Modifier],
    template: &Words,
) -> Probe {
    if usize::from(length) > PROBED_WORDS {
        return Probe::NEVER;
    }
    let operands = specs.iter().filter(|spec| spec.is_plain || matches!(spec.kind, OperandKind::Immediate(_)));
    let shown = modifiers.iter().filter(|modifier| match modifier.shown {
        Shown::Always | Shown::Required => true,
        Shown::UnlessDefault => modifier.field.get(template) == modifier.default,
        Shown::Never | Shown::IfAmbiguous => false,
    });
    let fields = operands.map(|spec| &spec.field).chain(shown.map(|modifier| &modifier.field)).chain([opcode]);
    let own_words = u64::MAX >> (u64::BITS - u32::from(length) * u32::BITS);
    as_in(template, own_words & !leading(&bits_of(fields)))
}
