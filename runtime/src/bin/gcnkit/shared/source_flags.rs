//! The flags that say how a source is read.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use gcnkit::assembler::{Options, Source, detect_dialect};
use gcnkit::syntax::integer;
use gcnkit::{Dialect, Format, Target};
use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice};

use super::{TargetFlags, installed_version};

#[derive(Clone, Copy, ValueEnum)]
pub enum Syntax {
    Llvm,
    Clrx,
}

impl From<Syntax> for Dialect {
    fn from(syntax: Syntax) -> Self {
        match syntax {
            Syntax::Llvm => Self::Llvm,
            Syntax::Clrx => Self::Clrx,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// An HSA code object, for ROCm and HIP
    Hsa,
    /// An ELF file for AMD's PAL drivers
    Pal,
    /// An ELF file for Mesa
    Mesa3d,
    /// Mesa's Clover, as CLRX writes it
    Gallium,
    /// Catalyst
    Amd,
    /// AMD's OpenCL 2.0 drivers
    Amdcl2,
    /// An HSA code object as CLRX writes it
    Rocm,
    /// The code alone
    Raw,
}

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Hsa => Self::Hsa,
            FormatName::Pal => Self::Pal,
            FormatName::Mesa3d => Self::Mesa,
            FormatName::Gallium => Self::Gallium,
            FormatName::Amd => Self::Amd,
            FormatName::Amdcl2 => Self::AmdCl2,
            FormatName::Rocm => Self::Rocm,
            FormatName::Raw => Self::Raw,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
pub struct SourceFlags {
    /// The dialect [default: clrx for a .clrx file, a CLRX format or a leading CLRX directive; else llvm]
    #[arg(long)]
    syntax: Option<Syntax>,
    /// The kind of output [default: hsa, and amd in CLRX's dialect]
    #[arg(long)]
    format: Option<FormatName>,
    /// Look for included files in this directory too
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    include_paths: Vec<PathBuf>,
    /// Define a symbol; without a value it is 1
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = parse_define)]
    defines: Vec<(String, i64)>,
    /// Print no warnings
    #[arg(short = 'w', long)]
    no_warnings: bool,
    /// Use 64-bit addresses in CLRX's formats
    #[arg(long = "64bit")]
    is_64bit: bool,
    /// The version of AMD's driver or of Mesa, in CLRX's formats [default: 258000, 130000]
    #[arg(long, value_name = "N")]
    driver_version: Option<u32>,
    /// Take the versions that nothing states from the drivers on this machine
    #[arg(long)]
    detect_drivers: bool,
    #[command(flatten)]
    pub target: TargetFlags,
}

/// Reads `NAME=VALUE`, where the value is an integer in C's notation.
pub fn parse_define(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let (digits, sign) = value.strip_prefix('-').map_or((value, 1), |digits| (digits, -1));
    match integer(digits.as_bytes()) {
        _ if name.is_empty() => Err("the symbol has no name".to_owned()),
        Ok(([], number)) => Ok((name.to_owned(), (number as i64).wrapping_mul(sign))),
        _ => Err(format!("'{value}' is not an integer")),
    }
}

impl SourceFlags {
    fn dialect(&self, first: Source) -> Dialect {
        let has_clrx_container =
            self.format.map(Format::from).is_some_and(|format| format.is_clrx() && format != Format::Raw);
        match self.syntax {
            Some(syntax) => syntax.into(),
            None if has_clrx_container || first.name.ends_with(".clrx") => Dialect::Clrx,
            None => detect_dialect(first.text),
        }
    }

    /// The first source decides the dialect where the flags do not.
    pub fn options(&self, first: Source) -> Result<Options> {
        let dialect = self.dialect(first);
        let given = self.target.target()?;
        let mut options = Options::new(dialect, given.map_or_else(|| Target::new(CLRX_DEVICES[0].gpu()), Ok)?);
        options.target_given = given.is_some();
        options.features = self.target.features().collect();
        if given.is_none() && dialect == Dialect::Llvm {
            self.target.apply_llvm_version(&mut options.target)?;
        }
        options.llvm_version_given = self.target.llvm_version.is_some();
        if let Some(version) = self.target.code_object_version {
            (options.target.code_object_version, options.version_given) = (version, true);
        }
        let default_format = if dialect == Dialect::Clrx { Format::Amd } else { options.target.format };
        options.target.format = self.format.map_or(default_format, Format::from);
        options.defines.clone_from(&self.defines);
        options.include_paths.clone_from(&self.include_paths);
        options.warnings = !self.no_warnings;
        options.clrx.device = self.target.gpu.as_deref().map_or(CLRX_DEVICES.first(), ClrxDevice::named);
        options.clrx.wave32 = self.target.wave32;
        options.clrx.is_64bit = self.is_64bit;
        let drivers = &mut options.clrx.drivers;
        (drivers.driver_version, drivers.llvm_version) = (self.driver_version, self.target.llvm_version);
        if self.detect_drivers {
            drivers.fallback = installed_version;
        }
        Ok(options)
    }
}
