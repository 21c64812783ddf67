//! Explains a mnemonic or modifier that the target lacks, from what the tables know about other GPUs.

use bstr::ByteSlice;
use gcnkit_isa::gpus::{Capability, GPUS};
use gcnkit_isa::instructions::{Form, InstructionSet, Mnemonic, Suffix, mode};

use super::in_mode;
use gcnkit_isa::Target;

/// Most typing mistakes are within this many edits.
const NEAR: usize = 2;

/// Names the instruction sets that have something, by the first few.
fn sets_with(has: impl Fn(&InstructionSet) -> bool) -> String {
    const SHOWN: usize = 4;
    let is_generic = |name: &str| GPUS.iter().any(|gpu| gpu.name == name && gpu.has(Capability::Generic));
    let names = InstructionSet::all().iter().filter(|set| has(set)).map(|set| set.name.as_str());
    let names: Vec<_> = names.filter(|name| !is_generic(name)).collect();
    match names.len() {
        0..=SHOWN => names.join(", "),
        count => format!("{} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

/// A bit for each byte that the name has. Some bytes share a bit.
fn byte_kinds(name: &[u8]) -> u64 {
    name.iter().fold(0, |kinds, byte| kinds | 1 << (byte % 64))
}

/// The mnemonic that a typing mistake most likely means, of those that `exists`.
pub fn nearest(name: &[u8], exists: impl Fn(Mnemonic) -> bool) -> Option<Mnemonic> {
    let name = name.to_str().ok()?;
    let candidates = Mnemonic::all().filter(|known| known.as_bytes().len().abs_diff(name.len()) <= NEAR);
    let candidates = candidates.filter(|known| known.as_bytes().first() == name.as_bytes().first() && exists(*known));
    // An edit brings in at most one new kind of byte, and takes out at most one.
    let kinds = byte_kinds(name.as_bytes());
    let is_close = |known: u64| (known & !kinds).count_ones().max((kinds & !known).count_ones()) as usize <= NEAR;
    let candidates = candidates.filter(|known| is_close(byte_kinds(known.as_bytes())));
    let distances = candidates.map(|known| (strsim::osa_distance(known.as_str(), name), known.as_str(), known));
    distances
        .filter(|(distance, ..)| *distance <= NEAR)
        .min_by_key(|(distance, name, _)| (*distance, *name))
        .map(|found| found.2)
}

/// Why no form of the target has this name, in lower case, and this suffix.
#[cold]
pub fn mnemonic(target: &Target, name: &[u8], suffix: Suffix) -> String {
    let (set, gpu) = (target.instruction_set, target.gpu.name);
    let Some(mnemonic) = Mnemonic::named(name) else {
        let near = nearest(name, |known| !set.forms(known).is_empty());
        let hint = near.map(|near| format!("; did you mean {}?", near.as_str())).unwrap_or_default();
        return format!(
            "there is no instruction, directive or macro called '{}{}'{hint}",
            name.as_bstr(),
            suffix.as_str()
        );
    };
    let (name, forms) = (mnemonic.as_str(), set.forms(mnemonic));
    if forms.is_empty() {
        return match mnemonic.other_names().find(|other| !set.forms(*other).is_empty()) {
            Some(other) => format!("{name} is not on {gpu}, where it is called {}", other.as_str()),
            None if !set.for_clrx().forms(mnemonic).is_empty() => {
                format!("{name} belongs to CLRX's dialect, which --syntax clrx chooses")
            }
            None => format!(
                "{name} is not on {gpu}; it is on {}",
                sets_with(|set| !set.for_clrx().forms(mnemonic).is_empty())
            ),
        };
    }
    if forms.iter().any(|form| in_mode(target, form)) {
        return format!("{name} has no {} encoding on {gpu}", suffix.as_str());
    }
    let other_wave_size = mode(!target.wave32, target.true16);
    match forms.iter().any(|form| form.modes & other_wave_size != 0) {
        true => format!("{name} needs {}", wave_size(!target.wave32)),
        false => format!("{name} needs true16 {}", if target.true16 { "off" } else { "on" }),
    }
}

pub fn wave_size(wave32: bool) -> &'static str {
    if wave32 { "wave32" } else { "wave64" }
}

fn has_keyword(form: &Form, keyword: &[u8]) -> bool {
    form.layout()
        .modifiers()
        .flat_map(|modifier| modifier.spellings())
        .any(|spelling| spelling.keyword.as_bytes() == keyword)
}

/// Why a form has no modifier with this keyword.
#[cold]
pub fn modifier(target: &Target, form: &Form, keyword: &[u8]) -> String {
    let has = |set: &InstructionSet| set.forms(form.mnemonic()).iter().any(|form| has_keyword(form, keyword));
    let (name, shown) = (form.mnemonic().as_str(), keyword.as_bstr());
    if has(target.instruction_set) {
        return format!("{shown} does not go with these operands, modifiers or this suffix");
    }
    let mut ancestors = std::iter::successors(Some(target.instruction_set), |set| set.base()).peekable();
    while let Some(set) = ancestors.next() {
        if ancestors.peek().is_some_and(|base| has(base)) {
            return format!("{shown} was removed in {}", set.family);
        }
    }
    match sets_with(has).as_str() {
        "" => format!("{name} has no further operand, and no modifier '{shown}'"),
        sets => format!("{name} has no {shown} on {}; it has on {sets}", target.gpu.name),
    }
}
