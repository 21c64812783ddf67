//! Finds the entries of jump tables.
//!
//! Nothing in a binary gives the length of a table. It is taken to run while its entries lead to instructions, and at
//! most to the next symbol or computed address. A word around it that might belong to it makes it unresolved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::observations::{Observations, TableUse};
use super::state::{Origin, TableEntry, Value};
use crate::control_flow::WORD_SIZE;
use crate::{Image, Location, Program, RangeSet, Relocation};

const POINTER_SIZE: u8 = 8;

/// A table whose entries are distances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableShape {
    pub table_use: TableUse,
    pub entry_size: u8,
}

#[derive(Debug, Default)]
pub struct Tables {
    /// The location of each entry, and its target.
    pub entries: BTreeMap<TableShape, Vec<(Location, Location)>>,
    /// By the location of an addition, the tables whose entries it adds. It is absent if one of them is unresolved.
    pub by_site: BTreeMap<Location, Vec<TableShape>>,
    /// The locations at which something else may start. Sorted.
    boundaries: Vec<Location>,
}

pub fn resolve_tables(program: &Program, observations: &mut Observations) -> Tables {
    let mut tables = Tables::default();
    if observations.table_uses.is_empty() {
        return tables;
    }
    tables.boundaries = [&program.image.symbols[..], &observations.addresses].concat();
    tables.boundaries.extend(observations.table_uses.values().flatten().map(|table_use| table_use.entry.table));
    tables.boundaries.sort_unstable();

    let jumped: BTreeSet<_> = observations
        .jump_values
        .values()
        .flatten()
        .filter_map(|value| if let Value::TableTarget(site) = value { Some(*site) } else { None })
        .collect();
    for (&site, uses) in &observations.table_uses {
        if !jumped.contains(&site) {
            observations.unresolved.extend(uses.iter().any(|it| may_span_code(program, it)).then_some(site));
            continue;
        }
        let high_operands = observations.high_operands.get(&site).map_or(&[][..], Vec::as_slice);
        let shapes: Vec<_> =
            uses.iter().map(|&table_use| infer_shape(table_use, high_operands, &program.image)).collect();
        for &shape in &shapes {
            if !tables.entries.contains_key(&shape) {
                tables.entries.insert(shape, tables.read_entries(program, shape));
            }
        }
        tables.by_site.insert(site, shapes);
    }
    tables.drop_ambiguous(program);
    tables
}

/// The entries have 64 bits if the next word is added to the high half.
fn infer_shape(table_use: TableUse, high_operands: &[Value], image: &Image) -> TableShape {
    let high_word = table_use.entry.table.add_offset(WORD_SIZE.into());
    let adds_high_word = high_operands.iter().any(|value| matches!(value, Value::Entry(it) if it.table == high_word));
    let is_wide = adds_high_word || high_operands.is_empty() && has_wide_entries(image, table_use.entry.table);
    TableShape { table_use, entry_size: if is_wide { POINTER_SIZE } else { WORD_SIZE as u8 } }
}

/// One addition of 64 bits does not show whether the high half was loaded or extended, but the table does: no
/// instruction lies at a distance of -1, and none but the anchor at 0.
fn has_wide_entries(image: &Image, table: Location) -> bool {
    let Some([low, high]) = image.get_bytes(table).as_chunks::<4>().0.first_chunk() else { return false };
    let is_extension = i32::from_le_bytes(*high) == i32::from_le_bytes(*low) >> 31;
    is_extension && !image.relocations.contains_key(&table.add_offset(WORD_SIZE.into()))
}

/// Whether a table of distances to data may depend on the size of the code.
fn may_span_code(program: &Program, table_use: &TableUse) -> bool {
    let (image, table) = (&program.image, table_use.entry.table);
    match table_use.anchor {
        Some(anchor) if program.control_flow.is_reachable_code(anchor.target) => true,
        Some(anchor) if anchor.target != table => anchor.origin == Origin::ProgramCounter,
        _ => read_target(image, TableShape { table_use: *table_use, entry_size: WORD_SIZE as u8 }, table).is_some_and(
            |target| {
                let leaves_section = target.section != table.section && !image.relocations.contains_key(&table);
                leaves_section
                    || program.control_flow.is_reachable_code(target)
                    || image.get_section(table).is_code && program.spans_code(table, target)
            },
        ),
    }
}

fn read_target(image: &Image, shape: TableShape, slot: Location) -> Option<Location> {
    let anchor = shape.table_use.anchor.map_or(slot, |anchor| anchor.target);
    let bytes = image.get_bytes(slot).get(..shape.entry_size.into())?;
    match image.relocations.get(&slot) {
        Some(&Relocation::Relative(target)) if anchor.section == slot.section => {
            Some(target.add_offset(anchor.subtract(slot)))
        }
        Some(_) => None,
        None => {
            let distance = match *bytes {
                [a, b, c, d] => i32::from_le_bytes([a, b, c, d]),
                _ => i64::from_le_bytes(*bytes.first_chunk()?).try_into().ok()?,
            };
            Some(image.displace(anchor, distance.into()))
        }
    }
}

