//! The `.arg` directive of Catalyst and OpenCL 2.0, in both directions.

use foldhash::HashSet;
use gcnkit_formats::driver::argument::{Access, Argument, Class, Space, Type};

use super::{Depth, Input, Listing};
use crate::assembler::Result;
use crate::syntax::shown;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenCl {
    /// Buffers and counters have slots.
    V1,
    /// Samplers have slots, and there are pipes, queues, events and images that are both read and written.
    V2,
}

const SPACES: [(&str, Space); 3] = [("local", Space::Local), ("global", Space::Global), ("constant", Space::Constant)];
const QUALIFIERS: [&str; 3] = ["const", "restrict", "volatile"];

/// The long and the short name of each.
pub const ACCESSES: [([&str; 2], Access); 3] = [
    (["read_only", "rdonly"], Access::Read),
    (["write_only", "wronly"], Access::Write),
    (["read_write", "rdwr"], Access::ReadWrite),
];

/// The arguments of one kernel.
#[derive(Clone, Default)]
pub struct Arguments {
    pub list: Vec<Argument>,
    /// The first names of a list that is too long to search.
    names: HashSet<Vec<u8>>,
}

/// No more arguments than this are searched for a name one by one.
const MOST_SEARCHED: usize = 32;

impl OpenCl {
    /// The highest slot that an argument can ask for, if it is of a kind that has one.
    fn highest_slot(self, argument: &Argument) -> Option<u64> {
        match (self, argument.space, argument.kind.class()) {
            (Self::V1, Some(Space::Global), _) => Some(1023),
            (Self::V1, Some(Space::Constant), _) => Some(159),
            (_, None, Class::Image(_)) => Some(if argument.access == Access::Read { 127 } else { 7 }),
            (Self::V1, None, Class::Counter32) => Some(7),
            (Self::V2, None, Class::Sampler) => Some(15),
            _ => None,
        }
    }

    fn has_constant_size(self, argument: &Argument) -> bool {
        self == Self::V1 && argument.space == Some(Space::Constant)
    }

    fn allows(self, kind: Type, is_pointer: bool) -> bool {
        match kind.class() {
            Class::Counter64 => false,
            Class::Pipe | Class::Queue | Class::Event => self == Self::V2,
            Class::Image(_) | Class::Sampler | Class::Counter32 => !is_pointer,
            _ => true,
        }
    }

    fn read_access(self, input: &mut Input) -> Result<Access> {
        let accesses = &ACCESSES[..if self == Self::V2 { 3 } else { 2 }];
        input.keyword("an access qualifier", |word| accesses.iter().find(|row| row.0.contains(&word)).map(|row| row.1))
    }

    fn read_usage(self, input: &mut Input) -> Result<Option<Access>> {
        input.keyword("'unused'", |word| match (word, self) {
            ("unused", _) => Some(None),
            (_, Self::V2) => ACCESSES[..2].iter().find(|row| row.0[1] == word).map(|row| Some(row.1)),
            _ => None,
        })
    }
}

impl From<Vec<Argument>> for Arguments {
    fn from(list: Vec<Argument>) -> Self {
        Self { list, names: HashSet::default() }
    }
}

impl Arguments {
    fn has_name(&mut self, name: &[u8]) -> bool {
        let recent = &self.list[self.names.len()..];
        let is_found = self.names.contains(name) || recent.iter().any(|argument| argument.name == name);
        if recent.len() >= MOST_SEARCHED {
            self.names.extend(recent.iter().map(|argument| argument.name.clone()));
        }
        is_found
    }

