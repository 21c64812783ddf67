//! The OpenCL 2.0 binaries of Catalyst and AMDGPU-PRO.
//!
//! Each kernel has its own code, or after `.hsalayout` starts at its label in the inner file's.

mod config;
mod directives;
mod listing;
mod relocations;

use std::ops::Range;

use gcnkit_formats::opencl2::{self, Binary, Driver, Kernel, Segment, Stub};
pub(super) use listing::{list, source};

use self::config::Draft;
use super::clrx::{
    Component, DriverFormat, Failure, HEADER_SIZE, Holds, Input, Opened, Owner, Program, StatedVersion, TEXT,
};
use super::clrx::{checksum, device};
use crate::assembler::{Assembler, Result, SectionId, SectionRequest};

const METADATA: &str = ".metadata";
const ISA_METADATA: &str = ".isametadata";
const SETUP: &str = ".setup";
const STUB: &str = ".stub";
const SAMPLERS: &str = ".samplerinit";
const NOTES: &str = ".inner_notes";
/// The name in a source of each of [`Segment::ALL`].
const SEGMENTS: [&str; 3] = [".data", ".bss", ".rodata"];

/// What a relocated word holds until the driver replaces it.
const PLACEHOLDER: u32 = 0x5555_5555;
const NEEDS_INNER_FILE: &str = "needs driver 191205 or later; see .driver_version";

#[derive(Default)]
pub(super) struct OpenCl2 {
    driver_version: Option<u32>,
    version: StatedVersion,
    compile_options: Vec<u8>,
    compiler_version: Option<Vec<u8>>,
    /// From `.sampler` outside a kernel.
    samplers: Option<Vec<u32>>,
    sampler_offsets: Vec<u64>,
    bss_alignment: u64,
    /// The place in the table of each relocation. It lapses when an edit changes how many there are.
    relocation_order: Vec<u32>,
    /// Each kernel's configuration, if it has one.
    kernels: Vec<Option<Draft>>,
}

/// What goes ahead of a kernel's code. Without a setup, the one in the shared code stays.
#[derive(Default)]
struct Prologue {
    stub: Vec<u8>,
    setup: Option<Vec<u8>>,
}

impl DriverFormat for OpenCl2 {
    fn start(&mut self, program: &mut Program, asm: &mut Assembler) {
        let rodata = program.open(asm, Owner::Inner, SEGMENTS[Segment::Rodata as usize], Holds::Loaded);
        program.enter(asm, Owner::Main, rodata);
    }

