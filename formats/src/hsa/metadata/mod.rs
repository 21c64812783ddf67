//! Kernel metadata: YAML in a source, and in a note either MessagePack or, in code object v2, YAML again.

mod input;
mod pal;
mod print;
mod scalars;
pub mod schema;
mod tidy;
mod typing;
mod yaml;

pub use pal::{pal_registers, read_pal};
pub use print::{Flavour, to_yaml};
pub use rmpv::Value;
pub use scalars::Booleans;
pub use typing::{Diversion, Reading, check_complete};

/// Deeper nesting is refused. Real metadata has five levels.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Counted from 1 within the YAML. It is 0 where no line is to blame.
    pub line: usize,
    pub message: String,
}

impl Error {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

/// Reads YAML as it stands in a note, without the assembler's comments.
pub fn from_yaml(text: &[u8], schema: &schema::Type, reading: Reading) -> Result<Value, Error> {
    typing::read(yaml::utf8(text)?, schema, reading, None)
}

/// Reads any YAML as it stands in a note, and keeps only one item at a time of its longest list.
pub fn stream_yaml(text: &[u8], diversion: Diversion) -> Result<Value, Error> {
    typing::read(yaml::utf8(text)?, &schema::Type::Any, Reading::VERBATIM, Some(diversion))
}

/// Reads YAML as it stands in a source, where `;` and `//` start comments too.
pub fn from_source(text: &[u8], schema: &schema::Type, reading: Reading) -> Result<Value, Error> {
    from_yaml(&tidy::tidy(text), schema, reading)
}

pub fn from_msgpack(mut bytes: &[u8]) -> Result<Value, Error> {
    // The reader counts two levels for each array or map.
    rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH)
        .map_err(|error| Error::new(0, format!("damaged MessagePack: {error}")))
}

/// The `.symbol` of those kernels in some MessagePack for which `is_wanted` holds.
///
/// It is only decoded if a search for that key finds any, which is far quicker.
pub fn kernel_symbols(bytes: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
    const KEY: &[u8] = b"\xa7.symbol";
    let text_at = |start: usize| Some(rmp::decode::read_str_from_slice(&bytes[start..]).ok()?.0.as_bytes());
    if !memchr::memmem::find_iter(bytes, KEY).filter_map(|start| text_at(start + KEY.len())).any(&is_wanted) {
        return Vec::new();
    }
    let document = from_msgpack(bytes).unwrap_or(Value::Nil);
    let symbols = items(&document, "amdhsa.kernels").iter().filter_map(|kernel| get(kernel, ".symbol")?.as_slice());
    symbols.filter(|symbol| is_wanted(symbol)).map(<[u8]>::to_vec).collect()
}

/// The value of a key of a document in MessagePack. Only the bytes after a search's hits are decoded, which is far quicker.
/// No nested map has a key that starts with `amdhsa.`, so such a key is not mistaken for another.
pub fn find_top_level(bytes: &[u8], key: &str) -> Option<Value> {
    let encoded = to_msgpack(&key.into());
    from_msgpack(&bytes[memchr::memmem::rfind(bytes, &encoded)? + encoded.len()..]).ok()
}

/// Encodes every value in its shortest form, and keys in the order that they have.
pub fn to_msgpack(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to a vector cannot fail.
    let _ = rmpv::encode::write_value(&mut bytes, value);
    bytes
}

/// The value of a key, if `map` is a map and has it.
pub fn get<'v>(map: &'v Value, key: &str) -> Option<&'v Value> {
    map.as_map()?.iter().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &entry.1)
}

/// Takes the items out of the list under a key.
pub fn take_items(map: &mut Value, key: &str) -> Vec<Value> {
    items_mut(map, key).iter_mut().map(|item| std::mem::replace(item, Value::Nil)).collect()
}

/// The items of the list under a key, to be changed.
pub fn items_mut<'v>(map: &'v mut Value, key: &str) -> &'v mut [Value] {
    let Value::Map(entries) = map else { return &mut [] };
    match entries.iter_mut().find(|entry| entry.0.as_str() == Some(key)) {
        Some((_, Value::Array(items))) => items,
        _ => &mut [],
    }
}

/// The items of the list under a key. There are none if it is missing.
pub fn items<'v>(map: &'v Value, key: &str) -> &'v [Value] {
    get(map, key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The value of a key, which is added in sorted order if it is missing. What is not a map becomes one.
pub fn entry<'v>(map: &'v mut Value, key: &str, default: impl FnOnce() -> Value) -> &'v mut Value {
    if !map.is_map() {
        *map = Value::Map(Vec::new());
    }
    let Value::Map(entries) = map else { return map };
    let index = entries.iter().position(|entry| entry.0.as_str() == Some(key)).unwrap_or_else(|| {
        let key = Value::from(key);
        let index = entries.partition_point(|entry| typing::key_order(&entry.0, &key).is_lt());
        entries.insert(index, (key, default()));
        index
    });
    &mut entries[index].1
}

/// How code object v2 spells a key or a keyword of the later versions.
pub fn v2_spelling(word: &str) -> String {
    let irregular = match word {
        ".address_space" => "AddrSpaceQual",
        ".access" => "AccQual",
        ".actual_access" => "ActualAccQual",
        ".sgpr_count" => "NumSGPRs",
        ".vgpr_count" => "NumVGPRs",
        ".max_flat_workgroup_size" => "MaxFlatWorkGroupSize",
        ".reqd_workgroup_size" => "ReqdWorkGroupSize",
        _ => {
            let mut spelled = String::with_capacity(word.len());
            for (first, rest) in word.split(['.', '_']).filter_map(|part| part.split_at_checked(1)) {
                spelled.extend(first.chars().map(|letter| letter.to_ascii_uppercase()));
                spelled.push_str(rest);
            }
            return spelled;
        }
    };
    irregular.to_owned()
}

#[cfg(test)]
mod tests;
