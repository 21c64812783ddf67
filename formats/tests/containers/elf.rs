use fastrand::Rng;
use gcnkit_formats::elf::{Error, File, Header, Object, Place, Relocation, RelocationKind, Section, Symbol, abi};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_formats::link::{Input, Options, link};

use crate::{bytes, for_each_seed, name, one_of, several};

fn symbol(random: &mut Rng, index: usize, sections: usize) -> Symbol {
    let section = Place::Section(random.usize(..sections));
    Symbol {
        name: name(random, index),
        place: one_of(random, &[section, Place::Undefined, Place::Absolute, Place::Common, Place::Lds]),
        value: random.u32(..).into(),
        size: random.u32(..).into(),
        binding: one_of(random, &[abi::STB_LOCAL, abi::STB_GLOBAL, abi::STB_WEAK]),
        kind: one_of(random, &[abi::STT_NOTYPE, abi::STT_OBJECT, abi::STT_FUNC, abi::STT_AMDGPU_HSA_KERNEL]),
        visibility: one_of(random, &[abi::STV_DEFAULT, abi::STV_HIDDEN, abi::STV_PROTECTED]),
    }
}

fn section(random: &mut Rng, index: usize) -> Section {
    let flags = one_of(random, &[abi::SHF_ALLOC, abi::SHF_ALLOC | abi::SHF_WRITE, abi::SHF_EXECINSTR]);
    let empty =
        Section { alignment: 1 << random.u8(..10), ..Section::new(name(random, index), abi::SHT_NOBITS, flags) };
    match random.u8(..4) {
        0 => Section { reserved: random.u32(..).into(), ..empty },
        _ => Section { kind: abi::SHT_PROGBITS, data: bytes(random, 0..100), ..empty },
    }
}

fn object(random: &mut Rng) -> Object {
    let mut sections = several(random, 1..6, section);
    let mut symbols = several(random, 1..9, |random, index| symbol(random, index, sections.len()));
    symbols.sort_by_key(|symbol| !symbol.is_local());
    for section in &mut sections {
        section.relocations = several(random, 0..section.data.len() / 8 + 1, |random, index| Relocation {
            offset: 8 * index as u64,
            kind: RelocationKind::from_number(random.u32(1..12)).unwrap(),
            symbol: random.bool().then(|| random.usize(..symbols.len())),
            addend: random.i32(..).into(),
        });
    }
    let header =
        Header { is_64: random.bool(), os_abi: random.u8(..), abi_version: random.u8(..), flags: random.u32(..) };
    Object { header, sections, symbols, ..Object::default() }
}

#[test]
fn an_object_comes_back() {
    for_each_seed(|random| {
        let object = object(random);
        let written = object.write().unwrap();
        assert_eq!(Object::read(&written).unwrap(), object);
        assert_eq!(File::read(&written).unwrap().write().unwrap(), written);
    });
}

#[test]
fn notes_come_back() {
    for_each_seed(|random| {
        let contents = several(random, 0..5, |random, _| bytes(random, 0..20));
        let kinds = [NoteKind::Metadata, NoteKind::IsaName];
        let notes: Vec<_> = contents.iter().map(|data| Note::new(one_of(random, &kinds), data)).collect();
        let section: Vec<_> = notes.iter().flat_map(Note::to_bytes).collect();
        assert_eq!(Note::read_all(&section).collect::<Vec<_>>(), notes);
    });
}

fn assert_overlaps(bytes: &[u8]) {
    let error = Object::read(bytes).map(drop).unwrap_err().to_string();
    assert!(error.ends_with("overlap many times over"), "{error}");
}

#[test]
fn sections_cannot_multiply_their_bytes() {
    let section = Section { data: vec![1; 100_000], ..Section::new(".data", abi::SHT_PROGBITS, abi::SHF_ALLOC) };
    let written = Object { sections: vec![section], ..Object::default() }.write().unwrap();
    let mut file = File::read(&written).unwrap();
    let again = file.section_named(b".data").unwrap().clone();
    file.sections.extend(vec![again; 200]);
    assert_overlaps(&file.write().unwrap());
}

#[test]
fn symbols_cannot_multiply_their_names() {
    let symbol = Symbol { name: vec![b'x'; 100_000], ..Symbol::default() };
    let written = Object { symbols: vec![symbol], ..Object::default() }.write().unwrap();
    let mut file = File::read(&written).unwrap();
    let index = file.find_section(abi::SHT_SYMTAB).unwrap();
    let table = &mut file.sections[index];
    table.set_data(table.data.repeat(200));
    table.header.sh_offset = written.len() as u64;
    assert_overlaps(&file.write().unwrap());
}

#[test]
fn an_alignment_cannot_ask_for_gigabytes() {
    let section = Section { alignment: 1 << 30, ..Section::new(".data", abi::SHT_PROGBITS, abi::SHF_ALLOC) };
    let object = Object { sections: vec![Section { data: vec![1], ..section }; 2], ..Object::default() };
    assert_eq!(object.write(), Err(Error::TooMuchPadding));
    let linked = link(vec![Input { name: "a.o".into(), object }], &Options::default());
    assert_eq!(linked, Err(vec![Error::TooMuchPadding.into()]));
}
