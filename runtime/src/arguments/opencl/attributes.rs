//! `__attribute__((...))` and `_Alignas`. An attribute that is not listed here could change a layout, and is an error.

use super::types::{Kind, Packing, Qualifiers, Space, TypeId};
use super::{Error, Parser, Result, WorkgroupLimits};

/// What `aligned` means without a number.
const LARGEST_ALIGNMENT: u64 = 16;

const MAX_FLAT_WORKGROUP_SIZE: u64 = 1024;

#[derive(Clone, Copy)]
enum Attribute {
    Packed,
    Aligned,
    VectorLanes,
    VectorBytes,
    NamedSpace(Space),
    NumberedSpace,
    RequiredWorkgroupSize,
    FlatWorkgroupSize,
    /// It changes neither a type nor how a kernel may be launched.
    Ignored,
}

#[rustfmt::skip]
const IGNORED_ATTRIBUTES: &[&str] = &[
    "alias", "always_inline", "amdgpu_max_num_work_groups", "amdgpu_num_sgpr", "amdgpu_num_vgpr", "amdgpu_waves_per_eu",
    "annotate", "artificial", "cold", "const", "convergent", "deprecated", "enum_extensibility", "flag_enum", "flatten",
    "format", "gnu_inline", "hot", "intel_reqd_sub_group_size", "internal_linkage", "leaf", "loader_uninitialized",
    "malloc", "may_alias", "maybe_unused", "minsize", "no_builtin", "no_sanitize", "nodebug", "noderef", "noduplicate",
    "noescape", "noinline", "nonnull", "noreturn", "nosvm", "nothrow", "optnone", "overloadable", "pure", "retain",
    "returns_nonnull", "section", "target", "unavailable", "unused", "used", "vec_type_hint", "visibility",
    "warn_unused_result", "weak", "work_group_size_hint",
];

fn find_attribute(name: &str) -> Option<Attribute> {
    Some(match name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name) {
        "packed" => Attribute::Packed,
        "aligned" => Attribute::Aligned,
        "ext_vector_type" => Attribute::VectorLanes,
        "vector_size" => Attribute::VectorBytes,
        "opencl_global" | "opencl_global_device" | "opencl_global_host" => Attribute::NamedSpace(Space::Global),
        "opencl_constant" => Attribute::NamedSpace(Space::Constant),
        "opencl_local" => Attribute::NamedSpace(Space::Local),
        "opencl_private" => Attribute::NamedSpace(Space::Private),
        "opencl_generic" => Attribute::NamedSpace(Space::Generic),
        "address_space" => Attribute::NumberedSpace,
        "reqd_work_group_size" => Attribute::RequiredWorkgroupSize,
        "amdgpu_flat_work_group_size" => Attribute::FlatWorkgroupSize,
        other if IGNORED_ATTRIBUTES.contains(&other) => Attribute::Ignored,
        _ => return None,
    })
}

pub fn is_known(name: &str) -> bool {
    find_attribute(name).is_some()
}

/// The attributes that belong to a declaration, wherever in it they stand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub packing: Packing,
    pub workgroup: WorkgroupLimits,
}

