//! Fills in the descriptors and headers, once the object shows which registers each kernel uses.

use gcnkit_analysis::{Image, KernelEntry, KernelUsage, Location, Program};
use gcnkit_formats::elf::Object;
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::Field;

use super::blocks::Kernel;
use super::completion::Facts;
use super::settings::{Conflict, Rules};
use super::{Hsa, inference};
use crate::assembler::{Assembler, Authorship, Place, SectionId};
use crate::binary::Allocation;
use crate::linked_facts::{has_undefined_symbol, has_weak_code};
use crate::register_counts::describe_format_1_shortage;
use crate::syntax::shown;

impl Hsa {
    /// Returns what the metadata may need to know of the kernels.
    pub(super) fn write_kernels(&mut self, asm: &mut Assembler, object: &mut Object) -> Vec<Facts> {
        let needs_usage = !asm.options.drop_in || asm.kernels.fits_registers;
        let usages = if needs_usage { self.compute_usage(asm, object) } else { vec![None; self.kernels.len()] };
        // Another input can define what is undefined here, and replace what is weak.
        let is_open = asm.has_other_inputs && asm.facts.is_none();
        let (has_weak_code, has_undefined) = (has_weak_code(object), has_undefined_symbol(object));

        let mut facts = Vec::with_capacity(self.kernels.len());
        for (kernel, usage) in self.kernels.iter_mut().zip(usages) {
            let usage = asm.facts.as_ref().and_then(|facts| facts.usage.get(kernel.name.as_bytes())).copied().or(usage);
            let is_provisional =
                is_open && (has_weak_code || has_undefined && usage.is_none_or(|it| it.has_unknown_target));
            asm.kernels.needs_linked_usage |= is_provisional;
            let inferred = if is_provisional { Ok(()) } else { inference::check_inference(kernel, usage.as_ref()) };
            match inferred.and_then(|()| write_kernel(asm, object, kernel, &usage.unwrap_or_default())) {
                Ok(written) => facts.push(written),
                Err(Conflict { field, message }) => {
                    asm.error(kernel.location_of(field).unwrap_or(kernel.location), message)
                }
            }
        }
        facts
    }

    /// There is none for a kernel whose code is not in the object.
    fn compute_usage(&self, asm: &Assembler, object: &Object) -> Vec<Option<KernelUsage>> {
        let entries: Vec<_> = self.kernels.iter().map(|kernel| find_entry(asm, kernel)).collect();
        if entries.iter().all(Option::is_none) {
            return vec![None; entries.len()];
        }
        let mut image = Image::from_object(asm.target, object);
        for (kernel, &entry) in self.kernels.iter().zip(&entries) {
            let Some(entry) = entry else { continue };
            image.add_kernel(if kernel.symbol.is_some() { entry.location } else { locate(kernel.place) }, entry);
        }
        let mut usages = Program::new(image).compute_register_usage().into_iter();
        entries.iter().map(|entry| entry.and_then(|_| usages.next())).collect()
    }
}

fn locate(place: Place) -> Location {
    Location::new(place.section.get_object_index(), place.offset)
}

fn find_entry(asm: &Assembler, kernel: &Kernel) -> Option<KernelEntry> {
    let Kernel { settings, target, .. } = kernel;
    let wave32 = settings.value(target, Field::Wave32) != 0 || !target.gpu.has(Capability::Wave64);
    let Some(symbol) = kernel.symbol else {
        let entry_offset = settings.stated(Field::EntryOffset).unwrap_or(0);
        return Some(KernelEntry::after_header(locate(kernel.place), wave32, entry_offset));
    };
    let place = asm.symbols[symbol].place().filter(|place| place.section != SectionId::ABSOLUTE)?;
    let preloads = KernelEntry::has_preload_entry(target.gpu, settings.value(target, Field::KernargPreloadLength));
    Some(KernelEntry::new(locate(place), wave32, preloads))
}

fn write_kernel(
    asm: &mut Assembler,
    object: &mut Object,
    kernel: &mut Kernel,
    usage: &KernelUsage,
) -> Result<Facts, Conflict> {
    let authorship = asm.get_authorship();
    kernel.settings.rules = match authorship {
        Authorship::Format1 => Rules::Format1,
        _ if asm.options.drop_in => Rules::Llvm,
        _ => Rules::Hardware,
    };
    let recounted = inference::settle_counts(kernel, usage, asm.kernels.fits_registers, authorship);
    let bytes = kernel.encode()?;
    let data = &mut object.sections[kernel.place.section.get_object_index()].data;
    // An entry offset that is known already is there, and is zero in `bytes`.
    data.iter_mut().skip(kernel.place.offset as usize).zip(&bytes).for_each(|(stored, byte)| *stored |= byte);

    let allocation = Allocation::of(&kernel.target, kernel.layout(), &bytes);
    let holds = |usage| allocation.holds(&kernel.target, usage);
    let own = usage.own.without_special_registers();
    let is_format_1 = authorship == Authorship::Format1;
    asm.kernels.may_exceed_registers |= !holds(if is_format_1 { &own } else { &usage.reachable });
    if is_format_1 && holds(&own) && !holds(&usage.reachable) {
        asm.warning(kernel.location, describe_format_1_shortage(&shown(kernel.name.as_bytes())));
    }
    asm.note_kernel(kernel.name.as_bytes(), kernel.location);
    Ok(Facts::new(kernel, &bytes, recounted, usage.possible.agprs.count))
}
