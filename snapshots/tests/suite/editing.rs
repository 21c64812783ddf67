//! What happens to a disassembled file where an edit cannot keep everything, and to files that are out of the ordinary.

use gcnkit::assembler::{self, NoIncludes, Source};
use gcnkit::disassembler::{Options, disassemble};
use gcnkit::{Dialect, Goal, Target};
use gcnkit_formats::elf::File;
use gcnkit_snapshots::edited;

use crate::{assembled, assert_same_file, build, messages, recorded, source_of, source_with};

const TARGET: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";

fn code(file: &[u8]) -> Vec<u8> {
    File::read(file).unwrap().section_named(b".text").unwrap().data.to_vec()
}

/// Checks that the disassembly of `body` gives its file back, and returns it.
fn round_trip(body: &str) -> String {
    let original = assembled(&[TARGET, body].concat());
    let source = source_of(&original);
    assert_same_file(body, &assembled(&source), &original);
    source
}

#[test]
fn stale_debug_sections_are_left_out_with_a_warning() {
    for file in ["0.o", "linked.co"] {
        let changed = build(&[&edited(&source_of(&recorded("debug", file)))], Goal::Loadable);
        assert!(messages(&changed).contains("left out .eh_frame, .debug_line"), "{}", messages(&changed));
        let bytes = changed.bytes.unwrap();
        assert!(File::read(&bytes).unwrap().section_named(b".debug_line").is_none());
    }
}

#[test]
fn an_unknown_use_of_the_program_counter_refuses_what_would_move_its_target() {
    let source = round_trip("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, s2\ns_cbranch_scc0 0\ns_mov_b32 s3, 1\ns_endpgm");
    let moved = build(&[&edited(&source)], Goal::Loadable);
    assert!(moved.bytes.is_none() && messages(&moved).contains("has moved"), "{}", messages(&moved));
    assembled(&source.replace("s3, 1", "s3, 2"));
}

#[test]
fn computations_on_the_program_counter_follow_an_edit() {
    let computations = [
        "s_add_u32 s0, s0, far-base\ns_addc_u32 s1, s1, 0",
        "s_sub_u32 s0, s0, base-back\ns_subb_u32 s1, s1, 0",
        "s_add_u32 s0, s0, (back-base)&0xffffffff\ns_addc_u32 s1, s1, (back-base)>>32",
        "s_add_i32 s2, far, 4\ns_add_u32 s0, s0, s2\ns_addc_u32 s1, s1, 0",
        "s_add_i32 s2, back, 4\ns_abs_i32 s2, s2\ns_sub_u32 s0, s0, s2\ns_subb_u32 s1, s1, 0",
    ];
    for computation in computations {
        let body = format!(
            "back: s_sleep 2\ns_getpc_b64 s[0:1]\nbase: {computation}\ns_setpc_b64 s[0:1]\ns_sleep 3\nfar: s_endpgm"
        );
        let grow = |text: &str| text.replace("s_sleep", "s_nop 1\ns_sleep");
        let expected = code(&assembled(&grow(&[TARGET, &body].concat())));
        assert_eq!(code(&assembled(&grow(&round_trip(&body)))), expected, "{computation}");
    }
}

#[test]
fn prefetching_from_the_program_counter_hinders_no_edit() {
    let original = assembled(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1200\"\ns_getpc_b64 s[0:1]\ns_prefetch_inst s[0:1], 0, m0, 1\ns_branch 0",
    );
    assert!(!source_of(&original).contains(".elf_pin"));
}

#[test]
fn code_may_be_inserted_within_an_address_computation() {
    let source = source_of(&recorded("calls-v6", "linked.co"));
    let changed = source_of(&assembled(&source.replacen("s_add_u32 s4", "s_nop 1\ns_add_u32 s4", 1)));
    assert!(changed.contains("s_add_u32 s4, s4, table@rel32@lo+(.-"), "{changed}");
}

