//! What an HSA code object has beyond ELF: notes and metadata. The layouts of kernel descriptors and headers are
//! tables, in [`gcnkit_isa::kernel`].

pub mod metadata;
mod notes;

pub use notes::{IsaVersion, Note, NoteKind};
