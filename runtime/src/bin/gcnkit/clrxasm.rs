//! `gcnkit clrxasm`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gcnkit::assembler::{ClrxSetup, FileSystem, Options, format_named};
use gcnkit::containers::clrx::Drivers;
use gcnkit::{Dialect, Format, Goal, Target};
use gcnkit_isa::gpus::CLRX_DEVICES;

use crate::shared::{self, ClrxFlags, Input, Style, installed_version, parse_unsigned};

/// Stands in for CLRX's clrxasm
#[derive(Parser)]
#[command(name = "clrxasm", version, args_override_self = true, disable_help_flag = true, disable_version_flag = true)]
#[command(after_help = "Example:\n  gcnkit clrxasm -b amdcl2 -g Fiji -6 -o kernel.bin kernel.s")]
pub struct Arguments {
    /// Sources, which are read as one
    #[arg(default_value = "-", value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, default_value = "a.out", value_name = "FILE")]
    output: PathBuf,
    /// Define a symbol; without a value it is 0
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", value_parser = parse_define)]
    defsym: Vec<(String, i64)>,
    /// Look for included files in this directory too
    #[arg(short = 'I', long = "includePath", value_name = "FOLDER")]
    include_paths: Vec<PathBuf>,
    /// amd, amdcl2, gallium, rocm or rawcode
    #[arg(short = 'b', long = "binaryFormat", default_value = "amd", value_parser = parse_format)]
    format: Format,
    /// Use 64-bit addresses
    #[arg(short = '6', long = "64bit")]
    is_64bit: bool,
    /// Use the layout of newer ROCm releases
    #[arg(long = "newROCmBinFormat")]
    new_rocm_layout: bool,
    /// Write global symbols to the output
    #[arg(short = 'S', long = "forceAddSymbols")]
    exports_symbols: bool,
    /// Start as after .altmacro
    #[arg(short, long)]
    alternate: bool,
    /// Take the lowest bit of a modifier's value, as CLRX did before 0.1.6
    #[arg(long = "oldModParam")]
    old_modifier_parameters: bool,
    /// Tell apart macro names that differ in case
    #[arg(short = 'm', long = "noMacroCase")]
    no_macro_case: bool,
    /// Start as after .policy
    #[arg(long, value_name = "VERSION", value_parser = parse_unsigned, default_value_t = ClrxSetup::VERSION)]
    policy: u32,
    /// Print no warnings
    #[arg(short = 'w', long = "noWarnings")]
    no_warnings: bool,
    #[command(flatten)]
    shared: ClrxFlags,
}

fn parse_format(name: &str) -> Result<Format, &'static str> {
    format_named(name).ok_or("CLRX has no format of this name")
}

fn parse_define(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "0"));
    let is_name_character = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    if name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(is_name_character) {
        return Err(format!("'{name}' is not a symbol's name"));
    }
    shared::parse_define(&format!("{name}={}", value.trim()))
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let arguments: Arguments = shared::parse_drop_in("clrxasm", arguments);
    let inputs = Input::read_all(&arguments.inputs)?;
    let sources: Vec<_> = inputs.iter().map(Input::source).collect();
    let build = gcnkit::build(&sources, &options(&arguments)?, &FileSystem, Goal::Loadable);
    shared::deliver(&build, &arguments.output, Style::Plain)
}

fn options(arguments: &Arguments) -> Result<Options> {
    let flags = &arguments.shared;
    let device = flags.device().unwrap_or(&CLRX_DEVICES[0]);
    let mut options = Options::new(Dialect::Clrx, Target::new(device.gpu())?);
    options.target.format = arguments.format;
    options.drop_in = true;
    options.defines.clone_from(&arguments.defsym);
    options.include_paths.clone_from(&arguments.include_paths);
    options.alternate_macros = arguments.alternate;
    options.warnings = !arguments.no_warnings;
    options.clrx = ClrxSetup {
        device: Some(device),
        is_64bit: arguments.is_64bit,
        wave32: flags.wave32,
        policy: arguments.policy,
        buggy_float_literals: flags.buggy_floats,
        old_modifier_parameters: arguments.old_modifier_parameters,
        ignore_macro_case: !arguments.no_macro_case,
        drivers: Drivers {
            driver_version: flags.driver_version,
            llvm_version: flags.llvm_version,
            fallback: installed_version,
            new_rocm_layout: arguments.new_rocm_layout,
            exports_symbols: arguments.exports_symbols,
            clrx_stamp: true,
        },
        ..ClrxSetup::default()
    };
    Ok(options)
}
