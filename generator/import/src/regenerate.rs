//! The command `regenerate`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use gcnkit_isa::instructions::{Candidate, InstructionSet};

use crate::llvm::{Llvm, ReferenceFlags, describe_missing};
use crate::table;

/// Restore the missing files of opcodes/, or import them all again if none is missing
#[derive(clap::Args)]
pub struct Arguments {
    /// Import these instruction sets instead
    #[arg(value_name = "SET")]
    sets: Vec<String>,
}

/// Each set comes after its base.
fn select_sets(directory: &Path, names: &[String]) -> Result<Vec<&'static InstructionSet>> {
    let mut sets: Vec<_> = InstructionSet::all().iter().filter(|set| Candidate::all_of(set).next().is_some()).collect();
    for name in names {
        ensure!(sets.iter().any(|set| set.name.as_str() == name), "no set called {name} has a file in opcodes/");
    }
    let is_missing = |set: &&InstructionSet| !table::get_path(directory, set.name.as_str()).exists();
    if !names.is_empty() {
        sets.retain(|set| names.iter().any(|name| name == set.name.as_str()));
    } else if sets.iter().any(is_missing) {
        sets.retain(is_missing);
    }
    Ok(sets)
}

/// Returns whether every table exists afterwards, and each one that `arguments` names was imported.
pub fn run(references: &ReferenceFlags, directory: &Path, arguments: &Arguments) -> Result<bool> {
    let exists = |set: &InstructionSet| table::get_path(directory, set.name.as_str()).exists();
    let mut skipped: Vec<&InstructionSet> = Vec::new();
    // The names of the skipped sets, by the reason.
    let mut reasons: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for set in select_sets(directory, &arguments.sets)? {
        let (name, start) = (set.name.as_str(), Instant::now());
        let (probed, version) = table::get_probed_set(set)?;
        let reason = match (references.find(version)?, table::find_missing(directory, set.base())) {
            (None, _) => describe_missing(version),
            (_, Some(ancestor)) => format!("opcodes/{}.ron must be restored first", ancestor.name),
            (Some(reference), None) => {
                let imported =
                    table::import(&Llvm::new(&reference, name, table::get_gpu(set)?)?, directory, name, probed)?;
                let outcome = imported.update_file(&table::get_path(directory, name))?;
                println!("opcodes/{name}.ron: {outcome}, with {reference} in {} s", start.elapsed().as_secs());
                imported.mismatches.iter().for_each(|mismatch| println!("  {mismatch}"));
                continue;
            }
        };
        skipped.push(set);
        reasons.entry(reason).or_default().push(name);
    }
    for (reason, names) in reasons {
        println!("not imported: {}\n  {reason}", names.join(" "));
    }
    Ok(skipped.into_iter().all(|set| arguments.sets.is_empty() && exists(set)))
}
