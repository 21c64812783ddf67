//! Moves the inputs' symbols and relocations to the places that their sections went to.

use super::resolve::{Global, Globals, Strength};
use super::sections::Placement;
use super::{Id, Table, all_sections};
use crate::elf::{Object, Place, Relocation, Symbol, abi};
use crate::link::image::DYNAMIC_SYMBOL;
use crate::link::{Error, Input, Options, text};

/// Fills in the symbols and relocations of `object`, and returns the order of its local symbols.
pub(super) fn transfer(
    inputs: &[Input],
    globals: &Globals,
    placements: &Table<Option<Placement>>,
    options: &Options,
    object: &mut Object,
) -> Result<Vec<usize>, Vec<Error>> {
    let indices = Table::of_symbols(inputs, None);
    let mut transfer = Transfer { inputs, globals, placements, object, indices, locals: Vec::new() };
    transfer.add_locals();
    transfer.add_globals(options);
    let errors: Vec<Error> = all_sections(inputs).filter_map(|id| transfer.add_relocations(id).err()).collect();
    if errors.is_empty() { Ok(transfer.local_order()) } else { Err(errors) }
}

struct Transfer<'a> {
    inputs: &'a [Input],
    globals: &'a Globals,
    placements: &'a Table<Option<Placement>>,
    object: &'a mut Object,
    /// The output symbol for each definition that was kept.
    indices: Table<Option<usize>>,
    /// Each local output symbol with the input that defines it.
    locals: Vec<(usize, usize)>,
}

