//! What the inputs of one link have to know of each other: the registers of callees, and who describes which kernel.

use foldhash::HashSet;
use gcnkit_formats::elf::{Object, abi};
use gcnkit_formats::hsa::{NoteKind, metadata};

use crate::assembler::ProgramFacts;
use crate::binary::Binary;
use crate::syntax::shown;
use crate::{Diagnostic, check, loader};

/// Whether an object has kernels, and leaves symbols to the other inputs.
pub fn may_call_other_inputs(object: &Object) -> bool {
    list_kernel_names(object).next().is_some() && (has_undefined_symbol(object) || has_weak_code(object))
}

pub fn has_undefined_symbol(object: &Object) -> bool {
    object.symbols.iter().any(|symbol| symbol.section().is_none() && !symbol.is_local())
}

/// Another input can replace it.
pub fn has_weak_code(object: &Object) -> bool {
    object.symbols.iter().any(|symbol| symbol.binding == abi::STB_WEAK && symbol.kind != abi::STT_OBJECT)
}

fn list_kernel_names(object: &Object) -> impl Iterator<Item = &[u8]> {
    object.symbols.iter().filter(|symbol| symbol.section().is_some()).filter_map(loader::get_kernel_name)
}

/// Adds the usage of each kernel of a linked file. Local kernels of one name get the usage of them all.
pub fn add_usage(binary: &Binary, facts: &mut ProgramFacts) {
    for (kernel, usage) in binary.list_entry_points().zip(binary.compute_register_usage()) {
        let known = facts.usage.entry(kernel.name.clone()).or_insert(usage);
        known.reachable = known.reachable.join(usage.reachable);
        known.possible = known.possible.join(usage.possible);
    }
}

/// The errors for the kernels of an object, whose counts are final, that exceed them in the linked file.
pub fn check_object(name: &str, object: &Object, binary: &Binary, facts: &ProgramFacts) -> Vec<Diagnostic> {
    let names: HashSet<_> = list_kernel_names(object).collect();
    let mut errors = Vec::new();
    for kernel in binary.kernels.iter().filter(|kernel| names.contains(&kernel.name[..])) {
        let shortages = kernel.allocation.list_shortages(&kernel.target, &facts.usage[&kernel.name].reachable);
        for shortage in shortages.filter(|shortage| shortage.is_outside) {
            let (message, fix) = check::describe_shortage(&shown(&kernel.name), shortage);
            errors.push(Diagnostic::error(format!("{name}: with the code that it calls, {message}; {fix}")));
        }
    }
    errors
}

/// The kernels whose metadata was generated although another input has it. Each object comes with the names of the
/// kernels for which it has generated metadata.
pub fn find_described_elsewhere(objects: &[(&Object, &[String])]) -> HashSet<String> {
    let generated: HashSet<_> = objects.iter().flat_map(|(_, names)| names.iter().map(String::as_bytes)).collect();
    let mut described = HashSet::default();
    for (object, own) in objects.iter().filter(|_| !generated.is_empty()) {
        let own: HashSet<_> = own.iter().map(String::as_bytes).collect();
        let is_foreign =
            |symbol: &[u8]| symbol.strip_suffix(b".kd").is_some_and(|it| generated.contains(it) && !own.contains(it));
        for note in loader::notes(object).filter(|note| note.kind() == Some(NoteKind::Metadata)) {
            let symbols = metadata::kernel_symbols(note.data, is_foreign);
            described.extend(
                symbols.iter().filter_map(|it| Some(String::from_utf8_lossy(it.strip_suffix(b".kd")?).into_owned())),
            );
        }
    }
    described
}
