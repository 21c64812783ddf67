//! A set of locations, stored as ranges.

use std::ops::Range;

use crate::Location;

/// Sorted and disjoint ranges.
#[derive(Clone, Debug, Default)]
pub struct RangeSet(Vec<Range<Location>>);

impl RangeSet {
    pub fn iter(&self) -> impl Iterator<Item = Range<Location>> + Clone {
        self.0.iter().cloned()
    }

    /// The range that holds a location.
    pub fn find(&self, location: Location) -> Option<&Range<Location>> {
        let index = self.0.partition_point(|range| range.end <= location);
        self.0.get(index).filter(|range| range.start <= location)
    }

    pub fn contains(&self, location: Location) -> bool {
        self.find(location).is_some()
    }
}

/// Overlapping ranges are merged. Adjacent ones stay apart.
impl FromIterator<Range<Location>> for RangeSet {
    fn from_iter<Ranges: IntoIterator<Item = Range<Location>>>(ranges: Ranges) -> Self {
        let mut merged: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        merged.sort_by_key(|range| range.start);
        merged.dedup_by(|next, previous| {
            let overlaps = next.start < previous.end;
            if overlaps {
                previous.end = previous.end.max(next.end);
            }
            overlaps
        });
        Self(merged)
    }
}
