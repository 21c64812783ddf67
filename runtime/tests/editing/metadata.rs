//! Metadata that HIP can load, and that follows an edit. Keys and limits are from LLVM's AMDGPU user guide.

use gcnkit::formats::elf::File;
use gcnkit::formats::hsa::Note;
use gcnkit::formats::hsa::metadata::{self, Value};

use crate::{build, disassemble, format_kernel, read_binary, reassemble, replace};

fn read_documents(bytes: &[u8]) -> Vec<Value> {
    let file = File::read(bytes).unwrap();
    Note::read_all(&file.section_named(b".note").unwrap().data).filter_map(|note| note.read_metadata()).collect()
}

fn get_stated(bytes: &[u8], key: &str) -> Option<u64> {
    read_binary(bytes).kernels[0].stated(key)?.as_u64()
}

fn format_metadata(document_keys: &str, kernel_keys: &str) -> String {
    format!(".amdgpu_metadata\n{document_keys}\namdhsa.kernels: [{{.name: k, {kernel_keys}}}]\n.end_amdgpu_metadata\n")
}

#[test]
fn a_kernel_without_metadata_gets_every_required_key() {
    let built =
        build("gfx90a", &[&format_kernel("v_accvgpr_write_b32 a3, 0 / s_endpgm", ".amdhsa_kernarg_size 24")]).unwrap();
    assert_eq!((get_stated(&built, ".agpr_count"), get_stated(&built, ".kernarg_segment_size")), (Some(4), Some(24)));
    let document = &read_documents(&built)[0];
    assert_eq!(metadata::get(document, "amdhsa.target").unwrap().as_str(), Some("amdgcn-amd-amdhsa--gfx90a"));
    assert_eq!(metadata::items(document, "amdhsa.kernels")[0][".args"][0][".size"].as_u64(), Some(24));
}

#[test]
fn metadata_in_another_source_is_not_generated_again() {
    let kernel = format_kernel("s_endpgm", "");
    let listing = disassemble(&build("gfx900", &[&kernel]).unwrap());
    let start = listing.find(".amdgpu_metadata").unwrap();
    let block = &listing[start..listing.find(".end_amdgpu_metadata").unwrap() + ".end_amdgpu_metadata".len()];
    assert_eq!(read_documents(&build("gfx900", &[&kernel, block]).unwrap()).len(), 1);
}

#[test]
fn linked_notes_get_one_version_and_one_list_of_formats() {
    let create_sources = |keys: [&str; 2]| {
        let [first, second] = keys.map(|keys| format_kernel("s_endpgm", "") + &format_metadata(keys, ""));
        [first, second.replace(" k", " other").replace("\nk:", "\nother:").replace("othererne", "kerne")]
    };
    let [first, second] = create_sources(["amdhsa.version: [1, 0]", "amdhsa.version: [1, 2]"]);
    let documents = read_documents(&build("gfx900", &[&first, &second]).unwrap());
    let versions: Vec<_> = documents.iter().map(|document| document["amdhsa.version"].to_string()).collect();
    assert_eq!(versions, ["[1, 2]"; 2]);

    let [first, second] = create_sources(["amdhsa.printf: ['1:0:a']"; 2]);
    assert!(build("gfx900", &[&first, &second]).unwrap_err().contains("cannot merge"));
}

#[test]
fn metadata_follows_an_edited_descriptor_and_target() {
    let source = disassemble(&build("gfx1030", &[&format_kernel("s_endpgm", "")]).unwrap());
    for verbatim in [source.clone(), replace(&source, "\n.amdgpu_metadata", "\n.amdgpu_metadata verbatim")] {
        for (old, new, key, expected) in [
            ("_group_segment_fixed_size 0", "_group_segment_fixed_size 4096", ".group_segment_fixed_size", 4096),
            ("_private_segment_fixed_size 0", "_private_segment_fixed_size 64", ".private_segment_fixed_size", 64),
            ("_kernarg_size 0", "_kernarg_size 16", ".kernarg_segment_size", 16),
            ("_next_free_vgpr 8", "_next_free_vgpr 61", ".vgpr_count", 61),
            ("_wavefront_size32 1", "_wavefront_size32 0", ".wavefront_size", 64),
        ] {
            assert_eq!(get_stated(&reassemble(&replace(&verbatim, old, new)).unwrap(), key), Some(expected));
        }
        let retargeted = reassemble(&verbatim.replacen("gfx1030", "gfx1031", 1)).unwrap();
        assert_eq!(read_documents(&retargeted)[0]["amdhsa.target"].as_str(), Some("amdgcn-amd-amdhsa--gfx1031"));
    }
    let error =
        reassemble(&replace(&source, "group_segment_fixed_size: 0", "group_segment_fixed_size: 64")).unwrap_err();
    assert!(error.contains("give both the same value"), "{error}");
}

#[test]
fn a_disagreement_in_the_original_stays_until_the_setting_is_edited() {
    let metadata = format_metadata("amdhsa.target: other", ".group_segment_fixed_size: 128, .vgpr_count: 99");
    let original = build("gfx900", &[&(format_kernel("s_endpgm", "") + &metadata)]).unwrap();
    let source = disassemble(&original);
    assert_eq!(reassemble(&source), Ok(original));
    let edited =
        reassemble(&replace(&source, "hsa_group_segment_fixed_size 0", "hsa_group_segment_fixed_size 256")).unwrap();
    assert_eq!(
        (get_stated(&edited, ".group_segment_fixed_size"), get_stated(&edited, ".vgpr_count")),
        (Some(256), Some(99))
    );
}

#[test]
fn lds_and_user_sgprs_stay_within_the_limits_of_the_gpu() {
    for (gpu, setting, limit) in [
        ("gfx600", ".amdhsa_group_segment_fixed_size", 32768),
        ("gfx950", ".amdhsa_group_segment_fixed_size", 163840),
        ("gfx900", ".amdhsa_user_sgpr_count", 16),
        ("gfx1250", ".amdhsa_user_sgpr_count", 32),
    ] {
        let build = |value| build(gpu, &[&format_kernel("s_endpgm", &format!("{setting} {value}"))]);
        build(limit).unwrap();
        assert!(build(limit + 1).unwrap_err().contains(&format!("at most {limit}")), "{gpu} {setting}");
    }
}
