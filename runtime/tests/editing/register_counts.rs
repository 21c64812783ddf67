//! Inferring, raising and checking register counts. Granules and special registers are from LLVM's AMDGPU user guide.

use gcnkit::assembler::Options;
use gcnkit::{Dialect, Goal, disassembler};

use crate::{
    build, build_with, create_options, disassemble, disassemble_with, format_kernel, read_binary, reassemble, replace,
};

const CALL: &str = "s_getpc_b64 s[4:5] / s_add_u32 s4, s4, f@rel32@lo+4 / s_addc_u32 s5, s5, f@rel32@hi+12 / \
                    s_swappc_b64 s[30:31], s[4:5] / s_endpgm";
const GOT_CALL: &str = "s_getpc_b64 s[4:5] / s_add_u32 s4, s4, f@gotpcrel32@lo+4 / s_addc_u32 s5, s5, f@gotpcrel32@hi+12 / \
                        s_load_dwordx2 s[4:5], s[4:5], 0 / s_swappc_b64 s[30:31], s[4:5] / s_endpgm";
const INDIRECT_CALL: &str = "s_load_dwordx2 s[4:5], s[0:1], 0 / s_swappc_b64 s[30:31], s[4:5] / s_endpgm";
const LOCAL_CALL: &str = "s_call_b64 s[30:31], .Lcallee / s_endpgm / .Lcallee:";
const STATED: &str = ".amdhsa_next_free_vgpr 8 / .amdhsa_next_free_sgpr 32";

fn format_function(name: &str, register: &str) -> String {
    format!(
        ".text\n.globl {name}\n.hidden {name}\n.type {name}, @function\n{name}: v_mov_b32 {register}, 0\ns_setpc_b64 s[30:31]\n"
    )
}

fn get_vgpr_count(built: Result<Vec<u8>, String>) -> u32 {
    read_binary(&built.unwrap()).list_entry_points().next().unwrap().allocation.vgprs
}

#[test]
fn inference_follows_calls_within_and_across_sources() {
    let [callee, uncalled] = [("f", "v100"), ("g", "v200")].map(|(name, register)| format_function(name, register));
    for call in [CALL, GOT_CALL] {
        let kernel = format_kernel(call, "");
        assert_eq!(get_vgpr_count(build("gfx900", &[&format!("{kernel}{callee}{uncalled}")])), 104);
        assert_eq!(get_vgpr_count(build("gfx900", &[&uncalled, &kernel, &callee])), 104);
    }
}

#[test]
fn inference_uses_the_function_that_replaces_a_weak_one() {
    let weak = format_kernel(CALL, "") + &format_function("f", "v1").replace(".globl", ".weak");
    assert_eq!(get_vgpr_count(build("gfx900", &[&weak, &format_function("f", "v100")])), 104);
}

#[test]
fn inference_follows_the_vgpr_banks_along_branches() {
    let code = "s_set_vgpr_msb 0x80 / s_branch .Lbody / .Lunused: s_set_vgpr_msb 0 / s_endpgm / .Lbody: v_mov_b32 v5, 0 / s_endpgm";
    assert_eq!(get_vgpr_count(build("gfx1250", &[&format_kernel(code, "")])), 528);
}

#[test]
fn inference_follows_the_vgpr_banks_in_the_mode_register() {
    // The destination's bank is in bits 12 and 13, as in LLVM's SIDefines.h.
    for setting in ["hwreg(1, 12, 2), 2", "hwreg(1), 0x2000", "hwreg(1, 0, 4), 0x2000"] {
        let code = format!("s_setreg_imm32_b32 {setting} / v_mov_b32 v5, 0 / s_endpgm");
        assert_eq!(get_vgpr_count(build("gfx1250", &[&format_kernel(&code, "")])), 528);
    }
    let error = build("gfx1250", &[&format_kernel("s_setreg_b32 hwreg(1), s0 / s_endpgm", "")]).unwrap_err();
    assert!(error.contains("indexes registers at run time"), "{error}");
}

#[test]
fn inference_continues_into_a_function_after_a_call_or_a_trap() {
    for code in ["s_call_b64 s[30:31], g", "s_trap 3"] {
        let code = format!("{code} / .type f, @function / f: v_mov_b32 v100, 0 / s_endpgm / g: s_setpc_b64 s[30:31]");
        assert_eq!(get_vgpr_count(build("gfx900", &[&format_kernel(&code, "")])), 104);
    }
}

#[test]
fn inference_covers_a_whole_table_of_function_pointers() {
    let code = "s_getpc_b64 s[0:1] / s_add_u32 s0, s0, table@rel32@lo+4 / s_load_dwordx2 s[4:5], s[0:1], s8 / \
                s_swappc_b64 s[30:31], s[4:5] / s_getpc_b64 s[0:1] / s_add_u32 s0, s0, table@rel32@lo+12 / s_endpgm";
    let table = ".section .data.rel.ro, \"aw\"\ntable: .quad f, g\n";
    let source = [&format_kernel(code, ""), table, &format_function("f", "v1"), &format_function("g", "v100")].concat();
    assert_eq!(get_vgpr_count(build("gfx900", &[&source])), 104);
}

