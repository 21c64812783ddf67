//! Decides which input sections reach the output.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::resolve::Globals;
use super::{Id, Table, all_sections};
use crate::elf::{Section, abi};
use crate::link::{Input, Options, Strip};

pub(super) struct Liveness {
    pub sections: Table<bool>,
    /// After garbage collection, the offsets that are referred to in each section whose entries are merged.
    pub offsets: Option<Table<Vec<u64>>>,
}

impl Liveness {
    /// Whether anything needs this part of a section.
    pub fn has_entry(&self, id: Id, inputs: &[Input], entry: Range<u64>) -> bool {
        let Some(offsets) = self.offsets.as_ref().filter(|_| id.section(inputs).is_loaded()) else { return true };
        let first = offsets[id].partition_point(|&offset| offset < entry.start);
        offsets[id].get(first).is_some_and(|&offset| offset < entry.end)
    }
}

/// Leaves out later copies of each COMDAT group, and what is only meant for a linker or is to be stripped.
pub(super) fn without_repeats(inputs: &[Input], options: &Options) -> Table<bool> {
    let mut signatures = HashSet::default();
    let live = inputs.iter().map(|Input { object, .. }| {
        let groups = object.groups.iter();
        let kept: Vec<bool> = groups.map(|it| !it.comdat || signatures.insert(object.name_of(it.signature))).collect();
        let is_live = |section: &Section| section.group.is_none_or(|group| kept[group]) && is_wanted(section, options);
        let leader_is_live = |section: &Section| section.linked_to.is_none_or(|it| is_live(&object.sections[it]));
        object.sections.iter().map(|section| is_live(section) && leader_is_live(section)).collect()
    });
    Table(live.collect())
}

fn is_wanted(section: &Section, options: &Options) -> bool {
    let is_stripped = options.strip != Strip::Nothing && section.is_debug();
    !is_stripped && !section.flags.contains(abi::SHF_EXCLUDE) && section.name != b".note.GNU-stack"
}

/// Keeps only the sections that an exported symbol leads to, and those that a loader looks for by itself.
pub(super) fn collect_garbage(inputs: &[Input], globals: &Globals, live: &Table<bool>) -> Liveness {
    let companions = companions(inputs);
    let exported = globals.list.iter().filter(|global| global.is_exported());
    let mut offsets = Table::of_sections(inputs, Vec::new());
    let mut reach = |symbol: Id, addend: i64| {
        let home = symbol.home(inputs)?;
        let symbol = symbol.symbol(inputs);
        if home.section(inputs).flags.contains(abi::SHF_MERGE) {
            offsets[home].push(symbol.value.wrapping_add_signed(if symbol.is_section() { addend } else { 0 }));
        }
        Some(home)
    };
    let mut pending: Vec<Id> = exported.filter_map(|global| reach(global.source, 0)).collect();
    pending.extend(all_sections(inputs).filter(|id| is_root(id.section(inputs))));
    let mut reached = Table::of_sections(inputs, false);
    while let Some(id) = pending.pop() {
        if !live[id] || std::mem::replace(&mut reached[id], true) {
            continue;
        }
        pending.extend(companions[id].iter().map(|&index| id.sibling(index)));
        let section = id.section(inputs);
        if section.is_loaded() && !section.is_unwind_table() {
            let targets = section.relocations.iter().filter_map(|it| Some((id.sibling(it.symbol?), it.addend)));
            pending.extend(targets.filter_map(|(symbol, addend)| reach(globals.definition(symbol), addend)));
        }
    }
    offsets.0.iter_mut().flatten().for_each(|list| list.sort_unstable());
    Liveness { sections: reached, offsets: Some(offsets) }
}

fn is_root(section: &Section) -> bool {
    let stands_alone = section.group.is_none() && section.linked_to.is_none();
    (stands_alone && (!section.is_loaded() || section.kind == abi::SHT_NOTE))
        || matches!(section.kind, abi::SHT_INIT_ARRAY | abi::SHT_FINI_ARRAY)
        || section.flags.contains(abi::SHF_GNU_RETAIN)
        || section.is_unwind_table()
}

/// For each section, the others that stay if it does.
fn companions(inputs: &[Input]) -> Table<Vec<usize>> {
    let mut companions = Table::of_sections(inputs, Vec::new());
    let mut first_members = HashMap::default();
    for id in all_sections(inputs) {
        let section = id.section(inputs);
        if let Some(leader) = section.linked_to {
            companions[id.sibling(leader)].push(id.index);
        }
        if let Some(group) = section.group {
            let first: Id = *first_members.entry((id.input, group)).or_insert(id);
            companions[first].push(id.index);
            companions[id].push(first.index);
        }
    }
    companions
}
