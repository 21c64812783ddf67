//! Refuses a layout in which two things claim the same bit, or one lies past the end.

use super::Draft;
use super::operand::Operand;
use crate::Error;
use crate::instructions::bits;
use crate::instructions::model::{Field, Modifier, Shown, Words};

/// Claims with the same sharing key may overlap, and must then agree in each instruction.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    Exclusive,
    /// Operands that choose AGPRs together.
    Accumulator,
    /// Modifiers that restate the half of a register, or the flags of operands that are enabled together.
    Restated,
}

impl Draft<'_, '_> {
    pub(super) fn check_overlaps(
        &self,
        length: u8,
        fixed: Words,
        opcode: &Field,
        operands: &[Operand],
        modifiers: &[(&str, Modifier)],
    ) -> Result<(), Error> {
        let mut beyond = [u32::MAX; 5];
        beyond[..usize::from(length)].fill(0);
        let mut claims = vec![
            ("the end of the encoding", beyond, Sharing::Exclusive),
            ("the fixed bits", fixed, Sharing::Exclusive),
            ("the opcode", opcode.mask(), Sharing::Exclusive),
        ];
        for Operand { slot, spec, .. } in operands.iter().filter(|operand| !operand.repeats) {
            claims.push((slot, spec.field.mask(), Sharing::Exclusive));
            if !spec.signs_restated {
                claims.extend(
                    [spec.neg, spec.abs, spec.sext].map(|flag| (*slot, bits::flag_mask(flag), Sharing::Exclusive)),
                );
            }
            claims.push((slot, bits::flag_mask(spec.accumulator), Sharing::Accumulator));
            claims.extend([spec.high, spec.present].map(|flag| (*slot, bits::flag_mask(flag), Sharing::Restated)));
        }
        let restatable =
            |mask: &Words| operands.iter().any(|operand| bits::overlap(&bits::flag_mask(operand.spec.high), mask));
        for (name, modifier) in modifiers.iter().filter(|(_, modifier)| modifier.shown != Shown::Never) {
            let mask = modifier.field.mask();
            claims.push((name, mask, if restatable(&mask) { Sharing::Restated } else { Sharing::Exclusive }));
        }
        claims.retain(|claim| claim.1 != Words::default());
        for (index, (name, mask, sharing)) in claims.iter().enumerate() {
            let clashes = |other: &&(&str, Words, Sharing)| {
                bits::overlap(mask, &other.1) && (*sharing == Sharing::Exclusive || *sharing != other.2)
            };
            if let Some((other, ..)) = claims[..index].iter().find(clashes) {
                let message = format!("in {} of {}, {name} overlaps {other}", self.name, self.set.name);
                return Err(self.tables.files.error(if index < 3 { self.name } else { name }, message));
            }
        }
        Ok(())
    }
}
