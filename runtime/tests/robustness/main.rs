//! Promises that hold for any input.

mod loader;
mod runaways;
mod words;

use gcnkit::assembler::{NoIncludes, Options, Source, detect_dialect};
use gcnkit::{Build, Goal, Target};

/// As `gcnkit asm` with no flags.
fn build(text: impl AsRef<[u8]>) -> Build {
    let text = text.as_ref();
    let options = Options::new(detect_dialect(text), Target::parse("capeverde").unwrap());
    let options = Options { target_given: false, ..options };
    gcnkit::build(&[Source { name: "k.s", text }], &options, &NoIncludes, Goal::Loadable)
}

fn messages(build: &Build) -> String {
    build.diagnostics.iter().map(|diagnostic| format!("{}: {}\n", diagnostic.severity, diagnostic.message)).collect()
}
