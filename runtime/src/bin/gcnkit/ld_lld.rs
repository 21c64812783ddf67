//! `gcnkit ld.lld`: links code objects with the flags of LLD.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use gcnkit::{Build, Diagnostic};
use gcnkit_formats::elf::Object;
use gcnkit_formats::link::{self, HashStyle, Options, Strip};

use crate::shared::{Input, Style, deliver, parse_drop_in, with_two_dashes};

/// Link AMDGPU objects into a loadable code object
#[derive(clap::Parser)]
#[command(name = "ld.lld", version, args_override_self = true, disable_help_flag = true)]
#[command(after_help = "Example:\n  gcnkit ld.lld -shared a.o b.o -o kernels.co")]
pub struct Arguments {
    /// Relocatable objects
    inputs: Vec<PathBuf>,
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    output: PathBuf,
    /// Make a shared object, which is what a code object is
    #[arg(long, visible_alias = "Bshareable", required = true)]
    shared: bool,
    #[command(flatten)]
    flags: Flags,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

#[derive(clap::Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
struct Flags {
    /// A symbol that no input defines is an error
    #[arg(long)]
    no_undefined: bool,
    #[arg(short = 'z', value_name = "KEYWORD", value_parser = ["defs", "undefs", "relro", "text", "noexecstack"])]
    keywords: Vec<String>,
    /// References reach this file's own definitions
    #[arg(long = "Bsymbolic")]
    symbolic: bool,
    /// Drop the sections that no exported symbol leads to
    #[arg(long, overrides_with = "no_gc_sections")]
    gc_sections: bool,
    #[arg(long)]
    no_gc_sections: bool,
    #[arg(long, value_name = "STYLE", value_parser = ["sysv", "gnu", "both"])]
    hash_style: Option<String>,
    /// Leave out the symbol table and debug sections
    #[arg(short, long)]
    strip_all: bool,
    /// Leave out debug sections
    #[arg(short = 'S', long)]
    strip_debug: bool,
    #[arg(short = 'h', long, value_name = "NAME")]
    soname: Option<String>,
    /// Add a note with a hash of the file. The style only chooses its length
    #[arg(long, value_name = "STYLE", require_equals = true, num_args = 0..=1, default_missing_value = "sha1")]
    #[arg(value_parser = ["none", "fast", "md5", "sha1", "tree"])]
    build_id: Option<String>,
    #[command(flatten)]
    _ignored: Ignored,
}

/// Flags that cannot change what is made of relocatable objects.
#[derive(clap::Args)]
#[command(next_help_heading = "Accepted without effect")]
struct Ignored {
    #[arg(short = 'm', value_parser = ["elf64_amdgpu"])]
    emulation: Option<String>,
    #[arg(long, value_parser = ["gnu"])]
    flavor: Option<String>,
    #[arg(short = 'O', value_parser = ["1"])]
    level: Option<String>,
    #[arg(short = 'L', long)]
    library_path: Vec<OsString>,
    #[arg(long, allow_hyphen_values = true)]
    plugin_opt: Vec<OsString>,
    #[arg(long)]
    threads: Option<String>,
    #[arg(long)]
    fatal_warnings: bool,
    #[arg(long)]
    whole_archive: bool,
    #[arg(long)]
    no_whole_archive: bool,
}

impl Flags {
    fn options(&self) -> Options {
        let definitions = self.keywords.iter().rfind(|keyword| keyword.ends_with("defs"));
        Options {
            no_undefined: definitions.map_or(self.no_undefined, |keyword| keyword == "defs"),
            symbolic: self.symbolic,
            gc_sections: self.gc_sections,
            hash_style: match self.hash_style.as_deref() {
                Some("sysv") => HashStyle::SystemV,
                Some("gnu") => HashStyle::Gnu,
                _ => HashStyle::Both,
            },
            strip: match (self.strip_all, self.strip_debug) {
                (true, _) => Strip::All,
                (false, true) => Strip::Debug,
                (false, false) => Strip::Nothing,
            },
            soname: self.soname.clone().map(String::into_bytes),
            build_id_size: match self.build_id.as_deref() {
                None | Some("none") => None,
                Some("fast") => Some(8),
                Some("md5") => Some(16),
                Some(_) => Some(20),
            },
            // LLD takes its signature from this variable too.
            signature: std::env::var_os("LLD_VERSION").filter(|it| !it.is_empty()).map(OsString::into_encoded_bytes),
        }
    }
}

/// Reads the flags that a compiler driver passes on to the linker.
pub fn options(flags: impl IntoIterator<Item = OsString>) -> Options {
    parse_drop_in::<Flags>("ld.lld", with_two_dashes::<Flags>(flags.into_iter().collect())).options()
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let arguments: Arguments = parse_drop_in("ld.lld", with_two_dashes::<Arguments>(arguments));
    let inputs = Input::read_all(&arguments.inputs)?.into_iter().map(read_object).collect::<Result<_>>()?;
    let build = match link::link(inputs, &arguments.flags.options()) {
        Ok(bytes) => Build { bytes: Some(bytes), ..Build::default() },
        Err(errors) => Build { diagnostics: errors.into_iter().map(Diagnostic::error).collect(), ..Build::default() },
    };
    deliver(&build, &arguments.output, Style::Plain)
}

fn read_object(Input { name, bytes }: Input) -> Result<link::Input> {
    match bytes[..] {
        [b'!', b'<', ..] => bail!("{name} is an archive; name the objects in it instead"),
        [b'B', b'C', ..] => bail!("{name} is LLVM bitcode; compile it to an object first"),
        _ => Ok(link::Input { object: Object::read(&bytes).with_context(|| name.clone())?, name }),
    }
}
