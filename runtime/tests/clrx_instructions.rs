//! Expected words are clrxasm's, except among the faults and on newer GPUs, where they are llvm-mc's.

use gcnkit_isa::instructions::{Form, InstructionSet, Words};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::instruction::clrx::{Style, print};
use gcnkit::instruction::{Decoded, decode};
use gcnkit::{Dialect, Format, Goal, Target};

/// A GPU's name, with `/32` for waves of 32.
fn target(name: &str) -> Target {
    let gpu = name.strip_suffix("/32");
    Target { format: Format::Raw, wave32: gpu.is_some(), ..Target::parse(gpu.unwrap_or(name)).unwrap() }
}

fn bytes(words: &str) -> Vec<u8> {
    words.split(' ').flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect()
}

fn assemble(target: Target, text: &str) -> Result<Vec<u8>, String> {
    let mut options = Options::new(Dialect::Clrx, target);
    options.clrx.wave32 = target.wave32;
    let source = Source { name: "test.clrx", text: text.as_bytes() };
    let built = gcnkit::build(&[source], &options, &NoIncludes, Goal::Loadable);
    built.bytes.ok_or_else(|| built.diagnostics[0].message.to_string())
}

/// The text of the first instruction and its size, if text can give its words.
fn listed(target: Target, code: &[u8]) -> Option<(String, usize)> {
    let Decoded::Exact(instruction) = decode(&target.for_clrx(), code) else { return None };
    let mut text = Vec::new();
    print(&instruction, Style { float_comments: true, ..Style::default() }, None, &mut text);
    Some((String::from_utf8(text).unwrap().split_whitespace().collect::<Vec<_>>().join(" "), instruction.size()))
}

fn assembles(cases: &[(&str, &str, &str)]) {
    for (gpu, text, words) in cases {
        assert_eq!(assemble(target(gpu), text), Ok(bytes(words)), "{gpu}: {text}");
    }
}

fn both_ways(cases: &[(&str, &str, &str)]) {
    assembles(cases);
    for (gpu, text, words) in cases {
        assert_eq!(listed(target(gpu), &bytes(words)).unwrap().0, *text);
    }
}

fn refuses(cases: &[(&str, &str, &str)]) {
    for (gpu, text, reason) in cases {
        let message = assemble(target(gpu), text).expect_err(text);
        assert!(message.contains(reason), "{gpu}: {text}: {message}");
    }
}

#[test]
fn listings_are_those_of_clrx() {
    both_ways(&[
        ("gfx600", "s_getreg_b32 s5, hwreg(status, 2, 3)", "b9051082"),
        ("gfx600", "s_sendmsg sendmsg(gs, emit-cut, 1)", "bf900132"),
        ("gfx600", "s_waitcnt vmcnt(1) & lgkmcnt(0)", "bf8c0071"),
        ("gfx600", "s_add_u32 s1, scc, lit(7)", "8001fffd 00000007"),
        ("gfx600", "v_cmp_lg_u32 vcc, 3, v9", "7d8a1283"),
        ("gfx600", "v_mul_f32 v1, 0x3fc00000 /* 1.5f */, v2", "100204ff 3fc00000"),
        ("gfx600", "v_mul_f32 v1, 0x3dcccccd /* 0.1f */, v2", "100204ff 3dcccccd"),
        ("gfx600", "v_mul_f32 v1, 0x7149f2ca /* 1e+30f */, v2", "100204ff 7149f2ca"),
        ("gfx600", "v_and_b32 v1, -v2, abs(v3) mul:2 clamp", "d2360a01 28020702"),
        ("gfx600", "v_mul_f32 v1, v2, v3 vop3", "d2100001 00020702"),
        ("gfx600", "tbuffer_load_format_x v1, v2, s[4:7], 0 offen format:[32,float]", "eba01000 80010102"),
        ("gfx600", "buffer_load_dword v1, v9, s[4:7], s2 lds", "e0310000 02010109"),
        ("gfx600", "image_sample v[0:1], v[4:7], s[8:11], s[16:19] dmask:3 r128", "f0808300 00820004"),
        ("gfx700", "s_load_dword s1, s[2:3], lit(12)", "c00082ff 0000000c"),
        ("gfx700", "flat_atomic_add v1, v[2:3], v4", "dcc80000 01000402"),
        ("gfx803", "v_add_f16 v1, 0x3e00 /* 1.5h */, v2", "3e0204ff 00003e00"),
        (
            "gfx803",
            "v_add_u32 v1, vcc, sext(v2), v3 dst_sel:word1 dst_unused:preserve src1_sel:byte2",
            "320206f9 020e1502",
        ),
        ("gfx803", "v_add_f32 v1, -v2, v3 sdwa", "020206f9 06160602"),
        ("gfx803", "v_cmp_lt_f32 vcc, v2, v3 wave_shr bound_ctrl bank_mask:15 row_mask:3", "7c8206fa 3f093802"),
        ("gfx900", "global_load_dword v1, v[2:3], off inst_offset:-8 glc", "dc519ff8 017f0002"),
        ("gfx900", "v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1] neg_lo:[1,0]", "d38f0000 30020501"),
        ("gfx1010/32", "v_cndmask_b32 v1, v2, v3, vcc_lo dpp8:[7,6,5,4,3,2,1,0] fi", "020206ea 05397702"),
        ("gfx1010", "image_load v0, [v4,v9], s[8:15] dim:2d unorm", "f000110a 00020004 00000009"),
    ]);
}

