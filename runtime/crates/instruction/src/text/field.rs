//! The value of a field in the syntax that the tables give it: a number, a name, a list or a notation.

use bstr::ByteSlice;
use gcnkit_isa::instructions::{Field, Form, InstructionSet, Layout, NameTable, Part, Syntax};

use super::reader::{Reader, Refused, Result};
use super::writer::Writer;
use crate::{Instruction, spelling};

/// A list with one bit for each operand may have this many elements, whatever the instruction has.
const LONGEST_LENIENT_LIST: u8 = 4;

impl Reader<'_, '_> {
    /// `default` is what a list may say about operands that the instruction lacks.
    #[inline]
    pub fn field(&mut self, syntax: &Syntax, field: &Field, default: u32) -> Result<u32> {
        match *syntax {
            Syntax::Flag(value) => Ok(value),
            Syntax::Number { min, max, bias, .. } => {
                Ok((self.integer(min, max)? + i64::from(bias)) as u32 & field.holds)
            }
            Syntax::Branch => Ok(self.integer(i16::MIN.into(), u16::MAX.into())? as u32 & field.holds),
            Syntax::Names { table, or_number: true } => {
                self.name_or_number(table, self.set.names(table).iter().map(|name| name.value).max().unwrap_or(0))
            }
            Syntax::Names { table, or_number: false } => {
                let start = self.rest;
                let value = self.name(table).ok_or_else(|| self.unknown_name(table))?;
                if value & !field.holds == 0 {
                    Ok(value)
                } else {
                    Err(self.error(start, || "this instruction has no room for this value"))
                }
            }
            Syntax::List { bits, count, lenient } => self.list(field, bits, count, lenient, default),
            Syntax::Parts { notation, parts } => self.notation(notation, Part::all(parts), field.holds),
        }
    }

    /// Consumes a name of the table, if one comes next.
    pub fn name(&mut self, table: NameTable) -> Option<u32> {
        let word = self.peek_word();
        self.set.value_of(table, word).inspect(|_| self.skip(word))
    }

    pub fn name_or_number(&mut self, table: NameTable, max: u32) -> Result<u32> {
        match self.name(table) {
            Some(value) => Ok(value),
            None if self.set.is_clrx && self.eat(b'@') => self.up_to(max),
            None if self.is_foreign_name(table) => Err(self.unknown_name(table)),
            None => self.up_to(max),
        }
    }

    /// A name, or in CLRX's dialect a number after `@`.
    pub fn name_or_expression(&mut self, table: NameTable, max: u32) -> Result<u32> {
        if self.eat(b'@') { self.up_to(max) } else { self.name(table).ok_or_else(|| self.unknown_name(table)) }
    }

    /// Whether the next word is a name that only other GPUs have, and so no symbol.
    pub fn is_foreign_name(&self, table: NameTable) -> bool {
        let word = self.peek_word();
        word.first().is_some_and(u8::is_ascii_alphabetic)
            && InstructionSet::all().iter().any(|set| set.value_of(table, word).is_some())
    }

    #[cold]
    pub fn unknown_name(&self, table: NameTable) -> Refused {
        self.error(self.rest, || {
            let (word, kind) = (self.peek_word().as_bstr(), table.name().replace('_', " "));
            match self.set.names(table).first() {
                Some(example) if !self.is_foreign_name(table) => {
                    format!("expected a name such as {} for the {kind}", example.name)
                }
                _ => format!("{} has no {kind} {word}", self.target.gpu.name),
            }
        })
    }

    fn list(&mut self, field: &Field, bits: u8, count: u8, lenient: bool, default: u32) -> Result<u32> {
        let start = self.rest;
        let longest = if lenient { LONGEST_LENIENT_LIST } else { count };
        self.expect(b'[')?;
        let (mut value, mut length) = (0, 0);
        while length < longest && (length == 0 || self.eat(b',')) {
            value |= self.up_to((1 << bits) - 1)? << (bits * length);
            length += 1;
        }
        if !lenient && length < count {
            return Err(self.error(self.rest, || format!("this list has {count} elements")));
        }
        self.expect(b']')?;
        if value & !field.holds != 0 && default == 0 {
            return Err(self.error(start, || "this list sets a bit that the instruction does not have"));
        }
        Ok(value & field.holds)
    }
}

impl Writer<'_> {
    /// Returns whether each has a spelling.
    #[inline(always)]
    pub fn modifiers(&mut self, instruction: &Instruction, form: &Form, layout: &Layout) -> bool {
        !instruction.shows_modifiers(layout) || self.shown_modifiers(instruction, form)
    }

    #[inline(never)]
    fn shown_modifiers(&mut self, instruction: &Instruction, form: &Form) -> bool {
        let mut are_spelled = true;
        for shown in instruction.shown_modifiers(form) {
            self.text(" ");
            let Some(spelling) = shown.spelling else {
                self.call(shown.modifier.spellings()[0].keyword.as_bytes(), |writer| writer.hex(shown.value.into()));
                are_spelled = false;
                continue;
            };
            self.word(spelling.keyword);
            if !matches!(spelling.syntax, Syntax::Flag(_)) {
                self.text(":");
                self.field(&spelling.syntax, &shown.modifier.field, shown.value);
            }
        }
        are_spelled
    }

    #[inline]
    pub fn field(&mut self, syntax: &Syntax, field: &Field, value: u32) {
        match *syntax {
            Syntax::Flag(_) => {}
            Syntax::Number { bias, signed, radix, .. } => {
                self.number(spelling::number(field, value, bias, signed), radix)
            }
            Syntax::Branch => self.decimal(value),
            Syntax::Names { table, .. } => self.name_or_number(table, value),
            Syntax::List { bits, count, .. } => {
                self.text("[");
                self.separated(",", 0..count, |writer, index| {
                    writer.decimal(value >> (bits * index) & ((1 << bits) - 1))
                });
                self.text("]");
            }
            Syntax::Parts { notation, parts } => self.notation(notation, Part::all(parts), value),
        }
    }

    pub fn name_or_number(&mut self, table: NameTable, value: u32) {
        match self.set.name_of(table, value) {
            Some(name) => self.text(name),
            None => {
                self.text(if self.set.is_clrx { "@" } else { "" });
                self.decimal(value);
            }
        }
    }
}
