//! ROCm's `.arg` directive, in both directions.

use super::metadata::{Item, Property, Record};
use crate::assembler::Result;
use crate::containers::clrx::{ACCESSES, Depth, Error, Input, Listing};

/// A word of the metadata, and the directive's names for it. The first of those is the one that is listed.
type Word = (&'static str, &'static [&'static str]);

const KINDS: [Word; 15] = [
    ("by_value", &["value"]),
    ("global_buffer", &["globalbuf"]),
    ("dynamic_shared_pointer", &["dynshptr"]),
    ("sampler", &["sampler"]),
    ("image", &["image"]),
    ("pipe", &["pipe"]),
    ("queue", &["queue"]),
    ("hidden_global_offset_x", &["gox", "globaloffsetx"]),
    ("hidden_global_offset_y", &["goy"]),
    ("hidden_global_offset_z", &["goz"]),
    ("hidden_none", &["none"]),
    ("hidden_printf_buffer", &["printfbuf"]),
    ("hidden_default_queue", &["defqueue"]),
    ("hidden_completion_action", &["complact"]),
    ("hidden_multigrid_sync_arg", &["multigridsyncarg"]),
];

#[rustfmt::skip]
const TYPES: [Word; 12] = [
    ("struct", &["struct"]), ("i8", &["i8", "char"]), ("u8", &["u8", "uchar"]), ("i16", &["i16", "short"]),
    ("u16", &["u16"]), ("f16", &["f16", "half"]), ("i32", &["i32", "int"]), ("u32", &["u32", "uint"]),
    ("f32", &["f32", "float"]), ("i64", &["i64", "long"]), ("u64", &["u64", "ulong"]), ("f64", &["f64", "double"]),
];

#[rustfmt::skip]
const SPACES: [Word; 6] = [
    ("global", &["global"]), ("private", &["private"]), ("constant", &["constant"]), ("local", &["local"]),
    ("generic", &["generic"]), ("region", &["region"]),
];

const ACCESS_WORDS: [Word; 4] = [
    ("default", &["default"]),
    ("read_only", &ACCESSES[0].0),
    ("write_only", &ACCESSES[1].0),
    ("read_write", &ACCESSES[2].0),
];

/// Names that CLRX misreads: each with what it is taken for, and the name that works.
const MISREAD: [[&str; 3]; 3] =
    [["globaloffsety", "gox", "goy"], ["globaloffsetz", "gox", "goz"], ["ushort", "i16", "u16"]];

const FLAGS: [(&str, Property); 4] = [
    ("const", Property::IsConst),
    ("restrict", Property::IsRestrict),
    ("volatile", Property::IsVolatile),
    ("pipe", Property::IsPipe),
];

/// The operands that follow the type, for each kind of argument.
fn qualifiers(kind: &str) -> &'static [Property] {
    match kind {
        "dynamic_shared_pointer" => &[Property::PointeeAlignment, Property::Space],
        "global_buffer" => &[Property::Space, Property::ActualAccess],
        "image" | "pipe" => &[Property::Access, Property::ActualAccess],
        _ => &[],
    }
}

/// What a property is called in a message, and its words. The first stands for a missing one.
fn words(property: Property) -> (&'static str, &'static [Word]) {
    match property {
        Property::Kind => ("a kind of argument", &KINDS),
        Property::Type => ("a type of value", &TYPES),
        Property::Space => ("an address space", &SPACES),
        _ => ("an access qualifier", &ACCESS_WORDS),
    }
}

fn read_word(input: &mut Input, property: Property) -> Result<&'static str> {
    let (what, words) = words(property);
    let is_drop_in = input.asm.options.drop_in;
    let (word, misread) = input.keyword(what, |name| {
        let misread = MISREAD.iter().find(|row| row[0] == name);
        let name = misread.map_or(name, |[_, taken, meant]| if is_drop_in { taken } else { meant });
        words.iter().find(|word| word.1.contains(&name)).map(|word| (word.0, misread))
    })?;
    if let Some([name, taken, meant]) = misread.filter(|_| is_drop_in) {
        input.asm.warning(input.asm.location(), format!("{name} is read as {taken}, as in CLRX; write {meant}"));
    }
    Ok(word)
}

/// The fourth operand is an offset if the metadata `is_packed`, and else an alignment.
pub fn read(input: &mut Input, previous: Option<&Record>, is_packed: bool) -> Result<Record> {
    let names = [input.optional(Input::identifier)?, input.next()?.leading_string()?];
    let mut record = Record::default();
    for (property, name) in [Property::Name, Property::TypeName].into_iter().zip(names) {
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            record.insert(property, Item::Text(name));
        }
    }

    let size = input
        .checked(|size| u32::try_from(size).ok().filter(|&size| size != 0).ok_or("a size of at least 1".into()))?;
    let stated = input.next()?.optional(|input| {
        if is_packed { input.number::<u32>().map(u64::from) } else { input.power_of_two(1, u64::MAX) }
    })?;
    let alignment = u64::from(size).next_power_of_two();
    let after_previous = previous
        .map_or(0, |previous| previous.number(Property::Position).saturating_add(previous.number(Property::Size)));
    let usual = if is_packed { after_previous.checked_next_multiple_of(alignment).unwrap_or(0) } else { alignment };
    record.insert(Property::Size, Item::Number(size.into()));
    record.insert(Property::Position, Item::Number(stated.filter(|&position| position != 0).unwrap_or(usual)));

    let kind = read_word(input.next()?, Property::Kind)?;
    record.insert(Property::Kind, Item::Word(kind));
    for &property in [Property::Type].iter().chain(qualifiers(kind)) {
        let item = match property {
            Property::PointeeAlignment => Item::Number(input.next()?.power_of_two(1, u64::MAX)?),
            Property::Access | Property::ActualAccess if input.operands.peek() != Some(b',') => Item::Word("default"),
            _ => Item::Word(read_word(input.next()?, property)?),
        };
        record.insert(property, item);
    }
    while !input.operands.is_empty() {
        let flag =
            input.keyword("const, restrict, volatile or pipe", |name| FLAGS.iter().find(|flag| flag.0 == name))?;
        record.insert(flag.1, Item::True);
    }
    Ok(record)
}

/// YAML spells the words with capitals in place of underscores.
fn find_word(record: &Record, property: Property) -> Result<&'static Word, Error> {
    fn letters(word: &[u8]) -> impl Iterator<Item = u8> {
        word.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase)
    }
    let stated = record.text(property);
    let (what, words) = words(property);
    let found = words.iter().find(|word| stated.is_empty() || letters(word.0.as_bytes()).eq(letters(stated)));
    found.ok_or_else(|| Error::Metadata(format!("'{}' is not {what} that CLRX's dialect has", stated.escape_ascii())))
}

pub fn list(out: &mut Listing, record: &Record) -> Result<(), Error> {
    let kind = find_word(record, Property::Kind)?;
    out.begin(Depth::Part, ".arg");
    if !record.text(Property::Name).is_empty() {
        out.name(record.text(Property::Name));
    }
    out.comma().string(record.text(Property::TypeName));
    out.comma().number(record.number(Property::Size)).comma().number(record.number(Property::Position));
    out.comma().word(kind.1[0]);
    for &property in [Property::Type].iter().chain(qualifiers(kind.0)) {
        match property {
            Property::PointeeAlignment => out.comma().number(record.number(property)),
            _ => out.comma().word(find_word(record, property)?.1[0]),
        };
    }
    for (name, _) in FLAGS.iter().filter(|flag| record.get(flag.1).is_some()) {
        out.word(" ").word(name);
    }
    out.end_line();
    Ok(())
}
