//! The instruction tables: RON, to sets with their bases applied, to forms, to Rust.
//!
//! A row names an opcode and a shape. A shape lists operands and tags. An encoding has slots for operands, and
//! modifiers and rules that tags switch on. Each encoding of the row's table that suits the shape gives a form.

mod arrays;
mod bits;
mod clrx;
mod codes;
mod decoding;
mod emit;
mod groups;
pub mod import;
mod index;
mod inherit;
mod lower;
mod model;
mod registers;
mod schema;
mod tags;

use schema::Map;

use crate::{Error, Files, Output, Purpose};

/// What all instruction sets share.
struct Tables<'a> {
    files: &'a Files,
    vocabulary: schema::Vocabulary<'a>,
    modifiers: Map<'a, schema::Modifier<'a>>,
    shapes: Map<'a, schema::Shape<'a>>,
    /// For each shape, the name of its file.
    shape_files: Map<'a, &'a str>,
    /// The releases of LLVM that the tables tell apart, oldest first.
    llvm_versions: Vec<u8>,
    /// Each set as the oldest LLVM has it.
    sets: Vec<inherit::Set<'a>>,
    /// Those that later releases change, once for each such release.
    revised_sets: Vec<inherit::Set<'a>>,
    clrx_changes: Vec<clrx::Change<'a>>,
    /// Each of `sets` with those changes.
    clrx_sets: Vec<inherit::Set<'a>>,
    /// The names of the name tables of all sets.
    name_tables: indexmap::IndexSet<&'a str>,
}

impl<'a> Tables<'a> {
    fn read(files: &'a Files) -> Result<Self, Error> {
        let (mut shapes, mut shape_files) = (Map::new(), Map::new());
        for (file_name, file) in files.parse_all::<Map<schema::Shape>>("instructions/shapes")? {
            for (name, shape) in file {
                shape_files.insert(name, file_name);
                if shapes.insert(name, shape).is_some() {
                    return Err(files.error(name, format!("there are two shapes called {name}")));
                }
            }
        }
        let sources = inherit::Sources::read(files)?;
        let (sets, revised_sets) = sources.build_all_versions()?;
        let clrx_changes = clrx::changes(files)?;
        Ok(Self {
            files,
            clrx_sets: clrx::twins(files, &sets, &clrx_changes)?,
            clrx_changes,
            vocabulary: files.parse("instructions/vocabulary.ron")?,
            modifiers: files.parse("instructions/modifiers.ron")?,
            shapes,
            shape_files,
            llvm_versions: sources.llvm_versions().collect(),
            name_tables: sets.iter().chain(&revised_sets).flat_map(|set| set.hardware.names.keys().copied()).collect(),
            sets,
            revised_sets,
        })
    }

    /// In the order of the generated array.
    fn all_sets(&self) -> impl Iterator<Item = &inherit::Set<'a>> {
        self.sets.iter().chain(&self.clrx_sets).chain(&self.revised_sets)
    }

    /// The entry called `name`, or an error on the line that names it.
    fn find<'m, T>(&self, map: &'m Map<'a, T>, name: &str, what: &str) -> Result<&'m T, Error> {
        map.get(name).ok_or_else(|| self.unknown(name, what))
    }

    fn unknown(&self, name: &str, what: &str) -> Error {
        self.files.error(name, format!("there is no {what} called '{name}'"))
    }
}

pub fn generate(files: &Files) -> Result<Output, Error> {
    let tables = Tables::read(files)?;
    tags::check(&tables)?;
    let mut groups = groups::Groups::read(files)?;
    let mnemonics = index::Mnemonics::collect(&tables);
    let mut arrays = arrays::Arrays::default();
    if files.purpose == Purpose::Import {
        import::reserve_group_sets(files, &groups, &mut arrays)?;
    }
    let mut sets = Vec::new();
    for set in tables.all_sets() {
        sets.push(index::build(&tables, set, &mnemonics, &mut groups, &mut arrays)?);
    }
    groups.check_all_used().or_else(|error| files.missing_instruction(error))?;
    if files.purpose == Purpose::Import {
        arrays.candidates = import::candidates(&tables, &mut arrays)?;
    }
    let code = emit::rust(&tables, &sets, &mnemonics, &groups, arrays);
    Ok(Output { name: "instructions.rs", code })
}
