//! `gcnkit bundle`: the code objects inside a HIP fat binary.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use gcnkit_formats::bundle::{self, Error, Method, Selection};

use crate::shared::{Input, make_directory, write_output, write_stdout};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcnkit bundle list librocrand.so
  gcnkit bundle extract librocrand.so --gpu gfx1030 -o kernels.co
  gcnkit bundle replace librocrand.so kernels.co -o changed.so")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print each code object's bundle, target and size
    #[command(after_help = "Example:\n  gcnkit bundle list librocrand.so")]
    List(Source),
    /// Write one code object to a file, or several to a directory
    #[command(after_help = "Example:\n  gcnkit bundle extract librocrand.so --gpu gfx1030 -o kernels.co")]
    Extract {
        #[command(flatten)]
        source: Source,
        /// The file for the one code object that is selected
        #[arg(short, value_name = "FILE", required_unless_present = "directory", conflicts_with = "directory")]
        output: Option<PathBuf>,
        /// Write every selected code object here, as BUNDLE-TARGET.co
        #[arg(long = "folder", value_name = "DIR")]
        directory: Option<PathBuf>,
    },
    /// Write a copy of the file with one code object replaced
    #[command(after_help = "Example:\n  gcnkit bundle replace librocrand.so kernels.co -o changed.so")]
    Replace {
        #[command(flatten)]
        source: Source,
        /// The new code object. Without --gpu, it replaces the one for the same target
        code: PathBuf,
        /// The new file
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
        /// Make room by leaving out the bundle's code for all other GPUs
        #[arg(long)]
        drop_others: bool,
    },
}

#[derive(clap::Args)]
struct Source {
    /// An offload bundle, or a library or program that holds some
    file: PathBuf,
    /// Only code for this GPU, with any features: gfx1030, gfx90a:xnack-
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,
    /// Only this bundle, as `list` numbers them
    #[arg(long, value_name = "N")]
    bundle: Option<usize>,
}

pub fn run(Arguments { action }: Arguments) -> Result<ExitCode> {
    let (Action::List(source) | Action::Extract { source, .. } | Action::Replace { source, .. }) = &action;
    let input = Input::read(&source.file)?;
    let selection = Selection { target: source.gpu.clone(), bundle: source.bundle };
    let in_input = |error| with_advice(error).context(input.name.clone());
    match &action {
        Action::List(_) => write_stdout(list(&input.bytes, &selection).map_err(in_input)?.as_bytes())?,
        Action::Extract { output: Some(output), .. } => {
            let (bundle, entry) = selection.find(&input.bytes).map_err(in_input)?;
            write_output(output, bundle.code(&entry))?;
        }
        Action::Extract { directory, .. } => {
            let directory = directory.as_deref().unwrap_or(Path::new("."));
            extract_all(&input.bytes, &selection, directory).with_context(|| input.name.clone())?;
        }
        Action::Replace { code, output, drop_others, .. } => {
            let code = Input::read(code)?;
            write_output(
                output,
                &bundle::replace(&input.bytes, &selection, &code.bytes, *drop_others).map_err(in_input)?,
            )?;
            copy_permissions(&source.file, output)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn with_advice(error: Error) -> anyhow::Error {
    match error {
        Error::Ambiguous { .. } => anyhow!("{error}; choose one with --gpu or --bundle"),
        Error::DoesNotFit { .. } => anyhow!("{error}; --drop-others makes room by leaving out the other GPUs"),
        _ => error.into(),
    }
}

fn list(file: &[u8], selection: &Selection) -> Result<String, Error> {
    let mut table = format!("{:>6}  {:<24}  {:>10}  stored\n", "bundle", "target", "bytes");
    for bundle in selection.bundles(file)? {
        let bundle = bundle?;
        let stored = match bundle.compression.map(|compression| compression.method) {
            None => "plain",
            Some(Method::Zlib) => "zlib",
            Some(Method::Zstd) => "zstd",
        };
        for entry in bundle.entries.iter().filter(|entry| selection.matches(&bundle, entry)) {
            let target = entry.target().unwrap_or_default().escape_debug().to_string();
            // Writing to a string does not fail.
            let _ = writeln!(table, "{:>6}  {target:<24}  {:>10}  {stored}", bundle.number, entry.range.len());
        }
    }
    Ok(table)
}

fn extract_all(file: &[u8], selection: &Selection, directory: &Path) -> Result<()> {
    let mut names = std::collections::HashSet::new();
    for bundle in selection.bundles(file)? {
        let bundle = bundle?;
        for entry in bundle.entries.iter().filter(|entry| selection.matches(&bundle, entry)) {
            // The target comes from the file, and must not lead out of the directory.
            let target = entry
                .target()
                .unwrap_or_default()
                .replace(|c: char| !c.is_ascii_alphanumeric() && !"+-".contains(c), "_");
            let mut name = format!("{}-{target}", bundle.number);
            while !names.insert(name.clone()) {
                name.push('_');
            }
            make_directory(directory)?;
            write_output(&directory.join(name + ".co"), bundle.code(entry))?;
        }
    }
    if names.is_empty() {
        bail!("no code object matches");
    }
    Ok(())
}

/// The copy of a program has to be executable too.
fn copy_permissions(from: &Path, to: &Path) -> Result<()> {
    match fs::metadata(from) {
        Ok(original) if original.is_file() && to.is_file() => {
            fs::set_permissions(to, original.permissions()).with_context(|| format!("cannot write '{}'", to.display()))
        }
        _ => Ok(()),
    }
}
