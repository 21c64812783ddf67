//! The arrays that find a form by its words: a search by leading bits and opcode, and guesses that mostly spare it.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::Tables;
use super::arrays::Arrays;
use super::inherit::{Row, Set};
use super::model::*;
use crate::Error;

/// The bits of the first word that follow the prefix.
const AFTER_PREFIX: u32 = u32::MAX >> PREFIX_BITS;
/// At most this many bits choose among the guesses of a prefix.
const CHOOSING_BITS: u32 = 10;

/// A form, with what it takes to place it in the decode arrays.
pub struct Placed<'a> {
    number: u32,
    form: Form,
    layout: Layout,
    row: Row<'a>,
    /// It branches, uses the program counter or pads.
    is_landmark: bool,
    /// The bits that tell it, opcode included, and their values.
    mask: Words,
    bits: Words,
}

impl<'a> Placed<'a> {
    pub fn new(number: u32, form: Form, layout: Layout, row: Row<'a>, is_landmark: bool) -> Self {
        let (mut mask, mut bits) = (layout.identity_mask, layout.identity);
        layout.opcode.set(&mut mask, u32::MAX);
        layout.opcode.set(&mut bits, form.opcode.into());
        Self { number, form, layout, row, is_landmark, mask, bits }
    }

    pub fn is_second_half(&self) -> bool {
        self.layout.issue == Issue::Second
    }

    fn fixed_bits(&self) -> u32 {
        self.mask.iter().map(|word| word.count_ones()).sum()
    }

    /// Asks for the bits that tell it, other than those that are known. Few such probes differ.
    fn probe(&self, known: u64) -> Probe {
        Probe { mask: leading(&self.mask) & !known, bits: leading(&self.bits) & !known }
    }

    /// Whether some words match both forms in one mode.
    fn overlaps(&self, other: &Self) -> bool {
        let agree = |at: usize| (self.bits[at] ^ other.bits[at]) & self.mask[at] & other.mask[at] == 0;
        self.form.modes & other.form.modes != 0 && (0..self.mask.len()).all(agree)
    }
}

pub struct Search<'p, 'a> {
    /// For each prefix, a packed span of the opcode spaces that can start with it.
    pub by_prefix: Vec<u32>,
    /// For each prefix, its forms in the order in which they are tried.
    orders: Vec<Vec<&'p Placed<'a>>>,
}

impl<'p, 'a> Search<'p, 'a> {
    pub fn new(tables: &Tables, set: &Set, mut forms: Vec<&'p Placed<'a>>, arrays: &mut Arrays) -> Result<Self, Error> {
        // Where two forms match the same words, the one that fixes more bits is meant.
        forms.sort_by_cached_key(|form| Reverse(form.fixed_bits()));
        check_collisions(tables, set, &forms).or_else(|error| tables.files.missing_instruction(error))?;

        let mut spaces: IndexMap<(Field, usize), Vec<&Placed>> = IndexMap::new();
        for form in forms {
            spaces.entry((form.layout.opcode, prefix_of(form.layout.identity[0]))).or_default().push(form);
        }
        let mut by_prefix = vec![Vec::new(); PREFIXES];
        let mut orders = vec![Vec::new(); PREFIXES];
        for ((opcode, _), forms) in spaces {
            let mut by_opcode = vec![Vec::new(); 1 << opcode.width()];
            let mut leading_bits = IndexSet::new();
            for form in &forms {
                by_opcode[usize::from(form.form.opcode)].push(form.number);
                leading_bits.insert((prefix_of(form.mask[0]), prefix_of(form.bits[0])));
            }
            let spans: Vec<u32> = by_opcode.iter().map(|forms| arrays.longs.run(forms).pack()).collect();
            let space = OpcodeSpace { opcode, forms: arrays.longs.run(&spans) };
            for prefix in (0..PREFIXES).filter(|prefix| leading_bits.iter().any(|(mask, bits)| prefix & mask == *bits))
            {
                let has_prefix = |form: &&&Placed| prefix & prefix_of(form.mask[0]) == prefix_of(form.bits[0]);
                by_prefix[prefix].push(space);
                orders[prefix].extend(forms.iter().filter(has_prefix));
            }
        }
        Ok(Self { by_prefix: by_prefix.iter().map(|spaces| arrays.opcode_spaces.run(spaces).pack()).collect(), orders })
    }

    pub fn guesses(&self, arrays: &mut Arrays) -> Span {
        let rows: Vec<_> = self.orders.iter().map(|forms| guess_row(forms, arrays)).collect();
        arrays.guess_rows.run(&rows)
    }
}

