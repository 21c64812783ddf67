//! The values of a kernel's settings.

use gcnkit_isa::kernel::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Field(Field),
    /// Axes with a workgroup ID. The next three bits are those with a work-item ID, and then [`SEPARATE_AXES`].
    Axes,
    Sgprs,
    Vgprs,
    SharedVgprs,
    /// Bits that are added to PGM_RSRC1, 2 or 3.
    Rsrc(u8),
}

/// The source gave the work-item IDs apart from the workgroup IDs.
pub const SEPARATE_AXES: u64 = 1 << 6;

impl Key {
    const COUNT: usize = Self::Rsrc(3).index() + 1;

    const fn index(self) -> usize {
        match self {
            Self::Field(field) => field as usize,
            Self::Axes => Field::COUNT,
            Self::Sgprs => Field::COUNT + 1,
            Self::Vgprs => Field::COUNT + 2,
            Self::SharedVgprs => Field::COUNT + 3,
            Self::Rsrc(number) => Field::COUNT + 3 + number as usize,
        }
    }
}

/// The position of a key that has no entry.
const UNSTATED: u8 = u8::MAX;
const _: () = assert!(Key::COUNT <= UNSTATED as usize);

/// What a source states. A field has the value of its bits.
#[derive(Clone, Debug)]
pub struct Settings {
    entries: Vec<(Key, u64)>,
    /// Where each key is among the entries.
    positions: [u8; Key::COUNT],
    /// Offsets and values of bytes of the header, whatever the other settings make of them.
    pub bytes: Vec<(u8, u8)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: [UNSTATED; Key::COUNT], bytes: Vec::new() }
    }
}

impl FromIterator<(Key, u64)> for Settings {
    fn from_iter<T: IntoIterator<Item = (Key, u64)>>(entries: T) -> Self {
        Self::default().or(entries)
    }
}

impl Settings {
    pub fn entries(&self) -> impl Iterator<Item = (Key, u64)> {
        self.entries.iter().copied()
    }

    pub fn get(&self, key: Key) -> Option<u64> {
        self.entries.get(usize::from(self.positions[key.index()])).map(|entry| entry.1)
    }

    /// The value of a field of up to 32 bits, which is 0 if it is not stated.
    pub fn field(&self, field: Field) -> u32 {
        self.get(Key::Field(field)).unwrap_or(0) as u32
    }

    /// The value of a key, which is `default` from now on if it had none.
    #[inline]
    fn entry(&mut self, key: Key, default: u64) -> &mut u64 {
        let position = &mut self.positions[key.index()];
        if *position == UNSTATED {
            *position = self.entries.len() as u8;
            self.entries.push((key, default));
        }
        &mut self.entries[usize::from(*position)].1
    }

    pub fn set(&mut self, key: Key, value: u64) {
        *self.entry(key, value) = value;
    }

    pub fn set_field(&mut self, field: Field, value: impl Into<u64>) {
        self.set(Key::Field(field), value.into());
    }

    /// Sets the keys that are not stated.
    pub fn or(mut self, defaults: impl IntoIterator<Item = (Key, u64)>) -> Self {
        let defaults = defaults.into_iter();
        self.entries.reserve(defaults.size_hint().0);
        for (key, value) in defaults {
            self.entry(key, value);
        }
        self
    }

    pub fn or_fields(self, defaults: &[(Field, u64)]) -> Self {
        self.or(defaults.iter().map(|&(field, value)| (Key::Field(field), value)))
    }

    /// The settings without the entries that `is_dropped` names.
    pub fn without(&self, is_dropped: impl Fn(Key, u64) -> bool) -> Self {
        Self { bytes: self.bytes.clone(), ..self.entries().filter(|&(key, value)| !is_dropped(key, value)).collect() }
    }
}
