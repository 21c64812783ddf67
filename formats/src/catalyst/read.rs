//! Reads a Catalyst binary.

use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice};

use super::{Binary, COMPILE_OPTIONS, Driver, Encoding, GLOBAL_DATA, HEADER, Il, Kernel, METADATA, PROGRAM};
use super::{ENCODING_ENTRY_SIZE, ENCODING_TABLE};
use crate::driver::{Elf, Extras, Image, Result, View};
use crate::elf::abi;

const PROGRAM_SECTIONS: [&str; 4] = [".text", ".data", ".symtab", ".strtab"];

fn device(machine: u16) -> Option<&'static ClrxDevice> {
    CLRX_DEVICES.iter().rfind(|device| device.catalyst.is_some_and(|(code, _)| code == machine))
}

impl Binary {
    pub fn recognises(bytes: &[u8]) -> bool {
        crate::driver::elf_machine(bytes).and_then(device).is_some()
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_elf(&Elf::read(View::new(bytes), "ELF file")?)
    }

    /// Also finds the outline with which [`Binary::write`] gives these bytes again.
    pub fn read_exactly(bytes: &[u8]) -> Result<Self> {
        let elf = Elf::read(View::new(bytes), "ELF file")?;
        let mut binary = Self::from_elf(&elf)?;
        binary.extras.outline = binary.image()?.outline_for(&elf, |image: Image| image.write());
        Ok(binary)
    }

    fn from_elf(elf: &Elf) -> Result<Self> {
        let unknown = || elf.view.damaged("ELF header", format!("no GPU has the number {:#x}", elf.file.machine.0));
        let device = device(elf.file.machine.0).ok_or_else(unknown)?;
        let compile_options = elf.symbol_bytes(COMPILE_OPTIONS)?;
        let comment = elf.bytes_of(".comment");
        let driver_info = comment.strip_prefix(&compile_options[..]).unwrap_or(&comment).to_vec();
        let global_data = GLOBAL_DATA.into_iter().find(|name| elf.symbol(name).is_some());

        let programs = elf.kernel_parts_by_name(PROGRAM)?;
        let headers = elf.kernel_parts_by_name(HEADER)?;
        let mut kernels = Vec::new();
        for (name, metadata) in elf.kernel_parts(METADATA)? {
            let (Some(&program), Some(header)) = (programs.get(name), headers.get(name)) else {
                let problem = format!("kernel '{}' lacks its code or its header", name.escape_ascii());
                return Err(metadata.damaged("kernel metadata", problem));
            };
            let name = name.to_vec();
            let header = header.bytes.to_vec();
            let metadata = metadata.bytes.to_vec();
            kernels.push(Kernel { name, header, metadata, ..read_program(program, device)? });
            if kernels.len() > programs.len() {
                return Err(program.damaged("kernel", "its name is used twice"));
            }
        }
        Ok(Self {
            is_64: elf.file.header.is_64,
            device,
            driver: Driver::from_info(&driver_info).unwrap_or(Driver::LATEST),
            compile_options,
            driver_info,
            global_data: global_data.map_or(Ok(Vec::new()), |name| elf.symbol_bytes(name))?,
            kernels,
            extras: Extras { sections: elf.extra_sections(&[".rodata", ".text", ".comment"]), ..Extras::default() },
        })
    }
}

/// Reads a kernel's inner file, in which the machine code is the last encoding for the device.
fn read_program(view: View, device: &ClrxDevice) -> Result<Kernel> {
    let elf = Elf::read(view, "inner ELF file")?;
    let table = elf.file.segments.first().filter(|segment| segment.p_type.0 == ENCODING_TABLE);
    let table = table.ok_or_else(|| view.damaged("inner ELF file", "it has no table of encodings"))?;
    let table = view.slice(table.p_offset, table.p_filesz, "table of encodings")?;

    let entries =
        (0..table.bytes.len() as u64 / ENCODING_ENTRY_SIZE).scan(table, |rest, _| rest.words("encoding").ok());
    let entries: Vec<[u32; 5]> = entries.collect();
    let is_for_device = |&[machine, ..]: &[u32; 5]| device.catalyst.is_some_and(|(_, code)| code == machine);
    let missing = || table.damaged("table of encodings", format!("none is for {}", device.name));
    let position = entries.iter().rposition(is_for_device).ok_or_else(missing)?;

    let il = entries[..position]
        .first()
        .map(|entry @ &[machine, kind, ..]| read_encoding(&elf, entry).map(|encoding| Il { machine, kind, encoding }));
    Ok(Kernel {
        program: read_encoding(&elf, &entries[position])?,
        il: il.transpose()?,
        extras: Extras { sections: elf.extra_sections(&PROGRAM_SECTIONS), ..Extras::default() },
        ..Kernel::default()
    })
}

fn read_encoding(elf: &Elf, &[_, _, offset, size, _]: &[u32; 5]) -> Result<Encoding> {
    elf.view.slice(offset.into(), size.into(), "encoding")?;
    let range = u64::from(offset)..=u64::from(offset) + u64::from(size);
    let [code, data, symbols, strings] = PROGRAM_SECTIONS.map(|name| {
        let named = elf.file.sections.iter().filter(|section| section.name == name.as_bytes());
        named.into_iter().find(|section| range.contains(&section.header.sh_offset))
    });
    let segments = elf.file.segments.iter();
    let notes = segments.filter(|segment| segment.p_type == abi::PT_NOTE).find(|notes| range.contains(&notes.p_offset));
    let notes =
        notes.map_or(Ok(View::default()), |notes| elf.view.slice(notes.p_offset, notes.p_filesz, "CAL notes"))?;
    let mut rest = notes;
    while !rest.bytes.is_empty() {
        let start = rest;
        if rest.note(1)?.owner != b"ATI CAL" {
            return Err(start.damaged("CAL note", "its name is not ATI CAL"));
        }
    }

    let bytes =
        |section: Option<&crate::elf::FileSection>| section.map_or_else(Vec::new, |section| section.data.to_vec());
    let mut encoding = Encoding { notes: notes.bytes.to_vec(), code: bytes(code), ..Encoding::default() };
    // The header of the section tells whether the data was given or left to the writer.
    if data.is_some_and(|data| data.header.sh_entsize != 0 || data.data[..] != super::USUAL_DATA) {
        encoding.data = Some(bytes(data));
    }
    if symbols.is_some_and(|symbols| symbols.data.iter().any(|&byte| byte != 0)) {
        encoding.symbols = bytes(symbols);
        encoding.strings = bytes(strings);
    }
    Ok(encoding)
}
