//! Sections, and putting bytes into them.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use gcnkit_formats::elf::abi;

use super::{Assembler, Definition, Result, SymbolId, limits};
use crate::syntax::{SyntaxError, shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(u32);

impl SectionId {
    /// Where labels are plain numbers, as after `.struct`. It is current until the container opens a section.
    pub const ABSOLUTE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Bytes,
    Note,
    /// Bytes with another ELF section type.
    Other(u32),
    /// Has a size and labels, and takes no room in the file.
    Zeros,
    /// Holds a container's settings: no bytes and no labels.
    Settings,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: Vec<u8>,
    pub kind: SectionKind,
    /// ELF's `SHF_*`.
    pub flags: u64,
    pub alignment: u64,
    pub entry_size: u64,
    pub group: Option<Group>,
    /// A symbol in the section that this one is ordered by.
    pub linked_to: Option<SymbolId>,
    /// Tells sections of one name apart, such as those of different kernels.
    pub unique: Option<u32>,
    pub data: Vec<u8>,
    /// Where it is loaded. Places in two sections that have addresses can be subtracted.
    pub address: Option<u64>,
    /// Whether its labels count as plain numbers in expressions: their offsets.
    pub numeric_labels: bool,
    /// The bytes that come before `data`: earlier subsections, or all of a section of zeros.
    pub(crate) skipped: u64,
    /// Stands for its start in relocations.
    pub(crate) symbol: Option<SymbolId>,
    pub(crate) subsection: u32,
    pub(crate) other_subsections: BTreeMap<u32, Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: SymbolId,
    pub comdat: bool,
}

impl Section {
    pub const WRITE: u64 = 1;
    pub const ALLOCATE: u64 = 2;
    pub const EXECUTE: u64 = 4;
    pub const MERGE: u64 = 0x10;
    pub const STRINGS: u64 = 0x20;
    pub const LINK_ORDER: u64 = 0x80;
    pub const GROUP: u64 = 0x200;
    pub const THREAD_LOCAL: u64 = 0x400;
    pub const RETAIN: u64 = 0x20_0000;
    pub const EXCLUDE: u64 = 0x8000_0000;

    pub fn new(name: impl AsRef<[u8]>, kind: SectionKind) -> Self {
        Self {
            name: name.as_ref().to_vec(),
            kind,
            flags: 0,
            alignment: 1,
            entry_size: 0,
            group: None,
            linked_to: None,
            unique: None,
            data: Vec::new(),
            address: None,
            numeric_labels: false,
            skipped: 0,
            symbol: None,
            subsection: 0,
            other_subsections: BTreeMap::new(),
        }
    }

    pub fn with_flags(self, flags: u64) -> Self {
        Self { flags, ..self }
    }

    /// An empty `.text`.
    pub fn text() -> Self {
        Self { alignment: 4, ..Self::new(".text", SectionKind::Bytes) }.with_flags(Self::ALLOCATE | Self::EXECUTE)
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.skipped + self.data.len() as u64
    }

    pub fn is_code(&self) -> bool {
        self.flags & Self::EXECUTE != 0
    }

    #[inline]
    pub fn holds_bytes(&self) -> bool {
        !matches!(self.kind, SectionKind::Zeros | SectionKind::Settings)
    }

    /// Puts the present subsection aside and continues `number`, which is expected to start at `start`.
    pub(super) fn enter_subsection(&mut self, number: u32, start: u64) {
        if number != self.subsection && self.holds_bytes() {
            let data = self.other_subsections.remove(&number).unwrap_or_default();
            self.other_subsections.insert(self.subsection, std::mem::replace(&mut self.data, data));
            (self.subsection, self.skipped) = (number, start);
        }
    }

    /// Joins the subsections, and returns where each of the later ones starts.
    pub(super) fn join_subsections(&mut self) -> Vec<(u32, u64)> {
        self.enter_subsection(0, 0);
        let later = std::mem::take(&mut self.other_subsections).into_iter();
        later
            .map(|(number, data)| {
                let start = self.size();
                self.data.extend(data);
                (number, start)
            })
            .collect()
    }
}

type Identity = (Vec<u8>, Option<SymbolId>, Option<SymbolId>, Option<u32>);

fn identity(section: &Section) -> Identity {
    (section.name.clone(), section.group.map(|group| group.signature), section.linked_to, section.unique)
}

pub struct Sections {
    sections: Vec<Section>,
    index: HashMap<Identity, SectionId>,
}

impl Default for Sections {
    fn default() -> Self {
        Self { sections: vec![Section::new("the absolute section", SectionKind::Zeros)], index: HashMap::default() }
    }
}

impl Sections {
    pub fn add(&mut self, section: Section) -> SectionId {
        let id = SectionId(self.sections.len() as u32);
        self.index.entry(identity(&section)).or_insert(id);
        self.sections.push(section);
        id
    }

    /// The first section of this name that is in no group and has no unique number.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<SectionId> {
        self.index.get(&(name.as_ref().to_vec(), None, None, None)).copied()
    }

    /// The section with the same name, group and unique number; `section` itself if there is none.
    pub fn find_or_add(&mut self, section: Section) -> SectionId {
        self.index.get(&identity(&section)).copied().unwrap_or_else(|| self.add(section))
    }

    /// In the order in which they were added.
    pub fn ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (1..self.sections.len() as u32).map(SectionId)
    }
}

