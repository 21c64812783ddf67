//! Writes each relocation as an expression in the place of its field.

use std::collections::BTreeMap;

use foldhash::HashSet;
use gcnkit_analysis::Anchor;
use gcnkit_formats::elf::{Place, Relocation, RelocationKind, Symbol, abi};

use super::kernels::{Kernel, spot_of};
use super::pointers::Pointers;
use super::symbols::{quoted_label, spelled};
use super::{Source, Spot};
use crate::disassembler::listing::distances::get_anchor_offset;
use crate::disassembler::listing::{Field, signed};

/// How far an instruction's literal lies from its start, where `.` is.
const LITERAL_OFFSET: i64 = 4;

/// The symbols that references may use, by their place.
type Names<'a> = BTreeMap<Spot, &'a Symbol>;

fn specifier(kind: RelocationKind) -> &'static str {
    match kind {
        RelocationKind::Abs32Lo => "@abs32@lo",
        RelocationKind::Abs32Hi => "@abs32@hi",
        RelocationKind::Rel32Lo => "@rel32@lo",
        RelocationKind::Rel32Hi => "@rel32@hi",
        RelocationKind::Rel64 => "@rel64",
        RelocationKind::GotPcRel => "@gotpcrel",
        RelocationKind::GotPcRel32Lo => "@gotpcrel32@lo",
        RelocationKind::GotPcRel32Hi => "@gotpcrel32@hi",
        _ => "",
    }
}

/// A relocation counts from its field, and the code from the anchor, so the addend includes the difference.
fn get_bias(field: Spot, anchor: Option<&Anchor>) -> i64 {
    anchor.map_or(0, |anchor| field.offset.wrapping_sub(anchor.location.offset.into()) as i64)
}

