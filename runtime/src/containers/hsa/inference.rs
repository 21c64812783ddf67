//! Works out the register counts of a kernel from the usage of its code.

use gcnkit_analysis::{KernelUsage, RegisterUsage};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER};

use super::blocks::Kernel;
use super::settings::{ACCUM_GRANULE, Conflict, Settings, blocks, vgpr_limit};
use crate::Target;
use crate::assembler::Authorship;
use crate::instruction::RegisterCounts;
use crate::syntax::shown;

/// The settings that LLVM requires, where the GPU has them.
pub const COUNTS: [Field; 3] = [Field::NextFreeVgpr, Field::NextFreeSgpr, Field::AccumOffset];

/// The counts that a descriptor leaves out.
pub fn list_missing_counts(kernel: &Kernel) -> impl Iterator<Item = Field> {
    let exists = |field| kernel.symbol.is_some() && DESCRIPTOR.setting(kernel.target.gpu, field).is_some();
    COUNTS.into_iter().filter(move |&field| exists(field) && kernel.settings.stated(field).is_none())
}

/// The error for a count that is left out and cannot be known. `usage` is `None` if the kernel's code is unknown.
pub fn check_inference(kernel: &Kernel, usage: Option<&KernelUsage>) -> Result<(), Conflict> {
    let find_reason = |field| match usage {
        None => Some("is not defined in this source"),
        Some(_) if field == Field::NextFreeSgpr && kernel.target.gpu.has(Capability::AllSgprsAllocated) => None,
        Some(usage) if field == Field::NextFreeSgpr => usage.possible.sgpr_uncertainty.map(|it| it.kind.describe()),
        Some(usage) => usage.possible.vgpr_uncertainty.map(|it| it.kind.describe()),
    };
    let unknown: Vec<_> = list_missing_counts(kernel).filter_map(|field| Some((field, find_reason(field)?))).collect();
    let Some(&(field, reason)) = unknown.first() else { return Ok(()) };
    let settings = unknown.iter().filter_map(|&(field, _)| DESCRIPTOR.first(field)?.amdhsa_name());
    let directives: Vec<_> = settings.map(|name| format!(".amdhsa_{name}")).collect();
    let (name, directives) = (shown(kernel.name.as_bytes()), directives.join(" and "));
    let message = format!("kernel {name} {reason}, so its register counts cannot be inferred; state {directives}");
    Err(Conflict { field, message })
}

/// Infers the counts that are left out and, with `fit`, raises those that are too low.
/// Returns the register usage that the counts now cover, if either was done.
pub fn settle_counts(
    kernel: &mut Kernel,
    usage: &KernelUsage,
    fit: bool,
    authorship: Authorship,
) -> Option<RegisterCounts> {
    let lacks_counts = list_missing_counts(kernel).next().is_some();
    let Kernel { settings, target, .. } = kernel;
    if lacks_counts {
        infer_descriptor(settings, target, &usage.possible);
    }
    let growth = select_growth(settings, target, usage, authorship);
    let fit_settings = if kernel.symbol.is_some() { fit_descriptor } else { fit_header };
    let is_raised = fit && fit_settings(settings, target, &growth);
    (lacks_counts || is_raised)
        .then(|| if lacks_counts { usage.possible } else { usage.reachable.join(growth) }.get_counts())
}

/// The counts as `.gcnkit_fit_above` has them: the SGPRs include the special registers.
pub fn get_total_counts(usage: &RegisterUsage, target: &Target) -> RegisterCounts {
    RegisterCounts { sgprs: usage.sgprs.count + usage.count_special_sgprs(target) as u16, ..usage.get_counts() }
}

/// Leaves out the register files whose usage is known to work with the counts as they are stated.
pub fn select_growth(
    settings: &Settings,
    target: &Target,
    usage: &KernelUsage,
    authorship: Authorship,
) -> RegisterUsage {
    let mut growth = match authorship {
        Authorship::Format1 => usage.own.without_special_registers(),
        _ if settings.known_checksum == Some(usage.possible_checksum) => usage.reachable,
        _ => usage.possible,
    };
    let counts =
        if authorship == Authorship::Format2 { get_total_counts(&growth, target) } else { growth.get_counts() };
    let beyond = counts.beyond(settings.known_to_fit);
    for (highest, count) in
        [(&mut growth.sgprs, beyond.sgprs), (&mut growth.vgprs, beyond.vgprs), (&mut growth.agprs, beyond.agprs)]
    {
        highest.count = highest.count.min(count);
    }
    growth
}

/// The registers that the hardware writes before the first instruction, which must be allocated too.
fn initial_registers(settings: &Settings, target: &Target) -> (u64, u64) {
    let value = |field| settings.value(target, field);
    let implied = DESCRIPTOR
        .settings(target.gpu)
        .map(|setting| u64::from(setting.user_sgprs) * settings.stated(setting.field).unwrap_or(0));
    let user = settings.stated(Field::UserSgprCount).unwrap_or_else(|| implied.sum());
    let system = [Field::WorkgroupIdX, Field::WorkgroupIdY, Field::WorkgroupIdZ, Field::WorkgroupInfo].map(value);
    let scratch_offset =
        if target.gpu.has(Capability::ArchitectedFlatScratch) { 0 } else { value(Field::PrivateSegment) };
    let vgprs = if target.gpu.has(Capability::PackedWorkitemIds) { 1 } else { value(Field::WorkitemId) + 1 };
    (user + system.iter().sum::<u64>() + scratch_offset, vgprs)
}

