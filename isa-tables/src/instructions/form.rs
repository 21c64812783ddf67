//! The parts of a form.

use super::{
    Code, Codes, Form, Group, Layout, Mnemonic, Modifier, OperandSpec, Part, Rule, Span, Spelling, Suffix, Syntax,
    Words, arrays,
};

impl Form {
    #[inline]
    pub fn mnemonic(&self) -> Mnemonic {
        Mnemonic(self.mnemonic)
    }

    /// The one that listings show.
    #[inline]
    pub fn suffix(&self) -> Suffix {
        Suffix(self.suffix)
    }

    #[inline]
    pub fn layout(&self) -> &'static Layout {
        &arrays::LAYOUTS[usize::from(self.layout)]
    }

    #[inline]
    pub fn is_in(&self, group: Group) -> bool {
        arrays::GROUP_SETS[usize::from(self.groups)] >> group.0 & 1 != 0
    }

    /// Its words before any operand or modifier is put in.
    #[inline(always)]
    pub fn template(&self) -> Words {
        let layout = self.layout();
        let mut words = layout.template;
        layout.opcode.set(&mut words, self.opcode.into());
        words
    }
}

impl Layout {
    #[inline]
    pub fn operands(
        &self,
    ) -> impl ExactSizeIterator<Item = &'static OperandSpec> + DoubleEndedIterator + Clone + use<> {
        self.operands.of(&arrays::SHORTS).iter().map(|&index| &arrays::OPERANDS[usize::from(index)])
    }

    #[inline]
    pub fn literal_takers(&self) -> impl Iterator<Item = &'static OperandSpec> + use<> {
        self.literal_takers.of(&arrays::SHORTS).iter().map(|&index| &arrays::OPERANDS[usize::from(index)])
    }

    /// In the order of a listing.
    #[inline]
    pub fn modifiers(&self) -> impl ExactSizeIterator<Item = &'static Modifier> + Clone + use<> {
        self.modifiers.of(&arrays::SHORTS).iter().map(|&index| &arrays::MODIFIERS[usize::from(index)])
    }

    #[inline]
    pub fn rules(&self) -> &'static [Rule] {
        self.rules.of(&arrays::RULES)
    }

    #[inline]
    pub fn allows(&self, suffix: Suffix) -> bool {
        self.suffixes >> suffix.0 & 1 != 0
    }

    /// Those that a source may write.
    pub fn suffixes(&self) -> impl Iterator<Item = Suffix> {
        (0..arrays::SUFFIXES.len() as u8).map(Suffix).filter(|suffix| self.allows(*suffix))
    }

    /// Whether the words have the bits that tell this layout.
    #[inline(always)]
    pub fn matches(&self, words: &Words) -> bool {
        (0..words.len()).fold(0, |wrong, at| wrong | (words[at] & self.identity_mask[at]) ^ self.identity[at]) == 0
    }
}

impl OperandSpec {
    /// What a code means, if this operand can be bare with it.
    #[inline(always)]
    pub fn bare<'c>(&self, codes: &'c Codes, code: u16) -> Option<&'c Code> {
        codes.get(code).filter(|meaning| meaning.traits & self.refused == 0)
    }

    /// The register counts that the other fields allow, as a set.
    #[inline]
    pub fn sizes_in(&self, words: &Words) -> u64 {
        self.sizes_by.as_ref().map_or(self.sizes, |lookup| lookup.get(words))
    }
}

impl Modifier {
    #[inline]
    pub fn spellings(&self) -> &'static [Spelling] {
        self.spellings.of(&arrays::SPELLINGS)
    }
}

impl Spelling {
    /// Whether some instruction has a flag with this keyword.
    pub fn is_flag(keyword: &[u8]) -> bool {
        super::FLAG_KEYWORDS.contains_key(keyword)
    }

    #[inline]
    pub fn sets_flag(&self) -> bool {
        matches!(self.syntax, Syntax::Flag(1))
    }
}

impl Part {
    #[inline]
    pub fn all(parts: Span) -> &'static [Self] {
        parts.of(&arrays::PARTS)
    }

    /// This part of a whole value.
    #[inline]
    pub fn get(&self, whole: u32) -> u32 {
        self.field.get(&[whole, 0, 0, 0, 0])
    }

    /// The whole value with this part replaced.
    #[inline]
    pub fn with(&self, whole: u32, value: u32) -> u32 {
        let mut words = [whole, 0, 0, 0, 0];
        self.field.set(&mut words, value);
        words[0]
    }

    /// The bits of the whole value that it occupies.
    #[inline]
    pub fn mask(&self) -> u32 {
        self.with(0, u32::MAX)
    }
}
