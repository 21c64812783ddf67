//! The checked tables, as plain data without pointers.
//!
//! These files are compiled twice. The generator fills the types in and writes their values with `crate::emit`, and it
//! copies the definitions into its output, where `gcnkit-isa` adds the accessors.

// Some of the methods serve only one of the two crates.
#![allow(dead_code)]

include!("bits.rs");
include!("operand.rs");
include!("code.rs");
include!("form.rs");
include!("set.rs");

/// `cargo fmt` does not follow `include!`, and finds the files here.
#[cfg(false)]
#[path = "."]
mod formatted {
    mod bits;
    mod code;
    mod form;
    mod operand;
    mod set;
}

pub const SOURCE: [&str; 5] = [
    include_str!("bits.rs"),
    include_str!("operand.rs"),
    include_str!("code.rs"),
    include_str!("form.rs"),
    include_str!("set.rs"),
];
