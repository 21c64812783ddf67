//! `groups.ron`: what instructions do besides what their operands show, as named groups of mnemonics.

use foldhash::HashMap;
use wildmatch::WildMatch;

use super::schema::{Map, Members};
use super::tags::Tags;
use crate::{Error, Files};

struct Pattern<'a> {
    text: &'a str,
    matcher: WildMatch,
    used: bool,
}

struct Patterns<'a>(Vec<Pattern<'a>>);

impl<'a> Patterns<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.split_whitespace().map(|text| Pattern { text, matcher: WildMatch::new(text), used: false }).collect())
    }

    fn find(&mut self, name: &str) -> bool {
        let matching = self.0.iter_mut().filter(|pattern| pattern.matcher.matches(name));
        matching.map(|pattern| pattern.used = true).count() > 0
    }
}

struct Selector<'a> {
    group: usize,
    mnemonics: Patterns<'a>,
    except: Patterns<'a>,
    encodings: Patterns<'a>,
    tags: &'a str,
}

pub struct Groups<'a> {
    files: &'a Files,
    pub names: Vec<&'a str>,
    selectors: Vec<Selector<'a>>,
    /// Whether each selector takes a mnemonic, or an encoding.
    by_mnemonic: HashMap<&'a str, Vec<bool>>,
    by_encoding: HashMap<&'a str, Vec<bool>>,
}

impl<'a> Groups<'a> {
    pub fn read(files: &'a Files) -> Result<Self, Error> {
        let table: Map<Vec<Members>> = files.parse("instructions/groups.ron")?;
        if let Some(name) = table.keys().nth(u128::BITS as usize) {
            return Err(files.error(name, "there is room for 128 groups"));
        }
        let mut selectors = Vec::new();
        for (group, members) in table.values().enumerate() {
            selectors.extend(members.iter().map(|members| Selector {
                group,
                mnemonics: Patterns::new(members.mnemonics.unwrap_or("*")),
                except: Patterns::new(members.except),
                encodings: Patterns::new(members.encodings.unwrap_or("*")),
                tags: members.tags,
            }));
        }
        let names = table.into_keys().collect();
        Ok(Self { files, names, selectors, by_mnemonic: HashMap::default(), by_encoding: HashMap::default() })
    }

    /// Bit `n` is set if the form is in group `n`.
    pub fn of(&mut self, mnemonic: &'a str, encoding: &'a str, shape_tags: &str) -> u128 {
        let selectors = &mut self.selectors;
        let by_mnemonic = self.by_mnemonic.entry(mnemonic).or_insert_with(|| {
            let takes = |selector: &mut Selector| selector.mnemonics.find(mnemonic) && !selector.except.find(mnemonic);
            selectors.iter_mut().map(takes).collect()
        });
        let by_encoding = self
            .by_encoding
            .entry(encoding)
            .or_insert_with(|| selectors.iter_mut().map(|selector| selector.encodings.find(encoding)).collect());
        let taking = (0..selectors.len()).filter(|&index| by_mnemonic[index] && by_encoding[index]);
        let taking = taking
            .filter(|&index| selectors[index].tags.is_empty() || Tags::of(shape_tags).satisfy(selectors[index].tags));
        taking.fold(0, |set, index| set | 1 << selectors[index].group)
    }

    pub fn check_all_used(&self) -> Result<(), Error> {
        let lists =
            self.selectors.iter().flat_map(|selector| [&selector.mnemonics, &selector.except, &selector.encodings]);
        match lists.flat_map(|list| &list.0).find(|pattern| !pattern.used) {
            Some(pattern) => Err(self.files.error(pattern.text, format!("nothing matches '{}'", pattern.text))),
            None => Ok(()),
        }
    }
}
