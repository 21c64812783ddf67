//! Bits that an instruction's text does not show, such as those of an operand that it lacks.
//!
//! Vendors' assemblers fill them differently from LLVM. A trailing `{spare_bits 0x4000,0x0}` inverts them, word by word.
//! No operand has that keyword, so the text before it is read as it would be alone.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::combinator::all_consuming;
use nom::multi::separated_list1;
use nom::sequence::delimited;

use super::{Assembled, Instruction, identify};
use gcnkit_isa::Target;
use gcnkit_syntax::{SyntaxError, integer, skip_blanks};

const KEYWORD: &[u8] = b"{spare_bits ";

impl Instruction {
    /// The instruction that this one's text assembles to, if the two differ in spare bits at most.
    pub fn without_spare_bits(&self) -> Option<Self> {
        self.rebuilt().filter(|plain| plain.length == self.length && plain.is_exact())
    }

    /// Appends what turns `plain` into this instruction.
    pub fn print_spare_bits(&self, plain: &Self, out: &mut Vec<u8>) {
        let masks: Vec<_> =
            self.words().iter().zip(plain.words()).map(|(own, plain)| format!("{:#x}", own ^ plain)).collect();
        out.extend([b" ", KEYWORD, masks.join(",").as_bytes(), b"}"].concat());
    }
}

/// If the operands end in spare bits, assembles what precedes them with `parse`, and inverts the bits.
#[cold]
pub(super) fn parse_with_spare_bits(
    target: &Target,
    operands: &[u8],
    parse: impl FnOnce(&[u8]) -> Result<Assembled, SyntaxError>,
) -> Option<Result<Assembled, SyntaxError>> {
    let (plain, suffix) = operands.split_at(memchr::memmem::find(operands, KEYWORD)?);
    let error = |message| SyntaxError::new(suffix, message);
    let mask = |text| integer(skip_blanks(text));
    let masks = all_consuming(delimited(tag(KEYWORD), separated_list1(tag(","), mask), tag("}"))).parse(suffix);
    let Ok((_, masks)) = masks else {
        return Some(Err(error("expected one number for each word, and a closing brace")));
    };
    let shifted = |inner: SyntaxError| SyntaxError { remaining: inner.remaining.saturating_add(suffix.len()), ..inner };
    Some(parse(plain).map_err(shifted).and_then(|assembled| {
        let instruction = invert(target, &assembled.instruction, &masks);
        let instruction =
            instruction.ok_or_else(|| error("these bits are not spare in this instruction; leave them out"))?;
        Ok(Assembled { instruction, ..assembled })
    }))
}

fn invert(target: &Target, plain: &Instruction, masks: &[u64]) -> Option<Instruction> {
    (masks.len() == plain.words().len()).then_some(())?;
    let words =
        plain.words().iter().zip(masks).map(|(word, &mask)| Some((word ^ u32::try_from(mask).ok()?).to_le_bytes()));
    let inverted = identify(target, words.collect::<Option<Vec<_>>>()?.as_flattened())?;
    (inverted.without_spare_bits()?.words() == plain.words()).then_some(inverted)
}
