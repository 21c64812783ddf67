//! Writes the metadata as YAML or MessagePack, in CLRX's layout.

use std::collections::BTreeSet;
use std::io::Write;

use rmp::encode;

use super::{ATTRIBUTES, CODE, Item, KEYS, Metadata, Printf, Property, Record, SECTIONS};
use crate::containers::clrx::{Joined, escaped, put_escaped};
use crate::syntax::put_integer;

impl Metadata {
    /// Each as `id:count:size:...:format`. `spell` escapes the format, whose colons then become escapes too.
    fn printf_entries(&self, spell: impl Fn(&[u8]) -> String) -> Result<Vec<String>, String> {
        let mut taken = BTreeSet::new();
        if let Some(id) = self.printf.iter().filter_map(|printf| printf.id).find(|&id| !taken.insert(id)) {
            return Err(format!("two .printf directives have the number {id}"));
        }
        let mut free = (1..).filter(|id| !taken.contains(id));
        let entry = |Printf { id, sizes, format }: &Printf| {
            let numbers =
                [id.or_else(|| free.next()).unwrap_or(0), sizes.len() as u32].into_iter().chain(sizes.iter().copied());
            numbers.map(|number| format!("{number}:")).chain([spell(format).replace(':', "\\72")]).collect()
        };
        Ok(self.printf.iter().map(entry).collect())
    }

    fn version(&self) -> Item {
        Item::Numbers(self.version.unwrap_or([1, 0]).to_vec())
    }
}

/// Takes kernels one at a time. Writing to a vector cannot fail.
pub struct Writer {
    out: Vec<u8>,
    /// What follows the kernels.
    end: Vec<u8>,
    is_packed: bool,
}

impl Writer {
    /// Each of the metadata's kernels must be added.
    pub fn new(metadata: &Metadata, is_packed: bool) -> Result<Self, String> {
        let [version, printf, kernels, _] = SECTIONS[usize::from(is_packed)];
        let mut writer = Self { out: Vec::new(), end: Vec::new(), is_packed };
        let Self { out, end, .. } = &mut writer;
        if is_packed {
            let formats = metadata.printf_entries(|format| String::from_utf8_lossy(format).into_owned())?;
            let _ = encode::write_map_len(out, if formats.is_empty() { 2 } else { 3 });
            pack_list(out, kernels, metadata.kernels.len());
            if !formats.is_empty() {
                pack_list(end, printf, formats.len());
                formats.iter().for_each(|format| _ = encode::write_str(end, format));
            }
            metadata.version().pack(version, end);
        } else {
            out.extend(b"---\n");
            put_key(out, "", version);
            metadata.version().put_yaml(out);
            for (index, entry) in metadata.printf_entries(escaped)?.iter().enumerate() {
                put_heading(out, "", printf, index == 0);
                let _ = writeln!(out, "  - '{entry}'");
            }
            put_heading(out, "", kernels, !metadata.kernels.is_empty());
            end.extend(b"...\n");
        }
        Ok(writer)
    }

