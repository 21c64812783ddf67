//! A bracketed list of registers that are each an operand, such as an image's address `[v1, v7, v[2:3]]`.

use gcnkit_isa::instructions::{Form, Listing, OperandSpec};

use super::reader::{Reader, Result};
use super::writer::Writer;
use crate::{Builder, Instruction, OperandValue, Register};

/// Takes the next operand if it is such a one.
#[inline]
pub fn next_if(
    specs: &mut (impl Iterator<Item = &'static OperandSpec> + Clone),
    is_wanted: impl FnOnce(&OperandSpec) -> bool,
) -> Option<&'static OperandSpec> {
    specs.clone().next().filter(|spec| is_wanted(spec)).and_then(|_| specs.next())
}

/// The operands that continue a list, taken from those that follow its first.
fn continuation(
    specs: &mut (impl Iterator<Item = &'static OperandSpec> + Clone),
) -> impl Iterator<Item = &'static OperandSpec> {
    std::iter::from_fn(|| next_if(specs, |spec| spec.listing == Listing::Continues))
}

impl Reader<'_, '_> {
    /// One entry needs no brackets. `read` gives an operand's registers, and whether its text has more for the next.
    pub fn register_entries(
        &mut self,
        builder: &mut Builder,
        first: &'static OperandSpec,
        specs: &mut (impl Iterator<Item = &'static OperandSpec> + Clone),
        mut read: impl FnMut(&mut Self, &OperandSpec) -> Result<(Register, bool)>,
    ) -> Result<()> {
        let bracketed = self.eat(b'[');
        let mut more = true;
        for spec in std::iter::once(first).chain(continuation(specs)) {
            let start = self.rest;
            if !more {
                let end = builder.operand(spec, OperandValue::Off.into());
                end.map_err(|_| self.error(start, || "the list needs more registers"))?;
                continue;
            }
            let (register, goes_on) = read(self, spec)?;
            builder
                .operand(spec, OperandValue::Register(register).into())
                .map_err(|misfit| self.misfit(start, misfit))?;
            more = goes_on || bracketed && self.eat(b',');
        }
        if more {
            return Err(self.error(self.rest, || "the list has too many registers"));
        }
        if bracketed { self.expect(b']') } else { Ok(()) }
    }
}

impl Writer<'_> {
    pub fn register_entries(
        &mut self,
        instruction: &Instruction,
        form: &Form,
        first: &'static OperandSpec,
        separator: &str,
    ) {
        let specs = &mut form.layout().operands().skip_while(|spec| !std::ptr::eq(*spec, first)).skip(1);
        let value = |spec| instruction.operand(spec).value;
        let mut others = continuation(specs).map(value).filter(|value| *value != OperandValue::Off).peekable();
        let (opening, closing) = if others.peek().is_some() { ("[", "]") } else { ("", "") };
        self.text(opening);
        self.separated(separator, std::iter::once(value(first)).chain(others), |writer, value| match value {
            OperandValue::Register(register) => writer.register(register),
            _ => writer.text("off"),
        });
        self.text(closing);
    }
}
