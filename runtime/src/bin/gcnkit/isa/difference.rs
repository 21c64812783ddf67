//! What changed between the instructions of two GPUs.

use std::collections::BTreeSet;

use gcnkit::Target;
use gcnkit::instruction::in_mode;
use gcnkit_isa::instructions::{Form, Mnemonic};

use super::mnemonics;

fn forms(target: &Target, name: Mnemonic) -> impl Iterator<Item = &'static Form> {
    target.instruction_set.forms(name).iter().filter(|form| in_mode(target, form))
}

/// What a source may use with the instruction: its encodings and its modifiers.
fn features(target: &Target, name: Mnemonic) -> BTreeSet<&'static str> {
    let layouts = forms(target, name).map(Form::layout);
    let features = layouts.flat_map(|layout| {
        let spellings = layout.modifiers().flat_map(|modifier| modifier.spellings());
        spellings.map(|spelling| spelling.keyword.as_str()).chain([layout.encoding.as_str()])
    });
    features.collect()
}

fn changes(old: &Target, old_name: Mnemonic, new: &Target, new_name: Mnemonic) -> Vec<String> {
    let mut changes = Vec::new();
    if let (Some(before), Some(after)) = (forms(old, old_name).next(), forms(new, new_name).next()) {
        if before.opcode != after.opcode {
            changes.push(format!("opcode {} -> {}", before.opcode, after.opcode));
        }
        let sizes = |form: &Form| form.layout().operands().map(|spec| spec.sizes).collect::<Vec<_>>();
        if sizes(before) != sizes(after) {
            changes.push("other operands".into());
        }
    }
    let (before, after) = (features(old, old_name), features(new, new_name));
    for (word, these, those) in [("gains", &after, &before), ("loses", &before, &after)] {
        let only: Vec<_> = these.difference(those).copied().collect();
        changes.extend((!only.is_empty()).then(|| format!("{word} {}", only.join(" "))));
    }
    changes
}

pub fn between(old: &Target, new: &Target) -> Vec<String> {
    let (mut added, mut dropped, mut renamed, mut changed) =
        (mnemonics(new.instruction_set), Vec::new(), Vec::new(), Vec::new());
    for name in mnemonics(old.instruction_set) {
        let only_new = name.other_names().filter(|other| old.instruction_set.forms(*other).is_empty());
        let successor = std::iter::once(name).chain(only_new).find_map(|name| new.instruction_set.forms(name).first());
        let Some(successor) = successor.map(Form::mnemonic) else {
            dropped.push(name.as_str().to_owned());
            continue;
        };
        added.retain(|other| *other != successor);
        if successor != name {
            renamed.push(format!("{} -> {}", name.as_str(), successor.as_str()));
        }
        let changes = changes(old, name, new, successor);
        changed.extend((!changes.is_empty()).then(|| format!("{}: {}", successor.as_str(), changes.join("; "))));
    }
    let added = added.iter().map(|name| name.as_str().to_owned()).collect();
    let mut lines = vec![format!("From {} to {}", old.gpu.name, new.gpu.name)];
    for (title, entries) in [("added", added), ("dropped", dropped), ("renamed", renamed), ("changed", changed)] {
        lines.push(format!("\n{} {title}", entries.len()));
        lines.extend(entries.iter().map(|entry| format!("  {entry}")));
    }
    lines
}
