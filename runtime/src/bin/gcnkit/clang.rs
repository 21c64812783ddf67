//! `gcnkit clang`: the calls with which libraries assemble and link their kernels. It compiles nothing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gcnkit::assembler::{FileSystem, Options};
use gcnkit::{Dialect, Goal, Target};
use gcnkit_formats::link;

use crate::shared::{self, Input, Style, parse_define};

const HELP: &str = "\
Stands in for clang where it assembles and links for amdgcn.

Usage: gcnkit clang -target amdgcn-amd-amdhsa -mcpu=GPU [OPTIONS] FILE...

Options:
  -x assembler, -c, -o FILE, -I FOLDER, -w, -MD, -MF FILE, --llvm-version=N
  -mcode-object-version=N, -m[no-]wavefrontsize64, -m[no-]xnack, -m[no-]sram-ecc, -m[no-]cumode, -m[no-]tgsplit
  -Xclang -target-feature -Xclang +FEATURE, and the same with -Xclangas
  -Wa,-defsym,NAME=VALUE, -Wa,-I,FOLDER, -Wa,--fatal-warnings
  -Wl,--build-id[=KIND], -Wl,-Bsymbolic, -Wl,--no-undefined, -Wl,--gc-sections, -Wl,--strip-all, -Xlinker FLAG

Example:
  gcnkit clang -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx90a -c kernel.s -o kernel.o
";

/// For completions and the manual.
pub fn describe() -> clap::Command {
    let (about, usage) = HELP.split_once("\n\n").unwrap_or_default();
    clap::Command::new("clang").about(about).after_help(usage)
}

/// These cannot change what an assembler or a linker writes.
const HARMLESS: [&str; 9] = ["-O", "-W", "-D", "-U", "-std=", "-fPIC", "-fpic", "-nogpu", "--rocm-path="];

#[derive(Default)]
struct Call {
    inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    object: bool,
    is_assembler: bool,
    triple: Option<String>,
    cpu: Option<String>,
    features: Vec<String>,
    version: Option<i64>,
    llvm_version: Option<i64>,
    defines: Vec<(String, i64)>,
    include_paths: Vec<PathBuf>,
    no_warnings: bool,
    fatal_warnings: bool,
    wants_depfile: bool,
    depfile: Option<PathBuf>,
    assembler_flags: Vec<String>,
    linker_flags: Vec<String>,
}

/// The value of an option, whether joined to it, after `=` or in the next argument.
fn value<T: Into<OsString>>(flag: &str, name: &str, rest: &mut impl Iterator<Item = T>) -> Result<Option<String>> {
    Ok(match flag.strip_prefix(name) {
        Some("") => {
            Some(rest.next().with_context(|| format!("{name} needs a value"))?.into().to_string_lossy().into_owned())
        }
        joined => joined.map(|value| value.strip_prefix('=').unwrap_or(value).to_owned()),
    })
}

