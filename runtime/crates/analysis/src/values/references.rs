//! The bytes that hold a distance between two locations, which an edit has to keep right.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::observations::{DataUse, DataUseKind, Displacement, Observations};
use super::state::{Address, Origin, Value};
use super::tables::Tables;
use crate::control_flow::WORD_SIZE;
use crate::{Flow, Location, Program, RangeSet};

/// Where a distance counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    pub location: Location,
    /// The instruction that ends there and reads the program counter. Code inserted after it does not move the anchor.
    pub instruction: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DistanceField {
    pub location: Location,
    /// In bytes.
    pub size: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DistanceEncoding {
    /// In a literal.
    Literal {
        low: DistanceField,
        /// The code adds this to the literal.
        bias: i32,
        /// The literals hold the distance with its sign changed.
        is_negated: bool,
        /// Absent where the high half is no literal, or `low` has all 64 bits.
        high: Option<DistanceField>,
        /// The high half is an inline constant, which suits only a value of the present sign.
        has_fixed_sign: bool,
    },
    TableEntry(DistanceField),
    /// In a way that cannot change, such as an inline constant.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// The instruction or the table entry that applies it.
    pub site: Location,
    pub from: Anchor,
    /// It lies outside its section if no section holds it.
    pub to: Location,
    pub encoding: DistanceEncoding,
}

#[derive(Clone, Debug, Default)]
pub struct References {
    /// Sorted by site. Direct branches within a section are left out.
    pub distances: Vec<Distance>,
    /// The instructions that use the program counter in a way that is not understood. Sorted.
    pub unresolved: Vec<Location>,
    /// The parts of code sections that were found to be data.
    pub data: RangeSet,
}

impl Anchor {
    fn from_label(location: Location) -> Self {
        Self { location, instruction: None }
    }
}

impl DistanceEncoding {
    pub fn get_field(&self) -> Option<DistanceField> {
        match *self {
            Self::Literal { low: field, .. } | Self::TableEntry(field) => Some(field),
            Self::Fixed => None,
        }
    }

    pub fn get_high_field(&self) -> Option<DistanceField> {
        if let Self::Literal { high, .. } = *self { high } else { None }
    }
}

struct Collector<'a> {
    program: &'a Program<'a>,
    references: References,
    data: Vec<Range<Location>>,
    /// The unreachable blocks that have been classified as possible data.
    classified: BTreeSet<usize>,
}

pub fn collect_references(program: &Program, tables: &Tables, observations: Observations) -> References {
    let Observations { displacements, high_operands, data_uses, addresses, unresolved, .. } = observations;
    let data = tables.list_ranges_in_code(&program.image);
    let references = References { distances: Vec::new(), unresolved, data: RangeSet::default() };
    let mut collector = Collector { program, references, data, classified: BTreeSet::new() };
    let forked: BTreeSet<_> =
        displacements.iter().filter(|it| it.constant.is_magnitude).map(|it| it.constant.literal).collect();
    for displacement in &displacements {
        let operands =
            high_operands.get(&displacement.site).filter(|_| !forked.contains(&displacement.constant.literal));
        collector.add_displacement(displacement, operands.map_or(&[], Vec::as_slice));
    }
    collector.add_tables(tables);
    let control_flow = &program.control_flow;
    let mut blocks = control_flow.blocks.iter().zip(&control_flow.is_reachable);
    let has_unknown_target = !data_uses.is_empty()
        && blocks.any(|(block, &is_reachable)| is_reachable && control_flow.has_unknown_target(block));
    data_uses.iter().for_each(|&data_use| collector.add_data_use(data_use, has_unknown_target));
    collector.add_unreferenced_data(&data_uses, addresses, tables);
    collector.add_stray_branches();
    collector.finish()
}

