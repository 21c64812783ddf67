//! Encodes an instruction from the values of its operands and modifiers.

mod constants;
mod registers;

use gcnkit_isa::instructions::{
    Field, Form, InstructionSet, Issue, Layout, Listing, Modifier, OperandKind, OperandSpec, Piece, Shown, Spelling,
    Words, classes,
};

use super::footprint::Tally;
use super::rules::{self, ScalarReads};
use super::{Assembled, Fixup, Instruction, Misfit, Operand, OperandValue, Register};

/// More than any form has.
const MAX_OPERANDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trailer {
    Nothing,
    Short(u32),
    Wide(u64),
}

/// Takes each operand of a form in order, and any of its modifiers, and then checks the whole.
pub struct Builder {
    instruction: Instruction,
    /// The bits that an operand or modifier has decided.
    decided: Words,
    trailer: Trailer,
    fixup: Option<Fixup>,
    scalars: ScalarReads,
    tally: Tally,
    operand_count: usize,
    /// The registers in each operand.
    sizes: [u8; MAX_OPERANDS],
    /// Bit `n` is set once modifier `n` of the current form is given.
    modifiers: u32,
    /// A spelling that is right only in some contexts.
    conditional: Option<(&'static Modifier, &'static Spelling)>,
}

impl Builder {
    #[inline(always)]
    pub fn new(set: &'static InstructionSet, form: &'static Form) -> Self {
        let layout = form.layout();
        let instruction =
            Instruction { set, form, layout, partner: None, words: layout.template, length: layout.length };
        Self {
            instruction,
            decided: Words::default(),
            trailer: Trailer::Nothing,
            fixup: None,
            scalars: ScalarReads::default(),
            tally: Tally::default(),
            operand_count: 0,
            sizes: [0; MAX_OPERANDS],
            modifiers: 0,
            conditional: None,
        }
    }

