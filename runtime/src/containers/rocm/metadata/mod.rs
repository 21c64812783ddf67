//! The part of a code object's metadata that CLRX's dialect describes, as YAML and as MessagePack.

mod read;
mod write;

use gcnkit_isa::kernel::{Field, HEADER, Layout};
pub use write::Writer;

use crate::containers::clrx::{Counts, Header};

#[derive(Default)]
pub struct Metadata {
    pub version: Option<[u64; 2]>,
    pub printf: Vec<Printf>,
    pub kernels: Vec<KernelMetadata>,
}

pub struct Printf {
    /// Without one, it gets the next that is free.
    pub id: Option<u32>,
    pub sizes: Vec<u32>,
    pub format: Vec<u8>,
}

#[derive(Default)]
pub struct KernelMetadata {
    pub properties: Record,
    pub arguments: Vec<Record>,
}

/// Sorted by property.
#[derive(Clone, Default)]
pub struct Record(Vec<(Property, Item)>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Number(u64),
    Numbers(Vec<u64>),
    Text(Vec<u8>),
    /// One of a fixed set, as MessagePack spells it.
    Word(&'static str),
    True,
}

/// What a kernel or an argument can have, in the order of the YAML.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[rustfmt::skip]
pub enum Property {
    Name, Symbol, Language, LanguageVersion,
    WorkgroupSizeHint, WorkgroupSize, VectorTypeHint, RuntimeHandle,
    KernargSize, GroupSize, PrivateSize, KernargAlignment, WaveSize, Sgprs, Vgprs, SpilledSgprs, SpilledVgprs,
    MaxWorkgroupSize, FixedWorkgroupSize,
    TypeName, Size, Position, Kind, Type, PointeeAlignment, Space, Access, ActualAccess,
    IsConst, IsRestrict, IsVolatile, IsPipe,
}

const ATTRIBUTES: &str = "Attrs";
const CODE: &str = "CodeProps";

/// Each property's group and key in YAML, and its key in MessagePack if it has one.
const KEYS: [(Property, &str, &str, &str); 32] = [
    (Property::Name, "", "Name", ".name"),
    (Property::Symbol, "", "SymbolName", ".symbol"),
    (Property::Language, "", "Language", ".language"),
    (Property::LanguageVersion, "", "LanguageVersion", ".language_version"),
    (Property::WorkgroupSizeHint, ATTRIBUTES, "WorkGroupSizeHint", ".workgroup_size_hint"),
    (Property::WorkgroupSize, ATTRIBUTES, "ReqdWorkGroupSize", ".reqd_workgroup_size"),
    (Property::VectorTypeHint, ATTRIBUTES, "VecTypeHint", ".vec_type_hint"),
    (Property::RuntimeHandle, ATTRIBUTES, "RuntimeHandle", ""),
    (Property::KernargSize, CODE, "KernargSegmentSize", ".kernarg_segment_size"),
    (Property::GroupSize, CODE, "GroupSegmentFixedSize", ".group_segment_fixed_size"),
    (Property::PrivateSize, CODE, "PrivateSegmentFixedSize", ".private_segment_fixed_size"),
    (Property::KernargAlignment, CODE, "KernargSegmentAlign", ".kernarg_segment_align"),
    (Property::WaveSize, CODE, "WavefrontSize", ".wavefront_size"),
    (Property::Sgprs, CODE, "NumSGPRs", ".sgpr_count"),
    (Property::Vgprs, CODE, "NumVGPRs", ".vgpr_count"),
    (Property::SpilledSgprs, CODE, "NumSpilledSGPRs", ".sgpr_spill_count"),
    (Property::SpilledVgprs, CODE, "NumSpilledVGPRs", ".vgpr_spill_count"),
    (Property::MaxWorkgroupSize, CODE, "MaxFlatWorkGroupSize", ".max_flat_workgroup_size"),
    (Property::FixedWorkgroupSize, CODE, "FixedWorkGroupSize", ""),
    (Property::TypeName, "", "TypeName", ".type_name"),
    (Property::Size, "", "Size", ".size"),
    (Property::Position, "", "Align", ".offset"),
    (Property::Kind, "", "ValueKind", ".value_kind"),
    (Property::Type, "", "ValueType", ".value_type"),
    (Property::PointeeAlignment, "", "PointeeAlign", ".pointee_align"),
    (Property::Space, "", "AddrSpaceQual", ".address_space"),
    (Property::Access, "", "AccQual", ".access"),
    (Property::ActualAccess, "", "ActualAccQual", ".actual_access"),
    (Property::IsConst, "", "IsConst", ".is_const"),
    (Property::IsRestrict, "", "IsRestrict", ".is_restrict"),
    (Property::IsVolatile, "", "IsVolatile", ".is_volatile"),
    (Property::IsPipe, "", "IsPipe", ".is_pipe"),
];

/// The keys of the version, the formats of printf, the kernels and a kernel's arguments, in YAML and in MessagePack.
const SECTIONS: [[&str; 4]; 2] =
    [["Version", "Printf", "Kernels", "Args"], ["amdhsa.version", "amdhsa.printf", "amdhsa.kernels", ".args"]];

/// What CLRX writes to MessagePack for a number that the source leaves out.
const UNSTATED_32: u64 = 0xffff_fffe;
const UNSTATED_64: u64 = u64::MAX - 1;

impl Record {
    fn search(&self, property: Property) -> Result<usize, usize> {
        self.0.binary_search_by_key(&property, |entry| entry.0)
    }

    pub fn get(&self, property: Property) -> Option<&Item> {
        Some(&self.0[self.search(property).ok()?].1)
    }

    pub fn number(&self, property: Property) -> u64 {
        if let Some(&Item::Number(number)) = self.get(property) { number } else { 0 }
    }

    pub fn text(&self, property: Property) -> &[u8] {
        match self.get(property) {
            Some(Item::Text(text)) => text,
            Some(Item::Word(word)) => word.as_bytes(),
            _ => &[],
        }
    }

    pub fn insert(&mut self, property: Property, item: Item) {
        match self.search(property) {
            Ok(index) => self.0[index].1 = item,
            Err(index) => self.0.insert(index, (property, item)),
        }
    }

    pub fn remove(&mut self, property: Property) {
        self.0.retain(|entry| entry.0 != property);
    }

    fn or_insert(&mut self, property: Property, item: impl FnOnce(&Self) -> Item) {
        if let Err(index) = self.search(property) {
            self.0.insert(index, (property, item(self)));
        }
    }
}

impl KernelMetadata {
    /// In MessagePack an argument's position is its offset, and in YAML its alignment.
    pub fn argument_size(&self, is_packed: bool) -> u64 {
        let end = |start: u64, argument: &Record| start.saturating_add(argument.number(Property::Size));
        if is_packed {
            return self.arguments.last().map_or(0, |last| end(last.number(Property::Position), last));
        }
        let align = |end: u64, alignment: u64| end.checked_next_multiple_of(alignment).unwrap_or(end);
        align(
            self.arguments
                .iter()
                .fold(0, |size, argument| end(align(size, argument.number(Property::Position)), argument)),
            16,
        )
    }
}

impl Record {
    fn or_numbers(&mut self, defaults: &[(Property, u64)]) {
        for &(property, number) in defaults {
            self.or_insert(property, |_| Item::Number(number));
        }
    }

    /// For a kernel with a configuration. CLRX records the logarithm of the alignment here.
    pub fn complete_from_config(&mut self, header: &Header, counts: Counts) {
        let field = |field| value_of(&HEADER, header, field);
        self.or_numbers(&[(Property::Sgprs, counts.sgprs.into()), (Property::Vgprs, counts.vgprs.into())]);
        self.or_numbers(&[(Property::KernargAlignment, field(Field::KernargAlignment))]);
        self.or_numbers(&[(Property::KernargSize, field(Field::KernargSize))]);
        self.or_numbers(&[(Property::WaveSize, 1u64.wrapping_shl(field(Field::WaveSize) as u32))]);
    }

    /// Takes what is not stated from the header or the descriptor.
    pub fn complete_from(&mut self, layout: &Layout, bytes: &[u8], is_packed: bool) {
        use Property::{
            KernargAlignment, KernargSize, MaxWorkgroupSize, Sgprs, SpilledSgprs, SpilledVgprs, Vgprs, WaveSize,
        };
        let field = |field| value_of(layout, bytes, field);
        self.or_numbers(&[
            (Property::GroupSize, field(Field::GroupSegmentSize)),
            (Property::PrivateSize, field(Field::PrivateSegmentSize)),
        ]);
        if is_packed {
            self.or_numbers(&[KernargSize, KernargAlignment, MaxWorkgroupSize].map(|property| (property, UNSTATED_64)));
            self.or_numbers(
                &[WaveSize, Sgprs, Vgprs, SpilledSgprs, SpilledVgprs].map(|property| (property, UNSTATED_32)),
            );
            self.or_insert(Property::Symbol, |_| Item::Text(Vec::new()));
            return;
        }
        let power = |logarithm| 1u64.wrapping_shl(field(logarithm) as u32);
        self.or_numbers(&[
            (KernargSize, field(Field::KernargSize)),
            (KernargAlignment, power(Field::KernargAlignment)),
        ]);
        self.or_numbers(&[(WaveSize, power(Field::WaveSize)), (MaxWorkgroupSize, 256)]);
        self.or_numbers(&[(Sgprs, field(Field::SgprCount)), (Vgprs, field(Field::VgprCount))]);
        self.or_insert(Property::Symbol, |record| Item::Text([record.text(Property::Name), b"@kd"].concat()));
    }
}

/// CLRX takes only 32 bits of a field.
fn value_of(layout: &Layout, bytes: &[u8], field: Field) -> u64 {
    layout.first(field).map_or(0, |setting| setting.get(bytes) & u64::from(u32::MAX))
}
