//! `.dcb` and `.ds`: blocks of one repeated number, and of zeros.

use crate::assembler::fixups::fits;
use crate::assembler::{Assembler, Result};
use crate::syntax::{Operands, Precision};

impl Assembler<'_> {
    pub(super) fn integer_block(&mut self, operands: &mut Operands, size: usize) -> Result {
        let count = self.block_length(operands)?;
        operands.comma()?;
        let too_wide = operands.error(format!("the value does not fit in {} bits", 8 * size));
        let value = Some(self.constant(operands)?).filter(|value| fits(*value, size)).ok_or(too_wide)?;
        self.fill(&value.to_le_bytes()[..size], count)
    }

    pub(super) fn float_block(&mut self, operands: &mut Operands, precision: Precision) -> Result {
        let count = self.block_length(operands)?;
        operands.comma()?;
        let bits = self.float_bits(operands, precision)?;
        self.fill(&bits.to_le_bytes()[..precision.bytes()], count)
    }

    pub(super) fn zero_block(&mut self, operands: &mut Operands, size: u64) -> Result {
        let count = self.block_length(operands)?;
        self.fill(&[0], count.saturating_mul(size))
    }

    fn block_length(&mut self, operands: &mut Operands) -> Result<u64> {
        self.constant(operands).map(|count| self.count(count))
    }
}
