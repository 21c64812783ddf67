//! Writes an instruction.

use gcnkit_isa::instructions::{Form, Layout, Listing, OperandKind, OperandSpec, Suffix, Syntax, Text};

use crate::show::Viewer;
use crate::text::writer::Writer;
use crate::{Instruction, Operand, OperandValue};

/// Appends the instruction's text, and returns whether that is exact.
///
/// `symbolic` is written in place of its branch offset or literal.
pub fn print(instruction: &Instruction, symbolic: Option<&[u8]>, out: &mut Vec<u8>) -> bool {
    instruction.show(&mut Printer {
        writer: Writer { set: instruction.set, out },
        instruction,
        symbolic,
        needs_comma: false,
    })
}

struct Printer<'a> {
    writer: Writer<'a>,
    instruction: &'a Instruction,
    symbolic: Option<&'a [u8]>,
    needs_comma: bool,
}

impl Viewer for Printer<'_> {
    #[inline(always)]
    fn start(&mut self, form: &Form, is_second: bool) {
        if is_second {
            self.writer.text(" :: ");
        }
        self.writer.word(form.mnemonic().text());
        self.writer.word(suffix(self.instruction, form).text());
        self.needs_comma = false;
    }

    #[inline(always)]
    fn bare(&mut self, spec: &OperandSpec, listed: Text) {
        self.writer.bare(self.needs_comma, listed);
        self.needs_comma = !spec.no_comma;
    }

    #[inline(always)]
    fn operand(&mut self, form: &Form, spec: &'static OperandSpec, operand: Operand) {
        if spec.listing == Listing::Continues || spec.hides_zero && operand.is_zero() {
            return;
        }
        let writer = &mut self.writer;
        writer.separator(self.needs_comma);
        self.needs_comma = !spec.no_comma;
        match (&spec.kind, operand.value, self.symbolic) {
            _ if spec.listing == Listing::Opens => writer.register_entries(self.instruction, form, spec, ", "),
            (OperandKind::Immediate(Syntax::Branch), _, Some(target)) => writer.text(target),
            (OperandKind::Immediate(syntax), OperandValue::Immediate(value), _) => {
                writer.field(syntax, &spec.field, value)
            }
            _ => writer.source(spec, operand, self.symbolic),
        }
    }

    #[inline(always)]
    fn end(&mut self, form: &Form, layout: &Layout) -> bool {
        self.writer.modifiers(self.instruction, form, layout)
    }
}

/// The one that llvm-mc shows, unless the text would then mean a shorter form.
#[inline(always)]
fn suffix(instruction: &Instruction, form: &Form) -> Suffix {
    let has_shorter = || {
        instruction.set.forms(form.mnemonic()).first().is_some_and(|first| first.layout().length < form.layout().length)
    };
    if form.rank != 0 && form.suffix() == Suffix::NONE && has_shorter() && instruction.is_ambiguous() {
        return form.layout().suffixes().last().unwrap_or_default();
    }
    form.suffix()
}
