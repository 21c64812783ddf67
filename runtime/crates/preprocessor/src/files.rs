//! The files of one run. They share one range of positions, in which the main file starts at 0.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: Rc<[u8]>,
    /// Whether [`gcnkit_syntax::Includes`] supplied it.
    pub is_external: bool,
    pub(crate) start_position: usize,
    line_offsets: OnceCell<Vec<usize>>,
}

impl SourceFile {
    /// Both count from 0.
    pub fn get_line_and_column(&self, offset: usize) -> (usize, usize) {
        let line_offsets = self.line_offsets.get_or_init(|| {
            let ends_line = |&index: &usize| match self.text[index..] {
                [b'\r', b'\n', ..] => false,
                [b'\r' | b'\n', ..] => true,
                _ => false,
            };
            [0].into_iter().chain((0..self.text.len()).filter(ends_line).map(|index| index + 1)).collect()
        });
        let line = line_offsets.partition_point(|&start| start <= offset) - 1;
        (line, offset - line_offsets[line])
    }
}

pub struct SourceFiles {
    files: Vec<SourceFile>,
}

impl SourceFiles {
    /// `#include "NAME"` looks in the directory of `path` first.
    pub fn new(path: impl Into<PathBuf>, text: Rc<[u8]>) -> Self {
        let mut files = Self { files: Vec::new() };
        files.add_file(path.into(), text, false);
        files
    }

    pub(crate) fn add_file(&mut self, path: PathBuf, text: Rc<[u8]>, is_external: bool) -> &SourceFile {
        let start_position = self.files.last().map_or(0, |last| last.start_position + last.text.len() + 1);
        self.files.push(SourceFile { path, text, is_external, start_position, line_offsets: OnceCell::new() });
        &self.files[self.files.len() - 1]
    }

    /// The main file is first.
    pub fn as_slice(&self) -> &[SourceFile] {
        &self.files
    }

    /// The file of a token's or an error's position, and the offset in that file.
    pub fn locate(&self, position: usize) -> (&SourceFile, usize) {
        let file = &self.files[self.files.partition_point(|file| file.start_position <= position) - 1];
        (file, position - file.start_position)
    }
}
