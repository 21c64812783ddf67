//! Lines that between them show everything that a form allows, each with the words that it should give.

use gcnkit_instruction::{Instruction, Sample, llvm};
use gcnkit_isa::instructions::{
    Form, InstructionSet, Issue, NumberType, OperandKind, OperandSpec, Shown, Spelling, Syntax, classes, codes,
};

use crate::llvm::Mode;

/// Leaves out the last image dimension, for which LLVM lacks the register sizes of most sampling instructions.
const FIRST_VALUES: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub mode: Mode,
    pub line: String,
    pub words: Vec<u32>,
    /// An integer in the line that should become an inline constant, after the number of its operand.
    pub constant: Option<(usize, u64)>,
    /// It differs from the plain instruction in a modifier, and not in an operand.
    pub sets_modifier: bool,
}

/// Whether `words` have no bit that `expected` lack.
pub fn lacks_bits(words: &[u32], expected: &[u32]) -> bool {
    words.len() == expected.len() && words.iter().zip(expected).all(|(word, all)| word & !all == 0)
}

/// The first of the modes in which a form exists.
pub fn mode_of(form: &Form, modes: &[Mode]) -> Option<Mode> {
    modes.iter().copied().find(|candidate| candidate.has(form))
}

/// The text of an instruction in which `form` is called `name`.
pub fn text(instruction: &Instruction, form: &Form, name: &str) -> String {
    let mut bytes = Vec::new();
    llvm::print(instruction, None, &mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let start = if form.layout().issue == Issue::Second { text.find(":: ").map_or(0, |at| at + 3) } else { 0 };
    format!("{}{name}{}", &text[..start], &text[start + form.mnemonic().as_str().len()..])
}

/// One code of each class that an operand may take.
fn codes_of_each_class(set: &InstructionSet) -> impl Iterator<Item = u16> {
    const EVEN: u16 = 40;
    const HIGH: u16 = 200;
    let scalar = [classes::M0, classes::EXEC_LO, classes::NULL, classes::STATUS, classes::LITERAL];
    let scalar = scalar.into_iter().filter_map(|class| (0..codes::VECTOR).rfind(|code| set.class(*code) == class));
    let vgprs = [EVEN + 1, HIGH].map(|number| codes::VECTOR | number);
    scalar.chain([set.inline_integers.first_code, EVEN, codes::VECTOR | codes::ACCUMULATOR | HIGH]).chain(vgprs)
}

/// The plain instruction with one operand changed, or none.
fn operand_variations(set: &InstructionSet, form: &Form, plain: Sample) -> Vec<Sample> {
    let changed = |change: &dyn Fn(&mut Sample)| {
        let mut sample = plain;
        change(&mut sample);
        sample
    };
    let mut all = vec![plain];
    for spec in form.layout().operands() {
        match &spec.kind {
            OperandKind::Immediate(syntax) => {
                all.extend(plain.values(syntax, &spec.field).into_iter().map(|value| plain.with(&spec.field, value)));
            }
            _ => all.extend(codes_of_each_class(set).map(|code| changed(&|sample| sample.put_code(spec, code)))),
        }
        let flags = [spec.neg, spec.abs, spec.sext, spec.high].into_iter().filter(|flag| flag.exists());
        all.extend(flags.map(|flag| changed(&|sample| sample.put_flag(flag, true))));
    }
    all
}

/// The plain instruction with one modifier changed.
fn modifier_variations(form: &Form, plain: Sample) -> Vec<Sample> {
    let mut all = Vec::new();
    for modifier in form.layout().modifiers() {
        let count = if modifier.spellings().len() == 1 { FIRST_VALUES } else { usize::MAX };
        let mut values: Vec<_> = plain.modifier_values(modifier).into_iter().take(count).collect();
        // A listing does not show the default, so that value alone would not tell whether LLVM has the modifier.
        if modifier.shown == Shown::UnlessDefault && values == [modifier.default] {
            values.push(modifier.default + 1);
        }
        all.extend(values.into_iter().map(|value| plain.with(&modifier.field, value)));
    }
    all
}

/// Integers that are an inline constant to an operand, each with the constant's code and its text.
fn inline_patterns(set: &InstructionSet, spec: &OperandSpec) -> Vec<(u64, u16, &'static str)> {
    let one = set.inline_floats().iter().find(|float| float.text.as_str() == "1.0");
    let (Some(one), Some(minus_one)) = (one, set.inline_integers.code_of(-1)) else { return Vec::new() };
    // Sixteen ones are -1 to a 16-bit operand, but not to a packed one.
    let short = u16::MAX.into();
    let (ones, minus_ones): (&[u64], &[u64]) = match spec.number {
        _ if spec.takes & classes::INLINE == 0 => (&[], &[]),
        NumberType::I16 => (&[], &[]),
        NumberType::F16 => (&[one.f16.into()], &[short]),
        NumberType::Bf16 => (&[one.bf16.into()], &[short]),
        NumberType::PackedF16 => (&[one.f16.into()], &[]),
        NumberType::PackedBf16 => (&[one.bf16.into()], &[]),
        NumberType::SplatF16 => (&[u64::from(one.f16) * 0x1_0001], &[]),
        NumberType::B32 => (&[one.f32.into()], &[]),
        NumberType::F64 if spec.takes & classes::LITERAL != 0 => (&[one.f64, one.f64 >> 32], &[]),
        NumberType::B64 | NumberType::F64 => (&[one.f64], &[]),
    };
    let ones = ones.iter().map(|bits| (*bits, one.code, " 1.0"));
    ones.chain(minus_ones.iter().map(|bits| (*bits, minus_one, " -1"))).collect()
}

/// A form under a name, with its plain instruction.
pub struct Subject<'n> {
    pub set: &'static InstructionSet,
    pub form: &'static Form,
    pub name: &'n str,
    pub mode: Mode,
    pub plain: Sample,
}