impl Call {
    fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut call = Self::default();
        let mut rest = arguments.into_iter().filter(|argument| argument != "-Xclang" && argument != "-Xclangas");
        while let Some(argument) = rest.next() {
            match argument.to_str().filter(|text| text.starts_with('-') && text.len() > 1) {
                Some(flag) => call.driver_flag(flag, &mut rest)?,
                None => call.inputs.push(argument.into()),
            }
        }
        let mut rest = std::mem::take(&mut call.assembler_flags).into_iter();
        while let Some(flag) = rest.next() {
            call.assembler_flag(&flag, &mut rest)?;
        }
        Ok(call)
    }

    fn driver_flag(&mut self, flag: &str, rest: &mut impl Iterator<Item = OsString>) -> Result<()> {
        const VALUED: [&str; 13] = [
            "--llvm-version",
            "-target-feature",
            "--target",
            "-target",
            "-mcpu",
            "-mcode-object-version",
            "-Xassembler",
            "-Xlinker",
            "-mllvm",
            "-MF",
            "-o",
            "-x",
            "-I",
        ];
        let name = VALUED.into_iter().find(|name| flag.starts_with(name)).unwrap_or(flag);
        let value = if VALUED.contains(&name) { value(flag, name, rest)?.unwrap_or_default() } else { String::new() };
        let switch =
            flag.strip_prefix("-mno-").map(|name| ('-', name)).or(flag.strip_prefix("-m").map(|name| ('+', name)));
        match (name, switch) {
            ("-target" | "--target", _) => self.triple = Some(value),
            ("--llvm-version", _) => self.llvm_version = Some(value.parse().context("--llvm-version is not a number")?),
            ("-mcpu", _) => self.cpu = Some(value),
            ("-target-feature", _) => self.features.push(value),
            ("-mcode-object-version", _) => {
                self.version = Some(value.parse().context("the code object version is not a number")?)
            }
            ("-mcode-object-v3" | "-mno-code-object-v3", Some((sign, _))) => {
                self.version = Some(if sign == '+' { 3 } else { 2 })
            }
            (_, Some((sign, feature @ ("wavefrontsize64" | "xnack" | "sram-ecc" | "cumode" | "tgsplit")))) => {
                self.features.push(format!("{sign}{feature}"));
            }
            ("-Xassembler" | "-mllvm", _) => self.assembler_flags.push(value),
            ("-Xlinker", _) => self.linker_flags.push(value),
            ("-MF", _) => self.depfile = Some(value.into()),
            ("-MD" | "-MMD", _) => self.wants_depfile = true,
            ("-o", _) => self.output = Some(value.into()),
            ("-I", _) => self.include_paths.push(value.into()),
            ("-x", _) if value == "assembler" => self.is_assembler = true,
            ("-x", _) => bail!("only '-x assembler' is supported: gcnkit has no compiler and no C preprocessor"),
            ("-c", _) => self.object = true,
            ("-w", _) => self.no_warnings = true,
            ("-s", _) => self.linker_flags.push(flag.to_owned()),
            ("-shared" | "-nostdlib" | "-pipe" | "-g0" | "-v" | "-fuse-ld=lld" | "-Qunused-arguments", _) => {}
            _ if flag.starts_with("-Wa,") => self.assembler_flags.extend(flag.split(',').skip(1).map(str::to_owned)),
            _ if flag.starts_with("-Wl,") => self.linker_flags.extend(flag.split(',').skip(1).map(str::to_owned)),
            _ if HARMLESS.iter().any(|prefix| flag.starts_with(prefix)) => {}
            _ => bail!("the option '{flag}' is not supported"),
        }
        Ok(())
    }

    fn assembler_flag(&mut self, flag: &str, rest: &mut impl Iterator<Item = String>) -> Result<()> {
        let flag = flag.strip_prefix('-').filter(|flag| flag.starts_with('-')).unwrap_or(flag);
        if let Some(definition) = value(flag, "-defsym", rest)? {
            self.defines.push(parse_define(&definition).map_err(|message| anyhow!("-defsym {definition}: {message}"))?);
        } else if let Some(directory) = value(flag, "-I", rest)? {
            self.include_paths.push(directory.into());
        } else if let Some(version) = value(flag, "-amdhsa-code-object-version", rest)? {
            self.version = Some(version.parse().context("the code object version is not a number")?);
        } else {
            match flag {
                "-fatal-warnings" => self.fatal_warnings = true,
                "-no-warn" | "-W" => self.no_warnings = true,
                _ => bail!("the assembler option '{flag}' is not supported"),
            }
        }
        Ok(())
    }

    fn options(&self) -> Result<Options> {
        let triple = self.triple.as_deref().context("-target is missing; it is amdgcn-amd-amdhsa for ROCm")?;
        let mut target = Target::from_llvm_flags(triple, self.cpu.as_deref().unwrap_or_default(), "")?;
        if let Some(version) = self.llvm_version {
            target.set_llvm_version(version)?;
        }
        target.set_attributes(&self.features.join(","))?;
        if let Some(version) = self.version {
            target.set_code_object_version(version)?;
        }
        let mut options = Options::new(Dialect::Llvm, target);
        options.drop_in = true;
        options.version_given = self.version.is_some();
        options.llvm_version_given = self.llvm_version.is_some();
        options.defines.clone_from(&self.defines);
        options.include_paths.clone_from(&self.include_paths);
        (options.warnings, options.fatal_warnings) = (!self.no_warnings, self.fatal_warnings);
        options.link = self.link_options();
        Ok(options)
    }

    /// clang links code objects with `--no-undefined`.
    fn link_options(&self) -> link::Options {
        let flags =
            self.linker_flags.iter().map(String::as_str).filter(|flag| flag.trim_start_matches('-') != "shared");
        crate::ld_lld::options(["--no-undefined"].into_iter().chain(flags).map(Into::into))
    }

    fn build(&self, paths: &[PathBuf], output: &Path, options: &Options) -> Result<ExitCode> {
        let inputs = Input::read_all(paths)?;
        for Input { name, bytes } in &inputs {
            let is_known =
                self.is_assembler || name.ends_with(".s") || name.ends_with(".asm") || bytes.starts_with(b"\x7fELF");
            ensure!(
                is_known,
                "'{name}' is neither a .s file nor an object; '-x assembler' reads it with no C preprocessor"
            );
        }
        let sources: Vec<_> = inputs.iter().map(Input::source).collect();
        let build =
            gcnkit::build(&sources, options, &FileSystem, if self.object { Goal::Object } else { Goal::Loadable });
        if self.wants_depfile && build.bytes.is_some() {
            let depfile = self.depfile.clone().unwrap_or_else(|| output.with_extension("d"));
            shared::write_depfile(&depfile, output, paths, &build.included)?;
        }
        shared::deliver(&build, output, Style::Plain)
    }
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let asks_for = |flag: &str| arguments.iter().any(|argument| argument == flag);
    if asks_for("--help") || asks_for("--version") {
        // Build scripts look for the word "clang" and a version, and take it for the language's level.
        let version = format!("gcnkit {} as clang version 22.0.0 for amdgcn\n", env!("CARGO_PKG_VERSION"));
        shared::write_stdout(if asks_for("--help") { HELP } else { &version }.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let call = Call::parse(arguments)?;
    ensure!(!call.inputs.is_empty(), "no input files");
    let options = call.options()?;
    if !call.object {
        return call.build(&call.inputs, call.output.as_deref().unwrap_or(Path::new("a.out")), &options);
    }
    ensure!(call.output.is_none() || call.inputs.len() == 1, "-o cannot name the objects of several sources");
    shared::protect_inputs(&call.inputs);
    let mut status = ExitCode::SUCCESS;
    for input in call.inputs.chunks(1) {
        let default = Path::new(input[0].file_name().unwrap_or_default()).with_extension("o");
        if call.build(input, call.output.as_deref().unwrap_or(&default), &options)? != ExitCode::SUCCESS {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
