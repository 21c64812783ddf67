// Instruction sets and their registers.

/// A scalar register or status value that has a name instead of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct NamedRegister {
    pub name: Text,
    pub code: u16,
    /// Bit `n` is set if it can stand for `n` registers. Zero if only other GPUs have it.
    pub sizes: u64,
}

/// A floating-point constant that needs no literal, with its bits in each format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct InlineFloat {
    pub code: u16,
    pub text: Text,
    pub text64: Text,
    /// The bits of the double that `text` stands for.
    pub rounded: u64,
    pub f16: u16,
    pub bf16: u16,
    pub f32: u32,
    pub f64: u64,
}

/// The integers that need no literal. Those from zero up come first, then those from -1 down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct InlineIntegers {
    pub first_code: u16,
    pub max: i16,
    pub min: i16,
}

impl InlineIntegers {
    #[inline(always)]
    pub fn code_of(self, value: i64) -> Option<u16> {
        let (min, max) = (i64::from(self.min), i64::from(self.max));
        let index = (min..=max).contains(&value).then(|| if value < 0 { max - value } else { value })?;
        Some(self.first_code + index as u16)
    }

    #[inline(always)]
    pub fn value_of(self, code: u16) -> Option<i64> {
        let (index, max) = (i64::from(code.checked_sub(self.first_code)?), i64::from(self.max));
        Some(if index > max { max - index } else { index }).filter(|value| *value >= self.min.into())
    }
}

/// Numbered registers with consecutive codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct RegisterRange {
    pub first_code: u16,
    pub count: u16,
}

impl RegisterRange {
    /// The number of the register with this code.
    #[inline]
    pub fn index_of(self, code: u16) -> Option<u16> {
        code.checked_sub(self.first_code).filter(|index| *index < self.count)
    }
}

/// The forms that share their leading bits and the place of their opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct OpcodeSpace {
    pub opcode: Field,
    /// For each opcode, a packed span of form numbers.
    pub forms: Span,
}

/// Decoding starts from this many leading bits of the first word.
pub const PREFIX_BITS: u32 = 9;
pub const PREFIXES: usize = 1 << PREFIX_BITS;

#[inline(always)]
pub fn prefix_of(word: u32) -> usize {
    (word >> (u32::BITS - PREFIX_BITS)) as usize
}

/// The form that a first word most likely starts, which spares the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct Guess {
    pub form: u32,
    /// Indexes the [`Signs`].
    pub signs: u16,
    /// That of the form's layout, which decoding would otherwise wait for.
    pub length: u8,
    /// Not zero if the word may start an instruction that branches, uses the program counter or pads.
    pub landmark: u8,
}

/// What the rest of the words says about a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Signs {
    pub identity: Probe,
    /// Hits wherever the search could end at another form although this one matches.
    pub rivals: Probe,
    /// One of them hits if there is a literal or a second half.
    pub sequel: [Probe; 3],
}

/// The guesses for one prefix, and the further bits of the first word that choose among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct GuessRow {
    pub first: u32,
    pub mask: u16,
    pub shift: u8,
    /// Not zero if that of any of the guesses is not.
    pub landmark: u8,
}

/// The instructions of one or more GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct InstructionSet {
    pub name: Text,
    /// Its generation, such as GFX10.
    pub family: Text,
    /// The name of the set that it is written as a difference from.
    pub base: Option<Text>,
    /// Its forms and names are those of CLRX's dialect.
    pub is_clrx: bool,
    /// Indexes the set that has the same instructions in CLRX's dialect.
    pub clrx: u8,
    /// The oldest release of LLVM that encodes and prints it in this way.
    pub llvm_version: u8,
    /// Indexes the same set as the next release that changes it has it.
    pub next_revision: Option<u8>,
    /// For each mnemonic, a packed span of forms in the order in which to try them.
    pub by_mnemonic: Span,
    /// For each prefix, a packed span of opcode spaces. The second halves of dual-issue pairs follow.
    pub by_prefix: Span,
    /// For each prefix, a [`GuessRow`].
    pub guesses: Span,
    /// Indexes its [`Codes`].
    pub codes: u16,
    pub sgprs: RegisterRange,
    /// A tuple of SGPRs can continue into VCC, which follows them. It is then written as a list.
    pub tuples_reach_vcc: bool,
    /// `lit()` gives a 64-bit operand the 64-bit literal, as `lit64()` does.
    pub has_wide_lit: bool,
    /// How far a tuple of VGPRs can reach.
    pub vgprs: u16,
    pub trap_temporaries: RegisterRange,
    pub named_registers: Span,
    pub inline_integers: InlineIntegers,
    pub inline_floats: Span,
    /// For each [`NameTable`], a packed span of names.
    pub name_tables: Span,
}

/// A shape in one table of one set, whether or not an instruction has it there. Only the importer's build has these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Candidate {
    pub set: Text,
    /// The release of LLVM that the set is imported from, and whose revision of the set this is for.
    pub llvm_version: u8,
    pub table: Text,
    pub shape: Text,
    /// Those of an instruction with opcode 0, under the name of any instruction.
    pub forms: Span,
}
