//! Compares a kernel's settings with its metadata.

use crate::binary::Kernel;
use crate::check::fault::{Fault, Problem};

pub fn check(kernel: &Kernel) -> impl Iterator<Item = Fault> {
    let stated = |key| kernel.stated(key)?.as_u64();
    let allocated = [
        (".vgpr_count", Some(kernel.allocation.total_vgprs(&kernel.target))),
        (".sgpr_count", kernel.allocation.sgprs.map(u64::from)),
        (".group_segment_fixed_size", Some(kernel.lds)),
        (".private_segment_fixed_size", Some(kernel.scratch)),
    ];
    let too_small = allocated.into_iter().filter_map(move |(key, allocated)| {
        let (stated, allocated) = (stated(key)?, allocated?);
        (allocated < stated).then_some(Problem::Metadata { key, stated, allocated })
    });
    let launched = kernel.target.wave_size();
    let other_size = stated(".wavefront_size").filter(|&size| size != launched.into());
    let wave_size = other_size.map(|other| Problem::WaveSize { launched, other, is_metadata: true });
    too_small.chain(wave_size).map(|problem| Fault { offset: kernel.code.start, cause: None, problem })
}
