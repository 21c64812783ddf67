//! `hwreg(HW_REG_MODE, 0, 4)`, and `{id: 1, offset: 0, size: 4}`.

use gcnkit_isa::instructions::{NameTable, Part};

use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

impl Reader<'_, '_> {
    pub(super) fn hardware_register(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        let [id, offset, size] = parts else { return Ok(None) };
        // The field holds the size less one, and the default is the whole register.
        let mut whole = size.mask();
        let read = |reader: &mut Self, whole: u32, part: &Part| {
            let value = match part {
                _ if part == id => reader.name_or_number(NameTable::HARDWARE_REGISTER, id.field.holds)?,
                _ if part == size => reader.integer(1, i64::from(size.field.holds) + 1)? as u32 - 1,
                _ => reader.up_to(part.field.holds)?,
            };
            Result::Ok(part.with(whole, value))
        };
        if self.eat_call(b"hwreg") {
            whole = read(self, whole, id)?;
            if self.eat(b',') {
                whole = read(self, whole, offset)?;
                self.expect(b',')?;
                whole = read(self, whole, size)?;
            }
            self.expect(b')')?;
        } else if self.eat(b'{') {
            loop {
                let start = self.rest;
                let part = super::part_named(parts, self.word())
                    .ok_or_else(|| self.error(start, || "expected id, offset or size"))?;
                self.expect(b':')?;
                whole = read(self, whole, part)?;
                if !self.eat(b',') {
                    break;
                }
            }
            self.expect(b'}')?;
        } else {
            return Ok(None);
        }
        Ok(Some(whole))
    }
}

impl Writer<'_> {
    pub(super) fn hardware_register(&mut self, parts: &[Part], value: u32) {
        let [id, offset, size] = parts else { return self.decimal(value) };
        self.call("hwreg", |writer| {
            writer.name_or_number(NameTable::HARDWARE_REGISTER, id.get(value));
            if value & !id.mask() != size.mask() {
                writer.text(", ");
                writer.separated(", ", [offset.get(value), size.get(value) + 1], Writer::decimal);
            }
        });
    }
}
