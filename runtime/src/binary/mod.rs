//! The code and the kernels of any binary, whatever its container.

mod allocation;
mod drivers;
mod elf;
mod image;
mod shaders;

use std::ops::Range;

pub use allocation::{Allocation, Shortage};
use gcnkit_formats::bundle::{self, Selection};
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::{catalyst, driver, gallium, opencl2};
use gcnkit_isa::kernel::{Field, HEADER, Layout};
pub(crate) use shaders::raise_shader_counts;

use crate::instruction::{Instruction, identify};
use crate::{Target, TargetError};

/// One code object, or one of the drivers' binaries.
#[derive(Clone, Debug)]
pub struct Binary {
    pub target: Target,
    pub sections: Vec<Code>,
    /// By section, and then by offset.
    pub kernels: Vec<Kernel>,
    /// The functions whose settings a graphics driver finds in the file, in the same order.
    pub shaders: Vec<Kernel>,
    elf: Option<elf::Contents>,
}

/// A section of instructions.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub name: Vec<u8>,
    pub bytes: Vec<u8>,
    /// The names and offsets of the functions that are no kernels, by offset.
    pub functions: Vec<(Vec<u8>, usize)>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: Vec<u8>,
    /// With the kernel's own wave size.
    pub target: Target,
    /// Indexes [`Binary::sections`].
    pub section: usize,
    /// Where it starts in the section, with any header.
    pub start: usize,
    /// From its first instruction to the next kernel or function.
    pub code: Range<usize>,
    /// Its descriptor, its header or its PGM_RSRC1.
    pub settings: Option<(&'static Layout, Vec<u8>)>,
    pub allocation: Allocation,
    /// In bytes, for a workgroup.
    pub lds: u64,
    /// In bytes, for a work-item.
    pub scratch: u64,
    /// Its entry in the metadata of an HSA code object, or what a driver's binary says, under the same keys.
    pub metadata: Option<Value>,
    /// `None` unless it is a shader.
    origin: Option<shaders::ShaderOrigin>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a binary for an AMD GPU")]
    UnknownFormat,
    #[error("{0}; name the GPU with --gpu")]
    UnknownGpu(String),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    #[error(transparent)]
    Elf(#[from] gcnkit_formats::elf::Error),
    #[error(transparent)]
    Driver(#[from] driver::Error),
}

/// Whether the bytes start like a binary or a fat binary, rather than like a source.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF") || gallium::Binary::recognises(bytes) || bundle::is_bundle(bytes)
}

/// A code object within a fat binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub bundle: usize,
    /// Such as `gfx90a:xnack-`.
    pub target: String,
}

/// Maps the selected code objects of a fat binary on all cores, or else the file itself.
pub fn map_members<T: Send>(
    bytes: &[u8],
    selection: &Selection,
    map: impl Fn(Option<Member>, &[u8]) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    use rayon::prelude::*;
    if !bundle::is_bundle(bytes) {
        return Ok(vec![map(None, bytes)?]);
    }
    let mut results = Vec::new();
    for bundle in selection.bundles(bytes)? {
        let bundle = bundle?;
        let selected = bundle.entries.par_iter().filter(|entry| selection.matches(&bundle, entry));
        let mapped = selected.map(|entry| {
            let member = Member { bundle: bundle.number, target: entry.target().unwrap_or_default().to_owned() };
            map(Some(member), bundle.code(entry))
        });
        results.append(&mut mapped.collect::<Vec<_>>());
    }
    if results.is_empty() {
        // Its error lists what the file has instead.
        selection.find(bytes)?;
    }
    results.into_iter().collect()
}

impl Binary {
    /// `given` serves where the file does not name its GPU.
    pub fn read(bytes: &[u8], given: Option<Target>) -> Result<Self, Error> {
        let mut binary = if catalyst::Binary::recognises(bytes) {
            drivers::catalyst(bytes)?
        } else if opencl2::Binary::recognises(bytes) {
            drivers::opencl2(bytes, given)?
        } else if bytes.starts_with(b"\x7fELF") {
            elf::read(bytes, given)?
        } else if gallium::Binary::recognises(bytes) {
            drivers::gallium(bytes, given)?
        } else {
            return Err(Error::UnknownFormat);
        };
        binary.end_kernels();
        Ok(binary)
    }

    /// Bare instructions.
    pub fn raw(bytes: &[u8], target: Target) -> Self {
        Self::new(target, vec![Code::text(bytes.to_vec())], Vec::new())
    }

