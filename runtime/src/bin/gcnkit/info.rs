//! `gcnkit info`: what is in a binary.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use gcnkit::binary::{Binary, map_members};
use gcnkit::info::{self, Info};
use gcnkit_formats::bundle::Selection;

use crate::shared::{Input, TargetFlags, write_json, write_stdout};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcnkit info kernel.co
  gcnkit info librocrand.so --gpu gfx1030 --json")]
pub struct Arguments {
    /// A code object, a driver's binary or a fat binary; - for standard input
    file: PathBuf,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Only this bundle of a fat binary, as `gcnkit bundle list` numbers them
    #[arg(long, value_name = "N")]
    bundle: Option<usize>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    objects: &'a [Info],
}

pub fn run(Arguments { file, kernel, bundle, json, target }: Arguments) -> Result<ExitCode> {
    let (given, input) = (target.target()?, Input::read(&file)?);
    let is_wanted = |name: &[u8]| kernel.as_ref().is_none_or(|kernel| kernel.as_bytes() == name);
    let objects = map_members(&input.bytes, &Selection { target: target.gpu, bundle }, |member, bytes| {
        Ok(Info { bundle: member.map(|member| member.bundle), ..Info::of(&Binary::read(bytes, given)?, is_wanted) })
    });
    let mut objects = objects.with_context(|| input.source().name.to_owned())?;
    if let Some(name) = &kernel {
        objects.retain(|object| !object.kernels.is_empty());
        ensure!(!objects.is_empty(), "{} has no kernel called {name}", input.source().name);
    }
    if json { write_json(&Report { objects: &objects }) } else { write_stdout(info::table(&objects).as_bytes()) }?;
    Ok(ExitCode::SUCCESS)
}
