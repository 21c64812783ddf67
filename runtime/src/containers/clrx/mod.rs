//! What CLRX's containers share: kernels and their sections, settings, counts of registers, and the form of a listing.

mod arguments;
mod code;
mod header;
mod input;
mod list;
mod listing;
mod outline;
mod program;
mod quoting;
mod registers;
mod settings;
mod source;
mod values;

pub(super) use arguments::{ACCESSES, Arguments, OpenCl};
pub(super) use code::{Code, Region, instructions, usage};
pub(super) use header::{
    Counts, HEADER_SIZE, Header, RSRC_ORDER, control_of, count, machine_fields, rsrc_of, sgpr_blocks,
};
pub(super) use input::Input;
pub use list::{Error, list};
pub use listing::Contents;
pub(super) use listing::{Depth, Joined, Listing};
pub(super) use program::{CONFIG, CONTROL_DIRECTIVE, Holds, Kernel, Owner, Program, TEXT, checksum, device, offset_of};
pub(super) use quoting::{escaped, identifier, is_identifier, put_escaped, quoted};
pub(super) use registers::Usage;
pub(super) use settings::{Directive, Level, Order, order};
pub(crate) use source::{recognises, source};
pub(super) use values::{Key, SEPARATE_AXES, Settings};

use super::{catalyst, gallium, opencl2, rocm};
use crate::Format;
use crate::arguments::Convention;
use crate::assembler::{
    Assembler, Container, Emitted, Location, Output, Reader, Result, SectionId, SectionRequest, Statement, SymbolId,
};

use crate::syntax::Operands;

/// From this `.policy` on, `.sgprsnum` counts the special registers in every container.
pub(super) const UNIFIED_SGPR_COUNT: u32 = 200;

/// What the output is made for, beyond the GPU.
#[derive(Clone, Copy, Debug)]
pub struct Drivers {
    /// That of AMD's driver or of Mesa, whichever loads the container.
    pub driver_version: Option<u32>,
    pub llvm_version: Option<u32>,
    /// Gives the versions that neither a flag nor the source does.
    pub fallback: fn(Component) -> u32,
    pub new_rocm_layout: bool,
    /// Whether global symbols reach the file.
    pub exports_symbols: bool,
    /// Whether `.comment` names CLRX, as in its own output.
    pub clrx_stamp: bool,
}

/// Software whose version decides a container's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    AmdDriver,
    Mesa,
    Llvm,
}

impl Default for Drivers {
    /// The last AMD driver that numbers its GPUs anew, and a Mesa whose kernels need no room for a header.
    fn default() -> Self {
        let fallback = |component| match component {
            Component::AmdDriver => 258_000,
            Component::Mesa => 130_000,
            Component::Llvm => 30_800,
        };
        Self {
            driver_version: None,
            llvm_version: None,
            fallback,
            new_rocm_layout: false,
            exports_symbols: false,
            clrx_stamp: false,
        }
    }
}

impl Drivers {
    /// A version of 0 counts as none.
    pub(super) fn version(&self, component: Component) -> u32 {
        let stated = if component == Component::Llvm { self.llvm_version } else { self.driver_version };
        stated.filter(|&version| version != 0).unwrap_or_else(|| (self.fallback)(component))
    }

    pub(super) fn comment(&self, generator: &str) -> Vec<u8> {
        if self.clrx_stamp { format!("CLRX {generator} 0.1.9").into_bytes() } else { Vec::new() }
    }
}

/// The container for one of CLRX's formats. Raw code needs none.
pub(super) fn container(format: Format) -> Option<Box<dyn Container>> {
    let format: Box<dyn DriverFormat> = match format {
        Format::Gallium => Box::new(gallium::Gallium::default()),
        Format::Amd => Box::new(catalyst::Catalyst::default()),
        Format::AmdCl2 => Box::new(opencl2::OpenCl2::default()),
        Format::Rocm => Box::new(rocm::Rocm::default()),
        _ => return None,
    };
    Some(Box::new(DriverContainer { program: Program::default(), format }))
}

/// Why no file can be written.
pub(super) struct Failure {
    pub location: Option<Location>,
    pub message: String,
}

impl<Reason: std::fmt::Display> From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { location: None, message: reason.to_string() }
    }
}

/// The section that is now current, or why the container has no such section.
pub(super) type Opened = Result<SectionId, String>;

/// What is particular to one container.
pub(super) trait DriverFormat {
    /// Opens the first section.
    fn start(&mut self, program: &mut Program, asm: &mut Assembler);

