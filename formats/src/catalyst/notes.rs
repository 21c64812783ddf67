//! CAL notes, which tell the driver how to start a kernel.

use super::Encoding;
use crate::driver::{View, put_words, words_of};

pub const PROGRAM_INFO: u32 = 1;
pub const INPUTS: u32 = 2;
pub const OUTPUTS: u32 = 3;
pub const CONDITIONAL_OUTPUT: u32 = 4;
pub const FLOAT_CONSTANTS: u32 = 5;
pub const INTEGER_CONSTANTS: u32 = 6;
pub const BOOLEAN_CONSTANTS: u32 = 7;
pub const EARLY_EXIT: u32 = 8;
pub const GLOBAL_BUFFERS: u32 = 9;
pub const CONSTANT_BUFFERS: u32 = 10;
pub const INPUT_SAMPLERS: u32 = 11;
pub const PERSISTENT_BUFFERS: u32 = 12;
pub const SCRATCH_BUFFERS: u32 = 13;
pub const SUB_CONSTANT_BUFFERS: u32 = 14;
pub const UAV_MAILBOX_SIZE: u32 = 15;
pub const UAVS: u32 = 16;
pub const UAV_MASK: u32 = 17;

/// The keys of the program info note, which is a list of keys and values.
pub mod key {
    /// Four keys for each element follow it.
    pub const USER_DATA_COUNT: u32 = 0x8000_1000;
    pub const VGPRS: u32 = 0x8000_1041;
    pub const SGPRS: u32 = 0x8000_1042;
    pub const FLOAT_MODE: u32 = 0x8000_1043;
    pub const IEEE_MODE: u32 = 0x8000_1044;
    pub const SCRATCH_WORDS: u32 = 0x8000_1045;
    pub const MAX_SGPRS: u32 = 0x8000_1863;
    pub const MAX_VGPRS: u32 = 0x8000_1864;
    pub const PGM_RSRC2: u32 = 0x2e13;
    /// The first of three.
    pub const WORKGROUP_SIZE: u32 = 0x8000_001c;
    pub const ORDERED_APPEND: u32 = 0x8000_1841;
    /// Repeats the first word of the mask.
    pub const FIRST_UAVS: u32 = 0x8000_001f;
    /// The first of 32 words with a bit for each UAV in use.
    pub const UAV_MASK: u32 = 0x8000_1843;
    pub const WAVES_PER_SIMD: u32 = 0x8000_000a;
    pub const WAVE_SIZE: u32 = 0x8000_0078;
    pub const MAX_LDS: u32 = 0x8000_0081;
    pub const LDS: u32 = 0x8000_0082;
}

impl Encoding {
    /// The type and contents of each note.
    pub fn notes(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let mut rest = View::new(&self.notes);
        std::iter::from_fn(move || {
            let note = if rest.bytes.is_empty() { None } else { rest.note(1).ok() };
            note.map(|note| (note.kind, note.data.bytes))
        })
    }

    pub fn add_note(&mut self, kind: u32, data: &[u8]) {
        self.start_note(kind, data.len());
        self.notes.extend(data);
    }

    pub(super) fn add_words(&mut self, kind: u32, words: &[u32]) {
        self.start_note(kind, size_of_val(words));
        put_words(&mut self.notes, words);
    }

    fn start_note(&mut self, kind: u32, size: usize) {
        put_words(&mut self.notes, &[8, size as u32, kind]);
        self.notes.extend(b"ATI CAL\0");
    }

    pub fn last_notes(&self) -> LastNotes<'_> {
        let mut last = LastNotes::default();
        for (kind, data) in self.notes() {
            if let Some(slot) = last.0.get_mut(kind as usize) {
                *slot = data;
            }
        }
        last
    }

    /// Raises the value of a key in the program info, if it is lower.
    pub fn raise_program_info(&mut self, key: u32, least: u32) {
        let mut raised = Self::default();
        for (kind, data) in self.notes() {
            let mut data = data.to_vec();
            for [found, value] in data.as_chunks_mut().0.as_chunks_mut().0 {
                if kind == PROGRAM_INFO && u32::from_le_bytes(*found) == key {
                    *value = u32::from_le_bytes(*value).max(least).to_le_bytes();
                }
            }
            raised.add_note(kind, &data);
        }
        self.notes = raised.notes;
    }
}

/// The contents of the last note of each known type.
#[derive(Default)]
pub struct LastNotes<'a>([&'a [u8]; UAV_MASK as usize + 1]);

impl LastNotes<'_> {
    pub(super) fn first_word(&self, kind: u32) -> u32 {
        words_of(self.0[kind as usize]).next().unwrap_or(0)
    }

    /// The words of a note, two at a time.
    pub(super) fn pairs(&self, kind: u32) -> impl DoubleEndedIterator<Item = (u32, u32)> {
        let pairs = self.0[kind as usize].as_chunks().0.as_chunks().0.iter();
        pairs.map(|&[first, second]| (u32::from_le_bytes(first), u32::from_le_bytes(second)))
    }

    pub fn program_info(&self, key: u32) -> Option<u32> {
        self.pairs(PROGRAM_INFO).rfind(|&(found, _)| found == key).map(|(_, value)| value)
    }
}
