//! One program for all these tests, since each takes a while to link.

mod bundles;
mod clrx;
mod editing;
mod info;
mod linking;
mod outputs;
mod pins;
mod references;
mod tables;

use std::panic::{AssertUnwindSafe, catch_unwind};

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::disassembler::{self, disassemble};
use gcnkit::{Build, Dialect, Goal, Target};

fn recorded(directory: &str, file: &str) -> Vec<u8> {
    std::fs::read(gcnkit_snapshots::reference(directory, file)).unwrap()
}

fn source_with(bytes: &[u8], options: &disassembler::Options) -> String {
    let mut text = Vec::new();
    assert_eq!(disassemble(bytes, options, &mut text).unwrap(), Vec::<String>::new());
    String::from_utf8(text).unwrap()
}

fn source_of(bytes: &[u8]) -> String {
    source_with(bytes, &disassembler::Options::default())
}

/// As `gcnkit asm` with no flags. The sources are called `0.s`, `1.s` and so on.
fn build(texts: &[&str], goal: Goal) -> Build {
    let options = Options { target_given: false, ..Options::new(Dialect::Llvm, Target::parse("generic").unwrap()) };
    let names: Vec<String> = (0..texts.len()).map(|index| format!("{index}.s")).collect();
    let sources: Vec<_> = names.iter().zip(texts).map(|(name, text)| Source { name, text: text.as_bytes() }).collect();
    gcnkit::build(&sources, &options, &NoIncludes, goal)
}

fn messages(build: &Build) -> String {
    build.diagnostics.iter().map(|diagnostic| format!("{}\n", diagnostic.message)).collect()
}

fn assembled(text: &str) -> Vec<u8> {
    let build = build(&[text], Goal::Loadable);
    assert_eq!(messages(&build), "");
    build.bytes.unwrap()
}

#[track_caller]
fn assert_same_file(what: &str, actual: &[u8], expected: &[u8]) {
    let difference = actual.iter().zip(expected).position(|(left, right)| left != right);
    assert_eq!((difference, actual.len()), (None, expected.len()), "{what}: the first difference, and the size");
}

/// Goes on after a snapshot that differs, so that one run leaves every `.snap.new`.
fn assert_snapshots<'a>(directory: &str, snapshots: impl IntoIterator<Item = (&'a str, String)>) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(gcnkit_snapshots::path("tests/suite/snapshots").join(directory));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let differs = |(name, text): &(&'a str, String)| {
        catch_unwind(AssertUnwindSafe(|| settings.bind(|| insta::assert_snapshot!(*name, text)))).is_err()
    };
    let changed: Vec<_> = snapshots.into_iter().filter(differs).map(|(name, _)| name).collect();
    assert!(changed.is_empty(), "these snapshots in {directory} differ: {}", changed.join(", "));
}
