//! Any words disassemble to text that assembles back to them. Two bytes in front choose the GPU and its mode.

#![no_main]

use gcnkit::Dialect;
use gcnkit::disassembler::Options;
use gcnkit_isa::gpus::GPUS;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [gpu, mode, code @ ..] = input else { return };
    let features = ["wavefrontsize64", "real-true16"].into_iter().zip([mode & 1, mode & 2]);
    let options = Options {
        gpu: Some(GPUS[usize::from(*gpu) % GPUS.len()].name.to_owned()),
        features: features.filter(|(_, bit)| *bit != 0).map(|(name, _)| (name, mode & 4 == 0)).collect(),
        dialect: Some(if mode & 8 == 0 { Dialect::Llvm } else { Dialect::Clrx }),
        raw: true,
        ..Options::default()
    };
    gcnkit_fuzz::assert_comes_back(code, &options);
});
