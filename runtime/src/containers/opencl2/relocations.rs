//! Turns the assembler's relocations into those of the inner file.

use std::cmp::Reverse;

use gcnkit_formats::opencl2::{Kernel, Relocation, Segment};

use super::{OpenCl2, PLACEHOLDER, SEGMENTS};
use crate::assembler::{Assembler, SymbolId};
use crate::containers::clrx::{Failure, Owner, Program};

pub(super) struct FoundRelocation {
    /// Its offset counts from the code of `owner`.
    relocation: Relocation,
    owner: Owner,
    label: SymbolId,
}

pub(super) fn take(program: &Program, asm: &mut Assembler) -> Result<Vec<FoundRelocation>, Failure> {
    let segment_of = |section| {
        Segment::ALL
            .into_iter()
            .find(|&segment| program.find(Owner::Inner, SEGMENTS[segment as usize]) == Some(section))
    };
    let converted = std::mem::take(&mut asm.relocations).into_iter().map(|relocation| {
        let found = program.relocate(asm, &relocation, PLACEHOLDER).and_then(|(half, target)| {
            let offset = relocation.place.offset;
            let addend = target.offset as i64;
            Some(FoundRelocation {
                relocation: Relocation { offset, half, segment: segment_of(target.section)?, addend },
                owner: program.owner_of(relocation.place.section)?,
                label: relocation.symbol?,
            })
        });
        let message =
            "the driver can only fill in a half of an address in .rodata, .data or .bss, in a 32-bit word of code";
        found.ok_or_else(|| Failure { location: Some(relocation.location), message: message.into() })
    });
    converted.collect()
}

impl OpenCl2 {
    /// The order means nothing to the driver. In shared code, CLRX groups the relocations by label.
    pub(super) fn ordered(
        &self,
        mut found: Vec<FoundRelocation>,
        kernels: &[Kernel],
        program: &Program,
    ) -> Vec<Relocation> {
        for FoundRelocation { owner, relocation, .. } in &mut found {
            if let Owner::Kernel(index) = *owner {
                relocation.offset += kernels[index].code.start as u64;
            }
        }
        let is_grouped = program.shares_code && !program.is_from_binary;
        let group = |found: &FoundRelocation| (found.relocation.segment as u8, Reverse(found.label));
        found.sort_by_key(|found| (is_grouped.then(|| group(found)), found.relocation.offset));
        let relocations: Vec<_> = found.into_iter().map(|found| found.relocation).collect();
        if self.relocation_order.len() != relocations.len() {
            return relocations;
        }
        let mut ranked: Vec<_> = self.relocation_order.iter().zip(relocations).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, relocation)| relocation).collect()
    }
}
