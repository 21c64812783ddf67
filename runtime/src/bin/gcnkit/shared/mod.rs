//! What the commands have in common.

mod clrx_flags;
mod diagnostics;
mod files;
mod installed;
mod output;
mod progress;
#[cfg(unix)]
mod signals;
mod source_flags;
mod target_flags;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
pub use clrx_flags::{ClrxFlags, parse_unsigned};
pub use diagnostics::{Style, Usage, report, report_failure};
pub use files::{Input, check_inputs_unchanged, protect_inputs};
use gcnkit::Build;
pub use installed::installed_version;
pub use output::{make_directory, write_depfile, write_json, write_output, write_stdout};
pub use progress::with_progress_bar;
pub use source_flags::{SourceFlags, Syntax, parse_define};
pub use target_flags::TargetFlags;

/// Prints what a build has to say, and writes its file if it gave one.
pub fn deliver(build: &Build, output: &Path, style: Style) -> Result<ExitCode> {
    write_stdout(&build.printed)?;
    report(&build.diagnostics, style);
    let Some(bytes) = &build.bytes else { return Ok(ExitCode::FAILURE) };
    protect_inputs(&build.included);
    write_output(output, bytes)?;
    Ok(ExitCode::SUCCESS)
}

/// Replaces each `@FILE` by the arguments in that file, which are quoted as in a shell.
pub fn with_response_files(arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
            expanded.push(argument);
            continue;
        };
        let file = Input::read(path.as_ref())?;
        if let Some(message) = gcnkit::syntax::describe_wide_encoding(&file.bytes) {
            bail!("{path}: {message}");
        }
        let text = str::from_utf8(&file.bytes).with_context(|| format!("cannot read '{path}'"))?;
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        expanded.extend(
            words.with_context(|| format!("'{path}' has a quote that is not closed"))?.into_iter().map(OsString::from),
        );
    }
    Ok(expanded)
}

/// Parses arguments, or prints the help or the error and ends. `wrong_call` replaces the usual status of an error.
pub fn parse<T: clap::Parser>(arguments: impl IntoIterator<Item = OsString>, wrong_call: Option<i32>) -> T {
    T::try_parse_from(arguments).unwrap_or_else(|error| {
        let printed = error.print();
        std::process::exit(match printed {
            _ if error.use_stderr() => wrong_call.unwrap_or(error.exit_code()),
            Err(failure) if failure.kind() != std::io::ErrorKind::BrokenPipe => {
                report_failure(anyhow::Error::new(failure).context("cannot write to standard output"));
                1
            }
            _ => 0,
        })
    })
}

/// A wrong call of a drop-in ends with status 1, as with the original tools.
pub fn parse_drop_in<T: clap::Parser>(name: &str, arguments: impl IntoIterator<Item = OsString>) -> T {
    parse([name.into()].into_iter().chain(arguments), Some(1))
}

/// LLVM's tools take a long option with one dash too. This gives it the second.
pub fn with_two_dashes<T: clap::CommandFactory>(arguments: Vec<OsString>) -> Vec<OsString> {
    let command = T::command();
    let longs: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long_and_visible_aliases).flatten().collect();
    let respell = |argument: OsString| {
        let name = argument.to_str().and_then(|text| text.strip_prefix('-')?.split('=').next());
        if !name.is_some_and(|name| longs.contains(&name) || ["help", "version"].contains(&name)) {
            return argument;
        }
        let mut long = OsString::from("-");
        long.push(argument);
        long
    };
    arguments.into_iter().map(respell).collect()
}
