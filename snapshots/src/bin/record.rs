//! Records the reference binaries. Needs LLVM 22 and 14: llvm-mc, ld.lld and clang-offload-bundler.
//! Also needs CLRX 0.1.9. With the argument `llvm` or `clrx`, it records only what those tools make.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gcnkit_snapshots::{
    BUNDLED, CASES, CLRX_CASES, CLRX_SETTINGS, Case, LINKER_SIGNATURE, clrx_source, edited, gallium_target, path,
    reference,
};

fn main() -> Result<()> {
    let only = std::env::args().nth(1);
    if only.as_deref() != Some("clrx") {
        CASES.iter().try_for_each(record)?;
        record_bundles()?;
    }
    if only.as_deref() != Some("llvm") {
        CLRX_CASES.into_iter().try_for_each(record_clrx)?;
        run(CLRX_SETTINGS, "clrxasm", &["-o", "plain.bin"], &fs::read_to_string(clrx_source(CLRX_SETTINGS))?)?;
    }
    Ok(())
}

/// Runs a tool in one of the directories of references.
fn run(directory: &str, tool: &str, arguments: &[&str], input: &str) -> Result<()> {
    let directory = reference(directory, "");
    fs::create_dir_all(&directory)?;
    let mut command = Command::new(tool);
    command.args(arguments).current_dir(directory).env("LLD_VERSION", LINKER_SIGNATURE).stdin(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot run {tool}"))?;
    child.stdin.take().context("no standard input")?.write_all(input.as_bytes())?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(())
}

fn record(case: &Case) -> Result<()> {
    // Later releases have dropped code objects v2 and v3.
    let llvm = if case.code_object_version < 4 { 14 } else { 22 };
    let flags = [
        format!("-triple={}", case.triple),
        format!("-mcpu={}", case.gpu),
        format!("--amdhsa-code-object-version={}", case.code_object_version),
    ];
    let assemble = |text: &str, output: &str| {
        let arguments = [&flags[0], &flags[1], &flags[2], "-filetype=obj", "-o", output];
        run(case.name, &format!("llvm-mc-{llvm}"), &arguments, text)
    };
    let link = |objects: &[String], output: &str| {
        let Some(flags) = case.link else { return Ok(()) };
        let objects: Vec<&str> = objects.iter().map(String::as_str).collect();
        run(case.name, &format!("ld.lld-{llvm}"), &[&["-shared", "-o", output], flags, &objects].concat(), "")
    };

    let mut objects: Vec<String> = (0..case.sources.len()).map(|index| format!("{index}.o")).collect();
    for (source, object) in case.sources.iter().zip(&objects) {
        assemble(&fs::read_to_string(path(source))?, object)?;
    }
    link(&objects, "linked.co")?;
    if case.is_edited {
        objects[0] = "edited.o".into();
        assemble(&edited(&fs::read_to_string(path(case.sources[0]))?), &objects[0])?;
        link(&objects, "edited.co")?;
    }
    Ok(())
}

fn record_bundles() -> Result<()> {
    let bundle = |output: &str, first_file: &str, flag: &str| {
        let [(first, first_id), (second, second_id)] = BUNDLED;
        let targets = format!("--targets=host-x86_64-unknown-linux-gnu-,{first_id},{second_id}");
        let inputs = [format!("--input=../{first}/{first_file}"), format!("--input=../{second}/linked.co")];
        let arguments = ["--type=o", &targets, "--input=/dev/null", &inputs[0], &inputs[1], flag, "--output", output];
        run("bundles", "clang-offload-bundler-22", &arguments, "")
    };
    bundle("plain.hipfb", "linked.co", "--bundle-align=4096")?;
    bundle("edited.hipfb", "edited.co", "--bundle-align=4096")?;
    bundle("compressed.hipfb", "linked.co", "--compress")?;
    let host = r#"
        .section .hip_fatbin, "a"
        .incbin "plain.hipfb"
        .p2align 12
        .incbin "compressed.hipfb"
        .section .after, "a"
        .asciz "untouched"
    "#;
    run("bundles", "llvm-mc-22", &["-triple=x86_64-linux-gnu", "-filetype=obj", "-o", "host.o"], host)
}

fn record_clrx(name: &str) -> Result<()> {
    let source = fs::read_to_string(clrx_source(name))?;
    run(name, "clrxasm", &["-o", "plain.bin"], &source)?;
    run(name, "clrxasm", &["-o", "edited.bin"], &edited(&source))?;
    let target = gallium_target(name).map_or_else(String::new, |(gpu, llvm)| format!("-g {gpu} --llvmVersion={llvm}"));
    // The first line names the file.
    let list = |flags| format!("clrxdisasm -{flags} {target} plain.bin > {flags}.s && sed -i 1d {flags}.s");
    ["a", "aC"].into_iter().try_for_each(|flags| run(name, "sh", &["-c", &list(flags)], ""))
}