/// The attributes that change the type at which they stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeAttributes {
    space: Option<Space>,
    /// With the position of its attribute.
    vector_size: Option<(VectorSize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

impl Parser<'_> {
    /// Reads any number of attribute lists.
    pub(super) fn parse_attributes(&mut self, attributes: &mut Attributes, of_type: &mut TypeAttributes) -> Result {
        loop {
            if self.tokens.eat("_Alignas") {
                self.parse_alignment(attributes)?;
            } else if self.tokens.eat("__attribute__") || self.tokens.eat("__attribute") {
                ["(", "("].iter().try_for_each(|bracket| self.tokens.expect(bracket))?;
                while self.tokens.peek() != ")" {
                    if !self.tokens.eat(",") {
                        self.parse_attribute(attributes, of_type)?;
                    }
                }
                [")", ")"].iter().try_for_each(|bracket| self.tokens.expect(bracket))?;
            } else {
                return Ok(());
            }
        }
    }

    /// For the attributes of a struct, a union, an enum or an enumerator.
    pub(super) fn parse_tag_attributes(&mut self, attributes: &mut Attributes) -> Result {
        let (position, mut of_type) = (self.tokens.position(), TypeAttributes::default());
        self.parse_attributes(attributes, &mut of_type)?;
        if of_type != TypeAttributes::default() {
            return Err(Error::new(position, "an address space or a vector size is not supported at this position"));
        }
        Ok(())
    }

    fn parse_attribute(&mut self, attributes: &mut Attributes, of_type: &mut TypeAttributes) -> Result {
        let position = self.tokens.position();
        let fail = |message: String| Err(Error::new(position, message));
        let name = self.tokens.identifier().ok_or_else(|| self.tokens.error("expected an attribute"))?;
        let Some(attribute) = find_attribute(name) else {
            return fail(format!("the attribute '{name}' is not supported, and could change the layout"));
        };
        match attribute {
            Attribute::Packed => attributes.packing.packed = true,
            Attribute::Aligned => self.parse_alignment(attributes)?,
            Attribute::VectorLanes => {
                of_type.vector_size = Some((VectorSize::Lanes(self.parse_counts::<1>()?[0]), position))
            }
            Attribute::VectorBytes => {
                of_type.vector_size = Some((VectorSize::Bytes(self.parse_counts::<1>()?[0]), position))
            }
            Attribute::NamedSpace(space) => of_type.space = Some(space),
            Attribute::NumberedSpace => {
                of_type.space = Some(match self.parse_counts()? {
                    [0] => Space::Generic,
                    [1] => Space::Global,
                    [3] => Space::Local,
                    [4] => Space::Constant,
                    [5] => Space::Private,
                    [other] => {
                        return fail(format!("address space {other} is not supported; expected 0, 1, 3, 4 or 5"));
                    }
                });
            }
            Attribute::RequiredWorkgroupSize => attributes.workgroup.required_size = Some(self.parse_counts()?),
            Attribute::FlatWorkgroupSize => match self.parse_counts()? {
                [0, 0] => {}
                [min, max] if (1..=max).contains(&min) && max <= MAX_FLAT_WORKGROUP_SIZE => {
                    attributes.workgroup.max_flat_size = Some(max)
                }
                [min, max] => {
                    return fail(format!(
                        "the sizes are {min} and {max}; expected a range within 1 to {MAX_FLAT_WORKGROUP_SIZE}"
                    ));
                }
            },
            Attribute::Ignored if self.tokens.peek() == "(" => self.tokens.skip()?,
            Attribute::Ignored => {}
        }
        Ok(())
    }

    fn parse_alignment(&mut self, attributes: &mut Attributes) -> Result {
        let position = self.tokens.position();
        let [alignment] = if self.tokens.peek() == "(" { self.parse_counts()? } else { [LARGEST_ALIGNMENT] };
        if !alignment.is_power_of_two() || alignment > 1 << 32 {
            return Err(Error::new(
                position,
                format!("the alignment is {alignment}; expected a power of two up to 2^32"),
            ));
        }
        attributes.packing.aligned = attributes.packing.aligned.max(Some(alignment));
        Ok(())
    }

    fn parse_counts<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut counts = [0; N];
        for (index, count) in counts.iter_mut().enumerate() {
            self.tokens.expect(if index == 0 { "(" } else { "," })?;
            *count = self.count()?;
        }
        self.tokens.expect(")").map(|()| counts)
    }

    pub(super) fn apply_type_attributes(&mut self, mut declared: TypeId, of_type: TypeAttributes) -> Result<TypeId> {
        if let Some((size, position)) = of_type.vector_size {
            declared = self.make_vector(declared, size).map_err(|message| Error::new(position, message))?;
        }
        Ok(match of_type.space {
            space @ Some(_) => self.types.qualified(declared, Qualifiers { space, ..Qualifiers::default() }),
            None => declared,
        })
    }

    fn make_vector(&mut self, element: TypeId, size: VectorSize) -> Result<TypeId, String> {
        let element_name = &self.types[element].name;
        let scalar = match self.types[element].kind {
            Kind::Scalar(scalar) if !self.types[element].is_boolean => scalar,
            _ => return Err(format!("a vector of '{element_name}' is not supported")),
        };
        let lane_count = match size {
            VectorSize::Lanes(count) => count,
            VectorSize::Bytes(count) if count.is_multiple_of(scalar.size) => count / scalar.size,
            VectorSize::Bytes(count) => {
                return Err(format!("{count} bytes are no multiple of the size of '{element_name}'"));
            }
        };
        if ![2, 3, 4, 8, 16].contains(&lane_count) {
            return Err(format!("the vector has {lane_count} elements; expected 2, 3, 4, 8 or 16"));
        }
        Ok(self.types.changed(element, |vector| {
            vector.kind = Kind::Vector(scalar, lane_count);
            vector.name = format!("{}{lane_count}", scalar.name());
            vector.stated_alignment = None;
        }))
    }
}
