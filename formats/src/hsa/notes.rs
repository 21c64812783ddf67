//! ELF notes, and the kinds that AMD defines.

use super::metadata::{self, Reading, Value, schema};
use gcnkit_isa::gpus::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    /// With its closing zero.
    pub owner: &'a [u8],
    pub number: u32,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// Two words, major and minor.
    CodeObjectVersion = 1,
    /// An [`IsaVersion`].
    IsaVersion = 3,
    /// The YAML of code object v2.
    YamlMetadata = 10,
    /// A full target ID.
    IsaName = 11,
    /// Pairs of words, each a register and its value.
    PalRegisters = 12,
    /// MessagePack, for HSA or PAL.
    Metadata = 32,
}

impl NoteKind {
    const ALL: [Self; 6] = [
        Self::CodeObjectVersion,
        Self::IsaVersion,
        Self::YamlMetadata,
        Self::IsaName,
        Self::PalRegisters,
        Self::Metadata,
    ];

    fn owner(self) -> &'static [u8] {
        if self == Self::Metadata { b"AMDGPU\0" } else { b"AMD\0" }
    }
}

impl<'a> Note<'a> {
    pub fn new(kind: NoteKind, data: &'a [u8]) -> Self {
        Self { owner: kind.owner(), number: kind as u32, data }
    }

    /// The document in a note of metadata, in either of its formats. A damaged one is empty.
    pub fn read_metadata(&self) -> Option<Value> {
        let document = match self.kind()? {
            NoteKind::Metadata => metadata::from_msgpack(self.data),
            NoteKind::YamlMetadata => metadata::from_yaml(self.data, &schema::Type::Any, Reading::VERBATIM),
            _ => return None,
        };
        Some(document.unwrap_or(Value::Nil))
    }

    pub fn kind(&self) -> Option<NoteKind> {
        NoteKind::ALL.into_iter().find(|&kind| self.number == kind as u32 && self.owner == kind.owner())
    }

    /// The first note of a section and what follows it, unless the section is cut short.
    pub fn read(section: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let ([owner_size, data_size, number], rest) = split_words(section)?;
        let (owner, rest) = split_padded(rest, owner_size)?;
        let (data, rest) = split_padded(rest, data_size)?;
        Some((Self { owner, number, data }, rest))
    }

    /// The notes of a section, as far as they are whole.
    pub fn read_all(section: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::read(section), |(_, rest)| Self::read(rest)).map(|(note, _)| note)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [self.owner.len() as u32, self.data.len() as u32, self.number].map(u32::to_le_bytes).concat();
        for part in [self.owner, self.data] {
            bytes.extend_from_slice(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}

fn split_words<const N: usize>(bytes: &[u8]) -> Option<([u32; N], &[u8])> {
    let (words, rest) = bytes.split_at_checked(4 * N)?;
    Some((std::array::from_fn(|index| u32::from_le_bytes(words.as_chunks().0[index])), rest))
}

/// The padding may be missing after the last note.
fn split_padded(bytes: &[u8], size: u32) -> Option<(&[u8], &[u8])> {
    let (part, rest) = bytes.split_at_checked(size as usize)?;
    Some((part, rest.get(size.wrapping_neg() as usize % 4..).unwrap_or_default()))
}

/// How code object v2 names its GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IsaVersion<'a> {
    pub numbers: [u32; 3],
    pub vendor: &'a [u8],
    pub architecture: &'a [u8],
}

impl<'a> IsaVersion<'a> {
    pub fn read(data: &'a [u8]) -> Option<Self> {
        let ([sizes, numbers @ ..], names) = split_words::<4>(data)?;
        let (vendor, architecture) = names.split_at_checked(sizes as usize & 0xffff)?;
        let unterminated = |name: &'a [u8]| name.split(|&byte| byte == 0).next().unwrap_or_default();
        Some(Self { numbers, vendor: unterminated(vendor), architecture: unterminated(architecture) })
    }

    pub fn version(&self) -> Option<Version> {
        let [major, minor, stepping] = self.numbers.map(|number| u8::try_from(number).ok());
        Some((major?, minor?, stepping?))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes = [self.vendor, self.architecture].map(|name| (name.len() as u16).wrapping_add(1).to_le_bytes());
        let numbers = self.numbers.map(u32::to_le_bytes);
        [sizes.as_flattened(), numbers.as_flattened(), self.vendor, b"\0", self.architecture, b"\0"].concat()
    }
}
