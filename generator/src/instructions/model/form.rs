// Forms: one mnemonic in one encoding, with one list of operands.

/// The place of an encoding in a dual-issue pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Issue {
    #[default]
    Single,
    First,
    Second,
}

/// A condition on the operands of a dual-issue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Banks {
    /// The number of VGPR banks that each source reads from.
    pub sources: [u8; 3],
    /// Both halves may read the same register.
    pub shared_register: bool,
    /// Two moves may read from the same bank.
    pub free_moves: bool,
}

/// A condition on several operands or modifiers together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Rule {
    /// The look-up gives a value other than zero.
    Allowed {
        lookup: Lookup,
        message: Text,
    },
    /// One of the look-ups does.
    EitherAllowed {
        lookups: [Lookup; 2],
        message: Text,
    },
    Equals {
        field: Field,
        value: u32,
        message: Text,
    },
    DualIssue(Banks),
    /// The accumulator is the destination, or lies apart from it.
    WholeAccumulator,
    /// A scalar source must have these selectors clear. Bit `n` of each field belongs to source `n`.
    ScalarSelectors {
        low: Field,
        high: Field,
    },
}

/// All that forms with different opcodes have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Layout {
    pub encoding: Text,
    /// Without a literal.
    pub length: u8,
    pub issue: Issue,
    /// The words before the opcode, operands and modifiers are put in.
    pub template: Words,
    /// The bits that tell this layout from others with the same opcode.
    pub identity_mask: Words,
    pub identity: Words,
    pub opcode: Field,
    pub operands: Span,
    /// Those of the operands that can take a literal.
    pub literal_takers: Span,
    pub modifiers: Span,
    /// Hits only where a listing shows no modifier.
    pub unmodified: Probe,
    /// Hits only where each bit ahead of the literal is as in the template, or belongs to the opcode, a plain or
    /// immediate operand, or a modifier that a listing would show.
    pub no_other_bits: Probe,
    /// It has a modifier that is shown [`Shown::IfAmbiguous`].
    pub has_marker: bool,
    pub rules: Span,
    /// How many scalar values it can read. Zero where there is no limit.
    pub constant_bus: u8,
    /// Bit `n` is set if the mnemonic may end in suffix `n`.
    pub suffixes: u8,
    /// It has an operand that may be left out ahead of others.
    pub skips_operand: bool,
    /// Its last operand is the target of a branch.
    pub branches: bool,
    /// It has a required modifier, or an operand whose size depends on other fields.
    pub checked_last: bool,
}

/// A combination of wave size and 16-bit register syntax, as one bit of a set.
#[inline]
pub const fn mode(wave32: bool, true16: bool) -> u8 {
    1 << (wave32 as u8 + 2 * true16 as u8)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct Form {
    pub mnemonic: u16,
    pub layout: u16,
    pub opcode: u16,
    /// Indexes the sets of groups.
    pub groups: u16,
    /// How many forms of its mnemonic are tried before it.
    pub rank: u16,
    /// A set of [`mode`]s.
    pub modes: u8,
    /// Indexes the suffixes, of which the first is empty.
    pub suffix: u8,
}

/// A named group of instructions, such as those that write SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group(pub u8);

/// The hash behind the perfect hash of mnemonics, far cheaper on short names than `phf`'s own.
#[inline(always)]
pub fn hash_mnemonic(name: &[u8], seed: u64) -> u64 {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    let start = seed ^ name.len() as u64;
    let (Some((first, middle)), Some(last)) = (name.split_first_chunk(), name.last_chunk()) else {
        return mix(mix(start, 0), name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    };
    let mut state = mix(start, u64::from_le_bytes(*first));
    if middle.len() > 8 {
        state = middle.as_chunks().0.iter().fold(state, |state, chunk| mix(state, u64::from_le_bytes(*chunk)));
    }
    mix(state, u64::from_le_bytes(*last))
}
