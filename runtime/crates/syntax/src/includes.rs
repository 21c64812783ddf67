//! How a source reaches the files that it names.

use std::io;
use std::path::Path;

/// Supplies the files that `.include`, `.incbin`, `.signature` and `#include` name.
pub trait Includes: Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// For a search through several directories: a missing file is `None`, and any other failure is a message.
    fn read_if_present(&self, path: &Path) -> Result<Option<Vec<u8>>, String> {
        match self.read(path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(format!("cannot read '{}': {error}", path.display())),
        }
    }
}
