//! The kinds of output, each with its directives and with printers that turn a file back into them.

mod catalyst;
pub mod clrx;
mod gallium;
pub(crate) mod hsa;
pub(crate) mod layout;
mod opencl2;
mod raw;
mod rocm;

use crate::Format;
use crate::assembler::{Assembler, Container};

/// The container for the target's format.
pub(crate) fn for_target(asm: &Assembler) -> Box<dyn Container> {
    match asm.target.format {
        Format::Raw => Box::new(raw::RawCode),
        format => clrx::container(format).unwrap_or_else(hsa::container),
    }
}
