//! Builds an instruction again from what a listing shows of it.

use gcnkit_isa::instructions::{Form, OperandKind, OperandSpec};

use super::{Builder, Instruction, Operand, OperandValue, spelling};

impl Instruction {
    /// Whether its text assembles to the same words: no stray bit is set, and no rule is broken.
    #[inline(never)]
    pub fn is_exact(&self) -> bool {
        let mut builder = Builder::new(self.set, self.form);
        self.replay(&mut builder)
            && builder.instruction().length == self.length
            && builder.instruction().words == self.words
            && !self.partner.is_some_and(|partner| self.is_ambiguous_pair(partner))
    }

    /// What its text assembles to.
    pub(super) fn rebuilt(&self) -> Option<Self> {
        let mut builder = Builder::new(self.set, self.form);
        self.replay(&mut builder).then(|| *builder.instruction())
    }

    /// Returns whether the builder has taken it all.
    #[inline(always)]
    fn replay(&self, builder: &mut Builder) -> bool {
        let mut fits = self.replay_half(self.form, builder);
        if let Some(partner) = self.partner {
            builder.pair(partner);
            fits &= self.replay_half(partner, builder);
        }
        fits && builder.complete().is_ok()
    }

    fn replay_half(&self, form: &Form, builder: &mut Builder) -> bool {
        let codes = self.set.codes();
        for spec in form.layout().operands() {
            let is_bare = !self.may_have_sign(spec) && builder.bare(codes, spec, self.plain_code(spec));
            if !is_bare && !self.replay_operand(spec, builder) {
                return false;
            }
        }
        !self.shows_modifiers(form.layout()) || self.replay_modifiers(form, builder)
    }

    #[inline(never)]
    fn replay_operand(&self, spec: &OperandSpec, builder: &mut Builder) -> bool {
        let operand = self.operand(spec);
        self.is_writable_field(spec, operand) != Some(false) && builder.operand(spec, operand).is_ok()
    }

    /// Nothing unless the operand has a syntax of its own.
    #[inline]
    pub(super) fn is_writable_field(&self, spec: &OperandSpec, operand: Operand) -> Option<bool> {
        let (OperandKind::Immediate(syntax), OperandValue::Immediate(value)) = (&spec.kind, operand.value) else {
            return None;
        };
        Some(spelling::can_write(self.set, syntax, &spec.field, value))
    }

    #[inline(never)]
    fn replay_modifiers(&self, form: &Form, builder: &mut Builder) -> bool {
        self.shown_modifiers(form).all(|shown| {
            shown
                .spelling
                .is_some_and(|spelling| builder.modifier(shown.index, shown.modifier, spelling, shown.value).is_ok())
        })
    }
}
