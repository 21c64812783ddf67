//! An edit to a disassembled binary gives a right result or an error, and register counts cover what kernels reach.

mod lost_addresses;
mod metadata;
mod programs;
mod random_edits;
mod register_counts;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::binary::Binary;
use gcnkit::{Dialect, Goal, Target, disassembler};

fn create_options(gpu: &str) -> Options {
    Options::new(Dialect::Llvm, Target::parse(gpu).unwrap())
}

/// The output, or all messages.
fn build_with(options: &Options, texts: &[&str], goal: Goal) -> Result<Vec<u8>, String> {
    let sources: Vec<_> = texts.iter().map(|text| Source { name: "test.s", text: text.as_bytes() }).collect();
    gcnkit::build(&sources, options, &NoIncludes, goal).into_result().map_err(|error| error.to_string())
}

fn build(gpu: &str, texts: &[&str]) -> Result<Vec<u8>, String> {
    build_with(&create_options(gpu), texts, Goal::Loadable)
}

/// Assembles what `disasm` printed, which names its own target and dialect.
fn reassemble(text: &str) -> Result<Vec<u8>, String> {
    let dialect = gcnkit::assembler::detect_dialect(text.as_bytes());
    build_with(&Options { dialect, target_given: false, ..create_options("gfx600") }, &[text], Goal::Loadable)
}

fn disassemble_with(bytes: &[u8], options: &disassembler::Options) -> String {
    let mut text = Vec::new();
    assert_eq!(disassembler::disassemble(bytes, options, &mut text).unwrap(), Vec::<String>::new());
    String::from_utf8(text).unwrap()
}

fn disassemble(bytes: &[u8]) -> String {
    disassemble_with(bytes, &disassembler::Options::default())
}

/// Fails if `old` does not occur.
fn replace(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no {old} in {text}");
    text.replace(old, new)
}

fn read_binary(bytes: &[u8]) -> Binary {
    Binary::read(bytes, None).unwrap()
}

/// A kernel called `k`. A slash between blanks separates lines.
fn format_kernel(code: &str, settings: &str) -> String {
    let text = format!(
        ".text / .globl k / .type k, @function / .p2align 8 / k: {code} / .rodata / .p2align 6 / \
         .amdhsa_kernel k / {settings} / .end_amdhsa_kernel / "
    );
    text.replace(" / ", "\n")
}
