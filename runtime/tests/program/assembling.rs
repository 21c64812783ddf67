//! The commands that assemble.

use crate::{command, directory_with, gcnkit, read};

#[test]
fn response_files_includes_and_depfiles() {
    let flags = "--gpu gfx900 --format raw\n-D N=2 --depfile 'my rule'";
    let directory = directory_with(&[("k.s", ".include \"a b.inc\""), ("a b.inc", ".byte N"), ("flags", flags)]);
    assert!(gcnkit(&directory, "asm @flags -o out k.s").status.success());
    assert_eq!(read(&directory, "out"), [2]);
    assert_eq!(read(&directory, "my rule"), b"out: \\\n  k.s \\\n  a\\ b.inc\n");
}

#[test]
fn long_files_can_include_each_other_on_any_number_of_cores() {
    const LINES: usize = 5000;
    let long = |last: &str| format!("{:32}\n", "s_nop 0").repeat(LINES) + last;
    let texts = [long(".include \"b.s\""), long(".include \"c.s\""), long(".include \"d.s\""), long("")];
    let directory = directory_with(&[("a.s", &texts[0]), ("b.s", &texts[1]), ("c.s", &texts[2]), ("d.s", &texts[3])]);
    for threads in ["1", "2", "8"] {
        let run =
            command(&directory, "asm --gpu fiji --format raw -o - a.s").env("RAYON_NUM_THREADS", threads).output();
        assert!(run.unwrap().stdout == [0x00, 0x00, 0x80, 0xbf].repeat(texts.len() * LINES), "{threads}");
    }
}

#[test]
fn the_dialect_follows_the_name_or_the_first_directive() {
    let body = ".byte 1; .byte 2";
    let directory =
        directory_with(&[("plain.s", body), ("named.clrx", body), ("led.s", &format!(".gpu Fiji\n{body}"))]);
    for (name, bytes) in [("plain.s", &[1][..]), ("named.clrx", &[1, 2]), ("led.s", &[1, 2])] {
        assert_eq!(gcnkit(&directory, &format!("asm --gpu fiji --format raw -o - {name}")).stdout, bytes, "{name}");
    }
}

#[test]
fn a_failed_run_leaves_files_alone() {
    let directory = directory_with(&[("bad.s", "s_branch .Lnowhere"), ("good.s", "s_endpgm"), ("out", "old")]);
    assert_eq!(gcnkit(&directory, "asm --gpu gfx900 -o out bad.s").status.code(), Some(1));
    assert_eq!(gcnkit(&directory, "asm --gpu gfx9000 -o out good.s").status.code(), Some(2));
    assert_eq!(gcnkit(&directory, "asm --gpu gfx900 -o good.s good.s").status.code(), Some(1));
    assert_eq!((read(&directory, "out"), read(&directory, "good.s")), (b"old".to_vec(), b"s_endpgm".to_vec()));
}

#[test]
fn clang_gives_the_object_that_llvm_mc_gives() {
    let directory = directory_with(&[("k.s", "v_cmp_eq_u32 vcc, N, v0")]);
    let clang =
        "clang -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx1030 -mwavefrontsize64 -Wa,-defsym,N=3 -O3 -c k.s";
    assert!(gcnkit(&directory, clang).status.success());
    let llvm_mc =
        "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu gfx1030 -mattr=+wavefrontsize64 --defsym N=3 -filetype=obj k.s";
    assert_eq!(read(&directory, "k.o"), gcnkit(&directory, llvm_mc).stdout);
    assert!(gcnkit(&directory, "clang -target amdgcn-amd-amdhsa k.o -o k.co").status.success());
    assert_eq!(gcnkit(&directory, &format!("{clang} -flto")).status.code(), Some(1));
}

#[test]
fn llvm_mc_prints_in_both_directions() {
    let directory =
        directory_with(&[("text", "s_mov_b32 s0 1.0"), ("bytes", "0xf2,0x00\n0x80 0xbe # one instruction")]);
    for input in ["text", "-disassemble bytes"] {
        let listing = gcnkit(&directory, &format!("llvm-mc -arch=amdgcn -mcpu=gfx900 -show-encoding {input}")).stdout;
        assert_eq!(listing, b"\ts_mov_b32 s0, 1.0                       ; encoding: [0xf2,0x00,0x80,0xbe]\n");
    }
}

#[test]
fn metadata_needs_its_descriptor_in_some_input() {
    let kernel = ".globl k\n.p2align 8\nk: s_endpgm\n.rodata\n.amdhsa_kernel k\n.end_amdhsa_kernel";
    let metadata =
        ".amdgpu_metadata verbatim\namdhsa.kernels: [.symbol: k.kd]\nother: {.symbol: x}\n.end_amdgpu_metadata";
    let directory = directory_with(&[("kernel.s", kernel), ("metadata.s", metadata)]);
    let assemble = |inputs| {
        let run = gcnkit(&directory, &format!("asm --gpu gfx900 {inputs}"));
        (run.status.success(), String::from_utf8(run.stderr).unwrap())
    };
    let (is_built, messages) = assemble("metadata.s");
    assert!(!is_built && messages.contains("the descriptor 'k.kd', which no input defines"));
    assert_eq!(assemble("metadata.s kernel.s"), (true, String::new()));
}
