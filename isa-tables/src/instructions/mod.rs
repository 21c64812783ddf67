//! Instructions, their encodings and their operands.
//!
//! The types and their arrays are generated. The files beside this one add the ways to look things up.

mod form;
mod meanings;
mod mnemonic;
mod set;

pub use arrays::LLVM_VERSIONS;
pub use mnemonic::{Mnemonic, Suffix};
pub use set::{Match, Matching};

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

impl Text {
    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        Span(self.0, self.1).of(&arrays::TEXT_BYTES)
    }

    #[inline]
    pub fn length(self) -> usize {
        self.1 as usize
    }

    /// Without its first `count` bytes.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self(self.0 + count as u32, self.1 - count as u32)
    }

    /// Its first bytes and whatever follows them, for a copy of known size.
    #[inline]
    pub fn block(self) -> &'static [u8; TEXT_BLOCK] {
        Span(self.0, TEXT_BLOCK as u32).of(&arrays::TEXT_BYTES).try_into().expect("the span has this length")
    }

    /// The same as comparing its bytes, without a call for the usual lengths.
    #[inline(always)]
    pub fn is(self, word: &[u8]) -> bool {
        if self.length() != word.len() {
            return false;
        }
        let own = self.as_bytes();
        match word.len() {
            2..=4 => same_ends::<2>(own, word),
            5..=8 => same_ends::<4>(own, word),
            9..=16 => same_ends::<8>(own, word),
            _ => own == word,
        }
    }

    #[inline(always)]
    pub fn is_in_any_case(self, word: &[u8]) -> bool {
        let is_same = |(own, other): (&u8, &u8)| own == other || own ^ other == 0x20 && own.is_ascii_alphabetic();
        self.length() == word.len() && self.as_bytes().iter().zip(word).all(is_same)
    }

    pub fn as_str(self) -> &'static str {
        &arrays::TEXT[self.0 as usize..][..self.1 as usize]
    }
}

#[inline(always)]
fn same_ends<const SIZE: usize>(a: &[u8], b: &[u8]) -> bool {
    a.first_chunk::<SIZE>() == b.first_chunk() && a.last_chunk::<SIZE>() == b.last_chunk()
}

impl std::fmt::Display for Text {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Field {
    /// The lowest bits of the first word.
    pub const fn low_bits(count: u32) -> Self {
        let (holds, absent) = ((1 << count) - 1, Piece { mask: 0, word: 0, turn: 0 });
        Self { pieces: [Piece { mask: holds, ..absent }, absent, absent], holds }
    }
}

impl Lookup {
    #[inline]
    pub fn get(&self, words: &Words) -> u64 {
        self.values.of(&arrays::LOOKUPS)[self.by.get(words) as usize]
    }
}

impl Group {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..arrays::GROUP_NAMES.len() as u8).map(Self)
    }

    pub fn name(self) -> &'static str {
        arrays::GROUP_NAMES[usize::from(self.0)].as_str()
    }
}

impl NameTable {
    pub fn name(self) -> &'static str {
        arrays::TABLE_NAMES[usize::from(self.0)].as_str()
    }
}
