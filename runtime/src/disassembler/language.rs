//! Finds the release of LLVM and the syntax of 16-bit registers in which the most instructions are exact.

use gcnkit_formats::elf::{Object, abi};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::instructions::LLVM_VERSIONS;

use super::Options;
use crate::instruction::instructions;
use crate::{Target, TargetError};

/// About this many bytes of code are decoded, so that the time does not grow with the file.
const SAMPLE_SIZE: usize = 64 << 10;
/// The sample has the start of at most this many functions.
const MAX_SAMPLED_FUNCTIONS: usize = 16;

/// [`detect`] for the functions of an object, or for its code sections if it has no function symbols.
pub(super) fn detect_in_object(target: Target, object: &Object, options: &Options) -> Result<Target, TargetError> {
    let functions = object.symbols.iter().filter(|symbol| symbol.kind == abi::STT_FUNC).filter_map(|symbol| {
        let code = object.sections[symbol.section()?].data.get(usize::try_from(symbol.value).ok()?..)?;
        code.get(..usize::try_from(symbol.size).ok()?).filter(|code| !code.is_empty())
    });
    let mut codes: Vec<&[u8]> = functions.collect();
    if codes.is_empty() {
        codes.extend(object.sections.iter().filter(|section| section.is_code()).map(|section| &section.data[..]));
    }
    detect(target, &codes, options)
}

/// `target` with the language that suits `codes` best, within what `options` leave open. A tie keeps `target`.
pub(super) fn detect(mut target: Target, codes: &[&[u8]], options: &Options) -> Result<Target, TargetError> {
    if let Some(version) = options.llvm_version {
        target.set_llvm_version(version)?;
    }
    options.adjust(&mut target)?;
    let sample = select_sample(codes);
    let mut best = (count_inexact(&target, &sample), target);
    for alternative in list_alternatives(target, options) {
        if best.0 == 0 {
            break;
        }
        let inexact_count = count_inexact(&alternative, &sample);
        if inexact_count < best.0 {
            best = (inexact_count, alternative);
        }
    }
    Ok(best.1)
}

/// Oldest first, and each release's default for true16 ahead of the opposite.
fn list_alternatives(target: Target, options: &Options) -> Vec<Target> {
    let versions = if options.llvm_version.is_some() { &[target.llvm_version][..] } else { &LLVM_VERSIONS };
    let mut alternatives = Vec::new();
    for &version in versions {
        let mut alternative = target;
        if alternative.set_llvm_version(version.into()).is_ok() {
            alternatives.push(alternative);
            if target.gpu.has(Capability::True16) {
                alternatives.push(Target { true16: !alternative.true16, ..alternative });
            }
        }
    }
    alternatives.retain_mut(|alternative| options.adjust(alternative).is_ok());
    alternatives
}

/// All of `codes` if they are small, and else the starts of some, evenly spaced.
fn select_sample<'a>(codes: &[&'a [u8]]) -> Vec<&'a [u8]> {
    if codes.iter().map(|code| code.len()).sum::<usize>() <= SAMPLE_SIZE {
        return codes.to_vec();
    }
    let selected = codes.iter().step_by(codes.len().div_ceil(MAX_SAMPLED_FUNCTIONS));
    let max_size = SAMPLE_SIZE / selected.len();
    selected.map(|code| &code[..code.len().min(max_size)]).collect()
}

/// A word that starts no instruction counts too.
fn count_inexact(target: &Target, codes: &[&[u8]]) -> usize {
    let decoded = codes.iter().flat_map(|code| instructions(target, code));
    decoded.filter(|(_, instruction)| !instruction.is_some_and(|instruction| instruction.is_exact())).count()
}
