//! Notes which statement made which bytes of the code, for `check`. Plain assembling notes nothing.

use foldhash::HashMap;

use super::source::SourceMap;
use super::{Assembler, Location, Place, Relocation, Section, SectionId};
use crate::diagnostic::{Diagnostic, Severity};

/// A statement that put bytes into a section of code.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub offset: u32,
    pub location: Location,
    pub is_instruction: bool,
    pub wave32: bool,
}

#[derive(Clone, Debug, Default)]
pub struct TracedSection {
    pub origins: Vec<Origin>,
    /// As they were when the container got them.
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Trace<'a> {
    /// By the index of the section.
    sections: Vec<TracedSection>,
    /// Where the settings of each kernel are, by its name.
    settings: HashMap<Vec<u8>, Location>,
    /// The section's name, the offset and the statement of each relocation.
    pub relocations: Vec<(Vec<u8>, u64, Location)>,
    sources: SourceMap<'a>,
}

impl<'a> Trace<'a> {
    pub(super) fn with_sources(self, sources: SourceMap<'a>) -> Self {
        Self { sources, ..self }
    }

    pub fn sections(&self) -> impl Iterator<Item = &TracedSection> {
        self.sections.iter()
    }

    pub fn settings_of(&self, kernel: &[u8]) -> Option<Location> {
        self.settings.get(kernel).copied()
    }

    /// The text of every file that was read.
    pub fn files(&self) -> impl Iterator<Item = &[u8]> {
        self.sources.files()
    }

    /// The line of a location and of each call that led there, each with the line above it.
    pub fn lines(&self, location: Location) -> impl Iterator<Item = [&[u8]; 2]> {
        self.sources.lines(location)
    }

    /// A diagnostic without a message, for its position and notes.
    pub fn describe(&self, location: Location) -> Diagnostic {
        self.sources.diagnostic(Severity::Error, String::new(), location, None)
    }
}

impl Assembler<'_> {
    /// Notes that the current statement made the bytes from `start` on.
    #[inline(always)]
    pub(super) fn trace_statement(&mut self, start: Place, is_instruction: bool) {
        if self.trace.is_some() && self.sections[start.section].size() > start.offset {
            self.add_origins(start.section, [(start.offset, self.at)].into_iter(), is_instruction);
        }
    }

    /// Notes statements of the current text, each with the offset of its bytes.
    #[inline(never)]
    pub(super) fn add_origins(
        &mut self,
        section: SectionId,
        statements: impl Iterator<Item = (u64, Location)>,
        is_instruction: bool,
    ) {
        let Some(trace) = self.trace.as_mut().filter(|_| self.sections[section].flags & Section::EXECUTE != 0) else {
            return;
        };
        if trace.sections.len() <= section.index() {
            trace.sections.resize_with(section.index() + 1, TracedSection::default);
        }
        let (sources, wave32) = (&self.sources, self.target.wave32);
        let origin = |(offset, location)| Origin {
            offset: offset as u32,
            location: sources.keep(location),
            is_instruction,
            wave32,
        };
        trace.sections[section.index()].origins.extend(statements.map(origin));
    }

    /// A container tells where a kernel's settings are.
    pub fn note_kernel(&mut self, name: &[u8], settings: Location) {
        if let Some(trace) = &mut self.trace {
            trace.settings.insert(name.to_vec(), settings);
        }
    }

    pub(super) fn trace_sections(&mut self) {
        let Some(trace) = &mut self.trace else { return };
        let describe = |it: &Relocation| (self.sections[it.place.section].name.clone(), it.place.offset, it.location);
        trace.relocations = self.relocations.iter().map(describe).collect();
        for id in self.sections.ids() {
            if let Some(traced) = trace.sections.get_mut(id.index()).filter(|traced| !traced.origins.is_empty()) {
                traced.bytes.clone_from(&self.sections[id].data);
            }
        }
    }
}
