//! A field whose number is known only at the end of the source, such as an offset that names a later symbol.

use std::ops::RangeInclusive;

use gcnkit_isa::instructions::{Field, Words};

use crate::text::reader::outside_range;
use crate::{Deferred, WORD_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LateField {
    pub value: Deferred,
    pub(super) field: &'static Field,
    /// The range is that of a field of at most 32 bits, with or without a sign.
    pub(super) min: i32,
    pub(super) max: u32,
}

impl LateField {
    /// Puts the number into the instruction at the start of `code`.
    pub fn apply(&self, number: i64, code: &mut [u8]) -> Result<(), String> {
        let range: RangeInclusive<i64> = self.min.into()..=self.max.into();
        if !range.contains(&number) {
            return Err(outside_range(number, range));
        }
        let mut words = Words::default();
        self.field.set(&mut words, number as u32);
        for (bytes, bits) in code.as_chunks_mut::<WORD_BYTES>().0.iter_mut().zip(words) {
            *bytes = (u32::from_le_bytes(*bytes) | bits).to_le_bytes();
        }
        Ok(())
    }
}
