//! Builds a set: its forms, the array that finds them by mnemonic, and its names.

use indexmap::IndexSet;
use phf_generator::ptrhash::{self, HashState};

use super::arrays::Arrays;
use super::decoding::{Placed, Search};
use super::groups::Groups;
use super::inherit::Set;
use super::lower::{Lowering, TUPLES_REACH_VCC, WIDE_LIT};
use super::model::*;
use super::{Tables, codes, registers};
use crate::Error;

/// Every mnemonic and alias of every set, numbered by a perfect hash.
pub struct Mnemonics<'a> {
    pub names: IndexSet<&'a str>,
    pub hash: HashState,
}

impl<'a> Mnemonics<'a> {
    pub fn collect(tables: &Tables<'a>) -> Self {
        let all = tables.all_sets().flat_map(|set| set.rows.keys().chain(set.aliases.keys()).copied());
        let found: Vec<&str> = all.collect::<IndexSet<_>>().into_iter().collect();
        let hash = ptrhash::generate_hash_with_hash_fn(&found, |name, seed| hash_mnemonic(name.as_bytes(), *seed));
        Self { names: hash.map.iter().map(|&index| found[index]).collect(), hash }
    }

    pub fn number(&self, name: &str) -> Option<u16> {
        self.names.get_index_of(name).map(|index| index as u16)
    }
}

pub fn build<'a>(
    tables: &Tables<'a>,
    set: &Set<'a>,
    mnemonics: &Mnemonics<'a>,
    groups: &mut Groups<'a>,
    arrays: &mut Arrays,
) -> Result<InstructionSet, Error> {
    let mut lowering = Lowering::new(tables, set)?;
    let mut by_mnemonic = vec![0; mnemonics.names.len()];
    let mut placed = Vec::new();
    let landmarks = landmark_groups(groups);
    for (mnemonic, name) in mnemonics.names.iter().enumerate() {
        let mut forms = Vec::new();
        let mut owners = Vec::new();
        for row in set.rows.get(name).into_iter().flatten() {
            // While a table of opcodes is missing, the set keeps rows of its base that may not suit its encodings.
            let variants = lowering.variants(row, arrays).map(Some);
            let variants = variants.or_else(|error| tables.files.missing_instruction(error).map(|()| None))?;
            for variant in variants.into_iter().flatten() {
                let opcode = row.opcode + variant.opcode_offset;
                let layout = arrays.layouts.items[usize::from(variant.layout)];
                if u32::from(opcode) & !layout.opcode.holds != 0 {
                    let message = format!("the opcode does not fit {}", variant.encoding);
                    tables.files.missing_instruction(tables.files.error(row.mnemonic, message))?;
                    continue;
                }
                let groups = arrays.group_sets.index(groups.of(row.mnemonic, variant.encoding, variant.shape_tags));
                let (mnemonic, modes, suffix) = (mnemonic as u16, variant.modes, variant.suffix);
                let rank = forms.len() as u16;
                forms.push(Form { mnemonic, layout: variant.layout, opcode, groups, rank, modes, suffix });
                owners.push((layout, *row, variant.input_only));
            }
        }
        let span = arrays.forms.run(&forms);
        by_mnemonic[mnemonic] = span.pack();
        let numbered = (span.0..).zip(forms).zip(owners).filter(|(_, (.., input_only))| !input_only);
        for ((number, form), (layout, row, _)) in numbered {
            let is_landmark = layout.branches || arrays.group_sets.items[usize::from(form.groups)] & landmarks != 0;
            placed.push(Placed::new(number, form, layout, row, is_landmark));
        }
    }
    for (alias, name) in &set.aliases {
        if let (Some(alias), Some(name)) = (mnemonics.number(alias), mnemonics.number(name)) {
            by_mnemonic[usize::from(alias)] = by_mnemonic[usize::from(name)];
        }
    }

    let (seconds, firsts): (Vec<_>, Vec<_>) = placed.iter().partition(|form| form.is_second_half());
    let (firsts, seconds) = (Search::new(tables, set, firsts, arrays)?, Search::new(tables, set, seconds, arrays)?);
    let named_registers = registers::named_registers(tables, set, arrays)?;
    let codes = codes::build(tables, set, named_registers, arrays)?;
    let hardware = &set.hardware;
    let missing = |what: &str| Error::Missing(format!("{} and its bases do not give {what}", set.name));
    Ok(InstructionSet {
        name: arrays.text(set.name),
        family: arrays.text(hardware.family.unwrap_or(set.name)),
        base: hardware.base.map(|base| arrays.text(base)),
        is_clrx: set.is_clrx,
        clrx: (tables.sets.len() + tables.sets.iter().take_while(|other| other.name != set.name).count()) as u8,
        llvm_version: set.llvm_version,
        next_revision: find_next_revision(tables, set),
        by_mnemonic: arrays.longs.run(&by_mnemonic),
        guesses: firsts.guesses(arrays),
        by_prefix: arrays.longs.run(&[firsts.by_prefix, seconds.by_prefix].concat()),
        codes,
        sgprs: hardware.sgprs.ok_or_else(|| missing("sgprs"))?,
        tuples_reach_vcc: set.features.contains(&TUPLES_REACH_VCC),
        has_wide_lit: set.features.contains(&WIDE_LIT),
        vgprs: hardware.vgprs.ok_or_else(|| missing("vgprs"))?,
        trap_temporaries: hardware.trap_temporaries.ok_or_else(|| missing("trap_temporaries"))?,
        named_registers,
        inline_integers: hardware.inline_integers.ok_or_else(|| missing("inline_integers"))?,
        inline_floats: registers::inline_floats(tables, set, arrays)?,
        name_tables: name_tables(tables, set, arrays),
    })
}

