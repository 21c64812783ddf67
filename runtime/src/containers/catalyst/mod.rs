//! Catalyst's OpenCL 1.2 binaries. Each kernel has its own code, and either a configuration or raw parts.

mod config;
mod listing;
mod notes;

use foldhash::HashMap;
use gcnkit_formats::catalyst::notes::key;
use gcnkit_formats::catalyst::{Binary, Driver, Encoding, Il, Kernel, free_kernel_ids};
pub(super) use listing::{list, source};

use self::config::Draft;
use super::clrx::{
    CONFIG, Component, DriverFormat, Failure, Holds, Input, Opened, Owner, Program, TEXT, checksum, device,
};
use crate::assembler::{Assembler, Definition, Result, SectionId, SectionRequest};

const GLOBAL_DATA: &str = ".globaldata";
const DATA: &str = ".data";
const HEADER: &str = ".header";
const METADATA: &str = ".metadata";
/// The machine code's table of symbols, and its strings.
const SYMBOLS: [&str; 2] = [".cal_symbols", ".cal_strings"];
/// The notes, code, data, symbols and strings of the encoding in IL.
const IL_PARTS: [&str; 5] = [".il_notes", ".il_text", ".il_data", ".il_symbols", ".il_strings"];

#[derive(Default)]
pub(super) struct Catalyst {
    compile_options: Vec<u8>,
    driver_info: Option<Vec<u8>>,
    driver_version: Option<u32>,
    kernels: Vec<KernelParts>,
}

#[derive(Default)]
struct KernelParts {
    config: Option<Draft>,
    /// The type and the section of each CAL note.
    notes: Vec<(u32, SectionId)>,
    /// The machine and the kind of the encoding in IL.
    il: Option<[u32; 2]>,
}

impl DriverFormat for Catalyst {
    fn start(&mut self, program: &mut Program, asm: &mut Assembler) {
        program.open(asm, Owner::Main, GLOBAL_DATA, Holds::Data);
    }

    fn add_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        self.kernels.push(KernelParts::default());
        program.open(asm, kernel, TEXT, Holds::Code);
    }

    fn directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        let draft = match program.owner {
            Owner::Kernel(index) if program.is_in(input.asm, CONFIG) => self.kernels[index].config.as_mut(),
            _ => None,
        };
        if let Some(draft) = draft
            && draft.directive(input, program.is_from_binary)?
        {
            return Ok(true);
        }
        if self.file_directive(program, input)?
            || self.part_directive(program, input)?
            || self.note_directive(program, input)?
        {
            return Ok(true);
        }
        if config::is_setting(input.name) { program.configured_kernel(input).map(|_| true) } else { Ok(false) }
    }

    fn open_section(&mut self, program: &mut Program, asm: &mut Assembler, request: &SectionRequest) -> Opened {
        let owner = program.owner;
        let section = match ([TEXT, DATA].into_iter().find(|name| name.as_bytes() == request.section.name), owner) {
            (Some(DATA), Owner::Main) => {
                return Err(".data belongs in a kernel; the file's own data is .globaldata".into());
            }
            (Some(name), Owner::Kernel(_)) => program.part(asm, owner, name, Holds::Data),
            _ => program.extra(asm, owner, request),
        };
        Ok(program.enter(asm, owner, section))
    }

    fn write(&mut self, program: &Program, asm: &mut Assembler) -> Result<Vec<u8>, Failure> {
        if let Some(relocation) = asm.relocations.first() {
            let message = "this needs an address, and a Catalyst binary has no relocations".into();
            return Err(Failure { location: Some(relocation.location), message });
        }
        let (driver, driver_info) = self.driver(asm, program.is_from_binary);
        let mut binary = Binary {
            is_64: asm.clrx.is_64bit,
            device: device(asm)?,
            driver,
            compile_options: self.compile_options.clone(),
            driver_info,
            global_data: program.bytes(asm, Owner::Main, GLOBAL_DATA).unwrap_or_default(),
            kernels: Vec::new(),
            extras: program.extras(asm, Owner::Main),
        };
        let mut exports = HashMap::<_, Vec<_>>::default();
        for public in program.exports(asm).into_iter().filter(|public| public.is_written(&[TEXT, DATA])) {
            exports.entry(public.owner).or_default().push(public.export);
        }
        binary.extras.symbols = exports.remove(&Owner::Main).unwrap_or_default();
        let code_checksum = program.code_checksum.map(|_| checksum(parts_of_kernels(program, asm, TEXT).flatten()));
        program.drop_stale_sections(asm, &mut binary.extras, || code_checksum.unwrap_or(0));

        let mut ids = free_kernel_ids(&parts_of_kernels(program, asm, METADATA).collect::<Vec<_>>());
        let mut writer = binary.writer(!self.kernels.is_empty())?;
        for (index, parts) in self.kernels.drain(..).enumerate() {
            let mut kernel = parts.raw_kernel(index, program, asm);
            kernel.extras.symbols = exports.remove(&Owner::Kernel(index)).unwrap_or_default();
            if let Some(draft) = parts.config {
                let config = draft.finish(binary.device, &program.kernels[index].usage, asm.clrx.policy);
                let described = config.describe(&mut kernel, &binary, ids.next().unwrap_or(0));
                described.map_err(|error| program.failure(index, format!("cannot be described: {error}")))?;
            }
            writer.add(&kernel)?;
        }
        Ok(writer.finish()?)
    }
}

