//! `check` through the library.

mod hazards;
mod resources;
mod waits;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::check::{self, Finding};
use gcnkit::{Dialect, Target};

/// A target ID, with ` wave64` after it for that size.
fn options(dialect: Dialect, target: &str) -> Options {
    let (id, wave64) = target.strip_suffix(" wave64").map_or((target, false), |id| (id, true));
    let mut options = Options::new(dialect, Target::parse(id).unwrap());
    options.target.wave32 &= !wave64;
    options
}

fn findings_with(options: &Options, text: &str) -> Vec<Finding> {
    let source = Source { name: "test.s", text: text.as_bytes() };
    let report = check::check_source(&[source], options, &NoIncludes, &check::Options::default());
    assert_eq!(report.diagnostics, [], "{text}");
    report.findings
}

fn findings(target: &str, text: &str) -> Vec<Finding> {
    findings_with(&options(Dialect::Llvm, target), text)
}

fn line(site: &check::Site) -> u32 {
    site.position.as_ref().map_or(0, |position| position.line)
}

/// The name and the line of each finding.
fn places(findings: &[Finding]) -> Vec<(&'static str, u32)> {
    findings.iter().map(|finding| (finding.name, line(&finding.at_risk))).collect()
}

/// The instructions that a fix asks for, each as often as a number before it says.
fn remedy(finding: &Finding) -> Vec<&str> {
    let pieces: Vec<_> = finding.fix.split('`').collect();
    let times = |words: &str| words.split_whitespace().last().and_then(|word| word.parse().ok()).unwrap_or(1);
    pieces.as_chunks().0.iter().flat_map(|&[words, instruction]| vec![instruction; times(words)]).collect()
}
