//! Makes example instructions from the tables alone, for the manual of a form and for checks of the tables.

use gcnkit_isa::instructions::{
    Field, Form, Group, InstructionSet, Issue, Modifier, OperandKind, OperandSpec, Piece, Shown, Syntax, Words,
    classes, codes,
};

use super::{Instruction, OperandValue};

/// The bits of an instruction, open to change. They may break its rules.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    set: &'static InstructionSet,
    form: &'static Form,
    partner: Option<&'static Form>,
    words: Words,
    pub literal: u64,
}

/// The next free register of each kind.
#[derive(Default)]
struct Free {
    vector: u16,
    scalar: u16,
}

impl Sample {
    /// An instruction of this form with registers in ascending order, and only the modifiers that it needs.
    /// Half of a dual-issue pair gets a move as its other half.
    pub fn plain(set: &'static InstructionSet, form: &'static Form) -> Option<Self> {
        /// More than there are register banks.
        const GAPS: u16 = 8;
        let (form, partner) = match form.layout().issue {
            Issue::Single => (form, None),
            Issue::First => (form, Some(move_beside(set, form, Issue::Second)?)),
            Issue::Second => (move_beside(set, form, Issue::First)?, Some(form)),
        };
        let mut samples = (0..GAPS).map(|gap| Self::filled(set, form, partner, gap));
        // With registers alone, the text of some forms means another form.
        samples
            .clone()
            .find_map(Self::repaired)
            .or_else(|| samples.find_map(|sample| sample.with_literal()?.repaired()))
    }

    fn with_literal(mut self) -> Option<Self> {
        self.put_code(self.form.layout().literal_takers().next()?, codes::LITERAL);
        Some(self)
    }

    fn filled(set: &'static InstructionSet, form: &'static Form, partner: Option<&'static Form>, gap: u16) -> Self {
        let mut words = form.template();
        words.iter_mut().zip(form.layout().identity).for_each(|(word, bits)| *word |= bits);
        let mut sample = Self { set, form, partner, words, literal: 0x1234 };
        let mut free = Free::default();
        for form in sample.forms() {
            sample.put(&form.layout().opcode, form.opcode.into());
            for spec in form.layout().operands() {
                sample.fill(form, spec, &mut free);
            }
            for modifier in form.layout().modifiers().filter(|modifier| modifier.shown == Shown::Required) {
                sample.put(&modifier.field, sample.modifier_values(modifier).first().copied().unwrap_or(0));
            }
            free.vector += gap;
        }
        sample
    }

    fn fill(&mut self, form: &Form, spec: &OperandSpec, free: &mut Free) {
        if let OperandKind::Immediate(syntax) = &spec.kind {
            return self.put(&spec.field, self.values(syntax, &spec.field).first().copied().unwrap_or(0));
        }
        let size = spec.sizes.checked_ilog2().unwrap_or(0).max(1) as u16;
        let take = |next: &mut u16, alignment: u16| {
            let first = next.next_multiple_of(alignment);
            *next = first + size;
            first
        };
        let spares_constant_bus = spec.takes & classes::INLINE != 0 && form.layout().constant_bus != 0;
        let code = if spec.takes & (classes::VGPR | classes::AGPR) != 0 {
            let file = if spec.takes & classes::VGPR == 0 { codes::VECTOR | codes::ACCUMULATOR } else { codes::VECTOR };
            Some(file | take(&mut free.vector, size.min(2)))
        } else if spec.takes & classes::SGPR != 0 && !spares_constant_bus {
            Some(take(&mut free.scalar, size.next_power_of_two().min(4)))
        } else {
            (0..codes::VECTOR).find(|code| {
                self.set.class(*code) & spec.takes & if spares_constant_bus { classes::INLINE } else { !0 } != 0
            })
        };
        code.into_iter().for_each(|code| self.put_code(spec, code));
    }

    /// Sets one modifier, or two, if the instruction is not valid without.
    fn repaired(self) -> Option<Self> {
        let changed = |sample: Self| {
            let settings = sample.form.layout().modifiers().flat_map(move |modifier| {
                sample.modifier_values(modifier).into_iter().map(move |value| (modifier, value))
            });
            settings.map(move |(modifier, value)| sample.with(&modifier.field, value))
        };
        let mut candidates = std::iter::once(self).chain(changed(self)).chain(changed(self).flat_map(changed));
        candidates.find(|sample| sample.instruction().is_some())
    }

