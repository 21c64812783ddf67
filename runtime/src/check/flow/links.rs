//! Makes a node of each segment, and links it to those that can follow.
//!
//! Each call gets its own copy of the subroutine's nodes, so that what one caller leaves pending does not return to
//! another. A function that starts with a wait follows the compiler's convention, and is checked once, on its own.

use foldhash::HashMap;
use gcnkit_analysis::graph::{Edge, NodeId};
use gcnkit_analysis::{BasicBlock, EdgeKind, Flow, IndirectTargets};

use super::segments::Segments;
use super::{Link, Node};
use crate::check::code::{Access, Section, Steps};

const MAX_CALL_DEPTH: u8 = 16;
/// Copies of subroutines may hold this many steps, and four times those of the section.
const SPARE_STEP_COUNT: usize = 1 << 18;

/// One call of a subroutine.
#[derive(Clone, Copy)]
struct Call {
    /// The registers that hold the return address.
    link: Option<Access>,
    continuation: Option<NodeId>,
    depth: u8,
}

struct Linker<'a> {
    section: &'a Section<'a>,
    steps: &'a Steps,
    segments: &'a Segments,
    nodes: Vec<Node>,
    edges: Vec<Edge<Link>>,
    calls: Vec<Call>,
    /// By call and segment.
    copies: HashMap<(usize, u32), NodeId>,
    /// Nodes to be linked, with their call and segment.
    unlinked: Vec<(NodeId, Option<usize>, u32)>,
    spare_step_count: usize,
}

/// The nodes of the segments themselves come first, and then the copies.
pub fn link(section: &Section, steps: &Steps, segments: &Segments) -> (Vec<Node>, Vec<Edge<Link>>) {
    let mut linker = Linker {
        section,
        steps,
        segments,
        nodes: segments.list.iter().map(|segment| Node { steps: segment.steps.clone(), ..Node::default() }).collect(),
        edges: Vec::new(),
        calls: Vec::new(),
        copies: HashMap::default(),
        unlinked: (0..segments.list.len() as u32).rev().map(|segment| (segment, None, segment)).collect(),
        spare_step_count: 4 * steps.list.len() + SPARE_STEP_COUNT,
    };
    while let Some((node, call, segment)) = linker.unlinked.pop() {
        linker.link_node(node, call, segment);
    }
    (linker.nodes, linker.edges)
}

impl Linker<'_> {
    fn link_node(&mut self, node: NodeId, call: Option<usize>, segment: u32) {
        let control_flow = &self.section.program.control_flow;
        let segment = &self.segments.list[segment as usize];
        let block = &control_flow.blocks[segment.block];
        let mut continuation = None;
        let mut falls_through = false;
        let mut runs_off = !segment.ends_block || block.flow != Flow::Call && self.branches_to_data(block);
        for edge in control_flow.graph.outgoing(segment.block as NodeId).iter().filter(|_| segment.ends_block) {
            let first = self.segments.get_first(edge.to as usize);
            match edge.kind {
                EdgeKind::Overrun if self.section.starts_kernel(block.end) => {}
                EdgeKind::FallThrough | EdgeKind::Overrun => {
                    falls_through = first.is_some();
                    self.add_edge(node, call, first, Link::Flow);
                }
                EdgeKind::Branch => {
                    runs_off |= first.is_none() && self.segments.blocks.contains(&(edge.to as usize));
                    self.add_edge(node, call, first, Link::Flow);
                }
                EdgeKind::CallContinuation => continuation = self.add_edge(node, call, first, Link::Reach),
                EdgeKind::Call => self.link_call(node, call, edge.to as usize, continuation),
                EdgeKind::Return => {}
            }
        }
        if let Some(call) = call.filter(|_| segment.ends_block && block.flow == Flow::Jump && block.is_indirect()) {
            self.link_return(node, self.calls[call], block);
        }
        runs_off |= matches!(block.flow, Flow::Next | Flow::ConditionalJump) && !falls_through;
        self.nodes[node as usize].runs_off = runs_off;
    }

    fn branches_to_data(&self, block: &BasicBlock) -> bool {
        let program = self.section.program;
        let is_relocated = program.image.relocations.contains_key(&block.terminator);
        !is_relocated && block.target.is_some_and(|target| program.control_flow.find_enclosing_block(target).is_none())
    }

    /// Links a node to the one that a segment has within a call, and returns that.
    fn add_edge(&mut self, from: NodeId, call: Option<usize>, segment: Option<u32>, kind: Link) -> Option<NodeId> {
        let to = self.find_or_add_node(call, segment?);
        self.nodes[from as usize].is_truncated |= to.is_none();
        self.edges.push(Edge { from, to: to?, kind });
        to
    }

    fn find_or_add_node(&mut self, call: Option<usize>, segment: u32) -> Option<NodeId> {
        let Some(call) = call else { return Some(segment) };
        if let Some(&node) = self.copies.get(&(call, segment)) {
            return Some(node);
        }
        let (node, steps) = (self.nodes.len() as NodeId, self.segments.list[segment as usize].steps.clone());
        self.spare_step_count = self.spare_step_count.checked_sub(steps.len())?;
        self.nodes.push(Node { steps, ..Node::default() });
        self.copies.insert((call, segment), node);
        self.unlinked.push((node, Some(call), segment));
        Some(node)
    }

    fn link_call(&mut self, node: NodeId, outer: Option<usize>, callee: usize, continuation: Option<NodeId>) {
        let Some(first) = self.segments.get_first(callee) else { return };
        let start = self.section.program.control_flow.blocks[callee].start.offset as usize;
        let is_function = self.section.entry_at(start).is_some_and(|entry| entry.code == start);
        let starts_with_wait = !self.steps.waits(self.segments.list[first as usize].steps.start).is_empty();
        let is_conventional = is_function && starts_with_wait;
        let depth = outer.map_or(0, |outer| self.calls[outer].depth) + 1;
        if !is_conventional && depth <= MAX_CALL_DEPTH {
            self.calls.push(Call { link: self.find_address_registers(node, true), continuation, depth });
            if self.add_edge(node, Some(self.calls.len() - 1), Some(first), Link::Flow).is_some() {
                return;
            }
        }
        self.nodes[node as usize].is_truncated |= !is_conventional;
        self.add_edge(node, None, Some(first), Link::Reach);
    }

    fn link_return(&mut self, node: NodeId, call: Call, block: &BasicBlock) {
        let targets = self.section.program.control_flow.indirect_targets.get(&block.terminator);
        let uses_link =
            call.link.zip(self.find_address_registers(node, false)).is_some_and(|(it, own)| it.coincides(own));
        let may_return = IndirectTargets::may_return(targets);
        if may_return && (uses_link || call.depth == 1 && targets.is_some_and(|targets| targets.is_return)) {
            self.edges.extend(call.continuation.map(|to| Edge { from: node, to, kind: Link::Flow }));
        }
    }

    /// The registers by which a node's last step jumps, or those to which it writes the return address.
    fn find_address_registers(&self, node: NodeId, written: bool) -> Option<Access> {
        let accesses = self.steps.accesses(self.nodes[node as usize].steps.end - 1);
        accesses.iter().find(|access| access.written == written).copied()
    }
}
