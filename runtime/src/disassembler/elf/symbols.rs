//! Declares and defines the symbols.

use std::borrow::Cow;
use std::fmt;

use bstr::ByteSlice;
use foldhash::HashMap;
use gcnkit_formats::elf::{Object, Place, Symbol, abi};
use gcnkit_formats::recipe::Alias;

use super::kernels::{Kernel, spot_of};
use super::{Source, Spot};
use crate::disassembler::listing::{MarkKind, is_word, put, put_string};

/// The symbols that lie in no section.
#[derive(Default)]
pub(super) struct Unplaced {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// A label as an expression has it.
pub(super) fn spelled(label: &[u8]) -> Cow<'_, [u8]> {
    if is_word(label) { label.into() } else { quoted_label(label).into() }
}

/// Unlike a string, a label has no escapes but those for a quote and a backslash.
pub(super) fn quoted_label(label: &[u8]) -> Vec<u8> {
    [b"\"", &label.replace("\\", "\\\\").replace("\"", "\\\"")[..], b"\""].concat()
}

pub(super) fn quoted(string: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    put_string(string, &mut text);
    text
}

fn line(out: &mut Vec<u8>, directive: &str, name: &[u8], rest: &str) {
    put(out, &[b"\t", directive.as_bytes(), b" ", name, rest.as_bytes(), b"\n"]);
}

/// Appends the directives for a symbol's binding, visibility and type. Returns whether they say it all.
fn declare(symbol: &Symbol, out: &mut Vec<u8>) -> bool {
    let name = spelled(&symbol.name);
    match symbol.binding {
        abi::STB_GLOBAL => line(out, ".globl", &name, ""),
        abi::STB_LOCAL => {}
        _ => line(out, ".weak", &name, ""),
    }
    match symbol.visibility {
        abi::STV_INTERNAL => line(out, ".internal", &name, ""),
        abi::STV_HIDDEN => line(out, ".hidden", &name, ""),
        abi::STV_PROTECTED => line(out, ".protected", &name, ""),
        _ => {}
    }
    match symbol.kind {
        abi::STT_NOTYPE => {}
        abi::STT_OBJECT => line(out, ".type", &name, ", @object"),
        abi::STT_FUNC => line(out, ".type", &name, ", @function"),
        abi::STT_AMDGPU_HSA_KERNEL => line(out, ".amdgpu_hsa_kernel", &name, ""),
        _ => return false,
    }
    matches!(symbol.binding, abi::STB_LOCAL | abi::STB_GLOBAL | abi::STB_WEAK)
}

/// Refuses to grow without bound, as the expansion of a short name can.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        const LONGEST_NAME: usize = 16 << 10;
        self.0.push_str(text);
        if self.0.len() <= LONGEST_NAME { Ok(()) } else { Err(fmt::Error) }
    }
}

fn put_demangled(name: &[u8], out: &mut Vec<u8>) {
    let mut text = Bounded(String::new());
    let symbol = name.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    if symbol.is_some_and(|symbol| symbol.structured_demangle(&mut text, &Default::default()).is_ok()) {
        put(out, &[b"// ", text.0.as_bytes(), b"\n"]);
    }
}