    pub fn forms(&self) -> impl Iterator<Item = &'static Form> + use<> {
        std::iter::once(self.form).chain(self.partner)
    }

    /// Whether these words are a valid instruction of the same forms.
    pub fn can_be(&self, words: &[u32]) -> bool {
        let mut other = *self;
        let (own, literal) = words.split_at(words.len().min(self.form.layout().length.into()));
        other.words[..own.len()].copy_from_slice(own);
        other.literal = literal.iter().rev().fold(0, |value, word| value << 32 | u64::from(*word));
        self.forms().all(|form| form.layout().matches(&other.words))
            && other.instruction().is_some_and(|instruction| instruction.words() == words)
    }

    /// The instruction, if its text would assemble to these bits.
    pub fn instruction(&self) -> Option<Instruction> {
        let Self { set, form, partner, words, literal } = *self;
        let mut instruction =
            Instruction { set, form, layout: form.layout(), partner, words, length: form.layout().length };
        let end = usize::from(instruction.length);
        let literal_words = self
            .forms()
            .map(|form| super::decode::literal_words(instruction.set, form.layout(), &instruction.words))
            .max()
            .unwrap_or(0);
        let literal = [literal as u32, (literal >> 32) as u32];
        instruction
            .words
            .get_mut(end..end + usize::from(literal_words))?
            .copy_from_slice(&literal[..literal_words.into()]);
        instruction.length += literal_words;
        // An operand that other fields switch off has no register.
        for spec in self.forms().flat_map(|form| form.layout().operands()) {
            if spec.off.is_none() && instruction.operand(spec).value == OperandValue::Off {
                spec.field.set(&mut instruction.words, 0);
            }
        }
        instruction.is_exact().then_some(instruction)
    }

    pub fn put(&mut self, field: &Field, value: u32) {
        field.set(&mut self.words, value);
    }

    pub fn with(mut self, field: &Field, value: u32) -> Self {
        self.put(field, value);
        self
    }

    pub fn put_flag(&mut self, flag: Piece, set: bool) {
        let word = &mut self.words[usize::from(flag.word)];
        *word = if set { *word | flag.mask } else { *word & !flag.mask };
    }

    pub fn put_code(&mut self, spec: &OperandSpec, code: u16) {
        self.put(&spec.field, (code ^ spec.flip).into());
        self.put_flag(spec.present, true);
        if code >= codes::VECTOR {
            self.put_flag(spec.accumulator, code & codes::ACCUMULATOR != 0);
        }
    }

    /// Values that between them show each spelling of a modifier, and the ends of each range.
    pub fn modifier_values(&self, modifier: &Modifier) -> Vec<u32> {
        modifier.spellings().iter().flat_map(|spelling| self.values(&spelling.syntax, &modifier.field)).collect()
    }

    /// The same for one syntax, with the plainest first.
    pub fn values(&self, syntax: &Syntax, field: &Field) -> Vec<u32> {
        let values = match *syntax {
            Syntax::Flag(value) => vec![value],
            Syntax::Number { min, max, bias, .. } => [1.clamp(min, max), 3.clamp(min, max), min, max]
                .map(|number| (number + i64::from(bias)) as u32)
                .to_vec(),
            Syntax::Names { table, .. } => self.set.names(table).iter().map(|name| name.value).collect(),
            Syntax::List { bits, count, .. } => (0..count).map(|index| 1 << (bits * index)).chain([0]).collect(),
            Syntax::Branch => vec![1, u32::MAX],
            Syntax::Parts { .. } => vec![1],
        };
        values.into_iter().map(|value| value & field.holds).collect()
    }
}

fn move_beside(set: &InstructionSet, form: &Form, issue: Issue) -> Option<&'static Form> {
    let suits = |other: &&Form| other.layout().issue == issue && other.layout().identity == form.layout().identity;
    set.mnemonics().flat_map(|mnemonic| set.forms(mnemonic)).filter(suits).find(|other| other.is_in(Group::MOVES))
}
