//! The rules for the contents of notes that assembling and printing share.

use gcnkit_formats::hsa::IsaVersion;
use gcnkit_formats::hsa::metadata::{Booleans, Reading};
use gcnkit_isa::gpus::{Capability, GPUS};

use crate::{Format, Target};

/// The note of `.hsa_code_object_isa`.
pub fn isa_version(target: &Target, mut isa: IsaVersion) -> Vec<u8> {
    let shows_xnack = GPUS.iter().any(|gpu| Some(gpu.version) == isa.version() && gpu.has(Capability::XnackStepping));
    isa.numbers[2] += u32::from(shows_xnack && target.xnack.is_on_or_any());
    isa.to_bytes()
}

/// `.amd_amdgpu_isa` must agree with the target. Its spelling has changed over the years, and is kept.
pub fn check_isa_name(target: &Target, name: &str) -> Result<(), String> {
    let named = Target::parse(name).map_err(|error| error.to_string())?;
    let has_features = target.format == Format::Hsa && target.code_object_version > 3;
    if (named.gpu, named.format) == (target.gpu, target.format) && (!has_features || named.id() == target.id()) {
        return Ok(());
    }
    Err(format!("the source is for {name}, but is being assembled for {}", target.full_id()))
}

/// How `.amdgpu_metadata` is read. Version 3 follows LLVM 14.
pub fn reading(target: &Target) -> Reading {
    let booleans = if target.code_object_version > 3 { Booleans::Strict } else { Booleans::Loose };
    Reading { booleans, ..Reading::CANONICAL }
}
