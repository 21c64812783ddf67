//! `gcnkit args`: the layout of kernel arguments.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gcnkit::arguments::{self, Environment, Options, Signature};
use gcnkit::assembler::FileSystem;

use crate::shared::{Input, Style, TargetFlags, report, write_json, write_stdout};

#[derive(clap::Args)]
#[command(after_help = "Example:
  gcnkit args kernels.cl --kernel saxpy")]
pub struct Arguments {
    /// OpenCL C declarations or a whole source; - is standard input
    file: PathBuf,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// The GPU, for macros such as __gfx90a__
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,
    /// Search this directory for included files too
    #[arg(short = 'I', long = "include", value_name = "DIRECTORY")]
    include_paths: Vec<PathBuf>,
    /// Define a macro; without a value it is 1
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    kernels: &'a [Signature],
}

pub fn run(Arguments { file, kernel, json, gpu, include_paths, defines }: Arguments) -> Result<ExitCode> {
    let target = TargetFlags { gpu, ..TargetFlags::default() }.target()?;
    let environment = Environment { target, defines: &defines, include_paths: &include_paths, includes: &FileSystem };
    let input = Input::read(&file)?;
    let source = input.source();
    let is_selected = |name: &str| kernel.as_deref().is_none_or(|kernel| kernel == name);
    let kernels = match arguments::read_signatures(source, &environment, Options::default(), is_selected) {
        Ok(kernels) => kernels,
        Err(error) => {
            report(&[error], Style::Rich);
            return Ok(ExitCode::FAILURE);
        }
    };
    let wanted = kernel.map(|name| format!(" called {name}")).unwrap_or_default();
    ensure!(!kernels.is_empty(), "{} declares no kernel{wanted}", source.name);
    if json { write_json(&Report { kernels: &kernels }) } else { write_stdout(arguments::table(&kernels).as_bytes()) }?;
    Ok(ExitCode::SUCCESS)
}
