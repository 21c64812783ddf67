//! `[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]`, or `[BUF_FMT_32_FLOAT]` where the two have become one field.

use gcnkit_isa::instructions::{NameTable, Part};

use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

const DATA_PREFIX: &[u8] = b"BUF_DATA_FORMAT_";
const NUMBER_PREFIX: &[u8] = b"BUF_NUM_FORMAT_";
const UNIFIED_PREFIX: &[u8] = b"BUF_FMT_";
/// 8-bit data, and unsigned normalized numbers.
const DEFAULTS: [u32; 2] = [1, 0];
const TABLES: [NameTable; 2] = [NameTable::DATA_FORMAT, NameTable::NUMBER_FORMAT];

impl Reader<'_, '_> {
    pub(super) fn buffer_format(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        if !self.eat(b'[') {
            return Ok(None);
        }
        let start = self.rest;
        let value = if self.peek_word().starts_with(UNIFIED_PREFIX) {
            self.name(NameTable::UNIFIED_FORMAT).ok_or_else(|| self.unknown_name(NameTable::UNIFIED_FORMAT))?
        } else {
            match (parts, self.split_format()?) {
                ([data, number], split) => number.with(data.with(0, split[0]), split[1]),
                (_, split) => self
                    .unify(split)
                    .ok_or_else(|| self.error(start, || "this GPU has no such combination of formats"))?,
            }
        };
        self.expect(b']')?;
        Ok(Some(value))
    }

    /// The data and number formats, which may come in either order.
    fn split_format(&mut self) -> Result<[u32; 2]> {
        let mut split = [None; 2];
        loop {
            let which = usize::from(self.peek_word().starts_with(NUMBER_PREFIX));
            if split[which].is_some() {
                return Err(self.error(self.rest, || "expected one data format and one number format"));
            }
            split[which] = Some(self.name(TABLES[which]).ok_or_else(|| self.unknown_name(TABLES[which]))?);
            if !self.eat(b',') {
                return Ok([0, 1].map(|which| split[which].unwrap_or(DEFAULTS[which])));
            }
        }
    }

    fn unify(&self, split: [u32; 2]) -> Option<u32> {
        let data = self.set.name_of(TABLES[0], split[0])?.strip_prefix(DATA_PREFIX)?;
        let number = self.set.name_of(TABLES[1], split[1])?.strip_prefix(NUMBER_PREFIX)?;
        self.set.value_of(NameTable::UNIFIED_FORMAT, &[UNIFIED_PREFIX, data, b"_", number].concat())
    }
}

impl Writer<'_> {
    pub(super) fn buffer_format(&mut self, parts: &[Part], value: u32) {
        let set = self.set;
        let changed = parts.iter().zip(DEFAULTS).filter(|(part, default)| part.get(value) != *default);
        let names = changed.map(|(part, _)| set.name_of(part.names?, part.get(value)));
        if names.clone().any(|name| name.is_none()) {
            return self.decimal(value);
        }
        self.text("[");
        self.separated(",", names.flatten(), Writer::text);
        self.text("]");
    }
}
