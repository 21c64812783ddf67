//! Gives YAML the types of a schema, and puts it in the form that LLVM writes.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;

use rmpv::Value;

use super::scalars::{self, Booleans};
use super::schema::{Key, Presence, Type};
use super::yaml::{Content, Node, Nodes};
use super::{Error, get};

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub booleans: Booleans,
    /// Keys keep the order of the text, instead of being sorted.
    pub keep_order: bool,
}

impl Reading {
    /// As LLVM 22 reads.
    pub const CANONICAL: Self = Self { booleans: Booleans::Strict, keep_order: false };
    pub const VERBATIM: Self = Self { booleans: Booleans::Strict, keep_order: true };

    fn scalar(self, text: Cow<str>, tag: Option<&str>, wanted: &Type) -> Option<Value> {
        match (wanted, tag) {
            (Type::Any, Some(tag)) => scalars::tagged(&text, tag),
            (Type::Any, None) => Some(scalars::implied(&text, self.booleans).unwrap_or_else(|| text.into())),
            (Type::Text, _) => Some(text.into()),
            (Type::OneOf(words), _) => words.contains(&&*text).then(|| text.into()),
            (Type::Integer, _) => scalars::integer(&text),
            (Type::Boolean, _) => scalars::boolean(&text, Booleans::Loose),
            _ => None,
        }
    }
}

/// Receives the items of the list under one of a document's own keys, which then stays empty.
pub struct Diversion<'a> {
    pub key: &'a str,
    pub take: &'a mut dyn FnMut(Value),
}

pub(super) fn read(text: &str, schema: &Type, reading: Reading, diversion: Option<Diversion>) -> Result<Value, Error> {
    let mut reader = Reader { nodes: Nodes::new(text), reading, diversion, entries: Vec::new() };
    let root = reader.nodes.next()?.unwrap_or(Node { line: 1, content: Content::Empty });
    let value = reader.value(root, schema);
    // An error in the syntax may be the cause of an earlier one in the types.
    reader.nodes.skip_to(0).and(value)
}

struct Reader<'a, 'd> {
    nodes: Nodes<'a>,
    reading: Reading,
    diversion: Option<Diversion<'d>>,
    /// Those of all maps that are open.
    entries: Vec<Entry>,
}

struct Entry {
    key: Value,
    value: Value,
    line: usize,
}

impl Reader<'_, '_> {
    fn value(&mut self, node: Node, wanted: &Type) -> Result<Value, Error> {
        let value = match (node.content, wanted) {
            (Content::Scalar { text, tag }, _) => self.reading.scalar(text, tag.as_deref(), wanted),
            (Content::List, Type::Any) => Some(self.list(wanted, false)?),
            (Content::List, Type::List(item)) => Some(self.list(item, false)?),
            (Content::List, Type::Integers(count)) => self.integers(*count)?,
            (Content::Map, Type::Any) => Some(self.map(&[])?),
            (Content::Map, Type::OpenRecord(keys)) => Some(self.map(keys)?),
            (Content::Map, Type::Record(keys)) => Some(record(self.entries(keys, true)?.collect(), keys)?),
            (Content::Empty, Type::Record(keys)) => Some(record(Vec::new(), keys)?),
            (Content::Empty, Type::Any | Type::List(_)) => Some(Value::Array(Vec::new())),
            _ => None,
        };
        value.ok_or_else(|| Error::new(node.line, format!("expected {}", describe(wanted))))
    }

    fn list(&mut self, wanted: &Type, is_diverted: bool) -> Result<Value, Error> {
        let mut items = Vec::new();
        while let Some(node) = self.nodes.next()? {
            let item = self.value(node, wanted)?;
            match &mut self.diversion {
                Some(diversion) if is_diverted => (diversion.take)(item),
                _ => items.push(item),
            }
        }
        Ok(Value::Array(items))
    }

    /// There are none if the list has another length.
    fn integers(&mut self, count: usize) -> Result<Option<Value>, Error> {
        let depth = self.nodes.depth();
        let mut items = Vec::new();
        while let Some(node) = self.nodes.next()? {
            items.push(self.value(node, &Type::Integer));
            self.nodes.skip_to(depth)?;
        }
        (items.len() == count).then(|| items.into_iter().collect::<Result<_, _>>().map(Value::Array)).transpose()
    }

    fn map(&mut self, keys: &[Key]) -> Result<Value, Error> {
        Ok(Value::Map(self.entries(keys, self.reading.keep_order)?.map(|entry| (entry.key, entry.value)).collect()))
    }

    fn entries(&mut self, keys: &[Key], keep_order: bool) -> Result<std::vec::Drain<'_, Entry>, Error> {
        let start = self.entries.len();
        while let Some(key) = self.nodes.next()? {
            let entry = self.entry(key, keys)?;
            self.entries.push(entry);
        }
        let entries = &mut self.entries[start..];
        if keep_order {
            sort(&mut entries.iter().collect::<Vec<_>>())?
        } else {
            sort(entries)?
        }
        Ok(self.entries.drain(start..))
    }

    fn entry(&mut self, key: Node, keys: &[Key]) -> Result<Entry, Error> {
        let line = key.line;
        let Content::Scalar { text, .. } = &key.content else {
            return Err(Error::new(line, "a key must be a word or a number"));
        };
        let wanted = keys.iter().find(|key| key.0 == text).map_or(&Type::Any, |key| &key.1);
        let is_diverted = self.nodes.depth() == 1 && self.diversion.as_ref().is_some_and(|it| it.key == text);
        let key = self.value(key, &Type::Any)?;
        let node = self.nodes.next()?.unwrap_or(Node { line, content: Content::Empty });
        let value = match node.content {
            Content::List if is_diverted => self.list(&Type::Any, true)?,
            _ => self.value(node, wanted)?,
        };
        Ok(Entry { key, value, line })
    }
}