impl Source<'_> {
    pub(super) fn add_symbols(&mut self, kernels: &[Kernel]) -> Unplaced {
        let object = &self.file.object;
        let mut symbols: Vec<Option<Cow<Symbol>>> = object.symbols.iter().map(|it| Some(Cow::Borrowed(it))).collect();
        let mut inexact = Vec::new();
        for kernel in kernels {
            let Some(descriptor) = kernel.descriptor else { continue };
            symbols[descriptor] = None;
            let declared = symbols[kernel.symbol].as_mut().map(Cow::to_mut);
            if !declared.is_some_and(|declared| suit_descriptor(declared, &object.symbols[descriptor], kernel)) {
                inexact.extend([kernel.symbol, descriptor]);
            }
        }
        let mut unplaced = Unplaced::default();
        let signatures = signatures(object);
        for (index, symbol) in symbols.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_deref()?))) {
            let is_exact = match spot_of(symbol) {
                _ if symbol.is_section() => true,
                Some(spot) => self.define(symbol, spot),
                // A section directive makes a group's signature, and the linker makes `_DYNAMIC`.
                None if symbol.place == Place::Undefined
                    && symbol.is_local()
                    && (signatures[index] || symbol.name == b"_DYNAMIC") =>
                {
                    true
                }
                None => unplaced.define(symbol),
            };
            inexact.extend((!is_exact).then_some(index));
        }
        self.add_aliases(&inexact);
        unplaced
    }

    fn define(&mut self, symbol: &Symbol, spot: Spot) -> bool {
        let name = spelled(&symbol.name).into_owned();
        let mut lines = Vec::new();
        if symbol.kind != abi::STT_NOTYPE {
            lines.push(b'\n');
            put_demangled(&symbol.name, &mut lines);
        }
        let is_exact = declare(symbol, &mut lines);
        let listing = &mut self.listings[spot.section];
        match spot.offset.checked_add(symbol.size).filter(|&end| end <= listing.size()) {
            _ if symbol.size == 0 => {}
            Some(end) => listing.mark(end, MarkKind::End(name.clone())),
            None => line(&mut lines, ".size", &name, &format!(", {:#x}", symbol.size)),
        }
        if symbol.is_local() {
            listing.names.entry(spot.offset).or_insert_with(|| name.clone());
        }
        listing.mark(spot.offset, MarkKind::Lines(lines));
        listing.mark(spot.offset, MarkKind::Label(name));
        is_exact
    }

    /// Has the recipe set the attributes of these symbols.
    fn add_aliases(&mut self, symbols: &[usize]) {
        let aliases = &mut self.recipe.aliases;
        let mut positions: HashMap<Vec<u8>, usize> = aliases.iter().map(|alias| alias.label.clone()).zip(0..).collect();
        for symbol in symbols.iter().map(|&index| &self.file.object.symbols[index]) {
            let position = *positions.entry(symbol.name.clone()).or_insert_with(|| {
                aliases.push(Alias { label: symbol.name.clone(), name: symbol.name.clone(), attributes: None });
                aliases.len() - 1
            });
            aliases[position].attributes = Some((symbol.kind, symbol.binding, symbol.visibility));
        }
    }

    pub(super) fn address_significance(&mut self) -> Vec<u8> {
        let Some(symbols) = &self.file.object.address_significant else { return Vec::new() };
        let mut text = b"\n\t.addrsig\n".to_vec();
        for (position, &index) in symbols.iter().enumerate() {
            let name = match self.file.object.symbols.get(index).map(|symbol| (symbol, symbol.section())) {
                Some((symbol, Some(section))) if symbol.is_section() => self.listings[section].anonymous_label(0),
                Some((symbol, _)) => spelled(&symbol.name).into_owned(),
                None => {
                    let name = format!("unlisted.lds.{position}").into_bytes();
                    line(&mut text, ".amdgpu_lds", &name, ", 0, 4");
                    name
                }
            };
            line(&mut text, ".addrsig_sym", &name, "");
        }
        text
    }
}

fn signatures(object: &Object) -> Vec<bool> {
    let mut is_signature = vec![false; object.symbols.len()];
    object.groups.iter().for_each(|group| is_signature[group.signature] = true);
    is_signature
}

/// A descriptor takes the binding and visibility that its kernel was declared with, and then makes the kernel
/// protected. Changes the declaration to suit, and returns whether both symbols then come out right.
fn suit_descriptor(declared: &mut Symbol, descriptor: &Symbol, kernel: &Kernel) -> bool {
    let is_declared_first = kernel.start.is_none_or(|start| start.section != kernel.settings.0.section);
    let is_right = declared.visibility != abi::STV_DEFAULT && declared.binding == descriptor.binding;
    if (declared.visibility, descriptor.visibility) == (abi::STV_PROTECTED, abi::STV_DEFAULT) {
        declared.visibility = abi::STV_DEFAULT;
    }
    is_declared_first && is_right && declared.visibility == descriptor.visibility
}

impl Unplaced {
    fn define(&mut self, symbol: &Symbol) -> bool {
        let name = spelled(&symbol.name);
        let out = if symbol.place == Place::Absolute && symbol.kind != abi::STT_FILE {
            &mut self.after
        } else {
            &mut self.before
        };
        if symbol.kind == abi::STT_FILE {
            line(out, ".file", &quoted(&symbol.name), "");
            return true;
        }
        let is_exact = declare(symbol, out);
        match symbol.place {
            Place::Common if symbol.value <= 1 => line(out, ".comm", &name, &format!(", {}", symbol.size)),
            Place::Common => line(out, ".comm", &name, &format!(", {}, {}", symbol.size, symbol.value.ilog2())),
            Place::Lds => line(out, ".amdgpu_lds", &name, &format!(", {}, {}", symbol.size, symbol.value)),
            Place::Absolute => line(out, ".set", &name, &format!(", {}", symbol.value as i64)),
            _ if symbol.is_local() => line(out, ".globl", &name, ""),
            _ => {}
        }
        let is_reserved = matches!(symbol.place, Place::Common | Place::Lds);
        if symbol.size != 0 && !is_reserved {
            line(out, ".size", &name, &format!(", {:#x}", symbol.size));
        }
        let is_usual = !is_reserved || symbol.kind == abi::STT_OBJECT;
        is_exact && is_usual && (symbol.place == Place::Absolute || !symbol.is_local())
    }
}
