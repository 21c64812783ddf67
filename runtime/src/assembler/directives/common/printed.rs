//! The directives with which `disasm` makes its sources safe to edit, in both dialects.

use foldhash::HashSet;

use crate::assembler::{Assembler, Location, Result};
use crate::instruction::Value;
use crate::syntax::Operands;

/// Who wrote a source, which decides what its counts and its metadata are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Authorship {
    HandWritten,
    /// `disasm` printed it, and recorded where a kernel's own code exceeded its registers, but nothing else.
    Format1,
    /// It also recorded what callees use, and where the metadata disagreed with a descriptor.
    Format2,
}

impl Authorship {
    /// The line that `disasm` prints.
    pub const DIRECTIVE: &str = ".gcnkit_format 2";
}

#[derive(Default)]
pub(crate) struct PrintedSource {
    /// `.from_binary` has been read.
    pub is_from_binary: bool,
    has_format: bool,
    assertions: Vec<(Value, String, Location)>,
}

impl Assembler<'_> {
    /// Only valid at the end of the source.
    pub fn get_authorship(&self) -> Authorship {
        match self.printed_source {
            PrintedSource { has_format: true, .. } => Authorship::Format2,
            PrintedSource { is_from_binary: false, .. } if self.elf_layout.is_none() => Authorship::HandWritten,
            _ => Authorship::Format1,
        }
    }

    /// `.gcnkit_format VERSION`
    pub(super) fn parse_format(&mut self, operands: &mut Operands) -> Result {
        let start = *operands;
        let version = self.constant(operands)?;
        if version != 2 {
            return Err(start.error(format!("the source has format {version}, and this gcnkit reads format 2")));
        }
        self.printed_source.has_format = true;
        Ok(())
    }

    /// `.gcnkit_assert EXPRESSION, "MESSAGE"`
    pub(super) fn parse_assertion(&mut self, operands: &mut Operands) -> Result {
        let value = self.value(operands)?;
        operands.comma()?;
        let message = String::from_utf8_lossy(&operands.string()?).into_owned();
        let location = self.location();
        self.printed_source.assertions.push((value, message, location));
        Ok(())
    }

    pub(in crate::assembler) fn check_assertions(&mut self) {
        // One edit can fail many assertions for the same reason.
        let mut reported = HashSet::default();
        for (value, message, location) in std::mem::take(&mut self.printed_source.assertions) {
            match self.absolute(value) {
                Ok(0) if reported.insert(message.clone()) => self.error(location, message),
                Ok(_) => {}
                Err(reason) => self.error(location, format!("{message}: {reason}")),
            }
        }
    }
}
