//! Single instructions in LLVM's dialect: against recorded answers of llvm-mc, and against their own listings.

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::instruction::{Decoded, Expressions, Instruction, Sample, Value, decode, in_mode, llvm};
use gcnkit::syntax::SyntaxError;
use gcnkit::{Dialect, Format, Goal, Target};
use gcnkit_isa::gpus::{Capability, GPUS};
use gcnkit_isa::instructions::InstructionSet;

/// A GPU, with `-w64`, `-true16` or `-fake16` for a mode other than its default.
fn target(name: &str) -> Target {
    let (gpu, mode) = name.split_once('-').unwrap_or((name, ""));
    let mut target = Target::parse(gpu).unwrap();
    target.wave32 &= mode != "w64";
    target.true16 = mode == "true16" || target.true16 && mode != "fake16";
    target
}

fn assemble(target: Target, text: &str) -> Result<Vec<u8>, String> {
    let options = Options::new(Dialect::Llvm, Target { format: Format::Raw, ..target });
    let source = Source { name: "test.s", text: text.as_bytes() };
    let built = gcnkit::build(&[source], &options, &NoIncludes, Goal::Loadable);
    built.bytes.ok_or_else(|| built.diagnostics[0].message.clone())
}

fn listing(instruction: &Instruction) -> String {
    let mut text = Vec::new();
    llvm::print(instruction, None, &mut text);
    String::from_utf8(text).unwrap()
}

