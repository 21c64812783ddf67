//! The directives that set a kernel's registers and its HSA header, for every container and in both directions.
//!
//! Those that set one field as it is are named in the kernel tables. The others are rows here.

use std::slice;
use std::sync::OnceLock;

use gcnkit_isa::gpus::{ClrxDevice, ClrxLimits};
use gcnkit_isa::kernel::{self, Field, HEADER};

use super::{Depth, Input, Key, Listing, SEPARATE_AXES, Settings, device};
use crate::assembler::Result;
use crate::syntax::{SyntaxError, put_hex, put_integer};

/// Which containers have a directive. Each has those of the levels up to its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Catalyst,
    /// The rest of PGM_RSRC1.
    Rsrc,
    UserSgprs,
    Header,
    Rocm,
}

#[derive(Clone, Copy)]
enum Form {
    Flag(Field),
    Number(Key),
    /// The field is 0 for this quantity, and one more for each doubling.
    Doubling(Field, u64),
    Numbers(&'static [Field]),
    /// Written as the first and last register, stored as the first and a count.
    Range([Field; 2]),
    /// One field for each axis.
    Flags([Field; 3]),
    Axes,
    Byte,
}

#[derive(Clone, Copy)]
pub struct Directive {
    pub name: &'static str,
    pub level: Level,
    form: Form,
}

const fn row(name: &'static str, level: Level, form: Form) -> Directive {
    Directive { name, level, form }
}

const fn field(field: Field) -> Form {
    Form::Number(Key::Field(field))
}

const MACHINE: [Field; 4] = [Field::MachineKind, Field::MachineMajor, Field::MachineMinor, Field::MachineStepping];
const GRID: [Field; 3] = [Field::GridWorkgroupCountX, Field::GridWorkgroupCountY, Field::GridWorkgroupCountZ];

const ROWS: [Directive; 17] = [
    row(".dims", Level::Catalyst, Form::Axes),
    row(".sgprsnum", Level::Catalyst, Form::Number(Key::Sgprs)),
    row(".vgprsnum", Level::Catalyst, Form::Number(Key::Vgprs)),
    row(".localsize", Level::Catalyst, field(Field::GroupSegmentSize)),
    row(".scratchbuffer", Level::Catalyst, field(Field::PrivateSegmentSize)),
    row(".pgmrsrc1", Level::Rsrc, Form::Number(Key::Rsrc(1))),
    row(".pgmrsrc2", Level::Catalyst, Form::Number(Key::Rsrc(2))),
    row(".pgmrsrc3", Level::Rocm, Form::Number(Key::Rsrc(3))),
    row(".shared_vgprs", Level::Rocm, Form::Number(Key::SharedVgprs)),
    row(".codeversion", Level::Header, Form::Numbers(&[Field::VersionMajor, Field::VersionMinor])),
    row(".machine", Level::Header, Form::Numbers(&MACHINE)),
    row(".use_grid_workgroup_count", Level::Header, Form::Flags(GRID)),
    row(".reserved_vgprs", Level::Header, Form::Range([Field::ReservedVgprFirst, Field::ReservedVgprCount])),
    row(".reserved_sgprs", Level::Header, Form::Range([Field::ReservedSgprFirst, Field::ReservedSgprCount])),
    // CLRX lacks the last three, without which some headers cannot be written.
    row(".reserved_vgpr_first", Level::Header, field(Field::ReservedVgprFirst)),
    row(".reserved_sgpr_first", Level::Header, field(Field::ReservedSgprFirst)),
    row(".header_byte", Level::Header, Form::Byte),
];

impl Directive {
    /// A row takes precedence over a setting of the same name.
    pub fn named(name: &str) -> Option<Self> {
        let from_tables = || kernel::Setting::find_by_clrx_directive(name).map(|(name, it)| Self::of(name, it)).last();
        ROWS.iter().find(|row| row.name == name).copied().or_else(from_tables)
    }

    fn of(name: &'static str, setting: &kernel::Setting) -> Self {
        let level = match setting.field {
            Field::FloatMode | Field::IeeeMode | Field::WorkgroupInfo | Field::Exceptions => Level::Catalyst,
            Field::Priority | Field::Privileged | Field::Dx10Clamp | Field::DebugMode => Level::Rsrc,
            Field::UserSgprCount => Level::UserSgprs,
            Field::Wave32 => Level::Rocm,
            _ if name.ends_with("_fixed_size") => Level::Rocm,
            _ => Level::Header,
        };
        let form = match (setting.width, setting.doubles_from) {
            (1, _) => Form::Flag(setting.field),
            (_, 0) => field(setting.field),
            (_, first) => Form::Doubling(setting.field, first.into()),
        };
        Self { name, level, form }
    }

