//! Queries a release of LLVM, through an `llvm-mc` or a libLLVM.
//!
//! A libLLVM runs in a child process, because some input crashes it. A program that uses this module must therefore
//! start with a call of [`serve_if_worker`].

mod library;
mod mode;
mod program;
mod search;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use mode::Mode;
use rayon::prelude::*;
pub use search::{LIBRARY_VARIABLE, PROGRAM_VARIABLE};
pub use worker::serve_if_worker;

/// Inputs per process.
const BATCH_SIZE: usize = 16384;

/// Follows each line, so that answers stay aligned whatever LLVM makes of a line. It is the same on every GPU.
const MARKER_TEXT: &str = "s_add_u32 s43, s41, 0x5a5a5a5a";
const MARKER_BYTES: [u8; 8] = [0x29, 0xff, 0x2b, 0x80, 0x5a, 0x5a, 0x5a, 0x5a];
/// Two of `s_nop 0`, which serve as the literal that an unknown instruction may turn out to have.
const PADDING: [u8; 8] = [0, 0, 0x80, 0xbf, 0, 0, 0x80, 0xbf];

/// The values of llvm-mc's `-triple`, `-mcpu` and `-mattr`.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Subtarget {
    pub triple: String,
    pub cpu: String,
    pub features: String,
}

impl Subtarget {
    /// For instructions without a container.
    pub fn new(cpu: &str, mode: Mode) -> Self {
        Self { triple: "amdgcn--".into(), cpu: cpu.into(), features: mode.get_features() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Program,
    Library,
}

#[derive(Clone, Debug)]
pub struct Reference {
    kind: Kind,
    path: PathBuf,
    /// LLVM's major version.
    pub version: u8,
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "LLVM {} ({})", self.version, self.path.display())
    }
}

impl Reference {
    pub fn open_program(path: &Path) -> Result<Self> {
        Ok(Self { kind: Kind::Program, path: path.into(), version: program::get_version(path)? })
    }

    pub fn open_library(path: &Path) -> Result<Self> {
        Ok(Self { kind: Kind::Library, path: path.into(), version: worker::get_version(path)? })
    }

    /// The first installed llvm-mc or libLLVM with this major version.
    pub fn find(version: u8) -> Result<Option<Self>> {
        search::find_reference(version)
    }

    /// The ELF object of a whole source, or LLVM's error messages.
    pub fn assemble_object(&self, subtarget: &Subtarget, source: &str) -> Result<Result<Vec<u8>, String>> {
        match self.kind {
            Kind::Program => program::assemble_object(&self.path, subtarget, source),
            Kind::Library => worker::assemble_object(&self.path, subtarget, source),
        }
    }

    /// The words of each line, or `None` for a line that LLVM rejects or crashes on.
    pub fn assemble(&self, subtarget: &Subtarget, lines: &[&str]) -> Result<Vec<Option<Vec<u32>>>> {
        let encodings = query_in_batches(lines, &|batch| match self.kind {
            Kind::Program => program::assemble(&self.path, subtarget, batch),
            Kind::Library => worker::assemble(&self.path, subtarget, batch),
        })?;
        let to_words = |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(encodings.into_iter().map(|bytes| bytes.map(to_words)).collect())
    }

    /// The first instruction of each code, with single spaces and no comment.
    pub fn disassemble(&self, subtarget: &Subtarget, codes: &[&[u32]]) -> Result<Vec<Option<String>>> {
        let to_bytes = |words: &&[u32]| words.iter().flat_map(|word| word.to_le_bytes()).chain(PADDING).collect();
        let codes: Vec<Vec<u8>> = codes.iter().map(to_bytes).collect();
        let listings = query_in_batches(&codes, &|batch| match self.kind {
            Kind::Program => program::disassemble(&self.path, subtarget, batch),
            Kind::Library => worker::disassemble(&self.path, subtarget, batch),
        })?;
        Ok(listings.into_iter().map(|listing| listing.as_deref().map(normalize_listing)).collect())
    }

    /// Fails unless LLVM has the processor. It would otherwise warn, and assemble for the oldest one.
    pub fn check_cpu(&self, cpu: &str) -> Result<()> {
        let subtarget = Subtarget { triple: "amdgcn-amd-amdhsa".into(), cpu: cpu.into(), features: String::new() };
        let object = self.assemble_object(&subtarget, "s_endpgm\n")?.ok();
        object.filter(|object| names_processor(object)).map(drop).with_context(|| format!("{self} has no {cpu}"))
    }

    /// LLVM has no disassembler for GFX6 and GFX7.
    pub fn can_disassemble(&self, subtarget: &Subtarget) -> Result<bool> {
        // The padding alone is an instruction.
        Ok(self.disassemble(subtarget, &[&[]])?[0].is_some())
    }
}

/// Whether the low byte of `e_flags` is not zero.
fn names_processor(object: &[u8]) -> bool {
    const FLAGS_OFFSET: usize = 48;
    object.get(FLAGS_OFFSET).is_some_and(|machine| *machine != 0)
}

fn normalize_listing(line: &str) -> String {
    line.split(';').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Runs one process on some inputs. After a crash, it returns the answers that came before.
type Query<'a, I, A> = dyn Fn(&[I]) -> Result<Vec<Option<A>>> + Sync + 'a;

fn query_in_batches<I: Sync, A: Send>(inputs: &[I], query: &Query<I, A>) -> Result<Vec<Option<A>>> {
    let batches = inputs.par_chunks(BATCH_SIZE).map(|batch| query_past_crashes(batch, query));
    Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A run without any answer is halved, until the input that crashes LLVM is alone.
fn query_past_crashes<I, A>(inputs: &[I], query: &Query<I, A>) -> Result<Vec<Option<A>>> {
    let mut answers = Vec::new();
    let mut run_length = inputs.len();
    while answers.len() < inputs.len() {
        let remaining = &inputs[answers.len()..];
        let run = &remaining[..run_length.min(remaining.len())];
        let answered = query(run)?;
        if answered.is_empty() && run.len() > 1 {
            run_length = run.len() / 2;
        } else if answered.is_empty() {
            answers.push(None);
            run_length = inputs.len();
        } else {
            answers.extend(answered.into_iter().take(run.len()));
        }
    }
    Ok(answers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_crashing_inputs_lose_their_answers() {
        let inputs: Vec<u32> = (1..100).collect();
        let is_safe = |input: &u32| !input.is_multiple_of(17);
        let expected: Vec<_> = inputs.iter().map(|input| Some(*input).filter(is_safe)).collect();
        let streaming = |run: &[u32]| Ok(run.iter().copied().take_while(is_safe).map(Some).collect());
        let buffering = |run: &[u32]| if run.iter().all(is_safe) { streaming(run) } else { Ok(Vec::new()) };
        assert_eq!(query_past_crashes(&inputs, &streaming).unwrap(), expected);
        assert_eq!(query_past_crashes(&inputs, &buffering).unwrap(), expected);
    }
}
