//! What the linker refuses, and how it says so.

use gcnkit::Goal;

use crate::{build, messages};

/// Each source is a target and its statements.
fn errors(sources: &[(&str, &str)]) -> String {
    let text = |(gpu, body): &(&str, &str)| format!(".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"\n{body}");
    let texts: Vec<String> = sources.iter().map(text).collect();
    let build = build(&texts.iter().map(String::as_str).collect::<Vec<_>>(), Goal::Loadable);
    assert!(build.bytes.is_none());
    messages(&build)
}

#[test]
fn a_duplicate_symbol_names_both_places() {
    assert_eq!(
        errors(&[("gfx900", ".globl f\nf: s_endpgm"), ("gfx900", "s_nop 0\n.globl f\nf: s_endpgm")]),
        "duplicate symbol: f\n>>> defined at 0.s:(.text+0x0)\n>>> defined at 1.s:(.text+0x4)\n"
    );
}

#[test]
fn an_undefined_symbol_names_its_references() {
    let reference = ".hidden f\ns_mov_b32 s0, f@rel32@lo";
    assert_eq!(
        errors(&[("gfx900", reference), ("gfx900", reference)]),
        "undefined symbol: f\n>>> referenced by 0.s:(.text+0x4)\n>>> referenced by 1.s:(.text+0x4)\n"
    );
}

#[test]
fn relocations_that_no_loader_could_apply_are_refused() {
    for (body, advice) in [
        (".globl f\nf: s_mov_b32 s0, f@rel32@lo", "mark it .protected"),
        ("f: s_mov_b32 s0, f@abs32@lo", "use @rel32"),
        ("f: .rodata\n.quad f", ".data.rel.ro"),
        ("s_branch f\n.section .text.far, \"ax\"\n.skip 200000\nf:", "does not fit"),
    ] {
        assert!(errors(&[("gfx900", body)]).contains(advice), "{body}");
    }
}

#[test]
fn objects_for_different_targets_are_refused() {
    assert!(
        errors(&[("gfx900", ""), ("gfx906", "")])
            .contains("0.s and 1.s cannot be linked together: they differ in the GPU")
    );
    let conflicting = [("gfx900", ""), ("gfx900:xnack+", ""), ("gfx900:xnack-", "")];
    assert!(errors(&conflicting).contains("1.s and 2.s cannot be linked together: they differ in xnack"));
}
