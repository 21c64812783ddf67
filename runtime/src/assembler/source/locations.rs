//! Turns the small locations that the assembler passes around into positions that a person can read.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use crate::diagnostic::{Diagnostic, Note, Position, Severity};
use crate::syntax::shown;

/// Where a statement is, and through which macro calls it was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub(super) frame: u32,
    /// Counted from 1, in the file. A macro's lines keep the numbers of its definition.
    pub line: u32,
    /// In bytes, counted from 0.
    pub column: u32,
}

impl Location {
    /// The same line, `bytes` further on.
    pub fn advanced(self, bytes: usize) -> Self {
        Self { column: self.column.saturating_add(bytes as u32), ..self }
    }

    /// Whether it lies in the text that began at `start`, or in one that was entered from there.
    pub(crate) fn is_within(self, start: Self) -> bool {
        self.frame >= start.frame
    }

    /// The start of the line that is `lines` further down.
    pub fn below(self, lines: usize) -> Self {
        Self { line: self.line.saturating_add(lines as u32), column: 0, ..self }
    }
}

#[derive(Clone)]
pub enum Text<'a> {
    Borrowed(&'a [u8]),
    Shared(Rc<[u8]>),
}

impl Deref for Text<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let text = match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => &**text,
        };
        text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u32);

struct File<'a> {
    name: String,
    text: Text<'a>,
    line_ends: OnceCell<Vec<usize>>,
}

/// Why a text is being read.
#[derive(Clone)]
pub enum Cause {
    Input,
    Include,
    Repetition,
    /// With the name behind a thin pointer, a cause is passed in registers.
    Macro(Rc<BString>),
    /// The rest of a macro, after `local`.
    Locals,
}

struct Frame {
    file: FileId,
    cause: Cause,
    caller: Location,
}

#[derive(Default)]
pub struct SourceMap<'a> {
    files: Vec<File<'a>>,
    frames: Vec<Frame>,
    /// This many frames stay when their text ends, because a location names them.
    kept: Cell<usize>,
}

impl<'a> SourceMap<'a> {
    pub fn add_file(&mut self, name: String, text: Text<'a>) -> FileId {
        let ends_lines_with_returns = !text.contains(&b'\n') && text.contains(&b'\r');
        let text = if ends_lines_with_returns { Text::Shared(text.replace("\r", "\n").into()) } else { text };
        self.files.push(File { name, text, line_ends: OnceCell::new() });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn text(&self, file: FileId) -> Text<'a> {
        self.files[file.0 as usize].text.clone()
    }

    pub fn file(&self, location: Location) -> FileId {
        self.frames[location.frame as usize].file
    }

    pub fn file_name(&self, location: Location) -> &str {
        &self.files[self.file(location).0 as usize].name
    }

    /// Starts a text whose first line is `line` of `file`, and returns where it starts.
    #[inline]
    pub fn enter(&mut self, file: FileId, line: u32, cause: Cause, caller: Location) -> Location {
        self.frames.push(Frame { file, cause, caller });
        Location { frame: self.frames.len() as u32 - 1, line, column: 0 }
    }

    #[inline]
    pub fn leave(&mut self, start: Location) {
        self.frames.truncate(self.kept.get().max(start.frame as usize));
    }

    /// Makes `location` valid beyond the end of the macro call that it lies in.
    #[inline]
    pub fn keep(&self, location: Location) -> Location {
        self.kept.set(self.kept.get().max(location.frame as usize + 1));
        location
    }

    /// The macro whose body `location` lies in, and that line as it is written there.
    pub fn macro_line(&self, location: Location) -> Option<(&[u8], &[u8])> {
        let frame = self.frames.get(location.frame as usize)?;
        let line = self.files[frame.file.0 as usize].line(location.line.checked_sub(1)? as usize);
        let mut callers = std::iter::successors(Some(frame), |frame| self.frames.get(frame.caller.frame as usize));
        match &callers.find(|frame| !matches!(frame.cause, Cause::Repetition))?.cause {
            Cause::Macro(name) => Some((name.as_slice(), line)),
            _ => None,
        }
    }

    /// `line` is the text as it was read, where that can differ from the file's.
    pub fn diagnostic(&self, severity: Severity, message: String, at: Location, line: Option<&[u8]>) -> Diagnostic {
        const MOST_NOTES: usize = 10;
        let frame_of = |location: Location| self.frames.get(location.frame as usize);
        let callers = std::iter::successors(frame_of(at), |frame| frame_of(frame.caller));
        let notes = callers.map_while(|frame| {
            let message = match &frame.cause {
                Cause::Input => return None,
                Cause::Include => "in the file included here".to_owned(),
                Cause::Locals => "with the names made local here".to_owned(),
                Cause::Repetition => "in this repetition".to_owned(),
                Cause::Macro(name) => format!("in this call of the macro {}", shown(name)),
            };
            Some(Note { message, position: self.position(frame.caller, None)? })
        });
        Diagnostic { severity, message, position: self.position(at, line), notes: notes.take(MOST_NOTES).collect() }
    }

    /// The line of a location that has a position.
    pub fn get_line(&self, location: Location) -> &[u8] {
        self.files[self.file(location).0 as usize].line(location.line as usize - 1)
    }

    pub fn files(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().map(|file| &*file.text)
    }

    /// The line of `at` and of each call that led there, each with the line above it.
    pub fn lines(&self, at: Location) -> impl Iterator<Item = [&[u8]; 2]> {
        let caller = |location: &Location| {
            let frame = self.frames.get(location.frame as usize)?;
            (!matches!(frame.cause, Cause::Input)).then_some(frame.caller)
        };
        std::iter::successors(Some(at), caller).map(|location| {
            let file = &self.files[self.file(location).0 as usize];
            [2, 1].map(|back| location.line.checked_sub(back).map_or(&[][..], |index| file.line(index as usize)))
        })
    }

    fn position(&self, location: Location, line: Option<&[u8]>) -> Option<Position> {
        let file = &self.files[self.frames.get(location.frame as usize)?.file.0 as usize];
        let index = location.line.checked_sub(1)? as usize;
        let line = line.unwrap_or_else(|| file.line(index));
        Some(Position::in_line(&file.name, location.line, location.column as usize, line))
    }
}

impl File<'_> {
    fn line(&self, index: usize) -> &[u8] {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', &self.text).collect());
        let end_of = |index: usize| ends.get(index).copied().unwrap_or(self.text.len());
        let start = index.checked_sub(1).map_or(0, |previous| end_of(previous) + 1);
        self.text.get(start..end_of(index)).unwrap_or_default()
    }
}
