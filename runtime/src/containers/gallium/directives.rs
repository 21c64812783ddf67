//! The directives of a Gallium source.

use gcnkit_formats::gallium::{ARGUMENT_KINDS, Argument, SEMANTICS};
use gcnkit_isa::kernel::Field;

use super::{Config, Draft, Gallium, LLVM_3_9, LLVM_4, List, RODATA, SCRATCH, entry_count, llvm_version};
use crate::assembler::{Definition, Place, Result};
use crate::containers::clrx::{CONFIG, CONTROL_DIRECTIVE, Component, Directive, Holds, Input, Level, Owner, Program};

const NEEDS_LLVM_4: &str = "needs LLVM 4.0 or later; see .llvm_version";

impl Gallium {
    pub(super) fn file_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        let drivers = input.asm.clrx.drivers;
        match input.name {
            ".driver_version" => input.asm.clrx.drivers.driver_version = Some(input.number()?),
            ".llvm_version" => input.asm.clrx.drivers.llvm_version = Some(input.number()?),
            ".get_driver_version" => {
                input.define_symbol(Definition::Constant(drivers.version(Component::Mesa).into()))?
            }
            ".get_llvm_version" => {
                input.define_symbol(Definition::Constant(drivers.version(Component::Llvm).into()))?
            }
            ".globaldata" => _ = program.open(input.asm, Owner::Main, RODATA, Holds::Data),
            ".scratchsym" => {
                let section = program.part(input.asm, Owner::Main, SCRATCH, Holds::Zeros);
                input.define_symbol(Definition::Place(Place { section, offset: 0 }))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn kernel_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        match input.name {
            ".args" => _ = self.begin(List::Arguments, program, input)?,
            ".config" => {
                let draft = self.begin(List::Config, program, input)?;
                input.require(draft.program_info.is_none(), "cannot stand beside .proginfo")?;
                draft.config.get_or_insert_default();
            }
            ".proginfo" => {
                let draft = self.begin(List::ProgramInfo, program, input)?;
                input.require(draft.config.is_none(), "cannot stand beside .config")?;
                draft.program_info.get_or_insert_default();
            }
            ".arg" => {
                let draft = self.within(List::Arguments, program, input)?;
                draft.arguments.push(read_argument(input)?);
            }
            ".entry" => {
                let entries = self.within(List::ProgramInfo, program, input)?.program_info.get_or_insert_default();
                let most = entry_count(llvm_version(input.asm));
                input.require(entries.len() < most, format_args!("is one too many: this LLVM has {most} entries"))?;
                entries.push(input.words()?);
            }
            ".control_directive" => {
                let kernel = Owner::Kernel(program.kernel(input)?);
                input.require(llvm_version(input.asm) >= LLVM_4, NEEDS_LLVM_4)?;
                program.open(input.asm, kernel, CONTROL_DIRECTIVE, Holds::Data);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn setting(&mut self, program: &Program, input: &mut Input) -> Result<bool> {
        let llvm = llvm_version(input.asm);
        if let Some(index) = [".spilledsgprs", ".spilledvgprs"].iter().position(|&name| name == input.name) {
            let config = self.config(program, input)?;
            input.require(llvm >= LLVM_3_9 || index == 1, "needs LLVM 3.9 or later; see .llvm_version")?;
            config.spilled[index] = input.word()?;
            return Ok(true);
        }
        if input.name == ".default_hsa_features" {
            input.require(llvm >= LLVM_4, NEEDS_LLVM_4)?;
            let enabled = [Field::PrivateSegmentBuffer, Field::DispatchPtr, Field::KernargSegmentPtr, Field::Ptr64];
            self.config(program, input)?.hsa.reset_properties(&enabled);
            return Ok(true);
        }

        let unprefixed = input.name.strip_prefix(".hsa_").map(|name| format!(".{name}"));
        let highest = if unprefixed.is_some() { Level::UserSgprs } else { Level::Header };
        let directive = Directive::named(unprefixed.as_deref().unwrap_or(input.name));
        let Some(directive) = directive.filter(|directive| directive.level <= highest) else { return Ok(false) };
        let config = self.config(program, input)?;
        let is_for_header = unprefixed.is_some() || directive.level == Level::Header;
        input.require(llvm >= LLVM_4 || !is_for_header, NEEDS_LLVM_4)?;
        let settings = if is_for_header { &mut config.hsa } else { &mut config.settings };
        settings.read(directive, input, program.is_from_binary).map(|()| true)
    }

    fn begin(&mut self, list: List, program: &Program, input: &Input) -> Result<&mut Draft> {
        input.require(program.is_in(input.asm, CONFIG), "belongs after .kernel, ahead of any other section")?;
        self.list = Some(list);
        Ok(&mut self.kernels[program.kernel(input)?])
    }

    fn within(&mut self, list: List, program: &Program, input: &Input) -> Result<&mut Draft> {
        let opener = [".args", ".config", ".proginfo"][list as usize];
        input.require(
            self.list == Some(list) && program.is_in(input.asm, CONFIG),
            format_args!("belongs after a kernel's {opener}"),
        )?;
        Ok(&mut self.kernels[program.kernel(input)?])
    }

    fn config(&mut self, program: &Program, input: &Input) -> Result<&mut Config> {
        Ok(self.within(List::Config, program, input)?.config.get_or_insert_default())
    }
}

/// `griddim` and `gridoffset` in place of the type stand for a scalar with that meaning.
fn read_argument(input: &mut Input) -> Result<Argument> {
    let position = |names: &[&str], word: &str| names.iter().position(|&name| name == word).map(|index| index as u32);
    let (kind, implied) = input.keyword("an argument's type", |word| {
        let kind = position(&ARGUMENT_KINDS, word.strip_suffix("only").unwrap_or(word)).map(|kind| (kind, None));
        kind.or(position(&SEMANTICS, word).filter(|_| word.starts_with("grid")).map(|semantic| (0, Some(semantic))))
    })?;
    let size = input.next()?.up_to(1 << 31)? as u32;
    let padded = size.next_multiple_of(4);
    let target_size = input.then_optional(Input::number)?.unwrap_or(padded);
    let alignment = input.then_optional(|input| input.power_of_two(1, 1 << 31))?;
    let extension = input.then_optional(|input| input.choice("zext or sext", &["zext", "sext"]))?;
    let has_semantic = implied.is_none() && input.has_more();
    let semantic =
        if has_semantic { input.choice("an argument's meaning", &SEMANTICS)? as u32 } else { implied.unwrap_or(0) };
    let target_alignment = alignment.map_or(padded.next_power_of_two(), |alignment| alignment as u32);
    Ok(Argument { kind, size, target_size, target_alignment, sign_extended: extension == Some(1), semantic })
}
