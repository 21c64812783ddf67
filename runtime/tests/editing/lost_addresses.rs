//! Code whose addresses the analysis cannot follow to the end refuses an edit that would make a distance stale.

use crate::{build, disassemble, format_kernel, reassemble, replace};

const COUNTS: &str = ".amdhsa_next_free_vgpr 32 / .amdhsa_next_free_sgpr 48";
const GET_PC: &str = "s_getpc_b64 s[0:1] / .Lpc:";
const ADD_FIRST: &str = "s_add_u32 s0, s0, .Lfirst-.Lpc / s_addc_u32 s1, s1, 0";
/// Two words of data with the edited code between them.
const SPLIT_DATA: &str = "s_branch .Lcode / .Lfirst: .long 1 / .Lcode: s_sleep 7 / s_nop 0 / s_endpgm / .long 2";

/// The edit inserts an instruction after `s_sleep 7`, and removes `s_sleep 9`.
fn assert_edit_is_refused(code: &str) {
    let original = build("gfx900", &[&format_kernel(code, COUNTS)]).unwrap();
    let listing = disassemble(&original);
    assert_eq!(reassemble(&listing).unwrap(), original);
    let edited = replace(&listing, "s_sleep 7", "s_sleep 7\ns_nop 1").replace("s_sleep 9", "");
    assert!(reassemble(&edited).is_err(), "{edited}");
}

#[test]
fn a_program_counter_in_a_vgpr_is_pinned() {
    assert_edit_is_refused(&format!(
        "s_call_b64 s[30:31], .Lcallee / v_readfirstlane_b32 s0, v0 / {ADD_FIRST} / s_load_dword s4, s[0:1], 0 / \
         s_endpgm / .Lcallee: {GET_PC} / v_mov_b32 v0, s0 / s_sleep 7 / s_setpc_b64 s[30:31] / .Lfirst: .long 1"
    ));
}

#[test]
fn a_program_counter_that_unknown_code_receives_is_pinned() {
    assert_edit_is_refused(&format!(
        "{GET_PC} / s_swappc_b64 s[30:31], s[6:7] / s_sleep 7 / s_endpgm / .type f, @function / f: {ADD_FIRST} / \
         s_load_dword s4, s[0:1], 0 / s_setpc_b64 s[30:31] / .Lfirst: .long 1"
    ));
}

#[test]
fn a_program_counter_that_is_returned_to_a_later_call_is_pinned() {
    assert_edit_is_refused(&format!(
        "s_call_b64 s[30:31], .Lcallee / s_call_b64 s[30:31], .Lcallee / {ADD_FIRST} / s_load_dword s4, s[0:1], 0 / \
         s_endpgm / .Lcallee: {GET_PC} / s_sleep 7 / s_setpc_b64 s[30:31] / .Lfirst: .long 1"
    ));
}

#[test]
fn an_offset_from_data_to_data_cannot_span_an_edit() {
    for access in [
        "s_load_dword s4, s[0:1], 16",
        "s_mov_b32 s8, 16 / s_load_dword s4, s[0:1], s8",
        "s_load_dword s4, s[0:1], s9",
        "s_add_u32 s0, s0, 0 / s_add_u32 s0, s0, 16 / s_load_dword s4, s[0:1], 0",
    ] {
        assert_edit_is_refused(&format!("{GET_PC} / {ADD_FIRST} / {access} / {SPLIT_DATA}"));
    }
}

#[test]
fn data_after_unreachable_code_keeps_its_distance_to_indexed_data() {
    let data = SPLIT_DATA.replace("s_endpgm", "s_endpgm / s_endpgm");
    assert_edit_is_refused(&format!("{GET_PC} / {ADD_FIRST} / s_load_dword s4, s[0:1], s9 / {data}"));
}

#[test]
fn a_jump_table_with_entries_before_its_base_is_pinned() {
    assert_edit_is_refused(&format!(
        "{GET_PC} / {ADD_FIRST} / s_add_u32 s2, s0, s8 / s_addc_u32 s3, s1, s9 / s_load_dword s4, s[2:3], 0 / \
         s_getpc_b64 s[6:7] / .Lanchor: s_add_u32 s6, s6, s4 / s_addc_u32 s7, s7, 0 / s_setpc_b64 s[6:7] / \
         .Lone: s_sleep 7 / s_endpgm / .Lzero: s_endpgm / .long .Lzero-.Lanchor / .Lfirst: .long .Lone-.Lanchor"
    ));
}

#[test]
fn a_code_address_that_passes_through_memory_is_pinned() {
    assert_edit_is_refused(&format!(
        "{GET_PC} / {ADD_FIRST} / s_store_dwordx2 s[0:1], s[8:9], 0 / s_load_dwordx2 s[0:1], s[8:9], 0 / \
         s_add_u32 s0, s0, .Lsecond-.Lfirst / s_setpc_b64 s[0:1] / .Lfirst: s_sleep 7 / s_endpgm / .Lsecond: s_endpgm"
    ));
}

#[test]
fn a_computed_jump_pins_each_instruction_of_its_function() {
    assert_edit_is_refused(&format!(
        "{GET_PC} / s_mul_i32 s4, s8, 20 / s_add_u32 s0, s0, s4 / s_addc_u32 s1, s1, 0 / s_setpc_b64 s[0:1] / \
         s_sleep 7 / v_mov_b32 v0, 0 / s_sleep 9 / s_endpgm"
    ));
}

#[test]
fn preloading_fixes_no_offset_on_a_gpu_without_a_second_entry_point() {
    let settings = format!("{COUNTS} / .amdhsa_user_sgpr_kernarg_preload_length 2");
    let source =
        format_kernel("s_sleep 7 / .rept 62 / v_nop / .endr / v_add_f32 v0, 0x12345678, v0 / s_endpgm", &settings);
    let listing = disassemble(&build("gfx1250", &[&source]).unwrap());
    let edited = disassemble(&reassemble(&replace(&listing, "s_sleep 7", "")).unwrap());
    assert!(edited.contains("v_add_f32_e32 v0, 0x12345678, v0"), "{edited}");
}
