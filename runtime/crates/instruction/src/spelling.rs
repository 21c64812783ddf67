//! Which values a syntax can write, and which modifiers a listing shows.

use gcnkit_isa::instructions::{
    Field, Form, InstructionSet, Layout, Modifier, Notation, Part, Shown, Spelling, Syntax, leading,
};

use super::Instruction;

/// The number that a field's value is written as.
#[inline]
pub fn number(field: &Field, value: u32, bias: i32, signed: bool) -> i64 {
    let unused = i64::BITS - field.width().max(1);
    let value = i64::from(value);
    (if signed { value << unused >> unused } else { value }) - i64::from(bias)
}

#[inline]
pub fn can_write(set: &InstructionSet, syntax: &Syntax, field: &Field, value: u32) -> bool {
    match *syntax {
        Syntax::Flag(only) => value == only,
        Syntax::Number { min, max, bias, signed, .. } => (min..=max).contains(&number(field, value, bias, signed)),
        Syntax::Names { table, .. } => set.name_of(table, value).is_some(),
        Syntax::List { bits, count, .. } => value >> (bits * count) == 0,
        Syntax::Parts { notation: Notation::Attribute, parts } => Part::all(parts)
            .iter()
            .all(|part| part.names.is_some_and(|table| set.name_of(table, part.get(value)).is_some())),
        // The others can be written as a plain number.
        Syntax::Parts { .. } | Syntax::Branch => true,
    }
}

/// A modifier as a listing shows it.
pub struct ShownModifier {
    /// Among the modifiers of its form.
    pub index: usize,
    pub modifier: &'static Modifier,
    pub value: u32,
    /// Nothing if the value cannot be written.
    pub spelling: Option<&'static Spelling>,
}

impl Instruction {
    /// The modifiers that a listing of one of this instruction's forms shows.
    #[inline(always)]
    pub fn shown_modifiers(&self, form: &Form) -> impl Iterator<Item = ShownModifier> {
        let modifiers = form.layout().modifiers().enumerate().filter(|(_, modifier)| self.shows(modifier));
        modifiers.map(|(index, modifier)| self.as_shown(index, modifier))
    }

    /// Whether [`Self::shown_modifiers`] can have any.
    #[inline(always)]
    pub(super) fn shows_modifiers(&self, layout: &Layout) -> bool {
        !layout.unmodified.hits(leading(&self.words))
    }

    #[inline(always)]
    fn shows(&self, modifier: &Modifier) -> bool {
        match modifier.shown {
            Shown::UnlessDefault => modifier.field.get(&self.words) != modifier.default,
            shown => matches!(shown, Shown::Always | Shown::Required),
        }
    }

    #[inline(never)]
    fn as_shown(&self, index: usize, modifier: &'static Modifier) -> ShownModifier {
        let value = modifier.field.get(&self.words);
        ShownModifier { index, modifier, value, spelling: self.spelling(modifier, value) }
    }

    fn spelling(&self, modifier: &Modifier, value: u32) -> Option<&'static Spelling> {
        let context = modifier.context.get(&self.words);
        let suits = |spelling: &&Spelling| {
            spelling.contexts >> context & 1 != 0 && can_write(self.set, &spelling.syntax, &modifier.field, value)
        };
        modifier.spellings().iter().find(suits)
    }
}
