//! Takes an ELF file apart into an object and a recipe, and builds the same file from the two.
//!
//! A recipe holds choices such as the order of symbols, never sizes or addresses, so it still works once the object
//! has been edited. It knows symbols by their labels: unique names that a source can define.

mod build;
mod delta;
mod recover;
mod unlink;

pub use build::Built;
pub use delta::Piece;
pub use recover::Recovered;

use crate::elf::{Header, abi};
pub use crate::link::image::{GnuHashShape, HashShapes, Quirk};

pub type Name = Vec<u8>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    pub is_linked: bool,
    /// Replaces the object's header.
    pub header: Option<Header>,
    /// Replaces the object's choice between REL and RELA.
    pub implicit_addends: Option<bool>,
    /// In file order. A linked file has just those optional tables that are listed.
    pub sections: Vec<Name>,
    /// In the order of their names in the file. A section's name stands for its symbol.
    pub symbols: Vec<Name>,
    /// The order of the local symbols of a linked file, where it is not that of `symbols`.
    pub locals: Vec<Name>,
    pub aliases: Vec<Alias>,
    /// The slots of the global offset table.
    pub got: Vec<Name>,
    pub soname: Option<Name>,
    pub symbolic: bool,
    pub hashes: HashShapes,
    pub quirks: Vec<Quirk>,
    /// The hash of the file as built from the unedited object. Once that changes, debug sections are stale.
    pub fingerprint: Option<u64>,
    /// Makes the original file of the one that is built, if they differ. It serves only until the first edit.
    pub delta: Vec<Piece>,
    /// Why an edit is refused: what the file has that matters, and that only `delta` reproduces.
    pub frozen: Option<String>,
}

/// What the symbol table says of a label, where a source cannot say so itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub label: Name,
    pub name: Name,
    pub attributes: Option<(abi::SymbolType, abi::SymbolBind, abi::SymbolVisibility)>,
}
