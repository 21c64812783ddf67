//! `gcnkit llvm-mc`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use gcnkit::assembler::{FileSystem, Options, assemble, disassemble_byte_lists};
use gcnkit::{Diagnostic, Dialect, Goal, Target};

use crate::shared::{self, Input, Style, parse_define};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FileType {
    /// The statements that remain after macros and conditions
    Asm,
    /// A relocatable ELF object
    Obj,
    /// Nothing
    Null,
}

/// Stands in for LLVM's llvm-mc on amdgcn. Long options take one dash or two.
#[derive(Parser)]
#[command(name = "llvm-mc", version, args_override_self = true)]
#[command(
    after_help = "Example:\n  gcnkit llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj kernel.s -o kernel.o"
)]
pub struct Arguments {
    #[arg(default_value = "-")]
    input: PathBuf,
    #[arg(short, long = "o", default_value = "-", value_name = "FILE")]
    output: PathBuf,
    #[arg(long)]
    triple: Option<String>,
    /// Without a triple, gives an object for no operating system
    #[arg(long, value_parser = ["amdgcn", "amdgpu"])]
    arch: Option<String>,
    #[arg(long, default_value = "")]
    mcpu: String,
    /// Target features, such as +xnack,-sramecc
    #[arg(long, allow_hyphen_values = true)]
    mattr: Vec<String>,
    #[arg(long, value_name = "N")]
    amdhsa_code_object_version: Option<i64>,
    /// The release of LLVM to stand in for: 22, 23 or 24 [default: 22, or what the triple or the GPU needs]
    #[arg(long, value_name = "N")]
    llvm_version: Option<i64>,
    #[arg(long, default_value = "asm")]
    filetype: FileType,
    /// Print each instruction's bytes
    #[arg(long)]
    show_encoding: bool,
    /// Assemble, which is the default
    #[arg(long, overrides_with = "disassemble")]
    assemble: bool,
    /// Read lists of bytes, and print their instructions
    #[arg(long)]
    disassemble: bool,
    #[arg(short = 'I', long = "I", value_name = "FOLDER")]
    include_paths: Vec<PathBuf>,
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_define)]
    defsym: Vec<(String, i64)>,
    #[arg(long, visible_alias = "W", short = 'W')]
    no_warn: bool,
    #[arg(long)]
    fatal_warnings: bool,
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let arguments: Arguments = shared::parse_drop_in("llvm-mc", shared::with_two_dashes::<Arguments>(arguments));
    let options = options(&arguments)?;
    let input = Input::read(&arguments.input)?;
    let (listing, diagnostics) = if arguments.disassemble {
        disassemble_byte_lists(input.source(), &options)
    } else if arguments.filetype == FileType::Obj {
        let build = gcnkit::build(&[input.source()], &options, &FileSystem, Goal::Object);
        return shared::deliver(&build, &arguments.output, Style::Plain);
    } else {
        let assembly = assemble(&[input.source()], &options, &FileSystem);
        shared::protect_inputs(&assembly.included);
        (assembly.printed, assembly.diagnostics)
    };
    shared::report(&diagnostics, Style::Plain);
    let failed = diagnostics.iter().any(Diagnostic::is_error);
    // The lines that were right are still listed, but not into a file.
    if arguments.filetype != FileType::Null && (!failed || arguments.output.as_os_str() == "-") {
        shared::write_output(&arguments.output, &listing)?;
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn options(arguments: &Arguments) -> Result<Options> {
    let triple = arguments.triple.as_deref().or(arguments.arch.as_deref()).unwrap_or("amdgcn");
    let mut target = Target::from_llvm_flags(triple, &arguments.mcpu, "")?;
    if let Some(version) = arguments.llvm_version {
        target.set_llvm_version(version)?;
    }
    target.set_attributes(&arguments.mattr.join(","))?;
    let mut options = Options::new(Dialect::Llvm, target);
    options.llvm_version_given = arguments.llvm_version.is_some();
    options.drop_in = true;
    let features = arguments.mattr.join(",").to_ascii_lowercase();
    let is_enabled = |name| features.rsplit(',').find(|it| it.ends_with(name)).is_some_and(|it| !it.starts_with('-'));
    options.accepts_both_wave_sizes = is_enabled("wavefrontsize32")
        && is_enabled("wavefrontsize64")
        && options.target.set_feature("wavefrontsize32", true).is_ok();
    if let Some(version) = arguments.amdhsa_code_object_version {
        options.target.set_code_object_version(version)?;
        options.version_given = true;
    }
    options.defines.clone_from(&arguments.defsym);
    options.include_paths.clone_from(&arguments.include_paths);
    options.warnings = !arguments.no_warn;
    options.fatal_warnings = arguments.fatal_warnings;
    options.listing = arguments.filetype == FileType::Asm;
    options.show_encoding = arguments.show_encoding;
    Ok(options)
}
