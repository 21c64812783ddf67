//! Reads a statement: tries the mnemonic's forms in order, and keeps the first that the text fits.

use gcnkit_isa::instructions::{Form, InstructionSet, Issue, Mnemonic, Suffix};

use super::reader::{Reader, Refused, Result};
use crate::spare::parse_with_spare_bits;
use crate::{Assembled, Builder, Expressions, Misfit, in_mode, unknown};
use gcnkit_isa::Target;
use gcnkit_syntax::SyntaxError;

/// How a dialect writes operands and modifiers.
pub trait Grammar {
    /// Reads those of one form, up to the end or to `::`. With `skipping`, the text leaves out implied operands.
    fn half(&mut self, reader: &mut Reader, builder: &mut Builder, form: &'static Form, skipping: bool) -> Result<()>;
}

/// A mnemonic as it is written.
pub struct Name<'a> {
    text: &'a [u8],
    forms: &'static [Form],
    pub suffix: Suffix,
}

#[inline(always)]
fn look_up(set: &InstructionSet, name: &[u8]) -> Option<(&'static [Form], Suffix)> {
    let (stem, suffix) = Suffix::split(name);
    Some((set.forms(Mnemonic::named(stem)?), suffix))
}

#[cold]
fn look_up_in_any_case(set: &InstructionSet, name: &[u8]) -> (&'static [Form], Suffix) {
    look_up(set, &name.to_ascii_lowercase()).unwrap_or_default()
}

/// Whether some GPU has an instruction of this name.
pub fn is_mnemonic(name: &[u8]) -> bool {
    Mnemonic::named(Suffix::split(&name.to_ascii_lowercase()).0).is_some()
}

impl<'a> Name<'a> {
    #[inline(always)]
    pub fn find(set: &InstructionSet, text: &'a [u8]) -> Self {
        let (forms, suffix) = look_up(set, text).unwrap_or_else(|| look_up_in_any_case(set, text));
        Self { text, forms, suffix }
    }

    /// `operands` is all that follows the mnemonic, without comments.
    #[inline(always)]
    pub fn assemble(
        &self,
        target: &Target,
        operands: &[u8],
        expressions: &mut dyn Expressions,
        grammar: &mut impl Grammar,
    ) -> Result<Assembled, SyntaxError> {
        let mut reader = Reader::new(target, operands, expressions);
        let start = reader.rest;
        for form in self.forms {
            if self.can_start(target, form) {
                let mut builder = Builder::new(reader.set, form);
                reader.rest = start;
                if reader.instruction(grammar, &mut builder, false).is_ok() {
                    return Ok(builder.assembled());
                }
            }
        }
        self.assemble_otherwise(target, operands, expressions, grammar)
    }

    /// Text that fits no form as it stands leaves out an implied operand, ends in spare bits, or is wrong.
    #[cold]
    #[inline(never)]
    fn assemble_otherwise(
        &self,
        target: &Target,
        operands: &[u8],
        expressions: &mut dyn Expressions,
        grammar: &mut impl Grammar,
    ) -> Result<Assembled, SyntaxError> {
        for (form, skipping) in self.attempts(target).filter(|(_, skipping)| *skipping) {
            if let Ok(assembled) = Reader::new(target, operands, expressions).attempt_form(grammar, form, skipping) {
                return Ok(assembled);
            }
        }
        if !expressions.wants_reasons() {
            return Err(SyntaxError::statement(""));
        }
        let plain = |plain: &[u8]| self.assemble(target, plain, expressions, grammar);
        parse_with_spare_bits(target, operands, plain)
            .unwrap_or_else(|| Err(self.explain(target, operands, expressions, grammar)))
    }

    #[inline(always)]
    fn can_start(&self, target: &Target, form: &Form) -> bool {
        in_mode(target, form) && form.layout().allows(self.suffix) && form.layout().issue != Issue::Second
    }

