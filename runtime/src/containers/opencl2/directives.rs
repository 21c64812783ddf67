//! The directives of an OpenCL 2.0 source, but for the settings in a kernel's configuration.

use gcnkit_formats::opencl2::Segment;

use super::{Draft, ISA_METADATA, METADATA, NEEDS_INNER_FILE, NOTES, OpenCl2, SAMPLERS, SEGMENTS, SETUP, STUB, config};
use crate::assembler::{Definition, Result};
use crate::containers::clrx::{CONFIG, CONTROL_DIRECTIVE, Holds, Input, Owner, Program, offset_of};

const RAW_PARTS: [&str; 4] = [METADATA, ISA_METADATA, SETUP, STUB];
const SEGMENT_DIRECTIVES: [(&str, Segment); 3] =
    [(".rwdata", Segment::Data), (".bssdata", Segment::Bss), (".globaldata", Segment::Rodata)];

impl OpenCl2 {
    pub(super) fn file_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".acl_version" => self.compiler_version = Some(input.string()?),
            ".compile_options" => self.compile_options = input.string()?,
            ".driver_version" => self.driver_version = Some(input.number()?).filter(|&version| version != 0),
            ".get_driver_version" => input.define_symbol(Definition::Constant(self.driver(input.asm).0.into()))?,
            ".relocation_order" => self.relocation_order = input.list(Input::number)?,
            ".inner" => program.resume(input.asm, Owner::Inner),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Those that need an inner file.
    pub(super) fn inner_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        let segment = SEGMENT_DIRECTIVES.iter().find(|row| row.0 == input.name).map(|row| row.1);
        if segment.is_none() && ![".hsalayout", ".sampler", ".samplerreloc", SAMPLERS, NOTES].contains(&input.name) {
            return Ok(false);
        }
        input.require(self.driver(input.asm).has_inner_file(), NEEDS_INNER_FILE)?;
        match (input.name, segment, program.owner) {
            (_, Some(segment), _) => {
                let alignment = if segment == Segment::Bss { read_alignment(input)? } else { 0 };
                self.open_segment(program, input.asm, segment, alignment);
            }
            (".hsalayout", ..) => {
                input.require(self.kernels.is_empty(), "belongs ahead of the first kernel")?;
                program.shares_code = true;
            }
            (".sampler", _, Owner::Kernel(_)) => {
                let draft = self.kernels[program.configured_kernel(input)?].get_or_insert_default();
                draft.samplers.extend(input.list(Input::word)?);
            }
            (".sampler", ..) => {
                input.require(program.find(Owner::Inner, SAMPLERS).is_none(), "cannot stand beside .samplerinit")?;
                self.samplers.get_or_insert_default().extend(input.list(Input::word)?);
            }
            (".samplerreloc", _, Owner::Kernel(_)) => return input.refuse("belongs outside the kernels"),
            (".samplerreloc", ..) => self.relocate_sampler(program, input)?,
            (SAMPLERS, ..) => {
                input.require(self.samplers.is_none(), "cannot stand beside .sampler")?;
                program.open(input.asm, Owner::Inner, SAMPLERS, Holds::Data);
            }
            _ => _ = program.open(input.asm, Owner::Inner, NOTES, Holds::Data),
        }
        Ok(true)
    }

    fn relocate_sampler(&mut self, program: &Program, input: &mut Input) -> Result {
        let start = input.operands;
        let value = input.value()?;
        let offset = offset_of(input.asm, value, program.find(Owner::Inner, SEGMENTS[Segment::Rodata as usize]));
        let offset = offset.ok_or_else(|| start.error("expected a number, or an earlier label in .globaldata"))?;
        let index = usize::from(input.next()?.number::<u16>()?);
        self.sampler_offsets.resize(self.sampler_offsets.len().max(index + 1), 0);
        self.sampler_offsets[index] = offset;
        Ok(())
    }

    /// Those that open one of a kernel's sections.
    pub(super) fn part_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        let mut parts = RAW_PARTS.into_iter().chain([CONFIG, ".hsaconfig", CONTROL_DIRECTIVE]);
        let Some(name) = parts.find(|&name| name == input.name) else { return Ok(false) };
        let index = program.kernel(input)?;
        let has_inner_file = self.driver(input.asm).has_inner_file();
        let draft = &mut self.kernels[index];
        if RAW_PARTS.contains(&name) {
            input.require(draft.is_none() || program.is_from_binary, "cannot stand beside a configuration")?;
            input.require(!has_inner_file || [METADATA, SETUP].contains(&name), "is only for drivers before 191205")?;
        } else {
            let is_raw = program.has_any(index, &RAW_PARTS) && !program.is_from_binary;
            input.require(!is_raw, "cannot stand beside .metadata, .isametadata, .setup or .stub")?;
            let is_hsa = name != CONFIG;
            input
                .require(draft.as_ref().is_none_or(|draft| draft.is_hsa == is_hsa), "mixes .config with .hsaconfig")?;
        }
        if name == CONFIG || name == ".hsaconfig" {
            draft.get_or_insert_with(|| Draft::new(name != CONFIG));
            program.open(input.asm, Owner::Kernel(index), CONFIG, Holds::Settings);
        } else {
            program.open(input.asm, Owner::Kernel(index), name, Holds::Data);
        }
        Ok(true)
    }

    pub(super) fn setting(&mut self, program: &Program, input: &mut Input) -> Result<bool> {
        if !config::is_setting(input.name) {
            return Ok(false);
        }
        let draft = self.kernels[program.configured_kernel(input)?].get_or_insert_default();
        draft.directive(input, program.is_from_binary).map(|()| true)
    }
}

/// `align=N`, or else 0.
fn read_alignment(input: &mut Input) -> Result<u64> {
    if !input.operands.eat_word("align") {
        return Ok(0);
    }
    input.operands.expect(b'=')?;
    input.checked(|number| Some(number as u64).filter(|&number| number.count_ones() < 2).ok_or("a power of two".into()))
}
