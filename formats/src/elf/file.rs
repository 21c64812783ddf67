//! Any ELF file as its headers and the bytes of its sections.

use std::borrow::Cow;

use object::LittleEndian;
use object::read::elf::{FileHeader as ReadHeader, SectionHeader as _};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader};

use super::{Allowance, Error, Header, MAX_FILE_SIZE, MAX_PADDING, abi};

/// A little-endian file of either class. It says where everything is, so writing it makes no choices.
#[derive(Clone, Debug, Default)]
pub struct File<'a> {
    pub header: Header,
    pub kind: abi::FileType,
    pub machine: abi::Machine,
    pub entry: u64,
    pub segments: Vec<ProgramHeader>,
    /// The null section comes first.
    pub sections: Vec<FileSection<'a>>,
    pub segment_table_offset: u64,
    pub section_table_offset: u64,
    /// The index of the section that holds the sections' names.
    pub section_names: u32,
}

#[derive(Clone, Debug, Default)]
pub struct FileSection<'a> {
    pub name: &'a [u8],
    pub header: SectionHeader,
    pub data: Cow<'a, [u8]>,
}

impl<'a> FileSection<'a> {
    /// A section whose size is that of `data`.
    pub fn new(name: &'a [u8], header: SectionHeader, data: impl Into<Cow<'a, [u8]>>) -> Self {
        let mut section = Self { name, header, data: Cow::default() };
        section.set_data(data);
        section
    }

    pub fn set_data(&mut self, data: impl Into<Cow<'a, [u8]>>) {
        self.data = data.into();
        self.header.sh_size = self.data.len() as u64;
    }

    pub fn is_loaded(&self) -> bool {
        self.header.sh_flags.contains(abi::SHF_ALLOC)
    }
}

