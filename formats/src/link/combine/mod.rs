//! Makes one object of many: one definition for each name, and one section for each kind of content.

mod frames;
mod header;
mod liveness;
mod resolve;
mod sections;
mod strings;
mod symbols;

pub(crate) use header::merge_flags;

use super::{Error, Input, Options, Origins, place};
use crate::elf::{Object, Section, Symbol, abi};

pub(super) struct Combined {
    pub object: Object,
    /// The local symbols, grouped by the input that defines them.
    pub local_order: Vec<usize>,
    pub origins: Origins,
}

/// A section or symbol of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Id {
    input: usize,
    index: usize,
}

impl Id {
    fn section(self, inputs: &[Input]) -> &Section {
        &inputs[self.input].object.sections[self.index]
    }

    fn symbol(self, inputs: &[Input]) -> &Symbol {
        &inputs[self.input].object.symbols[self.index]
    }

    /// The section that holds this symbol.
    fn home(self, inputs: &[Input]) -> Option<Self> {
        self.symbol(inputs).section().map(|index| self.sibling(index))
    }

    fn sibling(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// A place within this section, for a message.
    fn describe(self, inputs: &[Input], offset: u64) -> String {
        place(&inputs[self.input].name, &self.section(inputs).name, offset)
    }

    fn error(self, inputs: &[Input], problem: &'static str) -> Error {
        Error::Section { place: self.describe(inputs, 0), problem }
    }
}

fn all_sections(inputs: &[Input]) -> impl Iterator<Item = Id> {
    let indices =
        |(input, file): (usize, &Input)| (0..file.object.sections.len()).map(move |index| Id { input, index });
    inputs.iter().enumerate().flat_map(indices)
}

/// One value for each section of each input, or for each symbol.
struct Table<T>(Vec<Vec<T>>);

impl<T: Clone> Table<T> {
    fn of_sections(inputs: &[Input], value: T) -> Self {
        Self(inputs.iter().map(|input| vec![value.clone(); input.object.sections.len()]).collect())
    }

    fn of_symbols(inputs: &[Input], value: T) -> Self {
        Self(inputs.iter().map(|input| vec![value.clone(); input.object.symbols.len()]).collect())
    }
}

impl<T> std::ops::Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.0[id.input][id.index]
    }
}

impl<T> std::ops::IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.0[id.input][id.index]
    }
}

pub(super) fn combine(mut inputs: Vec<Input>, options: &Options) -> Result<Combined, Vec<Error>> {
    let header = header::merge(&inputs)?;
    inputs.push(own_input(options));
    let mut live = liveness::without_repeats(&inputs, options);
    let mut globals = resolve::resolve(&inputs, &live)?;
    globals.allocate_commons(&mut inputs, &mut live);
    let live = match options.gc_sections {
        true => liveness::collect_garbage(&inputs, &globals, &live),
        false => liveness::Liveness { sections: live, offsets: None },
    };
    let output = sections::join(&inputs, &live, &globals, &header)?;
    let mut object = Object { header, sections: output.sections, ..Object::default() };
    let local_order = symbols::transfer(&inputs, &globals, &output.placements, options, &mut object)?;
    Ok(Combined { object, local_order, origins: output.origins })
}

/// Holds what the linker itself contributes.
fn own_input(options: &Options) -> Input {
    const SIGNATURE: &str = concat!("Linker: gcnkit ", env!("CARGO_PKG_VERSION"));
    let comment = Section {
        entry_size: 1,
        data: [options.signature.as_deref().unwrap_or(SIGNATURE.as_bytes()), b"\0"].concat(),
        ..Section::new(".comment", abi::SHT_PROGBITS, abi::SHF_MERGE | abi::SHF_STRINGS)
    };
    Input { name: "<linker>".into(), object: Object { sections: vec![comment], ..Object::default() } }
}
