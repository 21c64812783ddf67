//! A kernel's metadata: lines that start with a semicolon, with fields between colons.
//!
//! The text is handled as Latin-1, in which every byte is a character.

use std::borrow::Cow;
use std::fmt::{self, Write};

use foldhash::HashMap;

use super::{Binary, Config, Driver, Id, Kernel};
use crate::driver::argument::{Access, Argument, Class, Space, Type};
use crate::driver::{Error, Result, invalid};

const ACCESSES: [(Access, &str); 3] = [(Access::Read, "RO"), (Access::Write, "WO"), (Access::ReadWrite, "RW")];
const SPACES: [(Space, &str); 4] =
    [(Space::Local, "hl"), (Space::Global, "uav"), (Space::Constant, "c"), (Space::Constant, "hc")];

const USUAL_SIZE: usize = 512;

fn text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.into(),
        _ => bytes.iter().map(|&byte| char::from(byte)).collect(),
    }
}

fn bytes(text: &str) -> Vec<u8> {
    if text.is_ascii() { text.into() } else { text.chars().map(|character| character as u8).collect() }
}

struct Lines(String);

impl Lines {
    fn add(&mut self, line: fmt::Arguments) {
        self.0.push(';');
        let _ = self.0.write_fmt(line);
        self.0.push('\n');
    }
}

/// Returns the metadata, and how many bytes the arguments take.
pub(super) fn write(config: &Config, kernel: &[u8], binary: &Binary, id: u32) -> Result<(Vec<u8>, u32)> {
    let symbol = super::PROGRAM.around(kernel);
    let symbol = text(&symbol);
    let mut lines = Lines(String::with_capacity(USUAL_SIZE));
    lines.add(format_args!("ARGSTART:{symbol}"));
    lines.add(format_args!("version:3:1:{}", if binary.driver < Driver::V1124 { 104 } else { 111 }));
    lines.add(format_args!("device:{}", binary.device.name.to_ascii_lowercase()));
    lines.add(format_args!("uniqueid:{id}"));
    lines.add(format_args!("memory:uavprivate:{}", config.private_size.unwrap_or(0)));
    lines.add(format_args!("memory:hwlocal:{}", config.local_size));
    lines.add(format_args!("memory:hwregion:{}", config.region_size));
    if let Some([x, y, z]) = config.workgroup_size {
        lines.add(format_args!("cws:{x}:{y}:{z}"));
    }
    let mut offset = 0u32;
    for (index, argument) in config.arguments.iter().enumerate() {
        let size = add_argument(&mut lines, argument, offset, binary)?;
        if argument.is_const {
            lines.add(format_args!("constarg:{index}:{}", text(&argument.name)));
        }
        offset = offset.saturating_add(size.saturating_add(15) & !15);
    }
    if !binary.global_data.is_empty() {
        lines.add(format_args!("memory:datareqd"));
    }
    lines.add(format_args!("function:1:{id}"));

    let passed = config.arguments.iter().filter(|argument| argument.is(Class::Sampler));
    for (slot, value) in (passed.clone().count()..).zip(&config.samplers) {
        lines.add(format_args!("sampler:unknown_{value}:{slot}:1:{value}"));
    }
    for (slot, sampler) in passed.enumerate() {
        lines.add(format_args!("sampler:{}:{slot}:0:0", text(&sampler.name)));
    }
    if binary.is_64 {
        lines.add(format_args!("memory:64bitABI"));
    }
    let ids = [config.default_uav, config.printf_uav, config.constant_uav, config.private_uav];
    for (key, id) in ["uavid", "printfid", "cbid", "privateid"].into_iter().zip(ids) {
        if let Some(id) = id.number() {
            lines.add(format_args!("{key}:{id}"));
        }
    }
    for (index, argument) in config.arguments.iter().enumerate() {
        lines.add(format_args!("reflection:{index}:{}", text(&argument.type_name)));
    }
    lines.add(format_args!("ARGEND:{symbol}"));
    Ok((bytes(&lines.0), offset))
}

/// Returns how many bytes the argument takes.
fn add_argument(lines: &mut Lines, argument: &Argument, offset: u32, binary: &Binary) -> Result<u32> {
    let name = text(&argument.name);
    let kind = argument.kind;
    let slot = argument.resource.unwrap_or(1);
    let element = kind.element.catalyst;
    let structure_size = argument.structure_size;
    Ok(match (argument.space, kind.class()) {
        (None, Class::Counter32) => {
            lines.add(format_args!("counter:{name}:32:{slot}:1:{offset}"));
            16
        }
        _ if element.is_empty() => return invalid(format!("Catalyst has no arguments of type {kind}")),
        (Some(space), class) => {
            let (element, size) = match (class, structure_size) {
                (Class::Structure, 0) => ("opaque", 4),
                (Class::Structure, size) => (element, size),
                _ => (element, kind.padded_lanes() * kind.element.size),
            };
            let mut spaces = SPACES.iter().filter(|row| row.0 == space).map(|row| row.1);
            let place = if binary.driver.has_constants_in_uavs() { spaces.next() } else { spaces.next_back() };
            let place = place.unwrap_or_default();
            let access = if argument.is_const || space == Space::Constant { "RO" } else { "RW" };
            let volatile = u8::from(argument.is_volatile);
            let restrict = u8::from(argument.is_restrict);
            lines.add(format_args!(
                "pointer:{name}:{element}:1:1:{offset}:{place}:{slot}:{size}:{access}:{volatile}:{restrict}"
            ));
            16
        }
        (None, Class::Image(_)) => {
            let access = ACCESSES[argument.access as usize - 1].1;
            lines.add(format_args!("image:{name}:{element}:{access}:{slot}:1:{offset}"));
            32
        }
        (None, Class::Structure) => {
            lines.add(format_args!("value:{name}:struct:{structure_size}:1:{offset}"));
            structure_size
        }
        (None, _) => {
            let size = kind.padded_lanes() * kind.element.size.max(4);
            lines.add(format_args!("value:{name}:{element}:{}:1:{offset}", kind.lanes));
            size
        }
    })
}

