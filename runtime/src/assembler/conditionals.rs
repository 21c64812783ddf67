//! `.if` and its kin.

use super::macros::same_words;
use super::outline::{Bracket, Marker};
use super::{Assembler, Flow, Location, Result, directives};
use crate::syntax::{self, Dialect, Operands, SyntaxError, trim_blanks};

#[derive(Clone, Copy)]
pub(super) enum Conditional {
    If(Test),
    ElseIf(Test),
    Else,
    EndIf,
}

/// A question about the operands, and the answer that takes the branch.
#[derive(Clone, Copy)]
pub(super) struct Test(fn(&mut Assembler, &mut Operands) -> Result<bool>, bool);

impl Conditional {
    #[inline]
    pub fn named(name: &[u8], dialect: Dialect) -> Option<Self> {
        match name {
            b".else" => Some(Self::Else),
            b".endif" => Some(Self::EndIf),
            [b'.', b'i', b'f', test @ ..] => Test::named(test, dialect).map(Self::If),
            [b'.', b'e', b'l', b's', b'e', b'i', b'f', test @ ..] => Test::named(test, dialect).map(Self::ElseIf),
            _ => None,
        }
    }
}

impl Test {
    #[inline]
    fn named(suffix: &[u8], dialect: Dialect) -> Option<Self> {
        use directives::clrx::{is_architecture, is_format, is_gpu};
        Some(match suffix {
            b"" | b"ne" | b"eq" => Self(|asm, operands| Ok(asm.constant(operands)? == 0), suffix == b"eq"),
            b"lt" | b"ge" => Self(|asm, operands| Ok(asm.constant(operands)? < 0), suffix == b"lt"),
            b"gt" | b"le" => Self(|asm, operands| Ok(asm.constant(operands)? > 0), suffix == b"gt"),
            b"b" | b"nb" => Self(|_, operands| Ok(operands.take_rest().is_empty()), suffix == b"b"),
            b"c" | b"nc" => Self(same_text, suffix == b"c"),
            b"eqs" | b"nes" => Self(same_string, suffix == b"eqs"),
            b"def" | b"ndef" | b"notdef" => Self(is_defined, suffix == b"def"),
            _ if dialect == Dialect::Llvm => return None,
            b"32" | b"64" => Self(|asm, _| Ok(asm.clrx.is_64bit), suffix == b"64"),
            b"arch" | b"narch" => Self(is_architecture, suffix == b"arch"),
            b"gpu" | b"ngpu" => Self(is_gpu, suffix == b"gpu"),
            b"fmt" | b"nfmt" => Self(is_format, suffix == b"fmt"),
            _ => return None,
        })
    }
}

fn same_text(asm: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    let text = operands.take_rest();
    let mut rest = text;
    while !matches!(rest, [] | [b',', ..]) {
        rest = syntax::quoted(rest).map_or(&rest[1..], |(after, _)| after);
    }
    let first = trim_blanks(&text[..text.len() - rest.len()]);
    let second = trim_blanks(rest.get(1..).ok_or(SyntaxError::new(rest, "expected ',' and a second text"))?);
    Ok(if asm.dialect == Dialect::Clrx { same_words(first, second) } else { first == second })
}

fn same_string(_: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    let first = operands.string()?;
    operands.comma()?;
    Ok(first == operands.string()?)
}

fn is_defined(asm: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    let name = asm.symbol_name(operands)?;
    let id = asm.find_symbol(&name).filter(|&id| asm.symbols[id].is_defined());
    // To LLVM, a symbol is not defined until those in its expression are.
    Ok(id.is_some_and(|id| asm.dialect == Dialect::Clrx || asm.resolve_symbol(id).is_ok()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// A later branch may still be taken.
    Waiting,
    /// No branch that follows is taken.
    Done,
}

struct Condition {
    branch: Branch,
    has_else: bool,
    location: Location,
}

/// The conditions that are open, outermost first.
#[derive(Default)]
pub(super) struct Conditions(Vec<Condition>);

impl Conditions {
    #[inline]
    pub fn skipping(&self) -> bool {
        self.0.last().is_some_and(|condition| condition.branch != Branch::Taken)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn close_down_to(&mut self, depth: usize) {
        self.0.truncate(depth);
    }
}

impl Assembler<'_> {
    /// In a branch that is not taken, only conditional directives count.
    #[inline(always)]
    pub(super) fn skipped_marker(&mut self, marker: Marker, text: &[u8]) -> Result {
        let Bracket::Conditional(conditional) = marker.bracket else { return Ok(()) };
        self.conditional(conditional, Operands::new(&text[text.len() - marker.operands_length..]))
    }

    #[inline(always)]
    pub(super) fn conditional(&mut self, conditional: Conditional, operands: Operands) -> Result {
        let test = match conditional {
            Conditional::If(test) => {
                let branch = if self.conditions.skipping() { Branch::Done } else { Branch::Waiting };
                self.conditions.0.push(Condition { branch, has_else: false, location: self.at });
                Some(test)
            }
            Conditional::ElseIf(test) => Some(test),
            Conditional::Else => None,
            Conditional::EndIf if self.conditions.0.pop().is_some() => return operands.end(),
            Conditional::EndIf => return Err(SyntaxError::statement("there is no .if for this .endif")),
        };
        let Some(condition) = self.conditions.0.last_mut() else {
            return Err(SyntaxError::statement("there is no .if before this"));
        };
        if std::mem::replace(&mut condition.has_else, test.is_none()) {
            return Err(SyntaxError::statement("this condition already has its .else"));
        }
        condition.location = self.at;
        // After an error in the test, no branch is taken.
        if std::mem::replace(&mut condition.branch, Branch::Done) == Branch::Waiting {
            let branch = if self.passes(test, operands)? { Branch::Taken } else { Branch::Waiting };
            self.conditions.0.last_mut().into_iter().for_each(|condition| condition.branch = branch);
        }
        Ok(())
    }

    #[inline(always)]
    fn passes(&mut self, test: Option<Test>, mut operands: Operands) -> Result<bool> {
        let passes = match test {
            Some(Test(question, wanted)) => question(self, &mut operands)? == wanted,
            None => true,
        };
        operands.end().map(|()| passes)
    }

    /// A condition may outlast the macro that opened it, and its location must too.
    #[inline]
    pub(super) fn keep_open_conditions(&self, start: Location) {
        if let Some(condition) = self.conditions.0.last().filter(|condition| condition.location.is_within(start)) {
            self.sources.keep(condition.location);
        }
    }

    pub(super) fn report_open_blocks(&mut self) {
        if self.flow != Flow::End {
            for condition in std::mem::take(&mut self.conditions.0) {
                self.error(condition.location, "this condition has no .endif");
            }
        }
    }
}
