//! Decides who resolves each relocation, the linker or the loader, and does the linker's part.

use foldhash::HashMap;

use super::{GOT_SLOT_SIZE, Image, Table};
use crate::elf::{Place, Relocation, RelocationKind, Section, Symbol, abi};
use crate::link::{Error, text};

const MAX_PLACES_PER_ERROR: usize = 3;

/// What the relocations ask of the linker's tables.
#[derive(Default)]
pub(super) struct Needs {
    /// The slot of each symbol that has one.
    pub got: HashMap<usize, u64>,
    pub dynamic_relocations: usize,
    /// How many of those only add the load address.
    pub relative_relocations: usize,
}

/// When the address of a symbol becomes known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    /// It is the same wherever the file is loaded.
    Constant,
    /// It lies at a fixed distance from the rest of the file.
    Relative,
    /// The loader looks it up by name.
    Dynamic,
}

impl Needs {
    fn count(&mut self, binding: Binding) {
        self.dynamic_relocations += usize::from(binding != Binding::Constant);
        self.relative_relocations += usize::from(binding == Binding::Relative);
    }
}

impl Image<'_> {
    pub(super) fn address(&self, symbol: &Symbol) -> u64 {
        symbol.section().map_or(0, |section| self.places[section].address).wrapping_add(symbol.value)
    }

    pub(super) fn binding(&self, symbol: Option<usize>) -> Binding {
        let Some(symbol) = symbol.map(|index| &self.object.symbols[index]) else { return Binding::Constant };
        let is_replaceable = !symbol.is_local() && symbol.visibility == abi::STV_DEFAULT;
        match symbol.place {
            Place::Undefined if is_replaceable => Binding::Dynamic,
            _ if is_replaceable && !self.options.symbolic => Binding::Dynamic,
            Place::Section(_) => Binding::Relative,
            _ => Binding::Constant,
        }
    }

    /// The address that a relocation points at, if the loader does not replace its symbol.
    pub(super) fn target(&self, relocation: &Relocation) -> i64 {
        let address = relocation.symbol.map_or(0, |index| self.address(&self.object.symbols[index]));
        (address as i64).wrapping_add(relocation.addend)
    }

    pub(super) fn is_left_to_loader(&self, section: &Section, relocation: &Relocation) -> bool {
        section.is_loaded()
            && relocation.kind == RelocationKind::Abs64
            && self.binding(relocation.symbol) != Binding::Constant
    }

    pub(super) fn scan_relocations(&self) -> Result<Needs, Vec<Error>> {
        let mut needs = Needs::default();
        let mut errors = Vec::new();
        let mut in_got = Vec::new();
        let mut undefined = std::collections::BTreeMap::<usize, Vec<String>>::new();
        for (index, section) in self.object.sections.iter().enumerate() {
            for relocation in &section.relocations {
                if let Some(symbol) = relocation.symbol.filter(|&it| section.is_loaded() && self.is_missing(it)) {
                    let places = undefined.entry(symbol).or_default();
                    if places.len() < MAX_PLACES_PER_ERROR {
                        places.push(self.origins.describe(&self.object, index, relocation.offset));
                    }
                } else if let Some(reason) = self.objection(section, relocation) {
                    errors.push(self.relocation_error(index, relocation, reason));
                } else if relocation.kind.uses_got() {
                    in_got.extend(relocation.symbol);
                } else if self.is_left_to_loader(section, relocation) {
                    needs.count(self.binding(relocation.symbol));
                }
            }
        }
        self.assign_got_slots(&mut needs, in_got);
        let name = |symbol: usize| text(&self.object.symbols[symbol].name);
        errors.extend(undefined.into_iter().map(|(symbol, places)| Error::Undefined { symbol: name(symbol), places }));
        if errors.is_empty() { Ok(needs) } else { Err(errors) }
    }

    fn assign_got_slots(&self, needs: &mut Needs, mut symbols: Vec<usize>) {
        symbols.sort_by_key(|&index| {
            let symbol = &self.object.symbols[index];
            // Hidden symbols were global while the slots were handed out.
            (symbol.is_local() && symbol.is_visible(), index)
        });
        for &symbol in self.layout.got_order.iter().chain(&symbols) {
            if !needs.got.contains_key(&symbol) {
                needs.got.insert(symbol, needs.got.len() as u64 * GOT_SLOT_SIZE);
                needs.count(self.binding(Some(symbol)));
            }
        }
    }

    /// Whether a symbol is undefined although no loader could or may supply it.
    fn is_missing(&self, index: usize) -> bool {
        let symbol = &self.object.symbols[index];
        symbol.place == Place::Undefined
            && symbol.binding != abi::STB_WEAK
            && (self.options.no_undefined || self.binding(Some(index)) != Binding::Dynamic)
    }

    /// Why a relocation cannot be resolved in a file that may be loaded anywhere.
    fn objection(&self, section: &Section, relocation: &Relocation) -> Option<&'static str> {
        let kind = relocation.kind;
        let symbol = relocation.symbol.map(|index| &self.object.symbols[index]);
        let is_undefined = symbol.is_some_and(|symbol| symbol.place == Place::Undefined);
        match self.binding(relocation.symbol) {
            _ if kind == RelocationKind::Relative64 => Some("it is only meant for loaders"),
            _ if kind.uses_got() => symbol.is_none().then_some("it needs a symbol"),
            _ if kind == RelocationKind::None || !section.is_loaded() => None,
            _ if symbol.is_some_and(|symbol| symbol.place == Place::Lds) => Some("no address in LDS is assigned to it"),
            Binding::Constant if kind.is_pc_relative() && !is_undefined => {
                Some("the distance to an absolute address depends on where the file is loaded")
            }
            Binding::Constant => None,
            Binding::Dynamic if kind.is_pc_relative() && is_undefined => {
                Some("no input defines it; define it, or reach it through @gotpcrel32")
            }
            Binding::Dynamic if kind.is_pc_relative() => {
                Some("another file could replace it; mark it .protected or .hidden, or reach it through @gotpcrel32")
            }
            _ if kind.is_pc_relative() => None,
            _ if kind != RelocationKind::Abs64 => Some("only a loader knows its address; use @rel32 or a .quad"),
            _ if !section.flags.contains(abi::SHF_WRITE) => {
                Some("a loader cannot fill in a read-only section; put the address in .data.rel.ro")
            }
            _ => None,
        }
    }

    fn relocation_error(&self, section: usize, relocation: &Relocation, reason: &'static str) -> Error {
        Error::Relocation {
            relocation: relocation.kind.name(),
            symbol: relocation.symbol.map_or_else(|| "a number".into(), |symbol| text(self.object.name_of(symbol))),
            reason,
            place: self.origins.describe(&self.object, section, relocation.offset),
        }
    }

    pub(super) fn apply_relocations(&mut self, needs: &Needs) -> Result<(), Error> {
        for index in 0..self.object.sections.len() {
            let mut data = std::mem::take(&mut self.object.sections[index].data);
            let section = &self.object.sections[index];
            for relocation in section.relocations.iter().filter(|it| !self.is_left_to_loader(section, it)) {
                let value = self.value(index, relocation, needs);
                let error = |reason| self.relocation_error(index, relocation, reason);
                let value = field_value(relocation.kind, value).ok_or_else(|| error("its value does not fit"))?;
                relocation.store(&mut data, value).ok_or_else(|| error("it lies outside its section"))?;
            }
            self.object.sections[index].data = data;
        }
        Ok(())
    }

    fn value(&self, section: usize, relocation: &Relocation, needs: &Needs) -> i64 {
        let slot = relocation.symbol.filter(|_| relocation.kind.uses_got()).and_then(|symbol| needs.got.get(&symbol));
        let target = match slot.zip(self.table(Table::Got)) {
            Some((slot, got)) => ((self.places[got].address + slot) as i64).wrapping_add(relocation.addend),
            None => self.target(relocation),
        };
        let field = self.places[section].address.wrapping_add(relocation.offset);
        if relocation.kind.is_pc_relative() { target.wrapping_sub(field as i64) } else { target }
    }
}

/// What goes into the field, if the value fits.
fn field_value(kind: RelocationKind, value: i64) -> Option<i64> {
    match kind {
        // A branch counts words from its own end.
        RelocationKind::Rel16 => {
            i16::try_from(value.wrapping_sub(4) / 4).ok().filter(|_| value % 4 == 0).map(i64::from)
        }
        RelocationKind::Rel32 | RelocationKind::GotPcRel => i32::try_from(value).ok().map(i64::from),
        RelocationKind::Abs32 => (i64::from(i32::MIN)..=u32::MAX.into()).contains(&value).then_some(value),
        _ if kind.is_high_half() => Some(value >> 32),
        _ => Some(value),
    }
}
