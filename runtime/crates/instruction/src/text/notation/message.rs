//! `sendmsg(MSG_GS, GS_OP_EMIT, 0)`.
//!
//! A message that is named must have an operation and a stream that suit it. One that is numbered need not.

use gcnkit_isa::instructions::{InstructionSet, NameTable, Part};

use super::mask;
use crate::text::reader::{Reader, Result};
use crate::text::writer::Writer;

/// An operation that a message has.
struct Operation {
    name: &'static [u8],
    number: u32,
    takes_stream: bool,
}

fn operations(set: &InstructionSet, part: &Part, message: u32) -> impl Iterator<Item = Operation> {
    let own = set.names(NameTable::OPERATION).iter().filter(move |name| name.value & !part.mask() == message);
    let own =
        own.map(|name| Operation { name: name.name.as_bytes(), number: part.get(name.value), takes_stream: false });
    let has_streams = set.name_of(NameTable::STREAM_MESSAGE, message).is_some();
    let streamed = set.names(NameTable::STREAM_OPERATION).iter().filter(move |_| has_streams);
    own.chain(streamed.map(|name| Operation { name: name.name.as_bytes(), number: name.value, takes_stream: true }))
}

impl Reader<'_, '_> {
    pub(super) fn message(&mut self, parts: &[Part]) -> Result<Option<u32>> {
        let ([id, operation, stream], true) = (parts, self.eat_call(b"sendmsg")) else { return Ok(None) };
        let (set, start) = (self.set, self.rest);
        let named = set.value_of(NameTable::MESSAGE, self.peek_word()).is_some();
        let message = self.name_or_number(NameTable::MESSAGE, id.field.holds)?;
        let number = self.eat(b',').then(|| self.operation(operation, message, named)).transpose()?;
        let stream_number = self.eat(b',').then(|| self.up_to(stream.field.holds)).transpose()?;
        self.expect(b')')?;
        if named {
            let known = || operations(set, operation, message);
            let fault = match (number.map(|number| known().find(|known| known.number == number)), stream_number) {
                (None, _) if known().next().is_some() => Some("this message needs an operation"),
                (Some(None), _) => Some("this message has no such operation"),
                (Some(Some(known)), Some(_)) if !known.takes_stream => Some("this operation takes no stream"),
                _ => None,
            };
            fault.map_or(Ok(()), |fault| Err(self.error(start, || fault)))?;
        }
        Ok(Some(message | operation.with(0, number.unwrap_or(0)) | stream.with(0, stream_number.unwrap_or(0))))
    }

    fn operation(&mut self, part: &Part, message: u32, named: bool) -> Result<u32> {
        let word = self.peek_word();
        let own = operations(self.set, part, message).find(|known| known.name == word).map(|known| known.number);
        let any = || {
            let single = self.set.value_of(NameTable::OPERATION, word).map(|value| part.get(value));
            single.or_else(|| self.set.value_of(NameTable::STREAM_OPERATION, word)).filter(|_| !named)
        };
        match own.or_else(any) {
            Some(number) => {
                self.skip(word);
                Ok(number)
            }
            None if self.is_foreign_name(NameTable::OPERATION) || self.is_foreign_name(NameTable::STREAM_OPERATION) => {
                Err(self.error(self.rest, || "this message has no such operation on this GPU"))
            }
            None => self.up_to(part.field.holds),
        }
    }
}

impl Writer<'_> {
    pub(super) fn message(&mut self, parts: &[Part], value: u32) {
        let [id, operation, stream] = parts else { return self.decimal(value) };
        // Where the message has grown over the operation's bits, there are no operations or streams to show.
        let shown = if id.mask() & operation.mask() == 0 { mask(parts) } else { id.mask() };
        if value & !shown != 0 {
            return self.decimal(value);
        }
        let (set, message, others) = (self.set, id.get(value), value & !id.mask());
        let (number, stream) = (operation.get(others), stream.get(others));
        let known = operations(set, operation, message)
            .find(|known| known.number == number && (known.takes_stream || stream == 0));
        let bare = others == 0 && operations(set, operation, message).next().is_none();
        self.call("sendmsg", |writer| match (set.name_of(NameTable::MESSAGE, message), known) {
            (Some(name), _) if bare => writer.text(name),
            (Some(name), Some(known)) => {
                writer.separated(", ", [name, known.name], Writer::text);
                if known.takes_stream {
                    writer.text(", ");
                    writer.decimal(stream);
                }
            }
            _ => writer.separated(", ", [message, number, stream], Writer::decimal),
        });
    }
}
