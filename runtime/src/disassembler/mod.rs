//! Turns a binary into source that assembles to the same bytes, and still assembles to a sound file after an edit.

pub(crate) mod cores;
mod elf;
mod language;
pub(crate) mod listing;
mod raw;

use std::io::{self, Write};

use gcnkit_formats::bundle::{self, Selection};

use crate::containers::clrx;
use crate::{Dialect, Target, TargetError};
use listing::Style;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A GPU or target ID. It selects from a fat binary, and otherwise overrides the GPU that the file names.
    pub gpu: Option<String>,
    /// Choices that the bytes do not show, such as `wavefrontsize64` and `real-true16`. They override the file.
    pub features: Vec<(&'static str, bool)>,
    /// The release of LLVM whose language to print. Without it, the one that suits the code best.
    pub llvm_version: Option<i64>,
    /// The input is bare instructions.
    pub raw: bool,
    /// Bare instructions can be printed in either dialect, and a container only in its own.
    pub dialect: Option<Dialect>,
    /// Only this kernel or function is printed.
    pub kernel: Option<String>,
    /// Which of a fat binary's bundles to look in.
    pub bundle: Option<usize>,
    /// Assembles the source of a large ELF file again, as is always done for a small one.
    pub verify: bool,
    pub addresses: bool,
    pub encodings: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a binary for an AMD GPU; for bare instructions, give --raw and --gpu")]
    UnknownFormat,
    #[error("{0}; name the GPU with --gpu")]
    UnknownGpu(String),
    #[error("{0}")]
    WrongDialect(&'static str),
    #[error("there is no kernel or function {name}; the kernels are: {}", .kernels.join(", "))]
    NoSuchKernel { name: String, kernels: Vec<String> },
    #[error("{0}; choose one with --gpu, --bundle or --kernel")]
    Ambiguous(bundle::Error),
    #[error(transparent)]
    Bundle(bundle::Error),
    #[error(transparent)]
    Driver(#[from] clrx::Error),
    #[error(transparent)]
    Elf(#[from] gcnkit_formats::elf::Error),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Output(#[from] io::Error),
}

/// Writes the source of a file to `out`, and returns any warnings.
pub fn disassemble(bytes: &[u8], options: &Options, out: &mut dyn Write) -> Result<Vec<String>, Error> {
    if options.raw {
        raw::write(bytes, options, out).map(|()| Vec::new())
    } else if bundle::is_bundle(bytes) {
        let (bundle, entry) = find_in_bundles(bytes, options)?;
        elf::write(bundle.code(&entry), options, out)
    } else if clrx::recognises(bytes) {
        options.require(Dialect::Clrx, "only CLRX's dialect has directives for this container")?;
        clrx::source(bytes, options, out)
    } else if bytes.starts_with(b"\x7fELF") {
        elf::write(bytes, options, out)
    } else {
        Err(Error::UnknownFormat)
    }
}

fn find_in_bundles<'a>(bytes: &'a [u8], options: &Options) -> Result<(bundle::Bundle<'a>, bundle::Entry), Error> {
    let symbol = options.kernel.as_ref().map(|name| [name.as_bytes(), b"\0"].concat());
    let has_kernel = |code: &[u8]| symbol.as_ref().is_none_or(|symbol| memchr::memmem::find(code, symbol).is_some());
    let selection = Selection { target: options.gpu.clone(), bundle: options.bundle };
    selection.find_where(bytes, has_kernel).map_err(|error| match error {
        bundle::Error::Ambiguous { .. } => Error::Ambiguous(error),
        _ => Error::Bundle(error),
    })
}

impl Options {
    fn require(&self, dialect: Dialect, reason: &'static str) -> Result<(), Error> {
        if self.dialect.is_none_or(|given| given == dialect) { Ok(()) } else { Err(Error::WrongDialect(reason)) }
    }

    fn target(&self) -> Result<Option<Target>, TargetError> {
        self.gpu.as_deref().map(Target::parse).transpose()
    }

    fn adjust(&self, target: &mut Target) -> Result<(), TargetError> {
        self.features.iter().try_for_each(|&(feature, on)| target.set_feature(feature, on))
    }

    fn style(&self) -> Style {
        let print = crate::instruction::llvm::print;
        Style { print, spare_bits: true, comment: "//", addresses: self.addresses, encodings: self.encodings }
    }
}
