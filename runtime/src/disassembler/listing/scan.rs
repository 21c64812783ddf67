//! The first pass over code: finds branch targets, padding, and the places where printing can be split.

use std::ops::Range;

use super::{Content, Span};
use crate::Target;
use crate::disassembler::cores::{JOB_SIZE, scan_in_parts};
use crate::instruction::{Group, Instruction, identify, next_landmark};

/// A shorter run of padding words is left as instructions, unless it is there to align what follows.
const SHORTEST_FILL: u64 = 8 * 4;

#[derive(Debug, Default)]
pub struct Findings {
    /// Code and padding.
    pub spans: Vec<Span>,
    pub branch_targets: Vec<u64>,
}

/// Where a branch leads, if that is within its section.
#[inline(always)]
pub(super) fn branch_target(instruction: &Instruction, offset: u64, section_size: u64) -> Option<u64> {
    offset.checked_add_signed(instruction.branch_distance()?).filter(|&target| target <= section_size)
}

/// Scans `range` of a section. With `alignment`, any padding that ends the range serves to reach a multiple of it.
pub fn scan(target: &Target, section: &[u8], range: Range<u64>, alignment: Option<u64>) -> Findings {
    let scanner =
        Scanner { target, code: &section[..range.end as usize], section_size: section.len() as u64, alignment };
    let mut findings = Findings::default();
    scan_in_parts(range, |part| scanner.scan(part)).into_iter().for_each(|(found, _)| findings.append(found));
    findings
}

struct Scanner<'a> {
    target: &'a Target,
    /// The section, up to the end of what is scanned.
    code: &'a [u8],
    section_size: u64,
    alignment: Option<u64>,
}

impl Scanner<'_> {
    /// Scans the instructions that start within `part`, and returns where the last one ends.
    fn scan(&self, part: Range<u64>) -> (Findings, u64) {
        let mut findings = Findings::default();
        let (mut start, mut at, end) = (part.start, part.start, self.code.len() as u64);
        let code =
            |range: Range<u64>| (!range.is_empty()).then_some(Span { range, content: Content::Code(*self.target) });
        loop {
            at = next_landmark(self.target, self.code, at as usize, part.end as usize) as u64;
            if at >= part.end {
                break;
            }
            let rest = &self.code[at as usize..];
            let instruction = identify(self.target, rest);
            if let Some((word, run)) = padding(rest, instruction.as_ref()) {
                let alignment = self.alignment.filter(|_| at + run == end);
                if run >= SHORTEST_FILL || alignment.is_some() {
                    findings.spans.extend(code(start..at));
                    findings.spans.push(Span { range: at..at + run, content: Content::Padding { word, alignment } });
                    start = at + run;
                }
                at += run;
            } else if let Some(instruction) = &instruction {
                findings.branch_targets.extend(branch_target(instruction, at, self.section_size));
                at += instruction.size() as u64;
            } else {
                at = end.min(at + 4);
            }
        }
        findings.spans.extend(code(start..at));
        (findings, at)
    }
}

/// If `code` starts with a word that pads, that word and for how many bytes it repeats.
#[inline(always)]
fn padding(code: &[u8], instruction: Option<&Instruction>) -> Option<(u32, u64)> {
    let first = code.first_chunk::<4>()?;
    let word = u32::from_le_bytes(*first);
    let pads = word as u16 == 0 && (word == 0 || instruction.is_some_and(|it| it.is_in(Group::PADS)));
    let repeats = || code.as_chunks().0.iter().take(JOB_SIZE as usize / 4).take_while(|other| *other == first).count();
    pads.then(|| (word, 4 * repeats() as u64))
}

impl Findings {
    pub fn append(&mut self, later: Self) {
        self.spans.extend(later.spans);
        self.branch_targets.extend(later.branch_targets);
    }
}
