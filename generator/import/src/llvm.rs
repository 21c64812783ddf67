//! Chooses the release of LLVM to ask, and asks it about one processor.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gcnkit_import::reference::{LIBRARY_VARIABLE, PROGRAM_VARIABLE, Subtarget};
pub use gcnkit_import::reference::{Mode, Reference};
use gcnkit_isa::gpus::Gpu;

#[derive(clap::Args)]
pub struct ReferenceFlags {
    /// The llvm-mc to ask [default: from $LLVM_MC, $LIBLLVM, PATH or the library path]
    #[arg(long, global = true, value_name = "PROGRAM")]
    llvm_mc: Option<PathBuf>,
    /// The libLLVM to ask instead
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "llvm_mc")]
    libllvm: Option<PathBuf>,
}

impl ReferenceFlags {
    /// The one that the flags name.
    pub fn open_explicit(&self) -> Result<Option<Reference>> {
        let program = self.llvm_mc.as_deref().map(Reference::open_program);
        program.or_else(|| self.libllvm.as_deref().map(Reference::open_library)).transpose()
    }

    /// The one that the flags name, if it has this major version, or else an installed one.
    pub fn find(&self, version: u8) -> Result<Option<Reference>> {
        let explicit = self.open_explicit()?.filter(|reference| reference.version == version);
        if explicit.is_some() { Ok(explicit) } else { Reference::find(version) }
    }

    pub fn require(&self, version: u8) -> Result<Reference> {
        self.find(version)?.with_context(|| describe_missing(version))
    }
}

pub fn describe_missing(version: u8) -> String {
    format!(
        "LLVM {version} was not found; put llvm-mc-{version} on PATH, or set {PROGRAM_VARIABLE} or {LIBRARY_VARIABLE}"
    )
}

pub struct Llvm<'a> {
    pub reference: &'a Reference,
    pub cpu: &'a str,
    pub modes: Vec<Mode>,
    pub can_disassemble: bool,
}

impl<'a> Llvm<'a> {
    /// `cpu` has the wave sizes and the register syntaxes of `gpu`.
    pub fn new(reference: &'a Reference, cpu: &'a str, gpu: &Gpu) -> Result<Self> {
        reference.check_cpu(cpu)?;
        let modes = Mode::list_for(gpu);
        Ok(Self { reference, cpu, can_disassemble: reference.can_disassemble(&Subtarget::new(cpu, modes[0]))?, modes })
    }

    pub fn assemble(&self, mode: Mode, lines: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u32>>>> {
        self.reference.assemble(&Subtarget::new(self.cpu, mode), &lines.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    pub fn disassemble(&self, mode: Mode, codes: &[&[u32]]) -> Result<Vec<Option<String>>> {
        self.reference.disassemble(&Subtarget::new(self.cpu, mode), codes)
    }
}
