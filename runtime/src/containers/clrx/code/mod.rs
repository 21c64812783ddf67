//! Lists a section of code in CLRX's dialect, with labels for branches and expressions for relocations.

mod labels;
mod lines;
mod references;
mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gcnkit_analysis::UsageCounter;
use gcnkit_formats::driver::Half;
use labels::Labels;

use super::quoting::{identifier, is_identifier};
use super::{Depth, HEADER_SIZE, Listing, Usage};
use crate::Target;
use crate::assembler::CODE_PADDING;
use crate::disassembler::cores::print_in_order;
use crate::disassembler::listing::distances::CodeLayout;
use crate::instruction::{self, Instruction};

#[derive(Default)]
pub struct Code<'a> {
    bytes: &'a [u8],
    /// Tells apart the labels of different kernels.
    section: usize,
    /// Those that are not printed yet.
    labels: Labels,
    /// The first name of each place that has one.
    names: BTreeMap<i64, String>,
    /// The expression for each relocated word.
    relocations: BTreeMap<usize, String>,
    /// The data that the driver loads right after the code.
    pub trailing_data: &'a [u8],
    layout: CodeLayout,
    /// The instructions from whose end a distance counts.
    pc_readers: BTreeSet<usize>,
    /// The expression for each word that holds a distance.
    distances: BTreeMap<usize, String>,
    /// The directives that go ahead of the line at an offset.
    assertions: BTreeMap<usize, Vec<String>>,
    /// The offsets at which printing can be split.
    breaks: Vec<usize>,
}

/// A part of code that several kernels share.
pub struct Region<'a> {
    pub name: &'a [u8],
    pub offset: usize,
    /// `None` for data.
    pub target: Option<Target>,
}

/// To CLRX, a word of zeros is no instruction. `target` is one for its dialect.
#[inline(always)]
fn instruction_at(target: &Target, code: &[u8]) -> Option<Instruction> {
    if code.starts_with(&[0; 4]) { None } else { instruction::identify(target, code) }
}

/// The instructions of some code, without the words that are none.
pub fn instructions<'a>(target: &'a Target, code: &'a [u8]) -> impl Iterator<Item = Instruction> + 'a {
    instruction::instructions(&target.for_clrx(), code).filter_map(|(_, found)| found.filter(|it| it.words()[0] != 0))
}

/// The registers that some code writes.
pub fn usage(target: &Target, code: &[u8]) -> Usage {
    let usage = Usage::measure(&UsageCounter::new(&target.for_clrx()), target, code);
    Usage { before: Some([usage.sgprs, usage.vgprs]), ..usage }
}

impl<'a> Code<'a> {
    pub fn new(bytes: &'a [u8], section: usize) -> Self {
        Self { bytes, section, ..Self::default() }
    }

    pub fn name(&mut self, offset: usize, name: &[u8]) {
        if is_identifier(name) {
            self.names.entry(offset as i64).or_insert_with(|| identifier(name));
        }
        self.labels.add_name(offset as i64, identifier(name));
    }

    pub fn relocate(&mut self, offset: usize, symbol: &str, addend: i64, half: Half) {
        let address = if addend == 0 { symbol.to_owned() } else { format!("({symbol}{addend:+})") };
        self.relocations.insert(offset, address + if half == Half::Low { "&0xffffffff" } else { ">>32" });
    }

    /// Lists all of it as the code of one kernel.
    pub fn list(mut self, out: &mut Listing, target: &Target) {
        if out.is_exact {
            self.find_references(target, &[]);
        }
        self.find_labels(target, 0..self.bytes.len());
        self.labels.sort();
        self.print(out, target, 0..self.bytes.len());
        self.print_last_labels(out);
    }

