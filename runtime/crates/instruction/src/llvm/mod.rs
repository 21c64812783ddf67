//! Instructions in LLVM's dialect.

mod parse;
mod print;
mod source;

pub use parse::parse;
pub use print::print;
