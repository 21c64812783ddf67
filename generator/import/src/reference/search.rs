//! Finds an installed release of LLVM.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Reference;

/// Lists `llvm-mc` programs, with the separator of `PATH`.
pub const PROGRAM_VARIABLE: &str = "LLVM_MC";
/// Lists libLLVM files in the same way.
pub const LIBRARY_VARIABLE: &str = "LIBLLVM";

fn get_paths(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map(|list| env::split_paths(&list).collect()).unwrap_or_default()
}

/// The variables come first, then programs on `PATH`, then libraries on the loader's path or in a prefix on `PATH`.
/// A path in a variable that cannot be opened is an error.
pub(super) fn find_reference(version: u8) -> Result<Option<Reference>> {
    let mut named = open_named(PROGRAM_VARIABLE, Reference::open_program)?;
    named.extend(open_named(LIBRARY_VARIABLE, Reference::open_library)?);

    let programs = [format!("llvm-mc-{version}"), "llvm-mc".into()].map(PathBuf::from);
    let programs = programs.iter().filter_map(|path| Reference::open_program(path).ok());
    let library_name = libloading::library_filename(format!("LLVM-{version}"));
    let in_prefixes = get_paths("PATH").into_iter().map(|directory| directory.join("../lib").join(&library_name));
    let libraries = [PathBuf::from(&library_name)].into_iter().chain(in_prefixes.filter(|path| path.exists()));
    let libraries = libraries.filter_map(|path| Reference::open_library(&path).ok());
    Ok(named.into_iter().chain(programs).chain(libraries).find(|reference| reference.version == version))
}

fn open_named(variable: &str, open: fn(&Path) -> Result<Reference>) -> Result<Vec<Reference>> {
    let paths = get_paths(variable).into_iter().filter(|path| !path.as_os_str().is_empty());
    paths.map(|path| open(&path).with_context(|| format!("{variable} names {}", path.display()))).collect()
}
