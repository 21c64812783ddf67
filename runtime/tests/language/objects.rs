//! Relocations and symbol tables. The expected bytes and orders are those of llvm-mc 22.

use bstr::ByteSlice;
use gcnkit::assembler::{NoIncludes, Options, Output, Source};
use gcnkit::{Dialect, Format, Goal};
use gcnkit_formats::elf::{File, Object, abi};

use super::{code, hex, options, run};

fn assemble_object(options: &Options, source: &str) -> Object {
    let assembly = run(options, source);
    let Some(Output::Object(object)) = assembly.output else { panic!("{:?}", assembly.diagnostics) };
    object
}

fn pal_options(is_drop_in: bool) -> Options {
    let mut options = Options { drop_in: is_drop_in, ..options(Dialect::Llvm) };
    options.target.format = Format::Pal;
    options
}

fn list_symbol_names(object: &Object) -> Vec<String> {
    object
        .symbols
        .iter()
        .filter(|symbol| !symbol.is_section())
        .map(|symbol| symbol.name.to_str_lossy().into_owned())
        .collect()
}

#[test]
fn rel_addends_are_stored_in_their_fields() {
    let source = "s_branch cold\n.quad e@rel32@hi-4\n.long e-4\n.long 0x11111111\n.reloc .-4, R_AMDGPU_ABS32, e\n\
                  .section .text.cold,\"ax\"\ns_nop 0\ncold: s_nop 0";
    let bytes = assemble_object(&pal_options(true), source).into_bytes().unwrap();
    let file = File::read(&bytes).unwrap();
    let text = file.sections.iter().find(|section| section.name == b".text").unwrap();
    assert_eq!(hex(&text.data), "000082bffcfffffffffffffffcffffff11111111");
    assert_eq!(Object::read(&bytes).unwrap().sections[0].relocations[0].addend, 4);
}

#[test]
fn an_addend_that_rel_cannot_hold_is_an_error() {
    for source in [".long e@abs32@hi + (1 << 32)", ".long 1\n.reloc 0, R_AMDGPU_ABS32, e + 4"] {
        assert!(run(&pal_options(false), source).diagnostics[0].message.contains("addend"), "{source}");
    }
}

#[test]
fn a_relocation_needs_an_operand_that_reads_its_bits() {
    for source in ["v_add_u16 v0, e, v0", "v_add_f16 v0, e, v0", "v_floor_f64 v[0:1], e"] {
        assert!(run(&options(Dialect::Llvm), source).diagnostics[0].message.contains("'e' needs a relocation"));
    }
    let drop_in = Options { drop_in: true, ..options(Dialect::Llvm) };
    assert!(run(&drop_in, "s_mov_b64 s[0:1], e").failed());
    assert!(!run(&drop_in, "v_add_f32 v0, e, v0").failed());
}

#[test]
fn a_descriptor_precedes_the_symbols_that_its_block_introduces() {
    let source = ".amdhsa_kernel k\n.amdhsa_next_free_sgpr sgprs\n.amdhsa_next_free_vgpr vgprs\n\
                  .amdhsa_private_segment_fixed_size stack\n.end_amdhsa_kernel\nk:\nsgprs = 8\nvgprs = 4\nstack = 16";
    let object = assemble_object(&Options { drop_in: true, ..options(Dialect::Llvm) }, source);
    let names = list_symbol_names(&object);
    assert_eq!(names, ["k.kd", "stack", "k", "vgprs", "sgprs"]);
}

#[test]
fn a_symbol_that_only_weak_references_reach_is_weak() {
    let source = ".weakref a, weak\n.weakref b, unused\n.weakref c, strong\n.quad a, c, strong";
    let object = assemble_object(&options(Dialect::Llvm), source);
    assert_eq!(list_symbol_names(&object), ["strong", "weak"]);
    assert_eq!(
        object.symbols.iter().map(|symbol| symbol.binding).collect::<Vec<_>>(),
        [abi::STB_GLOBAL, abi::STB_WEAK]
    );
}

#[test]
fn a_link_error_has_the_line_of_its_relocation() {
    let source = Source { name: "k.s", text: b"s_nop 0\nv_mov_b32 v0, TYPO" };
    let build = gcnkit::build(&[source], &options(Dialect::Llvm), &NoIncludes, Goal::Loadable);
    assert!(build.diagnostics[0].to_string().starts_with("k.s:2:1: error: R_AMDGPU_REL32 cannot be used against TYPO"));
}

#[test]
fn both_wave_sizes_can_be_enabled() {
    let target = gcnkit::Target::parse("gfx1010").unwrap();
    let options = Options { accepts_both_wave_sizes: true, ..Options::new(Dialect::Llvm, target) };
    assert_eq!(code(&options, "v_cmp_lt_i32 vcc_lo, s1, v0\nv_cmp_lt_i32 vcc, s1, v0"), "0100027d0100027d");
}

#[test]
fn function_information_survives_disassembly() {
    let text = b".globl f\nf: s_endpgm\n.amdgpu_info f\n.amdgpu_call g\n.amdgpu_typeid \"vi\"\n.end_amdgpu_info";
    let build_object = |text| {
        let build = gcnkit::build(&[Source { name: "k.s", text }], &options(Dialect::Llvm), &NoIncludes, Goal::Object);
        build.into_result().unwrap()
    };
    let (object, mut listing) = (build_object(text), Vec::new());
    assert!(Object::read(&object).unwrap().sections.iter().any(|section| section.data == b"\0vi\0"));
    gcnkit::disassembler::disassemble(&object, &Default::default(), &mut listing).unwrap();
    assert_eq!(build_object(&listing), object);
}

/// The flags are those of LLVM 24.
#[test]
fn the_target_directive_sets_a_feature_that_the_flags_leave_open() {
    let drop_in = Options { drop_in: true, ..options(Dialect::Llvm) };
    assert_eq!(assemble_object(&drop_in, ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900:xnack-\"").header.flags, 0x22c);
}
