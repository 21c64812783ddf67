//! Debug information: the line table from `.file` and `.loc`, and call frames from `.cfi_*`.
//!
//! The encodings are llvm-mc's, so that objects compare equal. gimli's writers choose others.

mod frames;
mod line_program;
mod lines;
mod spills;

pub(super) use frames::directive as frame_directive;
use gimli::leb128::write::Leb128;

use super::{Assembler, Definition, Place, Result, SectionId, SectionRequest, Specifier};
use crate::instruction::Value;

/// Addresses advance in whole words.
const CODE_UNIT: u64 = 4;
const ADDRESS_SIZE: u8 = 8;

#[derive(Default)]
pub(super) struct Dwarf {
    pub lines: lines::LineTable,
    frames: frames::Frames,
}

/// A piece of a debug section, with the places that it refers to.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    /// The offset and size of a field, and its value.
    references: Vec<(usize, u8, Value)>,
}

impl Chunk {
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn unsigned(&mut self, number: u64) {
        self.put(Leb128::unsigned(number).bytes());
    }

    fn signed(&mut self, number: i64) {
        self.put(Leb128::signed(number).bytes());
    }

    fn string(&mut self, text: &[u8]) {
        self.put(text);
        self.put(&[0]);
    }

    fn reference(&mut self, value: Value, size: u8) {
        self.references.push((self.bytes.len(), size, value));
        self.bytes.resize(self.bytes.len() + usize::from(size), 0);
    }

    /// Leaves room for a length of 32 bits, and returns where what it measures starts.
    fn start_length(&mut self) -> usize {
        self.put(&[0; 4]);
        self.bytes.len()
    }

    fn end_length(&mut self, start: usize) {
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}

impl Assembler<'_> {
    pub(super) fn write_debug_sections(&mut self) {
        if let Err(error) = self.write_frames().and_then(|()| self.write_line_table()) {
            self.error(self.at, error.message);
        }
    }

    fn debug_section(&mut self, name: &[u8]) -> SectionId {
        self.sections.find_or_add(SectionRequest::named(name).section)
    }

    fn address_of(&mut self, place: Place) -> Value {
        let symbol = self.symbols.anonymous(b"");
        self.symbols[symbol].definition = Definition::Place(place);
        self.symbols[symbol].kind = gcnkit_formats::elf::abi::STT_SECTION;
        self.symbol_value(symbol, Specifier::None)
    }

    fn emit_chunk(&mut self, section: SectionId, chunk: Chunk) -> Result {
        self.in_section(section, |asm| {
            let mut done = 0;
            for (offset, size, value) in chunk.references {
                asm.emit(&chunk.bytes[done..offset])?;
                asm.emit_value(value, size)?;
                done = offset + usize::from(size);
            }
            asm.emit(&chunk.bytes[done..])
        })
    }
}
