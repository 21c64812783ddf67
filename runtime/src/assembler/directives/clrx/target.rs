//! The directives that choose the GPU and the kind of output, and those that ask about them.

use gcnkit_isa::gpus::{CLRX_ARCHITECTURES, CLRX_DEVICES, Capability, ClrxArchitecture, ClrxDevice, Gpu};

use crate::Format;
use crate::assembler::{Assembler, Result};
use crate::syntax::{Operands, SyntaxError, shown};

/// In the order of the numbers that `.get_format` gives.
const FORMATS: [(Format, &[&str]); 5] = [
    (Format::Amd, &["amd", "catalyst"]),
    (Format::Gallium, &["gallium"]),
    (Format::Raw, &["raw", "rawcode"]),
    (Format::AmdCl2, &["amdcl2"]),
    (Format::Rocm, &["rocm"]),
];

/// One of CLRX's formats, by its name in any letter case.
pub fn format_named(name: &str) -> Option<Format> {
    FORMATS.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name))).map(|row| row.0)
}

fn named<T>(operands: &mut Operands, what: &str, find: impl Fn(&str) -> Option<T>) -> Result<T> {
    let start = *operands;
    let name = operands.token();
    str::from_utf8(name).ok().and_then(find).ok_or_else(|| start.error(format!("unknown {what} {}", shown(name))))
}

/// A GPU by CLRX's name for it, or by LLVM's.
fn gpu(operands: &mut Operands) -> Result<(&'static Gpu, Option<&'static ClrxDevice>)> {
    named(operands, "GPU", |name| match ClrxDevice::named(name) {
        Some(device) => Some((device.gpu(), Some(device))),
        None => Gpu::named(&name.to_ascii_lowercase()).map(|gpu| (gpu, None)),
    })
}

pub(in crate::assembler) fn is_gpu(asm: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    Ok(match (gpu(operands)?, asm.clrx.device) {
        ((_, Some(asked)), Some(device)) => asked.name == device.name,
        ((asked, _), _) => asked.name == asm.target.gpu.name,
    })
}

/// A minor revision, such as GCN1.4.1, also counts as the architecture that it revises.
pub(in crate::assembler) fn is_architecture(asm: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    let asked = named(operands, "architecture", ClrxArchitecture::named)?;
    Ok(asm.clrx_device().is_some_and(|device| device.architecture().name.starts_with(asked.name)))
}

pub(in crate::assembler) fn is_format(asm: &mut Assembler, operands: &mut Operands) -> Result<bool> {
    Ok(named(operands, "format", format_named)? == asm.target.format)
}

fn number(position: Option<usize>, what: &str) -> Result<i64> {
    position
        .map(|number| number as i64)
        .ok_or_else(|| SyntaxError::statement(format!("CLRX has no number for this {what}")))
}

impl Assembler<'_> {
    fn before_output(&self, what: &str) -> Result {
        if self.started {
            return Err(SyntaxError::statement(format!(
                "the {what} must be chosen before the first label, section or data"
            )));
        }
        Ok(())
    }

    pub(super) fn choose_format(&mut self, format: Format, amd3: bool) -> Result {
        self.before_output("format")?;
        self.target.format = format;
        self.clrx.amd3 = amd3;
        Ok(())
    }

    pub(super) fn format_directive(&mut self, operands: &mut Operands) -> Result {
        self.choose_format(named(operands, "format", format_named)?, false)
    }

    pub(super) fn choose_bitness(&mut self, is_64bit: bool) -> Result {
        self.before_output("address size")?;
        match self.target.format {
            Format::Raw => self.warning(self.at, "raw code has no address size"),
            _ => self.clrx.is_64bit = is_64bit,
        }
        Ok(())
    }

    pub(super) fn choose_gpu(&mut self, operands: &mut Operands) -> Result {
        let (gpu, device) = gpu(operands)?;
        self.set_device(gpu, device)
    }

    pub(super) fn choose_architecture(&mut self, operands: &mut Operands) -> Result {
        let device = named(operands, "architecture", ClrxArchitecture::named)?.first_device();
        self.set_device(device.gpu(), Some(device))
    }

    fn set_device(&mut self, gpu: &'static Gpu, device: Option<&'static ClrxDevice>) -> Result {
        if self.emitted > 0 && gpu.instruction_set != self.target.gpu.instruction_set {
            return Err(SyntaxError::statement("the GPU must be chosen before any code or data"));
        }
        self.target.set_gpu(gpu).map_err(|error| SyntaxError::statement(error.to_string()))?;
        self.clrx.device = device;
        self.choose_wave32(self.clrx.wave32);
        Ok(())
    }

    /// The wish is kept for a GPU that is chosen later, and has no effect on one that has a single wave size.
    pub fn choose_wave32(&mut self, wave32: bool) {
        let gpu = self.target.gpu;
        self.clrx.wave32 = wave32;
        self.target.wave32 = gpu.has(Capability::Wave32) && (wave32 || !gpu.has(Capability::Wave64));
    }

    pub(super) fn wave_directive(&mut self, wave32: bool) -> Result {
        self.choose_wave32(wave32);
        self.with_container(|container, asm| container.wave_size_changed(asm));
        Ok(())
    }

    /// The device that was chosen, or else CLRX's name for the target's GPU if it has one.
    pub fn clrx_device(&self) -> Option<&'static ClrxDevice> {
        self.clrx.device.or_else(|| ClrxDevice::of(self.target.gpu))
    }

    pub(super) fn device_number(&self) -> Result<i64> {
        let own = self.clrx_device().map(|device| device.name);
        number(CLRX_DEVICES.iter().position(|known| Some(known.name) == own), "GPU")
    }

    pub(super) fn architecture_number(&self) -> Result<i64> {
        let own = self.clrx_device().map(|device| device.architecture().name);
        number(CLRX_ARCHITECTURES.iter().position(|known| Some(known.name) == own), "architecture")
    }

    pub(super) fn format_number(&self) -> Result<i64> {
        number(FORMATS.iter().position(|row| row.0 == self.target.format), "format")
    }
}
