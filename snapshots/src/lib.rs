//! Compares gcnkit with binaries that the reference tools made of our own sources.
//!
//! The tests need no reference tool. `cargo run -p gcnkit-snapshots` records the binaries again.

pub mod pins;

use std::path::{Path, PathBuf};

/// Sources that are assembled apart, and then linked.
pub struct Case {
    pub name: &'static str,
    /// From the root of this package.
    pub sources: &'static [&'static str],
    pub triple: &'static str,
    pub gpu: &'static str,
    pub code_object_version: u8,
    /// The flags for `ld.lld -shared`, if the objects are linked.
    pub link: Option<&'static [&'static str]>,
    /// Whether an edit of the first object's disassembly, and of the linked file's, is compared too.
    pub is_edited: bool,
}

const HSA: Case = Case {
    name: "",
    sources: &[],
    triple: "amdgcn-amd-amdhsa",
    gpu: "",
    code_object_version: 5,
    link: Some(&[]),
    is_edited: true,
};
const CALLS: &[&str] = &["sources/caller.s", "sources/callee.s"];
const LINKER_FLAGS: &[&str] = &["--gc-sections", "-Bsymbolic", "--hash-style=sysv", "--soname=calls.so", "--strip-all"];

pub const CASES: &[Case] = &[
    Case { name: "saxpy", sources: &["../examples/saxpy.s"], gpu: "gfx90a", ..HSA },
    Case { name: "header-v2", sources: &["sources/header.s"], gpu: "gfx803", code_object_version: 2, ..HSA },
    Case { name: "calls-v3", sources: CALLS, gpu: "gfx906", code_object_version: 3, ..HSA },
    Case { name: "calls-v6", sources: CALLS, gpu: "gfx1100", code_object_version: 6, ..HSA },
    Case { name: "linker-flags", sources: CALLS, gpu: "gfx900", link: Some(LINKER_FLAGS), is_edited: false, ..HSA },
    Case { name: "wide", sources: &["sources/wide.s"], gpu: "gfx1250", code_object_version: 6, ..HSA },
    Case {
        name: "shader",
        sources: &["sources/shader.s"],
        triple: "amdgcn-mesa-mesa3d",
        gpu: "gfx600",
        link: None,
        ..HSA
    },
    Case { name: "debug", sources: &["sources/debug.s"], gpu: "gfx942", is_edited: false, ..HSA },
];

/// The sources for CLRX's containers, each at [`clrx_source`].
pub const CLRX_CASES: [&str; 8] =
    ["catalyst", "opencl2", "opencl2-old", "opencl2-shared", "gallium", "gallium-old", "rocm", "rocm-v3"];

/// The source that has each of CLRX's directives in the kernel tables. Only its binary is recorded.
pub const CLRX_SETTINGS: &str = "settings";

pub fn clrx_source(name: &str) -> PathBuf {
    path(format!("sources/{name}.clrx"))
}

/// What a Gallium binary does not say: its GPU, and the version of LLVM.
pub fn gallium_target(name: &str) -> Option<(&'static str, u32)> {
    match name {
        "gallium" => Some(("Tonga", 40_000)),
        "gallium-old" => Some(("CapeVerde", 30_800)),
        _ => None,
    }
}

/// What the linked references say in `.comment`, in place of the linker's version.
pub const LINKER_SIGNATURE: &str = "Linker: LLD";

/// The cases whose linked files are in the recorded bundles, with the ID of each entry.
pub const BUNDLED: [(&str, &str); 2] =
    [("saxpy", "hipv4-amdgcn-amd-amdhsa--gfx90a"), ("calls-v6", "hipv4-amdgcn-amd-amdhsa--gfx1100")];

/// A path from the root of this package.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Where a recorded binary is kept.
pub fn reference(directory: &str, file: &str) -> PathBuf {
    path("reference").join(directory).join(file)
}

/// Inserts enough code after the first conditional branch to move all that follows.
pub fn edited(source: &str) -> String {
    let branch = source.find("s_cbranch").unwrap_or(0);
    let (before, after) = source.split_at(branch + source[branch..].find('\n').unwrap_or(0));
    [before, &"\n\ts_sleep 1".repeat(75), after].concat()
}
