//! Reads an OpenCL 2.0 binary.

use foldhash::HashMap;
use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice};
use memchr::memmem;

use super::inner::SAMPLER_SYMBOL;
use super::{Binary, Config, Driver, Kernel, Relocation, Segment};
use super::{COMPILE_OPTIONS, COMPILER_VERSION, INNER_PROGRAM, ISA_METADATA, MACHINES, METADATA, PROGRAM};
use super::{SAMPLER_RELOCATIONS, SAMPLERS, TEXT, TEXT_RELOCATIONS};
use crate::driver::{Elf, Half, Image, Result, View, elf_machine};

/// The two ELF files of a binary.
struct Files<'a> {
    outer: Elf<'a>,
    inner: Option<Elf<'a>>,
}

impl Binary {
    pub fn recognises(bytes: &[u8]) -> bool {
        elf_machine(bytes).is_some_and(|machine| MACHINES.contains(&machine))
    }

    /// A file does not say which driver wrote it, and drivers number the GPUs differently.
    /// Without `driver`, this takes the first that writes this kind of file.
    pub fn read(bytes: &[u8], driver: Option<Driver>) -> Result<Self> {
        let files = Files::read(bytes)?;
        let first = files.first_driver()?;
        let stated = driver.filter(|_| first.has_inner_file());
        let device = files.device(driver.unwrap_or(first))?;
        let device_since = device.amdcl2_codes.first().map_or(0, |&(since, _)| since);
        files.binary(device, stated.unwrap_or(first.max(Driver(device_since))))
    }

    /// Also finds a driver, and the outlines, with which [`Binary::write`] gives these bytes again.
    pub fn read_exactly(bytes: &[u8]) -> Result<Self> {
        let files = Files::read(bytes)?;
        let mut binary = match files.best_driver()? {
            Some((device, driver)) => files.binary(device, driver)?,
            None => Self::read(bytes, None)?,
        };
        if let Some(inner) = &files.inner {
            binary.notes = Some(inner.bytes_of(".note")).filter(|notes| *notes != binary.usual_notes());
            binary.inner_extras.outline =
                binary.inner_image(binary.text[..].into())?.outline_for(inner, |image| binary.write_inner(image));
        }
        binary.extras.outline =
            binary.image(binary.text[..].into())?.outline_for(&files.outer, |image: Image| image.write());
        Ok(binary)
    }
}

/// Of the devices that share a number, the one that this driver calls by that name.
fn device_numbered(code: u32, driver: Driver) -> Option<&'static ClrxDevice> {
    CLRX_DEVICES.iter().rfind(|device| driver.code_of(device) == Some(code) && device.named_since <= driver.0)
}

