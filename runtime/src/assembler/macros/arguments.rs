//! Splits the operands of a macro call. Blanks separate arguments too, by rules that differ between the dialects.

use std::ops::Range;

use super::Parameter;
use crate::assembler::{Assembler, Result};
use crate::syntax::{self, Dialect, Operands, SyntaxError, is_blank, is_name_byte, put_integer, shown, skip_blanks};

/// The texts of a call's arguments, in one buffer.
#[derive(Default)]
pub(super) struct Arguments {
    text: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

const NOT_GIVEN: Range<usize> = usize::MAX..usize::MAX;

impl Arguments {
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.text[self.ranges[index].clone()]
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    pub fn push(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
        self.ranges.push(self.text.len() - text.len()..self.text.len());
    }
}

impl Assembler<'_> {
    /// Gives each parameter its argument or its default.
    pub(super) fn bind_arguments(
        &mut self,
        parameters: &[Parameter],
        mut operands: Operands,
        bound: &mut Arguments,
    ) -> Result {
        bound.text.clear();
        bound.ranges.clear();
        bound.ranges.resize(parameters.len(), NOT_GIVEN);
        let mut next = Some(0);
        while !operands.is_empty() {
            let named = self.named_parameter(parameters, &mut operands)?;
            let index =
                named.or(next).ok_or_else(|| operands.error("an argument without a name cannot follow a named one"))?;
            let parameter =
                parameters.get(index).ok_or_else(|| operands.error("the macro has no parameter for this argument"))?;
            next = named.is_none().then_some(index + 1);
            let (start, omitted) = (bound.text.len(), operands.is_omitted());
            match (parameter.variadic, self.dialect) {
                (false, _) => self.argument(&mut operands, &mut bound.text)?,
                (true, Dialect::Llvm) => bound.text.extend_from_slice(operands.take_rest()),
                (true, Dialect::Clrx) => self.arguments_with_commas(&mut operands, &mut bound.text)?,
            }
            // To LLVM, `""` is an argument. To CLRX it is none.
            if bound.text.len() > start || (!omitted && self.dialect == Dialect::Llvm) {
                bound.ranges[index] = start..bound.text.len();
            }
            operands.eat(b',');
        }
        for (range, parameter) in bound.ranges.iter_mut().zip(parameters).filter(|(range, _)| **range == NOT_GIVEN) {
            if parameter.required {
                return Err(SyntaxError::statement(format!(
                    "the parameter {} needs an argument",
                    shown(&parameter.name)
                )));
            }
            *range = bound.text.len()..bound.text.len() + parameter.default.len();
            bound.text.extend_from_slice(&parameter.default);
        }
        Ok(())
    }

    /// Steps over `name =`, and gives that parameter's position.
    #[inline]
    fn named_parameter(&self, parameters: &[Parameter], operands: &mut Operands) -> Result<Option<usize>> {
        if self.dialect == Dialect::Clrx {
            return Ok(None);
        }
        let mut ahead = *operands;
        let name = ahead.word();
        if name.is_empty() || ahead.rest.starts_with(b"==") || !ahead.eat(b'=') {
            return Ok(None);
        }
        let index = parameters.iter().position(|parameter| parameter.name == name);
        let index = index.ok_or_else(|| operands.error(format!("the macro has no parameter {}", shown(name))))?;
        *operands = ahead;
        Ok(Some(index))
    }

    fn arguments_with_commas(&mut self, operands: &mut Operands, out: &mut Vec<u8>) -> Result {
        self.argument(operands, out)?;
        while operands.eat(b',') {
            out.push(b',');
            self.argument(operands, out)?;
        }
        operands.end()
    }

    /// Reads a list of any length, as `.irp` takes it.
    pub(super) fn argument_list(&mut self, operands: &mut Operands) -> Result<Arguments> {
        let (mut list, mut given_count) = (Arguments::default(), 0);
        // In CLRX a comma precedes its value, and in LLVM it follows it.
        let is_clrx = self.dialect == Dialect::Clrx;
        while !operands.is_empty() {
            let _ = is_clrx && operands.eat(b',');
            let (start, is_omitted) = (list.text.len(), operands.is_omitted());
            self.argument(operands, &mut list.text)?;
            list.ranges.push(start..list.text.len());
            given_count = if is_omitted { given_count } else { list.ranges.len() };
            let _ = !is_clrx && operands.eat(b',');
        }
        // LLVM drops the values that are omitted at the end.
        list.ranges.truncate(if is_clrx { list.ranges.len() } else { given_count });
        Ok(list)
    }

    /// Reads the characters of `.irpc`. CLRX reads them as arguments, and keeps the commas.
    pub(super) fn read_characters(&mut self, operands: &mut Operands) -> Result<Arguments> {
        let mut text = Vec::new();
        match self.dialect {
            Dialect::Llvm if operands.peek() == Some(b'"') => text.extend_from_slice(operands.parse(syntax::quoted)?),
            Dialect::Llvm => text.extend(operands.take_rest().iter().filter(|&&byte| !is_blank(byte))),
            Dialect::Clrx => {
                while !operands.is_empty() {
                    text.extend(operands.eat(b',').then_some(b','));
                    let mut argument = Vec::new();
                    self.argument(operands, &mut argument)?;
                    text.append(&mut argument);
                }
            }
        }
        Ok(Arguments { ranges: (0..text.len()).map(|index| index..index + 1).collect(), text })
    }

