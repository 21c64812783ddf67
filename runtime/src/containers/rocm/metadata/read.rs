//! Reads the metadata from YAML or MessagePack.

use gcnkit_formats::hsa::metadata::{self, Diversion, Value};

use super::{
    ATTRIBUTES, CODE, Item, KEYS, KernelMetadata, Metadata, Printf, Record, SECTIONS, UNSTATED_32, UNSTATED_64,
};

impl Metadata {
    pub fn read(bytes: &[u8], is_packed: bool) -> Result<Self, metadata::Error> {
        let [version, printf, list, arguments] = SECTIONS[usize::from(is_packed)];
        let mut kernels = Vec::new();
        let mut take = |kernel: Value| {
            let arguments = metadata::items(&kernel, arguments).iter().map(|it| read_record(it, is_packed)).collect();
            kernels.push(KernelMetadata { properties: read_record(&kernel, is_packed), arguments });
        };
        let mut root = if is_packed {
            metadata::from_msgpack(bytes)?
        } else {
            metadata::stream_yaml(bytes, Diversion { key: list, take: &mut take })?
        };
        metadata::take_items(&mut root, list).into_iter().for_each(take);
        let version: Vec<_> = metadata::items(&root, version).iter().filter_map(Value::as_u64).collect();
        Ok(Self {
            version: version.try_into().ok(),
            printf: metadata::items(&root, printf).iter().filter_map(|entry| read_printf(entry.as_str()?)).collect(),
            kernels,
        })
    }
}

fn read_record(map: &Value, is_packed: bool) -> Record {
    let mut record = Record(Vec::with_capacity(map.as_map().map_or(0, Vec::len)));
    record.read_group(map, "", is_packed);
    record
}

impl Record {
    fn read_group(&mut self, map: &Value, group: &str, is_packed: bool) {
        // Backwards, so that the first of two equal keys holds.
        for (key, value) in map.as_map().into_iter().flatten().rev() {
            let Some(key) = key.as_str() else { continue };
            // Most groups are empty, and `==` on empty strings stalls glibc's AVX-512 code.
            let is_named = |row: &&(_, &str, &str, &str)| {
                if is_packed { row.3 == key } else { row.2 == key && row.1.bytes().eq(group.bytes()) }
            };
            if !is_packed && group.is_empty() && [ATTRIBUTES, CODE].contains(&key) {
                self.read_group(value, key, is_packed);
            } else if let Some((row, item)) = KEYS.iter().find(is_named).zip(read_item(value)) {
                self.insert(row.0, item);
            }
        }
    }
}

fn read_item(value: &Value) -> Option<Item> {
    Some(match value {
        Value::Boolean(is_set) => is_set.then_some(Item::True)?,
        Value::Array(items) => Item::Numbers(items.iter().filter_map(Value::as_u64).collect()),
        Value::String(text) => Item::Text(text.as_bytes().to_vec()),
        other => Item::Number(other.as_u64().filter(|number| ![UNSTATED_32, UNSTATED_64].contains(number))?),
    })
}

fn read_printf(entry: &str) -> Option<Printf> {
    let mut rest = entry;
    let mut number = || {
        let (number, after) = rest.split_once(':')?;
        rest = after;
        number.trim().parse::<u32>().ok()
    };
    let (id, count) = (number()?, number()?);
    let sizes = (0..count).map(|_| number()).collect::<Option<_>>()?;
    let unescaped = crate::syntax::string(format!("\"{rest}\"").as_bytes())
        .ok()
        .filter(|(left, _)| left.is_empty())
        .map(|(_, text)| text);
    Some(Printf { id: Some(id), sizes, format: unescaped.unwrap_or_else(|| rest.into()) })
}
