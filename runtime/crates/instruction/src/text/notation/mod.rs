//! Values that are written by their parts. All but attributes can also be a plain number.

mod buffer_format;
mod counters;
mod hardware_register;
mod message;
mod small;
mod structure;
mod swizzle;

use gcnkit_isa::instructions::{Notation, Part};

use super::reader::{Reader, Result};
use super::writer::Writer;

impl Reader<'_, '_> {
    pub fn notation(&mut self, notation: Notation, parts: &[Part], max: u32) -> Result<u32> {
        let start = self.rest;
        let value = match notation {
            Notation::Counters => self.counters(parts)?,
            Notation::Delays => self.delays(parts)?,
            Notation::Structure => self.structure(parts)?,
            Notation::HardwareRegister => self.hardware_register(parts)?,
            Notation::Message => self.message(parts)?,
            Notation::IndexMode => self.index_mode(parts)?,
            Notation::Version => self.version(parts),
            Notation::Attribute => Some(self.attribute(parts)?),
            Notation::Swizzle => self.swizzle(parts)?,
            Notation::BufferFormat => self.buffer_format(parts)?,
        };
        match value {
            Some(value) if value <= max => Ok(value),
            Some(_) => Err(self.error(start, || "this instruction has no room for this value")),
            // Masks of counters are often written as the complement of the bits to clear.
            None if notation == Notation::Counters => Ok(self.integer(-i64::from(max) - 1, max.into())? as u32 & max),
            None => self.up_to(max),
        }
    }
}

impl Writer<'_> {
    pub fn notation(&mut self, notation: Notation, parts: &[Part], value: u32) {
        match notation {
            Notation::Counters => self.counters(parts, value, " "),
            Notation::Delays => self.delays(parts, value),
            Notation::Structure => self.structure(parts, value),
            Notation::HardwareRegister => self.hardware_register(parts, value),
            Notation::Message => self.message(parts, value),
            Notation::IndexMode => self.index_mode(parts, value),
            Notation::Version => self.version(parts, value),
            Notation::Attribute => self.attribute(parts, value),
            Notation::Swizzle => self.swizzle(parts, value),
            Notation::BufferFormat => self.buffer_format(parts, value),
        }
    }
}

/// The bits of all parts together.
#[inline]
pub fn mask(parts: &[Part]) -> u32 {
    parts.iter().fold(0, |mask, part| mask | part.mask())
}

fn part_named<'p>(parts: &'p [Part], name: &[u8]) -> Option<&'p Part> {
    parts.iter().find(|part| part.name.as_bytes() == name)
}
