//! Puts the operands, modifiers and rules of one form together.

use super::{Draft, operand, probes};
use crate::Error;
use crate::instructions::model::{
    self, Field, Halves, Issue, Layout, OperandKind, OperandSpec, Shown, Syntax, Words, classes,
};
use crate::instructions::{bits, tags};

/// Bits that have a known value.
#[derive(Default)]
pub struct Pattern {
    mask: Words,
    bits: Words,
}

impl Pattern {
    pub fn fix(&mut self, field: &Field, value: u32) {
        field.set(&mut self.mask, u32::MAX);
        field.set(&mut self.bits, value);
    }
}

impl<'a> Draft<'_, 'a> {
    /// The number of the layout, and the suffix that listings show. Nothing if a list of registers does not fit.
    pub(super) fn layout(&mut self, operand_list: &'a str) -> Result<Option<(u16, u8)>, Error> {
        let Some(operands) = self.operands(operand_list)? else { return Ok(None) };
        if operands.iter().any(|operand| matches!(operand.spec.halves, Halves::InNumber | Halves::Flagged)) {
            self.tags.add([tags::HALVES]);
        }
        let opcode = self.field(self.needed(self.encoding.opcode, "opcode")?)?;
        let mut identity = Pattern::default();
        for (place, value) in self.encoding.fixed.iter().flatten() {
            identity.fix(&self.field(place)?, *value);
        }
        let modifiers = self.modifiers(&operands, [identity.mask, opcode.mask()])?;
        let length = self.needed(self.encoding.words, "words")?;
        self.check_overlaps(length, identity.mask, &opcode, &operands, &modifiers)?;

        let template = self.template(identity.bits, &operands, modifiers.iter().map(|(_, modifier)| modifier))?;
        let rules = self.rules(&mut identity)?;
        let (suffixes, shown_suffix) = self.suffixes()?;
        let mut limits = self.encoding.constant_bus.iter().flatten();
        let constant_bus = limits.rfind(|(_, condition)| self.tags.satisfy(condition)).map_or(0, |(limit, _)| *limit);

        let issue = self.encoding.issue.unwrap_or_default();
        let mut specs: Vec<_> = operands.iter().filter(|operand| !operand.hidden).map(|operand| operand.spec).collect();
        let modifiers: Vec<_> = modifiers.into_iter().map(|(_, modifier)| modifier).collect();
        mark_plain(&mut specs, &modifiers, template, issue);
        if constant_bus == 0 && issue == Issue::Single {
            specs.iter_mut().for_each(|spec| spec.counted = 0);
        }
        let arrays = &mut *self.arrays;
        let operand_numbers: Vec<u16> = specs.iter().map(|spec| arrays.operands.index(*spec)).collect();
        let takers = specs.iter().filter(|spec| takes_literal(spec));
        let taker_numbers: Vec<u16> = takers.map(|spec| arrays.operands.index(*spec)).collect();
        let modifier_numbers: Vec<u16> = modifiers.iter().map(|modifier| arrays.modifiers.index(*modifier)).collect();
        let layout = Layout {
            encoding: arrays.text(self.name),
            length,
            issue,
            template,
            identity_mask: identity.mask,
            identity: identity.bits,
            opcode,
            operands: arrays.shorts.run(&operand_numbers),
            literal_takers: arrays.shorts.run(&taker_numbers),
            modifiers: arrays.shorts.run(&modifier_numbers),
            unmodified: probes::unmodified(&modifiers, &template),
            no_other_bits: probes::no_other_bits(length, &opcode, &specs, &modifiers, &template),
            has_marker: modifiers.iter().any(|modifier| modifier.shown == Shown::IfAmbiguous),
            rules: arrays.rules.run(&rules),
            constant_bus,
            suffixes,
            skips_operand: specs.iter().any(|spec| spec.optional && spec.field.holds == 0),
            branches: specs.last().is_some_and(|spec| spec.kind == OperandKind::Immediate(Syntax::Branch)),
            checked_last: specs.iter().any(|spec| spec.sizes_by.is_some())
                || modifiers.iter().any(|modifier| modifier.shown == Shown::Required),
        };
        Ok(Some((arrays.layouts.index(layout), shown_suffix)))
    }

    /// The words before any operand is put in.
    fn template<'m>(
        &self,
        identity: Words,
        operands: &[operand::Operand],
        modifiers: impl Iterator<Item = &'m model::Modifier>,
    ) -> Result<Words, Error> {
        let mut template = identity;
        for (bits, value) in self.encoding.slots.values().filter_map(|slot| slot.bits.zip(slot.unused)) {
            let field = self.field(bits)?;
            if !operands.iter().any(|operand| bits::overlap(&operand.spec.field.mask(), &field.mask())) {
                field.set(&mut template, value);
            }
        }
        for (place, value, condition) in self.encoding.preset.iter().flatten() {
            if self.tags.satisfy(condition) {
                self.field(place)?.set(&mut template, *value);
            }
        }
        for (place, value) in self.changes.iter().flat_map(|change| &change.preset) {
            self.field(place)?.set(&mut template, *value);
        }
        for modifier in modifiers.filter(|modifier| modifier.default != 0) {
            modifier.field.set(&mut template, modifier.default);
        }
        Ok(template)
    }

    /// The suffixes that a source may have, as a set, and the one that listings show.
    fn suffixes(&self) -> Result<(u8, u8), Error> {
        let mut numbers = Vec::new();
        let changed = self.changes.iter().rev().find_map(|change| change.suffixes);
        for suffix in self.needed(changed.or(self.encoding.suffixes), "suffixes")?.split_whitespace() {
            let number = self.tables.vocabulary.suffixes.iter().position(|known| *known == suffix);
            numbers.push(number.ok_or_else(|| self.tables.unknown(suffix, "suffix"))? as u8);
        }
        let shown = self.encoding.shows_suffix.is_some_and(|condition| self.tags.satisfy(condition));
        let set = numbers.iter().fold(1, |set, number| set | 1 << number);
        Ok((set, numbers.first().copied().filter(|_| shown).unwrap_or(0)))
    }
}

fn takes_literal(spec: &OperandSpec) -> bool {
    matches!(spec.kind, OperandKind::AlwaysLiteral(_)) || spec.takes & classes::LITERAL != 0
}

/// The destinations of a dual-issue pair share a bit, which neither half can see.
fn mark_plain(specs: &mut [OperandSpec], modifiers: &[model::Modifier], template: Words, issue: Issue) {
    let fields: Vec<_> =
        specs.iter().map(|spec| spec.field).chain(modifiers.iter().map(|modifier| modifier.field)).collect();
    for (index, spec) in specs.iter_mut().enumerate() {
        let mut others = template;
        let rivals = fields.iter().enumerate().filter(|(other, _)| *other != index);
        rivals.for_each(|(_, field)| field.set(&mut others, u32::MAX));
        if issue == Issue::Single || spec.role != model::Role::Destination {
            operand::mark_if_plain(spec, &others);
        }
    }
}
