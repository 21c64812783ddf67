//! The same edit to a source and to its disassembly gives the same code and data, or the second is refused.

use fastrand::Rng;
use gcnkit::assembler::Options;
use gcnkit::formats::elf::File;
use gcnkit::{Dialect, Format, Goal, disassembler};

use crate::programs::{Container, Generator};
use crate::{build_with, create_options, disassemble_with, reassemble};

const CASE_COUNT: u64 = 150;

/// Inserts instructions after some markers, and deletes others.
fn edit(text: &str, edits: &[(usize, usize)]) -> String {
    let edit_line = |line: &str| {
        let operand = line.trim().strip_prefix("s_sleep").map(str::trim);
        let is_marker =
            |marker: usize| operand.is_some_and(|it| it == marker.to_string() || it == format!("{marker:#x}"));
        match edits.iter().find(|(index, _)| is_marker(100 + index)) {
            Some((_, 0)) => String::new(),
            Some(&(_, count)) => format!("{line}\n{}", "s_nop 7\n".repeat(count)),
            None => format!("{line}\n"),
        }
    };
    text.lines().map(edit_line).collect()
}

/// A linked file is compared by its code and data, since the order of its symbols is free.
fn get_contents(container: Container, bytes: &[u8]) -> Vec<u8> {
    if container != Container::Linked {
        return bytes.to_vec();
    }
    let file = File::read(bytes).unwrap();
    [&b".text"[..], b".rodata"].map(|name| file.section_named(name).unwrap().data.to_vec()).concat()
}

fn check_random_edits(container: Container, gpus: &[&str]) {
    let case_count = std::env::var("GCNKIT_CASE_COUNT").map_or(CASE_COUNT, |count| count.parse().unwrap());
    for seed in 0..case_count {
        let mut random = Rng::with_seed(seed);
        let gpu = gpus[random.usize(..gpus.len())];
        let program = Generator::new(&mut random, container, gpu).generate();
        let mut options = Options { drop_in: true, ..create_options(gpu) };
        if container.is_clrx() {
            options = Options { drop_in: true, ..Options::new(Dialect::Clrx, options.target) };
            options.clrx.device = gcnkit::isa::gpus::ClrxDevice::of(options.target.gpu);
        } else if container == Container::Raw {
            options.target.format = Format::Raw;
        }
        let goal = if container == Container::Relocatable { Goal::Object } else { Goal::Loadable };
        let build = |text: &str| build_with(&options, &[text], goal).unwrap_or_else(|error| panic!("{error}\n{text}"));

        let original = build(&program.text);
        let raw = container == Container::Raw;
        let gpu = (raw || container == Container::Gallium).then(|| gpu.to_owned());
        let source = disassemble_with(&original, &disassembler::Options { raw, gpu, ..Default::default() });
        let describe = |problem: &str| format!("seed {seed}: {problem}\n{}\n\n{source}", program.text);
        let unedited = reassemble(&source).unwrap_or_else(|error| panic!("{}", describe(&error)));
        assert!(unedited == original, "{}", describe("the unedited source gives other bytes"));

        let edit_count = random.usize(1..4);
        let edits: Vec<_> =
            (0..edit_count).map(|_| (random.usize(1..=program.marker_count), random.usize(..4))).collect();
        let expected = get_contents(container, &build(&edit(&program.text, &edits)));
        match reassemble(&edit(&source, &edits)) {
            Ok(bytes) => {
                assert!(get_contents(container, &bytes) == expected, "{}", describe(&format!("{edits:?} differ")))
            }
            Err(error) => assert!(program.is_opaque, "{}", describe(&error)),
        }
    }
}

const ELF_GPUS: [&str; 6] = ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"];

#[test]
fn edits_to_linked_code_objects_are_right_or_refused() {
    check_random_edits(Container::Linked, &ELF_GPUS);
}

#[test]
fn edits_to_relocatable_objects_are_right_or_refused() {
    check_random_edits(Container::Relocatable, &ELF_GPUS);
}

#[test]
fn edits_to_raw_code_are_right_or_refused() {
    check_random_edits(Container::Raw, &ELF_GPUS);
}

#[test]
fn edits_to_the_binaries_of_drivers_are_right_or_refused() {
    for container in [Container::Gallium, Container::OpenCl2, Container::Catalyst] {
        check_random_edits(container, &["gfx803"]);
    }
}
