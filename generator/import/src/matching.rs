//! Decides which shape an instruction has.
//!
//! A shape is sound if LLVM assembles all its probes to the expected words. It explains the instruction if it is
//! sound, and allows every probe of other shapes that LLVM confirms. A probe that LLVM takes, and then encodes
//! in a shorter form of the shape or without one of its modifiers, speaks neither for nor against it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use gcnkit_generator::{ImportTables, Row};
use gcnkit_instruction::Sample;
use gcnkit_isa::instructions::{Form, InstructionSet};
use rayon::prelude::*;

use crate::discover::{Found, Guess};
use crate::llvm::{Llvm, Mode};
use crate::preference::Ranking;
use crate::probe::{self, Probe, Subject, lacks_bits};

/// Mnemonics to a round of questions, which bounds the memory for their probes.
const ROUND: usize = 256;

pub struct MatchResult {
    /// A row whose shape is sound.
    pub row: Option<Row>,
    /// What that row leaves unexplained, or why there is none.
    pub mismatch: Option<String>,
    /// Shapes that LLVM cannot tell from the row's, if only its name has decided for that one.
    pub alternatives: BTreeSet<String>,
    /// A line of the row's instruction that LLVM confirms.
    pub example: Option<Probe>,
}

pub struct Matcher<'a> {
    pub llvm: &'a Llvm<'a>,
    pub set: &'static InstructionSet,
    pub tables: &'a ImportTables,
    pub ranking: &'a Ranking<'a>,
}

/// For a mnemonic and an encoding, the value of `Form::groups`.
type GroupIndices<'n> = HashMap<(&'n str, &'n str), u16>;

struct Hypothesis<'n> {
    row: Row,
    subjects: Vec<Subject<'n>>,
    probes: Vec<Probe>,
    /// The plain instruction of each form that exists in both wave sizes, in the size that `probes` leave out.
    other_wave_probes: Vec<Probe>,
    /// Those of the type probes of all its forms.
    constants: HashSet<(usize, u64)>,
}

impl Hypothesis<'_> {
    fn allows(&self, probe: &Probe) -> bool {
        match probe.constant {
            Some(constant) => self.constants.contains(&constant),
            None => self.can_be(probe.mode, &probe.words),
        }
    }

    /// Those that tell the encoding of its least specific form.
    fn count_fixed_bits(&self) -> Option<u32> {
        let leading_ones = |subject: &Subject| subject.form.layout().identity_mask[0].leading_ones();
        self.subjects.iter().map(leading_ones).min()
    }

    fn can_be(&self, mode: Mode, words: &[u32]) -> bool {
        self.subjects.iter().any(|subject| mode.has(subject.form) && subject.plain.can_be(words))
    }

    /// The probes that LLVM refuses, or gives words that this shape cannot explain.
    fn objections(&self, answers: &Answers) -> impl Iterator<Item = &Probe> {
        let is_explained = |probe: &Probe, words: &[u32]| {
            let is_less = words.len() < probe.words.len() || probe.sets_modifier && lacks_bits(words, &probe.words);
            words == probe.words || probe.constant.is_none() && is_less && self.can_be(probe.mode, words)
        };
        self.probes.iter().filter(move |probe| !answers.words(probe).is_some_and(|words| is_explained(probe, words)))
    }
}

/// What LLVM makes of each probe's line, and of its words.
#[derive(Default)]
struct Answers<'p> {
    words: HashMap<(Mode, &'p str), Option<Vec<u32>>>,
    listings: HashMap<(Mode, &'p [u32]), Option<String>>,
}

impl Answers<'_> {
    fn words<'a>(&'a self, probe: &'a Probe) -> Option<&'a [u32]> {
        self.words[&(probe.mode, probe.line.as_str())].as_deref()
    }

    fn confirms(&self, probe: &Probe) -> bool {
        self.words(probe) == Some(&probe.words)
    }

    fn lists_otherwise(&self, probe: &Probe) -> bool {
        let listing = self.listings.get(&(probe.mode, probe.words.as_slice()));
        probe.constant.is_none() && listing.is_some_and(|listing| listing.as_ref() != Some(&probe.line))
    }
}

