//! Reorders and drops the sections and symbols of an object.

use foldhash::HashMap;

use super::{Error, Object, Place};

impl Object {
    /// Keeps these sections, in this order, and the symbols that they hold.
    pub fn select_sections(&mut self, order: &[usize]) -> Result<(), Error> {
        let indices = select(&mut self.sections, order);
        for section in &mut self.sections {
            section.linked_to = section.linked_to.and_then(|linked| indices[linked]);
        }
        let mut kept = Vec::new();
        for (index, symbol) in self.symbols.iter_mut().enumerate() {
            if let Place::Section(section) = &mut symbol.place {
                let Some(moved) = indices[*section] else { continue };
                *section = moved;
            }
            kept.push(index);
        }
        self.select_symbols(&kept)
    }

    /// Keeps these symbols, in this order. It is an error to drop one that is still needed.
    pub fn select_symbols(&mut self, order: &[usize]) -> Result<(), Error> {
        let indices = select(&mut self.symbols, order);
        for section in &mut self.sections {
            let dangling = || Error::Unsupported(format!("{} refers to what is left out", section.name.escape_ascii()));
            for symbol in section.relocations.iter_mut().filter_map(|relocation| relocation.symbol.as_mut()) {
                *symbol = indices[*symbol].ok_or_else(dangling)?;
            }
            if section.group.is_some_and(|group| indices[self.groups[group].signature].is_none()) {
                return Err(dangling());
            }
        }
        for group in &mut self.groups {
            group.signature = indices[group.signature].unwrap_or(0);
        }
        if let Some(symbols) = &mut self.address_significant {
            *symbols =
                symbols.iter().filter_map(|&symbol| indices.get(symbol).copied().unwrap_or(Some(symbol))).collect();
        }
        Ok(())
    }
}

/// Returns the new index of each old item.
fn select<T: Default>(items: &mut Vec<T>, order: &[usize]) -> Vec<Option<usize>> {
    let mut indices = vec![None; items.len()];
    order.iter().enumerate().for_each(|(new, &old)| indices[old] = Some(new));
    *items = order.iter().map(|&old| std::mem::take(&mut items[old])).collect();
    indices
}

/// Indices by name. Each is handed out once, the lowest first.
pub(crate) struct ByName<'a>(HashMap<&'a [u8], std::collections::VecDeque<usize>>);

impl<'a> ByName<'a> {
    pub fn new(entries: impl Iterator<Item = (&'a [u8], usize)>) -> Self {
        let mut by_name = Self(HashMap::default());
        entries.for_each(|(name, index)| by_name.0.entry(name).or_default().push_back(index));
        by_name
    }

    pub fn take(&mut self, name: &[u8]) -> Option<usize> {
        self.0.get_mut(name)?.pop_front()
    }

    /// Those that nobody took, in order.
    pub fn rest(self) -> impl Iterator<Item = usize> + use<> {
        let mut rest: Vec<usize> = self.0.into_values().flatten().collect();
        rest.sort_unstable();
        rest.into_iter()
    }
}
