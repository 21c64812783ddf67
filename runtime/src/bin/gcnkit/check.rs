//! `gcnkit check`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use gcnkit::assembler::FileSystem;
use gcnkit::check::{self, Finding, Report, Site};
use gcnkit::{Diagnostic, Dialect, Position, binary};
use serde_json::{Value, json};

use crate::shared::{self, Input, SourceFlags, Style, Usage};

#[derive(clap::Args)]
#[command(after_help = "A comment `gcnkit: allow(NAME)` on a line, or alone above it, silences a finding there.\n\n\
                        Example:\n  gcnkit check --gpu gfx90a kernel.s")]
pub struct Arguments {
    /// Sources, binaries and fat binaries; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Leave out the findings with this name
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse_name)]
    allow: Vec<String>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// The files are bare instructions
    #[arg(long, requires = "gpu")]
    raw: bool,
    #[command(flatten)]
    source: SourceFlags,
}

fn parse_name(name: &str) -> Result<String, String> {
    let mut names: Vec<_> = check::names().collect();
    names.sort_unstable();
    names.dedup();
    if names.contains(&name) { Ok(name.to_owned()) } else { Err(format!("the findings are {}", names.join(", "))) }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let inputs = Input::read_all(&arguments.inputs)?;
    let reports = arguments.check(&inputs)?;
    for (file, report) in &reports {
        shared::report(&report.diagnostics, Style::Rich);
        if !arguments.json {
            print(file, report);
        }
    }
    if arguments.json {
        let findings =
            reports.iter().flat_map(|(file, report)| report.findings.iter().map(|it| finding_json(file, it)));
        let omitted: usize = reports.iter().map(|(_, report)| report.omitted).sum();
        let whole = json!({"findings": findings.collect::<Vec<_>>(), "omitted": omitted});
        shared::write_stdout(format!("{whole:#}\n").as_bytes())?;
    }
    Ok(if reports.iter().all(|(_, report)| report.is_clean()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Arguments {
    /// Each file has a report of its own, except that CLRX's sources are read as one.
    fn check<'a>(&self, inputs: &'a [Input]) -> Result<Vec<(&'a str, Report)>> {
        let flags = &self.source.target;
        flags.target()?;
        let (allowed, gpu, features) = (self.allow.clone(), flags.gpu.clone(), flags.features().collect());
        let options = check::Options { allowed, gpu, features, raw: self.raw };
        let (binaries, sources): (Vec<_>, Vec<_>) =
            inputs.iter().partition(|it| self.raw || binary::is_binary(&it.bytes));
        let sources: Vec<_> = sources.into_iter().map(Input::source).collect();
        let mut reports = Vec::new();
        let mut rest = &sources[..];
        while let Some(&first) = rest.first() {
            let assembling = self.source.options(first)?;
            let together;
            (together, rest) = rest.split_at(if assembling.dialect == Dialect::Clrx { rest.len() } else { 1 });
            reports.push((first.name, check::check_source(together, &assembling, &FileSystem, &options)));
        }
        for input in binaries {
            let report = match check::check_binary(&input.bytes, &options) {
                Err(error @ binary::Error::UnknownGpu(_)) => Err(Usage(format!("{}: {error}", input.name)))?,
                checked => checked.with_context(|| input.name.clone())?,
            };
            reports.push((&input.name, report));
        }
        Ok(reports)
    }
}

fn print(file: &str, report: &Report) {
    let diagnostic = |finding: &Finding| match finding.at_risk.position {
        Some(_) => finding.diagnostic(),
        None => Diagnostic::error(describe(file, finding)),
    };
    let omitted = (report.omitted > 0).then(|| Diagnostic::error(format!("{file}: and {} more", report.omitted)));
    shared::report(&report.findings.iter().map(diagnostic).chain(omitted).collect::<Vec<_>>(), Style::Rich);
}

/// A finding in a binary, where there are no lines to show.
fn describe(file: &str, finding: &Finding) -> String {
    let member = finding.member.as_ref().map(|it| format!(" ({} in bundle {})", it.target.escape_debug(), it.bundle));
    let Finding { at_risk, cause, .. } = finding;
    let mut text = format!("{file}{}: {at_risk}: {}", member.unwrap_or_default(), finding.summary());
    let _ = write!(text, "\n    {:#08x}  {}", at_risk.offset, at_risk.instruction);
    if let Some((site, what)) = cause {
        let _ = write!(text, "\n    {:#08x}  {}  // {what}", site.offset, site.instruction);
    }
    text
}

fn finding_json(file: &str, finding: &Finding) -> Value {
    json!({
        "name": finding.name,
        "message": finding.message,
        "fix": finding.fix,
        "file": file,
        "code_object": finding.member.as_ref().map(|member| json!({"bundle": member.bundle, "target": member.target})),
        "at": site_json(&finding.at_risk),
        "cause": finding.cause.as_ref().map(|(site, _)| site_json(site)),
    })
}

fn site_json(site: &Site) -> Value {
    let position = |it: &Position| json!({"file": it.file, "line": it.line, "column": it.column});
    json!({
        "section": site.section,
        "offset": site.offset,
        "symbol": site.symbol.as_ref().map(|symbol| &symbol.0),
        "instruction": site.instruction,
        "source": site.position.as_ref().map(position),
        "expanded_from": site.expansions.iter().map(|note| position(&note.position)).collect::<Vec<_>>(),
    })
}
