//! The types of arguments, with their names in a source and their codes in each container.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: &'static Element,
    /// More than 1 in a vector.
    pub lanes: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Element {
    pub name: &'static str,
    pub opencl_name: &'static str,
    pub class: Class,
    /// In bytes.
    pub size: u32,
    /// Its name in Catalyst's metadata, if it has one.
    pub(crate) catalyst: &'static str,
    /// Its number in OpenCL 2.0 metadata.
    pub(crate) code: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Void,
    Signed,
    Unsigned,
    Float,
    /// With the number that Catalyst's first drivers give its dimensions.
    Image(u32),
    Sampler,
    Structure,
    Counter32,
    Counter64,
    Pipe,
    Queue,
    Event,
}

type Name = &'static str;

const fn row(name: Name, opencl_name: Name, class: Class, size: u32, catalyst: Name, code: u32) -> Element {
    Element { name, opencl_name, class, size, catalyst, code }
}

static ELEMENTS: [Element; 25] = [
    row("char", "char", Class::Signed, 1, "i8", 6),
    row("short", "short", Class::Signed, 2, "i16", 7),
    row("int", "int", Class::Signed, 4, "i32", 8),
    row("long", "long", Class::Signed, 8, "i64", 9),
    row("uchar", "uchar", Class::Unsigned, 1, "u8", 6),
    row("ushort", "ushort", Class::Unsigned, 2, "u16", 7),
    row("uint", "uint", Class::Unsigned, 4, "u32", 8),
    row("ulong", "ulong", Class::Unsigned, 8, "u64", 9),
    row("float", "float", Class::Float, 4, "float", 11),
    row("double", "double", Class::Float, 8, "double", 12),
    row("void", "void", Class::Void, 1, "u8", 6),
    row("image1d", "image1d_t", Class::Image(1), 32, "1D", 0),
    row("image1d_array", "image1d_array_t", Class::Image(0), 32, "1DA", 0),
    row("image1d_buffer", "image1d_buffer_t", Class::Image(0), 32, "1DB", 0),
    row("image2d", "image2d_t", Class::Image(2), 32, "2D", 0),
    row("image2d_array", "image2d_array_t", Class::Image(2), 32, "2DA", 0),
    row("image3d", "image3d_t", Class::Image(3), 32, "3D", 0),
    row("image", "image2d_t", Class::Image(2), 32, "2D", 0),
    row("sampler", "sampler_t", Class::Sampler, 16, "u32", 0),
    row("structure", "structure", Class::Structure, 0, "struct", 15),
    row("counter32", "counter32_t", Class::Counter32, 0, "", 0),
    row("counter64", "counter64_t", Class::Counter64, 0, "", 0),
    row("pipe", "pipe", Class::Pipe, 16, "", 7),
    row("queue", "queue_t", Class::Queue, 16, "", 18),
    row("clkevent", "clk_event_t", Class::Event, 8, "", 7),
];

impl Type {
    /// The first type whose element passes `test`, if it comes with this many lanes.
    pub(crate) fn find(lanes: u32, test: impl Fn(&Element) -> bool) -> Option<Self> {
        let found = Self { element: ELEMENTS.iter().find(|element| test(element))?, lanes };
        (lanes == 1 || found.is_number() && [2, 3, 4, 8, 16].contains(&lanes)).then_some(found)
    }

    /// The last type of a class, which is the most general.
    pub fn of(class: Class) -> Self {
        Self { element: ELEMENTS.iter().rfind(|element| element.class == class).unwrap_or(&ELEMENTS[0]), lanes: 1 }
    }

    /// Reads a name such as `float4` or `image2d`.
    pub fn named(name: &[u8]) -> Option<Self> {
        let vector = || {
            let (element, lanes) = name.split_at(name.iter().position(u8::is_ascii_digit)?);
            let lanes = str::from_utf8(lanes).ok()?.parse().ok().filter(|&lanes| lanes > 1)?;
            Self::find(lanes, |row| row.name.as_bytes() == element)
        };
        Self::find(1, |element| element.name.as_bytes() == name).or_else(vector)
    }

    /// The type that an argument's type name gives away. That of an image says no more than the metadata.
    pub(crate) fn declared_as(name: &[u8]) -> Option<Self> {
        let is_opaque = |element: &Element| matches!(element.class, Class::Sampler | Class::Queue | Class::Event);
        let opaque = Self::find(1, |element| is_opaque(element) && element.opencl_name.as_bytes() == name);
        opaque.or(Self::named(name).filter(|found| !is_opaque(found.element)))
    }

    pub fn class(self) -> Class {
        self.element.class
    }

    pub fn is_number(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned | Class::Float)
    }

    pub fn is_image(self) -> bool {
        matches!(self.class(), Class::Image(_))
    }

    pub fn opencl_name(self) -> String {
        if self.lanes > 1 { self.to_string() } else { self.element.opencl_name.to_owned() }
    }

    /// A vector of three takes the room of four.
    pub(crate) fn padded_lanes(self) -> u32 {
        self.lanes.next_power_of_two()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.element.name)?;
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}
