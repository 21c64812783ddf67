//! `#include`: finds files, and keeps the stack of those that are open.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use crate::lexer::{join_tokens, lex_lines};
use crate::{Error, MAX_DEPTH, Preprocessor, Result, Token};

/// The directory that diagnostics show for the headers of the language.
const BUILT_IN_DIRECTORY: &str = "<built-in>";

/// A search counts as so many tokens, and the text that it reads as one for so many bytes.
const TOKENS_PER_SEARCH: usize = 100;
const BYTES_PER_TOKEN: usize = 4;

pub(crate) struct LexedFile {
    path: PathBuf,
    pub lines: Vec<Vec<Token>>,
}

pub(crate) struct OpenFile {
    pub file: Rc<LexedFile>,
    pub next_line_index: usize,
    /// How many conditions were open at the `#include`.
    pub outer_condition_count: usize,
}

struct HeaderName {
    path: PathBuf,
    is_quoted: bool,
}

impl Preprocessor<'_, '_> {
    pub(crate) fn open_main_file(&mut self) -> Result {
        let main = &self.files.as_slice()[0];
        let file = LexedFile { path: main.path.clone(), lines: lex_lines(&main.text, 0)? };
        self.open_file(file.into());
        Ok(())
    }

    fn open_file(&mut self, file: Rc<LexedFile>) {
        self.open_files.push(OpenFile { file, next_line_index: 0, outer_condition_count: self.conditions.len() });
    }

    pub(crate) fn close_file(&mut self) -> Result {
        let outer_count = self.open_files.pop().map_or(0, |file| file.outer_condition_count);
        self.conditions.get(outer_count).map_or(Ok(()), |open| Err(Error::new(open.position, "#if has no #endif")))
    }

    pub(crate) fn mark_once_only(&mut self) {
        self.once_only_paths.extend(self.open_files.last().map(|open| normalize_path(&open.file.path)));
    }

    pub(crate) fn include_file(&mut self, operands: &[Token], position: usize) -> Result {
        let name = self.parse_header_name(operands, position)?;
        let file = self.find_header(&name, position)?.ok_or_else(|| {
            Error::new(position, format!("cannot find '{}'; -I adds a directory to search", name.path.display()))
        })?;
        if self.open_files.len() > MAX_DEPTH {
            return Err(Error::new(position, format!("#include is nested more than {MAX_DEPTH} deep")));
        }
        if !self.once_only_paths.contains(&normalize_path(&file.path)) {
            self.open_file(file);
        }
        Ok(())
    }

    pub(crate) fn has_header(&mut self, operands: &[Token], position: usize) -> Result<bool> {
        let name = self.parse_header_name(operands, position)?;
        Ok(self.find_header(&name, position)?.is_some())
    }

    fn parse_header_name(&mut self, operands: &[Token], position: usize) -> Result<HeaderName> {
        let text = match operands.first() {
            Some(first) if first.is_identifier() => join_tokens(&self.expand_tokens(operands, position)?),
            _ => join_tokens(operands),
        };
        let (rest, closing) = match &text[..] {
            [b'"', rest @ ..] => (rest, "\""),
            [b'<', rest @ ..] => (rest, ">"),
            _ => (&[][..], ">"),
        };
        let (name, _) =
            rest.split_once_str(closing).ok_or_else(|| Error::new(position, "expected \"FILE\" or <FILE>"))?;
        Ok(HeaderName { path: name.to_path_lossy().into_owned(), is_quoted: closing == "\"" })
    }

    /// Looks beside the current file for a quoted name, then in the include paths, and last among the built-in headers.
    fn find_header(&mut self, name: &HeaderName, position: usize) -> Result<Option<Rc<LexedFile>>> {
        self.consume_budget(TOKENS_PER_SEARCH, position)?;
        let current = self.open_files.last().map(|open| open.file.clone()).filter(|_| name.is_quoted);
        let beside = current.as_ref().and_then(|file| file.path.parent());
        let directories = beside.into_iter().chain(self.options.include_paths.iter().map(PathBuf::as_path));
        for path in directories.map(|directory| directory.join(&name.path)) {
            if let Some(file) = self.lexed_files.get(&path) {
                return Ok(Some(file.clone()));
            }
            let text = self.options.includes.read_if_present(&path).map_err(|message| Error::new(position, message))?;
            if let Some(text) = text {
                self.consume_budget(text.len() / BYTES_PER_TOKEN, position)?;
                return self.add_file(path, &text, true).map(Some);
            }
        }
        let built_in = self.options.language.built_in_headers.iter().find(|header| name.path == Path::new(header.0));
        built_in
            .map(|(name, text)| self.add_file(Path::new(BUILT_IN_DIRECTORY).join(name), text.as_bytes(), false))
            .transpose()
    }

    fn add_file(&mut self, path: PathBuf, text: &[u8], is_external: bool) -> Result<Rc<LexedFile>> {
        let start_position = self.files.add_file(path.clone(), text.into(), is_external).start_position;
        let file = Rc::new(LexedFile { path: path.clone(), lines: lex_lines(text, start_position)? });
        self.lexed_files.insert(path, file.clone());
        Ok(file)
    }
}

/// Removes `.` and `DIRECTORY/..`, so that the usual spellings of one file's path compare equal.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            other => normalized.push(other),
        }
    }
    normalized
}
