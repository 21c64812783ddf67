//! Kernel arguments: from an OpenCL C signature to offsets, metadata and the code that loads them.
//!
//! `opencl` reads the declarations. `flatten` takes each argument apart into scalar leaves, and `placement` puts
//! them where a container wants them. `metadata` and `clrx` describe the result, and `code` fetches it.

pub(crate) mod clrx;
pub(crate) mod code;
mod flatten;
pub(crate) mod metadata;
mod opencl;
mod placement;
mod report;

use bstr::ByteSlice;
use gcnkit_isa::gpus::GPUS;
use gcnkit_preprocessor::{Error, SourceFiles};
use serde::Serialize;

pub use self::opencl::{Access, Environment, Handle, Number, Qualifiers, Scalar, Space};
pub(crate) use self::opencl::{Declarations, mentions_gpu_macro, parse};
pub use self::placement::Convention;
pub use self::report::table;
use crate::Target;
use crate::assembler::{NoIncludes, Source};
use crate::diagnostic::{Diagnostic, Position};
use crate::syntax::describe_unexpected_character;

/// The most that the arguments of one kernel may take, in bytes.
pub const MAX_SIZE: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize)]
pub struct Signature {
    pub name: String,
    /// Of the whole segment.
    pub size: u64,
    pub alignment: u64,
    #[serde(rename = "args")]
    pub arguments: Vec<Argument>,
    /// What the metadata lists: the arguments, or the leaves of those that are flattened.
    #[serde(skip)]
    pub slots: Vec<Slot>,
    #[serde(skip)]
    pub required_workgroup_size: Option<[u64; 3]>,
    /// From the attribute `amdgpu_flat_work_group_size`.
    #[serde(skip)]
    pub max_flat_workgroup_size: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the segment.
    pub offset: u64,
    pub size: u64,
    pub leaves: Vec<Leaf>,
}

/// A scalar or a pointer.
#[derive(Clone, Debug, Serialize)]
pub struct Leaf {
    /// Such as `p.dims[1].s0`.
    pub path: String,
    /// From the start of the segment.
    pub offset: u64,
    pub size: u64,
    pub class: Class,
    /// From the start of the argument, as C lays it out.
    #[serde(skip)]
    pub inner_offset: u64,
    #[serde(skip)]
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Byte,
    Word,
    Dword,
    Fp32,
    Qword,
}

/// One argument as a driver sees it.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub type_name: String,
    pub offset: u64,
    pub size: u64,
    pub alignment: u64,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug)]
pub enum Passing {
    Value(Shape),
    /// The qualifiers are those of what it points to, but for `restrict`.
    Pointer {
        to: Shape,
        alignment: u64,
        space: Space,
        qualifiers: Qualifiers,
    },
    Handle(Handle, Access),
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// With the number of lanes, which is 1 for a scalar.
    Numbers(Scalar, u64),
    /// Anything else, with its size.
    Structure(u64),
    Void,
}

/// How the arguments reach the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub convention: Convention,
    /// The size of a pointer to global memory.
    pub pointer_size: u64,
    /// Each leaf of a struct is an argument of its own.
    pub flatten: bool,
}

impl Default for Options {
    /// As clang does for an HSA code object.
    fn default() -> Self {
        Self { convention: Convention::Hsa { start: 0 }, pointer_size: 8, flatten: false }
    }
}

/// The signatures of the kernels that `text` declares and `is_selected` accepts. The text may include no files.
pub fn signatures(
    text: &[u8],
    options: Options,
    is_selected: impl Fn(&str) -> bool,
) -> Result<Vec<Signature>, Diagnostic> {
    let environment = Environment { target: None, defines: &[], include_paths: &[], includes: &NoIncludes };
    read_signatures(Source { name: "<source>", text }, &environment, options, is_selected)
}

/// The same as [`signatures`], with a GPU, macros and included files. Without a GPU, a layout that depends on it is an
/// error.
pub fn read_signatures(
    source: Source,
    environment: &Environment,
    options: Options,
    is_selected: impl Fn(&str) -> bool,
) -> Result<Vec<Signature>, Diagnostic> {
    let read_for_target = |target, files: &mut SourceFiles| -> Result<Vec<Signature>, Error> {
        let declarations = parse(files, &Environment { target, ..*environment }, options.pointer_size)?;
        let mut flattener = flatten::Flattener::new(&declarations.types);
        let kernels = declarations.kernels.values().filter(|kernel| is_selected(&kernel.name));
        kernels.map(|kernel| placement::place(&mut flattener, kernel, options)).collect()
    };
    let open_source = || SourceFiles::new(source.name, source.text.into());
    let mut files = open_source();
    let signatures = read_for_target(environment.target, &mut files).map_err(|error| describe_error(&files, error))?;
    if environment.target.is_none() && mentions_gpu_macro(&files) {
        let layout = table(&signatures);
        for target in GPUS.iter().filter_map(|gpu| Target::new(gpu).ok()) {
            if read_for_target(Some(target), &mut open_source()).is_ok_and(|other| table(&other) != layout) {
                let (file, gpu) = (source.name, target.gpu.name);
                return Err(Diagnostic::error(format!("{file}: the layout is different for {gpu}; pass --gpu")));
            }
        }
    }
    Ok(signatures)
}

fn describe_error(files: &SourceFiles, error: Error) -> Diagnostic {
    let (file, offset) = files.locate(error.position);
    let (line_index, column) = file.get_line_and_column(offset);
    let rest = &file.text[offset - column..];
    let line = &rest[..rest.find_byteset("\r\n").unwrap_or(rest.len())];
    let position = Position::in_line(&file.path.to_string_lossy(), line_index as u32 + 1, column, line);
    let hint = describe_unexpected_character(line, column).unwrap_or_default();
    Diagnostic { position: Some(position), ..Diagnostic::error(error.message + &hint) }
}

/// The signature of one kernel, if it is declared.
pub(crate) fn signature(
    declarations: &Declarations,
    kernel: &str,
    options: Options,
) -> Result<Option<Signature>, Error> {
    let mut flattener = flatten::Flattener::new(&declarations.types);
    declarations.kernels.get(kernel).map(|kernel| placement::place(&mut flattener, kernel, options)).transpose()
}

/// How a path is written in a symbol: `p.dims[1].s0` becomes `p.dims.1.s0`.
pub fn symbol_path(path: &str) -> String {
    path.replace('[', ".").replace(']', "")
}

#[cfg(test)]
mod tests;
