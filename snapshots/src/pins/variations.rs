//! Changes one field of a plain instruction. Each variation comes with the name of the fact that it exercises.

use std::collections::{BTreeMap, BTreeSet};

use gcnkit_instruction::Sample;
use gcnkit_isa::instructions::{
    Field, Form, InstructionSet, Modifier, OperandKind, OperandSpec, Part, Piece, Syntax, Words, codes,
};

use super::{Context, Probe};

/// An instruction that may be invalid.
#[derive(Clone, Copy)]
pub(super) struct Variation {
    context: Context,
    sample: Sample,
    /// A name that its listing must have, and the synonym that the probe has instead.
    renaming: Option<(&'static str, &'static str)>,
}

type NamedVariations = Vec<(String, Variation)>;

impl Variation {
    pub(super) fn new(context: Context, sample: Sample) -> Self {
        Self { context, sample, renaming: None }
    }

    pub(super) fn rename(self, listed: &'static str, synonym: &'static str) -> Self {
        Self { renaming: Some((listed, synonym)), ..self }
    }

    fn with_value(self, field: &Field, value: u32) -> Self {
        Self { sample: self.sample.with(field, value), ..self }
    }

    fn with_flag(mut self, flag: Piece, value: bool) -> Self {
        self.sample.put_flag(flag, value);
        self
    }

    fn with_code(mut self, spec: &OperandSpec, code: u16) -> Self {
        self.sample.put_code(spec, code);
        self
    }

    fn get_words(self) -> Words {
        let mut words = Words::default();
        if let Some(instruction) = self.sample.instruction() {
            words[..instruction.words().len()].copy_from_slice(instruction.words());
        }
        words
    }

    /// `None` if the instruction is invalid.
    pub(super) fn to_probe(self) -> Option<Probe> {
        let mut text = self.sample.instruction()?.to_string();
        if let Some((listed, synonym)) = self.renaming {
            text = text.contains(listed).then(|| text.replacen(listed, synonym, 1))?;
        }
        Some(Probe { context: self.context, text })
    }
}

/// Each bit, flag, operand class and spelling of a form.
pub(super) fn list_field_variations(set: &InstructionSet, form: &Form, plain: Variation) -> NamedVariations {
    let (layout, class_bounds) = (form.layout(), list_class_bounds(set));
    let mut variations = Vec::new();
    for spec in layout.operands() {
        let name = format!("{} operand {}", layout.encoding, spec.name);
        variations.extend(vary_bits(&name, &spec.field, plain));
        variations.extend(vary_flags(&name, spec, plain));
        variations.extend(match &spec.kind {
            OperandKind::Immediate(syntax) => {
                vary_syntax(set, &format!("operand {}", spec.name), syntax, &spec.field, plain)
            }
            _ => vary_classes(&class_bounds, &name, spec, plain),
        });
    }
    for modifier in layout.modifiers() {
        let name = format!("{} modifier {}", layout.encoding, modifier.name);
        variations.extend(vary_bits(&name, &modifier.field, plain));
        variations.extend(vary_spellings(set, modifier, plain));
    }
    variations
}

/// Each code of a scalar register or a constant that the operand takes, under each of its names.
pub(super) fn list_code_variations(set: &InstructionSet, spec: &OperandSpec, plain: Variation) -> NamedVariations {
    let takes = |code: u16| spec.kind == OperandKind::Coded && set.class(code) & spec.takes != 0;
    let numbered = (0..codes::VECTOR).filter(|code| takes(*code));
    let mut variations: Vec<_> =
        numbered.map(|code| (format!("operand code {code}"), plain.with_code(spec, code))).collect();
    let registers = set.named_registers().iter().filter(|register| register.sizes != 0 && takes(register.code));
    for register in registers.clone() {
        for listed in registers.clone().filter(|other| (other.code, other.sizes) == (register.code, register.sizes)) {
            let variation = plain.with_code(spec, register.code).rename(listed.name.as_str(), register.name.as_str());
            variations.push((format!("register {}", register.name), variation));
        }
    }
    variations
}

/// The position of a one-bit piece, counted from the start of the instruction.
fn get_bit_position(bit: Piece) -> u32 {
    u32::BITS * u32::from(bit.word) + bit.mask.trailing_zeros()
}

