//! What one pass over a source knows of the whole program, and what it reports of its kernels.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gcnkit_analysis::KernelUsage;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pass<'a> {
    /// Notes which statement made which bytes.
    pub is_traced: bool,
    /// The output is linked with other inputs, which may define what the source calls.
    pub has_other_inputs: bool,
    /// From the output of an earlier pass.
    pub facts: Option<&'a Arc<ProgramFacts>>,
}

/// What only the finished program shows. The keys are the names of kernels.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProgramFacts {
    pub usage: HashMap<Vec<u8>, KernelUsage>,
    /// The kernels that the metadata of another input describes.
    pub described_elsewhere: HashSet<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct KernelReport {
    /// A kernel seems to use more registers than it allocates, which `check` can confirm.
    pub may_exceed_registers: bool,
    /// The source asks for stated counts to rise.
    pub fits_registers: bool,
    /// A kernel's register usage depends on the other inputs.
    pub needs_linked_usage: bool,
    /// The kernels for which metadata was generated.
    pub generated_metadata: Vec<String>,
}
