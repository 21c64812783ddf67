//! Registers: `v7`, `S[4:7]`, `vcc[1]`, and symbols that stand for some, whole as `r` or in part as `r[1:2]`.

use bstr::ByteSlice;
use gcnkit_isa::instructions::classes;

use super::Quirks;
use super::constant::inline_code;
use crate::text::reader::{Reader, Result};
use crate::text::register::half;
use crate::{Expressions, Half, Misfit, Register, RegisterFile};
use gcnkit_isa::Target;
use gcnkit_syntax::{SyntaxError, decimal, is_name_byte};

/// What a register symbol stands for: any number of registers in a row, or an inline constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterSpan {
    pub(super) code: u16,
    /// Zero for one that suits any size.
    count: u16,
    half: Option<Half>,
}

impl RegisterSpan {
    fn new(code: u16, count: u16) -> Self {
        Self { code, count, half: None }
    }

    #[inline]
    pub(super) fn register(self) -> Register {
        Register { code: self.code, count: self.count.min(u8::MAX.into()) as u8, half: self.half }
    }
}

/// Reads what follows the `%` of `name = %v[4:7]`, and returns the rest of the text.
pub fn parse_register<'a>(
    target: &Target,
    quirks: Quirks,
    text: &'a [u8],
    expressions: &mut dyn Expressions,
) -> Result<(&'a [u8], RegisterSpan), SyntaxError> {
    let target = target.for_clrx();
    Reader::new(&target, text, expressions).explaining(|reader| {
        let span = match span(reader, u16::MAX)? {
            Some(span) if target.instruction_set.class(span.code) == classes::INLINE => span,
            Some(span) => RegisterSpan { count: span.count.max(1), ..span },
            None => RegisterSpan::new(inline_code(reader, quirks)?, 0),
        };
        Ok((reader.rest, span))
    })
}

/// Nothing, and no progress, if something else comes next. A symbol hides registers that `takes` does not allow.
#[inline(always)]
pub fn span(reader: &mut Reader, takes: u16) -> Result<Option<RegisterSpan>> {
    let is_meant = |rest: &[u8], class| takes & class != 0 || matches!(rest, [b'0'..=b'9', ..]);
    let numbered = match reader.rest {
        [b'v' | b'V', rest @ ..] if is_meant(rest, classes::VGPR) => numbered(reader, RegisterFile::Vgpr, rest)?,
        [b's' | b'S', rest @ ..] if is_meant(rest, classes::SGPR) => numbered(reader, RegisterFile::Sgpr, rest)?,
        [b'0'..=b'9' | b'-' | b'(' | b'|', ..] => return Ok(None),
        _ => None,
    };
    if numbered.is_some() { Ok(numbered) } else { other_span(reader, takes) }
}

#[inline(never)]
fn other_span(reader: &mut Reader, takes: u16) -> Result<Option<RegisterSpan>> {
    if let Some(whole) = named(reader, takes).or_else(|| symbol(reader)) {
        return part_of(reader, whole).map(Some);
    }
    let files = [("v", RegisterFile::Vgpr), ("s", RegisterFile::Sgpr), ("ttmp", RegisterFile::TrapTemporary)];
    // Sources that are older than AGPRs have symbols such as `a0`.
    let accumulators = [("acc", RegisterFile::Agpr), ("a", RegisterFile::Agpr)];
    let accumulators = accumulators.into_iter().filter(|_| takes & classes::AGPR != 0);
    for (prefix, file) in files.into_iter().chain(accumulators) {
        if let Some(rest) = reader.after(prefix.as_bytes())
            && let Some(span) = numbered(reader, file, rest)?
        {
            return Ok(Some(span));
        }
    }
    Ok(None)
}

/// `rest` follows the prefix that names the file.
#[inline(always)]
fn numbered<'a>(reader: &mut Reader<'a, '_>, file: RegisterFile, rest: &'a [u8]) -> Result<Option<RegisterSpan>> {
    let start = reader.rest;
    let (first, last) = if let Some((rest, index @ ..=0xffff)) = decimal(rest) {
        if half(rest).0.first().is_some_and(|byte| is_name_byte(*byte)) {
            return Ok(None);
        }
        reader.rest = rest;
        (index, index)
    } else if let [b'[', rest @ ..] = rest {
        reader.advance_to(rest);
        reader.subscript()?
    } else {
        return Ok(None);
    };
    let (rest, half) = half(reader.rest);
    reader.advance_to(rest);
    let code = reader.first_code(start, file, first, last)?;
    if last < first || half.is_some() && (file != RegisterFile::Vgpr || first != last) {
        return Err(reader.misfit(start, Misfit::NoSuchRegisters));
    }
    Ok(Some(RegisterSpan { code, count: (last - first + 1) as u16, half }))
}

fn named(reader: &mut Reader, takes: u16) -> Option<RegisterSpan> {
    let (set, word) = (reader.set, reader.peek_word());
    let named = set.own_register(word)?;
    if set.class(named.code) & (classes::LDS | classes::STATUS) & !takes != 0 {
        return None;
    }
    reader.skip(word);
    Some(RegisterSpan::new(named.code, named.count().into()))
}

/// `@` lets a symbol have a register's name.
fn symbol(reader: &mut Reader) -> Option<RegisterSpan> {
    let name = reader.rest.strip_prefix(b"@").map_or(reader.rest, <[u8]>::trim_ascii_start);
    let (rest, span) = reader.expressions.register_symbol(name)?;
    reader.advance_to(rest);
    Some(span)
}

/// Applies a subscript, if one comes next.
fn part_of(reader: &mut Reader, whole: RegisterSpan) -> Result<RegisterSpan> {
    let start = reader.rest;
    if !reader.eat(b'[') {
        return Ok(whole);
    }
    let (first, last) = reader.subscript()?;
    reader.advance_to(reader.rest);
    // A constant is the same at either size, and has no upper half of its own.
    let is_constant = reader.set.class(whole.code) == classes::INLINE;
    match (first, last) {
        (0, 0 | 1) if is_constant => Ok(whole),
        _ if first <= last && last < whole.count.into() => {
            Ok(RegisterSpan { code: whole.code + first as u16, count: (last - first + 1) as u16, ..whole })
        }
        _ => Err(reader.error(start, || {
            let subscript = start[..start.len() - reader.rest.len()].trim_ascii_end().as_bstr();
            format!("{subscript} is not within [0:{}]", whole.count.max(1) - 1)
        })),
    }
}

/// Reads the entries of a list, where a range fills as many operands as it has registers.
#[derive(Default)]
pub struct Entries {
    left: Option<Register>,
}

impl Entries {
    /// The registers for an operand of these sizes, and whether the range has more.
    pub fn next(&mut self, reader: &mut Reader, sizes: u64) -> Result<(Register, bool)> {
        let register = match self.left.take() {
            Some(left) => left,
            None => span(reader, classes::VGPR)?
                .ok_or_else(|| reader.error(reader.rest, || "expected a register"))?
                .register(),
        };
        if register.count <= 1 || sizes.checked_shr(register.count.into()).is_some_and(|sizes| sizes & 1 != 0) {
            return Ok((register, false));
        }
        self.left = Some(Register { code: register.code + 1, count: register.count - 1, ..register });
        Ok((Register { count: 1, ..register }, true))
    }
}
