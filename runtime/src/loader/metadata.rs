//! What AMD's code object manager asks of the metadata notes of one file, which it merges for HIP and OpenCL.

use foldhash::{HashMap, HashSet};
use gcnkit_formats::elf::{Object, abi};
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_formats::link::Input;

use super::notes;
use crate::Diagnostic;

const VERSION_KEY: &str = "amdhsa.version";
const PRINTF_KEY: &str = "amdhsa.printf";

fn list_metadata(object: &Object) -> impl Iterator<Item = &[u8]> {
    notes(object).filter(|note| note.kind() == Some(NoteKind::Metadata)).map(|note| note.data)
}

/// HIP and OpenCL look up the `.symbol` of each kernel in the metadata, and load nothing if one is missing.
pub fn find_missing_descriptors(inputs: &[Input]) -> Vec<Diagnostic> {
    let symbols = inputs.iter().flat_map(|input| &input.object.symbols);
    let defined: HashSet<_> = symbols.filter(|symbol| symbol.section().is_some()).map(|it| &it.name[..]).collect();
    let mut errors = Vec::new();
    for Input { name, object } in inputs {
        let missing = list_metadata(object).flat_map(|data| metadata::kernel_symbols(data, |it| !defined.contains(it)));
        errors.extend(missing.map(|symbol| {
            Diagnostic::error(format!(
                "{name}: the metadata names the descriptor '{}', which no input defines, so HIP and OpenCL cannot \
                 load the file",
                symbol.escape_ascii()
            ))
        }));
    }
    errors
}

/// HIP and OpenCL would use only one of two descriptions of a kernel.
pub fn find_duplicate_descriptions(inputs: &[Input]) -> Vec<Diagnostic> {
    let (mut input_indices, mut errors) = (HashMap::default(), Vec::new());
    for (index, Input { name, object }) in inputs.iter().enumerate().filter(|_| inputs.len() > 1) {
        for symbol in list_metadata(object).flat_map(|data| metadata::kernel_symbols(data, |_| true)) {
            let first = *input_indices.entry(symbol.clone()).or_insert(index);
            if first != index {
                errors.push(Diagnostic::error(format!(
                    "the metadata of {} and of {name} both describe '{}'; keep it in the kernel's source, since an \
                     object gets metadata for each kernel that has none",
                    inputs[first].name,
                    symbol.escape_ascii()
                )));
            }
        }
    }
    errors
}

/// Notes are merged only if they have one version, and if no two have formats for `printf`. Otherwise the kernels of
/// the later ones are lost.
pub fn make_notes_mergeable(inputs: &mut [Input]) -> Option<Diagnostic> {
    let list_notes =
        || inputs.iter().flat_map(|input| list_metadata(&input.object).map(move |data| (&input.name, data)));
    list_notes().nth(1)?;
    let with_formats = list_notes().filter(|(_, data)| metadata::find_top_level(data, PRINTF_KEY).is_some());
    if let [(first, _), (second, _), ..] = with_formats.collect::<Vec<_>>()[..] {
        return Some(Diagnostic::error(format!(
            "the metadata of {first} and of {second} both have {PRINTF_KEY}, which HIP and OpenCL cannot merge; \
             put all formats into one"
        )));
    }
    let read_version = |data| {
        Some(metadata::find_top_level(data, VERSION_KEY)?.as_array()?.iter().map(Value::as_u64).collect::<Vec<_>>())
    };
    let versions: Vec<_> = list_notes().filter_map(|(_, data)| read_version(data)).collect();
    let latest = versions.iter().max().filter(|latest| versions.iter().any(|version| version != *latest))?;
    let latest: Value = latest.iter().flatten().copied().collect();
    inputs.iter_mut().find_map(|input| set_version(input, &latest))
}

/// Returns an error if a note would change its size.
fn set_version(Input { name, object }: &mut Input, version: &Value) -> Option<Diagnostic> {
    for section in object.sections.iter_mut().filter(|section| section.kind == abi::SHT_NOTE) {
        let mut start = 0;
        while let Some((note, rest)) = Note::read(&section.data[start..]) {
            let end = section.data.len() - rest.len();
            let document = note.read_metadata().filter(|_| note.kind() == Some(NoteKind::Metadata));
            if let Some(mut document) =
                document.filter(|it| metadata::get(it, VERSION_KEY).is_some_and(|own| own != version))
            {
                *metadata::entry(&mut document, VERSION_KEY, || Value::Nil) = version.clone();
                let bytes = Note::new(NoteKind::Metadata, &metadata::to_msgpack(&document)).to_bytes();
                if bytes.len() != end - start {
                    return Some(Diagnostic::error(format!(
                        "{name}: {VERSION_KEY} must be {version}, as in the other inputs"
                    )));
                }
                section.data[start..end].copy_from_slice(&bytes);
            }
            start = end;
        }
    }
    None
}
