//! A kernel's metadata: a header, three strings, a table of arguments and their names.
//!
//! Some fields are as wide as an address, which is called a word here.

mod entry;

use self::entry::Entry;
use super::{Binary, Driver};
use crate::driver::argument::{Access, Argument, Class, Slots, Type};
use crate::driver::{Result, View, put_words};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub arguments: Vec<Argument>,
    pub workgroup_size: Option<[u32; 3]>,
    pub workgroup_size_hint: Option<[u32; 3]>,
    pub vector_type_hint: Vec<u8>,
    pub enqueues: bool,
    /// Only the first drivers record these two here.
    pub has_local_memory: bool,
    pub scratch_size: u32,
}

const KERNEL_NAME: &[u8] = b"__OpenCL_dummy_kernel";
const USUAL_SIZE: usize = 2048;

/// Where things are in the metadata of 32-bit and of 64-bit binaries.
struct Shape {
    word: u64,
    workgroup_size: u64,
    name_lengths: u64,
    argument_count: u64,
    enqueues: u64,
    hints: u64,
    entry_size: u64,
}

const SHAPES: [Shape; 2] = [
    Shape {
        word: 4,
        workgroup_size: 48,
        name_lengths: 72,
        argument_count: 104,
        enqueues: 128,
        hints: 144,
        entry_size: 64,
    },
    Shape {
        word: 8,
        workgroup_size: 56,
        name_lengths: 96,
        argument_count: 160,
        enqueues: 208,
        hints: 232,
        entry_size: 88,
    },
];

impl Shape {
    fn put_words(&self, out: &mut Vec<u8>, values: &[u32]) {
        for value in values {
            out.extend(value.to_le_bytes());
            if self.word == 8 {
                out.extend([0; 4]);
            }
        }
    }

    fn read_words<const N: usize>(&self, view: View, start: u64, structure: &str) -> Result<[u64; N]> {
        let mut values = [0; N];
        for (index, value) in (0..).zip(&mut values) {
            *value = view.number(start + index * self.word, self.word, structure)?;
        }
        Ok(values)
    }
}

fn lanes(kind: Type, driver: Driver) -> u32 {
    if driver.has_inner_file() { kind.padded_lanes() } else { kind.lanes }
}

/// How many bytes the arguments take in memory.
pub fn argument_size(arguments: &[Argument], binary: &Binary) -> u64 {
    let size = arguments.iter().fold(0, |end: u64, argument| {
        let by_value = argument.space.is_none() && (argument.kind.is_number() || argument.is(Class::Void));
        let address = (SHAPES[usize::from(binary.is_64)].word, 1);
        let (size, lanes) =
            if by_value { (argument.kind.element.size.into(), lanes(argument.kind, binary.driver)) } else { address };
        end.next_multiple_of(size) + size * u64::from(lanes)
    });
    size.next_multiple_of(if binary.driver.has_inner_file() { 16 } else { 1 })
}

impl Config {
    pub fn pipes_in_use(&self) -> u32 {
        self.arguments.iter().filter(|argument| argument.is(Class::Pipe) && argument.usage.is_some()).count() as u32
    }

