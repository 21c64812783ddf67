//! Sources that would crash the program, fill the memory or take minutes are refused with their cause.

use crate::{build, messages};

const LLVM: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";
const CLRX: &str = ".rawcode\n";

#[track_caller]
fn assert_refused(start: &str, source: String, cause: &str) {
    let built = build([start, &source].concat());
    assert!(built.bytes.is_none() && messages(&built).contains(cause), "{:.300}", messages(&built));
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn deep_nesting() {
    assert_refused(CLRX, format!(".int {}1", "1?1:".repeat(99_999)), "nested more than");
    assert_refused(CLRX, format!(".int {}1", "1?".repeat(99_999)), "nested more than");
    assert_refused(LLVM, format!(".long {}1", "max(".repeat(99_999)), "nested more than");
    assert_refused(LLVM, format!(".amdgpu_metadata\n{}1\n.end_amdgpu_metadata", "- ".repeat(9999)), "nested more than");
}

#[test]
fn countless_parameters() {
    assert_refused(LLVM, format!(".macro m{}\n.endm", numbered(99_999, |n| format!(" p{n}"))), "at most 1000");
}

#[test]
fn huge_alignments() {
    let sections = numbered(14, |n| format!(".section .text.s{n}, \"ax\"\n.p2align 28\n.byte 1\n"));
    assert_refused(LLVM, sections, "MiB of zeros");
}

#[test]
fn a_zero_byte_in_a_name() {
    assert_refused(LLVM, ".section .a\0b\n.long 0".into(), "zero byte");
    assert_refused(LLVM, "\"a\0b\": s_endpgm".into(), "zero byte");
}
