//! Emits a type for each layout, with a typed getter and setter for each field.

use codegen::{Impl, Scope};
use indexmap::IndexMap;

use super::{Layout, Setting};
use crate::emit::{format_variant, to_camel_case};

/// `settings` are those of `layout`, in the order of the generated array.
pub fn emit_type(scope: &mut Scope, name: &str, layout: &Layout, settings: &[Setting]) {
    let (type_name, size) = (to_camel_case(name), layout.size);
    let definition = scope.new_struct(&type_name).vis("pub").derive("Clone, Copy, Debug, PartialEq, Eq");
    definition.doc(format!("The bytes of [`{}`], with typed accessors.", name.to_uppercase()));
    definition.tuple_field(format!("pub [u8; {size}]"));
    emit_integer_conversions(scope, &type_name, size);

    let block = scope.new_impl(&type_name);
    block.associate_const("SIZE", "usize", size.to_string(), "pub");
    for &(offset, part) in &layout.parts {
        emit_part_accessors(block, part, offset);
    }
    let mut by_field: IndexMap<&str, Vec<(usize, &Setting)>> = IndexMap::new();
    let own_settings = settings.iter().enumerate().take(layout.settings.len());
    for (index, setting) in own_settings.filter(|(_, setting)| !setting.bits.is_empty()) {
        by_field.entry(setting.row.name).or_default().push((index, setting));
    }
    for rows in by_field.values() {
        emit_field_accessors(block, &name.to_uppercase(), rows);
    }
}

/// A register converts to and from the integer of its size.
fn emit_integer_conversions(scope: &mut Scope, type_name: &str, size: u16) {
    if ![2, 4, 8].contains(&size) {
        return;
    }
    let integer = format!("u{}", 8 * size);
    let decoder = scope.new_impl(type_name).impl_trait(format!("From<{integer}>")).new_fn("from");
    decoder.arg("value", &integer).ret("Self").line("Self(value.to_le_bytes())");
    let encoder = scope.new_impl(&integer).impl_trait(format!("From<{type_name}>")).new_fn("from");
    encoder.arg("register", type_name).ret("Self").line("Self::from_le_bytes(register.0)");
}

fn emit_part_accessors(block: &mut Impl, part: &str, offset: u16) {
    let part_type = to_camel_case(part);
    let getter = block.new_fn(part).vis("pub").attr("inline").arg_ref_self().ret(&part_type);
    getter.line(format!("{part_type}(std::array::from_fn(|index| self.0[{offset} + index]))"));
    let setter = block.new_fn(format!("set_{part}")).vis("pub").attr("inline").arg_mut_self().arg("value", &part_type);
    setter.line(format!("self.0[{offset}..][..{part_type}::SIZE].copy_from_slice(&value.0);"));
}

/// `rows` are the settings of one field, each with its index in the layout's array.
fn emit_field_accessors(block: &mut Impl, layout_name: &str, rows: &[(usize, &Setting)]) {
    let (index, first) = rows[0];
    let name = first.row.name;
    let width = rows.iter().map(|(_, setting)| setting.bits.len()).max().unwrap_or_default();
    let value_type = match width {
        1 => "bool".to_owned(),
        _ => format!("{}{}", if first.row.signed { 'i' } else { 'u' }, width.next_power_of_two().max(8)),
    };
    // Every bit field takes the GPU, so that moving one on a new GPU changes no signature.
    let takes_gpu = first.row.bytes.1 == 0 || !first.row.on.is_empty() || !first.row.not.is_empty();
    let value = format_cast("value", &value_type, "u64");
    let (get_value, set_value) = if takes_gpu {
        let field = format_variant("Field", name);
        let get_value = format!("{layout_name}.setting(gpu, {field}).map_or(0, |setting| setting.number(&self.0))");
        (get_value, format!("{layout_name}.set(gpu, &mut self.0, {field}, {value});"))
    } else {
        let setting = format!("{layout_name}_SETTINGS[{index}]");
        (format!("{setting}.number(&self.0)"), format!("{setting}.set(&mut self.0, {value});"))
    };

    let getter = block.new_fn(name).vis("pub").attr("inline").arg_ref_self().ret(&value_type);
    if takes_gpu {
        getter.arg("gpu", "&Gpu").doc("Zero on a GPU that lacks the field.");
    }
    getter.line(format_cast(&get_value, "i64", &value_type));

    let setter = block.new_fn(format!("set_{name}")).vis("pub").attr("inline").arg_mut_self();
    if takes_gpu {
        setter.arg("gpu", "&Gpu").doc("Stores the low bits of `value`, if the GPU has the field.");
    }
    setter.arg("value", &value_type).line(set_value);
}

fn format_cast(expression: &str, from_type: &str, to_type: &str) -> String {
    match to_type {
        "bool" => format!("{expression} != 0"),
        _ if to_type == from_type => expression.to_owned(),
        _ => format!("{expression} as {to_type}"),
    }
}
