//! Spells out the notes that have a directive.

use gcnkit_formats::elf::{Section, abi};
use gcnkit_formats::hsa::Note;

use crate::Target;
use crate::containers::hsa::print;
use crate::disassembler::listing::{Content, Span};

/// The directives for notes all write to the one section of this name.
pub(super) fn has_directives(section: &Section) -> bool {
    section.kind == abi::SHT_NOTE
        && section.name == b".note"
        && section.group.is_none()
        && section.relocations.is_empty()
}

pub(super) fn spans(section: &Section, target: &Target) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut start = 0;
    let mut rest = &section.data[..];
    while let Some((note, after)) = Note::read(rest) {
        let stored = &rest[..rest.len() - after.len()];
        let mut text = Vec::new();
        let end = start + stored.len() as u64;
        if note.to_bytes() == stored && print::note(target, &note, &mut text) {
            spans.push(Span { range: start..end, content: Content::Text(text) });
        }
        (start, rest) = (end, after);
    }
    spans
}
