// The types of columns in `gpus.ron`. The generator reads them, and copies this file into `gcnkit_isa::gpus`.

/// The constant offset of a scalar load, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct ScalarOffset {
    /// What the operand counts in.
    pub unit: u32,
    pub max: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct SgprFile {
    pub addressable: u32,
    /// Registers are allocated in blocks of this size.
    pub granule: u32,
    /// PGM_RSRC1 counts in blocks of this size.
    pub encoding_granule: u32,
}

/// How many SGPRs a kernel gives up, after its own, to have each special register. The highest one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct ExtraSgprs {
    pub vcc: u32,
    pub xnack_mask: u32,
    pub flat_scratch: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct VgprFile {
    pub per_simd: u32,
    /// Registers are allocated in blocks of this size.
    pub granule: u32,
    /// PGM_RSRC1 counts in blocks of this size.
    pub encoding_granule: u32,
}

/// Local memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub struct Lds {
    pub per_workgroup: u32,
    pub per_cu: u32,
    /// The unit of the size in PGM_RSRC2.
    pub granule: u32,
    /// The hardware rounds a workgroup's size up to a multiple of this.
    pub allocation_granule: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(not(generated), derive(databake::Bake), databake(path = self))]
pub enum Capability {
    /// Where a GPU has it, it is also the default.
    Wave32,
    Wave64,
    Xnack,
    /// Code object v2 shows xnack by adding one to the stepping.
    XnackStepping,
    /// Xnack cannot be turned off, and `e_flags` does not mention it.
    FixedXnack,
    Sramecc,
    /// A fused multiply-add of single precision is as fast as a multiplication and an addition.
    FastFma32,
    True16,
    True16ByDefault,
    /// Not a processor but what several have in common. It needs code object v6.
    Generic,
    /// LLVM's support for it is unfinished, so its tables may change.
    Provisional,
    FlatScratch,
    /// The hardware sets up scratch memory, and always reserves its register.
    ArchitectedFlatScratch,
    /// The special registers do not count against the addressable SGPRs.
    ExtraSgprsBeyondLimit,
    /// A fault in the hardware makes every kernel allocate all addressable SGPRs.
    FixedSgprCount,
    /// Every wave gets all SGPRs, so PGM_RSRC1 does not count them and they never limit occupancy.
    AllSgprsAllocated,
    /// Accumulation registers follow the VGPRs in one file.
    UnifiedVgprFile,
    KernargPreload,
    /// A kernel with preloaded arguments starts 256 bytes after its symbol, past the code for older firmware.
    PreloadEntry,
    /// All three work-item IDs arrive in v0.
    PackedWorkitemIds,
    /// Compute units come in pairs, which a workgroup may span.
    WorkgroupProcessors,
}