    /// Opens the first section of a new kernel.
    fn add_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner);

    fn return_to_kernel(&mut self, program: &mut Program, asm: &mut Assembler, kernel: Owner) {
        program.resume(asm, kernel);
    }

    /// Returns `false` for a directive that the container lacks.
    fn directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool>;

    fn open_section(&mut self, program: &mut Program, asm: &mut Assembler, request: &SectionRequest) -> Opened;

    fn argument_convention(&self, asm: &Assembler) -> Convention {
        Convention::usual(asm.target.format)
    }

    /// May give sections their addresses, before the remaining expressions are evaluated.
    fn place_sections(&mut self, _program: &Program, _asm: &mut Assembler) -> Result<(), Failure> {
        Ok(())
    }

    fn write(&mut self, program: &Program, asm: &mut Assembler) -> Result<Vec<u8>, Failure>;
}

struct DriverContainer {
    program: Program,
    format: Box<dyn DriverFormat>,
}

impl DriverContainer {
    fn shared_directive(&mut self, input: &mut Input) -> Result<bool> {
        let program = &mut self.program;
        match input.name {
            ".kernel" => {
                let name = input.identifier()?;
                match program.kernel_named(&name) {
                    Some(index) => self.format.return_to_kernel(program, input.asm, Owner::Kernel(index)),
                    None => {
                        let index = program.add_kernel(input.asm, name);
                        self.format.add_kernel(program, input.asm, Owner::Kernel(index));
                    }
                }
            }
            ".main" => program.resume(input.asm, Owner::Main),
            ".from_binary" => {
                (program.is_from_binary, program.code_checksum) = (true, input.optional(Input::word)?);
                input.asm.printed_source.is_from_binary = true;
            }
            ".placeholder" => program.placeholder = Some(input.word()?),
            ".registers_written" => {
                let kernel = program.kernel(input)?;
                program.kernels[kernel].usage.before = Some(input.words()?);
            }
            _ => return program.outline_directive(input),
        }
        Ok(true)
    }
}

fn report(asm: &mut Assembler, failure: Failure) {
    asm.error(failure.location.unwrap_or_default(), failure.message);
}

impl Container for DriverContainer {
    fn start(&mut self, asm: &mut Assembler) {
        self.format.start(&mut self.program, asm);
    }

    fn directive(&mut self, asm: &mut Assembler, statement: &Statement, _: &mut Reader) -> Result<bool> {
        let Ok(name) = str::from_utf8(statement.name) else { return Ok(false) };
        let mut input = Input { asm, name, operands: Operands::new(statement.operands) };
        let is_known = self.shared_directive(&mut input)? || self.format.directive(&mut self.program, &mut input)?;
        self.program.note_directive(name);
        if is_known { input.operands.end().map(|()| true) } else { Ok(false) }
    }

    fn open_section(&mut self, asm: &mut Assembler, request: &SectionRequest) -> Result<SectionId, String> {
        self.format.open_section(&mut self.program, asm, request)
    }

    fn argument_convention(&self, asm: &Assembler) -> Convention {
        self.format.argument_convention(asm)
    }

    fn label(&mut self, asm: &mut Assembler, label: SymbolId) {
        self.program.label(asm, label);
    }

    fn instructions(&mut self, asm: &mut Assembler, emitted: &Emitted) {
        self.program.count_instructions(asm, emitted);
    }

    fn end_of_source(&mut self, asm: &mut Assembler) {
        self.program.leave_code(asm);
        self.program.add_reached_usage(asm);
        self.program.resolve_outlines(asm);
        if !asm.failed() {
            self.format.place_sections(&self.program, asm).unwrap_or_else(|failure| report(asm, failure));
        }
    }

    fn finish(&mut self, asm: &mut Assembler) -> Option<Output> {
        self.format.write(&self.program, asm).map(Output::Bytes).map_err(|failure| report(asm, failure)).ok()
    }
}

/// The minor number and the stepping of the ISA version, where a source gives them.
#[derive(Clone, Copy, Default)]
pub(super) struct StatedVersion([Option<u32>; 2]);

impl StatedVersion {
    pub const DIRECTIVES: [&str; 2] = [".arch_minor", ".arch_stepping"];

    pub fn directive(&mut self, input: &mut Input) -> Result<bool> {
        let Some(index) = Self::DIRECTIVES.iter().position(|&name| name == input.name) else { return Ok(false) };
        self.0[index] = Some(input.number()?);
        Ok(true)
    }

    pub fn or(self, usual: impl Into<[u8; 3]>) -> [u32; 3] {
        let [major, minor, stepping] = usual.into().map(u32::from);
        [major, self.0[0].unwrap_or(minor), self.0[1].unwrap_or(stepping)]
    }

    pub fn list(out: &mut Listing, version: [u32; 3]) {
        Self::DIRECTIVES.into_iter().zip(&version[1..]).for_each(|(name, number)| out.global(name, number));
    }
}
