// Operands and modifiers.

/// The codes that name registers and constants. Those below 256 are the hardware's own.
pub mod codes {
    pub const LITERAL64: u16 = 254;
    pub const LITERAL: u16 = 255;
    /// Set in the code of every VGPR and AGPR.
    pub const VECTOR: u16 = 256;
    /// Set in the code of every AGPR.
    pub const ACCUMULATOR: u16 = 512;
    pub const COUNT: usize = 1024;
}

/// What an operand may be, as bits of a set.
pub mod classes {
    pub const VGPR: u16 = 1;
    pub const AGPR: u16 = 1 << 1;
    /// SGPRs, trap temporaries, and the named registers that have no class of their own.
    pub const SGPR: u16 = 1 << 2;
    pub const M0: u16 = 1 << 3;
    pub const EXEC_LO: u16 = 1 << 4;
    pub const EXEC_HI: u16 = 1 << 5;
    pub const NULL: u16 = 1 << 6;
    /// Values that can only be read, such as `src_scc` and the apertures.
    pub const STATUS: u16 = 1 << 7;
    pub const LDS: u16 = 1 << 8;
    pub const INLINE: u16 = 1 << 9;
    pub const LITERAL: u16 = 1 << 10;
    pub const LITERAL64: u16 = 1 << 11;
    pub const OFF: u16 = 1 << 12;
}

/// The part that an operand plays, where a rule or an analysis needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Role {
    Destination,
    Source0,
    Source1,
    Source2,
    Input,
}

/// How a constant is converted for an operand, and which ones are inline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum NumberType {
    I16,
    F16,
    Bf16,
    B32,
    B64,
    F64,
    /// 32 bits, of which a floating-point constant fills the low half.
    PackedF16,
    PackedBf16,
    /// Like `PackedF16`, but an inline constant fills both halves.
    SplatF16,
}

/// How the halves of a VGPR are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Halves {
    Whole,
    /// A whole register below 128, since the top bit of the number would select a half.
    LowRegisters,
    /// The top bit of the register number selects the high half.
    InNumber,
    /// The piece `high` selects the high half.
    Flagged,
}

/// Where VGPRs and AGPRs may start. The number is the size from which they start at an even one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Alignment {
    Anywhere = 255,
    EvenTuples = 2,
    Even = 1,
}

/// Where a pair of scalar registers may start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum ScalarPairs {
    #[default]
    AtEven,
    /// Anywhere that keeps it within one group of four.
    WithinFour,
    AtAny,
}

/// The place of an operand in a bracketed list of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Listing {
    Alone,
    Opens,
    Continues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum OperandKind {
    /// A register, a constant or `off`, as its code.
    Coded,
    /// A constant that always takes the literal.
    AlwaysLiteral(Radix),
    Immediate(Syntax),
}

