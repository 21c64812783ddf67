//! Whether the text of an instruction would mean another form than its own.

use gcnkit_isa::instructions::{Form, classes};

use super::spelling::ShownModifier;
use super::{Builder, Instruction};

impl Instruction {
    /// Whether its operands and modifiers also fit an earlier form of the mnemonic, which its text would then mean.
    pub fn is_ambiguous(&self) -> bool {
        self.earlier_forms().filter(|other| self.has_classes_of(other)).any(|other| {
            let mut builder = Builder::new(self.set, other);
            self.fits(self.form, other, &mut builder) && builder.complete().is_ok()
        })
    }

    /// A first look, which rules out most forms: each plain register must be of a class that `other` takes there.
    fn has_classes_of(&self, other: &Form) -> bool {
        let codes = self.set.codes();
        self.layout.operands().zip(other.layout().operands()).all(|(own, spec)| {
            let code = self.plain_code(own);
            let is_implied = spec.is_plain && !spec.field.pieces[0].exists();
            let register = own.bare(codes, code).filter(|meaning| meaning.class() != classes::INLINE);
            register.is_none_or(|register| register.class() & spec.takes != 0 && (!is_implied || code == spec.flip))
        })
    }

    /// The same for a dual-issue pair, whose text has no way to ask for an encoding.
    #[inline(never)]
    pub(super) fn is_ambiguous_pair(&self, partner: &Form) -> bool {
        let fits = |own: &Form, other: &'static Form, builder: &mut Builder| {
            own.layout().operands.1 == other.layout().operands.1 && self.fits(own, other, builder)
        };
        self.earlier_forms().any(|first| {
            let mut builder = Builder::new(self.set, first);
            let seconds = self.set.forms(partner.mnemonic()).iter().filter(|form| form.modes & partner.modes != 0);
            let Some(second) = seconds.clone().find(|second| builder.can_pair(second)) else { return false };
            let first_fits = fits(self.form, first, &mut builder);
            builder.pair(second);
            first_fits && fits(partner, second, &mut builder) && builder.complete().is_ok()
        })
    }

    fn earlier_forms(&self) -> impl Iterator<Item = &'static Form> {
        let earlier = self.set.forms(self.form.mnemonic()).iter().take(self.form.rank.into());
        earlier.filter(|form| form.modes & self.form.modes != 0)
    }

    /// Gives the builder of `other` the operands and modifiers that this instruction has in `form`.
    fn fits(&self, form: &Form, other: &'static Form, builder: &mut Builder) -> bool {
        let mut operands = form.layout().operands().zip(other.layout().operands());
        let operands_fit = operands.all(|(own, spec)| builder.operand(spec, self.operand(own)).is_ok());
        let modifier_fits = |shown: ShownModifier| {
            let same = other.layout().modifiers().enumerate().find(|(_, other)| other.name == shown.modifier.name);
            same.zip(shown.spelling).is_some_and(|((index, modifier), spelling)| {
                builder.modifier(index, modifier, spelling, shown.value).is_ok()
            })
        };
        operands_fit && self.shown_modifiers(form).all(modifier_fits)
    }
}
