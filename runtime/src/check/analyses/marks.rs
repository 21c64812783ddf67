//! Follows the generation's mark on scalar registers, on which some hazards depend.

use gcnkit_isa::hazards::{Mark, Uses, files};

use crate::check::code::Steps;
use crate::check::flow::{Graph, State};

/// One bit for each scalar register.
type Marked = u128;

const EVEN_REGISTERS: Marked = Marked::MAX / 3;
const SCALAR_WRITES: Uses = Uses { reads: 0, writes: files::SGPR | files::VCC, operands: u32::MAX };

impl State for Marked {
    fn join(&mut self, other: &Self) -> bool {
        let is_new = other & !*self != 0;
        *self |= other;
        is_new
    }
}

/// For each step, whether it can overwrite a marked register.
pub fn overwriters(steps: &Steps, graph: &Graph) -> Vec<bool> {
    let Mark { reads, pairs, ends_at_write, .. } = steps.generation.mark;
    let mut overwrites = vec![false; steps.list.len()];
    if !steps.classes.iter().any(|class| class.marks) {
        return overwrites;
    }
    let registers = |step, uses| {
        let accesses = steps.accesses(step).iter().filter(|access| access.is_among(uses));
        accesses.fold(0, |set, access| set | access.scalar_set())
    };
    graph.solve(|step, marked: &mut Marked| {
        let class = steps.class(step);
        let read: Marked = if class.marks { registers(step, reads) } else { 0 };
        let read = if pairs { ((read | read >> 1) & EVEN_REGISTERS) * 3 } else { read };
        let written = registers(step, SCALAR_WRITES);
        overwrites[step] |= written & if ends_at_write { *marked } else { *marked | read } != 0;
        if class.clears_marks {
            *marked = 0;
        } else if ends_at_write {
            *marked &= !written;
        }
        *marked |= read;
    });
    overwrites
}
