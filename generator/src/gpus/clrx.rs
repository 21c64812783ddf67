//! Reads `clrx-devices.ron`, and emits CLRX's devices and architectures.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;

use super::Gpus;
use crate::emit::{Slice, StringPool, emit_array, struct_literal};
use crate::{Error, Files};

type Version = (u8, u8, u8);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table<'a> {
    #[serde(borrow)]
    architectures: Vec<Architecture<'a>>,
    devices: Vec<Device<'a>>,
    catalyst: BTreeMap<&'a str, (u16, u32)>,
    amdcl2: Vec<Driver<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Driver<'a> {
    since: u32,
    #[serde(borrow)]
    codes: BTreeMap<&'a str, u32>,
}

#[derive(databake::Bake, Deserialize)]
#[databake(path = self)]
#[serde(deny_unknown_fields)]
struct ClrxLimits {
    pub sgprs: u32,
    pub vcc: u32,
    pub xnack_mask: u32,
    pub flat_scratch: u32,
    pub vgpr_granule: u32,
    pub lds: u32,
    pub gds: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Architecture<'a> {
    name: &'a str,
    aliases: Vec<&'a str>,
    first: &'a str,
    family: &'a str,
    limits: ClrxLimits,
    #[serde(default)]
    always_flat_scratch: bool,
    #[serde(default)]
    declares_flat_scratch: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Device<'a> {
    name: &'a str,
    #[serde(default)]
    aliases: Vec<&'a str>,
    gpu: &'a str,
    architecture: &'a str,
    gallium: Version,
    rocm: Version,
    amdcl2: Version,
    amdcl2_early: Option<Version>,
    #[serde(default)]
    named_since: u32,
}

/// Maps each name and alias, in lower case, to the index of its row.
fn index_names<'a>(
    files: &Files,
    rows: impl Iterator<Item = (&'a str, &'a [&'a str])>,
) -> Result<IndexMap<String, u8>, Error> {
    let mut indices = IndexMap::new();
    for (index, (name, aliases)) in (0..).zip(rows) {
        for name in [&name].into_iter().chain(aliases) {
            if indices.insert(name.to_ascii_lowercase(), index).is_some_and(|other| other != index) {
                return Err(files.error(name, format!("the name {name} is taken")));
            }
        }
    }
    Ok(indices)
}

pub fn generate(files: &Files, gpus: &Gpus, scope: &mut codegen::Scope, strings: &mut StringPool) -> Result<(), Error> {
    let table: Table = files.parse("clrx-devices.ron")?;
    let unknown = |name| files.error(name, format!("no row is called {name}"));

    let mut architectures = Vec::new();
    for row in &table.architectures {
        let first = table.devices.iter().position(|device| device.name == row.first);
        architectures.push(struct_literal!(ClrxArchitecture {
            name: row.name,
            aliases: row.aliases.as_slice(),
            first: first.ok_or_else(|| unknown(row.first))?,
            family: row.family,
            limits: row.limits,
            always_flat_scratch: row.always_flat_scratch,
            declares_flat_scratch: row.declares_flat_scratch,
        }));
    }
    emit_array(scope, "pub static CLRX_ARCHITECTURES", "ClrxArchitecture", &architectures);
    let names = table.architectures.iter().map(|row| (row.name, &row.aliases[..]));
    strings.emit_map(scope, "CLRX_ARCHITECTURE_INDICES", "u8", index_names(files, names)?);

    let mut numbered = table.catalyst.keys().chain(table.amdcl2.iter().flat_map(|driver| driver.codes.keys()));
    if let Some(name) = numbered.find(|&&name| table.devices.iter().all(|device| device.name != name)) {
        return Err(unknown(name));
    }

    let mut devices = Vec::new();
    for row in &table.devices {
        let codes = table.amdcl2.iter().filter_map(|driver| Some((driver.since, *driver.codes.get(row.name)?)));
        let architecture = table.architectures.iter().position(|architecture| architecture.name == row.architecture);
        devices.push(struct_literal!(ClrxDevice {
            name: row.name,
            aliases: row.aliases.as_slice(),
            gpu: gpus.index(files, row.gpu)?,
            architecture: architecture.ok_or_else(|| unknown(row.architecture))?,
            gallium: row.gallium,
            rocm: row.rocm,
            amdcl2: row.amdcl2,
            amdcl2_early: row.amdcl2_early,
            named_since: row.named_since,
            catalyst: table.catalyst.get(row.name).copied(),
            amdcl2_codes: Slice::from_iter(codes),
        }));
    }
    emit_array(scope, "pub static CLRX_DEVICES", "ClrxDevice", &devices);
    let names = table.devices.iter().map(|row| (row.name, &row.aliases[..]));
    strings.emit_map(scope, "CLRX_DEVICE_INDICES", "u8", index_names(files, names)?);
    Ok(())
}