/// The target of an entry, if an instruction can start there.
fn read_plausible_target(program: &Program, shape: TableShape, slot: Location) -> Option<Location> {
    let Program { image, control_flow, map, .. } = program;
    let target = read_target(image, shape, slot)?;
    let is_pc = shape.table_use.anchor.is_some_and(|it| it.origin == Origin::ProgramCounter && it.target == target);
    let is_in_table = (shape.table_use.entry.table..=slot).contains(&target);
    // Unreachable code may have been decoded out of step.
    let is_instruction = match control_flow.find_enclosing_block(target).filter(|&it| control_flow.is_reachable[it]) {
        Some(block) => control_flow.blocks[block].has_instruction_at(image, map, target),
        None => target.offset.is_multiple_of(WORD_SIZE) && map.is_code(image, target),
    };
    (is_instruction && !is_pc && !is_in_table).then_some(target)
}

/// Zeros ahead of a table are padding, although they lead to its anchor.
fn may_be_entry(program: &Program, shape: TableShape, slot: Location) -> bool {
    let is_zero = program.image.get_bytes(slot).starts_with(&[0; WORD_SIZE as usize]);
    let is_padding = slot < shape.table_use.entry.table && is_zero && !program.image.relocations.contains_key(&slot);
    !is_padding && read_plausible_target(program, shape, slot).is_some()
}

/// The targets of a table of addresses, if the program cannot change it. An index may select any address in the table's
/// symbol or, if no symbol gives its size, in its section.
pub fn read_pointers(image: &Image, objects: &RangeSet, entry: TableEntry) -> Option<Vec<Location>> {
    let TableEntry { table, is_indexed, .. } = entry;
    if !is_indexed || image.get_section(table).is_writable {
        return None;
    }
    let section = Location { offset: 0, ..table }..Location { offset: u32::MAX, ..table };
    let relocations = image.relocations.range(objects.find(table).cloned().unwrap_or(section));
    let is_code_or_undefined = |target| image.get_section(target).is_code || image.get_bytes(target).is_empty();
    let pointers = relocations.filter_map(|(_, relocation)| match *relocation {
        Relocation::Absolute(target) if is_code_or_undefined(target) => Some(target),
        _ => None,
    });
    Some(pointers.collect::<Vec<_>>()).filter(|pointers| !pointers.is_empty())
}

impl Tables {
    /// Where a table ends at the latest.
    fn find_limit(&self, image: &Image, table: Location) -> Location {
        let end = table.add_offset(image.get_bytes(table).len() as i64);
        self.boundaries.get(self.boundaries.partition_point(|&it| it <= table)).map_or(end, |&next| next.min(end))
    }

    fn read_entries(&self, program: &Program, shape: TableShape) -> Vec<(Location, Location)> {
        let TableEntry { table, is_indexed, .. } = shape.table_use.entry;
        let (mut entries, mut slot, mut limit) = (Vec::new(), table, self.find_limit(&program.image, table));
        while slot < limit
            && (is_indexed || entries.is_empty())
            && !program.control_flow.is_reachable_code(slot)
            && let Some(target) = read_plausible_target(program, shape, slot)
        {
            entries.push((slot, target));
            limit = if target > slot { limit.min(target) } else { limit };
            slot = slot.add_offset(shape.entry_size.into());
        }
        entries
    }

    fn drop_ambiguous(&mut self, program: &Program) {
        let covered: BTreeSet<_> = self.entries.values().flatten().map(|&(slot, _)| slot).collect();
        let is_certain = |&shape: &TableShape| {
            let TableEntry { table, is_indexed, .. } = shape.table_use.entry;
            let is_stray = |slot| !covered.contains(&slot) && may_be_entry(program, shape, slot);
            let is_ambiguous = is_indexed && self.list_neighbors(program, shape).any(is_stray);
            !(self.entries[&shape].is_empty() || program.image.get_section(table).is_writable || is_ambiguous)
        };
        let certain: BTreeSet<_> = self.entries.keys().copied().filter(is_certain).collect();
        self.entries.retain(|shape, _| certain.contains(shape));
        self.by_site.retain(|_, shapes| shapes.iter().all(|shape| certain.contains(shape)));
    }

    /// The slots around a table's entries that an index might also select: the one before, and those up to its limit.
    fn list_neighbors(&self, program: &Program, shape: TableShape) -> impl Iterator<Item = Location> {
        let (table, size, entries) = (shape.table_use.entry.table, u32::from(shape.entry_size), &self.entries[&shape]);
        let last = entries.last().map_or(table, |&(slot, _)| slot);
        let first_target = entries.iter().map(|&(_, target)| target).filter(|&target| target > last).min();
        let limit = self.find_limit(&program.image, table);
        let is_outside_code = |slot: &Location| !program.control_flow.is_reachable_code(*slot);

        let before = table.offset.checked_sub(size).map(|offset| Location { offset, ..table });
        let after = (last.offset..=limit.offset).step_by(size as usize).skip(1);
        let after = after.map(move |offset| Location { offset, ..table });
        let after = after.take_while(move |&slot| first_target.is_none_or(|target| slot < target));
        before.filter(is_outside_code).into_iter().chain(after.take_while(is_outside_code))
    }

    pub fn list_ranges_in_code(&self, image: &Image) -> Vec<Range<Location>> {
        let ranges = self.entries.iter().filter_map(|(shape, entries)| {
            Some(entries.first()?.0..entries.last()?.0.add_offset(shape.entry_size.into()))
        });
        ranges.filter(|range| image.get_section(range.start).is_code).collect()
    }
}
