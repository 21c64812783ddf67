//! Directives that emit numbers, strings and files.

use crate::assembler::{Assembler, Result};
use crate::instruction::Value;
use crate::syntax::{self, Dialect, Operands, Precision, SyntaxError};

impl Assembler<'_> {
    /// Calls `item` for each operand. CLRX lets one be left out, and emits `size` zeros for it.
    #[inline(always)]
    fn data_list(
        &mut self,
        operands: &mut Operands,
        size: usize,
        mut item: impl FnMut(&mut Self, &mut Operands) -> Result,
    ) -> Result {
        operands.each(|operands| {
            if self.dialect == Dialect::Clrx && operands.is_omitted() {
                self.warning(self.at, "an empty operand stands for zero");
                return self.emit(&[0; 16][..size]);
            }
            let start = operands.rest.len();
            item(self, operands).map_err(|error| SyntaxError { remaining: error.remaining.min(start), ..error })
        })
    }

    pub fn integers(&mut self, operands: &mut Operands, size: u8) -> Result {
        self.data_list(operands, size.into(), |asm, operands| {
            // Most data is bare numbers, which need no expression.
            let value = match syntax::leading_integer(operands.rest) {
                Some((rest @ ([] | [b',', ..]), number)) => {
                    operands.rest = rest;
                    Value::Known(number as i64)
                }
                _ => asm.value(operands)?,
            };
            asm.emit_value(value, size)
        })
    }

    pub(super) fn wide_integers(&mut self, operands: &mut Operands) -> Result {
        self.data_list(operands, 16, |asm, operands| {
            let negative = !operands.eat(b'+') && operands.eat(b'-');
            let number = operands.parse(syntax::wide_integer)?;
            asm.emit(&if negative { number.wrapping_neg() } else { number }.to_le_bytes())
        })
    }

    pub(in crate::assembler) fn floats(&mut self, operands: &mut Operands, precision: Precision) -> Result {
        self.data_list(operands, precision.bytes(), |asm, operands| {
            let bits = asm.float_bits(operands, precision)?;
            asm.emit(&bits.to_le_bytes()[..precision.bytes()])
        })
    }

    pub(in crate::assembler) fn float_bits(&self, operands: &mut Operands, precision: Precision) -> Result<u64> {
        let start = *operands;
        let float = if self.dialect == Dialect::Llvm { syntax::llvm_float } else { syntax::float };
        let bits = operands.parse(|text| float(text, precision))?;
        let magnitude = bits & !precision.sign_bit();
        let is_digits = || start.rest[..start.rest.len() - operands.rest.len()].iter().any(u8::is_ascii_digit);
        match self.dialect {
            // LLVM sets every bit of a NaN's fraction.
            Dialect::Llvm if magnitude == precision.quiet_nan() => Ok(bits | (precision.sign_bit() - 1)),
            Dialect::Llvm if self.options.drop_in => Ok(bits),
            _ if magnitude == precision.infinity() && is_digits() => {
                Err(start.error("this number is too large for its type"))
            }
            _ => Ok(bits),
        }
    }

    /// Each character takes `width` bytes.
    pub(in crate::assembler) fn strings(&mut self, operands: &mut Operands, width: usize, terminated: bool) -> Result {
        operands.each(|operands| {
            if self.dialect == Dialect::Clrx && operands.is_omitted() {
                return Ok(());
            }
            let mut text = operands.string()?;
            while !terminated && operands.peek() == Some(b'"') {
                text.extend(operands.string()?);
            }
            text.extend(terminated.then_some(0));
            if width > 1 {
                text =
                    text.into_iter().flat_map(|byte| u64::from(byte).to_le_bytes().into_iter().take(width)).collect();
            }
            self.emit(&text)
        })
    }

    pub(super) fn include_binary(&mut self, operands: &mut Operands) -> Result {
        let name = operands.string()?;
        let skip = self.optional_constant(operands)?;
        let count = self.optional_constant(operands)?;
        let unsigned = |number: i64| {
            usize::try_from(number).map_err(|_| SyntaxError::statement("an offset or a count is negative"))
        };
        let skip = skip.map_or(Ok(0), unsigned)?;
        let count = count.map(unsigned).transpose()?;
        let (_, bytes) = self.read_file(&name)?;
        self.charge(100, bytes.len())?;
        let end = skip.saturating_add(count.unwrap_or(0));
        if end > bytes.len() {
            self.refuse_unless_drop_in(format!("`.incbin` reads up to byte {end}, and the file has {}", bytes.len()))?;
        }
        let rest = bytes.get(skip..).unwrap_or_default();
        self.emit(&rest[..count.map_or(rest.len(), |count| count.min(rest.len()))])
    }
}
