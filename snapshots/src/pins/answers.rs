//! The files of recorded answers. A line is the reference, its output, the context and the input, separated by tabs.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use anyhow::{Context as _, Result, bail};

use super::{Probe, RECORD_COMMAND, Subject};

/// Stands for the output of a probe that every reference rejects.
const REJECTED: &str = "rejected";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The major version of the LLVM that answered.
    pub llvm_version: u8,
    /// `None` if it rejected the probe.
    pub output: Option<String>,
}

/// A probe's text and the label of its context.
type Key = (String, String);

fn get_key(probe: &Probe) -> Key {
    (probe.text.clone(), probe.context.get_label().to_owned())
}

/// The answers for one subject.
pub struct Answers {
    subject: Subject,
    /// Those of its own file.
    own: BTreeMap<Key, Answer>,
    /// Those of its base, of that one's bases, and of its previous revision.
    inherited: HashMap<Key, Answer>,
}

impl Answers {
    /// Starts a new file for `subject`, whose bases must have been written.
    pub fn create(subject: Subject) -> Result<Self> {
        let base = subject.get_base().map(Self::read).transpose()?;
        let inherited = base.map(|Self { own, mut inherited, .. }| {
            inherited.extend(own);
            inherited
        });
        let mut inherited = inherited.unwrap_or_default();
        for (key, answer) in subject.get_previous_revision().map(read_file).transpose()?.unwrap_or_default() {
            inherited.entry(key).or_insert(answer);
        }
        Ok(Self { subject, own: BTreeMap::new(), inherited })
    }

    pub fn read(subject: Subject) -> Result<Self> {
        Ok(Self { own: read_file(subject)?, ..Self::create(subject)? })
    }

    pub fn get(&self, probe: &Probe) -> Option<&Answer> {
        let key = get_key(probe);
        self.own.get(&key).or_else(|| self.inherited.get(&key))
    }

    /// Adds an answer to the subject's file, unless its base has the same output.
    pub fn insert(&mut self, probe: &Probe, answer: Answer) {
        if self.get(probe).is_none_or(|known| known.output != answer.output) {
            self.own.insert(get_key(probe), answer);
        }
    }

    /// The inputs of the subject's own file that are not among `probes`.
    pub fn list_unused(mut self, probes: &[Probe]) -> Vec<String> {
        for probe in probes {
            self.own.remove(&get_key(probe));
        }
        self.own.into_keys().map(|(text, _)| text).collect()
    }

    pub fn write(&self) -> Result<()> {
        let mut text = format!("# Recorded for {} by `{RECORD_COMMAND}`.", self.subject.get_gpu().name);
        for base in self.subject.get_base().into_iter().chain(self.subject.get_previous_revision()) {
            text += &format!(" Leaves out the answers that {}.tsv gives.", base.get_full_name());
        }
        for ((input, context), Answer { llvm_version, output }) in &self.own {
            text += &format!("\nllvm{llvm_version}\t{}\t{context}\t{input}", output.as_deref().unwrap_or(REJECTED));
        }
        let path = self.subject.get_path();
        fs::write(&path, text + "\n").with_context(|| format!("cannot write {}", path.display()))
    }
}

fn read_file(subject: Subject) -> Result<BTreeMap<Key, Answer>> {
    let path = subject.get_path();
    let text = fs::read_to_string(&path);
    let text = text.with_context(|| format!("cannot read {}; run `{RECORD_COMMAND}`", path.display()))?;
    let answers = text.lines().filter(|line| !line.starts_with('#')).map(parse_line).collect::<Result<_>>();
    answers.with_context(|| path.display().to_string())
}

fn parse_line(line: &str) -> Result<(Key, Answer)> {
    let [reference, output, context, input] = line.split('\t').collect::<Vec<_>>()[..] else {
        bail!("expected 4 columns in '{line}'");
    };
    let llvm_version = reference.trim_start_matches("llvm").parse().with_context(|| format!("in '{line}'"))?;
    let output = (output != REJECTED).then(|| output.to_owned());
    Ok(((input.to_owned(), context.to_owned()), Answer { llvm_version, output }))
}
