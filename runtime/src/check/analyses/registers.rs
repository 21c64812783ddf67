//! Compares the registers that a kernel uses, callees included, with those that its settings allocate.

use crate::check::code::{Section, Steps};
use crate::check::fault::{Fault, Problem};
use crate::instruction::RegisterFile;

pub fn check(section: &Section, steps: &Steps) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (kernel, usage) in section.entries.iter().filter_map(|entry| Some((entry.kernel?, entry.usage))) {
        let shortages = kernel.allocation.list_shortages(&kernel.target, &usage);
        for shortage in shortages.filter(|shortage| !(steps.allocates_vgprs && shortage.file == RegisterFile::Vgpr)) {
            let location = shortage.highest.location;
            let is_local = location.section == section.locate(0).section;
            let offset = if is_local { location.offset as usize } else { kernel.code.start };
            faults.push(Fault { offset, cause: None, problem: Problem::Registers { shortage, kernel: kernel.start } });
        }
    }
    faults
}
