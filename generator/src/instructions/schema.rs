//! The RON files under `instructions/`, as they are written. `docs/tables.md` describes them.
//!
//! Lists of words, such as tags and bit ranges, are strings with blanks between the words.

use indexmap::IndexMap;
use serde::Deserialize;

use super::model::{Banks, InlineIntegers, Issue, Notation, NumberType, Radix, RegisterRange, Role, Shown};

pub type Map<'a, T> = IndexMap<&'a str, T>;

/// `vocabulary.ron`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary<'a> {
    pub suffixes: Vec<&'a str>,
    #[serde(borrow)]
    pub roles: Map<'a, Role>,
    pub types: Map<'a, Type>,
    pub image_dimensions: Vec<Dimension>,
    /// Each string holds the names that one instruction has had.
    pub renamed: Vec<&'a str>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Type {
    pub registers: u32,
    pub number: NumberType,
    #[serde(default)]
    pub float: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dimension {
    pub coordinates: u32,
    pub gradients: u32,
}

#[derive(Clone, Deserialize)]
pub enum Syntax<'a> {
    Flag(u32),
    /// The least and greatest number, and the field's value for the least.
    Range(i64, i64, i64),
    Unsigned(Radix),
    /// Without a sign, and at least this.
    AtLeast(i64, Radix),
    Signed(Radix),
    /// Takes negative numbers too, and shows them without a sign.
    Wrapping(Radix),
    Names(&'a str),
    NamesOrNumber(&'a str),
    /// The bits of an element, and the number of elements.
    List(u8, u8),
    /// One bit for each operand.
    PerOperand,
    Branch,
    Parts(Notation, &'a str),
    /// A constant that always takes the literal.
    Literal(Radix),
}

/// An entry of `modifiers.ron`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Modifier<'a> {
    #[serde(borrow)]
    pub spellings: Vec<(&'a str, Syntax<'a>)>,
    /// Spellings that are right only for some values of the context.
    #[serde(default)]
    pub in_context: Vec<(Vec<u8>, &'a str, Syntax<'a>)>,
    #[serde(default)]
    pub default: u32,
    #[serde(default)]
    pub shown: Shown,
    #[serde(default)]
    pub may_lead: bool,
    #[serde(default)]
    pub idle_at_zero: bool,
}

/// An entry of a file in `shapes/`: alternatives, each with its operands and its tags.
pub type Shape<'a> = Vec<(&'a str, &'a str)>;

/// An entry of `groups.ron` has several of these.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Members<'a> {
    pub mnemonics: Option<&'a str>,
    pub except: &'a str,
    pub encodings: Option<&'a str>,
    /// A condition on the shape's own tags.
    pub tags: &'a str,
}

/// A file in `hardware/`: what an instruction set changes in its base, apart from its instructions.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hardware<'a> {
    pub base: Option<&'a str>,
    /// What error messages call the generation.
    pub family: Option<&'a str>,
    /// The first release of LLVM that has the set, if the oldest does not.
    pub since_llvm: Option<u8>,
    /// Tags that every shape has here. `-tag` takes one of the base's away.
    pub features: &'a str,
    pub sgprs: Option<RegisterRange>,
    pub vgprs: Option<u16>,
    pub trap_temporaries: Option<RegisterRange>,
    pub inline_integers: Option<InlineIntegers>,
    pub inline_floats: Vec<InlineFloat<'a>>,
    pub drop_registers: &'a str,
    pub registers: Map<'a, Register<'a>>,
    pub drop_names: &'a str,
    /// The first name of a value is the one that listings show. `pos0..3` is four names with consecutive values.
    pub names: Map<'a, Map<'a, u32>>,
    pub parts: Map<'a, Vec<Part<'a>>>,
    pub drop_encodings: &'a str,
    /// Encodings that an ancestor has dropped, and that this set has again as they were then.
    pub restore_encodings: &'a str,
    pub encodings: Map<'a, Encoding<'a>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlineFloat<'a> {
    pub code: u16,
    pub text: &'a str,
    pub text64: Option<&'a str>,
    pub f16: u16,
    pub bf16: u16,
    pub f32: u32,
    pub f64: u64,
}