    /// That of the form which takes operands now.
    #[inline(always)]
    pub fn layout(&self) -> &'static Layout {
        self.instruction.partner.map_or(self.instruction.layout, Form::layout)
    }

    /// Whether `second` can complete the dual-issue pair that this builder has begun.
    pub fn can_pair(&self, second: &Form) -> bool {
        let (first, second) = (self.instruction.layout, second.layout());
        (first.issue, second.issue) == (Issue::First, Issue::Second) && first.identity == second.identity
    }

    /// Goes on to the second half of a pair.
    pub fn pair(&mut self, second: &'static Form) {
        second.layout().opcode.set(&mut self.instruction.words, second.opcode.into());
        self.instruction.partner = Some(second);
        self.modifiers = 0;
    }

    /// Puts in the next operand, which `spec` describes.
    #[inline(always)]
    pub fn operand(&mut self, spec: &OperandSpec, operand: Operand) -> Result<(), Misfit> {
        if operand.neg || operand.abs || operand.sext {
            return self.modified_operand(spec, operand);
        }
        self.value(spec, operand.value)
    }

    #[inline(always)]
    fn value(&mut self, spec: &OperandSpec, value: OperandValue) -> Result<(), Misfit> {
        self.operand_count += usize::from(!matches!(value, OperandValue::Register(_)));
        match (value, &spec.kind) {
            (OperandValue::Register(register), _) => self.register(spec, register),
            (OperandValue::Constant(constant), OperandKind::Coded | OperandKind::AlwaysLiteral(_)) => {
                self.constant(spec, constant)
            }
            (OperandValue::Immediate(value), OperandKind::Immediate(_)) if value & !spec.field.holds != 0 => {
                Err(Misfit::ConstantTooWide { bits: spec.field.width() as u8 })
            }
            (OperandValue::Immediate(value), OperandKind::Immediate(_)) => self.put(&spec.field, value),
            (OperandValue::Later(value), _) => self.later(spec, value),
            (OperandValue::Off, OperandKind::Coded) => self.off(spec),
            (_, OperandKind::AlwaysLiteral(_)) => Err(Misfit::Class { takes: classes::LITERAL }),
            _ => Err(Misfit::Class { takes: spec.takes }),
        }
    }

    #[inline(never)]
    fn modified_operand(&mut self, spec: &OperandSpec, operand: Operand) -> Result<(), Misfit> {
        match (operand.value, &spec.kind) {
            (OperandValue::Constant(constant), OperandKind::Coded | OperandKind::AlwaysLiteral(_)) => {
                self.operand_count += 1;
                self.modified_constant(spec, constant, operand)
            }
            (OperandValue::Later(_), _) if operand.neg || operand.abs => Err(Misfit::NotConstant),
            (value, _) => self.value(spec, value).and_then(|()| self.source_modifiers(spec, operand)),
        }
    }

    /// Stands in for an optional operand that a source leaves out.
    pub fn omit(&mut self, spec: &OperandSpec) -> Result<(), Misfit> {
        let value = match spec.kind {
            OperandKind::Immediate(_) => OperandValue::Immediate(0),
            _ if spec.takes & classes::OFF != 0 => OperandValue::Off,
            _ => OperandValue::Register(Register {
                code: spec.flip,
                count: spec.sizes.trailing_zeros() as u8,
                half: None,
            }),
        };
        self.operand(spec, value.into())
    }

    /// Sets modifier number `index` of the current form.
    pub fn modifier(
        &mut self,
        index: usize,
        modifier: &'static Modifier,
        spelling: &'static Spelling,
        value: u32,
    ) -> Result<(), Misfit> {
        if self.modifiers >> index & 1 != 0 {
            return Err(Misfit::Repeated);
        }
        self.modifiers |= 1 << index;
        if spelling.contexts != u8::MAX {
            self.conditional = Some((modifier, spelling));
        }
        self.put(&modifier.field, value)
    }

    pub(super) fn has_literal(&self) -> bool {
        self.trailer != Trailer::Nothing
    }

    /// Lets a modifier be given again. Returns whether it had been given.
    #[inline]
    pub fn withdraw(&mut self, index: usize, modifier: &Modifier) -> bool {
        let was_given = self.modifiers >> index & 1 != 0;
        if was_given {
            self.modifiers &= !(1 << index);
            modifier.field.set(&mut self.decided, 0);
        }
        was_given
    }

    /// Sets flags of sources, such as `neg`, on top of what operands and modifiers have said about them.
    #[inline]
    pub fn raise(&mut self, flags: &Words) {
        self.instruction.words.iter_mut().zip(flags).for_each(|(word, flags)| *word |= flags);
    }

    #[inline(always)]
    pub(super) fn assembled(&self) -> Assembled {
        Assembled { instruction: self.instruction, fixup: self.fixup, footprint: self.tally.footprint() }
    }

    #[inline(always)]
    pub(super) fn instruction(&self) -> &Instruction {
        &self.instruction
    }

    /// Checks the whole, and appends the literal.
    #[inline(always)]
    pub(super) fn complete(&mut self) -> Result<(), Misfit> {
        let layout = self.instruction.layout;
        layout.opcode.set(&mut self.instruction.words, self.instruction.form.opcode.into());
        let in_second_half = self.instruction.partner.map_or(0, |partner| partner.layout().operands.1);
        if self.operand_count != (layout.operands.1 + in_second_half) as usize {
            return Err(Misfit::OperandCount);
        }
        if layout.checked_last {
            self.check_dependents()?;
        }
        if let Some((modifier, spelling)) = self.conditional
            && spelling.contexts >> modifier.context.get(&self.instruction.words) & 1 == 0
        {
            return Err(Misfit::WrongContext(spelling.keyword));
        }
        match self.trailer {
            Trailer::Nothing => {}
            Trailer::Short(value) => self.append(value),
            Trailer::Wide(value) => [value as u32, (value >> 32) as u32].into_iter().for_each(|word| self.append(word)),
        }
        rules::check(&self.instruction, layout, &self.scalars)
    }

    fn append(&mut self, word: u32) {
        self.instruction.words[usize::from(self.instruction.length)] = word;
        self.instruction.length += 1;
    }

    /// Checks what can only be checked once all modifiers are known.
    fn check_dependents(&self) -> Result<(), Misfit> {
        let layout = self.instruction.layout;
        let mut modifiers = layout.modifiers().enumerate();
        let missing =
            modifiers.find(|(index, modifier)| modifier.shown == Shown::Required && self.modifiers >> index & 1 == 0);
        if let Some((_, modifier)) = missing {
            return Err(Misfit::MissingModifier(modifier));
        }
        for (index, (spec, size)) in layout.operands().zip(self.sizes).enumerate() {
            let sizes = spec.sizes_by.as_ref().map_or(u64::MAX, |lookup| lookup.get(&self.instruction.words));
            if sizes >> size & 1 == 0 {
                return Err(Misfit::DependentSize { operand: index as u8, sizes });
            }
        }
        Ok(())
    }

    /// Sets bits, unless something earlier has set them otherwise.
    #[inline(always)]
    fn put_bits(&mut self, piece: Piece, bits: u32) -> Result<(), Misfit> {
        let (word, decided) =
            (&mut self.instruction.words[usize::from(piece.word)], &mut self.decided[usize::from(piece.word)]);
        if (*word ^ bits) & *decided & piece.mask != 0 {
            return Err(Misfit::Conflict);
        }
        *word = *word & !piece.mask | bits;
        *decided |= piece.mask;
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, field: &Field, value: u32) -> Result<(), Misfit> {
        let [first, second, third] = &field.pieces;
        self.put_bits(*first, first.place(value))?;
        if field.is_split() {
            self.put_bits(*second, second.place(value))?;
            self.put_bits(*third, third.place(value))?;
        }
        Ok(())
    }

    #[inline]
    fn put_flag(&mut self, flag: Piece, set: bool) -> Result<(), Misfit> {
        if flag.exists() { self.put_bits(flag, if set { flag.mask } else { 0 }) } else { Ok(()) }
    }

    #[inline(always)]
    fn put_code(&mut self, spec: &OperandSpec, code: u16) -> Result<(), Misfit> {
        let put = self.put(&spec.field, stored(spec, code)?);
        put.map_err(|misfit| self.instruction.partner.map_or(misfit, |_| Misfit::DestinationParity))
    }

    /// A plain operand's bits start as zeros, and nothing else decides them.
    #[inline(always)]
    fn put_plain_code(&mut self, spec: &OperandSpec, code: u16) -> Result<(), Misfit> {
        let piece = &spec.field.pieces[0];
        self.instruction.words[usize::from(piece.word)] |= piece.place(stored(spec, code)?);
        Ok(())
    }

    #[inline(never)]
    fn off(&mut self, spec: &OperandSpec) -> Result<(), Misfit> {
        let ends_list = spec.listing == Listing::Continues && spec.sizes & 1 != 0;
        if spec.takes & classes::OFF == 0 && !ends_list {
            return Err(Misfit::Class { takes: spec.takes });
        }
        self.put_flag(spec.present, false)?;
        match spec.off {
            Some(code) if spec.takes != classes::OFF => self.put_code(spec, code),
            _ => Ok(()),
        }
    }

    fn source_modifiers(&mut self, spec: &OperandSpec, operand: Operand) -> Result<(), Misfit> {
        for (wanted, flag, name) in
            [(operand.neg, spec.neg, "neg"), (operand.abs, spec.abs, "abs"), (operand.sext, spec.sext, "sext")]
        {
            if wanted && !flag.exists() {
                return Err(Misfit::SourceModifier(name));
            }
            self.put_flag(flag, wanted)?;
        }
        Ok(())
    }
}

/// What the operand's field holds for a code.
#[inline(always)]
fn stored(spec: &OperandSpec, code: u16) -> Result<u32, Misfit> {
    let stored = u32::from(code ^ spec.flip);
    if stored & !spec.field.holds == 0 { Ok(stored) } else { Err(Misfit::Class { takes: spec.takes }) }
}
