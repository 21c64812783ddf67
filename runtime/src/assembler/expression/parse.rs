//! Reads expressions. Each function moves `text` past what it has read.

use std::borrow::Cow;
use std::rc::Rc;

use super::operators::Infix;
use super::recording::Operand;
use super::{Function, Node, Specifier, UnaryOp};
use crate::assembler::{Assembler, Definition, SymbolId, limits};
use crate::instruction::clrx::RegisterSpan;
use crate::instruction::{Deferred, Expressions, Value};
use crate::syntax::{
    self, Dialect, Parsed, Precision, SyntaxError, is_float, is_name_byte, shown, skip_blanks, split_word,
};

/// With the error boxed, it is two words.
pub(super) type Result<T = Value> = std::result::Result<T, Box<SyntaxError>>;

impl Expressions for Assembler<'_> {
    fn expression(&mut self, text: &mut &[u8]) -> Result {
        self.read_expression(text)
    }

    fn term(&mut self, text: &mut &[u8]) -> Result {
        let value = self.operand(text, 0)?;
        Ok(self.simplified(value))
    }

    fn known(&mut self, value: Deferred) -> Option<i64> {
        self.absolute(Value::Later(value)).ok()
    }

    fn register_symbol<'a>(&mut self, text: &'a [u8]) -> Option<(&'a [u8], RegisterSpan)> {
        self.has_register_symbols.then_some(())?;
        let (name, rest) = self.split_symbol(text);
        let id = self.find_symbol(name)?;
        match self.symbols[id].definition {
            Definition::Operand(span) => Some((rest, span)),
            _ => None,
        }
    }
}

#[cold]
fn fail<T>(rest: &[u8], message: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Box::new(SyntaxError::new(rest, message)))
}

fn token<'a, T>(text: &mut &'a [u8], parser: impl FnOnce(&'a [u8]) -> Parsed<'a, T>) -> Result<T> {
    let parsed;
    (*text, parsed) = parser(text).map_err(SyntaxError::from)?;
    Ok(parsed)
}

/// Steps over `byte`, which must come next.
#[inline(always)]
fn expect(text: &mut &[u8], byte: u8) -> Result<()> {
    match skip_blanks(text) {
        [first, rest @ ..] if *first == byte => *text = rest,
        rest => return fail(rest, format!("expected '{}'", char::from(byte))),
    }
    Ok(())
}

