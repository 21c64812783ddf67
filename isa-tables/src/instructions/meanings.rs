//! What the codes of operands mean in one set, and how they are spelled.

use super::{Code, Codes, InstructionSet, Span, Spelled, SpellingKey, Text, arrays};

impl InstructionSet {
    #[inline(always)]
    pub fn codes(&self) -> &'static Codes {
        &arrays::CODES[usize::from(self.codes)]
    }
}

impl Codes {
    #[inline(always)]
    pub fn get(&self, code: u16) -> Option<&Code> {
        self.meanings.get(usize::from(code))
    }

    /// How a listing shows an inline integer or `count` registers, with [`SEPARATOR`](super::SEPARATOR) ahead of it.
    #[inline(always)]
    pub fn listed(&self, code: u16, count: u8) -> Text {
        let Span(start, length) = Span::unpack(self.spellings[usize::from(count)][usize::from(code)]);
        Text(start, length)
    }

    /// What one of the usual short spellings stands for. It is given as its bytes and zeros.
    #[inline(always)]
    pub fn spelled(&self, spelling: u64) -> Option<Spelled> {
        let key = SpellingKey::of(spelling);
        key.open(self.by_spelling[key.slot()])
    }
}
