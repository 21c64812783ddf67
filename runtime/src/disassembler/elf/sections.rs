//! The directives that open each section, and the order in which a reader meets the sections.

use foldhash::HashMap;
use gcnkit_formats::elf::{Object, Section, abi};

use super::Source;
use super::symbols::{quoted, spelled};
use crate::assembler::{self, SectionRequest};
use crate::containers::layout::put_name;
use crate::disassembler::listing::put;

const FLAG_LETTERS: [(abi::SectionFlags, u8); 10] = [
    (abi::SHF_ALLOC, b'a'),
    (abi::SHF_WRITE, b'w'),
    (abi::SHF_EXECINSTR, b'x'),
    (abi::SHF_MERGE, b'M'),
    (abi::SHF_STRINGS, b'S'),
    (abi::SHF_LINK_ORDER, b'o'),
    (abi::SHF_GROUP, b'G'),
    (abi::SHF_TLS, b'T'),
    (abi::SHF_GNU_RETAIN, b'R'),
    (abi::SHF_EXCLUDE, b'e'),
];

const KIND_NAMES: [(abi::SectionType, &str); 5] = [
    (abi::SHT_PROGBITS, "progbits"),
    (abi::SHT_NOBITS, "nobits"),
    (abi::SHT_NOTE, "note"),
    (abi::SHT_INIT_ARRAY, "init_array"),
    (abi::SHT_FINI_ARRAY, "fini_array"),
];

/// The sections that a person reads, code first, and then those that are opaque. One name's sections keep their order.
pub(super) fn reading_order(object: &Object) -> (Vec<usize>, Vec<usize>) {
    let mut ranks = HashMap::default();
    let mut rank = |section: &Section| {
        let own = (!section.is_code(), section.kind == abi::SHT_NOTE || !section.is_loaded());
        *ranks.entry(section.name.clone()).or_insert(own)
    };
    let mut order: Vec<usize> = (0..object.sections.len()).collect();
    order.sort_by_cached_key(|&index| rank(&object.sections[index]));
    order.into_iter().partition(|&index| !object.sections[index].is_perishable())
}

/// The flags that `.section` can state for a section.
fn stated_flags(section: &Section) -> abi::SectionFlags {
    let mut flags = FLAG_LETTERS.iter().fold(abi::SectionFlags(0), |flags, &(flag, _)| flags | section.flags & flag);
    let conditions = [
        (abi::SHF_MERGE, section.entry_size != 0),
        (abi::SHF_LINK_ORDER, section.linked_to.is_some()),
        (abi::SHF_GROUP, section.group.is_some()),
    ];
    conditions.iter().filter(|(_, holds)| !holds).for_each(|&(flag, _)| flags = flags.without(flag));
    if section.group.is_some() { flags | abi::SHF_GROUP } else { flags }
}

impl<'a> Source<'a> {
    /// `occurrences` counts the sections of each name and group, since all but the first need a unique number.
    pub(super) fn open_section(
        &mut self,
        index: usize,
        occurrences: &mut HashMap<(&'a [u8], Option<usize>), u32>,
    ) -> Vec<u8> {
        let section = &self.file.object.sections[index];
        let count = *occurrences.entry((&section.name, section.group)).and_modify(|count| *count += 1).or_insert(0);
        let flags = stated_flags(section);
        let is_spelled = !section.name.is_empty()
            && section.name.iter().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~'));
        let name = if is_spelled { section.name.clone() } else { format!("unnamed.{index}").into() };
        let is_text = section.name == b".text" && count == 0 && section.group.is_none();
        let mut text = Vec::from(if is_text { "\n\t.text" } else { "\n\t.section " });
        if !is_text {
            put_name(&name, &mut text);
            self.put_attributes(section, flags, &mut text);
        }
        if count > 0 {
            text.extend(format!(", unique, {count}").bytes());
        }
        text.push(b'\n');

        let implied = if is_text { assembler::Section::text() } else { SectionRequest::named(&name).section };
        let is_exact = (if is_text { 0 } else { flags.0 } | implied.flags) == section.flags.0
            && (section.entry_size == implied.entry_size || flags.contains(abi::SHF_MERGE))
            && section.alignment >= implied.alignment;
        if !(is_exact && is_spelled) {
            let Section { flags, alignment, entry_size, .. } = section;
            let own_name = if is_spelled { Vec::new() } else { [b", ", &quoted(&section.name)[..]].concat() };
            put(
                &mut text,
                &[format!("\t.elf_section {:#x}, {alignment}, {entry_size}", flags.0).as_bytes(), &own_name, b"\n"],
            );
        } else if section.alignment > 1 {
            text.extend(format!("\t.p2align {}\n", section.alignment.ilog2()).bytes());
        }
        text
    }

    fn put_attributes(&mut self, section: &Section, flags: abi::SectionFlags, out: &mut Vec<u8>) {
        let letters: Vec<u8> = FLAG_LETTERS.iter().filter(|(flag, _)| flags.contains(*flag)).map(|it| it.1).collect();
        let kind = KIND_NAMES.iter().find(|(kind, _)| *kind == section.kind);
        let kind = kind.map_or_else(|| format!("{:#x}", section.kind.0), |(_, name)| (*name).into());
        put(out, &[b", \"", &letters, b"\", @", kind.as_bytes()]);
        if flags.contains(abi::SHF_MERGE) {
            out.extend(format!(", {}", section.entry_size).bytes());
        }
        if let Some(linked) = section.linked_to {
            put(out, &[b", ", &self.listings[linked].label(0)]);
        }
        if let Some(group) = section.group.map(|group| self.file.object.groups[group]) {
            let signature = spelled(self.file.object.name_of(group.signature));
            put(out, &[b", ", &signature, if group.comdat { b", comdat" } else { b"" }]);
        }
    }
}