/// One operand of a form. All that a bare operand needs comes first, in one cache line.
///
/// An operand is *bare* if it is plain, has no sign, and is an inline integer or as many registers as a listing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, align(64))]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct OperandSpec {
    /// The [`traits`] that the code of a bare operand must not have. All of them, unless it is plain.
    pub refused: u64,
    /// The bits of `neg`, `abs` and `sext` in the first two words. All bits, if one lies in a later word.
    pub sign_bits: u64,
    pub field: Field,
    /// The code is the field's value with these bits inverted.
    pub flip: u16,
    /// The [`classes`] that count against the constant bus here.
    pub counted: u16,
    /// The fewest registers in `sizes`.
    pub size: u8,
    /// It is a code in one piece whose bits are its own, and that says all: it has no halves, no `off`, no bit for
    /// AGPRs, and one size. It stands alone, and is not optional unless it is implied.
    pub is_plain: bool,
    /// A listing has no comma after it.
    pub no_comma: bool,
    pub name: Text,
    pub role: Role,
    pub kind: OperandKind,
    /// A set of [`classes`].
    pub takes: u16,
    pub number: NumberType,
    /// Its type is a floating-point one.
    pub float: bool,
    /// Bit `n` allows `n` registers, and bit 0 allows none. The lowest is what a listing shows.
    pub sizes: u64,
    /// Replaces `sizes` where they depend on other fields.
    pub sizes_by: Option<Lookup>,
    /// A listing shows at least this many registers, if the sizes allow that.
    pub least_shown: u8,
    pub alignment: Alignment,
    pub scalar_pairs: ScalarPairs,
    pub halves: Halves,
    pub neg: Piece,
    pub abs: Piece,
    pub sext: Piece,
    pub high: Piece,
    /// Chooses AGPRs over VGPRs.
    pub accumulator: Piece,
    /// Set unless the operand is `off`.
    pub present: Piece,
    /// The code of `off`, where it has one.
    pub off: Option<u16>,
    /// The encoding has no `neg` or `abs`, but a constant can have its sign changed instead.
    pub folds_sign: bool,
    /// The encoding has no `sext`, which a constant may have all the same, since it changes nothing.
    pub idle_sext: bool,
    /// Modifiers have the bits of `neg` and `abs` too, and a listing shows only those.
    pub signs_restated: bool,
    pub listing: Listing,
    /// May be left out, and is then zero, `off` or the implied register.
    pub optional: bool,
    /// A listing leaves it out while it is zero or `off`.
    pub hides_zero: bool,
    /// `[v0, v1]` is a list of addresses here, and so belongs to another form.
    pub unlisted: bool,
    /// Some modifiers may be written ahead of it.
    pub after_modifiers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Radix {
    Decimal,
    Hex,
    /// Decimal within the range of inline constants.
    HexIfLarge,
    HexIfAboveTen,
}

/// Names for the values of a field. Each instruction set has its own content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct NameTable(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Name {
    pub name: Text,
    pub value: u32,
}

/// A way of writing a value that is made of parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Notation {
    /// `vmcnt(0) lgkmcnt(1)`: a part that is not named has all its bits set.
    Counters,
    /// `instid0(VALU_DEP_1) | instskip(NEXT)`: a part that is not named is zero.
    Delays,
    /// `{ export_ready: 1 }`: a part that is not named is zero.
    Structure,
    HardwareRegister,
    Message,
    IndexMode,
    Version,
    Attribute,
    Swizzle,
    BufferFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Part {
    pub name: Text,
    /// Within the value, which stands in for the first word.
    pub field: Field,
    pub names: Option<NameTable>,
}

/// How the value of a field is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Syntax {
    /// The keyword alone stands for this value.
    Flag(u32),
    /// The field holds the number plus `bias`. It is read back with a sign if `signed`.
    Number {
        min: i64,
        max: i64,
        bias: i32,
        signed: bool,
        radix: Radix,
    },
    /// `or_number` also takes the value of a name.
    Names {
        table: NameTable,
        or_number: bool,
    },
    /// `[a,b,...]`, with `bits` to an element. `lenient` allows fewer or more elements than the field has.
    List {
        bits: u8,
        count: u8,
        lenient: bool,
    },
    Branch,
    Parts {
        notation: Notation,
        parts: Span,
    },
}

/// One way to write a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Spelling {
    pub keyword: Text,
    pub syntax: Syntax,
    /// Bit `n` is set if the spelling is right when the modifier's context is `n`.
    pub contexts: u8,
}

/// When a listing shows a modifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Shown {
    #[default]
    UnlessDefault,
    Always,
    /// Always, and a source must have it too.
    Required,
    /// Never: another modifier shows the same bits.
    Never,
    /// It has no bits, and picks this form. Shown where the text would otherwise mean an earlier form.
    IfAmbiguous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Modifier {
    /// Its name in the tables.
    pub name: Text,
    pub field: Field,
    pub default: u32,
    pub shown: Shown,
    /// It may be written ahead of an operand that allows that.
    pub may_lead: bool,
    /// With the value zero, it is understood by the other forms of the instruction too.
    pub idle_at_zero: bool,
    pub spellings: Span,
    /// Another field, which decides between spellings.
    pub context: Field,
}
