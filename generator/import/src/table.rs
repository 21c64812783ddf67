//! Imports the instructions of one set, and updates its file in `opcodes/`.

use std::collections::BTreeMap;
use std::fs;
use std::iter::successors;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gcnkit_generator::{ImportTables, Row, SetRows};
use gcnkit_isa::gpus::{GPUS, Gpu};
use gcnkit_isa::instructions::{Candidate, InstructionSet};

use crate::llvm::Llvm;
use crate::matching::{MatchResult, Matcher};
use crate::preference::Ranking;
use crate::{aliases, discover, table_file};

/// `set` or its nearest ancestor that has shapes to try, as the release of LLVM that it is imported from has it.
pub fn get_probed_set(set: &'static InstructionSet) -> Result<(&'static InstructionSet, u8)> {
    let mut lineage = successors(Some(set), |set| set.base());
    let probed = lineage.find_map(|set| Some((set, Candidate::all_of(set).next()?.llvm_version)));
    let (probed, version) = probed.with_context(|| format!("{} has no shapes to try", set.name))?;
    Ok((InstructionSet::named(probed.name.as_str()).unwrap_or(probed).for_llvm(version), version))
}

/// A GPU that has `set` or, while `gpus.ron` has none, its nearest ancestor.
pub fn get_gpu(set: &'static InstructionSet) -> Result<&'static Gpu> {
    let mut lineage = successors(Some(set), |set| set.base());
    let gpu = lineage.find_map(|set| GPUS.iter().find(|gpu| gpu.instruction_set == set.name.as_str()));
    gpu.with_context(|| format!("no GPU has {}", set.name))
}

pub fn get_path(directory: &Path, set_name: &str) -> PathBuf {
    directory.join(format!("instructions/opcodes/{set_name}.ron"))
}

/// The first of `set` and its ancestors whose file of `opcodes/` does not exist.
pub fn find_missing(directory: &Path, set: Option<&'static InstructionSet>) -> Option<&'static InstructionSet> {
    let mut lineage = successors(set, |set| set.base());
    lineage.find(|set| Candidate::all_of(set).next().is_some() && !get_path(directory, set.name.as_str()).exists())
}

pub struct Imported {
    /// `None` if the set has the instructions of its base.
    text: Option<String>,
    pub instruction_count: usize,
    /// A line for each instruction that no shape explains.
    pub mismatches: Vec<String>,
    /// A line for each instruction that several shapes explain.
    pub guesses: Vec<String>,
}

/// Imports the set called `name` with the encodings of `probed`.
pub fn import(llvm: &Llvm, directory: &Path, name: &str, probed: &'static InstructionSet) -> Result<Imported> {
    let tables = ImportTables::read(directory)?;
    let sets = tables.build_sets(llvm.reference.version)?;
    let find_set = |name: &str| sets.iter().find(|set| set.name == name);
    let own = find_set(name).with_context(|| format!("there is no instructions/hardware/{name}.ron"))?;
    let ancestors: Vec<_> = successors(Some(own), |set| find_set(set.base.as_ref()?)).skip(1).collect();
    let no_base = SetRows::default();
    let base = ancestors.first().copied().unwrap_or(&no_base);

    let found = match llvm.can_disassemble {
        true => discover::disassemble_opcodes(llvm, probed)?,
        false => discover::assemble_mnemonics(llvm, probed, &tables.get_mnemonic_candidates()?)?,
    };
    let preferred = tables.get_settings(name)?.prefer.into_iter();
    let preferred = preferred.flat_map(|(shape, names)| names.split_whitespace().map(move |name| (name, shape)));
    let alias_candidates = tables.get_alias_candidates()?;
    let ranking = Ranking::new(preferred.collect(), &alias_candidates, &ancestors);
    let mut results = Matcher { llvm, set: probed, tables: &tables, ranking: &ranking }.match_all(&found)?;

    let mut aliases = aliases::confirm(llvm, &alias_candidates, &results)?;
    if llvm.can_disassemble {
        aliases.retain(|alias, _| !results.contains_key(alias));
    } else {
        // Assembling finds an alias as if it were an instruction.
        results.retain(|name, _| !aliases.contains_key(name));
    }

    let own_corrections = tables.get_corrected_names(name)?;
    let mut corrections = own_corrections.clone();
    for ancestor in &ancestors {
        corrections.extend(tables.get_corrected_names(&ancestor.name)?);
    }
    let select = |(name, result): (&String, _)| Some((name.clone(), select_rows(result, base, &corrections, probed)?));
    let mut rows: BTreeMap<_, _> = results.iter().filter_map(select).collect();
    rows.extend(find_input_only_rows(&tables, base, &rows)?);
    aliases.retain(|alias, _| !rows.contains_key(alias));
    // Aliases that an ancestor's corrections add are not among the candidates.
    let corrected_aliases = base.aliases.iter().filter(|(alias, _)| corrections.contains(&alias.as_str()));
    let corrected_aliases = corrected_aliases.filter(|(_, name)| rows.contains_key(*name));
    aliases.extend(corrected_aliases.map(|(alias, name)| (alias.clone(), name.clone())));

    let imported = SetRows { name: name.to_owned(), base: own.base.clone(), rows, aliases };
    let uncorrected = results.iter().filter(|(name, _)| !corrections.contains(&name.as_str()));
    Ok(Imported {
        text: table_file::format_difference(&imported, base, &own_corrections),
        instruction_count: imported.rows.len(),
        guesses: uncorrected.clone().filter_map(|(_, result)| describe_guess(result)).collect(),
        mismatches: uncorrected.filter_map(|(name, result)| describe_mismatch(name, result)).collect(),
    })
}

/// The base's rows for a corrected instruction stay as long as its opcode does, if LLVM matches no shape for it or
/// their shapes were not tried.
fn select_rows(
    result: &MatchResult,
    base: &SetRows,
    corrections: &[&str],
    probed: &InstructionSet,
) -> Option<Vec<Row>> {
    let row = result.row.as_ref()?;
    let was_tried = |old: &Row| Candidate::all_of(probed).any(|candidate| candidate.shape.as_str() == old.shape);
    let stays = |old: &Row| has_same_opcode(old, row) && (result.mismatch.is_some() || !was_tried(old));
    let inherited = base.rows.get(&row.mnemonic).filter(|_| corrections.contains(&row.mnemonic.as_str()));
    Some(inherited.filter(|rows| rows.iter().any(stays)).cloned().unwrap_or_else(|| vec![row.clone()]))
}

fn has_same_opcode(a: &Row, b: &Row) -> bool {
    (&a.table, a.opcode) == (&b.table, b.opcode)
}

/// No listing shows these rows of the base. Each stays while the instruction that shares its opcode is unchanged.
fn find_input_only_rows(
    tables: &ImportTables,
    base: &SetRows,
    imported: &BTreeMap<String, Vec<Row>>,
) -> Result<Vec<(String, Vec<Row>)>> {
    let shapes = tables.get_input_only_shapes()?;
    let unchanged =
        || imported.iter().filter(|(name, rows)| base.rows.get(*name) == Some(rows)).flat_map(|(_, rows)| rows);
    let stays =
        |row: &Row| shapes.contains(row.shape.as_str()) && unchanged().any(|listed| has_same_opcode(listed, row));
    Ok(base
        .rows
        .iter()
        .filter(|(_, rows)| rows.iter().all(stays))
        .map(|(name, rows)| (name.clone(), rows.clone()))
        .collect())
}

fn describe_mismatch(name: &str, result: &MatchResult) -> Option<String> {
    Some(format!("{} {name}: {}", if result.row.is_some() { "in part" } else { "left out" }, result.mismatch.as_ref()?))
}

fn describe_guess(result: &MatchResult) -> Option<String> {
    let row = result.row.as_ref().filter(|_| !result.alternatives.is_empty())?;
    let alternatives = Vec::from_iter(result.alternatives.iter().map(String::as_str)).join(" ");
    Some(format!("guessed {}: {}; LLVM agrees as well with: {alternatives}", row.mnemonic, row.shape))
}

impl Imported {
    /// Returns what happened to the file. An unchanged one is not written, so that cargo does not rebuild.
    pub fn update_file(&self, path: &Path) -> Result<&'static str> {
        let old = path.exists().then(|| fs::read_to_string(path)).transpose()?;
        let context = || format!("cannot write {}", path.display());
        Ok(match (&old, &self.text) {
            (None, None) => "not needed, since the set has the instructions of its base",
            (old, new) if old == new => "unchanged",
            (_, None) => fs::remove_file(path).map(|()| "removed").with_context(context)?,
            (_, Some(text)) => {
                fs::create_dir_all(path.parent().unwrap_or(path))
                    .and_then(|()| fs::write(path, text))
                    .with_context(context)?;
                if old.is_some() { "changed" } else { "written" }
            }
        })
    }
}
