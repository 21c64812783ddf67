//! Lowers a shape in an encoding to a layout.

mod image;
mod layout;
mod modifier;
mod operand;
mod overlap;
mod probes;
mod rule;
mod size;
mod syntax;

use std::rc::Rc;

use foldhash::HashMap;

use super::arrays::Arrays;
use super::clrx::Change;
use super::inherit::{Row, Set};
use super::model::{self, Field};
use super::schema::Encoding;
use super::tags::{self, Tags};
use super::{Tables, bits};
use crate::Error;

/// The feature of sets in which code 254 is a 64-bit literal.
pub const LITERAL64: &str = "literal64";
/// The feature of sets in which a tuple of VGPRs starts at an even register.
const ALIGNED_TUPLES: &str = "aligned_tuples";
/// The feature of sets that have both wave sizes.
const HAS_WAVE32: &str = "has_wave32";

/// The feature of sets in which `lit()` gives a 64-bit operand the 64-bit literal.
pub const WIDE_LIT: &str = "wide_lit";
/// The feature of sets in which a tuple of SGPRs can continue into VCC.
pub const TUPLES_REACH_VCC: &str = "tuples_reach_vcc";
/// The tag of a shape that sources may use, although listings show its words as another instruction.
pub const INPUT_ONLY: &str = "input_only";

/// The tags that mean something to the generator itself.
pub const TAGS: &[&str] = &[
    LITERAL64,
    ALIGNED_TUPLES,
    HAS_WAVE32,
    WIDE_LIT,
    TUPLES_REACH_VCC,
    INPUT_ONLY,
    image::OFFSET,
    image::BIAS,
    image::COMPARE,
    image::GRADIENTS,
    image::HALF_GRADIENTS,
    image::LEVEL,
    image::NO_COORDINATES,
    image::GATHER,
    image::UNPACKED_D16,
    image::PARTIAL_LIST,
];

/// One form of a row, less its opcode.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub encoding: &'a str,
    pub shape_tags: &'a str,
    pub opcode_offset: u16,
    pub layout: u16,
    pub modes: u8,
    pub suffix: u8,
    pub input_only: bool,
}

pub struct Lowering<'t, 'a> {
    tables: &'t Tables<'a>,
    set: &'t Set<'a>,
    encodings: Vec<(&'a str, Encoding<'a>)>,
    /// For each encoding, those of the set's dialect that concern it.
    changes: Vec<Vec<&'t Change<'a>>>,
    /// By table and shape.
    done: HashMap<(&'a str, &'a str), Rc<[Variant<'a>]>>,
}

impl<'t, 'a> Lowering<'t, 'a> {
    pub fn new(tables: &'t Tables<'a>, set: &'t Set<'a>) -> Result<Self, Error> {
        let names = set.hardware.encodings.keys();
        let mut encodings =
            names.map(|name| Ok((*name, set.encoding(tables.files, name)?))).collect::<Result<Vec<_>, _>>()?;
        // The assembler takes the first form that fits, which must be the shortest.
        encodings.sort_by_key(|(_, encoding)| encoding.words);
        let changes = set.changes.iter().map(|&index| &tables.clrx_changes[index]);
        let changes_of = |name| changes.clone().filter(|change| change.suits_encoding(name)).collect();
        let changes = encodings.iter().map(|(name, _)| changes_of(name)).collect();
        Ok(Self { tables, set, encodings, changes, done: HashMap::default() })
    }

    /// The forms of a row, in the order in which the assembler tries them.
    pub fn variants(
        &mut self,
        row: &Row<'a>,
        arrays: &mut Arrays,
    ) -> Result<impl Iterator<Item = Variant<'a>> + use<'a>, Error> {
        let key = (row.table, row.shape);
        if !self.done.contains_key(&key) {
            let variants = self.lower(row, arrays)?;
            self.done.insert(key, variants.into());
        }
        let variants = Rc::clone(&self.done[&key]);
        Ok((0..variants.len()).map(move |index| variants[index]))
    }

