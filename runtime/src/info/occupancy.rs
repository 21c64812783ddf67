//! How many waves of a kernel a SIMD can hold, computed as for clang's `; Occupancy:` comment.

use serde::Serialize;

use crate::Target;

/// What a kernel takes.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub target: Target,
    /// With the special registers.
    pub sgprs: u64,
    /// With the accumulation registers, where they share the file.
    pub vgprs: u64,
    pub lds: u64,
    /// The least and the most work-items of a workgroup. The better of them counts.
    pub workgroup_sizes: [u64; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Occupancy {
    /// For each SIMD.
    pub waves: u64,
    pub max_waves: u64,
    /// Empty at the most that the GPU holds.
    pub limited_by: Vec<Resource>,
    /// All that must be saved for at least one wave more. Empty if saving does not help.
    pub next_step: Vec<Saving>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    Vgprs,
    Sgprs,
    Lds,
    WorkgroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Saving {
    pub resource: Resource,
    /// In registers or in bytes.
    pub save: u64,
    pub at_most: u64,
}

impl Demand {
    pub fn occupancy(&self) -> Occupancy {
        let max_waves = self.target.gpu.waves_per_simd.into();
        let amounts = [(Resource::Vgprs, self.vgprs), (Resource::Sgprs, self.sgprs), (Resource::Lds, self.lds)];
        let waves = amounts.iter().map(|&(resource, amount)| self.waves(resource, amount)).fold(max_waves, u64::min);
        let mut occupancy = Occupancy { waves, max_waves, limited_by: Vec::new(), next_step: Vec::new() };
        for (resource, amount) in amounts.into_iter().filter(|it| waves < max_waves && self.waves(it.0, it.1) == waves)
        {
            let is_enough = |less| self.waves(resource, less) > waves;
            if is_enough(0) {
                let at_most = last_where(amount, is_enough);
                occupancy.limited_by.push(resource);
                occupancy.next_step.push(Saving { resource, save: amount - at_most, at_most });
            } else {
                occupancy.limited_by.push(Resource::WorkgroupSize);
                occupancy.next_step.clear();
            }
        }
        occupancy
    }

    /// What one resource allows on its own.
    fn waves(&self, resource: Resource, amount: u64) -> u64 {
        let (gpu, most) = (self.target.gpu, self.target.gpu.waves_per_simd.into());
        match resource {
            Resource::Vgprs => gpu.vgpr_file(self.target.wave32).waves(amount, most),
            Resource::Sgprs => gpu.waves_with_sgprs(amount, most),
            Resource::Lds | Resource::WorkgroupSize => self.waves_of_whole_workgroups(amount).clamp(1, most),
        }
    }

    /// A compute unit, or a pair of them, holds only whole workgroups, each with its local memory and a barrier.
    fn waves_of_whole_workgroups(&self, lds: u64) -> u64 {
        let (gpu, cus) = (self.target.gpu, self.target.cus_per_workgroup());
        let simds = u64::from(gpu.simds_per_cu * cus);
        let slots = simds * u64::from(gpu.waves_per_simd);
        let granule = u64::from(gpu.lds.allocation_granule);
        let by_lds = (u64::from(gpu.lds.per_cu * cus) / granule).checked_div(lds.div_ceil(granule)).unwrap_or(slots);
        let workgroups = |waves: u64| {
            let by_barriers = if waves == 1 { slots } else { (gpu.barriers_per_cu * cus).into() };
            (slots / waves).min(by_barriers).min(by_lds)
        };
        let [small, large] = self.workgroup_sizes.map(|size| size.div_ceil(self.target.wave_size().into()).max(1));
        let (with_small, with_large) = (small * workgroups(small), large * workgroups(large));
        if with_large >= with_small {
            return with_large.div_ceil(simds);
        }
        // As many workgroups as of the smallest size, grown into the slots that they leave.
        (workgroups(small) * (slots / workgroups(small)).min(large)).div_ceil(simds)
    }
}

/// The highest number below `end` for which `holds`, which it does for 0 and not for `end`.
fn last_where(mut end: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let mut last = 0;
    while end - last > 1 {
        let middle = last.midpoint(end);
        *if holds(middle) { &mut last } else { &mut end } = middle;
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occupancy(gpu: &str, [sgprs, vgprs, lds]: [u64; 3], workgroup_sizes: [u64; 2]) -> Occupancy {
        Demand { target: Target::parse(gpu).unwrap(), sgprs, vgprs, lds, workgroup_sizes }.occupancy()
    }

    /// Each row has the counts and the occupancy that LLVM 22 reports for a kernel whose LDS fills whole granules.
    #[test]
    fn occupancy_is_clangs() {
        for row in include_str!("occupancy.tsv").lines().skip(1) {
            let (gpu, numbers) = row.split_once('\t').unwrap();
            let numbers: Vec<u64> = numbers.split('\t').map(|number| number.parse().unwrap()).collect();
            let [sgprs, vgprs, lds, least, most, waves] = numbers[..] else { panic!("{row}") };
            assert_eq!(occupancy(gpu, [sgprs, vgprs, lds], [least, most]).waves, waves, "{row}");
        }
    }

    /// The granules are those of LLVM's `lds-alloc-granularity-*` features. clang 22 does not round.
    #[test]
    fn lds_is_allocated_in_whole_granules() {
        for (gpu, lds_size, expected_limit) in [
            ("gfx600", 10_900, 42 * 256),
            ("gfx900", 21_800, 42 * 512),
            ("gfx942", 21_800, 42 * 512),
            ("gfx950", 54_000, 42 * 1280),
            ("gfx1010", 43_600, 85 * 512),
            ("gfx1030", 43_100, 42 * 1024),
            ("gfx1100", 43_100, 42 * 1024),
            ("gfx1201", 43_100, 42 * 1024),
            ("gfx1250", 109_000, 53 * 2048),
        ] {
            let expected = Saving { resource: Resource::Lds, save: lds_size - expected_limit, at_most: expected_limit };
            assert_eq!(occupancy(gpu, [20, 8, lds_size], [256; 2]).next_step, [expected], "{gpu}");
        }
    }

    #[test]
    fn the_next_step_says_what_to_save() {
        let found = occupancy("gfx900", [20, 72, 0], [1, 256]);
        assert_eq!(found.next_step, [Saving { resource: Resource::Vgprs, save: 8, at_most: 64 }]);
        let found = occupancy("gfx900", [20, 8, 20000], [256; 2]);
        assert_eq!(found.next_step, [Saving { resource: Resource::Lds, save: 3616, at_most: 16384 }]);
        assert_eq!(occupancy("gfx900", [20, 8, 0], [1024; 2]).limited_by, [Resource::WorkgroupSize]);
    }
}
