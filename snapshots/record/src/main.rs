//! Records the files of `snapshots/answers` again, for every instruction set and GPU of the tables.
//! `CONTRIBUTING.md` lists the references that it needs.

mod blocks;
mod cpp;

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::{Context as _, Result};
use gcnkit_import::reference::{self, LIBRARY_VARIABLE, Mode, PROGRAM_VARIABLE, Reference, Subtarget};
use gcnkit_isa::gpus::Gpu;
use gcnkit_snapshots::pins::{Answer, Answers, Context, Expectation, Probe, Requirement, Subject, format_words};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

/// In order of preference. LLVM 23 has newer GPUs and instructions, and LLVM 19 still has gfx940 and gfx941.
const LLVM_VERSIONS: [u8; 3] = [22, 23, 19];

type Recording = HashMap<Probe, Answer>;

struct Recorder {
    references: Vec<Reference>,
    cpp_program: cpp::Program,
}

fn main() -> Result<()> {
    reference::serve_if_worker();
    let find_reference = |version| {
        let variables = format!("{PROGRAM_VARIABLE} or {LIBRARY_VARIABLE}");
        Reference::find(version)?
            .with_context(|| format!("found no LLVM {version}; install it, or name it in {variables}"))
    };
    let references = LLVM_VERSIONS.into_iter().map(find_reference).collect::<Result<_>>()?;
    let recorder = Recorder { references, cpp_program: cpp::Program::new(LLVM_VERSIONS[0])? };

    let subjects: Vec<_> = Subject::list_instruction_sets().chain(Subject::list_gpus()).collect();
    let record = |subject: &Subject| recorder.record(*subject).with_context(|| subject.get_full_name());
    let recordings = subjects.par_iter().map(record).collect::<Result<Vec<_>>>()?;
    for (subject, recording) in subjects.iter().zip(recordings) {
        let mut answers = Answers::create(*subject)?;
        recording.into_iter().for_each(|(probe, answer)| answers.insert(&probe, answer));
        answers.write()?;
    }
    remove_obsolete_files(&subjects)
}

/// Removes the answers of sets and GPUs that the tables no longer have.
fn remove_obsolete_files(subjects: &[Subject]) -> Result<()> {
    let paths: IndexSet<_> = subjects.iter().map(|subject| subject.get_path()).collect();
    for directory in paths.iter().filter_map(|path| path.parent()).collect::<IndexSet<_>>() {
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "tsv") && !paths.contains(&path) {
                fs::remove_file(path)?;
            }
        }
    }
    Ok(())
}

fn is_accepted(recording: &Recording, probe: &Probe) -> bool {
    recording.get(probe).is_some_and(|answer| answer.output.is_some())
}

/// The probes of a requirement up to the first that was accepted, which are those that the tests look up.
fn list_used_probes(requirement: Requirement, recording: &Recording) -> Vec<(Probe, Answer)> {
    let mut used = Vec::new();
    for probe in requirement.probes {
        let Some(answer) = recording.get(&probe) else { break };
        used.push((probe, answer.clone()));
        if answer.output.is_some() {
            break;
        }
    }
    used
}

impl Recorder {
    fn record(&self, subject: Subject) -> Result<Vec<(Probe, Answer)>> {
        let gpu = subject.get_gpu();
        let has_gpu = |reference: &&Reference| reference.check_cpu(gpu.name).is_ok();
        let too_old = LLVM_VERSIONS[0]..subject.get_llvm_version();
        let first = self.references.iter().filter(|reference| !too_old.contains(&reference.version)).find(has_gpu);
        let first = first.with_context(|| format!("none of LLVM {LLVM_VERSIONS:?} has {}", gpu.name))?;
        let mut recording = Recording::new();
        let mut unanswered = self.record_requirements(first, gpu, subject.list_requirements(), &mut recording)?;

        // A newer LLVM can complete the first one. An older one would only bring back what was removed.
        for newer in self.references.iter().filter(|reference| reference.version > first.version) {
            if !unanswered.is_empty() && has_gpu(&newer) {
                let mut requirements = subject.list_requirements();
                requirements.retain(|requirement| unanswered.contains(&requirement.name));
                unanswered = self.record_requirements(newer, gpu, requirements, &mut recording)?;
            }
        }
        let requirements = subject.list_requirements().into_iter();
        Ok(requirements.flat_map(|requirement| list_used_probes(requirement, &recording)).collect())
    }

    /// Sends each requirement's next probe until one is accepted. Returns the names of those for which none is.
    fn record_requirements(
        &self,
        reference: &Reference,
        gpu: &'static Gpu,
        mut pending: Vec<Requirement>,
        recording: &mut Recording,
    ) -> Result<HashSet<String>> {
        let mut unanswered = HashSet::new();
        while !pending.is_empty() {
            let mut round = Vec::new();
            for mut requirement in pending {
                match (requirement.probes.next(), &requirement.expectation) {
                    (Some(probe), _) => round.push((probe, requirement)),
                    (None, Expectation::Rejection) => {}
                    (None, _) => drop(unanswered.insert(requirement.name)),
                }
            }
            let probes = round.iter().map(|(probe, _)| probe).filter(|probe| !is_accepted(recording, probe));
            for (probe, output) in self.query(reference, gpu, probes.collect())? {
                if output.is_some() || !recording.contains_key(probe) {
                    recording.insert(probe.clone(), Answer { llvm_version: reference.version, output });
                }
            }
            round.retain(|(probe, _)| !is_accepted(recording, probe));
            pending = round.into_iter().map(|(_, requirement)| requirement).collect();
        }
        Ok(unanswered)
    }

    /// The output for each probe, or `None` if the reference rejects it.
    fn query<'p>(
        &self,
        reference: &Reference,
        gpu: &'static Gpu,
        probes: IndexSet<&'p Probe>,
    ) -> Result<Vec<(&'p Probe, Option<String>)>> {
        let mut by_context: IndexMap<Context, Vec<&Probe>> = IndexMap::new();
        for probe in probes {
            by_context.entry(probe.context).or_default().push(probe);
        }
        let mut results = Vec::new();
        for (context, probes) in by_context {
            let outputs = match context {
                Context::Instruction { wave32, true16 } => {
                    let lines: Vec<_> = probes.iter().map(|probe| probe.text.as_str()).collect();
                    let encodings = reference.assemble(&Subtarget::new(gpu.name, Mode { wave32, true16 }), &lines)?;
                    encodings.iter().map(|words| words.as_deref().map(format_words)).collect()
                }
                Context::Descriptor | Context::Header => blocks::query_blocks(reference, gpu, context, &probes)?,
                Context::Cpp => {
                    probes.iter().map(|probe| self.cpp_program.run(&probe.text).map(Some)).collect::<Result<_>>()?
                }
            };
            results.extend(probes.into_iter().zip(outputs));
        }
        Ok(results)
    }
}
