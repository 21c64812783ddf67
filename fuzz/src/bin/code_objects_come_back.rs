//! An ELF file is refused, or comes back from its disassembly. What the linker makes of it can be read.

#![no_main]

use gcnkit_formats::elf::{File, Object};
use gcnkit_formats::link::{Input, Options, link};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    gcnkit_fuzz::read_in_every_way(bytes, None);
    let Ok(object) = Object::read(bytes) else { return };
    let options = Options { gc_sections: bytes.len() % 2 == 1, ..Options::default() };
    if let Ok(linked) = link(vec![Input { name: "input".into(), object }], &options) {
        File::read(&linked).unwrap();
    }
});
