//! Reads inputs, and remembers them so that no output replaces one. The name `-` stands for a standard stream.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use gcnkit::assembler::Source;
use gcnkit_formats::elf::MAX_FILE_SIZE;
use memmap2::Mmap;
use rayon::prelude::*;

/// A smaller file is read faster than it is mapped.
const MIN_MAPPED_SIZE: u64 = 16 << 10;

/// Every regular file that this process reads.
static INPUT_FILES: Mutex<Vec<InputFile>> = Mutex::new(Vec::new());

struct InputFile {
    path: PathBuf,
    /// As it was before the file was read.
    metadata: Metadata,
    is_mapped: bool,
}

fn lock_input_files() -> MutexGuard<'static, Vec<InputFile>> {
    INPUT_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For the inputs that [`Input::read`] does not read, or has not read yet.
pub fn protect_inputs(paths: &[PathBuf]) {
    let describe =
        |path: &PathBuf| Some(InputFile { path: path.clone(), metadata: fs::metadata(path).ok()?, is_mapped: false });
    lock_input_files().extend(paths.iter().filter(|path| !is_stream(path)).filter_map(describe));
}

/// Refuses an output that would replace an input.
pub(super) fn check_not_input(output: &Path) -> Result<()> {
    let Some(old) = fs::metadata(output).ok().filter(|old| old.is_file() && !is_stream(output)) else { return Ok(()) };
    // Resolving a path takes many more system calls than comparing sizes.
    for input in lock_input_files().iter().filter(|input| input.metadata.len() == old.len()) {
        let is_same =
            fs::canonicalize(&input.path).is_ok_and(|input| fs::canonicalize(output).is_ok_and(|it| it == input));
        ensure!(!is_same, "the output '{}' is also an input", output.display());
    }
    Ok(())
}

/// A mapped file that was rewritten during the run may have been read as a mix of its old and its new contents.
pub fn check_inputs_unchanged() -> Result<()> {
    let get_version = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    for input in lock_input_files().iter().filter(|input| input.is_mapped) {
        let is_changed = fs::metadata(&input.path).is_ok_and(|now| get_version(&now) != get_version(&input.metadata));
        ensure!(!is_changed, "'{}' changed while it was being read", input.path.display());
    }
    Ok(())
}

pub struct Input {
    pub name: String,
    pub bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
}

pub(super) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        if is_stream(path) {
            protect_inputs(&["/dev/stdin".into()]);
            let bytes = read_stream(io::stdin(), 0).context("cannot read standard input")?;
            return Ok(Self { name: "<stdin>".to_owned(), bytes: Box::new(bytes) });
        }
        let name = path.display().to_string();
        let read = || -> io::Result<Box<dyn Deref<Target = [u8]> + Send + Sync>> {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let is_mapped = metadata.is_file() && metadata.len() >= MIN_MAPPED_SIZE;
            let size = metadata.len();
            lock_input_files().push(InputFile { path: path.to_owned(), metadata, is_mapped });
            Ok(if is_mapped { Box::new(map(&file)?) } else { Box::new(read_stream(file, size)?) })
        };
        Ok(Self { bytes: read().with_context(|| format!("cannot read '{name}'"))?, name })
    }

    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        match paths {
            [path] => Ok(vec![Self::read(path)?]),
            _ => paths.par_iter().map(|path| Self::read(path)).collect(),
        }
    }

    pub fn source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.bytes }
    }
}

/// Copying a long source into fresh memory would take a third as long as assembling it.
#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    #[cfg(unix)]
    super::signals::handle_truncated_inputs();
    // SAFETY: A run in which another process rewrites the file ends in an error, from that handler or from
    // `check_inputs_unchanged`.
    unsafe { Mmap::map(file) }
}

/// A pipe or a device need not end.
fn read_stream(stream: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, mut limited) =
        (Vec::with_capacity(expected_size.min(MIN_MAPPED_SIZE) as usize), stream.take(MAX_FILE_SIZE));
    limited.read_to_end(&mut bytes)?;
    if limited.limit() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}