impl Transfer<'_> {
    /// The symbol at its new place, unless its section was dropped.
    fn moved(&self, id: Id) -> Option<Symbol> {
        let symbol = id.symbol(self.inputs);
        let Some(home) = id.home(self.inputs) else { return Some(symbol.clone()) };
        let placement = self.placements[home].as_ref()?;
        let value = placement.offset(symbol.value)?;
        Some(Symbol { place: Place::Section(placement.section), value, ..symbol.clone() })
    }

    fn add(&mut self, id: Id, symbol: Symbol) {
        let index = self.object.symbols.len();
        if symbol.is_local() && symbol.kind != abi::STT_SECTION {
            self.locals.push((id.input, index));
        }
        self.indices[id] = Some(index);
        self.object.symbols.push(symbol);
    }

    fn add_locals(&mut self) {
        for (input, file) in self.inputs.iter().enumerate() {
            for (index, _) in file.object.symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_local()) {
                let id = Id { input, index };
                let Some(mut symbol) = self.moved(id) else { continue };
                let is_merged = |home: Id| home.section(self.inputs).flags.contains(abi::SHF_MERGE);
                // An assembler keeps such a label only to tell the linker which string is meant.
                if symbol.name.starts_with(b".L") && id.home(self.inputs).is_some_and(is_merged) {
                    symbol.kind = abi::STT_SECTION;
                }
                self.add(id, symbol);
            }
        }
    }

    fn add_globals(&mut self, options: &Options) {
        let is_used = self.used_globals();
        for (global, is_used) in self.globals.list.iter().zip(is_used) {
            let symbol = match global.strength {
                Strength::WeakReference | Strength::Reference if options.gc_sections && !is_used => None,
                Strength::WeakReference | Strength::Reference => Some(self.undefined(global)),
                _ => self.moved(global.source).map(|symbol| Symbol { visibility: global.visibility, ..symbol }),
            };
            if let Some(mut symbol) = symbol {
                if symbol.place != Place::Undefined && !symbol.is_visible() {
                    symbol.binding = abi::STB_LOCAL;
                }
                self.add(global.source, symbol);
            }
        }
        if !self.object.symbols.iter().any(|symbol| symbol.name == DYNAMIC_SYMBOL) {
            self.object.symbols.push(Symbol { name: DYNAMIC_SYMBOL.into(), ..Symbol::default() });
        }
    }

    fn used_globals(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.globals.list.len()];
        for id in all_sections(self.inputs).filter(|&id| self.placements[id].is_some()) {
            let symbols = id.section(self.inputs).relocations.iter().filter_map(|relocation| relocation.symbol);
            for global in symbols.filter_map(|symbol| self.globals.index_of[id.sibling(symbol)]) {
                is_used[global] = true;
            }
        }
        is_used
    }

    /// A symbol that no input defines. The linker does, if it names a bound of a section.
    fn undefined(&self, global: &Global) -> Symbol {
        let Symbol { name, binding, kind, .. } = global.source.symbol(self.inputs).clone();
        let symbol = Symbol { name, binding, kind, visibility: global.visibility, ..Symbol::default() };
        let Some(bound) = Bound::named(&symbol.name) else { return symbol };
        let sections = &self.object.sections;
        let (section, value) = match sections.iter().position(|section| section.name == bound.section) {
            Some(index) => (Some(index), if bound.is_end { sections[index].size() } else { 0 }),
            None => (sections.iter().position(|section| bound.is_array && section.is_loaded()), 0),
        };
        let Some(section) = section else { return symbol };
        let visibility = if bound.is_array || !symbol.is_visible() { abi::STV_HIDDEN } else { abi::STV_PROTECTED };
        Symbol { place: Place::Section(section), value, binding: abi::STB_GLOBAL, visibility, ..symbol }
    }

    fn add_relocations(&mut self, id: Id) -> Result<(), Error> {
        let Some(placement) = &self.placements[id] else { return Ok(()) };
        let section = id.section(self.inputs);
        for relocation in &section.relocations {
            let Some(offset) = placement.offset(relocation.offset) else { continue };
            let (symbol, addend) = match self.target(id, relocation) {
                Some(target) => target,
                None if section.is_loaded() => return Err(self.dropped_target(id, relocation)),
                // Debuggers take these values to mean dropped code; 0 would end a list of ranges.
                None => (None, matches!(&section.name[..], b".debug_loc" | b".debug_ranges").into()),
            };
            let moved = Relocation { offset, symbol, addend, ..*relocation };
            self.object.sections[placement.section].relocations.push(moved);
        }
        Ok(())
    }

    /// The output symbol and addend of a relocation, unless what it points at was dropped.
    fn target(&self, section: Id, relocation: &Relocation) -> Option<(Option<usize>, i64)> {
        let Some(symbol) = relocation.symbol else { return Some((None, relocation.addend)) };
        let definition = self.globals.definition(section.sibling(symbol));
        let index = self.indices[definition]?;
        let mut addend = relocation.addend;
        // With a section's symbol it is the addend that selects the piece.
        if let Some(home) = definition.home(self.inputs).filter(|_| definition.symbol(self.inputs).is_section()) {
            let offset = self.placements[home].as_ref()?.offset(addend as u64)?;
            addend = offset.wrapping_sub(self.object.symbols[index].value) as i64;
        }
        Some((Some(index), addend))
    }

    fn dropped_target(&self, section: Id, relocation: &Relocation) -> Error {
        let symbol = relocation.symbol.map(|symbol| self.inputs[section.input].object.name_of(symbol));
        Error::Relocation {
            relocation: relocation.kind.name(),
            symbol: text(symbol.unwrap_or_default()),
            reason: "its section is dropped from the output",
            place: section.describe(self.inputs, relocation.offset),
        }
    }

    /// Hidden symbols join the locals of their input, and inputs keep the order of their first local.
    fn local_order(mut self) -> Vec<usize> {
        let mut ranks = vec![usize::MAX; self.inputs.len()];
        self.locals.iter().for_each(|&(input, index)| ranks[input] = ranks[input].min(index));
        self.locals.sort_by_key(|&(input, _)| ranks[input]);
        self.locals.into_iter().map(|(_, index)| index).collect()
    }
}

/// The start or end of a section, for which the linker defines a symbol if no input does.
struct Bound<'a> {
    section: &'a [u8],
    is_end: bool,
    /// Constructor and destructor arrays have bounds even where they are absent.
    is_array: bool,
}

impl<'a> Bound<'a> {
    fn named(name: &'a [u8]) -> Option<Self> {
        let (section, is_end, is_array): (&[u8], _, _) = match name {
            b"__init_array_start" | b"__init_array_end" => (b".init_array", name.ends_with(b"end"), true),
            b"__fini_array_start" | b"__fini_array_end" => (b".fini_array", name.ends_with(b"end"), true),
            _ => match name.strip_prefix(b"__start_") {
                Some(section) => (section, false, false),
                None => (name.strip_prefix(b"__stop_")?, true, false),
            },
        };
        Some(Self { section, is_end, is_array })
    }
}
