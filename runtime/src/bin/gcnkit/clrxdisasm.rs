//! `gcnkit clrxdisasm`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use gcnkit::containers::clrx::{Contents, list};

use crate::shared::{self, ClrxFlags, Input, write_stdout};

/// Stands in for CLRX's clrxdisasm
#[derive(Parser)]
#[command(name = "clrxdisasm", version, args_override_self = true)]
#[command(disable_help_flag = true, disable_version_flag = true)]
#[command(after_help = "Example:\n  gcnkit clrxdisasm -aC kernel.bin")]
pub struct Arguments {
    /// Binaries in any of CLRX's formats
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Print metadata and headers
    #[arg(short, long)]
    metadata: bool,
    /// Print global data
    #[arg(short, long)]
    data: bool,
    /// Print Catalyst's CAL notes
    #[arg(short, long = "calNotes")]
    cal_notes: bool,
    /// Print each kernel's settings by name
    #[arg(short = 'C', long)]
    config: bool,
    /// Print the setup of OpenCL 2.0 kernels
    #[arg(short, long)]
    setup: bool,
    /// Print the settings of OpenCL 2.0 kernels as an HSA header's
    #[arg(short = 'H', long = "HSAConfig")]
    hsa_config: bool,
    /// Print the code of OpenCL 2.0 kernels as one section
    #[arg(short = 'L', long = "HSALayout")]
    hsa_layout: bool,
    /// Give floating-point literals in comments
    #[arg(short, long)]
    floats: bool,
    /// Give each instruction's words in a comment
    #[arg(short, long)]
    hexcode: bool,
    /// The same as -mdcsfh
    #[arg(short, long)]
    all: bool,
    /// The files are bare instructions
    #[arg(short, long)]
    raw: bool,
    #[command(flatten)]
    shared: ClrxFlags,
}

impl Arguments {
    fn contents(&self) -> Contents {
        Contents {
            metadata: self.all || self.metadata,
            data: self.all || self.data,
            cal_notes: self.all || self.cal_notes,
            setup: self.all || self.setup,
            config: self.config,
            hsa_config: self.hsa_config,
            hsa_layout: self.hsa_layout,
            floats: self.all || self.floats,
            buggy_floats: self.shared.buggy_floats,
            encodings: self.all || self.hexcode,
            wave32: self.shared.wave32,
            raw: self.raw,
            device: self.shared.device(),
            driver_version: self.shared.driver_version,
            llvm_version: self.shared.llvm_version,
        }
    }
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let arguments: Arguments = shared::parse_drop_in("clrxdisasm", arguments);
    let mut status = ExitCode::SUCCESS;
    for path in &arguments.inputs {
        write_stdout(format!("/* Disassembling '{}' */\n", path.display()).as_bytes())?;
        if let Err(error) = print_listing(path, arguments.contents()) {
            write_stdout(format!("/* ERROR for '{}' */\n", path.display()).as_bytes())?;
            status = shared::report_failure(error);
        }
    }
    Ok(status)
}

fn print_listing(path: &Path, contents: Contents) -> Result<()> {
    let input = Input::read(path)?;
    list(&input.bytes, contents, &mut std::io::stdout().lock()).context(input.name)
}
