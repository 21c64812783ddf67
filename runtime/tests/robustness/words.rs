//! Any words disassemble to a source that assembles back to them, on every GPU and in both dialects.

use fastrand::Rng;
use gcnkit::Dialect;
use gcnkit::disassembler::{Options, disassemble};
use gcnkit_isa::gpus::{Capability, ClrxDevice, GPUS, Gpu};

use crate::{build, messages};

/// Most instructions have a set top bit and few others, so even bits would mostly give data.
fn code(random: &mut Rng) -> Vec<u8> {
    let word = |_| {
        let sparse = (0..random.u8(1..5)).fold(u32::MAX, |word, _| word & random.u32(..));
        if random.u8(..3) == 0 { sparse } else { sparse | random.u32(..) << 23 }
    };
    let mut code: Vec<_> = (0..4000).map(word).flat_map(u32::to_le_bytes).collect();
    code.truncate(code.len() - random.usize(..4));
    code
}

fn assert_comes_back(gpu: &Gpu, dialect: Dialect, feature: Option<(&'static str, bool)>, code: &[u8]) {
    let (name, features) = (Some(gpu.name.to_owned()), Vec::from_iter(feature));
    let options = Options { gpu: name, features, dialect: Some(dialect), raw: true, ..Options::default() };
    let mut text = Vec::new();
    disassemble(code, &options, &mut text).unwrap();
    let instructions = String::from_utf8_lossy(&text).lines().filter(|it| it.trim_start().starts_with("v_")).count();
    assert!(instructions > 200, "{options:?}: only {instructions} vector instructions");

    let built = build(&text);
    assert_eq!(messages(&built), "", "{options:?}");
    let again = built.bytes.unwrap();
    let difference = again.iter().zip(code).position(|(again, original)| again != original);
    assert_eq!((difference, again.len()), (None, code.len()), "{options:?}");
}

#[test]
fn in_llvms_dialect() {
    let mut random = Rng::with_seed(1);
    for gpu in &GPUS {
        let wave64 = gpu.has(Capability::Wave32) && gpu.has(Capability::Wave64);
        let mut modes = vec![None];
        modes.extend(wave64.then_some(Some(("wavefrontsize64", true))));
        modes.extend([true, false].map(|on| Some(("real-true16", on))).iter().filter(|_| gpu.has(Capability::True16)));
        modes.into_iter().for_each(|mode| assert_comes_back(gpu, Dialect::Llvm, mode, &code(&mut random)));
    }
}

#[test]
fn in_clrxs_dialect() {
    let mut random = Rng::with_seed(2);
    for gpu in GPUS.iter().filter(|gpu| ClrxDevice::of(gpu).is_some()) {
        assert_comes_back(gpu, Dialect::Clrx, None, &code(&mut random));
    }
}
