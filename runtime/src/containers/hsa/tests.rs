//! Unless a test says otherwise, its expected bytes are llvm-mc's: version 22, or 14 for code objects v2 and v3.

use gcnkit_formats::elf::Object;
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_isa::gpus::{Capability, GPUS};
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::print;
use crate::assembler::{NoIncludes, Options, Output, Source, assemble};
use crate::{Dialect, Target};

pub fn options(gpu: &str) -> Options {
    Options::new(Dialect::Llvm, Target::parse(gpu).unwrap())
}

/// The object, or each error as `LINE: MESSAGE`.
pub fn object(options: &Options, text: impl AsRef<[u8]>) -> Result<Object, Vec<String>> {
    let assembly = assemble(&[Source { name: "test.s", text: text.as_ref() }], options, &NoIncludes);
    let Some(Output::Object(object)) = assembly.output else {
        let line = |diagnostic: &crate::Diagnostic| diagnostic.position.as_ref().map_or(0, |position| position.line);
        return Err(assembly.diagnostics.iter().map(|it| format!("{}: {}", line(it), it.message)).collect());
    };
    Ok(object)
}

pub fn section<'a>(object: &'a Object, name: &str) -> &'a [u8] {
    &object.sections.iter().find(|section| section.name == name.as_bytes()).unwrap().data
}

