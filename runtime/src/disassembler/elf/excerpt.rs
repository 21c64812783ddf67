//! The source of one kernel: its code, its descriptor and its metadata.

use std::io::Write;
use std::ops::Range;

use foldhash::HashMap;
use gcnkit_formats::elf::abi;
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};

use super::kernels::{Kernel, spot_of};
use super::pointers::Pointers;
use super::{Source, Spot, notes};
use crate::Target;
use crate::containers::hsa::print;
use crate::disassembler::listing::distances::{UNRESOLVED_REASON, format_assertion};
use crate::disassembler::listing::{self, Content, Part};
use crate::disassembler::{Error, Options};

/// The parts of a file that belong to one kernel or function.
pub(super) struct Excerpt<'a> {
    name: &'a str,
    target: Target,
    /// Its code, and then its descriptor if that is in another section.
    ranges: Vec<(usize, Range<u64>)>,
}

impl Source<'_> {
    /// Any function may be asked for, not only a kernel.
    pub(super) fn find_excerpt<'a>(&self, name: &'a str, kernels: &[Kernel]) -> Result<Excerpt<'a>, Error> {
        let object = &self.file.object;
        let labelled = |label: &[u8]| object.symbols.iter().position(|symbol| symbol.name == label);
        let alias = self.recipe.aliases.iter().rfind(|alias| alias.name == name.as_bytes());
        let symbol = labelled(name.as_bytes()).or_else(|| labelled(&alias?.label));
        let start =
            symbol.and_then(|it| spot_of(&object.symbols[it])).filter(|it| object.sections[it.section].is_code());
        let (Some(symbol), Some(start)) = (symbol, start) else {
            let names =
                kernels.iter().map(|kernel| String::from_utf8_lossy(&object.symbols[kernel.symbol].name).into());
            return Err(Error::NoSuchKernel { name: name.into(), kernels: names.collect() });
        };
        let mut ranges = vec![(start.section, self.extent(start, object.symbols[symbol].size))];
        let kernel = kernels.iter().find(|kernel| kernel.symbol == symbol);
        if let Some(Kernel { descriptor: Some(_), settings: (spot, _), .. }) =
            kernel.filter(|it| it.settings.0.section != start.section)
        {
            ranges.push((spot.section, spot.offset..spot.offset + 1));
        }
        Ok(Excerpt { name, target: kernel.map_or(self.target, |kernel| kernel.target), ranges })
    }

    /// What the excerpt refers to in the rest of the file is undefined, so that assembling it as it is fails.
    pub(super) fn write_excerpt(
        mut self,
        Excerpt { name, target, ranges }: &Excerpt,
        pointers: &Pointers,
        leading_lines: Vec<u8>,
        options: &Options,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        self.target = *target;
        let message = format!("{UNRESOLVED_REASON}, and may lie outside this excerpt; edit the whole file");
        for &site in &pointers.unresolved {
            self.mark_line(site, format_assertion("0", &message));
        }
        let mut openings = Vec::new();
        for (section, range) in ranges {
            openings.push(self.open_section(*section, &mut HashMap::default()));
            self.listings[*section].trim(range.clone());
            self.listings[*section].finish();
        }
        let mut parts = vec![Part::Text(self.preamble()), Part::Text(leading_lines)];
        for ((section, _), opening) in ranges.iter().zip(openings) {
            parts.extend([Part::Text(opening), Part::Listing(&self.listings[*section])]);
        }
        parts.push(Part::Text(self.notes_for(name)));
        Ok(listing::write(&parts, &options.style(), out)?)
    }

    /// A function reaches to the next one, unless only padding lies between its own end and there.
    fn extent(&self, start: Spot, size: u64) -> Range<u64> {
        let functions =
            self.file.object.symbols.iter().filter(|symbol| symbol.kind != abi::STT_NOTYPE).filter_map(spot_of);
        let next = functions.filter(|spot| spot.section == start.section && spot.offset > start.offset).min();
        let (own_end, limit) = (start.offset.saturating_add(size), next.map_or(u64::MAX, |next| next.offset));
        let mut between =
            self.listings[start.section].spans.iter().filter(|it| (own_end..limit).contains(&it.range.start));
        let has_content = between.any(|span| !matches!(span.content, Content::Padding { .. }));
        start.offset..if size == 0 || has_content { limit } else { own_end }
    }

    /// The notes that name the target, and the metadata without the other kernels.
    fn notes_for(&self, name: &str) -> Vec<u8> {
        let sections = self.file.object.sections.iter().filter(|section| notes::has_directives(section));
        let notes = sections.flat_map(|section| Note::read_all(&section.data));
        let mut text = b"\n".to_vec();
        for note in notes {
            let data = match note.kind() {
                Some(NoteKind::CodeObjectVersion | NoteKind::IsaVersion) => Some(note.data.to_vec()),
                Some(NoteKind::Metadata) => only_kernel(note.data, name),
                _ => None,
            };
            if let Some(data) = data {
                print::note(&self.target, &Note { data: &data, ..note }, &mut text);
            }
        }
        text
    }
}

fn only_kernel(packed: &[u8], name: &str) -> Option<Vec<u8>> {
    let mut document = metadata::from_msgpack(packed).ok()?;
    let Value::Map(entries) = &mut document else { return None };
    let (_, Value::Array(kernels)) = entries.iter_mut().find(|(key, _)| key.as_str() == Some("amdhsa.kernels"))? else {
        return None;
    };
    kernels.retain(|kernel| kernel[".symbol"].as_str().and_then(|symbol| symbol.strip_suffix(".kd")) == Some(name));
    (!kernels.is_empty()).then(|| metadata::to_msgpack(&document))
}
