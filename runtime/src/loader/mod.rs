//! What the hardware and ROCm's loader ask of a code object, and LLVM's tools do not check.

mod metadata;

use foldhash::HashSet;
use gcnkit_formats::elf::{Object, RelocationKind, Symbol, abi};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_formats::link::Input;
use gcnkit_isa::gpus::{Capability, Gpu};

use crate::Diagnostic;

/// The hardware drops the low bits of the address at which a kernel starts.
const ENTRY_ALIGNMENT: u64 = 256;
const DESCRIPTOR_ALIGNMENT: u64 = 64;

/// Supplies what can have only one meaning, and returns errors for the rest.
pub fn prepare(inputs: &mut [Input]) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if inputs.iter().any(|input| input.object.header.os_abi != abi::ELFOSABI_AMDGPU_HSA) {
        return diagnostics;
    }
    let mut has_kernels = false;
    for Input { name, object } in inputs.iter_mut() {
        for (index, part) in kernel_parts(object) {
            has_kernels = true;
            let symbol = &mut object.symbols[index];
            diagnostics.extend(part.objection(name, symbol));
            if part == Part::Descriptor {
                export_symbol(symbol);
            }
            if let Some(section) = symbol.section().map(|section| &mut object.sections[section]) {
                section.alignment = section.alignment.max(part.alignment());
            }
        }
    }
    give_types(inputs);
    diagnostics.extend(metadata::find_missing_descriptors(inputs));
    diagnostics.extend(metadata::find_duplicate_descriptions(inputs));
    diagnostics.extend(metadata::make_notes_mergeable(inputs));
    if has_kernels {
        diagnostics.extend(target_objection(inputs).map(Diagnostic::error));
    }
    diagnostics
}

/// What a symbol is to a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Entry,
    Descriptor,
    /// In code object v2, it stands right ahead of the entry.
    Header,
}

fn described_kernel(symbol: &Symbol) -> Option<&[u8]> {
    symbol.name.strip_suffix(b".kd").filter(|_| symbol.kind == abi::STT_OBJECT)
}

/// The kernel that a symbol is the descriptor or the header of.
pub fn get_kernel_name(symbol: &Symbol) -> Option<&[u8]> {
    described_kernel(symbol).or((symbol.kind == abi::STT_AMDGPU_HSA_KERNEL).then_some(&symbol.name))
}

/// The loader finds no local or hidden kernel.
fn export_symbol(symbol: &mut Symbol) {
    if symbol.is_local() {
        symbol.binding = abi::STB_GLOBAL;
    }
    if !symbol.is_visible() {
        symbol.visibility = abi::STV_PROTECTED;
    }
}

fn kernel_parts(object: &Object) -> Vec<(usize, Part)> {
    let kernels: HashSet<_> = object.symbols.iter().filter_map(described_kernel).collect();
    let defined = object.symbols.iter().enumerate().filter(|(_, symbol)| symbol.section().is_some());
    let parts = defined.filter_map(|(index, symbol)| match symbol.kind {
        abi::STT_AMDGPU_HSA_KERNEL => Some((index, Part::Header)),
        _ if described_kernel(symbol).is_some() => Some((index, Part::Descriptor)),
        _ => kernels.contains(&symbol.name[..]).then_some((index, Part::Entry)),
    });
    parts.collect()
}

impl Part {
    fn alignment(self) -> u64 {
        if self == Self::Descriptor { DESCRIPTOR_ALIGNMENT } else { ENTRY_ALIGNMENT }
    }

    fn objection(self, file: &str, symbol: &Symbol) -> Option<Diagnostic> {
        let (alignment, kernel) = (self.alignment(), described_kernel(symbol).unwrap_or(&symbol.name).escape_ascii());
        let (what, line) = match self {
            Self::Descriptor => ("descriptor", ".amdhsa_kernel"),
            Self::Entry | Self::Header => ("code", "its label"),
        };
        (!symbol.value.is_multiple_of(alignment)).then(|| {
            Diagnostic::error(format!(
                "{file}: kernel '{kernel}': its {what} is at offset {:#x}, and the GPU needs a multiple of {alignment}; \
                 put .p2align {} ahead of {line}",
                symbol.value,
                alignment.ilog2()
            ))
        })
    }
}

pub fn notes(object: &Object) -> impl Iterator<Item = Note<'_>> {
    let sections = object.sections.iter().filter(|section| section.kind == abi::SHT_NOTE);
    sections.flat_map(|section| Note::read_all(&section.data))
}

/// The loader takes a symbol without a type for another file's, and fills in address 0 if it knows of none.
fn give_types(inputs: &mut [Input]) {
    let mut asked_for = HashSet::default();
    for Input { object, .. } in inputs.iter() {
        let relocations = object.sections.iter().filter(|section| section.is_loaded()).flat_map(|it| &it.relocations);
        let addresses = relocations.filter(|it| it.kind == RelocationKind::Abs64 || it.kind.uses_got());
        let symbols = addresses.filter_map(|relocation| object.symbols.get(relocation.symbol?));
        asked_for.extend(symbols.filter(|symbol| is_untyped_export(symbol)).map(|symbol| symbol.name.clone()));
    }
    for Input { object, .. } in inputs {
        for symbol in object.symbols.iter_mut().filter(|it| is_untyped_export(it) && asked_for.contains(&it.name)) {
            if let Some(section) = symbol.section() {
                symbol.kind = if object.sections[section].is_code() { abi::STT_FUNC } else { abi::STT_OBJECT };
            }
        }
    }
}

fn is_untyped_export(symbol: &Symbol) -> bool {
    symbol.kind == abi::STT_NOTYPE && !symbol.is_local() && symbol.visibility == abi::STV_DEFAULT
}

/// Why the loader cannot tell what the code is for.
fn target_objection(inputs: &[Input]) -> Option<&'static str> {
    let header = inputs.first()?.object.header;
    let has_note = |kind| inputs.iter().flat_map(|input| notes(&input.object)).any(|note| note.kind() == Some(kind));
    let is_generic = Gpu::with_machine(header.flags as u8).is_some_and(|gpu| gpu.has(Capability::Generic));
    if header.abi_version < abi::ELFABIVERSION_AMDGPU_HSA_V3 {
        let is_complete = has_note(NoteKind::CodeObjectVersion) && has_note(NoteKind::IsaVersion);
        (!is_complete)
            .then_some("ROCm loads code object v2 only with .hsa_code_object_version and .hsa_code_object_isa")
    } else {
        let lacks_version = is_generic && header.flags & abi::EF_AMDGPU_GENERIC_VERSION == 0;
        lacks_version.then_some("ROCm loads code for a generic target only from code object v6 on")
    }
}
