//! Chooses one definition for each global name.

use foldhash::HashMap;

use super::{Id, Table};
use crate::elf::{Place, Section, Symbol, abi};
use crate::link::{Error, Input, text};

pub(super) struct Globals {
    /// In the order of first mention.
    pub list: Vec<Global>,
    /// The entry of `list` for each symbol that is not local.
    pub index_of: Table<Option<usize>>,
}

pub(super) struct Global {
    /// The definition, or else the first reference.
    pub source: Id,
    pub strength: Strength,
    /// The strictest of every mention.
    pub visibility: abi::SymbolVisibility,
    common_alignment: u64,
}

/// A stronger mention replaces a weaker one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    WeakReference,
    Reference,
    Weak,
    Common,
    Strong,
}

impl Global {
    pub fn is_exported(&self) -> bool {
        matches!(self.visibility, abi::STV_DEFAULT | abi::STV_PROTECTED)
    }

    fn merge(&mut self, other: Self, inputs: &[Input]) -> Result<(), Error> {
        let visibilities = [self.visibility, other.visibility].into_iter();
        self.visibility = visibilities.filter(|&it| it != abi::STV_DEFAULT).min().unwrap_or(abi::STV_DEFAULT);
        self.common_alignment = self.common_alignment.max(other.common_alignment);
        let old = self.source.symbol(inputs);
        let new = other.source.symbol(inputs);
        let replaces = match (self.strength, other.strength) {
            (Strength::Strong, Strength::Strong) if !is_same_constant(old, new) => {
                let first = describe(self.source, inputs);
                let second = describe(other.source, inputs);
                return Err(Error::Duplicate { symbol: text(&new.name), first, second });
            }
            (Strength::Common, Strength::Common) => new.size > old.size,
            (old, new) => new > old,
        };
        if replaces {
            self.source = other.source;
            self.strength = other.strength;
        }
        Ok(())
    }
}

fn is_same_constant(left: &Symbol, right: &Symbol) -> bool {
    left.section().is_none() && (left.place, left.value) == (right.place, right.value)
}

fn describe(symbol: Id, inputs: &[Input]) -> String {
    let in_section = |section: Id| section.describe(inputs, symbol.symbol(inputs).value);
    symbol.home(inputs).map_or_else(|| inputs[symbol.input].name.clone(), in_section)
}

fn mention(source: Id, inputs: &[Input], live: &Table<bool>) -> Global {
    let symbol = source.symbol(inputs);
    let is_defined = symbol.place != Place::Undefined && source.home(inputs).is_none_or(|section| live[section]);
    let strength = match (is_defined, symbol.binding == abi::STB_GLOBAL) {
        (true, _) if symbol.place == Place::Common => Strength::Common,
        (true, true) => Strength::Strong,
        (true, false) => Strength::Weak,
        (false, true) => Strength::Reference,
        (false, false) => Strength::WeakReference,
    };
    let common_alignment = if strength == Strength::Common { symbol.value } else { 1 };
    Global { source, strength, visibility: symbol.visibility, common_alignment }
}

pub(super) fn resolve(inputs: &[Input], live: &Table<bool>) -> Result<Globals, Vec<Error>> {
    let index_of = Table::of_symbols(inputs, None);
    let mut globals = Globals { list: Vec::new(), index_of };
    let mut by_name = HashMap::default();
    let mut errors = Vec::new();
    for (input, file) in inputs.iter().enumerate() {
        for (index, symbol) in file.object.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let mention = mention(Id { input, index }, inputs, live);
            let position = *by_name.entry(&symbol.name).or_insert(globals.list.len());
            globals.index_of[mention.source] = Some(position);
            match globals.list.get_mut(position) {
                Some(global) => errors.extend(global.merge(mention, inputs).err()),
                None => globals.list.push(mention),
            }
        }
    }
    if errors.is_empty() { Ok(globals) } else { Err(errors) }
}

impl Globals {
    /// The symbol that a reference to `symbol` reaches.
    pub fn definition(&self, symbol: Id) -> Id {
        self.index_of[symbol].map_or(symbol, |index| self.list[index].source)
    }

    /// Gives each common symbol a section of its own in the last input, which is the linker's.
    pub fn allocate_commons(&mut self, inputs: &mut [Input], live: &mut Table<bool>) {
        let input = inputs.len() - 1;
        for (position, global) in self.list.iter_mut().enumerate().filter(|(_, it)| it.strength == Strength::Common) {
            let symbol = global.source.symbol(inputs).clone();
            let own = &mut inputs[input].object;
            global.source = Id { input, index: own.symbols.len() };
            own.sections.push(Section {
                alignment: global.common_alignment,
                reserved: symbol.size,
                ..Section::new(".bss", abi::SHT_NOBITS, abi::SHF_ALLOC | abi::SHF_WRITE)
            });
            own.symbols.push(Symbol { place: Place::Section(own.sections.len() - 1), value: 0, ..symbol });
            live.0[input].push(true);
            self.index_of.0[input].push(Some(position));
        }
    }
}
