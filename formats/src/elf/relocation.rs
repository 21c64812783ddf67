//! AMDGPU's relocations and the fields that they fill.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the section.
    pub offset: u64,
    pub kind: RelocationKind,
    /// Without a symbol, the addend is the whole value.
    pub symbol: Option<usize>,
    pub addend: i64,
}

/// `R_AMDGPU_*`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    None = 0,
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
    Rel16 = 14,
}

impl RelocationKind {
    const NAMED: [(Self, &str); 14] = [
        (Self::None, "R_AMDGPU_NONE"),
        (Self::Abs32Lo, "R_AMDGPU_ABS32_LO"),
        (Self::Abs32Hi, "R_AMDGPU_ABS32_HI"),
        (Self::Abs64, "R_AMDGPU_ABS64"),
        (Self::Rel32, "R_AMDGPU_REL32"),
        (Self::Rel64, "R_AMDGPU_REL64"),
        (Self::Abs32, "R_AMDGPU_ABS32"),
        (Self::GotPcRel, "R_AMDGPU_GOTPCREL"),
        (Self::GotPcRel32Lo, "R_AMDGPU_GOTPCREL32_LO"),
        (Self::GotPcRel32Hi, "R_AMDGPU_GOTPCREL32_HI"),
        (Self::Rel32Lo, "R_AMDGPU_REL32_LO"),
        (Self::Rel32Hi, "R_AMDGPU_REL32_HI"),
        (Self::Relative64, "R_AMDGPU_RELATIVE64"),
        (Self::Rel16, "R_AMDGPU_REL16"),
    ];

    pub fn from_number(number: u32) -> Option<Self> {
        Self::NAMED.iter().map(|&(kind, _)| kind).find(|&kind| kind as u32 == number)
    }

    pub fn from_name(name: &[u8]) -> Option<Self> {
        Self::NAMED.iter().find(|(_, known)| known.as_bytes() == name).map(|&(kind, _)| kind)
    }

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|&&(kind, _)| kind == self).map_or("", |&(_, name)| name)
    }

    /// The size of the field in bytes.
    pub fn width(self) -> usize {
        match self {
            Self::None => 0,
            Self::Rel16 => 2,
            Self::Abs64 | Self::Rel64 | Self::Relative64 => 8,
            _ => 4,
        }
    }

    /// The value counts from the field's own address.
    pub fn is_pc_relative(self) -> bool {
        self.uses_got() || matches!(self, Self::Rel32 | Self::Rel64 | Self::Rel32Lo | Self::Rel32Hi | Self::Rel16)
    }

    /// The value leads to the symbol's slot in the global offset table.
    pub fn uses_got(self) -> bool {
        matches!(self, Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi)
    }

    /// The field holds the upper half of the value.
    pub fn is_high_half(self) -> bool {
        matches!(self, Self::Abs32Hi | Self::Rel32Hi | Self::GotPcRel32Hi)
    }
}

impl Relocation {
    /// The bytes that the relocation fills, if they lie within its section.
    pub fn field(&self) -> std::ops::Range<usize> {
        let start = usize::try_from(self.offset).unwrap_or(usize::MAX);
        start..start.saturating_add(self.kind.width())
    }

    /// What the field holds in a REL section. That of a branch counts words from the branch's end.
    pub fn get_implicit_addend(&self) -> i64 {
        if self.kind == RelocationKind::Rel16 { self.addend.wrapping_sub(4) / 4 } else { self.addend }
    }

    /// The inverse of [`Self::get_implicit_addend`].
    pub fn set_implicit_addend(&mut self, stored: i64) {
        self.addend = if self.kind == RelocationKind::Rel16 { stored.wrapping_mul(4).wrapping_add(4) } else { stored };
    }

    /// Whether the relocation gives the same value with only the part of its addend that the field can hold.
    pub fn fits_implicit_addend(&self) -> bool {
        use RelocationKind::*;
        match self.kind {
            Rel16 => self.addend % 4 == 0 && i16::try_from(self.get_implicit_addend()).is_ok(),
            Abs32Hi | Rel32Hi | GotPcRel32Hi | Rel32 | GotPcRel => i32::try_from(self.addend).is_ok(),
            Abs32 => i32::try_from(self.addend).is_ok() || u32::try_from(self.addend).is_ok(),
            None | Abs32Lo | Rel32Lo | GotPcRel32Lo | Abs64 | Rel64 | Relative64 => true,
        }
    }

    /// The signed number in the field.
    pub fn load(&self, section: &[u8]) -> Option<i64> {
        let field = section.get(self.field())?;
        let mut bytes = [if field.last().is_some_and(|byte| byte & 0x80 != 0) { 0xff } else { 0 }; 8];
        bytes[..field.len()].copy_from_slice(field);
        Some(i64::from_le_bytes(bytes))
    }

    /// Puts the low bytes of `value` into the field.
    pub fn store(&self, section: &mut [u8], value: i64) -> Option<()> {
        let field = section.get_mut(self.field())?;
        field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
        Some(())
    }
}
