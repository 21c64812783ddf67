//! The control-flow graph of a whole image, with the edges of calls and returns.

mod blocks;
mod call_graph;
mod code_map;

use std::collections::BTreeMap;

pub use self::blocks::{BasicBlock, Flow};
pub(crate) use self::blocks::{WORD_SIZE, find_blocks};
pub(crate) use self::call_graph::CallGraph;
pub(crate) use self::code_map::CodeMap;
use crate::Location;
use crate::graph::{DepthFirstSearch, Edge, Graph, NodeId};
use crate::usage::BlockSummary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    FallThrough,
    Branch,
    /// Falling through into the next kernel or function, which compiled code does only after unreachable code.
    Overrun,
    Call,
    /// From a call to the instruction after it.
    CallContinuation,
    /// From a block that may return to the exit node of its procedure, and from there to each continuation.
    Return,
}

/// Where a jump or a call through a register leads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndirectTargets {
    /// Sorted.
    pub locations: Vec<Location>,
    pub is_return: bool,
    /// There may be other targets.
    pub is_incomplete: bool,
}

impl IndirectTargets {
    /// `targets` is `None` for a jump that has not been resolved.
    pub fn may_return(targets: Option<&Self>) -> bool {
        targets.is_none_or(|targets| targets.is_return || targets.is_incomplete)
    }
}

pub struct ControlFlowGraph {
    /// The first nodes of the graph, in the order of their locations. The exit nodes of procedures follow them.
    pub blocks: Vec<BasicBlock>,
    pub graph: Graph<EdgeKind>,
    /// By the location of the instruction.
    pub indirect_targets: BTreeMap<Location, IndirectTargets>,
    /// For each block, whether an entry point reaches it.
    pub is_reachable: Vec<bool>,
    /// The nodes at which an analysis starts: the entry points, and the unreachable blocks that read the program counter.
    pub(crate) roots: Vec<NodeId>,
    /// Of the nodes that the roots reach.
    pub(crate) reverse_postorder: Vec<NodeId>,
    pub(crate) calls: CallGraph,
}

impl ControlFlowGraph {
    pub(crate) fn new(
        map: &CodeMap,
        blocks: Vec<BasicBlock>,
        get_summary: impl Fn(usize, &BasicBlock) -> BlockSummary,
        indirect_targets: BTreeMap<Location, IndirectTargets>,
    ) -> Self {
        let get_summary = &|index: usize| get_summary(index, &blocks[index]);
        let mut edges = create_edges(map, &blocks, get_summary, &indirect_targets);
        let mut graph = Graph::new(blocks.len(), &edges);

        let mut search = DepthFirstSearch::new(blocks.len());
        let (kernels, functions): (Vec<_>, Vec<_>) = map.entries.iter().partition(|entry| entry.is_kernel);
        let kernels: Vec<_> =
            kernels.into_iter().filter_map(|it: &code_map::Entry| find_node(&blocks, it.location)).collect();
        kernels.iter().for_each(|&kernel| _ = search.visit(&graph, kernel, |_| true));
        let mut roots = kernels.clone();
        let others = functions.into_iter().map(|entry| entry.location).chain(map.roots.iter().copied());
        roots.extend(
            others.filter_map(|it| find_node(&blocks, it)).filter(|&node| search.visit(&graph, node, |_| true)),
        );
        let is_reachable = search.is_visited.clone();
        let pc_readers = (0..blocks.len() as NodeId).filter(|&node| blocks[node as usize].may_read_pc);
        roots.extend(pc_readers.filter(|&node| search.visit(&graph, node, |_| true)));

        let calls = CallGraph::new(&blocks, get_summary, &graph, &search.is_visited, &kernels);
        let exit_count = calls.add_return_edges(&blocks, &graph, &indirect_targets, &mut edges);
        if exit_count > 0 {
            graph = Graph::new(blocks.len() + exit_count, &edges);
            search = DepthFirstSearch::new(graph.node_count());
            roots.iter().for_each(|&root| _ = search.visit(&graph, root, |_| true));
        }
        let reverse_postorder = search.into_reverse_postorder();
        Self { blocks, graph, indirect_targets, is_reachable, roots, reverse_postorder, calls }
    }

