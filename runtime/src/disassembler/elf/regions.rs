//! Divides each section into code, data, padding and blocks of directives, and finds what has to stay aligned.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gcnkit_formats::elf::{Object, Section, Symbol, abi};

use super::kernels::{Kernel, spot_of};
use super::notes;
use crate::Target;
use crate::disassembler::listing::distances::CodeLayout;
use crate::disassembler::listing::{Content, Findings, Listing, MarkKind, Span, scan};

/// The hardware wants this of a kernel. A function that has it may be a kernel without saying so.
const KERNEL_ALIGNMENT: u64 = 256;
/// Compilers fill the last line of the instruction cache, then add a fixed number of lines.
const END_OF_CODE_ALIGNMENT: u64 = 64;

#[derive(Default)]
pub(super) struct Plan {
    /// Its spans cover the whole section.
    pub found: Findings,
    /// Offsets that keep their alignment after an edit.
    alignments: BTreeMap<u64, u64>,
}

/// What the symbols and kernels say about one section.
#[derive(Default)]
struct Survey<'a> {
    symbols: Vec<&'a Symbol>,
    /// Spans that are settled already, by their start.
    blocks: BTreeMap<u64, Span>,
    /// Where a kernel starts, and so perhaps another wave size.
    entries: BTreeMap<u64, Target>,
    second_entries: BTreeSet<u64>,
    /// Where each part of the program analysis starts, and whether it is data.
    parts: BTreeMap<u64, bool>,
}

pub(super) fn plan(object: &Object, kernels: &[Kernel], target: &Target, layout: &CodeLayout) -> Vec<Plan> {
    let mut surveys: Vec<Survey> = object.sections.iter().map(|_| Survey::default()).collect();
    for symbol in object.symbols.iter().filter(|symbol| !symbol.is_section()) {
        if let Some(spot) = spot_of(symbol).filter(|spot| spot.offset <= object.sections[spot.section].size()) {
            surveys[spot.section].symbols.push(symbol);
        }
    }
    for kernel in kernels {
        let (spot, text) = &kernel.settings;
        let range = spot.offset..spot.offset + kernel.settings_size();
        surveys[spot.section].blocks.insert(spot.offset, Span { range, content: Content::Text(text.clone()) });
        kernel.start.map(|start| surveys[start.section].entries.insert(start.offset, kernel.target));
        kernel.second_entry().map(|entry| surveys[entry.section].second_entries.insert(entry.offset));
    }
    let first_note = object.sections.iter().position(|section| section.name == b".note");
    if let Some(index) =
        first_note.filter(|&it| notes::has_directives(&object.sections[it]) && surveys[it].blocks.is_empty())
    {
        let spans = notes::spans(&object.sections[index], target);
        surveys[index].blocks.extend(spans.into_iter().map(|span| (span.range.start, span)));
    }
    for (index, section) in object.sections.iter().enumerate().filter(|(_, section)| section.is_code()) {
        let parts = layout.divide(index, 0..section.size());
        surveys[index].parts = parts.into_iter().map(|(range, is_data)| (range.start, is_data)).collect();
    }
    object.sections.iter().zip(surveys).map(|(section, survey)| survey.plan(section, *target)).collect()
}

fn extent(symbol: &Symbol) -> Range<u64> {
    symbol.value..symbol.value.saturating_add(symbol.size)
}

/// The largest alignment that an offset has within its section.
fn natural_alignment(offset: u64, section: &Section) -> u64 {
    1 << (offset | section.alignment.max(1)).trailing_zeros()
}