    fn add_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        self.kernels.push(None);
        let (name, holds) = if program.shares_code { ("start of a kernel", Holds::Data) } else { (TEXT, Holds::Code) };
        program.open(asm, kernel, name, holds);
    }

    fn directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        Ok(self.file_directive(program, input)?
            || self.inner_directive(program, input)?
            || self.part_directive(program, input)?
            || self.setting(program, input)?
            || self.version.directive(input)?
            || program.shared_code_directive(input)?)
    }

    fn open_section(&mut self, program: &mut Program, asm: &mut Assembler, request: &SectionRequest) -> Opened {
        let name = &request.section.name[..];
        let owner = program.owner;
        let segment = Segment::ALL.into_iter().find(|&segment| SEGMENTS[segment as usize].as_bytes() == name);
        let is_text = name == TEXT.as_bytes();
        match owner {
            _ if is_text && program.shares_code => Ok(program.open(asm, Owner::Inner, TEXT, Holds::Code)),
            Owner::Kernel(_) if is_text => Ok(program.open(asm, owner, TEXT, Holds::Code)),
            Owner::Main if segment.is_none() => {
                let section = program.extra(asm, owner, request);
                Ok(program.enter(asm, owner, section))
            }
            _ if !self.driver(asm).has_inner_file() => Err(format!("this section {NEEDS_INNER_FILE}")),
            _ => {
                if let Some(segment) = segment {
                    let alignment = if request.alignment_stated { request.section.alignment } else { 0 };
                    return Ok(self.open_segment(program, asm, segment, alignment));
                }
                // A kernel stays the current one while it adds a section to the inner file.
                let owner = if program.has_extra(Owner::Inner, name) { Owner::Inner } else { owner };
                let section = program.extra(asm, Owner::Inner, request);
                Ok(program.enter(asm, owner, section))
            }
        }
    }

    fn write(&mut self, program: &Program, asm: &mut Assembler) -> Result<Vec<u8>, Failure> {
        let relocations = relocations::take(program, asm)?;
        let mut binary = self.empty_binary(program, asm)?;
        let mut setups = Vec::new();
        for (index, draft) in self.kernels.drain(..).enumerate() {
            let Prologue { mut stub, setup } = add_description(&mut binary, index, draft, program, asm)?;
            if program.shares_code {
                setups.push(setup);
                continue;
            }
            let code = program.take_bytes(asm, Owner::Kernel(index), TEXT);
            if program.is_from_binary {
                Stub::set_code_size(&mut stub, code.len() as u32);
            }
            let ranges = binary.add_text([&stub, &setup.unwrap_or_default(), &code]);
            set_ranges(&mut binary.kernels[index], ranges);
        }
        if program.shares_code {
            place_in_shared_code(&mut binary, setups, program, asm)?;
        }

        binary.relocations = self.ordered(relocations, &binary.kernels, program);
        add_exports(&mut binary, program, asm);
        for extras in [&mut binary.extras, &mut binary.inner_extras] {
            program.drop_stale_sections(asm, extras, || checksum(&binary.text));
        }
        Ok(binary.into_bytes()?)
    }
}

impl OpenCl2 {
    fn driver(&self, asm: &Assembler) -> Driver {
        Driver(self.driver_version.unwrap_or_else(|| asm.clrx.drivers.version(Component::AmdDriver)))
    }

    /// `alignment` only counts for new zeros.
    fn open_segment(
        &mut self,
        program: &mut Program,
        asm: &mut Assembler,
        segment: Segment,
        alignment: u64,
    ) -> SectionId {
        let name = SEGMENTS[segment as usize];
        if segment == Segment::Bss && program.find(Owner::Inner, name).is_none() {
            self.bss_alignment = alignment;
        }
        program.open(asm, Owner::Inner, name, if segment == Segment::Bss { Holds::Zeros } else { Holds::Loaded })
    }

    /// Everything but the kernels.
    fn empty_binary(&self, program: &Program, asm: &Assembler) -> Result<Binary, Failure> {
        let device = device(asm)?;
        let driver = self.driver(asm);
        let mut binary = Binary::new(asm.clrx.is_64bit, device, driver);
        binary.isa_version = self.version.or(binary.isa_version.map(|number| number as u8));
        binary.compile_options.clone_from(&self.compile_options);
        if let Some(version) =
            self.compiler_version.as_ref().filter(|version| program.is_from_binary || !version.is_empty())
        {
            binary.compiler_version.clone_from(version);
        }
        let bytes = |name| program.bytes(asm, Owner::Inner, name);
        [binary.data, _, binary.rodata] = SEGMENTS.map(|name| bytes(name).unwrap_or_default());
        let bss = program.find(Owner::Inner, SEGMENTS[Segment::Bss as usize]);
        binary.bss_size = bss.map_or(0, |bss| asm.sections[bss].size());
        binary.bss_alignment = self.bss_alignment;
        binary.samplers = bytes(SAMPLERS).unwrap_or_default();
        binary.notes = bytes(NOTES);
        self.samplers.iter().flatten().for_each(|&sampler| binary.add_sampler(sampler));
        binary.sampler_offsets.clone_from(&self.sampler_offsets);
        binary.extras = program.extras(asm, Owner::Main);
        binary.inner_extras = program.extras(asm, Owner::Inner);
        Ok(binary)
    }
}

