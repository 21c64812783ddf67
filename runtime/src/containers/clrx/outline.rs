//! The `.layout` directives, which state how an ELF file is arranged, in both directions.

use std::fmt::{Display, LowerHex};

use gcnkit_formats::driver::{Outline, OutlineSection, OutlineSymbol};

use super::listing::Joined;
use super::quoting::quoted;
use super::{Depth, Input, Listing, Owner, Program, offset_of};
use crate::assembler::{Assembler, Location, Result};
use crate::instruction::Value;

/// The value and size of one symbol of an outline.
pub(super) struct LateField {
    owner: Owner,
    index: usize,
    values: [Option<Value>; 2],
    location: Location,
}

impl Program {
    pub(super) fn outline_directive(&mut self, input: &mut Input) -> Result<bool> {
        if input.name == ".layout" {
            self.outlines.insert(self.owner, read_header(input)?);
            return Ok(true);
        }
        let Some(name) = input.name.strip_prefix(".layout_") else { return Ok(false) };
        let Some(outline) = self.outlines.get_mut(&self.owner) else { return input.refuse("belongs after .layout") };
        match name {
            "section" => outline.sections.push(read_section(input)?),
            "strings" => match outline.sections.last_mut() {
                Some(section) => section.strings.get_or_insert_default().extend(input.string()?),
                None => return input.refuse("belongs after .layout_section"),
            },
            "order" => outline.order = input.list(Input::number)?,
            "segments" => outline.segment_alignments = input.list(Input::number)?,
            "symbol" => {
                let (symbol, values) = read_symbol(input)?;
                let owner = self.owner;
                let index = outline.symbols.len();
                let location = input.asm.location();
                self.late_fields.push(LateField { owner, index, values, location });
                outline.symbols.push(symbol);
            }
            "omit_section" => outline.omitted_sections.push(input.string()?),
            "omit_symbol" => outline.omitted_symbols.push(input.string()?),
            "relocate_to_variables" => outline.relocates_to_variables = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn resolve_outlines(&mut self, asm: &mut Assembler) {
        for LateField { owner, index, values, location } in std::mem::take(&mut self.late_fields) {
            let [value, size] = values.map(|value| {
                let offset = offset_of(asm, value?, None);
                offset.or_else(|| {
                    asm.error(location, "expected a number or a label");
                    None
                })
            });
            if let Some(symbol) = self.outlines.get_mut(&owner).and_then(|outline| outline.symbols.get_mut(index)) {
                (symbol.value, symbol.size) = (value, size);
            }
        }
    }
}

fn read_header(input: &mut Input) -> Result<Outline> {
    Ok(Outline {
        os_abi: input.number()?,
        abi_version: input.next()?.number()?,
        kind: input.next()?.number()?,
        machine: input.next()?.number()?,
        flags: input.next()?.number()?,
        section_names: input.next()?.number()?,
        ..Outline::default()
    })
}

fn read_section(input: &mut Input) -> Result<OutlineSection> {
    Ok(OutlineSection {
        name: input.string()?,
        kind: input.next()?.number()?,
        flags: input.next()?.number()?,
        alignment: input.next()?.number()?,
        entry_size: input.next()?.number()?,
        link: input.next()?.number()?,
        info: input.next()?.number()?,
        name_offset: input.then_optional(Input::number)?,
        strings: None,
    })
}

/// Returns the symbol, and its value and size apart from it.
fn read_symbol(input: &mut Input) -> Result<(OutlineSymbol, [Option<Value>; 2])> {
    let name = input.string()?;
    let info = input.next()?.number()?;
    let other = input.next()?.number()?;
    let section = input.next()?.number()?;
    let values = [input.then_optional(Input::value)?, input.then_optional(Input::value)?];
    let name_offset = input.then_optional(Input::number)?;
    Ok((OutlineSymbol { name, name_offset, info, other, section, value: None, size: None }, values))
}

fn optional(number: Option<impl LowerHex>) -> String {
    number.map_or_else(String::new, |number| format!("{number:#x}"))
}

impl Listing<'_> {
    /// `spell` may give expressions for the value and size of the symbol at an index.
    pub fn outline(&mut self, outline: Option<&Outline>, spell: impl Fn(usize) -> Option<[String; 2]>) {
        let Some(outline) = outline else { return };
        let Outline { os_abi, abi_version, kind, machine, flags, section_names, .. } = outline;
        self.comment("How the ELF file is arranged. Offsets and sizes are computed.");
        self.global(
            ".layout",
            format_args!("{os_abi}, {abi_version}, {kind}, {machine:#x}, {flags:#x}, {section_names}"),
        );
        for section in &outline.sections {
            let OutlineSection { name, name_offset, kind, flags, alignment, entry_size, link, info, strings } = section;
            let name = quoted(name);
            let offset = optional(*name_offset);
            self.layout(
                "section",
                format_args!("{name}, {kind}, {flags:#x}, {alignment}, {entry_size}, {link}, {info}, {offset}"),
            );
            for part in
                strings.iter().flat_map(|strings| strings.chunks(80).chain(strings.is_empty().then_some(&[][..])))
            {
                self.layout("strings", quoted(part));
            }
        }
        if !outline.order.is_empty() {
            self.layout("order", Joined(&outline.order));
        }
        if !outline.segment_alignments.is_empty() {
            self.layout("segments", Joined(&outline.segment_alignments));
        }
        for (index, symbol) in outline.symbols.iter().enumerate() {
            let OutlineSymbol { name, name_offset, info, other, section, .. } = symbol;
            let name = quoted(name);
            let offset = optional(*name_offset);
            let [value, size] = spell(index).unwrap_or([symbol.value, symbol.size].map(optional));
            self.layout("symbol", format_args!("{name}, {info:#x}, {other}, {section}, {value}, {size}, {offset}"));
        }
        outline.omitted_sections.iter().for_each(|name| self.layout("omit_section", quoted(name)));
        outline.omitted_symbols.iter().for_each(|name| self.layout("omit_symbol", quoted(name)));
        if outline.relocates_to_variables {
            self.layout("relocate_to_variables", "");
        }
    }

    fn layout(&mut self, what: &str, operands: impl Display) {
        self.line(Depth::Kernel, format!(".layout_{what} {operands}").trim_end_matches([',', ' ']));
    }
}