impl Source<'_> {
    pub(super) fn add_relocations(&mut self, pointers: &Pointers, kernels: &[Kernel]) {
        let object = &self.file.object;
        let fixed = object.symbols.iter().rev().filter(|symbol| !symbol.is_section() && self.file.is_fixed(symbol));
        let names: Names = fixed.filter_map(|symbol| Some((spot_of(symbol)?, symbol))).collect();
        let in_descriptors: HashSet<Spot> = kernels.iter().filter_map(Kernel::entry_field).collect();
        for (section, relocations) in object.sections.iter().map(|section| &section.relocations).enumerate() {
            let mut relocations: Vec<&Relocation> = relocations.iter().collect();
            relocations.sort_by_key(|relocation| relocation.offset);
            let mut free_from = 0;
            for relocation in relocations {
                let spot = Spot { section, offset: relocation.offset };
                if in_descriptors.contains(&spot) {
                    continue;
                }
                let anchor = pointers.anchors.get(&spot).filter(|_| relocation.kind.is_pc_relative());
                let field = self.field(spot, relocation, anchor, &names).filter(|_| spot.offset >= free_from);
                match field {
                    Some(field) => {
                        free_from = field.range.end;
                        self.listings[section].add_field(field);
                    }
                    None => self.state_relocation(spot, relocation, anchor, &names),
                }
            }
        }
    }

    /// A name and a number that add up to a symbol and an addend.
    fn base(&mut self, symbol: usize, addend: i64, names: &Names) -> (Vec<u8>, i64) {
        let symbol = &self.file.object.symbols[symbol];
        let Some(section) = symbol.section().filter(|_| symbol.is_section()) else {
            return (spelled(&symbol.name).into(), addend);
        };
        let listing = &mut self.listings[section];
        let offset = (addend.max(0) as u64).min(listing.size());
        // A place within a variable counts from its start, unless a linker could still merge its parts.
        let section_flags = self.file.object.sections[section].flags;
        let stays_whole = self.recipe.is_linked || !section_flags.contains(abi::SHF_MERGE);
        let holds = |(spot, symbol): &(&Spot, &&Symbol)| {
            let is_within = stays_whole && symbol.kind == abi::STT_OBJECT && offset - spot.offset < symbol.size;
            spot.offset == offset || is_within
        };
        let nearest = names.range(Spot { section, offset: 0 }..=Spot { section, offset }).next_back();
        let (name, start) = match nearest.filter(holds) {
            Some((spot, symbol)) => (spelled(&symbol.name).into(), spot.offset),
            None => (listing.label(offset), offset),
        };
        (name, addend.wrapping_sub(start as i64))
    }

    /// Errs on the safe side: a few letters and a number may be one, as in `v1` or `ttmp4`.
    fn could_be_register(&self, name: &[u8]) -> bool {
        let letters = name.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        let mut named = self.target.instruction_set.named_registers().iter().map(|it| it.name.as_bytes());
        ((1..=4).contains(&letters) && name.get(letters).is_some_and(u8::is_ascii_digit))
            || name == b"off"
            || named.any(|register| register == name)
    }

    /// Whether the relocation's bytes are zeros that one line of a listing can stand for.
    fn is_blank(&self, spot: Spot, relocation: &Relocation) -> bool {
        let listing = &self.listings[spot.section];
        let fits = listing.can_hold_field(&(spot.offset..relocation.field().end as u64));
        fits && relocation.kind != RelocationKind::Rel16 && relocation.load(listing.bytes) == Some(0)
    }

    /// `anchor` is what the value is added to, if that is known.
    fn field(&mut self, spot: Spot, relocation: &Relocation, anchor: Option<&Anchor>, names: &Names) -> Option<Field> {
        let kind = relocation.kind;
        let symbol = relocation.symbol?;
        let target = &self.file.object.symbols[symbol];
        // Without a specifier, the assembler works out a distance within the section by itself.
        let is_resolved = matches!(kind, RelocationKind::Rel32 | RelocationKind::Rel16)
            && target.is_local()
            && target.section() == Some(spot.section);
        let is_special =
            matches!(kind, RelocationKind::None | RelocationKind::Relative64) || target.place == Place::Absolute;
        if is_resolved || is_special || !self.is_blank(spot, relocation) {
            return None;
        }
        let bias = get_bias(spot, anchor);
        let (name, addend) = self.base(symbol, relocation.addend.wrapping_sub(bias), names);
        let name = if self.could_be_register(&name) { quoted_label(&name) } else { name };
        let is_merged = target.section().is_some_and(|it| self.file.object.sections[it].flags.contains(abi::SHF_MERGE));
        if is_merged && target.is_section() && !self.recipe.is_linked && (addend, bias) != (0, 0) {
            return None;
        }
        let anchor_label = anchor.map(|anchor| self.listings[spot.section].label_anchor(anchor));
        // The bias is counted from the anchor's label, so that code may be inserted between the two.
        let addend = addend.wrapping_sub(anchor.map_or(0, get_anchor_offset));
        let expression =
            |addend: i64, tail: &[u8]| [&name, specifier(kind).as_bytes(), signed(addend).as_bytes(), tail].concat();
        let since_anchor = anchor_label.as_ref().map(|label| [b"+(.-", &label[..], b")"].concat()).unwrap_or_default();
        let operand_addend = addend.wrapping_add(if anchor.is_some() { LITERAL_OFFSET } else { 0 });
        let operand = match kind {
            RelocationKind::Abs32 => None,
            RelocationKind::Abs64 => Some([&name, &b"@abs64"[..], signed(addend).as_bytes()].concat()),
            // A subtraction would make a bare symbol absolute.
            RelocationKind::Rel32 if operand_addend < 0 => None,
            _ => Some(expression(operand_addend, &since_anchor)),
        };
        let value = match kind {
            RelocationKind::Rel32 => expression(addend, &[b"-", anchor_label.as_deref().unwrap_or(b".")].concat()),
            _ => expression(addend, &since_anchor),
        };
        let lines = [if kind.width() == 8 { b"\t.quad " } else { b"\t.long " }, &value[..], b"\n"].concat();
        Some(Field { range: spot.offset..relocation.field().end as u64, operand, lines })
    }

    /// For a relocation that no expression gives: its field is printed as it is.
    fn state_relocation(&mut self, spot: Spot, relocation: &Relocation, anchor: Option<&Anchor>, names: &Names) {
        let is_implicit = self.file.object.implicit_addends && !self.recipe.is_linked;
        let addend = if is_implicit { relocation.get_implicit_addend() } else { relocation.addend };
        let addend = addend.wrapping_sub(get_bias(spot, anchor));
        let (name, addend) = match relocation.symbol {
            Some(symbol) => self.base(symbol, addend, names),
            None => (b"0".to_vec(), addend),
        };
        let label = self.listings[spot.section].anonymous_label(spot.offset);
        let kind = relocation.kind.name().as_bytes();
        let addend = signed(addend.wrapping_sub(anchor.map_or(0, get_anchor_offset)));
        let anchor = anchor.map(|anchor| self.listings[spot.section].label_anchor(anchor));
        let bias = anchor.map(|anchor| [b"+(", &label[..], b"-", &anchor, b")"].concat()).unwrap_or_default();
        self.mark_line(spot, [b".reloc ", &label[..], b", ", kind, b", ", &name, addend.as_bytes(), &bias].concat());
    }
}
