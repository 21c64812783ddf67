//! Takes a type apart into its leaves, in the order of their declarations.

use std::fmt::Write;

use super::opencl::{Kind, Number, Parameter, Scalar, TypeId, Types};
use super::{Access, Class, Error, Leaf, Passing, Shape, Slot, Space};

/// How many bytes the leaves of one file may take. Unions can have far more leaves than bytes.
const BUDGET: usize = 256 << 20;
const COST_OF_A_PART: usize = 64;

pub struct Flattener<'a> {
    pub types: &'a Types,
    spent: usize,
    path: String,
    leaves: Vec<(Leaf, Origin)>,
}

/// What a leaf was, for when it becomes an argument of its own.
#[derive(Clone, Copy)]
pub enum Origin {
    Declared(TypeId),
    Lane(Scalar),
}

struct TooMany;

impl<'a> Flattener<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, spent: 0, path: String::new(), leaves: Vec::new() }
    }

    /// The leaves' offsets count from the start of the parameter.
    pub fn leaves(&mut self, parameter: &Parameter) -> Result<Vec<(Leaf, Origin)>, Error> {
        self.path.clone_from(&parameter.name);
        self.part(parameter.declared, 0)
            .map_err(|TooMany| Error::new(parameter.position, "this has too many leaves"))?;
        Ok(std::mem::take(&mut self.leaves))
    }

    fn part(&mut self, declared: TypeId, offset: u64) -> Result<(), TooMany> {
        let (types, length) = (self.types, self.path.len());
        let size_of = |part| types.layout(part).map_or(0, |layout| layout.size);
        let within = |this: &mut Self, step: std::fmt::Arguments| {
            this.path.truncate(length);
            let _ = this.path.write_fmt(step);
            this.spent += COST_OF_A_PART + this.path.len();
            if this.spent > BUDGET { Err(TooMany) } else { Ok(()) }
        };
        match types[declared].kind {
            Kind::Array(element, count) => (0..count.unwrap_or(0)).try_for_each(|index| {
                within(self, format_args!("[{index}]"))?;
                self.part(element, offset + index * size_of(element))
            }),
            Kind::Record(_) => types.record(declared).iter().flat_map(|it| &it.members).try_for_each(|member| {
                within(self, format_args!("{}{}", if member.name.is_empty() { "" } else { "." }, member.name))?;
                self.part(member.declared, offset + member.offset)
            }),
            Kind::Vector(lane, lanes) => (0..lanes).try_for_each(|index| {
                within(self, format_args!(".s{index:x}"))?;
                self.leaf(lane, Origin::Lane(lane), offset + index * lane.size)
            }),
            Kind::Scalar(scalar) => self.leaf(scalar, Origin::Declared(declared), offset),
            _ => {
                let address = Scalar { number: Number::Unsigned, size: size_of(declared) };
                self.leaf(address, Origin::Declared(declared), offset)
            }
        }
    }

    fn leaf(&mut self, Scalar { number, size }: Scalar, origin: Origin, offset: u64) -> Result<(), TooMany> {
        let class = match size {
            1 => Class::Byte,
            2 => Class::Word,
            4 if number == Number::Float => Class::Fp32,
            4 => Class::Dword,
            _ => Class::Qword,
        };
        let (path, is_signed) = (self.path.clone(), number == Number::Signed);
        self.leaves.push((Leaf { path, offset, size, class, inner_offset: offset, is_signed }, origin));
        Ok(())
    }

    /// An argument of this type, not yet placed.
    pub fn slot(&self, name: &str, origin: Origin) -> Slot {
        let (type_name, size, alignment, passing) = match origin {
            Origin::Lane(lane) => (lane.name(), lane.size, lane.size, Passing::Value(Shape::Numbers(lane, 1))),
            Origin::Declared(declared) => {
                let passed_as = self.types.single_element(declared).unwrap_or(declared);
                let (size, alignment) =
                    self.types.natural_layout(passed_as).map_or((0, 1), |it| (it.size, it.alignment));
                (self.types[declared].name.as_str(), size, alignment, self.passing(declared))
            }
        };
        Slot { name: name.to_owned(), type_name: type_name.to_owned(), offset: 0, size, alignment, passing }
    }

    pub fn passing(&self, declared: TypeId) -> Passing {
        let own = self.types[declared].qualifiers;
        match self.types[declared].kind {
            Kind::Handle(handle) => Passing::Handle(handle, own.access.unwrap_or(Access::ReadOnly)),
            Kind::Pointer(to) => {
                let mut qualifiers = self.types[to].qualifiers;
                let space = qualifiers.space.unwrap_or(Space::Global);
                qualifiers.is_restrict = own.is_restrict;
                let alignment = self.types.layout(to).map_or(1, |layout| layout.alignment);
                Passing::Pointer { to: self.shape(to), alignment, space, qualifiers }
            }
            _ => Passing::Value(self.shape(declared)),
        }
    }

    fn shape(&self, declared: TypeId) -> Shape {
        match self.types[declared].kind {
            Kind::Scalar(scalar) => Shape::Numbers(scalar, 1),
            Kind::Vector(lane, lanes) => Shape::Numbers(lane, lanes),
            Kind::Void => Shape::Void,
            _ => Shape::Structure(self.types.layout(declared).map_or(0, |layout| layout.size)),
        }
    }
}
