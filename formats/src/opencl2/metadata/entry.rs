//! One entry of the table of arguments in a kernel's metadata.

use super::{Shape, lanes};
use crate::driver::argument::{Access, Argument, Class, Space, Type};
use crate::driver::{Result, View, put_words};
use crate::opencl2::{Binary, Driver};

const SPACES: [(Space, u32); 3] = [(Space::Local, 3), (Space::Global, 4), (Space::Constant, 5)];
const POINTER: u32 = 7;
/// From 2004.6 on, the code of a signed integer that is passed by value is this much lower.
const SIGNED: u32 = 4;

/// What the runtime does with an argument.
mod role {
    pub const SAMPLER: u32 = 1;
    pub const IMAGE: u32 = 2;
    pub const VALUE: u32 = 4;
    pub const POINTER: u32 = 5;
    pub const QUEUE: u32 = 7;
}

/// The fields of an entry in the table of arguments, after its sizes.
#[derive(Default)]
pub(super) struct Entry {
    /// The number of lanes, the size of a structure, or a slot.
    extent: u32,
    offset: u32,
    code: u32,
    pointee_alignment: u32,
    pointee_code: u32,
    space: u32,
    usage: u32,
    /// Volatile, restrict and pipe.
    flags: [u8; 4],
    role: u32,
    is_const: bool,
}

