//! Operands that are numbers: inline, in the literal, or known later.

use gcnkit_isa::instructions::{NumberType, OperandKind, OperandSpec, Syntax, classes, codes};

use super::{Builder, Trailer};
use crate::constant::{self, Encoded};
use crate::{Constant, Deferred, Fixup, FixupKind, LiteralRole, Misfit, Operand, WORD_BYTES};

impl Builder {
    #[inline(always)]
    pub(super) fn constant(&mut self, spec: &OperandSpec, constant: Constant) -> Result<(), Misfit> {
        if spec.kind == OperandKind::Coded && spec.takes & (classes::INLINE | classes::LITERAL) == 0 {
            return Err(Misfit::Class { takes: spec.takes });
        }
        match constant::encode(self.instruction.set, spec, constant)? {
            Encoded::Inline(code) if spec.is_plain => self.put_plain_code(spec, code),
            Encoded::Inline(code) => self.put_code(spec, code),
            Encoded::Literal(value) => self.literal(spec, Trailer::Short(value)),
            Encoded::Literal64(value) => self.literal(spec, Trailer::Wide(value)),
        }
    }

    pub(super) fn modified_constant(
        &mut self,
        spec: &OperandSpec,
        constant: Constant,
        operand: Operand,
    ) -> Result<(), Misfit> {
        let signed = operand.neg || operand.abs;
        if signed
            && spec.number == NumberType::F64
            && constant::is_integer_literal(self.instruction.set, spec, constant)
        {
            return Err(Misfit::AmbiguousSign);
        }
        if signed && !operand.sext && !spec.neg.exists() && spec.folds_sign {
            let folded = constant::with_sign(spec.number, constant, operand.neg, operand.abs);
            return self.constant(spec, folded.ok_or(Misfit::SourceModifier("neg or abs"))?);
        }
        self.constant(spec, constant)?;

        self.source_modifiers(spec, Operand { sext: operand.sext && !spec.idle_sext, ..operand })
    }

    #[inline(never)]
    fn literal(&mut self, spec: &OperandSpec, trailer: Trailer) -> Result<(), Misfit> {
        if spec.kind == OperandKind::Coded {
            if spec.takes & classes::LITERAL == 0 {
                return Err(Misfit::NoLiteral);
            }
            self.put_code(spec, if matches!(trailer, Trailer::Wide(_)) { codes::LITERAL64 } else { codes::LITERAL })?;
        }
        if self.fixup.is_some() || self.trailer != Trailer::Nothing && self.trailer != trailer {
            return Err(Misfit::SecondLiteral);
        }
        self.trailer = trailer;
        self.scalars.literal(spec);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn later(&mut self, spec: &OperandSpec, value: Deferred) -> Result<(), Misfit> {
        let end = self.instruction.length * WORD_BYTES as u8;
        let wide = constant::can_be_wide(self.instruction.set, spec)
            && (spec.takes & classes::LITERAL64 != 0 || spec.kind != OperandKind::Coded);
        let (kind, offset) = match spec.kind {
            OperandKind::Immediate(Syntax::Branch) => (FixupKind::Branch, 0),
            OperandKind::Immediate(_) => return Err(Misfit::NotConstant),
            OperandKind::Coded if spec.takes & classes::INLINE == 0 => return Err(Misfit::Class { takes: spec.takes }),
            OperandKind::Coded if spec.takes & classes::LITERAL == 0 => return Err(Misfit::NotConstant),
            _ if self.trailer != Trailer::Nothing => return Err(Misfit::SecondLiteral),
            _ if wide => self.literal(spec, Trailer::Wide(0)).map(|()| (FixupKind::Literal64, end))?,
            _ => self.literal(spec, Trailer::Short(0)).map(|()| (FixupKind::Literal32, end))?,
        };
        let is_bare_source = spec.kind == OperandKind::Coded && !spec.neg.exists();
        let role = match spec.number {
            NumberType::I16 | NumberType::F16 | NumberType::Bf16 => LiteralRole::Bits16,
            NumberType::F64 if !wide => LiteralRole::DoubleHighWord,
            NumberType::B32 if is_bare_source => LiteralRole::Plain,
            NumberType::B64 if is_bare_source && wide => LiteralRole::Plain,
            _ => LiteralRole::Other,
        };
        self.fixup = Some(Fixup { kind, role, offset, value });
        Ok(())
    }
}