impl Header {
    pub(crate) fn encoder(&self) -> Encoder<LittleEndian> {
        Encoder::new(LittleEndian, self.is_64, abi::EM_AMDGPU)
    }
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        match bytes {
            [0x7f, b'E', b'L', b'F', 1, 1, ..] => Self::read_class::<abi::FileHeader32<LittleEndian>>(bytes),
            [0x7f, b'E', b'L', b'F', 2, 1, ..] => Self::read_class::<abi::FileHeader64<LittleEndian>>(bytes),
            _ => Err(Error::NotElf),
        }
    }

    fn read_class<Class: ReadHeader<Endian = LittleEndian>>(bytes: &'a [u8]) -> Result<Self, Error> {
        let raw = Class::parse(bytes)?;
        let header = FileHeader::from_raw(LittleEndian, raw);
        let layout = FileHeaderLayout::from_raw(LittleEndian, raw, bytes)?;
        let table = raw.sections(LittleEndian, bytes)?;
        let mut allowance = Allowance::for_size(bytes.len());
        let sections = table.iter().map(|section| {
            let header = SectionHeader::from_raw(LittleEndian, section);
            let is_empty = header.sh_type == abi::SHT_NULL || header.sh_size == 0;
            let data = if is_empty { &[] } else { section.data(LittleEndian, bytes)? };
            let name = table.section_name(LittleEndian, section)?;
            Ok(FileSection { name: allowance.take(name)?, header, data: allowance.take(data)?.into() })
        });
        let segments = raw.program_headers(LittleEndian, bytes)?;
        Ok(Self {
            header: Header {
                is_64: raw.is_class_64(),
                os_abi: header.os_abi.0,
                abi_version: header.abi_version,
                flags: header.e_flags.0,
            },
            kind: header.e_type,
            machine: header.e_machine,
            entry: header.e_entry,
            segments: segments.iter().map(|segment| ProgramHeader::from_raw(LittleEndian, segment)).collect(),
            sections: sections.collect::<Result<_, Error>>()?,
            segment_table_offset: layout.e_phoff,
            section_table_offset: layout.e_shoff,
            section_names: layout.shstrtab_index,
        })
    }

    pub fn section_named(&self, name: &[u8]) -> Option<&FileSection<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The index of the first section of this kind.
    pub fn find_section(&self, kind: abi::SectionType) -> Option<usize> {
        self.sections.iter().position(|section| section.header.sh_type == kind)
    }

    /// Puts every part at its offset, with zeros in between.
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        self.clone().into_bytes()
    }

    /// The same as [`Self::write`], but the memory of a large section becomes the file's.
    pub fn into_bytes(self) -> Result<Vec<u8>, Error> {
        self.write_up_to(0)
    }

    /// The same, and adds zeros if the file would end ahead of `end`.
    pub(crate) fn write_up_to(mut self, end: u64) -> Result<Vec<u8>, Error> {
        let encoder = self.header.encoder();
        let mut header = Vec::with_capacity(encoder.file_header_size() as usize);
        let mut segments = Vec::with_capacity(self.segments.len() * encoder.program_header_size() as usize);
        let mut sections = Vec::with_capacity(self.sections.len() * encoder.section_header_size() as usize);
        let layout = self.layout();
        encoder.file_header(&mut header, &self.file_header(), &layout)?;
        self.segments.iter().for_each(|segment| encoder.program_header(&mut segments, segment));
        if let [_, rest @ ..] = &self.sections[..] {
            encoder.null_section_header(&mut sections, &layout);
            rest.iter().for_each(|section| encoder.section_header(&mut sections, &section.header));
        }

        let tables = [(0, &header[..]), (layout.e_phoff, &segments), (layout.e_shoff, &sections)];
        let contents = self.sections.iter().map(|section| (section.header.sh_offset, &section.data[..]));
        let parts = contents.chain(tables).filter(|(_, part)| !part.is_empty());
        let size = parts.clone().map(|(offset, part)| offset.saturating_add(part.len() as u64)).fold(end, u64::max);
        if size > MAX_FILE_SIZE {
            return Err(Error::TooLarge);
        }
        if size > MAX_PADDING + parts.map(|(_, part)| part.len() as u64).sum::<u64>() {
            return Err(Error::TooMuchPadding);
        }
        let mut bytes = self.grow_largest_section(size as usize);
        let contents = self.sections.iter().map(|section| (section.header.sh_offset, &section.data[..]));
        for (offset, part) in contents.chain(tables).filter(|(_, part)| !part.is_empty()) {
            bytes[offset as usize..][..part.len()].copy_from_slice(part);
        }
        Ok(bytes)
    }

    /// Zeros for a whole file. If a section makes up much of it, that section's memory becomes the file's, with its
    /// bytes in place: moving them is far quicker than getting new memory.
    fn grow_largest_section(&mut self, size: usize) -> Vec<u8> {
        let is_large = |section: &&mut FileSection| matches!(&section.data, Cow::Owned(data) if data.len() > size / 4);
        let Some(section) = self.sections.iter_mut().filter(is_large).max_by_key(|section| section.data.len()) else {
            return vec![0; size];
        };
        let mut bytes = std::mem::take(&mut section.data).into_owned();
        let (offset, length) = (section.header.sh_offset as usize, bytes.len());
        bytes.reserve_exact(size - length);
        bytes.resize(size, 0);
        bytes.copy_within(..length, offset);
        bytes[..offset.min(length)].fill(0);
        bytes
    }

    fn file_header(&self) -> FileHeader {
        FileHeader {
            os_abi: abi::OsAbi(self.header.os_abi),
            abi_version: self.header.abi_version,
            e_type: self.kind,
            e_machine: self.machine,
            e_entry: self.entry,
            e_flags: abi::FileFlags(self.header.flags),
        }
    }

    fn layout(&self) -> FileHeaderLayout {
        FileHeaderLayout {
            e_phoff: self.segment_table_offset,
            segment_num: self.segments.len() as u32,
            e_shoff: self.section_table_offset,
            section_num: self.sections.len() as u32,
            shstrtab_index: self.section_names,
        }
    }
}
