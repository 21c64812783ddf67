//! The files of `tables/hazards` as they are written. `gcnkit_isa::hazards` describes the columns.

use databake::Bake;
use serde::Deserialize;

pub type Map<'a, T> = indexmap::IndexMap<&'a str, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kind<'a> {
    #[serde(default)]
    pub among: &'a str,
    #[serde(default)]
    pub test: Test<'a>,
}

#[derive(Bake, Default, Deserialize)]
#[databake(path = self)]
pub enum Test<'a> {
    #[default]
    Always,
    Wave64,
    Xnack,
    Reads(&'a str),
    Writes(&'a str),
    OverwritesSource,
    AnyBit(&'a str, u32),
    TopBit(&'a str),
    Below(&'a str, u32),
    Registers(&'a str, u8),
    Bytes(u8),
    Setting(u32, Option<u32>),
    Waits(&'a str, u8),
    Immediate(u32),
}

/// Conditions on the first and the second instruction, and the distance that they need.
pub type Delay<'a> = (&'a str, &'a str, u8);

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Generation<'a> {
    pub base: Option<&'a str>,
    pub gpus: Vec<&'a str>,
    pub drops: Vec<&'a str>,
    pub returns_in_data: Option<&'a str>,
    pub mark: Option<Mark<'a>>,
    pub vgpr_banks: Vec<(&'a str, &'a str, u8)>,
    pub vgpr_bank_field: Option<(u32, u32, u32)>,
    pub counters: Map<'a, Counter<'a>>,
    pub events: Map<'a, Event<'a>>,
    pub delays: Map<'a, Vec<Delay<'a>>>,
    pub hazards: Map<'a, (&'a str, Vec<Rule<'a>>)>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mark<'a> {
    pub by: &'a str,
    pub operands: &'a str,
    pub pairs: bool,
    pub until: &'a str,
    pub ends_at_write: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Counter<'a> {
    pub limit: u8,
    pub stalls: bool,
    pub wait: &'a str,
    pub instructions: Vec<(&'a str, u8, u8)>,
    pub modifiers: Vec<&'a str>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event<'a> {
    pub is: &'a str,
    pub counter: &'a str,
    pub queue: Option<&'a str>,
    pub holds: Holds<'a>,
    pub operands: &'a str,
    pub may_overwrite: &'a str,
    pub until: &'a str,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Holds<'a> {
    #[default]
    Nothing,
    Reads(&'a str),
    Writes(&'a str),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Rule<'a> {
    pub first: Option<&'a str>,
    pub marked: bool,
    pub via: Vec<Via<'a>>,
    pub second: &'a str,
    pub on: Option<&'a str>,
    pub order: Order,
    pub first_operands: &'a str,
    pub second_operands: &'a str,
    pub overlap: Overlap,
    pub unless_same: bool,
    pub states: Option<u8>,
    pub delays: Option<&'a str>,
    pub counts: Option<&'a str>,
    pub until: &'a str,
    pub until_two: &'a str,
    pub fix: Option<&'a str>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Via<'a> {
    pub is: &'a str,
    pub writes_source_within: Option<u8>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Order {
    #[default]
    ReadAfterWrite,
    WriteAfterWrite,
    UseAfterWrite,
    WriteAfterRead,
    WriteAfterUse,
}

#[derive(Bake, Clone, Copy, Default, Deserialize)]
#[databake(path = self)]
pub enum Overlap {
    #[default]
    Any,
    Same,
    Partial,
}
