//! The text of one section, in either dialect: instructions, data, and the labels between them.
//!
//! A container describes the section with spans, marks and fields. Printing then drops no bit, and puts each mark
//! where it belongs even if that is inside an instruction.

mod code;
mod data;
pub mod distances;
mod output;
mod references;
mod scan;

use std::ops::Range;

use foldhash::HashMap;

pub use output::{Part, write};
pub use scan::{Findings, scan};

use crate::Target;
use crate::instruction::{Instruction, first_start};
pub use crate::syntax::put_hex;

/// How a listing is spelled.
#[derive(Clone, Copy)]
pub struct Style {
    /// Appends an instruction, with the given text in place of its branch offset or literal. Tells if it is exact.
    pub print: fn(&Instruction, Option<&[u8]>, &mut Vec<u8>) -> bool,
    /// The dialect can state the bits that an instruction ignores. Without that, such an instruction is data.
    pub spare_bits: bool,
    /// What starts a comment.
    pub comment: &'static str,
    /// A comment gives each instruction's address.
    pub addresses: bool,
    /// A comment gives each instruction's words.
    pub encodings: bool,
}

#[derive(Default)]
pub struct Listing<'a> {
    /// Empty for a section that only has a size.
    pub bytes: &'a [u8],
    pub address: u64,
    /// A label without a name is this followed by its address.
    pub label_prefix: String,
    /// They follow each other without gaps.
    pub spans: Vec<Span>,
    pub marks: Vec<Mark>,
    pub fields: Vec<Field>,
    /// By offset, the labels that branches may use.
    pub names: HashMap<u64, Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<u64>,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Code(Target),
    Data,
    Strings,
    /// Zeros that take no room in the file.
    Reserved,
    /// One word, repeated. With an alignment, it is computed to reach a multiple of that.
    Padding {
        word: u32,
        alignment: Option<u64>,
    },
    /// Lines that assemble to the span's bytes.
    Text(Vec<u8>),
}

/// Something to say at an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub offset: u64,
    pub kind: MarkKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// This symbol ends here.
    End(Vec<u8>),
    /// What follows stays at a multiple of this.
    Aligned(u64),
    Lines(Vec<u8>),
    Label(Vec<u8>),
    /// A label without a name.
    Target,
    /// A label that is written within the line of its instruction, so that nothing comes between them.
    Attached(Vec<u8>),
}

impl MarkKind {
    /// The order of marks at one offset.
    fn stage(&self) -> u8 {
        match self {
            Self::End(_) => 0,
            Self::Aligned(_) | Self::Lines(_) | Self::Label(_) => 1,
            Self::Target => 2,
            Self::Attached(_) => 3,
        }
    }
}

/// Bytes that an expression stands for.
#[derive(Clone, Debug)]
pub struct Field {
    pub range: Range<u64>,
    /// As the literal of an instruction, or, if the field has two bytes, as the target of a branch.
    pub operand: Option<Vec<u8>>,
    /// The lines that give the field as data.
    pub lines: Vec<u8>,
}

impl Listing<'_> {
    pub fn mark(&mut self, offset: u64, kind: MarkKind) {
        self.marks.push(Mark { offset, kind });
    }

    /// Whether one line can stand for these bytes: they lie within one span, and it is not made of directives.
    pub fn can_hold_field(&self, range: &Range<u64>) -> bool {
        let span = self.spans.get(self.spans.partition_point(|span| span.range.end <= range.start));
        span.is_some_and(|span| range.end <= span.range.end && !matches!(span.content, Content::Text(_)))
    }

    /// Leaves the bytes as they are, and returns `false`, if no line can stand for them.
    pub fn add_field(&mut self, field: Field) -> bool {
        let can_hold = self.can_hold_field(&field.range);
        self.fields.extend(can_hold.then_some(field));
        can_hold
    }

    /// Whether a line can start at an offset: no instruction and no block of directives reaches across it.
    pub fn starts_line(&self, offset: u64) -> bool {
        let Some(span) = self.spans.get(self.spans.partition_point(|span| span.range.end <= offset)) else {
            return true;
        };
        let [start, offset, end] = [span.range.start, offset, span.range.end].map(|offset| offset as usize);
        match &span.content {
            _ if start == offset => true,
            Content::Code(target) => {
                (offset - start).is_multiple_of(4) && first_start(target, &self.bytes[..end], start, offset) == offset
            }
            Content::Text(_) => false,
            _ => true,
        }
    }

    /// Makes sure that each of these offsets has a label.
    pub fn add_targets(&mut self, offsets: impl IntoIterator<Item = u64>) {
        let unnamed = offsets.into_iter().filter(|offset| !self.names.contains_key(offset));
        self.marks.extend(unnamed.map(|offset| Mark { offset, kind: MarkKind::Target }));
    }

    /// The label of an offset, which is added if there is none.
    pub fn label(&mut self, offset: u64) -> Vec<u8> {
        self.names.get(&offset).cloned().unwrap_or_else(|| self.anonymous_label(offset))
    }

    /// A label for an offset that is no symbol of the file.
    pub fn anonymous_label(&mut self, offset: u64) -> Vec<u8> {
        self.mark(offset, MarkKind::Target);
        let mut label = Vec::new();
        self.put_anonymous_label(offset, &mut label);
        label
    }

    fn put_label(&self, offset: u64, out: &mut Vec<u8>) {
        match self.names.get(&offset) {
            Some(name) => out.extend_from_slice(name),
            None => self.put_anonymous_label(offset, out),
        }
    }

    fn put_anonymous_label(&self, offset: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(self.label_prefix.as_bytes());
        put_hex(self.address.wrapping_add(offset), 1, out);
    }

    pub fn size(&self) -> u64 {
        self.spans.last().map_or(0, |span| span.range.end)
    }

    /// Keeps only what lies within `range`.
    pub fn trim(&mut self, range: Range<u64>) {
        // A label at the end stands for what follows, so it is kept only if that is padding.
        let next = self.spans.iter().find(|span| span.range.start == range.end);
        let keeps_end = next.is_none_or(|span| matches!(span.content, Content::Padding { .. }));
        let end = range.end.min(self.size());
        self.spans.retain(|span| range.contains(&span.range.start));
        self.marks.retain(|mark| match mark.kind {
            MarkKind::End(_) => range.contains(&mark.offset.wrapping_sub(1)),
            MarkKind::Target => range.contains(&mark.offset) || keeps_end && mark.offset == end,
            _ => range.contains(&mark.offset),
        });
    }

    /// Sorts the marks and fields. Call it once all are added.
    pub fn finish(&mut self) {
        self.marks.sort_by_key(|mark| (mark.offset, mark.kind.stage()));
        self.marks.dedup_by(|next, previous| next.kind.stage() >= 2 && next == previous);
        self.fields.sort_by_key(|field| field.range.start);
        self.fields.dedup_by(|next, previous| next.range.start < previous.range.end);
    }
}