    /// The fields that it sets, if that is all it does.
    pub fn fields(&self) -> &[Field] {
        match &self.form {
            Form::Flag(field) | Form::Number(Key::Field(field)) | Form::Doubling(field, _) => slice::from_ref(field),
            Form::Numbers(fields) => fields,
            Form::Range(fields) => fields,
            Form::Flags(fields) => fields,
            Form::Number(_) | Form::Axes | Form::Byte => &[],
        }
    }
}

/// Directives in the order of a listing. One that is marked with `?` is left out at zero.
pub struct Order {
    names: &'static str,
    /// Each with whether it is marked.
    directives: OnceLock<Vec<(Directive, bool)>>,
}

impl Order {
    pub const fn new(names: &'static str) -> Self {
        Self { names, directives: OnceLock::new() }
    }

    pub fn directives(&self) -> impl Iterator<Item = (Directive, bool)> {
        let found = |name: &str| Some((Directive::named(name.trim_end_matches('?'))?, name.ends_with('?')));
        self.directives.get_or_init(|| self.names.split_ascii_whitespace().filter_map(found).collect()).iter().copied()
    }

    /// The same directives, with none left out at zero.
    pub fn unmarked(&self) -> impl Iterator<Item = (Directive, bool)> {
        self.directives().map(|(directive, _)| (directive, false))
    }
}

/// The directives of an [`Order`], which are looked up only once.
macro_rules! order {
    ($names:literal) => {{
        static ORDER: $crate::containers::clrx::Order = $crate::containers::clrx::Order::new($names);
        ORDER.directives()
    }};
}
pub(crate) use order;

/// The highest value that CLRX accepts, where that is less than the bits hold.
fn limit(key: Key, device: &ClrxDevice) -> Option<u32> {
    let ClrxLimits { sgprs, lds, .. } = device.architecture().limits;
    Some(match key {
        Key::Sgprs => sgprs,
        Key::Vgprs => device.gpu().vgprs,
        Key::SharedVgprs => {
            8 * kernel::RSRC3.setting(device.gpu(), Field::SharedVgprCount).map_or(0, |field| field.max as u32)
        }
        Key::Field(Field::GroupSegmentSize) => lds,
        Key::Field(Field::UserSgprCount) => device.gpu().user_sgprs,
        Key::Field(Field::DebugPrivateSegmentOffsetSgpr | Field::DebugPrivateSegmentBufferSgpr) => sgprs - 1,
        Key::Field(Field::ReservedSgprCount) => sgprs - 1,
        Key::Field(Field::ReservedVgprCount) => device.gpu().vgprs - 1,
        _ => return None,
    })
}

/// The least and the most of a quantity that doubles.
fn doubling_limits(field: Field, is_from_binary: bool) -> (u64, u64) {
    match field {
        Field::PrivateElementSize => (2, 16),
        _ if is_from_binary => (1, u64::MAX),
        Field::WaveSize => (1, 256),
        _ => (16, u64::MAX),
    }
}

impl Settings {
    pub fn read(&mut self, directive: Directive, input: &mut Input, is_from_binary: bool) -> Result {
        let device = device(input.asm).map_err(SyntaxError::statement)?;
        let limit = |key| limit(key, device).filter(|_| !is_from_binary || !matches!(key, Key::Field(_) | Key::Sgprs));
        match directive.form {
            Form::Flag(field) => self.set_field(field, true),
            Form::Number(key) => self.set(key, read_number(input, key, limit(key))?),
            Form::Doubling(field, first) => {
                let (least, most) = doubling_limits(field, is_from_binary);
                self.set_field(field, (input.power_of_two(least, most)? / first).ilog2());
            }
            Form::Numbers(fields) => {
                for (index, &field) in fields.iter().enumerate() {
                    let input = if index == 0 { &mut *input } else { input.next()? };
                    self.set_field(field, read_number(input, Key::Field(field), None)?);
                }
            }
            Form::Range([first_field, count]) => {
                let highest = limit(Key::Field(count)).unwrap_or(0xfffe).into();
                let first = input.up_to(highest)?;
                let last = input.next()?.up_to(highest)?;
                input.require(first <= last, "needs the first register, then the last")?;
                self.set_field(first_field, first);
                self.set_field(count, last - first + 1);
            }
            Form::Flags(fields) => {
                let axes = input.axes()?;
                (0..).zip(fields).for_each(|(bit, field)| self.set_field(field, axes >> bit & 1));
            }
            Form::Axes => {
                let groups = input.axes()?;
                let items = if input.has_more() { input.axes()? << 3 | SEPARATE_AXES } else { groups << 3 };
                self.set(Key::Axes, groups | items);
            }
            Form::Byte => self.bytes.push((input.number()?, input.next()?.number()?)),
        }
        Ok(())
    }