/// Also refuses a key that comes twice.
fn sort<E: Borrow<Entry>>(entries: &mut [E]) -> Result<(), Error> {
    entries.sort_by(|a, b| key_order(&a.borrow().key, &b.borrow().key));
    match entries.windows(2).find(|pair| pair[0].borrow().key == pair[1].borrow().key).map(|pair| pair[1].borrow()) {
        Some(Entry { key, line, .. }) => Err(Error::new(*line, format!("the key {key} is given twice"))),
        None => Ok(()),
    }
}

fn record(mut given: Vec<Entry>, keys: &[Key]) -> Result<Value, Error> {
    let is_unknown = |entry: &&Entry| keys.iter().all(|key| entry.key.as_str() != Some(key.0));
    if let Some(Entry { key, line, .. }) = given.iter().find(is_unknown) {
        return Err(Error::new(*line, format!("unknown key {key}")));
    }
    let entries = keys.iter().filter_map(|key| {
        let index = given.iter().position(|entry| entry.key.as_str() == Some(key.0));
        let value = written(key, index.map(|index| given.swap_remove(index).value))?;
        Some((key.0.into(), value))
    });
    Ok(Value::Map(entries.collect()))
}

/// What a closed record holds under a key, given what the source says.
fn written(Key(_, wanted, presence): &Key, given: Option<Value>) -> Option<Value> {
    match (*presence, wanted) {
        (Presence::Dropped, _) => None,
        (Presence::Unless(default), _) => given.filter(|value| value.as_u64() != Some(default)),
        (Presence::With(key), _) => given.filter(|value| get(value, key).is_some()),
        (Presence::Optional, _) => given.filter(|value| !is_empty(value)),
        (Presence::Always, Type::Record(keys)) => given.or_else(|| {
            let required = keys.iter().filter(|key| key.2 == Presence::Required);
            Some(Value::Map(required.map(|key| (key.0.into(), 0.into())).collect()))
        }),
        _ => given,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        _ => value.as_str() == Some("") || value.as_bool() == Some(false),
    }
}

fn describe(wanted: &Type) -> String {
    match wanted {
        Type::Any => "a value that suits its tag".to_owned(),
        Type::Text => "a string".to_owned(),
        Type::OneOf(words) => format!("one of {}", words.join(", ")),
        Type::Integer => "an integer".to_owned(),
        Type::Boolean => "true or false".to_owned(),
        Type::Integers(count) => format!("a list of {count} integers"),
        Type::List(_) => "a list".to_owned(),
        Type::OpenRecord(_) | Type::Record(_) => "keys with values".to_owned(),
    }
}

/// The order of keys in LLVM's maps: by type, and then by value.
pub(super) fn key_order(a: &Value, b: &Value) -> Ordering {
    if let (Some(a), Some(b)) = (a.as_str(), b.as_str()) {
        return a.cmp(b);
    }
    let rank = |key: &Value| match key {
        Value::Integer(number) => (0, number.as_u64().map(i128::from).or(number.as_i64().map(i128::from))),
        Value::Boolean(truth) => (2, Some(i128::from(*truth))),
        Value::F32(_) | Value::F64(_) => (3, None),
        Value::String(_) => (4, None),
        _ => (1, None),
    };
    let by_float = || a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default());
    rank(a).cmp(&rank(b)).then_with(|| a.as_str().cmp(&b.as_str())).then_with(by_float)
}

/// Refuses a value that lacks a required key. It is a step of its own, so that keys can be inferred before it.
pub fn check_complete(value: &Value, schema: &Type) -> Result<(), Error> {
    match missing_key(value, schema) {
        Some(path) => Err(Error::new(0, format!("the metadata lacks {path}"))),
        None => Ok(()),
    }
}

fn missing_key(value: &Value, schema: &Type) -> Option<String> {
    match schema {
        Type::List(item) => value.as_array()?.iter().enumerate().find_map(|(index, value)| {
            let path = missing_key(value, item)?;
            let name = get(value, ".name").or(get(value, "Name")).and_then(Value::as_str);
            Some(name.map_or_else(|| format!("{path} in item {}", index + 1), |name| format!("{path} for '{name}'")))
        }),
        Type::OpenRecord(keys) | Type::Record(keys) => {
            let has_parts = |key: &Key| matches!(key.1, Type::List(_) | Type::OpenRecord(_) | Type::Record(_));
            let mut keys = keys.iter().filter(|key| key.2 == Presence::Required || has_parts(key));
            keys.find_map(|Key(name, inner, presence)| match get(value, name) {
                Some(value) => missing_key(value, inner).map(|path| format!("{path} under {name}")),
                None => (*presence == Presence::Required).then(|| (*name).to_owned()),
            })
        }
        _ => None,
    }
}