fn bytes_of(instruction: &Instruction) -> Vec<u8> {
    instruction.words().iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn hex(digits: &str) -> Vec<u8> {
    let digits = digits.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// One target for each instruction set and mode.
fn every_target() -> Vec<Target> {
    let mut targets = Vec::new();
    for set in InstructionSet::all().iter().filter(|set| !set.name.as_str().contains("generic")) {
        let gpu = GPUS.iter().find(|gpu| gpu.instruction_set == set.name.as_str()).unwrap();
        let usual = Target::new(gpu).unwrap();
        targets.push(usual);
        targets.extend((usual.wave32 && gpu.has(Capability::Wave64)).then_some(Target { wave32: false, ..usual }));
        targets.extend(gpu.has(Capability::True16).then_some(Target { true16: !usual.true16, ..usual }));
    }
    targets
}

#[test]
fn agrees_with_llvm_mc() {
    for row in include_str!("data/llvm-mc-22.tsv").lines().skip(1) {
        let [name, kind, bytes, text] = row.splitn(4, '\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let expected = (kind != "reject").then(|| hex(bytes));
        assert_eq!(assemble(target(name), text).ok(), expected, "{row}");
        if let (Some(bytes), "pair") = (expected, kind) {
            let Decoded::Exact(instruction) = decode(&target(name), &bytes) else { panic!("not exact: {row}") };
            assert_eq!(listing(&instruction), text);
        }
    }
}

#[test]
fn any_exact_words_assemble_back_from_their_listing() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in every_target() {
        let set = target.instruction_set;
        for form in set.mnemonics().flat_map(|name| set.forms(name)).filter(|form| in_mode(&target, form)) {
            let plain = Sample::plain(set, form).and_then(|sample| sample.instruction());
            let plain = plain.unwrap_or_else(|| panic!("{} has a form that allows nothing", form.mnemonic().as_str()));
            let mut code = bytes_of(&plain);
            let bits = 8 * code.len();
            code.extend(std::iter::repeat_with(|| random.u8(..) & random.u8(..)).take(8));
            for _ in 0..3 {
                if let Decoded::Exact(instruction) = decode(&target, &code) {
                    let text = listing(&instruction);
                    let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
                    let again = llvm::parse(&target, mnemonic.as_bytes(), operands.as_bytes(), &mut Integers);
                    assert_eq!(
                        again.map(|again| bytes_of(&again.instruction)),
                        Ok(bytes_of(&instruction)),
                        "{} {text}",
                        set.name
                    );
                }
                let bit = random.usize(..bits);
                code[bit / 8] ^= 1 << (bit % 8);
            }
        }
    }
}

/// Listings have no expressions but integers, and starting the whole assembler for each would be slow.
struct Integers;

impl Expressions for Integers {
    fn expression(&mut self, text: &mut &[u8]) -> Result<Value, Box<SyntaxError>> {
        let (token, rest) =
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count());
        let token = std::str::from_utf8(token).unwrap();
        let value =
            if token.contains("0x") { i128::from_str_radix(&token.replace("0x", ""), 16) } else { token.parse() };
        let value = value.map_err(|_| SyntaxError::new(text, "no integer"))?;
        *text = rest;
        Ok(Value::Known(value as i64))
    }

    fn term(&mut self, text: &mut &[u8]) -> Result<Value, Box<SyntaxError>> {
        self.expression(text)
    }
}

#[test]
fn words_that_no_text_gives_are_inexact() {
    for (gpu, bytes) in [
        // A 16-bit operand with a 32-bit literal, a misaligned pair, stray bits, and a literal with no room.
        ("gfx900", "ff 7e 00 7e 34 12 01 00"),
        ("gfx942", "9a be a1 8e"),
        ("gfx900", "00 00 40 d1 01 00 00 00"),
        ("gfx900", "00 00 c1 d1 ff 02 02 04 01 02 03 04"),
        ("gfx900", "f9 02 00 7e 01 07 06 00"),
        ("gfx1250", "ff 4c 53 94 46 2b 05 81"),
    ] {
        assert!(matches!(decode(&target(gpu), &hex(bytes)), Decoded::Inexact(_)), "{gpu} {bytes}");
    }
    assert_eq!(decode(&target("gfx900"), &hex("ff 00 00 02")), Decoded::Unknown, "the literal is missing");
}

#[test]
fn an_integer_in_lit64_is_a_short_literal_where_no_long_one_fits() {
    let cases = [("gfx1250", "s_mov_b32 s0, lit64(1)", 0x00), ("gfx900", "s_mov_b64 s[0:1], lit64(1)", 0x01)];
    for (gpu, text, opcode) in cases {
        assert_eq!(assemble(target(gpu), text).unwrap(), [0xff, opcode, 0x80, 0xbe, 1, 0, 0, 0], "{text}");
    }
    assert_errors(&[("gfx900", "v_fract_f64 v[0:1], lit64(1)", "64-bit literal")]);
}

fn assert_errors(cases: &[(&str, &str, &str)]) {
    for (gpu, text, message) in cases {
        let error = assemble(target(gpu), text).expect_err(text);
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn refuses_what_llvm_mc_encodes_wrongly() {
    assert_errors(&[
        ("gfx900", "s_nop 65536", "outside the range"),
        ("gfx1030", "buffer_load_dword v0, off, s[0:3], 0 offset:4096", "outside the range 0 to 4095"),
        ("gfx900", "v_mov_b32 v0, v1 row_shl:1 row_mask:16", "outside the range 0 to 15"),
        ("gfx900", "s_add_u32 s0, 0x41, lit(60)", "only one literal"),
        ("gfx900", "v_fma_f32 v0, v1, v2, lit(4)", "no literal"),
        ("gfx900", "s_add_u32 execz, s0, s1", "must be an SGPR"),
        ("gfx900", "v_add_u16 v0, 1.5, v1", "integer operand"),
        ("gfx1200", "s_mov_b32 s6, lit64(1e0)", "64-bit literal"),
        ("gfx803", "v_trunc_f64 v[0:1], 3.14159", "write 0x400921f9"),
        ("gfx600", "v_div_scale_f32 v0, vcc, v1, v2, v3 clamp", "clamp"),
        ("gfx1200", "s_prefetch_data s[0:1], 1, s36, 32", "outside the range 0 to 31"),
        ("gfx1100", "v_cos_f16_t16_e32 v0.l, v1.l", "no instruction"),
    ]);
}

#[test]
fn errors_use_what_the_tables_know() {
    assert_errors(&[
        ("gfx1010", "v_addc_co_u32 v0, vcc, v1, v2, vcc", "not on gfx1010, where it is called v_add_co_ci_u32"),
        ("gfx1010", "v_mov_b32 v0, v1 row_bcast:15", "row_bcast was removed in GFX10"),
        ("gfx1010", "v_cmp_eq_u32 s[0:1], v0, v1", "needs wave64"),
        ("gfx1100-w64", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2", "needs wave32"),
        ("gfx1250", "v_dual_sub_f32 v174, v205, v16 :: v_dual_dot2acc_f32_bf16 v1, v34, v160", "different VGPR banks"),
        ("gfx1250", "v_dual_dot2acc_f32_bf16 v0, v4, v2 :: v_dual_max_i32 v1, v9, v7", "different VGPR banks"),
        ("gfx900", "v_ad_f32 v0, v1, v2", "did you mean v_add_f32?"),
        ("gfx900", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "it is on gfx908"),
        ("gfx900", "v_add_f32 v0, s1, s2", "constant bus"),
        ("gfx90a", "v_add_f64 v[1:2], v[2:3], v[4:5]", "multiple of 2"),
        ("gfx900", "global_load_dword v0, v[0:1], s[0:1]", "must be 1 register"),
    ]);
}
