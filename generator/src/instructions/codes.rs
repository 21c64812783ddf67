//! What each code of an operand means in a set, and how listings spell it.

use std::array::from_fn;

use super::Tables;
use super::arrays::Arrays;
use super::inherit::Set;
use super::lower::TUPLES_REACH_VCC;
use super::model::codes::{ACCUMULATOR, COUNT, VECTOR};
use super::model::{
    Code, Codes, MAX_TUPLE, NAME_SLOTS, RegisterRange, SEPARATOR, SPELLING_SLOTS, Span, Spelled, SpellingKey,
    TEXT_BLOCK, Text, VCC_SIZE, classes, files, name_slot, traits,
};
use super::registers::{self, Named};
use crate::Error;

/// Numbered registers.
struct File {
    prefix: &'static str,
    range: RegisterRange,
    /// How far a tuple can reach.
    reach: u16,
    class: u16,
    /// One of [`files`].
    place: u16,
    /// In CLRX's dialect, a symbol of the same name comes first.
    may_be_symbol: bool,
}

#[derive(Clone, Copy)]
enum Meaning<'c> {
    Numbered(&'c File, u16),
    Integer(i64),
    /// A register with a name, another constant, or nothing.
    Other,
}

/// Returns their index.
pub fn build(tables: &Tables, set: &Set, named_registers: Span, arrays: &mut Arrays) -> Result<u16, Error> {
    let mut name_filter = [0; NAME_SLOTS];
    for named in named_registers.of(&arrays.named_registers.items) {
        name_filter[name_slot(Span(named.name.0, named.name.1).of(&arrays.text.items))] = 1;
    }
    let space = CodeSpace::new(tables, set)?;
    let codes = Codes {
        meanings: from_fn(|code| space.code(code as u16)),
        by_spelling: space.by_spelling(),
        name_filter,
        spellings: from_fn(|count| from_fn(|code| packed(&space.listed(code as u16, count as u8), arrays))),
    };
    Ok(arrays.codes.index(codes))
}

fn packed(spelling: &str, arrays: &mut Arrays) -> u32 {
    // A list is never a bare operand, which is copied as one block.
    assert!(spelling.len() <= TEXT_BLOCK || spelling.contains("[s"), "the name of a register is too long");
    let Text(start, length) = arrays.text(spelling);
    Span(start, length).pack()
}

struct CodeSpace<'t, 'a> {
    set: &'t Set<'a>,
    files: Vec<File>,
    named: Vec<Named>,
    classes: [u16; VECTOR as usize],
}

impl<'t, 'a> CodeSpace<'t, 'a> {
    fn new(tables: &Tables, set: &'t Set<'a>) -> Result<Self, Error> {
        let hardware = &set.hardware;
        let file = |prefix, range: RegisterRange, class, place, may_be_symbol| File {
            prefix,
            range,
            reach: range.count,
            class,
            place,
            may_be_symbol,
        };
        let vectors = |first_code| RegisterRange { first_code, count: VECTOR };
        let vgprs = file("v", vectors(VECTOR), classes::VGPR, files::VGPRS, false);
        let files = [
            hardware.vgprs.map(|reach| File { reach, ..vgprs }),
            Some(file("a", vectors(VECTOR | ACCUMULATOR), classes::AGPR, files::AGPRS, true)),
            hardware.sgprs.map(|range| file("s", range, classes::SGPR, files::SGPRS, false)),
            hardware.trap_temporaries.map(|range| file("ttmp", range, classes::SGPR, files::OTHERS, true)),
        ];
        let (named, classes) = (registers::all_names(tables, set)?, registers::class_table(tables, set)?);
        Ok(Self { set, files: files.into_iter().flatten().collect(), named, classes })
    }

