//! An instruction's forms on one GPU: an example of each, its operands and modifiers, and where their bits lie.

use anyhow::{Result, bail};
use gcnkit::Target;
use gcnkit::instruction::{Classes, Keywords, Sample, Sizes, in_mode, llvm, unknown_mnemonic};
use gcnkit_isa::instructions::{
    Field, Form, Group, Halves, Layout, Mnemonic, OperandKind, OperandSpec, Piece, Role, Shown, Suffix, Syntax,
};

pub fn describe(target: &Target, name: &str) -> Result<Vec<String>> {
    let (stem, suffix) = Suffix::split(name.as_bytes());
    let all = Mnemonic::named(stem).map(|mnemonic| target.instruction_set.forms(mnemonic)).unwrap_or_default();
    let forms: Vec<_> = all.iter().filter(|form| in_mode(target, form) && form.layout().allows(suffix)).collect();
    let Some(first) = forms.first() else { bail!(unknown_mnemonic(target, stem, suffix)) };

    let mut lines = vec![format!("{} on {}", first.mnemonic().as_str(), target.gpu.name)];
    let groups: Vec<_> = Group::all().filter(|group| first.is_in(*group)).map(Group::name).collect();
    lines.extend((!groups.is_empty()).then(|| format!("Groups: {}", groups.join(", "))));
    for form in forms {
        lines.push(format!("\n{}, opcode {} ({:#x})", form.layout().encoding, form.opcode, form.opcode));
        lines.extend(example(target, form));
        let mut parts = parts(form.layout());
        parts.sort_by_key(|part| part.lowest_bit);
        lines.extend(
            parts
                .iter()
                .map(|part| format!("    {:<18} {:<16} {}", part.place, part.name, part.meaning).trim_end().to_owned()),
        );
    }
    Ok(lines)
}

fn example(target: &Target, form: &'static Form) -> Option<String> {
    let instruction = Sample::plain(target.instruction_set, form)?.instruction()?;
    let mut text = Vec::new();
    llvm::print(&instruction, None, &mut text);
    let words: Vec<_> = instruction.words().iter().map(|word| format!("{word:08x}")).collect();
    Some(format!("  {}  ; {}", String::from_utf8_lossy(&text), words.join(" ")))
}

/// A row of the bit layout.
struct Part {
    lowest_bit: u32,
    place: String,
    name: String,
    meaning: String,
}

impl Part {
    fn new(pieces: impl Iterator<Item = Piece>, name: impl ToString, meaning: impl ToString) -> Self {
        let bounds = |piece: Piece| {
            let start = u32::from(piece.word) * u32::BITS;
            (start + piece.mask.trailing_zeros(), start + piece.mask.ilog2())
        };
        let ranges: Vec<_> = pieces.map(bounds).collect();
        let show = |&(low, high): &(u32, u32)| if low == high { low.to_string() } else { format!("{low}..{high}") };
        Self {
            lowest_bit: ranges.iter().map(|range| range.0).min().unwrap_or(u32::MAX),
            place: if ranges.is_empty() { "-".into() } else { ranges.iter().map(show).collect::<Vec<_>>().join(" ") },
            name: name.to_string(),
            meaning: meaning.to_string(),
        }
    }
}

fn parts(layout: &Layout) -> Vec<Part> {
    let mut parts = fixed_parts(layout);
    parts.extend((layout.opcode.holds != 0).then(|| Part::new(layout.opcode.pieces(), "opcode", "")));
    for spec in layout.operands() {
        parts.push(Part::new(spec.field.pieces(), spec.name, operand(spec)));
        let flags = [
            (spec.neg, "is negated"),
            (spec.abs, "loses its sign"),
            (spec.sext, "is sign-extended"),
            (spec.high, "is the high half"),
            (spec.accumulator, "is in AGPRs"),
            (spec.present, "is not off"),
        ];
        let flags = flags.into_iter().filter(|(flag, _)| flag.exists());
        parts
            .extend(flags.map(|(flag, meaning)| Part::new([flag].into_iter(), "", format!("{} {meaning}", spec.name))));
    }
    for modifier in layout.modifiers().filter(|modifier| modifier.shown != Shown::Never) {
        parts.push(match modifier.spellings() {
            [only] => Part::new(modifier.field.pieces(), only.keyword, syntax(&only.syntax, &modifier.field)),
            _ => Part::new(modifier.field.pieces(), "modifier", Keywords(modifier)),
        });
    }
    parts
}

/// Each run of bits that tells the encoding.
fn fixed_parts(layout: &Layout) -> Vec<Part> {
    let mut parts = Vec::new();
    for (word, mut rest) in (0..).zip(layout.identity_mask) {
        while rest != 0 {
            let low = rest.trailing_zeros();
            let width = (rest >> low).trailing_ones();
            let piece = Piece { mask: u32::MAX >> (u32::BITS - width) << low, word, turn: low as u8 };
            let value = format!("{:0width$b}", piece.get(&layout.identity), width = width as usize);
            parts.push(Part::new([piece].into_iter(), "fixed", value));
            rest &= !piece.mask;
        }
    }
    parts
}

fn operand(spec: &OperandSpec) -> String {
    match &spec.kind {
        OperandKind::Immediate(written) => syntax(written, &spec.field),
        OperandKind::AlwaysLiteral(_) => "the literal".into(),
        OperandKind::Coded => {
            let size = match spec.halves {
                Halves::InNumber | Halves::Flagged => "half a register".into(),
                _ => Sizes(spec.sizes).to_string(),
            };
            let access = if spec.role == Role::Destination { "written" } else { "read" };
            let takes = if spec.field.holds == 0 { "implied".into() } else { Classes(spec.takes).to_string() };
            format!("{access}, {size}: {takes}")
        }
    }
}

fn syntax(syntax: &Syntax, field: &Field) -> String {
    match *syntax {
        Syntax::Flag(_) => "a flag".into(),
        Syntax::Number { min, max, .. } => format!("{min} to {max}"),
        Syntax::Names { table, .. } => format!("a name for the {}", table.name().replace('_', " ")),
        Syntax::List { bits, count, .. } => format!("a list of {count} numbers, each 0 to {}", (1 << bits) - 1),
        Syntax::Branch => "a label, or a distance in words".into(),
        Syntax::Parts { parts, .. } => {
            let names: Vec<_> =
                gcnkit_isa::instructions::Part::all(parts).iter().map(|part| part.name.as_str()).collect();
            format!("{} bits: {}", field.width(), names.join(", "))
        }
    }
}
