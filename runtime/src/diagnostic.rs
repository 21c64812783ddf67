//! Errors and warnings, with the place in the source that caused them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// The line with any macro arguments put in, or the part of a very long line around the column.
    pub excerpt: String,
    /// Where in `excerpt` the column is, in bytes.
    pub mark: usize,
}

/// A macro call, repetition or inclusion that led to a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub position: Option<Position>,
    /// Innermost first.
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// An error that no line of a source is to blame for.
    pub fn error(message: impl fmt::Display) -> Self {
        Self { severity: Severity::Error, message: message.to_string(), position: None, notes: Vec::new() }
    }

    pub fn warning(message: impl fmt::Display) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Escapes the control characters that a terminal would interpret. Tabs and line feeds stay.
fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\t' | '\n') {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

impl Position {
    /// `column` counts from 0.
    pub(crate) fn in_line(file: &str, line_number: u32, column: usize, line: &[u8]) -> Self {
        const CONTEXT: usize = 160;
        // One character for each, so that the caret stays in its column.
        let to_printable =
            |text| String::from_utf8_lossy(text).replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        let line = line.trim_ascii_end();
        let column = line.len().min(column);
        let before = to_printable(&line[column.saturating_sub(CONTEXT)..column]);
        let after = to_printable(&line[column..line.len().min(column + CONTEXT)]);
        Self {
            file: file.to_owned(),
            line: line_number,
            column: column as u32 + 1,
            mark: before.len(),
            excerpt: before + &after,
        }
    }

    fn write(&self, out: &mut fmt::Formatter, label: &dyn fmt::Display, message: &str) -> fmt::Result {
        let before = self.excerpt.get(..self.mark).unwrap_or_default();
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let (file, message) = (escape_control_characters(&self.file), escape_control_characters(message));
        write!(out, "{file}:{}:{}: {label}: {message}\n{}\n{indent}^", self.line, self.column, self.excerpt)
    }
}

/// The form that compilers use and editors understand: `FILE:LINE:COL: error: ...`, the line and a caret.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.position {
            Some(position) => position.write(out, &self.severity, &self.message)?,
            None => write!(out, "{}: {}", self.severity, escape_control_characters(&self.message))?,
        }
        for note in &self.notes {
            writeln!(out)?;
            note.position.write(out, &"note", &note.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
