//! The tools that gcnkit stands in for, as `gcnkit NAME` or through a link called NAME.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::{clang, clrxasm, clrxdisasm, ld_lld, llvm_mc};

pub struct DropIn {
    pub name: &'static str,
    /// Gets the arguments that follow the tool's name.
    pub run: fn(Vec<OsString>) -> Result<ExitCode>,
    pub describe: fn() -> clap::Command,
    /// gcnkit does only a small part of this tool's work, so a link would hide the rest.
    pub is_partial: bool,
}

pub const ALL: [DropIn; 5] = [
    DropIn { name: "llvm-mc", run: llvm_mc::run, describe: llvm_mc::Arguments::command, is_partial: false },
    DropIn { name: "ld.lld", run: ld_lld::run, describe: ld_lld::Arguments::command, is_partial: false },
    DropIn { name: "clrxasm", run: clrxasm::run, describe: clrxasm::Arguments::command, is_partial: false },
    DropIn { name: "clrxdisasm", run: clrxdisasm::run, describe: clrxdisasm::Arguments::command, is_partial: false },
    DropIn { name: "clang", run: clang::run, describe: clang::describe, is_partial: true },
];

/// A link may carry a version, as `llvm-mc-22` does.
pub fn called(name: &OsStr) -> Option<&'static DropIn> {
    let name = Path::new(name).file_name()?.to_str()?.trim_end_matches(".exe");
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    ALL.iter().find(|tool| tool.name == name)
}

pub fn help() -> String {
    let names = ALL.map(|tool| tool.name).join(", ");
    format!(
        "Drop-in commands, which take the flags of the tools that they replace:\n  {names}\n\n\
         Example:\n  gcnkit asm --gpu gfx90a -o kernel.co kernel.s"
    )
}
