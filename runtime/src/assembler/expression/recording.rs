//! An expression in a repetition's body is parsed once. The parser notes what it does, and later rounds do the same.
//!
//! That only works for arithmetic on numbers and on symbols that stand for numbers. All else is parsed each time.

use std::ops::Range;

use super::parse::Result;
use super::{BinaryOp, UnaryOp};
use crate::assembler::notes::Spot;
use crate::assembler::{Assembler, ScopeId, SymbolId};
use crate::instruction::Value;
use crate::syntax::Dialect;

/// An expression that has more operands waiting at a time is parsed each time.
const MOST_WAITING: usize = 8;

#[derive(Clone, Copy)]
pub(in crate::assembler) enum Operand {
    Number(i64),
    Symbol(SymbolId),
}

/// Changes the current value.
#[derive(Clone, Copy)]
pub(in crate::assembler) enum Action {
    /// The value so far waits.
    Start(Operand),
    Unary(UnaryOp),
    /// The current value is the left side.
    Apply(BinaryOp, Operand),
    /// The current value is the right side, and the last that waits is the left.
    Join(BinaryOp),
}

pub(in crate::assembler) struct Recording {
    /// Empty if the expression needs the parser.
    actions: Range<usize>,
    scope: ScopeId,
    /// Of the text that the parser was given.
    text_length: usize,
    /// Of the expression at the start of that text.
    length: usize,
}

#[derive(Default)]
pub(in crate::assembler) struct Recorder {
    /// Of all recordings, end to end.
    pub actions: Vec<Action>,
    /// Where those of the expression start that is being recorded.
    running: Option<usize>,
}

impl Recorder {
    #[inline(always)]
    pub(super) fn operand(&mut self, operand: Operand) {
        if self.running.is_some() {
            self.actions.push(Action::Start(operand));
        }
    }

    pub(super) fn unary(&mut self, operator: UnaryOp) {
        if self.running.is_some() {
            self.actions.push(Action::Unary(operator));
        }
    }

    /// Follows the actions of both its sides.
    #[inline(always)]
    pub(super) fn binary(&mut self, operator: BinaryOp, dialect: Dialect) {
        if self.running.is_some() {
            self.add_binary(operator, dialect);
        }
    }

    #[inline(never)]
    fn add_binary(&mut self, operator: BinaryOp, dialect: Dialect) {
        if let [.., Action::Start(Operand::Number(left)), Action::Start(Operand::Number(right))] = &mut self.actions[..]
            && let Some(number) = operator.apply(*left, *right, dialect)
        {
            *left = number;
            self.actions.pop();
        } else if let Some(last) = self.actions.last_mut()
            && let Action::Start(operand) = *last
        {
            *last = Action::Apply(operator, operand);
        } else {
            self.actions.push(Action::Join(operator));
        }
    }

    /// The parser has met something that no action stands for.
    #[inline]
    pub(super) fn give_up(&mut self) {
        if let Some(start) = self.running.take() {
            self.actions.truncate(start);
        }
    }
}

impl Assembler<'_> {
    #[inline(never)]
    pub(super) fn repeated_expression(&mut self, text: &mut &[u8], spot: Spot) -> Result {
        let Some(recording) = self.notes.expressions.get(spot) else { return self.record_expression(text, spot) };
        let Some((rest, number)) = self.replay(recording, text) else { return self.parse_expression(text) };
        *text = rest;
        Ok(Value::Known(number))
    }

    #[inline(never)]
    fn record_expression(&mut self, text: &mut &[u8], spot: Spot) -> Result {
        let text_length = text.len();
        self.recorder.running = (!self.notes.expressions.is_full()).then_some(self.recorder.actions.len());
        let value = self.parse_expression(text);
        if value.is_err() {
            self.recorder.give_up();
        }
        let actions = self.recorder.running.take().map_or(0..0, |start| start..self.recorder.actions.len());
        let recording =
            Recording { actions, scope: self.scopes.current, text_length, length: text_length - text.len() };
        self.notes.expressions.put(spot, recording);
        value
    }

    /// The value that the expression has now, and the text after it. `None` leaves it to the parser.
    #[inline(always)]
    fn replay<'t>(&self, recording: &Recording, text: &'t [u8]) -> Option<(&'t [u8], i64)> {
        if recording.scope != self.scopes.current || recording.text_length != text.len() {
            return None;
        }
        let [Action::Start(first), actions @ ..] = &self.recorder.actions[recording.actions.clone()] else {
            return None;
        };
        let (mut value, mut waiting, mut count) = (self.number_for(first)?, [0; MOST_WAITING], 0);
        for action in actions {
            value = match action {
                Action::Apply(operator, operand) => operator.apply(value, self.number_for(operand)?, self.dialect)?,
                Action::Start(operand) => {
                    *waiting.get_mut(count)? = value;
                    count += 1;
                    self.number_for(operand)?
                }
                Action::Join(operator) => {
                    count -= 1;
                    operator.apply(waiting[count], value, self.dialect)?
                }
                Action::Unary(operator) => operator.apply(value),
            };
        }
        Some((&text[recording.length..], value))
    }

    #[inline(always)]
    fn number_for(&self, operand: &Operand) -> Option<i64> {
        match *operand {
            Operand::Number(number) => Some(number),
            // A symbol that has been superseded no longer has the name.
            Operand::Symbol(id) => Some(&self.symbols[id]).filter(|symbol| !symbol.anonymous)?.constant(),
        }
    }
}
