//! Leads from the bytes of a binary back to the lines that made them.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::silence;
use crate::Diagnostic;
use crate::assembler::{Location, Origin, Trace, TracedSection};
use crate::binary::{Binary, Code, Kernel};
use crate::check::code::Section;
use crate::check::fault::{Fault, Problem};
use crate::check::{Finding, Site};

/// For each section of the binary, where its bytes came from.
///
/// A container may put a section of the source anywhere, so each is found by its instructions: as a whole section of
/// the binary, or as the code of one kernel.
pub fn place_origins<'t>(binary: &Binary, trace: &'t Trace) -> Vec<Cow<'t, [Origin]>> {
    let mut wholes: VecDeque<_> = binary.sections.iter().enumerate().collect();
    let mut kernels: VecDeque<_> = binary.kernels.iter().collect();
    let mut placed = vec![Cow::default(); binary.sections.len()];
    for traced in trace.sections().filter(|traced| !traced.origins.is_empty()) {
        let is_whole =
            |(_, code): &(usize, &Code)| code.bytes.len() == traced.bytes.len() && is_at(traced, &code.bytes);
        let is_kernel = |kernel: &&Kernel| is_at(traced, &binary.sections[kernel.section].bytes[kernel.code.clone()]);
        if let Some((section, _)) = take_first(&mut wholes, is_whole) {
            placed[section] = Cow::Borrowed(&traced.origins[..]);
        } else if let Some(kernel) = take_first(&mut kernels, is_kernel) {
            let moved = |origin: &Origin| Origin { offset: origin.offset + kernel.code.start as u32, ..*origin };
            placed[kernel.section].to_mut().extend(traced.origins.iter().map(moved));
        }
    }
    for origins in placed.iter_mut().filter(|origins| !origins.is_sorted_by_key(|origin| origin.offset)) {
        origins.to_mut().sort_by_key(|origin| origin.offset);
    }
    placed
}

fn take_first<T>(items: &mut VecDeque<T>, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
    items.remove(items.iter().position(is_wanted)?)
}

fn is_at(traced: &TracedSection, code: &[u8]) -> bool {
    let mut starts = traced.origins.iter().filter(|origin| origin.is_instruction).map(|it| it.offset as usize);
    starts.all(|start| code.get(start..start + 4) == traced.bytes.get(start..start + 4))
}

/// The lines of one section.
pub struct Lines<'a> {
    pub trace: &'a Trace<'a>,
    pub origins: &'a [Origin],
    pub section: &'a Section<'a>,
}

impl Lines<'_> {
    fn statement(&self, offset: usize) -> Option<Location> {
        let before = &self.origins[..self.origins.partition_point(|origin| origin.offset as usize <= offset)];
        before.last().map(|origin| origin.location)
    }

    fn cause(&self, fault: &Fault) -> Option<Location> {
        let settings = || self.trace.settings_of(self.section.entry_at(fault.kernel()?)?.name);
        fault.cause.map_or_else(settings, |offset| self.statement(offset))
    }

    /// A comment counts at the instruction at risk, at the macro calls that led there, and at a kernel's settings.
    pub fn silence(&self, fault: &Fault) -> bool {
        let locations = self.statement(fault.offset).into_iter().chain(fault.kernel().and_then(|_| self.cause(fault)));
        locations.flat_map(|location| self.trace.lines(location)).any(|lines| silence::at_line(lines, fault.name()))
    }

    pub fn finding(&self, fault: &Fault) -> Finding {
        let locate = |site: &mut Site, location: Option<Location>| {
            if let Some(Diagnostic { position, notes, .. }) = location.map(|location| self.trace.describe(location)) {
                (site.position, site.expansions) = (position, notes);
            }
        };
        let mut finding = Finding::new(fault, self.section);
        locate(&mut finding.at_risk, self.statement(fault.offset));
        if let Some((site, _)) = &mut finding.cause {
            locate(site, self.cause(fault));
        }
        finding
    }

    /// The bytes of an instruction do not show which wave size it was written for, so only a source can tell.
    pub fn wave_sizes(&self) -> impl Iterator<Item = Fault> {
        self.section.kernels().filter(|kernel| kernel.settings.is_some()).filter_map(|kernel| {
            let from = self.origins.partition_point(|origin| (origin.offset as usize) < kernel.code.start);
            let own = self.origins[from..].iter().take_while(|origin| (origin.offset as usize) < kernel.code.end);
            let mut instructions = own.filter(|origin| origin.is_instruction);
            let other = instructions.find(|origin| origin.wave32 != kernel.target.wave32)?;
            let (launched, size) = (kernel.target.wave_size(), if other.wave32 { 32 } else { 64 });
            let problem = Problem::WaveSize { launched, other: size, is_metadata: false };
            Some(Fault { offset: other.offset as usize, cause: None, problem })
        })
    }
}
