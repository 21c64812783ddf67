//! Turns the values by which code jumps into the targets of its jumps.

use std::collections::BTreeMap;

use gcnkit_instruction::{Group, Instruction, OperandValue};

use super::observations::Observations;
use super::state::Value;
use super::tables::{Tables, read_pointers};
use crate::usage::create_sgpr_set;
use crate::{BasicBlock, Flow, IndirectTargets, Location, Program, RangeSet};

/// Each jump has an edge to each entry of its table. Past this many edges, the remaining jumps through tables count as
/// unresolved, which keeps time and memory linear.
const MAX_TARGET_COUNT: usize = 1 << 20;

/// Also notes each jump by a value that derives from the program counter in an unknown way.
pub fn resolve_targets(
    program: &Program,
    tables: &Tables,
    observations: &mut Observations,
) -> BTreeMap<Location, IndirectTargets> {
    let objects: RangeSet = program.image.objects.iter().cloned().collect();
    let (mut resolved, mut target_count) = (BTreeMap::new(), 0);
    for (&site, values) in &observations.jump_values {
        let Some(block) = program.control_flow.find_enclosing_block(site) else { continue };
        let flow = program.control_flow.blocks[block].flow;
        let (mut targets, mut is_unresolved, mut has_foreign_value) = (IndirectTargets::default(), false, false);
        for value in values {
            match *value {
                _ if value.is_return_address() && flow == Flow::Jump => targets.is_return = true,
                Value::Address(address) => targets.locations.push(address.target),
                Value::TableTarget(_) | Value::Entry(_) if target_count > MAX_TARGET_COUNT => is_unresolved = true,
                Value::TableTarget(addition) if tables.by_site.contains_key(&addition) => {
                    let entries = tables.by_site[&addition].iter().flat_map(|shape| &tables.entries[shape]);
                    targets.locations.extend(entries.map(|&(_, target)| target));
                }
                Value::Entry(entry) => match read_pointers(&program.image, &objects, entry) {
                    Some(pointers) => targets.locations.extend(pointers),
                    None => has_foreign_value = true,
                },
                Value::TableTarget(_) | Value::Indexed { .. } | Value::Derived | Value::WidenedData => {
                    is_unresolved = true;
                }
                Value::WidenedCode => targets.is_incomplete = true,
                _ => has_foreign_value = true,
            }
        }
        if has_foreign_value && flow == Flow::Jump && is_return(program, block, targets.is_return) {
            targets.is_return = true;
        } else if has_foreign_value {
            // The end of a fork resumes code that the fork leads to.
            targets.is_incomplete |= !decode_terminator(program, block).is_some_and(|it| it.is_in(Group::ENDS_FORK));
        }
        targets.is_incomplete |= is_unresolved;
        target_count += targets.locations.len();
        targets.locations.sort_unstable();
        targets.locations.dedup();
        // Code that is not followed may add any distance to a program counter that it receives.
        let has_callers = program.control_flow.calls.get_procedure(block).is_some_and(|it| !it.callers.is_empty());
        let leaves_graph = targets.is_incomplete || targets.is_return && !has_callers;
        is_unresolved |= leaves_graph && observations.jumps_with_pc.contains(&site);
        observations.unresolved.extend(is_unresolved.then_some(site));
        resolved.insert(site, targets);
    }
    resolved
}

fn decode_terminator(program: &Program, index: usize) -> Option<Instruction> {
    let block = &program.control_flow.blocks[index];
    program.decode_block(&BasicBlock { start: block.terminator, ..*block }).next()?.1
}

/// Whether a jump by an unknown value is a return. A function may save its return address in memory, where it is not
/// followed, but restores it to the same registers.
fn is_return(program: &Program, block: usize, may_have_return_address: bool) -> bool {
    let Some(procedure) = program.control_flow.calls.get_procedure(block) else { return false };
    if procedure.callers.is_empty() {
        return !procedure.has_kernel;
    }
    let source = decode_terminator(program, block).and_then(|jump| Some(jump.operands().next()?.1.value));
    let Some(OperandValue::Register(register)) = source else { return false };
    let link = create_sgpr_set(register) & procedure.link_registers;
    link != 0 && (may_have_return_address || link & procedure.sgprs_read != 0)
}
