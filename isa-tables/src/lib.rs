//! Hardware facts about AMD GPUs, generated at build time from the RON files in `tables/`.

pub mod gpus;
pub mod hazards;
pub mod idioms;
pub mod instructions;
pub mod kernel;
mod target;
mod triple;

pub use target::{ElfIdentity, Feature, Format, Target, TargetError};