pub fn kernel_metadata(object: &Object) -> Vec<Value> {
    let document = metadata::from_msgpack(Note::read(section(object, ".note")).unwrap().0.data).unwrap();
    metadata::items(&document, "amdhsa.kernels").to_vec()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn kernel(code: &str, settings: &str) -> String {
    format!("k:\n{code}\n.rodata\n.amdhsa_kernel k\n{settings}\n.end_amdhsa_kernel\n").replace(" / ", "\n")
}

/// RSRC3, RSRC1, RSRC2 and the code properties.
fn registers(descriptor: &[u8]) -> [u32; 4] {
    std::array::from_fn(|index| u32::from_le_bytes(descriptor[44..].as_chunks().0[index]))
}

#[test]
fn descriptors_have_llvms_defaults_and_granules() {
    let counts = ".amdhsa_next_free_vgpr 33 / .amdhsa_next_free_sgpr 9 / ";
    for (gpu, more, expected) in [
        ("gfx802", "", [0, 0x00ac_02c8, 0x80, 0]),
        ("gfx900", "", [0, 0x00ac_0048, 0x80, 0]),
        (
            "gfx942",
            ".amdhsa_accum_offset 12 / .amdhsa_user_sgpr_kernarg_preload_length 3",
            [2, 0x00ac_0044, 0x86, 0x3_0000],
        ),
        ("gfx1030", ".amdhsa_wavefront_size32 0", [0, 0xe0ac_0008, 0x80, 0]),
        ("gfx1250", "", [0, 0xc00c_0002, 0x80, 0x400]),
    ] {
        let object = object(&options(gpu), kernel("", &format!("{counts}{more}"))).unwrap();
        assert_eq!(registers(section(&object, ".rodata")), expected, "{gpu}");
    }
}

#[test]
fn a_wrong_setting_is_one_error_at_its_line() {
    for (gpu, setting, expected) in [
        ("gfx906", ".amdhsa_reserve_xnack_mask 0", "needs the feature xnack- (--gpu gfx906:xnack-)"),
        ("gfx900", ".amdhsa_wavefront_size32 1", "does not exist on gfx900"),
        ("gfx900", ".amdhsa_system_vgpr_workitem_id 4", "4 is out of range"),
        ("gfx900", ".amdhsa_ieee_mode later", "2 is out of range"),
        ("gfx900", ".amdhsa_next_free_sgpr 103", "103 SGPRs are too many"),
        ("gfx900", ".amdhsa_next_free_vgpr 257", "257 VGPRs are too many"),
        ("gfx90a", ".amdhsa_accum_offset 6", "must be a multiple of 4"),
    ] {
        let errors = object(&options(gpu), kernel("s_endpgm", setting) + "later = 2").unwrap_err();
        assert!(matches!(&errors[..], [error] if error.starts_with("5: ") && error.contains(expected)), "{errors:?}");
    }
}

#[test]
fn an_old_source_chooses_its_version_or_is_told_the_flag() {
    let open = Options { target_given: false, ..options("gfx600") };
    let v2 = object(&open, ".hsa_code_object_version 2, 1\n.hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"").unwrap();
    assert_eq!((v2.header.abi_version, v2.header.flags), (0, 0x2a));
    let v3 = object(&open, ".amdgcn_target \"amdgcn-amd-amdhsa--gfx908+sram-ecc\"").unwrap();
    assert_eq!((v3.header.abi_version, v3.header.flags), (1, 0x230));
    assert_eq!(
        object(&options("gfx803"), "s_nop 0\n.amdgpu_hsa_kernel k").unwrap_err(),
        ["2: .amdgpu_hsa_kernel belongs to code object v2; pass --code-object-version=2"]
    );
}

/// The same counts, stated, are what llvm-mc needs.
#[test]
fn left_out_counts_are_inferred() {
    for (gpu, code, stated) in [
        ("gfx900", "v_mov_b32 v17, s40", ".amdhsa_next_free_vgpr 18 / .amdhsa_next_free_sgpr 41"),
        ("gfx908", "v_accvgpr_write_b32 a40, v9", ".amdhsa_next_free_vgpr 41 / .amdhsa_next_free_sgpr 1"),
        (
            "gfx90a",
            "v_accvgpr_write_b32 a40, v9",
            ".amdhsa_next_free_vgpr 53 / .amdhsa_next_free_sgpr 1 / .amdhsa_accum_offset 12",
        ),
        (
            "gfx900",
            "s_call_b64 s[0:1], f / s_endpgm / .type f, @function / f: v_mov_b32 v99, 0 / s_setpc_b64 s[0:1]",
            ".amdhsa_next_free_vgpr 100 / .amdhsa_next_free_sgpr 2",
        ),
    ] {
        let [inferred, stated] = ["", stated].map(|settings| object(&options(gpu), kernel(code, settings)).unwrap());
        assert_eq!(inferred, stated, "{gpu}: {code}");
    }
    let drop_in = Options { drop_in: true, ..options("gfx900") };
    assert!(object(&drop_in, kernel("s_endpgm", "")).unwrap_err()[0].contains("lacks .amdhsa_next_free_vgpr"));
}

#[test]
fn each_kernel_counts_its_own_code_and_what_it_branches_to() {
    let mut text =
        "a: v_mov_b32 v3, 0\ns_endpgm\nb: s_nop 0\n.Lshared: v_mov_b32 v40, 0\ns_endpgm\nc: s_branch .Lshared\n.rodata\n".to_owned();
    text.extend(["a", "b", "c"].map(|name| format!(".amdhsa_kernel {name}\n.end_amdhsa_kernel\n")));
    text += ".amdgpu_metadata\namdhsa.kernels: [.name: a, .name: b, .symbol: c.kd]\n.end_amdgpu_metadata";
    let kernels = kernel_metadata(&object(&options("gfx900"), text).unwrap());
    let counts: Vec<_> = kernels.iter().map(|kernel| metadata::get(kernel, ".vgpr_count").unwrap().as_u64()).collect();
    assert_eq!(counts, [Some(4), Some(41), Some(41)]);
}

#[test]
fn stated_counts_rise_on_request() {
    let stated = |vgprs, offset| {
        format!(".amdhsa_next_free_vgpr {vgprs} / .amdhsa_next_free_sgpr 9 / .amdhsa_accum_offset {offset}")
    };
    let code = "v_accvgpr_write_b32 a3, v21";
    let text = kernel(code, &stated(16, 8))
        + ".gcnkit_fit_registers\n.amdgpu_metadata\namdhsa.kernels: [{.name: k, .vgpr_count: 12}]\n.end_amdgpu_metadata";
    let (fitted, expected) =
        (object(&options("gfx90a"), text).unwrap(), object(&options("gfx90a"), kernel(code, &stated(32, 24))));
    assert_eq!(section(&fitted, ".rodata"), section(&expected.unwrap(), ".rodata"));
    assert_eq!(metadata::get(&kernel_metadata(&fitted)[0], ".vgpr_count"), Some(&32.into()));
}

#[test]
fn notes_are_printed_only_if_they_come_back() {
    let (new, mut old) = (options("gfx900"), options("gfx803"));
    old.target.code_object_version = 2;
    for (options, kind, data, is_printable) in [
        (&new, NoteKind::Metadata, &b"\x82\xaeamdhsa.kernels\x90\xaeamdhsa.version\x92\x01\x00"[..], true),
        (&new, NoteKind::Metadata, b"\x82\xa1z\xa212\xa1a\xc0", true),
        (&new, NoteKind::Metadata, b"\x81\xa1z\xcd\x00\x01", false),
        (&old, NoteKind::YamlMetadata, b"---\nVersion: [1,0] # any text\n...\n", true),
        (&old, NoteKind::YamlMetadata, b"a\n.end_amd_amdgpu_hsa_metadata\n", false),
        (&old, NoteKind::IsaName, b"amdgcn-amd-amdhsa-amdgizcl-gfx803", true),
        (&old, NoteKind::IsaVersion, b"\x04\0\x07\0\x08\0\0\0\0\0\0\0\x03\0\0\0AMD\0AMDGPU\0", true),
    ] {
        let (note, mut text) = (Note::new(kind, data), Vec::new());
        assert_eq!(print::note(&options.target, &note, &mut text), is_printable, "{data:?}");
        if is_printable {
            assert_eq!(section(&object(options, text).unwrap(), ".note"), note.to_bytes());
        }
    }
}

/// Bytes of which few or many are set.
fn bytes<const N: usize>() -> impl Strategy<Value = [u8; N]> {
    proptest::collection::vec((0..N, any::<u8>()), 0..N).prop_map(|changes| {
        let mut bytes = [0; N];
        changes.into_iter().for_each(|(index, byte)| bytes[index] = byte);
        bytes
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_descriptor_comes_back(gpu in 0..GPUS.len(), mut bytes in bytes::<64>()) {
        let (gpu, mut text) = (&GPUS[gpu], b".rodata\n".to_vec());
        let options = options(gpu.name);
        DESCRIPTOR.set(gpu, &mut bytes, Field::EntryOffset, 0);
        print::descriptor(&options.target, b"k", &bytes, &mut text);
        let object = object(&options, text).unwrap();
        prop_assert_eq!(section(&object, ".rodata"), bytes);
    }

    #[test]
    fn any_header_comes_back(gpu in 0..GPUS.len(), mut bytes in bytes::<256>()) {
        let (gpu, mut text) = (&GPUS[gpu], Vec::new());
        let mut options = options(&format!("amdgcn-mesa-mesa3d--{}", gpu.name));
        if !gpu.has(Capability::Wave64) {
            HEADER.set(gpu, &mut bytes, Field::Wave32, 1);
        }
        options.target.wave32 = print::wave32_of_header(&options.target, &bytes);
        print::header(&options.target, &bytes, &mut text);
        let object = object(&options, text).unwrap();
        prop_assert_eq!(section(&object, ".text"), bytes);
    }
}

#[test]
fn several_notes_are_completed_in_place() {
    let kernel = |name| {
        format!(
            ".text\n{name}: s_endpgm\n.rodata\n.amdhsa_kernel {name}\n.end_amdhsa_kernel\n\
             .amdgpu_metadata\namdhsa.kernels: [.name: {name}]\n.end_amdgpu_metadata\n"
        )
    };
    let notes = |text: String| section(&object(&options("gfx900"), text).unwrap(), ".note").to_vec();
    let kernels = ["a", "bb", "ccc"].map(kernel);
    assert_eq!(notes(kernels.concat()), kernels.map(notes).concat());
}