/// `.amdhsa_next_free_vgpr` for these registers, when the accumulation registers start at `accum_offset`.
fn next_free_vgpr(target: &Target, used: RegisterCounts, accum_offset: u64) -> u64 {
    let vgprs = if used.agprs > 0 { accum_offset.max(used.vgprs.into()) } else { used.vgprs.into() };
    target.gpu.total_vgpr_count(vgprs, used.agprs.into())
}

/// Reserves the special registers that the code uses, whatever the source says. Returns how many SGPRs they take
/// beyond what a descriptor can reserve.
fn reserve_special_registers(settings: &mut Settings, target: &Target, usage: &RegisterUsage) -> u64 {
    for (field, is_used) in [(Field::ReserveVcc, usage.uses_vcc), (Field::ReserveFlatScratch, usage.uses_flat_scratch)]
    {
        if is_used && settings.stated(field) == Some(0) {
            settings.set(&DESCRIPTOR, target.gpu, field, 1);
        }
    }
    u64::from(usage.count_special_sgprs(target)).saturating_sub(settings.extra_sgprs(target))
}

fn infer_descriptor(settings: &mut Settings, target: &Target, usage: &RegisterUsage) {
    let used = usage.get_counts();
    let (initial_sgprs, initial_vgprs) = initial_registers(settings, target);
    let infers_sgprs = settings.stated(Field::NextFreeSgpr).is_none();
    let unreserved = if infers_sgprs { reserve_special_registers(settings, target, usage) } else { 0 };
    let sgprs = initial_sgprs.max(used.sgprs.into()) + unreserved;
    let has_accum_offset = DESCRIPTOR.setting(target.gpu, Field::AccumOffset).is_some();
    let lowest_offset = initial_vgprs.max(used.vgprs.into()).next_multiple_of(ACCUM_GRANULE);
    let stated_offset = settings.stated(Field::AccumOffset);
    let offset = if has_accum_offset { stated_offset.unwrap_or(lowest_offset) } else { 0 };
    let vgprs = next_free_vgpr(target, used, offset).max(initial_vgprs).max(stated_offset.unwrap_or(0));
    for (field, count) in COUNTS.into_iter().zip([vgprs, sgprs, offset]) {
        settings.set(&DESCRIPTOR, target.gpu, field, settings.stated(field).unwrap_or(count));
    }
}

pub(super) fn fit_descriptor(settings: &mut Settings, target: &Target, usage: &RegisterUsage) -> bool {
    let used = usage.get_counts();
    let reserved = settings.extra_sgprs(target);
    let unreserved = if used.sgprs > 0 { reserve_special_registers(settings, target, usage) } else { 0 };
    let lowest_offset = u64::from(used.vgprs).next_multiple_of(ACCUM_GRANULE);
    let offset = settings.stated(Field::AccumOffset).map_or(0, |offset| offset.max(lowest_offset));
    // Accumulation registers that are known to fit move along.
    let shift = offset - settings.stated(Field::AccumOffset).unwrap_or(0);
    let moved = settings.stated(Field::NextFreeVgpr).filter(|_| shift > 0).map_or(0, |count| count + shift);
    let vgprs = next_free_vgpr(target, used, offset).max(moved.min(vgpr_limit(target.gpu)));
    let mut is_raised = settings.extra_sgprs(target) > reserved;
    for (field, count) in COUNTS.into_iter().zip([vgprs, u64::from(used.sgprs) + unreserved, offset]) {
        if settings.stated(field).is_some_and(|stated| stated < count) {
            settings.set(&DESCRIPTOR, target.gpu, field, count);
            // A number of blocks that is stated as such would override the count.
            let blocks_field = if field == Field::NextFreeSgpr { Field::SgprBlocks } else { Field::VgprBlocks };
            settings.values.retain(|value| value.0.field != blocks_field);
            is_raised = true;
        }
    }
    is_raised
}

pub(super) fn fit_header(settings: &mut Settings, target: &Target, usage: &RegisterUsage) -> bool {
    let (gpu, used) = (target.gpu, usage.get_counts());
    let bytes = settings.header(target);
    let get = |field| HEADER.get(gpu, &bytes, field);
    let vgprs = gpu.total_vgpr_count(used.vgprs.into(), used.agprs.into());
    let has_sgpr_count = used.sgprs > 0 && !gpu.has(Capability::AllSgprsAllocated);
    let sgprs = if has_sgpr_count { u64::from(get_total_counts(usage, target).sgprs) } else { 0 };
    let reserved = gpu.extra_sgpr_count(true, get(Field::FlatScratchInit) != 0, get(Field::XnackEnabled) != 0);
    let vgpr_granule = gpu.vgpr_file(get(Field::Wave32) != 0).encoding_granule;
    let mut is_raised = false;
    for (blocks_field, count_field, needed, count, granule) in [
        (Field::VgprBlocks, Field::VgprCount, vgprs, vgprs, vgpr_granule),
        (
            Field::SgprBlocks,
            Field::SgprCount,
            sgprs,
            sgprs.max(u64::from(used.sgprs) + u64::from(reserved)),
            gpu.sgprs.encoding_granule,
        ),
    ] {
        if blocks(needed, granule) > get(blocks_field) {
            settings.set(&HEADER, gpu, blocks_field, blocks(count, granule));
            settings.set(&HEADER, gpu, count_field, count);
            is_raised = true;
        }
    }
    is_raised
}
