//! The scalar registers and inline constants of a set, and the names of operand classes.

use super::Tables;
use super::arrays::Arrays;
use super::inherit::Set;
use super::model::{InlineFloat, NamedRegister, Span, classes, codes};
use super::schema::Register;
use crate::Error;

const SCALAR: u16 = classes::SGPR | classes::M0 | classes::EXEC_LO | classes::EXEC_HI | classes::NULL;

const CLASS_NAMES: [(&str, u16); 16] = [
    ("v", classes::VGPR),
    ("a", classes::AGPR),
    ("sgpr", classes::SGPR),
    ("m0", classes::M0),
    ("exec_lo", classes::EXEC_LO),
    ("exec_hi", classes::EXEC_HI),
    ("exec", classes::EXEC_LO | classes::EXEC_HI),
    ("null", classes::NULL),
    ("scalar", SCALAR),
    ("status", classes::STATUS),
    ("s", SCALAR | classes::STATUS),
    ("lds", classes::LDS),
    ("inline", classes::INLINE),
    ("literal", classes::LITERAL),
    ("literal64", classes::LITERAL64),
    ("off", classes::OFF),
];

pub fn class(name: &str) -> Option<u16> {
    CLASS_NAMES.iter().find(|(known, _)| *known == name).map(|(_, class)| *class)
}

/// One name of a register.
pub struct Named {
    pub name: String,
    pub code: u16,
    pub sizes: u64,
    /// Of the first register that it stands for.
    class: u16,
}

fn names(tables: &Tables, set: &Set, name: &str, register: &Register) -> Result<Vec<Named>, Error> {
    let named = |suffix: &str, code: u16, sizes: u64, class_name: &str| {
        let class = class(class_name).ok_or_else(|| tables.unknown(class_name, "class"))?;
        Ok(Named { name: format!("{name}{suffix}"), code, sizes, class })
    };
    match *register {
        Register::Pair(code, low, high) => Ok(vec![
            named("", code, 1 << 2, low)?,
            named("_lo", code, 1 << 1, low)?,
            named("_hi", code + 1, 1 << 1, high)?,
        ]),
        Register::Single(code, class) => Ok(vec![named("", code, 1 << 1, class)?]),
        Register::AnySize(code, class) => Ok(vec![named("", code, !1, class)?]),
        Register::Alias(other) => match set.hardware.registers.get(other) {
            Some(Register::Alias(_)) => Err(tables.files.error(other, "an alias cannot stand for an alias")),
            Some(register) => names(tables, set, name, register),
            None => Ok(Vec::new()),
        },
    }
}

pub fn all_names(tables: &Tables, set: &Set) -> Result<Vec<Named>, Error> {
    let mut all = Vec::new();
    for (name, register) in &set.hardware.registers {
        all.extend(names(tables, set, name, register)?);
    }
    Ok(all)
}

pub fn code(tables: &Tables, set: &Set, name: &str) -> Result<u16, Error> {
    let register = tables.find(&set.hardware.registers, name, "register")?;
    let first = names(tables, set, name, register)?.into_iter().next();
    first.map(|named| named.code).ok_or_else(|| tables.unknown(name, "register"))
}

/// The set's own names, and then those of other sets, which must not be taken for symbols.
pub fn named_registers(tables: &Tables, set: &Set, arrays: &mut Arrays) -> Result<Span, Error> {
    let mut all = all_names(tables, set)?;
    for other in &tables.sets {
        for named in all_names(tables, other)? {
            if all.iter().all(|known| known.name != named.name) {
                all.push(Named { code: 0, sizes: 0, ..named });
            }
        }
    }
    let lower = |named: &Named| NamedRegister { name: arrays.text(&named.name), code: named.code, sizes: named.sizes };
    let registers: Vec<_> = all.iter().map(lower).collect();
    Ok(arrays.named_registers.run(&registers))
}

/// The class of each code below 256.
pub fn class_table(tables: &Tables, set: &Set) -> Result<[u16; codes::VECTOR as usize], Error> {
    let hardware = &set.hardware;
    let mut table = [0; codes::VECTOR as usize];
    let mut claim = |first: u16, count: u16, class: u16| {
        let codes = table.get_mut(usize::from(first)..usize::from(first + count));
        let codes = codes.filter(|codes| codes.iter().all(|old| *old == 0 || *old == class));
        let clash = || Error::Missing(format!("in {}, code {first} is out of range or has two meanings", set.name));
        codes.map(|codes| codes.fill(class)).ok_or_else(clash)
    };
    for range in hardware.sgprs.iter().chain(&hardware.trap_temporaries) {
        claim(range.first_code, range.count, classes::SGPR)?;
    }
    for named in all_names(tables, set)? {
        claim(named.code, 1, named.class)?;
    }
    if let Some(integers) = hardware.inline_integers {
        claim(integers.first_code, integers.max.abs_diff(integers.min) + 1, classes::INLINE)?;
    }
    for float in &hardware.inline_floats {
        claim(float.code, 1, classes::INLINE)?;
    }
    claim(codes::LITERAL, 1, classes::LITERAL)?;
    if set.features.contains(&super::lower::LITERAL64) {
        claim(codes::LITERAL64, 1, classes::LITERAL64)?;
    }
    Ok(table)
}

pub fn inline_floats(tables: &Tables, set: &Set, arrays: &mut Arrays) -> Result<Span, Error> {
    let mut floats = Vec::new();
    for float in &set.hardware.inline_floats {
        let (text, text64) = (arrays.text(float.text), arrays.text(float.text64.unwrap_or(float.text)));
        let rounded = float.text.parse().map(f64::to_bits).map_err(|error| tables.files.error(float.text, error))?;
        let super::schema::InlineFloat { code, f16, bf16, f32, f64, .. } = *float;
        floats.push(InlineFloat { code, text, text64, rounded, f16, bf16, f32, f64 });
    }
    Ok(arrays.inline_floats.run(&floats))
}