impl<'a> Files<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let outer = Elf::read(View::new(bytes), "ELF file")?;
        let is_flat = outer.symbols.iter().any(|symbol| PROGRAM.within(&symbol.name).is_some());
        let inner = outer.section(".text").filter(|_| !is_flat).map(|text| Elf::read(text, "inner ELF file"));
        Ok(Self { inner: inner.transpose()?, outer })
    }

    fn first_driver(&self) -> Result<Driver> {
        let mut has_hints = false;
        for (_, metadata) in self.outer.kernel_parts(METADATA)? {
            has_hints |= Config::read_view(metadata, self.outer.file.header.is_64)?.1;
        }
        let Some(inner) = &self.inner else { return Ok(Driver::FIRST) };
        let notes = inner.bytes_of(".note");
        let has_null_symbol = inner.symbols.first().is_some_and(|symbol| symbol.name.is_empty());
        Ok(match notes.len() {
            200 if notes[197] != 0 => Driver::STRAY_LETTER[0],
            _ if has_hints || has_null_symbol => Driver::V2004,
            _ => Driver::V1912,
        })
    }

    fn isa_version(&self) -> Result<Option<[u32; 3]>> {
        Ok(self.inner.as_ref().map(Elf::isa_version).transpose()?.flatten())
    }

    /// The ISA version overrules the device's number, whose meaning depends on the driver.
    fn device(&self, driver: Driver) -> Result<&'static ClrxDevice> {
        let code = self.outer.file.header.flags;
        let version = self.isa_version()?;
        let of_family = |device: &&ClrxDevice| version.is_none_or(|[major, ..]| u32::from(device.amdcl2.0) == major);
        let family = || CLRX_DEVICES.iter().filter(of_family).filter(|_| version.is_some());
        let named_by_version = |device: &&ClrxDevice| {
            version.is_some_and(|[major, minor, stepping]| device.name == format!("GFX{major}{minor}{stepping}"))
                && family().filter(|other| other.amdcl2 == device.amdcl2).count() == 1
        };
        let device = device_numbered(code, driver).filter(of_family);
        let device = device.or_else(|| family().find(named_by_version)).or_else(|| family().next());
        device.ok_or_else(|| self.outer.view.damaged("ELF header", format!("no GPU has the number {code}")))
    }

    /// A driver that writes this kind of file, and that gives the file's number to a device of its ISA version.
    fn best_driver(&self) -> Result<Option<(&'static ClrxDevice, Driver)>> {
        let (first, Some(version)) = (self.first_driver()?, self.isa_version()?) else { return Ok(None) };
        let names_family =
            self.outer.section(".rodata").is_some_and(|rodata| memmem::find(rodata.bytes, b"kernel\0GFX").is_some());
        let first = if names_family { first.max(Driver::V2236) } else { first };
        let changes = CLRX_DEVICES.iter().flat_map(|device| device.amdcl2_codes).map(|&(since, _)| Driver(since));
        let mut drivers: Vec<_> = changes.filter(|&driver| driver > first && first >= Driver::V2236).collect();
        drivers.push(first);
        drivers.sort_unstable();
        let found = drivers
            .into_iter()
            .filter_map(|driver| Some((device_numbered(self.outer.file.header.flags, driver)?, driver)));
        Ok(found.into_iter().find(|(device, driver)| driver.isa_version(device) == version))
    }

    fn binary(&self, device: &'static ClrxDevice, driver: Driver) -> Result<Binary> {
        let outer = &self.outer;
        let mut binary = Binary::new(outer.file.header.is_64, device, driver);
        binary.isa_version = self.isa_version()?.unwrap_or_default();
        binary.compile_options = outer.symbol_bytes(COMPILE_OPTIONS)?;
        binary.compiler_version = outer.symbol_bytes(COMPILER_VERSION)?;
        binary.extras.sections = outer.extra_sections(&[".comment", ".rodata", ".text"]);

        let (text, mut programs) = match &self.inner {
            Some(inner) => (inner.section(TEXT), inner.kernel_parts_by_name(INNER_PROGRAM)?),
            None => (outer.section(".text"), outer.kernel_parts_by_name(PROGRAM)?),
        };
        let text = text.unwrap_or_default();
        binary.text = text.bytes.to_vec();
        let isa_metadata: HashMap<_, _> = outer.kernel_parts_by_name(ISA_METADATA)?;
        for (name, metadata) in outer.kernel_parts(METADATA)? {
            let missing = || metadata.damaged("kernel metadata", format!("'{}' has no code", name.escape_ascii()));
            binary.kernels.push(Kernel {
                name: name.to_vec(),
                metadata: metadata.bytes.to_vec(),
                isa_metadata: isa_metadata.get(name).map(|metadata| metadata.bytes.to_vec()),
                ..split_program(programs.remove(name).ok_or_else(missing)?, text, self.inner.is_none())?
            });
        }
        if let Some(inner) = &self.inner {
            read_data(inner, &mut binary)?;
            read_samplers(inner, &mut binary)?;
        }
        Ok(binary)
    }
}

