//! Reads `.amdhsa_kernel` and `.amd_kernel_code_t` blocks. Their bytes are filled in when the source has ended,
//! because a compiler's settings name symbols that it defines further down.

mod kernel;

use gcnkit_formats::elf::abi;
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Setting};

pub use self::kernel::Kernel;
use self::kernel::Missing;
use super::inference;
use super::mirror::TARGET_KEY;
use super::{Hsa, Result, notes, targeting};
use crate::assembler::{Assembler, BinaryOp, Reader, Specifier, SymbolId};
use crate::instruction::Value;
use crate::syntax::{Operands, SyntaxError, shown};

fn require_bytes(asm: &Assembler) -> Result {
    if asm.sections[asm.section()].holds_bytes() {
        return Ok(());
    }
    Err(SyntaxError::statement("this section holds no data, so kernel settings cannot stand in it"))
}

impl Hsa {
    /// `.amdhsa_kernel NAME`
    pub(super) fn open_descriptor(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let name = operands.name();
        let symbol = asm.symbols.intern(name.as_deref().unwrap_or_default());
        // The block is opened whatever is wrong, so that its lines cause no more errors.
        self.open = Some(Kernel::new(asm, Some(symbol), None));
        name?;
        targeting::require_new_version(asm, ".amdhsa_kernel")?;
        targeting::require_gpu(asm)
    }

    /// `.gcnkit_fit_above SGPRS, VGPRS, AGPRS`, for the kernel whose block came last.
    pub(super) fn fit_above(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let known = &mut self.get_last_kernel()?.settings.known_to_fit;
        for (index, count) in [&mut known.sgprs, &mut known.vgprs, &mut known.agprs].into_iter().enumerate() {
            if index > 0 {
                operands.comma()?;
            }
            let start = *operands;
            *count = asm.constant(operands)?.try_into().map_err(|_| start.error("this is no number of registers"))?;
        }
        Ok(())
    }

    /// `.gcnkit_fit_indirect CHECKSUM`, for the kernel whose block came last.
    pub(super) fn parse_fit_indirect(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        self.get_last_kernel()?.settings.known_checksum = Some(notes::word(asm, operands)?);
        Ok(())
    }

    /// `.gcnkit_keep KEY, VALUE`, for the target or for the kernel whose block came last.
    pub(super) fn parse_keep(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let key = String::from_utf8_lossy(&operands.name()?).into_owned();
        operands.comma()?;
        let value = asm.constant(operands)? as u64;
        if key == TARGET_KEY {
            self.notes.kept_target = Some(value);
        } else {
            self.get_last_kernel()?.kept_values.push((key, value));
        }
        Ok(())
    }

    fn get_last_kernel(&mut self) -> Result<&mut Kernel> {
        self.kernels.last_mut().ok_or(SyntaxError::statement("no kernel's settings come before this"))
    }

    pub(super) fn inside_descriptor(&mut self, asm: &mut Assembler, name: &[u8], operands: &mut Operands) -> Result {
        if let Some(kernel) = self.open.take_if(|_| name == b".end_amdhsa_kernel") {
            return self.close_descriptor(asm, kernel);
        }
        let Some(kernel) = &mut self.open else { return Ok(()) };
        let wanted = name.strip_prefix(b".amdhsa_").unwrap_or_default();
        let named = Setting::find_by_amdhsa_name(wanted);
        let problem = match kernel.find(name.get(1..).unwrap_or_default(), named) {
            Ok(setting) if kernel.location_of(setting.field).is_some() => "is given twice".to_owned(),
            Ok(setting) => return kernel.state(asm, setting, operands),
            Err(_) if name == b".gcnkit_invert" => return kernel.invert(asm, operands),
            Err(_) if name == b".gcnkit_unchecked" => {
                kernel.settings.unchecked = true;
                return Ok(());
            }
            Err(Missing::OnThisGpu) => format!("does not exist on {}", kernel.target.gpu.name),
            Err(Missing::Everywhere) => "is not a kernel setting, and the block has not ended".to_owned(),
        };
        Err(SyntaxError::statement(format!("{} {problem}", shown(name))))
    }

