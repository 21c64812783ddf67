//! The analyses, each of which finds one kind of fault.

mod ends;
mod hazards;
mod marks;
mod metadata;
mod registers;
mod waits;

use super::code::{Decoder, Section};
use super::fault::Fault;
use super::flow::Graph;

/// So many are done before a second thread has started.
const FEW_STEPS: usize = 10_000;

/// In the order of the code.
pub fn faults(section: &Section, decoder: &mut Decoder) -> Vec<Fault> {
    let steps = decoder.decode(section);
    let graph = Graph::new(section, steps);
    let waits = || registers::check(section, steps).into_iter().chain(waits::check(steps, &graph)).collect::<Vec<_>>();
    let hazards = || hazards::check(steps, &graph);
    let (waits, hazards) =
        if steps.list.len() < FEW_STEPS { (waits(), hazards()) } else { rayon::join(waits, hazards) };
    let settings = section.kernels().flat_map(metadata::check);
    let mut faults: Vec<_> = settings.chain(waits).chain(hazards).chain(ends::check(steps, &graph)).collect();
    faults.sort_by_key(|fault| fault.offset);
    faults
}
