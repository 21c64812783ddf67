//! The requirements of an instruction set: each form, each alias, and each variation of a field.

use std::collections::HashSet;

use gcnkit_instruction::Sample;
use gcnkit_isa::gpus::{Capability, Gpu};
use gcnkit_isa::instructions::{Form, InstructionSet, Mnemonic, mode};
use indexmap::IndexMap;

use super::variations::{Variation, list_code_variations, list_field_variations};
use super::{Context, Expectation, Requirement};

/// An instruction's output in the files of answers.
pub fn format_words(words: &[u32]) -> String {
    words.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ")
}

/// The set's mnemonics and aliases in alphabetical order, each with its forms.
pub fn list_forms(set: &InstructionSet) -> Vec<(Mnemonic, &'static [Form])> {
    let mut rows: Vec<_> =
        Mnemonic::all().map(|name| (name, set.forms(name))).filter(|row| !row.1.is_empty()).collect();
    rows.sort_by_key(|(name, _)| name.as_str());
    rows
}

/// The first mode of the GPU in which the form exists.
fn find_context(gpu: &Gpu, form: &Form) -> Option<Context> {
    let modes = [(true, false), (true, true), (false, false), (false, true)];
    let (wave32, true16) = modes.into_iter().find(|&(wave32, true16)| {
        gpu.has(if wave32 { Capability::Wave32 } else { Capability::Wave64 })
            && (!true16 || gpu.has(Capability::True16))
            && form.modes & mode(wave32, true16) != 0
    })?;
    Some(Context::Instruction { wave32, true16 })
}

/// The plain instruction of each form that exists on the GPU.
fn list_plain_instructions(
    set: &'static InstructionSet,
    gpu: &Gpu,
    forms: &'static [Form],
) -> Vec<(&'static Form, Variation)> {
    let create_plain = |form: &'static Form| {
        let sample = Sample::plain(set, form);
        let sample = sample.unwrap_or_else(|| panic!("a form of {} allows no instruction", form.mnemonic().as_str()));
        Some((form, Variation::new(find_context(gpu, form)?, sample)))
    };
    forms.iter().filter_map(create_plain).collect()
}

/// The plain instruction comes first. LLVM cannot assemble that of a few forms, so its variations follow.
fn require_form(set: &'static InstructionSet, form: &'static Form, plain: Variation) -> Requirement {
    let others = std::iter::once_with(move || list_field_variations(set, form, plain)).flatten();
    let variations = std::iter::once(plain).chain(others.map(|(_, variation)| variation));
    let name = format!("{} in {}", form.mnemonic().as_str(), form.layout().encoding);
    Requirement::new(name, variations.filter_map(Variation::to_probe))
}

fn require_alias(alias: &'static str, instructions: Vec<(&'static Form, Variation)>) -> Requirement {
    let renamed = instructions.into_iter().map(move |(form, plain)| plain.rename(form.mnemonic().as_str(), alias));
    Requirement::new(format!("alias {alias}"), renamed.filter_map(Variation::to_probe))
}

/// A set inherits its base's answers, so each instruction that it drops needs a rejection of its own.
fn require_rejections(set: &'static InstructionSet, gpu: &Gpu) -> Vec<Requirement> {
    let Some(base) = set.base() else { return Vec::new() };
    let is_dropped = |(name, forms): &(Mnemonic, &[Form])| forms[0].mnemonic() == *name && set.forms(*name).is_empty();
    let require_rejection = |(name, forms): (Mnemonic, &'static [Form])| {
        let probe = list_plain_instructions(base, gpu, forms).into_iter().find_map(|(_, plain)| plain.to_probe())?;
        let requirement = Requirement::new(format!("dropped {}", name.as_str()), std::iter::once(probe));
        Some(Requirement { expectation: Expectation::Rejection, ..requirement })
    };
    list_forms(base).into_iter().filter(is_dropped).filter_map(require_rejection).collect()
}

pub(super) fn list_requirements(set: &'static InstructionSet, gpu: &Gpu) -> Vec<Requirement> {
    let mut requirements = require_rejections(set, gpu);
    let mut by_field: IndexMap<String, Vec<Variation>> = IndexMap::new();
    let (mut seen_layouts, mut seen_operands) = (HashSet::new(), HashSet::new());
    for (name, forms) in list_forms(set) {
        let instructions = list_plain_instructions(set, gpu, forms);
        if forms[0].mnemonic() != name {
            requirements.push(require_alias(name.as_str(), instructions));
            continue;
        }
        requirements.extend(instructions.iter().map(|&(form, plain)| require_form(set, form, plain)));
        for (form, plain) in instructions.into_iter().filter(|(form, _)| seen_layouts.insert(form.layout)) {
            let mut variations = list_field_variations(set, form, plain);
            for spec in form.layout().operands().filter(|spec| seen_operands.insert((spec.takes, spec.sizes))) {
                variations.extend(list_code_variations(set, spec, plain));
            }
            for (field, variation) in variations {
                by_field.entry(field).or_default().push(variation);
            }
        }
    }
    for (field, variations) in by_field {
        // A variation that no instruction allows is no fact of the tables.
        let mut probes = variations.into_iter().filter_map(Variation::to_probe).peekable();
        if probes.peek().is_some() {
            requirements.push(Requirement::new(field, probes));
        }
    }
    requirements
}