    pub fn add(&mut self, properties: &Record, arguments: &[Record]) {
        let [.., key] = SECTIONS[usize::from(self.is_packed)];
        let out = &mut self.out;
        if self.is_packed {
            let entries = packed_entries(properties);
            let _ = encode::write_map_len(out, 1 + entries.len() as u32);
            pack_list(out, key, arguments.len());
            for entries in arguments.iter().map(packed_entries) {
                let _ = encode::write_map_len(out, entries.len() as u32);
                pack_entries(out, &entries);
            }
            pack_entries(out, &entries);
        } else {
            put_group(out, properties, "", "  - ");
            put_group(out, properties, ATTRIBUTES, "      ");
            put_heading(out, "    ", key, !arguments.is_empty());
            arguments.iter().for_each(|argument| put_group(out, argument, "", "      - "));
            put_group(out, properties, CODE, "      ");
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.out.append(&mut self.end);
        self.out
    }
}

/// As in LLVM's YAML, values line up after keys that are shorter than this.
const KEY_WIDTH: usize = 16;
const BLANKS: &str = "                ";

fn put_key(out: &mut Vec<u8>, indent: &str, key: &str) {
    for part in [indent, key, ":", &BLANKS[..KEY_WIDTH.saturating_sub(key.len()).max(1)]] {
        out.extend(part.as_bytes());
    }
}

fn put_heading(out: &mut Vec<u8>, indent: &str, key: &str, is_needed: bool) {
    if is_needed {
        put_key(out, indent, key);
        out.push(b'\n');
    }
}

/// `first` indents the first entry, and may hold the dash of a list.
fn put_group(out: &mut Vec<u8>, record: &Record, group: &str, first: &str) {
    let entries = record.0.iter().filter(|(property, _)| KEYS[*property as usize].1 == group);
    for (index, (property, item)) in entries.enumerate() {
        put_heading(out, "    ", group, index == 0 && !group.is_empty());
        put_key(out, if index == 0 { first } else { &BLANKS[..first.len()] }, KEYS[*property as usize].2);
        if *property == Property::FixedWorkgroupSize {
            out.extend(b"  ");
        }
        item.put_yaml(out);
    }
}

impl Item {
    /// Also ends the line.
    fn put_yaml(&self, out: &mut Vec<u8>) {
        match self {
            Self::Number(number) => put_integer(*number, out),
            Self::Numbers(numbers) => _ = write!(out, "[ {} ]", Joined(numbers)),
            Self::True => out.extend(b"true"),
            Self::Word("hidden_multigrid_sync_arg") => out.extend(b"HiddenMultiGridSyncArg"),
            Self::Word(word) => {
                for (first, rest) in word.as_bytes().split(|&byte| byte == b'_').filter_map(<[u8]>::split_first) {
                    out.push(first.to_ascii_uppercase());
                    out.extend(rest);
                }
            }
            Self::Text(text) if needs_quotes(text) => {
                out.push(b'\'');
                put_escaped(text, out);
                out.push(b'\'');
            }
            Self::Text(text) => out.extend(text),
        }
        out.push(b'\n');
    }

    fn pack(&self, key: &str, out: &mut Vec<u8>) {
        let _ = encode::write_str(out, key);
        match self {
            Self::Number(number) => _ = encode::write_uint(out, *number),
            Self::Numbers(numbers) => {
                let _ = encode::write_array_len(out, numbers.len() as u32);
                numbers.iter().for_each(|&number| _ = encode::write_uint(out, number));
            }
            Self::True => _ = encode::write_bool(out, true),
            Self::Word(word) => _ = encode::write_str(out, word),
            Self::Text(text) => _ = encode::write_str(out, &String::from_utf8_lossy(text)),
        }
    }
}

fn needs_quotes(text: &[u8]) -> bool {
    let is_special = |byte: &u8| matches!(byte, 0..=0x1f | 0x80.. | b'*' | b'&' | b'!' | b'@' | b'\'' | b'"');
    text.iter().any(is_special) || text.first().is_some_and(u8::is_ascii_digit) || text.trim_ascii() != text
}

/// A key, and the start of its list.
fn pack_list(out: &mut Vec<u8>, key: &str, length: usize) {
    let _ = encode::write_str(out, key);
    let _ = encode::write_array_len(out, length as u32);
}

fn pack_entries(out: &mut Vec<u8>, entries: &[&(Property, Item)]) {
    entries.iter().for_each(|(property, item)| item.pack(KEYS[*property as usize].3, out));
}

/// The keys are sorted, except that an argument's size comes ahead of its pointee's alignment.
fn packed_entries(record: &Record) -> Vec<&(Property, Item)> {
    let is_written =
        |(property, item): &&(Property, Item)| !KEYS[*property as usize].3.is_empty() && *item != Item::Word("default");
    let mut entries: Vec<_> = record.0.iter().filter(is_written).collect();
    entries.sort_by_key(|&&(property, _)| match property {
        Property::PointeeAlignment => (KEYS[Property::Size as usize].3, property),
        _ => (KEYS[property as usize].3, property),
    });
    entries
}