impl Index<SectionId> for Sections {
    type Output = Section;

    #[inline]
    fn index(&self, id: SectionId) -> &Section {
        &self.sections[id.index()]
    }
}

impl IndexMut<SectionId> for Sections {
    #[inline]
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.index()]
    }
}

/// `s_nop 0`, which is the same word on every GPU.
pub const CODE_PADDING: u32 = 0xbf80_0000;

impl Assembler<'_> {
    /// The section that bytes go to.
    pub fn section(&self) -> SectionId {
        self.current
    }

    pub fn switch_to(&mut self, section: SectionId) {
        self.current = section;
        self.section_symbol(section);
    }

    /// The symbol that stands for the start of a section.
    pub fn section_symbol(&mut self, section: SectionId) -> SymbolId {
        *self.sections[section].symbol.get_or_insert_with(|| {
            let symbol = self.symbols.anonymous(b"");
            self.symbols[symbol].definition = Definition::Place(Place { section, offset: 0 });
            self.symbols[symbol].kind = abi::STT_SECTION;
            symbol
        })
    }

    #[inline]
    pub fn position(&self) -> Place {
        Place { section: self.current, offset: self.sections[self.current].size() }
    }

    #[inline(always)]
    pub fn emit(&mut self, bytes: &[u8]) -> Result {
        if self.sections[self.current].kind == SectionKind::Zeros && self.dialect == crate::Dialect::Llvm {
            return self.fill(bytes, 1);
        }
        self.room_for(bytes.len() as u64)?.extend_from_slice(bytes);
        Ok(())
    }

    /// The current section's bytes, if `count` more may be added to them.
    #[inline(always)]
    pub(super) fn room_for(&mut self, count: u64) -> Result<&mut Vec<u8>> {
        if self.dwarf.lines.waiting_in.is_some() {
            self.place_waiting_row();
        }
        let has_room = self.has_room_for(count);
        self.emitted = self.emitted.saturating_add(count);
        if !has_room {
            return Err(self.no_room());
        }
        Ok(&mut self.sections[self.current].data)
    }

    #[inline]
    pub(super) fn has_room_for(&self, count: u64) -> bool {
        self.emitted.saturating_add(count) <= limits::OUTPUT_BYTES && self.sections[self.current].holds_bytes()
    }

    #[cold]
    fn no_room(&mut self) -> SyntaxError {
        if self.emitted > limits::OUTPUT_BYTES {
            return self.halt(format!("the output would be larger than {} MiB", limits::OUTPUT_BYTES >> 20));
        }
        SyntaxError::statement(format!("{} cannot hold code or data", shown(&self.sections[self.current].name)))
    }

    /// Emits `pattern` so many times. A section of zeros only grows.
    #[inline(never)]
    pub fn fill(&mut self, pattern: &[u8], count: u64) -> Result {
        let bytes = count.saturating_mul(pattern.len() as u64);
        let section = &mut self.sections[self.current];
        if section.kind == SectionKind::Zeros && pattern.iter().all(|&byte| byte == 0) {
            let size = section.skipped.saturating_add(bytes);
            if size > limits::RESERVED_BYTES && self.current != SectionId::ABSOLUTE {
                return Err(SyntaxError::statement("the section would be larger than any address space"));
            }
            section.skipped = size;
        } else if let &[byte] = pattern {
            let data = self.room_for(bytes)?;
            data.resize(data.len() + bytes as usize, byte);
        } else if bytes > 0 {
            let data = self.room_for(bytes)?;
            let (start, end) = (data.len(), data.len() + bytes as usize);
            data.extend(pattern);
            while data.len() < end {
                data.extend_from_within(start..data.len().min(start + end - data.len()));
            }
        }
        Ok(())
    }

    /// Pads to a multiple of `alignment`, which is a power of two, and raises the section's own alignment to it.
    pub fn align(&mut self, alignment: u64) -> Result {
        let section = &mut self.sections[self.current];
        section.alignment = section.alignment.max(alignment);
        self.pad(self.distance_to_alignment(alignment))
    }

    pub(super) fn distance_to_alignment(&self, alignment: u64) -> u64 {
        self.position().offset.wrapping_neg() & alignment.saturating_sub(1)
    }

    /// Emits instructions that do nothing in a section of code, and zeros elsewhere.
    pub(super) fn pad(&mut self, count: u64) -> Result {
        let section = &self.sections[self.current];
        if !(section.is_code() && section.holds_bytes()) {
            return self.fill(&[0], count);
        }
        // After an odd number of bytes, CLRX puts some of the zeros last. No code runs into such padding.
        let zeros = if self.dialect == crate::Dialect::Clrx { count.min(count.wrapping_neg() % 4) } else { count % 4 };
        self.fill(&[0], zeros)?;
        self.fill(&CODE_PADDING.to_le_bytes(), (count - zeros) / 4)?;
        self.fill(&[0], (count - zeros) % 4)
    }
}