    fn new(target: Target, sections: Vec<Code>, kernels: Vec<Kernel>) -> Self {
        Self { target, sections, kernels, shaders: Vec::new(), elf: None }
    }

    /// A kernel's instructions, and `None` for each word that is none, with where each ends in the kernel's code.
    pub fn instructions(&self, kernel: &Kernel) -> impl Iterator<Item = (usize, Option<Instruction>)> {
        let code = &self.sections[kernel.section].bytes[kernel.code.clone()];
        // Linkers pad with zeros.
        let (mut at, end) = (0, code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        std::iter::from_fn(move || {
            let instruction = identify(&kernel.target, code.get(at..).filter(|_| at < end)?);
            at += instruction.map_or(size_of::<u32>(), |instruction| instruction.size());
            Some((at.min(code.len()), instruction))
        })
    }

    /// Puts kernels and functions in order, and ends each kernel where the next of them starts.
    fn end_kernels(&mut self) {
        self.kernels.sort_by_key(|kernel| (kernel.section, kernel.start));
        let starts: Vec<_> = self.kernels.iter().map(|kernel| (kernel.section, kernel.start)).collect();
        for (index, section) in self.sections.iter_mut().enumerate() {
            let size = section.bytes.len();
            section.functions.retain(|&(_, offset)| offset < size && starts.binary_search(&(index, offset)).is_err());
            section.functions.sort_by_key(|&(_, offset)| offset);
        }
        for kernel in self.kernels.iter_mut().chain(&mut self.shaders) {
            let Code { bytes, functions, .. } = &self.sections[kernel.section];
            let next_kernel = starts.get(starts.partition_point(|&start| start <= (kernel.section, kernel.start)));
            let next_kernel = next_kernel.filter(|next| next.0 == kernel.section).map(|next| next.1);
            let next_function = functions.get(functions.partition_point(|function| function.1 <= kernel.code.start));
            let end = next_kernel.into_iter().chain(next_function.map(|next| next.1)).fold(bytes.len(), usize::min);
            kernel.code = kernel.code.start.min(end)..end;
        }
    }
}

impl Code {
    fn text(bytes: Vec<u8>) -> Self {
        Self { name: b".text".to_vec(), bytes, functions: Vec::new() }
    }
}

impl Kernel {
    /// What its metadata has under a key of code object v3.
    pub fn stated(&self, key: &str) -> Option<&Value> {
        lookup(self.metadata.as_ref()?, key)
    }

    /// A kernel without a header, of which nothing is known but where it starts.
    fn at(name: &[u8], target: Target, section: usize, start: usize) -> Self {
        let allocation = Allocation::everything(&target);
        let (name, code) = (name.to_vec(), start..start);
        Self {
            name,
            target,
            section,
            start,
            code,
            settings: None,
            allocation,
            lds: 0,
            scratch: 0,
            metadata: None,
            origin: None,
        }
    }

    fn with_settings(mut self, layout: &'static Layout, bytes: &[u8]) -> Self {
        self.target.wave32 = crate::containers::hsa::print::wave32(layout, &self.target, bytes);
        let get = |field| layout.get(self.target.gpu, bytes, field);
        (self.lds, self.scratch) = (get(Field::GroupSegmentSize), get(Field::PrivateSegmentSize));
        self.allocation = Allocation::of(&self.target, layout, bytes);
        self.settings = Some((layout, bytes.to_vec()));
        self
    }

    /// Takes the settings from the header that the kernel starts with.
    fn with_header(mut self, section: &[u8]) -> Self {
        let Some(header) = section.get(self.start..).and_then(|rest| rest.get(..HEADER.size)) else { return self };
        let entry = HEADER.get(self.target.gpu, header, Field::EntryOffset) as usize;
        self.code.start += if (HEADER.size..section.len()).contains(&entry) { entry } else { HEADER.size };
        self.with_settings(&HEADER, header)
    }
}

/// A value of the metadata by its key in code object v3, wherever the item has it.
pub(crate) fn lookup<'v>(item: &'v Value, key: &str) -> Option<&'v Value> {
    if item.as_map()?.iter().any(|(key, _)| key.as_str().is_some_and(|key| key.starts_with('.'))) {
        return metadata::get(item, key);
    }
    let key = metadata::v2_spelling(key);
    let in_group = |group| metadata::get(metadata::get(item, group)?, &key);
    metadata::get(item, &key).or_else(|| in_group("CodeProps")).or_else(|| in_group("Attrs"))
}
