//! Lowers the operands of a shape, each written `slot:type/option/...`, into the slots of an encoding.

use super::size::{Sizes, Widening};
use super::{ALIGNED_TUPLES, Draft};
use crate::Error;
use crate::instructions::model::{
    Alignment, Halves, Listing, NumberType, OperandKind, OperandSpec, Piece, Role, ScalarPairs, Words, classes, codes,
    leading, least_size, traits,
};
use crate::instructions::schema::{self, Slot, Type};
use crate::instructions::{bits, registers, tags};

/// A lane mask has one register in wave32 and two in wave64.
const LANE_MASK: &str = "mask";

pub struct Operand<'a> {
    pub slot: &'a str,
    pub spec: OperandSpec,
    /// The encoding has it, but the text does not.
    pub hidden: bool,
    /// It has the same bits as the operand before it.
    pub repeats: bool,
}

/// The options of a slot and of the operand in it.
#[derive(Clone, Copy, Default)]
struct Options {
    only: u16,
    without: u16,
    /// Overrides whether the type takes `neg` and `abs`.
    signs: Option<bool>,
    no_abs: bool,
    sext: bool,
    integer_sext: bool,
    whole: bool,
    even: bool,
    unaligned: bool,
    folds_sign: bool,
    idle_sext: bool,
    hidden: bool,
    repeats: bool,
    optional: bool,
    hides_zero: bool,
    no_comma: bool,
    unlisted: bool,
    after_modifiers: bool,
    signs_restated: bool,
    uncounted: u16,
    scalar_pairs: ScalarPairs,
    widening: Option<Widening>,
}

impl Options {
    /// Returns nothing for an unknown option.
    fn set(&mut self, option: &str) -> Option<()> {
        match option {
            "signs" => self.signs = Some(true),
            "no_signs" => self.signs = Some(false),
            "no_abs" => self.no_abs = true,
            "sext" => self.sext = true,
            "no_sext" => (self.sext, self.integer_sext) = (false, false),
            "integer_sext" => self.integer_sext = true,
            "whole" => self.whole = true,
            "even" => self.even = true,
            "unaligned" => self.unaligned = true,
            "folds_sign" => self.folds_sign = true,
            "idle_sext" => self.idle_sext = true,
            "hidden" => self.hidden = true,
            "repeats" => self.repeats = true,
            "optional" => self.optional = true,
            "hides_zero" => self.hides_zero = true,
            "unlisted" => self.unlisted = true,
            "no_comma" => self.no_comma = true,
            "after_modifiers" => self.after_modifiers = true,
            "comma" => self.no_comma = false,
            "no_folding" => (self.folds_sign, self.idle_sext) = (false, false),
            "signs_restated" => self.signs_restated = true,
            "any_class" => (self.only, self.without) = (0, 0),
            "pairs_within_four" => self.scalar_pairs = ScalarPairs::WithinFour,
            "pairs_anywhere" => self.scalar_pairs = ScalarPairs::AtAny,
            "idle_register" => self.widening = Some(Widening::IdleRegister),
            "spare_registers" => self.widening = Some(Widening::SpareRegisters),
            _ => match option.split_once('_') {
                Some(("no", class)) => self.without |= registers::class(class)?,
                Some(("uncounted", class)) => self.uncounted |= registers::class(class)?,
                _ => self.only |= registers::class(option)?,
            },
        }
        Some(())
    }
}

