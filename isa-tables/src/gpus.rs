//! GPUs, their capabilities and their limits, from `gpus.ron` and `clrx-devices.ron`.

include!(concat!(env!("OUT_DIR"), "/gpus.rs"));

/// Major, minor and stepping.
pub type Version = (u8, u8, u8);

/// A processor, or a generic target that stands for several.
#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    /// Its place in [`GPUS`].
    pub(crate) index: u8,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The low byte of `e_flags`.
    pub machine: u8,
    pub version: Version,
    /// The name of its table of instructions.
    pub instruction_set: &'static str,
    capabilities: u32,
    /// The number that stands for its generation in LLVM's `occupancy()`.
    pub llvm_generation: u32,
    /// The first release of LLVM that has it, of those that the tables tell apart.
    pub since_llvm: u8,
    /// Capabilities that it only has from a release of LLVM on.
    pub later_capabilities: &'static [(u8, Capability)],
    pub sgprs: SgprFile,
    /// With more SGPRs than the first number of a pair, a SIMD holds no more waves than the second.
    pub sgpr_occupancy: &'static [(u32, u32)],
    pub extra_sgprs: ExtraSgprs,
    /// How many SGPRs can be set before a wave starts.
    pub user_sgprs: u32,
    /// How many VGPRs a wave can address.
    pub vgprs: u32,
    /// How many accumulation registers a wave can address.
    pub agprs: u32,
    pub wave64_vgprs: VgprFile,
    pub wave32_vgprs: VgprFile,
    pub waves_per_simd: u32,
    pub simds_per_cu: u32,
    /// Each workgroup of more than one wave needs a barrier.
    pub barriers_per_cu: u32,
    pub lds: Lds,
    /// A wave's scratch memory is counted in blocks of so many bytes.
    pub scratch_granule: u32,
    /// In bytes. It is the unit of the instruction prefetch size.
    pub instruction_cache_line: u32,
    pub scalar_offset: ScalarOffset,
}

impl Capability {
    const fn set(capabilities: &[Self]) -> u32 {
        match capabilities {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u32 | Self::set(rest),
        }
    }
}

impl Gpu {
    /// Looks up one of LLVM's names.
    pub fn named(name: &str) -> Option<&'static Self> {
        GPU_INDICES.get(name.as_bytes()).map(|&index| &GPUS[usize::from(index)])
    }

    pub fn with_machine(machine: u8) -> Option<&'static Self> {
        GPUS.iter().find(|gpu| gpu.machine == machine && machine != 0)
    }

    /// Looks up the version that old code objects record, which may be one that only CLRX still knows.
    pub fn with_version(version: Version) -> Option<&'static Self> {
        let real = GPUS.iter().find(|gpu| gpu.version == version && !gpu.has(Capability::Generic));
        let recorded = |device: &&ClrxDevice| [device.rocm, device.amdcl2, device.gallium].contains(&version);
        real.or_else(|| CLRX_DEVICES.iter().find(recorded).map(ClrxDevice::gpu))
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities & 1 << capability as u32 != 0
    }

    pub fn has_in_llvm(&self, capability: Capability, llvm_version: u8) -> bool {
        self.has(capability) || self.later_capabilities.iter().any(|it| it.1 == capability && it.0 <= llvm_version)
    }

    /// `gpus` has one bit for each of [`GPUS`].
    pub(crate) fn is_among(&self, gpus: u128) -> bool {
        gpus >> self.index & 1 != 0
    }

    pub fn vgpr_file(&self, wave32: bool) -> VgprFile {
        if wave32 { self.wave32_vgprs } else { self.wave64_vgprs }
    }

    /// How many SGPRs the special registers take.
    pub fn extra_sgpr_count(&self, vcc: bool, flat_scratch: bool, xnack_mask: bool) -> u32 {
        let flat_scratch = flat_scratch || self.has(Capability::ArchitectedFlatScratch);
        let extra = self.extra_sgprs;
        let reserved = [(vcc, extra.vcc), (flat_scratch, extra.flat_scratch), (xnack_mask, extra.xnack_mask)];
        reserved.into_iter().filter(|&(used, _)| used).map(|(_, count)| count).max().unwrap_or(0)
    }

    /// How many waves of this many SGPRs fit on a SIMD, up to `most`.
    pub fn waves_with_sgprs(&self, sgprs: u64, most: u64) -> u64 {
        let exceeded = self.sgpr_occupancy.iter().filter(|step| sgprs > u64::from(step.0));
        exceeded.map(|step| u64::from(step.1)).fold(most, u64::min)
    }

    /// How much of the vector register file a kernel with these VGPRs and accumulation registers takes.
    pub fn total_vgpr_count(&self, vgprs: u64, agprs: u64) -> u64 {
        if self.has(Capability::UnifiedVgprFile) && agprs > 0 {
            vgprs.div_ceil(4).wrapping_mul(4).wrapping_add(agprs)
        } else {
            vgprs.max(agprs)
        }
    }
}

