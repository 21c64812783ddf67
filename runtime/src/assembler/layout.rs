//! Sizes that depend on what follows them, as in `.uleb128 end - start`.
//!
//! The source is read with a guess for each. If a guess turns out wrong, it is read again with what was found.
//! Instructions never change their size, so nearly every source is read once.

use foldhash::HashMap;

use super::{Assembler, Location, Result, SectionId, Unresolved, limits};
use crate::instruction::Value;
use crate::syntax::{Dialect, Operands, SyntaxError};

#[derive(Default)]
pub(super) struct Layout {
    pass: usize,
    /// What the last reading found, in the order in which it was asked for.
    guesses: Vec<i64>,
    asked: Vec<(Value, Location)>,
    subsection_starts: HashMap<(SectionId, u32), u64>,
}

impl Layout {
    fn guess(&self, index: usize) -> i64 {
        self.guesses.get(index).copied().unwrap_or(0)
    }
}

impl Assembler<'_> {
    /// Reads a number that decides a size. In LLVM's dialect its symbols may be defined later.
    pub(super) fn size(&mut self, operands: &mut Operands) -> Result<i64> {
        let start = operands.rest;
        let value = self.value(operands)?;
        self.size_of(value).map_err(|message| SyntaxError::new(start, message))
    }

    pub(super) fn size_of(&mut self, value: Value) -> Result<i64, String> {
        if self.dialect == Dialect::Llvm && matches!(self.resolve(value), Err(Unresolved::Undefined(_))) {
            self.layout.asked.push((value, self.location()));
            return Ok(self.layout.guess(self.layout.asked.len() - 1));
        }
        self.absolute(value)
    }

    pub(super) fn enter_subsection(&mut self, number: u32) {
        let start = self.layout.subsection_starts.get(&(self.current, number)).copied();
        self.sections[self.current].enter_subsection(number, start.unwrap_or(0));
    }

    /// Joins the subsections, and returns the layout for another reading if this one had a wrong guess.
    pub(super) fn better_layout(&mut self) -> Option<Layout> {
        let used = std::mem::take(&mut self.layout);
        let mut found = Layout { pass: used.pass + 1, ..Layout::default() };
        for id in self.sections.ids() {
            let starts = self.sections[id].join_subsections().into_iter();
            found.subsection_starts.extend(starts.map(|(number, start)| ((id, number), start)));
        }
        let mut wrong = (found.subsection_starts != used.subsection_starts).then(Location::default);
        for (index, &(value, location)) in used.asked.iter().enumerate() {
            match self.absolute(value) {
                Ok(number) => found.guesses.push(number),
                Err(message) => {
                    self.error(location, message);
                    return None;
                }
            }
            wrong = wrong.or((found.guesses[index] != used.guess(index)).then_some(location));
        }
        if found.pass == limits::PASSES {
            self.error(wrong?, "this size depends on itself");
            return None;
        }
        wrong.map(|_| found)
    }
}
