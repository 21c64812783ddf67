//! `.cfi_llvm_*` for registers that are saved in other registers, or lane by lane. Each gives one `DW_CFA_expression`.

use gimli::constants::*;

use super::{Assembler, Chunk, Result};
use crate::syntax::{Operands, SyntaxError};

/// The prefix of LLVM's operations for heterogeneous debugging, and those that are used here.
const LLVM_USER: u8 = 0xe9;
const LLVM_OFFSET_UCONST: u8 = 0x05;
const LLVM_CALL_FRAME_ENTRY_REG: u8 = 0x07;
const LLVM_SELECT_BIT_PIECE: u8 = 0x0c;

/// The registers that have an operation of their own.
const SHORT_REGISTER_COUNT: u64 = 32;

/// What follows the saved register in each directive. Sizes are in bits.
#[derive(Clone, Copy)]
pub(super) enum Spill {
    /// `FIRST, SIZE, SECOND, SIZE`
    RegisterPair,
    /// `VGPR, LANE, SIZE`, once for each part.
    VectorRegisters,
    /// `LANE_SIZE, MASK, MASK_SIZE, OFFSET`: the lanes of the mask are in memory.
    VectorOffset,
    /// `VGPR, LANE_SIZE, MASK, MASK_SIZE`: the lanes of the mask are in that VGPR.
    VectorRegisterMask,
}

impl Assembler<'_> {
    pub(super) fn describe_spill(&mut self, spill: Spill, operands: &mut Operands) -> Result {
        let mut numbers = vec![self.natural::<u32>(operands)?.into()];
        while operands.eat(b',') {
            let is_offset = matches!(spill, Spill::VectorOffset) && numbers.len() == 4;
            numbers.push(if is_offset {
                self.constant(operands)? as u64
            } else {
                self.natural::<u32>(operands)?.into()
            });
        }
        let (register, mut expression) = (numbers[0], Chunk::default());
        match (spill, &numbers[1..]) {
            (Spill::RegisterPair, &[first, first_size, second, second_size]) => {
                expression.write_low_piece(first, first_size);
                expression.write_low_piece(second, second_size);
            }
            (Spill::VectorRegisters, &[vgpr, lane, size]) if size % 8 == 0 => {
                expression.write_register(vgpr);
                expression.write_offset(size / 8 * lane);
            }
            (Spill::VectorRegisters, parts @ [_, ..]) if parts.len() % 3 == 0 => {
                for &[vgpr, lane, size] in parts.as_chunks().0 {
                    expression.write_bit_piece(vgpr, size, size * lane);
                }
            }
            (Spill::VectorOffset, &[lane_size, mask, mask_size, offset]) => {
                expression.write_register(register);
                expression.put(&[DW_OP_swap.0]);
                expression.write_offset(offset);
                expression.write_lane_selection(lane_size, mask, mask_size)?;
            }
            (Spill::VectorRegisterMask, &[vgpr, lane_size, mask, mask_size]) => {
                expression.write_register(register);
                expression.write_register(vgpr);
                expression.write_lane_selection(lane_size, mask, mask_size)?;
            }
            _ => {
                let expected = if let Spill::VectorRegisters = spill { "1, and 3 for each part" } else { "5" };
                return Err(SyntaxError::statement(format!(
                    "there are {} operands; expected {expected}",
                    numbers.len()
                )));
            }
        }
        self.add_expression_rule(register, &expression.bytes)
    }
}

impl Chunk {
    fn write_register(&mut self, register: u64) {
        if register < SHORT_REGISTER_COUNT {
            self.put(&[DW_OP_reg0.0 + register as u8]);
        } else {
            self.put(&[DW_OP_regx.0]);
            self.unsigned(register);
        }
    }

    fn write_bit_piece(&mut self, register: u64, size: u64, offset: u64) {
        self.write_register(register);
        self.put(&[DW_OP_bit_piece.0]);
        self.unsigned(size);
        self.unsigned(offset);
    }

    fn write_low_piece(&mut self, register: u64, size: u64) {
        if !size.is_multiple_of(8) {
            return self.write_bit_piece(register, size, 0);
        }
        self.write_register(register);
        self.put(&[DW_OP_piece.0]);
        self.unsigned(size / 8);
    }

    fn write_offset(&mut self, byte_count: u64) {
        self.put(&[LLVM_USER, LLVM_OFFSET_UCONST]);
        self.unsigned(byte_count);
    }

    /// Chooses between two locations for each lane, by the value that the mask register had on entry.
    fn write_lane_selection(&mut self, lane_size: u64, mask: u64, mask_size: u64) -> Result {
        let too_large = |_| SyntaxError::statement(format!("the mask has {mask_size} bits; expected at most 2040"));
        self.put(&[LLVM_USER, LLVM_CALL_FRAME_ENTRY_REG]);
        self.unsigned(mask);
        self.put(&[DW_OP_deref_size.0, u8::try_from(mask_size / 8).map_err(too_large)?]);
        self.put(&[LLVM_USER, LLVM_SELECT_BIT_PIECE]);
        self.unsigned(lane_size);
        self.unsigned(mask_size);
        Ok(())
    }
}
