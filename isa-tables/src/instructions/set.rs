//! Look-ups in one instruction set.

use std::slice;

use super::{
    Candidate, Code, Form, Guess, GuessRow, InlineFloat, InstructionSet, Mnemonic, Name, NameTable, NamedRegister,
    OpcodeSpace, PREFIXES, Span, Text, Words, arrays, name_slot, prefix_of,
};

/// One entry of a dense array of spans.
#[inline(always)]
fn packed(array: Span, index: u32) -> Span {
    debug_assert!(index < array.1);
    Span::unpack(arrays::LONGS[(array.0 + index) as usize])
}

impl InstructionSet {
    /// Each set comes after its base, and is as the oldest LLVM has it.
    pub fn all() -> &'static [Self] {
        // Their variants in CLRX's dialect follow, and then their revisions.
        &arrays::SETS[..arrays::ORIGINAL_SET_COUNT]
    }

    /// This set, and what each later release of LLVM that changes it makes of it.
    pub fn revisions(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(Some(self), |set| Some(&arrays::SETS[usize::from(set.next_revision?)]))
    }

    /// The same set as a later release of LLVM has it.
    pub fn for_llvm(&'static self, version: u8) -> &'static Self {
        self.revisions().take_while(|set| set.llvm_version <= version).last().unwrap_or(self)
    }

    /// The same instructions, with the forms and names of CLRX's dialect.
    #[inline]
    pub fn for_clrx(&self) -> &'static Self {
        &arrays::SETS[usize::from(self.clrx)]
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        super::SET_INDICES.get(name.as_bytes()).map(|&index| &arrays::SETS[usize::from(index)])
    }

    /// As the same release of LLVM has it.
    pub fn base(&self) -> Option<&'static Self> {
        Some(Self::named(self.base?.as_str())?.for_llvm(self.llvm_version))
    }

    /// The same set as the release before the one that made this revision has it.
    pub fn previous_revision(&self) -> Option<&'static Self> {
        Self::named(self.name.as_str())?.revisions().take_while(|set| set.llvm_version < self.llvm_version).last()
    }

    /// The forms of a mnemonic or alias in all modes, shortest first.
    #[inline]
    pub fn forms(&self, mnemonic: Mnemonic) -> &'static [Form] {
        packed(self.by_mnemonic, mnemonic.0.into()).of(&arrays::FORMS)
    }

    /// The set's own mnemonics, without aliases, in no order.
    pub fn mnemonics(&self) -> impl Iterator<Item = Mnemonic> {
        Mnemonic::all().filter(|name| self.forms(*name).first().is_some_and(|form| form.mnemonic() == *name))
    }

    /// The forms in all modes that the words can be, most likely first. `second` asks for the second half of a pair.
    #[inline(always)]
    pub fn forms_matching<'w>(&self, words: &'w Words, second: bool) -> Matching<'w> {
        let prefix = (prefix_of(words[0]) + usize::from(second) * PREFIXES) as u32;
        Matching { words, spaces: packed(self.by_prefix, prefix).of(&arrays::OPCODE_SPACES).iter(), numbers: [].iter() }
    }

    #[inline(always)]
    fn guess_rows(&self) -> &'static [GuessRow; PREFIXES] {
        Span(self.guesses.0, PREFIXES as u32).of(&arrays::GUESS_ROWS).try_into().expect("the span has this length")
    }

    /// The first of [`Self::forms_matching`] in its own modes, where the [`leading`](super::leading) words tell that.
    #[inline(always)]
    pub fn usual_form(&self, leading: u64) -> Option<Match> {
        let guess = self.guess_rows()[prefix_of(leading as u32)].guess(leading as u32);
        let signs = &arrays::SIGNS[usize::from(guess.signs)];
        (signs.identity.hits(leading) && !signs.rivals.hits(leading)).then(|| Match {
            form: &arrays::FORMS[guess.form as usize],
            length: guess.length,
            may_go_on: signs.sequel.iter().any(|probe| probe.hits(leading)),
        })
    }

    /// Tells whether a word can start an instruction that branches, uses the program counter or pads.
    #[inline(always)]
    pub fn landmark_test(&self) -> impl Fn(u32) -> bool + use<> {
        let rows = self.guess_rows();
        move |word| {
            let row = &rows[prefix_of(word)];
            row.landmark != 0 && row.guess(word).landmark != 0
        }
    }

    /// One of [`classes`](super::classes), or zero for a code that means nothing here.
    #[inline(always)]
    pub fn class(&self, code: u16) -> u16 {
        self.codes().get(code).map_or(0, Code::class)
    }

    #[inline]
    pub fn named_registers(&self) -> &'static [NamedRegister] {
        self.named_registers.of(&arrays::NAMED_REGISTERS)
    }

    /// It has no sizes if only other GPUs have it.
    #[inline]
    pub fn named_register(&self, written: &[u8]) -> Option<&'static NamedRegister> {
        let may_be_named = self.codes().name_filter[name_slot(written)] != 0;
        let candidates = if may_be_named { self.named_registers() } else { &[] };
        candidates.iter().find(|named| self.is_word(named.name, written))
    }

    /// The same, if this set has it.
    #[inline]
    pub fn own_register(&self, written: &[u8]) -> Option<&'static NamedRegister> {
        self.named_register(written).filter(|named| named.sizes != 0)
    }

    #[inline]
    pub fn inline_floats(&self) -> &'static [InlineFloat] {
        self.inline_floats.of(&arrays::INLINE_FLOATS)
    }

    #[inline]
    pub fn names(&self, table: NameTable) -> &'static [Name] {
        packed(self.name_tables, table.0.into()).of(&arrays::NAMES)
    }

    /// The name that listings show for a value.
    pub fn name_of(&self, table: NameTable, value: u32) -> Option<&'static [u8]> {
        self.names(table).iter().find(|name| name.value == value).map(|name| name.name.as_bytes())
    }

    pub fn value_of(&self, table: NameTable, name: &[u8]) -> Option<u32> {
        self.names(table).iter().find(|known| self.is_word(known.name, name)).map(|known| known.value)
    }

    #[inline]
    pub fn is_word(&self, known: Text, written: &[u8]) -> bool {
        if self.is_clrx { known.is_in_any_case(written) } else { known.is(written) }
    }

    /// Letter case is free in CLRX's dialect.
    #[inline]
    pub fn same_word(&self, known: &[u8], written: &[u8]) -> bool {
        if self.is_clrx { known.eq_ignore_ascii_case(written) } else { known == written }
    }
}

