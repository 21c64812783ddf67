//! OpenCL C's types, laid out as clang does for amdgcn.

use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(usize);

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: Kind,
    /// As metadata spells it.
    pub name: String,
    pub qualifiers: Qualifiers,
    /// From `aligned` on a typedef, which may also lower it.
    pub stated_alignment: Option<u64>,
    /// It is a byte, but a vector of it is packed into bits.
    pub is_boolean: bool,
    /// How many arrays and records there are inside one another, up to the last record.
    depth: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u64),
    Pointer(TypeId),
    Handle(Handle),
    /// Without a count it is incomplete.
    Array(TypeId, Option<u64>),
    /// A struct or a union, by its place in [`Types`].
    Record(usize),
    Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub number: Number,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
}

/// What a kernel only gets the address of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// With its type's name, less `_t`.
    Image(&'static str),
    Sampler,
    Queue,
    Pipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub space: Option<Space>,
    pub access: Option<Access>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

pub struct Record {
    pub members: Vec<Member>,
    layout: Layout,
    depth: usize,
}

pub struct Member {
    /// Empty for a struct or union whose members count as those of the record around it.
    pub name: String,
    pub declared: TypeId,
    pub offset: u64,
}

/// `packed` and `aligned`, on a record or on a member.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packing {
    pub packed: bool,
    pub aligned: Option<u64>,
}

/// Sizes stop here instead of overflowing. It is far beyond what a signature may have.
const HUGE: u64 = 1 << 48;

const SCALARS: [(&str, Number, u64); 11] = [
    ("char", Number::Signed, 1),
    ("uchar", Number::Unsigned, 1),
    ("short", Number::Signed, 2),
    ("ushort", Number::Unsigned, 2),
    ("int", Number::Signed, 4),
    ("uint", Number::Unsigned, 4),
    ("long", Number::Signed, 8),
    ("ulong", Number::Unsigned, 8),
    ("half", Number::Float, 2),
    ("float", Number::Float, 4),
    ("double", Number::Float, 8),
];

#[rustfmt::skip]
const IMAGES: [&str; 12] = [
    "image1d", "image1d_array", "image1d_buffer", "image2d", "image2d_array", "image2d_depth", "image2d_array_depth",
    "image2d_msaa", "image2d_array_msaa", "image2d_msaa_depth", "image2d_array_msaa_depth", "image3d",
];

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.0 == name).map(|&(_, number, size)| Self { number, size })
    }

    pub fn name(self) -> &'static str {
        SCALARS.iter().find(|row| (row.1, row.2) == (self.number, self.size)).map_or("", |row| row.0)
    }
}

impl Space {
    pub const ALL: [Self; 5] = [Self::Global, Self::Constant, Self::Local, Self::Private, Self::Generic];

    pub fn name(self) -> &'static str {
        ["global", "constant", "local", "private", "generic"][self as usize]
    }
}

impl Access {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WriteOnly, Self::ReadWrite];

    pub fn name(self) -> &'static str {
        ["read_only", "write_only", "read_write"][self as usize]
    }
}

impl Qualifiers {
    /// Takes a word if it is a qualifier.
    pub fn add(&mut self, word: &str) -> bool {
        let word = word.strip_prefix("__").unwrap_or(word);
        let space = Space::ALL.into_iter().find(|space| space.name() == word);
        let access = Access::ALL.into_iter().find(|access| access.name() == word);
        let stem = word.strip_suffix("__").unwrap_or(word);
        let [is_const, is_volatile, is_restrict] = ["const", "volatile", "restrict"].map(|it| stem == it);
        let added = Self { space, access, is_const, is_volatile, is_restrict };
        *self = self.with(added);
        added != Self::default()
    }

    fn with(self, other: Self) -> Self {
        Self {
            space: other.space.or(self.space),
            access: other.access.or(self.access),
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
        }
    }
}

pub struct Types {
    types: Vec<Type>,
    /// `None` until the record is complete.
    records: Vec<Option<Record>>,
    pointer_size: u64,
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}

impl Types {
    pub fn new(pointer_size: u64) -> Self {
        Self { types: Vec::new(), records: Vec::new(), pointer_size }
    }

    fn push(&mut self, new: Type) -> TypeId {
        self.types.push(new);
        TypeId(self.types.len() - 1)
    }

    pub fn add(&mut self, kind: Kind, name: impl Into<String>) -> TypeId {
        let (qualifiers, depth) = match kind {
            Kind::Array(element, _) => (self[element].qualifiers, self.depth(element) + 1),
            _ => (Qualifiers::default(), 0),
        };
        let name = name.into();
        let is_boolean = matches!(&*name, "bool" | "_Bool");
        self.push(Type { kind, name, qualifiers, stated_alignment: None, is_boolean, depth })
    }

    /// A copy with some changes.
    pub fn changed(&mut self, id: TypeId, change: impl FnOnce(&mut Type)) -> TypeId {
        let mut copy = self[id].clone();
        change(&mut copy);
        self.push(copy)
    }

