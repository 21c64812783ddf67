//! Sweeps the opcode space: what does LLVM call each opcode, and which shapes could it have?

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use gcnkit_instruction::Sample;
use gcnkit_isa::instructions::{Candidate, Form, InstructionSet, Issue, Suffix, Words};

use crate::llvm::{Llvm, Mode};
use crate::probe;

/// A shape at an opcode.
#[derive(Clone, Copy)]
pub struct Guess {
    pub candidate: &'static Candidate,
    pub opcode: u16,
}

#[derive(Default)]
pub struct Found {
    /// Those for which LLVM lists the plain instruction as gcnkit would.
    pub guesses: Vec<Guess>,
    /// One of its listings, with the table and opcode that gave it.
    pub example: String,
}

/// The plain instruction of a shape, to be tried at every opcode of its table.
struct Seed {
    candidate: &'static Candidate,
    form: &'static Form,
    mode: Mode,
    words: Vec<u32>,
    /// Its text, from the operands on.
    operands: String,
}

impl Seed {
    fn new(set: &'static InstructionSet, candidate: &'static Candidate, modes: &[Mode]) -> Option<Self> {
        let form = candidate.forms().iter().find(|form| probe::mode_of(form, modes).is_some())?;
        let instruction = Sample::plain(set, form)?.instruction()?;
        let text = probe::text(&instruction, form, "");
        Some(Self {
            candidate,
            form,
            mode: probe::mode_of(form, modes)?,
            words: instruction.words().to_vec(),
            operands: half(&text, form).1.to_owned(),
        })
    }

    fn opcodes(&self) -> impl Iterator<Item = u16> + use<> {
        // A candidate's own opcode is what its encoding adds to those of the table.
        0..=(self.form.layout().opcode.holds as u16 - self.form.opcode)
    }

    fn get_words(&self, opcode: u16) -> Vec<u32> {
        let mut words = pad_words(&self.words);
        self.form.layout().opcode.set(&mut words, (opcode + self.form.opcode).into());
        words[..self.words.len()].to_vec()
    }

    /// The opcode with which this seed has these words.
    fn find_opcode(&self, words: &[u32]) -> Option<u16> {
        let opcode = (self.form.layout().opcode.get(&pad_words(words)) as u16).checked_sub(self.form.opcode)?;
        (self.get_words(opcode) == words).then_some(opcode)
    }
}

fn pad_words(words: &[u32]) -> Words {
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}

fn create_seeds(llvm: &Llvm, set: &'static InstructionSet) -> Vec<Seed> {
    Candidate::all_of(set).filter_map(|candidate| Seed::new(set, candidate, &llvm.modes)).collect()
}

/// The mnemonic and the operands of the half of a line that belongs to `form`.
fn half<'t>(text: &'t str, form: &Form) -> (&'t str, &'t str) {
    let half = match (text.split_once(" :: "), form.layout().issue) {
        (Some((_, second)), Issue::Second) => second,
        (Some((first, _)), _) => first,
        (None, _) => text,
    };
    let (name, operands) = half.split_once(' ').unwrap_or((half, ""));
    (&name[..Suffix::split(name.as_bytes()).0.len()], operands)
}

/// Disassembles the plain instruction of each shape at every opcode. The result is by mnemonic.
pub fn disassemble_opcodes(llvm: &Llvm, set: &'static InstructionSet) -> Result<BTreeMap<String, Found>> {
    let seeds = create_seeds(llvm, set);
    let mut found: BTreeMap<String, Found> = BTreeMap::new();
    for &mode in &llvm.modes {
        // Many shapes have the same plain words.
        let mut askers: HashMap<Vec<u32>, Vec<(&Seed, u16)>> = HashMap::new();
        for seed in seeds.iter().filter(|seed| seed.mode == mode) {
            seed.opcodes().for_each(|opcode| askers.entry(seed.get_words(opcode)).or_default().push((seed, opcode)));
        }
        let mut codes: Vec<&[u32]> = askers.keys().map(Vec::as_slice).collect();
        codes.sort_unstable();
        for (code, listing) in codes.iter().zip(llvm.disassemble(mode, &codes)?) {
            let Some(listing) = listing else { continue };
            for &(seed, opcode) in &askers[*code] {
                let (name, operands) = half(&listing, seed.form);
                let entry = found.entry(name.to_owned()).or_default();
                if entry.example.is_empty() {
                    entry.example = format!("{listing} ({} {opcode})", seed.candidate.table);
                }
                if operands == seed.operands {
                    entry.guesses.push(Guess { candidate: seed.candidate, opcode });
                }
            }
        }
    }
    Ok(found)
}

/// The same for a GPU that LLVM cannot disassemble: assembles each of `mnemonics` with the operands of each shape.
pub fn assemble_mnemonics(
    llvm: &Llvm,
    set: &'static InstructionSet,
    mnemonics: &[&str],
) -> Result<BTreeMap<String, Found>> {
    let seeds = create_seeds(llvm, set);
    let mut by_operands: BTreeMap<&str, Vec<&Seed>> = BTreeMap::new();
    seeds.iter().for_each(|seed| by_operands.entry(&seed.operands).or_default().push(seed));
    let trials: Vec<_> = mnemonics.iter().flat_map(|name| by_operands.iter().map(move |group| (name, group))).collect();
    let lines: Vec<_> = trials.iter().map(|(name, (operands, _))| format!("{name} {operands}")).collect();
    let answers = llvm.assemble(llvm.modes[0], &lines)?;
    let mut found: BTreeMap<String, Found> = BTreeMap::new();
    for (((name, (_, seeds)), line), words) in trials.into_iter().zip(lines).zip(answers) {
        let Some(words) = words else { continue };
        let entry = found.entry(name.to_string()).or_insert_with(|| Found { guesses: Vec::new(), example: line });
        let to_guess = |seed: &&Seed| Some(Guess { candidate: seed.candidate, opcode: seed.find_opcode(&words)? });
        entry.guesses.extend(seeds.iter().filter_map(to_guess));
    }
    // LLVM also takes a line that leaves an optional operand out, which a listing would show.
    let count_operands = |guess: &Guess| guess.candidate.forms().first().map(|form| form.layout().operands().len());
    for found in found.values_mut() {
        let max_count = found.guesses.iter().map(count_operands).max();
        found.guesses.retain(|guess| Some(count_operands(guess)) == max_count);
    }
    Ok(found)
}
