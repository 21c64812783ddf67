//! ROCm binaries as CLRX writes them. All kernels share one section of code, in which each starts at its label.

mod arguments;
mod directives;
mod headers;
mod listing;
mod metadata;
mod properties;

use foldhash::HashSet;
use gcnkit_formats::elf::abi;
use gcnkit_formats::rocm::{Binary, Layout, Region, RegionKind};
pub(super) use listing::list;

use self::metadata::{Item, KernelMetadata, Metadata, Property, Writer};
use super::clrx::{CONFIG, DriverFormat, Failure, Holds, Input, Opened, Owner, Program, Settings};
use super::clrx::{StatedVersion, TEXT, device, is_identifier};
use crate::arguments::Convention;
use crate::assembler::{Assembler, Location, Result, SectionRequest};

const RODATA: &str = ".rodata";
const COMMENT: &str = ".comment";
const METADATA: &str = ".metadata";
const GOT: &str = ".got";

#[derive(Default)]
pub(super) struct Rocm {
    layout: Layout,
    has_packed_metadata: bool,
    /// After `.nosectdiffs`, labels in the read-only data are plain offsets.
    hides_addresses: bool,
    version: StatedVersion,
    flags: Option<u32>,
    target: Vec<u8>,
    triple: Vec<u8>,
    got: Vec<Vec<u8>>,
    /// Known once the sections have their addresses.
    hash_buckets: Option<usize>,
    /// The described metadata, once it is written and cannot change any more.
    written_metadata: Option<Vec<u8>>,
    /// Whether a directive has added to `metadata`.
    has_described_metadata: bool,
    /// It has an entry for each kernel.
    metadata: Metadata,
    kernels: Vec<Draft>,
}

#[derive(Default)]
struct Draft {
    settings: Option<Settings>,
    is_function: bool,
}

impl DriverFormat for Rocm {
    fn argument_convention(&self, _: &Assembler) -> Convention {
        Convention::Rocm { has_offsets: self.has_packed_metadata }
    }

    fn start(&mut self, program: &mut Program, asm: &mut Assembler) {
        let setup = asm.clrx;
        self.layout = if setup.drivers.new_rocm_layout { Layout::New } else { Layout::Old };
        if setup.amd3 {
            self.layout = Layout::Llvm10;
            self.has_packed_metadata = true;
        }
        program.shares_code = true;
        program.open(asm, Owner::Main, TEXT, Holds::Code);
    }

