//! Registers and constants with their modifiers: `-|v1|`, `neg(1.0)`, `sext(v2)`, `lit(4)` and `off`.

use gcnkit_isa::instructions::{OperandKind, OperandSpec, Radix};

use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;
use crate::{Constant, Number, Operand, OperandValue, Storage, Value, constant};
use gcnkit_syntax::{Precision, is_float, is_name_byte};

impl Reader<'_, '_> {
    #[inline(always)]
    pub fn source(&mut self) -> Result<Operand> {
        match self.lone_integer() {
            Some(value) => Ok(value.into()),
            None => match self.register()? {
                Some(register) => Ok(register.into()),
                None => self.other_source(),
            },
        }
    }

    fn other_source(&mut self) -> Result<Operand> {
        if self.peek_word() == b"off" {
            self.word();
            return Ok(OperandValue::Off.into());
        }
        let sext = self.eat_call(b"sext");
        let minus = self.eat_negation()?;
        let neg = !minus && self.eat_call(b"neg");
        let abs = self.eat_call(b"abs");
        let bars = !abs && self.eat(b'|');
        let storage = match () {
            () if self.eat_call(b"lit") => Storage::Literal,
            () if self.eat_call(b"lit64") => Storage::Literal64,
            () => Storage::Shortest,
        };
        let forced = storage != Storage::Shortest;
        let register = if forced { None } else { self.register()? };
        let value = match register {
            Some(register) => OperandValue::Register(register),
            None => self.constant(bars && !forced, storage)?,
        };
        for (opened, closing) in [(forced, b')'), (bars, b'|'), (abs, b')'), (neg, b')'), (sext, b')')] {
            if opened {
                self.expect(closing)?;
            }
        }
        Ok(Operand { value, neg: minus || neg, abs: abs || bars, sext })
    }

    /// Consumes a minus that is a modifier, and leaves one that is part of a number.
    fn eat_negation(&mut self) -> Result<bool> {
        let start = self.rest;
        if !self.eat(b'-') {
            return Ok(false);
        }
        let after = self.rest;
        if self.peek() == Some(b'-') {
            return Err(self.error(start, || "two minus signs are ambiguous; write neg(-x)"));
        }
        let modifies = self.peek() == Some(b'|') || self.eat_call(b"abs") || self.register()?.is_some();
        self.rest = if modifies { after } else { start };
        Ok(modifies)
    }

    #[inline]
    fn constant(&mut self, only_term: bool, storage: Storage) -> Result<OperandValue> {
        let number = match self.float() {
            Some(value) => Number::Float(value),
            None => match self.value(only_term)? {
                Value::Known(value) => Number::Integer(value),
                Value::Later(value) => return Ok(OperandValue::Later(value)),
            },
        };
        Ok(OperandValue::Constant(Constant { number, storage }))
    }

    #[inline]
    fn float(&mut self) -> Option<f64> {
        let (negative, text) =
            self.rest.strip_prefix(b"-").map_or((false, self.rest), |text| (true, text.trim_ascii_start()));
        if !is_float(text) {
            return None;
        }
        let (rest, bits) = gcnkit_syntax::llvm_float(text, Precision::Double).ok()?;
        if rest.first().is_some_and(|byte| is_name_byte(*byte)) {
            return None;
        }
        self.advance_to(rest);
        Some(if negative { -f64::from_bits(bits) } else { f64::from_bits(bits) })
    }
}

impl Writer<'_> {
    /// `symbolic` stands in for a literal.
    #[inline]
    pub fn source(&mut self, spec: &OperandSpec, operand: Operand, symbolic: Option<&[u8]>) {
        if !(operand.neg || operand.abs || operand.sext) {
            return self.plain_source(spec, operand.value, symbolic);
        }
        // A minus ahead of a number would become part of it.
        let spelled_neg = operand.neg && !operand.abs && !matches!(operand.value, OperandValue::Register(_));
        let (opening, closing) = match (operand.sext, spelled_neg, operand.neg, operand.abs) {
            (true, ..) => ("sext(", ")"),
            (_, true, ..) => ("neg(", ")"),
            (_, _, true, true) => ("-|", "|"),
            (_, _, true, false) => ("-", ""),
            _ => ("|", "|"),
        };
        self.text(opening);
        self.plain_source(spec, operand.value, symbolic);
        self.text(closing);
    }

    #[inline]
    fn plain_source(&mut self, spec: &OperandSpec, value: OperandValue, symbolic: Option<&[u8]>) {
        match (value, symbolic) {
            (OperandValue::Register(register), _) => self.register(register),
            (OperandValue::Constant(constant), Some(symbolic)) if !self.is_inline(spec, constant) => {
                self.text(symbolic)
            }
            (OperandValue::Constant(constant), _) => match constant.storage {
                Storage::Shortest => self.constant(spec, constant),
                Storage::Literal | Storage::Word => self.call("lit", |writer| writer.constant(spec, constant)),
                Storage::Literal64 => self.call("lit64", |writer| writer.constant(spec, constant)),
            },
            _ => self.text("off"),
        }
    }

    fn is_inline(&self, spec: &OperandSpec, constant: Constant) -> bool {
        matches!(constant::encode(self.set, spec, constant), Ok(constant::Encoded::Inline(_)))
    }

    fn constant(&mut self, spec: &OperandSpec, constant: Constant) {
        match (constant.number, spec.kind) {
            (Number::Float(value), _) => {
                let floats = self.set.inline_floats().iter();
                let mut texts = floats.flat_map(|float| [(float.rounded, float.text), (float.f64, float.text64)]);
                match texts.find(|(bits, _)| *bits == value.to_bits()) {
                    Some((_, text)) => self.text(text.as_bytes()),
                    None => self.text(format!("{value:?}")),
                }
            }
            (Number::Integer(value), OperandKind::AlwaysLiteral(Radix::HexIfLarge)) => {
                match self.set.inline_integers.code_of((value as i32).into()) {
                    Some(_) => self.decimal(value as i32),
                    None => self.hex(value as u64),
                }
            }
            (Number::Integer(value), OperandKind::Coded)
                if constant.storage == Storage::Shortest && self.set.inline_integers.code_of(value).is_some() =>
            {
                self.decimal(value);
            }
            (Number::Integer(value @ ..0), _) if !constant::is_wide(spec.number) => self.decimal(value),
            (Number::Integer(value), _) => self.hex(value as u64),
        }
    }
}
