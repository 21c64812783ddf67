//! Ranks the shapes that LLVM cannot tell apart.
//!
//! Neither the set's own table nor that of a descendant has a say, or a deleted table would come back different.

use std::collections::{BTreeMap, BTreeSet};

use gcnkit_generator::{Row, SetRows};

/// Compared by the fields in their order. The highest is taken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Preference {
    is_explicit: bool,
    is_in_base: bool,
    is_in_ancestor: bool,
    /// An ancestor has it under a name that is now an alias.
    is_in_ancestor_renamed: bool,
    /// Such as `store`, which tells the roles of operands apart.
    matching_word_count: usize,
    matching_type_count: usize,
    use_count: usize,
}

impl Preference {
    /// Whether the tables or the settings give the instruction this shape, and not just the likeness of their names.
    pub fn has_precedent(&self) -> bool {
        self.is_explicit || self.is_in_ancestor || self.is_in_ancestor_renamed
    }
}

pub struct Ranking<'a> {
    /// Pairs of a mnemonic and a shape, from `import/settings.ron`.
    explicit: BTreeSet<(&'a str, &'a str)>,
    /// Pairs of an alias and its mnemonic.
    aliases: &'a BTreeSet<(&'a str, &'a str)>,
    /// The base comes first.
    ancestors: &'a [&'a SetRows],
    /// For each shape, the number of rows in the ancestors that have it.
    use_counts: BTreeMap<&'a str, usize>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        explicit: BTreeSet<(&'a str, &'a str)>,
        aliases: &'a BTreeSet<(&'a str, &'a str)>,
        ancestors: &'a [&'a SetRows],
    ) -> Self {
        let mut use_counts = BTreeMap::new();
        for row in ancestors.iter().flat_map(|set| set.rows.values().flatten()) {
            *use_counts.entry(row.shape.as_str()).or_default() += 1;
        }
        Self { explicit, aliases, ancestors, use_counts }
    }

    pub fn get_preference(&self, row: &Row) -> Preference {
        let has_row =
            |set: &SetRows, name: &str| set.rows.get(name).into_iter().flatten().any(|own| own.shape == row.shape);
        let is_in_ancestor = |name: &str| self.ancestors.iter().any(|set| has_row(set, name));
        let shape_words: BTreeSet<_> = row.shape.split(['_', '.']).collect();
        Preference {
            is_explicit: self.explicit.contains(&(row.mnemonic.as_str(), row.shape.as_str())),
            is_in_base: self.ancestors.first().is_some_and(|base| has_row(base, &row.mnemonic)),
            is_in_ancestor: is_in_ancestor(&row.mnemonic),
            is_in_ancestor_renamed: self
                .aliases
                .iter()
                .any(|(alias, name)| *name == row.mnemonic && is_in_ancestor(alias)),
            matching_word_count: row
                .mnemonic
                .split('_')
                .filter(|word| !is_type(word) && shape_words.contains(word))
                .count(),
            matching_type_count: count_matching_types(row),
            use_count: self.use_counts.get(row.shape.as_str()).copied().unwrap_or(0),
        }
    }
}

fn is_type(word: &str) -> bool {
    word.ends_with(|last: char| last.is_ascii_digit())
}

/// How often the name of a shape repeats a type of the mnemonic, such as `f32`.
fn count_matching_types(row: &Row) -> usize {
    let words: Vec<_> = row.mnemonic.split('_').collect();
    // The type after `pk` is that of a pair, which shapes call by another name.
    let types = words.windows(2).filter(|pair| pair[0] != "pk").map(|pair| pair[1]);
    let types: BTreeSet<_> = types.filter(|word| is_type(word)).collect();
    let operands = row.shape.split('.').next().unwrap_or_default().split(['_', 'x']);
    operands.filter(|operand| types.contains(operand)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_row(mnemonic: &str, shape: &str) -> Row {
        Row { table: "SMEM".into(), opcode: 1, mnemonic: mnemonic.into(), shape: shape.into() }
    }

    /// A load and a store have the same text and bits, and differ in whether the register is written.
    #[test]
    fn settings_rank_above_an_old_name_and_that_above_likeness() {
        let old_row = create_row("s_load_dword", "s_store_b32");
        let base = SetRows { rows: [(old_row.mnemonic.clone(), vec![old_row])].into(), ..SetRows::default() };
        let (ancestors, renaming) = ([&base], BTreeSet::from([("s_load_dword", "s_load_b32")]));
        let prefers_load = |explicit, aliases| {
            let ranking = Ranking::new(explicit, aliases, &ancestors);
            let [load, store] =
                ["s_load_b32", "s_store_b32"].map(|shape| ranking.get_preference(&create_row("s_load_b32", shape)));
            load > store
        };
        let no_aliases = BTreeSet::new();
        assert!(prefers_load(BTreeSet::new(), &no_aliases));
        assert!(!prefers_load(BTreeSet::new(), &renaming));
        assert!(prefers_load([("s_load_b32", "s_load_b32")].into(), &renaming));
    }
}