#[test]
fn sources_have_other_spellings() {
    assembles(&[
        ("gfx803", "V_ADD_F32 V1, -|V2|, S3 CLAMP:1 OMOD:2", "d1018101 30000702"),
        ("gfx803", "v_add_f32 v1, v2, v3 clamp:0 vop3:0", "02020702"),
        ("gfx803", "v_mad_f32 v1, v2, v3, v4 abs:[1,0,1] neg:2", "d1c10501 44120702"),
        ("gfx803", "v_mov_b32 v1, v2 dst_sel:w1 dst_un:UNUSED_SEXT src0_sel:@1+1", "7e0202f9 00020d02"),
        ("gfx803", "v_mov_b32_dpp v1, v2 bound_ctrl:0", "7e0202fa ff08e402"),
        ("gfx803", "v_add_i32 v1, vcc, v2, v3", "32020702"),
        ("gfx803", "v_add_f64 v[0:1], s[1:2], v[2:3]", "d2800000 00020401"),
        ("gfx803", "s_mov_b32_e64 s0, 1", "be8000ff 00000001"),
        ("gfx803", "s_setreg_b32 hwreg(HWREG_MODE, 0, 4), vcc[1]", "b96b1801"),
        ("gfx803", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)", "bf900003"),
        ("gfx803", "buffer_store_dword v1, s[4:7], 0 glc:2 slc:0", "e0704000 80010100"),
        ("gfx803", ".oldmodparam; buffer_store_dword v1, off, s[4:7], 0 glc:1", "e0704000 80010100"),
        ("gfx803", "v_interp_p1_f32 v1, v2, attr03 . y", "d4040d02"),
        ("gfx900", "v_pk_add_f16 v0, -v1, v2 neg_lo:[0,1]", "d38f4000 78020501"),
        ("gfx900", "v_mad_mix_f32 v0, v1, v2, v3", "d3a04000 1c0e0501"),
        ("gfx1010", "image_load v0, [v4,v[9:10]], s[8:15] dim:SQ_RSRC_IMG_3D", "f0000112 00020004 00000a09"),
    ]);
}

#[test]
fn a_constant_is_inline_only_if_written_as_one() {
    assembles(&[
        ("gfx803", "v_mov_b32 v0, 0x3f800000", "7e0002ff 3f800000"),
        ("gfx803", "v_mov_b32 v0, 0xffffffff", "7e0002ff ffffffff"),
        ("gfx803", "v_mov_b32 v0, 1.0", "7e0002f2"),
        ("gfx803", "v_mov_b32 v0, 1.0h", "7e0002ff 00003c00"),
        ("gfx803", "v_mov_b32 v0, lit(1.0)", "7e0002ff 3f800000"),
        ("gfx803", "v_add_f16 v0, -17, v1", "3e0002ff ffffffef"),
        ("gfx803", "v_add_f16 v0, 1.0s, v1", "3e0002ff 3f800000"),
        ("gfx803", "v_sqrt_f64 v[0:1], 0.15915494", "7e0050f8"),
        ("gfx803", "s_mov_b64 s[0:1], 1.5s", "be8001ff 3fc00000"),
        ("gfx803", ".buggyfplit; v_add_f16 v0, 1.0, v1", "3e0002ff 00003c00"),
        ("gfx803", ".buggyfplit; v_sqrt_f64 v[0:1], 1.5", "7e0050ff 3fc00000"),
    ]);
}

#[test]
fn symbols_stand_for_registers_and_for_later_numbers() {
    assembles(&[
        ("gfx803", "r = %v[4:7]; half = %r[2:3]; v_add_f64 half, -r[0:1], half", "d2800006 20020d04"),
        ("gfx803", "all = %v[0:255]; v_mov_b32 all[255], all[0]", "7ffe0300"),
        ("gfx803", "one = %1.0; v_mul_f32 v0, one, v1", "0a0002f2"),
        ("gfx803", "v0 = 9; v_mov_b32 v0, @v0", "7e000289"),
        ("gfx803", ".scope k; a = %s[2:3]; .ends; s_mov_b32 k::a[1], 0", "be830080"),
        ("gfx803", "s_mov_b32 s0, later; later = 1", "be8000ff 00000001"),
        ("gfx803", "s_movk_i32 s0, later; later = -2", "b000fffe"),
        ("gfx803", "ds_read2_b32 v[0:1], v2 offset0:x offset1:x+1; x = 6", "d86e0706 00000002"),
        ("gfx900", "global_load_dword v1, v[2:3], off inst_offset:back; back = -4", "dc509ffc 017f0002"),
    ]);
}

