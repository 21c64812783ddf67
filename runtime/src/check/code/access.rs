//! The registers that an instruction reads or writes, all in one space of numbers.

use gcnkit_isa::hazards::{OPERANDS, Uses, files};
use gcnkit_isa::instructions::{InstructionSet, codes};

use crate::instruction::{Half, Register, RegisterFile};

/// Where each file starts. Scalar registers come first, and their numbers are their codes.
const SETTINGS: u16 = codes::VECTOR;
const AGPRS: u16 = 512;
const VGPRS: u16 = 1024;

/// The registers that have a file of their own in the tables.
const NAMED: [(&str, u16, u16); 6] = [
    ("vcc", 2, files::VCC),
    ("exec", 2, files::EXEC),
    ("m0", 1, files::M0),
    ("src_vccz", 1, files::ZERO_FLAG),
    ("src_execz", 1, files::ZERO_FLAG),
    ("src_lds_direct", 1, files::LDS_DIRECT),
];

/// An operand's place in [`OPERANDS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u8);

impl Slot {
    pub fn named(name: &str) -> Self {
        Self(OPERANDS.iter().position(|known| *known == name).map_or(u32::BITS as u8 - 1, |index| index as u8))
    }

    #[inline]
    pub fn is_in(self, operands: u32) -> bool {
        operands >> self.0 & 1 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// In halves of a register.
    start: u16,
    end: u16,
    /// One of [`files`].
    pub file: u16,
    pub slot: Slot,
    pub written: bool,
}

impl Access {
    #[inline]
    fn new(first: u16, count: u16, file: u16, slot: Slot) -> Self {
        Self { start: 2 * first, end: 2 * (first + count), file, slot, written: false }
    }

    pub fn setting(id: u32) -> Self {
        Self::new(SETTINGS + id as u16, 1, files::SETTING, Slot::named(""))
    }

    #[inline]
    pub fn writing(self, written: bool) -> Self {
        Self { written, ..self }
    }

    #[inline]
    pub fn half(self, half: Option<Half>) -> Self {
        match half {
            Some(Half::Low) => Self { end: self.start + 1, ..self },
            Some(Half::High) => Self { start: self.start + 1, ..self },
            None => self,
        }
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Its start and its end as one number, by which accesses can be sorted.
    #[inline]
    pub fn extent(self) -> u32 {
        u32::from(self.start) << u16::BITS | u32::from(self.end)
    }

    #[inline]
    pub fn coincides(self, other: Self) -> bool {
        self.extent() == other.extent()
    }

    #[inline]
    pub fn is_among(self, uses: Uses) -> bool {
        self.file & if self.written { uses.writes } else { uses.reads } != 0 && self.slot.is_in(uses.operands)
    }

    /// The number of its first register within its file, and of the one after its last.
    #[inline]
    pub fn numbers(self) -> (u16, u16) {
        let base = match self.file {
            files::VGPR => VGPRS,
            files::AGPR => AGPRS,
            _ => 0,
        };
        (self.start / 2 - base, self.end.div_ceil(2) - base)
    }

    /// One bit for each of its scalar registers.
    #[inline]
    pub fn scalar_set(self) -> u128 {
        let from = |number: u16| u128::MAX.checked_shl(number.into()).unwrap_or(0);
        from(self.start / 2) & !from(self.end / 2)
    }

    /// The name of the registers that it has in common with another.
    pub fn name_shared_with(self, other: Self, set: &InstructionSet) -> String {
        let (first, end) = Self { start: self.start.max(other.start), end: self.end.min(other.end), ..self }.numbers();
        let count = end - first;
        let (prefix, first) = match (self.file, Register { code: first, count: 1, half: None }.file(set)) {
            (files::VGPR, _) => ("v", first),
            (files::AGPR, _) => ("a", first),
            (files::SETTING, _) => return "the hardware register".to_owned(),
            (_, (RegisterFile::Sgpr, first)) => ("s", first),
            (_, (RegisterFile::TrapTemporary, first)) => ("ttmp", first),
            _ => {
                let mut named = set.named_registers().iter();
                let named = named.find(|named| named.code == first && named.sizes >> count & 1 != 0);
                return named.map_or("a register", |named| named.name.as_str()).to_owned();
            }
        };
        if count == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{}]", first + count - 1) }
    }
}

/// The file of each scalar code of an instruction set.
pub struct Files([u16; codes::VECTOR as usize]);

impl Files {
    pub fn of(set: &InstructionSet) -> Self {
        let mut by_code = [files::SGPR; codes::VECTOR as usize];
        for (name, count, file) in NAMED {
            let mut registers = set.named_registers().iter();
            if let Some(named) = registers.find(|named| named.sizes != 0 && named.name.as_str() == name) {
                by_code[named.code.into()..][..count.into()].fill(file);
            }
        }
        Self(by_code)
    }

    /// Reading a register, whose number has `bank` above it if it is a VGPR. `null` and SCC have no rules.
    #[inline]
    pub fn access(&self, register: Register, slot: Slot, bank: u16) -> Option<Access> {
        let (number, count) = (register.code % codes::VECTOR, register.count.into());
        let access = match register.code {
            codes::ACCUMULATOR.. => Access::new(AGPRS + number, count, files::AGPR, slot),
            codes::VECTOR.. => Access::new(VGPRS + bank * codes::VECTOR + number, count, files::VGPR, slot),
            code if count == 0 && self.0[usize::from(code)] == files::SGPR => return None,
            code => Access::new(code, count.max(1), self.0[usize::from(code)], slot),
        };
        Some(access.half(register.half))
    }
}