    fn lower(&self, row: &Row<'a>, arrays: &mut Arrays) -> Result<Vec<Variant<'a>>, Error> {
        let common = || self.tables.find(&self.tables.shapes, row.shape, "shape");
        let shape = self.set.shapes.get(row.shape).map_or_else(common, Ok)?;
        let mut variants: Vec<Variant> = Vec::new();
        for ((name, encoding), changes) in self.encodings.iter().zip(&self.changes) {
            let Some(&opcode_offset) = encoding.tables.as_ref().and_then(|tables| tables.get(row.table)) else {
                continue;
            };
            for &(operands, shape_tags) in shape {
                for (wave32, true16, modes) in self.modes(encoding) {
                    let Some(tags) = self.tags(encoding, shape_tags, wave32, true16) else { continue };
                    let changes: Vec<_> =
                        changes.iter().copied().filter(|change| change.suits_form(&tags, operands)).collect();
                    let input_only = tags.has(INPUT_ONLY) || changes.iter().any(|change| change.input_only);
                    let mut draft = Draft { tables: self.tables, set: self.set, name, encoding, changes, tags, arrays };
                    let Some((layout, suffix)) = draft.layout(operands)? else { continue };
                    match variants.iter_mut().find(|known| known.layout == layout) {
                        Some(known) => known.modes |= modes,
                        None => variants.push(Variant {
                            encoding: name,
                            shape_tags,
                            opcode_offset,
                            layout,
                            modes,
                            suffix,
                            input_only,
                        }),
                    }
                }
            }
        }
        if variants.is_empty() {
            let message = format!("no encoding of table {} in {} suits {}", row.table, self.set.name, row.shape);
            return Err(self.tables.files.error(row.shape, message));
        }
        Ok(variants)
    }

    /// Each wave size and register syntax that can make a difference, with the modes in which its forms exist.
    fn modes(&self, encoding: &Encoding) -> Vec<(bool, bool, u8)> {
        let with_halves = |wave32| model::mode(wave32, true);
        // Whole registers are understood under true16 too, so their forms exist either way.
        let any_syntax = |wave32| with_halves(wave32) | model::mode(wave32, false);
        let has_halves = encoding.slots.values().any(|slot| slot.high.is_some());
        let mut modes = Vec::new();
        if self.set.features.contains(&HAS_WAVE32) {
            for wave32 in [true, false] {
                modes.extend(has_halves.then_some((wave32, true, with_halves(wave32))));
                modes.push((wave32, false, any_syntax(wave32)));
            }
        } else {
            modes.extend(has_halves.then_some((false, true, with_halves(true) | with_halves(false))));
            modes.push((false, false, any_syntax(true) | any_syntax(false)));
        }
        modes
    }

    /// The tags of one alternative of a shape in an encoding, if the two suit each other.
    fn tags(&self, encoding: &Encoding<'a>, shape_tags: &'a str, wave32: bool, true16: bool) -> Option<Tags<'a>> {
        let mut tags = Tags::of(shape_tags);
        tags.add(self.set.features.iter().copied());
        tags.add(encoding.gives.unwrap_or_default().split_whitespace());
        tags.add(wave32.then_some(tags::WAVE32).into_iter().chain(true16.then_some(tags::TRUE16)));
        let mut conditions = shape_tags.split_whitespace().filter_map(|word| word.strip_prefix(tags::CONDITION));
        let suits =
            conditions.all(|condition| tags.satisfy(condition)) && tags.satisfy(encoding.when.unwrap_or_default());
        suits.then_some(tags)
    }
}

/// One layout in the making.
struct Draft<'d, 'a> {
    tables: &'d Tables<'a>,
    set: &'d Set<'a>,
    name: &'a str,
    encoding: &'d Encoding<'a>,
    /// A later one overrides an earlier one.
    changes: Vec<&'d Change<'a>>,
    tags: Tags<'a>,
    arrays: &'d mut Arrays,
}

impl<'a> Draft<'_, 'a> {
    fn field(&self, text: &str) -> Result<Field, Error> {
        bits::field(self.tables.files, text)
    }

    fn needed<T>(&self, value: Option<T>, what: &str) -> Result<T, Error> {
        value.ok_or_else(|| self.tables.files.error(self.name, format!("{} has no {what}", self.name)))
    }
}
