//! Finds what assembles without a word and then goes wrong on the GPU.
//!
//! The program analysis gives the control flow and the register usage. `code` decodes a section into steps, and `flow`
//! links them into a graph. The `analyses` find each `fault`, which is
//! shown as a `finding`. A source is assembled first, and `source` leads back to its lines.

mod analyses;
mod code;
mod fault;
mod finding;
mod flow;
mod source;

pub(crate) use fault::describe_shortage;
pub use fault::names;
pub use finding::{Finding, Site};
use gcnkit_analysis::Program;
use gcnkit_formats::bundle::Selection;
pub(crate) use source::find_register_errors;
pub use source::{ALLOW_REGISTER_COUNT, check_source};

use self::code::{Decoder, Section};
use self::fault::Fault;
use crate::binary::{self, Binary};
use crate::{Diagnostic, Target};

/// A report lists no more findings than this.
pub const MOST_FINDINGS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of findings to leave out.
    pub allowed: Vec<String>,
    /// For a binary: a GPU or target ID. It selects from a fat binary, and serves where a file names no GPU.
    pub gpu: Option<String>,
    /// For a binary: features by their names in LLVM. A kernel's own wave size comes first.
    pub features: Vec<(&'static str, bool)>,
    /// The binary is bare instructions.
    pub raw: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the order of the code.
    pub findings: Vec<Finding>,
    /// How many more there are.
    pub omitted: usize,
    /// From assembling. After an error nothing is checked.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn add(&mut self, finding: impl FnOnce() -> Finding) {
        if self.findings.len() < MOST_FINDINGS { self.findings.push(finding()) } else { self.omitted += 1 }
    }
}

impl Options {
    fn allows(&self, fault: &Fault) -> bool {
        self.allowed.iter().any(|name| name == fault.name())
    }

    fn read(&self, bytes: &[u8]) -> Result<Binary, binary::Error> {
        let given = self.gpu.as_deref().map(Target::parse).transpose()?;
        let mut binary = match given {
            Some(target) if self.raw => Binary::raw(bytes, target),
            None if self.raw => return Err(binary::Error::UnknownGpu("bare code does not say what it is for".into())),
            _ => Binary::read(bytes, given)?,
        };
        self.features.iter().try_for_each(|&(name, on)| binary.target.set_feature(name, on))?;
        Ok(binary)
    }
}

/// Checks a code object, a driver's binary, or the code objects of a fat binary.
pub fn check_binary(bytes: &[u8], options: &Options) -> Result<Report, binary::Error> {
    let selection = Selection { target: options.gpu.clone(), bundle: None };
    let reports = binary::map_members(bytes, &selection, |member, bytes| {
        let (binary, mut report) = (options.read(bytes)?, Report::default());
        let mut decoder = Decoder::new(&binary.target);
        let program = Program::new(binary.create_image());
        for section in Section::all_of(&binary, &program, &program.compute_register_usage()) {
            for fault in analyses::faults(&section, &mut decoder).iter().filter(|fault| !options.allows(fault)) {
                report.add(|| Finding { member: member.clone(), ..Finding::new(fault, &section) });
            }
        }
        Ok(report)
    })?;
    let mut whole = Report::default();
    for Report { findings, omitted, .. } in reports {
        findings.into_iter().for_each(|finding| whole.add(|| finding));
        whole.omitted += omitted;
    }
    Ok(whole)
}
