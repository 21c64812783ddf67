//! Every case against what llvm-mc and ld.lld made of it.

use std::fmt::Write;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::{Dialect, Goal, Target};
use gcnkit_formats::elf::{File, Object};
use gcnkit_formats::link::{self, HashStyle, Strip};
use gcnkit_snapshots::{CASES, Case, LINKER_SIGNATURE, edited, path};

use crate::{assembled, assert_same_file, recorded, source_of};

fn objects(case: &Case) -> impl Iterator<Item = String> {
    (0..case.sources.len()).map(|index| format!("{index}.o"))
}

fn link_options(flags: &[&str]) -> link::Options {
    link::Options {
        gc_sections: flags.contains(&"--gc-sections"),
        symbolic: flags.contains(&"-Bsymbolic"),
        hash_style: if flags.contains(&"--hash-style=sysv") { HashStyle::SystemV } else { HashStyle::Both },
        strip: if flags.contains(&"--strip-all") { Strip::All } else { Strip::Nothing },
        soname: flags.iter().find_map(|flag| flag.strip_prefix("--soname=")).map(Into::into),
        signature: Some(LINKER_SIGNATURE.into()),
        ..link::Options::default()
    }
}

#[test]
fn sources_assemble_to_the_objects_of_llvm_mc() {
    for case in CASES {
        let mut target = Target::from_llvm_flags(case.triple, case.gpu, "").unwrap();
        target.code_object_version = case.code_object_version;
        for (name, object) in case.sources.iter().zip(objects(case)) {
            let source = Source { name, text: &std::fs::read(path(name)).unwrap() };
            // Only the drop-in leaves a kernel without metadata.
            let drop_in = !String::from_utf8_lossy(source.text).contains("_metadata");
            let options = Options { drop_in, ..Options::new(Dialect::Llvm, target) };
            let build = gcnkit::build(&[source], &options, &NoIncludes, Goal::Object);
            assert_eq!(crate::messages(&build), "", "{}", case.name);
            assert_same_file(case.name, &build.bytes.unwrap(), &recorded(case.name, &object));
        }
    }
}

#[test]
fn objects_link_to_the_files_of_lld() {
    for case in CASES {
        let Some(flags) = case.link else { continue };
        let input = |name: String| link::Input { object: Object::read(&recorded(case.name, &name)).unwrap(), name };
        let linked = link::link(objects(case).map(input).collect(), &link_options(flags)).unwrap();
        assert_same_file(case.name, &linked, &recorded(case.name, "linked.co"));
    }
}

#[test]
fn disassembly_assembles_to_the_same_file() {
    for case in CASES {
        for file in objects(case).chain(case.link.map(|_| "linked.co".into())) {
            let original = recorded(case.name, &file);
            let source = source_of(&original);
            assert!(!source.contains(".elf_copy"), "{}/{file}: the layout is recorded, not computed", case.name);
            assert_same_file(&format!("{}/{file}", case.name), &assembled(&source), &original);
        }
    }
}

#[test]
fn editing_the_disassembly_gives_what_editing_the_source_does() {
    for case in CASES.iter().filter(|case| case.is_edited) {
        for (before, after) in [("0.o", "edited.o")].into_iter().chain(case.link.map(|_| ("linked.co", "edited.co"))) {
            let changed = assembled(&edited(&source_of(&recorded(case.name, before))));
            assert_same_file(&format!("{}/{after}", case.name), &changed, &recorded(case.name, after));
        }
    }
}

fn layout(file: &File) -> String {
    let mut text = format!("{:<20} {:>8} {:>8} {:>8}\n", "section", "address", "offset", "size");
    for section in &file.sections[1..] {
        let (name, header) = (section.name.escape_ascii().to_string(), &section.header);
        writeln!(text, "{name:<20} {:8x} {:8x} {:8x}", header.sh_addr, header.sh_offset, header.sh_size).unwrap();
    }
    text
}

/// A change to a table or a printer shows here as a small difference.
#[test]
fn listings() {
    for case in CASES {
        let bytes = recorded(case.name, if case.link.is_some() { "linked.co" } else { "0.o" });
        insta::assert_snapshot!(case.name, [layout(&File::read(&bytes).unwrap()), source_of(&bytes)].join("\n"));
    }
}
