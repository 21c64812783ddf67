//! Registers: `v7`, `v7.h`, `s[4:7]`, `vcc` and `[s0, s1]`.

use bstr::ByteSlice;
use gcnkit_isa::instructions::{MAX_TUPLE, SEPARATOR, codes};

use super::reader::{Reader, Result};
use super::writer::Writer;
use crate::{Half, Misfit, Register, RegisterFile};
use gcnkit_syntax::{decimal, is_name_byte, skip_blanks};

/// Cuts the prefix that names a file of numbered registers.
#[inline(always)]
fn file_prefix(text: &[u8]) -> Option<(RegisterFile, &[u8])> {
    match text {
        [b'v', rest @ ..] => Some((RegisterFile::Vgpr, rest)),
        [b's', rest @ ..] => Some((RegisterFile::Sgpr, rest)),
        [b'a', b'c', b'c', rest @ ..] | [b'a', rest @ ..] => Some((RegisterFile::Agpr, rest)),
        [b't', b't', b'm', b'p', rest @ ..] => Some((RegisterFile::TrapTemporary, rest)),
        _ => None,
    }
}

#[inline(always)]
pub fn half(text: &[u8]) -> (&[u8], Option<Half>) {
    match text {
        [b'.', b'l', rest @ ..] => (rest, Some(Half::Low)),
        [b'.', b'h', rest @ ..] => (rest, Some(Half::High)),
        _ => (text, None),
    }
}

impl<'a> Reader<'a, '_> {
    /// Nothing, and no progress, if something else comes next.
    pub fn register(&mut self) -> Result<Option<Register>> {
        let start = self.rest;
        if let Some((file, rest)) = file_prefix(start) {
            if let Some((rest, index)) = decimal(rest) {
                let (rest, half) = half(rest);
                if !rest.first().is_some_and(|byte| is_name_byte(*byte)) {
                    self.advance_to(rest);
                    return self.numbered(start, file, index, index, half).map(Some);
                }
            } else if let [b'[', rest @ ..] = skip_blanks(rest) {
                self.advance_to(rest);
                return self.range(start, file).map(Some);
            }
        }
        match self.peek() {
            Some(b'[') => self.register_list().map(Some),
            Some(b'a'..=b'z') => self.named_register(),
            _ => Ok(None),
        }
    }

    #[inline(always)]
    fn range(&mut self, start: &[u8], file: RegisterFile) -> Result<Register> {
        let (first, last) = self.subscript()?;
        let (rest, half) = half(self.rest);
        self.advance_to(rest);
        self.numbered(start, file, first, last, half)
    }

    /// The first and last number of `4:7]` or `4]`. It leaves blanks after the bracket, where a half cannot follow.
    #[inline(always)]
    pub fn subscript(&mut self) -> Result<(u32, u32)> {
        let first = self.up_to(u16::MAX.into())?;
        let last = if self.eat(b':') { self.up_to(u16::MAX.into())? } else { first };
        let closed = self.rest;
        self.expect(b']')?;
        self.rest = &closed[1..];
        Ok((first, last))
    }

    /// The code of register number `first`, if the GPU has the registers up to `last`.
    #[inline(always)]
    pub fn first_code(&self, start: &[u8], file: RegisterFile, first: u32, last: u32) -> Result<u16> {
        let (first_code, available) = file.extent(self.set);
        if last >= available.into() || first >= codes::VECTOR.into() {
            return Err(self.error(start, || {
                format!("{} has registers 0 to {} of this kind", self.target.gpu.name, available.min(codes::VECTOR) - 1)
            }));
        }
        Ok(first_code + first as u16)
    }

    #[inline(always)]
    fn numbered(
        &self,
        start: &[u8],
        file: RegisterFile,
        first: u32,
        last: u32,
        half: Option<Half>,
    ) -> Result<Register> {
        let code = self.first_code(start, file, first, last)?;
        if last.wrapping_sub(first) >= MAX_TUPLE.into() {
            return Err(
                self.error(start, || format!("a range is 1 to {MAX_TUPLE} registers, with the lower number first"))
            );
        }
        if half.is_some() && (file != RegisterFile::Vgpr || first != last) {
            return Err(self.error(start, || "only a single VGPR has halves"));
        }
        Ok(Register { code, count: (last - first + 1) as u8, half })
    }

    #[inline(never)]
    fn named_register(&mut self) -> Result<Option<Register>> {
        let whole_word = self.peek_word();
        let word = match whole_word {
            [word @ .., b'.', b'l' | b'h'] => word,
            word => word,
        };

        let Some(named) = self.set.named_register(word) else {
            return Ok(None);
        };
        if named.sizes == 0 {
            return Err(
                self.error(self.rest, || format!("{} has no register {}", self.target.gpu.name, word.as_bstr()))
            );
        }
        if word.len() != whole_word.len() {
            return Err(self.error(self.rest, || "only a single VGPR has halves"));
        }
        self.skip(word);
        Ok(Some(Register { code: named.code, count: named.count(), half: None }))
    }

    pub fn required_register(&mut self) -> Result<Register> {
        self.register()?.ok_or_else(|| self.error(self.rest, || "expected a register"))
    }

    /// Single registers in a row, such as `[s0, s1]` or `[vcc_lo, vcc_hi]`.
    #[inline(never)]
    fn register_list(&mut self) -> Result<Register> {
        let start = self.rest;
        self.expect(b'[')?;
        let mut whole = self.listed_register()?;
        while self.eat(b',') {
            let at = self.rest;
            let next = self.listed_register()?;
            let same_file = next.file(self.set).0 == whole.file(self.set).0
                || Register { count: whole.count + 1, ..whole }.reaches_vcc(self.set);
            if next.code != whole.code + u16::from(whole.count) || !same_file || whole.half.or(next.half).is_some() {
                return Err(self.error(at, || "the registers of a list must be of one kind, and follow each other"));
            }
            whole.count += 1;
            if whole.count > MAX_TUPLE {
                return Err(self.misfit(start, Misfit::NoSuchRegisters));
            }
        }
        self.expect(b']')?;
        Ok(whole)
    }

    fn listed_register(&mut self) -> Result<Register> {
        let start = self.rest;
        let register = if self.peek() == Some(b'[') { None } else { self.register()? };
        register
            .filter(|register| register.count <= 1)
            .ok_or_else(|| self.error(start, || "expected a single register"))
    }
}

impl Writer<'_> {
    #[inline]
    pub fn register(&mut self, register: Register) {
        self.word(self.set.codes().listed(register.code, register.count).skip(SEPARATOR.len()));
        match register.half {
            Some(Half::Low) => self.text(".l"),
            Some(Half::High) => self.text(".h"),
            None => {}
        }
    }
}