impl GuessRow {
    #[inline(always)]
    fn guess(&self, word: u32) -> &'static Guess {
        &arrays::GUESSES[(self.first + (word >> self.shift & u32::from(self.mask))) as usize]
    }
}

/// A form that some words can be.
#[derive(Clone, Copy)]
pub struct Match {
    pub form: &'static Form,
    /// In words, without a literal.
    pub length: u8,
    /// It may have a literal, or be the first half of a pair.
    pub may_go_on: bool,
}

/// The forms that some words can be.
#[derive(Clone)]
pub struct Matching<'w> {
    words: &'w Words,
    spaces: slice::Iter<'static, OpcodeSpace>,
    /// What is left of the latest space's forms.
    numbers: slice::Iter<'static, u32>,
}

impl Iterator for Matching<'_> {
    type Item = Match;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            for &number in &mut self.numbers {
                let form = &arrays::FORMS[number as usize];
                if form.layout().matches(self.words) {
                    return Some(Match { form, length: form.layout().length, may_go_on: true });
                }
            }
            let space = self.spaces.next()?;
            self.numbers = packed(space.forms, space.opcode.get(self.words)).of(&arrays::LONGS).iter();
        }
    }
}

impl NamedRegister {
    /// Zero for one that stands for any number of registers.
    #[inline]
    pub fn count(&self) -> u8 {
        if self.sizes.is_power_of_two() { self.sizes.trailing_zeros() as u8 } else { 0 }
    }
}

impl Candidate {
    pub fn all_of(set: &InstructionSet) -> impl Iterator<Item = &'static Self> {
        arrays::CANDIDATES.iter().filter(|candidate| candidate.set == set.name)
    }

    pub fn forms(&self) -> &'static [Form] {
        self.forms.of(&arrays::FORMS)
    }
}
