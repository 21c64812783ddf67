//! The input of the analysis: sections, entry points and relocations, independent of the container.

use std::collections::BTreeMap;
use std::ops::Range;

use gcnkit_formats::elf::{AddressMap, Extent};
use gcnkit_isa::Target;
use gcnkit_isa::gpus::{Capability, Gpu};
use gcnkit_isa::kernel::HEADER;

/// An offset in a section of an [`Image`]. One that was computed may lie outside the section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub section: u32,
    pub offset: u32,
}

impl Location {
    pub fn new(section: usize, offset: u64) -> Self {
        Self { section: section as u32, offset: u32::try_from(offset).unwrap_or(u32::MAX) }
    }

    /// Adds a distance in bytes, within the same section.
    #[inline]
    pub fn add_offset(self, distance: i64) -> Self {
        Self { offset: self.offset.wrapping_add(distance as u32), ..self }
    }

    /// The distance from a location in the same section.
    pub fn subtract(self, from: Self) -> i64 {
        (self.offset.wrapping_sub(from.offset) as i32).into()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Section<'a> {
    /// Empty for a section that takes no room in the file, or that stands for an undefined symbol.
    pub bytes: &'a [u8],
    /// `None` until the section is linked.
    pub address: Option<u64>,
    pub is_code: bool,
    /// The program may change it at run time.
    pub is_writable: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct KernelEntry {
    /// The first instruction.
    pub location: Location,
    pub wave32: bool,
    /// Where the hardware starts instead if it preloads arguments.
    pub preload_entry: Option<Location>,
}

impl KernelEntry {
    /// With preloaded arguments and [`Capability::PreloadEntry`], the hardware starts a kernel this many bytes after its first instruction.
    pub const PRELOAD_OFFSET: u32 = 256;

    pub fn new(location: Location, wave32: bool, has_preload_entry: bool) -> Self {
        let preload_entry = has_preload_entry.then(|| location.add_offset(Self::PRELOAD_OFFSET.into()));
        Self { location, wave32, preload_entry }
    }

    /// `preload_length` is the number of SGPRs into which the descriptor preloads arguments.
    pub fn has_preload_entry(gpu: &Gpu, preload_length: u64) -> bool {
        preload_length != 0 && gpu.has(Capability::PreloadEntry)
    }

    /// A kernel whose header is at `header`. An entry offset that cannot be right stands for the usual one.
    pub fn after_header(header: Location, wave32: bool, entry_offset: u64) -> Self {
        let is_valid = (HEADER.size as u64..=i32::MAX as u64).contains(&entry_offset);
        Self::new(header.add_offset(if is_valid { entry_offset as i64 } else { HEADER.size as i64 }), wave32, false)
    }
}

/// What the linker or the loader writes into a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    /// The distance from the field to this location, or the low half of that.
    Relative(Location),
    /// The address of this location, or the low half of that.
    Absolute(Location),
    /// A high half, or a value that depends on no location.
    Other,
}

#[derive(Clone, Debug)]
pub struct Image<'a> {
    pub target: Target,
    pub sections: Vec<Section<'a>>,
    pub kernels: Vec<KernelEntry>,
    pub functions: Vec<Location>,
    /// Further locations at which an instruction is known to start, whether or not control reaches it.
    pub instruction_starts: Vec<Location>,
    /// The locations of all symbols. A table ends at the next one.
    pub symbols: Vec<Location>,
    /// The extents of the data symbols that have a size.
    pub objects: Vec<Range<Location>>,
    /// The parts of code sections that are known to be data.
    pub data: Vec<Range<Location>>,
    /// By the location of the field.
    pub relocations: BTreeMap<Location, Relocation>,
    /// Of the sections that have an address.
    pub addresses: AddressMap,
}

impl<'a> Image<'a> {
    pub fn new(target: Target, sections: Vec<Section<'a>>) -> Self {
        let extents = sections.iter().enumerate().filter_map(|(index, section)| {
            let size = section.bytes.len() as u64;
            Some(Extent { section: index, address: section.address?, size })
        });
        Self {
            target,
            addresses: extents.collect(),
            sections,
            kernels: Vec::new(),
            functions: Vec::new(),
            instruction_starts: Vec::new(),
            symbols: Vec::new(),
            objects: Vec::new(),
            data: Vec::new(),
            relocations: BTreeMap::new(),
        }
    }

    /// One section of raw code.
    pub fn from_code(target: Target, bytes: &'a [u8]) -> Self {
        Self::new(target, vec![Section { bytes, address: Some(0), is_code: true, is_writable: false }])
    }

    /// `start` is where the kernel's header is. Without a header, it is the first instruction.
    pub fn add_kernel(&mut self, start: Location, entry: KernelEntry) {
        self.data.push(start..entry.location);
        self.kernels.push(entry);
    }

    #[inline]
    pub fn get_section(&self, location: Location) -> &Section<'a> {
        &self.sections[location.section as usize]
    }

    /// The bytes from a location to the end of its section.
    pub fn get_bytes(&self, location: Location) -> &'a [u8] {
        self.get_section(location).bytes.get(location.offset as usize..).unwrap_or_default()
    }

    /// Whether a location lies within its section, or at the end.
    pub fn contains(&self, location: Location) -> bool {
        location.offset as usize <= self.get_section(location).bytes.len()
    }

    /// Adds a distance to a location. In a linked image the result may be in another section.
    pub fn displace(&self, from: Location, distance: i64) -> Location {
        let local = from.add_offset(distance);
        let Some(address) = self.get_section(from).address.filter(|_| !self.contains(local)) else { return local };
        let address = address.wrapping_add_signed((local.offset as i32).into());
        let found = self.addresses.holding(address).or_else(|| self.addresses.ending(address));
        found.map_or(local, |(section, offset)| Location::new(section, offset))
    }
}
