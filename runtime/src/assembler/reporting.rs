//! Collects errors and warnings.

use std::borrow::Cow;

use super::{Assembler, Flow, Location, Reader, limits};
use crate::diagnostic::{Diagnostic, Severity};
use crate::syntax::{SyntaxError, describe_unexpected_character};

#[derive(Default)]
pub(super) struct Reports {
    pub diagnostics: Vec<Diagnostic>,
    failed: bool,
    /// How many came from inside a macro, a repetition or an included file.
    nested: usize,
}

impl Assembler<'_> {
    /// Where the current statement is.
    #[inline]
    pub fn location(&self) -> Location {
        self.sources.keep(self.at)
    }

    pub fn error(&mut self, location: Location, message: impl Into<String>) {
        self.report(Severity::Error, message.into(), location, None);
    }

    pub fn warning(&mut self, location: Location, message: impl Into<String>) {
        let severity = if self.options.fatal_warnings { Severity::Error } else { Severity::Warning };
        self.report(severity, message.into(), location, None);
    }

    /// For a statement whose bytes cannot be what it says. The drop-ins warn, as the tools that they replace do.
    #[cold]
    pub(super) fn report_data_loss(&mut self, location: Location, message: String) {
        if self.options.drop_in { self.warning(location, message) } else { self.error(location, message) }
    }

    /// The same, where those tools give no warning.
    #[cold]
    pub(super) fn refuse_unless_drop_in(&self, message: impl Into<Cow<'static, str>>) -> Result<(), SyntaxError> {
        if self.options.drop_in { Ok(()) } else { Err(SyntaxError::statement(message)) }
    }

    /// Whether there has been an error.
    pub fn failed(&self) -> bool {
        self.reports.failed
    }

    /// Reports a mistake in the statement that `reader` gave last.
    #[cold]
    pub fn report_in(&mut self, reader: &Reader, error: SyntaxError) {
        let (location, line) = reader.locate(error.remaining);
        let hint = self.explain_bare_name(location).unwrap_or_default();
        self.report(Severity::Error, error.message.into_owned() + &hint, location, Some(line));
    }

    /// An error after which nothing more is read.
    #[cold]
    pub(super) fn halt(&mut self, message: impl Into<Cow<'static, str>>) -> SyntaxError {
        self.flow = Flow::Halt;
        SyntaxError::statement(message)
    }

    fn report(&mut self, severity: Severity, message: String, location: Location, line: Option<&[u8]>) {
        let flooded = self.reports.nested >= limits::EXPANDED_DIAGNOSTICS;
        let wanted = match severity {
            Severity::Error => !(flooded && self.reports.failed),
            Severity::Warning => self.options.warnings && !flooded,
        };
        if wanted {
            let mut diagnostic = self.sources.diagnostic(severity, message, location, line);
            if severity == Severity::Error && diagnostic.position.is_some() {
                let line = line.unwrap_or_else(|| self.sources.get_line(location));
                diagnostic.message.extend(describe_unexpected_character(line, location.column as usize));
            }
            self.reports.nested += usize::from(!diagnostic.notes.is_empty());
            self.reports.failed |= diagnostic.is_error();
            self.reports.diagnostics.push(diagnostic);
            if self.reports.failed && self.reports.nested >= limits::EXPANDED_DIAGNOSTICS {
                self.reports.diagnostics.push(Diagnostic::error("too many errors; stopping here"));
                self.flow = Flow::Halt;
            }
        }
    }
}
