//! The one analysis of machine code, for everything that needs control flow, addresses or register counts.
//!
//! A container describes its code and data as an [`Image`]. [`Program::new`] divides the code into basic blocks, and
//! alternates between the control-flow graph and the value analysis until every indirect jump has its targets.
//!
//! | Question | Answer |
//! | --- | --- |
//! | Where can control go? | [`Program::control_flow`] |
//! | Which bytes hold a distance between two addresses? | [`Program::references`] |
//! | Which registers does a kernel need? | [`Program::compute_register_usage`] |
//! | Any other dataflow problem | [`dataflow::solve`] |
//!
//! An analysis that cannot decide says so: in [`References::unresolved`], and with an [`Uncertainty`].

mod control_flow;
pub mod dataflow;
mod elf;
pub mod graph;
mod image;
mod program;
mod range_set;
mod usage;
mod values;

pub use control_flow::{BasicBlock, ControlFlowGraph, EdgeKind, Flow, IndirectTargets};
pub use image::{Image, KernelEntry, Location, Relocation, Section};
pub use program::Program;
pub use range_set::RangeSet;
pub use usage::{HighestRegister, KernelUsage, RegisterUsage, Uncertainty, UncertaintyKind, UsageCounter};
pub use values::{Anchor, Distance, DistanceEncoding, DistanceField, References};
