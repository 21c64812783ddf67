//! `swizzle(MODE, ...)`, the offset of `ds_swizzle_b32`.
//!
//! In the bit-mask mode a lane reads from `(lane & and | or) ^ xor`. `SWAP`, `REVERSE` and `BROADCAST` are cases of it.

use gcnkit_isa::instructions::{NameTable, Part};
use nom::bytes::complete::take_till;
use nom::character::complete::char;
use nom::sequence::delimited;

use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

const LANE_BITS: u32 = 5;
const LANES: u32 = 1 << LANE_BITS;
const EVERY_LANE: u32 = LANES - 1;
const ROTATE_DIRECTION: u32 = 10;
const ROTATE_AMOUNT: u32 = 5;

/// The masks `and`, `or` and `xor`.
type Masks = [u32; 3];

/// What a character of `BITMASK_PERM` sets in each mask.
const LETTERS: [(u8, Masks); 4] = [(b'0', [0, 0, 0]), (b'1', [0, 1, 0]), (b'p', [1, 0, 0]), (b'i', [1, 0, 1])];

impl Reader<'_, '_> {
    pub(super) fn swizzle(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        if !self.eat_call(b"swizzle") {
            return Ok(None);
        }
        let pack = |masks: Masks| parts.iter().zip(masks).fold(0, |whole, (part, mask)| part.with(whole, mask));
        let mode = self.peek_word();
        let base = match mode {
            b"SWAP" | b"REVERSE" | b"BROADCAST" => {
                self.skip(mode);
                0
            }
            _ => self.name(NameTable::SWIZZLE_MODE).ok_or_else(|| self.unknown_name(NameTable::SWIZZLE_MODE))?,
        };
        let value = match mode {
            b"QUAD_PERM" => (0..4).try_fold(0, |lanes, lane| Result::Ok(lanes | self.argument(3)? << (2 * lane)))?,
            b"FFT" => self.argument(EVERY_LANE)?,
            b"ROTATE" => self.argument(1)? << ROTATE_DIRECTION | self.argument(EVERY_LANE)? << ROTATE_AMOUNT,
            b"SWAP" => pack([EVERY_LANE, 0, self.group_size(1, LANES / 2)?]),
            b"REVERSE" => pack([EVERY_LANE, 0, self.group_size(2, LANES)? - 1]),
            b"BROADCAST" => {
                let size = self.group_size(2, LANES)?;
                pack([LANES - size, self.argument(size - 1)?, 0])
            }
            _ => pack(self.letters()?),
        };
        self.expect(b')')?;
        Ok(Some(base | value))
    }

    fn argument(&mut self, max: u32) -> Result<u32> {
        self.expect(b',')?;
        self.up_to(max)
    }

    fn group_size(&mut self, min: u32, max: u32) -> Result<u32> {
        self.expect(b',')?;
        let start = self.rest;
        let size = self.integer(min.into(), max.into())? as u32;
        if size.is_power_of_two() {
            Ok(size)
        } else {
            Err(self.error(start, || "the group size must be a power of two"))
        }
    }

    fn letters(&mut self) -> Result<Masks> {
        self.expect(b',')?;
        let start = self.rest;
        let text = self.attempt(delimited(char('"'), take_till(|byte| byte == b'"'), char('"')));
        let append = |masks: Masks, letter: &u8| {
            let (_, bits) = LETTERS.iter().find(|(known, _)| known == letter)?;
            Some([0, 1, 2].map(|index| masks[index] << 1 | bits[index]))
        };
        let masks =
            text.filter(|text| text.len() == LANE_BITS as usize).and_then(|text| text.iter().try_fold([0; 3], append));
        masks.ok_or_else(|| self.error(start, || "expected five of the letters 0, 1, p and i in quotes"))
    }
}

impl Writer<'_> {
    pub(super) fn swizzle(&mut self, parts: &[Part], value: u32) {
        let mode = self.set.names(NameTable::SWIZZLE_MODE).iter().rfind(|mode| mode.value <= value);
        let (name, rest) = mode.map_or(("", value), |mode| (mode.name.as_str(), value - mode.value));
        let (direction, amount) = (rest >> ROTATE_DIRECTION & 1, rest >> ROTATE_AMOUNT & EVERY_LANE);
        match (name, parts) {
            ("QUAD_PERM", _) if rest < 256 => self.swizzle_call(name, &[0, 2, 4, 6].map(|shift| rest >> shift & 3)),
            ("FFT", _) if rest < LANES => self.swizzle_call(name, &[rest]),
            ("ROTATE", _) if rest == direction << ROTATE_DIRECTION | amount << ROTATE_AMOUNT => {
                self.swizzle_call(name, &[direction, amount])
            }
            ("BITMASK_PERM", [and, or, xor]) => self.swizzle_masks([and, or, xor].map(|part| part.get(value)), value),
            _ => self.decimal(value),
        }
    }

    fn swizzle_masks(&mut self, masks: Masks, value: u32) {
        let letter =
            |bit: u32| LETTERS.iter().find(|(_, bits)| *bits == masks.map(|mask| mask >> bit & 1)).map(|found| found.0);
        match masks {
            [EVERY_LANE, 0, xor] if xor.is_power_of_two() => self.swizzle_call("SWAP", &[xor]),
            [EVERY_LANE, 0, xor] if xor > 0 && (xor + 1).is_power_of_two() => self.swizzle_call("REVERSE", &[xor + 1]),
            [and, or, 0] if and < EVERY_LANE && (LANES - and).is_power_of_two() && or < LANES - and => {
                self.swizzle_call("BROADCAST", &[LANES - and, or]);
            }
            _ if (0..LANE_BITS).all(|bit| letter(bit).is_some()) => self.call("swizzle", |writer| {
                writer.text("BITMASK_PERM,\"");
                writer.out.extend((0..LANE_BITS).rev().filter_map(letter));
                writer.text("\"");
            }),
            _ => self.decimal(value),
        }
    }

    fn swizzle_call(&mut self, mode: &str, arguments: &[u32]) {
        self.call("swizzle", |writer| {
            writer.text(mode);
            for argument in arguments {
                writer.text(",");
                writer.decimal(*argument);
            }
        });
    }
}