    /// The metadata of the kernel at `index`.
    pub fn write(mut self, binary: &Binary, index: u32) -> Result<Vec<u8>> {
        let shape = &SHAPES[usize::from(binary.is_64)];
        for slots in [
            Slots::new("sampler", 16, &|argument| argument.is(Class::Sampler)),
            Slots::new("read-only image", 128, &|argument| argument.is_image(Access::Read)),
            Slots::new("write-only image", 64, &|argument| argument.is_image(Access::Write)),
            Slots::new("read-write image", 64, &|argument| argument.is_image(Access::ReadWrite)),
        ] {
            slots.assign(&mut self.arguments)?;
        }

        let family = if binary.driver >= Driver::V2236 { binary.device.architecture().family } else { "generic" };
        let mut bytes = self.header(binary, index, [KERNEL_NAME.len() as u32, family.len() as u32]);
        let header_size = bytes.len() as u32;
        put_string(&mut bytes, KERNEL_NAME);
        put_string(&mut bytes, family.as_bytes());
        if binary.driver >= Driver::V2004 {
            put_string(&mut bytes, &self.vector_type_hint);
        }

        let mut offset = 0u32;
        for argument in &self.arguments {
            let (entry, size) = Entry::describe(argument, binary);
            entry.at(offset).write(argument, shape, &mut bytes);
            offset = offset.saturating_add(size.saturating_add(15) & !15);
        }
        bytes.resize(bytes.len() + shape.entry_size as usize, 0);
        for argument in &self.arguments {
            put_string(&mut bytes, &argument.name);
            put_string(&mut bytes, &argument.type_name);
        }
        shape.put_words(&mut bytes, &[0; 6]);
        let mut sizes = Vec::new();
        shape.put_words(&mut sizes, &[header_size, bytes.len() as u32]);
        bytes[..sizes.len()].copy_from_slice(&sizes);
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    fn header(&self, binary: &Binary, index: u32, name_lengths: [u32; 2]) -> Vec<u8> {
        let shape = &SHAPES[usize::from(binary.is_64)];
        let is_first = !binary.driver.has_inner_file();
        let calls_runtime = self.enqueues || self.pipes_in_use() != 0;
        let needs_memory = is_first && (calls_runtime || self.has_local_memory || self.scratch_size != 0);
        let options = [(self.workgroup_size.is_some(), 4), (binary.is_64, 0x20), (needs_memory, 0x100)];
        let options = options.into_iter().filter(|&(is_set, _)| is_set).map(|(_, bit)| bit).sum();
        let private_size = if self.scratch_size != 0 { self.scratch_size } else { 16 * self.pipes_in_use() };

        let header = &mut Vec::with_capacity(USUAL_SIZE);
        put_words(up_to(header, 2 * shape.word), &[3, 1, 0x68, options, index + 1024, 0, 8, 1, 1, 2]);
        shape.put_words(up_to(header, shape.workgroup_size), &self.workgroup_size.unwrap_or_default());
        shape.put_words(up_to(header, shape.name_lengths), &name_lengths);
        shape.put_words(header, &[0, 0, 0, if is_first { private_size } else { 0 }]);
        put_words(up_to(header, shape.argument_count), &[self.arguments.len() as u32]);
        put_words(up_to(header, shape.enqueues), &[self.enqueues.into(), index]);
        let no_calls = if calls_runtime { 0 } else { u32::MAX };
        if binary.driver >= Driver::V2004 {
            let [x, y, z] = self.workgroup_size_hint.unwrap_or_default();
            shape.put_words(header, &[6]);
            put_words(header, &[no_calls]);
            shape.put_words(up_to(header, shape.hints), &[x, y, z, self.vector_type_hint.len() as u32, 0]);
        } else if !is_first {
            put_words(header, &[6, no_calls]);
        }
        std::mem::take(header)
    }

    /// The configuration that some metadata describes. The metadata may say more than it can hold.
    pub fn read(metadata: &[u8], is_64: bool) -> Result<Self> {
        Ok(Self::read_view(View::new(metadata), is_64)?.0)
    }

    /// Also tells whether the metadata has room for hints.
    pub(super) fn read_view(metadata: View, is_64: bool) -> Result<(Self, bool)> {
        const HEADER: &str = "header of a kernel's metadata";
        let shape = &SHAPES[usize::from(is_64)];
        let mut rest = metadata;
        let header = rest.take(metadata.number(0, shape.word, HEADER)?, HEADER)?;
        let size = |start| shape.read_words(header, start, HEADER).map(|size| size.map(|extent| extent as u32));
        let present = |size: [u32; 3]| Some(size).filter(|size| *size != [0; 3]);
        let mut config = Self {
            workgroup_size: present(size(shape.workgroup_size)?),
            enqueues: header.number(shape.enqueues, 4, HEADER)? != 0,
            ..Self::default()
        };

        for length in shape.read_words::<2>(header, shape.name_lengths, HEADER)? {
            string(&mut rest, length)?;
        }
        let hint_length = header.number(shape.hints + 3 * shape.word, shape.word, HEADER);
        if let Ok(length) = hint_length {
            config.workgroup_size_hint = present(size(shape.hints)?);
            config.vector_type_hint = string(&mut rest, length)?;
        }
        let count = header.number(shape.argument_count, 4, HEADER)?;
        let mut table = rest.take((count + 1) * shape.entry_size, "table of arguments")?;
        config.arguments.reserve(count as usize);
        for _ in 0..count {
            let row = table.take(shape.entry_size, "argument")?;
            let [_, name, type_name] = shape.read_words(row, 0, "argument")?;
            let name = string(&mut rest, name)?;
            let type_name = string(&mut rest, type_name)?;
            let argument = Entry::read(row, shape)?.argument(&type_name);
            let argument = argument.ok_or_else(|| row.damaged("argument", "its type is unknown"))?;
            config.arguments.push(Argument { name, type_name, ..argument });
        }
        Ok((config, hint_length.is_ok()))
    }
}

/// Fills `bytes` with zeros up to `offset`.
fn up_to(bytes: &mut Vec<u8>, offset: u64) -> &mut Vec<u8> {
    bytes.resize(offset as usize, 0);
    bytes
}

fn put_string(bytes: &mut Vec<u8>, string: &[u8]) {
    bytes.extend(string);
    bytes.push(0);
}

fn string(rest: &mut View, length: u64) -> Result<Vec<u8>> {
    let terminated = rest.take(length.saturating_add(1), "string in a kernel's metadata")?.bytes;
    Ok(terminated[..terminated.len() - 1].to_vec())
}
