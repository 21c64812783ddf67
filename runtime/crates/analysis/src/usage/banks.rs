//! Finds the VGPR banks that are selected at the start of each block.

use gcnkit_instruction::VgprBanks;

use crate::dataflow::{Direction, Problem, merge_with, solve};
use crate::graph::{Edge, NodeId};
use crate::{EdgeKind, Program};

struct BankProblem<'a> {
    program: &'a Program<'a>,
}

impl Problem for BankProblem<'_> {
    type State = VgprBanks;
    type EdgeKind = EdgeKind;
    const DIRECTION: Direction = Direction::Forward;

    fn transfer(&mut self, node: NodeId, banks: &mut VgprBanks) {
        if (node as usize) < self.program.control_flow.blocks.len() {
            *banks = banks.apply(self.program.get_summary(node as usize).bank_change);
        }
    }

    fn merge(&mut self, edge: Edge<EdgeKind>, incoming: &VgprBanks, banks: &mut Option<VgprBanks>) -> bool {
        // After a known callee, the banks arrive through its return edge.
        let is_bypass = edge.kind == EdgeKind::CallContinuation
            && !self.program.control_flow.has_unknown_target(&self.program.control_flow.blocks[edge.from as usize]);
        merge_with(banks, if is_bypass { VgprBanks::default() } else { *incoming }, VgprBanks::join)
    }
}

pub fn changes_banks(program: &Program) -> bool {
    program.counters[0].effects.has_vgpr_banks() && {
        program.summarize_all_blocks();
        (0..program.control_flow.blocks.len()).any(|block| program.get_summary(block).bank_change.is_some())
    }
}

/// Sets the program's banks, and discards the summaries that were computed with other ones.
pub fn propagate_banks(program: &mut Program) {
    if !changes_banks(program) {
        return;
    }
    let control_flow = &program.control_flow;
    let mut states = vec![None; control_flow.graph.node_count()];
    control_flow.roots.iter().for_each(|&root| states[root as usize] = Some(VgprBanks::default()));
    solve(&control_flow.graph, &control_flow.reverse_postorder, &mut states, &mut BankProblem { program });

    // A block with no known predecessor is taken to continue from the one before it.
    let mut banks = VgprBanks::default();
    for (block, state) in states.into_iter().enumerate().take(program.control_flow.blocks.len()) {
        let initial = state.unwrap_or(banks);
        banks = initial.apply(program.get_summary(block).bank_change);
        program.banks.push(initial);
        if initial != VgprBanks::default() {
            program.summaries[block].take();
        }
    }
}