/// Prints consecutive spans of a listing.
struct Printer<'a> {
    listing: &'a Listing<'a>,
    style: &'a Style,
    /// The marks and fields that are still to come.
    marks: &'a [Mark],
    fields: &'a [Field],
    out: &'a mut Vec<u8>,
    /// Room for the label of one branch.
    label: Vec<u8>,
}

impl<'a> Printer<'a> {
    fn print(listing: &'a Listing<'a>, spans: Range<usize>, style: &'a Style, out: &'a mut Vec<u8>) {
        let start = listing.spans.get(spans.start).map_or(0, |span| span.range.start);
        let marks = &listing.marks[listing.marks.partition_point(|mark| mark.offset < start)..];
        let fields = &listing.fields[listing.fields.partition_point(|field| field.range.start < start)..];
        let mut printer = Self { listing, style, marks, fields, out, label: Vec::new() };
        listing.spans[spans.clone()].iter().for_each(|span| printer.span(span));
        if spans.end == listing.spans.len() {
            printer.marks.iter().for_each(|mark| printer.mark(mark, listing.size()));
        }
    }

    fn span(&mut self, span: &Span) {
        let range = span.range.clone();
        match &span.content {
            Content::Code(target) => self.code(target, range),
            Content::Data => self.data(range, false),
            Content::Strings => self.data(range, true),
            Content::Reserved => self.reserved(range),
            &Content::Padding { word, alignment } if self.next_field(range.end).is_none() => {
                self.padding(range, word, alignment);
            }
            Content::Padding { .. } => self.data(range, false),
            Content::Text(text) => {
                self.marks_within(range);
                self.out.extend_from_slice(text);
            }
        }
    }

    /// Prints the marks of the bytes that the next line covers.
    #[inline]
    fn marks_within(&mut self, line: Range<u64>) {
        while let [mark, rest @ ..] = self.marks
            && mark.offset < line.end
        {
            self.marks = rest;
            self.mark(mark, line.start);
        }
    }

    fn mark(&mut self, mark: &Mark, position: u64) {
        let ahead = mark.offset.wrapping_sub(position) as i64;
        match &mark.kind {
            MarkKind::Lines(lines) => return self.out.extend_from_slice(lines),
            MarkKind::Aligned(_) if ahead != 0 => return,
            MarkKind::Aligned(alignment) => {
                return self.out.extend(format!("\t.p2align {}\n", alignment.ilog2()).bytes());
            }
            MarkKind::End(name) => {
                let ahead = signed(ahead);
                return put(self.out, &[b"\t.size ", name, b", .", ahead.as_bytes(), b"-", name, b"\n"]);
            }
            MarkKind::Label(name) | MarkKind::Attached(name) => self.out.extend_from_slice(name),
            MarkKind::Target => self.listing.put_anonymous_label(mark.offset, self.out),
        }
        match mark.kind {
            _ if ahead != 0 => put(self.out, &[b" = .", signed(ahead).as_bytes(), b"\n"]),
            MarkKind::Attached(_) if self.marks.first().is_none_or(|next| next.offset >= position + 4) => {
                self.out.push(b':');
            }
            _ => self.out.extend_from_slice(b":\n"),
        }
    }

    /// The next field, if it starts before `end`.
    fn next_field(&self, end: u64) -> Option<&'a Field> {
        self.fields.first().filter(|field| field.range.start < end)
    }

    fn bytes(&self, range: Range<u64>) -> &'a [u8] {
        &self.listing.bytes[range.start as usize..range.end as usize]
    }
}

pub fn put(out: &mut Vec<u8>, parts: &[&[u8]]) {
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// A term to append to an expression: `+4`, `-4`, or nothing for 0.
pub fn signed(value: i64) -> String {
    if value == 0 { String::new() } else { format!("{value:+}") }
}

/// Whether a name needs no quotes.
pub fn is_word(name: &[u8]) -> bool {
    name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
        && name.first().is_some_and(|first| !first.is_ascii_digit() && *first != b'$')
}

/// Appends text in double quotes, with escapes for all but printable ASCII.
pub fn put_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}
