//! Single instructions: text to bits and back.
//!
//! An [`Instruction`] is its words and the form that explains them. The builder makes one from operand values and
//! checks every rule; a dialect's parser only finds the values. [`decode()`] reads the values back, and calls an
//! instruction exact if building it from them gives the same words.
//!
//! A program that only reads and writes machine code needs [`instructions`] and [`encode()`].
//!
//! ```
//! use gcnkit_isa::Target;
//! use gcnkit_instruction::instructions;
//!
//! let code = [0x01, 0x05, 0x00, 0x02, 0xfe, 0xff, 0x82, 0xbf];
//! let found: Vec<_> = instructions(&Target::parse("gfx900")?, &code).filter_map(|(_, found)| found).collect();
//! assert_eq!(found[0].to_string(), "v_add_f32_e32 v0, v1, v2");
//! assert_eq!(found[0].registers().vgprs, 3);
//! assert_eq!((found[1].mnemonic(), found[1].branch_distance()), ("s_branch", Some(-4)));
//! # Ok::<(), gcnkit_isa::TargetError>(())
//! ```

mod ambiguity;
mod builder;
pub mod clrx;
mod constant;
mod decode;
mod effects;
mod encode;
mod expressions;
mod footprint;
mod hardware_register;
mod landmarks;
pub mod llvm;
mod misfit;
mod operand;
mod replay;
mod rules;
mod sample;
mod show;
mod spare;
mod spelling;
mod text;
mod unknown;

use std::fmt;

use builder::Builder;
pub use constant::can_be_wide;
pub use decode::{Decoded, decode, identify, instructions};
pub use effects::{AccessKind, BankChange, RegisterEffect, RegisterEffects, VgprBanks};
pub use encode::{EncodeError, encode};
pub use expressions::{Deferred, Expressions, Fixup, FixupKind, LiteralRole, Value};
pub use footprint::{Footprint, RegisterCounts};
pub use gcnkit_isa::instructions::Group;
use gcnkit_isa::instructions::{Form, InstructionSet, Layout, OperandKind, OperandSpec, Syntax, Words, classes, mode};
pub use hardware_register::HardwareRegisterField;
pub use landmarks::{first_start, next_landmark};
pub use misfit::{Classes, Keywords, Misfit, Sizes};
pub use operand::{Constant, Half, Number, Operand, OperandValue, Register, RegisterFile, Storage};
pub use sample::Sample;
pub use text::forms::is_mnemonic;
pub use unknown::{mnemonic as unknown_mnemonic, nearest as nearest_mnemonic};

use gcnkit_isa::Target;

const WORD_BYTES: usize = size_of::<u32>();

/// One encoded instruction, or one dual-issue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    set: &'static InstructionSet,
    form: &'static Form,
    /// That of `form`, which is asked for all the time.
    layout: &'static Layout,
    partner: Option<&'static Form>,
    words: Words,
    length: u8,
}

impl Instruction {
    /// The instruction's words, its literal included.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.length)]
    }

    /// Appends its words as they lie in memory.
    #[inline(always)]
    pub fn append_to(&self, code: &mut Vec<u8>) {
        // A copy of known size is far quicker than one of any size.
        let end = code.len() + self.size();
        code.extend_from_slice(self.words.map(u32::to_le_bytes).as_flattened());
        code.truncate(end);
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> usize {
        usize::from(self.length) * WORD_BYTES
    }

    /// Without a suffix. That of the first half, for a pair.
    pub fn mnemonic(&self) -> &'static str {
        self.form.mnemonic().as_str()
    }

    /// One form, or two for a dual-issue pair.
    #[inline]
    pub fn forms(&self) -> impl Iterator<Item = &'static Form> + use<> {
        std::iter::once(self.form).chain(self.partner)
    }

    /// Whether it, or either half of a pair, is in a group of `groups.ron`.
    #[inline]
    pub fn is_in(&self, group: Group) -> bool {
        self.form.is_in(group) || self.partner.is_some_and(|partner| partner.is_in(group))
    }

    /// The operands in the order in which they are written, each with its description.
    pub fn operands(&self) -> impl Iterator<Item = (&'static OperandSpec, Operand)> {
        self.forms().flat_map(|form| form.layout().operands()).map(|spec| (spec, self.operand(spec)))
    }

    /// The value of the modifier that has this name in `modifiers.ron`.
    pub fn modifier(&self, name: &str) -> Option<u32> {
        let modifier = self.layout.modifiers().find(|modifier| modifier.name.as_str() == name);
        modifier.map(|modifier| modifier.field.get(&self.words))
    }

    /// The constant offset of a memory instruction, as it is written.
    pub fn memory_offset(&self) -> i64 {
        let immediates = self.layout.operands().filter_map(|spec| match spec.kind {
            OperandKind::Immediate(syntax) if spec.name.as_str().ends_with("offset") => Some((&spec.field, syntax)),
            _ => None,
        });
        let modifiers = self.layout.modifiers().filter_map(|modifier| {
            let spelling = modifier.spellings().iter().find(|spelling| spelling.keyword.as_str() == "offset")?;
            Some((&modifier.field, spelling.syntax))
        });
        immediates.chain(modifiers).next().map_or(0, |(field, syntax)| {
            let is_signed = matches!(syntax, Syntax::Number { signed: true, .. });
            let unused_bits = if is_signed { (i64::BITS - field.width()) % i64::BITS } else { 0 };
            i64::from(field.get(&self.words)) << unused_bits >> unused_bits
        })
    }

    /// The words after the encoding's own.
    #[inline]
    pub fn literal(&self) -> Option<Literal> {
        let offset = usize::from(self.layout.length);
        let (value, wide) = match self.words()[offset..] {
            [low] => (low.into(), false),
            [low, high] => (u64::from(high) << 32 | u64::from(low), true),
            _ => return None,
        };
        Some(Literal { value, wide, offset: offset * WORD_BYTES })
    }

    /// The literal, if this operand takes it.
    pub fn literal_of(&self, spec: &OperandSpec) -> Option<Literal> {
        let code = spec.field.get(&self.words) as u16 ^ spec.flip;
        let is_coded =
            spec.kind == OperandKind::Coded && self.set.class(code) & (classes::LITERAL | classes::LITERAL64) != 0;
        self.literal().filter(|_| is_coded || matches!(spec.kind, OperandKind::AlwaysLiteral(_)))
    }

    /// The distance in bytes from this branch's start to its target.
    #[inline(always)]
    pub fn branch_distance(&self) -> Option<i64> {
        let spec = Some(self.layout).filter(|layout| layout.branches)?.operands().next_back()?;
        let words = spec.field.get(&self.words) as i16;
        Some((i64::from(words) + 1) * WORD_BYTES as i64)
    }
}

/// In LLVM's dialect. [`llvm::print`] gives the same text without an allocation.
impl fmt::Display for Instruction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        llvm::print(self, None, &mut text);
        formatter.pad(&String::from_utf8_lossy(&text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub value: u64,
    /// It has 64 bits instead of 32.
    pub wide: bool,
    /// In bytes from the start of the instruction.
    pub offset: usize,
}

/// What a statement assembles to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assembled {
    pub instruction: Instruction,
    pub fixup: Option<Fixup>,
    pub footprint: Footprint,
}

/// Whether the target's wave size and register syntax have this form.
#[inline]
pub fn in_mode(target: &Target, form: &Form) -> bool {
    form.modes & mode(target.wave32, target.true16) != 0
}
