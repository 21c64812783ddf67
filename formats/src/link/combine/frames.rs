//! Joins `.eh_frame` sections: equal CIEs are stored once, and the FDEs of dropped code are left out.

use foldhash::HashMap;

use super::Id;
use super::sections::Rebuilt;
use crate::link::{Error, Input};

/// A CIE or an FDE.
#[derive(Clone, Copy)]
struct Record<'a> {
    member: usize,
    position: usize,
    bytes: &'a [u8],
}

/// The offset of the word that is 0 in a CIE, and in an FDE leads back to its CIE.
const CIE_POINTER: usize = 4;
/// The offset in an FDE of the address of its code.
const CODE_POINTER: u64 = 8;

pub(super) fn merge(members: &[Id], inputs: &[Input], is_live: impl Fn(Id) -> bool) -> Result<Rebuilt, Error> {
    let mut rebuilt = Rebuilt { data: Vec::new(), pieces: vec![Vec::new(); members.len()] };
    let mut families = Vec::<(Record, Vec<Record>)>::new();
    let mut by_content = HashMap::default();
    for (member, id) in members.iter().enumerate() {
        let section = id.section(inputs);
        let damaged = || id.error(inputs, "the unwind table is damaged");
        let symbols: HashMap<_, _> =
            section.relocations.iter().filter_map(|it| Some((it.offset, it.symbol?))).collect();
        let mut by_offset = HashMap::default();
        for (offset, bytes) in split(&section.data).ok_or_else(damaged)? {
            let record = Record { member, position: rebuilt.pieces[member].len(), bytes };
            rebuilt.pieces[member].push((offset, None));
            match word(bytes, CIE_POINTER).ok_or_else(damaged)? {
                0 => {
                    let family = by_content.entry(bytes).or_insert_with(|| {
                        families.push((record, Vec::new()));
                        families.len() - 1
                    });
                    by_offset.insert(offset, *family);
                }
                distance => {
                    let cie = (offset + CIE_POINTER as u64).wrapping_sub(distance.into());
                    let family = *by_offset.get(&cie).ok_or_else(damaged)?;
                    if symbols.get(&(offset + CODE_POINTER)).is_some_and(|&symbol| is_live(id.sibling(symbol))) {
                        families[family].1.push(record);
                    }
                }
            }
        }
    }
    families.iter().for_each(|(cie, fdes)| write_family(&mut rebuilt, *cie, fdes));
    rebuilt.data.extend([0; 4]);
    Ok(rebuilt)
}

fn write_family(rebuilt: &mut Rebuilt, cie: Record, fdes: &[Record]) {
    let cie_offset = append(rebuilt, cie);
    for &fde in fdes {
        let pointer = append(rebuilt, fde) + CIE_POINTER;
        rebuilt.data[pointer..][..4].copy_from_slice(&((pointer - cie_offset) as u32).to_le_bytes());
    }
}

fn append(rebuilt: &mut Rebuilt, record: Record) -> usize {
    let offset = rebuilt.data.len();
    rebuilt.pieces[record.member][record.position].1 = Some(offset as u64);
    rebuilt.data.extend_from_slice(record.bytes);
    offset
}

/// Each record starts with its length, and a length of 0 ends the list.
fn split(data: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    let (mut offset, mut records) = (0, Vec::new());
    while offset < data.len() && word(data, offset)? != 0 {
        let record = data[offset..].get(..word(data, offset)? as usize + 4)?;
        records.push((offset as u64, record));
        offset += record.len();
    }
    Some(records)
}

fn word(data: &[u8], offset: usize) -> Option<u32> {
    data.get(offset..)?.first_chunk().map(|&bytes| u32::from_le_bytes(bytes))
}
