//! `gcnkit asm`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use gcnkit::Goal;
use gcnkit::assembler::FileSystem;

use crate::shared::{self, Input, SourceFlags, Style, Usage};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gcnkit asm --gpu gfx90a -o kernel.co kernel.s")]
pub struct Arguments {
    /// Sources and relocatable objects; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    output: PathBuf,
    /// Stop at a relocatable object
    #[arg(short = 'c')]
    object: bool,
    /// Write a rule for make or ninja that lists the files read
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if arguments.object && arguments.inputs.len() > 1 {
        return Err(Usage("-c takes one source".to_owned()).into());
    }
    // Hundreds of files are unmapped sooner all at once, when the process ends.
    let inputs = Input::read_all(&arguments.inputs)?.leak();
    let sources: Vec<_> = inputs.iter().map(Input::source).collect();
    let options = arguments.source.options(sources[0])?;
    let goal = if arguments.object { Goal::Object } else { Goal::Loadable };
    let build = shared::with_progress_bar(sources.len(), |progress| {
        gcnkit::build_with_progress(&sources, &options, &FileSystem, goal, progress)
    });
    if let (Some(depfile), Some(_)) = (&arguments.depfile, &build.bytes) {
        shared::write_depfile(depfile, &arguments.output, &arguments.inputs, &build.included)?;
    }
    shared::deliver(&build, &arguments.output, Style::Rich)
}
