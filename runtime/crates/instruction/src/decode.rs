//! Finds the instruction that some bytes hold.

use gcnkit_isa::instructions::{Form, InstructionSet, Issue, Layout, Match, OperandKind, Words, classes, codes};

use super::{Instruction, WORD_BYTES, constant, in_mode};
use gcnkit_isa::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoded {
    /// Its text assembles to the same words.
    Exact(Instruction),
    /// The opcode is known, but no text assembles to these words.
    Inexact(Instruction),
    Unknown,
}

/// Decodes the instruction at the start of `code`.
#[inline]
pub fn decode(target: &Target, code: &[u8]) -> Decoded {
    match identify(target, code) {
        Some(instruction) if instruction.is_exact() => Decoded::Exact(instruction),
        Some(instruction) => Decoded::Inexact(instruction),
        None => Decoded::Unknown,
    }
}

/// Each instruction of some code with its offset in bytes, or `None` for a word that starts no instruction.
pub fn instructions<'c>(
    target: &Target,
    code: &'c [u8],
) -> impl Iterator<Item = (usize, Option<Instruction>)> + use<'c> {
    let (target, mut next) = (*target, 0);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (offset, rest) = (next, code.get(next..).filter(|rest| rest.len() >= WORD_BYTES)?);
            let found = identify(&target, rest);
            next += found.map_or(WORD_BYTES, |instruction| instruction.size());
            Some((offset, found))
        },
    )
}

/// Like [`decode`], but does not find out whether the instruction is exact.
#[inline(always)]
pub fn identify(target: &Target, code: &[u8]) -> Option<Instruction> {
    if let Some(longest) = code.first_chunk::<{ size_of::<Words>() }>()
        && let Some(found) = target.instruction_set.usual_form(u64::from_le_bytes(*longest.first_chunk()?))
        && let Some(instruction) = Instruction::of_form(target, found, longest)
    {
        return Some(instruction);
    }
    search(target, code)
}

/// Tries each form that matches.
///
/// The bits that tell DPP8 from its neighbours are a modifier's, so a form with a bad one may be the wrong form.
#[inline(never)]
fn search(target: &Target, code: &[u8]) -> Option<Instruction> {
    let words = &leading_words(code);
    let matching = target.instruction_set.forms_matching(words, false);
    let mut candidates = matching.filter_map(|found| Instruction::of_form(target, found, code));
    let is_sure =
        |it: &Instruction| !it.layout.checked_last || it.shown_modifiers(it.form).all(|shown| shown.spelling.is_some());
    let first = candidates.next()?;
    let has_rival = first.layout.checked_last && candidates.clone().next().is_some();
    Some(if has_rival && !is_sure(&first) { candidates.find(is_sure).unwrap_or(first) } else { first })
}

/// As many words as the longest instruction has, with zeros past the end of the code.
#[inline(always)]
fn leading_words(code: &[u8]) -> Words {
    let available = code.as_chunks::<WORD_BYTES>().0;
    match available.first_chunk() {
        Some(words) => words.map(u32::from_le_bytes),
        None => std::array::from_fn(|index| available.get(index).copied().map_or(0, u32::from_le_bytes)),
    }
}

/// For each length, the bits of that many words.
static WITHIN_LENGTH: [Words; 6] = {
    const ALL: u32 = u32::MAX;
    [[0; 5], [ALL, 0, 0, 0, 0], [ALL, ALL, 0, 0, 0], [ALL, ALL, ALL, 0, 0], [ALL, ALL, ALL, ALL, 0], [ALL; 5]]
};

impl Instruction {
    /// Nothing if the target lacks the form, or the code ends too soon.
    #[inline(always)]
    fn of_form(target: &Target, found: Match, code: &[u8]) -> Option<Self> {
        let (set, form, layout) = (target.instruction_set, found.form, found.form.layout());
        in_mode(target, form).then_some(())?;
        let (partner, literal) = if found.may_go_on { sequel(target, layout, code)? } else { (None, 0) };
        let length = found.length + literal;
        let within =
            WITHIN_LENGTH.get(usize::from(length)).filter(|_| usize::from(length) * WORD_BYTES <= code.len())?;
        let words = leading_words(code);
        Some(Self {
            set,
            form,
            layout,
            partner,
            words: std::array::from_fn(|index| words[index] & within[index]),
            length,
        })
    }
}

/// The second half, if the layout starts a pair, and how many words of a literal follow.
#[inline(never)]
fn sequel(target: &Target, layout: &Layout, code: &[u8]) -> Option<(Option<&'static Form>, u8)> {
    let (set, words) = (target.instruction_set, &leading_words(code));
    let literal = literal_words(set, layout, words);
    if layout.issue != Issue::First {
        return Some((None, literal));
    }
    let second = set.forms_matching(words, true).find(|found| in_mode(target, found.form))?.form;
    Some((Some(second), literal.max(literal_words(set, second.layout(), words))))
}

/// How many words of a literal the operands ask for.
#[inline(always)]
pub(super) fn literal_words(set: &InstructionSet, layout: &Layout, words: &Words) -> u8 {
    let mut most = 0;
    for spec in layout.literal_takers() {
        most = most.max(match spec.field.get(words) as u16 ^ spec.flip {
            _ if matches!(spec.kind, OperandKind::AlwaysLiteral(_)) => 1 + u8::from(constant::is_wide(spec.number)),
            codes::LITERAL => 1,
            codes::LITERAL64 if set.class(codes::LITERAL64) == classes::LITERAL64 => 2,
            _ => 0,
        });
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{clrx, llvm};

    #[test]
    fn guesses_agree_with_the_search_and_printers_with_the_builder() {
        /// Codes that choose DPP, SDWA or a literal.
        const SOURCES: [u32; 6] = [0xe9, 0xea, 0xf9, 0xfa, 0xfe, 0xff];
        let mut random = fastrand::Rng::with_seed(1);
        for set in InstructionSet::all().iter().flat_map(|set| [set, set.for_clrx()]) {
            for form in set.mnemonics().flat_map(|mnemonic| set.forms(mnemonic)) {
                let (layout, mut words) = (form.layout(), form.template());
                for spec in layout.operands() {
                    let special = SOURCES[random.usize(..SOURCES.len())];
                    spec.field.set(&mut words, if random.u8(..3) == 0 { special } else { random.u32(..) });
                }
                words[random.usize(..2)] ^= 1u32.checked_shl(random.u32(..64)).unwrap_or(0);

                let (wave32, true16) = (random.bool(), random.bool());
                let target = Target { instruction_set: set, wave32, true16, ..Target::parse("gfx900").unwrap() };
                let code = words.map(u32::to_le_bytes);
                let found = identify(&target, code.as_flattened());
                assert!(found == search(&target, code.as_flattened()), "{} {words:08x?}", set.name);

                let Some(found) = found else { continue };
                let text = &mut Vec::new();
                let is_exact = if set.is_clrx {
                    clrx::print(&found, clrx::Style::default(), None, text)
                } else {
                    llvm::print(&found, None, text)
                };
                assert_eq!(is_exact, found.is_exact(), "{} {words:08x?}", set.name);
            }
        }
    }
}
