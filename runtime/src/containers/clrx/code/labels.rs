//! The labels of some code: those that are still to be printed, and their text.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write as _;

use super::Code;
use crate::containers::clrx::{Depth, Listing};
use crate::syntax::put_integer;

#[derive(Default)]
pub struct Labels {
    /// The places that get a numbered label. Long code has many.
    targets: VecDeque<i64>,
    names: BTreeMap<i64, Vec<String>>,
}

/// All that stands at one place.
struct Label {
    place: i64,
    is_target: bool,
    names: Vec<String>,
}

impl Labels {
    /// Call [`Self::sort`] once all are added.
    pub fn add_targets(&mut self, places: impl IntoIterator<Item = i64>) {
        self.targets.extend(places);
    }

    pub fn sort(&mut self) {
        let mut targets = Vec::from(std::mem::take(&mut self.targets));
        targets.sort_unstable();
        targets.dedup();
        self.targets = targets.into();
    }

    pub fn add_name(&mut self, place: i64, name: String) {
        self.names.entry(place).or_default().push(name);
    }

    /// `i64::MAX` if there is none.
    pub fn next_place(&self) -> i64 {
        let [target, named] = [self.targets.front(), self.names.keys().next()].map(|place| *place.unwrap_or(&i64::MAX));
        target.min(named)
    }

    /// Takes the first, if it is at `last` or before.
    fn pop_up_to(&mut self, last: i64) -> Option<Label> {
        let place = self.next_place();
        (place <= last).then_some(())?;
        let is_target = self.targets.front() == Some(&place) && self.targets.pop_front().is_some();
        let names = self.names.remove(&place).unwrap_or_default();
        (is_target || !names.is_empty()).then_some(Label { place, is_target, names })
    }

    /// Takes all that are at `last` or before.
    pub fn split_up_to(&mut self, last: i64) -> Self {
        let targets = self.targets.drain(..self.targets.partition_point(|place| *place <= last)).collect();
        let later = self.names.split_off(&(last + 1));
        Self { targets, names: std::mem::replace(&mut self.names, later) }
    }
}

impl Code<'_> {
    pub(super) fn label_name(&self, offset: i64) -> Vec<u8> {
        self.names.get(&offset).map_or_else(|| self.numbered_label(offset), |name| name.clone().into())
    }

    pub(super) fn numbered_label(&self, offset: i64) -> Vec<u8> {
        let mut label = Vec::with_capacity(32);
        self.put_numbered_label(offset, &mut label);
        label
    }

    fn put_numbered_label(&self, offset: i64, text: &mut Vec<u8>) {
        text.extend(b".L");
        put_integer(offset as u64, text);
        text.push(b'_');
        put_integer(self.section, text);
    }

    pub(super) fn pc_label(&self, offset: usize) -> String {
        format!(".Lpc{offset}_{}", self.section)
    }

    /// Prints the labels up to `last`. `position` is the current place.
    #[inline(never)]
    pub(super) fn print_labels(&self, out: &mut Listing, position: usize, last: usize, labels: &mut Labels) {
        while let Some(label) = labels.pop_up_to(last as i64) {
            self.print_label(out, &label, position as i64);
        }
    }

    pub(super) fn print_assertions(&self, out: &mut Listing, offset: usize) {
        self.assertions.get(&offset).into_iter().flatten().for_each(|assertion| out.line(Depth::Part, assertion));
    }

    fn print_label(&self, out: &mut Listing, label: &Label, position: i64) {
        let end_line = |text: &mut Vec<u8>| match label.place - position {
            0 => text.extend(b":\n"),
            distance => _ = writeln!(text, "=.{distance:+}"),
        };
        if label.is_target {
            self.put_numbered_label(label.place, &mut out.text);
            end_line(&mut out.text);
        }
        for name in &label.names {
            out.text.extend(name.as_bytes());
            end_line(&mut out.text);
        }
    }

    /// clrxdisasm moves to those past the end. An exact source does not, since that would add bytes.
    pub(super) fn print_last_labels(&mut self, out: &mut Listing) {
        self.print_assertions(out, self.bytes.len());
        let mut position = self.bytes.len() as i64;
        while let Some(label) = self.labels.pop_up_to(i64::MAX) {
            if label.place > position && !out.is_exact {
                position = label.place;
                out.global(".org", format_args!("{position:#x}"));
            }
            self.print_label(out, &label, position);
        }
    }
}
