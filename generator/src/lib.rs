//! Checks gcnkit's RON tables and turns them into Rust.
//!
//! Each family of tables has a module that reads it, checks it and emits one Rust file.

mod emit;
mod files;
mod gpus;
mod hazards;
mod idioms;
mod instructions;
mod kernel;
mod unique_keys;

use std::path::Path;

pub use files::{Error, Files};
pub use instructions::import::{ImportTables, Row, SetRows};

/// One generated Rust file.
pub struct Output {
    pub name: &'static str,
    pub code: String,
}

/// What the tables are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Product,
    /// The importer, which needs every shape in every set, and must build while a table of opcodes is missing.
    Import,
}

/// Generates the Rust for every table under `directory`.
pub fn generate(directory: &Path, purpose: Purpose) -> Result<Vec<Output>, Error> {
    let files = Files::read(directory, purpose)?;
    Ok(vec![
        gpus::generate(&files)?,
        kernel::generate(&files)?,
        instructions::generate(&files)?,
        hazards::generate(&files)?,
        idioms::generate(&files)?,
    ])
}
