//! What code is assembled for, or was: as a value, as a target ID and as the fields of an ELF header.

use std::fmt::Write;
use std::ops::RangeInclusive;

use crate::gpus::{Capability, ClrxDevice, Gpu};
use crate::instructions::{InstructionSet, LLVM_VERSIONS};
use crate::triple::{NEW_STYLE_LLVM_VERSION, Triple};

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Change it with [`Target::set_gpu`], which keeps the other fields in step.
    pub gpu: &'static Gpu,
    pub instruction_set: &'static InstructionSet,
    /// The release of LLVM whose language this is. Change it with [`Target::set_llvm_version`].
    pub llvm_version: u8,
    pub wave32: bool,
    pub true16: bool,
    pub xnack: Feature,
    pub sramecc: Feature,
    /// A workgroup stays on one compute unit of a pair.
    pub cu_mode: bool,
    /// The waves of a workgroup may run on different compute units.
    pub tg_split: bool,
    pub code_object_version: u8,
    pub format: Format,
}

/// What code expects of a mode that the GPU can run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Unsupported,
    Any,
    Off,
    On,
}

/// The kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// LLVM's `amdhsa`.
    Hsa,
    /// LLVM's `amdpal`.
    Pal,
    /// LLVM's `mesa3d`.
    Mesa,
    /// An ELF object for no operating system.
    Bare,
    Gallium,
    /// Catalyst.
    Amd,
    AmdCl2,
    /// The HSA code object as CLRX writes it.
    Rocm,
    Raw,
}

