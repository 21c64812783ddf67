//! Makes each distance of the program analysis symbolic, so that it is still right after an edit, or else pins it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use gcnkit_analysis::{Anchor, Distance, DistanceEncoding, DistanceField, Location, Program};
use gcnkit_formats::elf::{Relocation, RelocationKind, abi};
use gcnkit_formats::recipe::Recovered;

use super::{Source, Spot};
use crate::disassembler::listing::distances::{Labels, UNRESOLVED_REASON, format_distance, list_pins};

#[derive(Default)]
pub(super) struct Pointers {
    /// For the field of a relocation, what its value is added to.
    pub anchors: HashMap<Spot, Anchor>,
    /// Distances within a section, which the assembler works out.
    local: Vec<Distance>,
    /// In a linked file, the relocations that the linker has applied.
    restored: Vec<RestoredRelocation>,
    /// Instructions whose use of the program counter is not understood.
    pub unresolved: Vec<Spot>,
    pins: Vec<(Spot, &'static str)>,
}

struct RestoredRelocation {
    field: Spot,
    kind: RelocationKind,
    base: RelocationBase,
    addend: i64,
}

#[derive(Clone, Copy)]
enum RelocationBase {
    Symbol(usize),
    Section(usize),
}

impl From<Location> for Spot {
    fn from(location: Location) -> Self {
        Self { section: location.section as usize, offset: location.offset.into() }
    }
}

impl Pointers {
    /// In a linked file, a pointer to a function or to another section becomes a relocation again.
    pub fn classify(file: &Recovered, program: &Program) -> Self {
        let functions: HashSet<_> = program.image.functions.iter().collect();
        let (mut pointers, mut unresolved) = (Self::default(), program.references.unresolved.clone());
        for distance in &program.references.distances {
            let Distance { site, from, to, encoding } = *distance;
            let fields = list_fields(encoding);
            let is_relocated = fields.first().is_some_and(|it| program.image.relocations.contains_key(&it.location));
            let is_plain = matches!(
                encoding,
                DistanceEncoding::TableEntry(_) | DistanceEncoding::Literal { bias: 0, is_negated: false, .. }
            );
            let is_relative = from.location.section == site.section;
            let can_relocate = file.recipe.is_linked && is_plain && is_relative;
            let is_call = can_relocate
                && functions.contains(&to)
                && from.instruction.is_some_and(|it| it != site)
                && !is_table_entry(encoding);
            if is_relocated && is_relative {
                pointers.add_anchor(&fields, from);
            } else if !is_relocated && !is_call && to.section == from.location.section && program.image.contains(to) {
                pointers.local.push(*distance);
            } else if is_relocated || !can_relocate || pointers.restore_relocations(file, program, distance).is_none() {
                unresolved.push(site);
            }
        }
        pointers.pins = list_pins(program, &unresolved).into_iter().map(|(pin, reason)| (pin.into(), reason)).collect();
        pointers.unresolved = unresolved.into_iter().map(Spot::from).collect();
        pointers
    }

    fn add_anchor(&mut self, fields: &[DistanceField], anchor: Anchor) {
        self.anchors.extend(fields.iter().map(|field| (field.location.into(), anchor)));
    }

    fn restore_relocations(&mut self, file: &Recovered, program: &Program, distance: &Distance) -> Option<()> {
        use RelocationKind as Kind;
        let fields = list_fields(distance.encoding);
        let is_wide = fields.first()?.size == 8;
        let section_address = program.image.get_section(distance.to).address?;
        let address = section_address.wrapping_add_signed((distance.to.offset as i32).into());
        let (base, offset, kinds) = match file.got.get(&address) {
            Some(&symbol) if is_wide => (RelocationBase::Symbol(symbol), 0, [Kind::GotPcRel; 2]),
            Some(&symbol) => (RelocationBase::Symbol(symbol), 0, [Kind::GotPcRel32Lo, Kind::GotPcRel32Hi]),
            None => {
                let (section, offset) = file.locate_near(address)?;
                let narrow =
                    if is_table_entry(distance.encoding) { [Kind::Rel32; 2] } else { [Kind::Rel32Lo, Kind::Rel32Hi] };
                (RelocationBase::Section(section), offset, if is_wide { [Kind::Rel64; 2] } else { narrow })
            }
        };
        for (field, kind) in fields.iter().zip(kinds) {
            let addend = offset + field.location.subtract(distance.from.location);
            self.restored.push(RestoredRelocation { field: field.location.into(), kind, base, addend });
        }
        self.add_anchor(&fields, distance.from);
        Some(())
    }

    pub fn add_relocations_to(&mut self, file: &mut Recovered) {
        for RestoredRelocation { field, kind, base, addend } in std::mem::take(&mut self.restored) {
            let symbol = match base {
                RelocationBase::Symbol(symbol) => symbol,
                RelocationBase::Section(section) => file.section_symbol(section),
            };
            let relocation = Relocation { offset: field.offset, kind, symbol: Some(symbol), addend };
            self.unresolved.extend(file.add_relocation(field.section, relocation).is_none().then_some(field));
        }
    }
}

fn is_table_entry(encoding: DistanceEncoding) -> bool {
    matches!(encoding, DistanceEncoding::TableEntry(_))
}

/// The low half comes first.
fn list_fields(encoding: DistanceEncoding) -> Vec<DistanceField> {
    encoding.get_field().into_iter().chain(encoding.get_high_field()).collect()
}

impl Source<'_> {
    pub(super) fn add_pointers(&mut self, pointers: &mut Pointers) {
        for distance in &pointers.local {
            let (site, to) = (Spot::from(distance.site), Spot::from(distance.to));
            let listing = &mut self.listings[to.section];
            let labels =
                Labels { from: listing.label_anchor(&distance.from).into(), to: listing.label(to.offset).into() };
            let text = format_distance(distance, distance.to.subtract(distance.from.location), &labels, false);
            if !self.listings[site.section].add_distance(site.offset, text, str::to_owned) {
                pointers.unresolved.push(site);
            }
        }
    }

    /// An unknown distance stays right only while nothing that it could span moves.
    pub(super) fn add_pins(&mut self, pointers: &Pointers) {
        let own: HashSet<usize> = pointers.unresolved.iter().map(|spot| spot.section).collect();
        // Some become unresolved only while the listing is made.
        let mut pins: BTreeMap<_, _> = pointers.unresolved.iter().map(|&spot| (spot, UNRESOLVED_REASON)).collect();
        pins.extend(pointers.pins.iter().copied());
        let mut pins: Vec<_> = pins.into_iter().collect();
        for (index, section) in self.file.object.sections.iter().enumerate().filter(|_| !own.is_empty()) {
            if own.contains(&index) || (self.recipe.is_linked && section.is_loaded() && section.kind != abi::SHT_NOTE) {
                pins.push((
                    Spot { section: index, offset: section.size() },
                    "an unknown distance may reach into this section",
                ));
            }
        }
        // A line within an instruction would be printed ahead of it, at another address.
        pins.retain(|(spot, _)| self.listings[spot.section].starts_line(spot.offset));
        for (spot, reason) in pins {
            let address = self.listings[spot.section].address.wrapping_add(spot.offset);
            self.mark_line(spot, format!(".elf_pin {address:#x} // {reason}"));
        }
    }
}
