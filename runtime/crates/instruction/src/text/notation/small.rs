//! `gpr_idx(SRC0,DST)`, `attr3.x` and `UC_VERSION_GFX11|UC_VERSION_W32_BIT`.

use bstr::ByteSlice;
use gcnkit_isa::instructions::Part;
use nom::Parser;
use nom::bytes::complete::{take_while, take_while1};
use nom::character::complete::char;
use nom::combinator::all_consuming;
use nom::multi::separated_list1;
use nom::sequence::delimited;

use super::{mask, part_named};
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

impl Reader<'_, '_> {
    pub(super) fn index_mode(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        if !self.eat_call(b"gpr_idx") {
            return Ok(None);
        }
        let mut whole = 0;
        while !self.eat(b')') {
            if whole != 0 {
                self.expect(b',')?;
            }
            let start = self.rest;
            let part = part_named(parts, self.word()).filter(|part| part.get(whole) == 0);
            whole |=
                part.ok_or_else(|| self.error(start, || "expected SRC0, SRC1, SRC2 or DST, each at most once"))?.mask();
        }
        Ok(Some(whole))
    }

    pub(super) fn attribute(&mut self, parts: &[Part]) -> Result<u32> {
        let start = self.rest;
        let mut names = self.word().splitn_str(2, ".");
        let mut whole = 0;
        for part in parts {
            let value = part.names.zip(names.next()).and_then(|(table, name)| self.set.value_of(table, name));
            whole = part
                .with(whole, value.ok_or_else(|| self.error(start, || "expected an attribute, attr0.x to attr32.w"))?);
        }
        Ok(whole)
    }

    /// Only names and decimal numbers joined by `|`. Anything else is an ordinary expression.
    pub(super) fn version(&mut self, parts: &[Part]) -> Option<u32> {
        let set = self.set;
        let bits = |name: &[u8]| {
            let named = parts.iter().find_map(|part| Some(part.with(0, set.value_of(part.names?, name)?)));
            let flag = || part_named(parts, name).filter(|part| part.names.is_none()).map(Part::mask);
            named.or_else(flag).or_else(|| name.to_str().ok().filter(|digits| !digits.starts_with('0'))?.parse().ok())
        };
        let padding = |bracket: u8| take_while(move |byte: u8| byte == bracket || byte.is_ascii_whitespace());
        let term = delimited(padding(b'('), take_while1(gcnkit_syntax::is_name_byte).map_opt(bits), padding(b')'));
        let terms = self.attempt(all_consuming(separated_list1(char('|'), term)))?;
        Some(terms.iter().fold(0, |whole, bits| whole | bits))
    }
}

impl Writer<'_> {
    pub(super) fn index_mode(&mut self, parts: &[Part], value: u32) {
        let enabled = parts.iter().filter(|part| part.get(value) != 0);
        self.call("gpr_idx", |writer| writer.separated(",", enabled, |writer, part| writer.text(part.name.as_bytes())));
    }

    pub(super) fn attribute(&mut self, parts: &[Part], value: u32) {
        let named = parts.iter().filter_map(|part| Some((part.names?, part.get(value))));
        self.separated(".", named, |writer, (table, value)| writer.name_or_number(table, value));
    }

    pub(super) fn version(&mut self, parts: &[Part], value: u32) {
        let Some((version, flags)) = parts.split_first() else { return self.hex(value.into()) };
        let (Some(table), 0) = (version.names, value & !mask(parts)) else { return self.hex(value.into()) };
        let flags = flags.iter().filter(|flag| flag.get(value) != 0);
        // As LLVM prints the expression, with each step in brackets.
        (1..flags.clone().count()).for_each(|_| self.text("("));
        self.name_or_number(table, version.get(value));
        for (index, flag) in flags.enumerate() {
            self.text(if index == 0 { "|" } else { ")|" });
            self.text(flag.name.as_bytes());
        }
    }
}