    fn close_descriptor(&mut self, asm: &mut Assembler, mut kernel: Kernel) -> Result {
        let (Some(code), true) = (kernel.symbol, asm.target_given) else { return Ok(()) };
        require_bytes(asm)?;
        kernel.place = asm.position();
        let descriptor = descriptor_symbol(asm, code)?;
        kernel.order_new_symbols(asm);
        let stated_entry = kernel.stated.iter().position(|stated| stated.0.field == Field::EntryOffset);
        let entry = match stated_entry {
            Some(index) => kernel.stated.remove(index).1,
            None => {
                let code = asm.symbol_value(code, Specifier::Rel64);
                let start = asm.symbol_value(descriptor, Specifier::None);
                asm.binary(BinaryOp::Sub, code, start)
            }
        };
        let before = DESCRIPTOR.setting(asm.target.gpu, Field::EntryOffset).map_or(0, |setting| setting.position / 8);
        asm.fill(&[0], before.into())?;
        asm.emit_value(entry, 8)?;
        asm.fill(&[0], DESCRIPTOR.size as u64 - u64::from(before) - 8)?;

        let is_missing = |setting: &&Setting| {
            inference::COUNTS.contains(&setting.field) && kernel.location_of(setting.field).is_none()
        };
        if let Some(missing) = DESCRIPTOR.settings(asm.target.gpu).find(is_missing).filter(|_| asm.options.drop_in) {
            let name = missing.amdhsa_name().unwrap_or_default();
            return Err(SyntaxError::statement(format!("the block lacks .amdhsa_{name}; `gcnkit asm` can infer it")));
        }
        self.kernels.push(kernel);
        Ok(())
    }

    /// `.amd_kernel_code_t`, up to `.end_amd_kernel_code_t`
    pub(super) fn header(&mut self, asm: &mut Assembler, operands: &mut Operands, reader: &mut Reader) -> Result {
        operands.end()?;
        let mut kernel = Kernel::new(asm, None, self.last_label);
        let allowed = if asm.target.format == crate::Format::Hsa {
            self.need_old_version(asm, 2, ".amd_kernel_code_t")
        } else {
            Ok(())
        };
        if let Err(error) = allowed.and_then(|()| targeting::require_gpu(asm)).and_then(|()| require_bytes(asm)) {
            asm.report_in(reader, error);
            reader.text_until(b".end_amd_kernel_code_t");
            return Ok(());
        }
        kernel.target = asm.target;
        while let Some(line) = reader.statement() {
            if *line.text == *b".end_amd_kernel_code_t" {
                self.kernels.push(kernel);
                return asm.fill(&[0], HEADER.size as u64);
            }
            if let Err(error) = kernel.header_line(asm, &line.text) {
                asm.report_in(reader, error);
            }
        }
        asm.error(kernel.location, "this block has no .end_amd_kernel_code_t");
        Ok(())
    }

    /// `.amdgpu_hsa_kernel NAME`
    pub(super) fn header_symbol(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        if asm.target.format == crate::Format::Hsa {
            self.need_old_version(asm, 2, ".amdgpu_hsa_kernel")?;
        }
        let id = asm.symbols.intern(&operands.name()?);
        asm.symbols[id].kind = abi::STT_AMDGPU_HSA_KERNEL;
        self.counters.start_kernel(asm);
        Ok(())
    }
}

/// Defines `NAME.kd` here. It takes the binding and visibility that the kernel has at this point.
fn descriptor_symbol(asm: &mut Assembler, code: SymbolId) -> Result<SymbolId> {
    let name = [asm.symbols.name(code), b".kd"].concat();
    let id = asm.symbols.intern(&name);
    asm.define_label(id)?;
    let kernel = &mut asm.symbols[code];
    let binding = kernel.binding.or((!kernel.is_defined()).then_some(super::Binding::Global));
    let visibility = kernel.visibility;
    // The descriptor reaches the code by a distance, which no other definition may take over.
    if visibility == abi::STV_DEFAULT {
        kernel.visibility = abi::STV_PROTECTED;
    }
    let symbol = &mut asm.symbols[id];
    symbol.binding = binding;
    symbol.visibility = visibility;
    symbol.kind = abi::STT_OBJECT;
    symbol.size = Some(Value::Known(DESCRIPTOR.size as i64));
    Ok(id)
}