/// The numbers that the metadata gives its kernel, which no other kernel may have.
pub(super) fn ids(metadata: &[u8]) -> Vec<u32> {
    let id = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
        [";uniqueid", id] | [";function", _, id, ..] => id.parse().ok(),
        _ => None,
    };
    text(metadata).lines().filter_map(id).collect()
}

/// The part of the configuration that the metadata holds.
pub(super) fn read(kernel: &Kernel) -> Result<Config> {
    let mut reader = Reader::default();
    let config = &mut reader.config;
    [config.default_uav, config.printf_uav, config.constant_uav, config.private_uav] = [Id::Absent; 4];
    let metadata = text(&kernel.metadata);
    let mut fields = Vec::new();
    for (number, line) in (1..).zip(metadata.lines()) {
        fields.clear();
        fields.extend(line.split([':']));
        reader.line(&fields).ok_or_else(|| {
            let name = kernel.name.escape_ascii();
            let line = line.escape_debug();
            Error::Invalid(format!("line {number} of the metadata of kernel '{name}' is malformed: {line}"))
        })?;
    }
    reader.samplers.sort_by_key(|&(slot, _)| slot);
    Ok(Config { samplers: reader.samplers.into_iter().map(|(_, value)| value).collect(), ..reader.config })
}

#[derive(Default)]
struct Reader {
    config: Config,
    /// Slots and values.
    samplers: Vec<(u32, u32)>,
    argument_indices: HashMap<Vec<u8>, usize>,
}

impl Reader {
    fn line(&mut self, fields: &[&str]) -> Option<()> {
        let config = &mut self.config;
        let number = |field: &str| field.parse::<u32>().ok();
        match fields[..] {
            [";memory", "hwlocal", size] => config.local_size = number(size)?,
            [";memory", "hwregion", size] => config.region_size = number(size)?,
            [";memory", "uavprivate", size] => config.private_size = Some(number(size)?),
            [";cws", x, y, z] => config.workgroup_size = Some([number(x)?, number(y)?, number(z)?]),
            [";uavid", id] => config.default_uav = Id::Number(number(id)?),
            [";printfid", id] => config.printf_uav = Id::Number(number(id)?),
            [";cbid", id] => config.constant_uav = Id::Number(number(id)?),
            [";privateid", id] => config.private_uav = Id::Number(number(id)?),
            [";value" | ";pointer" | ";image" | ";counter", name, ..] => {
                self.argument_indices.insert(bytes(name), config.arguments.len());
                config.arguments.push(read_argument(fields)?);
            }
            [";constarg", index, ..] => config.arguments.get_mut(number(index)? as usize)?.is_const = true,
            [";sampler", name, slot, _, value] if name.starts_with("unknown_") => {
                self.samplers.push((number(slot)?, number(value)?));
            }
            [";sampler", name, ..] => {
                if let Some(&index) = self.argument_indices.get(&bytes(name)) {
                    config.arguments[index].kind = Type::of(Class::Sampler);
                }
            }
            [";reflection", index, ..] => {
                let argument = config.arguments.get_mut(number(index)? as usize)?;
                set_type_name(argument, bytes(&fields.get(2..)?.join(":")));
            }
            _ => {}
        }
        Some(())
    }
}

fn read_argument(fields: &[&str]) -> Option<Argument> {
    let number = |field: &str| field.parse::<u32>().ok();
    let plain = |kind| Argument::new(bytes(fields[1]), kind);
    Some(match (fields[0], &fields[2..]) {
        (";value", ["struct", size, ..]) => {
            Argument { structure_size: number(size)?, ..plain(Type::of(Class::Structure)) }
        }
        (";value", [element, lanes, ..]) => plain(Type::find(number(lanes)?, |row| row.catalyst == *element)?),
        (";counter", ["32", slot, ..]) => {
            Argument { resource: Some(number(slot)?), ..plain(Type::of(Class::Counter32)) }
        }
        (";image", [dimensions, access, slot, ..]) => Argument {
            access: ACCESSES.iter().find(|row| row.1 == *access)?.0,
            resource: Some(number(slot)?),
            ..plain(Type::find(1, |row| row.catalyst == *dimensions)?)
        },
        (";pointer", [element, _, _, _, space, slot, size, access, volatile, restrict, ..]) => {
            let space = SPACES.iter().find(|row| row.1 == *space)?.0;
            let class = if ["struct", "opaque"].contains(element) { Class::Structure } else { Class::Void };
            Argument {
                space: Some(space),
                resource: Some(number(slot)?).filter(|_| space != Space::Local),
                structure_size: if *element == "struct" { number(size)? } else { 0 },
                is_const: *access == "RO" && space == Space::Global,
                is_volatile: *volatile == "1",
                is_restrict: *restrict == "1",
                ..plain(Type::of(class))
            }
        }
        _ => return None,
    })
}

/// Only the name of a pointer's type says what it points to.
fn set_type_name(argument: &mut Argument, name: Vec<u8>) {
    if argument.space.is_some() && argument.kind.class() == Class::Void {
        let pointee = name.split_last().and_then(|(_, pointee)| Type::declared_as(pointee));
        let enumeration = Type::named(b"uint").filter(|_| name.starts_with(b"enum "));
        argument.kind = pointee.or(enumeration).unwrap_or(argument.kind);
    }
    argument.type_name = name;
}