impl Assembler<'_> {
    #[inline(always)]
    pub(super) fn read_expression(&mut self, text: &mut &[u8]) -> Result {
        match self.notes.spot(text) {
            Some(spot) => self.repeated_expression(text, spot),
            None => self.parse_expression(text),
        }
    }

    #[inline(always)]
    pub(super) fn parse_expression(&mut self, text: &mut &[u8]) -> Result {
        let value = self.whole(text, 0)?;
        Ok(self.simplified(value))
    }

    /// A number, if the symbols that the value depends on have got theirs by now.
    #[inline(always)]
    fn simplified(&mut self, value: Value) -> Value {
        match value {
            Value::Known(_) => value,
            Value::Later(_) => self.number_by_now(value).map_or(value, Value::Known),
        }
    }

    #[inline(never)]
    fn number_by_now(&mut self, value: Value) -> Option<i64> {
        // Most are the target of a forward branch.
        if let Value::Later(Deferred(index)) = value
            && let Node::Symbol(id) = self.nodes[index]
            && !self.symbols[id].is_defined()
        {
            return None;
        }
        self.resolve(value).ok().and_then(|resolved| self.plain_number(&resolved))
    }

    /// Operands and the operators between them.
    #[inline(never)]
    fn whole(&mut self, text: &mut &[u8], depth: u32) -> Result {
        if depth > limits::EXPRESSION_DEPTH {
            return too_deep(text);
        }
        let mut rest = *text;
        let first = self.operand(&mut rest, depth)?;
        let mut next = Infix::read(&mut rest, self.dialect);
        let value = self.operations(first, &mut next, Infix::END, &mut rest, depth)?;
        *text = rest;
        match skip_blanks(rest) {
            [b'?', ..] if self.dialect == Dialect::Clrx => self.choose(value, text, depth + 1),
            _ => Ok(value),
        }
    }

    /// Applies `next` and the operators after it to `left`, for as long as they bind tighter than `outer`.
    #[inline(always)]
    fn operations(&mut self, mut left: Value, next: &mut Infix, outer: Infix, text: &mut &[u8], depth: u32) -> Result {
        while next.precedence > outer.precedence {
            let infix = *next;
            let mut right = self.operand(text, depth)?;
            *next = Infix::read(text, self.dialect);
            if next.precedence > infix.precedence {
                // Only copies are lent to a call, so that the others can stay in registers.
                let (mut last, mut rest) = (*next, *text);
                right = self.tighter_operations(right, &mut last, infix, &mut rest, depth)?;
                (*next, *text) = (last, rest);
            }
            self.recorder.binary(infix.operator, self.dialect);
            left = self.binary(infix.operator, left, right);
        }
        Ok(left)
    }

    #[inline(never)]
    fn tighter_operations(
        &mut self,
        left: Value,
        next: &mut Infix,
        outer: Infix,
        text: &mut &[u8],
        depth: u32,
    ) -> Result {
        self.operations(left, next, outer, text, depth)
    }

    /// What follows the condition of CLRX's `condition ? a : b`.
    #[inline(never)]
    fn choose(&mut self, condition: Value, text: &mut &[u8], depth: u32) -> Result {
        self.recorder.give_up();
        expect(text, b'?')?;
        let if_true = self.whole(text, depth)?;
        expect(text, b':')?;
        let if_false = self.whole(text, depth)?;
        Ok(match condition {
            Value::Known(0) => if_false,
            Value::Known(_) => if_true,
            Value::Later(_) => self.defer(Node::Choice(Rc::new([condition, if_true, if_false]))),
        })
    }

    #[inline(always)]
    fn operand(&mut self, text: &mut &[u8], depth: u32) -> Result {
        let mut rest = skip_blanks(text);
        if let Some((after, number)) = self.plain_operand(rest) {
            *text = after;
            return Ok(Value::Known(number));
        }
        let value = self.other_operand(&mut rest, depth + 1);
        *text = rest;
        value
    }

    /// Nearly every operand is an integer, or a symbol of the current scope that stands for one.
    #[inline(always)]
    fn plain_operand<'a>(&mut self, text: &'a [u8]) -> Option<(&'a [u8], i64)> {
        if text.first()?.is_ascii_digit() {
            let (rest, number) = syntax::leading_integer(text)?;
            if rest.first().copied().is_some_and(is_name_byte) {
                return None;
            }
            self.recorder.operand(Operand::Number(number as i64));
            return Some((rest, number as i64));
        }
        let (word, rest) = if is_name_byte(text[0]) { split_word(text) } else { return None };
        if matches!(skip_blanks(rest), [b'@' | b'(', ..] | [b':', b':', ..]) {
            return None;
        }
        let id = self.symbols.find_in(self.scopes.current, word)?;
        let number = self.symbols[id].constant()?;
        self.recorder.operand(Operand::Symbol(id));
        Some((rest, number))
    }

    #[inline(always)]
    fn other_operand(&mut self, text: &mut &[u8], depth: u32) -> Result {
        let [b'(', inner @ ..] = text else { return self.rare_operand(text, depth) };
        *text = inner;
        let value = self.whole(text, depth)?;
        expect(text, b')')?;
        self.with_specifier(text, value)
    }

    #[inline(never)]
    fn rare_operand(&mut self, text: &mut &[u8], depth: u32) -> Result {
        let (operator, rest) = match *text {
            _ if depth > limits::EXPRESSION_DEPTH => return too_deep(text),
            [b'+', rest @ ..] => (None, rest),
            [b'-', rest @ ..] => (Some(UnaryOp::Negate), rest),
            [b'~', rest @ ..] => (Some(UnaryOp::Complement), rest),
            [b'!', rest @ ..] => (Some(UnaryOp::Not), rest),
            _ => return self.special_operand(text, depth),
        };
        *text = rest;
        let value = self.operand(text, depth)?;
        let Some(operator) = operator else { return Ok(value) };
        self.recorder.unary(operator);
        Ok(self.unary(operator, value))
    }

    #[inline]
    fn special_operand(&mut self, text: &mut &[u8], depth: u32) -> Result {
        self.recorder.give_up();
        match *text {
            [b'0'..=b'9', ..] => self.number_with_suffix(text),
            [b'\'', ..] => token(text, syntax::character).map(|byte| Value::Known(byte.into())),
            [b'.', b'0'..=b'9', ..] if self.dialect == Dialect::Llvm && is_whole_float(text) => double(text),
            _ => self.named_operand(text, depth),
        }
    }

    /// A numeric label such as `1f`, an integer with C's suffixes, or a floating-point number.
    #[cold]
    #[inline(never)]
    fn number_with_suffix(&mut self, text: &mut &[u8]) -> Result {
        let llvm = self.dialect == Dialect::Llvm;
        if llvm && is_float(text) {
            return double(text);
        }
        let (word, after_word) = split_word(text);
        if let [digits @ .., direction @ (b'b' | b'f')] = word
            && digits.iter().all(u8::is_ascii_digit)
        {
            let Some(label) = self.numeric_label(digits, *direction == b'f') else {
                return fail(text, format!("there is no label {} before this", shown(digits)));
            };
            *text = after_word;
            return Ok(self.symbol_value(label, Specifier::None));
        }
        let number = token(text, syntax::integer)?;
        if llvm && matches!(split_word(text).0.to_ascii_uppercase().as_slice(), b"U" | b"L" | b"UL" | b"LL" | b"ULL") {
            *text = after_word;
        }
        Ok(Value::Known(number as i64))
    }

    #[inline(never)]
    fn named_operand(&mut self, text: &mut &[u8], depth: u32) -> Result {
        let (start, word) = (*text, self.split_symbol(text).0);
        *text = &start[word.len()..];
        let id = match (word, *text) {
            (b".", _) => {
                self.start_output();
                return Ok(self.here());
            }
            ([], [b'"', ..]) if self.dialect == Dialect::Llvm => self.symbols.intern(&token(text, syntax::name)?),
            ([], _) => return fail(start, "expected an expression"),
            (_, rest) => {
                if let ([b'(', arguments @ ..], Dialect::Llvm) = (skip_blanks(rest), self.dialect)
                    && let Some(function) = Function::named(word)
                {
                    *text = arguments;
                    return self.function_call(function, text, depth);
                }
                self.symbol_to_use(word).or_else(|error| fail(start, error.message))?
            }
        };
        match self.symbols[id].definition {
            Definition::Formula(..) => self.formula_value(id, depth).or_else(|error| fail(start, error.message)),
            Definition::Operand(_) => fail(start, format!("{} names registers, not a number", shown(word))),
            _ => {
                let value = self.symbol_value(id, Specifier::None);
                self.with_specifier(text, value)
            }
        }
    }

    /// Evaluates the text of an `.eqv` symbol with the values that its symbols have now.
    fn formula_value(&mut self, id: SymbolId, depth: u32) -> Result {
        let Definition::Formula(text, scope) = self.symbols[id].definition.clone() else {
            return Ok(self.symbol_value(id, Specifier::None));
        };
        self.charge(1, text.len())?;
        let outer = std::mem::replace(&mut self.scopes.current, scope);
        let value = self.whole(&mut &text[..], depth);
        self.scopes.current = outer;
        value
    }

    #[inline(never)]
    fn function_call(&mut self, function: Function, text: &mut &[u8], depth: u32) -> Result {
        let mut arguments = vec![self.whole(text, depth)?];
        while let [b',', more @ ..] = skip_blanks(text) {
            *text = more;
            arguments.push(self.whole(text, depth)?);
        }
        expect(text, b')')?;
        Ok(self.call(function, &arguments))
    }

    #[inline(always)]
    fn with_specifier(&mut self, text: &mut &[u8], value: Value) -> Result {
        if text.starts_with(b"@") && self.dialect == Dialect::Llvm { self.specifier(text, value) } else { Ok(value) }
    }

    #[inline(never)]
    fn specifier(&mut self, text: &mut &[u8], value: Value) -> Result {
        self.recorder.give_up();
        let (name, rest) =
            text[1..].split_at(text[1..].iter().take_while(|&&byte| is_name_byte(byte) || byte == b'@').count());
        let Some(specifier) = Specifier::named(&name.to_ascii_lowercase()) else {
            return fail(text, format!("{} is not a relocation specifier", shown(name)));
        };
        *text = rest;
        Ok(self.specified(value, specifier))
    }
}

#[cold]
fn too_deep(text: &[u8]) -> Result {
    fail(text, format!("this expression is nested more than {} deep", limits::EXPRESSION_DEPTH))
}

/// Tells `.5` from a symbol such as `.5x`.
fn is_whole_float(mut text: &[u8]) -> bool {
    double(&mut text).is_ok() && !text.first().copied().is_some_and(is_name_byte)
}

/// In an expression, a floating-point number stands for the bits of its double.
fn double(text: &mut &[u8]) -> Result {
    token(text, |text| syntax::llvm_float(text, Precision::Double)).map(|bits| Value::Known(bits as i64))
}
