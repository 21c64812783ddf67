//! Groups blocks into procedures, and connects each procedure's returns with its callers.
//!
//! A procedure is a set of blocks that branches connect, so it needs no symbol.

use std::collections::BTreeMap;

use super::{BasicBlock, EdgeKind, Flow, IndirectTargets};
use crate::Location;
use crate::graph::{Edge, Graph, NodeId};
use crate::usage::{BlockSummary, SgprSet};

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    /// The blocks that call it.
    pub callers: Vec<NodeId>,
    /// The registers in which its callers pass the return address.
    pub link_registers: SgprSet,
    /// The registers that it reads other than by a jump. Empty unless it has callers.
    pub sgprs_read: SgprSet,
    pub has_kernel: bool,
    /// It calls, or jumps through a register.
    pub has_computed_flow: bool,
}

pub struct CallGraph {
    procedures: Vec<Procedure>,
    /// For each block, the index of its procedure. `None` for a block that no root reaches.
    procedure_indices: Vec<Option<u32>>,
}

impl CallGraph {
    pub fn new(
        blocks: &[BasicBlock],
        get_summary: &dyn Fn(usize) -> BlockSummary,
        graph: &Graph<EdgeKind>,
        is_visited: &[bool],
        kernels: &[NodeId],
    ) -> Self {
        let mut calls = Self { procedures: Vec::new(), procedure_indices: vec![None; blocks.len()] };
        for node in (0..blocks.len()).filter(|&node| is_visited[node]) {
            if calls.procedure_indices[node].is_none() {
                calls.add_procedure(node as NodeId, graph, is_visited);
            }
            let Some(index) = calls.procedure_indices[node] else { continue };
            let procedure = &mut calls.procedures[index as usize];
            procedure.has_computed_flow |= blocks[node].flow == Flow::Call || blocks[node].is_indirect();
            for edge in graph.incoming(node as NodeId).iter().filter(|edge| edge.kind == EdgeKind::Call) {
                procedure.callers.push(edge.from);
                procedure.link_registers |= get_summary(edge.from as usize).link_registers;
            }
        }
        for (node, index) in calls.procedure_indices.iter().enumerate() {
            let procedure = index.map(|index| &mut calls.procedures[index as usize]);
            if let Some(procedure) = procedure.filter(|procedure| !procedure.callers.is_empty()) {
                procedure.sgprs_read |= get_summary(node).sgprs_read;
            }
        }
        for index in kernels.iter().filter_map(|&kernel| calls.procedure_indices[kernel as usize]) {
            calls.procedures[index as usize].has_kernel = true;
        }
        calls
    }

    fn add_procedure(&mut self, start: NodeId, graph: &Graph<EdgeKind>, is_visited: &[bool]) {
        let index = self.procedures.len() as u32;
        self.procedures.push(Procedure::default());
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if is_visited[node as usize] && self.procedure_indices[node as usize].replace(index).is_none() {
                let edges = graph.outgoing(node).iter().chain(graph.incoming(node));
                let local_edges = edges.filter(|edge| edge.kind != EdgeKind::Call);
                pending.extend(local_edges.map(|edge| if edge.from == node { edge.to } else { edge.from }));
            }
        }
    }

    pub fn get_procedure(&self, block: usize) -> Option<&Procedure> {
        self.procedure_indices[block].map(|index| &self.procedures[index as usize])
    }

    /// Gives each procedure that is called an exit node, and returns their number.
    pub fn add_return_edges(
        &self,
        blocks: &[BasicBlock],
        graph: &Graph<EdgeKind>,
        indirect_targets: &BTreeMap<Location, IndirectTargets>,
        edges: &mut Vec<Edge<EdgeKind>>,
    ) -> usize {
        let mut exits = vec![None; self.procedures.len()];
        let called = self.procedures.iter().zip(&mut exits).filter(|(procedure, _)| !procedure.callers.is_empty());
        for (from, (procedure, exit)) in (blocks.len() as NodeId..).zip(called) {
            *exit = Some(from);
            let outgoing = procedure.callers.iter().filter_map(|&caller| graph.outgoing(caller).first());
            let continuations = outgoing.filter(|edge| edge.kind == EdgeKind::CallContinuation);
            edges.extend(continuations.map(|edge| Edge { from, to: edge.to, kind: EdgeKind::Return }));
        }
        for (from, block) in (0..).zip(blocks).filter(|(_, block)| block.is_indirect() && block.flow == Flow::Jump) {
            let may_return = IndirectTargets::may_return(indirect_targets.get(&block.terminator));
            let exit = self.procedure_indices[from as usize].and_then(|index| exits[index as usize]);
            edges.extend(exit.filter(|_| may_return).map(|to| Edge { from, to, kind: EdgeKind::Return }));
        }
        exits.iter().flatten().count()
    }
}
