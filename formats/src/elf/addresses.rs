//! Finds the section that an address lies in.

use foldhash::HashMap;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub section: usize,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Default)]
pub struct AddressMap {
    /// Those that are not empty, by address.
    sorted: Vec<Extent>,
    /// The first that ends at each address.
    by_end: HashMap<u64, Extent>,
}

impl FromIterator<Extent> for AddressMap {
    fn from_iter<T: IntoIterator<Item = Extent>>(extents: T) -> Self {
        let mut map = Self::default();
        for extent in extents {
            map.by_end.entry(extent.address.wrapping_add(extent.size)).or_insert(extent);
            map.sorted.extend(Some(extent).filter(|extent| extent.size > 0));
        }
        map.sorted.sort_by_key(|extent| extent.address);
        map.sorted.dedup_by_key(|extent| extent.address);
        map
    }
}

impl AddressMap {
    /// The section that holds an address, and the offset within it.
    pub fn holding(&self, address: u64) -> Option<(usize, u64)> {
        let extent = self.sorted[..self.sorted.partition_point(|extent| extent.address <= address)].last()?;
        Some((extent.section, address - extent.address)).filter(|&(_, offset)| offset < extent.size)
    }

    /// The section that ends at an address, and its size.
    pub fn ending(&self, address: u64) -> Option<(usize, u64)> {
        self.by_end.get(&address).map(|extent| (extent.section, extent.size))
    }
}