    /// Lists it as regions, each up to the next. With `has_headers`, a kernel's code follows its HSA header.
    pub fn list_regions(mut self, out: &mut Listing, target: &Target, mut regions: Vec<Region>, has_headers: bool) {
        regions.sort_by_key(|region| region.offset);
        let size = self.bytes.len();
        let ends = regions.iter().skip(1).map(|region| region.offset).chain([size]);
        let spans: Vec<_> = regions.iter().zip(ends).collect();
        let code =
            |region: &Region, end: usize| (region.offset + if has_headers { HEADER_SIZE } else { 0 }).min(end)..end;

        let unnamed = 0..regions.first().map_or(size, |region| region.offset);
        if out.is_exact {
            self.find_references(
                target,
                &Vec::from_iter(spans.iter().map(|&(region, end)| (region, code(region, end)))),
            );
        }
        self.find_labels(target, unnamed.clone());
        for &(region, end) in &spans {
            if let Some(target) = region.target {
                self.find_labels(&target, code(region, end));
            }
            self.name(region.offset, region.name);
        }
        self.labels.sort();
        out.focus(None);
        out.line(Depth::File, ".text");
        self.print_padded(out, target, unnamed);
        let mut follows_data = false;
        for (region, end) in spans {
            out.focus(Some(region.name));
            self.print(out, target, region.offset..region.offset);
            // clrxdisasm names the later pieces of data twice, when it leaves out their bytes.
            if std::mem::replace(&mut follows_data, region.target.is_none()) && follows_data && !out.contents.data {
                self.name(region.offset, region.name);
            }
            let Some(target) = &region.target else {
                if out.contents.data {
                    out.global(".global", identifier(region.name));
                    out.bytes(Depth::Part, &self.bytes[region.offset..end]);
                }
                continue;
            };
            match code(region, end) {
                _ if !has_headers => {}
                _ if out.contents.config => out.global(".skip", HEADER_SIZE),
                code if out.contents.metadata => out.bytes(Depth::Part, &self.bytes[region.offset..code.start]),
                _ => {}
            }
            self.print_padded(out, target, code(region, end));
        }
        out.focus(None);
        self.print_last_labels(out);
    }

    /// In an exact source, the padding ahead of the next kernel is a directive, so that it follows an edit.
    fn print_padded(&mut self, out: &mut Listing, target: &Target, range: Range<usize>) {
        let is_padded = out.is_exact
            && !self.is_pinned()
            && !range.is_empty()
            && range.end < self.bytes.len()
            && range.end.is_multiple_of(HEADER_SIZE);
        if !is_padded {
            return self.print(out, target, range);
        }
        let words = self.bytes[range.clone()].as_rchunks::<4>().1.iter().rev().take(HEADER_SIZE / 4 - 1);
        let filler = words.clone().next().filter(|&&word| word == [0; 4]).map_or(CODE_PADDING, |_| 0);
        let padding = 4 * words.take_while(|&&word| u32::from_le_bytes(word) == filler).count();
        // The labels of the next kernel follow the directive, even if there is no padding.
        let end = range.end - padding;
        self.print_with_labels(out, target, range.start..end, end.min(range.end - 1));
        out.global(".balignl", format_args!("{HEADER_SIZE}, {filler:#x}"));
    }

    /// The end is pinned if anything is. Padding then has a fixed size, so that any edit moves that end.
    fn is_pinned(&self) -> bool {
        self.assertions.contains_key(&self.bytes.len())
    }

    fn print(&mut self, out: &mut Listing, target: &Target, range: Range<usize>) {
        self.print_with_labels(out, target, range.clone(), range.end);
    }

    /// Prints the labels up to `last_label` too. Long code is printed on all cores.
    fn print_with_labels(&mut self, out: &mut Listing, target: &Target, range: Range<usize>, last_label: usize) {
        let mut labels = std::mem::take(&mut self.labels);
        let mut start = range.start;
        let mut jobs = Vec::new();
        let breaks = &self.breaks[self.breaks.partition_point(|offset| *offset < range.start)..];
        for &end in breaks.iter().take_while(|offset| **offset < range.end) {
            jobs.push((std::mem::replace(&mut start, end)..end, labels.split_up_to(end as i64)));
        }
        if !jobs.is_empty() {
            let Listing { contents, is_exact, has_offsets, .. } = *out;
            let print = |(range, labels): &mut (Range<usize>, Labels), text: &mut Vec<u8>| {
                let mut part =
                    Listing { text: std::mem::take(text), contents, is_exact, has_offsets, ..Listing::default() };
                self.print_part(&mut part, target, range.clone(), labels, range.end);
                *text = part.text;
            };
            if let (Err(error), Some(stream)) =
                (print_in_order(&mut jobs, print, |text| out.append(text)), &mut out.stream)
            {
                stream.result = Err(error);
            }
        }
        self.print_part(out, target, start..range.end, &mut labels, last_label);
        self.labels = labels;
    }
}
