//! The values that a kernel's metadata repeats of its descriptor or header, and keeping the two in agreement.

use gcnkit_formats::hsa::metadata::{self, Value, v2_spelling};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{Field, Layout};

use crate::Target;

pub const TARGET_KEY: &str = "amdhsa.target";

/// When a value in the metadata suits the one in the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Equal,
    /// The settings have it rounded up to a multiple of this.
    Rounded(u64),
    /// The metadata may have more.
    AtLeast,
    /// The runtime allocates what the metadata says. It may be that either was edited, so neither is lowered.
    Allocation,
}

#[derive(Clone, Copy, Debug)]
pub struct Mirrored {
    /// As code object v3 spells it.
    pub key: &'static str,
    pub value: u64,
    pub agreement: Agreement,
}

pub fn list_mirrored(target: &Target, layout: &Layout, bytes: &[u8]) -> Vec<Mirrored> {
    let gpu = target.gpu;
    let get = |field| layout.get(gpu, bytes, field);
    let wave32 = super::print::wave32(layout, target, bytes);
    let count =
        |key, field, granule: u32| (key, (get(field) + 1) * u64::from(granule), Agreement::Rounded(granule.into()));
    let mut values = vec![
        (".group_segment_fixed_size", get(Field::GroupSegmentSize), Agreement::Allocation),
        (".private_segment_fixed_size", get(Field::PrivateSegmentSize), Agreement::Allocation),
        (".kernarg_segment_size", get(Field::KernargSize), Agreement::AtLeast),
        (".uses_dynamic_stack", get(Field::DynamicStack), Agreement::AtLeast),
        (".wavefront_size", if wave32 { 32 } else { 64 }, Agreement::Equal),
        (".workgroup_processor_mode", get(Field::WgpMode), Agreement::Equal),
        count(".vgpr_count", Field::VgprBlocks, gpu.vgpr_file(wave32).encoding_granule),
    ];
    if !gpu.has(Capability::AllSgprsAllocated) && !gpu.has(Capability::FixedSgprCount) {
        values.push(count(".sgpr_count", Field::SgprBlocks, gpu.sgprs.encoding_granule));
    }
    values.into_iter().map(|(key, value, agreement)| Mirrored { key, value, agreement }).collect()
}

impl Mirrored {
    /// The number that a kernel's item has under the key, if it does not suit the settings.
    pub fn find_mismatch(&self, item: &Value) -> Option<u64> {
        let stated = crate::binary::lookup(item, self.key)?;
        let stated = stated.as_u64().or(stated.as_bool().map(u64::from))?;
        let agrees = match self.agreement {
            Agreement::Equal | Agreement::Allocation => stated == self.value,
            Agreement::Rounded(granule) => stated.max(1).checked_next_multiple_of(granule) == Some(self.value),
            Agreement::AtLeast => stated >= self.value,
        };
        (!agrees).then_some(stated)
    }

    pub fn write(&self, item: &mut Value, is_v2: bool, number: u64) {
        let (map, key) = match is_v2 {
            true => (metadata::entry(item, "CodeProps", || Value::Nil), v2_spelling(self.key)),
            false => (item, self.key.to_owned()),
        };
        let stated = metadata::entry(map, &key, || Value::Nil);
        *stated = if stated.is_bool() { (number != 0).into() } else { number.into() };
    }
}

/// Whether a document names another target. `.gcnkit_keep` records the target by the flags of its ELF header.
pub fn has_other_target(document: &Value, target: &Target) -> bool {
    metadata::get(document, TARGET_KEY).is_some_and(|stated| stated.as_str() != Some(&target.full_id()))
}