#[test]
fn mistakes_are_explained() {
    refuses(&[
        ("gfx803", "s_mov_b32 s0 s1", "expected ','"),
        ("gfx803", "s_branch 4", "needs a place"),
        ("gfx803", "r = %v[4:7]; v_mov_b32 r[4], 0", "[4] is not within [0:3]"),
        ("gfx803", "r = %100", "registers or an inline constant"),
        ("gfx803", "v_add_f64 v[0:1], s[3:4], v[2:3]", "multiple of 2"),
        ("gfx803", "ds_read_b32 v0, v1 offset:65536", "outside the range 0 to 65535"),
        ("gfx803", "ds_read_b32 v0, v1 offset:far; far = 65536", "outside the range 0 to 65535"),
        ("gfx803", "s_mov_b32 s0, 0x100000000", "32 bits"),
        ("gfx803", "v_add_f16 v0, 1e5, v1", "too large"),
        ("gfx803", "s_mov_b32_e64 s0, s1", "needs a constant"),
        ("gfx803", "v_add_f32 v0, v1, v2 abs:4", "no abs"),
        ("gfx600", "image_store v0, v[0:3], s[0:7]", "needs unorm"),
    ]);
}

#[test]
fn code_that_clrx_gets_wrong_is_right() {
    assembles(&[
        ("gfx1010", "global_load_dword v1, v[2:3], off offset:-16", "dc308ff0 017d0002"),
        ("gfx1010", "scratch_load_dword v1, v2, off offset:-16", "dc304ff0 017d0002"),
        ("gfx1010", "s_load_dword s1, s[2:3], -16", "f4000041 fa1ffff0"),
        ("gfx900", "v_mad_mix_f32 v1, -v2, |v3|, v4 op_sel_hi:[0,0,0]", "d3a00201 24120702"),
        ("gfx803", "v_sqrt_f64 v[2:3], 0x3ff0000000000000", "7e0450f2"),
        ("gfx803", "exp mrt0, v116, v116, v93, off compr", "c400040f 00005d74"),
        ("gfx803", "exp mrt0, off, v116, off, v93 compr", "c400040f 00005d74"),
        ("gfx1010", "v_add_f32 v154, 3123, s3", "d503009a 000006ff 00000c33"),
        ("gfx1010", "exp pos4, v0, v1, v2, v3", "f800010f 03020100"),
    ]);
}

#[test]
fn code_that_clrx_should_refuse_is_refused() {
    refuses(&[
        ("gfx1010", "v_fma_f32 v2, 1.5, 2.5, v3", "only one literal"),
        ("gfx900", "global_load_dword v1, v[2:3], off offset:4096", "-4096 to 4095"),
        ("gfx900", "s_load_dword s50, s[58:59], 0x13da5b", "-1048576 to 1048575"),
        ("gfx906", "v_mad_mix_f32 v0, v1, v2, v3", "not on gfx906"),
        ("gfx906", "v_mad_mixlo_f16 v0, v1, v2, v3", "not on gfx906"),
        ("gfx906", "v_mad_mixhi_f16 v0, v1, v2, v3", "not on gfx906"),
        ("gfx600", "v_fmamk_f32 v0, v1, 1.5, v2", "not on gfx600"),
        ("gfx700", "v_fmaak_f32 v0, v1, v2, 1.5", "not on gfx700"),
        ("gfx803", "v_madak_f32 v1, s2, v3, 1.5", "constant bus"),
    ]);
}