#[test]
fn a_second_entry_point_stays_where_the_hardware_expects_it() {
    let original = assembled(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.globl k\n.type k, @function\n.p2align 8
        k: s_sleep 1\ns_branch body\n.p2align 8\nbody: s_endpgm\n.size k, .-k\n.rodata\n.p2align 6
        .amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4
        .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_user_sgpr_kernarg_preload_length 2\n.amdhsa_kernarg_size 8\n.end_amdhsa_kernel",
    );
    let grown = |count| source_of(&original).replace("s_sleep 1", &"s_sleep 1\n".repeat(count));
    assert_eq!(code(&assembled(&grown(5))).len(), 260);
    assert!(build(&[&grown(70)], Goal::Loadable).bytes.is_none());
}

#[test]
fn words_without_an_exact_spelling_keep_their_bytes() {
    for (gpu, bytes) in [
        ("gfx900", &b"\xff\x7e\x00\x7e\x34\x12\x01\x00\xff"[..]),
        ("gfx1250", b"\xfe\x02\x00\x7e\x01\0\0\x10\x02\0\0\x20"),
    ] {
        let source = source_with(bytes, &Options { raw: true, gpu: Some(gpu.into()), ..Options::default() });
        assert_eq!(assembled(&source), bytes);
    }
}

#[test]
fn odd_names_and_places_survive() {
    round_trip("s_mov_b32 s0, 0x12345\ninside = . - 4\ns_branch -2\ns_branch 100\n.byte 1\npast = . + 9");
    round_trip(
        ".hidden \"v0\", \"a b;c\"\n\"v0\": \"a b;c\": s_mov_b32 s0, 1\n.data\n.quad \"v0\" + 2\n\".x\": .byte 1",
    );
    let original =
        build(&[&[TARGET, "s_mov_b32 s0, \"vcc\"@abs32@lo\ns_mov_b32 s0, \"s1\"@abs32@hi"].concat()], Goal::Object);
    let original = original.bytes.unwrap();
    assert_same_file("names of registers", &assembled(&source_of(&original)), &original);
}

