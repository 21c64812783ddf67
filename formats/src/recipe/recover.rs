//! Finds the object and the recipe of a file.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{Alias, Recipe, delta, unlink};
use crate::elf::{self, AddressMap, Extent, File, Object, Relocation, Section, Symbol, abi};

/// A file taken apart.
#[derive(Clone, Debug, Default)]
pub struct Recovered {
    /// Its symbols are named by their labels. In a linked file, only the loader's relocations are known.
    pub object: Object,
    pub recipe: Recipe,
    /// The address of each section; 0 in a relocatable file.
    pub addresses: Vec<u64>,
    /// The symbol of each slot of the global offset table, by its address.
    pub got: HashMap<u64, usize>,
    section_symbols: HashMap<usize, usize>,
    /// Made at the first search, when the file has all its sections.
    address_map: OnceLock<AddressMap>,
}

impl Recovered {
    pub fn read(file: &File) -> Result<Self, elf::Error> {
        file.check_machine()?;
        if file.kind != abi::ET_REL {
            return unlink::unlink(file);
        }
        let object = Object::from_file(file)?;
        let mut recovered = Self { addresses: vec![0; object.sections.len()], object, ..Self::default() };
        recovered.recipe.sections = recovered.object.sections.iter().map(|section| section.name.clone()).collect();
        recovered.label_symbols();
        if !file.segments.is_empty() {
            recovered.freeze("it is relocatable and yet has segments");
        }
        Ok(recovered)
    }

    /// Gives each symbol a name that no other has, and lists them all in the recipe.
    pub(super) fn label_symbols(&mut self) {
        let Object { sections, symbols, .. } = &mut self.object;
        let mut taken: HashSet<Vec<u8>> = sections.iter().map(|section| section.name.clone()).collect();
        // Where a name occurs twice, the global symbol keeps it.
        let mut order: Vec<usize> = (0..symbols.len()).filter(|&index| !symbols[index].is_section()).collect();
        order.sort_by_key(|&index| symbols[index].is_local());
        order.retain(|&index| !is_plain(&symbols[index].name) || !taken.insert(symbols[index].name.clone()));
        // A descriptor's label follows from its kernel's, so the kernels come first.
        order.sort_by_key(|&index| symbols[index].name.ends_with(b".kd"));
        let mut counts = HashMap::<Vec<u8>, u64>::default();
        let mut labels = HashMap::<Vec<u8>, Vec<u8>>::default();
        for index in order {
            let name = std::mem::take(&mut symbols[index].name);
            let kernel = name.strip_suffix(b".kd").and_then(|kernel| labels.get(kernel));
            let of_descriptor = kernel.map(|kernel| [kernel, &b".kd"[..]].concat());
            let stem = stem(&name);
            let count = counts.entry(stem.clone()).or_default();
            let numbered = std::iter::repeat_with(|| {
                *count += 1;
                [&stem[..], format!(".{count}").as_bytes()].concat()
            });
            let label = of_descriptor.into_iter().chain(numbered).find(|label| taken.insert(label.clone()));
            let label = label.unwrap_or_default();
            symbols[index].name.clone_from(&label);
            labels.insert(name.clone(), label.clone());
            self.recipe.aliases.push(Alias { label, name, attributes: None });
        }
        self.recipe.symbols = (0..symbols.len()).map(|index| self.object.name_of(index).to_vec()).collect();
    }

    pub(super) fn freeze(&mut self, reason: impl Into<String>) {
        self.recipe.frozen.get_or_insert(reason.into());
    }

    /// Whether references to a symbol are sure to reach its definition in this file.
    pub fn is_fixed(&self, symbol: &Symbol) -> bool {
        symbol.is_local() || (self.recipe.is_linked && (symbol.visibility != abi::STV_DEFAULT || self.recipe.symbolic))
    }

    /// The section of a linked file that holds an address, or else ends there, and the offset within it.
    pub fn locate(&self, address: u64) -> Option<(usize, u64)> {
        let map = self.address_map.get_or_init(|| {
            let sections = self.object.sections.iter().zip(&self.addresses).enumerate();
            let loaded = sections.filter(|(_, (it, _))| it.is_loaded());
            loaded.map(|(section, (it, &address))| Extent { section, address, size: it.size() }).collect()
        });
        map.holding(address).or_else(|| map.ending(address))
    }

    /// Like [`Self::locate`], but allows for code that points a little before an array and indexes from there.
    pub fn locate_near(&self, address: u64) -> Option<(usize, i64)> {
        const REACH: u64 = 256;
        let is_content = |&(section, _): &(usize, u64)| self.object.sections[section].kind != abi::SHT_NOTE;
        let (section, _) = self.locate(address).filter(is_content).or_else(|| {
            let ahead =
                (0..self.addresses.len()).map(|section| (section, self.addresses[section].wrapping_sub(address)));
            ahead.filter(|&(section, gap)| gap <= REACH && self.object.sections[section].is_loaded()).find(is_content)
        })?;
        Some((section, address.wrapping_sub(self.addresses[section]) as i64))
    }

    /// Makes a relocation of a field that the linker had filled in.
    pub fn add_relocation(&mut self, section: usize, relocation: Relocation) -> Option<()> {
        let section = &mut self.object.sections[section];
        relocation.store(&mut section.data, 0)?;
        section.relocations.push(relocation);
        Some(())
    }

    /// A symbol for the start of a section of a linked file, for relocations to count from.
    pub fn section_symbol(&mut self, section: usize) -> usize {
        *self.section_symbols.entry(section).or_insert_with(|| {
            self.object.symbols.push(Symbol::of_section(section));
            self.object.symbols.len() - 1
        })
    }
}

impl Recipe {
    /// Adds what it takes to give exactly `original`, and to notice edits. `built` is what `object` gives without.
    pub fn complete(&mut self, object: &Object, built: &[u8], original: &[u8]) -> Result<(), elf::Error> {
        if built == original {
            self.frozen = None;
        } else {
            self.delta = delta::between(built, original)?;
        }
        if !self.delta.is_empty() || object.sections.iter().any(Section::is_perishable) {
            self.fingerprint = Some(xxh3_64(built));
        }
        Ok(())
    }
}

/// Names that start with a dot belong to the assembler, `@` starts a specifier, and not every byte survives an editor.
fn is_plain(name: &[u8]) -> bool {
    let is_safe = |name: &str| !name.contains(|letter: char| letter.is_control() || letter == '@');
    name.first().is_some_and(|&first| first != b'.') && str::from_utf8(name).is_ok_and(is_safe)
}

fn stem(name: &[u8]) -> Vec<u8> {
    let plain = name.iter().skip_while(|byte| !byte.is_ascii_alphabetic() && **byte != b'_');
    let stem: Vec<u8> =
        plain.map(|&byte| if byte.is_ascii_alphanumeric() || byte == b'.' { byte } else { b'_' }).collect();
    if stem.is_empty() { b"unnamed".into() } else { stem }
}
