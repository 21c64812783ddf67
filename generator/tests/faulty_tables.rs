//! Each kind of fault in an instruction table is refused, with its file and line.

use std::fs;
use std::path::Path;

use gcnkit_generator::{Purpose, generate};

fn copy_tables() -> tempfile::TempDir {
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("../isa-tables/tables");
    let copy = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(&real) {
        let path = entry.unwrap().into_path();
        let copied = copy.path().join(path.strip_prefix(&real).unwrap());
        if path.is_dir() { fs::create_dir_all(copied).unwrap() } else { fs::copy(&path, copied).map(drop).unwrap() }
    }
    copy
}

/// The error for the real tables with the first `old` in one file replaced, and the line of the replacement.
fn fault(file: &str, old: &str, new: &str) -> (String, usize) {
    let copy = copy_tables();
    let path = copy.path().join("instructions").join(file);
    let text = fs::read_to_string(&path).unwrap();
    let line = text[..text.find(old).unwrap()].matches('\n').count() + 1;
    fs::write(&path, text.replacen(old, new, 1)).unwrap();
    (generate(copy.path(), Purpose::Product).err().expect("the fault is refused").to_string(), line)
}

fn assert_points_at(file: &str, old: &str, new: &str, message: &str) {
    let (error, line) = fault(file, old, new);
    assert!(error.starts_with(&format!("instructions/{file}:{line}: ")) && error.contains(message), "{error}");
}

#[test]
fn colliding_opcodes() {
    let (error, _) = fault("opcodes/gfx600.ron", r#"(1, "s_sub_u32""#, r#"(0, "s_sub_u32""#);
    assert!(
        error.starts_with("instructions/opcodes/gfx600.ron:") && error.contains("has the same opcode as"),
        "{error}"
    );
    assert!(error.contains("s_sub_u32") && error.contains("s_add_u32"), "{error}");
}

#[test]
fn opcode_too_large() {
    assert_points_at("opcodes/gfx600.ron", r#"(1, "s_sub_u32""#, r#"(200, "s_sub_u32""#, "does not fit SOP2");
}

#[test]
fn unknown_shape() {
    assert_points_at("opcodes/gfx600.ron", r#""s_sub_u32", ""#, r#""s_sub_u32", "no_"#, "there is no shape called");
}

#[test]
fn overlapping_fields() {
    assert_points_at("hardware/gfx600.ron", r#"("clamp", "11""#, r#"("clamp", "17""#, "clamp overlaps the opcode");
}

#[test]
fn misspelled_tag() {
    assert_points_at("shapes/vector.ron", "clamp omod", "clamp omd", "nothing asks for the tag 'omd'");
}

#[test]
fn dropping_what_the_base_lacks() {
    assert_points_at("opcodes/gfx1030.ron", "drop: [", r#"drop: ["v_nothing","#, "the base has no v_nothing");
}

#[test]
fn group_pattern_without_members() {
    assert_points_at("groups.ron", "s_endpgm*", "s_endprogram*", "nothing matches 's_endprogram*'");
}

#[test]
fn a_key_given_twice() {
    let twice = r#""pads": [], "pads": [], "reads_destination""#;
    assert_points_at("groups.ron", r#""reads_destination""#, twice, "is given twice");
}

#[test]
fn revision_of_an_unknown_set() {
    assert_points_at("llvm/23.ron", r#""gfx1200":"#, r#""gfx1299":"#, "no instructions/hardware/gfx1299.ron");
}

#[test]
fn restoring_an_encoding_that_was_not_dropped() {
    assert_points_at(
        "hardware/gfx1310.ron",
        r#"restore_encodings: ""#,
        r#"restore_encodings: "SOP1 "#,
        "no ancestor drops SOP1",
    );
}

/// A build of the whole workspace includes the importer, and so lets the faults pass that a missing table causes.
#[test]
fn real_tables_have_no_fault() {
    generate(copy_tables().path(), Purpose::Product).map(drop).unwrap();
}

/// Without these, a set keeps rows that collide with later ones, or that none of its encodings suits.
#[test]
fn importer_builds_without_opcode_tables() {
    let copy = copy_tables();
    for set in ["gfx700", "gfx1030", "gfx1200"] {
        fs::remove_file(copy.path().join(format!("instructions/opcodes/{set}.ron"))).unwrap();
    }
    assert!(generate(copy.path(), Purpose::Product).is_err());
    generate(copy.path(), Purpose::Import).map(drop).unwrap();
}
