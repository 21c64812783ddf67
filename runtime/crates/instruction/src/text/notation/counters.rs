//! Parts that are each written `name(value)`: wait counters and ALU delays.

use bstr::ByteSlice;
use gcnkit_isa::instructions::Part;

use super::mask;
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

impl Reader<'_, '_> {
    /// Whether `name(` comes next, for a name that is no function of the expression language.
    fn at_part(&self, parts: &[Part]) -> bool {
        let word = self.peek_word();
        let is_call = self.rest[word.len()..].trim_ascii_start().starts_with(b"(");
        is_call && parts.iter().any(|part| self.after(part.name.as_bytes()).is_some() || word.starts_with(b"depctr_"))
    }

    /// Reads `name(value)` until the statement ends, with one of `separators` or only blanks in between.
    fn named_parts(
        &mut self,
        parts: &[Part],
        mut whole: u32,
        separators: &[u8],
        mut value: impl FnMut(&mut Self, &Part, bool) -> Result<u32>,
    ) -> Result<Option<u32>> {
        if !self.at_part(parts) {
            return Ok(None);
        }
        let mut given = 0;
        loop {
            let start = self.rest;
            let word = self.word();
            let (name, saturates) = word.strip_suffix(b"_sat").map_or((word, false), |name| (name, true));
            let Some(part) = parts.iter().find(|part| self.set.is_word(part.name, name)) else {
                let names = || parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(", ");
                return Err(self.error(start, || format!("expected one of {}, not '{}'", names(), word.as_bstr())));
            };
            if given & part.mask() != 0 && !repeats_allowed(parts) {
                return Err(self.error(start, || format!("{} is given twice", part.name)));
            }
            given |= part.mask();
            self.expect(b'(')?;
            whole = part.with(whole, value(self, part, saturates)?);
            self.expect(b')')?;
            if !separators.iter().any(|separator| self.eat(*separator)) && matches!(self.peek(), None | Some(b':')) {
                return Ok(Some(whole));
            }
        }
    }

    pub(super) fn counters(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        self.named_parts(parts, mask(parts), b"&,", |reader, part, saturates| match saturates {
            true => Ok(reader.up_to(u32::MAX)?.min(part.field.holds)),
            false => reader.up_to(part.field.holds),
        })
    }

    pub(super) fn delays(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        self.named_parts(parts, 0, b"|", |reader, part, _| match part.names {
            Some(table) => reader.name(table).ok_or_else(|| reader.unknown_name(table)),
            None => reader.up_to(part.field.holds),
        })
    }
}

/// The last value counts for the three classic counters, which macros often name twice.
fn repeats_allowed(parts: &[Part]) -> bool {
    parts.len() <= 3
}

impl Writer<'_> {
    pub fn counters(&mut self, parts: &[Part], value: u32, separator: &str) {
        let all = mask(parts);
        if value & !all != 0 {
            return self.hex(value.into());
        }
        let waits_for_nothing = value == all;
        let shown = parts.iter().filter(|part| waits_for_nothing || part.get(value) != part.field.holds);
        self.separated(separator, shown, |writer, part| {
            writer.call(part.name.as_bytes(), |writer| writer.decimal(part.get(value)))
        });
    }

    pub(super) fn delays(&mut self, parts: &[Part], value: u32) {
        let set = self.set;
        let name = |part: &Part| set.name_of(part.names?, part.get(value));
        if value == 0 || value & !mask(parts) != 0 || parts.iter().any(|part| name(part).is_none()) {
            return self.decimal(value);
        }
        self.separated(" | ", parts.iter().filter(|part| part.get(value) != 0), |writer, part| {
            writer.call(part.name.as_bytes(), |writer| writer.text(name(part).unwrap_or_default()));
        });
    }
}