    fn add_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        let mut metadata = KernelMetadata::default();
        metadata.properties.insert(Property::Name, Item::Text(program.kernels[self.kernels.len()].name.clone()));
        self.metadata.kernels.push(metadata);
        self.kernels.push(Draft::default());
        program.open(asm, kernel, CONFIG, Holds::Settings);
    }

    fn directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        Ok(self.file_directive(program, input)?
            || self.kernel_directive(program, input)?
            || self.metadata_directive(program, input)?
            || self.version.directive(input)?
            || program.shared_code_directive(input)?)
    }

    fn open_section(&mut self, program: &mut Program, asm: &mut Assembler, request: &SectionRequest) -> Opened {
        Ok(program.open_in_main(
            asm,
            request,
            &[(TEXT, Holds::Code), (RODATA, self.data_kind()), (COMMENT, Holds::Data)],
        ))
    }

    fn place_sections(&mut self, program: &Program, asm: &mut Assembler) -> Result<(), Failure> {
        // Addresses only serve to subtract places in different sections.
        if !self.hides_addresses && [RODATA, GOT].into_iter().any(|name| program.find(Owner::Main, name).is_some()) {
            let binary = self.binary(program, asm)?;
            let addresses = binary.addresses()?;
            self.hash_buckets = addresses.hash_buckets;
            // Without a configuration, metadata follows from bytes that may have their values later.
            let is_final = self.is_described(program) && self.kernels.iter().all(|kernel| kernel.settings.is_some());
            self.written_metadata = is_final.then_some(binary.metadata);
            for (name, address) in [(TEXT, addresses.code), (RODATA, addresses.rodata), (GOT, addresses.got)] {
                if let Some(section) = program.find(Owner::Main, name) {
                    asm.sections[section].address = Some(address);
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, program: &Program, asm: &mut Assembler) -> Result<Vec<u8>, Failure> {
        if let Some(relocation) = asm.relocations.first() {
            let message = "this needs an address; subtract another label, or load it from the table of .gotsym".into();
            return Err(Failure { location: Some(relocation.location), message });
        }
        let machine = u32::from(asm.target.gpu.machine);
        if self.layout == Layout::Llvm10 && self.flags.is_none() && self.layout.usual_flags() != machine {
            if asm.options.drop_in {
                let message =
                    format!("this file says that it is for gfx1010, as CLRX's does; add .eflags {machine:#x}");
                asm.warning(Location::default(), message);
            } else {
                self.flags = Some(machine);
            }
        }
        let binary = self.binary(program, asm)?;
        if asm.options.drop_in {
            (0..program.kernels.len()).try_for_each(|index| self.warn_of_missing_vgprs(index, program, asm))?;
        }
        Ok(binary.write()?)
    }
}

impl Rocm {
    fn data_kind(&self) -> Holds {
        if self.hides_addresses { Holds::Data } else { Holds::Loaded }
    }

    /// Whether the metadata follows from directives.
    fn is_described(&self, program: &Program) -> bool {
        self.has_described_metadata || self.layout != Layout::Old && program.find(Owner::Main, METADATA).is_none()
    }

    fn binary(&mut self, program: &Program, asm: &mut Assembler) -> Result<Binary, Failure> {
        let device = device(asm)?;
        let bytes = |name| program.bytes(asm, Owner::Main, name);
        let isa_version = Some(self.version.or(device.rocm)).filter(|_| self.layout != Layout::Llvm10);
        let mut binary = Binary {
            layout: self.layout,
            isa_version,
            flags: self.flags.unwrap_or(self.layout.usual_flags()),
            target: isa_version.map_or_else(Vec::new, |version| self.target_name(version)),
            metadata: bytes(METADATA).unwrap_or_default(),
            has_packed_metadata: self.has_packed_metadata,
            code: bytes(TEXT).unwrap_or_default(),
            rodata: bytes(RODATA),
            comment: bytes(COMMENT).unwrap_or_else(|| asm.clrx.drivers.comment("ROCmBinGenerator")),
            got: self.got.clone(),
            extras: program.extras(asm, Owner::Main),
            regions: Vec::new(),
            hash_buckets: self.hash_buckets,
        };
        if binary.rodata.is_none() && (self.layout == Layout::Llvm10 || self.has_packed_metadata) {
            return Err(".llvm10binfmt and .metadatav3 need .globaldata, with 64 bytes for each kernel".into());
        }
        self.add_exports(&mut binary, program, asm);

        let is_described = self.is_described(program);
        let is_due = is_described && self.written_metadata.is_none();
        let mut writer = is_due.then(|| Writer::new(&self.metadata, self.has_packed_metadata)).transpose()?;
        for (index, kernel) in program.kernels.iter().enumerate() {
            if is_described && !self.has_packed_metadata && !is_identifier(&kernel.name) {
                return Err(program.failure(index, "has a name that CLRX's YAML cannot hold; use .metadatav3"));
            }
            self.add_kernel_to(&mut binary, index, writer.as_mut(), program, asm)?;
        }
        if let Some(metadata) = writer.map(Writer::finish).or(self.written_metadata.take()) {
            binary.metadata = metadata;
        }
        Ok(binary)
    }

    fn target_name(&self, [major, minor, stepping]: [u32; 3]) -> Vec<u8> {
        if self.target.is_empty() && !self.triple.is_empty() {
            return [&self.triple, format!("-gfx{major}{minor}{stepping}").as_bytes()].concat();
        }
        self.target.clone()
    }

    /// A symbol in the code becomes a region of data.
    fn add_exports(&self, binary: &mut Binary, program: &Program, asm: &mut Assembler) {
        let exports_all = asm.clrx.drivers.exports_symbols;
        let got = HashSet::from_iter(&self.got);
        let publics = if exports_all || !got.is_empty() { program.public_symbols(asm) } else { Vec::new() };
        for mut public in publics.into_iter().filter(|public| public.is_written(&[TEXT, RODATA, COMMENT, GOT])) {
            let export = &public.export;
            if !exports_all && !got.contains(&export.name) || program.kernel_named(&export.name).is_some() {
                continue;
            }
            if public.is_in(TEXT) {
                let name = export.name.clone();
                let offset = export.value;
                let size = export.size;
                binary.regions.push(Region { name, kind: RegionKind::Data, offset, size, descriptor: None });
                continue;
            }
            if public.is_in(RODATA) {
                public.export.info = abi::SymbolInfo::new(export.info.st_bind(), abi::STT_OBJECT);
            }
            binary.extras.symbols.push(public.export);
        }
    }
}
