//! Cuts text into statements and drops the comments.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr3, memmem, memrchr};

use super::Location;
use crate::syntax::{Dialect, character, is_blank, quoted, skip_blanks, split_word, trim_blanks, trim_end};

/// One statement with any labels in front of it. It is not empty, and has no comments or outer blanks.
#[derive(Debug)]
pub struct Line<'t> {
    pub text: Cow<'t, [u8]>,
    pub location: Location,
}

/// Reads one file, or the text of one macro call or repetition.
#[derive(Clone)]
pub struct Reader<'t> {
    text: &'t [u8],
    dialect: Dialect,
    position: usize,
    line_start: usize,
    /// The line that `position` is in.
    line: Location,
    /// No byte before this one can start a comment or separate statements. Most lines end before it.
    plain_until: usize,
    /// The end of the latest line, which may hold many statements.
    line_end: usize,
    last: Extent,
}

/// A text to read, such as the body of a repetition.
#[derive(Clone, Copy, Default)]
pub(in crate::assembler) struct Passage<'t> {
    /// With all that comes before the passage, so that offsets are the same in a text and in the bodies within it.
    text: &'t [u8],
    start: usize,
    line_start: usize,
}

impl<'t> Passage<'t> {
    #[inline]
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, ..Self::default() }
    }

    #[inline]
    pub fn text(&self) -> &'t [u8] {
        &self.text[self.start..]
    }
}

/// Where a statement is, and where a reader is after it.
#[derive(Clone, Copy)]
pub(in crate::assembler) struct Cut {
    extent: Extent,
    to: usize,
    line_start: usize,
    line: u32,
}

/// How far a reader has come.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    pub offset: usize,
    pub line: u32,
    /// In bytes from the start of that line.
    column: u32,
}

/// Where the latest statement was.
#[derive(Clone, Copy, Default)]
struct Extent {
    location: Location,
    start: usize,
    length: usize,
}

impl<'t> Reader<'t> {
    #[inline]
    pub(crate) fn new(text: &'t [u8], dialect: Dialect, start: Location) -> Self {
        Self::of(Passage::new(text), dialect, start)
    }

    #[inline]
    pub(in crate::assembler) fn of(passage: Passage<'t>, dialect: Dialect, line: Location) -> Self {
        let Passage { text, start, line_start } = passage;
        let last = Extent { location: line, start: line_start, length: 0 };
        Self { text, dialect, position: start, line_start, line, plain_until: 0, line_end: 0, last }
    }

    /// Of the latest statement.
    #[inline]
    pub(in crate::assembler) fn cut(&self) -> Cut {
        Cut { extent: self.last, to: self.position, line_start: self.line_start, line: self.line.line }
    }

    /// Reads the statement that an earlier reader found next, unless this one's passage ends within it.
    #[inline(always)]
    pub(in crate::assembler) fn follow(&mut self, cut: &Cut) -> Option<(&'t [u8], Location)> {
        let Cut { extent, to, line_start, line } = *cut;
        let text = self.text.get(extent.start..extent.start + extent.length)?;
        (self.position, self.line_start, self.line.line) = (to, line_start, line);
        let location = Location { frame: self.line.frame, ..extent.location };
        self.last = Extent { location, ..extent };
        Some((text, location))
    }

