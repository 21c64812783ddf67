//! Missing waits, by the ordering rules of AMD's manuals.

use gcnkit::{Dialect, Format};

use super::{findings, findings_with, line, options, places, remedy};

/// The waits that are missing from instructions with ` | ` between them.
fn waits(target: &str, code: &str) -> String {
    let found = findings(target, &code.replace(" | ", "\n"));
    found.iter().flat_map(remedy).collect::<Vec<_>>().join(" | ")
}

#[test]
fn stores_count_with_loads_until_gfx10() {
    let code = "global_load_dword v1, v0, s[0:1] | global_store_dword v0, v2, s[0:1] | v_mov_b32 v3, v1";
    assert_eq!(waits("gfx900", code), "s_waitcnt vmcnt(1)");
    assert_eq!(waits("gfx1030", code), "s_waitcnt vmcnt(0)");
    assert_eq!(waits("gfx1200", code), "s_wait_loadcnt 0");
}

#[test]
fn a_store_to_an_image_is_a_store() {
    let store = "image_store v2, v0, s[0:7] dmask:1";
    assert_eq!(waits("gfx600", &format!("{store} | v_mov_b32 v2, 0")), "s_waitcnt expcnt(0)");
    let code = format!("global_load_dword v1, v0, s[0:1] | {store} dim:1D | v_mov_b32 v3, v1");
    assert_eq!(waits("gfx1030", &code), "s_waitcnt vmcnt(0)");
}

#[test]
fn a_flat_access_counts_among_those_to_lds() {
    let code = "ds_read_b32 v1, v0 | flat_load_dword v4, v[2:3] | v_mov_b32 v3, v1";
    assert_eq!(waits("gfx803", code), "s_waitcnt lgkmcnt(1)");
}

#[test]
fn scalar_loads_finish_in_any_order() {
    let loads = "s_load_dword s4, s[0:1], 0 | s_load_dword s5, s[0:1], 4";
    assert_eq!(waits("gfx900", &format!("{loads} | s_waitcnt lgkmcnt(1) | s_mov_b32 s6, s4")), "s_waitcnt lgkmcnt(0)");
    assert_eq!(waits("gfx1200", &format!("{loads} | s_wait_dscnt 0 | s_mov_b32 s6, s4")), "s_wait_kmcnt 0");
    let mixed = "ds_read_b32 v1, v0 | s_load_dword s4, s[0:1], 0 | ds_read_b32 v2, v0 | v_mov_b32 v3, v1";
    assert_eq!(waits("gfx900", mixed), "s_waitcnt lgkmcnt(1)");
}

#[test]
fn a_load_may_overwrite_only_what_it_cannot_overtake() {
    let twice = "global_load_dword v1, v0, s[0:1] | global_load_dword v1, v0, s[2:3]";
    assert_eq!(waits("gfx1030", twice), "");
    assert_eq!(waits("gfx1200", twice), "s_wait_loadcnt 0");
    assert_eq!(waits("gfx900", "global_load_dword v1, v0, s[0:1] | ds_read_b32 v1, v0"), "s_waitcnt vmcnt(0)");
}

#[test]
fn an_atomic_returns_only_when_asked() {
    let code = |flag| format!("buffer_atomic_add v1, off, s[0:3], 0 {flag} | v_mov_b32 v2, v1");
    assert_eq!(waits("gfx900", &code("glc")), "s_waitcnt vmcnt(0)");
    assert_eq!(waits("gfx942", &code("sc0")), "s_waitcnt vmcnt(0)");
    assert_eq!(waits("gfx900", &code("")), "");
}

#[test]
fn exports_and_early_stores_hold_their_data() {
    assert_eq!(waits("gfx900", "exp mrt0 v0, v1, v2, v3 | v_mov_b32 v4, v1 | v_mov_b32 v1, 0"), "s_waitcnt expcnt(0)");
    let store = "buffer_store_dword v1, off, s[0:3], 0 | v_mov_b32 v1, 0";
    assert_eq!((waits("gfx600", store), waits("gfx700", store)), ("s_waitcnt expcnt(0)".to_owned(), String::new()));
}

#[test]
fn one_instruction_can_wait_for_two_counters() {
    let loads = "global_load_b32 v1, v0, s[0:1] | ds_load_b32 v2, v0";
    let code = |counts| format!("{loads} | s_wait_loadcnt_dscnt {counts} | v_add_f32 v3, v1, v2");
    assert_eq!(waits("gfx1200", &code("0")), "");
    assert_eq!(waits("gfx1200", &code("0x100")), "s_wait_loadcnt 0");
    assert_eq!(waits("gfx1200", &code("1")), "s_wait_dscnt 0");
}

#[test]
fn an_access_holds_exec_until_its_address_is_translated() {
    assert_eq!(waits("gfx1250", "global_store_b32 v0, v1, s[0:1] | s_mov_b32 exec_lo, -1"), "s_wait_xcnt 0");
    assert_eq!(waits("gfx1250", "global_inv scope:SCOPE_DEV | s_mov_b32 exec_lo, -1"), "");
}

#[test]
fn banks_tell_registers_apart() {
    let code = |banks| format!("s_set_vgpr_msb 0x40 | ds_load_b32 v1, v0 | s_set_vgpr_msb {banks} | v_mov_b32 v2, v1");
    assert_eq!((waits("gfx1250", &code(0)), waits("gfx1250", &code(1))), (String::new(), "s_wait_dscnt 0".to_owned()));
}

