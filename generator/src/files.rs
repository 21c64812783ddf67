//! The text of the tables, and errors that point into it.
//!
//! Tables are deserialized with borrowed strings, so any name in a row tells its own file and line.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use ron::extensions::Extensions;
use serde::Deserialize;

use crate::Purpose;
use crate::unique_keys::UniqueKeys;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{}:{line}: {message}", path.display())]
    Table { path: PathBuf, line: usize, message: String },
    #[error("{0}")]
    Missing(String),
}

struct File {
    /// Relative to the directory of tables.
    path: PathBuf,
    text: String,
}

/// Every RON file under one directory, sorted by path.
pub struct Files {
    files: Vec<File>,
    pub purpose: Purpose,
}

impl Files {
    pub fn read(directory: &Path, purpose: Purpose) -> Result<Self, Error> {
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(directory).sort_by_file_name() {
            let unreadable = |source| Error::Read { path: directory.to_owned(), source };
            let path = entry.map_err(|error| unreadable(error.into()))?.into_path();
            if path.extension().is_some_and(|extension| extension == "ron") {
                let text = fs::read_to_string(&path).map_err(|source| Error::Read { path: path.clone(), source })?;
                let path = path.strip_prefix(directory).unwrap_or(&path).to_owned();
                files.push(File { path, text });
            }
        }
        Ok(Self { files, purpose })
    }

    /// Deserializes the file at `path`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self, path: &str) -> Result<T, Error> {
        let file = self.files.iter().find(|file| file.path == Path::new(path));
        file.ok_or_else(|| Error::Missing(format!("there is no table {path}")))?.checked()?.parse()
    }

    /// Deserializes each file directly in `directory`, and pairs it with its name less the extension.
    pub fn parse_all<'a, T: Deserialize<'a>>(&'a self, directory: &str) -> Result<Vec<(&'a str, T)>, Error> {
        let inside = self.files.iter().filter(|file| file.path.parent() == Some(Path::new(directory)));
        inside.map(|file| Ok((file.stem(), file.checked()?.parse()?))).collect()
    }

    /// Fails with an error about an instruction that is not there, unless that is what the importer is to mend.
    pub fn missing_instruction(&self, error: Error) -> Result<(), Error> {
        if self.purpose == Purpose::Import { Ok(()) } else { Err(error) }
    }

    /// An error on the line that `word` was borrowed from.
    pub fn error(&self, word: &str, message: impl fmt::Display) -> Error {
        let message = message.to_string();
        for file in &self.files {
            let offset = word.as_ptr().addr().wrapping_sub(file.text.as_ptr().addr());
            if let Some(before) = file.text.get(..offset) {
                let line = before.matches('\n').count() + 1;
                return Error::Table { path: file.path.clone(), line, message };
            }
        }
        Error::Missing(message)
    }
}

impl File {
    fn checked(&self) -> Result<&Self, Error> {
        self.parse().map(|UniqueKeys| self)
    }

    fn stem(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
        let options = ron::Options::default().with_default_extension(extensions);
        options.from_str(&self.text).map_err(|error| Error::Table {
            path: self.path.clone(),
            line: error.span.start.line,
            message: error.code.to_string(),
        })
    }
}
