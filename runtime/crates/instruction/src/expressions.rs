//! How operands reach the assembler's expressions and symbols.

use super::clrx::RegisterSpan;
use gcnkit_syntax::SyntaxError;

/// The result of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Known(i64),
    /// Depends on a place in a section or on a symbol that is not defined yet.
    Later(Deferred),
}

/// Names an expression that the assembler has put aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deferred(pub usize);

/// Evaluates the expressions in operands. The same text may be evaluated more than once.
pub trait Expressions {
    /// Reads the longest expression at the start of `text`, which does not start with a blank, and moves past it.
    fn expression(&mut self, text: &mut &[u8]) -> Result<Value, Box<SyntaxError>>;

    /// Reads one term with its unary operators, as between the bars of `|x|`.
    fn term(&mut self, text: &mut &[u8]) -> Result<Value, Box<SyntaxError>>;

    /// The number that a value already has, such as the distance between two labels, where one is needed at once.
    fn known(&mut self, _value: Deferred) -> Option<i64> {
        None
    }

    /// A caller that only wants to know whether a statement fits is spared the search for the best message.
    fn wants_reasons(&self) -> bool {
        true
    }

    /// If `text` starts with a symbol that stands for registers, those and the text after the symbol.
    fn register_symbol<'a>(&mut self, _text: &'a [u8]) -> Option<(&'a [u8], RegisterSpan)> {
        None
    }
}

/// A part of an instruction that is filled in once its expression has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub kind: FixupKind,
    /// It has no meaning for a branch.
    pub role: LiteralRole,
    /// In bytes from the start of the instruction.
    pub offset: u8,
    pub value: Deferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// Sixteen signed bits that count words from the end of the instruction's first word.
    Branch,
    Literal32,
    Literal64,
}

/// How an operand reads its literal, which decides whether a relocation can fill it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralRole {
    /// A source operand of the literal's own size, without modifiers.
    Plain,
    Bits16,
    DoubleHighWord,
    /// All bits of the literal count, but llvm-mc takes no relocation here.
    Other,
}