/// The bytes of one part, for each kernel that has it.
fn parts_of_kernels<'a>(program: &Program, asm: &'a Assembler, name: &'static str) -> impl Iterator<Item = &'a [u8]> {
    let sections = (0..program.kernels.len()).filter_map(move |index| program.find(Owner::Kernel(index), name));
    sections.map(|section| &asm.sections[section].data[..])
}

impl Catalyst {
    fn file_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".compile_options" => self.compile_options = input.string()?,
            ".driver_info" => self.driver_info = Some(input.string()?),
            ".driver_version" => self.driver_version = Some(input.number()?).filter(|&version| version != 0),
            ".get_driver_version" => {
                let has_info = self.driver_info.as_ref().is_some_and(|info| !info.is_empty());
                let usual = || if has_info { 0 } else { input.asm.clrx.drivers.version(Component::AmdDriver) };
                input.define_symbol(Definition::Constant(self.driver_version.unwrap_or_else(usual).into()))?;
            }
            GLOBAL_DATA => _ = program.open(input.asm, Owner::Main, GLOBAL_DATA, Holds::Data),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn part_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        let mut parts = [CONFIG, HEADER, METADATA, ".il"].into_iter().chain(SYMBOLS).chain(IL_PARTS);
        let Some(name) = parts.find(|&name| name == input.name) else { return Ok(false) };
        let index = program.kernel(input)?;
        let kernel = &mut self.kernels[index];
        match name {
            ".il" => return input.words().map(|codes| kernel.il = Some(codes)).map(|()| true),
            CONFIG => {
                let is_raw = program.has_any(index, &[HEADER, METADATA]) || !kernel.notes.is_empty();
                input.require(!is_raw, "cannot stand beside .header, .metadata or a CAL note")?;
                kernel.config.get_or_insert_default();
            }
            HEADER | METADATA => input.require(kernel.config.is_none(), "cannot stand beside .config")?,
            _ => {}
        }
        program.open(input.asm, Owner::Kernel(index), name, if name == CONFIG { Holds::Settings } else { Holds::Data });
        Ok(true)
    }

    /// The driver, and what the file says about it. CLRX writes nothing if a source gives both.
    fn driver(&self, asm: &Assembler, is_from_binary: bool) -> (Driver, Vec<u8>) {
        match (self.driver_info.as_ref().filter(|info| is_from_binary || !info.is_empty()), self.driver_version) {
            (Some(info), None) => (Driver::from_info(info).unwrap_or(Driver::LATEST), info.clone()),
            (Some(_), Some(_)) => (Driver::LATEST, Vec::new()),
            (None, version) => {
                let driver = Driver(version.unwrap_or_else(|| asm.clrx.drivers.version(Component::AmdDriver)));
                (driver, driver.info())
            }
        }
    }
}

impl KernelParts {
    /// A kernel without what its configuration adds.
    fn raw_kernel(&self, index: usize, program: &Program, asm: &Assembler) -> Kernel {
        let source = &program.kernels[index];
        let owner = Owner::Kernel(index);
        let bytes = |name| program.bytes(asm, owner, name).unwrap_or_default();
        let [symbols, strings] = SYMBOLS.map(bytes);
        let data = program.bytes(asm, owner, DATA);
        let mut machine_code = Encoding { notes: Vec::new(), code: bytes(TEXT), data, symbols, strings };
        for &(kind, section) in &self.notes {
            machine_code.add_note(kind, &asm.sections[section].data);
        }
        let written =
            [(key::SGPRS, source.usage.sgprs), (key::VGPRS, source.usage.vgprs)].into_iter().zip(source.usage.growth());
        for ((key, count), _) in written.filter(|&(_, has_grown)| has_grown) {
            machine_code.raise_program_info(key, count);
        }

        let il = self.il.map(|[machine, kind]| {
            let [notes, code, _, symbols, strings] = IL_PARTS.map(bytes);
            let data = program.bytes(asm, owner, IL_PARTS[2]);
            Il { machine, kind, encoding: Encoding { notes, code, data, symbols, strings } }
        });
        let name = source.name.clone();
        let extras = program.extras(asm, owner);
        Kernel { name, header: bytes(HEADER), metadata: bytes(METADATA), program: machine_code, il, extras }
    }
}
