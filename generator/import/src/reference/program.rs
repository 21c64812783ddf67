//! Runs llvm-mc on many lines at once.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result};

use super::{MARKER_BYTES, MARKER_TEXT, Subtarget};

const MARKER_OPERANDS: &str = "s43, s41, 0x5a5a5a5a";
/// The input and the marker.
const LINES_PER_INPUT: usize = 2;

pub(super) fn get_version(program: &Path) -> Result<u8> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.split_once("LLVM version ").and_then(|(_, version)| version.split('.').next()?.parse().ok());
    major.with_context(|| format!("{} --version prints no LLVM version", program.display()))
}

pub(super) fn assemble_object(program: &Path, subtarget: &Subtarget, source: &str) -> Result<Result<Vec<u8>, String>> {
    let Output { status, stdout, stderr } = run_program(program, subtarget, "-filetype=obj", source)?;
    Ok(if status.success() { Ok(stdout) } else { Err(String::from_utf8_lossy(&stderr).into_owned()) })
}

pub(super) fn assemble(program: &Path, subtarget: &Subtarget, lines: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
    let input: String = lines.iter().map(|line| format!("{line}\n{MARKER_TEXT}\n")).collect();
    let answers = split_answers(&run_program(program, subtarget, "-show-encoding", &input)?);
    Ok(answers.iter().map(|answer| parse_encoding(answer.as_ref()?)).collect())
}

pub(super) fn disassemble(program: &Path, subtarget: &Subtarget, codes: &[Vec<u8>]) -> Result<Vec<Option<String>>> {
    let marker = format_bytes(&MARKER_BYTES);
    let input: String = codes.iter().map(|code| format!("{}\n{marker}\n", format_bytes(code))).collect();
    Ok(split_answers(&run_program(program, subtarget, "-disassemble", &input)?))
}

fn format_bytes(bytes: &[u8]) -> String {
    let mut list = String::from("[");
    bytes.iter().for_each(|byte| write!(list, "{byte:#x} ").unwrap_or_default());
    list + "]"
}

fn parse_encoding(line: &str) -> Option<Vec<u8>> {
    let list = line.split_once("encoding: [")?.1.split_once(']')?.0;
    list.split(',').map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok()).collect()
}

fn parse_error_line(message: &str) -> Option<usize> {
    let (position, _) = message.strip_prefix("<stdin>:")?.split_once(": error: ")?;
    position.split(':').next()?.parse().ok()
}

fn run_program(program: &Path, subtarget: &Subtarget, action: &str, input: &str) -> Result<Output> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, input)?;
    let Subtarget { triple, cpu, features } = subtarget;
    // Through a pipe, each of LLVM's many short writes of a diagnostic would wake this process.
    let errors = tempfile::NamedTempFile::new()?;
    let output = Command::new(program)
        .args([&format!("-triple={triple}"), &format!("-mcpu={cpu}"), &format!("-mattr={features}"), action])
        .envs([("LLVM_DISABLE_SYMBOLIZATION", "1"), ("LLVM_DISABLE_CRASH_REPORT", "1")])
        .stdin(File::open(&file)?)
        .stderr(errors.reopen()?)
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    Ok(Output { stderr: fs::read(errors)?, ..output })
}

/// The first line that llvm-mc prints for each input.
fn split_answers(output: &Output) -> Vec<Option<String>> {
    let (mut answers, mut first) = (Vec::new(), None);
    for line in String::from_utf8_lossy(&output.stdout).lines().map(str::trim) {
        if line.contains(MARKER_OPERANDS) {
            answers.push(first.take());
        } else if first.is_none() && !line.is_empty() && !line.starts_with('.') {
            first = Some(line.to_owned());
        }
    }
    // After some errors llvm-mc goes on to encode the line.
    for number in String::from_utf8_lossy(&output.stderr).lines().filter_map(parse_error_line) {
        answers.get_mut(number.saturating_sub(1) / LINES_PER_INPUT).and_then(Option::take);
    }
    answers
}
