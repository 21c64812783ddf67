//! Which parts of an image are code, where its functions start, and how each part is decoded.

use std::ops::Range;

use gcnkit_isa::Target;
use gcnkit_isa::gpus::Capability;

use crate::{Image, Location, RangeSet, Relocation};

/// The start of a kernel or a function.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub location: Location,
    pub is_kernel: bool,
    pub wave32: bool,
}

pub struct CodeMap {
    /// Sorted, with one for each location.
    pub entries: Vec<Entry>,
    /// The other locations at which control may arrive without a branch.
    pub roots: Vec<Location>,
    pub data: RangeSet,
    /// No instruction reaches across one of these. Sorted.
    barriers: Vec<Location>,
    /// For code outside kernels.
    target: Target,
}

impl CodeMap {
    /// `tables` are the jump tables that lie among the code.
    pub fn new(image: &Image, tables: &[Range<Location>]) -> Self {
        // Functions have the wave size of the kernels that call them.
        let first_kernel = image.kernels.iter().min_by_key(|kernel| kernel.location);
        let wave32 = first_kernel.map_or(image.target.wave32, |kernel| kernel.wave32);
        // The hardware has halves of registers, whichever syntax the source used.
        let target = Target { wave32, true16: image.target.gpu.has(Capability::True16), ..image.target };

        let kernels =
            image.kernels.iter().map(|it| Entry { location: it.location, is_kernel: true, wave32: it.wave32 });
        let functions = image.functions.iter().map(|&location| Entry { location, is_kernel: false, wave32 });
        let mut entries: Vec<_> = kernels.chain(functions).collect();
        entries.sort_by_key(|entry| entry.location);
        entries.dedup_by_key(|entry| entry.location);

        let data: RangeSet = image.data.iter().chain(tables).cloned().collect();
        let mut barriers = image.instruction_starts.clone();
        barriers.extend(entries.iter().map(|entry| entry.location));
        barriers.extend(data.iter().map(|range| range.start));
        barriers.sort_unstable();
        Self { roots: find_roots(image, &entries), entries, data, barriers, target }
    }

    pub fn is_code(&self, image: &Image, location: Location) -> bool {
        image.get_section(location).is_code && !image.get_bytes(location).is_empty() && !self.data.contains(location)
    }

    /// The offset up to which an instruction at `location` may reach.
    pub fn find_limit(&self, image: &Image, location: Location) -> u32 {
        let section_size = u32::try_from(image.get_section(location).bytes.len()).unwrap_or(u32::MAX);
        let barrier = self.barriers.get(self.barriers.partition_point(|&barrier| barrier <= location));
        barrier.filter(|it| it.section == location.section).map_or(section_size, |it| it.offset.min(section_size))
    }

    /// The index of the last entry at or before a location, in the same section.
    pub fn find_enclosing_entry(&self, location: Location) -> Option<usize> {
        let index = self.entries.partition_point(|entry| entry.location <= location).checked_sub(1)?;
        (self.entries[index].location.section == location.section).then_some(index)
    }

    pub fn get_entry(&self, location: Location) -> Option<&Entry> {
        self.find_enclosing_entry(location).map(|index| &self.entries[index]).filter(|it| it.location == location)
    }

    pub fn is_wave32(&self, location: Location) -> bool {
        self.find_enclosing_entry(location).map_or(self.target.wave32, |index| self.entries[index].wave32)
    }

    #[inline]
    pub fn get_target(&self, wave32: bool) -> Target {
        Target { wave32, ..self.target }
    }
}

fn find_roots(image: &Image, entries: &[Entry]) -> Vec<Location> {
    let mut has_entry = vec![false; image.sections.len()];
    entries.iter().for_each(|entry| has_entry[entry.location.section as usize] = true);
    let section_starts = (0..image.sections.len()).filter(|&index| !has_entry[index]).map(|it| Location::new(it, 0));
    let preload_entries = image.kernels.iter().filter_map(|kernel| kernel.preload_entry);
    let pointers = image.relocations.values().filter_map(|relocation| match relocation {
        Relocation::Absolute(target) => Some(*target),
        _ => None,
    });
    section_starts.chain(preload_entries).chain(pointers).filter(|&root| image.get_section(root).is_code).collect()
}
