//! Finds the kernels, and spells out their descriptors or headers.

use foldhash::HashMap;
use gcnkit_analysis::KernelEntry;
use gcnkit_formats::elf::{Object, Relocation, RelocationKind, Symbol, abi};
use gcnkit_formats::recipe::Recovered;
use gcnkit_isa::kernel::{DESCRIPTOR, Field};

use super::symbols::spelled;
use super::{Source, Spot};
use crate::containers::hsa::print;
use crate::disassembler::Options;
use crate::{Format, Target, TargetError};

pub(super) const DESCRIPTOR_SIZE: usize = 64;
pub(super) const HEADER_SIZE: usize = 256;
/// Where a descriptor holds the distance to its code.
const ENTRY_FIELD: u64 = 16;
const PRELOAD_ENTRY: u64 = KernelEntry::PRELOAD_OFFSET as u64;

pub(super) struct Kernel {
    pub symbol: usize,
    /// `None` for a kernel that another object defines.
    pub start: Option<Spot>,
    /// The symbol `NAME.kd`. Code object v2 has a header at `start` instead.
    pub descriptor: Option<usize>,
    /// Where the descriptor or header is, and its block of directives.
    pub settings: (Spot, Vec<u8>),
    pub target: Target,
    pub preloads: bool,
}

impl Kernel {
    /// The field whose relocation the descriptor's block makes.
    pub fn entry_field(&self) -> Option<Spot> {
        self.descriptor.map(|_| Spot { offset: self.settings.0.offset + ENTRY_FIELD, ..self.settings.0 })
    }

    pub fn second_entry(&self) -> Option<Spot> {
        self.start.filter(|_| self.preloads).map(|start| Spot { offset: start.offset + PRELOAD_ENTRY, ..start })
    }
}

pub(super) fn spot_of(symbol: &Symbol) -> Option<Spot> {
    Some(Spot { section: symbol.section()?, offset: symbol.value })
}

fn bytes_at<const SIZE: usize>(object: &Object, spot: Spot) -> Option<&[u8; SIZE]> {
    object.sections[spot.section].data.get(spot.offset as usize..)?.first_chunk()
}

/// Also gives `target` the wave size of the first kernel, since the functions that it calls have the same.
pub(super) fn find(file: &mut Recovered, target: &mut Target, options: &Options) -> Result<Vec<Kernel>, TargetError> {
    let is_descriptor = |symbol: &Symbol| symbol.kind == abi::STT_OBJECT && symbol.name.ends_with(b".kd");
    let symbols = file.object.symbols.iter().enumerate();
    let descriptors: Vec<usize> = symbols.filter(|(_, symbol)| is_descriptor(symbol)).map(|(index, _)| index).collect();
    if file.recipe.is_linked {
        descriptors.iter().for_each(|&descriptor| _ = restore_entry_relocation(file, descriptor));
    }
    let finder = Finder::new(file, *target);
    let mut kernels: Vec<Kernel> = descriptors.iter().filter_map(|&index| finder.with_descriptor(index)).collect();
    kernels.extend((0..file.object.symbols.len()).filter_map(|index| finder.with_header(index)));
    kernels.sort_by_key(|kernel| kernel.settings.0);
    kernels.dedup_by(|next, previous| {
        let next = next.settings.0;
        let end = previous.settings.0.offset + previous.settings_size();
        next.section == previous.settings.0.section && next.offset < end
    });
    kernels.iter_mut().try_for_each(|kernel| options.adjust(&mut kernel.target))?;
    target.wave32 = kernels.first().map_or(target.wave32, |kernel| kernel.target.wave32);
    Ok(kernels)
}

impl Kernel {
    pub fn settings_size(&self) -> u64 {
        (if self.descriptor.is_some() { DESCRIPTOR_SIZE } else { HEADER_SIZE }) as u64
    }
}

fn restore_entry_relocation(file: &mut Recovered, descriptor: usize) -> Option<()> {
    let spot = spot_of(&file.object.symbols[descriptor])?;
    let offset = spot.offset.checked_add(ENTRY_FIELD)?;
    let field = Relocation { offset, kind: RelocationKind::Rel64, symbol: None, addend: 0 };
    let distance = field.load(&file.object.sections[spot.section].data).filter(|&distance| distance != 0)?;
    let (code, entry) =
        file.locate(file.addresses[spot.section].wrapping_add(spot.offset).wrapping_add_signed(distance))?;
    let relocation =
        Relocation { symbol: Some(file.section_symbol(code)), addend: (entry + ENTRY_FIELD) as i64, ..field };
    file.add_relocation(spot.section, relocation)
}

