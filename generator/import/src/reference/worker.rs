//! Runs a libLLVM in a child process: the running program, started again with [`WORKER_VARIABLE`] set.
//!
//! The child reads one request as JSON, and writes each answer as a line of JSON.

use std::collections::HashSet;
use std::env;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{self, Command};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::library::Library;
use super::{MARKER_BYTES, MARKER_TEXT, Subtarget};

/// The path of the library that a worker is to load.
const WORKER_VARIABLE: &str = "GCNKIT_LIBLLVM_WORKER";
/// Distinguishes an error of the worker from a crash or a fatal error of LLVM.
const ERROR_STATUS: i32 = 3;

#[derive(Serialize, Deserialize)]
enum Request {
    Version,
    Object(Subtarget, String),
    Assemble(Subtarget, Vec<String>),
    Disassemble(Subtarget, Vec<Vec<u8>>),
}

pub(super) fn get_version(library: &Path) -> Result<u8> {
    send_request(library, &Request::Version)?.pop().with_context(|| format!("{} crashes", library.display()))
}

pub(super) fn assemble_object(library: &Path, subtarget: &Subtarget, source: &str) -> Result<Result<Vec<u8>, String>> {
    let answer = send_request(library, &Request::Object(subtarget.clone(), source.into()))?.pop();
    Ok(answer.unwrap_or_else(|| Err("LLVM crashed".into())))
}

pub(super) fn assemble(library: &Path, subtarget: &Subtarget, lines: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
    let lines = lines.iter().map(ToString::to_string).collect();
    Ok(send_request(library, &Request::Assemble(subtarget.clone(), lines))?.pop().unwrap_or_default())
}

pub(super) fn disassemble(library: &Path, subtarget: &Subtarget, codes: &[Vec<u8>]) -> Result<Vec<Option<String>>> {
    send_request(library, &Request::Disassemble(subtarget.clone(), codes.to_vec()))
}

/// Returns the answers that the worker wrote before it ended or crashed.
fn send_request<T: DeserializeOwned>(library: &Path, request: &Request) -> Result<Vec<T>> {
    let (mut input, mut answers) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(&serde_json::to_vec(request)?)?;
    input.rewind()?;
    let mut command = Command::new(env::current_exe()?);
    let output = command.env(WORKER_VARIABLE, library).stdin(input).stdout(answers.try_clone()?).output()?;
    ensure!(output.status.code() != Some(ERROR_STATUS), "{}", String::from_utf8_lossy(&output.stderr).trim());
    answers.rewind()?;
    Ok(io::read_to_string(answers)?.lines().map_while(|line| serde_json::from_str(line).ok()).collect())
}

/// Serves one request and exits, if this process was started as a worker.
pub fn serve_if_worker() {
    let Some(path) = env::var_os(WORKER_VARIABLE) else { return };
    if let Err(error) = serve_request(Path::new(&path)) {
        eprintln!("{error:#}");
        process::exit(ERROR_STATUS);
    }
    process::exit(0);
}

fn serve_request(path: &Path) -> Result<()> {
    let library = Library::load(path)?;
    match serde_json::from_str(&io::read_to_string(io::stdin())?)? {
        Request::Version => write_answer(library.get_version()),
        Request::Object(subtarget, source) => {
            write_answer(library.assemble(&subtarget, &source)?.map_err(|errors| errors.join("\n")))
        }
        Request::Assemble(subtarget, lines) => write_answer(assemble_lines(&library, &subtarget, &lines)?),
        Request::Disassemble(subtarget, codes) => {
            let disassemble = library.create_disassembler(&subtarget)?;
            codes.iter().try_for_each(|code| write_answer(disassemble(code)))
        }
    }
}

/// Standard output is flushed after each line, so a later crash loses no answer.
fn write_answer(answer: impl Serialize) -> Result<()> {
    Ok(io::stdout().write_all((serde_json::to_string(&answer)? + "\n").as_bytes())?)
}

/// A source with an error has no object, so the rejected lines are left out of a second pass.
fn assemble_lines(library: &Library, subtarget: &Subtarget, lines: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
    let mut rejected = HashSet::new();
    loop {
        let mut source = format!("{MARKER_TEXT}\n");
        for (index, line) in lines.iter().enumerate() {
            source.extend([if rejected.contains(&index) { "" } else { line }, "\n", MARKER_TEXT, "\n"]);
        }
        let errors = match library.assemble(subtarget, &source)? {
            Ok(object) => return split_at_markers(&object, lines.len()),
            Err(errors) => errors,
        };
        let rejected_count = rejected.len();
        rejected.extend(errors.iter().filter_map(|error| parse_error_line(error)).map(|line| (line - 1) / 2));
        if rejected.len() == rejected_count {
            // The error names no line. Like a crash, it makes the caller halve the batch.
            return Ok(Vec::new());
        }
    }
}

fn parse_error_line(message: &str) -> Option<usize> {
    message.strip_prefix("<inline asm>:")?.split(':').next()?.parse().ok().filter(|line| *line != 0)
}

/// The bytes between each marker and the next.
fn split_at_markers(object: &[u8], line_count: usize) -> Result<Vec<Option<Vec<u8>>>> {
    let starts: Vec<_> = memchr::memmem::find_iter(object, &MARKER_BYTES).collect();
    if starts.len() != line_count + 1 {
        bail!("the object has {} markers; expected {}", starts.len(), line_count + 1);
    }
    let encodings = starts.windows(2).map(|pair| &object[pair[0] + MARKER_BYTES.len()..pair[1]]);
    Ok(encodings.map(|bytes| (!bytes.is_empty()).then(|| bytes.to_vec())).collect())
}