    fn meaning(&self, code: u16) -> Meaning<'_> {
        let numbered = self.files.iter().find_map(|file| Some(Meaning::Numbered(file, file.range.index_of(code)?)));
        let integer = || self.set.hardware.inline_integers?.value_of(code).map(Meaning::Integer);
        numbered.or_else(integer).unwrap_or(Meaning::Other)
    }

    fn class(&self, code: u16) -> u16 {
        self.classes.get(usize::from(code)).copied().unwrap_or(0)
    }

    fn code(&self, code: u16) -> Code {
        let (class, traits, file, number) = match self.meaning(code) {
            Meaning::Numbered(file, number) => (file.class, file.traits(number), file.place, number),
            Meaning::Integer(_) => (classes::INLINE, 0, files::OTHERS, 0),
            Meaning::Other => {
                let (class, number) = (self.class(code), VECTOR.saturating_sub(code) * Code::NAMED_STEP);
                (class, named_traits(code, class), files::NAMED, number)
            }
        };
        Code { traits: traits | if class == 0 { traits::NO_CLASS } else { class.into() }, number, file, unused: 0 }
    }

    fn reaches_vcc(&self, file: &File, first: u16, count: u8) -> bool {
        let excess = (first + u16::from(count)).saturating_sub(file.range.count);
        file.place == files::SGPRS && (1..=VCC_SIZE).contains(&excess) && self.set.features.contains(&TUPLES_REACH_VCC)
    }

    /// With the separator ahead of it.
    fn listed(&self, code: u16, count: u8) -> String {
        let has_size = |named: &&Named| named.code == code && named.sizes >> count.max(1) & 1 != 0;
        match self.meaning(code) {
            Meaning::Numbered(file, first) if self.reaches_vcc(file, first, count) => {
                let registers =
                    (code..code + u16::from(count)).map(|code| self.listed(code, 1).split_off(SEPARATOR.len()));
                format!("{SEPARATOR}[{}]", registers.collect::<Vec<_>>().join(","))
            }
            Meaning::Numbered(file, first) if count > 1 => {
                format!("{SEPARATOR}{}[{first}:{}]", file.prefix, first + u16::from(count) - 1)
            }
            Meaning::Numbered(file, number) => format!("{SEPARATOR}{}{number}", file.prefix),
            Meaning::Integer(value) => format!("{SEPARATOR}{value}"),
            Meaning::Other => match self.named.iter().find(has_size) {
                Some(named) => format!("{SEPARATOR}{}", named.name),
                None if self.class(code) == classes::LITERAL => format!("{SEPARATOR}<literal>"),
                None => format!("{SEPARATOR}invalid({code})"),
            },
        }
    }

    /// A spelling that is too long, or whose slot is taken, is left to the general parser.
    fn by_spelling(&self) -> [u64; SPELLING_SLOTS] {
        let mut slots = [None; SPELLING_SLOTS];
        for code in 0..COUNT as u16 {
            let sizes: &[u8] = match self.meaning(code) {
                Meaning::Numbered(file, _) if file.may_be_symbol && self.set.is_clrx => &[],
                Meaning::Numbered(..) => &[1],
                Meaning::Integer(_) => &[Spelled::ANY_SIZE],
                Meaning::Other => &[1, 2],
            };
            for &size in sizes {
                let spelling = &self.listed(code, size)[SEPARATOR.len()..];
                if spelling.len() < size_of::<u64>() {
                    let key = SpellingKey::of(spelling.bytes().rfold(0, |bytes, byte| bytes << 8 | u64::from(byte)));
                    slots[key.slot()].get_or_insert(key.entry(Spelled { code, size }));
                }
            }
        }
        slots.map(Option::unwrap_or_default)
    }
}

impl File {
    fn traits(&self, number: u16) -> u64 {
        let alignment = match (self.class, number % 4) {
            (classes::SGPR, 1) => traits::NOT_FIRST_SCALAR_OF_FOUR | traits::ODD_SCALAR,
            (classes::SGPR, 2) => traits::NOT_FIRST_SCALAR_OF_FOUR,
            (classes::SGPR, 3) => traits::NOT_FIRST_SCALAR_OF_FOUR | traits::ODD_SCALAR | traits::LAST_SCALAR_OF_FOUR,
            (_, 1 | 3) => traits::ODD_VECTOR,
            _ => 0,
        };
        alignment | no_room_beyond(self.reach.saturating_sub(number))
    }
}

fn named_traits(code: u16, class: u16) -> u64 {
    const SIZED: u16 = classes::SGPR | classes::M0 | classes::EXEC_LO | classes::EXEC_HI;
    let alignment = if code % 2 == 1 { traits::ODD_NAMED } else { 0 };
    let room = if class & (classes::SGPR | classes::EXEC_LO) != 0 { 2 } else { 1 };
    alignment | no_room_beyond(room) | if class & SIZED == 0 { traits::NOT_BARE } else { 0 }
}

fn no_room_beyond(room: u16) -> u64 {
    (1..=MAX_TUPLE).filter(|count| u16::from(*count) > room).fold(0, |set, count| set | traits::no_room(count))
}
