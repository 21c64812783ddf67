//! What the fuzz targets share.

use gcnkit::assembler::{NoIncludes, Options, Source, detect_dialect};
use gcnkit::binary::Binary;
use gcnkit::containers::clrx::{Contents, list};
use gcnkit::disassembler::{self, disassemble};
use gcnkit::info::{self, Info};
use gcnkit::{Build, Diagnostic, Goal, Target, check};

/// A build gives a file or an error, never both, and each message can be shown.
pub fn build(text: &[u8], options: &Options) -> Build {
    let built = gcnkit::build(&[Source { name: "input", text }], options, &NoIncludes, Goal::Loadable);
    assert_eq!(built.bytes.is_none(), built.diagnostics.iter().any(Diagnostic::is_error));
    assert!(built.diagnostics.iter().all(|diagnostic| !diagnostic.to_string().is_empty()));
    built
}

/// Unless `disasm` refuses or warns, `asm` with no flags turns its source back into the same bytes.
pub fn assert_comes_back(bytes: &[u8], options: &disassembler::Options) {
    let mut text = Vec::new();
    if !disassemble(bytes, options, &mut text).is_ok_and(|warnings| warnings.is_empty()) {
        return;
    }
    let no_flags = Options::new(detect_dialect(&text), Target::parse("capeverde").unwrap());
    let built = build(&text, &Options { target_given: false, ..no_flags });
    assert!(built.bytes.as_deref() == Some(bytes), "{:?}", built.diagnostics.first());
}

/// Does what `disasm`, `info` and `check` do. `gpu` is for a file that does not name its own.
pub fn read_in_every_way(bytes: &[u8], gpu: Option<&str>) {
    if let Ok(binary) = Binary::read(bytes, gpu.map(|gpu| Target::parse(gpu).unwrap())) {
        info::table(&[Info::of(&binary, |_| true)]);
    }
    let gpu = gpu.map(str::to_owned);
    let _ = check::check_binary(bytes, &check::Options { gpu: gpu.clone(), ..Default::default() });
    assert_comes_back(bytes, &disassembler::Options { gpu, ..Default::default() });
}

/// Does what `clrxdisasm -a` does. The size of the file chooses the other flags.
pub fn list_as_clrxdisasm(bytes: &[u8]) {
    let flag = |bit: u32| bytes.len() >> bit & 1 == 0;
    let all = Contents { metadata: true, data: true, cal_notes: true, setup: true, floats: true, ..Default::default() };
    let llvm_version = flag(3).then_some(40_000);
    let contents = Contents { config: flag(0), hsa_config: flag(1), hsa_layout: flag(2), llvm_version, ..all };
    let _ = list(bytes, contents, &mut std::io::sink());
}
