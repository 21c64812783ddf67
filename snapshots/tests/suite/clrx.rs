//! CLRX's containers, against what clrxasm and clrxdisasm made of our sources.

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::containers::clrx::{self, Contents};
use gcnkit::disassembler::{self, disassemble};
use gcnkit::{Build, Dialect, Goal, Target};
use gcnkit_formats::catalyst::notes::key;
use gcnkit_formats::{catalyst, gallium, opencl2, rocm};
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::kernel::{HEADER, Setting};
use gcnkit_snapshots::{CLRX_CASES, CLRX_SETTINGS, clrx_source, edited, gallium_target};

use crate::{assert_same_file, messages, recorded, source_with};

/// ROCm's binaries are disassembled like any other code object.
const DRIVER_CASES: &[&str] = CLRX_CASES.split_at(6).0;

fn text_of(name: &str) -> String {
    std::fs::read_to_string(clrx_source(name)).unwrap()
}

fn build_with(text: &str, adjust: impl FnOnce(&mut Options)) -> Build {
    let mut options = Options::new(Dialect::Clrx, Target::parse("capeverde").unwrap());
    options.clrx.drivers.clrx_stamp = true;
    adjust(&mut options);
    gcnkit::build(&[Source { name: "test.clrx", text: text.as_bytes() }], &options, &NoIncludes, Goal::Loadable)
}

fn build(text: &str) -> Build {
    build_with(text, |_| {})
}

#[track_caller]
fn assembled(text: &str) -> Vec<u8> {
    let build = build(text);
    assert_eq!(messages(&build), "");
    build.bytes.unwrap()
}

fn options(name: &str) -> disassembler::Options {
    disassembler::Options { gpu: gallium_target(name).map(|target| target.0.into()), ..Default::default() }
}

fn disassembly(name: &str) -> String {
    source_with(&recorded(name, "plain.bin"), &options(name))
}

fn everything(name: &str, config: bool) -> Contents {
    let target = gallium_target(name);
    Contents {
        metadata: true,
        data: true,
        cal_notes: true,
        setup: true,
        floats: true,
        encodings: true,
        config,
        device: target.and_then(|(gpu, _)| ClrxDevice::named(gpu)),
        llvm_version: target.map(|(_, llvm)| llvm),
        ..Contents::default()
    }
}

