//! Bad and runaway sources get an error that names the line and the cause.

use gcnkit::Dialect;
use proptest::prelude::*;

use super::{BOTH, options, run};

fn assert_refused(dialect: Dialect, source: &str, line: u32, cause: &str) {
    let assembly = run(&options(dialect), source);
    assert!(assembly.output.is_none(), "{source}");
    let first = &assembly.diagnostics[0];
    assert!(first.message.contains(cause) && first.position.as_ref().unwrap().line == line, "{first}");
}

/// llvm-mc 22 refuses each of these.
#[test]
fn llvm_wants_the_exponent_of_a_hexadecimal_float() {
    for source in [".double 0x1.8", ".float -0x18", ".quad 0x1.8", "v_mov_b32 v0, 0x1.8", "v_add_f32 v0, -0x1., v1"] {
        assert_refused(Dialect::Llvm, source, 1, "needs an exponent");
    }
}

#[test]
fn a_mistake_in_a_repetition_within_one_line_has_its_column_in_each_round() {
    let source = ".rept 2; .byte 1; .bogus; .endr";
    let assembly = run(&options(Dialect::Clrx), source);
    let columns: Vec<_> = assembly.diagnostics.iter().map(|error| error.position.as_ref().unwrap().column).collect();
    assert_eq!(columns, [source.find(".bogus").unwrap() as u32 + 1; 2]);
}

#[test]
fn mistakes_in_either_dialect() {
    let cases = [
        ("a:\na:", 2, "already defined"),
        ("\n.long 1 / zero\nzero = 0", 2, "division by zero"),
        ("a = b + 1\nb = a + 1", 1, "in terms of itself"),
        (
            "s_branch far\n.space 140000\nfar:",
            1,
            "140000 bytes away, and a branch reaches from -131072 to 131068; for a longer jump use s_getpc_b64",
        ),
        (".long 1\n.org 2", 2, "cannot move back"),
        ("/* one\ntwo */\n.if 1", 3, "no .endif"),
        (".macro m\n.if 1\n.endm\nm", 2, "no .endif"),
        (".rept 2\n.long 1", 1, "no .endr"),
        (".macro m a:req\n.endm\nm", 3, "needs an argument"),
        (".include \"other.s\"", 1, "not available"),
        (".macro m\nm\nm\n.endm\nm", 2, "nested more than"),
        (".macro m\n.irp x, 1\nm\n.endr\n.endm\nm", 3, "nested more than"),
        (".rept 1000000000\ns_nop 0\n.endr", 1, "expand to more than"),
        (".fill 1 << 40, 4, 1", 1, "larger than"),
    ];
    for dialect in BOTH {
        for (source, line, cause) in cases {
            assert_refused(dialect, source, line, cause);
        }
        assert_refused(dialect, &format!(".long {}1", "(".repeat(9999)), 1, "nested more than");
    }
}

#[test]
fn mistakes_in_one_dialect() {
    assert_refused(Dialect::Llvm, "a: .skip b - a + 4\nb:", 1, "depends on itself");
    assert_refused(Dialect::Llvm, ".byte 256", 1, "does not fit");
    assert_refused(Dialect::Llvm, "s_branch .Lnowhere", 1, "not defined");
    assert_refused(Dialect::Llvm, ".text\n.scope", 2, "--syntax clrx");
    assert_refused(Dialect::Clrx, ".int nowhere", 1, "not defined");
    let usings: String = (0..5000).map(|index| format!(".using s{index}\n")).collect();
    assert_refused(Dialect::Clrx, &usings, 4097, "more than 4096 scopes");
    assert_refused(Dialect::Clrx, ".quad 1f\n1:", 1, "address");
}

#[test]
fn an_invisible_character_is_named() {
    assert_refused(Dialect::Llvm, "\u{a0}s_nop 0", 1, "column 1 has U+00A0 (no-break space)");
    assert_refused(Dialect::Llvm, ".amdgpu_metadata\namdhsa.version:\u{a0}[1, 2]\n.end_amdgpu_metadata", 2, "U+00A0");
}

#[test]
fn every_error_is_reported_with_the_calls_that_led_to_it() {
    let source = ".macro put n\n  .byte 0, \\n\n.endm\nput 300\n.nonesuch";
    let errors: Vec<_> = run(&options(Dialect::Llvm), source).diagnostics.iter().map(ToString::to_string).collect();
    let first = "test.s:2:12: error: 0x12c does not fit in 8 bits\n  .byte 0, 300\n           ^\n\
                 test.s:4:1: note: in this call of the macro 'put'\nput 300\n^";
    assert_eq!(errors, [first, "test.s:5:1: error: unknown directive '.nonesuch'\n.nonesuch\n^"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_source_gives_an_output_or_an_error(
        clrx: bool,
        case: prop::sample::Index,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(b"\n\\\"'/*;#:=,()-. <%@\xe9".to_vec())), 1..5),
    ) {
        let (dialect, cases) = if clrx { (Dialect::Clrx, include_str!("clrx.txt")) } else { (Dialect::Llvm, include_str!("llvm.txt")) };
        // A damaged loop may run up to the limit, which takes seconds.
        let cases: Vec<_> = cases.split("\n=== ").skip(1).filter(|case| !case.contains(".while")).collect();
        let source = case.get(&cases).split_once('\n').unwrap().1.split_once("---\n").unwrap().0;
        let mut text = source.as_bytes().to_vec();
        for (position, byte) in edits {
            text.insert(position.index(text.len()), byte);
        }
        let assembly = run(&options(dialect), text);
        prop_assert_eq!(assembly.output.is_none(), assembly.failed());
    }
}