struct Finder<'a> {
    file: &'a Recovered,
    target: Target,
    by_name: HashMap<&'a [u8], usize>,
    /// For each section, sorted by offset.
    relocations: Vec<Vec<&'a Relocation>>,
}

impl<'a> Finder<'a> {
    fn new(file: &'a Recovered, target: Target) -> Self {
        let by_name = file.object.symbols.iter().map(|symbol| &symbol.name[..]).zip(0..).collect();
        let mut relocations: Vec<Vec<_>> =
            file.object.sections.iter().map(|it| it.relocations.iter().collect()).collect();
        relocations.iter_mut().for_each(|list| list.sort_by_key(|relocation| relocation.offset));
        Self { file, target, by_name, relocations }
    }

    fn relocations_within(&self, start: Spot, size: usize) -> &[&'a Relocation] {
        let list = &self.relocations[start.section];
        let first = list.partition_point(|relocation| relocation.field().end as u64 <= start.offset);
        let rest = &list[first..];
        &rest[..rest.partition_point(|relocation| relocation.offset < start.offset + size as u64)]
    }

    /// A descriptor that `.amdhsa_kernel` would make: named after the symbol that it points at.
    fn with_descriptor(&self, index: usize) -> Option<Kernel> {
        let object = &self.file.object;
        let descriptor = &object.symbols[index];
        let name = descriptor.name.strip_suffix(b".kd")?;
        let symbol = *self.by_name.get(name)?;
        let spot = spot_of(descriptor)?;
        let bytes = bytes_at::<DESCRIPTOR_SIZE>(object, spot)?;
        let start = spot_of(&object.symbols[symbol]);
        let &[relocation] = self.relocations_within(spot, DESCRIPTOR_SIZE) else { return None };
        let base = relocation.symbol?;
        let addend = relocation.addend.wrapping_sub(ENTRY_FIELD as i64);
        let is_reached = match spot_of(&object.symbols[base]).filter(|_| object.symbols[base].is_section()) {
            Some(base) => {
                start == Some(Spot { offset: addend as u64, ..base }) && self.file.is_fixed(&object.symbols[symbol])
            }
            None => base == symbol && addend == 0,
        };
        let is_usual = (relocation.kind, relocation.offset) == (RelocationKind::Rel64, spot.offset + ENTRY_FIELD)
            && relocation.load(&object.sections[spot.section].data) == Some(0)
            && descriptor.size == DESCRIPTOR_SIZE as u64;
        if !(is_reached && is_usual && self.target.format == Format::Hsa && self.target.code_object_version > 2) {
            return None;
        }
        let target = Target { wave32: print::wave32_of_descriptor(&self.target, bytes), ..self.target };
        let mut text = Vec::new();
        print::descriptor(&target, &spelled(name), bytes, &mut text);
        let preloads =
            KernelEntry::has_preload_entry(target.gpu, DESCRIPTOR.get(target.gpu, bytes, Field::KernargPreloadLength));
        Some(Kernel { symbol, start, descriptor: Some(index), settings: (spot, text), target, preloads })
    }

    fn with_header(&self, index: usize) -> Option<Kernel> {
        let symbol =
            Some(&self.file.object.symbols[index]).filter(|symbol| symbol.kind == abi::STT_AMDGPU_HSA_KERNEL)?;
        let spot = spot_of(symbol)?;
        let bytes = bytes_at::<HEADER_SIZE>(&self.file.object, spot)?;
        self.relocations_within(spot, HEADER_SIZE).is_empty().then_some(())?;
        let target = Target { wave32: print::wave32_of_header(&self.target, bytes), ..self.target };
        let mut text = Vec::new();
        print::header(&target, bytes, &mut text);
        Some(Kernel {
            symbol: index,
            start: Some(spot),
            descriptor: None,
            settings: (spot, text),
            target,
            preloads: false,
        })
    }
}

impl Source<'_> {
    /// Makes it an error to move a kernel's second entry point.
    pub(super) fn add_kernel_guards(&mut self, kernels: &[Kernel]) {
        for kernel in kernels {
            let is_inside = |entry: &Spot| entry.offset < self.listings[entry.section].size();
            let Some(entry) = kernel.second_entry().filter(is_inside) else { continue };
            let name = spelled(&self.file.object.symbols[kernel.symbol].name);
            let rest = format!("+{PRELOAD_ENTRY} // the entry point when arguments are preloaded");
            if self.listings[entry.section].spans.binary_search_by_key(&entry.offset, |span| span.range.start).is_ok() {
                self.mark_line(entry, [b".org ", &name[..], rest.as_bytes()].concat());
            }
        }
    }
}
