//! The registers, names, encodings and instructions of each set, as far as they differ from its base's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gcnkit_instruction::Sample;
use gcnkit_isa::instructions::{
    Field, Form, InstructionSet, Layout, OperandKind, OperandSpec, Part, Piece, Rule, Syntax,
};
use gcnkit_snapshots::pins::{Subject, format_classes, format_words, list_flags, list_forms};
use indexmap::IndexSet;
use rayon::prelude::*;
use xxhash_rust::xxh64::xxh64;

use crate::assert_snapshots;

/// The text for each key. A key that has several variants, such as a slot with two positions, has several texts.
type Entries = BTreeMap<String, BTreeSet<String>>;

fn add_entry(entries: &mut Entries, key: String, text: String) {
    entries.entry(key).or_default().insert(text);
}

fn join_unique(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items.collect::<IndexSet<_>>()).join(" ")
}

/// The bits of the instruction that hold a value, lowest first, in the notation of the tables.
fn format_bits(field: &Field) -> String {
    let format_piece = |piece: Piece| {
        let start = u32::BITS * u32::from(piece.word);
        let (first, last) = (start + piece.mask.trailing_zeros(), start + piece.mask.ilog2());
        if first == last { first.to_string() } else { format!("{first}..{last}") }
    };
    if field.pieces().next().is_none() { "-".to_owned() } else { join_unique(field.pieces().map(format_piece)) }
}

fn add_syntax(entries: &mut Entries, set: &InstructionSet, syntax: &Syntax) {
    let mut tables = Vec::new();
    match *syntax {
        Syntax::Names { table, .. } => tables.push(table),
        Syntax::Parts { notation, parts } => {
            for part in Part::all(parts) {
                add_entry(entries, format!("part {notation:?} {}", part.name), format_bits(&part.field));
                tables.extend(part.names);
            }
        }
        _ => {}
    }
    for table in tables {
        for entry in set.names(table) {
            add_entry(entries, format!("name {} {}", table.name(), entry.name), entry.value.to_string());
        }
    }
}

fn describe_rule(rule: &Rule) -> String {
    match rule {
        Rule::Allowed { message, .. } | Rule::EitherAllowed { message, .. } => format!("'{message}'"),
        Rule::Equals { field, value, .. } => format!("{} = {value}", format_bits(field)),
        Rule::ScalarSelectors { low, high } => format!("scalar selectors {} {}", format_bits(low), format_bits(high)),
        Rule::DualIssue(_) | Rule::WholeAccumulator => format!("{rule:?}"),
    }
}

fn add_layout(entries: &mut Entries, set: &InstructionSet, layout: &Layout) {
    let (encoding, length) = (layout.encoding, usize::from(layout.length));
    let (bits, mask) = (format_words(&layout.identity[..length]), format_words(&layout.identity_mask[..length]));
    add_entry(entries, format!("encoding {encoding} fixed"), format!("{bits} of {mask}"));
    add_entry(entries, format!("encoding {encoding} opcode"), format_bits(&layout.opcode));
    for rule in layout.rules() {
        add_entry(entries, format!("encoding {encoding} rule {}", describe_rule(rule)), "applies".to_owned());
    }
    for spec in layout.operands() {
        let key = format!("encoding {encoding} operand {}", spec.name);
        for (name, flag) in list_flags(spec) {
            let field = Field { pieces: [flag, Piece::default(), Piece::default()], holds: 1 };
            add_entry(entries, format!("{key} {name}"), format_bits(&field));
        }
        add_entry(entries, key, format_bits(&spec.field));
        if let OperandKind::Immediate(syntax) = &spec.kind {
            add_syntax(entries, set, syntax);
        }
    }
    for modifier in layout.modifiers() {
        add_entry(entries, format!("encoding {encoding} modifier {}", modifier.name), format_bits(&modifier.field));
        modifier.spellings().iter().for_each(|spelling| add_syntax(entries, set, &spelling.syntax));
    }
}

fn format_operand_type(spec: &OperandSpec) -> String {
    match spec.kind {
        OperandKind::Immediate(_) => spec.name.to_string(),
        _ => format!("{}:{:?}", spec.name, spec.number).to_lowercase(),
    }
}