/// Of the bits that all of these forms fix, those of opcodes and those that differ choose among them.
fn guess_row(forms: &[&Placed], arrays: &mut Arrays) -> GuessRow {
    let common = forms.iter().fold(AFTER_PREFIX, |common, form| common & form.mask[0]);
    let differing = forms.iter().fold(0, |differing, form| differing | form.bits[0] ^ forms[0].bits[0]);
    let telling = forms.iter().fold(differing, |telling, form| telling | form.layout.opcode.mask()[0]) & common;
    let end = u32::BITS - telling.leading_zeros();
    let shift = telling.trailing_zeros().clamp(end.saturating_sub(CHOOSING_BITS), end);
    let mask = (1 << (end - shift)) - 1;

    let mut choices = vec![Vec::new(); mask as usize + 1];
    for &form in forms {
        let (fixed, bits) = (form.mask[0] >> shift & mask, form.bits[0] >> shift & mask);
        let values = if fixed == mask { bits..=bits } else { 0..=mask };
        values.filter(|value| value & fixed == bits).for_each(|value| choices[value as usize].push(form));
    }
    let known = !AFTER_PREFIX | mask << shift;
    let guesses: Vec<_> = choices.iter().map(|forms| guess(forms, known, arrays)).collect();
    let landmark = forms.iter().any(|form| form.is_landmark).into();
    GuessRow { first: arrays.guesses.run(&guesses).0, mask: mask as u16, shift: shift as u8, landmark }
}

/// The most general form is the usual one: its rivals are such as DPP and SDWA.
///
/// The `known` bits of the first word have led to these forms.
fn guess(forms: &[&Placed], known: u32, arrays: &mut Arrays) -> Guess {
    let landmark = forms.iter().any(|form| form.is_landmark).into();
    let usual = forms.iter().enumerate().min_by_key(|(_, form)| form.fixed_bits());
    let Some((place, usual)) = usual.filter(|(_, form)| form.mask[2..] == [0; 3]) else {
        let signs = Signs { identity: Probe::NEVER, rivals: Probe::NEVER, sequel: [Probe::NEVER; 3] };
        return Guess { form: 0, signs: arrays.signs.index(signs), length: 0, landmark };
    };
    // The search goes on past a form whose modifiers turn out to be wrong.
    let later = if usual.layout.checked_last { &forms[place + 1..] } else { &[] };
    let rivals = forms[..place].iter().chain(later).filter(|other| other.overlaps(usual));
    let rivals = rivals.map(|rival| rival.probe(leading(&usual.mask)));
    let in_common = |a: Probe, b: Probe| {
        let mask = a.mask & b.mask & !(a.bits ^ b.bits);
        Probe { mask, bits: a.bits & mask }
    };
    let signs = Signs {
        identity: usual.probe(known.into()),
        rivals: rivals.reduce(in_common).unwrap_or(Probe::NEVER),
        sequel: match usual.layout.issue {
            Issue::Single => literal_probes(&usual.layout, arrays),
            _ => [Probe::ALWAYS; 3],
        },
    };
    Guess { form: usual.number, signs: arrays.signs.index(signs), length: usual.layout.length, landmark }
}

/// The two codes of a literal differ only in their lowest bit.
fn literal_probes(layout: &Layout, arrays: &Arrays) -> [Probe; 3] {
    let mut probes = [Probe::NEVER; 3];
    for (index, &number) in layout.literal_takers.of(&arrays.shorts.items).iter().enumerate() {
        let spec = &arrays.operands.items[usize::from(number)];
        let (mut mask, mut bits) = (Words::default(), Words::default());
        if spec.kind == OperandKind::Coded && index < probes.len() {
            spec.field.set(&mut mask, !1);
            spec.field.set(&mut bits, u32::from(codes::LITERAL ^ spec.flip) & !1);
        }
        probes[index % probes.len()] = Probe { mask: leading(&mask), bits: leading(&bits) };
    }
    probes
}

fn check_collisions(tables: &Tables, set: &Set, forms: &[&Placed]) -> Result<(), Error> {
    let mut by_pattern: IndexMap<(Words, Words), Vec<&Placed>> = IndexMap::new();
    for form in forms {
        let rivals = by_pattern.entry((form.mask, form.bits)).or_default();
        let collides =
            |rival: &&&Placed| rival.form.mnemonic != form.form.mnemonic && rival.form.modes & form.form.modes != 0;
        if let Some(rival) = rivals.iter().find(collides) {
            let (name, other) = (form.row.mnemonic, rival.row.mnemonic);
            return Err(tables.files.error(name, format!("in {}, {name} has the same opcode as {other}", set.name)));
        }
        rivals.push(form);
    }
    Ok(())
}
