//! The usage of all that each kernel can execute, as one backward dataflow problem for the whole image.

use gcnkit_isa::Feature;
use xxhash_rust::xxh64::xxh64;

use super::{RegisterUsage, UncertaintyKind};
use crate::dataflow::{Direction, Problem, merge_with, solve};
use crate::graph::{Edge, NodeId};
use crate::{EdgeKind, Flow, KernelEntry, Location, Program};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelUsage {
    /// Of the reachable code from its entry up to the next kernel or function.
    pub own: RegisterUsage,
    /// Of all code to which its branches and calls are known to lead.
    pub reachable: RegisterUsage,
    /// Also of the code into which it may fall through, and of that to which an unknown jump or call may lead: the rest
    /// of the kernel, and every function.
    pub possible: RegisterUsage,
    /// A hash of the register counts of each function in `possible`, which changes if one of them does.
    pub possible_checksum: u32,
    pub has_unknown_target: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Reached {
    reachable: RegisterUsage,
    /// Also through an overrun into the next kernel or function.
    possible: RegisterUsage,
    has_unknown_target: bool,
}

impl Reached {
    fn join(self, other: Self) -> Self {
        Self {
            reachable: self.reachable.join(other.reachable),
            possible: self.possible.join(other.possible),
            has_unknown_target: self.has_unknown_target || other.has_unknown_target,
        }
    }
}

struct UsageProblem;

impl Problem for UsageProblem {
    type State = Reached;
    type EdgeKind = EdgeKind;
    const DIRECTION: Direction = Direction::Backward;

    /// Each state starts with the usage of its own block.
    fn transfer(&mut self, _: NodeId, _: &mut Reached) {}

    fn merge(&mut self, edge: Edge<EdgeKind>, incoming: &Reached, state: &mut Option<Reached>) -> bool {
        match edge.kind {
            EdgeKind::Return => false,
            EdgeKind::Overrun => {
                merge_with(state, Reached { reachable: RegisterUsage::default(), ..*incoming }, Reached::join)
            }
            _ => merge_with(state, *incoming, Reached::join),
        }
    }
}

pub fn compute_kernel_usage(program: &Program) -> Vec<KernelUsage> {
    if program.image.kernels.is_empty() {
        return Vec::new();
    }
    program.summarize_all_blocks();
    let control_flow = &program.control_flow;
    let mut states: Vec<_> = (0..control_flow.blocks.len()).map(|block| Some(get_own_usage(program, block))).collect();
    states.resize(control_flow.graph.node_count(), None);
    solve(&control_flow.graph, &control_flow.reverse_postorder, &mut states, &mut UsageProblem);

    let functions = std::cell::LazyCell::new(|| join_all_functions(program));
    let compute = |kernel: &KernelEntry| {
        let entries = [Some(kernel.location), kernel.preload_entry].into_iter().flatten();
        let reached = entries.filter_map(|entry| states[control_flow.find_node(entry)? as usize]);
        // The hardware writes the mask of a replay, whether or not the code names it.
        let initial =
            RegisterUsage { uses_xnack_mask: program.image.target.xnack == Feature::On, ..Default::default() };
        let initial = Reached { reachable: initial, possible: initial, has_unknown_target: false };
        let Reached { reachable, mut possible, has_unknown_target } = reached.fold(initial, Reached::join);
        let own = join_function_usage(program, kernel.location, |block| control_flow.is_reachable[block]);
        let mut possible_checksum = 0;
        if has_unknown_target {
            let whole_kernel = join_function_usage(program, kernel.location, |_| true);
            possible = possible.join(whole_kernel).join(functions.usage);
            possible_checksum = extend_checksum(functions.checksum, &whole_kernel);
        }
        possible_checksum = extend_checksum(possible_checksum, &possible);
        KernelUsage { own, reachable, possible, possible_checksum, has_unknown_target }
    };
    program.image.kernels.iter().map(compute).collect()
}

fn get_own_usage(program: &Program, index: usize) -> Reached {
    let block = &program.control_flow.blocks[index];
    let mut usage = program.get_summary(index).usage;
    let has_unknown_target = program.control_flow.has_unknown_target(block);
    if has_unknown_target {
        let kind = if block.flow == Flow::Call { UncertaintyKind::UnknownCall } else { UncertaintyKind::UnknownJump };
        usage = usage.join(RegisterUsage::from_uncertainty(block.terminator, kind));
    }
    Reached { reachable: usage, possible: usage, has_unknown_target }
}

/// The usage of the selected blocks of the kernel or function that holds a location.
fn join_function_usage(program: &Program, location: Location, is_selected: impl Fn(usize) -> bool) -> RegisterUsage {
    let blocks = program.find_enclosing_function(location).filter(|&block| is_selected(block));
    blocks.map(|block| program.get_summary(block).usage).fold(RegisterUsage::default(), RegisterUsage::join)
}

/// All code outside kernels.
#[derive(Default)]
struct Functions {
    usage: RegisterUsage,
    checksum: u32,
}

fn join_all_functions(program: &Program) -> Functions {
    let (mut functions, mut index) = (Functions::default(), 0);
    while let Some(block) = program.control_flow.blocks.get(index) {
        if !program.map.find_enclosing_entry(block.start).is_some_and(|entry| program.map.entries[entry].is_kernel) {
            let usage = join_function_usage(program, block.start, |_| true);
            functions.usage = functions.usage.join(usage);
            functions.checksum = extend_checksum(functions.checksum, &usage);
        }
        index = program.find_enclosing_function(block.start).end.max(index + 1);
    }
    functions
}

/// Printed sources store the result, so the hash and its input are part of their format.
fn extend_checksum(checksum: u32, usage: &RegisterUsage) -> u32 {
    let counts = [usage.sgprs, usage.vgprs, usage.agprs].map(|highest| highest.count.to_le_bytes());
    let flags = [usage.uses_vcc, usage.uses_flat_scratch, usage.uses_xnack_mask].map(u8::from);
    xxh64(&[counts.as_flattened(), &flags].concat(), checksum.into()) as u32
}
