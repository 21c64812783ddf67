//! Reads the layouts of kernel settings in `kernel/`, checks them, and emits an array of settings and a type for each.

mod accessors;

use std::ops::Range;

use codegen::Scope;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use crate::emit::{Expression, StringPool, emit_array, emit_value, format_variant, struct_literal, to_camel_case};
use crate::gpus::Gpus;
use crate::{Error, Files, Output};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Layout<'a> {
    size: u16,
    /// Other layouts within this one, each with its offset in bytes.
    #[serde(default, borrow)]
    parts: Vec<(u16, &'a str)>,
    settings: Vec<Row<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row<'a> {
    name: &'a str,
    byte: u16,
    bits: (u16, u16),
    bytes: (u16, u16),
    whole: bool,
    signed: bool,
    max: Option<u64>,
    on: Vec<&'a str>,
    not: Vec<&'a str>,
    user_sgprs: u8,
    amdhsa: &'a str,
    amdhsa_default: u8,
    header: Vec<&'a str>,
    header_default: i16,
    default_since: u8,
    clrx: Vec<&'a str>,
    doubles_from: u8,
}

/// A row at its place in a layout.
struct Setting<'a> {
    row: &'a Row<'a>,
    bits: Range<u16>,
    /// One bit for each processor that has it.
    gpus: u128,
}

impl<'a> Setting<'a> {
    fn new(files: &Files, gpus: &Gpus, row: &'a Row, offset: u16) -> Result<Self, Error> {
        let start = 8 * (offset + row.byte + row.bytes.0) + row.bits.0;
        let gpus = gpus.select(files, &row.on, &row.not)?;
        Ok(Self { row, bits: start..start + 8 * row.bytes.1 + row.bits.1, gpus })
    }

    fn contains(&self, other: &Self) -> bool {
        self.row.whole && self.bits.start <= other.bits.start && other.bits.end <= self.bits.end
    }

    fn collides_with(&self, other: &Self) -> bool {
        let overlap = self.bits.start.max(other.bits.start) < self.bits.end.min(other.bits.end);
        let same_bits = overlap && !self.contains(other) && !other.contains(self);
        self.gpus & other.gpus != 0 && (same_bits || self.row.name == other.row.name)
    }

    fn to_expression(&self, strings: &mut StringPool) -> Expression {
        let row = self.row;
        let width = self.bits.len() as u8;
        struct_literal!(Setting {
            field: format_variant("Field", row.name),
            position: self.bits.start,
            width,
            max: row.max.unwrap_or(u64::MAX.checked_shr(64 - u32::from(width)).unwrap_or(u32::MAX.into())),
            gpus: self.gpus,
            whole: row.whole,
            signed: row.signed,
            user_sgprs: row.user_sgprs,
            amdhsa_default: row.amdhsa_default,
            header_default: row.header_default,
            default_since: row.default_since,
            doubles_from: row.doubles_from,
            name: strings.intern(row.name),
            amdhsa: strings.intern(row.amdhsa),
            header: strings.intern(&row.header.join(" ")),
            clrx: strings.intern(&row.clrx.join(" ")),
        })
    }
}

/// A layout's own settings, and then those of its parts.
fn collect_settings<'a>(
    files: &Files,
    gpus: &Gpus,
    layouts: &'a [(&str, Layout)],
    layout: &'a Layout,
) -> Result<Vec<Setting<'a>>, Error> {
    let mut rows: Vec<_> = layout.settings.iter().map(|row| (row, 0)).collect();
    for &(offset, name) in &layout.parts {
        let part = layouts.iter().find(|layout| layout.0 == name);
        let (_, part) = part.ok_or_else(|| files.error(name, format!("there is no layout {name}")))?;
        rows.extend(part.settings.iter().map(|row| (row, offset)));
    }
    let mut settings: Vec<Setting> = Vec::new();
    for (row, offset) in rows {
        let setting = Setting::new(files, gpus, row, offset)?;
        if setting.bits.end > 8 * layout.size || setting.bits.start % 8 + setting.bits.len() as u16 > 64 {
            return Err(files.error(row.name, format!("{} is too wide for its place", row.name)));
        }
        if let Some(other) = settings.iter().find(|other| other.collides_with(&setting)) {
            return Err(files.error(row.name, format!("{} collides with {}", row.name, other.row.name)));
        }
        if settings.len() == u128::BITS as usize {
            return Err(files.error(row.name, format!("{} exceeds the limit of 128 settings in a layout", row.name)));
        }
        settings.push(setting);
    }
    Ok(settings)
}

/// Emits a map from each name that `get_names` returns to the indices of the settings that have it.
fn emit_name_map<'a>(
    scope: &mut Scope,
    strings: &mut StringPool,
    map_name: &str,
    settings: &[Setting<'a>],
    get_names: impl Fn(&'a Row<'a>) -> &'a [&'a str],
) {
    let mut by_name: IndexMap<&str, u128> = IndexMap::new();
    for (index, setting) in settings.iter().enumerate() {
        for name in get_names(setting.row).iter().filter(|name| !name.is_empty()) {
            *by_name.entry(name).or_default() |= 1 << index;
        }
    }
    strings.emit_map(scope, map_name, "SettingSet", by_name);
}

fn emit_fields(scope: &mut Scope, strings: &mut StringPool, layouts: &[(&str, Layout)]) {
    let names: IndexSet<_> = layouts.iter().flat_map(|(_, layout)| &layout.settings).map(|row| row.name).collect();
    let fields = scope.new_enum("Field").vis("pub").doc("What a setting means, in whichever layout it stands.");
    fields.derive("Clone, Copy, Debug, PartialEq, Eq");
    for name in &names {
        fields.new_variant(to_camel_case(name));
    }
    scope.new_impl("Field").associate_const("COUNT", "usize", names.len().to_string(), "pub");
    strings.emit_map(scope, "FIELDS", "Field", names.iter().map(|name| (name, format_variant("Field", name))));
}

pub fn generate(files: &Files) -> Result<Output, Error> {
    let gpus = Gpus::read(files)?;
    let layouts = files.parse_all::<Layout>("kernel")?;
    let mut scope = Scope::new();
    let mut strings = StringPool::default();
    for &(name, ref layout) in &layouts {
        let settings = collect_settings(files, &gpus, &layouts, layout)?;
        let constant = name.to_uppercase();
        let items: Vec<_> = settings.iter().map(|setting| setting.to_expression(&mut strings)).collect();
        emit_array(&mut scope, &format!("pub static {constant}_SETTINGS"), "Setting", &items);
        let value = Expression::from_source(format!("Layout::new({}, &{constant}_SETTINGS)", layout.size));
        emit_value(&mut scope, &format!("pub static {constant}"), "Layout", &value);
        accessors::emit_type(&mut scope, name, layout, &settings);

        let (scope, strings) = (&mut scope, &mut strings);
        if name == "descriptor" {
            emit_name_map(scope, strings, "AMDHSA_NAMES", &settings, |row| std::slice::from_ref(&row.amdhsa));
        } else if name == "header" {
            emit_name_map(scope, strings, "HEADER_KEYS", &settings, |row| &row.header);
            emit_name_map(scope, strings, "CLRX_DIRECTIVES", &settings, |row| &row.clrx);
        }
    }
    emit_fields(&mut scope, &mut strings, &layouts);
    strings.emit(&mut scope);
    Ok(Output { name: "kernel.rs", code: scope.to_string() })
}
