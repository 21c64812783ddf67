//! The metadata of PAL pipelines, whose registers have numbers for keys.

use rmpv::Value;

use super::schema::Type;
use super::{Error, Reading, entry, from_source, scalars, typing};

/// Reads the YAML of `.amdgpu_pal_metadata`. A register may have its name after its number: `0x2e12 (NAME)`.
pub fn read_pal(text: &[u8]) -> Result<Value, Error> {
    let mut document = from_source(text, &Type::OpenRecord(&[]), Reading::CANONICAL)?;
    let registers = pal_registers(&mut document)?;
    for (key, _) in registers.iter_mut() {
        if let Some(text) = key.as_str() {
            let number = text.split([' ', '(']).next().and_then(scalars::unsigned);
            *key = number.ok_or_else(|| Error::new(0, format!("'{text}' is not a register's number")))?.into();
        }
    }
    registers.sort_by(|a, b| typing::key_order(&a.0, &b.0));
    if let Some(pair) = registers.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(Error::new(0, format!("register {} is given twice", pair[0].0)));
    }
    Ok(document)
}

/// The registers of the first pipeline. As in LLVM, both are made if they are missing.
pub fn pal_registers(document: &mut Value) -> Result<&mut Vec<(Value, Value)>, Error> {
    let Value::Array(pipelines) = entry(document, "amdpal.pipelines", || Value::Array(Vec::new())) else {
        return Err(Error::new(0, "amdpal.pipelines must be a list"));
    };
    if pipelines.is_empty() {
        pipelines.push(Value::Nil);
    }
    let registers = entry(&mut pipelines[0], ".registers", || Value::Array(Vec::new()));
    if registers.as_array().is_some_and(Vec::is_empty) {
        *registers = Value::Map(Vec::new());
    }
    match registers {
        Value::Map(registers) => Ok(registers),
        _ => Err(Error::new(0, ".registers must have keys with values")),
    }
}
