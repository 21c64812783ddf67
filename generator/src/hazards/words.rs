//! Turns the words of the hazard tables into bits: kinds of instruction, register files and operands.

use indexmap::{IndexMap, IndexSet};
use serde::de::IgnoredAny;

use super::schema::{Kind, Map, Test};
use crate::emit::{Expression, Slice, struct_literal};
use crate::{Error, Files};

const FILES: [&str; 9] = ["sgpr", "vcc", "exec", "m0", "zero_flag", "lds_direct", "setting", "vgpr", "agpr"];

/// The traits that an alternative needs, and those that it forbids.
type Term = (u128, u128);

pub struct Words<'a> {
    files: &'a Files,
    groups: Map<'a, IgnoredAny>,
    /// The Rust for each kind. A group becomes one when it is first named.
    pub kinds: IndexMap<&'a str, Expression>,
    pub operands: IndexSet<&'a str>,
}

impl<'a> Words<'a> {
    pub fn read(files: &'a Files) -> Result<Self, Error> {
        let groups = files.parse("instructions/groups.ron")?;
        let mut words = Self { files, groups, kinds: IndexMap::new(), operands: IndexSet::new() };
        for (name, Kind { among, test }) in files.parse::<Map<Kind>>("hazards/kinds.ron")? {
            if words.groups.contains_key(name) {
                return Err(files.error(name, format!("there is a group called {name}")));
            }
            let among = words.condition_or_all(among)?;
            let test = match test {
                Test::Reads(names) => Expression::from_call("Test::Reads", &words.register_files(names)?),
                Test::Writes(names) => Expression::from_call("Test::Writes", &words.register_files(names)?),
                other => Expression::from_value(&other),
            };
            words.add(name, &among, &test)?;
        }
        Ok(words)
    }

    fn add(&mut self, name: &'a str, among: &Expression, test: &Expression) -> Result<usize, Error> {
        if self.kinds.len() == u128::BITS as usize {
            return Err(self.files.error(name, "conditions have room for 128 words"));
        }
        Ok(self.kinds.insert_full(name, struct_literal!(Kind { among, test })).0)
    }

    fn bit(&mut self, word: &'a str) -> Result<u128, Error> {
        let index = match self.kinds.get_index_of(word) {
            Some(index) => index,
            None if self.groups.contains_key(word) => {
                let group = Expression::from_source(format!("Group::{}", word.to_uppercase()));
                let among = self.condition_or_all("")?;
                self.add(word, &among, &Expression::from_call("Test::Group", &group))?
            }
            None => return Err(self.files.error(word, format!("there is no group or earlier kind called '{word}'"))),
        };
        Ok(1 << index)
    }

    /// An empty text holds for no instruction.
    pub fn condition(&mut self, text: &'a str) -> Result<Expression, Error> {
        let mut terms = Vec::new();
        for alternative in text.split(',').filter(|alternative| !alternative.is_empty()) {
            terms.extend(self.terms(alternative)?);
        }
        Ok(Expression::from_call("Condition", &Slice(terms)))
    }

    /// An empty text holds for every instruction.
    pub fn condition_or_all(&mut self, text: &'a str) -> Result<Expression, Error> {
        self.condition(if text.is_empty() { " " } else { text })
    }

    /// Multiplies the choices out.
    fn terms(&mut self, alternative: &'a str) -> Result<Vec<Term>, Error> {
        let mut terms = vec![(0, 0)];
        for choices in alternative.split_whitespace() {
            let mut longer = Vec::new();
            for choice in choices.split('|') {
                let (needed, forbidden) = match choice.strip_prefix('!') {
                    Some(word) => (0, self.bit(word)?),
                    None => (self.bit(choice)?, 0),
                };
                longer.extend(terms.iter().map(|term| (term.0 | needed, term.1 | forbidden)));
            }
            terms = longer;
        }
        Ok(terms)
    }

    fn register_files(&self, names: &str) -> Result<Expression, Error> {
        if let Some(name) = names.split_whitespace().find(|name| !FILES.contains(name)) {
            return Err(self.files.error(name, format!("the register files are {}", FILES.join(", "))));
        }
        let files: Vec<_> = names.split_whitespace().map(|name| format!("files::{}", name.to_uppercase())).collect();
        Ok(Expression::from_source(if files.is_empty() { "0".to_owned() } else { files.join(" | ") }))
    }

    /// No names stand for all operands.
    pub fn operand_set(&mut self, names: &'a str) -> Result<u32, Error> {
        let mut set = 0;
        for name in names.split_whitespace() {
            let index = self.operands.insert_full(name).0 as u32;
            if index >= u32::BITS - 1 {
                return Err(self.files.error(name, "there is room for 31 names of operands"));
            }
            set |= 1 << index;
        }
        Ok(if set == 0 { u32::MAX } else { set })
    }

    pub fn uses(&mut self, reads: &str, writes: &str, operands: &'a str) -> Result<Expression, Error> {
        let (reads, writes) = (self.register_files(reads)?, self.register_files(writes)?);
        let operands = self.operand_set(operands)?;
        Ok(struct_literal!(Uses { reads, writes, operands }))
    }
}
