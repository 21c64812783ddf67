//! Instructions in CLRX's dialect.
//!
//! Its mnemonics, modifiers, names and defaults are tables: each instruction set has a twin in this dialect, on which
//! the builder and the decoder work as on any other. Here is only what the text looks like.

mod constant;
mod late;
mod modifier;
mod notation;
mod parse;
mod print;
mod register;

pub use late::LateField;
pub use parse::{LateFields, Quirks, parse};
pub use print::{Style, print};
pub use register::{RegisterSpan, parse_register};