/// A stub starts with its own size, and a setup says where the code starts.
fn split_program(program: View, text: View, has_stub: bool) -> Result<Kernel> {
    let mut rest = program;
    let stub = rest.take(if has_stub { rest.number(0, 4, "kernel stub")? } else { 0 }, "kernel stub")?;
    let setup = rest.take(rest.number(16, 4, "kernel setup")?, "kernel setup")?;
    let Some(start) = program.offset.checked_sub(text.offset) else {
        return Err(program.damaged("kernel", "it lies outside the section of code"));
    };
    text.slice(start, program.bytes.len() as u64, "kernel")?;
    let [stub, setup, code] = [stub, setup, rest].map(|part| {
        let start = (part.offset - text.offset) as usize;
        start..start + part.bytes.len()
    });
    Ok(Kernel { stub, setup, code, ..Kernel::default() })
}

fn read_data(inner: &Elf, binary: &mut Binary) -> Result<()> {
    binary.data = inner.bytes_of(Segment::Data.section());
    binary.rodata = inner.bytes_of(Segment::Rodata.section());
    if let Some(bss) = inner.file.section_named(Segment::Bss.section().as_bytes()) {
        binary.bss_size = bss.header.sh_size;
        binary.bss_alignment = bss.header.sh_addralign;
    }
    let mut known = vec![".note", TEXT, TEXT_RELOCATIONS, SAMPLERS, SAMPLER_RELOCATIONS];
    known.extend(Segment::ALL.map(Segment::section));
    binary.inner_extras.sections = inner.extra_sections(&known);

    let segments = Segment::ALL.map(|segment| (inner.index_of(segment.section()), segment));
    let damaged = |problem| inner.section(TEXT_RELOCATIONS).unwrap_or_default().damaged(TEXT_RELOCATIONS, problem);
    for (row, symbol) in inner.relocations(TEXT_RELOCATIONS, &inner.symbols)? {
        let half = [Half::Low, Half::High].into_iter().find(|half| half.relocation() == row.r_type);
        let segment = segments.iter().find(|(index, _)| *index == Some(symbol.section));
        if row.r_offset.saturating_add(4) > binary.text.len() as u64 {
            return Err(damaged("a relocation lies outside the code"));
        }
        binary.relocations.push(Relocation {
            offset: row.r_offset,
            half: half.ok_or_else(|| damaged("a relocation's type is unknown"))?,
            segment: segment.ok_or_else(|| damaged("a relocation's symbol is not in the data"))?.1,
            addend: row.r_addend.wrapping_add_unsigned(symbol.value),
        });
    }
    Ok(())
}

fn read_samplers(inner: &Elf, binary: &mut Binary) -> Result<()> {
    binary.samplers = inner.bytes_of(SAMPLERS);
    for (row, symbol) in inner.relocations(SAMPLER_RELOCATIONS, &inner.symbols)? {
        if symbol.info.st_type() != SAMPLER_SYMBOL || symbol.value >= binary.samplers.len() as u64 {
            let table = inner.required_section(SAMPLER_RELOCATIONS)?;
            return Err(table.damaged(SAMPLER_RELOCATIONS, "a relocation's symbol is not a sampler"));
        }
        let index = symbol.value as usize / 8;
        let offsets = &mut binary.sampler_offsets;
        offsets.resize(offsets.len().max(index + 1), 0);
        offsets[index] = row.r_offset;
    }

    let indices: HashMap<_, _> =
        (0..).zip(&binary.sampler_offsets).map(|(index, &offset)| (offset as i64, index)).collect();
    let uses =
        binary.relocations.iter().filter_map(|relocation| Some((relocation.offset, *indices.get(&relocation.addend)?)));
    let mut uses: Vec<(u64, u32)> = uses.collect();
    uses.sort_unstable();
    for kernel in &mut binary.kernels {
        let [first, last] =
            [kernel.code.start, kernel.code.end].map(|end| uses.partition_point(|&(at, _)| at < end as u64));
        kernel.samplers = uses[first..last].iter().map(|&(_, sampler)| sampler).collect();
        kernel.samplers.sort_unstable();
        kernel.samplers.dedup();
    }
    Ok(())
}
