//! `gcnkit disasm`: a binary as source.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use gcnkit::Diagnostic;
use gcnkit::disassembler::{Error, Options, disassemble};

use crate::shared::{Input, Style, Syntax, TargetFlags, Usage, report, write_output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcnkit disasm kernel.co -o kernel.s
  gcnkit disasm --raw --gpu gfx1100 --encodings code.bin")]
pub struct Arguments {
    /// A code object, a driver's binary or a fat binary; - for standard input
    file: PathBuf,
    /// Write to a file instead of standard output
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print only this kernel or function
    #[arg(long, value_name = "NAME", conflicts_with = "raw")]
    kernel: Option<String>,
    /// The file is bare instructions
    #[arg(long, requires = "gpu")]
    raw: bool,
    /// The dialect for --raw [default: llvm]. A container is printed in its own
    #[arg(long)]
    syntax: Option<Syntax>,
    /// Which bundle of a fat binary, as `gcnkit bundle list` numbers them
    #[arg(long, value_name = "N", conflicts_with = "raw")]
    bundle: Option<usize>,
    /// Assemble the source again to be sure of it, as is always done for a code object of up to 128 KiB
    #[arg(long, conflicts_with_all = ["raw", "kernel"])]
    verify: bool,
    /// Give each instruction's address in a comment
    #[arg(long)]
    addresses: bool,
    /// Give each instruction's words in a comment
    #[arg(long)]
    encodings: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { file, output, kernel, raw, syntax, bundle, verify, addresses, encodings, target } = arguments;
    target.target()?;
    if target.code_object_version.is_some() {
        return Err(Usage("a code object states its own version".into()).into());
    }
    let options = Options {
        features: target.features().collect(),
        llvm_version: target.get_llvm_major_version(),
        gpu: target.gpu,
        dialect: syntax.map(Into::into),
        raw,
        kernel,
        bundle,
        verify,
        addresses,
        encodings,
    };
    let input = Input::read(&file)?;
    match output {
        Some(path) => {
            let mut text = Vec::new();
            print(&input, &options, &mut text)?;
            write_output(&path, &text)?;
        }
        None => print(&input, &options, &mut io::stdout().lock())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(input: &Input, options: &Options, out: &mut dyn Write) -> Result<()> {
    let printed = disassemble(&input.bytes, options, out).and_then(|warnings| Ok(out.flush().map(|()| warnings)?));
    let warnings = match printed {
        Err(Error::Output(error)) => Err(error).context("cannot write to standard output")?,
        other => other.with_context(|| input.name.clone())?,
    };
    report(&warnings.into_iter().map(Diagnostic::warning).collect::<Vec<_>>(), Style::Rich);
    Ok(())
}