    /// The block that starts at a location.
    pub fn find_node(&self, location: Location) -> Option<NodeId> {
        find_node(&self.blocks, location)
    }

    /// The index of the block that holds a location.
    pub fn find_enclosing_block(&self, location: Location) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.end <= location);
        self.blocks.get(index).filter(|block| block.start <= location).map(|_| index)
    }

    pub fn is_reachable_code(&self, location: Location) -> bool {
        self.find_enclosing_block(location).is_some_and(|index| self.is_reachable[index])
    }

    /// Whether reachable code starts between two locations of one section.
    pub(crate) fn has_code_between(&self, from: Location, to: Location) -> bool {
        let count_before = |location| self.blocks.partition_point(|block| block.start < location);
        from.section == to.section
            && self.is_reachable[count_before(from.min(to))..count_before(from.max(to))].contains(&true)
    }

    /// Whether the terminator of a block may lead to code that the graph lacks. A return does not.
    pub fn has_unknown_target(&self, block: &BasicBlock) -> bool {
        match block.target {
            Some(target) => self.find_node(target).is_none(),
            None if block.is_indirect() => self.indirect_targets.get(&block.terminator).is_none_or(|targets| {
                targets.is_incomplete || targets.locations.iter().any(|&target| self.find_node(target).is_none())
            }),
            None => false,
        }
    }
}

fn find_node(blocks: &[BasicBlock], location: Location) -> Option<NodeId> {
    blocks.binary_search_by_key(&location, |block| block.start).ok().map(|index| index as NodeId)
}

fn create_edges(
    map: &CodeMap,
    blocks: &[BasicBlock],
    get_summary: &dyn Fn(usize) -> BlockSummary,
    indirect_targets: &BTreeMap<Location, IndirectTargets>,
) -> Vec<Edge<EdgeKind>> {
    let mut edges = Vec::with_capacity(2 * blocks.len());
    for (from, block) in (0..).zip(blocks) {
        let fall_through = classify_fall_through(map, blocks, get_summary, from as usize);
        edges.extend(fall_through.map(|kind| Edge { from, to: from + 1, kind }));
        let indirect = block.is_indirect().then(|| indirect_targets.get(&block.terminator)).flatten();
        let targets = block.target.iter().chain(indirect.into_iter().flat_map(|targets| &targets.locations));
        let kind = if block.flow == Flow::Call { EdgeKind::Call } else { EdgeKind::Branch };
        edges.extend(targets.filter_map(|&target| find_node(blocks, target)).map(|to| Edge { from, to, kind }));
    }
    edges
}

fn classify_fall_through(
    map: &CodeMap,
    blocks: &[BasicBlock],
    get_summary: &dyn Fn(usize) -> BlockSummary,
    index: usize,
) -> Option<EdgeKind> {
    let block = &blocks[index];
    let next = blocks.get(index + 1).filter(|next| next.start == block.end && block.flow.falls_through())?;
    let is_entry = |location| map.get_entry(location).is_some();
    // A call or a trap with only padding between it and the next function is not expected to return.
    let ends_function = || {
        let has_successor =
            blocks.get(index + 2).is_some_and(|after| after.start == next.end && !is_entry(after.start));
        is_entry(next.start) || !has_successor && get_summary(index + 1).is_padding
    };
    match block.flow {
        Flow::Call | Flow::Trap if ends_function() => Some(EdgeKind::Overrun),
        Flow::Call => Some(EdgeKind::CallContinuation),
        _ if is_entry(next.start) => Some(EdgeKind::Overrun),
        _ => Some(EdgeKind::FallThrough),
    }
}
