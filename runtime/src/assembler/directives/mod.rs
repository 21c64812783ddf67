//! The directives of the two languages. Those of a kind of output belong to its container.

pub(super) mod clrx;
mod common;
pub(super) mod llvm;
pub(super) mod signatures;

pub(crate) use self::common::{Authorship, PrintedSource};
use super::conditionals::Conditional;
use super::{Assembler, Reader, Result};
use crate::syntax::{Dialect, Operands};

/// What a directive does. Operands that it leaves unread are an error.
#[derive(Clone, Copy)]
pub(super) enum Directive {
    Conditional(Conditional),
    /// Decides which statements are read.
    Control(fn(&mut Assembler, &mut Operands, &mut Reader) -> Result),
    /// May come before the kind of output is chosen.
    Setting(fn(&mut Assembler, &mut Operands) -> Result),
    Output(fn(&mut Assembler, &mut Operands) -> Result),
}

const IGNORED: Directive = Directive::Setting(|_, operands| {
    operands.take_rest();
    Ok(())
});

#[inline]
pub(super) fn find(name: &[u8], dialect: Dialect) -> Option<Directive> {
    in_any_case(name, |name| {
        let shared = Conditional::named(name, dialect).map(Directive::Conditional).or_else(|| common::find(name));
        let own = || if dialect == Dialect::Llvm { llvm::find(name) } else { clrx::find(name) };
        shared.or_else(own).or_else(|| signatures::find(name))
    })
}

/// Looks a directive's name up as it is, and if need be in lower case.
#[inline]
pub(super) fn in_any_case<T>(name: &[u8], find: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    if !name.starts_with(b".") {
        return None;
    }
    find(name).or_else(|| lower_case(name).and_then(|name| find(&name)))
}

/// Nothing if that is the name itself.
#[inline(never)]
fn lower_case(name: &[u8]) -> Option<Vec<u8>> {
    name.iter().any(u8::is_ascii_uppercase).then(|| name.to_ascii_lowercase())
}
