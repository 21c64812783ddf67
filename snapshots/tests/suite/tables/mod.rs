//! Snapshots of the generated tables, in which a changed row is a changed line.

mod instructions;
mod kernel;
