//! The OpenCL 1.2 binaries of AMD Catalyst: an ELF file with metadata, a header and an inner ELF file for each kernel.

mod config;
mod metadata;
pub mod notes;
mod read;
mod write;

pub use config::{Config, Id, USER_DATA_CLASSES, UserData};
use gcnkit_isa::gpus::ClrxDevice;
pub use write::{USUAL_DATA, Writer, free_kernel_ids};

use crate::driver::{Affixes, Extras};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub is_64: bool,
    pub device: &'static ClrxDevice,
    pub driver: Driver,
    pub compile_options: Vec<u8>,
    pub driver_info: Vec<u8>,
    pub global_data: Vec<u8>,
    pub kernels: Vec<Kernel>,
    pub extras: Extras,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: Vec<u8>,
    pub header: Vec<u8>,
    /// Lines of text that describe the arguments.
    pub metadata: Vec<u8>,
    pub program: Encoding,
    /// The same kernel in AMD's intermediate language, which early drivers put ahead of the machine code.
    pub il: Option<Il>,
    /// Those of the inner file.
    pub extras: Extras,
}

/// One form of a kernel's code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// CAL notes, one after another. See [`notes`].
    pub notes: Vec<u8>,
    pub code: Vec<u8>,
    /// Without it, the section is written at its usual size.
    pub data: Option<Vec<u8>>,
    /// A symbol table that names buffers, and its strings. If it is empty, the writer makes one.
    pub symbols: Vec<u8>,
    pub strings: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Il {
    pub machine: u32,
    pub kind: u32,
    pub encoding: Encoding,
}

/// A driver's version, such as 180005 for 1800.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Driver(pub u32);

impl Driver {
    /// Stands for a driver that does not give its version.
    pub const LATEST: Self = Self(99_999_909);
    /// Lists buffers in the order of the arguments, and no longer states their sizes.
    const V1124: Self = Self(112_402);
    /// Passes constants in UAVs.
    const V1348: Self = Self(134_805);
    /// The last to leave out the default UAV of a kernel without buffers.
    const V1445: Self = Self(144_505);
    /// Always reserves a UAV for printf.
    const V1526: Self = Self(152_603);
    /// Copies only structures to private memory.
    const V1598: Self = Self(159_805);
    /// Starts the header with the size of private memory.
    const V1642: Self = Self(164_205);

    /// Finds the version in text such as `OpenCL 1.2 AMD-APP (1800.5)`.
    pub fn from_info(info: &[u8]) -> Option<Self> {
        const MARK: &[u8] = b"AMD-APP (";
        let starts = (0..info.len()).filter(|&start| info[start..].starts_with(MARK));
        starts.into_iter().find_map(|start| {
            let mut numbers = info[start + MARK.len()..].split(|byte| !byte.is_ascii_digit());
            let mut number = || str::from_utf8(numbers.next()?).ok()?.parse::<u32>().ok();
            number()?.checked_mul(100)?.checked_add(number()?).map(Self)
        })
    }

    /// How this driver describes itself.
    pub fn info(self) -> Vec<u8> {
        let version = format!("{}.{}", self.0 / 100, self.0 % 100);
        format!("@(#) OpenCL 1.2 AMD-APP ({version}).  Driver version: {version} (VM)").into_bytes()
    }

    pub fn has_constants_in_uavs(self) -> bool {
        self >= Self::V1348
    }
}

const METADATA: Affixes = Affixes("__OpenCL_", "_metadata");
const PROGRAM: Affixes = Affixes("__OpenCL_", "_kernel");
const HEADER: Affixes = Affixes("__OpenCL_", "_header");
const COMPILE_OPTIONS: &str = "__OpenCL_compile_options";
/// Before and since constants are passed in UAVs.
const GLOBAL_DATA: [&str; 2] = ["__OpenCL_2_global", "__OpenCL_0_global"];

/// The type of the segment that lists an inner file's encodings.
const ENCODING_TABLE: u32 = 0x7000_0002;
const ENCODING_ENTRY_SIZE: u64 = 20;