/// The data symbols among the code, and each run of unreachable blocks that is neither padding nor has an end of a path.
fn list_possible_data(program: &Program) -> Vec<Range<Location>> {
    let (blocks, is_reachable) = (&program.control_flow.blocks, &program.control_flow.is_reachable);
    let unreachable: Vec<_> = (0..blocks.len()).filter(|&index| !is_reachable[index]).collect();
    let ends_path = |&index: &usize| blocks[index].flow == Flow::End || blocks[index].is_indirect();
    let runs = unreachable.chunk_by(|index, &next| blocks[*index].end == blocks[next].start && !ends_path(index));
    let is_data =
        |run: &&[usize]| !run.iter().any(ends_path) && !run.iter().all(|&index| program.get_summary(index).is_padding);
    let runs = runs.filter(is_data).map(|run| blocks[run[0]].start..blocks[run[run.len() - 1]].end);
    runs.chain(program.image.objects.iter().cloned()).collect()
}

impl Collector<'_> {
    fn create_anchor(&self, Address { target, origin }: Address) -> Anchor {
        let control_flow = &self.program.control_flow;
        let instruction = matches!(origin, Origin::ProgramCounter | Origin::Call).then(|| {
            // Only a relative jump can be longer than one word, and that ends its block.
            let last_word = target.add_offset(-i64::from(WORD_SIZE));
            let block = control_flow.find_enclosing_block(last_word).map(|index| &control_flow.blocks[index]);
            block.filter(|it| it.end == target && it.flow != Flow::Next).map_or(last_word, |block| block.terminator)
        });
        Anchor { location: target, instruction }
    }

    fn add_displacement(&mut self, displacement: &Displacement, high_operands: &[Value]) {
        let &Displacement { site, from, to, constant, is_subtracted } = displacement;
        let create_field = |(location, size)| DistanceField { location, size };
        let high = high_operands.iter().find_map(|it| if let Value::Constant(high) = it { Some(high) } else { None });
        let is_relocated =
            constant.literal.is_some_and(|(field, _)| self.program.image.relocations.contains_key(&field));
        if high.is_some_and(|high| high.value != constant.value >> 31) && !is_relocated {
            return self.references.unresolved.push(site);
        }
        let encoding = constant.literal.map_or(DistanceEncoding::Fixed, |low| DistanceEncoding::Literal {
            low: create_field(low),
            bias: constant.bias,
            is_negated: is_subtracted,
            high: high.and_then(|high| high.literal).map(create_field),
            has_fixed_sign: high.is_some_and(|high| high.literal.is_none()),
        });
        self.references.distances.push(Distance { site, from: self.create_anchor(from), to, encoding });
    }

    fn add_tables(&mut self, tables: &Tables) {
        for (shape, entries) in &tables.entries {
            let anchor = shape.table_use.anchor.map(|anchor| self.create_anchor(anchor));
            for &(slot, to) in entries {
                let encoding = DistanceEncoding::TableEntry(DistanceField { location: slot, size: shape.entry_size });
                let from = anchor.unwrap_or(Anchor::from_label(slot));
                self.references.distances.push(Distance { site: slot, from, to, encoding });
            }
        }
    }

    fn add_data_use(&mut self, DataUse { site, address, offset, kind }: DataUse, has_unknown_target: bool) {
        let Program { image, control_flow, map, .. } = self.program;
        let start = image.displace(address.target, offset);
        let is_pc = matches!(address.origin, Origin::ProgramCounter | Origin::Call);
        let is_escape = kind == DataUseKind::Escape;
        if is_escape && !is_pc && map.get_entry(start).is_some() {
            return;
        }
        // An address that comes back from memory may have anything added before a jump uses it.
        if is_pc && offset == 0 || control_flow.is_reachable_code(start) || is_escape && has_unknown_target {
            return self.references.unresolved.push(site);
        }
        if is_pc || control_flow.is_reachable_code(address.target) || self.program.spans_code(address.target, start) {
            let from = self.create_anchor(address);
            self.references.distances.push(Distance { site, from, to: start, encoding: DistanceEncoding::Fixed });
        }
        self.protect_data(start);
    }

    /// Data to which no address leads may be reached by an index from other data, so it has to keep its distance to that.
    fn add_unreferenced_data(&mut self, data_uses: &[DataUse], addresses: Vec<Location>, tables: &Tables) {
        let program = self.program;
        let jump_tables: RangeSet = tables.list_ranges_in_code(&program.image).into_iter().collect();
        let mut bases = BTreeMap::<u32, BTreeMap<Location, Location>>::new();
        for &DataUse { site, address, offset, kind } in data_uses {
            if kind == DataUseKind::Indexed && !jump_tables.contains(address.target.add_offset(offset)) {
                bases.entry(address.target.section).or_default().insert(address.target, site);
            }
        }
        if bases.is_empty() {
            return;
        }
        let referenced: BTreeSet<_> = addresses.into_iter().collect();
        let mut unreferenced = list_possible_data(program);
        unreferenced.retain(|data| referenced.range(data.clone()).next().is_none());
        for data in unreferenced {
            // All of them are tied to the first base, and so to each other.
            let Some(section_bases) = bases.get_mut(&data.start.section) else { continue };
            let Some((first, site)) = section_bases.pop_first() else { continue };
            let others = std::mem::replace(section_bases, BTreeMap::from([(first, site)]));
            for to in others.into_keys().chain([data.start]) {
                let from = Anchor::from_label(first);
                self.references.distances.push(Distance { site, from, to, encoding: DistanceEncoding::Fixed });
            }
        }
    }

    /// Data can look like a branch, whose offset an edit would change. The unreachable blocks from `start` on are data
    /// if no path in them ends. Otherwise they may be either, so their branches have to keep their offsets.
    fn protect_data(&mut self, start: Location) {
        let control_flow = &self.program.control_flow;
        let Some(first) = control_flow.find_enclosing_block(start) else { return };
        let is_next = |&index: &usize| {
            let is_adjacent = index == first || control_flow.blocks[index - 1].end == control_flow.blocks[index].start;
            is_adjacent && !control_flow.is_reachable[index] && self.classified.insert(index)
        };
        let blocks: Vec<_> =
            (first..control_flow.blocks.len()).take_while(is_next).map(|it| &control_flow.blocks[it]).collect();
        let mut branches = blocks.iter().filter_map(|block| Some((block.terminator, block.target?)));
        if blocks.iter().any(|block| block.flow == Flow::End || block.is_indirect()) {
            for (site, to) in branches {
                self.references.distances.push(Distance {
                    site,
                    from: Anchor::from_label(site),
                    to,
                    encoding: DistanceEncoding::Fixed,
                });
            }
        } else if let Some((last, _)) = branches.next_back() {
            self.data.push(blocks[0].start..last.add_offset(WORD_SIZE.into()));
        }
    }

    /// A branch that leaves its section has no label.
    fn add_stray_branches(&mut self) {
        let Program { image, control_flow, .. } = self.program;
        self.references.data = self.data.drain(..).collect();
        for block in &control_flow.blocks {
            let site = block.terminator;
            let is_stray = block.target.is_some_and(|target| target.section != site.section || !image.contains(target));
            if is_stray && !image.relocations.contains_key(&site) && !self.references.data.contains(site) {
                self.references.unresolved.push(site);
            }
        }
    }

    /// A field that would have to hold two different distances is unresolved.
    fn finish(self) -> References {
        let References { mut distances, mut unresolved, data } = self.references;
        distances.sort_unstable();
        distances.dedup();
        let mut by_field = BTreeMap::<Location, Distance>::new();
        distances.retain(|distance| {
            let mut fields = distance.encoding.get_field().into_iter().chain(distance.encoding.get_high_field());
            let earlier = fields.find_map(|field| by_field.insert(field.location, *distance));
            let differs = |other: Distance| Distance { site: distance.site, ..other } != *distance;
            unresolved.extend(earlier.is_some_and(differs).then_some(distance.site));
            earlier.is_none()
        });
        unresolved.sort_unstable();
        unresolved.dedup();
        References { distances, unresolved, data }
    }
}
