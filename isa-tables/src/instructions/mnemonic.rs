//! Mnemonics and their suffixes, across all instruction sets.

use phf_shared::ptrhash;

use super::{PADDED_LENGTH, Text, arrays, hash_mnemonic};

/// The name of an instruction on some GPU, without a suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mnemonic(pub(super) u16);

/// An ending such as `_e64` that asks for an encoding, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suffix(pub(super) u8);

impl Mnemonic {
    /// Finds a name in lower case.
    #[inline(always)]
    pub fn named(name: &[u8]) -> Option<Self> {
        let hash = hash_mnemonic(name, arrays::MNEMONIC_SEED);
        let (pilots, remap) = (&arrays::MNEMONIC_PILOTS, &arrays::MNEMONIC_REMAP);
        let index = ptrhash::get_index(arrays::MNEMONIC_SEED, hash, pilots, remap, arrays::MNEMONICS.len());
        arrays::MNEMONICS[index as usize].is(name).then_some(Self(index as u16))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..arrays::MNEMONICS.len() as u16).map(Self)
    }

    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        arrays::MNEMONICS[usize::from(self.0)].as_bytes()
    }

    #[inline]
    pub fn text(self) -> Text {
        arrays::MNEMONICS[usize::from(self.0)]
    }

    /// With blanks up to [`PADDED_LENGTH`].
    #[inline]
    pub fn padded(self) -> Text {
        let Text(start, length) = self.text();
        Text(start, length.max(PADDED_LENGTH as u32))
    }

    pub fn as_str(self) -> &'static str {
        arrays::MNEMONICS[usize::from(self.0)].as_str()
    }

    /// What other GPUs call this instruction.
    pub fn other_names(self) -> impl Iterator<Item = Self> {
        let families = arrays::RENAMINGS.iter().map(|span| span.of(&arrays::SHORTS));
        let names = families.filter(move |names| names.contains(&self.0)).flatten();
        names.map(|&number| Self(number)).filter(move |name| *name != self)
    }
}

impl Suffix {
    pub const NONE: Self = Self(0);

    /// Cuts the suffix from a name.
    #[inline(always)]
    pub fn split(name: &[u8]) -> (&[u8], Self) {
        for (index, suffix) in arrays::SUFFIXES.iter().enumerate().skip(1) {
            if let Some(stem) = name.strip_suffix(suffix.as_bytes()) {
                return (stem, Self(index as u8));
            }
        }
        (name, Self::NONE)
    }

    #[inline]
    pub fn text(self) -> Text {
        arrays::SUFFIX_TEXTS[usize::from(self.0)]
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        arrays::SUFFIXES[usize::from(self.0)]
    }
}
