//! Gives a value to an expression that was put aside.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashSet;

use super::{BinaryOp, Node, Resolved, Specifier, Term, UnaryOp, clrx};
use crate::assembler::{Assembler, Definition, Place, SymbolId};
use crate::instruction::{Deferred, Value};
use crate::syntax::{Dialect, shown};

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    Undefined(SymbolId),
    Invalid(Cow<'static, str>),
}

enum Stop {
    Unresolved(Unresolved),
    /// This node is evaluated first, on a fresh stack.
    TooDeep(Deferred),
}

impl From<Unresolved> for Stop {
    fn from(why: Unresolved) -> Self {
        Self::Unresolved(why)
    }
}

fn invalid(message: &'static str) -> Unresolved {
    Unresolved::Invalid(message.into())
}

const DEEPEST: u32 = 100;

impl Assembler<'_> {
    /// Until the source has ended, an undefined symbol is an error. After that it is a term like a label.
    pub fn resolve(&mut self, value: Value) -> Result<Resolved, Unresolved> {
        match self.evaluate(value, 0) {
            Ok(resolved) => Ok(resolved),
            Err(Stop::Unresolved(why)) => Err(why),
            Err(Stop::TooDeep(node)) => {
                self.resolve_deep(node)?;
                self.resolve(value)
            }
        }
    }

    /// Works through chains of any length without recursion, and finds the circles among them.
    fn resolve_deep(&mut self, first: Deferred) -> Result<(), Unresolved> {
        let mut stack = vec![first];
        let mut seen = HashSet::from_iter([first.0]);
        while let Some(&node) = stack.last() {
            match self.evaluate(Value::Later(node), 0) {
                Ok(resolved) => {
                    self.nodes[node.0] = Node::Resolved(Rc::new(resolved));
                    stack.pop();
                }
                Err(Stop::Unresolved(why)) => return Err(why),
                Err(Stop::TooDeep(inner)) if seen.insert(inner.0) => stack.push(inner),
                Err(Stop::TooDeep(_)) => stack.drain(..).for_each(|node| self.nodes[node.0] = Node::Circular),
            }
        }
        Ok(())
    }

    pub fn explain(&self, why: Unresolved) -> String {
        match why {
            Unresolved::Invalid(message) => message.into_owned(),
            Unresolved::Undefined(id) if self.ended => format!("{} is not defined", shown(self.symbols.name(id))),
            Unresolved::Undefined(id) => {
                format!("{} is not defined, and its value is needed at this point", shown(self.symbols.name(id)))
            }
        }
    }

    pub(in crate::assembler) fn not_a_number(&self, resolved: &Resolved) -> Unresolved {
        match resolved.terms().find(|term| !self.symbols[term.symbol].is_defined()) {
            Some(term) => Unresolved::Undefined(term.symbol),
            None => invalid("expected a number, but this depends on an address"),
        }
    }

    fn evaluate(&mut self, value: Value, depth: u32) -> Result<Resolved, Stop> {
        let node = match value {
            Value::Known(number) => return Ok(Resolved::of_number(number)),
            Value::Later(node) => node,
        };
        let depth = depth + 1;
        Ok(match self.nodes[node.0].clone() {
            Node::Resolved(resolved) => self.sum(Resolved::default(), *resolved)?,
            Node::Circular => return Err(invalid("a symbol here is defined in terms of itself").into()),
            _ if depth > DEEPEST => return Err(Stop::TooDeep(node)),
            Node::Symbol(id) => self.evaluate_symbol(id, depth)?,
            Node::Specified(inner, specifier) => {
                let inner = self.evaluate(inner, depth)?;
                inner.specified(specifier).ok_or(invalid("a relative specifier needs a label, not a number"))?
            }
            Node::Unary(operator, inner) => {
                let operand = self.evaluate(Value::Later(inner), depth)?;
                self.apply_unary(operator, operand)?
            }
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.evaluate(left, depth)?, self.evaluate(right, depth)?);
                Resolved { from_places: left.from_places || right.from_places, ..self.apply(operator, left, right)? }
            }
            Node::Choice(parts) => {
                let condition = self.evaluate(parts[0], depth)?;
                self.evaluate(parts[if self.number_of(&condition)? != 0 { 1 } else { 2 }], depth)?
            }
            Node::Call(function, arguments) => {
                let mut numbers = Vec::with_capacity(arguments.len());
                for &argument in arguments.iter() {
                    let argument = self.evaluate(argument, depth)?;
                    numbers.push(self.number_of(&argument)?);
                }
                Resolved::of_number(function.apply(&numbers, &self.target).map_err(invalid)?)
            }
        })
    }

    fn number_of(&self, resolved: &Resolved) -> Result<i64, Unresolved> {
        resolved.number().ok_or_else(|| self.not_a_number(resolved))
    }

    fn evaluate_symbol(&mut self, id: SymbolId, depth: u32) -> Result<Resolved, Stop> {
        match self.symbols[id].definition {
            Definition::Constant(number) => Ok(Resolved::of_number(number)),
            Definition::Place(place) if self.sections[place.section].numeric_labels => {
                Ok(Resolved::of_number(place.offset as i64))
            }
            Definition::Undefined if !self.ended => Err(Unresolved::Undefined(id).into()),
            Definition::Formula(..) | Definition::Operand(_) => {
                Err(Unresolved::Invalid(format!("{} is not a number", shown(self.symbols.name(id))).into()).into())
            }
            Definition::Expression { awaited: Some(awaited), .. }
                if !self.ended && !self.symbols[awaited].is_defined() =>
            {
                Err(Unresolved::Undefined(awaited).into())
            }
            Definition::Expression { value, .. } => {
                let result = self.evaluate(Value::Later(value), depth);
                match result {
                    Ok(resolved) => return Ok(self.settle(id, value, resolved)),
                    Err(Stop::Unresolved(Unresolved::Undefined(awaited))) => {
                        self.symbols[id].definition = Definition::Expression { value, awaited: Some(awaited) };
                    }
                    Err(_) => {}
                }
                result
            }
            _ => Ok(Resolved::of_symbol(id)),
        }
    }

    /// Records the value of a symbol's expression in the simplest form, and returns what a use of the symbol gives.
    fn settle(&mut self, id: SymbolId, node: Deferred, resolved: Resolved) -> Resolved {
        if self.symbols[id].is_weak_reference {
            return resolved;
        }
        if let Some(number) = self.plain_number(&resolved) {
            self.symbols[id].definition = Definition::Constant(number);
        } else if let (Some(place), Specifier::None) = (self.place_of(&resolved), resolved.specifier) {
            self.symbols[id].definition = Definition::Place(place);
            self.symbols[id].base = resolved.symbol().map(|base| self.symbols[base].base.unwrap_or(base));
            return Resolved::of_symbol(id);
        } else if !matches!(self.nodes[node.0], Node::Resolved(_)) {
            self.nodes[node.0] = Node::Resolved(Rc::new(resolved));
        }
        resolved
    }

    /// The number, if an instruction may treat it as one. LLVM keeps a distance between labels as a literal.
    pub(super) fn plain_number(&self, resolved: &Resolved) -> Option<i64> {
        resolved.number().filter(|_| !resolved.from_places || self.dialect == Dialect::Clrx)
    }

    /// The place, if the value is a label plus a number.
    pub fn place_of(&self, resolved: &Resolved) -> Option<Place> {
        let place = self.symbols[resolved.symbol()?].place()?;
        Some(Place { offset: place.offset.wrapping_add_signed(resolved.constant), ..place })
    }

    fn apply_unary(&self, operator: UnaryOp, operand: Resolved) -> Result<Resolved, Unresolved> {
        if operand.specifier != Specifier::None {
            return Err(invalid("a part of an address cannot be negated"));
        }
        Ok(match operator {
            UnaryOp::Negate => operand.times(-1),
            UnaryOp::Complement => operand.complement(),
            UnaryOp::Not => Resolved { constant: operator.apply(self.number_of(&operand)?), ..operand },
        })
    }

    fn apply(&self, operator: BinaryOp, left: Resolved, right: Resolved) -> Result<Resolved, Unresolved> {
        use BinaryOp::*;
        let apply = |left, right| operator.apply(left, right, self.dialect).ok_or(invalid("division by zero"));
        if self.dialect == Dialect::Clrx {
            if let Some(result) = clrx::apply_to_address(operator, left, right) {
                return Ok(result);
            }
            if (left.specifier, right.specifier) != (Specifier::None, Specifier::None) {
                return Err(invalid("half of an address cannot be used in further arithmetic"));
            }
        }
        match (operator, left.number(), right.number()) {
            (_, Some(left), Some(right)) => apply(left, right).map(Resolved::of_number),
            (Add, ..) => self.sum(left, right),
            (Sub, ..) => self.sum(left, right.times(-1)),
            (Mul, None, Some(factor)) => Ok(left.times(factor)),
            (Mul, Some(factor), None) => Ok(right.times(factor)),
            (ShiftLeft, None, Some(count)) => Ok(left.times(apply(1, count)?)),
            _ if operator.is_comparison() => {
                let distance = self.number_of(&self.sum(left, right.times(-1))?)?;
                let offset = self.offset_of(&left);
                apply(offset, offset.wrapping_sub(distance)).map(Resolved::of_number)
            }
            (_, None, _) => Err(self.not_a_number(&left)),
            _ => Err(self.not_a_number(&right)),
        }
    }

    /// The value if every section started at zero.
    fn offset_of(&self, value: &Resolved) -> i64 {
        let offset = |term: Term| {
            self.symbols[term.symbol].place().map_or(0, |place| term.factor.wrapping_mul(place.offset as i64))
        };
        value.terms().map(offset).fold(value.constant, i64::wrapping_add)
    }

    /// Adds two values. Labels whose distance is known merge into one term, or cancel out.
    fn sum(&self, mut total: Resolved, other: Resolved) -> Result<Resolved, Unresolved> {
        if total.specifier != Specifier::None && other.specifier != Specifier::None {
            return Err(invalid("an expression can have only one relocation specifier"));
        }
        if other.specifier != Specifier::None {
            total.specifier = other.specifier;
        }
        total.constant = total.constant.wrapping_add(other.constant);
        total.from_places |= other.from_places;
        for term in other.terms() {
            let partner = total
                .terms
                .iter()
                .enumerate()
                .find_map(|(slot, known)| Some((slot, (*known)?, self.distance((*known)?.symbol, term.symbol)?)));
            if let Some((slot, known, distance)) = partner.filter(|_| total.specifier == Specifier::None) {
                total.constant = total.constant.wrapping_add(distance.wrapping_mul(term.factor));
                let factor = known.factor.wrapping_add(term.factor);
                total.terms[slot] = (factor != 0).then_some(Term { factor, ..known });
            } else {
                let free = total.terms.iter_mut().find(|slot| slot.is_none());
                *free.ok_or(invalid("this expression depends on too many addresses"))? = Some(term);
            }
        }
        Ok(total)
    }

    fn distance(&self, from: SymbolId, to: SymbolId) -> Option<i64> {
        if from == to {
            return Some(0);
        }
        let (from, to) = (self.symbols[from].place()?, self.symbols[to].place()?);
        let mut distance = to.offset.wrapping_sub(from.offset);
        if from.section != to.section {
            let (from, to) = (self.sections[from.section].address?, self.sections[to.section].address?);
            distance = distance.wrapping_add(to).wrapping_sub(from);
        }
        Some(distance as i64)
    }
}