#[test]
fn a_kernel_with_an_odd_name_keeps_its_descriptor_and_can_be_asked_for() {
    for (name, label) in [("é名", "é名"), (r#"a"b\c"#, r#"a\"b\\c"#), (".dot", ".dot"), ("a@b", "a@b")] {
        let body = format!(
            ".globl \"{label}\"\n\"{label}\": s_endpgm\n.rodata\n.amdhsa_kernel \"{label}\"\n.end_amdhsa_kernel"
        );
        let source = round_trip(&body);
        assert!(source.contains(".amdhsa_kernel "), "{source}");
        let alone = source_with(&assembled(&source), &Options { kernel: Some(name.into()), ..Options::default() });
        assert!(alone.contains("s_endpgm") && alone.contains(".amdhsa_kernel "), "{alone}");
    }
}

#[test]
fn a_file_that_no_writer_would_make_still_comes_back() {
    let mut original = recorded("saxpy", "linked.co");
    original[9] = 7;
    original.extend(b"trailing bytes");
    let source = source_of(&original);
    assert_same_file("unedited", &assembled(&source), &original);
    let changed = build(&[&edited(&source)], Goal::Loadable);
    assert!(messages(&changed).contains("laid out as LLVM would"));
    assert_same_file("edited", &changed.bytes.unwrap(), &recorded("saxpy", "edited.co"));
}

#[test]
fn one_kernel_can_be_taken_out() {
    let options = Options { kernel: Some("swizzle".into()), ..Options::default() };
    let whole = recorded("header-v2", "linked.co");
    let alone = assembled(&source_with(&whole, &options));
    assert_eq!(code(&alone), code(&whole)[512..]);
}

#[test]
fn damaged_files_give_a_source_or_an_error() {
    for file in ["0.o", "linked.co"] {
        let original = recorded("calls-v6", file);
        let mut wrong = Vec::new();
        for (position, value) in (0..original.len()).step_by(3).zip([0xff, 0, 0x80, 7].into_iter().cycle()) {
            let (mut damaged, mut text) = (original.clone(), Vec::new());
            damaged[position] = value;
            if disassemble(&damaged, &Options::default(), &mut text).is_ok_and(|warnings| warnings.is_empty()) {
                let rebuilt = build(&[str::from_utf8(&text).unwrap()], Goal::Loadable);
                if rebuilt.bytes.as_ref() != Some(&damaged) {
                    wrong.push(format!("{value} at {position:#x}: {}", messages(&rebuilt)));
                }
            }
        }
        assert_eq!(wrong, Vec::<String>::new(), "{file}");
    }
}

#[test]
fn spare_bits_survive_an_edit_unless_it_gives_them_a_meaning() {
    let words = |words: [u32; 2]| words.map(u32::to_le_bytes).concat();
    let options = Options { raw: true, gpu: Some("gfx1250".into()), ..Options::default() };
    let source = source_with(&words([0xcc28_0052, 0x1803_9d52]), &options);
    assert!(source.contains("v_pk_mul_f32 v[82:83], v[82:83], v[206:207] {spare_bits "), "{source}");
    assert_eq!(assembled(&source.replacen("v[82:83]", "v[2:3]", 1)), words([0xcc28_0002, 0x1803_9d52]));
    let with_third_source = source.replace("v_pk_mul_f32 v[82:83]", "v_pk_fma_f32 v[82:83], v[0:1]");
    assert!(messages(&build(&[&with_third_source], Goal::Loadable)).contains("not spare"));
}

#[test]
fn register_counts_rise_with_the_code() {
    let source = source_of(&recorded("saxpy", "linked.co")).replace("s_endpgm", "v_mov_b32 v40, 0\ns_endpgm");
    let changed = source_of(&assembled(&source));
    assert!(changed.contains(".amdhsa_accum_offset 44") && changed.contains(".vgpr_count:     48"), "{changed}");
}

#[test]
fn a_kernel_that_exceeds_its_registers_keeps_its_counts_until_it_grows() {
    let source = round_trip(
        ".globl k\nk: v_mov_b32 v40, 0\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 41\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel",
    );
    let mut exceeding = assembled(&source);
    let start = File::read(&exceeding).unwrap().section_named(b".text").unwrap().header.sh_offset as usize;
    exceeding[start + 2] = 0xf0;
    let source = source_of(&exceeding);
    assert_same_file("unedited", &assembled(&source), &exceeding);
    let grown = source_of(&assembled(&source.replace("v120", "v130")));
    assert!(grown.contains(".amdhsa_next_free_vgpr 132"), "{grown}");
}

/// Long code is scanned in parts, which must agree on where instructions start.
#[test]
fn long_code_is_decoded_in_step() {
    // The literal is itself the first word of this instruction, so decoding never falls into step by itself.
    let source = round_trip("s_sleep 1\n.rept 20000\ns_mov_b32 s0, 0xbe8000ff\n.endr\n.fill 20000, 4, 0\n.byte 1");
    assert_eq!(source.matches("s_mov_b32 s0, 0xbe8000ff").count(), 20000);
}

#[test]
fn bare_code_comes_back_through_the_dialect_of_clrx() {
    let bytes = [&code(&recorded("header-v2", "0.o"))[256..], b"\xff\x7e\x00\x7e\x34\x12\x01\x00"].concat();
    let options = Options { raw: true, gpu: Some("fiji".into()), dialect: Some(Dialect::Clrx), ..Options::default() };
    let source = source_with(&bytes, &options);
    let options = assembler::Options::new(Dialect::Clrx, Target::parse("tahiti").unwrap());
    let built =
        gcnkit::build(&[Source { name: "raw", text: source.as_bytes() }], &options, &NoIncludes, Goal::Loadable);
    assert_eq!((messages(&built), built.bytes), (String::new(), Some(bytes)), "{source}");
}
