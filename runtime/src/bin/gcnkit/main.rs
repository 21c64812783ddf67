//! The `gcnkit` program. Each command is a thin layer over the library, in a file of its own.

mod args;
mod asm;
mod bundle;
mod check;
mod clang;
mod clrxasm;
mod clrxdisasm;
mod completions;
mod disasm;
mod drop_ins;
mod info;
mod isa;
mod ld_lld;
mod links;
mod llvm_mc;
mod man;
mod shared;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// An assembler, disassembler and binary toolkit for AMD GPUs, GFX6 to GFX13 and CDNA.
#[derive(Parser)]
#[command(name = "gcnkit", version, after_help = drop_ins::help())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Only the command that is called describes its arguments, which shortens the start.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Assemble sources, and link them into a binary that a driver loads
    Asm(asm::Arguments),
    /// Find missing waits, hazards and wrong register counts
    Check(check::Arguments),
    /// Print a binary as source that `gcnkit asm` turns back into the same bytes
    Disasm(disasm::Arguments),
    /// List, extract and replace the code objects in a HIP fat binary
    Bundle(bundle::Arguments),
    /// Show a binary's kernels, with their arguments, registers, memory and occupancy
    Info(info::Arguments),
    /// Lay out the arguments of OpenCL C kernels, and flatten them into scalars
    Args(args::Arguments),
    /// List the GPUs or a GPU's instructions, describe an instruction, or compare two GPUs
    Isa(isa::Arguments),
    /// Make links through which gcnkit runs as llvm-mc, ld.lld, clrxasm and clrxdisasm
    Links(links::Arguments),
    /// Print a script with which a shell completes commands and flags
    Completions(completions::Arguments),
    /// Write the manual pages: gcnkit.1, and one for each command
    Man(man::Arguments),
}

fn run_command(command: Command) -> Result<ExitCode> {
    match command {
        Command::Asm(arguments) => asm::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Disasm(arguments) => disasm::run(arguments),
        Command::Bundle(arguments) => bundle::run(arguments),
        Command::Info(arguments) => info::run(arguments),
        Command::Args(arguments) => args::run(arguments),
        Command::Isa(arguments) => isa::run(arguments),
        Command::Links(arguments) => links::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, every_command()),
        Command::Man(arguments) => man::run(arguments, every_command()),
    }
}

/// The drop-ins parse their own arguments, so they join the other commands only to be described.
fn every_command() -> clap::Command {
    Arguments::command().subcommands(drop_ins::ALL.iter().map(|tool| (tool.describe)()))
}

fn run() -> Result<ExitCode> {
    let mut arguments = shared::with_response_files(std::env::args_os())?;
    if let [_, help, name] = &arguments[..]
        && let Some(tool) = drop_ins::called(name).filter(|_| help == "help")
    {
        return (tool.run)(vec!["--help".into()]);
    }
    let mut names = arguments.iter().take(2).enumerate();
    match names.find_map(|(position, name)| Some((position, drop_ins::called(name)?))) {
        Some((position, tool)) => (tool.run)(arguments.split_off(position + 1)),
        None => run_command(shared::parse::<Arguments>(arguments, None).command),
    }
}

fn main() -> ExitCode {
    run().and_then(|status| shared::check_inputs_unchanged().map(|()| status)).unwrap_or_else(shared::report_failure)
}
