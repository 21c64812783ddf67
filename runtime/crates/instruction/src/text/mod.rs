//! What the text of both dialects has in common: tokens, registers, the values of fields, and the choice of a form.
//!
//! Each file has both the reading and the writing of one kind of text.

mod bare;
mod field;
pub mod forms;
pub mod list;
pub mod notation;
pub mod reader;
pub mod register;
pub mod writer;