#[derive(Clone, Deserialize)]
pub enum Register<'a> {
    /// `NAME`, `NAME_lo` and `NAME_hi`, with the classes of the halves.
    Pair(u16, &'a str, &'a str),
    Single(u16, &'a str),
    /// Stands for any number of registers.
    AnySize(u16, &'a str),
    /// Another name for a register.
    Alias(&'a str),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part<'a> {
    pub name: &'a str,
    pub bits: &'a str,
    pub names: Option<&'a str>,
}

/// What is left out comes from the base's encoding of this name, and else from those that it is `like`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Encoding<'a> {
    pub like: Option<&'a str>,
    /// The tables of opcodes that it encodes, each with what is added to their opcodes. Not taken from `like`.
    pub tables: Option<Map<'a, u16>>,
    /// The tags that a shape needs for this encoding. Not taken from `like`.
    pub when: Option<&'a str>,
    /// Tags that a shape gains in this encoding.
    pub gives: Option<&'a str>,
    pub words: Option<u8>,
    pub issue: Option<Issue>,
    /// Those that a mnemonic may have.
    pub suffixes: Option<&'a str>,
    /// The condition under which listings show the first suffix.
    pub shows_suffix: Option<&'a str>,
    pub opcode: Option<&'a str>,
    /// Bits that tell the encoding, and their values.
    pub fixed: Option<Map<'a, u32>>,
    /// Bits that start as something other than zero: their place, value and condition.
    pub preset: Option<Vec<(&'a str, u32, &'a str)>>,
    /// Limits, of which the last whose condition holds counts.
    pub constant_bus: Option<Vec<(u8, &'a str)>>,
    pub slots: Map<'a, Slot<'a>>,
    /// In the order of a listing: the modifier, its bits and its condition. Several names join their spellings.
    pub modifiers: Option<Vec<(&'a str, &'a str, &'a str)>>,
    pub rules: Option<Vec<(Rule<'a>, &'a str)>>,
}

/// Where an encoding keeps one operand.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slot<'a> {
    pub bits: Option<&'a str>,
    /// The register that it always is.
    pub implied: Option<&'a str>,
    pub takes: Option<&'a str>,
    pub syntax: Option<Syntax<'a>>,
    pub size: Option<Size<'a>>,
    /// The bits of each register of a bracketed list, in place of `bits`.
    pub list: Option<Vec<&'a str>>,
    /// The list has at least this many registers.
    pub shortest: Option<usize>,
    pub neg: Option<&'a str>,
    pub abs: Option<&'a str>,
    pub sext: Option<&'a str>,
    pub high: Option<&'a str>,
    pub accumulator: Option<&'a str>,
    pub present: Option<&'a str>,
    pub off: Option<u16>,
    /// The value of `bits` in a form where no operand has any of them.
    pub unused: Option<u32>,
    pub options: Option<&'a str>,
}

/// How the number of registers depends on other fields.
#[derive(Clone, Deserialize)]
pub enum Size<'a> {
    /// That of the operand's type.
    OfType,
    /// One more than the type's where this bit is set.
    Plus(&'a str),
    /// These bits index the sizes. The last size also serves all higher values.
    By(&'a str, Vec<u32>),
    /// The first size if these bits have this value, and else the second.
    If(&'a str, u32, u32, u32),
    /// From the bits of `dmask`, `d16` and `tfe`.
    ImageData(&'a str),
    /// From the bits of `dim` and `a16`. Without them, any size that the instruction could need.
    ImageAddress(&'a str),
}

#[derive(Clone, Deserialize)]
pub enum Rule<'a> {
    /// These bits have one of these values, or else the message is the error.
    Allow(&'a str, Vec<u32>, &'a str),
    Forbid(&'a str, Vec<u32>, &'a str),
    /// Two fields may not both have one of their values.
    ForbidBoth(&'a str, Vec<u32>, &'a str, Vec<u32>, &'a str),
    /// Like `Allow`, and the value also tells this alternative of a shape from the others.
    Identify(&'a str, u32, &'a str),
    DualIssue(Banks),
    WholeAccumulator,
    ScalarSelectors(&'a str, &'a str),
}

/// A file in `opcodes/` or `corrections/`: how an instruction set's instructions differ from its base's.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Opcodes<'a> {
    /// Mnemonics and aliases.
    #[serde(borrow)]
    pub drop: Vec<&'a str>,
    /// Rows by table: opcode, mnemonic and shape. They replace all of the base's rows for their mnemonics.
    pub tables: Map<'a, Vec<(u16, &'a str, &'a str)>>,
    pub aliases: Map<'a, &'a str>,
}

/// An entry of a file in `llvm/`: what that release of LLVM changes in a set and in those that descend from it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Revision<'a> {
    #[serde(borrow)]
    pub hardware: Hardware<'a>,
    pub opcodes: Opcodes<'a>,
}

/// `import/settings.ron`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImportSettings<'a> {
    /// For each table, patterns for the `FILE/NAME` of the shapes to try. One that starts with `!` excludes shapes.
    #[serde(borrow)]
    pub shapes: Map<'a, &'a str>,
    /// The groups that bear on which operands are valid.
    pub rule_groups: Vec<&'a str>,
    pub sets: Map<'a, SetImport<'a>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SetImport<'a> {
    /// The release of LLVM to ask, if not the oldest that has the set.
    pub llvm: Option<u8>,
    /// The set has no file in `opcodes/`.
    pub has_no_table: bool,
    /// For a shape, the mnemonics that get it where LLVM cannot tell it from others.
    #[serde(borrow)]
    pub prefer: Map<'a, &'a str>,
}