impl<'d, 'a> Draft<'d, 'a> {
    /// What the dialect changes in a slot.
    fn changed_slots(&self, name: &str) -> Vec<&'d Slot<'a>> {
        let all = self.changes.iter().flat_map(|&change| &change.slots);
        all.filter(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, slot)| slot).collect()
    }

    /// Nothing if the encoding has no room for a list of registers.
    pub(super) fn operands(&mut self, list: &'a str) -> Result<Option<Vec<Operand<'a>>>, Error> {
        let mut operands = Vec::new();
        for text in list.split_whitespace() {
            let mut words = text.split('/');
            let head = words.next().unwrap_or_default();
            let (name, type_names) = head.split_once(':').unwrap_or((head, "b32"));
            let missing =
                || self.tables.files.error(name, format!("{} of {} has no slot '{name}'", self.name, self.set.name));
            let slot = self.encoding.slots.get(name).ok_or_else(missing)?;
            let changed = self.changed_slots(name);
            let added = changed.iter().flat_map(|changed| changed.options.unwrap_or_default().split_whitespace());
            let mut options = Options::default();
            for option in slot.options.unwrap_or_default().split_whitespace().chain(words).chain(added) {
                let (option, condition) = option.split_once(tags::ONLY_IF).unwrap_or((option, ""));
                if self.tags.satisfy(condition) {
                    options.set(option).ok_or_else(|| self.tables.unknown(option, "option or class"))?;
                }
            }
            let merged = changed.iter().fold(None, |merged: Option<Slot>, &changed| {
                Some(changed.clone().over(merged.as_ref().unwrap_or(slot)))
            });
            let slot = merged.as_ref().unwrap_or(slot);
            let types = type_names.split('+').map(|name| self.type_named(name)).collect::<Result<Vec<_>, _>>()?;
            let Some(items) = self.items(slot, &types)? else { return Ok(None) };
            for (index, (place, sizes)) in items.into_iter().enumerate() {
                // An entry of a list is one register or none.
                let widening =
                    options.widening.map(|own| if slot.list.is_some() { Widening::IdleRegister } else { own });
                let sizes = widening.map_or(sizes, |widening| self.widened(sizes, widening));
                let mut spec = self.operand(name, slot, place, types[0], sizes, options)?;
                if slot.list.is_some() {
                    spec.listing = if index == 0 { Listing::Opens } else { Listing::Continues };
                }
                operands.push(Operand { slot: name, spec, hidden: options.hidden, repeats: options.repeats });
            }
        }
        Ok(Some(operands))
    }

    /// `f32*16` is sixteen registers whose constants are those of `f32`.
    fn type_named(&self, text: &str) -> Result<Type, Error> {
        if text == LANE_MASK {
            let registers = if self.tags.has(tags::WAVE32) { 1 } else { 2 };
            return Ok(Type { registers, number: NumberType::B64, float: false });
        }
        let (name, count) = text.split_once('*').map_or((text, None), |(name, count)| (name, Some(count)));
        let base = *self.tables.find(&self.tables.vocabulary.types, name, "type")?;
        let count = count.map(|count| count.parse().map_err(|_| self.tables.unknown(count, "number of registers")));
        Ok(Type { registers: count.transpose()?.unwrap_or(base.registers), ..base })
    }

    fn operand(
        &mut self,
        name: &str,
        slot: &Slot<'a>,
        place: &str,
        of_type: Type,
        sizes: Sizes,
        options: Options,
    ) -> Result<OperandSpec, Error> {
        let files = self.tables.files;
        let (field, inverted) = bits::inverted_field(files, place.split_whitespace())?;
        let takes = self.takes(slot, of_type, options)?;
        let kind = match &slot.syntax {
            None => OperandKind::Coded,
            Some(schema::Syntax::Literal(radix)) => OperandKind::AlwaysLiteral(*radix),
            Some(syntax) => OperandKind::Immediate(self.syntax(syntax, &field)?),
        };
        let flip = match slot.implied {
            Some(register) => registers::code(self.tables, self.set, register)?,
            None => inverted as u16 | implied_file(takes, field.holds, slot.accumulator),
        };
        let flag =
            |place: Option<&str>, wanted: bool| if wanted { bits::flag(files, place) } else { Ok(Piece::default()) };
        let signs = options.signs.unwrap_or(of_type.float);
        let high = flag(slot.high, is_half(of_type) && !options.whole && takes & classes::VGPR != 0)?;
        let halves =
            match (high.exists(), bits::overlap(&bits::flag_mask(high), &field.mask()), self.tags.has(tags::TRUE16)) {
                (true, true, true) => Halves::InNumber,
                (true, true, false) => Halves::LowRegisters,
                (true, false, true) => Halves::Flagged,
                _ => Halves::Whole,
            };
        let aligned = self.tags.has(ALIGNED_TUPLES) && !options.unaligned;
        let role = self.tables.vocabulary.roles.get(name).copied().unwrap_or(Role::Input);
        let mut spec = OperandSpec {
            name: self.arrays.text(name),
            role,
            kind,
            field,
            flip,
            takes,
            number: of_type.number,
            float: of_type.float,
            sizes: sizes.fixed,
            sizes_by: sizes.by,
            alignment: match (aligned, options.even) {
                (false, _) => Alignment::Anywhere,
                (true, false) => Alignment::EvenTuples,
                (true, true) => Alignment::Even,
            },
            least_shown: options.widening.map_or(0, |widening| self.least_shown(widening, sizes)),
            scalar_pairs: options.scalar_pairs,
            halves,
            neg: flag(slot.neg, signs)?,
            abs: flag(slot.abs, signs && !options.no_abs)?,
            sext: flag(slot.sext, options.sext || options.integer_sext && !signs)?,
            high: if halves == Halves::Flagged { high } else { Piece::default() },
            accumulator: flag(slot.accumulator, takes & classes::AGPR != 0)?,
            present: flag(slot.present, true)?,
            off: slot.off,
            refused: u64::MAX,
            sign_bits: 0,
            size: least_size(sizes.fixed),
            is_plain: false,
            folds_sign: options.folds_sign && signs,
            idle_sext: options.idle_sext && !signs && !options.sext,
            counted: counted(role, options.uncounted),
            signs_restated: options.signs_restated,
            listing: Listing::Alone,
            optional: options.optional,
            hides_zero: options.hides_zero,
            unlisted: options.unlisted,
            no_comma: options.no_comma,
            after_modifiers: options.after_modifiers,
        };
        for flag in [spec.neg, spec.abs, spec.sext].into_iter().filter(|flag| flag.exists()) {
            spec.sign_bits |= if flag.word < 2 { leading(&bits::flag_mask(flag)) } else { u64::MAX };
        }
        Ok(spec)
    }

    fn takes(&self, slot: &Slot, of_type: Type, options: Options) -> Result<u16, Error> {
        let mut takes = 0;
        for name in slot.takes.unwrap_or_default().split_whitespace() {
            takes |= registers::class(name).ok_or_else(|| self.tables.unknown(name, "class"))?;
        }
        if options.only != 0 {
            takes &= options.only;
        }
        takes &= !options.without;
        let is_wide = matches!(of_type.number, NumberType::B64 | NumberType::F64);
        if !is_wide || takes & classes::LITERAL == 0 || !self.tags.has(super::LITERAL64) {
            takes &= !classes::LITERAL64;
        }
        if of_type.registers > 1 {
            takes &= !classes::LDS;
        }
        Ok(takes)
    }
}

