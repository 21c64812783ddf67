//! Finds registers that are used while a load, a store or an export may still hold them.

use std::collections::BTreeMap;

use gcnkit_isa::hazards::{Counter, Event};

use crate::check::code::{Access, Steps, Wait, each, has};
use crate::check::fault::{Fault, Problem};
use crate::check::flow::{Graph, State};

/// An operand that unfinished work holds.
#[derive(Clone, Copy)]
struct Pending {
    access: Access,
    event: u8,
    /// The fewest events that have joined its queue since. A count of this much or less shows that it has finished.
    later: u8,
    step: u32,
}

impl Pending {
    fn key(&self) -> (u32, u8) {
        (self.access.extent(), self.event)
    }
}

/// Sorted by key, with one entry for each.
type Outstanding = Vec<Pending>;

/// `index` is where it belongs. Tells whether it was news.
#[inline]
fn add(outstanding: &mut Outstanding, index: usize, new: Pending) -> bool {
    match outstanding.get_mut(index).filter(|old| old.key() == new.key()) {
        Some(old) if new.later < old.later => *old = new,
        None => outstanding.insert(index, new),
        _ => return false,
    }
    true
}

impl State for Outstanding {
    fn join(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !other.is_empty();
        }
        let (mut index, mut is_new) = (0, false);
        for &new in other {
            index += self[index..].iter().take_while(|old| old.key() < new.key()).count();
            is_new |= add(self, index, new);
        }
        is_new
    }
}

struct Tracker<'a> {
    steps: &'a Steps,
    /// By step and counter: the operand that needs the strictest wait, and what it waits for.
    missing: BTreeMap<(usize, u8), (Access, Pending)>,
}

pub fn check(steps: &Steps, graph: &Graph) -> impl Iterator<Item = Fault> {
    let mut tracker = Tracker { steps, missing: BTreeMap::new() };
    graph.solve(|step, outstanding| tracker.run(step, outstanding));
    tracker.missing.into_iter().map(|((step, counter), (access, pending))| {
        let counter = &steps.generation.counters[usize::from(counter)];
        let problem = Problem::Wait { access, held: pending.access, counter, count: pending.later };
        Fault { offset: steps.offset(step), cause: Some(steps.offset(pending.step as usize)), problem }
    })
}

impl Tracker<'_> {
    fn event(&self, pending: &Pending) -> &'static Event {
        &self.steps.generation.events[usize::from(pending.event)]
    }

    #[inline]
    fn run(&mut self, step: usize, outstanding: &mut Outstanding) {
        let class = self.steps.class(step);
        if !outstanding.is_empty() {
            self.steps.waits(step).iter().for_each(|&wait| self.wait(wait, outstanding));
            if class.finishes != 0 {
                outstanding.retain(|pending| !has(class.finishes, pending.event));
            }
            while let Some((access, pending)) = self.conflict(step, outstanding) {
                let counter = self.event(&pending).counter;
                if !(access.written && has(class.may_overwrite, pending.event)) {
                    let known = self.missing.entry((step, counter)).or_insert((access, pending));
                    if pending.later < known.1.later {
                        *known = (access, pending);
                    }
                }
                // Going on as if the wait were there gives one finding for one mistake.
                self.wait(Wait { counter, count: pending.later }, outstanding);
            }
        }
        each(class.starts).for_each(|event| self.start(event, step, outstanding));
    }

    fn wait(&self, wait: Wait, outstanding: &mut Outstanding) {
        outstanding.retain(|pending| self.event(pending).counter != wait.counter || pending.later < wait.count);
    }

    /// An instruction that may overwrite a source of the work has waited for it, so that is returned too.
    #[inline]
    fn conflict(&self, step: usize, outstanding: &Outstanding) -> Option<(Access, Pending)> {
        let may_overwrite = self.steps.class(step).may_overwrite;
        self.steps.accesses(step).iter().find_map(|&access| {
            let is_unsafe = |pending: &&Pending| match access.written {
                true => !(pending.access.written && has(may_overwrite, pending.event)),
                false => pending.access.written,
            };
            let held = outstanding.iter().filter(|pending| pending.access.overlaps(access)).find(is_unsafe)?;
            Some((access, *held))
        })
    }

    fn start(&self, index: usize, step: usize, outstanding: &mut Outstanding) {
        let generation = self.steps.generation;
        let event = &generation.events[index];
        if event.queue.is_some() {
            let Counter { limit, stalls, .. } = generation.counters[usize::from(event.counter)];
            outstanding.retain_mut(|pending| {
                if self.event(pending).queue != event.queue {
                    return true;
                }
                let is_full = pending.later + 1 == limit;
                pending.later += u8::from(!is_full);
                !(is_full && stalls)
            });
        }
        for &access in self.steps.accesses(step).iter().filter(|access| access.is_among(event.holds)) {
            let new = Pending { access, event: index as u8, later: 0, step: step as u32 };
            add(outstanding, outstanding.partition_point(|old| old.key() < new.key()), new);
        }
    }
}
