//! An assembler, disassembler and binary toolkit for AMD GPUs, GFX6 to GFX12 and CDNA.
//!
//! The library takes bytes, and returns bytes and diagnostics. It prints nothing, and reads included files only through
//! [`assembler::Includes`].
//!
//! | To | Use |
//! | --- | --- |
//! | Assemble one text | [`assemble`] |
//! | Assemble with options, included files or several sources | [`build()`] |
//! | Decode, print and build single instructions | [`instruction`] |
//! | Turn a binary into source | [`disassembler::disassemble`] |
//! | Find the kernels and the code of any binary | [`binary::Binary`] |
//! | Read and write a container's parts | [`formats`] |
//! | Find missing waits and hazards | [`check`] |
//! | Lay out kernel arguments | [`arguments::signatures`] |
//! | Look up GPUs and their limits | [`isa`] |
//!
//! ```
//! use gcnkit::binary::Binary;
//! use gcnkit::disassembler::{Options, disassemble};
//! use gcnkit::{Dialect, Target};
//!
//! let source = "
//!     .globl idle
//!     idle: s_endpgm
//!     .rodata
//!     .amdhsa_kernel idle
//!     .end_amdhsa_kernel";
//! let code_object = gcnkit::assemble(source, Dialect::Llvm, Target::parse("gfx90a:xnack-")?)?;
//!
//! let binary = Binary::read(&code_object, None)?;
//! let kernel = &binary.kernels[0];
//! assert_eq!(kernel.name, b"idle");
//! assert_eq!(binary.sections[kernel.section].bytes[kernel.code.clone()], [0x00, 0x00, 0x81, 0xbf]);
//!
//! let mut text = Vec::new();
//! disassemble(&code_object, &Options::default(), &mut text)?;
//! assert_eq!(gcnkit::assemble(text, Dialect::Llvm, binary.target)?, code_object);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod arguments;
pub mod assembler;
pub mod binary;
mod build;
pub mod check;
pub mod containers;
mod diagnostic;
pub mod disassembler;
pub mod info;
mod link_errors;
mod linked_facts;
mod loader;
mod pipeline;
mod register_counts;

pub use build::{Build, BuildError, Goal, assemble, build, build_with_progress};
pub use diagnostic::{Diagnostic, Note, Position, Severity};
pub use gcnkit_formats as formats;
pub use gcnkit_instruction as instruction;
pub use gcnkit_isa as isa;
pub use gcnkit_syntax as syntax;
pub use isa::{ElfIdentity, Feature, Format, Target, TargetError};
pub use syntax::Dialect;

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct ManualExamples;
