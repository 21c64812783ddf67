//! Arguments as the operands of CLRX's `.arg` directives.

use super::{
    Convention, Handle, Number, Options, Passing, Qualifiers, Scalar, Shape, Signature, Slot, Space, symbol_path,
};

/// The directives that describe a signature, each with its operands. An error names an argument with no such line.
pub fn statements(signature: &Signature, options: Options) -> Result<Vec<(&'static str, String)>, String> {
    let mut statements = Vec::new();
    statements.extend((options.convention == Convention::OpenCl2).then(|| (".setupargs", String::new())));
    for slot in &signature.slots {
        let operands = match options.convention {
            Convention::Hsa { .. } => return Ok(Vec::new()),
            Convention::Rocm { has_offsets } => Some(rocm(slot, has_offsets)),
            Convention::Gallium { .. } => gallium(slot, options),
            Convention::Catalyst | Convention::OpenCl2 => opencl(slot),
        };
        let refusal = || format!("this container cannot describe '{}', of type {}", slot.name, slot.type_name);
        statements.push((".arg", operands.ok_or_else(refusal)?));
    }
    if let Convention::Gallium { .. } = options.convention {
        statements.extend(["griddim", "gridoffset"].map(|kind| (".arg", format!("scalar, 4, 4, 4, zext, {kind}"))));
    }
    Ok(statements)
}

/// The name and the type's name. A flattened leaf's path has to become a name of C.
fn names(slot: &Slot) -> String {
    format!("{}, \"{}\"", symbol_path(&slot.name).replace('.', "_"), slot.type_name)
}

fn qualifier_words(qualifiers: Qualifiers) -> String {
    let words =
        [(qualifiers.is_const, "const"), (qualifiers.is_restrict, "restrict"), (qualifiers.is_volatile, "volatile")];
    words.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect::<Vec<_>>().join(" ")
}

/// Catalyst and OpenCL 2.0 have no `half`, whose bits are passed as a `ushort`.
fn opencl_type(shape: Shape, star: &str) -> String {
    match shape {
        Shape::Numbers(lane, lanes) => {
            let is_half = lane == Scalar { number: Number::Float, size: 2 };
            let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
            format!("{}{lanes}{star}", if is_half { "ushort" } else { lane.name() })
        }
        Shape::Structure(size) => format!("structure{star}, {size}"),
        Shape::Void => format!("void{star}"),
    }
}

fn opencl(slot: &Slot) -> Option<String> {
    let described = match slot.passing {
        Passing::Value(shape) => opencl_type(shape, ""),
        Passing::Pointer { space: Space::Private | Space::Generic, .. } => return None,
        Passing::Pointer { to, space, qualifiers, .. } => {
            format!("{}, {}, {}", opencl_type(to, "*"), space.name(), qualifier_words(qualifiers))
        }
        Passing::Handle(Handle::Image(name), access) => format!("{name}, {}", access.name()),
        Passing::Handle(Handle::Sampler, _) => "sampler".to_owned(),
        Passing::Handle(Handle::Queue, _) => "queue".to_owned(),
        Passing::Handle(Handle::Pipe, _) => "pipe".to_owned(),
    };
    Some(format!("{}, {}", names(slot), described.trim_end_matches([',', ' '])))
}

fn gallium(slot: &Slot, options: Options) -> Option<String> {
    let (kind, is_signed) = match slot.passing {
        Passing::Value(Shape::Numbers(scalar, 1)) => ("scalar", scalar.number == Number::Signed && scalar.size < 4),
        Passing::Value(_) => ("scalar", false),
        Passing::Pointer { space: space @ (Space::Global | Space::Constant | Space::Local), .. } => {
            (space.name(), false)
        }
        _ => return None,
    };
    let (room, alignment) = options.convention.room(slot, options.pointer_size);
    Some(format!("{kind}, {}, {room}, {alignment}, {}, general", slot.size, if is_signed { "sext" } else { "zext" }))
}

fn rocm(slot: &Slot, has_offsets: bool) -> String {
    let value_type = |shape| match shape {
        Shape::Numbers(lane, _) => lane.name(),
        Shape::Structure(_) => "struct",
        Shape::Void => "char",
    };
    let described = match slot.passing {
        Passing::Value(shape) => format!("value, {}", value_type(shape)),
        Passing::Pointer { to, alignment, space: Space::Local, qualifiers } => {
            format!("dynshptr, {}, {alignment}, local {}", value_type(to), qualifier_words(qualifiers))
        }
        Passing::Pointer { to, space, qualifiers, .. } => {
            format!("globalbuf, {}, {}, default {}", value_type(to), space.name(), qualifier_words(qualifiers))
        }
        Passing::Handle(Handle::Image(_), access) => format!("image, struct, {}, default", access.name()),
        Passing::Handle(Handle::Pipe, access) => format!("pipe, struct, {}, default pipe", access.name()),
        Passing::Handle(Handle::Sampler, _) => "sampler, struct".to_owned(),
        Passing::Handle(Handle::Queue, _) => "queue, struct".to_owned(),
    };
    let place = if has_offsets { slot.offset } else { slot.alignment };
    format!("{}, {}, {place}, {}", names(slot), slot.size, described.trim_end())
}