impl VgprFile {
    /// How many waves of this many registers fit, up to `most`.
    pub fn waves(self, vgprs: u64, most: u64) -> u64 {
        let granule = u64::from(self.granule.max(1));
        if vgprs < granule {
            return most;
        }
        (u64::from(self.per_simd) / granule / vgprs.div_ceil(granule)).max(1).min(most)
    }
}

/// LLVM's expression function `occupancy()`, whose arguments describe the GPU too.
pub fn llvm_occupancy([most, granule, per_simd, generation, initial, sgprs, vgprs]: [u64; 7]) -> u64 {
    let gpu = GPUS.iter().rev().find(|gpu| u64::from(gpu.llvm_generation) <= generation).unwrap_or(&GPUS[0]);
    let file = VgprFile { per_simd: per_simd as u32, granule: granule as u32, encoding_granule: granule as u32 };
    let by_sgprs = if sgprs == 0 { initial } else { gpu.waves_with_sgprs(sgprs, most) };
    let by_vgprs = if vgprs == 0 { initial } else { file.waves(vgprs, most) };
    initial.min(by_sgprs).min(by_vgprs)
}

/// The `occupancy()` of LLVM 24, whose arguments describe the SGPR file where earlier ones name a generation.
pub fn llvm_occupancy_with_sgpr_file(arguments: [u64; 9]) -> u64 {
    let [most, granule, per_simd, initial, sgprs_per_simd, sgpr_granule, trap_sgprs, sgprs, vgprs] = arguments;
    let without_sgprs = llvm_occupancy([most, granule, per_simd, 0, initial, 0, vgprs]);
    if sgprs == 0 {
        return without_sgprs;
    }
    let by_sgprs = sgprs_per_simd / (sgprs.next_multiple_of(sgpr_granule.max(1)) + trap_sgprs);
    without_sgprs.min(by_sgprs.max(1).min(most))
}

/// A GPU as CLRX names it.
#[derive(Debug, PartialEq, Eq)]
pub struct ClrxDevice {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    gpu: usize,
    architecture: usize,
    /// The ISA version in a Gallium binary.
    pub gallium: Version,
    /// The ISA version in a ROCm binary.
    pub rocm: Version,
    /// The ISA version in an OpenCL 2.0 binary.
    pub amdcl2: Version,
    /// The one that drivers before 2004.6 record, if it differs.
    pub amdcl2_early: Option<Version>,
    /// Before this driver, the device goes by the name of another with the same number.
    pub named_since: u32,
    /// The machine of a Catalyst binary, and that of its kernels' machine code.
    pub catalyst: Option<(u16, u32)>,
    /// Its number in OpenCL 2.0 binaries, from each version of the driver on.
    pub amdcl2_codes: &'static [(u32, u32)],
}

#[derive(Debug, PartialEq, Eq)]
pub struct ClrxArchitecture {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    first: usize,
    /// Its name in OpenCL 2.0 metadata.
    pub family: &'static str,
    pub limits: ClrxLimits,
    /// The OpenCL 2.0 driver sets up flat scratch for every kernel.
    pub always_flat_scratch: bool,
    /// The kernel's header says so too.
    pub declares_flat_scratch: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ClrxLimits {
    /// With the special registers.
    pub sgprs: u32,
    /// How many SGPRs a kernel gives up to have each special register. The highest one counts.
    pub vcc: u32,
    pub xnack_mask: u32,
    pub flat_scratch: u32,
    /// PGM_RSRC1 counts in blocks of this size, whatever the size of a wave.
    pub vgpr_granule: u32,
    /// In bytes.
    pub lds: u32,
    pub gds: u32,
}

/// The keys of `indices` are in lower case.
fn find_ignoring_case(indices: &phf::Map<PooledString, u8>, name: &str) -> Option<usize> {
    indices.get(name.to_ascii_lowercase().as_bytes()).map(|&index| index.into())
}

impl ClrxDevice {
    pub fn named(name: &str) -> Option<&'static Self> {
        find_ignoring_case(&CLRX_DEVICE_INDICES, name).map(|index| &CLRX_DEVICES[index])
    }

    /// The device that has one of the GPU's names, or else the first that is this GPU.
    pub fn of(gpu: &Gpu) -> Option<&'static Self> {
        let by_name = [&gpu.name].into_iter().chain(gpu.aliases).find_map(|name| Self::named(name));
        by_name.or_else(|| CLRX_DEVICES.iter().find(|device| device.gpu == usize::from(gpu.index)))
    }

    pub fn gpu(&self) -> &'static Gpu {
        &GPUS[self.gpu]
    }

    pub fn architecture(&self) -> &'static ClrxArchitecture {
        &CLRX_ARCHITECTURES[self.architecture]
    }
}

impl ClrxArchitecture {
    pub fn named(name: &str) -> Option<&'static Self> {
        find_ignoring_case(&CLRX_ARCHITECTURE_INDICES, name).map(|index| &CLRX_ARCHITECTURES[index])
    }

    /// The device that the architecture stands for when it is given alone.
    pub fn first_device(&self) -> &'static ClrxDevice {
        &CLRX_DEVICES[self.first]
    }
}
