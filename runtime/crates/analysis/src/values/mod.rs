//! Follows the addresses that derive from the program counter, through additions, copies, calls and jump tables.
//!
//! The `interpreter` is solved over the control-flow graph. One more pass notes the `observations`, from which follow
//! the jump `tables`, the `targets` of indirect jumps, and the `references` that an edit has to keep right.

mod arithmetic;
mod interpreter;
mod observations;
mod references;
mod state;
mod tables;
mod targets;

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use self::interpreter::Interpreter;
use self::observations::Observations;
pub use self::references::{Anchor, Distance, DistanceEncoding, DistanceField, References};
use self::state::State;
use crate::dataflow::{Direction, Problem, merge_with, solve};
use crate::graph::{Edge, NodeId};
use crate::usage::{SgprSet, changes_banks};
use crate::{EdgeKind, Flow, IndirectTargets, Location, Program, Relocation};

pub struct Resolution {
    /// By the location of each indirect jump or call that a root reaches.
    pub targets: BTreeMap<Location, IndirectTargets>,
    /// The jump tables in code sections.
    pub tables: Vec<Range<Location>>,
    pub references: References,
}

pub fn analyze(program: &Program) -> Resolution {
    let mut observations = observe_program(program);
    let tables = tables::resolve_tables(program, &mut observations);
    let targets = targets::resolve_targets(program, &tables, &mut observations);
    let references = references::collect_references(program, &tables, observations);
    Resolution { targets, tables: tables.list_ranges_in_code(&program.image), references }
}

fn observe_program(program: &Program) -> Observations {
    let control_flow = &program.control_flow;
    let is_always_interpreted: Vec<_> =
        (0..control_flow.blocks.len()).map(|block| creates_or_uses_address(program, block)).collect();
    let mut observations = Observations::default();
    if !is_always_interpreted.contains(&true) {
        return observations;
    }
    let mut states = vec![None; control_flow.graph.node_count()];
    control_flow.roots.iter().for_each(|&root| states[root as usize] = Some(State::default()));
    let mut problem = ValueProblem {
        program,
        is_always_interpreted,
        has_banks: changes_banks(program),
        clobbered: compute_clobbered_sgprs(program),
        returned: HashMap::default(),
    };
    solve(&control_flow.graph, &control_flow.reverse_postorder, &mut states, &mut problem);
    for (block, state) in states.into_iter().enumerate().take(control_flow.blocks.len()) {
        if let Some(mut state) = state {
            problem.interpret_block(block, &mut state, Some(&mut observations));
        }
    }
    observations
}

/// Whether a block creates an address or jumps by one, so that it is interpreted whatever the state.
fn creates_or_uses_address(program: &Program, index: usize) -> bool {
    let block = &program.control_flow.blocks[index];
    let mut relocations = program.image.relocations.range(block.start..block.end);
    block.may_read_pc
        || block.flow == Flow::Call
        || block.is_indirect()
        || relocations.any(|(_, relocation)| matches!(relocation, Relocation::Absolute(_)))
}

struct ValueProblem<'a> {
    program: &'a Program<'a>,
    is_always_interpreted: Vec<bool>,
    /// For each block that ends in a call, the SGPRs that its known callees may write.
    clobbered: Vec<SgprSet>,
    has_banks: bool,
    /// By continuation, the values that callees have returned before the flow reached its call.
    returned: HashMap<NodeId, State>,
}

impl ValueProblem<'_> {
    fn interpret_block(&self, block: usize, state: &mut State, mut observations: Option<&mut Observations>) {
        let program = self.program;
        if !self.is_always_interpreted[block] {
            if state.is_empty() {
                return;
            }
            let summary = program.get_summary(block);
            if state.iter().all(|(slot, _)| slot.to_sgpr_set() & !summary.sgprs_read != 0) {
                return state.retain(|slot| slot.to_sgpr_set() & summary.sgprs_written == 0);
            }
        }
        let basic_block = &program.control_flow.blocks[block];
        let (effects, has_banks) = (program.get_effects(basic_block), self.has_banks);
        for (site, instruction) in program.decode_block(basic_block) {
            if state.is_empty() && !self.is_always_interpreted[block] {
                break;
            }
            let (Some(instruction), observations) = (&instruction, observations.as_deref_mut()) else { continue };
            Interpreter { program, effects, has_banks, state, observations, instruction, site, block }.execute();
        }
    }
}

