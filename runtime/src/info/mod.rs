//! What `gcnkit info` tells of a binary: its kernels, what they take and what they do.

mod occupancy;
mod table;

use bstr::ByteSlice;
use gcnkit_formats::hsa::metadata::Value;
use gcnkit_isa::kernel::Field;
use indexmap::IndexMap;
use serde::Serialize;

pub use self::occupancy::{Demand, Occupancy, Resource, Saving};
pub use self::table::table;
use crate::Format;
use crate::binary::{Binary, Kernel, lookup};
use crate::instruction::{Group, RegisterCounts};

/// An instruction counts as the first of these that it is in.
const MIX: [(&str, &[Group]); 9] = [
    ("matrix", &[Group::MFMA, Group::WMMA]),
    ("vector_alu", &[Group::VALU]),
    ("vector_memory", &[Group::VMEM]),
    ("lds", &[Group::LDS, Group::LDS_DIRECT]),
    ("branch", &[Group::JUMPS, Group::MAY_JUMP, Group::CALLS]),
    ("scalar_alu", &[Group::SALU]),
    ("scalar_memory", &[Group::SMEM]),
    ("wait", &[Group::WAITS, Group::IDLES]),
    ("export", &[Group::EXPORT]),
];

/// Where nothing says how large a workgroup can be.
const USUAL_WORKGROUP_SIZE: u64 = 256;

#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// Its number, if the code object is in a fat binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<usize>,
    pub gpu: String,
    pub format: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_object_version: Option<u8>,
    pub kernels: Vec<KernelInfo>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelInfo {
    pub name: String,
    pub wave_size: u32,
    /// The sizes are in bytes.
    pub code_size: usize,
    pub lds: u64,
    pub scratch: u64,
    pub sgprs: Registers,
    pub vgprs: Registers,
    pub agprs: Registers,
    pub occupancy: Occupancy,
    /// How many there are of each kind.
    pub instructions: IndexMap<&'static str, u64>,
    pub args: Vec<ArgumentInfo>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Registers {
    /// One more than the highest that the kernel uses, with the functions that it is known to call.
    pub used: u32,
    pub allocated: u32,
}

/// Containers differ in how much of this they record.
#[derive(Clone, Debug, Serialize)]
pub struct ArgumentInfo {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub kind: Option<String>,
    pub offset: Option<u64>,
    pub size: Option<u64>,
}

impl Info {
    /// Describes the kernels whose names `wanted` accepts.
    pub fn of(binary: &Binary, wanted: impl Fn(&[u8]) -> bool) -> Self {
        let target = &binary.target;
        let kernels = binary.list_entry_points().zip(binary.compute_register_usage());
        let kernels = kernels.filter(|(kernel, _)| wanted(&kernel.name));
        let format = match target.format {
            Format::Hsa | Format::Rocm => "amdhsa",
            Format::Pal => "amdpal",
            Format::Mesa => "mesa3d",
            Format::Bare => "elf",
            Format::Gallium => "gallium",
            Format::Amd => "amd",
            Format::AmdCl2 => "amdcl2",
            Format::Raw => "raw",
        };
        Self {
            bundle: None,
            gpu: if target.format.is_clrx() { target.gpu.name.to_owned() } else { target.id() },
            format,
            code_object_version: (target.format == Format::Hsa).then_some(target.code_object_version),
            kernels: kernels
                .map(|(kernel, usage)| KernelInfo::of(binary, kernel, usage.reachable.get_counts()))
                .collect(),
        }
    }
}

impl KernelInfo {
    fn of(binary: &Binary, kernel: &Kernel, used: RegisterCounts) -> Self {
        let survey = Survey::of(binary, kernel);
        let Kernel { target, allocation, lds, scratch, .. } = *kernel;
        let registers = |used: u16, allocated| Registers { used: used.into(), allocated };
        Self {
            name: kernel.name.to_str_lossy().into_owned(),
            wave_size: target.wave_size(),
            code_size: survey.size,
            lds,
            scratch,
            sgprs: registers(used.sgprs, allocation.sgprs.unwrap_or(target.gpu.sgprs.addressable)),
            vgprs: registers(used.vgprs, allocation.vgprs),
            agprs: registers(used.agprs, allocation.agprs),
            occupancy: demand(kernel).occupancy(),
            instructions: survey.mix,
            args: kernel.metadata.as_ref().map(arguments).unwrap_or_default(),
        }
    }
}

#[derive(Default)]
struct Survey {
    /// Without the padding at the end.
    size: usize,
    mix: IndexMap<&'static str, u64>,
}

impl Survey {
    fn of(binary: &Binary, kernel: &Kernel) -> Self {
        let mut survey = Self::default();
        let mut counts = [0; MIX.len() + 1];
        // Padding counts only once something follows it.
        let mut pending = Vec::new();
        for (end, found) in binary.instructions(kernel) {
            let is_in = |groups: &[Group]| found.is_some_and(|found| groups.iter().any(|&group| found.is_in(group)));
            pending.push(MIX.iter().position(|kind| is_in(kind.1)).unwrap_or(MIX.len()));
            if !is_in(&[Group::PADS]) {
                pending.drain(..).for_each(|kind| counts[kind] += 1);
                survey.size = end;
            }
        }
        survey.mix = MIX.iter().map(|kind| kind.0).chain(["other"]).zip(counts).collect();
        survey
    }
}

fn arguments(kernel: &Value) -> Vec<ArgumentInfo> {
    let mut end = 0u64;
    let items = lookup(kernel, ".args").and_then(Value::as_array).into_iter().flatten();
    let describe = |item| {
        let text = |key| lookup(item, key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let number = |key| lookup(item, key).and_then(Value::as_u64);
        // Code object v2 records alignments instead of offsets.
        let offset = number(".offset").or_else(|| end.checked_next_multiple_of(number(".align")?));
        end = offset.unwrap_or(0).saturating_add(number(".size").unwrap_or(0));
        ArgumentInfo {
            name: text(".name"),
            type_name: text(".type_name"),
            kind: text(".value_kind"),
            offset,
            size: number(".size"),
        }
    };
    items.map(describe).collect()
}

fn demand(kernel: &Kernel) -> Demand {
    let mut target = kernel.target;
    let setting = |field| kernel.settings.as_ref().map(|(layout, bytes)| layout.get(kernel.target.gpu, bytes, field));
    target.cu_mode = setting(Field::WgpMode) == Some(0);

    // The metadata has the count that the descriptor rounds up.
    let granule = u64::from(target.gpu.sgprs.encoding_granule);
    let encoded =
        setting(Field::SgprBlocks).map(|blocks| (blocks + 1) * granule).or(kernel.allocation.sgprs.map(u64::from));
    let exact = kernel
        .stated(".sgpr_count")
        .and_then(Value::as_u64)
        .filter(|count| kernel.settings.is_none() || count.checked_next_multiple_of(granule) == encoded);

    let required = kernel.stated(".reqd_workgroup_size").and_then(Value::as_array).into_iter().flatten();
    let required = required.filter_map(Value::as_u64).reduce(u64::saturating_mul).filter(|&size| size > 0);
    let largest = kernel.stated(".max_flat_workgroup_size").and_then(Value::as_u64).unwrap_or(USUAL_WORKGROUP_SIZE);
    Demand {
        target,
        sgprs: exact.or(encoded).unwrap_or(0),
        vgprs: kernel.allocation.total_vgprs(&target),
        lds: kernel.lds,
        workgroup_sizes: required.map_or([1, largest], |size| [size; 2]),
    }
}
