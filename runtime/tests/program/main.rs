//! The program, run as a user runs it.

mod assembling;
mod llvm_versions;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(unix)]
mod setting_up;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

fn directory_with(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
    directory
}

fn command(directory: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcnkit"));
    command.args(arguments.split(' ')).current_dir(directory);
    command
}

fn gcnkit(directory: &TempDir, arguments: &str) -> Output {
    command(directory, arguments).output().unwrap()
}

fn read(directory: &TempDir, name: &str) -> Vec<u8> {
    fs::read(directory.path().join(name)).unwrap()
}

#[track_caller]
fn assert_fails(output: Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(cause), "{}: {message}", output.status);
}
