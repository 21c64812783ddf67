//! The directives that each state one property of a kernel's metadata, in both directions.

use super::metadata::{Item, Property, Record};
use crate::assembler::Result;
use crate::containers::clrx::{Depth, Input, Joined, Listing, device};
use crate::syntax::SyntaxError;

#[derive(Clone, Copy)]
enum Form {
    String,
    /// A string, and perhaps two numbers for its version.
    Language,
    Name,
    Size,
    Number,
    PowerOfTwo(u64),
    Sgprs,
    Vgprs,
}

#[derive(Clone, Copy)]
pub struct Row(&'static str, Property, Form);

/// In the order of a listing.
const ROWS: [Row; 17] = [
    Row(".md_symname", Property::Symbol, Form::String),
    Row(".md_language", Property::Language, Form::Language),
    Row(".reqd_work_group_size", Property::WorkgroupSize, Form::Size),
    Row(".work_group_size_hint", Property::WorkgroupSizeHint, Form::Size),
    Row(".vectypehint", Property::VectorTypeHint, Form::Name),
    Row(".runtime_handle", Property::RuntimeHandle, Form::String),
    Row(".md_kernarg_segment_size", Property::KernargSize, Form::Number),
    Row(".md_kernarg_segment_align", Property::KernargAlignment, Form::PowerOfTwo(u64::MAX)),
    Row(".md_group_segment_fixed_size", Property::GroupSize, Form::Number),
    Row(".md_private_segment_fixed_size", Property::PrivateSize, Form::Number),
    Row(".md_wavefront_size", Property::WaveSize, Form::PowerOfTwo(256)),
    Row(".md_sgprsnum", Property::Sgprs, Form::Sgprs),
    Row(".md_vgprsnum", Property::Vgprs, Form::Vgprs),
    Row(".spilledsgprs", Property::SpilledSgprs, Form::Number),
    Row(".spilledvgprs", Property::SpilledVgprs, Form::Number),
    Row(".max_flat_work_group_size", Property::MaxWorkgroupSize, Form::Number),
    Row(".fixed_work_group_size", Property::FixedWorkgroupSize, Form::Size),
];

pub fn named(name: &str) -> Option<Row> {
    ROWS.into_iter().find(|row| row.0 == name || name == ".cws" && row.1 == Property::WorkgroupSize)
}

impl Row {
    /// An empty string or a size of zeros takes the property away.
    pub fn read(self, input: &mut Input, record: &mut Record) -> Result {
        let Self(_, property, form) = self;
        let device = device(input.asm).map_err(SyntaxError::statement)?;
        let item = match form {
            Form::String | Form::Language => Item::Text(input.string()?),
            Form::Name => Item::Text(input.identifier()?),
            Form::Size => Item::Numbers(input.workgroup_size()?.into_iter().flatten().map(u64::from).collect()),
            Form::Number => Item::Number(input.number()?),
            Form::PowerOfTwo(most) => Item::Number(input.power_of_two(1, most)?),
            Form::Sgprs => Item::Number(input.up_to(device.architecture().limits.sgprs.into())?),
            Form::Vgprs => Item::Number(input.up_to(device.gpu().vgprs.into())?),
        };
        if let Form::Language = form {
            let version = if input.has_more() { input.words()? } else { [0; 2] };
            record.insert(Property::LanguageVersion, Item::Numbers(version.map(u64::from).to_vec()));
        }
        let is_empty = item == Item::Text(Vec::new()) || item == Item::Numbers(Vec::new());
        if is_empty {
            record.remove(property)
        } else {
            record.insert(property, item)
        }
        Ok(())
    }
}

pub fn list(out: &mut Listing, record: &Record) {
    for Row(name, property, form) in ROWS {
        let text = record.text(property);
        match (form, record.get(property)) {
            (Form::Language, _) => {
                out.begin(Depth::Part, name).string(text);
                if let Some(Item::Numbers(version)) = record.get(Property::LanguageVersion) {
                    out.comma().word(&Joined(version).to_string());
                }
                out.end_line();
            }
            (Form::String, item) if item.is_some() || property == Property::Symbol => {
                out.begin(Depth::Part, name).string(text).end_line();
            }
            (Form::Name, Some(Item::Text(_))) => out.begin(Depth::Part, name).name(text).end_line(),
            (_, Some(&Item::Number(number))) => out.numeric(name, number),
            (_, Some(Item::Numbers(size))) if size.iter().any(|&extent| extent != 0) => out.setting(name, Joined(size)),
            _ => {}
        }
    }
}
