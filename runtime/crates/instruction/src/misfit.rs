//! Why operands and modifiers do not make an instruction.

use std::fmt;

use gcnkit_isa::instructions::{Modifier, Text, classes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("this operand must be {}", Classes(*takes))]
    Class { takes: u16 },
    #[error("this operand must be {}", Sizes(*sizes))]
    Size { sizes: u64 },
    #[error("with these modifiers and other operands, this operand must be {}", Sizes(*sizes))]
    DependentSize { operand: u8, sizes: u64 },
    #[error("the first register must be a multiple of {0}")]
    Alignment(u16),
    #[error("these registers do not exist on this GPU")]
    NoSuchRegisters,
    #[error("this encoding reaches only v0 to v127 for a 16-bit operand")]
    HighRegister,
    #[error("with true16, this operand is half of a register: add .l or .h")]
    NeedsHalf,
    #[error("this operand is a whole register; halves need a 16-bit operand and true16")]
    NeedsWhole,
    #[error("this operand takes no {0}")]
    SourceModifier(&'static str),
    #[error("this encoding has no literal, and the value is not an inline constant")]
    NoLiteral,
    #[error("this operand cannot take a 64-bit literal")]
    NoLiteral64,
    #[error("this operand is a 64-bit literal")]
    NeedsLiteral64,
    #[error("an instruction has room for only one literal value")]
    SecondLiteral,
    #[error("the value does not fit in {bits} bits")]
    ConstantTooWide { bits: u8 },
    #[error("this operand cannot have this value")]
    NoSuchValue,
    #[error("the value is too large or too small for the operand's floating-point format")]
    FloatOutOfRange,
    #[error("an integer operand takes a floating-point value only if it is an inline constant")]
    FloatForInteger,
    #[error("a literal holds only the upper half of a double; write {nearest:#x} to cut the value short")]
    InexactDouble { nearest: u32 },
    #[error("neg and abs on the literal of a double need it written as a floating-point number")]
    AmbiguousSign,
    #[error("the value must be known here, so define its symbols earlier")]
    NotConstant,
    #[error("this conflicts with an earlier operand or modifier that shares its bits")]
    Conflict,
    #[error("destination and data must all be VGPRs, or all AGPRs")]
    MixedFiles,
    #[error("this modifier is given twice")]
    Repeated,
    #[error("this instruction needs {}", Keywords(.0))]
    MissingModifier(&'static Modifier),
    #[error("this value of {0} does not go with the instruction's scope")]
    WrongContext(Text),
    #[error("the number of operands is wrong")]
    OperandCount,
    #[error("the constant bus carries at most {limit} SGPR or literal value(s) here, implied ones included")]
    ConstantBus { limit: u8 },
    #[error("an instruction with reversed sources cannot read src_lds_direct")]
    ReversedLds,
    #[error("one destination of a dual-issue pair must be even and the other odd")]
    DestinationParity,
    #[error("the destinations of a dual-issue pair must not overlap")]
    SameDestination,
    #[error("the src{0} operands of a dual-issue pair must be in different VGPR banks")]
    SameBank(usize),
    #[error("this instruction is half of a dual-issue pair, which is written `x :: y`")]
    Unpaired,
    #[error("the accumulator must be the destination, or not overlap it")]
    PartialOverlap,
    #[error("a scalar source of this instruction needs op_sel and op_sel_hi of 0")]
    ScalarSelector,
    #[error("{0}")]
    Rule(Text),
}

fn write_choices(formatter: &mut fmt::Formatter<'_>, choices: &[String]) -> fmt::Result {
    match choices.split_last() {
        Some((last, [])) => write!(formatter, "{last}"),
        Some((last, others)) => write!(formatter, "{} or {last}", others.join(", ")),
        None => write!(formatter, "written in another form"),
    }
}

/// Describes a set of operand classes.
pub struct Classes(pub u16);

impl fmt::Display for Classes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (classes::VGPR, "a VGPR"),
            (classes::AGPR, "an AGPR"),
            (classes::SGPR, "an SGPR"),
            (classes::M0, "m0"),
            (classes::EXEC_LO, "exec"),
            (classes::INLINE, "an inline constant"),
            (classes::LITERAL, "a literal"),
            (classes::OFF, "off"),
        ];
        let mut taken: Vec<_> =
            names.iter().filter(|(class, _)| self.0 & class != 0).map(|(_, name)| name.to_string()).collect();
        if self.0 == classes::NULL {
            taken.push("null".into());
        }
        write_choices(formatter, &taken)
    }
}

/// Describes a set of register counts.
pub struct Sizes(pub u64);

impl fmt::Display for Sizes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |count: u32| match count {
            0 => "off".into(),
            1 => "1 register".into(),
            _ => format!("{count} registers"),
        };
        let counts: Vec<_> = (0..u64::BITS).filter(|count| self.0 >> count & 1 != 0).map(describe).collect();
        write_choices(formatter, &counts)
    }
}

/// Lists the keywords of a modifier.
pub struct Keywords<'a>(pub &'a Modifier);

impl fmt::Display for Keywords<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut keywords: Vec<_> = self.0.spellings().iter().map(|spelling| spelling.keyword.to_string()).collect();
        keywords.dedup();
        write_choices(formatter, &keywords)
    }
}