    pub fn read(&mut self, input: &mut Input, version: OpenCl) -> Result {
        let name = input.identifier()?;
        let type_name = input.next()?.leading_string()?;
        let start = input.operands;
        let kind = input.keyword("a type", |word| Type::named(word.as_bytes()))?;
        let is_pointer = input.operands.eat(b'*');
        let star = if is_pointer { "*" } else { "" };
        if !version.allows(kind, is_pointer) {
            return Err(start.error(format!("this container has no arguments of type {kind}{star}")));
        }
        let mut argument = Argument::new(name, kind);
        argument.type_name = type_name.unwrap_or_else(|| (kind.opencl_name() + star).into_bytes());
        if kind.class() == Class::Structure {
            argument.structure_size = input.next()?.number()?;
        }
        if is_pointer {
            read_pointer(input.next()?, &mut argument)?;
        }
        if kind.is_image() {
            argument.access = input.then_optional(|input| version.read_access(input))?.unwrap_or(Access::Read);
        }
        if version.has_constant_size(&argument) {
            argument.constant_size = input.then_optional(Input::number)?.unwrap_or(0);
        }
        if let Some(highest) = version.highest_slot(&argument)
            && input.has_more()
            && (kind.class() == Class::Counter32 || !input.operands.is_omitted())
        {
            argument.resource = Some(input.up_to(highest)? as u32);
        }
        match input.has_more() {
            // CLRX cannot mark a value as const, which drivers do.
            true if version == OpenCl::V2 && !is_pointer && input.operands.eat_word("const") => {
                argument.is_const = true
            }
            true => argument.usage = version.read_usage(input)?,
            false => {}
        }
        if self.has_name(&argument.name) {
            return input.refuse(format!("repeats the name {}", shown(&argument.name)));
        }
        self.list.push(argument);
        Ok(())
    }
}

fn read_pointer(input: &mut Input, argument: &mut Argument) -> Result {
    let find = |word: &str| SPACES.iter().find(|row| row.0 == word).map(|row| row.1);
    argument.space = Some(input.keyword("local, global or constant", find)?);
    let qualifiers = [&mut argument.is_const, &mut argument.is_restrict, &mut argument.is_volatile];
    if input.has_more() {
        while !input.operands.is_omitted() {
            *qualifiers[input.choice("const, restrict or volatile", &QUALIFIERS)?] = true;
        }
    }
    Ok(())
}

impl Listing<'_> {
    pub fn argument(&mut self, argument: &Argument, version: OpenCl) {
        self.begin(Depth::Part, ".arg").name(&argument.name).comma().string(&argument.type_name).comma();
        self.word(argument.kind.element.name);
        if argument.kind.lanes > 1 {
            self.number(argument.kind.lanes);
        }
        self.word(if argument.space.is_some() { "*" } else { "" });
        if argument.kind.class() == Class::Structure {
            self.comma().number(argument.structure_size);
        }
        if let Some(space) = SPACES.iter().find(|row| Some(row.1) == argument.space) {
            self.comma().word(space.0).comma();
            let qualifiers =
                QUALIFIERS.into_iter().zip([argument.is_const, argument.is_restrict, argument.is_volatile]);
            for (index, (name, _)) in qualifiers.filter(|&(_, is_set)| is_set).enumerate() {
                self.word(if index == 0 { "" } else { " " }).word(name);
            }
        }
        let names = |access: Access| ACCESSES[access as usize - 1].0;
        if argument.kind.is_image() {
            self.comma().word(names(argument.access)[0]);
        }
        if version.has_constant_size(argument) {
            self.comma().number(argument.constant_size);
        }
        if version.highest_slot(argument).is_some() {
            self.comma().number(argument.resource.unwrap_or(0));
        }
        let usage = match argument.usage {
            _ if self.is_exact && version == OpenCl::V2 && argument.is_const && argument.space.is_none() => {
                Some("const")
            }
            None => Some("unused"),
            Some(Access::ReadWrite) => None,
            Some(access) => Some(names(access)[1]),
        };
        if let Some(usage) = usage {
            self.comma().word(usage);
        }
        // An exact source leaves out the empty operands at the end.
        while self.is_exact && matches!(self.text.last(), Some(b',' | b' ')) {
            self.text.pop();
        }
        self.end_line();
    }

    pub fn workgroup_size(&mut self, directive: &str, size: Option<[u32; 3]>) {
        if let Some([x, y, z]) = size {
            self.setting(directive, format_args!("{x}, {y}, {z}"));
        }
    }
}
