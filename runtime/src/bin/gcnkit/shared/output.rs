//! Writes outputs whole or not at all. The name `-` stands for standard output.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::files::{check_inputs_unchanged, check_not_input, is_stream, protect_inputs};

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).context("cannot write to standard output")
}

pub fn write_json(value: &impl serde::Serialize) -> Result<()> {
    write_stdout((serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// Refuses to replace an input, and to write what was made of an input that has changed.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    check_not_input(path)?;
    check_inputs_unchanged()?;
    if is_stream(path) {
        return write_stdout(bytes);
    }
    write_file(path, bytes).with_context(|| format!("cannot write '{}'", path.display()))
}

pub fn make_directory(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory).with_context(|| format!("cannot make '{}'", directory.display()))
}

/// A symbolic link stays, and the file that it leads to is written, whether that exists or not.
fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let directory = path.parent().unwrap_or(Path::new(""));
    // A device, a pipe and a file that the caller has opened for us cannot be replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) || lists_open_files(directory) {
        return fs::File::options().append(true).open(path)?.write_all(bytes);
    }
    if let Ok(target) = fs::read_link(path) {
        return write_file(&directory.join(target), bytes);
    }
    let replace_file = || replace(path, bytes, old.map(|old| old.permissions()));
    #[cfg(unix)]
    let replace_file = || super::signals::defer_termination(replace_file);
    replace_file()
}

/// Whether this is the directory into which `/dev/stdout` leads.
fn lists_open_files(directory: &Path) -> bool {
    directory.ends_with("fd")
        && fs::canonicalize(directory).is_ok_and(|it| it.starts_with("/proc") || it.starts_with("/dev"))
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().prefix(".gcnkit").make_in(directory, |path| fs::File::create_new(path))?;
    // With its blocks allocated, ext4 does not write the file out before it lets it replace another.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(&file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, bytes.len() as u64);
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Writes the rule that tells make and ninja what `output` was built from.
pub fn write_depfile(path: &Path, output: &Path, inputs: &[PathBuf], included: &[PathBuf]) -> Result<()> {
    protect_inputs(included);
    check_not_input(output)?;
    let is_output = !is_stream(path) && resolve_directory(path) == resolve_directory(output);
    ensure!(!is_output, "'{}' cannot be both the output and its list of inputs", path.display());
    // In a target, `%` would make a pattern rule.
    let mut rule = escape_for_make(output)?.replace("%", "\\%");
    rule.push(b':');
    for dependency in inputs.iter().filter(|input| !is_stream(input)).chain(included) {
        rule.extend_from_slice(b" \\\n  ");
        rule.extend(escape_for_make(dependency)?);
    }
    rule.push(b'\n');
    write_output(path, &rule)
}

/// Tells whether two paths name one file, which need not exist yet.
fn resolve_directory(path: &Path) -> PathBuf {
    let in_working_directory = Path::new(".").join(path);
    let directory = in_working_directory.parent().and_then(|directory| fs::canonicalize(directory).ok());
    directory.zip(path.file_name()).map_or_else(|| path.to_owned(), |(directory, name)| directory.join(name))
}

fn escape_for_make(path: &Path) -> Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => bail!("{path:?} has a line break, which a rule for make cannot hold"),
            b'$' => escaped.push(b'$'),
            // On Windows, a colon ends the name of a drive, and make takes it as it is.
            b':' if cfg!(windows) => {}
            b' ' | b'\t' | b'#' | b':' | b'|' => {
                // Backslashes are literal except ahead of such a character.
                let backslash_count = escaped.iter().rev().take_while(|&&byte| byte == b'\\').count();
                escaped.extend(std::iter::repeat_n(b'\\', backslash_count + 1));
            }
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
}
