//! Snapshots of what users read: diagnostics, findings, `info` and the listing of each container.

use std::fs;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::check::{self, Finding, check_source};
use gcnkit::{Diagnostic, Dialect, Goal, Target, disassembler, info};
use gcnkit_snapshots::{CASES, CLRX_CASES, gallium_target, path};

use crate::{assert_snapshots, recorded, source_with};

/// Takes a snapshot of the diagnostics that `diagnose` gives for each file in `sources/DIRECTORY`.
fn assert_diagnostics(directory: &str, diagnose: fn(&[Source], &Options) -> Vec<Diagnostic>) {
    let entries = fs::read_dir(path("sources").join(directory)).unwrap();
    let names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    let format_file = |name: &str| {
        let text = fs::read(path("sources").join(directory).join(name)).unwrap();
        let dialect = if name.ends_with(".clrx") { Dialect::Clrx } else { Dialect::Llvm };
        let options = Options { target_given: false, ..Options::new(dialect, Target::parse("generic").unwrap()) };
        let diagnostics = diagnose(&[Source { name, text: &text }], &options);
        assert!(!diagnostics.is_empty(), "{name} gives no diagnostic");
        diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
    };
    assert_snapshots(directory, names.iter().map(|name| (name.as_str(), format_file(name))));
}

#[test]
fn diagnostics() {
    assert_diagnostics("diagnostics", |sources, options| {
        gcnkit::build(sources, options, &NoIncludes, Goal::Loadable).diagnostics
    });
}

#[test]
fn findings() {
    assert_diagnostics("findings", |sources, options| {
        let report = check_source(sources, options, &NoIncludes, &check::Options::default());
        report.diagnostics.into_iter().chain(report.findings.iter().map(Finding::diagnostic)).collect()
    });
}

/// Gallium's binaries do not name their GPU.
fn get_gpu(case: &str) -> Option<&'static str> {
    gallium_target(case).map(|(gpu, _)| gpu)
}

#[test]
fn info_tables() {
    let code_objects = CASES.iter().map(|case| (case.name, if case.link.is_some() { "linked.co" } else { "0.o" }));
    let files = code_objects.chain(CLRX_CASES.map(|case| (case, "plain.bin"))).chain([("bundles", "host.o")]);
    let format_table = |case, file| info::table(&crate::info::describe(&recorded(case, file), get_gpu(case)));
    assert_snapshots("info", files.map(|(case, file)| (case, format_table(case, file))));
}

/// `references.rs` has those of LLVM's code objects.
#[test]
fn driver_listings() {
    let format_listing = |case| {
        let options = disassembler::Options { gpu: get_gpu(case).map(Into::into), ..Default::default() };
        source_with(&recorded(case, "plain.bin"), &options)
    };
    assert_snapshots("listings", CLRX_CASES.map(|case| (case, format_listing(case))));
}
