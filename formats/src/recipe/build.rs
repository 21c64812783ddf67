//! Follows a recipe.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Name, Recipe, delta};
use crate::elf::{self, ByName, Object, Section, Symbol, abi};
use crate::link::image::{self, DYNAMIC_SYMBOL, Layout, Table};
use crate::link::{Error, HashStyle, Options, Origins, Strip, text};

#[derive(Debug)]
pub struct Built<T> {
    pub output: T,
    /// What the original had and the output does not.
    pub warnings: Vec<String>,
}

impl Section {
    /// Whether the section describes the code as it was, in a form that is not recomputed.
    pub fn is_perishable(&self) -> bool {
        self.is_debug()
            || self.is_unwind_table()
            || matches!(&self.name[..], b".eh_frame_hdr" | b".llvmbc" | b".llvmir" | b".llvm.lto")
            || self.name == Table::BuildId.name()
    }
}

impl Recipe {
    /// Gives the original file if the object is unedited, and otherwise one that suits the edit.
    pub fn build(&self, mut object: Object) -> Result<Built<Vec<u8>>, Vec<Error>> {
        let Some(fingerprint) = self.fingerprint else {
            return Ok(Built { output: self.write(object)?, warnings: Vec::new() });
        };
        let output = self.write(object.clone())?;
        if xxh3_64(&output) == fingerprint {
            let output = if self.delta.is_empty() { Ok(output) } else { delta::apply(&self.delta, &output) };
            return Ok(Built { output: output.map_err(Error::Elf)?, warnings: Vec::new() });
        }
        let warnings = self.drop_stale(&mut object).map_err(Error::Elf)?;
        Ok(Built { output: self.write(object)?, warnings })
    }

    /// The object of a linked file's source, for linking with others.
    pub fn prepare_for_linking(&self, mut object: Object) -> Result<Built<Object>, elf::Error> {
        let warnings = if self.fingerprint.is_some() { self.drop_stale(&mut object)? } else { Vec::new() };
        self.finish_object(&mut object);
        Ok(Built { output: object, warnings })
    }

    fn drop_stale(&self, object: &mut Object) -> Result<Vec<String>, elf::Error> {
        if let Some(reason) = &self.frozen {
            return Err(elf::Error::Unsupported(format!("this file can be rebuilt but not changed: {reason}")));
        }
        let (stale, kept): (Vec<usize>, Vec<usize>) =
            (0..object.sections.len()).partition(|&index| object.sections[index].is_perishable());
        let mut warnings = Vec::new();
        if !stale.is_empty() {
            let names: Vec<String> = stale.iter().map(|&index| text(&object.sections[index].name)).collect();
            warnings.push(format!("left out {}, which the change has made stale", names.join(", ")));
        }
        if !self.delta.is_empty() {
            warnings.push("the changed file is laid out as LLVM would do it, which the original was not".into());
        }
        object.select_sections(&kept)?;
        Ok(warnings)
    }

    pub(super) fn write(&self, mut object: Object) -> Result<Vec<u8>, Vec<Error>> {
        self.order_sections(&mut object).map_err(Error::Elf)?;
        self.order_symbols(&mut object).map_err(Error::Elf)?;
        if !self.is_linked {
            for section in &mut object.sections {
                section.relocations.sort_by_key(|it| it.offset);
            }
            self.finish_object(&mut object);
            return Ok(object.write().map_err(Error::Elf)?);
        }
        let layout = self.layout(&object);
        for symbol in object.symbols.iter_mut().filter(|symbol| symbol.is_local() && symbol.name.starts_with(b".L")) {
            symbol.kind = abi::STT_SECTION;
        }
        self.finish_object(&mut object);
        image::write(object, &self.options(), &layout, &Origins::default())
    }

    fn finish_object(&self, object: &mut Object) {
        object.header = self.header.unwrap_or(object.header);
        object.implicit_addends = self.implicit_addends.unwrap_or(object.implicit_addends);
        let aliases: HashMap<_, _> = self.aliases.iter().map(|alias| (&alias.label, alias)).collect();
        for symbol in &mut object.symbols {
            let Some(alias) = aliases.get(&symbol.name) else { continue };
            symbol.name.clone_from(&alias.name);
            if let Some(attributes) = alias.attributes {
                (symbol.kind, symbol.binding, symbol.visibility) = attributes;
            }
        }
    }

    /// Sections that are not listed come last, or are dropped if the assembler made them unasked.
    fn order_sections(&self, object: &mut Object) -> Result<(), elf::Error> {
        if self.sections.is_empty() {
            return Ok(());
        }
        let mut is_used: Vec<bool> = object.sections.iter().map(|section| section.size() > 0).collect();
        for section in object.symbols.iter().filter_map(Symbol::section) {
            is_used[section] = true;
        }
        let mut by_name = ByName::new(object.sections.iter().map(|section| &section.name[..]).zip(0..));
        let mut order: Vec<usize> = self.sections.iter().filter_map(|name| by_name.take(name)).collect();
        order.extend(by_name.rest().filter(|&index| is_used[index]));
        object.select_sections(&order)
    }

    /// A listed symbol that a source cannot define, `_DYNAMIC` or that of a section, is added.
    fn order_symbols(&self, object: &mut Object) -> Result<(), elf::Error> {
        let count = object.symbols.len();
        object.symbols.extend((0..object.sections.len()).map(Symbol::of_section));
        object.symbols.push(Symbol { name: DYNAMIC_SYMBOL.into(), ..Symbol::default() });
        let mut by_name = ByName::new((0..object.symbols.len()).map(|index| (object.name_of(index), index)));
        let mut order: Vec<usize> = self.symbols.iter().filter_map(|name| by_name.take(name)).collect();
        order.extend(by_name.rest().filter(|&index| index < count));
        object.select_symbols(&order)
    }

    fn lists(&self, table: Table) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|name| name == table.name())
    }

    fn layout(&self, object: &Object) -> Layout {
        let indices: HashMap<_, _> = object.symbols.iter().map(|symbol| &symbol.name).zip(0..).collect();
        let find = |labels: &[Name]| labels.iter().filter_map(|label| indices.get(label).copied()).collect();
        Layout {
            section_order: self.sections.clone(),
            local_order: find(&self.locals),
            got_order: find(&self.got),
            pad_relro: self.lists(Table::RelroPadding),
            hashes: self.hashes,
            quirks: self.quirks.clone(),
        }
    }

    fn options(&self) -> Options {
        let hash_style = match (self.lists(Table::Hash), self.lists(Table::GnuHash)) {
            (true, false) => HashStyle::SystemV,
            (false, true) => HashStyle::Gnu,
            _ => HashStyle::Both,
        };
        let strip = if self.lists(Table::Symbols) { Strip::Nothing } else { Strip::All };
        Options { hash_style, strip, soname: self.soname.clone(), symbolic: self.symbolic, ..Options::default() }
    }
}
