//! Mesa's Gallium binaries. All kernels share one section of code, in which each starts at its label.

mod config;
mod directives;
mod listing;

use gcnkit_formats::gallium::{Argument, Binary, Kernel, PROGRAM_INFO_REGISTERS};
pub(super) use listing::{list, source};

use self::config::Config;
use super::clrx::{
    CONFIG, Component, DriverFormat, Failure, HEADER_SIZE, Holds, Input, Opened, Owner, Program, StatedVersion, TEXT,
};
use super::clrx::{checksum, device};
use crate::arguments::Convention;
use crate::assembler::{Assembler, Result, SectionRequest};

/// The first LLVM that records spilled registers.
const LLVM_3_9: u32 = 30_900;
/// The first that puts an HSA header ahead of each kernel.
const LLVM_4: u32 = 40_000;
const MESA_17: u32 = 170_000;

/// What a relocated word holds until the driver replaces it.
const PLACEHOLDER: u32 = 4;
const RODATA: &str = ".rodata";
const COMMENT: &str = ".comment";
/// An empty section whose address is that of scratch memory.
const SCRATCH: &str = "scratch memory";

/// For a kernel with neither a configuration nor program info.
const USUAL_PROGRAM_INFO: [u32; 3] = [0xc_0000, 0x1788, 0];

#[derive(Default)]
pub(super) struct Gallium {
    kernels: Vec<Draft>,
    /// Which of the current kernel's lists is being read.
    list: Option<List>,
    version: StatedVersion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Arguments,
    Config,
    ProgramInfo,
}

/// A kernel as the source describes it.
#[derive(Default)]
struct Draft {
    arguments: Vec<Argument>,
    program_info: Option<Vec<[u32; 2]>>,
    config: Option<Config>,
}

fn llvm_version(asm: &Assembler) -> u32 {
    asm.clrx.drivers.version(Component::Llvm)
}

fn entry_count(llvm_version: u32) -> usize {
    if llvm_version >= LLVM_3_9 { 5 } else { 3 }
}

impl DriverFormat for Gallium {
    fn argument_convention(&self, asm: &Assembler) -> Convention {
        Convention::Gallium { start: if llvm_version(asm) >= LLVM_4 { 0 } else { Convention::AFTER_GRID_SIZES } }
    }

    fn start(&mut self, program: &mut Program, asm: &mut Assembler) {
        program.shares_code = true;
        program.open(asm, Owner::Main, TEXT, Holds::Code);
    }

    fn add_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        self.kernels.push(Draft::default());
        self.return_to_kernel(program, asm, kernel);
    }

    fn return_to_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        self.list = None;
        program.open(asm, kernel, CONFIG, Holds::Settings);
    }

    fn directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        Ok(self.file_directive(program, input)?
            || self.kernel_directive(program, input)?
            || self.setting(program, input)?
            || self.version.directive(input)?
            || program.shared_code_directive(input)?)
    }

    fn open_section(&mut self, program: &mut Program, asm: &mut Assembler, request: &SectionRequest) -> Opened {
        Ok(program.open_in_main(asm, request, &[(TEXT, Holds::Code), (RODATA, Holds::Data), (COMMENT, Holds::Data)]))
    }

    fn write(&mut self, program: &Program, asm: &mut Assembler) -> Result<Vec<u8>, Failure> {
        let drivers = asm.clrx.drivers;
        let mut binary = Binary {
            is_64: asm.clrx.is_64bit,
            is_mesa17: drivers.version(Component::Mesa) >= MESA_17,
            rodata: program.bytes(asm, Owner::Main, RODATA),
            comment: program.bytes(asm, Owner::Main, COMMENT).unwrap_or_else(|| drivers.comment("GalliumBinGenerator")),
            extras: program.extras(asm, Owner::Main),
            ..Binary::default()
        };
        add_relocations(&mut binary, program, asm)?;
        binary.code = program.take_bytes(asm, Owner::Main, TEXT);
        for index in 0..self.kernels.len() {
            let kernel = self.kernel(index, program, asm, &mut binary.code)?;
            binary.kernels.push(kernel);
        }
        if !program.is_from_binary {
            binary.kernels.sort_by(|first, second| first.name.cmp(&second.name));
        }
        for public in program.exports(asm).into_iter().filter(|public| public.is_written(&[TEXT, RODATA, COMMENT])) {
            // The driver takes every global symbol for a kernel.
            if public.export.info.st_bind() == gcnkit_formats::elf::abi::STB_GLOBAL {
                return Err(format!(
                    "'{}' cannot be exported as global; make it weak",
                    public.export.name.escape_ascii()
                )
                .into());
            }
            binary
                .extras
                .symbols
                .extend(Some(public.export).filter(|export| program.kernel_named(&export.name).is_none()));
        }
        program.drop_stale_sections(asm, &mut binary.extras, || checksum(&binary.code));
        Ok(binary.write()?)
    }
}

impl Gallium {
    /// Also writes the kernel's header into `code`.
    fn kernel(&self, index: usize, program: &Program, asm: &mut Assembler, code: &mut [u8]) -> Result<Kernel, Failure> {
        let draft = &self.kernels[index];
        let source = &program.kernels[index];
        let llvm = llvm_version(asm);
        let offset = program.kernel_offset(asm, index, program.find(Owner::Main, TEXT))?;
        let name = source.name.clone();
        let arguments = draft.arguments.clone();
        let mut kernel = Kernel { name, offset: offset as u32, arguments, program_info: Vec::new() };
        let control = program.control_directive(asm, index)?;

        if let Some(config) = &draft.config {
            let device = device(asm)?;
            kernel.program_info = config.program_info(device, &source.usage, llvm >= LLVM_4);
            if llvm >= LLVM_4 {
                let no_room =
                    || program.failure(index, format!("needs {HEADER_SIZE} bytes at its label, for its header"));
                let header = config.header(device, &source.usage, self.version.or(device.gallium), &kernel, control);
                *code[offset..].first_chunk_mut().ok_or_else(no_room)? = header;
            }
        } else if source.usage.growth().contains(&true) {
            return Err(
                program.failure(index, "writes more registers than it did; raise its .proginfo and .registers_written")
            );
        } else {
            let stated = draft.program_info.as_deref().unwrap_or_default();
            let usual = PROGRAM_INFO_REGISTERS.into_iter().zip(USUAL_PROGRAM_INFO).skip(stated.len());
            kernel.program_info = stated.iter().copied().chain(usual.map(<[u32; 2]>::from)).collect();
        }
        kernel.program_info.resize(entry_count(llvm), [0; 2]);
        Ok(kernel)
    }
}

fn add_relocations(binary: &mut Binary, program: &Program, asm: &mut Assembler) -> Result<(), Failure> {
    let scratch = program.find(Owner::Main, SCRATCH);
    for relocation in std::mem::take(&mut asm.relocations) {
        let found = program.relocate(asm, &relocation, PLACEHOLDER);
        let Some((half, _)) = found.filter(|(_, target)| Some(target.section) == scratch && target.offset == 0) else {
            let message = "the driver can only fill in a half of the .scratchsym address, in a 32-bit word of .text";
            return Err(Failure { location: Some(relocation.location), message: message.into() });
        };
        binary.scratch_relocations.push((relocation.place.offset, half));
    }
    Ok(())
}