    /// Appends the text that the next argument stands for.
    #[inline(always)]
    pub(super) fn argument(&mut self, operands: &mut Operands, out: &mut Vec<u8>) -> Result {
        let (alternate, clrx) = (self.macros.alternate, self.dialect == Dialect::Clrx);
        let rest = match operands.rest {
            [b'%', expression @ ..] if alternate => return self.evaluated_argument(expression, operands, out),
            [b'\\', b'%', expression @ ..] if clrx => return self.evaluated_argument(expression, operands, out),
            [b'<', inner @ ..] if alternate && (clrx || inner.contains(&b'>')) => bracketed(inner, b'>', out)?,
            [quote @ (b'"' | b'\''), inner @ ..] if alternate && clrx => bracketed(inner, *quote, out)?,
            text if clrx => clrx_argument(text, out)?,
            text => llvm_argument(text, out)?,
        };
        *operands = Operands::new(rest);
        Ok(())
    }

    #[inline(never)]
    fn evaluated_argument<'t>(
        &mut self,
        expression: &'t [u8],
        operands: &mut Operands<'t>,
        out: &mut Vec<u8>,
    ) -> Result {
        *operands = Operands::new(expression);
        put_integer(self.constant(operands)?, out);
        Ok(())
    }
}

/// Moves the bytes that `is_plain` accepts from the start of `text` to `out`, and returns what is left.
#[inline(always)]
fn copy_while<'t>(text: &mut &'t [u8], is_plain: impl Fn(u8) -> bool, out: &mut Vec<u8>) -> &'t [u8] {
    let plain;
    (plain, *text) = text.split_at(text.iter().position(|&byte| !is_plain(byte)).unwrap_or(text.len()));
    out.extend_from_slice(plain);
    text
}

/// The text up to `close`, in which `!` protects the next byte.
fn bracketed<'t>(text: &'t [u8], close: u8, out: &mut Vec<u8>) -> Result<&'t [u8]> {
    let mut rest = text;
    loop {
        match rest {
            [first, after @ ..] if *first == close => return Ok(after),
            [b'!', byte, after @ ..] | [byte, after @ ..] => {
                out.push(*byte);
                rest = after;
            }
            [] => return Err(SyntaxError::new(text, format!("this argument has no closing {}", char::from(close)))),
        }
    }
}

/// Outside parentheses, a blank ends the argument unless it is next to an operator, and is then dropped.
#[inline(always)]
fn llvm_argument<'t>(text: &'t [u8], out: &mut Vec<u8>) -> Result<&'t [u8]> {
    let is_operator = |byte: &u8| b"+-~/*=|^&!<>".contains(byte);
    let (mut rest, mut depth) = (text, 0);
    while let [first, after @ ..] = copy_while(&mut rest, |byte| byte > b')' && byte != b',', out) {
        match *first {
            b',' if depth == 0 => break,
            b'"' => {
                let inner;
                (rest, inner) = syntax::quoted(rest)?;
                out.extend_from_slice(inner);
                continue;
            }
            b'\'' => {
                let after = syntax::character(rest).map_or(after, |(after, _)| after);
                out.extend_from_slice(&rest[..rest.len() - after.len()]);
                rest = after;
                continue;
            }
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            blank if depth == 0 && is_blank(blank) => {
                let previous = text[..text.len() - rest.len()].last();
                rest = skip_blanks(after);
                if previous.into_iter().chain(rest.first()).any(is_operator) {
                    continue;
                }
                break;
            }
            _ => {}
        }
        out.push(*first);
        rest = after;
    }
    if depth > 0 { Err(SyntaxError::new(text, "this argument has an open parenthesis")) } else { Ok(rest) }
}

/// CLRX sorts bytes into kinds, and the kinds into two families.
fn clrx_kind(byte: u8) -> (u8, bool) {
    match byte {
        _ if is_name_byte(byte) => (b'a', true),
        b'(' | b')' => (b'(', true),
        b'%' | b'*' | b'-' | b'[' | b'\\' | b']' | b'{' | b'}' => (byte, true),
        _ => (byte, false),
    }
}

/// Whether a blank between these two bytes separates CLRX's arguments.
fn clrx_separates(before: u8, after: u8) -> bool {
    let (before, after) = (clrx_kind(before), clrx_kind(after));
    if before == after { before.1 } else { before.1 == after.1 }
}

#[inline(always)]
fn clrx_argument<'t>(text: &'t [u8], out: &mut Vec<u8>) -> Result<&'t [u8]> {
    if text.starts_with(b"\"") {
        let (rest, inner) = syntax::quoted(text)?;
        out.extend_from_slice(inner);
        return Ok(rest);
    }
    let is_plain = |byte| byte != b',' && (byte > b'"' || (byte != b'"' && !is_blank(byte)));
    let mut rest = text;
    loop {
        let after = copy_while(&mut rest, is_plain, out);
        rest = skip_blanks(after);
        let neighbours = out.last().zip(rest.first());
        if rest.len() == after.len() || neighbours.is_none_or(|(&last, &next)| clrx_separates(last, next)) {
            return Ok(rest);
        }
    }
}

/// CLRX's `.ifc`: outside strings, blanks only count where they would separate arguments.
pub(in crate::assembler) fn same_words(first: &[u8], second: &[u8]) -> bool {
    let folded = |mut text: &[u8]| {
        let mut out = Vec::new();
        while let [byte, after @ ..] = text {
            let after = syntax::quoted(text).map_or(after, |(after, _)| after);
            out.extend_from_slice(&text[..text.len() - after.len()]);
            text = skip_blanks(after);
            if text.len() < after.len() && text.first().is_some_and(|&next| clrx_separates(*byte, next)) {
                out.push(b' ');
            }
        }
        out
    };
    folded(first) == folded(second)
}
