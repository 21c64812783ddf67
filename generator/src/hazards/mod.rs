//! Reads `tables/hazards`, applies each generation to its base, and emits counters, events and rules.

mod schema;
mod words;

use indexmap::IndexSet;
use schema::{Counter, Event, Generation, Holds, Map, Mark, Order, Rule, Via};
use words::Words;

use crate::emit::{Expression, Slice, emit_array, struct_literal};
use crate::gpus::Gpus;
use crate::{Error, Files, Output};

pub fn generate(files: &Files) -> Result<Output, Error> {
    let written: Map<Generation> = files.parse_all("hazards/generations")?.into_iter().collect();
    let mut emitter = Emitter { files, words: Words::read(files)?, rules: IndexSet::new() };
    let mut generations = Vec::new();
    for name in written.keys() {
        generations.push(emitter.generation(name, &inherit(files, &written, name, 0)?)?);
    }
    let served: Vec<_> = written.values().map(|generation| &generation.gpus[..]).collect();
    let by_gpu: Vec<_> = Gpus::read(files)?.nearest(files, &served)?.iter().map(|&index| index as u8).collect();

    let Emitter { words, rules, .. } = emitter;
    let mut scope = codegen::Scope::new();
    emit_array(&mut scope, "pub static KINDS", "Kind", &Vec::from_iter(words.kinds.into_values()));
    emit_array(&mut scope, "pub static OPERANDS", "&str", &Vec::from_iter(words.operands));
    emit_array(&mut scope, "pub static RULES", "Rule", &Vec::from_iter(rules));
    emit_array(&mut scope, "pub static GENERATIONS", "Generation", &generations);
    emit_array(&mut scope, "pub static BY_GPU", "u8", &by_gpu);
    Ok(Output { name: "hazards.rs", code: scope.to_string() })
}

/// A generation with all that it takes from its bases.
fn inherit<'a>(files: &Files, all: &Map<Generation<'a>>, name: &str, depth: usize) -> Result<Generation<'a>, Error> {
    let own = all.get(name).filter(|_| depth < all.len());
    let own = own.ok_or_else(|| files.error(name, format!("there is no generation {name}, or it is its own base")))?;
    let Some(base) = own.base else { return Ok(own.clone()) };
    let mut whole = inherit(files, all, base, depth + 1)?;
    for &name in &own.drops {
        let dropped = whole.hazards.shift_remove(name).is_some()
            || whole.events.shift_remove(name).is_some()
            || whole.counters.shift_remove(name).is_some();
        if !dropped {
            return Err(files.error(name, format!("{base} has no hazard, event or counter called {name}")));
        }
    }
    let own = own.clone();
    whole.returns_in_data = own.returns_in_data.or(whole.returns_in_data);
    whole.mark = own.mark.or(whole.mark);
    whole.vgpr_banks.splice(0..0, own.vgpr_banks);
    whole.vgpr_bank_field = own.vgpr_bank_field.or(whole.vgpr_bank_field);
    whole.counters.extend(own.counters);
    whole.events.extend(own.events);
    whole.delays.extend(own.delays);
    whole.hazards.extend(own.hazards);
    Ok(whole)
}

fn format_counter(name: &str, counter: &Counter) -> Expression {
    let Counter { limit, stalls, wait, instructions, modifiers } = counter;
    let (instructions, modifiers) = (instructions.as_slice(), modifiers.as_slice());
    struct_literal!(Counter { name, limit, stalls, wait, instructions, modifiers })
}

struct Emitter<'a> {
    files: &'a Files,
    words: Words<'a>,
    /// Generations share the rules that come out the same.
    rules: IndexSet<Expression>,
}

impl<'a> Emitter<'a> {
    fn generation(&mut self, name: &str, generation: &Generation<'a>) -> Result<Expression, Error> {
        let counters = Slice::from_iter(generation.counters.iter().map(|(name, row)| format_counter(name, row)));
        let events = generation.events.values().map(|event| self.event(event, generation));
        let events: Slice<_> = events.collect::<Result<_, _>>()?;
        let mut rules = Vec::new();
        for (name, (description, own)) in &generation.hazards {
            for rule in own {
                let rule = self.rule(name, description, rule, generation)?;
                rules.push(Expression::from_source(format!("&RULES[{}]", self.rules.insert_full(rule).0)));
            }
            if rules.len() > u64::BITS as usize {
                return Err(self.files.error(name, "a generation has room for 64 rules"));
            }
        }
        let mut vgpr_banks = Vec::new();
        for &(among, operands, bit) in &generation.vgpr_banks {
            vgpr_banks.push((self.words.condition_or_all(among)?, self.words.operand_set(operands)?, bit));
        }
        Ok(struct_literal!(Generation {
            name,
            counters,
            events,
            rules: Slice(rules),
            returns_in_data: self.words.condition(generation.returns_in_data.unwrap_or_default())?,
            mark: self.mark(&generation.mark.clone().unwrap_or_default())?,
            vgpr_banks: Slice(vgpr_banks),
            vgpr_bank_field: generation.vgpr_bank_field,
        }))
    }

