//! Finds which of the aliases in `import/aliases.ron` a GPU has. No opcode shows an alias, so new ones go unseen.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::llvm::Llvm;
use crate::matching::MatchResult;

/// Those of the `candidates` whose alias assembles as their mnemonic does.
pub fn confirm(
    llvm: &Llvm,
    candidates: &BTreeSet<(&str, &str)>,
    results: &BTreeMap<String, MatchResult>,
) -> Result<BTreeMap<String, String>> {
    let mut aliases = BTreeMap::new();
    for &mode in &llvm.modes {
        let get_example = |name: &str| results.get(name)?.example.as_ref().filter(|example| example.mode == mode);
        let trials: Vec<_> =
            candidates.iter().filter_map(|&(alias, name)| Some((alias, name, get_example(name)?))).collect();
        let lines: Vec<_> = trials.iter().map(|(alias, name, example)| example.line.replacen(name, alias, 1)).collect();
        for ((alias, name, example), answer) in trials.into_iter().zip(llvm.assemble(mode, &lines)?) {
            if answer.as_ref() == Some(&example.words) {
                aliases.insert(alias.to_owned(), name.to_owned());
            }
        }
    }
    Ok(aliases)
}
