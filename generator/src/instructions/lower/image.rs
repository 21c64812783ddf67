//! The sizes of the data and the address of an image instruction, for every value of the fields that decide them.

use super::Draft;
use super::size::Sizes;
use crate::Error;
use crate::instructions::schema::Dimension;

// What an address has besides coordinates.
pub const OFFSET: &str = "texel_offset";
pub const BIAS: &str = "bias";
pub const COMPARE: &str = "compare";
pub const GRADIENTS: &str = "gradients";
pub const HALF_GRADIENTS: &str = "half_gradients";
/// A mip level, a level of detail or a clamp.
pub const LEVEL: &str = "level";
pub const NO_COORDINATES: &str = "no_coordinates";
/// The data is four values, whatever the mask.
pub const GATHER: &str = "gather";
/// Each 16-bit value of the data has a register to itself.
pub const UNPACKED_D16: &str = "unpacked_d16";
/// The last entry of a list of addresses is a tuple that holds all the rest.
pub const PARTIAL_LIST: &str = "partial_list";

const LARGEST_DIMENSION: Dimension = Dimension { coordinates: 3, gradients: 6 };

#[derive(Clone, Copy)]
struct Address {
    extras: u32,
    level: u32,
    coordinates: bool,
    gradients: bool,
    half_gradients: bool,
}

impl Address {
    fn registers(self, dimension: Dimension, a16: bool) -> u32 {
        let coordinates = dimension.coordinates * u32::from(self.coordinates) + self.level;
        let gradients = match (self.gradients, self.half_gradients) {
            (false, _) => 0,
            (true, false) => dimension.gradients,
            // Each of the two directions starts in a register of its own.
            (true, true) => (dimension.gradients / 2).next_multiple_of(2),
        };
        self.extras + gradients + if a16 { coordinates.div_ceil(2) } else { coordinates }
    }
}

/// The tuples that can hold an address. Larger ones are allowed since there once were no others.
fn tuples(registers: u32) -> u64 {
    match registers {
        5..=7 => 1 << registers | 1 << 8,
        13.. => 1 << 16,
        _ => 1 << registers,
    }
}

impl Draft<'_, '_> {
    pub(super) fn image_data(&mut self, by: &str) -> Result<Sizes, Error> {
        let (gather, packs) = (self.tags.has(GATHER), !self.tags.has(UNPACKED_D16));
        self.sizes_by(by, |value| {
            let (mask, d16, tfe) = (value & 0xf, value >> 4 & 1 == 1, value >> 5);
            let values = if gather { 4 } else { mask.count_ones().max(1) };
            1 << (tfe + if d16 && packs { values.div_ceil(2) } else { values })
        })
    }

    fn address(&self) -> Address {
        let has = |tag| self.tags.has(tag);
        Address {
            extras: [OFFSET, BIAS, COMPARE].into_iter().filter(|tag| has(tag)).count() as u32,
            level: has(LEVEL).into(),
            coordinates: !has(NO_COORDINATES),
            gradients: has(GRADIENTS),
            half_gradients: has(HALF_GRADIENTS),
        }
    }

    /// The registers of the address, given the dimension and, above it, the bit `a16`.
    pub(super) fn address_registers(&self) -> impl Fn(u32) -> u32 + use<> {
        let (address, dimensions) = (self.address(), self.tables.vocabulary.image_dimensions.clone());
        move |value| {
            address.registers(dimensions[value as usize % dimensions.len()], value as usize >= dimensions.len())
        }
    }

    pub(super) fn image_address(&mut self, by: &str) -> Result<Sizes, Error> {
        if by.is_empty() {
            // The image's descriptor has the dimension, so any size between the extremes may be right.
            let address = self.address();
            let least = address.extras + u32::from(address.gradients) + 1;
            let most = address.registers(LARGEST_DIMENSION, false).max(4);
            let sizes = (least..=most).fold(tuples(most), |all, registers| all | 1 << registers);
            return Ok(Sizes { fixed: sizes, by: None });
        }
        let registers = self.address_registers();
        self.sizes_by(by, |value| tuples(registers(value)))
    }

    /// The sizes of each entry of a list of addresses, which has `shortest` to `longest` entries.
    pub(super) fn address_list(&mut self, by: &str, shortest: usize, longest: usize) -> Result<Vec<Sizes>, Error> {
        let (registers, partial) = (self.address_registers(), self.tags.has(PARTIAL_LIST));
        let (shortest, longest) = (shortest as u32, longest as u32);
        let entry = |index: u32, total: u32| match total.saturating_sub(index) {
            _ if total < shortest || total > longest && !partial => 0,
            rest if index + 1 == longest => 1 << rest,
            rest => 1 << rest.min(1),
        };
        let mut entries = Vec::new();
        for index in 0..longest {
            let sizes = self.sizes_by(by, |value| entry(index, registers(value)))?;
            entries.extend((sizes.fixed > 1).then_some(sizes));
        }
        Ok(entries)
    }
}
