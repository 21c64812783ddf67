//! Finds paths that run off the end of the code, and those that were not followed to their end.

use crate::check::code::{StepKind, Steps};
use crate::check::fault::{Fault, Problem};
use crate::check::flow::Graph;

pub fn check(steps: &Steps, graph: &Graph) -> impl Iterator<Item = Fault> {
    let live_nodes = || graph.order.iter().map(|&node| node as usize);
    let open = live_nodes().filter(|&node| graph.nodes[node].runs_off && graph.is_entered[node]);
    let truncated = live_nodes().filter(|&node| graph.nodes[node].is_truncated);
    let create_faults = |nodes: &mut dyn Iterator<Item = usize>, problem| {
        let mut offsets: Vec<_> = nodes.map(|node| steps.offset(find_last_instruction(steps, graph, node))).collect();
        offsets.sort_unstable();
        offsets.dedup();
        offsets.into_iter().map(move |offset| Fault { offset, cause: None, problem })
    };
    create_faults(&mut { open }, Problem::OpenEnd).chain(create_faults(&mut { truncated }, Problem::CallLimit).take(1))
}

/// The last instruction ahead of any padding. If the node is all padding, that may be the one that leads into it.
fn find_last_instruction(steps: &Steps, graph: &Graph, node: usize) -> usize {
    let range = graph.nodes[node].steps.clone();
    let own = range.clone().rev().find(|&step| steps.class(step).kind != StepKind::Idle);
    let follows_predecessor = graph.predecessors(node).any(|earlier| graph.nodes[earlier].steps.end == range.start);
    own.unwrap_or(range.start - usize::from(follows_predecessor))
}
