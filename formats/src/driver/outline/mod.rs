//! The arrangement of an ELF file that another program wrote: the order and attributes of its sections and symbols.
//!
//! An outline holds no offsets, and no size that follows from the contents, so it still applies after an edit.

mod recover;

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::{Image, Part, Result, Symbol, invalid};
use crate::elf::abi;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub os_abi: u8,
    pub abi_version: u8,
    pub kind: u16,
    pub machine: u16,
    pub flags: u32,
    /// The index of the section that holds the sections' names.
    pub section_names: u16,
    /// From index 1 on. Each takes its contents from the writer's section of that name.
    pub sections: Vec<OutlineSection>,
    /// Section indices in file order, with 0 for the section table. Those left out follow in order.
    pub order: Vec<u16>,
    /// The whole symbol table, or nothing for the writer's.
    pub symbols: Vec<OutlineSymbol>,
    /// What the writer would add and the file lacks. Anything else that the outline does not list goes last.
    pub omitted_sections: Vec<Vec<u8>>,
    pub omitted_symbols: Vec<Vec<u8>>,
    /// Relocations name the variable that they point into, and not its section.
    pub relocates_to_variables: bool,
    pub segment_alignments: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutlineSection {
    pub name: Vec<u8>,
    pub name_offset: Option<u32>,
    pub kind: u32,
    pub flags: u64,
    pub alignment: u64,
    pub entry_size: u64,
    pub link: u32,
    pub info: u32,
    /// What a string table starts with.
    pub strings: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutlineSymbol {
    pub name: Vec<u8>,
    pub name_offset: Option<u32>,
    pub info: u8,
    pub other: u8,
    pub section: u16,
    /// Without a value or a size, it has that of the writer's symbol of the same name and section.
    pub value: Option<u64>,
    pub size: Option<u64>,
}

/// Hands out the positions of equal keys, each once and in order.
struct Claims<K>(HashMap<K, VecDeque<usize>>);

impl<K: Hash + Eq> Claims<K> {
    fn new(keys: impl Iterator<Item = K>) -> Self {
        let mut positions = HashMap::<K, VecDeque<usize>>::default();
        for (position, key) in keys.enumerate() {
            positions.entry(key).or_default().push_back(position);
        }
        Self(positions)
    }

    fn claim(&mut self, key: &K) -> Option<usize> {
        self.0.get_mut(key)?.pop_front()
    }

    fn unclaimed(self) -> Vec<usize> {
        let mut positions: Vec<_> = self.0.into_values().flatten().collect();
        positions.sort_unstable();
        positions
    }
}

impl<'a> Image<'a> {
    pub fn arranged(mut self, outline: Option<&'a Outline>) -> Result<Self> {
        let Some(outline) = outline else { return Ok(self) };
        self.header.os_abi = outline.os_abi;
        self.header.abi_version = outline.abi_version;
        self.header.flags = outline.flags;
        self.kind = abi::FileType(outline.kind);
        self.machine = outline.machine;
        self.arrange_sections(outline);
        self.arrange_symbols(outline)?;
        if outline.relocates_to_variables {
            self.relocate_to_variables();
        }
        self.segment_alignments = &outline.segment_alignments;

        let count = self.parts.len();
        let mut seen = HashSet::default();
        let stated = outline.order.iter().map(|&index| usize::from(index));
        self.order = stated.chain(1..count).filter(|&index| index < count && seen.insert(index)).collect();
        Ok(self)
    }

    fn arrange_sections(&mut self, outline: &'a Outline) {
        let mut old = std::mem::replace(&mut self.parts, vec![Part::default()]);
        let mut claims = Claims::new(old[1..].iter().map(|part| part.name));
        let mut new_index = HashMap::from_iter([(0, 0)]);
        for section in &outline.sections {
            let claimed = claims.claim(&&section.name[..]).map(|position| position + 1);
            new_index.extend(claimed.map(|index| (index, self.parts.len())));
            self.parts.push(section.dress(claimed.map(|index| std::mem::take(&mut old[index]))));
        }
        let omitted: HashSet<_> = outline.omitted_sections.iter().map(Vec::as_slice).collect();
        for index in claims.unclaimed().into_iter().map(|position| position + 1) {
            if !omitted.contains(old[index].name) {
                new_index.insert(index, self.parts.len());
                self.parts.push(std::mem::take(&mut old[index]));
            }
        }

        let moved = |index: usize| if index < old.len() { new_index.get(&index).copied() } else { Some(index) };
        for Part { header, relocations, .. } in &mut self.parts[1 + outline.sections.len()..] {
            header.sh_link = moved(header.sh_link as usize).unwrap_or(0) as u32;
            if !relocations.is_empty() {
                header.sh_info = moved(header.sh_info as usize).unwrap_or(0) as u32;
            }
        }
        for symbol in &mut self.symbols {
            symbol.section = moved(symbol.section).unwrap_or(0);
        }
        self.symbol_table = moved(self.symbol_table).unwrap_or(0);
        self.section_names = outline.section_names.into();
    }

    fn arrange_symbols(&mut self, outline: &Outline) -> Result<()> {
        if outline.symbols.is_empty() {
            return Ok(());
        }
        let old = std::mem::take(&mut self.symbols);
        let mut claims = Claims::new(old.iter().map(|symbol| (&symbol.name, symbol.section)));
        let mut new_index = HashMap::default();
        for symbol in &outline.symbols {
            let claimed = claims.claim(&(&symbol.name, symbol.section.into()));
            new_index.extend(claimed.map(|index| (index, self.symbols.len())));
            self.symbols.extend(symbol.dress(claimed.map(|index| &old[index])));
        }
        let omitted: HashSet<_> = outline.omitted_symbols.iter().collect();
        for index in claims.unclaimed().into_iter().filter(|&index| !omitted.contains(&old[index].name)) {
            new_index.insert(index, self.symbols.len());
            self.symbols.push(old[index].clone());
        }
        for relocation in self.parts.iter_mut().flat_map(|part| &mut part.relocations) {
            let Some(&index) = new_index.get(&(relocation.r_sym as usize)) else {
                return invalid("a relocation needs a symbol that the layout omits");
            };
            relocation.r_sym = index as u32;
        }
        Ok(())
    }

    fn relocate_to_variables(&mut self) {
        let variables = (0..).zip(&self.symbols).filter(|(_, symbol)| symbol.info.st_type() == abi::STT_OBJECT);
        let variables: BTreeMap<_, _> =
            variables.map(|(index, symbol)| ((symbol.section, symbol.value), index)).collect();
        for relocation in self.parts.iter_mut().flat_map(|part| &mut part.relocations) {
            let symbol = self.symbols.get(relocation.r_sym as usize);
            let Some(section) = symbol.filter(|symbol| symbol.info.st_type() == abi::STT_SECTION) else { continue };
            let before = (section.section, 0)..=(section.section, relocation.r_addend as u64);
            if let Some((&(_, start), &variable)) = variables.range(before).next_back() {
                relocation.r_sym = variable;
                relocation.r_addend = relocation.r_addend.wrapping_sub_unsigned(start);
            }
        }
    }
}

impl OutlineSection {
    fn dress<'a>(&'a self, part: Option<Part<'a>>) -> Part<'a> {
        let mut part = Part { name: &self.name, name_offset: self.name_offset, ..part.unwrap_or_default() };
        let header = &mut part.header;
        header.sh_type = abi::SectionType(self.kind);
        header.sh_flags = abi::SectionFlags(self.flags);
        header.sh_addralign = self.alignment;
        header.sh_entsize = self.entry_size;
        header.sh_link = self.link;
        header.sh_info = self.info;
        match &self.strings {
            Some(strings) => part.with(&strings[..]),
            None => part,
        }
    }
}

impl OutlineSymbol {
    /// Nothing, if the symbol was to follow one that the writer no longer has.
    fn dress(&self, own: Option<&Symbol>) -> Option<Symbol> {
        Some(Symbol {
            name: self.name.clone(),
            name_offset: self.name_offset,
            info: abi::SymbolInfo(self.info),
            other: self.other,
            section: self.section.into(),
            value: self.value.or(own.map(|symbol| symbol.value))?,
            size: self.size.or(own.map(|symbol| symbol.size))?,
        })
    }
}
