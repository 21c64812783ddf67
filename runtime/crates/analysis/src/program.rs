//! The program: an image with its control flow and its references resolved.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use gcnkit_instruction::{Instruction, RegisterEffects, VgprBanks, identify};
use gcnkit_isa::Target;

use crate::control_flow::{CodeMap, WORD_SIZE, find_blocks};
use crate::usage::{KernelUsage, SummaryCache, UsageCounter, propagate_banks, summarize_block};
use crate::{BasicBlock, ControlFlowGraph, Image, IndirectTargets, Location, References, usage, values};

/// A round resolves the jumps whose addresses pass only through jumps that are resolved already. Real code needs four
/// at most. Past this limit every indirect jump counts as unresolved.
const MAX_ROUND_COUNT: usize = 32;

/// Instructions are decoded when they are asked for, which is quicker than storing them.
pub struct Program<'a> {
    pub image: Image<'a>,
    pub control_flow: ControlFlowGraph,
    pub references: References,
    pub(crate) map: CodeMap,
    pub(crate) summaries: SummaryCache,
    /// For each wave size.
    pub(crate) counters: [UsageCounter; 2],
    /// At the start of each block. Empty if the code never selects any.
    pub(crate) banks: Vec<VgprBanks>,
}

impl<'a> Program<'a> {
    pub fn new(image: Image<'a>) -> Self {
        let map = CodeMap::new(&image, &[]);
        let counters = [false, true].map(|wave32| UsageCounter::new(&map.get_target(wave32)));
        let blocks = find_blocks(&image, &map, std::iter::empty());
        let summaries = vec![OnceLock::new(); blocks.len()];
        let control_flow = create_control_flow((&image, &map, &counters), blocks, &summaries, BTreeMap::new());
        let references = References::default();
        let mut program = Self { image, control_flow, references, map, summaries, counters, banks: Vec::new() };
        if !program.image.kernels.is_empty() {
            // Register usage needs them all, and the value analysis would compute its share on one core.
            program.summarize_all_blocks();
        }
        program.resolve_indirect_flow();
        propagate_banks(&mut program);
        program
    }

    fn resolve_indirect_flow(&mut self) {
        for _ in 0..MAX_ROUND_COUNT {
            let resolution = values::analyze(self);
            let known = &self.control_flow.indirect_targets;
            let adds_edges = |(site, targets): (&Location, &IndirectTargets)| {
                targets.locations != known.get(site).map_or(&[][..], |known| &known.locations)
            };
            let is_stable = !resolution.targets.iter().any(adds_edges);
            self.references = resolution.references;
            if is_stable {
                self.control_flow.indirect_targets = resolution.targets;
                return;
            }
            self.map = CodeMap::new(&self.image, &resolution.tables);
            let targets = resolution.targets.values().flat_map(|targets| targets.locations.iter().copied());
            let blocks = find_blocks(&self.image, &self.map, targets);
            let find_unchanged = |block: &BasicBlock| {
                let node = self.control_flow.find_node(block.start)? as usize;
                (self.control_flow.blocks[node].end == block.end).then(|| self.summaries[node].clone())
            };
            self.summaries = blocks.iter().map(|block| find_unchanged(block).unwrap_or_default()).collect();
            let context = (&self.image, &self.map, &self.counters);
            self.control_flow = create_control_flow(context, blocks, &self.summaries, resolution.targets);
        }
        for (&site, targets) in &mut self.control_flow.indirect_targets {
            targets.is_incomplete = true;
            self.references.unresolved.push(site);
        }
    }

    /// The target with which a block is decoded.
    #[inline]
    pub fn get_target(&self, block: &BasicBlock) -> Target {
        self.map.get_target(block.wave32)
    }

    #[inline]
    pub fn get_effects(&self, block: &BasicBlock) -> &RegisterEffects {
        &self.counters[usize::from(block.wave32)].effects
    }

    /// Whether a distance between two locations changes with the size of some code.
    pub(crate) fn spans_code(&self, from: Location, to: Location) -> bool {
        self.image.contains(to) && self.control_flow.has_code_between(from, to)
    }

    /// The instructions of a block, with `None` for each word that starts no instruction.
    #[inline]
    pub fn decode_block(&self, block: &BasicBlock) -> impl Iterator<Item = (Location, Option<Instruction>)> + use<'a> {
        decode_block(&self.image, &self.map, block)
    }

    /// The VGPR banks at the start of a block. Where paths disagree, they are the highest.
    pub fn get_banks(&self, block: usize) -> VgprBanks {
        self.banks.get(block).copied().unwrap_or_default()
    }

    /// The usage of each of the image's kernels, in their order.
    pub fn compute_register_usage(&self) -> Vec<KernelUsage> {
        usage::compute_kernel_usage(self)
    }

    /// The blocks from the start of the kernel or function that holds a location up to the next one, by index.
    pub fn find_enclosing_function(&self, location: Location) -> std::ops::Range<usize> {
        let entries = &self.map.entries;
        let next = entries.get(entries.partition_point(|entry| entry.location <= location));
        let section_end = Location { offset: u32::MAX, ..location };
        let end = next.map_or(section_end, |next| next.location.min(section_end));
        let start = self.map.find_enclosing_entry(location).map(|index| entries[index].location);
        let count_before = |limit: Location| self.control_flow.blocks.partition_point(|block| block.start < limit);
        count_before(start.unwrap_or(Location { offset: 0, ..location }))..count_before(end)
    }
}

fn create_control_flow(
    (image, map, counters): (&Image, &CodeMap, &[UsageCounter; 2]),
    blocks: Vec<BasicBlock>,
    summaries: &SummaryCache,
    indirect_targets: BTreeMap<Location, IndirectTargets>,
) -> ControlFlowGraph {
    let get_summary = |index: usize, block: &BasicBlock| {
        *summaries[index].get_or_init(|| summarize_block(image, map, counters, block, VgprBanks::default()))
    };
    ControlFlowGraph::new(map, blocks, get_summary, indirect_targets)
}

#[inline]
pub(crate) fn decode_block<'a>(
    image: &Image<'a>,
    map: &CodeMap,
    block: &BasicBlock,
) -> impl Iterator<Item = (Location, Option<Instruction>)> + use<'a> {
    let target = map.get_target(block.wave32);
    let (mut code, mut next) = (block.get_bytes(image), block.start);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let instruction = identify(&target, Some(code).filter(|code| !code.is_empty())?);
            let size = instruction.map_or(WORD_SIZE as usize, |instruction| instruction.size()).min(code.len());
            code = &code[size..];
            let location = next;
            next.offset += size as u32;
            Some((location, instruction))
        },
    )
}
