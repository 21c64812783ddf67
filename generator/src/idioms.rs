//! Reads `idioms.ron`, and emits its rows.

use indexmap::IndexSet;
use serde::Deserialize;

use crate::emit::{emit_array, format_variant, struct_literal, to_camel_case};
use crate::gpus::Gpus;
use crate::{Error, Files, Output};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row<'a> {
    name: &'a str,
    size: u8,
    on: Vec<&'a str>,
    not: Vec<&'a str>,
    text: &'a str,
}

pub fn generate(files: &Files) -> Result<Output, Error> {
    let gpus = Gpus::read(files)?;
    let rows: Vec<Row> = files.parse("idioms.ron")?;
    let mut items = Vec::new();
    for Row { name, size, on, not, text } in &rows {
        let (purpose, gpus) = (format_variant("Purpose", name), gpus.select(files, on, not)?);
        items.push(struct_literal!(Idiom { purpose, size, text, gpus }));
    }
    let mut scope = codegen::Scope::new();
    emit_array(&mut scope, "pub static IDIOMS", "Idiom", &items);
    let purposes = scope.new_enum("Purpose").vis("pub").derive("Clone, Copy, Debug, PartialEq, Eq");
    for name in rows.iter().map(|row| row.name).collect::<IndexSet<_>>() {
        purposes.new_variant(to_camel_case(name));
    }
    Ok(Output { name: "idioms.rs", code: scope.to_string() })
}
