//! Puts a new code object in the place of an old one.

use foldhash::HashSet;

use super::{Bundle, Entry, Error, HIP_ALIGNMENT, Selection, area, next_start, pack};
use crate::elf::{File, Header, Place, abi};

/// Returns the changed file. Without a target in `selection`, the entry for the GPU of `code` is meant.
///
/// `drop_others` makes room by leaving out the bundle's code for all other GPUs.
pub fn replace(file: &[u8], selection: &Selection, code: &[u8], drop_others: bool) -> Result<Vec<u8>, Error> {
    let new = File::read(code)?;
    new.check_machine()?;
    let has_same_target = |old: &[u8]| File::read(old).is_ok_and(|old| old.header.flags == new.header.flags);
    let (bundle, entry) = selection.find_where(file, |old| selection.target.is_some() || has_same_target(old))?;
    let area = area(file).ok_or(Error::NotABundle)?;
    if let Ok(old) = File::read(bundle.code(&entry)) {
        check_suits(&old, &new, area.len() < file.len())?;
    }
    if bundle.code(&entry) == code && !drop_others {
        return Ok(file.to_vec());
    }
    let packed = repack(&bundle, &entry, code, drop_others)?;
    let slot = bundle.range.start..next_start(file, bundle.range.end..area.end).unwrap_or(area.end);
    if slot.len() == file.len() {
        return Ok(packed);
    }
    // The host's code holds the address of each bundle, so none may move.
    if packed.len() > slot.len() {
        return Err(Error::DoesNotFit { needed: packed.len(), room: slot.len() });
    }
    let mut changed = file.to_vec();
    changed[slot.clone()].fill(0);
    changed[slot][..packed.len()].copy_from_slice(&packed);
    Ok(changed)
}

fn check_suits(old: &File, new: &File, is_hosted: bool) -> Result<(), Error> {
    let gpu = |header: Header| header.flags & abi::EF_AMDGPU_MACH;
    if gpu(old.header) != gpu(new.header) {
        return Err(Error::Unsuitable("it is for another GPU".into()));
    }
    // The entry keeps its ID, so the new code must run wherever the old code does.
    let merged = crate::link::merge_flags(&Header { abi_version: new.header.abi_version, ..old.header }, &new.header);
    if merged != Ok(old.header.flags) {
        return Err(Error::Unsuitable("it is for other target features".into()));
    }
    if old.kind != new.kind {
        return Err(Error::Unsuitable("one of the two is linked and the other is not".into()));
    }
    // A host program asks for its kernels and variables by name.
    let provided: HashSet<Vec<u8>> = exports(new)?.into_iter().collect();
    match exports(old)?.into_iter().find(|name| is_hosted && !provided.contains(name)) {
        Some(name) => Err(Error::Unsuitable(format!("it lacks {}, which the old one has", name.escape_ascii()))),
        None => Ok(()),
    }
}

/// Leaves out the symbol that clang names after each compilation, which nothing looks up.
fn exports(file: &File) -> Result<Vec<Vec<u8>>, Error> {
    let symbols = file.find_section(abi::SHT_DYNSYM).map_or(Ok(Vec::new()), |table| file.symbols(table))?;
    let names = symbols.into_iter().filter(|symbol| symbol.place != Place::Undefined).map(|symbol| symbol.name);
    Ok(names.filter(|name| !name.starts_with(b"__hip_cuid_")).collect())
}

fn repack(bundle: &Bundle, replaced: &Entry, code: &[u8], drop_others: bool) -> Result<Vec<u8>, Error> {
    let offsets = bundle.entries.iter().fold(HIP_ALIGNMENT, |bits, entry| bits | entry.range.start);
    let kept = bundle.entries.iter().filter(|&entry| !drop_others || entry == replaced || entry.target().is_none());
    let entries: Vec<_> = kept.map(|it| (&it.id[..], if it == replaced { code } else { bundle.code(it) })).collect();
    pack(&entries, 1 << offsets.trailing_zeros(), bundle.compression)
}
