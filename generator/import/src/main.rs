//! Writes the opcode tables from what LLVM does, and checks the tables against it. `docs/new-gpu.md` has the steps.

mod aliases;
mod discover;
mod import;
mod llvm;
mod matching;
mod preference;
mod probe;
mod regenerate;
mod table;
mod table_file;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Writes and checks gcnkit's opcode tables with LLVM
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    references: llvm::ReferenceFlags,
    /// The directory of tables. Its hardware and shapes must be those that the importer was built with
    #[arg(long, global = true, value_name = "DIRECTORY", hide_default_value = true)]
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../isa-tables/tables"))]
    tables: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Import(import::Arguments),
    Regenerate(regenerate::Arguments),
    Verify(verify::Arguments),
}

fn main() -> Result<ExitCode> {
    gcnkit_import::reference::serve_if_worker();
    let Arguments { references, tables, command } = Arguments::parse();
    let is_complete = match command {
        Command::Import(arguments) => import::run(&references, &tables, &arguments)?,
        Command::Regenerate(arguments) => regenerate::run(&references, &tables, &arguments)?,
        Command::Verify(arguments) => verify::run(&references, &tables, &arguments)?,
    };
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
