//! `.rept`, `.irp`, `.irpc`, `.while` and `.for`.

use super::arguments::Arguments;
use super::blocks::{Block, Body};
use super::expansion::{Expansion, is_constant};
use super::template::{Counters, Substitution, Template};
use crate::assembler::definitions::Assignment;
use crate::assembler::source::Cause;
use crate::assembler::{Assembler, Reader, Result};
use crate::syntax::{Dialect, Operands, SyntaxError};

/// A repetition is refused after this many rounds if, at their pace, it would go far over the limit.
const SAMPLED_ROUNDS: u64 = 3;
/// How far, so that rounds which do less than the first ones are no reason for a refusal.
const FORECAST_MARGIN: u64 = 16;

impl Assembler<'_> {
    /// Reads the first line with `header` and then the body, and hands both to `repeat`.
    /// Errors of `repeat` are placed at the first line, although the reader is beyond it by then.
    fn repetition<'o, T>(
        &mut self,
        operands: &mut Operands<'o>,
        reader: &mut Reader,
        header: impl FnOnce(&mut Self, &mut Operands<'o>) -> Result<T>,
        repeat: impl FnOnce(&mut Self, T, &Body) -> Result,
    ) -> Result {
        let header = header(self, operands).and_then(|header| operands.end().map(|()| header));
        operands.take_rest();
        let header = header.map_err(|error| self.report_in(reader, error));
        if let (Some(body), Ok(header)) = (self.body(Block::Repetition, reader), header)
            && let Err(error) = repeat(self, header, &body)
        {
            self.error(self.at, error.message);
        }
        Ok(())
    }

    pub(in crate::assembler) fn rept(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        let header = |asm: &mut Self, operands: &mut Operands| {
            let start = *operands;
            u64::try_from(asm.constant(operands)?).map_err(|_| start.error("the count is negative"))
        };
        self.repetition(operands, reader, header, Self::repeat_times)
    }

    fn repeat_times(&mut self, count: u64, body: &Body) -> Result {
        let (text, all_calls) = (body.passage.text(), self.macros.calls);
        let substitution = Substitution { bare_names: false, all_calls: false, ..self.substitution(false) };
        let may_change = substitution.llvm && memchr::memchr(b'\\', text).is_some();
        if let Some(template) = may_change.then(|| Template::new(text, &[], substitution)).filter(|it| !it.is_plain()) {
            return self.repeat(body, count, |asm, round| {
                let text = asm.filled(&template, text, |_| &[], Counters { all_calls, own_calls: round })?;
                asm.read_expansion(Expansion::Once(text), body.origin, Cause::Repetition)
            });
        }
        let repeat = |asm: &mut Self| asm.repeat(body, count, |asm, _| asm.read_round(body));
        if count > 1 { self.with_notes(text, repeat) } else { repeat(self) }
    }

    #[inline(always)]
    fn read_round(&mut self, body: &Body) -> Result<bool> {
        self.read_exitable(body.passage, body.origin, Cause::Repetition)
    }

    pub(in crate::assembler) fn irp(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        self.repeat_for_each(operands, reader, Self::argument_list)
    }

    pub(in crate::assembler) fn irpc(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        self.repeat_for_each(operands, reader, Self::read_characters)
    }

    fn repeat_for_each(
        &mut self,
        operands: &mut Operands,
        reader: &mut Reader,
        values: fn(&mut Self, &mut Operands) -> Result<Arguments>,
    ) -> Result {
        let list = operands.rest;
        let header = |asm: &mut Self, operands: &mut Operands| {
            let name = operands.name()?.into_owned();
            operands.eat(b',');
            let mut values = values(asm, operands)?;
            if values.count() == 0 && asm.dialect == Dialect::Clrx {
                values.push(&[]);
            }
            Ok((name, values))
        };
        self.repetition(operands, reader, header, |asm, (name, values), body| {
            let (text, all_calls, mode) = (body.passage.text(), asm.macros.calls, asm.mode());
            let template = Template::new(text, &[&name], asm.substitution(false));
            let is_constant = is_constant(&template, list);
            asm.repeat(body, values.count() as u64, |asm, round| {
                // Each byte of a constant list gives one round a spot of its own.
                let spot = list.get(round as usize..).and_then(|rest| asm.notes.spot(rest));
                let spot = spot.filter(|_| is_constant && asm.mode() == mode);
                let expansion = match asm.kept(spot, None) {
                    Some(kept) => kept,
                    None => {
                        let counters = Counters { all_calls, own_calls: round };
                        let text = asm.filled(&template, text, |_| values.get(round as usize), counters)?;
                        asm.keep(spot, None, text)
                    }
                };
                asm.read_expansion(expansion, body.origin, Cause::Repetition)
            })
        })
    }

    /// `read` reads one round, and returns whether it came to its end.
    #[inline(always)]
    fn repeat(&mut self, body: &Body, count: u64, read: impl Fn(&mut Self, u64) -> Result<bool>) -> Result {
        self.expect_lines(count.saturating_mul(body.lines + 1))?;
        let lines_before = self.macros.expanded_lines;
        for round in 0..count {
            if round == SAMPLED_ROUNDS {
                let per_round = (self.macros.expanded_lines - lines_before) / SAMPLED_ROUNDS;
                self.expect_lines(per_round.saturating_mul(count - round) / FORECAST_MARGIN)?;
            }
            if !read(self, round)? {
                break;
            }
        }
        Ok(())
    }

    pub(in crate::assembler) fn repeat_while(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        self.repetition(operands, reader, Self::expression_text, |asm, condition, body| {
            asm.repeat_on_condition(condition, body, |_| Ok(()))
        })
    }

    pub(in crate::assembler) fn repeat_for<'o>(&mut self, operands: &mut Operands<'o>, reader: &mut Reader) -> Result {
        let header = |asm: &mut Self, operands: &mut Operands<'o>| {
            let name = asm.symbol_name(operands)?;
            operands.expect(b'=')?;
            let mut first = Operands::new(asm.expression_text(operands)?);
            asm.assign(&name, &mut first, Assignment::Variable)
                .map_err(|error| SyntaxError::statement(error.message))?;
            operands.comma()?;
            let condition = asm.expression_text(operands)?;
            operands.comma()?;
            Ok((name, condition, asm.expression_text(operands)?))
        };
        self.repetition(operands, reader, header, |asm, (name, condition, next), body| {
            asm.repeat_on_condition(condition, body, |asm| {
                let (id, value) = (asm.symbol_to_define(&name)?, asm.constant(&mut Operands::new(next))?);
                asm.set_constant(id, value);
                Ok(())
            })
        })
    }

    fn repeat_on_condition(
        &mut self,
        condition: &[u8],
        body: &Body,
        mut step: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        // As in CLRX, the body is read once whatever the condition says, provided that it has a value.
        self.constant(&mut Operands::new(condition))?;
        self.with_notes(body.passage.text(), |asm| {
            while asm.read_round(body)? {
                step(asm)?;
                if asm.constant(&mut Operands::new(condition))? == 0 {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Steps over an expression that is to be evaluated again and again.
    fn expression_text<'o>(&mut self, operands: &mut Operands<'o>) -> Result<&'o [u8]> {
        let start = operands.rest;
        self.value(operands)?;
        Ok(&start[..start.len() - operands.rest.len()])
    }
}
