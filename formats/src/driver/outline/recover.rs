//! Finds the outline of a file.

use foldhash::HashSet;

use super::{Claims, Outline, OutlineSection, OutlineSymbol};
use crate::driver::{Elf, Image, Result};
use crate::elf::abi;

impl Image<'_> {
    /// The shortest outline with which `write` turns this image into `original`, or else the fullest.
    /// There is none if the image is that file already.
    pub fn outline_for(&self, original: &Elf, write: impl Fn(Image) -> Result<Vec<u8>>) -> Option<Outline> {
        let reproduces = |outline: Option<&Outline>| {
            self.clone().arranged(outline).and_then(&write).is_ok_and(|bytes| bytes == original.view.bytes)
        };
        if reproduces(None) {
            return None;
        }
        let full = self.full_outline(original);
        let mut without_strings = full.clone();
        for section in &mut without_strings.sections {
            section.name_offset = None;
            section.strings = None;
        }
        without_strings.symbols.iter_mut().for_each(|symbol| symbol.name_offset = None);
        let sections_only = Outline { symbols: Vec::new(), omitted_symbols: Vec::new(), ..without_strings.clone() };
        Some([sections_only, without_strings].into_iter().find(|outline| reproduces(Some(outline))).unwrap_or(full))
    }

    fn full_outline(&self, Elf { file, symbols, .. }: &Elf) -> Outline {
        let sections = file.sections.iter().skip(1).map(|section| OutlineSection {
            name: section.name.to_vec(),
            name_offset: Some(section.header.sh_name),
            kind: section.header.sh_type.0,
            flags: section.header.sh_flags.0,
            alignment: section.header.sh_addralign,
            entry_size: section.header.sh_entsize,
            link: section.header.sh_link,
            info: section.header.sh_info,
            strings: (section.header.sh_type == abi::SHT_STRTAB).then(|| section.data.to_vec()),
        });
        let present: HashSet<_> = file.sections.iter().map(|section| section.name).collect();
        let absent = self.parts.iter().map(|part| part.name).filter(|name| !present.contains(name));
        let tables = file.sections.iter().filter(|section| section.header.sh_type == abi::SHT_RELA);
        let relocations = tables.flat_map(|table| file.relocation_rows(table).unwrap_or_default());
        let mut targets = relocations.filter_map(|relocation| symbols.get(relocation.r_sym as usize));
        let mut outline = Outline {
            os_abi: file.header.os_abi,
            abi_version: file.header.abi_version,
            kind: file.kind.0,
            machine: file.machine.0,
            flags: file.header.flags,
            section_names: file.section_names as u16,
            sections: sections.collect(),
            order: file_order(file),
            omitted_sections: absent.map(<[u8]>::to_vec).collect(),
            relocates_to_variables: targets.any(|symbol| symbol.info.st_type() == abi::STT_OBJECT),
            segment_alignments: file.segments.iter().map(|segment| segment.p_align).collect(),
            ..Outline::default()
        };

        let own = self.clone().arranged(Some(&outline)).map(|image| image.symbols).unwrap_or_default();
        let mut claims = Claims::new(own.iter().map(|symbol| (&symbol.name, symbol.section)));
        for symbol in symbols {
            let claimed = claims.claim(&(&symbol.name, symbol.section)).map(|index| &own[index]);
            outline.symbols.push(OutlineSymbol {
                name: symbol.name.clone(),
                name_offset: symbol.name_offset,
                info: symbol.info.0,
                other: symbol.other,
                section: symbol.section as u16,
                value: Some(symbol.value).filter(|&value| claimed.is_none_or(|own| own.value != value)),
                size: Some(symbol.size).filter(|&size| claimed.is_none_or(|own| own.size != size)),
            });
        }
        outline.omitted_symbols = claims.unclaimed().into_iter().map(|index| own[index].name.clone()).collect();
        outline.omitted_symbols.dedup();
        outline
    }
}

/// Empty if the sections lie in the order of their indices, ahead of the section table.
fn file_order(file: &crate::elf::File) -> Vec<u16> {
    let mut places = Vec::new();
    let mut end = 0;
    for (index, section) in file.sections.iter().enumerate().skip(1) {
        // A section without contents may say that it is at offset 0.
        let offset = if section.header.sh_offset == 0 { end } else { section.header.sh_offset };
        end = offset.saturating_add(section.data.len() as u64);
        places.push((offset, end, index as u16));
    }
    places.push((file.section_table_offset, u64::MAX, 0));
    if places.is_sorted() {
        return Vec::new();
    }
    places.sort_unstable();
    places.into_iter().map(|(_, _, index)| index).collect()
}
