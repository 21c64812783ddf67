//! The text for the distances that the program analysis finds, for both dialects and every container.
//!
//! A distance is printed as a difference of labels. Where its bytes cannot follow an edit, an assertion refuses the edit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::BString;
use gcnkit_analysis::{Anchor, Distance, DistanceEncoding, DistanceField, Flow, Location, Program, RangeSet};

use super::signed;

pub const UNRESOLVED_REASON: &str = "the target of this use of the program counter is not known";
pub const TARGET_REASON: &str = "an unknown distance may lead here";

const FIXED_MESSAGE: &str = "this distance is encoded in a way that cannot follow an edit; write it with labels";
const SIGN_MESSAGE: &str = "the sign of this distance has changed; change the constant that is added to its high half";

/// The labels at the two ends of a distance.
pub struct Labels {
    /// That of the anchor's instruction, if it has one.
    pub from: BString,
    pub to: BString,
}

#[derive(Default)]
pub struct DistanceText {
    pub fields: Vec<(DistanceField, String)>,
    /// A directive that goes ahead of the distance's site.
    pub assertion: Option<String>,
}

/// How far an anchor lies after its label.
pub fn get_anchor_offset(anchor: &Anchor) -> i64 {
    anchor.instruction.map_or(0, |instruction| anchor.location.subtract(instruction))
}

/// `value` is the present distance in bytes. With `masks_low_half`, every literal is cut to 32 bits.
pub fn format_distance(
    distance: &Distance,
    value: i64,
    Labels { from, to }: &Labels,
    masks_low_half: bool,
) -> DistanceText {
    let anchor_offset = get_anchor_offset(&distance.from);
    let format_difference = |is_negated: bool, bias: i64| match is_negated {
        true => format!("{from}-{to}{}", signed(anchor_offset - bias)),
        false => format!("{to}-{from}{}", signed(-anchor_offset - bias)),
    };
    let mut text = DistanceText::default();
    match distance.encoding {
        DistanceEncoding::Fixed => {
            text.assertion =
                Some(format_assertion(&format!("({})==({value})", format_difference(false, 0)), FIXED_MESSAGE));
        }
        DistanceEncoding::TableEntry(field) => text.fields.push((field, format_difference(false, 0))),
        DistanceEncoding::Literal { low, bias, is_negated, high, has_fixed_sign } => {
            let (difference, whole) = (format_difference(is_negated, bias.into()), format_difference(is_negated, 0));
            let is_masked = high.is_some() || masks_low_half && low.size == 4;
            text.fields.push((low, if is_masked { format!("({difference})&0xffffffff") } else { difference }));
            text.fields.extend(high.map(|high| (high, format!("({whole})>>32"))));
            let comparison = if (if is_negated { -value } else { value }) < 0 { "<" } else { ">=" };
            text.assertion = has_fixed_sign.then(|| format_assertion(&format!("({whole}){comparison}0"), SIGN_MESSAGE));
        }
    }
    text
}

pub fn format_assertion(condition: &str, message: &str) -> String {
    format!(".gcnkit_assert {condition}, \"{message}\"")
}

/// Holds the current position at an offset from the label `start`.
pub fn format_pin(start: &BString, offset: u64, reason: &str) -> String {
    let message =
        format!("this has moved, but {reason}; write that computation with labels, then remove the assertions");
    format_assertion(&format!("(.-{start})=={offset}"), &message)
}

/// The locations that must not move because of the unresolved instructions, each with the reason.
pub fn list_pins(program: &Program, unresolved: &[Location]) -> Vec<(Location, &'static str)> {
    let get_bounds = |&site| {
        let function = program.find_enclosing_function(site);
        (function.start, function.end)
    };
    let functions: BTreeSet<_> = unresolved.iter().map(get_bounds).collect();
    let targets = functions.into_iter().flat_map(|(start, end)| list_possible_targets(program, start..end));
    let mut pins: BTreeMap<_, _> = targets.map(|target| (target, TARGET_REASON)).collect();
    pins.extend(unresolved.iter().map(|&site| (site, UNRESOLVED_REASON)));
    pins.into_iter().collect()
}

/// An unknown jump may lead to any instruction of its function. Data starts where nothing falls through.
fn list_possible_targets(program: &Program, function: Range<usize>) -> Vec<Location> {
    let blocks = &program.control_flow.blocks[function];
    if blocks.iter().any(|block| block.flow != Flow::Call && program.control_flow.has_unknown_target(block)) {
        return blocks.iter().flat_map(|block| program.decode_block(block)).map(|(location, _)| location).collect();
    }
    blocks.windows(2).filter(|pair| !pair[0].flow.falls_through()).map(|pair| pair[1].start).collect()
}

/// Where the code sections have data, and where decoding has to start afresh after what may be data.
#[derive(Default)]
pub struct CodeLayout {
    data: RangeSet,
    /// Sorted. The ends of the data are among them.
    boundaries: Vec<Location>,
}

impl CodeLayout {
    pub fn new(program: &Program) -> Self {
        let (blocks, is_reachable) = (&program.control_flow.blocks, &program.control_flow.is_reachable);
        let data = program.references.data.clone();
        let follows_unreachable = (1..blocks.len()).filter(|&index| is_reachable[index] && !is_reachable[index - 1]);
        let mut boundaries: Vec<_> = follows_unreachable.map(|index| blocks[index].start).collect();
        boundaries.extend(data.iter().flat_map(|range| [range.start, range.end]));
        boundaries.sort_unstable();
        boundaries.dedup();
        Self { data, boundaries }
    }

    /// Divides a range of a section into parts, each with whether it is data.
    pub fn divide(&self, section: usize, range: Range<u64>) -> Vec<(Range<u64>, bool)> {
        let [start, end] = [range.start, range.end].map(|offset| Location::new(section, offset));
        let later = &self.boundaries[self.boundaries.partition_point(|&boundary| boundary <= start)..];
        let ends = later.iter().take_while(|&&boundary| boundary < end).map(|boundary| u64::from(boundary.offset));
        let mut part_start = range.start;
        let create_part = |part_end| {
            let is_data = self.data.contains(Location::new(section, part_start));
            (std::mem::replace(&mut part_start, part_end)..part_end, is_data)
        };
        ends.chain([range.end]).map(create_part).collect()
    }
}