#[test]
fn edits_to_indirect_callees_do_not_cancel_out() {
    let functions = [("f", "v3"), ("g", "v60")].map(|(name, register)| format_function(name, register)).concat();
    let listing = disassemble(&build("gfx900", &[&(format_kernel(INDIRECT_CALL, STATED) + &functions)]).unwrap());
    let swapped = replace(&replace(&replace(&listing, "v3,", "@@"), "v60,", "v3,"), "@@", "v60,");
    assert_eq!(get_vgpr_count(reassemble(&swapped)), 64);
}

#[test]
fn inference_counts_instructions_that_are_written_as_data() {
    assert_eq!(get_vgpr_count(build("gfx900", &[&format_kernel(".long 0x7ec80280 / s_endpgm", "")])), 104);
}

#[test]
fn inference_asks_for_a_count_that_cannot_be_known() {
    for (code, expected) in [
        (INDIRECT_CALL, "calls code that is undefined or chosen at run time"),
        (GOT_CALL, "calls code that is undefined"),
        ("s_setpc_b64 s[0:1]", "jumps to an address that is computed at run time"),
        ("s_cbranch_g_fork s[0:1], s[2:3] / s_endpgm", "jumps to an address"),
        ("s_cbranch_scc1 .Lmove+4 / .Lmove: s_mov_b32 s0, 0x7ec80280 / s_endpgm", "jumps to an address"),
        (&format!("{LOCAL_CALL} s_cselect_b64 s[4:5], s[30:31], s[6:7] / s_setpc_b64 s[4:5]"), "jumps to an address"),
        (&format!("{LOCAL_CALL} s_load_dwordx2 s[30:31], s[4:5], 0 / s_setpc_b64 s[30:31]"), "jumps to an address"),
        ("s_set_gpr_idx_on s0, gpr_idx(DST) / s_endpgm", "inferred; state .amdhsa_next_free_vgpr"),
        ("s_movreld_b32 s0, 0 / s_endpgm", "inferred; state .amdhsa_next_free_sgpr"),
    ] {
        let error = build("gfx900", &[&format_kernel(code, "")]).unwrap_err();
        assert!(error.contains(expected), "{error}");
        build("gfx900", &[&format_kernel(code, STATED)]).unwrap();
    }
}

#[test]
fn a_stated_count_has_to_cover_callees_in_sources_and_objects() {
    let (kernel, callee) = (format_kernel(CALL, STATED), format_function("f", "v100"));
    assert!(build("gfx900", &[&format!("{kernel}{callee}")]).unwrap_err().contains("v100 is used"));
    assert!(build("gfx900", &[&kernel, &callee]).unwrap_err().contains("v100 is used"));
    build("gfx900", &[&format!("; gcnkit: allow-everywhere(register-count)\n{kernel}"), &callee]).unwrap();

    let objects = [kernel, callee].map(|text| build_with(&create_options("gfx900"), &[&text], Goal::Object).unwrap());
    let inputs = objects.each_ref().map(|text| gcnkit::assembler::Source { name: "a.o", text });
    let linked = gcnkit::build(&inputs, &create_options("gfx900"), &gcnkit::assembler::NoIncludes, Goal::Loadable);
    assert!(linked.into_result().unwrap_err().to_string().contains("v100 is used"));
}

#[test]
fn special_registers_are_reserved_when_the_code_uses_them() {
    let unreserved = ".amdhsa_reserve_vcc 0 / .amdhsa_reserve_flat_scratch 0";
    for (operand, expected) in [("0", 16), ("vcc_lo", 32), ("flat_scratch_lo", 32)] {
        let code = format!("s_mov_b32 s15, {operand} / s_endpgm");
        let inferred = build("gfx803", &[&format_kernel(&code, unreserved)]).unwrap();
        assert_eq!(read_binary(&inferred).kernels[0].allocation.sgprs, Some(expected));
        let stated = build("gfx803", &[&format_kernel(&code, &format!("{unreserved} / .amdhsa_next_free_sgpr 16"))]);
        assert_eq!(stated.is_ok(), expected == 16, "{operand}");
    }
}

#[test]
fn an_edit_to_a_callee_raises_the_counts() {
    for call in [CALL, GOT_CALL, INDIRECT_CALL] {
        let original = build("gfx900", &[&(format_kernel(call, STATED) + &format_function("f", "v1"))]).unwrap();
        assert_eq!(get_vgpr_count(reassemble(&replace(&disassemble(&original), "v1, 0", "v100, 0"))), 104);
    }
}

#[test]
fn an_indirect_callee_that_exceeds_the_counts_raises_them_only_after_an_edit() {
    let functions = format_function("f", "v1") + &format_function("g", "v120");
    let original = build("gfx900", &[&(format_kernel(INDIRECT_CALL, STATED) + &functions)]).unwrap();
    let source = disassemble(&original);
    assert_eq!(reassemble(&source), Ok(original));
    assert!(get_vgpr_count(reassemble(&replace(&source, "v1, 0", "v100, 0"))) > 100);
}

