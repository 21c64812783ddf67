//! Goes through the parts of an instruction for a printer, and finds out on the way whether its text is exact.

use gcnkit_isa::instructions::{Form, Layout, OperandSpec, Text, classes, codes, leading};

use super::constant::{self, Encoded};
use super::rules::{self, ScalarReads};
use super::{Constant, Instruction, Literal, Operand, OperandValue, Register};

/// Is told the parts of an instruction in the order of a listing.
pub(super) trait Viewer {
    /// Starts the instruction, or either half of a pair.
    fn start(&mut self, form: &Form, is_second: bool);
    /// `listed` starts with the separator.
    fn bare(&mut self, spec: &OperandSpec, listed: Text);
    fn operand(&mut self, form: &Form, spec: &'static OperandSpec, operand: Operand);
    /// The modifiers follow the operands. Returns whether each has a spelling.
    fn end(&mut self, form: &Form, layout: &Layout) -> bool;
}

impl Instruction {
    /// Shows all of the instruction, and returns whether it is exact.
    #[inline(always)]
    pub(super) fn show(&self, viewer: &mut impl Viewer) -> bool {
        let mut scalars = ScalarReads::default();
        viewer.start(self.form, false);
        let is_verbatim = self.show_half(self.form, self.layout, viewer, &mut scalars);
        if let Some(partner) = self.partner {
            self.show_second_half(partner, viewer);
        } else if is_verbatim && self.layout.no_other_bits.hits(leading(&self.words)) {
            // The builder would put each bit back where it is, so only its rules are left to ask.
            let is_exact = rules::check(self, self.layout, &scalars).is_ok();
            debug_assert_eq!(is_exact, self.is_exact());
            return is_exact;
        }
        self.is_exact()
    }

    #[inline(never)]
    fn show_second_half(&self, partner: &Form, viewer: &mut impl Viewer) {
        viewer.start(partner, true);
        self.show_half(partner, partner.layout(), viewer, &mut ScalarReads::default());
    }

    /// Returns whether the text of each part stands for just the bits of its field.
    #[inline(always)]
    fn show_half(&self, form: &Form, layout: &Layout, viewer: &mut impl Viewer, scalars: &mut ScalarReads) -> bool {
        let codes = self.set.codes();
        let mut is_verbatim = true;
        for spec in layout.operands() {
            let code = self.plain_code(spec);
            match spec.bare(codes, code) {
                Some(meaning) if !self.may_have_sign(spec) => {
                    viewer.bare(spec, codes.listed(code, spec.size));
                    scalars.register(spec, Register { code, count: spec.size, half: None }, meaning.class());
                }
                _ => is_verbatim &= self.show_operand(form, spec, viewer, scalars),
            }
        }
        viewer.end(form, layout) && is_verbatim
    }

    #[inline(never)]
    fn show_operand(
        &self,
        form: &Form,
        spec: &'static OperandSpec,
        viewer: &mut impl Viewer,
        scalars: &mut ScalarReads,
    ) -> bool {
        let operand = self.operand(spec);
        viewer.operand(form, spec, operand);
        match operand.value {
            OperandValue::Constant(constant) if self.is_own_literal(spec, constant) => {
                scalars.literal(spec);
                true
            }
            _ => self.is_writable_field(spec, operand) == Some(true),
        }
    }

    /// Whether the operand asks for the literal, and the constant gives its word.
    #[inline]
    fn is_own_literal(&self, spec: &OperandSpec, constant: Constant) -> bool {
        let asks = spec.is_plain && spec.takes & classes::LITERAL != 0 && self.plain_code(spec) == codes::LITERAL;
        let Some(Literal { value, wide: false, .. }) = self.literal().filter(|_| asks) else { return false };
        constant::encode(self.set, spec, constant) == Ok(Encoded::Literal(value as u32))
    }
}
