//! The command `import`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gcnkit_isa::Target;
use gcnkit_isa::instructions::{InstructionSet, LLVM_VERSIONS};

use crate::llvm::{Llvm, Reference, ReferenceFlags};
use crate::table;

/// Write a GPU's file in opcodes/, and list what no shape explains
#[derive(clap::Args)]
pub struct Arguments {
    /// The GPU, as LLVM calls it
    #[arg(long)]
    gpu: String,
    /// The GPU to write it as a difference from. Needed for a GPU that hardware/ does not have yet
    #[arg(long)]
    base: Option<String>,
}

/// Returns whether everything was explained.
pub fn run(references: &ReferenceFlags, directory: &Path, arguments: &Arguments) -> Result<bool> {
    let base = arguments.base.as_deref().map(Target::parse).transpose()?.map(|target| target.instruction_set);
    let known = Target::parse(&arguments.gpu).map(|target| target.instruction_set).ok();
    let (name, set) = match known.or_else(|| InstructionSet::named(&arguments.gpu)) {
        Some(set) => {
            let stated = set.base.map(|name| name.as_str());
            let agrees = base.is_none_or(|base| Some(base.name.as_str()) == stated);
            ensure!(agrees, "hardware/{}.ron gives {} as the base", set.name, stated.unwrap_or("no set"));
            (set.name.as_str(), set)
        }
        None => {
            let base =
                base.with_context(|| format!("the tables have no {}; name its base with --base", arguments.gpu))?;
            if !create_hardware_file(references, directory, &arguments.gpu, base)? {
                println!("run the same command again, which builds the importer with that file");
                return Ok(false);
            }
            (arguments.gpu.as_str(), base)
        }
    };
    let (probed, version) = table::get_probed_set(set)?;
    if let Some(explicit) = references.open_explicit()? {
        ensure!(explicit.version == version, "{name} is imported from LLVM {version}, not from {explicit}");
    }
    let reference = references.require(version)?;
    let llvm = Llvm::new(&reference, &arguments.gpu, table::get_gpu(set)?)?;
    let imported = table::import(&llvm, directory, name, probed)?;
    let outcome = imported.update_file(&table::get_path(directory, name))?;
    println!("instructions/opcodes/{name}.ron: {outcome}; {} instructions in all", imported.instruction_count);
    imported.guesses.iter().chain(&imported.mismatches).for_each(|line| println!("{line}"));
    Ok(imported.mismatches.is_empty())
}

/// Returns whether the encodings that the importer has for `base` are those of the new set.
fn create_hardware_file(
    references: &ReferenceFlags,
    directory: &Path,
    gpu: &str,
    base: &'static InstructionSet,
) -> Result<bool> {
    let has_gpu = |reference: &Reference| reference.check_cpu(gpu).is_ok();
    let installed = LLVM_VERSIONS.into_iter().map(Reference::find).collect::<Result<Vec<_>>>()?;
    let reference = references.open_explicit()?.or_else(|| installed.into_iter().flatten().find(has_gpu));
    let reference = reference.with_context(|| format!("no LLVM has {gpu}; name one with --llvm-mc or --libllvm"))?;
    reference.check_cpu(gpu)?;
    let version = reference.version;
    ensure!(LLVM_VERSIONS.contains(&version), "there is no instructions/llvm/{version}.ron for {reference}");
    let path = directory.join(format!("instructions/hardware/{gpu}.ron"));
    if !path.exists() {
        let since = if version > base.llvm_version { format!("    since_llvm: {version},\n") } else { String::new() };
        fs::write(&path, format!("(\n    base: \"{}\",\n{since})\n", base.name))?;
        println!("instructions/hardware/{gpu}.ron: written");
    }
    Ok(table::get_probed_set(base)?.1 == version)
}
