//! Any text in LLVM's dialect gives a file or an error.

#![no_main]

use gcnkit::assembler::Options;
use gcnkit::{Dialect, Target};

const GPUS: [&str; 7] = ["gfx700", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = Options::new(Dialect::Llvm, Target::parse(GPUS[text.len() % GPUS.len()]).unwrap());
    let names_its_gpu = text.windows(6).any(|word| word == b"--gfx1" || word == b"--gfx9" || word == b"--gfx8");
    gcnkit_fuzz::build(text, &Options { target_given: !names_its_gpu, ..options });
});
