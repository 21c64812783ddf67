//! `instructions/clrx/`: how CLRX's dialect writes instructions, as changes to each instruction set.
//!
//! Each set gets a twin with these changes, which is lowered like any other. `docs/clrx-instructions.md` describes the files.

use serde::Deserialize;
use wildmatch::WildMatch;

use super::inherit::{Row, Set};
use super::schema::{Encoding, Map, Modifier, Register, Rule, Shape, Slot};
use super::tags::Tags;
use crate::{Error, Files};

/// Stands for the sets that are newer than CLRX, in `until`.
const NEWER: (&str, [&str; 2]) = ("newer", ["gfx908", "gfx1030"]);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change<'a> {
    /// It holds for this set and those that descend from it, or for all.
    from: Option<&'a str>,
    /// It no longer holds for these sets and those that descend from them.
    until: &'a str,

    /// For a mnemonic, the one that listings show instead. Sources may have either.
    #[serde(borrow)]
    shown_as: Map<'a, &'a str>,
    aliases: Map<'a, &'a str>,
    /// Further rows, by table.
    rows: Map<'a, Vec<(u16, &'a str, &'a str)>>,
    /// New shapes, and replacements.
    shapes: Map<'a, Shape<'a>>,
    new_encodings: Map<'a, Encoding<'a>>,
    /// Names that listings prefer.
    registers: Map<'a, Register<'a>>,
    /// Replacements for whole tables of names.
    names: Map<'a, Map<'a, u32>>,
    more_names: Map<'a, Map<'a, u32>>,
    /// For a table, what its names may start with. Listings show them without it, and in lower case.
    prefixes: Map<'a, &'a str>,

    /// The rest holds for forms in encodings that match these patterns, or in all.
    encodings: Option<&'a str>,
    /// A condition on the form's tags and the names of its slots.
    when: &'a str,
    /// By one or more names. Options come after those of the slot and the shape.
    pub slots: Map<'a, Slot<'a>>,
    /// Entries that replace or add to those of `modifiers.ron`.
    pub spellings: Map<'a, Modifier<'a>>,
    /// Modifiers and their bits. They replace the encoding's of the same name.
    pub modifiers: Vec<(&'a str, &'a str)>,
    /// Modifiers of the encoding that every form has, whatever its tags, if their bits are free.
    pub unconditional: &'a str,
    /// The order of a listing. Other modifiers come last.
    pub order: &'a str,
    /// They replace the encoding's.
    pub rules: Option<Vec<Rule<'a>>>,
    pub more_rules: Vec<Rule<'a>>,
    /// Bits and the value that they start with.
    pub preset: Vec<(&'a str, u32)>,
    pub suffixes: Option<&'a str>,
    /// Sources may use the form, but listings show its words as another.
    pub input_only: bool,
}

impl<'a> Change<'a> {
    pub fn suits_encoding(&self, name: &str) -> bool {
        self.encodings.is_none_or(|all| all.split_whitespace().any(|pattern| WildMatch::new(pattern).matches(name)))
    }

    pub fn suits_form(&self, tags: &Tags<'a>, operands: &'a str) -> bool {
        self.when.is_empty() || {
            let mut tags = tags.clone();
            tags.add(operands.split_whitespace().filter_map(|operand| operand.split([':', '/']).next()));
            tags.satisfy(self.when)
        }
    }

    fn ends(&self) -> impl Iterator<Item = &'a str> {
        self.until.split_whitespace().flat_map(|name| if name == NEWER.0 { NEWER.1.to_vec() } else { vec![name] })
    }

    fn suits_set(&self, lineage: &[&str]) -> bool {
        self.from.is_none_or(|first| lineage.contains(&first)) && !self.ends().any(|end| lineage.contains(&end))
    }

    fn apply(&self, set: &mut Set<'a>) {
        for (&table, rows) in &self.rows {
            for &(opcode, mnemonic, shape) in rows {
                set.rows.insert(mnemonic, vec![Row { table, opcode, mnemonic, shape }]);
            }
        }
        set.aliases.extend(self.aliases.iter().filter(|(_, name)| set.rows.contains_key(*name)));
        for (&old, &new) in &self.shown_as {
            // The rows keep the old name, by which groups know them.
            let Some(rows) = set.rows.swap_remove(old) else { continue };
            set.rows.insert(new, rows);
            set.aliases.swap_remove(new);
            set.aliases.values_mut().filter(|name| **name == old).for_each(|name| *name = new);
            set.aliases.insert(old, new);
        }
        set.hardware.encodings.extend(self.new_encodings.clone());
        set.shapes.extend(self.shapes.clone());
        for (name, register) in &self.registers {
            set.hardware.registers.shift_insert(0, name, register.clone());
        }
        set.hardware.names.extend(self.names.clone());
        for (table, names) in &self.more_names {
            set.hardware.names.entry(table).or_default().extend(names);
        }
        set.prefixes.extend(&self.prefixes);
    }
}

pub fn changes(files: &Files) -> Result<Vec<Change<'_>>, Error> {
    Ok(files.parse_all::<Vec<Change>>("instructions/clrx")?.into_iter().flat_map(|(_, changes)| changes).collect())
}

/// Each set as CLRX's dialect has it.
pub fn twins<'a>(files: &Files, sets: &[Set<'a>], changes: &[Change<'a>]) -> Result<Vec<Set<'a>>, Error> {
    check_names(files, sets, changes)?;
    let base = |name: &&str| sets.iter().find(|set| set.name == *name)?.hardware.base;
    let twin = |set: &Set<'a>| {
        let lineage: Vec<&str> = std::iter::successors(Some(set.name), base).collect();
        let mut twin = Set { is_clrx: true, ..set.clone() };
        for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.suits_set(&lineage)) {
            change.apply(&mut twin);
            twin.changes.push(index);
        }
        twin
    };
    Ok(sets.iter().map(twin).collect())
}

/// A change to something that no set has is a misspelling.
fn check_names(files: &Files, sets: &[Set], changes: &[Change]) -> Result<(), Error> {
    let check = |name: &str, what: &str, has: &dyn Fn(&Set) -> bool| match sets.iter().any(has) {
        true => Ok(()),
        false => files.missing_instruction(files.error(name, format!("there is no {what} called '{name}'"))),
    };
    for change in changes {
        for name in change.from.into_iter().chain(change.ends()) {
            check(name, "set", &|set| set.name == name)?;
        }
        for name in change.shown_as.keys().chain(change.aliases.values()) {
            check(name, "instruction", &|set| set.rows.contains_key(name))?;
        }
        for name in change.names.keys().chain(change.more_names.keys()).chain(change.prefixes.keys()) {
            check(name, "table of names", &|set| set.hardware.names.contains_key(name))?;
        }
        for pattern in change.encodings.unwrap_or_default().split_whitespace() {
            let matcher = WildMatch::new(pattern);
            check(pattern, "encoding", &|set| set.hardware.encodings.keys().any(|name| matcher.matches(name)))?;
        }
        for name in change.slots.keys().flat_map(|names| names.split_whitespace()) {
            check(name, "slot", &|set| set.hardware.encodings.values().any(|known| known.slots.contains_key(name)))?;
        }
    }
    Ok(())
}