impl Subject<'_> {
    /// A form may need a name beyond the [`FIRST_VALUES`] even in its plain instruction.
    fn has_late_name(&self, instruction: &Instruction) -> bool {
        instruction.shown_modifiers(self.form).any(|shown| {
            matches!(shown.modifier.spellings(), [Spelling { syntax: Syntax::Names { .. }, .. }])
                && !self.plain.modifier_values(shown.modifier).iter().take(FIRST_VALUES).any(|it| *it == shown.value)
        })
    }

    fn probe(&self, sample: Sample) -> Option<Probe> {
        let instruction = sample.instruction().filter(|instruction| !self.has_late_name(instruction))?;
        let line = text(&instruction, self.form, self.name);
        Some(Probe { mode: self.mode, line, words: instruction.words().to_vec(), constant: None, sets_modifier: false })
    }

    /// The plain instruction in the other wave size, if the GPU and the form have that.
    pub fn get_other_wave_probe(&self, modes: &[Mode]) -> Option<Probe> {
        let mode = Mode { wave32: !self.mode.wave32, ..self.mode };
        self.probe(self.plain)
            .filter(|_| modes.contains(&mode) && mode.has(self.form))
            .map(|probe| Probe { mode, ..probe })
    }

    /// Each class of operand, source modifier and modifier that the form allows.
    pub fn operand_probes(&self) -> impl Iterator<Item = Probe> {
        let probes = |samples: Vec<Sample>| samples.into_iter().filter_map(|sample| self.probe(sample));
        let modifiers = probes(modifier_variations(self.form, self.plain));
        probes(operand_variations(self.set, self.form, self.plain))
            .chain(modifiers.map(|probe| Probe { sets_modifier: true, ..probe }))
    }

    /// The bits of inline constants, which tell an operand's type where nothing else does.
    pub fn type_probes(&self) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (index, spec) in self.form.layout().operands().enumerate() {
            for (bits, code, shown) in inline_patterns(self.set, spec) {
                let mut sample = self.plain;
                sample.put_code(spec, code);
                probes.extend(self.probe(sample).map(|probe| Probe {
                    line: probe.line.replacen(shown, &format!(" {bits:#x}"), 1),
                    constant: Some((index, bits)),
                    ..probe
                }));
            }
        }
        probes
    }
}