    fn mark(&mut self, mark: &Mark<'a>) -> Result<Expression, Error> {
        let Mark { by, operands, pairs, until, ends_at_write } = *mark;
        let (by, until) = (self.words.condition(by)?, self.words.condition(until)?);
        let reads = self.words.uses("sgpr vcc", "", operands)?;
        Ok(struct_literal!(Mark { by, reads, pairs, until, ends_at_write }))
    }

    fn event(&mut self, event: &Event<'a>, generation: &Generation) -> Result<Expression, Error> {
        let counter = generation.counters.get_full(event.counter).filter(|(_, _, counter)| counter.limit > 0);
        let (counter, ..) = counter.ok_or_else(|| self.files.error(event.counter, "no such counter has a limit"))?;
        let queue = event.queue.and_then(|_| generation.events.values().position(|other| other.queue == event.queue));
        let (reads, writes) = match event.holds {
            Holds::Nothing => ("", ""),
            Holds::Reads(files) => (files, ""),
            Holds::Writes(files) => ("", files),
        };
        Ok(struct_literal!(Event {
            is: self.words.condition(event.is)?,
            counter: counter as u8,
            queue: queue.map(|index| index as u8),
            holds: self.words.uses(reads, writes, event.operands)?,
            may_overwrite: self.words.condition(event.may_overwrite)?,
            until: self.words.condition(event.until)?,
        }))
    }

    fn rule(
        &mut self,
        name: &str,
        what: &str,
        rule: &Rule<'a>,
        generation: &Generation<'a>,
    ) -> Result<Expression, Error> {
        let Rule { marked, overlap, unless_same, fix, .. } = rule;
        let delays = self.delays(name, rule, generation)?;
        let link = rule.on.map(|files| self.link(files, rule)).transpose()?;
        let words = &mut self.words;
        let mut via = Vec::new();
        for &Via { is, writes_source_within } in &rule.via {
            via.push(struct_literal!(Via { is: words.condition(is)?, writes_source_within }));
        }
        Ok(struct_literal!(Rule {
            name,
            description: what,
            first: rule.first.map(|first| words.condition(first)).transpose()?,
            marked,
            via: Slice(via),
            second: words.condition(rule.second)?,
            link,
            overlap,
            unless_same,
            delays,
            counts: rule.counts.map(|counts| words.condition(counts)).transpose()?,
            until: words.condition(rule.until)?,
            until_two: words.condition(rule.until_two)?,
            fix,
        }))
    }

    fn delays(&mut self, hazard: &str, rule: &Rule<'a>, generation: &Generation<'a>) -> Result<Expression, Error> {
        let delays = match (rule.states, rule.delays) {
            (Some(states), None) => &[("", "", states)][..],
            (None, Some(name)) => {
                generation.delays.get(name).ok_or_else(|| self.files.error(name, "there are no such delays"))?
            }
            (None, None) if rule.fix.is_some() => &[],
            _ => return Err(self.files.error(hazard, "a rule has either states or delays, or else a fix")),
        };
        let mut entries = Vec::new();
        for &(first, second, states) in delays {
            entries.push((self.words.condition_or_all(first)?, self.words.condition_or_all(second)?, states));
        }
        Ok(Expression::from_value(&Slice(entries)))
    }

    fn link(&mut self, files: &'a str, rule: &Rule<'a>) -> Result<Expression, Error> {
        let (read, written, used) = ((files, ""), ("", files), (files, files));
        let (first, second) = match rule.order {
            Order::ReadAfterWrite => (written, read),
            Order::WriteAfterWrite => (written, written),
            Order::UseAfterWrite => (written, used),
            Order::WriteAfterRead => (read, written),
            Order::WriteAfterUse => (used, written),
        };
        let first = self.words.uses(first.0, first.1, rule.first_operands)?;
        let second = self.words.uses(second.0, second.1, rule.second_operands)?;
        Ok(Expression::from_value(&(first, second)))
    }
}