impl Survey<'_> {
    fn plan(mut self, section: &Section, mut target: Target) -> Plan {
        self.symbols.sort_by_key(|symbol| symbol.value);
        let mut plan = Plan { alignments: self.alignments(section), ..Plan::default() };
        let boundaries = self.boundaries(section);
        let mut start = 0;
        let mut symbols = self.symbols.iter().peekable();
        // How far the symbols that have begun reach: all of them, and those of data.
        let (mut covered, mut data_end) = (0, 0);
        while start < section.size() {
            while let Some(symbol) = symbols.next_if(|symbol| symbol.value <= start) {
                covered = covered.max(extent(symbol).end);
                data_end = data_end.max(if symbol.kind == abi::STT_OBJECT { extent(symbol).end } else { 0 });
            }
            target = self.entries.get(&start).copied().unwrap_or(target);
            let end = boundaries.range(start + 1..).next().copied().unwrap_or(section.size());
            if let Some(block) = self.blocks.remove(&start) {
                plan.found.spans.push(block);
            } else if !section.is_code() || section.kind == abi::SHT_NOBITS || start < data_end || self.is_data(start) {
                plan.found.spans.push(Span { range: start..end, content: data_content(section) });
            } else {
                let may_shrink = start >= covered || self.second_entries.contains(&end);
                plan.add_code(section, &target, start..end, may_shrink);
            }
            start = plan.found.spans.last().map_or(end, |span| span.range.end);
        }
        plan.drop_needless_alignments(section, &self);
        plan
    }

    fn is_data(&self, offset: u64) -> bool {
        self.parts.range(..=offset).next_back().is_some_and(|(_, &is_data)| is_data)
    }

    /// Where decoding starts afresh. Data is only divided by blocks.
    fn boundaries(&self, section: &Section) -> BTreeSet<u64> {
        let of_symbols = self.symbols.iter().flat_map(|symbol| [symbol.value, extent(symbol).end]);
        let of_code = of_symbols
            .chain(self.second_entries.iter().chain(self.parts.keys()).copied())
            .filter(|_| section.is_code());
        of_code.chain(self.blocks.keys().copied()).filter(|&offset| offset < section.size()).collect()
    }

    /// Functions, variables and kernels keep the alignment that they have, unless they lie within another symbol.
    fn alignments(&self, section: &Section) -> BTreeMap<u64, u64> {
        let mut offsets = Vec::from_iter(self.second_entries.iter().copied());
        let mut covered = 0;
        for symbol in &self.symbols {
            let is_unit = symbol.kind != abi::STT_NOTYPE || self.entries.contains_key(&symbol.value);
            offsets.extend(Some(symbol.value).filter(|&start| is_unit && start >= covered));
            covered = covered.max(extent(symbol).end);
        }
        let is_inside = |offset: &u64| (1..section.size()).contains(offset);
        offsets.into_iter().filter(is_inside).map(|offset| (offset, natural_alignment(offset, section))).collect()
    }
}

fn data_content(section: &Section) -> Content {
    match section.kind {
        abi::SHT_NOBITS => Content::Reserved,
        _ if section.flags.contains(abi::SHF_STRINGS) && section.entry_size == 1 => Content::Strings,
        _ => Content::Data,
    }
}

impl Plan {
    fn add_code(&mut self, section: &Section, target: &Target, range: Range<u64>, may_shrink: bool) {
        let first_word = range.start.next_multiple_of(4).min(range.end);
        if first_word > range.start {
            return self.found.spans.push(Span { range: range.start..first_word, content: Content::Data });
        }
        let at_end =
            || (range.end == section.size()).then(|| natural_alignment(range.end, section).min(END_OF_CODE_ALIGNMENT));
        let alignment = self.alignments.get(&range.end).copied().or_else(at_end).filter(|&it| may_shrink && it > 4);
        self.found.append(scan(target, &section.data, range, alignment));
    }

    /// Padding states the alignment that it serves. Without padding, a function's is chance unless it suits a kernel.
    fn drop_needless_alignments(&mut self, section: &Section, survey: &Survey) {
        for span in &self.found.spans {
            if let Content::Padding { alignment: Some(_), .. } = span.content {
                self.alignments.remove(&span.range.end);
            }
        }
        let least = if section.is_code() { KERNEL_ALIGNMENT } else { 2 };
        self.alignments.retain(|offset, alignment| *alignment >= least || survey.entries.contains_key(offset));
    }

    /// Without `is_elastic`, padding has a fixed size, so that any edit moves the end of its section.
    pub fn move_into(&mut self, listing: &mut Listing, default: &Target, is_elastic: bool) {
        listing.spans = std::mem::take(&mut self.found.spans);
        for (&offset, alignment) in self.alignments.iter().filter(|_| is_elastic) {
            listing.mark(offset, MarkKind::Aligned(*alignment));
        }
        let mut wave32 = default.wave32;
        let mut switches = Vec::new();
        for span in &mut listing.spans {
            match &mut span.content {
                Content::Code(target) if target.wave32 != wave32 => {
                    wave32 = target.wave32;
                    switches.push((span.range.start, wave32));
                }
                Content::Padding { alignment, .. } if !is_elastic => *alignment = None,
                _ => {}
            }
        }
        switches.extend((wave32 != default.wave32).then_some((listing.size(), default.wave32)));
        for (offset, wave32) in switches {
            listing.mark(offset, MarkKind::Lines(if wave32 { "\t.wave32\n" } else { "\t.wave64\n" }.into()));
        }
    }
}
