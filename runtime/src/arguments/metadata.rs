//! Arguments as HSA metadata lists them.

use gcnkit_formats::hsa::metadata::{self, Value};

use super::{Handle, Passing, Slot, Space};

/// What a slot's item says, under the keys of code object v3.
fn entries(slot: &Slot) -> Vec<(&'static str, Value)> {
    let mut entries = vec![(".name", slot.name.as_str().into()), (".type_name", slot.type_name.as_str().into())];
    entries.extend([
        (".size", slot.size.into()),
        (".offset", slot.offset.into()),
        (".value_kind", value_kind(slot).into()),
    ]);
    match slot.passing {
        Passing::Pointer { alignment, space, qualifiers, .. } => {
            let is_const = qualifiers.is_const || qualifiers.space == Some(Space::Constant);
            let flags = [
                (".is_const", is_const),
                (".is_restrict", qualifiers.is_restrict),
                (".is_volatile", qualifiers.is_volatile),
            ];
            entries.extend(flags.into_iter().filter(|flag| flag.1).map(|(key, _)| (key, true.into())));
            entries.push((".address_space", space.name().into()));
            entries.extend((space == Space::Local).then(|| (".pointee_align", alignment.into())));
            // clang looks at the body, which cannot write through such a pointer.
            let is_only_read = is_const && qualifiers.is_restrict;
            entries.extend(is_only_read.then(|| (".actual_access", "read_only".into())));
        }
        Passing::Handle(handle @ (Handle::Image(_) | Handle::Pipe), access) => {
            entries.push((".access", access.name().into()));
            entries.extend((handle == Handle::Pipe).then(|| (".is_pipe", true.into())));
        }
        Passing::Handle(..) | Passing::Value(_) => {}
    }
    entries
}

fn value_kind(slot: &Slot) -> &'static str {
    match slot.passing {
        Passing::Value(_) => "by_value",
        Passing::Pointer { space: Space::Local, .. } => "dynamic_shared_pointer",
        Passing::Pointer { .. } => "global_buffer",
        Passing::Handle(Handle::Image(_), _) => "image",
        Passing::Handle(Handle::Sampler, _) => "sampler",
        Passing::Handle(Handle::Queue, _) => "queue",
        Passing::Handle(Handle::Pipe, _) => "pipe",
    }
}

/// An item of `.args`.
pub fn argument(slot: &Slot) -> Value {
    let mut item = Value::Nil;
    for (key, value) in entries(slot) {
        metadata::entry(&mut item, key, || value);
    }
    item
}

/// An item of `Args`, in code object v2.
pub fn argument_v2(slot: &Slot) -> Value {
    let respelled = entries(slot).into_iter().map(|(key, value)| match key {
        ".offset" => ("Align".into(), slot.alignment.into()),
        ".name" | ".type_name" => (metadata::v2_spelling(key).into(), value),
        _ => (metadata::v2_spelling(key).into(), value.as_str().map(metadata::v2_spelling).map_or(value, Value::from)),
    });
    Value::Map(respelled.collect())
}
