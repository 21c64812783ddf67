// Where values lie in the words of an instruction.

/// Room for the longest instruction.
pub type Words = [u32; 5];

/// The first two words as one number.
#[inline(always)]
pub fn leading(words: &Words) -> u64 {
    u64::from(words[1]) << u32::BITS | u64::from(words[0])
}

/// Asks whether some bits of the first two words have given values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Probe {
    pub mask: u64,
    pub bits: u64,
}

impl Probe {
    pub const ALWAYS: Self = Self { mask: 0, bits: 0 };
    pub const NEVER: Self = Self { mask: 0, bits: 1 };

    #[inline(always)]
    pub fn hits(&self, leading: u64) -> bool {
        leading & self.mask == self.bits
    }
}

/// Some bits of one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Zero for a piece that is absent.
    pub mask: u32,
    pub word: u8,
    /// How far the value is rotated to the left on its way into the word.
    pub turn: u8,
}

impl Piece {
    #[inline]
    pub fn exists(self) -> bool {
        self.mask != 0
    }

    #[inline]
    pub fn is_set(self, words: &Words) -> bool {
        words[usize::from(self.word)] & self.mask != 0
    }

    /// This piece's part of the value.
    #[inline]
    pub fn get(self, words: &Words) -> u32 {
        (words[usize::from(self.word)] & self.mask).rotate_right(self.turn.into())
    }

    #[inline]
    pub fn set(self, words: &mut Words, value: u32) {
        let word = &mut words[usize::from(self.word)];
        *word = *word & !self.mask | self.place(value);
    }

    /// This piece's part of `value`, in its place in the word.
    #[inline]
    pub fn place(self, value: u32) -> u32 {
        value.rotate_left(self.turn.into()) & self.mask
    }
}

/// A value that lies in up to three pieces. The same description serves encoding and decoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    pub pieces: [Piece; 3],
    /// The bits of a value that have a place.
    pub holds: u32,
}

impl Field {
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        self.pieces.iter().copied().take_while(|piece| piece.exists())
    }

    /// Few fields have more than one piece.
    #[inline(always)]
    pub fn is_split(&self) -> bool {
        self.pieces[1].exists()
    }

    #[inline(always)]
    pub fn get(&self, words: &Words) -> u32 {
        let [first, second, third] = &self.pieces;
        first.get(words) | if self.is_split() { second.get(words) | third.get(words) } else { 0 }
    }

    #[inline(always)]
    pub fn set(&self, words: &mut Words, value: u32) {
        let [first, second, third] = &self.pieces;
        first.set(words, value);
        if self.is_split() {
            second.set(words, value);
            third.set(words, value);
        }
    }

    /// The bits that the field occupies.
    pub fn mask(&self) -> Words {
        let mut words = Words::default();
        self.set(&mut words, u32::MAX);
        words
    }

    /// The number of bits in a value.
    #[inline]
    pub fn width(&self) -> u32 {
        u32::BITS - self.holds.leading_zeros()
    }
}

/// A run of one of the generated arrays: its start and its length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Span(pub u32, pub u32);

impl Span {
    #[inline]
    pub fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.0 as usize..self.0 as usize + self.1 as usize]
    }

    /// The form that the dense look-up arrays hold.
    pub fn pack(self) -> u32 {
        assert!(self.0 < 1 << 24 && self.1 < 1 << 8, "the tables have outgrown packed spans");
        self.0 << 8 | self.1
    }

    #[inline]
    pub fn unpack(packed: u32) -> Self {
        Self(packed >> 8, packed & 0xff)
    }
}

/// At least this many bytes of the generated string follow the start of any [`Text`].
pub const TEXT_BLOCK: usize = 32;

/// In the generated string, blanks follow a shorter mnemonic up to this length.
pub const PADDED_LENGTH: usize = 15;

/// A run of the one generated string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Text(pub u32, pub u32);

/// What the value of a field stands for, such as the register counts that it allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Lookup {
    pub by: Field,
    pub values: Span,
}
