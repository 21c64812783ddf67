//! The language of each release of LLVM. Expected bytes are those of LLVM 22, of libLLVM 23, and of Triton 3.9's LLVM 24.

use crate::{assert_fails, directory_with, gcnkit, read};

const MOVE: &str = "v_mov_b32_e64 v106, s76";
const MOVE_IN_22: &str = "6a0081d54c000000";
const MOVE_IN_23: &str = "6a0081d54c000102";

fn assemble(flags: &str, source: &str) -> String {
    let directory = directory_with(&[("a.s", source)]);
    let output = gcnkit(&directory, format!("asm a.s -c -o a.o {flags}").trim_end());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let bytes = read(&directory, "a.o");
    let object = gcnkit_formats::elf::Object::read(&bytes).unwrap();
    let text = object.sections.iter().find(|section| section.name == b".text").unwrap();
    text.data.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn disassemble(flags: &str, code: &str) -> String {
    let directory = directory_with(&[]);
    let bytes = (0..code.len()).step_by(2).map(|index| u8::from_str_radix(&code[index..index + 2], 16).unwrap());
    std::fs::write(directory.path().join("a.bin"), Vec::from_iter(bytes)).unwrap();
    String::from_utf8(gcnkit(&directory, &format!("disasm --raw a.bin {flags}")).stdout).unwrap()
}

#[test]
fn a_flag_a_directive_a_triple_or_a_gpu_selects_the_version() {
    let old_triple = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"";
    let new_triple = ".amdgcn_target \"amdgpu11.00-amd-amdhsa-unknown-gfx1100\"";
    for (flags, preamble, expected) in [
        ("--gpu gfx1100", "", MOVE_IN_22),
        ("", old_triple, MOVE_IN_22),
        ("--gpu gfx1100 --llvm-version 23", "", MOVE_IN_23),
        ("--llvm-version 23", old_triple, MOVE_IN_23),
        ("--gpu gfx1100", ".gcnkit_llvm_version 23", MOVE_IN_23),
        ("", &format!(".gcnkit_llvm_version 23\n{old_triple}"), MOVE_IN_23),
        ("", new_triple, MOVE_IN_23),
        ("--gpu gfx1100", new_triple, MOVE_IN_23),
        ("--llvm-version 22", new_triple, MOVE_IN_22),
        ("--gpu gfx1100 --llvm-version 23", ".gcnkit_llvm_version 22", MOVE_IN_22),
        ("--gpu gfx1154", "", MOVE_IN_23),
    ] {
        assert_eq!(assemble(flags, &format!("{preamble}\n{MOVE}\n")), expected, "{flags} {preamble}");
    }
}

#[test]
fn instructions_follow_the_version() {
    for (gpu, version, line, expected) in [
        ("gfx1100", 23, "s_wait_event { dont_wait_export_ready: 1 }", "01008bbf"),
        ("gfx1200", 22, "v_dot4_i32_i8 v0, v1, v2, v3", "004016cc01050e1c"),
        ("gfx1200", 23, "v_dot4_i32_i8 v0, v1, v2, v3", "004016cc01050e7c"),
        ("gfx1200", 23, "v_dual_subrev_f32 v0, v4, v0 :: v_dual_dot2acc_f32_f16 v1, v9, v0", "040198c909010000"),
        ("gfx1200", 23, "s_load_dwordx4 [s104,s105,vcc_lo,vcc_hi], s[0:1], 0", "005a00f4000000f8"),
        ("gfx1200", 23, "v_s_exp_f16 s0, 1.0", "000081d6f2000102"),
        ("gfx1200", 24, "v_s_exp_f16 s0, 1.0", "000081d6ff000102003c0000"),
        ("gfx1250", 22, "s_brev_b64 s[0:1], lit(0)", "fe0580be0000000000000000"),
        ("gfx1250", 23, "s_brev_b64 s[0:1], lit(0)", "ff0580be00000000"),
        ("gfx1251", 22, "v_pk_add_f64 v[0:3], v[0:3], v[16:19]", "00404bcc0021021a"),
        ("gfx1170", 23, "v_dual_mov_b32 v63, v56 :: v_dual_mov_b32 v62, v56", "380110ca38013e3f"),
        // The text that LLVM prints for these bytes. Its assembler gives another mask.
        ("gfx1200", 23, "s_wait_event { export_ready: 1 }", "02008bbf"),
    ] {
        assert_eq!(assemble(&format!("--gpu {gpu} --llvm-version {version}"), line), expected, "{line}");
    }
}

#[test]
fn what_a_version_lacks_is_an_error() {
    for (flags, line, cause) in [
        ("--gpu gfx1200", "s_load_b128 [s104,s105,vcc_lo,vcc_hi], s[0:1], 0", "must be of one kind"),
        ("--gpu gfx1200 --llvm-version 23", "s_wait_event { ready: 1 }", "expected export_ready"),
        ("--gpu gfx1250-strict", "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0", "not on gfx1250-strict"),
        ("--gpu gfx1310", ".gcnkit_llvm_version 22", "LLVM 22 has no gfx1310"),
        ("--gpu gfx900", ".gcnkit_llvm_version 99", "LLVM version 99 is unknown"),
    ] {
        assert_fails(gcnkit(&directory_with(&[("a.s", line)]), &format!("asm a.s {flags}")), cause);
    }
}

#[test]
fn disasm_detects_the_version_and_true16() {
    let high_half = "01050065";
    for (flags, code, present, absent) in [
        ("--gpu gfx1200", MOVE_IN_22, ".notrue16", ".gcnkit_llvm_version"),
        ("--gpu gfx1200", MOVE_IN_23, ".gcnkit_llvm_version 23\n.wave32\n.true16", "spare_bits"),
        (
            "--gpu gfx1200",
            &format!("{MOVE_IN_22}{high_half}"),
            "v_add_f16_e32 v0.h, v1.l, v2.l",
            ".gcnkit_llvm_version",
        ),
        ("--gpu gfx1200 --no-true16", MOVE_IN_23, ".gcnkit_llvm_version 23\n.wave32\n.notrue16", "spare_bits"),
        ("--gpu gfx1200 --llvm-version 22", MOVE_IN_23, "spare_bits", ".gcnkit_llvm_version"),
    ] {
        let listing = disassemble(flags, code);
        assert!(listing.contains(present) && !listing.contains(absent), "{flags}:\n{listing}");
    }
}
