//! The `hwreg` operand of an instruction.

use std::ops::RangeInclusive;

use gcnkit_isa::instructions::{Notation, OperandKind, Part, Syntax};

use super::Instruction;

/// Some bits of a hardware register.
pub struct HardwareRegisterField {
    pub id: u32,
    pub bits: RangeInclusive<u32>,
}

impl Instruction {
    pub fn get_hardware_register_field(&self) -> Option<HardwareRegisterField> {
        self.layout.operands().find_map(|spec| {
            let OperandKind::Immediate(Syntax::Parts { notation: Notation::HardwareRegister, parts }) = spec.kind
            else {
                return None;
            };
            let operand = spec.field.get(&self.words);
            let [id, low, size_minus_one] = Part::all(parts).first_chunk()?.each_ref().map(|part| part.get(operand));
            Some(HardwareRegisterField { id, bits: low..=low + size_minus_one })
        })
    }
}
