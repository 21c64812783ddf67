//! Expressions: numbers are folded while they are read, and the rest is kept as a tree until it has a value.

mod clrx;
mod evaluate;
mod functions;
mod operators;
mod parse;
mod recording;
mod resolved;

use std::rc::Rc;

pub use evaluate::Unresolved;
pub use functions::Function;
pub use operators::{BinaryOp, UnaryOp};
pub(super) use recording::{Recorder, Recording};
pub use resolved::{Resolved, Specifier, Term};

use super::{Assembler, Definition, Result, SectionId, SymbolId};
use crate::instruction::{Deferred, Value};
use crate::syntax::{Operands, SyntaxError, skip_blanks};

#[derive(Clone, Debug)]
pub(super) enum Node {
    Symbol(SymbolId),
    Specified(Value, Specifier),
    Unary(UnaryOp, Deferred),
    Binary(BinaryOp, Value, Value),
    /// A condition and its two results.
    Choice(Rc<[Value; 3]>),
    Call(Function, Rc<[Value]>),
    /// Replaces a node that may be visited again.
    Resolved(Rc<Resolved>),
    Circular,
}

impl Assembler<'_> {
    #[inline]
    fn defer(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value::Later(Deferred(self.nodes.len() - 1))
    }

    /// Reads an expression whose value may come later.
    #[inline(always)]
    pub fn value(&mut self, operands: &mut Operands) -> Result<Value> {
        let value = self.read_expression(&mut operands.rest).map_err(|error| *error)?;
        operands.rest = skip_blanks(operands.rest);
        Ok(value)
    }

    /// Reads an expression that must be a number now.
    #[inline]
    pub fn constant(&mut self, operands: &mut Operands) -> Result<i64> {
        let start = operands.rest;
        match self.value(operands)? {
            Value::Known(number) => Ok(number),
            later => self.absolute(later).map_err(|message| SyntaxError::new(start, message)),
        }
    }

    /// The value as a number, or why it is none.
    pub fn absolute(&mut self, value: Value) -> Result<i64, String> {
        let resolved = self.resolve(value).map_err(|why| self.explain(why))?;
        resolved.number().ok_or_else(|| self.explain(self.not_a_number(&resolved)))
    }

    /// The current position, as `.` gives it.
    pub fn here(&mut self) -> Value {
        let place = self.position();
        if place.section == SectionId::ABSOLUTE {
            return Value::Known(place.offset as i64);
        }
        let symbol = self.symbols.anonymous(b".");
        self.symbols[symbol].definition = Definition::Place(place);
        self.defer(Node::Symbol(symbol))
    }

    /// What `symbol@specifier` stands for.
    #[inline]
    pub fn symbol_value(&mut self, id: SymbolId, specifier: Specifier) -> Value {
        let symbol = &mut self.symbols[id];
        if let (Definition::Constant(number), Specifier::None) = (&symbol.definition, specifier) {
            return Value::Known(*number);
        }
        (symbol.captured, symbol.listed) = (true, true);
        let value = self.defer(Node::Symbol(id));
        self.specified(value, specifier)
    }

    fn specified(&mut self, value: Value, specifier: Specifier) -> Value {
        if specifier == Specifier::None { value } else { self.defer(Node::Specified(value, specifier)) }
    }

    pub fn unary(&mut self, operator: UnaryOp, operand: Value) -> Value {
        match operand {
            Value::Known(number) => Value::Known(operator.apply(number)),
            Value::Later(inner) => self.defer(Node::Unary(operator, inner)),
        }
    }

    /// A division by zero is put aside too, and reported when its value is asked for.
    #[inline(always)]
    pub fn binary(&mut self, operator: BinaryOp, left: Value, right: Value) -> Value {
        if let (Value::Known(left), Value::Known(right)) = (left, right)
            && let Some(number) = operator.apply(left, right, self.dialect)
        {
            return Value::Known(number);
        }
        self.defer_binary(operator, left, right)
    }

    #[cold]
    #[inline(never)]
    fn defer_binary(&mut self, operator: BinaryOp, left: Value, right: Value) -> Value {
        self.defer(Node::Binary(operator, left, right))
    }

    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.defer(Node::Call(function, arguments.into()))
    }

    /// The symbols that a value names, from left to right.
    pub fn list_symbols(&self, value: Value) -> Vec<SymbolId> {
        let (mut symbols, mut worklist) = (Vec::new(), vec![value]);
        while let Some(value) = worklist.pop() {
            let Value::Later(Deferred(index)) = value else { continue };
            match &self.nodes[index] {
                Node::Symbol(id) => symbols.push(*id),
                Node::Specified(inner, _) => worklist.push(*inner),
                Node::Unary(_, inner) => worklist.push(Value::Later(*inner)),
                Node::Binary(_, left, right) => worklist.extend([right, left]),
                Node::Choice(operands) => worklist.extend(operands.iter().rev()),
                Node::Call(_, operands) => worklist.extend(operands.iter().rev()),
                Node::Resolved(_) | Node::Circular => {}
            }
        }
        symbols
    }

    /// Whether LLVM takes a literal operand with this value to count from its own address: it does so for any
    /// symbol that is not subtracted from, or marked as absolute.
    pub(super) fn is_relative_literal(&self, value: Deferred) -> bool {
        let mut waiting = vec![Value::Later(value)];
        while let Some(value) = waiting.pop() {
            let Value::Later(Deferred(index)) = value else { continue };
            match &self.nodes[index] {
                Node::Symbol(_) => return true,
                Node::Specified(_, specifier) if !specifier.is_absolute() => return true,
                Node::Unary(_, inner) => waiting.push(Value::Later(*inner)),
                Node::Binary(operator, left, right) if *operator != BinaryOp::Sub => waiting.extend([left, right]),
                _ => {}
            }
        }
        false
    }
}
