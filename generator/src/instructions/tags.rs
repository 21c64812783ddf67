//! Tags, and conditions on them.
//!
//! A condition is words that must all hold. `!a` holds without the tag `a`, and `a|b` with either.

use foldhash::HashSet;

use super::Tables;
use super::schema::Encoding;
use crate::Error;

/// Tags that the generator sets from the target.
pub const WAVE32: &str = "wave32";
pub const TRUE16: &str = "true16";
/// Set where an operand is half of a register.
pub const HALVES: &str = "halves";
/// Never set, for a condition that must not hold.
const NEVER: &str = "never";
/// Marks a word in a shape's tags as a condition on that alternative.
pub const CONDITION: char = '?';

/// Joins an operand's option to a condition on it.
pub const ONLY_IF: char = '@';

#[derive(Clone, Default)]
pub struct Tags<'a>(Vec<&'a str>);

impl<'a> Tags<'a> {
    pub fn of(list: &'a str) -> Self {
        Self(list.split_whitespace().collect())
    }

    pub fn add(&mut self, tags: impl IntoIterator<Item = &'a str>) {
        self.0.extend(tags);
    }

    pub fn has(&self, tag: &str) -> bool {
        self.0.contains(&tag)
    }

    pub fn satisfy(&self, condition: &str) -> bool {
        let holds = |term: &str| term.strip_prefix('!').map_or_else(|| self.has(term), |tag| !self.has(tag));
        condition.split_whitespace().all(|word| word.split('|').any(holds))
    }
}

fn mentioned(condition: &str) -> impl Iterator<Item = &str> {
    let terms = condition.split([' ', '|']).map(|term| term.trim_start_matches([CONDITION, '!']));
    terms.filter(|tag| !tag.is_empty())
}

fn conditions<'a>(encoding: &Encoding<'a>) -> Vec<&'a str> {
    let mut all: Vec<&str> = encoding.when.into_iter().chain(encoding.shows_suffix).collect();
    all.extend(encoding.preset.iter().flatten().map(|preset| preset.2));
    all.extend(encoding.constant_bus.iter().flatten().map(|limit| limit.1));
    all.extend(encoding.modifiers.iter().flatten().map(|modifier| modifier.2));
    all.extend(encoding.rules.iter().flatten().map(|rule| rule.1));
    all
}

/// Refuses a tag that nothing asks for, and a condition on a tag that nothing has: either is a misspelling.
pub fn check(tables: &Tables) -> Result<(), Error> {
    let mut given = Vec::new();
    let mut asked = Vec::new();
    for word in tables.shapes.values().flatten().flat_map(|(_, tags)| tags.split_whitespace()) {
        if word.starts_with(CONDITION) { asked.extend(mentioned(word)) } else { given.push(word) }
    }
    let options = tables.shapes.values().flatten().flat_map(|(operands, _)| operands.split([' ', '/']));
    asked.extend(
        options.filter_map(|option| option.split_once(ONLY_IF)).flat_map(|(_, condition)| mentioned(condition)),
    );
    for set in tables.sets.iter().chain(&tables.revised_sets) {
        given.extend(&set.features);
        for encoding in set.hardware.encodings.values() {
            given.extend(encoding.gives.unwrap_or_default().split_whitespace());
            asked.extend(conditions(encoding).into_iter().flat_map(mentioned));
        }
    }
    let own = || [WAVE32, TRUE16, HALVES, NEVER].iter().chain(super::lower::TAGS).copied();
    for (these, those, fault) in [(&given, &asked, "nothing asks for"), (&asked, &given, "nothing has")] {
        let known: HashSet<&str> = those.iter().copied().chain(own()).collect();
        if let Some(tag) = these.iter().find(|tag| !known.contains(*tag)) {
            return Err(tables.files.error(tag, format!("{fault} the tag '{tag}'")));
        }
    }
    Ok(())
}
