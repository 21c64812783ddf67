//! Kernel settings, from the files in `tables/kernel`: [`RSRC1`], [`RSRC2`], [`RSRC3`], the 64-byte [`DESCRIPTOR`]
//! and the 256-byte [`HEADER`].
//!
//! A file gives its `size` in bytes, the other files that are `parts` of it with their offsets, and its `settings`:
//!
//! | Column | Meaning |
//! | --- | --- |
//! | `name` | Becomes a variant of [`Field`]. Rows for different GPUs may share one. |
//! | `bits`, `byte` | The first bit, counted from the start of `byte`, and the number of bits. |
//! | `bytes` | The first byte and the number of bytes. |
//! | `whole` | It covers smaller settings. Any other overlap is an error. |
//! | `signed`, `max` | Its range, where that is not all that the bits hold. |
//! | `on`, `not` | Rows of `gpus.ron`. It exists on the GPUs that derive from one of `on` and from none of `not`. |
//! | `user_sgprs` | How many user SGPRs it takes, for each unit of its value. |
//! | `amdhsa`, `amdhsa_default` | Its directive in `.amdhsa_kernel`, less `.amdhsa_`, and its value there. |
//! | `header`, `header_default` | Its keys in `.amd_kernel_code_t`, and its value there. |
//! | `default_since` | Before this version of the code object, its default is 0. |
//! | `clrx` | Its directives in CLRX's `.config`. A setting of one bit takes no operand there. |
//! | `doubles_from` | CLRX writes the quantity, which is this for a value of 0 and doubles with each step. |
//!
//! Each file also becomes a type with a getter and a setter for each of its fields and parts, such as [`Descriptor`].
//! The accessors of a bit field take the GPU.
//!
//! ```
//! use gcnkit_isa::gpus::Gpu;
//! use gcnkit_isa::kernel::{Descriptor, Rsrc2};
//!
//! let gpu = Gpu::named("gfx90a").unwrap();
//! let mut rsrc2 = Rsrc2::from(0x80);
//! rsrc2.set_user_sgpr_count(gpu, 6);
//! assert_eq!((u32::from(rsrc2), rsrc2.workgroup_id_x(gpu)), (0x8c, true));
//!
//! let mut descriptor = Descriptor([0; Descriptor::SIZE]);
//! descriptor.set_rsrc2(rsrc2);
//! descriptor.set_entry_offset(-256);
//! assert_eq!((descriptor.0[52], descriptor.0[17], descriptor.entry_offset()), (0x8c, 0xff, -256));
//! ```

use crate::gpus::Gpu;

include!(concat!(env!("OUT_DIR"), "/kernel.rs"));

/// A register or record of kernel settings, as little-endian bytes.
#[derive(Debug)]
pub struct Layout {
    pub size: usize,
    settings: &'static [Setting],
    /// For each field, how many settings come ahead of its first.
    starts: [u8; Field::COUNT],
}

#[derive(Debug)]
pub struct Setting {
    pub field: Field,
    /// In bits from the start of the layout.
    pub position: u16,
    /// Zero for a setting that only serves to work out others.
    pub width: u8,
    pub max: u64,
    gpus: u128,
    pub whole: bool,
    pub signed: bool,
    pub user_sgprs: u8,
    pub amdhsa_default: u8,
    pub header_default: i16,
    pub default_since: u8,
    pub doubles_from: u8,
    name: PooledString,
    amdhsa: PooledString,
    header: PooledString,
    clrx: PooledString,
}

/// One bit for each setting of a layout.
type SettingSet = u128;

impl Field {
    /// Looks up the `name` of a row.
    pub fn named(name: &[u8]) -> Option<Self> {
        FIELDS.get(name).copied()
    }
}

impl Layout {
    const fn new(size: usize, settings: &'static [Setting]) -> Self {
        assert!(settings.len() <= SettingSet::BITS as usize);
        let mut starts = [settings.len() as u8; Field::COUNT];
        let mut index = settings.len();
        while index > 0 {
            index -= 1;
            starts[settings[index].field as usize] = index as u8;
        }
        Self { size, settings, starts }
    }

