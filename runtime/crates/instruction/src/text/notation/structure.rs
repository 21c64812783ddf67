//! `{ export_ready: 1 }`.

use bstr::ByteSlice;
use gcnkit_isa::instructions::Part;

use super::{mask, part_named};
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

impl Reader<'_, '_> {
    pub(super) fn structure(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        if !self.eat(b'{') {
            return Ok(None);
        }
        let (mut whole, mut given) = (0, 0);
        while !self.eat(b'}') {
            if given != 0 {
                self.expect(b',')?;
            }
            let (start, name) = (self.rest, self.word());
            let Some(part) = part_named(parts, name).filter(|part| given & part.mask() == 0) else {
                let names = || parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(", ");
                return Err(
                    self.error(start, || format!("expected {}, at most once, not '{}'", names(), name.as_bstr()))
                );
            };
            self.expect(b':')?;
            whole = part.with(whole, self.up_to(part.field.holds)?);
            given |= part.mask();
        }
        Ok(Some(whole))
    }
}

impl Writer<'_> {
    pub(super) fn structure(&mut self, parts: &[Part], value: u32) {
        if value & !mask(parts) != 0 {
            return self.hex(value.into());
        }
        self.text("{ ");
        self.separated(", ", parts.iter(), |writer, part| {
            writer.text(part.name.as_bytes());
            writer.text(": ");
            writer.decimal(part.get(value));
        });
        self.text(" }");
    }
}
