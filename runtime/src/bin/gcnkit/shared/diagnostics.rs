//! Prints errors and warnings.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use gcnkit::{Diagnostic, Position, Severity};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `FILE:LINE:COL: error: ...`, which editors and scripts read.
    Plain,
    /// Framed and in colour on a terminal, and plain elsewhere.
    Rich,
}

/// A wrong call, which ends with exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn report(diagnostics: &[Diagnostic], style: Style) {
    if diagnostics.is_empty() {
        return;
    }
    // Nothing can be done about a failure to report one.
    let _ = if style == Style::Rich && io::stderr().is_terminal() {
        diagnostics.iter().try_for_each(|diagnostic| writeln!(anstream::stderr(), "{}\n", framed(diagnostic)))
    } else {
        let mut out = BufWriter::new(io::stderr().lock());
        diagnostics.iter().try_for_each(|diagnostic| writeln!(out, "{diagnostic}"))
    };
}

pub fn report_failure(error: anyhow::Error) -> ExitCode {
    // A reader that has seen enough, such as `head`, needs no message.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        report(&[Diagnostic::error(format!("{error:#}"))], Style::Rich);
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

fn framed(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let first = level.primary_title(&diagnostic.message).elements(diagnostic.position.iter().map(snippet));
    let notes =
        diagnostic.notes.iter().map(|note| Level::NOTE.secondary_title(&note.message).element(snippet(&note.position)));
    Renderer::styled().render(&[first].into_iter().chain(notes).collect::<Vec<Group>>())
}

fn snippet(position: &Position) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let marked = position.excerpt[position.mark..].split([' ', '\t', ',']).next().unwrap_or_default();
    Snippet::source(&position.excerpt)
        .path(&position.file)
        .line_start(position.line as usize)
        .annotation(AnnotationKind::Primary.span(position.mark..position.mark + marked.len()))
}
