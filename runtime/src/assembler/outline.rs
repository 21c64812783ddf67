//! What a statement's text alone says about it. A repetition works that out once, and not in each round.

use std::borrow::Cow;

use super::conditionals::Conditional;
use super::directives::{self, Directive};
use super::macros::Block;
use super::notes::Spot;
use super::source::{Cut, Line};
use super::{Assembler, Location, Reader, Statement};
use crate::syntax::{Dialect, is_name_byte, skip_blanks, split_word};

/// A statement, split after its first word.
#[derive(Clone, Copy)]
pub(super) struct Head<'t> {
    pub text: &'t [u8],
    pub statement: Statement<'t>,
    /// Whether it starts with a label or is an assignment.
    pub is_definition: bool,
}

/// The directives that count even in text that is passed over.
#[derive(Clone, Copy)]
pub(super) enum Bracket {
    Conditional(Conditional),
    Opens(Block),
    Closes(Block),
}

/// A statement that is a [`Bracket`], and where its parts start, counted from its end.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub bracket: Bracket,
    /// In bytes, without the labels in front.
    pub length: usize,
    /// The same without the name.
    pub operands_length: usize,
}

/// The note on a statement.
pub(super) struct Step {
    cut: Cut,
    name_length: usize,
    operands_length: usize,
    is_definition: bool,
    pub directive: Option<Directive>,
    marker: Option<Marker>,
}

impl Step {
    #[inline(always)]
    pub fn head<'t>(&self, text: &'t [u8]) -> Head<'t> {
        let statement =
            Statement { name: &text[..self.name_length], operands: &text[text.len() - self.operands_length..] };
        Head { text, statement, is_definition: self.is_definition }
    }
}

impl Marker {
    #[inline]
    pub fn of(text: &[u8], dialect: Dialect) -> Option<Self> {
        let (name, operands) = word_after_labels(text);
        let bracket = directives::in_any_case(name, |name| {
            Conditional::named(name, dialect).map(Bracket::Conditional).or_else(|| Block::bracket(name))
        })?;
        Some(Self { bracket, length: name.len() + operands.len(), operands_length: operands.len() })
    }
}

/// The first word after a statement's labels, and the rest. The labels may still hold macro parameters.
#[inline(always)]
fn word_after_labels(mut text: &[u8]) -> (&[u8], &[u8]) {
    let in_label = |byte: u8| is_name_byte(byte) || matches!(byte, b'\\' | b'(' | b')' | b'@' | b'+');
    loop {
        let (word, rest) = split_word(text);
        let more = rest.iter().position(|&byte| !in_label(byte)).unwrap_or(rest.len());
        match skip_blanks(&rest[more..]) {
            [b':', after @ ..] if word.len() + more > 0 && !after.starts_with(b":") => text = skip_blanks(after),
            _ => return (word, rest),
        }
    }
}

impl Assembler<'_> {
    #[inline(always)]
    pub(super) fn head<'t>(&self, text: &'t [u8]) -> Head<'t> {
        let (name, rest) = self.split_symbol(text);
        let operands = skip_blanks(rest);
        let is_definition = name.is_empty() || (matches!(operands, [b':' | b'=', ..]) && !operands.starts_with(b"::"));
        Head { text, statement: Statement { name, operands }, is_definition }
    }

    /// Reads the next statement by its note, if it can have one.
    #[inline(always)]
    pub(super) fn next_step<'t>(&mut self, reader: &mut Reader<'t>) -> Option<(&'t [u8], Location, &Step)> {
        let spot = self.notes.spot(reader.unread()?)?;
        if self.notes.steps.get(spot).is_none() {
            self.note_step(reader, spot);
        }
        let step = self.notes.steps.get(spot)?;
        reader.follow(&step.cut).map(|(text, location)| (text, location, step))
    }

    /// Some statements get no note, and are left unread: one that is joined from several pieces, and one that only
    /// the end of its passage ends. That may be just the label of an `.endr`, where an outer reader sees more.
    #[inline(never)]
    fn note_step(&mut self, reader: &mut Reader, spot: Spot) {
        if self.notes.steps.is_full() {
            return;
        }
        let before = reader.clone();
        let line = reader.statement().filter(|_| reader.unread().is_some());
        let Some(Line { text: Cow::Borrowed(text), .. }) = line else {
            *reader = before;
            return;
        };
        let Head { statement: Statement { name, operands }, is_definition, .. } = self.head(text);
        let step = Step {
            cut: reader.cut(),
            name_length: name.len(),
            operands_length: operands.len(),
            is_definition,
            directive: if is_definition { None } else { directives::find(name, self.dialect) },
            marker: Marker::of(text, self.dialect),
        };
        self.notes.steps.put(spot, step);
    }

    /// Passes over statements up to the next that is a bracket.
    #[inline(always)]
    pub(super) fn next_marker<'t>(&mut self, reader: &mut Reader<'t>) -> Option<(Marker, Line<'t>)> {
        loop {
            if let Some((text, location, step)) = self.next_step(reader) {
                if let Some(marker) = step.marker {
                    return Some((marker, Line { text: text.into(), location }));
                }
            } else {
                let line = reader.statement()?;
                if let Some(marker) = Marker::of(&line.text, self.dialect) {
                    return Some((marker, line));
                }
            }
        }
    }
}
