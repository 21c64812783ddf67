//! How many registers an operand has.

use super::Draft;
use crate::Error;
use crate::instructions::model::Lookup;
use crate::instructions::schema::{Size, Slot, Type};

/// Bit `n` allows `n` registers.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub fixed: u64,
    pub by: Option<Lookup>,
}

impl Sizes {
    pub fn exactly(registers: u32) -> Self {
        Self { fixed: 1 << registers, by: None }
    }
}

/// Sizes that CLRX's dialect allows beyond those that the instruction reads.
#[derive(Clone, Copy)]
pub enum Widening {
    /// One register in place of `off`.
    IdleRegister,
    /// More registers than an image's address needs.
    SpareRegisters,
}

impl Widening {
    const LONGEST_ADDRESS: u32 = 16;

    fn apply(self, sizes: u64) -> u64 {
        match self {
            Self::IdleRegister => sizes | (sizes & 1) << 1,
            Self::SpareRegisters => sizes | sizes.wrapping_neg() & ((2 << Self::LONGEST_ADDRESS) - 1),
        }
    }
}

impl<'a> Draft<'_, 'a> {
    pub(super) fn least_shown(&self, widening: Widening, sizes: Sizes) -> u8 {
        match (widening, sizes.by) {
            (Widening::IdleRegister, _) => 1,
            // The instruction does not tell the image's dimension, and four registers are enough for most.
            (Widening::SpareRegisters, None) => self.address_registers()(0).max(4) as u8,
            (Widening::SpareRegisters, Some(_)) => 0,
        }
    }

    pub(super) fn widened(&mut self, sizes: Sizes, widening: Widening) -> Sizes {
        let by = sizes.by.map(|lookup| {
            let values = lookup.values.of(&self.arrays.lookups.items).to_vec();
            self.arrays.lookup(lookup.by, |value| widening.apply(values[value as usize]))
        });
        Sizes { fixed: widening.apply(sizes.fixed), by }
    }

    /// The place and sizes of the operand, or of each register of its list. Nothing if the list does not fit.
    pub(super) fn items(&mut self, slot: &Slot<'a>, types: &[Type]) -> Result<Option<Vec<(&'a str, Sizes)>>, Error> {
        let Some(places) = &slot.list else {
            let registers = types.iter().map(|part| part.registers).sum();
            return Ok(Some(vec![(slot.bits.unwrap_or_default(), self.sizes(slot, registers)?)]));
        };
        let shortest = slot.shortest.unwrap_or(1);
        let sizes = match &slot.size {
            Some(Size::ImageAddress(by)) => self.address_list(by, shortest, places.len())?,
            _ => types.iter().map(|part| Sizes::exactly(part.registers)).collect(),
        };
        let fits = (shortest..=places.len()).contains(&sizes.len());
        Ok(fits.then(|| places.iter().copied().zip(sizes).collect()))
    }

    fn sizes(&mut self, slot: &Slot, registers: u32) -> Result<Sizes, Error> {
        match slot.size.as_ref().unwrap_or(&Size::OfType) {
            Size::OfType => Ok(Sizes::exactly(registers)),
            Size::Plus(by) => self.sizes_by(by, |value| 1 << (registers + value)),
            Size::By(by, sizes) => {
                self.sizes_by(by, |value| sizes.get(value as usize).or(sizes.last()).map_or(0, |size| 1 << size))
            }
            Size::If(by, wanted, then, otherwise) => {
                self.sizes_by(by, |value| 1 << if value == *wanted { then } else { otherwise })
            }
            Size::ImageData(by) => self.image_data(by),
            Size::ImageAddress(by) => self.image_address(by),
        }
    }

    pub(super) fn sizes_by(&mut self, place: &str, sizes: impl Fn(u32) -> u64) -> Result<Sizes, Error> {
        let field = self.field(place)?;
        let any = (0..1 << field.width()).fold(0, |all, value| all | sizes(value));
        Ok(Sizes { fixed: any, by: (field.holds != 0).then(|| self.arrays.lookup(field, sizes)) })
    }
}
