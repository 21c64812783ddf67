//! Writes an instruction as `clrxdisasm` does, and adds what that leaves out for the text to give the same words.

use gcnkit_isa::instructions::{Form, Layout, Listing, OperandKind, OperandSpec, Part, Radix, Shown, Syntax, Text};

use super::modifier::source_bit;
use super::{constant, notation};
use crate::constant::takes_words;
use crate::show::Viewer;
use crate::text::writer::Writer;
use crate::{Instruction, Operand, OperandValue, Storage, spelling};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Follows the literal of a floating-point operand with its value, as a comment.
    pub float_comments: bool,
    /// Writes constants for a source that has `.buggyfplit`.
    pub buggy_floats: bool,
}

/// Appends the text of an instruction that was decoded for [`Target::for_clrx`](gcnkit_isa::Target::for_clrx), and returns
/// whether that is exact.
///
/// `symbolic` is written in place of its branch offset or literal.
pub fn print(instruction: &Instruction, style: Style, symbolic: Option<&[u8]>, out: &mut Vec<u8>) -> bool {
    let writer = Writer { set: instruction.set, out };
    instruction.show(&mut Printer { writer, instruction, style, symbolic, needs_comma: false, negated_constants: 0 })
}

struct Printer<'a> {
    writer: Writer<'a>,
    instruction: &'a Instruction,
    style: Style,
    symbolic: Option<&'a [u8]>,
    needs_comma: bool,
    /// A minus ahead of a number would become part of it, so a mask takes its place.
    negated_constants: u32,
}

impl Viewer for Printer<'_> {
    #[inline(always)]
    fn start(&mut self, form: &Form, is_second: bool) {
        if is_second {
            self.writer.text(" :: ");
        }
        self.writer.word(form.mnemonic().padded());
        self.needs_comma = false;
    }

    #[inline(always)]
    fn bare(&mut self, _: &OperandSpec, listed: Text) {
        self.writer.bare(std::mem::replace(&mut self.needs_comma, true), listed);
    }

    #[inline(always)]
    fn operand(&mut self, form: &Form, spec: &'static OperandSpec, mut operand: Operand) {
        if spec.listing == Listing::Continues || spec.hides_zero && operand.is_zero() {
            return;
        }
        self.writer.separator(std::mem::replace(&mut self.needs_comma, true));
        if spec.signs_restated {
            operand = operand.value.into();
        }
        match (operand.value, &spec.kind) {
            _ if spec.listing == Listing::Opens => self.writer.register_entries(self.instruction, form, spec, ","),
            (OperandValue::Immediate(value), OperandKind::Immediate(syntax)) => self.immediate(spec, syntax, value),
            (OperandValue::Constant(_), _) if !takes_words(self.writer.set, spec) => {
                self.writer.source(spec, operand, self.symbolic);
            }
            (OperandValue::Constant(_), _) if operand.neg && !operand.abs => {
                self.negated_constants |= source_bit(spec);
                self.source(spec, Operand { neg: false, ..operand });
            }
            _ => self.source(spec, operand),
        }
    }

    #[inline(always)]
    fn end(&mut self, form: &Form, layout: &Layout) -> bool {
        if self.negated_constants != 0 {
            self.writer.text(" neg:");
            self.writer.decimal(std::mem::take(&mut self.negated_constants));
        }
        let are_spelled = self.writer.modifiers(self.instruction, form, layout);
        if layout.has_marker && form.rank != 0 {
            self.marker(layout);
        }
        if !self.needs_comma {
            // The blanks after the mnemonic go again if nothing follows.
            self.writer.out.truncate(self.writer.out.trim_ascii_end().len());
        }
        are_spelled
    }
}

impl Printer<'_> {
    #[inline(always)]
    fn source(&mut self, spec: &OperandSpec, operand: Operand) {
        if !(operand.sext || operand.neg || operand.abs) {
            return self.plain_source(spec, operand.value);
        }
        let marks = [(operand.sext, "sext(", ")"), (operand.neg, "-", ""), (operand.abs, "abs(", ")")];
        let marks = marks.into_iter().filter(|(wanted, ..)| *wanted);
        marks.clone().for_each(|(_, opening, _)| self.writer.text(opening));
        self.plain_source(spec, operand.value);
        marks.for_each(|(.., closing)| self.writer.text(closing));
    }

    #[inline(always)]
    fn plain_source(&mut self, spec: &OperandSpec, value: OperandValue) {
        match (value, self.symbolic) {
            (OperandValue::Register(register), _) => self.writer.register(register),
            (OperandValue::Constant(constant), Some(symbolic)) if constant.storage != Storage::Shortest => {
                self.writer.text(symbolic);
            }
            (OperandValue::Constant(constant), _) => constant::write(&mut self.writer, spec, constant, self.style),
            _ => self.writer.text("off"),
        }
    }

    #[inline(never)]
    fn immediate(&mut self, spec: &OperandSpec, syntax: &Syntax, value: u32) {
        let writer = &mut self.writer;
        match (*syntax, self.symbolic) {
            (Syntax::Branch, Some(target)) => writer.text(target),
            (Syntax::Branch, None) => writer.text(format!(".{:+}", self.instruction.branch_distance().unwrap_or(0))),
            (Syntax::Number { .. }, _) if spec.field.width() == u32::BITS && self.instruction.is_ambiguous() => {
                writer.call("lit", |writer| writer.decimal(value));
            }
            (Syntax::Number { bias, signed, .. }, _) => {
                writer.number(spelling::number(&spec.field, value, bias, signed), Radix::Hex)
            }
            (Syntax::Parts { notation, parts }, _) => notation::write(writer, notation, Part::all(parts), value),
            _ => writer.field(syntax, &spec.field, value),
        }
    }

    #[inline(never)]
    fn marker(&mut self, layout: &Layout) {
        if self.instruction.is_ambiguous()
            && let Some(marker) = layout.modifiers().find(|modifier| modifier.shown == Shown::IfAmbiguous)
        {
            self.writer.text(" ");
            self.writer.text(marker.spellings()[0].keyword.as_bytes());
        }
    }
}
