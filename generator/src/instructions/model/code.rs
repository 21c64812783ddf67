// What the codes of operands mean in one set.

/// The longest tuple that any instruction takes.
pub const MAX_TUPLE: u8 = 32;

/// VCC is a pair of registers, whatever the wave size.
pub const VCC_SIZE: u16 = 2;

/// All that can keep a code from being an operand, as bits of a set. The lowest are the [`classes`].
///
/// Each code has some of them, and each operand refuses some, so one test makes every check of a register.
pub mod traits {
    /// The class of a code that means nothing.
    pub const NO_CLASS: u64 = 1 << 15;

    pub const ODD_VECTOR: u64 = 1 << 16;
    /// An odd code of a register with a name, such as `vcc_hi`.
    pub const ODD_NAMED: u64 = 1 << 17;
    pub const ODD_SCALAR: u64 = 1 << 18;
    pub const LAST_SCALAR_OF_FOUR: u64 = 1 << 19;
    pub const NOT_FIRST_SCALAR_OF_FOUR: u64 = 1 << 20;
    pub const ALIGNMENTS: u64 = 0x1f << 16;

    /// Neither an inline integer nor registers that have the operand's size.
    pub const NOT_BARE: u64 = 1 << 21;

    /// No tuple of `count` registers starts at the code. No code has this trait for a count of zero.
    #[inline(always)]
    pub const fn no_room(count: u8) -> u64 {
        1 << 31 << if count < super::MAX_TUPLE { count } else { super::MAX_TUPLE }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct Code {
    /// A set of [`traits`].
    pub traits: u64,
    /// Its number within its file. For a register with a name, see [`Self::NAMED_STEP`].
    pub number: u16,
    /// One of [`files`].
    pub file: u16,
    pub unused: u32,
}

impl Code {
    /// The number of a register with a name grows by this as its code falls from 256, so that the highest end of any
    /// tuples tells their lowest code.
    pub const NAMED_STEP: u16 = 2 * MAX_TUPLE as u16;

    /// One of [`classes`], or zero if it means nothing.
    #[inline(always)]
    pub fn class(&self) -> u16 {
        self.traits as u16 & !(traits::NO_CLASS as u16)
    }
}

pub mod files {
    pub const SGPRS: u16 = 0;
    pub const VGPRS: u16 = 1;
    pub const AGPRS: u16 = 2;
    pub const NAMED: u16 = 3;
    pub const OTHERS: u16 = 4;
    /// Rounded up, so that an index needs no check.
    pub const COUNT: usize = 8;
}

/// All about the codes of one or more sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct Codes {
    pub meanings: [Code; codes::COUNT],
    /// The slots of [`SpellingKey`].
    pub by_spelling: [u64; SPELLING_SLOTS],
    /// Not zero in the [`name_slot`] of each register that has a name on some GPU.
    pub name_filter: [u8; NAME_SLOTS],
    /// For each size and each code, the packed text of a listing, with [`SEPARATOR`] ahead of it.
    pub spellings: [[u32; codes::COUNT]; MAX_TUPLE as usize + 1],
}

/// What comes ahead of each spelling of a code, so that a listing copies both at once.
pub const SEPARATOR: &str = ", ";

const SLOT_BITS: u32 = 12;
pub const SPELLING_SLOTS: usize = 1 << SLOT_BITS;

/// What a short spelling, such as `v7`, `vcc` or `-1`, stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelled {
    pub code: u16,
    /// 1, 2, or 3 for an integer, which suits any size.
    pub size: u8,
}

impl Spelled {
    pub const ANY_SIZE: u8 = 3;
}

/// A hash that differs for each spelling. Its top bits choose a slot, which holds the others beside the meaning.
#[derive(Clone, Copy)]
pub struct SpellingKey(u64);

impl SpellingKey {
    const CODE_BITS: u32 = codes::COUNT.ilog2();

    /// The factor is odd, and leaves few of the usual spellings without a slot.
    #[inline(always)]
    pub fn of(spelling: u64) -> Self {
        Self(spelling.wrapping_mul(0x66e8_8aed_9aa8_25c7))
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        (self.0 >> (u64::BITS - SLOT_BITS)) as usize
    }

    pub fn entry(self, spelled: Spelled) -> u64 {
        self.0 << SLOT_BITS | u64::from(spelled.size) << Self::CODE_BITS | u64::from(spelled.code)
    }

    /// An empty slot is zero, which has no size.
    #[inline(always)]
    pub fn open(self, entry: u64) -> Option<Spelled> {
        let meaning = entry ^ self.0 << SLOT_BITS;
        let (code, size) = ((meaning % codes::COUNT as u64) as u16, meaning >> Self::CODE_BITS);
        (1..=3).contains(&size).then_some(Spelled { code, size: size as u8 })
    }
}

pub const NAME_SLOTS: usize = 1024;

/// A hash that is the same in any letter case, and tells most symbols from the names of registers.
#[inline(always)]
pub fn name_slot(name: &[u8]) -> usize {
    let letter = |byte: Option<&u8>| byte.map_or(0, |byte| usize::from(byte | 0x20));
    (letter(name.first()) + 29 * letter(name.last()) + 113 * name.len()) % NAME_SLOTS
}

impl OperandSpec {
    /// The [`traits`] that the code of `count` registers must not have, other than classes.
    #[inline]
    pub fn refused_places(&self, count: u8) -> u64 {
        let vector = if count >= self.alignment as u8 { traits::ODD_VECTOR } else { 0 };
        let scalar = match (count, self.scalar_pairs) {
            (0 | 1, _) => 0,
            (2, ScalarPairs::AtAny) => traits::ODD_NAMED,
            (2, ScalarPairs::WithinFour) => traits::ODD_NAMED | traits::LAST_SCALAR_OF_FOUR,
            (2, ScalarPairs::AtEven) => traits::ODD_NAMED | traits::ODD_SCALAR,
            _ => traits::ODD_NAMED | traits::NOT_FIRST_SCALAR_OF_FOUR,
        };
        vector | scalar | traits::no_room(count)
    }
}

/// The fewest registers of a set of sizes. Where no size is allowed the instruction is inexact, and any will do.
#[inline(always)]
pub fn least_size(sizes: u64) -> u8 {
    (sizes | 1 << MAX_TUPLE).trailing_zeros() as u8
}
