//! Values that are written by their parts, where the dialect differs from LLVM's.
//!
//! Wait counters and messages that have stray bits end in `:` and the whole value.

use gcnkit_isa::instructions::{NameTable, Notation, Part};

use crate::text::notation::mask;
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

/// Only the operations of the geometry shader have names, and listings show no others.
const LAST_OPERATION: u32 = 3;
/// Each part of a typed buffer's format has this value unless it is named.
const DEFAULT_FORMAT: u32 = 1;

pub fn read(reader: &mut Reader, notation: Notation, parts: &[Part], max: u32) -> Result<u32> {
    let (value, shown) = match notation {
        Notation::BufferFormat if reader.eat(b'[') => return buffer_format(reader, parts),
        Notation::Attribute => return attribute(reader, parts),
        Notation::Message if reader.eat_call(b"sendmsg") => (message(reader, parts)?, message_mask(parts)),
        Notation::Counters => (reader.notation(notation, parts, max)?, mask(parts)),
        _ => return reader.notation(notation, parts, max),
    };
    Ok(if reader.eat(b':') { value | reader.up_to(max)? & !shown } else { value })
}

pub fn write(writer: &mut Writer, notation: Notation, parts: &[Part], value: u32) {
    let shown = match (notation, parts) {
        (Notation::Counters, _) if value & mask(parts) != mask(parts) || value == mask(parts) => {
            writer.counters(parts, value & mask(parts), " & ");
            mask(parts)
        }
        (Notation::Counters, _) => return writer.hex(value.into()),
        (Notation::Message, _) => {
            writer.call("sendmsg", |writer| write_message(writer, parts, value));
            message_mask(parts)
        }
        (Notation::HardwareRegister, [id, offset, size]) => {
            return writer.call("hwreg", |writer| {
                writer.name_or_number(NameTable::HARDWARE_REGISTER, id.get(value));
                writer.text(", ");
                writer.separated(", ", [offset.get(value), size.get(value) + 1], Writer::decimal);
            });
        }
        _ => return writer.notation(notation, parts, value),
    };
    if value & !shown != 0 {
        writer.text(" :");
        writer.hex(value.into());
    }
}

/// Consumes a name whose number may have leading zeros, as in `param007`. It ends at a dot.
pub fn padded_name(reader: &mut Reader, table: NameTable) -> Option<u32> {
    let word = reader.peek_word().split(|byte| *byte == b'.').next()?;
    let (stem, number) = word.split_at(word.iter().take_while(|byte| !byte.is_ascii_digit()).count());
    let zeros = number.iter().take_while(|digit| **digit == b'0').count().min(number.len().saturating_sub(1));
    reader.set.value_of(table, &[stem, &number[zeros..]].concat()).inspect(|_| reader.skip(word))
}

/// `attr3.x`, with any blanks around the dot.
fn attribute(reader: &mut Reader, parts: &[Part]) -> Result<u32> {
    let mut whole = 0;
    for (index, (part, table)) in parts.iter().filter_map(|part| Some((part, part.names?))).enumerate() {
        if index > 0 {
            reader.expect(b'.')?;
        }
        whole = part.with(whole, padded_name(reader, table).ok_or_else(|| reader.unknown_name(table))?);
    }
    Ok(whole)
}

/// The operation and the stream, unless the message has grown over their bits.
fn details(parts: &[Part]) -> Option<(&Part, &Part)> {
    match parts {
        [id, operation, stream] if id.mask() & operation.mask() == 0 => Some((operation, stream)),
        _ => None,
    }
}

fn message_mask(parts: &[Part]) -> u32 {
    parts[0].mask() | details(parts).map_or(0, |(operation, stream)| operation.with(stream.mask(), LAST_OPERATION))
}

/// What follows `sendmsg(`.
fn message(reader: &mut Reader, parts: &[Part]) -> Result<u32> {
    let mut value = reader.name_or_number(NameTable::MESSAGE, parts[0].field.holds)?;
    if let Some((operation, stream)) = details(parts)
        && reader.eat(b',')
    {
        // One name has a hyphen, and so is no single word.
        let mut names = reader.set.names(NameTable::STREAM_OPERATION).iter();
        let hyphenated = names.find_map(|name| {
            let rest = reader.after(name.name.as_bytes()).filter(|_| name.name.as_bytes().contains(&b'-'))?;
            Some((rest, name.value))
        });
        let number = match hyphenated {
            Some((rest, number)) => {
                reader.advance_to(rest);
                number
            }
            None => reader.name_or_number(NameTable::STREAM_OPERATION, operation.field.holds)?,
        };
        value = operation.with(value, number);
        if reader.eat(b',') {
            value = stream.with(value, reader.up_to(stream.field.holds)?);
        }
    }
    reader.expect(b')')?;
    Ok(value)
}

fn write_message(writer: &mut Writer, parts: &[Part], value: u32) {
    let (set, id) = (writer.set, parts[0].get(value));
    writer.name_or_number(NameTable::MESSAGE, id);
    let Some((operation, stream)) = details(parts) else { return };
    let is_unknown = id != 0 && set.name_of(NameTable::MESSAGE, id).is_none();
    let (operation, stream) = (operation.get(value), stream.get(value));
    if is_unknown || set.name_of(NameTable::STREAM_MESSAGE, id).is_some() || (operation, stream) != (0, 0) {
        writer.text(", ");
        writer.name_or_number(NameTable::STREAM_OPERATION, operation & LAST_OPERATION);
    }
    if (operation & LAST_OPERATION, stream) != (0, 0) {
        writer.text(", ");
        writer.decimal(stream);
    }
}

/// What follows the `[` of `[32,float]`, `[32]` or `[float]`.
fn buffer_format(reader: &mut Reader, parts: &[Part]) -> Result<u32> {
    let mut value = DEFAULT_FORMAT;
    for (index, part) in parts.iter().enumerate() {
        let Some(table) = part.names else { continue };
        let is_last = index + 1 == parts.len();
        if is_last || reader.peek() == Some(b'@') || reader.set.value_of(table, reader.peek_word()).is_some() {
            value = part.with(value, reader.name_or_expression(table, part.field.holds)?);
            if is_last || !reader.eat(b',') {
                break;
            }
        }
    }
    reader.expect(b']')?;
    Ok(value)
}
