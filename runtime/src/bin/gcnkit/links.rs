//! `gcnkit links`

#[cfg(not(unix))]
use std::fs::hard_link as make_link;
#[cfg(unix)]
use std::os::unix::fs::symlink as make_link;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::drop_ins;
use crate::shared::{make_directory, write_stdout};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcnkit links ~/.local/gcnkit
  gcnkit links tools clang llvm-mc-22")]
pub struct Arguments {
    /// Where the links go. Put it first in PATH for the builds that should use them
    directory: PathBuf,
    /// Only these, which may end in a version. A link called clang is made only if it is named
    #[arg(value_name = "NAME", value_parser = parse_name)]
    names: Vec<String>,
}

fn parse_name(name: &str) -> Result<String, String> {
    let is_known = drop_ins::called(name.as_ref()).is_some_and(|tool| name.starts_with(tool.name));
    if is_known && !name.contains(std::path::is_separator) {
        return Ok(name.to_owned());
    }
    Err(format!("the drop-ins are {}", drop_ins::ALL.map(|tool| tool.name).join(", ")))
}

pub fn run(Arguments { directory, mut names }: Arguments) -> Result<ExitCode> {
    if names.is_empty() {
        names = drop_ins::ALL.iter().filter(|tool| !tool.is_partial).map(|tool| tool.name.to_owned()).collect();
    }
    let program = env::current_exe().and_then(fs::canonicalize).context("cannot find this program's file")?;
    let links: Vec<_> = names.into_iter().map(|name| directory.join(name + env::consts::EXE_SUFFIX)).collect();
    for link in links.iter().filter(|link| link.symlink_metadata().is_ok()) {
        let is_ours = fs::read_link(link).is_ok_and(|target| target.file_name() == program.file_name());
        ensure!(
            is_ours,
            "'{}' exists, and is no link to gcnkit; remove it or choose another directory",
            link.display()
        );
    }
    make_directory(&directory)?;
    for link in links {
        let removed = if link.is_symlink() { fs::remove_file(&link) } else { Ok(()) };
        removed
            .and_then(|()| make_link(&program, &link))
            .with_context(|| format!("cannot make '{}'", link.display()))?;
        write_stdout(format!("{} -> {}\n", link.display(), program.display()).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