    #[inline]
    pub fn forms(&self, target: &Target) -> impl Iterator<Item = &'static Form> {
        self.forms.iter().filter(|form| in_mode(target, form) && form.layout().allows(self.suffix))
    }

    /// Each form, and then once more those whose implied `vcc` may be left out.
    #[inline]
    fn attempts(&self, target: &Target) -> impl Iterator<Item = (&'static Form, bool)> {
        let firsts = || self.forms.iter().filter(|form| self.can_start(target, form));
        firsts()
            .map(|form| (form, false))
            .chain(firsts().filter(|form| form.layout().skips_operand).map(|form| (form, true)))
    }

    #[cold]
    pub fn unknown(&self, target: &Target) -> String {
        let lower_case = self.text.to_ascii_lowercase();
        let (stem, suffix) = Suffix::split(&lower_case);
        unknown::mnemonic(target, stem, suffix)
    }

    /// The error of the form that got furthest, which is most likely the one that was meant.
    #[cold]
    fn explain(
        &self,
        target: &Target,
        operands: &[u8],
        expressions: &mut dyn Expressions,
        grammar: &mut impl Grammar,
    ) -> SyntaxError {
        let mut furthest: Option<((usize, bool), &'static Form, bool)> = None;
        for (form, skipping) in self.attempts(target) {
            let mut reader = Reader::new(target, operands, expressions);
            let failed = reader.attempt_form(grammar, form, skipping).is_err();
            let left = (reader.rest.len(), !reader.has_all_operands);
            if failed && furthest.is_none_or(|(least, ..)| left < least) {
                furthest = Some((left, form, skipping));
            }
        }
        let mut reader = Reader::new(target, operands, expressions);

        let error = furthest.and_then(|(_, form, skipping)| {
            reader.explaining(|reader| reader.attempt_form(grammar, form, skipping)).err()
        });
        let Some(mut error) = error else {
            let has_forms = self.forms(target).next().is_some();
            return SyntaxError::statement(if has_forms { Misfit::Unpaired.to_string() } else { self.unknown(target) });
        };
        let mut other = *target;
        other.wave32 = !target.wave32;
        let fits =
            |(form, skipping)| Reader::new(&other, operands, expressions).attempt_form(grammar, form, skipping).is_ok();
        if self.attempts(&other).filter(|(form, _)| !in_mode(target, form)).any(fits) {
            let wave_size = unknown::wave_size(other.wave32);
            error.message = format!("{}; as written, it needs {wave_size}", error.message).into();
        }
        error
    }
}

impl<'a> Reader<'a, '_> {
    /// [`Self::instruction`] for the rare callers, which need no copy of their own.
    #[inline(never)]
    fn attempt_form(&mut self, grammar: &mut impl Grammar, form: &'static Form, skipping: bool) -> Result<Assembled> {
        let mut builder = Builder::new(self.set, form);
        self.instruction(grammar, &mut builder, skipping).map(|()| builder.assembled())
    }

    #[inline(always)]
    fn instruction(&mut self, grammar: &mut impl Grammar, builder: &mut Builder, skipping: bool) -> Result<()> {
        let start = self.rest;
        grammar.half(self, builder, builder.instruction().form, skipping)?;
        if !self.rest.is_empty() {
            self.second_half(grammar, builder)?;
        }
        builder.complete().map_err(|misfit| {
            self.has_all_operands = true;
            self.misfit(self.place_of(misfit, start), misfit)
        })
    }

    /// Where to point for a fault of the whole instruction, whose operands begin at `start`.
    #[cold]
    fn place_of(&self, misfit: Misfit, start: &'a [u8]) -> &'a [u8] {
        let Misfit::DependentSize { operand, .. } = misfit else { return start };
        let commas = start.iter().enumerate().filter(|(_, byte)| **byte == b',');
        let after = usize::from(operand).checked_sub(1).and_then(|skipped| commas.map(|(at, _)| at + 1).nth(skipped));
        start[after.unwrap_or(0)..].trim_ascii_start()
    }

    /// From `::` to the end.
    #[inline(never)]
    fn second_half(&mut self, grammar: &mut impl Grammar, builder: &mut Builder) -> Result<()> {
        self.skip(b"::");
        let start = self.rest;
        let name = Name::find(self.set, self.word());
        let Some(form) = name.forms(self.target).find(|form| builder.can_pair(form)) else {
            return Err(self.error(start, || match name.forms(self.target).next() {
                Some(_) => "these two instructions cannot be issued as a pair, in this order".into(),
                None => name.unknown(self.target),
            }));
        };
        builder.pair(form);
        grammar.half(self, builder, form, false)?;
        if self.rest.is_empty() { Ok(()) } else { Err(self.error(self.rest, || "expected the end of the instruction")) }
    }

    /// Whether the text of one form has been read.
    #[inline]
    pub fn at_end_of_half(&self) -> bool {
        matches!(self.rest, [] | [b':', b':', ..])
    }

    /// The error for what comes next, which is none of the form's modifiers.
    #[cold]
    pub fn no_such_modifier(&self, form: &Form) -> Refused {
        self.error(self.rest, || match self.peek_word() {
            word @ [b'a'..=b'z', ..] => unknown::modifier(self.target, form, word),
            _ => "expected a modifier or the end of the instruction".into(),
        })
    }
}
