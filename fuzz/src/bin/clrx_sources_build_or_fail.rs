//! Any text in CLRX's dialect gives a file or an error.

#![no_main]

use gcnkit::assembler::Options;
use gcnkit::{Dialect, Format, Target};
use gcnkit_isa::gpus::CLRX_DEVICES;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let device = &CLRX_DEVICES[text.len() % CLRX_DEVICES.len()];
    let mut options = Options::new(Dialect::Clrx, Target { format: Format::Amd, ..Target::new(device.gpu()).unwrap() });
    options.clrx.device = Some(device);
    gcnkit_fuzz::build(text, &options);
});
