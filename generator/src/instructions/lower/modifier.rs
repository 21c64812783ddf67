//! Lowers the modifiers of an encoding that a shape's tags switch on.

use super::Draft;
use super::operand::Operand;
use crate::Error;
use crate::instructions::bits;
use crate::instructions::model::{Field, Modifier, Spelling, Syntax, Words};

/// Separates the bits of a modifier from those of its context.
const CONTEXT: &str = " by ";

impl<'a> Draft<'_, 'a> {
    /// `fixed` are the bits that neither operands nor modifiers can have.
    pub(super) fn modifiers(
        &mut self,
        operands: &[Operand],
        fixed: [Words; 2],
    ) -> Result<Vec<(&'a str, Modifier)>, Error> {
        let mut modifiers = Vec::new();
        for &(name, place, condition) in self.encoding.modifiers.iter().flatten() {
            if self.tags.satisfy(condition) {
                modifiers.push((name, self.modifier(name, place, operands)?));
            }
        }
        for change in self.changes.clone() {
            for &(name, place) in &change.modifiers {
                modifiers.retain(|(known, _)| *known != name);
                modifiers.push((name, self.modifier(name, place, operands)?));
            }
        }
        self.add_unconditional(&mut modifiers, operands, fixed)?;
        if let Some(change) = self.changes.iter().rfind(|change| !change.order.is_empty()) {
            let rank = |name: &str| {
                change.order.split_whitespace().take_while(|known| Some(*known) != name.split(' ').next()).count()
            };
            modifiers.sort_by_key(|(name, _)| rank(name));
        }
        Ok(modifiers)
    }

    fn add_unconditional(
        &mut self,
        modifiers: &mut Vec<(&'a str, Modifier)>,
        operands: &[Operand],
        fixed: [Words; 2],
    ) -> Result<(), Error> {
        for &(name, place, _) in self.encoding.modifiers.iter().flatten() {
            let wanted =
                self.changes.iter().any(|change| change.unconditional.split_whitespace().any(|each| each == name));
            if !wanted || modifiers.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let mask = self.modifier_field(place, operands)?.0.mask();
            let fields =
                operands.iter().map(|operand| operand.spec.field).chain(modifiers.iter().map(|(_, known)| known.field));
            if !fields.map(|field| field.mask()).chain(fixed).any(|taken| bits::overlap(&taken, &mask)) {
                modifiers.push((name, self.modifier(name, place, operands)?));
            }
        }
        Ok(())
    }

    fn modifier(&mut self, name: &str, place: &str, operands: &[Operand]) -> Result<Modifier, Error> {
        let tables = self.tables;
        let changed = |name| self.changes.iter().rev().find_map(|&change| change.spellings.get(name));
        let find = |name| changed(name).map_or_else(|| tables.find(&tables.modifiers, name, "modifier"), Ok);
        let definitions = name.split(' ').map(find).collect::<Result<Vec<_>, _>>()?;
        let definition = definitions[0];
        let (place, context) = place.split_once(CONTEXT).unwrap_or((place, ""));
        let (field, elements) = self.modifier_field(place, operands)?;
        let anywhere =
            definitions.iter().flat_map(|each| &each.spellings).map(|(keyword, syntax)| (u8::MAX, keyword, syntax));
        let in_context = definition
            .in_context
            .iter()
            .map(|(values, keyword, syntax)| (values.iter().fold(0, |set, value| set | 1 << value), keyword, syntax));
        let mut spellings = Vec::new();
        for (contexts, keyword, syntax) in anywhere.chain(in_context) {
            let mut syntax = self.syntax(syntax, &field)?;
            if let Syntax::List { count, lenient: true, .. } = &mut syntax {
                *count = (*count).max(elements);
            }
            spellings.push(Spelling { keyword: self.arrays.text(keyword), syntax, contexts });
        }
        Ok(Modifier {
            name: self.arrays.text(name),
            field,
            default: definition.default & field.holds,
            shown: definition.shown,
            may_lead: definition.may_lead,
            idle_at_zero: definition.idle_at_zero,
            spellings: self.arrays.spellings.run(&spellings),
            context: self.field(context)?,
        })
    }

    /// `src2:13` counts only in shapes that use the slot `src2`. Also returns the number of entries that count.
    fn modifier_field(&self, place: &str, operands: &[Operand]) -> Result<(Field, u8), Error> {
        let used = |slots: &str| slots.split('|').any(|slot| operands.iter().any(|operand| operand.slot == slot));
        let ranges = place.split_whitespace().filter_map(|word| match word.split_once(':') {
            Some((slots, range)) => used(slots).then_some(range),
            None => Some(word),
        });
        Ok((bits::inverted_field(self.tables.files, ranges.clone())?.0, ranges.count() as u8))
    }
}