impl Matcher<'_> {
    pub fn match_all(&self, found: &BTreeMap<String, Found>) -> Result<BTreeMap<String, MatchResult>> {
        let group_indices = self.get_group_indices(found)?;
        let mut results = BTreeMap::new();
        for round in found.iter().collect::<Vec<_>>().chunks(ROUND) {
            let hypotheses: Vec<Vec<_>> = round
                .par_iter()
                .map(|(name, found)| {
                    found.guesses.iter().map(|guess| self.hypothesis(name, *guess, &group_indices)).collect()
                })
                .collect();
            let probes: Vec<_> =
                hypotheses.iter().flatten().flat_map(|it| it.probes.iter().chain(&it.other_wave_probes)).collect();
            let answers = self.ask(&probes)?;
            let matched = round.par_iter().zip(&hypotheses);
            let matched = matched.map(|((name, found), hypotheses)| {
                (name.to_string(), self.match_instruction(found, hypotheses, &answers))
            });
            results.par_extend(matched);
        }
        Ok(results)
    }

    /// Implicit reads bear on what is allowed, and follow from the mnemonic.
    fn get_group_indices<'n>(&self, found: &'n BTreeMap<String, Found>) -> Result<GroupIndices<'n>> {
        let mut keys = HashSet::new();
        for (name, found) in found {
            let forms = found.guesses.iter().flat_map(|guess| guess.candidate.forms());
            keys.extend(forms.map(|form| (name.as_str(), form.layout().encoding.as_str())));
        }
        let keys = Vec::from_iter(keys);
        let indices = self.tables.get_group_indices(&keys)?;
        Ok(keys.into_iter().zip(indices).collect())
    }

    fn hypothesis<'n>(&self, name: &'n str, guess: Guess, group_indices: &GroupIndices) -> Hypothesis<'n> {
        let Guess { candidate, opcode } = guess;
        let subject = |form: &Form| {
            let groups = group_indices[&(name, form.layout().encoding.as_str())];
            let form: &'static Form = Box::leak(Box::new(Form { opcode: form.opcode + opcode, groups, ..*form }));
            let mode = probe::mode_of(form, &self.llvm.modes)
                .filter(|_| u32::from(form.opcode) <= form.layout().opcode.holds)?;
            Some(Subject { set: self.set, form, name, mode, plain: Sample::plain(self.set, form)? })
        };
        let subjects: Vec<_> = candidate.forms().iter().filter_map(subject).collect();
        let mut probes: Vec<_> = subjects.iter().flat_map(Subject::operand_probes).collect();
        let type_probes: Vec<_> = subjects.iter().map(Subject::type_probes).collect();
        let constants = type_probes.iter().flatten().filter_map(|probe| probe.constant).collect();
        // One form is enough for the types, and LLVM gives some operands another type in their rarer forms.
        probes.extend(type_probes.into_iter().min_by_key(|probes| Reverse(probes.len())).unwrap_or_default());
        let other_wave_probes = subjects.iter().filter_map(|it| it.get_other_wave_probe(&self.llvm.modes)).collect();
        let (table, shape) = (candidate.table.to_string(), candidate.shape.to_string());
        Hypothesis {
            row: Row { table, opcode, mnemonic: name.to_owned(), shape },
            subjects,
            probes,
            other_wave_probes,
            constants,
        }
    }

    fn ask<'p>(&self, probes: &[&'p Probe]) -> Result<Answers<'p>> {
        let mut answers = Answers::default();
        for &mode in &self.llvm.modes {
            let in_mode = || probes.iter().filter(|probe| probe.mode == mode);
            let lines = Vec::from_iter(in_mode().map(|probe| probe.line.as_str()).collect::<HashSet<_>>());
            answers.words.extend(lines.iter().map(|line| (mode, *line)).zip(self.llvm.assemble(mode, &lines)?));
            if !self.llvm.can_disassemble {
                continue;
            }
            let confirmed = in_mode().filter(|probe| answers.confirms(probe));
            let codes = Vec::from_iter(confirmed.map(|probe| probe.words.as_slice()).collect::<HashSet<_>>());
            answers.listings.extend(codes.iter().map(|code| (mode, *code)).zip(self.llvm.disassemble(mode, &codes)?));
        }
        Ok(answers)
    }

    fn match_instruction(&self, found: &Found, hypotheses: &[Hypothesis], answers: &Answers) -> MatchResult {
        let all_probes = hypotheses.iter().flat_map(|hypothesis| &hypothesis.probes);
        let mut seen = HashSet::new();
        let facts: Vec<_> = all_probes.filter(|probe| answers.confirms(probe) && seen.insert(*probe)).collect();
        let beyond = |hypothesis: &Hypothesis| facts.iter().filter(|fact| !hypothesis.allows(fact)).count();
        let refuted = |hypothesis: &Hypothesis| hypothesis.objections(answers).count();
        // The lowest is best.
        let rank_by_answers = |hypothesis: &Hypothesis| {
            (
                beyond(hypothesis),
                // The last opcodes of one table are the leading bits of another, as those of SOP2 are SOPC's.
                Reverse(hypothesis.count_fixed_bits()),
                hypothesis.other_wave_probes.iter().filter(|probe| !answers.confirms(probe)).count(),
                hypothesis.probes.iter().filter(|probe| probe.sets_modifier && !answers.confirms(probe)).count(),
                hypothesis.probes.iter().filter(|probe| answers.lists_otherwise(probe)).count(),
            )
        };

        let sound = hypotheses.iter().filter(|hypothesis| {
            hypothesis.probes.iter().any(|probe| answers.confirms(probe)) && refuted(hypothesis) == 0
        });
        let ranked: Vec<_> = sound.map(|hypothesis| (rank_by_answers(hypothesis), hypothesis)).collect();
        let best_rank = ranked.iter().map(|(rank, _)| rank).min();
        let tied = ranked.iter().filter(|(rank, _)| Some(rank) == best_rank).map(|(_, hypothesis)| *hypothesis);
        let preference = |hypothesis: &Hypothesis| self.ranking.get_preference(&hypothesis.row);
        let Some(best) = tied.clone().min_by_key(|it| (Reverse(preference(it)), &it.row.shape)) else {
            let nearest = hypotheses.iter().min_by_key(|hypothesis| refuted(hypothesis) + beyond(hypothesis));
            let objection = nearest.and_then(|nearest| nearest.objections(answers).next());
            let mismatch = match nearest.zip(objection) {
                Some((nearest, probe)) => {
                    format!("the nearest shape is {}, but LLVM disagrees on: {}", nearest.row.shape, probe.line)
                }
                None => format!("no shape has the operands of: {}", found.example),
            };
            return MatchResult { row: None, mismatch: Some(mismatch), alternatives: BTreeSet::new(), example: None };
        };
        let is_guess = !preference(best).has_precedent();
        let alternatives =
            tied.map(|it| it.row.shape.clone()).filter(|shape| is_guess && *shape != best.row.shape).collect();
        let unexplained = facts.iter().find(|fact| !best.allows(fact));
        MatchResult {
            row: Some(best.row.clone()),
            alternatives,
            mismatch: unexplained
                .map(|fact| format!("LLVM takes more than {} allows, such as: {}", best.row.shape, fact.line)),
            example: best.probes.iter().find(|probe| answers.confirms(probe)).cloned(),
        }
    }
}
