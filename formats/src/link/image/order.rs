//! The order of sections in a loadable file.

use super::{Image, SectionPlace, Table};
use crate::elf::{ByName, Error, Section, abi};

/// Sections lie in the file in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Note,
    LoaderTable,
    Constants,
    Code,
    WritableCode,
    /// Read-only once the loader has relocated it.
    Relro,
    Data,
    Unloaded,
}

impl Rank {
    pub fn of(section: &Section) -> Self {
        let is_relro = matches!(section.kind, abi::SHT_DYNAMIC | abi::SHT_INIT_ARRAY | abi::SHT_FINI_ARRAY)
            || matches!(&section.name[..], b".data.rel.ro" | b".bss.rel.ro" | b".got" | b".relro_padding");
        match (section.is_code(), section.flags.contains(abi::SHF_WRITE)) {
            _ if !section.is_loaded() => Self::Unloaded,
            (false, false) if section.kind == abi::SHT_NOTE => Self::Note,
            (false, false) if section.kind == abi::SHT_PROGBITS => Self::Constants,
            (false, false) => Self::LoaderTable,
            (true, false) => Self::Code,
            (true, true) => Self::WritableCode,
            (false, true) if is_relro => Self::Relro,
            (false, true) => Self::Data,
        }
    }
}

impl Image<'_> {
    pub(super) fn order_sections(&mut self) -> Result<(), Error> {
        let sections = &self.object.sections;
        if sections.len() + 1 >= abi::SHN_LORESERVE.into() {
            return Err(Error::Unsupported(format!("{} sections are too many for a loadable file", sections.len())));
        }
        let rank = |index: usize| (Rank::of(&sections[index]), sections[index].kind == abi::SHT_NOBITS);
        let table = |index: usize| Table::ALL.iter().position(|&table| self.table(table) == Some(index));
        let mut natural: Vec<usize> = (0..sections.len()).collect();
        natural.sort_by_cached_key(|&index| (rank(index), table(index), sections[index].is_unwind_table()));

        let mut order = self.listed_sections();
        let mut is_listed = vec![false; sections.len()];
        order.iter().for_each(|&index| is_listed[index] = true);
        for index in natural.into_iter().filter(|&index| !is_listed[index]) {
            let before = order.iter().rposition(|&other| rank(other) <= rank(index));
            order.insert(before.map_or(0, |position| position + 1), index);
        }
        self.places = vec![SectionPlace::default(); sections.len()];
        order.iter().zip(1..).for_each(|(&section, index)| self.places[section].index = index);
        self.order = order;
        Ok(())
    }

    /// A name that is listed twice stands for two sections.
    fn listed_sections(&self) -> Vec<usize> {
        let mut by_name = ByName::new(self.object.sections.iter().map(|section| &section.name[..]).zip(0..));
        self.layout.section_order.iter().filter_map(|name| by_name.take(name)).collect()
    }
}
