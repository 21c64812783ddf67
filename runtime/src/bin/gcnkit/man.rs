//! `gcnkit man`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap_mangen::Man;

use crate::shared::{make_directory, write_output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gcnkit man ~/.local/share/man/man1")]
pub struct Arguments {
    /// Where the pages go
    directory: PathBuf,
}

pub fn run(Arguments { directory }: Arguments, program: clap::Command) -> Result<ExitCode> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    make_directory(&directory)?;
    write_pages(&program, &directory)?;
    Ok(ExitCode::SUCCESS)
}

fn write_pages(command: &clap::Command, directory: &Path) -> Result<()> {
    let (page, mut text) = (Man::new(command.clone()), Vec::new());
    page.render(&mut text)?;
    write_output(&directory.join(page.get_filename()), &text)?;
    command.get_subcommands().try_for_each(|command| write_pages(command, directory))
}