    /// The settings in `set`, in order.
    #[inline]
    fn select(&self, set: Option<&SettingSet>) -> impl Iterator<Item = &'static Setting> + use<> {
        let (settings, mut remaining) = (self.settings, set.copied().unwrap_or(0));
        std::iter::from_fn(move || {
            let setting = settings.get(remaining.trailing_zeros() as usize)?;
            remaining &= remaining - 1;
            Some(setting)
        })
    }

    /// The settings of every GPU.
    pub fn all(&self) -> &'static [Setting] {
        self.settings
    }

    pub fn settings(&self, gpu: &'static Gpu) -> impl Iterator<Item = &'static Setting> + Clone + use<> {
        self.settings.iter().filter(|setting| setting.exists_on(gpu))
    }

    /// A field's first setting, whichever GPUs have it.
    pub fn first(&self, field: Field) -> Option<&'static Setting> {
        self.settings.get(usize::from(self.starts[field as usize]))
    }

    pub fn setting(&self, gpu: &Gpu, field: Field) -> Option<&'static Setting> {
        let candidates = &self.settings[self.starts[field as usize].into()..];
        candidates.iter().find(|setting| setting.field == field && setting.exists_on(gpu))
    }

    /// The value of a field, which is 0 on a GPU that lacks it.
    pub fn get(&self, gpu: &Gpu, bytes: &[u8], field: Field) -> u64 {
        self.setting(gpu, field).map_or(0, |setting| setting.get(bytes))
    }

    /// Stores the low bits of `value`, if the GPU has the field.
    pub fn set(&self, gpu: &Gpu, bytes: &mut [u8], field: Field, value: u64) {
        if let Some(setting) = self.setting(gpu, field) {
            setting.set(bytes, value);
        }
    }

    /// How many user SGPRs the enabled settings take.
    pub fn implied_user_sgprs(&self, gpu: &'static Gpu, bytes: &[u8]) -> u64 {
        let takers = self.settings(gpu).filter(|setting| setting.user_sgprs > 0);
        takers.map(|setting| u64::from(setting.user_sgprs) * setting.get(bytes)).sum()
    }
}

impl Setting {
    /// The settings of [`DESCRIPTOR`], on any GPU, whose directive is `.amdhsa_` and `name`.
    #[inline]
    pub fn find_by_amdhsa_name(name: &[u8]) -> impl Iterator<Item = &'static Self> + use<> {
        DESCRIPTOR.select(AMDHSA_NAMES.get(name))
    }

    /// The settings of [`HEADER`], on any GPU, that have `key` in `.amd_kernel_code_t`.
    #[inline]
    pub fn find_by_header_key(key: &[u8]) -> impl Iterator<Item = &'static Self> + use<> {
        HEADER.select(HEADER_KEYS.get(key))
    }

    /// The settings of [`HEADER`], on any GPU, that have `directive` in CLRX's dialect, with that directive.
    pub fn find_by_clrx_directive(directive: &str) -> impl Iterator<Item = (&'static str, &'static Self)> + use<> {
        let (name, set) = CLRX_DIRECTIVES.get_entry(directive.as_bytes()).unzip();
        let name = name.map_or("", |name| name.as_str());
        HEADER.select(set).map(move |setting| (name, setting))
    }

    pub fn name(&self) -> &'static str {
        self.name.as_str()
    }

    /// What follows `.amdhsa_` in its directive.
    pub fn amdhsa_name(&self) -> Option<&'static str> {
        Some(self.amdhsa.as_str()).filter(|name| !name.is_empty())
    }

    /// Its keys in `.amd_kernel_code_t`, the usual one first.
    pub fn header_keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.header.as_str().split_ascii_whitespace()
    }

    /// Its directives in CLRX's dialect, the usual one first.
    pub fn clrx_directives(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.clrx.as_str().split_ascii_whitespace()
    }

    pub fn has_header_key(&self) -> bool {
        self.header.0 != self.header.1
    }

    pub fn has_clrx_directive(&self) -> bool {
        self.clrx.0 != self.clrx.1
    }

    #[inline]
    pub fn exists_on(&self, gpu: &Gpu) -> bool {
        gpu.is_among(self.gpus)
    }

    /// Whether the setting can hold the value. One of 64 bits holds any.
    pub fn holds(&self, value: i64) -> bool {
        value as u64 <= self.max || self.signed && value < 0 && !value as u64 <= self.max >> 1
    }

    fn mask(&self) -> u64 {
        u64::MAX.checked_shr(64 - u32::from(self.width)).unwrap_or(0)
    }

    /// The eight bytes from the setting's first, with zeros for those past the end.
    #[inline]
    fn window(&self, bytes: &[u8]) -> u64 {
        let rest = bytes.get(usize::from(self.position / 8)..).unwrap_or_default();
        let short = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        rest.first_chunk().map_or_else(short, |&window| u64::from_le_bytes(window))
    }

    #[inline]
    pub fn get(&self, bytes: &[u8]) -> u64 {
        self.window(bytes) >> (self.position % 8) & self.mask()
    }

    /// The value as a person writes it: negative if the setting is signed and its top bit is set.
    pub fn number(&self, bytes: &[u8]) -> i64 {
        let spare = if self.signed { 64 - self.width } else { 0 };
        (self.get(bytes) << spare) as i64 >> spare
    }

    /// Stores the low bits of `value`.
    pub fn set(&self, bytes: &mut [u8], value: u64) {
        let shift = self.position % 8;
        let word = self.window(bytes) & !(self.mask() << shift) | (value & self.mask()) << shift;
        let rest = bytes.get_mut(usize::from(self.position / 8)..).unwrap_or_default();
        match rest.first_chunk_mut() {
            Some(window) => *window = word.to_le_bytes(),
            None => rest.copy_from_slice(&word.to_le_bytes()[..rest.len()]),
        }
    }
}