fn find_next_revision(tables: &Tables, set: &Set) -> Option<u8> {
    let is_next = |other: &Set| other.name == set.name && other.llvm_version > set.llvm_version;
    let index = tables.all_sets().position(is_next).filter(|_| !set.is_clrx)?;
    Some(u8::try_from(index).expect("the sets have outgrown 8-bit indices"))
}

/// Those of the instructions that change control flow, read the program counter or pad, as a set.
fn landmark_groups(groups: &Groups) -> u128 {
    let names = ["jumps", "may_jump", "calls", "ends", "traps", "gets_pc", "pads"];
    let numbers = names.map(|name| groups.names.iter().position(|known| *known == name));
    numbers.into_iter().flatten().fold(0, |set, number| set | 1 << number)
}

/// Expands `pos0..3` to four names.
fn numbered(name: &str) -> Vec<String> {
    let expand = || {
        let (first, last) = name.split_once("..")?;
        let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
        let numbers = first[stem.len()..].parse::<u32>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format!("{stem}{number}")).collect())
    };
    expand().unwrap_or_else(|| vec![name.to_owned()])
}

/// The names in lower case and without a prefix, and then with each.
fn with_prefixes(names: impl Iterator<Item = (String, u32)>, prefixes: &str) -> Vec<(String, u32)> {
    let stem = |name: &str| {
        let name = name.to_lowercase();
        prefixes.split_whitespace().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
    };
    let stems: IndexSet<_> = names.map(|(name, value)| (stem(&name), value)).collect();
    let prefixed = |prefix| stems.iter().map(move |(stem, value)| (format!("{prefix}{stem}"), *value));
    [""].into_iter().chain(prefixes.split_whitespace()).flat_map(prefixed).collect()
}

fn name_tables(tables: &Tables, set: &Set, arrays: &mut Arrays) -> Span {
    let mut spans = Vec::new();
    for table in &tables.name_tables {
        let entries = set.hardware.names.get(table).into_iter().flatten();
        let expanded = entries.flat_map(|(name, &first)| numbered(name).into_iter().zip(first..));
        let expanded = match set.prefixes.get(table) {
            Some(prefixes) => with_prefixes(expanded, prefixes),
            None => expanded.collect(),
        };
        let names: Vec<_> =
            expanded.into_iter().map(|(name, value)| Name { name: arrays.text(&name), value }).collect();
        spans.push(arrays.names.run(&names).pack());
    }
    arrays.longs.run(&spans)
}
