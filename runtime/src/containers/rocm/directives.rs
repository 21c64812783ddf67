//! The directives of a ROCm source.

use gcnkit_formats::rocm::Layout;
use gcnkit_isa::kernel::Field;

use super::metadata::Printf;
use super::{GOT, METADATA, RODATA, Rocm, arguments, properties};
use crate::assembler::{Definition, Place, Result};
use crate::containers::clrx::{CONFIG, CONTROL_DIRECTIVE, Directive, Holds, Input, Owner, Program, Settings};

impl Rocm {
    pub(super) fn file_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".eflags" => self.flags = Some(input.word()?),
            ".target" => self.target = input.string()?,
            ".tripple" => self.triple = input.string()?,
            ".newbinfmt" => self.layout = self.layout.max(Layout::New),
            ".llvm10binfmt" => self.layout = Layout::Llvm10,
            ".metadatav3" => self.has_packed_metadata = true,
            ".nosectdiffs" => self.hides_addresses = true,
            ".globaldata" => _ = program.open(input.asm, Owner::Main, RODATA, self.data_kind()),
            METADATA => {
                input.require(
                    !self.has_described_metadata,
                    "cannot stand beside directives that describe the metadata",
                )?;
                program.open(input.asm, Owner::Main, METADATA, Holds::Data);
            }
            ".gotsym" => self.add_to_got(program, input)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A second operand names the symbol's entry in the table.
    fn add_to_got(&mut self, program: &mut Program, input: &mut Input) -> Result {
        let name = input.identifier()?;
        input.require(name != b".", "needs a symbol")?;
        let section = program.part(input.asm, Owner::Main, GOT, self.data_kind());
        let entry = Place { section, offset: 8 * self.got.len() as u64 };
        self.got.push(name);
        if input.has_more() { input.define_symbol(Definition::Place(entry)) } else { Ok(()) }
    }

    pub(super) fn kernel_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".fkernel" => self.kernels[program.kernel(input)?].is_function = true,
            CONFIG | CONTROL_DIRECTIVE => {
                let index = program.kernel(input)?;
                let (name, holds) =
                    if input.name == CONFIG { (CONFIG, Holds::Settings) } else { (CONTROL_DIRECTIVE, Holds::Data) };
                self.settings(index);
                program.open(input.asm, Owner::Kernel(index), name, holds);
            }
            ".default_hsa_features" => {
                let enabled = [Field::PrivateSegmentBuffer, Field::DispatchPtr, Field::KernargSegmentPtr, Field::Ptr64];
                self.settings(program.configured_kernel(input)?).reset_properties(&enabled);
            }
            name => {
                let Some(directive) = Directive::named(name) else { return Ok(false) };
                let index = program.configured_kernel(input)?;
                self.settings(index).read(directive, input, false)?;
                program.kernels[index].wave32 |= directive.fields() == [Field::Wave32];
            }
        }
        Ok(true)
    }

    fn settings(&mut self, kernel: usize) -> &mut Settings {
        self.kernels[kernel].settings.get_or_insert_with(Settings::for_header)
    }

    pub(super) fn metadata_directive(&mut self, program: &Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".md_version" => self.metadata.version = Some(input.words()?.map(u64::from)),
            ".printf" => self.metadata.printf.push(read_printf(input)?),
            ".arg" => {
                let kernel = &mut self.metadata.kernels[program.configured_kernel(input)?];
                kernel.arguments.push(arguments::read(input, kernel.arguments.last(), self.has_packed_metadata)?);
            }
            name => {
                let Some(row) = properties::named(name) else { return Ok(false) };
                row.read(input, &mut self.metadata.kernels[program.configured_kernel(input)?].properties)?;
            }
        }
        self.has_described_metadata = true;
        input.require(program.find(Owner::Main, METADATA).is_none(), "cannot stand beside .metadata").map(|()| true)
    }
}

fn read_printf(input: &mut Input) -> Result<Printf> {
    let id = input.optional(Input::word)?;
    let mut sizes = Vec::new();
    while input.next()?.operands.peek() != Some(b'"') {
        sizes.push(input.word()?);
    }
    Ok(Printf { id, sizes, format: input.string()? })
}
