//! The OpenCL kernel arguments that Catalyst and OpenCL 2.0 binaries describe.

mod slots;
mod types;

pub(crate) use slots::Slots;
pub use types::{Class, Element, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: Vec<u8>,
    /// As the OpenCL source spells it.
    pub type_name: Vec<u8>,
    /// For a pointer, the type that it points to.
    pub kind: Type,
    /// Only a pointer has a space.
    pub space: Option<Space>,
    /// How an image is declared.
    pub access: Access,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub structure_size: u32,
    /// How many bytes a pointer to constants reaches.
    pub constant_size: u32,
    /// The slot of a buffer, image, sampler or counter. Without one, it gets the next that is free.
    pub resource: Option<u32>,
    /// What the code does with the argument, if anything.
    pub usage: Option<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Local,
    Global,
    Constant,
}

/// The numbers are those of OpenCL 2.0 binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read = 1,
    Write = 2,
    ReadWrite = 3,
}

impl Argument {
    /// An argument that is passed by value and used.
    pub fn new(name: impl Into<Vec<u8>>, kind: Type) -> Self {
        Self {
            name: name.into(),
            type_name: Vec::new(),
            kind,
            space: None,
            access: Access::Read,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
            structure_size: 0,
            constant_size: 0,
            resource: None,
            usage: Some(Access::ReadWrite),
        }
    }

    /// Whether the argument itself, and not what it points to, is of this class.
    pub fn is(&self, class: Class) -> bool {
        self.space.is_none() && self.kind.class() == class
    }

    pub fn is_image(&self, access: Access) -> bool {
        self.kind.is_image() && self.access == access
    }
}
