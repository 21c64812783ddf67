//! HSA code objects as CLRX writes them, which is how the linkers of early ROCm releases did.

mod hash;
mod read;
mod write;

pub use write::Addresses;

use gcnkit_isa::kernel::Descriptor;

use crate::driver::Extras;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binary {
    pub layout: Layout,
    /// A file in the layout of LLVM 10 has none.
    pub isa_version: Option<[u32; 3]>,
    pub flags: u32,
    /// A triple and a GPU.
    pub target: Vec<u8>,
    /// YAML, or else MessagePack.
    pub metadata: Vec<u8>,
    pub has_packed_metadata: bool,
    pub code: Vec<u8>,
    pub rodata: Option<Vec<u8>>,
    pub comment: Vec<u8>,
    pub regions: Vec<Region>,
    /// The names of the regions and exports whose addresses the loader puts in the global offset table.
    pub got: Vec<Vec<u8>>,
    pub extras: Extras,
    /// Without it, the writer searches for the best number, which is slow for many symbols.
    pub hash_buckets: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    #[default]
    Old,
    /// The notes come first, in a segment.
    New,
    /// Kernels have descriptors in the read-only data instead of headers.
    Llvm10,
}

/// A named part of the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: Vec<u8>,
    pub kind: RegionKind,
    pub offset: u64,
    /// Zero if it reaches to the next one.
    pub size: u64,
    /// Where a kernel's descriptor is in the read-only data.
    pub descriptor: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Kernel,
    /// A function that has a kernel's header.
    Function,
    Data,
}

pub const DESCRIPTOR_SIZE: u64 = Descriptor::SIZE as u64;

const TARGET_NOTE: u32 = 11;
/// The owner and type of the note for YAML, and of that for MessagePack.
const METADATA_NOTES: [(&str, u32); 2] = [("AMD", 10), ("AMDGPU", 32)];

impl Layout {
    /// `e_flags`, where the source does not give them.
    pub fn usual_flags(self) -> u32 {
        [0, 2, 0x33][self as usize]
    }
}
