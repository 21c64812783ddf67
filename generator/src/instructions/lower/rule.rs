//! Lowers the rules of an encoding that a shape's tags switch on.

use super::Draft;
use super::layout::Pattern;
use crate::Error;
use crate::instructions::model::{Lookup, Rule};
use crate::instructions::schema;

impl Draft<'_, '_> {
    pub(super) fn rules(&mut self, identity: &mut Pattern) -> Result<Vec<Rule>, Error> {
        let mut rules = Vec::new();
        let own = self.encoding.rules.iter().flatten().filter(|(_, condition)| self.tags.satisfy(condition));
        let stated: Vec<&schema::Rule> = match self.changes.iter().rev().find_map(|change| change.rules.as_ref()) {
            Some(changed) => changed.iter().collect(),
            None => own.map(|(rule, _)| rule).collect(),
        };
        for rule in stated.into_iter().chain(self.changes.clone().into_iter().flat_map(|change| &change.more_rules)) {
            rules.push(match rule {
                schema::Rule::Allow(place, values, message) => {
                    self.allowed(place, message, |value| values.contains(&value))?
                }
                schema::Rule::Forbid(place, values, message) => {
                    self.allowed(place, message, |value| !values.contains(&value))?
                }
                schema::Rule::ForbidBoth(first, first_values, second, second_values, message) => Rule::EitherAllowed {
                    lookups: [self.forbidden(first, first_values)?, self.forbidden(second, second_values)?],
                    message: self.arrays.text(message),
                },
                schema::Rule::Identify(place, wanted, message) => {
                    let field = self.field(place)?;
                    identity.fix(&field, *wanted);
                    Rule::Equals { field, value: *wanted, message: self.arrays.text(message) }
                }
                schema::Rule::DualIssue(banks) => Rule::DualIssue(*banks),
                schema::Rule::WholeAccumulator => Rule::WholeAccumulator,
                schema::Rule::ScalarSelectors(low, high) => {
                    Rule::ScalarSelectors { low: self.field(low)?, high: self.field(high)? }
                }
            });
        }
        Ok(rules)
    }

    fn forbidden(&mut self, place: &str, values: &[u32]) -> Result<Lookup, Error> {
        self.lookup(place, |value| !values.contains(&value))
    }

    fn lookup(&mut self, place: &str, allows: impl Fn(u32) -> bool) -> Result<Lookup, Error> {
        let field = self.field(place)?;
        Ok(self.arrays.lookup(field, |value| allows(value).into()))
    }

    fn allowed(&mut self, place: &str, message: &str, allows: impl Fn(u32) -> bool) -> Result<Rule, Error> {
        Ok(Rule::Allowed { lookup: self.lookup(place, allows)?, message: self.arrays.text(message) })
    }
}
