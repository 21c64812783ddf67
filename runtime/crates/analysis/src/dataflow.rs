//! The worklist solver for forward and backward dataflow problems.
//!
//! It always runs to the fixed point. A problem terminates because its `merge` can change a state only a finite number
//! of times, so a problem over an unbounded domain widens there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::{Edge, Graph, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub trait Problem {
    type State: Clone + Default;
    type EdgeKind: Copy;
    const DIRECTION: Direction;

    /// Turns the state in which the flow enters a node into the one in which it leaves.
    fn transfer(&mut self, node: NodeId, state: &mut Self::State);

    /// Adds the state that an edge carries to that of the node which it reaches. Returns whether that changed.
    fn merge(&mut self, edge: Edge<Self::EdgeKind>, incoming: &Self::State, state: &mut Option<Self::State>) -> bool;
}

/// Solves a problem on the nodes of `reverse_postorder`.
///
/// `states` has the state in which the flow enters each node, or `None` where it has not arrived. The caller sets those
/// of the start nodes.
pub fn solve<P: Problem>(
    graph: &Graph<P::EdgeKind>,
    reverse_postorder: &[NodeId],
    states: &mut [Option<P::State>],
    problem: &mut P,
) {
    let is_forward = P::DIRECTION == Direction::Forward;
    let count = reverse_postorder.len();
    let get_node = |rank: usize| reverse_postorder[if is_forward { rank } else { count - 1 - rank }];
    let mut ranks = vec![None; graph.node_count()];
    (0..count).for_each(|rank| ranks[get_node(rank) as usize] = Some(rank as u32));

    // Each sweep takes nodes by rank. The first takes all, and the later ones those whose state has changed.
    let mut first_sweep = (0..count as u32).map(|rank| (0u32, rank));
    let mut worklist = BinaryHeap::new();
    let mut is_queued = vec![true; count];
    let mut state = P::State::default();
    while let Some((sweep, rank)) = first_sweep.next().or_else(|| worklist.pop().map(|Reverse(item)| item)) {
        is_queued[rank as usize] = false;
        let node = get_node(rank as usize);
        let Some(initial) = &states[node as usize] else { continue };
        state.clone_from(initial);
        problem.transfer(node, &mut state);
        for &edge in if is_forward { graph.outgoing(node) } else { graph.incoming(node) } {
            let next = if is_forward { edge.to } else { edge.from } as usize;
            if let Some(next_rank) = ranks[next]
                && problem.merge(edge, &state, &mut states[next])
                && !std::mem::replace(&mut is_queued[next_rank as usize], true)
            {
                worklist.push(Reverse((sweep + u32::from(next_rank <= rank), next_rank)));
            }
        }
    }
}

/// Merges for a state whose join is one operation.
pub fn merge_with<State: Copy + PartialEq>(
    state: &mut Option<State>,
    incoming: State,
    join: impl FnOnce(State, State) -> State,
) -> bool {
    let joined = Some(state.map_or(incoming, |existing| join(existing, incoming)));
    std::mem::replace(state, joined) != joined
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::DepthFirstSearch;

    /// The highest node from which the flow arrives.
    struct HighestNode<const IS_FORWARD: bool>;

    impl<const IS_FORWARD: bool> Problem for HighestNode<IS_FORWARD> {
        type State = NodeId;
        type EdgeKind = ();
        const DIRECTION: Direction = if IS_FORWARD { Direction::Forward } else { Direction::Backward };

        fn transfer(&mut self, node: NodeId, state: &mut NodeId) {
            *state = node.max(*state);
        }

        fn merge(&mut self, _: Edge<()>, incoming: &NodeId, state: &mut Option<NodeId>) -> bool {
            merge_with(state, *incoming, NodeId::max)
        }
    }

    #[test]
    fn a_fact_crosses_any_number_of_back_edges_in_both_directions() {
        let pairs = (1..1000).flat_map(|node| [(node - 1, node), (node, node - 1)]);
        let edges: Vec<_> = pairs.map(|(from, to)| Edge { from, to, kind: () }).collect();
        let graph = Graph::new(1000, &edges);
        let mut search = DepthFirstSearch::new(1000);
        search.visit(&graph, 0, |()| true);
        let order = search.into_reverse_postorder();

        let mut states = [vec![Some(0); 1000], vec![Some(0); 1000]];
        solve(&graph, &order, &mut states[0], &mut HighestNode::<true>);
        solve(&graph, &order, &mut states[1], &mut HighestNode::<false>);
        assert_eq!(states, [vec![Some(999); 1000], vec![Some(999); 1000]]);
    }
}
