//! LLVM's objects: HSA code objects v2 to v6, and those for PAL and Mesa.

mod blocks;
mod completion;
mod function_info;
mod inference;
mod kernels;
mod mirror;
mod notes;
mod payloads;
mod predefined;
pub mod print;
mod settings;
mod targeting;

use gcnkit_formats::elf::abi;

use self::blocks::Kernel;
pub(crate) use self::completion::{kernel_name, list_key};
use self::function_info::FunctionInfo;
use self::notes::Notes;
use self::predefined::Counters;
use crate::assembler::{
    Assembler, Binding, Container, Definition, Emitted, Output, Reader, Result, Section, Statement, SymbolId,
};

use crate::syntax::{Operands, SyntaxError, shown};

pub fn container() -> Box<dyn Container> {
    Box::<Hsa>::default()
}

#[derive(Default)]
struct Hsa {
    counters: Counters,
    /// The `.amdhsa_kernel` block that has not ended yet.
    open: Option<Kernel>,
    kernels: Vec<Kernel>,
    /// The latest label, which names the kernel of a header.
    last_label: Option<SymbolId>,
    notes: Notes,
    function_info: FunctionInfo,
    /// Whether a directive has said which version the code object has.
    version_stated: bool,
    /// The same for the release of LLVM.
    llvm_version_stated: bool,
}

impl Container for Hsa {
    fn start(&mut self, asm: &mut Assembler) {
        let text = asm.sections.add(Section::text());
        asm.switch_to(text);
        self.counters = predefined::define(asm);
    }

    fn directive(&mut self, asm: &mut Assembler, statement: &Statement, reader: &mut Reader) -> Result<bool> {
        let operands = &mut Operands::new(statement.operands);
        if self.open.is_some() {
            self.inside_descriptor(asm, statement.name, operands)?;
            return operands.end().map(|()| true);
        }
        match statement.name {
            b".amdgcn_target" => self.target_id(asm, operands)?,
            b".amdhsa_code_object_version" => self.code_object_version(asm, operands)?,
            b".gcnkit_llvm_version" => self.llvm_version(asm, operands)?,
            b".wave32" => targeting::switch(asm, "wavefrontsize32", true)?,
            b".wave64" => targeting::switch(asm, "wavefrontsize64", true)?,
            b".true16" => targeting::switch(asm, "real-true16", true)?,
            b".notrue16" => targeting::switch(asm, "real-true16", false)?,
            b".amdhsa_kernel" => self.open_descriptor(asm, operands)?,
            b".amd_kernel_code_t" => self.header(asm, operands, reader)?,
            b".amdgpu_hsa_kernel" => self.header_symbol(asm, operands)?,
            b".gcnkit_fit_registers" => asm.kernels.fits_registers = true,
            b".gcnkit_fit_above" => self.fit_above(asm, operands)?,
            b".amdgpu_info" => self.function_info.read_block(asm, operands, reader)?,
            b".gcnkit_fit_indirect" => self.parse_fit_indirect(asm, operands)?,
            b".gcnkit_keep" => self.parse_keep(asm, operands)?,
            b".amdgpu_lds" => lds_symbol(asm, operands)?,
            b".amdgpu_metadata" => self.metadata(asm, operands, reader)?,
            b".amd_amdgpu_hsa_metadata" => self.yaml_metadata(asm, operands, reader)?,
            b".amdgpu_pal_metadata" => self.notes.pal_metadata(asm, operands, reader)?,
            b".amd_amdgpu_pal_metadata" => self.notes.pal_registers(asm, operands)?,
            b".hsa_code_object_version" => self.version_note(asm, operands)?,
            b".hsa_code_object_isa" => self.isa_version_note(asm, operands)?,
            b".amd_amdgpu_isa" => self.isa_name_note(asm, operands)?,
            _ => return Ok(false),
        }
        operands.end().map(|()| true)
    }

    fn label(&mut self, asm: &mut Assembler, label: SymbolId) {
        if !asm.symbols.name(label).starts_with(b".L") {
            self.last_label = Some(label);
        }
    }

    fn instructions(&mut self, asm: &mut Assembler, emitted: &Emitted) {
        self.counters.count(asm, emitted.footprint.counts);
    }

    fn end_of_source(&mut self, asm: &mut Assembler) {
        if let Some(open) = self.open.take() {
            asm.error(open.location, "this block has no .end_amdhsa_kernel");
        }
        self.kernels.retain_mut(|kernel| kernel.resolve(asm));
        if let Err(error) =
            self.notes.add_last_notes(asm, &self.kernels).and_then(|()| self.function_info.write_sections(asm))
        {
            asm.error(asm.location(), error.message);
        }
    }

    fn finish(&mut self, asm: &mut Assembler) -> Option<Output> {
        let mut object = asm.elf_object(asm.elf_header());
        let facts = self.write_kernels(asm, &mut object);
        self.notes.finish(asm, &mut object, &facts);
        Some(Output::Object(object))
    }
}

/// `.amdgpu_lds NAME, SIZE[, ALIGNMENT]`
fn lds_symbol(asm: &mut Assembler, operands: &mut Operands) -> Result {
    let name = operands.name()?;
    operands.comma()?;
    let (gpu, at_size) = (asm.target.gpu, *operands);
    let size = asm.constant(operands)? as u64;
    let limit = gpu.lds.per_cu * asm.target.cus_per_workgroup();
    if size > limit.into() {
        return Err(at_size.error(format!("the size must be from 0 to {limit} on {}", gpu.name)));
    }
    let has_alignment = operands.eat(b',');
    let at_alignment = *operands;
    let alignment = if has_alignment { asm.constant(operands)? as u64 } else { 4 };
    if !alignment.is_power_of_two() || alignment >= 1 << 31 {
        return Err(at_alignment.error("the alignment must be a power of two, up to 2^30"));
    }

    let id = asm.symbols.intern(&name);
    let symbol = &mut asm.symbols[id];
    let definition = Definition::Lds { size, alignment };
    if symbol.is_defined() && symbol.definition != definition {
        return Err(SyntaxError::statement(format!("{} is already defined", shown(&name))));
    }
    // As in LLVM, the symbol reaches the symbol table only if something else mentions it.
    symbol.definition = definition;
    symbol.fixed = true;
    symbol.kind = abi::STT_OBJECT;
    symbol.binding.get_or_insert(Binding::Global);
    Ok(())
}

#[cfg(test)]
pub(crate) mod tests;
