//! The two source languages, against what the reference tools made of the same sources.

mod data_loss;
mod long_files;
mod mistakes;
mod objects;

use bstr::ByteSlice;
use gcnkit::assembler::{Assembly, NoIncludes, Options, Output, Source, assemble};
use gcnkit::{Dialect, Format, Target};
use gcnkit_formats::elf::Object;

const BOTH: [Dialect; 2] = [Dialect::Llvm, Dialect::Clrx];

fn options(dialect: Dialect) -> Options {
    let format = if dialect == Dialect::Clrx { Format::Raw } else { Format::Hsa };
    Options::new(dialect, Target { format, ..Target::parse("gfx900").unwrap() })
}

fn run(options: &Options, text: impl AsRef<[u8]>) -> Assembly {
    assemble(&[Source { name: "test.s", text: text.as_ref() }], options, &NoIncludes)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn describe_object(object: &Object) -> Vec<String> {
    let mut lines = Vec::new();
    for section in object.sections.iter().filter(|section| !section.data.is_empty()) {
        let name = section.name.as_bstr();
        lines.push(format!("{name} {}", hex(&section.data)));
        for relocation in &section.relocations {
            let symbol = &object.symbols[relocation.symbol.unwrap()];
            let own_section = symbol.section().filter(|_| symbol.name.is_empty());
            let symbol = own_section.map_or(&symbol.name, |index| &object.sections[index].name).as_bstr();
            lines.push(format!(
                "{name}+{:#x} type {} {symbol}{:+}",
                relocation.offset, relocation.kind as u32, relocation.addend
            ));
        }
    }
    lines.sort();
    lines
}

fn describe(assembly: Assembly) -> String {
    match assembly.output {
        Some(Output::Object(object)) => describe_object(&object).join("\n"),
        Some(Output::Bytes(bytes)) => hex(&bytes),
        None => panic!("{}", assembly.diagnostics[0]),
    }
}

/// The code alone, in hexadecimal.
fn code(options: &Options, text: impl AsRef<[u8]>) -> String {
    describe(run(options, text)).trim_start_matches(".text ").to_owned()
}

fn check_cases(options: &Options, cases: &str) {
    for case in cases.split("\n=== ").skip(1) {
        let (name, rest) = case.split_once('\n').unwrap();
        let (source, expected) = rest.split_once("---\n").unwrap();
        let saved_on_windows = format!("\u{feff}{}", source.replace('\n', " \r\n").replace("\\ \r", "\\\r"));
        for text in [source, &saved_on_windows] {
            assert_eq!(describe(run(options, text)), expected.trim(), "{name}");
        }
    }
}

#[test]
fn llvm_sources_give_what_llvm_mc_gives() {
    check_cases(&options(Dialect::Llvm), include_str!("llvm.txt"));
}

#[test]
fn newer_directives_give_what_llvm_24_gives() {
    check_cases(&Options::new(Dialect::Llvm, Target::parse("gfx1100").unwrap()), include_str!("llvm24.txt"));
}

#[test]
fn clrx_sources_give_what_clrxasm_gives() {
    check_cases(&options(Dialect::Clrx), include_str!("clrx.txt"));
}

#[test]
fn version_3_replaces_names_only_after_a_backslash() {
    let source = ".altmacro\n.macro w vmcnt\ns_waitcnt vmcnt(\\vmcnt)\n.endm\nw 1";
    let mut options = options(Dialect::Llvm);
    assert!(run(&options, source).diagnostics[0].message.contains("the parameter 'vmcnt' is replaced"));
    options.target.code_object_version = 3;
    assert_eq!(code(&options, source), "710f8cbf");
}

#[test]
fn a_reassigned_symbol_is_listed_where_llvm_lists_it() {
    for (version, expected) in [(5, ["second", "first"]), (3, ["first", "second"])] {
        let mut options = options(Dialect::Llvm);
        options.target.code_object_version = version;
        let Some(Output::Object(object)) = run(&options, "first = 1\nsecond = 2\nfirst = 3").output else { panic!() };
        assert_eq!(object.symbols.iter().map(|symbol| symbol.name.as_bstr()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_literal_that_is_defined_later_is_that_number() {
    for dialect in BOTH {
        assert_eq!(code(&options(dialect), "s_mov_b32 s0, later\nlater = 0x12345"), "ff0080be45230100");
    }
}

#[test]
fn a_specifier_takes_its_half_of_a_number() {
    let source = "early = 0x500000007\n.long early@abs32@hi, early@abs32@lo, late@abs32@hi\nlate = 3 << 32";
    assert_eq!(code(&options(Dialect::Llvm), source), "050000000700000003000000");
}

#[test]
fn clrx_sources_that_clrxasm_fails_on_are_accepted() {
    let options = options(Dialect::Clrx);
    assert_eq!(code(&options, ".macro m\n.rept 2\n.byte 1\n.endrept\n.endmacro\nm"), "0101");
    assert_eq!(code(&options, ".string16 \"a\""), "61000000");
    assert_eq!(code(&options, ".struct 4\nfield:\n.text\n.byte field"), "04");
    assert_eq!(code(&options, ".gpu GFX1011\n.get_gpu gpu\n.byte gpu"), "20");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let chain: String = (0..20_000).map(|index| format!("a{index} = a{} + 1\n", index + 1)).collect();
    for dialect in BOTH {
        assert_eq!(code(&options(dialect), format!(".short a0\n{chain}a20000 = 0")), "204e");
        assert_eq!(code(&options(dialect), format!(".short n{}\nn = 0", "+1".repeat(20_000))), "204e");
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let target = gcnkit::Target { format: gcnkit::Format::Raw, ..gcnkit::Target::parse("gfx900").unwrap() };
    let cases = [
        (Dialect::Llvm, "// one\rs_endpgm\n"),
        (Dialect::Llvm, "# one\rs_endpgm\r"),
        (Dialect::Clrx, "# one\rs_endpgm\r"),
    ];
    for (dialect, text) in cases {
        assert_eq!(gcnkit::assemble(text, dialect, target).unwrap(), [0, 0, 0x81, 0xbf]);
    }
}
