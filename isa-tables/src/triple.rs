//! LLVM's target triples. From LLVM 23 on they may name the GPU too, as `amdgpu9.42-amd-amdhsa` does.

use crate::gpus::{Capability, GPUS, Gpu};
use crate::target::SYSTEMS;
use crate::{Format, TargetError};

/// The architecture in the triples of LLVM 22 and earlier, which later releases still accept.
const OLD_ARCHITECTURE: &str = "amdgcn";
const NEW_ARCHITECTURE: &str = "amdgpu";

/// The release whose compilers write triples in the new style.
pub(crate) const NEW_STYLE_LLVM_VERSION: u8 = 24;

pub(crate) struct Triple<'a> {
    pub text: &'a str,
    pub format: Format,
    /// What follows `amdgpu`, in the new style. It may be empty.
    pub subarchitecture: Option<&'a str>,
}

impl<'a> Triple<'a> {
    pub fn parse(text: &'a str) -> Result<Self, TargetError> {
        let mut parts = text.split('-');
        let architecture = parts.next().unwrap_or_default();
        let subarchitecture = architecture.strip_prefix(NEW_ARCHITECTURE);
        if architecture != OLD_ARCHITECTURE && subarchitecture.is_none() {
            return Err(TargetError::UnknownTriple(text.to_owned()));
        }
        let system = parts.find_map(|part| SYSTEMS.iter().find(|system| system.1 == part));
        let triple = Self { text, format: system.map_or(Format::Bare, |system| system.0), subarchitecture };
        let is_family = |name: &str| name.is_empty() || GPUS.iter().any(|gpu| name.parse() == Ok(gpu.version.0));
        let is_known = subarchitecture.is_none_or(is_family) || triple.get_gpu().is_some();
        is_known.then_some(triple).ok_or_else(|| TargetError::UnknownTriple(text.to_owned()))
    }

    /// The processor or generic target that the subarchitecture stands for.
    pub fn get_gpu(&self) -> Option<&'static Gpu> {
        let subarchitecture = self.subarchitecture?;
        GPUS.iter().find(|gpu| format_subarchitecture(gpu).is_some_and(|own| own == subarchitecture))
    }

    /// Fails unless the subarchitecture is that of `gpu`, or of a family with its major version.
    pub fn check_gpu(&self, gpu: &'static Gpu) -> Result<(), TargetError> {
        let Some(subarchitecture) = self.subarchitecture.filter(|name| !name.is_empty()) else { return Ok(()) };
        let covers = match self.get_gpu() {
            Some(named) if named.has(Capability::Generic) => named.version.0 == gpu.version.0,
            Some(named) => named == gpu,
            None => subarchitecture.parse() == Ok(gpu.version.0),
        };
        covers.then_some(()).ok_or_else(|| TargetError::ConflictingTriple { triple: self.text.into(), gpu: gpu.name })
    }
}

/// gfx90a is `9.0a`, gfx1250-strict is `12.50s`, and gfx9-4-generic is `9.4`.
fn format_subarchitecture(gpu: &Gpu) -> Option<String> {
    let name = gpu.name.strip_prefix("gfx")?;
    if let Some(family) = name.strip_suffix("-generic") {
        return Some(family.replace('-', "."));
    }
    let (major, minor, stepping) = gpu.version;
    let variant = name.split_once('-').and_then(|(_, variant)| variant.get(..1)).unwrap_or_default();
    Some(format!("{major}.{minor}{stepping:x}{variant}"))
}
