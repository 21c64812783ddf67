//! What is worked out about a text that is read again and again, so that later rounds need not do it.
//!
//! Such a text is a repetition's body, or what a macro call or `.irp` in it expands to. It stays where it is in memory until the
//! repetition ends, so a note is found by the address of the text that it is about. A note holds only what follows from
//! the text, never a value or a result. Where there is none, the text is simply read.

use super::Assembler;
use super::expression::Recording;
use super::macros::Kept;
use super::outline::Step;

/// Bytes of text that can have notes at one time.
const MOST_SPOTS: usize = 1 << 20;

/// A byte of such a text.
#[derive(Clone, Copy)]
pub(super) struct Spot(usize);

/// The spots of one text.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    address: usize,
    length: usize,
    first: usize,
}

/// Notes of one kind.
pub(super) struct Shelf<T> {
    /// For each spot, an index in `notes`.
    indexes: Vec<u16>,
    notes: Vec<T>,
}

const NO_NOTE: u16 = u16::MAX;

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { indexes: Vec::new(), notes: Vec::new() }
    }
}

impl<T> Shelf<T> {
    #[inline(always)]
    pub fn get(&self, spot: Spot) -> Option<&T> {
        self.notes.get(usize::from(self.indexes[spot.0]))
    }

    pub fn is_full(&self) -> bool {
        self.notes.len() == usize::from(NO_NOTE)
    }

    #[inline]
    pub fn put(&mut self, spot: Spot, note: T) {
        if !self.is_full() {
            self.indexes[spot.0] = self.notes.len() as u16;
            self.notes.push(note);
        }
    }
}

#[derive(Default)]
pub(super) struct Notes {
    /// Of the innermost text that has one.
    pub window: Window,
    pub steps: Shelf<Step>,
    pub expansions: Shelf<Kept>,
    pub expressions: Shelf<Recording>,
}

impl Notes {
    /// Where `text` starts, if that is within the window.
    #[inline(always)]
    pub fn spot(&self, text: &[u8]) -> Option<Spot> {
        let offset = text.as_ptr().addr().wrapping_sub(self.window.address);
        (offset < self.window.length).then(|| Spot(self.window.first + offset))
    }

    pub fn spot_count(&self) -> usize {
        self.steps.indexes.len()
    }

    /// Makes room for notes on `text`, or on as much of it as fits.
    pub fn add_window(&mut self, text: &[u8]) -> Window {
        let first = self.spot_count();
        let length = text.len().min(MOST_SPOTS - first);
        self.set_spot_count(first + length);
        Window { address: text.as_ptr().addr(), length, first }
    }

    fn set_spot_count(&mut self, count: usize) {
        for indexes in [&mut self.steps.indexes, &mut self.expansions.indexes, &mut self.expressions.indexes] {
            indexes.resize(count, NO_NOTE);
        }
    }
}

impl Assembler<'_> {
    /// Calls `repeat`, which reads `body` more than once. A body within a text that has notes shares them.
    #[inline]
    pub(super) fn with_notes<T>(&mut self, body: &[u8], repeat: impl FnOnce(&mut Self) -> T) -> T {
        let notes = &mut self.notes;
        if notes.spot(body).is_some() {
            return repeat(self);
        }
        let (steps, expansions, expressions) =
            (notes.steps.notes.len(), notes.expansions.notes.len(), notes.expressions.notes.len());
        let (outer, inner, actions) = (notes.window, notes.add_window(body), self.recorder.actions.len());
        notes.window = inner;

        let result = repeat(self);

        let notes = &mut self.notes;
        notes.window = outer;
        notes.set_spot_count(inner.first);
        notes.steps.notes.truncate(steps);
        notes.expansions.notes.truncate(expansions);
        notes.expressions.notes.truncate(expressions);
        self.recorder.actions.truncate(actions);
        result
    }
}