#[test]
fn listings_that_clrx_gets_wrong_are_right() {
    both_ways(&[
        ("gfx1010", "global_load_ubyte v47, v187, s[38:39] inst_offset:-386 glc slc", "dc238e7e 2f2600bb"),
        ("gfx1010", "s_load_dword s1, s[2:3], -0x10", "f4000041 fa1ffff0"),
        ("gfx1010", "v_cmpx_f_f32 v50, v107 vop3", "d4100000 0002d732"),
        ("gfx1010", "v_cmpx_f_f32 v50, v107 dst:0x7e", "d410007e 0002d732"),
        ("gfx1010", "buffer_atomic_fcmpswap v[0:1], v2, s[4:7], 0 offen", "e0f81000 80010002"),
        ("gfx1010", "buffer_atomic_fmin v0, v2, s[4:7], 0 offen", "e0fc1000 80010002"),
        ("gfx1010", "buffer_atomic_fmax v0, v2, s[4:7], 0 offen", "e1001000 80010002"),
        ("gfx1010", "buffer_atomic_fcmpswap_x2 v[0:3], v2, s[4:7], 0 offen", "e1781000 80010002"),
        ("gfx1010", "buffer_atomic_fmin_x2 v[0:1], v2, s[4:7], 0 offen", "e17c1000 80010002"),
        ("gfx1010", "buffer_atomic_fmax_x2 v[0:1], v2, s[4:7], 0 offen", "e1801000 80010002"),
        ("gfx1010", "buffer_load_format_d16_hi_x v0, v2, s[4:7], 0 offen", "e0981000 80010002"),
        ("gfx1010", "buffer_store_format_d16_hi_x v0, v2, s[4:7], 0 offen", "e09c1000 80010002"),
        ("gfx1010", "image_atomic_fcmpswap v[0:1], v2, s[4:11] dmask:3 dim:1d unorm", "f0741300 00010002"),
        ("gfx1010", "image_atomic_fmin v0, v2, s[4:11] dim:1d unorm", "f0781100 00010002"),
        ("gfx1010", "image_atomic_fmax v0, v2, s[4:11] dim:1d unorm", "f07c1100 00010002"),
        ("gfx1010", "image_gather4h v[0:3], v4, s[4:11], s[12:15] dim:1d", "f1840100 00610004"),
        // CLRX lists these so that they assemble to other words, or not at all.
        ("gfx803", "v_cmp_class_f64 s[0:1], v[30:31], s[95:96]", "d0120000 0000bf1e"),
        ("gfx803", "v_add_f32 v0, v1, 1.0 neg:2", "d1010000 4001e501"),
        ("gfx803", "v_mov_b32 v0, v1 sdwa", "7e0002f9 00060601"),
        ("gfx900", "v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1,1]", "d38f4000 10020501"),
        ("gfx803", "s_waitcnt vmcnt(0) :0x1f70", "bf8c1f70"),
    ]);
}

#[test]
fn newer_gpus_have_the_dialect_too() {
    both_ways(&[
        ("gfx1030/32", "v_mov_b32 v1, v2 src0_sel:word1", "7e0202f9 00050602"),
        ("gfx90a", "global_load_dword a1, v[2:3], off inst_offset:16", "dc508010 01ff0002"),
        ("gfx1100/32", "s_getreg_b32 s0, hwreg(mode, 0, 4)", "b8801801"),
        ("gfx1100/32", "v_add_f16 v0.h, v1.l, v2.h op_sel:[0,1,1]", "d5325000 00020501"),
        ("gfx1200/32", "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4", "ca080101 00020902"),
    ]);
}

/// The words of one of the set's forms, with `noise` in some of its fields and after its end.
fn instance(set: &InstructionSet, pick: prop::sample::Index, fields: u64, noise: Words) -> Words {
    let mnemonics: Vec<_> = set.mnemonics().collect();
    let forms: &[Form] = set.forms(*pick.get(&mnemonics));
    let form = &forms[(fields >> 56) as usize % forms.len()];
    let layout = form.layout();
    let mut words = form.template();
    words[usize::from(layout.length)..].copy_from_slice(&noise[usize::from(layout.length)..]);
    let all = layout.operands().map(|spec| spec.field).chain(layout.modifiers().map(|modifier| modifier.field));
    for (index, field) in all.enumerate() {
        let is_operand = index < layout.operands().len();
        if is_operand || fields >> index & 1 != 0 {
            let is_literal = is_operand && fields >> (16 + index) & 7 == 0;
            field.set(&mut words, if is_literal { 255 } else { field.get(&noise) });
        }
    }
    let flags = layout.operands().flat_map(|spec| [spec.neg, spec.abs, spec.sext, spec.present, spec.high]);
    for flag in flags.filter(|flag| fields >> 55 & 1 != 0 && flag.is_set(&noise)) {
        words[usize::from(flag.word)] |= flag.mask;
    }
    words
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn listed_words_assemble_back(
        gpu in prop::sample::select(&[
            "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx1010", "gfx1011/32",
            "gfx90a", "gfx950", "gfx1030/32", "gfx1100", "gfx1200/32", "gfx1250/32",
        ][..]),
        pick: prop::sample::Index,
        fields: u64,
        noise: Words,
    ) {
        let target = target(gpu);
        for words in [noise, instance(target.for_clrx().instruction_set, pick, fields, noise)] {
            let code: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            if let Some((text, size)) = listed(target, &code) {
                prop_assert_eq!(assemble(target, &text), Ok(code[..size].to_vec()), "{}: {}", gpu, text);
            }
        }
    }
}