    pub fn qualified(&mut self, id: TypeId, qualifiers: Qualifiers) -> TypeId {
        self.changed(id, |copy| copy.qualifiers = copy.qualifiers.with(qualifiers))
    }

    /// The type that the language calls `name`.
    pub fn built_in(&self, name: &str) -> Option<Kind> {
        let scalar = |number, size| Some(Kind::Scalar(Scalar { number, size }));
        match name {
            "void" => return Some(Kind::Void),
            "bool" | "_Bool" => return scalar(Number::Unsigned, 1),
            "size_t" | "uintptr_t" => return scalar(Number::Unsigned, self.pointer_size),
            "ptrdiff_t" | "intptr_t" => return scalar(Number::Signed, self.pointer_size),
            "atomic_flag" => return scalar(Number::Signed, 4),
            "sampler_t" => return Some(Kind::Handle(Handle::Sampler)),
            "queue_t" => return Some(Kind::Handle(Handle::Queue)),
            _ => {}
        }
        if let Some(image) = IMAGES.into_iter().find(|&image| name.strip_suffix("_t") == Some(image)) {
            return Some(Kind::Handle(Handle::Image(image)));
        }
        let name = name.strip_prefix("atomic_").unwrap_or(name);
        let (element, lanes) = name.split_at(name.trim_end_matches(|last: char| last.is_ascii_digit()).len());
        match lanes {
            "" => Some(Kind::Scalar(Scalar::named(element)?)),
            "2" | "3" | "4" | "8" | "16" => Some(Kind::Vector(Scalar::named(element)?, lanes.parse().ok()?)),
            _ => None,
        }
    }

    pub fn add_record(&mut self, name: String) -> TypeId {
        self.records.push(None);
        self.add(Kind::Record(self.records.len() - 1), name)
    }

    pub fn record(&self, id: TypeId) -> Option<&Record> {
        let Kind::Record(index) = self[id].kind else { return None };
        self.records[index].as_ref()
    }

    pub fn depth(&self, id: TypeId) -> usize {
        self.record(id).map_or(self[id].depth, |record| record.depth)
    }

    /// Places the members of a record, which must be complete types.
    pub fn complete(&mut self, id: TypeId, is_union: bool, packing: Packing, declared: Vec<(String, TypeId, Packing)>) {
        let mut record = Record { members: Vec::new(), layout: Layout { size: 0, alignment: 1 }, depth: 1 };
        for (name, declared, own) in declared {
            let Some(Layout { size, alignment }) = self.layout(declared) else { continue };
            let alignment = if packing.packed || own.packed { 1 } else { alignment }.max(own.aligned.unwrap_or(1));
            let offset = if is_union { 0 } else { record.layout.size.next_multiple_of(alignment) };
            record.layout.size = record.layout.size.max(offset + size).min(HUGE);
            record.layout.alignment = record.layout.alignment.max(alignment);
            record.depth = record.depth.max(self.depth(declared) + 1);
            record.members.push(Member { name, declared, offset });
        }
        record.layout.alignment = record.layout.alignment.max(packing.aligned.unwrap_or(1));
        record.layout.size = record.layout.size.next_multiple_of(record.layout.alignment);
        if let Kind::Record(index) = self[id].kind {
            self.records[index] = Some(record);
        }
    }

    /// `None` for an incomplete type.
    pub fn layout(&self, id: TypeId) -> Option<Layout> {
        let layout = self.natural_layout(id)?;
        Some(Layout { alignment: self[id].stated_alignment.unwrap_or(layout.alignment), ..layout })
    }

    /// Without the alignment that a typedef states.
    pub fn natural_layout(&self, id: TypeId) -> Option<Layout> {
        let size = match self[id].kind {
            Kind::Void | Kind::Function => return None,
            Kind::Record(_) => return Some(self.record(id)?.layout),
            Kind::Array(element, count) => {
                let element = self.layout(element)?;
                return Some(Layout { size: element.size.saturating_mul(count?).min(HUGE), ..element });
            }
            Kind::Scalar(scalar) => scalar.size,
            Kind::Vector(scalar, lanes) => scalar.size * lanes.next_power_of_two(),
            Kind::Pointer(to) if matches!(self[to].qualifiers.space, Some(Space::Local | Space::Private)) => 4,
            Kind::Pointer(_) | Kind::Handle(_) => self.pointer_size,
        };
        Some(Layout { size, alignment: size })
    }

    /// The scalar, vector or pointer that is all there is to a type. clang passes such an argument as that element.
    pub fn single_element(&self, id: TypeId) -> Option<TypeId> {
        let size = |id| self.layout(id).map_or(0, |layout| layout.size);
        let inner = match self[id].kind {
            Kind::Array(element, count) => Some(element).filter(|_| count == Some(1))?,
            Kind::Record(_) => {
                let mut members = self.record(id)?.members.iter().filter(|member| size(member.declared) > 0);
                members.next().filter(|_| members.next().is_none())?.declared
            }
            _ => return Some(id),
        };
        self.single_element(inner).filter(|_| size(inner) == size(id))
    }
}