fn vary_bits(name: &str, field: &Field, plain: Variation) -> NamedVariations {
    let words = plain.get_words();
    let mut variations = Vec::new();
    for piece in field.pieces() {
        for mask in (0..u32::BITS).map(|index| 1 << index).filter(|mask| piece.mask & mask != 0) {
            let bit = Piece { mask, ..piece };
            variations
                .push((format!("{name} bit {}", get_bit_position(bit)), plain.with_flag(bit, !bit.is_set(&words))));
        }
    }
    variations
}

fn vary_flags(name: &str, spec: &OperandSpec, plain: Variation) -> NamedVariations {
    let words = plain.get_words();
    let mut variations = Vec::new();
    for (flag_name, flag) in super::list_flags(spec) {
        let varied = plain.with_flag(flag, !flag.is_set(&words));
        let name = format!("{name} {flag_name} bit {}", get_bit_position(flag));
        // An operand that is `off` has no register.
        variations.extend([(name.clone(), varied), (name, varied.with_value(&spec.field, 0))]);
    }
    variations
}

/// The first and the last code of each class.
fn list_class_bounds(set: &InstructionSet) -> BTreeMap<u16, [u16; 2]> {
    let mut bounds = BTreeMap::new();
    for code in (0..=codes::VECTOR).chain([codes::VECTOR | codes::ACCUMULATOR]) {
        bounds.entry(set.class(code)).or_insert([code; 2])[1] = code;
    }
    bounds
}

fn vary_classes(bounds: &BTreeMap<u16, [u16; 2]>, name: &str, spec: &OperandSpec, plain: Variation) -> NamedVariations {
    let mut variations = Vec::new();
    for (&class, codes) in bounds.iter().filter(|(class, _)| spec.takes & **class != 0) {
        let name = format!("{name} class {}", super::format_classes(class));
        variations.extend(BTreeSet::from(*codes).into_iter().map(|code| (name.clone(), plain.with_code(spec, code))));
    }
    variations
}

fn vary_spellings(set: &InstructionSet, modifier: &Modifier, plain: Variation) -> NamedVariations {
    let mut variations = Vec::new();
    for spelling in modifier.spellings() {
        let name = format!("modifier {} as {}", modifier.name, spelling.keyword);
        // The value of the context chooses among the spellings.
        for context in (0..=modifier.context.holds).filter(|context| spelling.contexts >> context & 1 != 0) {
            let plain = plain.with_value(&modifier.context, context);
            variations.extend(vary_syntax(set, &name, &spelling.syntax, &modifier.field, plain));
        }
    }
    variations
}

/// Each name of a value, or else the ends of the range.
fn vary_syntax(set: &InstructionSet, name: &str, syntax: &Syntax, field: &Field, plain: Variation) -> NamedVariations {
    let vary_names = |table, encode: &dyn Fn(u32) -> u32| {
        let names = set.names(table);
        let vary = |entry: &gcnkit_isa::instructions::Name| {
            let listed = names.iter().find(|other| other.value == entry.value).unwrap_or(entry);
            let variation = plain.with_value(field, encode(entry.value));
            (format!("{name} name {}", entry.name), variation.rename(listed.name.as_str(), entry.name.as_str()))
        };
        names.iter().map(vary).collect::<Vec<_>>()
    };
    match *syntax {
        Syntax::Names { table, .. } => vary_names(table, &|value| value),
        Syntax::Parts { parts, .. } => {
            // Which names a part has can depend on the first part, as a message's operations do.
            const FIRST_PART_VALUES: u32 = 16;
            let parts = Part::all(parts);
            let mut variations = Vec::new();
            for (part, table) in parts.iter().filter_map(|part| Some((part, part.names?))) {
                for whole in (0..FIRST_PART_VALUES).map(|first| parts[0].with(0, first)) {
                    variations.extend(vary_names(table, &|value| part.with(whole, value)));
                }
            }
            variations
        }
        _ => {
            let values = plain.sample.values(syntax, field).into_iter();
            values.map(|value| (format!("{name} value {value}"), plain.with_value(field, value))).collect()
        }
    }
}