/// What a shape and an encoding allow together, without the positions of the fields.
fn describe_shape(layout: &Layout) -> String {
    let mut text = format!("{} {} {}", layout.constant_bus, layout.rules().len(), layout.suffixes);
    for spec in layout.operands() {
        let flags = join_unique(list_flags(spec).map(|(name, _)| name.to_owned()));
        let (operand, classes) = (format_operand_type(spec), format_classes(spec.takes));
        text += &format!(" {operand} {classes} {} {} {flags}", spec.sizes, spec.alignment as u8);
    }
    text + &join_unique(layout.modifiers().map(|modifier| modifier.name.to_string()))
}

/// An example with its words, the operand types, each encoding with the opcode in it, and a hash of the shapes.
fn format_instruction(set: &'static InstructionSet, forms: &'static [Form], shapes: &HashMap<u16, String>) -> String {
    let example = Sample::plain(set, &forms[0]).and_then(|sample| sample.instruction()).unwrap();
    let types = join_unique(forms[0].layout().operands().map(format_operand_type));
    let opcodes = join_unique(forms.iter().map(|form| format!("{}={}", form.layout().encoding, form.opcode)));
    let hash = forms.iter().fold(0, |seed, form| xxh64(shapes[&form.layout].as_bytes(), seed ^ u64::from(form.modes)));
    format!("{} | {example} | {types} | {opcodes} | shape {:04x}", format_words(example.words()), hash as u16)
}

fn list_entries(set: &'static InstructionSet) -> Entries {
    let mut entries = Entries::new();
    for (name, range) in [("sgprs", set.sgprs), ("trap_temporaries", set.trap_temporaries)] {
        add_entry(&mut entries, format!("registers {name}"), format!("{} from {}", range.count, range.first_code));
    }
    for register in set.named_registers().iter().filter(|register| register.sizes != 0) {
        add_entry(&mut entries, format!("register {}", register.name), register.code.to_string());
    }
    for float in set.inline_floats() {
        let bits = format!("{:#x} {:#x} {:#x} {:#x}", float.f16, float.bf16, float.f32, float.f64);
        add_entry(&mut entries, format!("constant {}", float.text), format!("{} | {bits}", float.code));
    }
    let mut shapes = HashMap::new();
    for (name, forms) in list_forms(set) {
        if forms[0].mnemonic() != name {
            add_entry(&mut entries, format!("alias {}", name.as_str()), forms[0].mnemonic().as_str().to_owned());
            continue;
        }
        for form in forms {
            shapes.entry(form.layout).or_insert_with(|| {
                add_layout(&mut entries, set, form.layout());
                describe_shape(form.layout())
            });
        }
        add_entry(&mut entries, format!("op {}", name.as_str()), format_instruction(set, forms, &shapes));
    }
    entries
}

/// The entries that differ from those of each of `bases`.
fn format_difference(entries: &Entries, bases: &[&Entries]) -> String {
    let mut text = String::new();
    for key in entries.keys().chain(bases.iter().flat_map(|base| base.keys())).collect::<BTreeSet<_>>() {
        match entries.get(key) {
            variants if bases.iter().any(|base| variants == base.get(key)) => {}
            Some(variants) => text += &format!("{key}: {}\n", Vec::from_iter(variants.iter().cloned()).join(", or ")),
            None => text += &format!("{key}: removed\n"),
        }
    }
    text
}

#[test]
fn instruction_sets() {
    let sets: Vec<_> = InstructionSet::all().iter().flat_map(InstructionSet::revisions).collect();
    let get_name = |set| Subject::Instructions(set).get_full_name();
    let entries: HashMap<_, _> = sets.par_iter().map(|set| (get_name(set), list_entries(set))).collect();
    let format_set = |set: &InstructionSet| {
        let bases: Vec<_> = set.base().into_iter().chain(set.previous_revision()).map(get_name).collect();
        let title = if bases.is_empty() { String::new() } else { format!("As {}, except:\n", bases.join(" or ")) };
        (title, Vec::from_iter(bases.iter().map(|base| &entries[base])))
    };
    let names: Vec<_> = sets.iter().copied().map(get_name).collect();
    let snapshots = names.iter().zip(&sets).map(|(name, set)| {
        let (title, bases) = format_set(set);
        (name.as_str(), title + &format_difference(&entries[name], &bases))
    });
    assert_snapshots("instructions", snapshots);
}
