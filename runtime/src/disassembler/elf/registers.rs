//! Has the assembler adapt register counts and metadata to an edit, but leave the original as it is.

use foldhash::HashMap;
use gcnkit_analysis::{Image, KernelEntry, KernelUsage, Location, Program};
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_formats::recipe::Recovered;
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Layout};

use super::kernels::Kernel;
use super::{Source, notes};
use crate::assembler::Authorship;
use crate::binary::{self, Allocation, Binary};
use crate::check::ALLOW_REGISTER_COUNT;
use crate::containers::hsa::{kernel_name, list_key, print};
use crate::disassembler::listing::Content;
use crate::{Format, Target};

fn get_settings<'a>(file: &'a Recovered, kernel: &Kernel) -> (&'static Layout, &'a [u8]) {
    let spot = kernel.settings.0;
    let layout = if kernel.descriptor.is_some() { &DESCRIPTOR } else { &HEADER };
    (layout, &file.object.sections[spot.section].data[spot.offset as usize..][..layout.size])
}

/// The kernels of the program are those that have code in the file, in their order.
pub(super) fn analyze<'a>(file: &'a Recovered, kernels: &[Kernel], target: Target) -> Program<'a> {
    let mut image = Image::from_file(target, file);
    for (kernel, start) in kernels.iter().filter_map(|kernel| Some((kernel, kernel.start?))) {
        let start = Location::new(start.section, start.offset);
        let entry = match get_settings(file, kernel) {
            _ if kernel.descriptor.is_some() => KernelEntry::new(start, kernel.target.wave32, kernel.preloads),
            (layout, header) => {
                let entry_offset = layout.get(target.gpu, header, Field::EntryOffset);
                KernelEntry::after_header(start, kernel.target.wave32, entry_offset)
            }
        };
        image.add_kernel(start, entry);
    }
    Program::new(image)
}

impl Source<'_> {
    /// Adds to each kernel's block what is known to work, and returns the leading lines of the source.
    pub(super) fn record_original(&mut self, bytes: &[u8], kernels: &[Kernel], usages: &[KernelUsage]) -> Vec<u8> {
        let mut lines = format!("{}\n", Authorship::DIRECTIVE).into_bytes();
        let documents = self.read_documents();
        documents.iter().for_each(|(document, _)| print::write_kept_target(&self.target, document, &mut lines));
        let mut items = HashMap::<_, Vec<_>>::default();
        for item in documents.iter().flat_map(|(document, is_v2)| metadata::items(document, list_key(*is_v2))) {
            items.entry(kernel_name(item).map(str::as_bytes)).or_default().push(item);
        }

        let mut usages = usages.iter();
        let shaders = self.list_shaders(bytes);
        let mut is_exceeded =
            shaders.iter().any(|(shader, usage)| !shader.allocation.holds(&shader.target, &usage.reachable));
        for kernel in kernels {
            let (spot, (layout, settings)) = (kernel.settings.0, get_settings(self.file, kernel));
            let usage = kernel.start.and_then(|_| usages.next()).copied().unwrap_or_default();
            is_exceeded |= !Allocation::of(&kernel.target, layout, settings).holds(&kernel.target, &usage.reachable);
            let listing = &mut self.listings[spot.section];
            let block = listing.spans.partition_point(|span| span.range.start < spot.offset);
            if let Some(Content::Text(text)) = listing.spans.get_mut(block).map(|span| &mut span.content) {
                print::write_known_usage(&kernel.target, settings, &usage, text);
                for item in items.get(&Some(&self.file.object.symbols[kernel.symbol].name[..])).into_iter().flatten() {
                    print::write_kept_values(&kernel.target, (layout, settings), item, text);
                }
            }
        }
        // Nothing records what a shader's counts are known to work for.
        let shaders_fit =
            shaders.iter().all(|(shader, usage)| shader.allocation.holds(&shader.target, &usage.possible));
        if shaders_fit && !(kernels.is_empty() && shaders.is_empty()) {
            lines.extend(b".gcnkit_fit_registers // register counts rise to cover the code\n");
        }
        if is_exceeded {
            lines.extend(format!("{ALLOW_REGISTER_COUNT}\n").bytes());
        }
        lines
    }

    /// The HSA metadata of the file. Each document comes with whether it is of code object v2.
    fn read_documents(&self) -> Vec<(Value, bool)> {
        let sections = self.file.object.sections.iter().filter(|section| notes::has_directives(section));
        let notes = sections.flat_map(|section| Note::read_all(&section.data));
        notes.filter_map(|note| Some((note.read_metadata()?, note.kind() == Some(NoteKind::YamlMetadata)))).collect()
    }

    fn list_shaders(&self, bytes: &[u8]) -> Vec<(binary::Kernel, KernelUsage)> {
        let read = (self.target.format != Format::Hsa).then(|| Binary::read(bytes, Some(self.target)));
        let Some(Ok(binary)) = read else { return Vec::new() };
        let usages = binary.compute_register_usage().into_iter().skip(binary.kernels.len());
        binary.shaders.into_iter().zip(usages).collect()
    }
}