#[test]
fn a_load_is_outstanding_around_a_loop() {
    let text = ".Lloop: v_add_f32 v2, v2, v1\nds_read_b32 v1, v0\ns_cbranch_scc0 .Lloop\ns_endpgm";
    let found = findings("gfx900", text);
    assert_eq!(places(&found), [("missing-wait", 1)]);
    assert_eq!(found[0].cause.as_ref().map(|(site, _)| line(site)), Some(2));
}

#[test]
fn a_load_is_outstanding_around_loops_in_loops() {
    let heads: String = (0..8).map(|depth| format!(".L{depth}: v_mov_b32 v9, v{depth}\n")).collect();
    let tails: String = (0..8).rev().map(|depth| format!("s_cbranch_scc0 .L{depth}\n")).collect();
    let found = findings("gfx900", &format!("{heads}ds_read_b32 v0, v8\n{tails}s_endpgm"));
    assert_eq!(places(&found), [("missing-wait", 1)]);
}

#[test]
fn a_load_that_may_be_skipped_does_not_count() {
    let code = "ds_read_b32 v1, v0 | s_cbranch_scc0 .Lskip | ds_read_b32 v2, v0 | .Lskip: s_waitcnt lgkmcnt(1)";
    assert_eq!(waits("gfx900", &format!("{code} | v_mov_b32 v3, v1")), "s_waitcnt lgkmcnt(0)");
}

#[test]
fn loads_go_into_and_out_of_subroutines_without_mixing_callers() {
    let text = "ds_read_b32 v1, v0
        s_call_b64 s[30:31], .Lsub
        v_mov_b32 v3, v1
        s_waitcnt lgkmcnt(0)
        s_getpc_b64 s[4:5]
        .Lpc: s_add_u32 s4, s4, .Lsub - .Lpc
        s_addc_u32 s5, s5, 0
        s_swappc_b64 s[30:31], s[4:5]
        v_mov_b32 v3, v1
        v_mov_b32 v3, v2
        s_endpgm
        .Lsub: ds_read_b32 v2, v0
        s_setpc_b64 s[30:31]";
    assert_eq!(places(&findings("gfx900", text)), [("missing-wait", 3), ("missing-wait", 10)]);
}

#[test]
fn endless_recursion_is_reported_as_not_followed() {
    let text = ".Lself: s_call_b64 s[30:31], .Lself\n".to_owned() + &"s_call_b64 s[30:31], .Lself\n".repeat(40);
    assert_eq!(places(&findings("gfx900", &(text + "s_endpgm"))), [("call-limit", 1)]);
}

#[test]
fn a_finding_in_a_macro_names_the_call_and_can_be_silenced_there() {
    let text = |comment| format!(".macro use\nv_mov_b32 v2, v1\n.endm\nds_read_b32 v1, v0\n{comment}");
    let found = findings("gfx900", &text("use"));
    assert_eq!((places(&found), found[0].at_risk.expansions[0].position.line), (vec![("missing-wait", 2)], 5));
    for silenced in [
        "use // gcnkit: allow(dpp, missing-wait)\r\n",
        "; gcnkit: allow(missing-wait)\nuse",
        "use\n/* gcnkit: allow-everywhere(missing-wait) */",
    ] {
        assert_eq!(places(&findings("gfx900", &text(silenced))), [], "{silenced}");
    }
    for other in ["use // gcnkit: allow(dpp)", "s_nop 0 // gcnkit: allow(missing-wait)\nuse"] {
        assert_eq!(findings("gfx900", &text(other)).len(), 1, "{other}");
    }
}

/// A long file is assembled in pieces, on all cores.
#[test]
fn findings_in_a_long_file_are_at_their_lines() {
    let block =
        "s_nop 0 // padding\n\n".repeat(50) + "ds_read_b32 v1, v0\n/* a\n b */  v_mov_b32 v2, v1\n.long 0xbf800000\n";
    let found = findings("gfx900", &block.repeat(400));
    let columns = found.iter().flat_map(|finding| &finding.at_risk.position).map(|position| position.column);
    let expected: Vec<_> = (0..400).map(|index| ("missing-wait", 104 * index + 103)).collect();
    assert_eq!((places(&found), columns.collect::<Vec<_>>()), (expected, vec![8; 400]));
}

#[test]
fn instructions_written_as_data_are_checked() {
    assert_eq!(places(&findings("gfx900", "ds_read_b32 v1, v0\n.long 0x7e040301")), [("missing-wait", 2)]);
}

#[test]
fn each_of_clrxs_containers_leads_back_to_the_line() {
    let kernel = |name: &str| format!(".kernel {name}\n.config\n.dims x\n");
    let code = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_endpgm\n";
    for (format, text) in [
        (Format::Raw, code.to_owned()),
        (Format::Amd, format!("{}.text\ns_endpgm\n{}.text\n{code}", kernel("a"), kernel("b"))),
        (Format::AmdCl2, format!("{}.text\ns_endpgm\n{}.text\n{code}", kernel("a"), kernel("b"))),
        (Format::Gallium, format!("{}.text\na:\n{code}", kernel("a"))),
        (Format::Rocm, format!("{}.text\na:\n.skip 256\n{code}", kernel("a"))),
    ] {
        let mut options = options(Dialect::Clrx, "bonaire");
        options.target.format = format;
        let expected = [("missing-wait", text.lines().count() as u32 - 1)];
        assert_eq!(places(&findings_with(&options, &text)), expected, "{format:?}");
    }
}
