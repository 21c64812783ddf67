//! Hands out the numbered resources that buffers, images and samplers take.

use foldhash::HashSet;

use super::Argument;
use crate::driver::{Result, invalid};

/// Slots of one kind, such as those for read-only images.
pub(crate) struct Slots<'a> {
    pub name: &'static str,
    pub takes: &'a dyn Fn(&Argument) -> bool,
    /// What an argument may ask for.
    pub allowed: std::ops::Range<u32>,
    /// Where handing out starts.
    pub first: u32,
    /// A slot that any number of arguments may have.
    pub shared: Option<u32>,
}

impl<'a> Slots<'a> {
    pub fn new(name: &'static str, count: u32, takes: &'a dyn Fn(&Argument) -> bool) -> Self {
        Self { name, takes, allowed: 0..count, first: 0, shared: None }
    }

    /// Checks the slots that arguments ask for, and gives the others free ones.
    pub fn assign(&self, arguments: &mut [Argument]) -> Result<()> {
        let mut taken = HashSet::default();
        for argument in arguments.iter().filter(|argument| (self.takes)(argument)) {
            let (name, Some(slot)) = (argument.name.escape_ascii(), argument.resource) else { continue };
            if !self.allowed.contains(&slot) {
                let first = self.allowed.start;
                let last = self.allowed.end - 1;
                return invalid(format!("'{name}' asks for {} {slot}, outside {first} to {last}", self.name));
            }
            if !taken.insert(slot) && self.shared != Some(slot) {
                return invalid(format!("'{name}' asks for {} {slot}, which another argument has", self.name));
            }
        }
        let mut free = (self.first..self.allowed.end).filter(|slot| !taken.contains(slot));
        for argument in arguments.iter_mut().filter(|argument| (self.takes)(argument) && argument.resource.is_none()) {
            argument.resource = free.next();
            if argument.resource.is_none() {
                return invalid(format!("no {} is left for '{}'", self.name, argument.name.escape_ascii()));
            }
        }
        Ok(())
    }
}
