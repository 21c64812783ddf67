//! Symbol and relocation tables, in both directions.
//!
//! Here `Place::Section` and `Relocation::symbol` hold the file's own indices, which count the null entry.

use object::LittleEndian;
use object::read::elf::FileHeader;
use object::write::elf::{Encoder, Rel, Sym};

use super::{Allowance, Error, File, FileSection, Place, Relocation, RelocationKind, Symbol, abi};

type Class32 = abi::FileHeader32<LittleEndian>;
type Class64 = abi::FileHeader64<LittleEndian>;

const SPECIAL_PLACES: [(Place, abi::SymbolSection); 4] = [
    (Place::Undefined, abi::SHN_UNDEF),
    (Place::Absolute, abi::SHN_ABS),
    (Place::Common, abi::SHN_COMMON),
    (Place::Lds, abi::SHN_AMDGPU_LDS),
];

impl File<'_> {
    /// The entries of the symbol table in section `index`, the null symbol included.
    pub fn symbols(&self, index: usize) -> Result<Vec<Symbol>, Error> {
        let table = self.section(index)?;
        let names = &self.section(table.header.sh_link as usize)?.data;
        let extended = self.sections.iter().find(|section| {
            section.header.sh_type == abi::SHT_SYMTAB_SHNDX && section.header.sh_link as usize == index
        });
        let extended: Vec<u32> = extended.map_or_else(Vec::new, |section| section.words().collect());
        let mut allowance = Allowance::for_size(table.data.len() + names.len());
        let symbols = self.symbol_rows(table)?.into_iter().enumerate().map(|(index, row)| {
            Ok(Symbol {
                name: allowance.take(string_at(names, row.st_name)?)?.to_vec(),
                place: self.place(row.st_shndx, extended.get(index).copied())?,
                value: row.st_value,
                size: row.st_size,
                binding: row.st_info.st_bind(),
                kind: row.st_info.st_type(),
                visibility: row.st_other.visibility(),
            })
        });
        symbols.collect()
    }

    /// The entries of a REL or RELA section. Those of REL have an addend of 0.
    pub fn relocations(&self, table: &FileSection) -> Result<Vec<Relocation>, Error> {
        let relocations = self.relocation_rows(table)?.into_iter().map(|row| {
            let kind = RelocationKind::from_number(row.r_type.0)
                .ok_or_else(|| Error::Unsupported(format!("unknown relocation type {}", row.r_type.0)))?;
            let symbol = Some(row.r_sym as usize).filter(|&index| index != 0);
            Ok(Relocation { offset: row.r_offset, kind, symbol, addend: row.r_addend })
        });
        relocations.collect()
    }

    pub(crate) fn symbol_rows(&self, table: &FileSection) -> Result<Vec<Sym>, Error> {
        if self.header.is_64 { symbol_rows::<Class64>(table) } else { symbol_rows::<Class32>(table) }
    }

    pub(crate) fn relocation_rows(&self, table: &FileSection) -> Result<Vec<Rel>, Error> {
        if self.header.is_64 { relocation_rows::<Class64>(table) } else { relocation_rows::<Class32>(table) }
    }

    pub(crate) fn section(&self, index: usize) -> Result<&FileSection<'_>, Error> {
        self.sections.get(index).ok_or_else(|| Error::Damaged(format!("there is no section {index}")))
    }

    fn place(&self, field: abi::SymbolSection, extended: Option<u32>) -> Result<Place, Error> {
        if let Some(&(place, _)) = SPECIAL_PLACES.iter().find(|&&(_, special)| special == field) {
            return Ok(place);
        }
        let index = extended.filter(|_| field == abi::SHN_XINDEX).unwrap_or(field.0.into()) as usize;
        self.section(index).map(|_| Place::Section(index))
    }
}

impl FileSection<'_> {
    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        self.data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }
}

/// A zero byte would end the name early in its string table.
pub(crate) fn check_name(name: &[u8]) -> Result<(), Error> {
    if name.contains(&0) {
        return Err(Error::Unsupported(format!("the name '{}' cannot hold a zero byte", name.escape_ascii())));
    }
    Ok(())
}

pub(crate) fn string_at(table: &[u8], offset: u32) -> Result<&[u8], Error> {
    let text = table.get(offset as usize..).and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok());
    text.map(|text| text.to_bytes()).ok_or_else(|| Error::Damaged("a name lies outside its string table".into()))
}

fn rows<'a, Row: object::Pod>(table: &'a FileSection) -> Result<std::slice::Iter<'a, Row>, Error> {
    let partial = |()| Error::Damaged(format!("{} ends within an entry", table.name.escape_ascii()));
    Ok(object::pod::slice_from_all_bytes(&table.data).map_err(partial)?.iter())
}

fn symbol_rows<Class: FileHeader<Endian = LittleEndian>>(table: &FileSection) -> Result<Vec<Sym>, Error> {
    Ok(rows::<Class::Sym>(table)?.map(|row| Sym::from_raw(LittleEndian, row, None)).collect())
}

fn relocation_rows<Class: FileHeader<Endian = LittleEndian>>(table: &FileSection) -> Result<Vec<Rel>, Error> {
    Ok(if table.header.sh_type == abi::SHT_RELA {
        rows::<Class::Rela>(table)?.map(|row| Rel::from_rela(LittleEndian, row, false)).collect()
    } else {
        rows::<Class::Rel>(table)?.map(|row| Rel::from_rel(LittleEndian, row)).collect()
    })
}

/// Appends a symbol, and returns its section index if that needs the table of extended indices.
pub(crate) fn put_symbol(
    encoder: Encoder<LittleEndian>,
    table: &mut Vec<u8>,
    symbol: &Symbol,
    name: u32,
    place: Place,
) -> Option<u32> {
    let special = SPECIAL_PLACES.iter().find(|&&(special, _)| special == place);
    let row = Sym {
        section: if let Place::Section(index) = place { Some(index as u32) } else { None },
        st_name: name,
        st_info: abi::SymbolInfo::new(symbol.binding, symbol.kind),
        st_other: abi::SymbolOther(symbol.visibility.0),
        st_shndx: special.map_or(abi::SHN_UNDEF, |&(_, field)| field),
        st_value: symbol.value,
        st_size: symbol.size,
    };
    encoder.symbol(table, &row)
}

pub(crate) fn put_relocation(encoder: Encoder<LittleEndian>, table: &mut Vec<u8>, is_rela: bool, entry: &Relocation) {
    let row = Rel {
        r_offset: entry.offset,
        r_sym: entry.symbol.unwrap_or(0) as u32,
        r_type: abi::RelocationType(entry.kind as u32),
        r_addend: entry.addend,
    };
    encoder.relocation(table, is_rela, &row);
}
