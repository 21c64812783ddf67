//! `gcnkit completions`

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::shared::write_stdout;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gcnkit completions bash > ~/.local/share/bash-completion/completions/gcnkit")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments, mut program: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "gcnkit", &mut script);
    write_stdout(&script)?;
    Ok(ExitCode::SUCCESS)
}