#[test]
fn a_source_of_format_1_keeps_its_counts_whatever_its_callees_use() {
    let drop_in = Options { drop_in: true, ..create_options("gfx900") };
    let text = format_kernel(CALL, STATED) + &format_function("f", "v100");
    let original = build_with(&drop_in, &[&text], Goal::Loadable).unwrap();
    let source = disassemble(&original);
    let is_new =
        |line: &&str| [".gcnkit_format", ".gcnkit_fit_above", "allow-everywhere"].iter().any(|it| line.contains(it));
    let format_1: Vec<_> = source.lines().filter(|line| !is_new(line)).collect();
    assert_eq!(reassemble(&format_1.join("\n")), Ok(original));
}

#[test]
fn an_excerpt_raises_its_counts() {
    let original = build("gfx900", &[&format_kernel("v_mov_b32 v1, 0 / s_endpgm", STATED)]).unwrap();
    let excerpt =
        disassemble_with(&original, &disassembler::Options { kernel: Some("k".into()), ..Default::default() });
    assert_eq!(get_vgpr_count(reassemble(&replace(&excerpt, "v1, 0", "v100, 0"))), 104);
}

#[test]
fn the_containers_of_clrx_count_subroutines_in_other_kernels() {
    let options = Options::new(Dialect::Clrx, create_options("gfx900").target);
    let format_source = |settings: &str, code: &str| {
        format!(
            ".rocm\n.gpu gfx900\n.kernel a\n.config\n{settings}\n.kernel b\n.config\n.text\na: .skip 256\n{code}\ns_endpgm\n\
             .p2align 8\nb: .skip 256\ns_endpgm\nshared: v_mov_b32 v100, 0\ns_setpc_b64 s[0:1]"
        )
    };
    let build = |settings, code| build_with(&options, &[&format_source(settings, code)], Goal::Loadable);
    assert_eq!(get_vgpr_count(build("", "s_call_b64 s[0:1], shared")), 104);
    assert!(build(".vgprsnum 8", "s_call_b64 s[0:1], shared").unwrap_err().contains("v100 is used"));
    assert!(build("", "s_set_gpr_idx_on s0, 8").unwrap_err().contains("state .vgprsnum"));
}

/// COMPUTE_PGM_RSRC1 has the number 0x2e12 and the address 0xb848. Its lowest bits allocate 8 VGPRs.
#[test]
fn shaders_of_pal_and_mesa_keep_within_their_registers() {
    let pal_document = ".amdgpu_pal_metadata\namdpal.pipelines:\n  - .hardware_stages:\n      .cs: {.entry_point: s, .sgpr_count: 8, \
                        .vgpr_count: 8}\n    .registers: {0x2e12: 0xc0001}\n.end_amdgpu_pal_metadata";
    for (system, settings) in [
        ("amd-amdpal", pal_document),
        ("amd-amdpal", ".amd_amdgpu_pal_metadata 0x2e12, 0xc0001"),
        ("mesa-mesa3d", ".section .AMDGPU.config\n.long 0xb848, 0xc0001"),
    ] {
        let gpu = format!("amdgcn-{system}--gfx900");
        let text = format!(".globl s\n.type s, @function\ns: v_mov_b32 v7, 0\ns_endpgm\n{settings}\n");
        let original = build_with(&create_options(&gpu), &[&text], Goal::Object).unwrap();
        let error = build_with(&create_options(&gpu), &[&replace(&text, "v7", "v8")], Goal::Object).unwrap_err();
        assert!(error.contains("v8 is used"), "{error}");
        assert_eq!(
            get_vgpr_count(reassemble(&replace(&disassemble(&original), "v7, 0", "v100, 0"))),
            104,
            "{settings}"
        );
    }
}

#[test]
fn a_header_in_the_clrx_dialect_cannot_enable_too_many_user_sgprs() {
    let source = ".rocm / .gpu Fiji / .kernel k / .config / .use_private_segment_buffer / .use_dispatch_ptr / \
                  .use_queue_ptr / .use_kernarg_segment_ptr / .use_dispatch_id / .use_flat_scratch_init / \
                  .use_grid_workgroup_count xyz / .text / k: .skip 256 / s_endpgm";
    let error = reassemble(&source.replace(" / ", "\n")).unwrap_err();
    assert!(error.contains("enables 17 user SGPRs"), "{error}");
}

#[test]
fn a_pal_shader_with_a_dual_issue_pair_is_wave32() {
    let text = ".globl s / .type s, @function / s: v_dual_mov_b32 v5, 0 :: v_dual_lshlrev_b32 v4, 1, v3 / s_endpgm / \
                .amdgpu_pal_metadata / amdpal.pipelines: [{.hardware_stages: {.cs: {.entry_point: s, .vgpr_count: 8}}, \
                .registers: {0x2e12: 1}}] / .end_amdgpu_pal_metadata";
    let object = build_with(&create_options("amdgcn-amd-amdpal--gfx1100"), &[&text.replace(" / ", "\n")], Goal::Object);
    assert_eq!(get_vgpr_count(object), 16);
}
