//! A fault as the user sees it.

use std::fmt;

use super::code::Section;
use super::fault::Fault;
use crate::binary::Member;
use crate::instruction::llvm;
use crate::{Diagnostic, Note, Position, Severity};

/// An instruction, or in a source also the settings of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub section: String,
    /// In bytes from the start of the section.
    pub offset: usize,
    /// The kernel or function that it lies in, and the distance from its start.
    pub symbol: Option<(String, usize)>,
    /// In LLVM's dialect. Empty where there is none.
    pub instruction: String,
    /// Only in a source.
    pub position: Option<Position>,
    /// The macro calls, repetitions and inclusions that led to the position, innermost first.
    pub expansions: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The name by which it is silenced.
    pub name: &'static str,
    pub message: String,
    pub fix: String,
    /// The code object that it is in, if the file is a fat binary.
    pub member: Option<Member>,
    pub at_risk: Site,
    /// With what happens there.
    pub cause: Option<(Site, String)>,
}

impl Site {
    pub(super) fn new(section: &Section, offset: usize) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut instruction = Vec::new();
        if let Some(decoded) = section.instruction_at(offset) {
            llvm::print(&decoded, None, &mut instruction);
        }
        Self {
            section: text(&section.code.name),
            offset,
            symbol: section.entry_at(offset).map(|entry| (text(entry.name), offset - entry.start)),
            instruction: text(instruction.trim_ascii()),
            ..Self::default()
        }
    }
}

/// Such as `gemm+0x1c`.
impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, offset) =
            self.symbol.as_ref().map_or((&self.section, self.offset), |(name, offset)| (name, *offset));
        write!(out, "{}+{offset:#x}", name.escape_debug())
    }
}

impl Finding {
    pub(super) fn new(fault: &Fault, section: &Section) -> Self {
        let wording = fault.wording(section);
        Self {
            name: fault.name(),
            message: wording.message,
            fix: wording.fix,
            member: None,
            at_risk: Site::new(section, fault.offset),
            cause: fault.cause.or(fault.kernel()).map(|offset| (Site::new(section, offset), wording.cause)),
        }
    }

    /// The message, the fix and the name.
    pub fn summary(&self) -> String {
        format!("{}; {} [{}]", self.message, self.fix, self.name)
    }

    /// The form in which a finding in a source is shown.
    pub fn diagnostic(&self) -> Diagnostic {
        let mut notes = self.at_risk.expansions.clone();
        if let Some((Site { position: Some(position), expansions, .. }, message)) = &self.cause {
            notes.push(Note { message: message.clone(), position: position.clone() });
            notes.extend(expansions.iter().cloned());
        }
        Diagnostic {
            severity: Severity::Error,
            message: self.summary(),
            position: self.at_risk.position.clone(),
            notes,
        }
    }
}
