//! The files that the assembler reads.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::assembler::{Assembler, Result, limits};
pub use crate::syntax::Includes;
use crate::syntax::{Dialect, SyntaxError, shown};

/// A source file. Its name appears in diagnostics.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// Reads included files from disk.
#[derive(Clone, Copy, Debug)]
pub struct FileSystem;

impl Includes for FileSystem {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut file = std::fs::File::open(path)?.take(limits::OUTPUT_BYTES);
        file.read_to_end(&mut bytes)?;
        if file.limit() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    }
}

/// Refuses every inclusion, for sources that must not reach the disk.
#[derive(Clone, Copy, Debug)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::other("included files are not available here"))
    }
}

impl Assembler<'_> {
    /// Looks in the working directory, in the include paths, and last beside the file that asks.
    pub(in crate::assembler) fn read_file(&mut self, name: &[u8]) -> Result<(PathBuf, Vec<u8>)> {
        let name = match self.dialect {
            Dialect::Llvm => name.to_vec(),
            Dialect::Clrx => name.replace("\\", "/"),
        };
        let beside = Path::new(self.sources.file_name(self.at)).parent().map(Path::to_owned);
        let directories = self.options.include_paths.iter().chain(&beside).map(PathBuf::as_path);
        for directory in [Path::new("")].into_iter().chain(directories) {
            let path = directory.join(name.to_path_lossy());
            if let Some(bytes) = self.includes.read_if_present(&path).map_err(SyntaxError::statement)? {
                self.included.insert(path.clone());
                return Ok((path, bytes));
            }
        }
        Err(SyntaxError::statement(format!("cannot find {}; -I adds a directory to search", shown(&name))))
    }
}
