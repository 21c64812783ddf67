//! Finds the end of a macro's or a repetition's body.

use super::Origin;
use crate::assembler::outline::Bracket;
use crate::assembler::source::Passage;
use crate::assembler::{Assembler, Reader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::assembler) enum Block {
    Macro,
    Repetition,
}

impl Block {
    #[inline]
    pub fn bracket(name: &[u8]) -> Option<Bracket> {
        Some(match name {
            b".macro" => Bracket::Opens(Self::Macro),
            b".endm" | b".endmacro" => Bracket::Closes(Self::Macro),
            b".rept" | b".rep" | b".irp" | b".irpc" | b".for" | b".while" => Bracket::Opens(Self::Repetition),
            b".endr" | b".endrept" => Bracket::Closes(Self::Repetition),
            _ => return None,
        })
    }
}

pub(super) struct Body<'t> {
    pub passage: Passage<'t>,
    pub origin: Origin,
    pub lines: u64,
}

impl Assembler<'_> {
    /// Reads up to the end of the block that has just been opened. Reports an error if there is no end.
    pub(super) fn body<'t>(&mut self, block: Block, reader: &mut Reader<'t>) -> Option<Body<'t>> {
        let (rest, origin) = (reader.rest(), self.origin(reader));
        let mut depth = 1_usize;
        while let Some((marker, line)) = self.next_marker(reader) {
            match marker.bracket {
                Bracket::Opens(kind) if kind == block => depth += 1,
                Bracket::Closes(kind) if kind == block => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                let lines = u64::from(line.location.line - origin.line);
                return Some(Body { passage: reader.cut_off(rest, marker.length), origin, lines });
            }
        }
        let message = if block == Block::Macro { "this macro has no .endm" } else { "this repetition has no .endr" };
        self.error(self.at, message);
        None
    }
}