impl Problem for ValueProblem<'_> {
    type State = State;
    type EdgeKind = EdgeKind;
    const DIRECTION: Direction = Direction::Forward;

    fn transfer(&mut self, node: NodeId, state: &mut State) {
        if (node as usize) < self.is_always_interpreted.len() {
            self.interpret_block(node as usize, state, None);
        }
    }

    /// The registers that a callee writes reach the continuation through it. The others bypass it, so that one caller's
    /// values do not return to another.
    fn merge(&mut self, edge: Edge<EdgeKind>, incoming: &State, state: &mut Option<State>) -> bool {
        let Program { image, control_flow, .. } = self.program;
        let leaves_exit = edge.from as usize >= control_flow.blocks.len();
        let mut filtered = None;
        match edge.kind {
            EdgeKind::FallThrough | EdgeKind::Branch => {}
            // The next function may also be entered from elsewhere.
            EdgeKind::Overrun => filtered.insert(incoming.clone()).weaken_sgprs(),
            EdgeKind::Return if leaves_exit => {
                let clobbered = self.clobbered[edge.to as usize - 1];
                filtered.insert(incoming.clone()).retain(|slot| slot.to_sgpr_set() & clobbered != 0);
            }
            EdgeKind::Call | EdgeKind::Return => filtered.insert(incoming.clone()).retain(|slot| !slot.is_vector()),
            EdgeKind::CallContinuation => {
                let filtered = filtered.insert(incoming.clone());
                filtered.retain(|slot| slot.to_sgpr_set() & self.clobbered[edge.from as usize] == 0);
                if control_flow.has_unknown_target(&control_flow.blocks[edge.from as usize]) {
                    filtered.weaken_sgprs();
                }
            }
        }
        let incoming = filtered.as_ref().unwrap_or(incoming);
        let is_code = |location| image.get_section(location).is_code;
        match state {
            Some(state) => state.join(incoming, leaves_exit, is_code),
            // A continuation waits for its own call.
            None if leaves_exit => {
                self.returned.entry(edge.to).or_default().join(incoming, true, is_code);
                false
            }
            None => {
                let state = state.insert(incoming.clone());
                if let Some(returned) = self.returned.remove(&edge.to) {
                    state.join(&returned, true, is_code);
                }
                true
            }
        }
    }
}

/// The SGPRs that are written from a block on, callees included.
struct ClobberProblem;

impl Problem for ClobberProblem {
    type State = SgprSet;
    type EdgeKind = EdgeKind;
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&mut self, _: NodeId, _: &mut SgprSet) {}

    fn merge(&mut self, edge: Edge<EdgeKind>, incoming: &SgprSet, state: &mut Option<SgprSet>) -> bool {
        edge.kind != EdgeKind::Return && merge_with(state, *incoming, |own, other| own | other)
    }
}

fn compute_clobbered_sgprs(program: &Program) -> Vec<SgprSet> {
    let control_flow = &program.control_flow;
    let is_called = |block| control_flow.calls.get_procedure(block).is_some_and(|it| !it.callers.is_empty());
    let get_written = |block| is_called(block).then(|| program.get_summary(block).sgprs_written);
    let mut written: Vec<_> = (0..control_flow.blocks.len()).map(get_written).collect();
    if control_flow.graph.node_count() > written.len() {
        written.resize(control_flow.graph.node_count(), None);
        solve(&control_flow.graph, &control_flow.reverse_postorder, &mut written, &mut ClobberProblem);
    }
    let join_callees = |node: NodeId| {
        let calls = control_flow.graph.outgoing(node).iter().filter(|edge| edge.kind == EdgeKind::Call);
        calls.filter_map(|edge| written[edge.to as usize]).fold(0, |all, one| all | one)
    };
    (0..control_flow.blocks.len() as NodeId).map(join_callees).collect()
}