    /// `None` after a last line that has no line feed.
    #[inline(always)]
    pub(in crate::assembler) fn unread(&self) -> Option<&'t [u8]> {
        self.text.get(self.position..)
    }

    #[inline(always)]
    pub fn statement(&mut self) -> Option<Line<'t>> {
        loop {
            let rest = skip_blanks(self.text.get(self.position..)?);
            if rest.is_empty() {
                self.position = self.text.len();
                return None;
            }
            let start = self.text.len() - rest.len();
            if self.line_end <= start {
                self.line_end = self.end_of_line(start);
            }
            let end = self.line_end;
            let mut location = self.line.advanced(start - self.line_start);
            self.last = Extent { location, start, length: 0 };
            if self.plain_until <= start {
                self.plain_until = start + plain_length(rest);
            }
            let line = trim_end(&rest[..end - start]);
            let text = if end <= self.plain_until && line.last() != Some(&b'\\') {
                self.next_line(end);
                Cow::Borrowed(line)
            } else {
                let text = self.scan(start);
                location = self.last.location;
                text
            };
            if !text.is_empty() {
                self.last.length = text.len();
                return Some(Line { text, location });
            }
        }
    }

    #[inline]
    pub(crate) fn progress(&self) -> Progress {
        Progress { offset: self.position, line: self.line.line, column: (self.position - self.line_start) as u32 }
    }

    /// Goes on as another reader of the same text did from `start` to `end`.
    pub(crate) fn skip(&mut self, start: Progress, end: Progress) {
        self.position += end.offset - start.offset;
        if end.line != start.line {
            self.line.line += end.line - start.line;
            self.line_start = self.position - end.column as usize;
        }
    }

    #[inline]
    fn next_line(&mut self, newline: usize) {
        self.position = newline + 1;
        self.line_start = self.position;
        self.line.line += 1;
    }

    #[inline]
    fn end_of_line(&self, from: usize) -> usize {
        memchr(b'\n', &self.text[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// Moves to `position`, counting the lines on the way.
    fn advance_to(&mut self, position: usize) {
        let from = self.position;
        for newline in memchr_iter(b'\n', &self.text[from..position]) {
            self.next_line(from + newline);
        }
        self.position = position;
    }

    /// Reads a statement that may hold comments, strings, separators or continued lines.
    #[inline(never)]
    fn scan(&mut self, start: usize) -> Cow<'t, [u8]> {
        let clrx = self.dialect == Dialect::Clrx;
        let text = self.text;
        let mut joined = Vec::new();
        let (mut piece, mut literal_end) = (start, start);
        self.position = start;
        let end = loop {
            self.position = self.next_special();
            let at = self.position;
            let rest = &text[at..];
            let dropped = match rest {
                [b'\\', ..] => self.continuation_length(rest),
                _ if at < literal_end => None,
                [b';', ..] if clrx => {
                    self.position += 1;
                    break at;
                }
                [b'#', ..] if clrx || (at == piece && joined.is_empty()) => break self.drop_line(at),
                [b';', ..] | [b'/', b'/', ..] if !clrx => break self.drop_line(at),
                [] | [b'\n', ..] => break self.drop_line(at),
                [b'"' | b'\'', ..] => {
                    literal_end = at + self.literal_length(rest);
                    None
                }
                [b'/', after @ ..] => self.comment_length(after).map(|length| length + 1),
                _ => None,
            };
            let Some(length) = dropped else {
                self.position += 1;
                continue;
            };
            let line = self.line.line;
            self.advance_to(at + length);
            if clrx && rest[0] == b'/' && self.line.line != line && !rest[..length].contains(&b'\\') {
                break at;
            }
            joined.extend_from_slice(&text[piece..at]);
            if joined.is_empty() {
                self.position = text.len() - skip_blanks(&text[self.position..]).len();
                self.last.start = self.position;
                self.last.location = self.line.advanced(self.position - self.line_start);
            } else if rest[0] == b'/' {
                // As many blanks as the comment was long keep the columns of later errors right.
                joined.resize(joined.len() + length.min(256), b' ');
            }
            piece = self.position;
        };
        if joined.is_empty() {
            return trim_blanks(&text[piece..end]).into();
        }
        joined.extend_from_slice(&text[piece..end]);
        joined.truncate(trim_blanks(&joined).len());
        joined.into()
    }

    /// The next byte that can start a comment, a string or a continuation, or end a statement.
    #[inline]
    fn next_special(&mut self) -> usize {
        let from = self.position;
        if self.line_end < from {
            self.line_end = self.end_of_line(from);
        }
        if self.plain_until < from {
            self.plain_until = from + plain_length(&self.text[from..]);
        }
        let end = self.line_end.min(self.plain_until);
        memchr3(b'\\', b'"', b'\'', &self.text[from..end]).map_or(end, |length| from + length)
    }

    /// Skips what is left of the line from `at` on, and returns `at`.
    fn drop_line(&mut self, at: usize) -> usize {
        let end = self.line_end;
        // To LLVM, a carriage return ends a comment even where no line feed follows.
        if let (Dialect::Llvm, Some(length)) = (self.dialect, memchr(b'\r', trim_end(&self.text[at..end]))) {
            self.position = at + length + 1;
            return at;
        }
        self.next_line(end);
        while self.position < self.text.len() && self.is_continued(&self.text[at..self.position - 1]) {
            self.next_line(self.end_of_line(self.position));
        }
        at
    }

    fn is_continued(&self, line: &[u8]) -> bool {
        self.dialect == Dialect::Clrx && matches!(line, [.., b'\\'] | [.., b'\\', b'\r'])
    }

    /// The length of the string or character that `rest` starts with. An unclosed quote stands for itself.
    fn literal_length(&self, rest: &[u8]) -> usize {
        let after = if rest[0] == b'"' {
            quoted(rest).map(|(after, _)| after)
        } else {
            character(rest).map(|(after, _)| after)
        };
        let length = after.map_or(1, |after| rest.len() - after.len());
        if memchr_iter(b'\n', &rest[..length]).all(|newline| self.is_continued(&rest[..newline])) { length } else { 1 }
    }

    /// The length of `* ... */`, if `text` starts with it. An open comment runs to the end of the text.
    fn comment_length(&self, text: &[u8]) -> Option<usize> {
        let mut inner = text;
        while let Some(length) = self.continuation_length(inner) {
            inner = &inner[length..];
        }
        let inner = inner.strip_prefix(b"*")?;
        let end = memchr_iter(b'/', inner).find(|&slash| inner[..slash].ends_with(b"*"));
        Some(end.map(|slash| slash - 1).map_or(text.len(), |length| text.len() - inner.len() + length + 2))
    }

    fn continuation_length(&self, text: &[u8]) -> Option<usize> {
        match text {
            _ if self.dialect != Dialect::Clrx => None,
            [b'\\', b'\n', ..] => Some(2),
            [b'\\', b'\r', b'\n', ..] => Some(3),
            _ => None,
        }
    }

    /// The lines up to the one that starts with `end`, as they are written, or `None` if there is no such line.
    pub fn text_until(&mut self, end: &[u8]) -> Option<&'t [u8]> {
        let start = self.position.min(self.text.len());
        let rest = &self.text[start..];
        let line_start = memmem::find_iter(rest, end).find_map(|found| {
            let indent = rest[..found].iter().rev().take_while(|&&byte| is_blank(byte)).count();
            let line_start = found - indent;
            let starts_line = line_start == 0 || rest[line_start - 1] == b'\n';
            (starts_line && split_word(&rest[found..]).0 == end).then_some(line_start)
        });
        self.position = start;
        self.advance_to(start + line_start.unwrap_or(rest.len()));
        self.statement();
        Some(&rest[..line_start?])
    }

    /// Where the text that is not read yet starts.
    pub fn next_location(&self) -> Location {
        self.line
    }

    /// Takes all the text that is not read yet.
    pub(crate) fn take_rest(&mut self) -> &'t [u8] {
        let rest = &self.text[self.offset()..];
        self.position = self.text.len();
        rest
    }

    /// The text that has been read from `offset` on.
    pub(crate) fn read_since(&self, offset: usize) -> &'t [u8] {
        &self.text[offset..self.offset()]
    }

    pub(crate) fn offset(&self) -> usize {
        self.position.min(self.text.len())
    }

    /// All that is not read yet.
    #[inline]
    pub(in crate::assembler) fn rest(&self) -> Passage<'t> {
        Passage { text: self.text, start: self.offset(), line_start: self.line_start }
    }

    /// Ends a passage of this text before the last `remaining` bytes of the latest statement.
    #[inline]
    pub(in crate::assembler) fn cut_off<'p>(&self, passage: Passage<'p>, remaining: usize) -> Passage<'p> {
        let end = self.last.start + self.last.length - remaining;
        let end = passage.start + trim_end(&self.text[passage.start..end]).len();
        Passage { text: &passage.text[..end], ..passage }
    }

    /// The place in the latest statement that `remaining` bytes follow, and the whole line around it.
    pub(crate) fn locate(&self, remaining: usize) -> (Location, &'t [u8]) {
        let Extent { location, start, length } = self.last;
        let line_start = start - location.column as usize;
        let at = self.text.len().min(start + length.saturating_sub(remaining));
        // A statement can go on over several lines.
        let (location, line_start) = match memrchr(b'\n', &self.text[start..at]) {
            Some(newline) => (location.below(memchr_iter(b'\n', &self.text[start..at]).count()), start + newline + 1),
            None => (Location { column: 0, ..location }, line_start),
        };
        let shown_end = self.text.len().min(at + 1024);
        let line_end = memchr(b'\n', &self.text[at..shown_end]).map_or(shown_end, |length| at + length);
        (location.advanced(at - line_start), &self.text[line_start..line_end])
    }
}

/// How much of a text, at least, has no byte that can start a comment or separate statements.
#[inline]
fn plain_length(text: &[u8]) -> usize {
    // Text that is further ahead may be read by another core.
    let text = &text[..text.len().min(4096)];
    memchr3(b';', b'/', b'#', text).unwrap_or(text.len())
}
