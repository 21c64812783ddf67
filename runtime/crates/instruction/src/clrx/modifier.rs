//! Reads modifiers, which come in any order, and the values of fields.

use gcnkit_isa::instructions::{
    Field, Form, Layout, Modifier, OperandSpec, Part, Piece, Radix, Role, Spelling, Syntax,
};

use super::parse::Parser;
use super::{LateField, notation};
use crate::text::reader::{Reader, Result};
use crate::{Builder, Misfit, Value};

/// The modifier that has this keyword, and its number.
#[inline]
pub fn find(layout: &Layout, keyword: &[u8]) -> Option<(usize, &'static Modifier)> {
    layout.modifiers().enumerate().find(|(_, modifier)| spellings(modifier, keyword).next().is_some())
}

#[inline]
fn spellings(modifier: &Modifier, keyword: &[u8]) -> impl Iterator<Item = &'static Spelling> + Clone {
    modifier.spellings().iter().filter(move |spelling| spelling.keyword.is_in_any_case(keyword))
}

/// The bit that stands for a source in masks such as `neg:5`. The weight of an interpolation is the second source.
pub fn source_bit(spec: &OperandSpec) -> u32 {
    match spec.role {
        Role::Source0 => 1,
        Role::Source2 => 4,
        _ => 2,
    }
}

type SourceFlag = fn(&OperandSpec) -> Piece;

/// What a mask can give to each source.
const SOURCE_FLAGS: [(&str, SourceFlag); 3] =
    [("neg", |spec| spec.neg), ("abs", |spec| spec.abs), ("sext", |spec| spec.sext)];

/// `[1,0,1]`, or a number with those bits.
const SOURCE_MASK: Syntax = Syntax::List { bits: 1, count: 3, lenient: true };
static SOURCE_BITS: Field = Field::low_bits(3);

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn modifier(&mut self, reader: &mut Reader, builder: &mut Builder, form: &Form) -> Result<()> {
        let (start, keyword) = (reader.rest, reader.peek_word());
        let Some((index, modifier)) = find(form.layout(), keyword) else {
            return self.other_modifier(reader, form);
        };
        reader.skip(keyword);
        let (spelling, value) = self.modifier_value(reader, modifier, keyword)?;
        // The last one counts.
        if builder.withdraw(index, modifier) {
            *self.late = self.late.map(|late| late.filter(|late| value.is_none() || *late.field != modifier.field));
        }
        builder.modifier(index, modifier, spelling, value.unwrap_or(0)).map_err(|misfit| reader.misfit(start, misfit))
    }

    /// A mask of sources, or a modifier of another form that is switched off.
    fn other_modifier(&mut self, reader: &mut Reader, form: &Form) -> Result<()> {
        let (start, keyword) = (reader.rest, reader.peek_word());
        reader.skip(keyword);
        if reader.peek() == Some(b':') {
            if let Some((name, flag)) =
                SOURCE_FLAGS.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(keyword))
            {
                reader.eat(b':');
                let mask = self.field(reader, &SOURCE_MASK, &SOURCE_BITS, 0)?.unwrap_or(0);
                return self
                    .raise_sources(form, mask, *flag)
                    .ok_or_else(|| reader.misfit(start, Misfit::SourceModifier(name)));
            }
            let mut elsewhere =
                reader.set.forms(form.mnemonic()).iter().filter_map(|other| find(other.layout(), keyword));
            if let Some((_, modifier)) = elsewhere.next().filter(|(_, modifier)| modifier.idle_at_zero)
                && self.modifier_value(reader, modifier, keyword)?.1 == Some(0)
            {
                return Ok(());
            }
        }
        reader.rest = start;
        Err(reader.no_such_modifier(form))
    }

    /// Nothing if a source lacks the flag. Bits for sources that the instruction does not have are an error too.
    fn raise_sources(&mut self, form: &Form, mask: u32, flag: SourceFlag) -> Option<()> {
        let mut left = mask;
        for spec in form.layout().operands().filter(|spec| flag(spec).exists() && mask & source_bit(spec) != 0) {
            self.raise(flag(spec));
            left &= !source_bit(spec);
        }
        (left == 0).then_some(())
    }

    /// Tries each spelling that has the keyword. The value is missing if it is filled in later.
    #[inline]
    fn modifier_value(
        &mut self,
        reader: &mut Reader,
        modifier: &'static Modifier,
        keyword: &[u8],
    ) -> Result<(&'static Spelling, Option<u32>)> {
        let has_value = !reader.at_end_of_half() && reader.eat(b':');
        let start = reader.rest;
        let mut was_refused = false;
        let is_flag = |spelling: &&Spelling| matches!(spelling.syntax, Syntax::Flag(_));
        for spelling in spellings(modifier, keyword).filter(|spelling| has_value && !is_flag(spelling)) {
            reader.rest = start;
            let Ok(value) = self.field(reader, &spelling.syntax, &modifier.field, modifier.default) else {
                was_refused = true;
                continue;
            };
            reader.forgive();
            // `bound_ctrl:0` is itself a flag, which `bound_ctrl:0:0` switches off.
            let is_off = !reader.at_end_of_half() && reader.eat(b':') && !self.switch(reader)?;
            return Ok((spelling, if is_off { Some(modifier.default) } else { value }));
        }
        match spellings(modifier, keyword).find(is_flag) {
            Some(spelling @ &Spelling { syntax: Syntax::Flag(value), .. }) if !was_refused => {
                let is_on = !has_value || self.switch(reader)?;
                Ok((spelling, Some(if is_on { value } else { modifier.default })))
            }
            _ => Err(reader.error(start, || "expected ':' and a value")),
        }
    }

    /// The value after a flag.
    fn switch(&self, reader: &mut Reader) -> Result<bool> {
        let value = reader.integer(i64::MIN, i64::MAX)?;
        Ok(if self.quirks.old_flags { value & 1 } else { value } != 0)
    }

    /// Nothing if the value is filled in later.
    #[inline]
    pub(super) fn field(
        &mut self,
        reader: &mut Reader,
        syntax: &Syntax,
        field: &'static Field,
        default: u32,
    ) -> Result<Option<u32>> {
        let start = reader.rest;
        Ok(Some(match *syntax {
            Syntax::Number { min: min @ ..=0, max: max @ 1.., bias: 0, signed, radix } => {
                let wraps = signed && radix == Radix::Hex && self.quirks.wraps_signed_fields;
                let max = if wraps { max.max(field.holds.into()) } else { max };
                match reader.value(false)? {
                    Value::Known(value) => reader.within(start, value, min..=max)? as u32 & field.holds,
                    Value::Later(value) => {
                        let free = self.late.iter_mut().find(|late| late.is_none_or(|late| late.field == field));
                        let free = free.ok_or_else(|| reader.misfit(start, Misfit::NotConstant))?;
                        *free = Some(LateField { value, field, min: min as i32, max: max as u32 });
                        return Ok(None);
                    }
                }
            }
            Syntax::Names { table, .. } if reader.peek() == Some(b'@') => {
                reader.name_or_expression(table, field.holds)?
            }
            Syntax::Names { table, or_number: false } if reader.set.value_of(table, reader.peek_word()).is_none() => {
                notation::padded_name(reader, table)
                    .filter(|value| value & !field.holds == 0)
                    .ok_or_else(|| reader.unknown_name(table))?
            }
            Syntax::List { bits: 1, .. } if reader.peek() != Some(b'[') => reader.up_to(field.holds)?,
            Syntax::Parts { notation, parts } => notation::read(reader, notation, Part::all(parts), field.holds)?,
            _ => reader.field(syntax, field, default)?,
        }))
    }
}