/// The fields of an ELF header that describe a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElfIdentity {
    pub os_abi: u8,
    pub abi_version: u8,
    pub flags: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("unknown GPU '{0}'; `gcnkit isa` lists the GPUs")]
    UnknownGpu(String),
    #[error("unknown GPU number {0:#x} in the ELF header")]
    UnknownMachine(u8),
    #[error("unknown target feature '{0}'")]
    UnknownFeature(String),
    #[error("{gpu} has no {feature}")]
    Unsupported { gpu: &'static str, feature: String },
    #[error("'{0}' is not a triple for AMD GPUs, such as amdgcn-amd-amdhsa")]
    UnknownTriple(String),
    #[error("there is no code object version {0}; the versions are 2 to 6")]
    UnknownVersion(i64),
    #[error("the triple of '{triple}' is for another GPU than {gpu}")]
    ConflictingTriple { triple: String, gpu: &'static str },
    #[error("LLVM version {0} is unknown; expected 1 to {newest}", newest = Target::NEWEST_LLVM_VERSION)]
    UnknownLlvmVersion(i64),
    #[error("LLVM {version} has no {gpu}; expected version {since} or later")]
    GpuTooNew { gpu: &'static str, version: i64, since: u8 },
}

/// Each of LLVM's operating systems, with its name in a triple and its `EI_OSABI`.
pub(crate) const SYSTEMS: [(Format, &str, u8); 3] =
    [(Format::Hsa, "amdhsa", 64), (Format::Pal, "amdpal", 65), (Format::Mesa, "mesa3d", 66)];

const FIRST_GENERIC_VERSION: u32 = 1 << 24;

impl Feature {
    const BY_FLAGS: [Self; 4] = [Self::Unsupported, Self::Any, Self::Off, Self::On];

    /// Whether the code has to be ready for the mode.
    pub fn is_on_or_any(self) -> bool {
        matches!(self, Self::On | Self::Any)
    }

    fn initial(gpu: &Gpu, capability: Capability) -> Self {
        if gpu.has(capability) { Self::Any } else { Self::Unsupported }
    }

    fn set(&mut self, on: bool) -> bool {
        if *self != Self::Unsupported {
            *self = if on { Self::On } else { Self::Off };
        }
        *self != Self::Unsupported
    }
}

impl Format {
    /// Reads a triple such as `amdgcn-amd-amdhsa`, `amdgcn--` or `amdgpu9.42-amd-amdhsa`.
    pub fn from_triple(triple: &str) -> Result<Self, TargetError> {
        Ok(Triple::parse(triple)?.format)
    }

    /// The four parts of the triple, as they start a full target ID.
    pub fn triple(self) -> &'static str {
        match self {
            Self::Hsa | Self::Rocm => "amdgcn-amd-amdhsa-",
            Self::Pal => "amdgcn-amd-amdpal-",
            Self::Mesa | Self::Gallium => "amdgcn-mesa-mesa3d-",
            _ => "amdgcn-unknown-unknown-",
        }
    }

    /// Whether this is one of the containers that CLRX writes.
    pub fn is_clrx(self) -> bool {
        !matches!(self, Self::Hsa | Self::Pal | Self::Mesa | Self::Bare)
    }
}

impl Target {
    pub const CODE_OBJECT_VERSIONS: RangeInclusive<u8> = 2..=6;
    pub const NEWEST_LLVM_VERSION: u8 = LLVM_VERSIONS[LLVM_VERSIONS.len() - 1];

    /// An HSA code object for the GPU, with the defaults of the oldest LLVM that has it.
    pub fn new(gpu: &'static Gpu) -> Result<Self, TargetError> {
        let instruction_set = InstructionSet::named(gpu.instruction_set).map(|set| set.for_llvm(gpu.since_llvm));
        Ok(Self {
            gpu,
            instruction_set: instruction_set.ok_or_else(|| TargetError::UnknownGpu(gpu.name.to_owned()))?,
            llvm_version: gpu.since_llvm,
            wave32: gpu.has(Capability::Wave32),
            true16: gpu.has_in_llvm(Capability::True16ByDefault, gpu.since_llvm),
            xnack: Feature::initial(gpu, Capability::Xnack),
            sramecc: Feature::initial(gpu, Capability::Sramecc),
            cu_mode: false,
            tg_split: false,
            code_object_version: *Self::CODE_OBJECT_VERSIONS.end(),
            format: Format::Hsa,
        })
    }

    /// Reads a GPU's name in either dialect, a target ID such as `gfx90a:xnack-`, or one with its triple in front.
    /// The spelling of code object v3, `gfx908+xnack+sram-ecc`, turns off the features that it leaves out.
    pub fn parse(text: &str) -> Result<Self, TargetError> {
        let (triple, id) = match text.splitn(5, '-').nth(4).zip(Triple::parse(text).ok()) {
            Some((id, triple)) => (Some(triple), id),
            None => (None, text),
        };
        Self::from_id(id, triple.as_ref())
    }

    /// `id` may leave the GPU to a triple that names one.
    fn from_id(id: &str, triple: Option<&Triple>) -> Result<Self, TargetError> {
        let (name, features) = id.split_at(id.find([':', '+']).unwrap_or(id.len()));
        let gpu = match name {
            "" => triple.and_then(Triple::get_gpu),
            _ => Gpu::named(&name.to_ascii_lowercase()).or_else(|| ClrxDevice::named(name).map(ClrxDevice::gpu)),
        };
        let mut target = Self::new(gpu.ok_or_else(|| TargetError::UnknownGpu(name.to_owned()))?)?;
        if let Some(triple) = triple {
            triple.check_gpu(target.gpu)?;
            target.format = triple.format;
            if triple.subarchitecture.is_some() {
                target.set_llvm_version(NEW_STYLE_LLVM_VERSION.max(target.llvm_version).into())?;
            }
        }
        if let Some(features) = features.strip_prefix('+') {
            target.xnack.set(false);
            target.sramecc.set(false);
            features.split('+').try_for_each(|feature| target.set_feature(feature, true))?;
            return Ok(target);
        }
        for feature in features.split(':').skip(1) {
            let name = feature.strip_suffix(['+', '-']).filter(|name| ["xnack", "sramecc"].contains(name));
            let name = name.ok_or_else(|| TargetError::UnknownFeature(feature.to_owned()))?;
            target.set_feature(name, feature.ends_with('+'))?;
        }
        Ok(target)
    }

    /// The target of llvm-mc's `-triple`, `-mcpu` and `-mattr`, of which the last two may be empty.
    /// As there, asking for a feature that the GPU lacks does nothing.
    pub fn from_llvm_flags(triple: &str, cpu: &str, attributes: &str) -> Result<Self, TargetError> {
        let triple = Triple::parse(triple)?;
        let cpu = if cpu.is_empty() && triple.get_gpu().is_none() { "generic" } else { cpu };
        let mut target = Self::from_id(cpu, Some(&triple))?;
        target.set_attributes(attributes)?;
        Ok(target)
    }

    /// Applies a value of `-mattr`.
    pub fn set_attributes(&mut self, attributes: &str) -> Result<(), TargetError> {
        for attribute in attributes.split(',').filter(|attribute| !attribute.is_empty()) {
            match self.set_feature(attribute.trim_start_matches(['+', '-']), !attribute.starts_with('-')) {
                Ok(()) | Err(TargetError::Unsupported { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Selects the language of a release of LLVM, with its default for true16 if that is another than before.
    /// A release before the oldest of [`LLVM_VERSIONS`] stands for that one. After an error the target is as it was.
    pub fn set_llvm_version(&mut self, version: i64) -> Result<(), TargetError> {
        let (gpu, known) = (self.gpu, 1..=Self::NEWEST_LLVM_VERSION);
        let major = u8::try_from(version).ok().filter(|version| known.contains(version));
        let major = major.ok_or(TargetError::UnknownLlvmVersion(version))?.max(LLVM_VERSIONS[0]);
        if major < gpu.since_llvm {
            return Err(TargetError::GpuTooNew { gpu: gpu.name, version, since: gpu.since_llvm });
        }
        let true16_by_default = |version| gpu.has_in_llvm(Capability::True16ByDefault, version);
        if true16_by_default(major) != true16_by_default(self.llvm_version) {
            self.true16 = true16_by_default(major);
        }
        self.instruction_set = Self::new(gpu)?.instruction_set.for_llvm(major);
        self.llvm_version = major;
        Ok(())
    }

    /// Changes the GPU, and takes its defaults for all but the kind of output and the code object version.
    pub fn set_gpu(&mut self, gpu: &'static Gpu) -> Result<(), TargetError> {
        *self = Self { format: self.format, code_object_version: self.code_object_version, ..Self::new(gpu)? };
        Ok(())
    }

    pub fn set_code_object_version(&mut self, version: i64) -> Result<(), TargetError> {
        let known = u8::try_from(version).ok().filter(|version| Self::CODE_OBJECT_VERSIONS.contains(version));
        self.code_object_version = known.ok_or(TargetError::UnknownVersion(version))?;
        Ok(())
    }

    /// Turns a feature on or off by its name in LLVM's `-mattr`. After an error the target is as it was.
    pub fn set_feature(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let gpu = self.gpu;
        let switch = |field: &mut bool, capability, value| {
            if on && !gpu.has(capability) {
                return false;
            }
            *field = value;
            true
        };
        let wave32_by_default = gpu.has(Capability::Wave32);
        let supported = match name.to_ascii_lowercase().as_str() {
            "xnack" => self.xnack.set(on),
            "sramecc" | "sram-ecc" => self.sramecc.set(on),
            "wavefrontsize32" if !on => self.set_feature("wavefrontsize64", true).is_ok(),
            "wavefrontsize32" => switch(&mut self.wave32, Capability::Wave32, true),
            "wavefrontsize64" => switch(&mut self.wave32, Capability::Wave64, !on && wave32_by_default),
            "real-true16" => switch(&mut self.true16, Capability::True16, on),
            "cumode" => switch(&mut self.cu_mode, Capability::Wave32, on),
            "tgsplit" => switch(&mut self.tg_split, Capability::UnifiedVgprFile, on),
            _ => return Err(TargetError::UnknownFeature(name.to_owned())),
        };
        supported.then_some(()).ok_or_else(|| TargetError::Unsupported { gpu: gpu.name, feature: name.to_owned() })
    }

    /// The same target, whose instructions decode to the forms of CLRX's dialect.
    #[inline]
    pub fn for_clrx(&self) -> Self {
        Self { instruction_set: self.instruction_set.for_clrx(), ..*self }
    }

    pub fn wave_size(&self) -> u32 {
        if self.wave32 { 32 } else { 64 }
    }

    /// How many compute units share a workgroup and its local memory.
    pub fn cus_per_workgroup(&self) -> u32 {
        if self.gpu.has(Capability::WorkgroupProcessors) && !self.cu_mode { 2 } else { 1 }
    }

    /// The GPU and the features that are not left open, such as `gfx90a:sramecc+:xnack-`.
    pub fn id(&self) -> String {
        let mut id = self.gpu.name.to_owned();
        for (name, feature) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if matches!(feature, Feature::On | Feature::Off) {
                let _ = write!(id, ":{name}{}", if feature == Feature::On { '+' } else { '-' });
            }
        }
        id
    }

    /// The ID with its triple, as `.amdgcn_target` has it in this version of the code object.
    pub fn full_id(&self) -> String {
        let triple = self.format.triple();
        if self.code_object_version > 3 {
            return format!("{triple}-{}", self.id());
        }
        let xnack = if self.xnack.is_on_or_any() { "+xnack" } else { "" };
        let sramecc = if self.sramecc.is_on_or_any() { "+sram-ecc" } else { "" };
        format!("{triple}-{}{xnack}{sramecc}", self.gpu.name)
    }

    /// From code object v4 on, `e_flags` has two bits for each feature. Elsewhere it has one.
    fn has_wide_feature_flags(&self) -> bool {
        self.format == Format::Hsa && self.code_object_version > 3
    }

    pub fn elf_identity(&self) -> ElfIdentity {
        let features = if self.has_wide_feature_flags() {
            let is_implied =
                self.xnack == Feature::Any && self.gpu.has_in_llvm(Capability::FixedXnack, self.llvm_version);
            (if is_implied { Feature::Unsupported } else { self.xnack }) as u32 | (self.sramecc as u32) << 2
        } else {
            u32::from(self.xnack.is_on_or_any()) | u32::from(self.sramecc.is_on_or_any()) << 1
        };
        let hsa = self.format == Format::Hsa;
        let generic = hsa && self.code_object_version >= 6 && self.gpu.has(Capability::Generic);
        ElfIdentity {
            os_abi: SYSTEMS.iter().find(|system| system.0 == self.format).map_or(0, |system| system.2),
            abi_version: if hsa { self.code_object_version.saturating_sub(2) } else { 0 },
            flags: u32::from(self.gpu.machine) | features << 8 | if generic { FIRST_GENERIC_VERSION } else { 0 },
        }
    }

    /// The target of an ELF file. `gpu` is for the old files whose header names none.
    pub fn from_elf(identity: ElfIdentity, gpu: Option<&'static Gpu>) -> Result<Self, TargetError> {
        let machine = identity.flags as u8;
        let mut target = Self::new(Gpu::with_machine(machine).or(gpu).ok_or(TargetError::UnknownMachine(machine))?)?;
        let system = SYSTEMS.iter().find(|system| system.2 == identity.os_abi);
        target.format = system.map_or(Format::Bare, |system| system.0);
        if target.format == Format::Hsa {
            target.set_code_object_version(i64::from(identity.abi_version) + 2)?;
        }
        let features = (identity.flags >> 8) as usize;
        if target.has_wide_feature_flags() {
            target.xnack = Feature::BY_FLAGS[features & 3];
            target.sramecc = Feature::BY_FLAGS[features >> 2 & 3];
            let mut versions = LLVM_VERSIONS.into_iter().filter(|version| *version >= target.llvm_version);
            let fixed_since = versions.find(|version| target.gpu.has_in_llvm(Capability::FixedXnack, *version));
            if let (Feature::Unsupported, Some(version)) = (target.xnack, fixed_since) {
                target.xnack = Feature::Any;
                target.set_llvm_version(version.into())?;
            }
        } else {
            target.xnack.set(features & 1 != 0);
            target.sramecc.set(features & 2 != 0);
        }
        Ok(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flags are llvm-mc's.
    #[test]
    fn target_ids_survive_the_elf_header() {
        for (id, flags) in [
            ("gfx600", 0x20),
            ("gfx90a", 0x53f),
            ("gfx90a:sramecc+:xnack-", 0xe3f),
            ("gfx10-1-generic", 0x100_0152),
            ("gfx1250", 0x549),
        ] {
            let identity = Target::parse(id).unwrap().elf_identity();
            assert_eq!(identity, ElfIdentity { os_abi: 64, abi_version: 4, flags });
            assert_eq!(Target::from_elf(identity, None).unwrap().id(), id);
        }
    }

    #[test]
    fn version_3_spells_features_its_own_way() {
        let mut target = Target::parse("amdgcn-amd-amdhsa--gfx908+sram-ecc").unwrap();
        assert_eq!(target.id(), "gfx908:sramecc+:xnack-");
        target.code_object_version = 3;
        assert_eq!(target.full_id(), "amdgcn-amd-amdhsa--gfx908+sram-ecc");
        assert_eq!(target.elf_identity().flags, 0x230);
    }

    #[test]
    fn names_of_both_dialects_are_known() {
        for (name, gpu) in [("polaris10", "gfx803"), ("CapeVerde", "gfx601"), ("Vega20", "gfx906")] {
            assert_eq!(Target::parse(name).unwrap().gpu.name, gpu);
        }
        assert_eq!(Target::parse("amdgcn-amd-amdpal--gfx11-generic").unwrap().format, Format::Pal);
    }

    /// The triples are those that Triton 3.9 and LLVM 23 have.
    #[test]
    fn new_style_triples_name_the_gpu() {
        for (subarchitecture, gpu) in
            [("9.42", "gfx942"), ("9.0a", "gfx90a"), ("9.4", "gfx9-4-generic"), ("11.54", "gfx1154")]
        {
            let target = Target::from_llvm_flags(&format!("amdgpu{subarchitecture}-amd-amdhsa"), "", "").unwrap();
            assert_eq!((target.gpu.name, target.format, target.llvm_version), (gpu, Format::Hsa, 24));
        }
        assert_eq!(Target::parse("amdgpu9.4-amd-amdhsa--gfx942:xnack-").unwrap().id(), "gfx942:xnack-");
        assert!(matches!(Target::parse("amdgpu9.50-amd-amdhsa--gfx942"), Err(TargetError::ConflictingTriple { .. })));
    }

    #[test]
    fn llvm_24_leaves_a_fixed_xnack_out_of_the_elf_header() {
        let identity = Target::parse("amdgpu12.50-amd-amdhsa-unknown-gfx1250").unwrap().elf_identity();
        assert_eq!(identity.flags, 0x449);
        let target = Target::from_elf(identity, None).unwrap();
        assert_eq!((target.xnack, target.llvm_version), (Feature::Any, 24));
    }

    #[test]
    fn llvm_version_must_have_the_gpu() {
        let error = Target::parse("gfx1154").unwrap().set_llvm_version(22).unwrap_err();
        assert_eq!(error.to_string(), "LLVM 22 has no gfx1154; expected version 23 or later");
        let mut target = Target::parse("gfx1201").unwrap();
        target.set_llvm_version(14).unwrap();
        assert_eq!((target.llvm_version, target.true16), (22, false));
        target.set_llvm_version(23).unwrap();
        assert!(target.true16);
    }

    #[test]
    fn a_feature_that_the_gpu_lacks_is_refused() {
        assert_eq!(Target::parse("gfx1030:xnack+").unwrap_err().to_string(), "gfx1030 has no xnack");
        assert!(Target::parse("gfx900").unwrap().set_feature("wavefrontsize32", true).is_err());
    }
}