    /// `.default_hsa_features` clears the code properties and then sets these.
    pub fn reset_properties(&mut self, enabled: &[Field]) {
        let properties = HEADER.all().iter().filter(|setting| (56..60).contains(&(setting.position / 8)));
        for setting in properties {
            self.set_field(setting.field, enabled.contains(&setting.field));
        }
        self.set_field(Field::PrivateElementSize, 1u32);
    }

    /// Appends the operands of a directive, if it is needed to state these settings.
    fn put_operands(&self, directive: Directive, out: &mut Vec<u8>) -> Option<()> {
        let get = |field| self.get(Key::Field(field));
        match directive.form {
            Form::Flag(field) => _ = get(field).filter(|&value| value != 0)?,
            Form::Number(key) => put_number(key, self.get(key)?, out),
            Form::Doubling(field, first) => put_integer(first.checked_shl(get(field)? as u32).unwrap_or(0), out),
            Form::Numbers(fields) => {
                for (index, &field) in fields.iter().enumerate() {
                    out.extend_from_slice(if index == 0 { b"" } else { b", " });
                    put_integer(get(field)?, out);
                }
            }
            Form::Range([first, count]) => {
                let last = (get(first)? + get(count)?.checked_sub(1)?) as u16;
                put_integer(get(first)?, out);
                out.extend(b", ");
                put_integer(last, out);
            }
            Form::Flags(fields) => {
                let axes = (0..).zip(fields).map(|(bit, field)| get(field).unwrap_or(0) << bit).sum();
                put_axes(Some(axes).filter(|&axes| axes != 0)?, out);
            }
            Form::Axes => {
                let axes = self.get(Key::Axes)?;
                put_axes(axes, out);
                if axes & 7 != axes >> 3 {
                    out.extend(b", ");
                    put_axes(axes >> 3, out);
                }
            }
            Form::Byte => return None,
        }
        Some(())
    }
}

fn read_number(input: &mut Input, key: Key, limit: Option<u32>) -> Result<u64> {
    match (key, limit) {
        (_, Some(limit)) => input.up_to(limit.into()),
        (Key::Field(field), None) => input.checked(|number| match HEADER.first(field) {
            Some(setting) if !setting.holds(number) => Err(format!("0 to {}", setting.max).into()),
            setting => Ok(number as u64 & setting.map_or(0, |setting| setting.max)),
        }),
        (Key::Sgprs, None) => input.up_to(128),
        _ => input.word().map(u64::from),
    }
}

fn put_number(key: Key, value: u64, out: &mut Vec<u8>) {
    use Field::{CallConvention, EntryOffset, Exceptions, FloatMode, PrefetchOffset, RuntimeLoaderKernelSymbol};
    let hex_digits = match key {
        Key::Rsrc(_) => 8,
        Key::Field(FloatMode | Exceptions) => 2,
        Key::Field(EntryOffset | PrefetchOffset | CallConvention | RuntimeLoaderKernelSymbol) => 1,
        _ => return put_integer(value, out),
    };
    out.extend(b"0x");
    put_hex(value, hex_digits, out);
}

fn put_axes(axes: u64, out: &mut Vec<u8>) {
    out.extend((0..).zip(b"xyz").filter(|(bit, _)| axes >> bit & 1 != 0).map(|(_, axis)| axis));
}

impl Listing<'_> {
    /// Prints those directives of an [`Order`] whose settings are stated. `prefix` follows the dot of each.
    pub fn settings(&mut self, settings: &Settings, prefix: &str, order: impl Iterator<Item = (Directive, bool)>) {
        for (directive, omits_zero) in order {
            let start = self.text.len();
            self.indent(Depth::Part);
            for part in [".", prefix, &directive.name[1..], " "] {
                self.text.extend(part.as_bytes());
            }
            let operands = self.text.len();
            let is_stated = settings.put_operands(directive, &mut self.text).is_some();
            let is_zero = || self.text[operands..].iter().all(|byte| b"0x".contains(byte));
            if is_stated && !(omits_zero && is_zero()) { self.end_line() } else { self.text.truncate(start) }
        }
    }

    pub fn header_bytes(&mut self, settings: &Settings) {
        for (offset, value) in &settings.bytes {
            self.setting(".header_byte", format_args!("{offset}, {value:#04x}"));
        }
    }
}
