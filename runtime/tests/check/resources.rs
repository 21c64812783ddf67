//! Register counts, metadata and open ends, and what `asm` and `disasm` make of them.

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::{Build, Dialect, Format, Goal, check, disassembler};
use proptest::prelude::*;

use super::{findings, line, options, places};

const FOUR_VGPRS: &str = ".amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 8\n.amdhsa_reserve_flat_scratch 0";

/// The code starts on line 2.
fn kernel(code: &str, settings: &str) -> String {
    format!(".p2align 8\nk: {code}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{settings}\n.end_amdhsa_kernel\n")
}

fn build(options: &Options, text: &str) -> Build {
    gcnkit::build(&[Source { name: "test.s", text: text.as_bytes() }], options, &NoIncludes, Goal::Loadable)
}

#[test]
fn the_highest_register_is_blamed_on_the_descriptor() {
    let found = findings("gfx900", &kernel("v_mov_b32 v4, 0\nv_mov_b32 v9, 0\ns_endpgm", FOUR_VGPRS));
    assert_eq!((places(&found), &found[0].fix[..]), (vec![("register-count", 3)], "allocate at least 10 VGPRs"));
    assert_eq!(found[0].cause.as_ref().map(|(site, _)| line(site)), Some(7));
    assert_eq!(places(&findings("gfx900", &kernel("v_mov_b32 v3, 0\ns_endpgm", FOUR_VGPRS))), []);
}

#[test]
fn vcc_takes_the_last_sgprs() {
    let text = |operand| kernel(&format!("s_mov_b32 s15, {operand}\ns_endpgm"), FOUR_VGPRS);
    assert_eq!(places(&findings("gfx900", &text("vcc_lo"))), [("register-count", 2)]);
    assert_eq!(places(&findings("gfx900", &text("0"))), []);
}

#[test]
fn accumulation_registers_follow_the_offset() {
    let settings = ".amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 12";
    for (code, count) in [("a3, v11", 0), ("a4, v11", 1), ("a3, v12", 1)] {
        let text = kernel(&format!("v_accvgpr_write_b32 {code}\ns_endpgm"), settings);
        assert_eq!(findings("gfx90a", &text).len(), count, "{code}");
    }
}

#[test]
fn an_accumulation_register_under_a_vgprs_name_is_not_refused() {
    let settings = ".amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 12";
    for (register, is_built) in [("v15", true), ("v16", false)] {
        let text = kernel(&format!("v_mov_b32 {register}, 0\ns_endpgm"), settings);
        assert_eq!(build(&options(Dialect::Llvm, "gfx90a"), &text).bytes.is_some(), is_built, "{register}");
    }
}

#[test]
fn a_callees_registers_are_found_and_refused() {
    let code = "s_call_b64 s[0:1], f\ns_endpgm\n.type f,@function\nf: s_waitcnt 0\nv_mov_b32 v9, 0\ns_setpc_b64 s[0:1]";
    let text = kernel(code, FOUR_VGPRS);
    assert_eq!(places(&findings("gfx900", &text)), [("register-count", 6)]);
    assert!(build(&options(Dialect::Llvm, "gfx900"), &text).bytes.is_none());
}

#[test]
fn asm_refuses_what_the_drop_ins_take_and_disasm_allows_it() {
    let llvm = (options(Dialect::Llvm, "gfx900"), kernel("v_mov_b32 v9, 0\ns_endpgm", FOUR_VGPRS));
    let mut clrx = (options(Dialect::Clrx, "bonaire"), ".kernel k\n.config\n.vgprsnum 4\n.text\n".to_owned());
    (clrx.0.target.format, clrx.1) = (Format::Amd, clrx.1 + "v_mov_b32 v9, 0\ns_endpgm");
    for (options, text) in [llvm, clrx] {
        let refused = build(&options, &text);
        assert!(refused.bytes.is_none() && refused.diagnostics[0].message.ends_with("[register-count]"));

        let binary = build(&Options { drop_in: true, ..options.clone() }, &text).bytes.unwrap();
        let report = check::check_binary(&binary, &check::Options::default()).unwrap();
        assert_eq!((report.findings.len(), report.findings[0].at_risk.to_string()), (1, "k+0x0".to_owned()));

        let mut source = Vec::new();
        disassembler::disassemble(&binary, &disassembler::Options::default(), &mut source).unwrap();
        assert_eq!(build(&options, str::from_utf8(&source).unwrap()).bytes, Some(binary));
    }
}

#[test]
fn the_metadata_must_agree_with_the_descriptor() {
    let metadata = |key| {
        let note = format!(".amdgpu_metadata\namdhsa.kernels:\n  - .name: k\n    {key}\n.end_amdgpu_metadata");
        places(&findings("gfx1030", &(kernel("s_endpgm", FOUR_VGPRS) + &note)))
    };
    assert_eq!(metadata(".vgpr_count: 8"), []);
    assert_eq!(metadata(".vgpr_count: 9"), [("metadata", 2)]);
    assert_eq!(metadata(".group_segment_fixed_size: 4"), [("metadata", 2)]);
    assert_eq!(metadata(".wavefront_size: 64"), [("wave-size", 2)]);
}

#[test]
fn the_code_must_be_assembled_for_the_descriptors_wave_size() {
    let text = kernel(".wave64\ns_endpgm\n.wave32", FOUR_VGPRS);
    assert_eq!(places(&findings("gfx1030", &text)), [("wave-size", 3)]);
}

#[test]
fn a_path_must_end() {
    for (code, expected) in [
        ("v_mov_b32 v0, 0\n.p2align 8", &[("open-end", 2)][..]),
        ("s_cbranch_scc0 .Lpast\ns_endpgm\n.Lpast:", &[("open-end", 2)]),
        ("s_mov_b32 s0, 0\n.long -1\ns_endpgm", &[("open-end", 2)]),
        ("s_branch .Lend\n.long -1\n.Lend: s_endpgm", &[]),
        ("s_trap 2", &[]),
    ] {
        assert_eq!(places(&findings("gfx900", &kernel(code, FOUR_VGPRS))), expected, "{code}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_can_be_checked(
        gpu in prop::sample::select(&["gfx600", "gfx900", "gfx950", "gfx1010", "gfx1100", "gfx1250"][..]),
        words in prop::collection::vec(prop_oneof![any::<u32>(), 0xbf80_0000..0xbfc0_0000u32], 0..400),
    ) {
        // Checking stops at a word that is no instruction, so it is started at many places.
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let options = check::Options { gpu: Some(gpu.to_owned()), raw: true, ..check::Options::default() };
        for start in (0..bytes.len()).step_by(64) {
            let report = check::check_binary(&bytes[start..], &options).unwrap();
            prop_assert!(report.findings.iter().all(|finding| finding.at_risk.offset < bytes.len() - start));
        }
    }
}