/// A destination is not read, and `null` is no value.
fn counted(role: Role, uncounted: u16) -> u16 {
    const READ: u16 = !(classes::VGPR | classes::AGPR | classes::NULL | classes::INLINE);
    if role == Role::Destination { 0 } else { READ & !uncounted }
}

/// `others` has the bits that anything else in the form may set.
pub fn mark_if_plain(spec: &mut OperandSpec, others: &Words) {
    if is_plain(spec, others) {
        spec.is_plain = true;
        spec.refused = u64::from(!spec.takes) | traits::NOT_BARE | spec.refused_places(spec.size);
    }
}

fn is_plain(spec: &OperandSpec, others: &Words) -> bool {
    let can_be_off = spec.present.exists() || spec.off.is_some() || spec.takes == classes::OFF || spec.sizes & 1 != 0;
    let size_varies = spec.sizes_by.is_some() || spec.least_shown != 0;
    let has_flags = spec.accumulator.exists() || spec.halves != Halves::Whole;
    let may_be_left_out = spec.optional && spec.field.holds != 0;
    let stands_alone = spec.listing == Listing::Alone
        && !(may_be_left_out || spec.after_modifiers || spec.hides_zero || spec.unlisted);
    let owns_bits = !spec.field.is_split() && !bits::overlap(&spec.field.mask(), others);
    spec.kind == OperandKind::Coded && stands_alone && owns_bits && !(can_be_off || size_varies || has_flags)
}

fn is_half(of_type: Type) -> bool {
    of_type.registers == 1 && matches!(of_type.number, NumberType::I16 | NumberType::F16 | NumberType::Bf16)
}

/// The bits of the code that a field need not hold, because all that it takes has them.
fn implied_file(takes: u16, holds: u32, accumulator: Option<&str>) -> u16 {
    let vectors = takes & (classes::VGPR | classes::AGPR);
    let only_vectors = vectors != 0 && holds & u32::from(codes::VECTOR) == 0;
    let only_agprs = vectors == classes::AGPR && accumulator.is_none_or(str::is_empty);
    (if only_vectors { codes::VECTOR } else { 0 }) | if only_agprs { codes::ACCUMULATOR } else { 0 }
}