/// Adds a kernel without its code. A raw part takes the place of what the configuration would give.
fn add_description(
    binary: &mut Binary,
    index: usize,
    draft: Option<Draft>,
    program: &Program,
    asm: &Assembler,
) -> Result<Prologue, Failure> {
    let source = &program.kernels[index];
    let raw = |name| program.bytes(asm, Owner::Kernel(index), name);
    let mut kernel = Kernel { name: source.name.clone(), isa_metadata: raw(ISA_METADATA), ..Kernel::default() };
    let mut metadata = raw(METADATA);
    let mut stub = raw(STUB);
    let mut setup = raw(SETUP);
    let control = program.control_directive(asm, index)?;
    let has_grown = source.usage.growth().contains(&true);

    if let Some(draft) = draft {
        let described = draft.describe(&draft.settings, binary, &source.usage, asm.clrx.policy, control);
        let described = described.map_err(|reason| program.failure(index, reason))?;
        let cannot = |error| program.failure(index, format!("cannot be described: {error}"));
        kernel.samplers.clone_from(&draft.samplers);
        metadata = Some(metadata.map_or_else(|| draft.into_config().write(binary, index as u32), Ok).map_err(cannot)?);
        setup.get_or_insert_with(|| described.header.to_vec());
        match &mut stub {
            Some(stub) if has_grown => described.stub.set_registers(stub),
            None if !binary.driver.has_inner_file() => {
                stub = Some(described.stub.write(config::statistics(&asm.target, &raw(TEXT).unwrap_or_default())));
            }
            _ => {}
        }
    } else if has_grown {
        return Err(
            program.failure(index, "writes more registers than it did; raise its .setup and .registers_written")
        );
    }
    binary.kernels.push(Kernel { metadata: metadata.unwrap_or_default(), ..kernel });
    Ok(Prologue { stub: stub.unwrap_or_default(), setup })
}

fn set_ranges(kernel: &mut Kernel, ranges: [Range<usize>; 3]) {
    [kernel.stub, kernel.setup, kernel.code] = ranges;
}

/// Each kernel reaches from its label to the next one's, and its setup replaces its first bytes.
fn place_in_shared_code(
    binary: &mut Binary,
    setups: Vec<Option<Vec<u8>>>,
    program: &Program,
    asm: &mut Assembler,
) -> Result<(), Failure> {
    binary.text = program.take_bytes(asm, Owner::Inner, TEXT);
    let starts = (0..setups.len())
        .map(|index| Ok((program.kernel_offset(asm, index, program.find(Owner::Inner, TEXT))?, index)));
    let mut starts = starts.collect::<Result<Vec<_>, Failure>>()?;
    starts.sort_unstable();
    let ends: Vec<_> = starts.iter().skip(1).map(|&(start, _)| start).chain([binary.text.len()]).collect();
    for ((start, index), end) in starts.into_iter().zip(ends) {
        let setup = setups[index].as_ref();
        let code = start + setup.map_or(HEADER_SIZE, Vec::len);
        if code > end {
            return Err(program.failure(index, format!("needs {} bytes at its label, for its setup", code - start)));
        }
        if let Some(setup) = setup {
            binary.text[start..code].copy_from_slice(setup);
        }
        set_ranges(&mut binary.kernels[index], [start..start, start..code, code..end]);
    }
    Ok(())
}

fn add_exports(binary: &mut Binary, program: &Program, asm: &mut Assembler) {
    let written = [SEGMENTS[0], SEGMENTS[1], SEGMENTS[2], TEXT];
    let names = Segment::ALL.map(Segment::section).into_iter().chain([opencl2::TEXT]);
    for mut public in program.exports(asm).into_iter().filter(|public| public.is_written(&written)) {
        if let Some((_, name)) = written.into_iter().zip(names.clone()).find(|(part, _)| public.is_in(part)) {
            public.export.section = Some(name.into());
        }
        if let Owner::Kernel(index) = public.owner {
            public.export.value += binary.kernels[index].code.start as u64;
        }
        let extras = if public.owner == Owner::Main { &mut binary.extras } else { &mut binary.inner_extras };
        extras.symbols.push(public.export);
    }
}
