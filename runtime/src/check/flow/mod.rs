//! The paths through a section, as a graph of steps in which each call has its own copy of the subroutine.

mod links;
mod segments;

use std::ops::Range;

use gcnkit_analysis::dataflow::{self, Direction, Problem};
use gcnkit_analysis::graph::{self, DepthFirstSearch, Edge, NodeId};
use gcnkit_analysis::{BasicBlock, Flow};

use self::segments::Segments;
use super::code::{Section, Steps};

/// Steps that run one after the other.
#[derive(Clone, Default)]
pub struct Node {
    pub steps: Range<usize>,
    /// It is followed by data or by another kernel.
    pub runs_off: bool,
    /// A path from it is not followed, because the calls are too deep or too many.
    pub is_truncated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Flow,
    /// Control gets there, but nothing is known of the way: across a call, or into a function that is checked apart.
    Reach,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The nodes that can run, each ahead of its successors except in loops.
    pub order: Vec<NodeId>,
    /// For each node, whether a kernel or function leads to it.
    pub is_entered: Vec<bool>,
    is_live: Vec<bool>,
    graph: graph::Graph<Link>,
}

impl Graph {
    pub fn new(section: &Section, steps: &Steps) -> Self {
        let segments = Segments::new(steps, section.get_blocks());
        let (nodes, edges) = links::link(section, steps, &segments);
        let graph = graph::Graph::new(nodes.len(), &edges);
        let mut search = DepthFirstSearch::new(nodes.len());
        list_entries(section, &segments).for_each(|entry| _ = search.visit(&graph, entry, |_| true));
        let is_entered = search.is_visited.clone();
        list_other_roots(section, steps, &segments).for_each(|root| _ = search.visit(&graph, root, |_| true));
        Self { nodes, is_entered, is_live: search.is_visited.clone(), order: search.into_reverse_postorder(), graph }
    }

    #[inline]
    pub fn predecessors(&self, node: usize) -> impl Iterator<Item = usize> {
        let edges = self.graph.incoming(node as NodeId).iter().filter(|edge| edge.kind == Link::Flow);
        edges.map(|edge| edge.from as usize).filter(|&from| self.is_live[from])
    }

    /// Calls `run` with each step that can run and the state ahead of it, again whenever that state has grown.
    pub fn solve<S: State>(&self, run: impl FnMut(usize, &mut S)) {
        let mut states = vec![Some(S::default()); self.nodes.len()];
        let mut problem = StepProblem { nodes: &self.nodes, run, state: std::marker::PhantomData };
        dataflow::solve(&self.graph, &self.order, &mut states, &mut problem);
    }
}

pub trait State: Clone + Default {
    /// Adds what another path brings, and tells whether any of that is new.
    fn join(&mut self, other: &Self) -> bool;
}

struct StepProblem<'a, S, Run> {
    nodes: &'a [Node],
    run: Run,
    state: std::marker::PhantomData<S>,
}

impl<S: State, Run: FnMut(usize, &mut S)> Problem for StepProblem<'_, S, Run> {
    type State = S;
    type EdgeKind = Link;
    const DIRECTION: Direction = Direction::Forward;

    #[inline]
    fn transfer(&mut self, node: NodeId, state: &mut S) {
        self.nodes[node as usize].steps.clone().for_each(|step| (self.run)(step, state));
    }

    fn merge(&mut self, edge: Edge<Link>, incoming: &S, state: &mut Option<S>) -> bool {
        edge.kind == Link::Flow && state.get_or_insert_default().join(incoming)
    }
}

fn list_entries(section: &Section, segments: &Segments) -> impl Iterator<Item = NodeId> {
    let control_flow = &section.program.control_flow;
    // Without any end, this is a fragment of a program.
    let has_end = control_flow.blocks[segments.blocks.clone()].iter().any(|block| block.flow == Flow::End);
    let start = (section.entries.is_empty() && has_end).then_some(0);
    let offsets = section.entries.iter().map(|entry| entry.code).chain(start);
    offsets.filter_map(|offset| segments.get_first(control_flow.find_node(section.locate(offset))? as usize))
}

/// Code that no entry is seen to reach may be data, unless there is a sign that it is not.
fn list_other_roots(section: &Section, steps: &Steps, segments: &Segments) -> impl Iterator<Item = NodeId> {
    let control_flow = &section.program.control_flow;
    let jumps_anywhere = |block: &BasicBlock| block.flow == Flow::Jump && control_flow.has_unknown_target(block);
    let mut follows_unknown_jump = false;
    (0..).zip(&segments.list).filter_map(move |(node, segment)| {
        let block = &control_flow.blocks[segment.block];
        let offset = steps.offset(segment.steps.start);
        let starts_block = offset == block.start.offset as usize;
        follows_unknown_jump &= starts_block && section.entry_at(offset).is_none_or(|entry| entry.code != offset);
        let is_root = follows_unknown_jump
            || starts_block && control_flow.is_reachable[segment.block]
            || section.known_starts.binary_search(&(offset as u32)).is_ok();
        follows_unknown_jump = segment.ends_block && (follows_unknown_jump || jumps_anywhere(block));
        is_root.then_some(node)
    })
}
