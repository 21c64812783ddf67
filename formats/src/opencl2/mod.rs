//! The OpenCL 2.0 binaries of AMD Catalyst and AMDGPU-PRO: an ELF file with each kernel's metadata, around the code.
//!
//! The first drivers put a stub, a setup and the code of each kernel side by side. Later ones have an inner ELF file.

mod inner;
mod metadata;
mod read;
mod stub;
mod write;

use std::ops::Range;

use gcnkit_isa::gpus::ClrxDevice;
pub use metadata::{Config, argument_size};
pub use stub::{CodeStatistics, Stub};

use crate::driver::{Affixes, Extras, Half};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub is_64: bool,
    pub device: &'static ClrxDevice,
    pub driver: Driver,
    pub isa_version: [u32; 3],
    pub compile_options: Vec<u8>,
    pub compiler_version: Vec<u8>,
    pub kernels: Vec<Kernel>,
    /// The stubs, setups and code of all kernels.
    pub text: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub rodata: Vec<u8>,
    pub data: Vec<u8>,
    pub bss_size: u64,
    pub bss_alignment: u64,
    /// Eight bytes for each sampler.
    pub samplers: Vec<u8>,
    /// Where in `rodata` each sampler's address goes. Without these, they go at its end.
    pub sampler_offsets: Vec<u64>,
    /// The inner file's notes, if they are not the driver's usual ones.
    pub notes: Option<Vec<u8>>,
    pub extras: Extras,
    pub inner_extras: Extras,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: Vec<u8>,
    pub metadata: Vec<u8>,
    /// Only without an inner file, where there is a default.
    pub isa_metadata: Option<Vec<u8>>,
    /// These three are adjacent ranges of [`Binary::text`]. The setup is an HSA kernel header.
    pub stub: Range<usize>,
    pub setup: Range<usize>,
    pub code: Range<usize>,
    /// Indices of the samplers that it uses.
    pub samplers: Vec<u32>,
}

/// A word of the code that receives half of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// In [`Binary::text`].
    pub offset: u64,
    pub half: Half,
    pub segment: Segment,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Data,
    Bss,
    Rodata,
}

impl Segment {
    /// In file order.
    pub const ALL: [Self; 3] = [Self::Data, Self::Bss, Self::Rodata];

    /// The name of its section in the inner file.
    pub fn section(self) -> &'static str {
        [".hsadata_global_agent", ".hsabss_global_agent", ".hsadata_readonly_agent"][self as usize]
    }
}

/// A driver's version, such as 200406 for 2004.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Driver(pub u32);

impl Driver {
    pub const FIRST: Self = Self(180_005);
    /// The first with an inner file.
    pub const V1912: Self = Self(191_205);
    /// Rearranges the inner file, and adds hints to the metadata.
    pub const V2004: Self = Self(200_406);
    /// Two releases of AMDGPU-PRO, which leave a stray letter in a note.
    const STRAY_LETTER: [Self; 2] = [Self(203_603), Self(207_903)];
    /// Names the GPU's family in the metadata.
    pub const V2236: Self = Self(223_600);

    pub fn has_inner_file(self) -> bool {
        self >= Self::V1912
    }

    /// The number by which this driver knows a device.
    pub fn code_of(self, device: &ClrxDevice) -> Option<u32> {
        device.amdcl2_codes.iter().rfind(|&&(since, _)| since <= self.0).map(|&(_, code)| code)
    }

    /// The ISA version that this driver records for a device.
    pub fn isa_version(self, device: &ClrxDevice) -> [u32; 3] {
        let (major, minor, stepping) = device.amdcl2_early.filter(|_| self < Self::V2004).unwrap_or(device.amdcl2);
        [major, minor, stepping].map(u32::from)
    }

    pub fn compiler_version(self) -> &'static [u8] {
        if self.has_inner_file() { b"AMD-COMP-LIB-v0.8 (0.0.SC_BUILD_NUMBER)" } else { b"AMD-COMP-LIB-v0.8 (0.0.326)" }
    }
}

impl Binary {
    /// A binary without kernels or data.
    pub fn new(is_64: bool, device: &'static ClrxDevice, driver: Driver) -> Self {
        Self {
            is_64,
            device,
            driver,
            isa_version: driver.isa_version(device),
            compile_options: Vec::new(),
            compiler_version: driver.compiler_version().to_vec(),
            kernels: Vec::new(),
            text: Vec::new(),
            relocations: Vec::new(),
            rodata: Vec::new(),
            data: Vec::new(),
            bss_size: 0,
            bss_alignment: 0,
            samplers: Vec::new(),
            sampler_offsets: Vec::new(),
            notes: None,
            extras: Extras::default(),
            inner_extras: Extras::default(),
        }
    }

    /// Appends a kernel's stub, setup and code to the text, and returns their ranges.
    pub fn add_text(&mut self, parts: [&[u8]; 3]) -> [Range<usize>; 3] {
        if self.driver.has_inner_file() {
            self.text.resize(self.text.len().next_multiple_of(256), 0);
        }
        parts.map(|part| {
            self.text.extend(part);
            self.text.len() - part.len()..self.text.len()
        })
    }

    /// Appends a sampler with these addressing and filtering bits.
    pub fn add_sampler(&mut self, value: u32) {
        self.samplers.extend(crate::driver::words([0x10008, value]));
    }
}

/// For 32 and 64 bits.
const MACHINES: [u16; 2] = [0xaf5a, 0xaf5b];
const COMPILE_OPTIONS: &str = "__OpenCL_compiler_options";
const COMPILER_VERSION: &str = "acl_version_string";
const METADATA: Affixes = Affixes("__OpenCL_&__OpenCL_", "_kernel_metadata");
const ISA_METADATA: Affixes = Affixes("__ISA_&__OpenCL_", "_kernel_metadata");
const PROGRAM: Affixes = Affixes("__ISA_&__OpenCL_", "_kernel_binary");
const INNER_PROGRAM: Affixes = Affixes("&__OpenCL_", "_kernel");

/// The name of the inner file's section of code.
pub const TEXT: &str = ".hsatext";
const TEXT_RELOCATIONS: &str = ".rela.hsatext";
const SAMPLERS: &str = ".hsaimage_samplerinit";
const SAMPLER_RELOCATIONS: &str = ".rela.hsadata_readonly_agent";