impl Entry {
    pub(super) fn at(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    /// Returns the entry without its offset, and how many bytes the argument takes.
    pub(super) fn describe(argument: &Argument, binary: &Binary) -> (Self, u32) {
        let kind = argument.kind;
        let driver = binary.driver;
        let element = kind.element;
        let lanes = lanes(kind, driver);
        let flags = [argument.is_volatile, argument.is_restrict, argument.is(Class::Pipe), false].map(u8::from);
        let usage = if driver.has_inner_file() { argument.usage.unwrap_or(Access::Read) } else { Access::ReadWrite };
        let is_const = argument.is_const;
        let slot = argument.resource.unwrap_or(0);
        let value = Self { extent: lanes, code: element.code, flags, role: role::VALUE, is_const, ..Self::default() };
        let pointer = Self { extent: 1, code: POINTER, space: 4, usage: usage as u32, role: role::POINTER, ..value };
        let size = if kind.class() == Class::Structure { argument.structure_size } else { element.size * lanes };

        if let Some(&(_, space)) = SPACES.iter().find(|row| Some(row.0) == argument.space) {
            let pointee_alignment = size.checked_next_power_of_two().filter(|_| size != 0).unwrap_or(0);
            return (Self { pointee_alignment, pointee_code: element.code, space, ..pointer }, 16);
        }
        let entry = match kind.class() {
            Class::Image(_) => {
                Self { extent: slot, code: argument.access as u32, pointee_alignment: 1, role: role::IMAGE, ..value }
            }
            Class::Sampler => Self { extent: slot, role: role::SAMPLER, ..value },
            Class::Structure => Self { extent: size, ..value },
            Class::Counter32 | Class::Counter64 => Self { extent: 0, ..value },
            Class::Queue => {
                Self { pointee_alignment: if driver.has_inner_file() { 4 } else { 2 }, role: role::QUEUE, ..value }
            }
            Class::Pipe => {
                let usage = argument.usage.map_or(Access::Read, |_| Access::ReadWrite) as u32;
                Self { pointee_alignment: 256, pointee_code: 15, usage, ..pointer }
            }
            Class::Event => Self { pointee_alignment: 4, pointee_code: 18, ..pointer },
            Class::Signed if lanes == 1 && driver >= Driver::V2004 => Self { code: element.code - SIGNED, ..value },
            _ => value,
        };
        (entry, if kind.is_number() { element.size.max(4) * lanes } else { size })
    }

    pub(super) fn write(&self, argument: &Argument, shape: &Shape, out: &mut Vec<u8>) {
        let Self { extent, offset, code, pointee_alignment, pointee_code, space, usage, flags, role, is_const } = *self;
        let is_buffered = u32::from(role != role::SAMPLER);
        let flags = u32::from_le_bytes(flags);
        let sizes = [shape.entry_size as u32, argument.name.len() as u32, argument.type_name.len() as u32, 0, 0];
        let fields = [extent, is_buffered, offset, code, pointee_alignment, pointee_code, space, usage, flags, role];
        shape.put_words(out, &sizes);
        put_words(out, &fields);
        shape.put_words(out, &[is_const.into()]);
    }

    pub(super) fn read(mut row: View, shape: &Shape) -> Result<Self> {
        row.take(5 * shape.word, "argument")?;
        let [extent, _, offset, code, pointee_alignment, pointee_code, space, usage, flags, role, is_const] =
            row.words("argument")?;
        let flags = flags.to_le_bytes();
        let is_const = is_const != 0;
        Ok(Self { extent, offset, code, pointee_alignment, pointee_code, space, usage, flags, role, is_const })
    }

    /// The argument, without its names.
    pub(super) fn argument(&self, type_name: &[u8]) -> Option<Argument> {
        let access =
            |code: u32| [Access::Read, Access::Write, Access::ReadWrite].into_iter().find(|&a| a as u32 == code);
        let plain = |kind| Argument { is_const: self.is_const, ..Argument::new("", kind) };
        if self.flags[2] != 0 {
            let usage = access(self.usage).filter(|&usage| usage == Access::ReadWrite).map(|_| Access::Read);
            return Some(Argument { usage, ..plain(Type::of(Class::Pipe)) });
        }
        if self.usage != 0 {
            let kind = self.pointee(type_name);
            let space = SPACES.iter().find(|row| row.1 == self.space)?.0;
            return Some(Argument {
                space: Some(space).filter(|_| kind.class() != Class::Event || type_name.contains(&b'*')),
                structure_size: if kind.class() == Class::Structure { self.pointee_alignment } else { 0 },
                is_volatile: self.flags[0] != 0,
                is_restrict: self.flags[1] != 0,
                usage: Some(access(self.usage).unwrap_or(Access::ReadWrite)),
                ..plain(kind)
            });
        }
        let recorded = match (self.role, self.code) {
            (role::SAMPLER, _) => Type::of(Class::Sampler),
            (role::IMAGE, _) => Type::of(Class::Image(2)),
            (role::QUEUE, _) => Type::of(Class::Queue),
            (_, code @ 2..=5) => number(code + SIGNED, 1)?,
            (_, 15) => Type::of(Class::Structure),
            (_, code) => number(code, self.extent)?,
        };
        let kind = Type::declared_as(type_name).unwrap_or(recorded);
        Some(Argument {
            access: if kind.is_image() { access(self.code)? } else { Access::Read },
            structure_size: if kind.class() == Class::Structure { self.extent } else { 0 },
            resource: Some(self.extent).filter(|_| kind.is_image() || kind.class() == Class::Sampler),
            ..plain(kind)
        })
    }

    /// The entry only has the element's size, so the name of the type is asked first.
    fn pointee(&self, type_name: &[u8]) -> Type {
        let recorded = number(self.pointee_code, 1);
        let first_word =
            type_name.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next().unwrap_or_default();
        let found = match (type_name.contains(&b'*'), self.pointee_code) {
            _ if type_name.is_empty() => recorded.or(Type::named(b"float")),
            (true, _) => Type::declared_as(first_word).or(recorded).or(Some(Type::of(Class::Structure))),
            (false, 18) => Some(Type::of(Class::Event)),
            (false, _) => None,
        };
        found.unwrap_or(Type::of(Class::Void))
    }
}

fn number(code: u32, lanes: u32) -> Option<Type> {
    Type::find(lanes, |element| element.code == code).filter(|kind| kind.is_number())
}