/// Each line with its blanks folded.
fn lines(text: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(text).lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn sources_give_the_bytes_of_clrxasm() {
    for name in CLRX_CASES {
        assert_same_file(name, &assembled(&text_of(name)), &recorded(name, "plain.bin"));
        assert_same_file(name, &assembled(&edited(&text_of(name))), &recorded(name, "edited.bin"));
    }
}

#[test]
fn every_directive_of_the_kernel_tables_gives_the_bytes_of_clrxasm() {
    let source = text_of(CLRX_SETTINGS);
    for directive in HEADER.all().iter().flat_map(Setting::clrx_directives) {
        assert!(source.split([' ', ',', '\n']).any(|word| word == directive), "settings.clrx lacks {directive}");
    }
    assert_same_file(CLRX_SETTINGS, &assembled(&source), &recorded(CLRX_SETTINGS, "plain.bin"));
}

fn list(bytes: &[u8], contents: Contents) -> Result<Vec<u8>, clrx::Error> {
    let mut text = Vec::new();
    clrx::list(bytes, contents, &mut text).map(|()| text)
}

#[test]
fn listings_are_those_of_clrxdisasm() {
    for (name, (file, config)) in
        CLRX_CASES.into_iter().flat_map(|name| [(name, ("a.s", false)), (name, ("aC.s", true))])
    {
        let listing = list(&recorded(name, "plain.bin"), everything(name, config)).unwrap();
        let (actual, expected) = (lines(&listing), lines(&recorded(name, file)));
        assert_eq!(actual.iter().zip(&expected).find(|(left, right)| left != right), None, "{name}/{file}");
        assert_eq!(actual.len(), expected.len(), "{name}/{file}");
    }
}

#[test]
fn a_disassembly_gives_the_same_bytes_and_names_the_settings() {
    for name in DRIVER_CASES {
        let source = disassembly(name);
        assert!(source.contains(".dims x") && source.contains(".arg "), "{name}");
        assert_same_file(name, &assembled(&source), &recorded(name, "plain.bin"));
    }
}

#[test]
fn an_edited_disassembly_gives_what_clrxasm_makes_of_the_edited_source() {
    for name in DRIVER_CASES {
        assert_same_file(name, &assembled(&edited(&disassembly(name))), &recorded(name, "edited.bin"));
    }
}

#[test]
fn register_counts_rise_with_an_edit() {
    let grown = |name| assembled(&disassembly(name).replace("s_endpgm", "v_mov_b32 v40, 0\ns_endpgm"));
    for kernel in catalyst::Binary::read(&grown("catalyst")).unwrap().kernels {
        assert_eq!(kernel.program.last_notes().program_info(key::VGPRS), Some(41));
    }
    // PGM_RSRC1 starts with the number of blocks of four VGPRs, less one.
    let binary = opencl2::Binary::read(&grown("opencl2"), None).unwrap();
    assert!(binary.kernels.iter().all(|kernel| binary.text[kernel.setup.start + 48] & 0x3f == 10));
    for name in ["gallium", "gallium-old"] {
        let binary = gallium::Binary::read(&grown(name)).unwrap();
        assert_eq!(binary.kernels.last().unwrap().program_info[0][1] & 0x3f, 10, "{name}");
    }
}

#[test]
fn long_code_keeps_its_labels_where_printing_is_split() {
    let body = ".rept 30000\n1: v_mov_b32 v1, 0x12345\ns_cbranch_scc0 1b\n.endr\ns_endpgm";
    let bytes = assembled(&text_of("opencl2-old").replace("s_endpgm", body));
    let source = source_with(&bytes, &Default::default());
    assert_eq!(source.matches(":\n        v_mov_b32").count(), 30_000);
    assert_same_file("long code", &assembled(&source), &bytes);
}

#[test]
fn bits_that_early_drivers_leave_in_an_unused_field_keep_the_mnemonic() {
    let bytes = assembled(&text_of("catalyst").replace("s_endpgm", ".int 0xd2d60001, 0x2020204\ns_endpgm"));
    let source = source_with(&bytes, &Default::default());
    assert!(source.contains("v1, s4, v1 {spare_bits 0x0,0x2000000}"), "{source}");
    assert_same_file("spare bits", &assembled(&source), &bytes);
}

#[test]
fn a_kernels_name_stays_text() {
    for (name, quoted) in [("a'b", r#""a'b""#), ("é: \"#;\n", r##""\303\251: \"#;\n""##)] {
        for case in ["catalyst", "opencl2"] {
            let bytes = assembled(&text_of(case).replacen(".kernel ", &format!(".kernel {quoted} #"), 1));
            assert!(bytes.windows(name.len()).any(|window| window == name.as_bytes()), "{case}: {name}");
            assert_same_file(name, &assembled(&source_with(&bytes, &Default::default())), &bytes);
        }
    }
}

#[test]
fn a_kernel_in_shared_code_may_have_a_quoted_label() {
    let bytes = assembled(&text_of("gallium-old").replace("count", r#""z\303\244hle: 1""#));
    assert_eq!(gallium::Binary::read(&bytes).unwrap().kernels[1].name, "zähle: 1".as_bytes());
    assert_same_file("quoted label", &assembled(&source_with(&bytes, &options("gallium-old"))), &bytes);
    assert!(messages(&build(&text_of("rocm").replace("count", r#""a: b""#))).contains("YAML cannot hold"));
}

#[test]
fn relocations_in_shared_code_are_in_the_order_of_clrxasm() {
    let source = ".amdcl2; .64bit; .gpu Bonaire; .driver_version 240000; .hsalayout
        .globaldata; dat0: .int 1; dat1: .int 2
        .kernel k; .config; .text; k: .skip 256
        s_mov_b32 s0, dat0 >> 32; s_mov_b32 s0, dat1 >> 32; s_mov_b32 s0, dat0 >> 32";
    let relocations = opencl2::Binary::read(&assembled(source), None).unwrap().relocations;
    assert_eq!(relocations.iter().map(|relocation| relocation.offset).collect::<Vec<_>>(), [268, 260, 276]);
}

#[test]
fn one_kernel_can_be_printed() {
    for (name, kernel, other) in
        [("catalyst", "idle", "s_cbranch"), ("opencl2", "reset", "s_cbranch"), ("gallium", "count", "v17")]
    {
        let options = disassembler::Options { kernel: Some(kernel.into()), ..options(name) };
        let source = source_with(&recorded(name, "plain.bin"), &options);
        assert_eq!(source.matches("\n.kernel ").count(), 1, "{source}");
        assert!(source.contains(" s_") && !source.contains(other), "{source}");
    }
    let options = disassembler::Options { kernel: Some("absent".into()), ..Default::default() };
    let error = disassemble(&recorded("catalyst", "plain.bin"), &options, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().ends_with("clear, idle"), "{error}");
}

#[test]
fn a_truncated_file_is_refused_with_the_structure_and_its_offset() {
    for name in CLRX_CASES {
        let bytes = recorded(name, "plain.bin");
        for size in (24..bytes.len() - 8).step_by(37) {
            let error = list(&bytes[..size], everything(name, true)).unwrap_err().to_string();
            assert!(error.contains(" at offset 0x"), "{name}, {size} bytes: {error}");
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_still_has_its_kernels() {
    for name in CLRX_CASES {
        let original = recorded(name, "plain.bin");
        for offset in (0..original.len()).step_by(7).filter(|&offset| original[offset] != 0) {
            let mut bytes = original.clone();
            bytes[offset] ^= 0xa5;
            match list(&bytes, everything(name, true)) {
                Ok(listing) => assert!(listing.starts_with(b"."), "{name} at {offset}"),
                Err(error) => assert!(!error.to_string().is_empty(), "{name} at {offset}"),
            }
        }
    }
}

#[test]
fn gallium_takes_the_documented_names_of_images() {
    let text = text_of("gallium").replace("image2d_rd", "image2d_rdonly");
    assert_same_file("image2d_rdonly", &assembled(&text), &recorded("gallium", "plain.bin"));
    for (short, long) in [("2d_wr", "2d_wronly"), ("3d_rd", "3d_rdonly"), ("3d_wr", "3d_wronly")] {
        let [short, long] = [short, long].map(|kind| assembled(&text_of("gallium").replace("2d_rd", kind)));
        assert_eq!(short, long);
    }
}

#[test]
fn shared_vgprs_reach_the_descriptor() {
    let text = text_of("rocm-v3").replace(".use_wave32", ".shared_vgprs 16");
    let listing = lines(&list(&assembled(&text), everything("rocm-v3", true)).unwrap());
    assert!(listing.contains(&".pgmrsrc3 0x00000002".to_owned()), "{listing:?}");
}

/// On GFX10, LLVM counts the VGPRs of wave64 in blocks of 4, and CLRX in the blocks of 8 that wave32 has.
#[test]
fn wave64_gets_its_vgprs_unless_the_bytes_of_clrxasm_are_wanted() {
    let text = text_of("rocm-v3").replace(".use_wave32", "");
    let blocks = |bytes: &[u8]| rocm::Binary::read(bytes).unwrap().rodata.unwrap()[48] & 0x3f;
    assert_eq!(blocks(&assembled(&text)), 2);
    let as_clrxasm = build_with(&text, |options| options.drop_in = true);
    assert!(messages(&as_clrxasm).contains("writes 12 VGPRs and gets 8"), "{}", messages(&as_clrxasm));
    assert_eq!(blocks(&as_clrxasm.bytes.unwrap()), 1);
}

#[test]
fn a_header_that_says_wave32_is_launched_so() {
    let text = text_of("rocm").replace("GFX900", "GFX1010").replace(".dims x", ".dims x\n.wavefront_size 32");
    let source = source_with(&assembled(&text), &Default::default());
    assert!(source.contains("enable_wavefront_size32 = 1"), "{source}");
}

#[test]
fn gfx1011_is_not_gfx1010() {
    let bytes = assembled(&text_of("rocm").replace("GFX900", "GFX1011"));
    assert_eq!(rocm::Binary::read(&bytes).unwrap().isa_version, Some([10, 1, 1]));
    let build = build_with(&text_of("rocm-v3").replace("GFX1010", "GFX1011"), |options| options.drop_in = true);
    assert!(messages(&build).ends_with("add .eflags 0x34\n"), "{}", messages(&build));
}

#[test]
fn symbols_are_exported_in_the_order_of_the_source() {
    let text = text_of("gallium-old") + ".weak zulu, alpha, mike\nzulu: alpha: mike:";
    let bytes = build_with(&text, |options| options.clrx.drivers.exports_symbols = true).bytes.unwrap();
    assert!(bytes.windows(16).any(|window| window == b"zulu\0alpha\0mike\0"));
}

#[test]
fn a_setting_that_is_too_wide_is_an_error() {
    for (name, setting) in [
        ("catalyst", ".floatmode 256"),
        ("opencl2", ".priority 4"),
        ("gallium", ".exceptions 128"),
        ("rocm", ".codeversion 1 << 32, 0"),
    ] {
        let build = build(&text_of(name).replacen(".config", &format!(".config\n{setting}"), 1));
        assert!(build.bytes.is_none() && messages(&build).starts_with("expected "), "{name}: {}", messages(&build));
    }
}

#[test]
fn a_name_that_clrx_misreads_gets_a_warning() {
    let build = build_with(&text_of("rocm").replace("gox", "globaloffsetz"), |options| options.drop_in = true);
    assert_eq!(messages(&build), "globaloffsetz is read as gox, as in CLRX; write goz\n");
    assert_same_file("globaloffsetz", &build.bytes.unwrap(), &recorded("rocm", "plain.bin"));
}
