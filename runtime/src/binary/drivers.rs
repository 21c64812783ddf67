//! The code and kernels of the binaries of Catalyst, AMD's OpenCL 2.0 drivers and Mesa's Clover.

use gcnkit_formats::catalyst::notes::{LastNotes, key};
use gcnkit_formats::driver::argument::Argument;
use gcnkit_formats::hsa::metadata::Value;
use gcnkit_formats::{catalyst, gallium, opencl2};
use gcnkit_isa::gpus::Gpu;
use gcnkit_isa::kernel::{Field, HEADER, RSRC1};

use super::{Allocation, Binary, Code, Error, Kernel};
use crate::{Format, Target};

/// These drivers run waves of 64, and never replay an access.
fn target(gpu: &'static Gpu, format: Format) -> Result<Target, Error> {
    let mut target = Target { format, wave32: false, ..Target::new(gpu)? };
    if target.xnack.is_on_or_any() {
        target.set_feature("xnack", false)?;
    }
    Ok(target)
}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.map(|(key, value)| (key.into(), value)).into())
}

/// What a driver's metadata says of a kernel, under HSA's keys.
fn described(arguments: &[Argument], workgroup_size: Option<[u32; 3]>) -> Value {
    let text = |bytes| Value::from(String::from_utf8_lossy(bytes));
    let arguments = arguments.iter().map(|it| map([(".name", text(&it.name)), (".type_name", text(&it.type_name))]));
    map([(".args", arguments.collect()), (".reqd_workgroup_size", workgroup_size.into_iter().flatten().collect())])
}

/// Each kernel has a section of its own.
pub(super) fn catalyst(bytes: &[u8]) -> Result<Binary, Error> {
    let file = catalyst::Binary::read(bytes)?;
    let target = target(file.device.gpu(), Format::Amd)?;
    let mut binary = Binary::new(target, Vec::new(), Vec::new());
    for listed in file.kernels {
        let config = catalyst::Config::of(&listed, file.driver).ok();
        let catalyst::Kernel { name, program, .. } = listed;
        let mut kernel = Kernel::at(&name, target, binary.sections.len(), 0);
        let notes = program.last_notes();
        kernel.allocation = Allocation::of_catalyst(&target, &notes);
        kernel.lds = notes.program_info(key::LDS).unwrap_or(0).into();
        kernel.scratch = 4 * u64::from(notes.program_info(key::SCRATCH_WORDS).unwrap_or(0));
        kernel.metadata = config.map(|config| described(&config.arguments, config.workgroup_size));
        binary.kernels.push(kernel);
        binary.sections.push(Code::text(program.code));
    }
    Ok(binary)
}

/// Several GPUs can share a number in the file, so a given one is believed.
pub(super) fn opencl2(bytes: &[u8], given: Option<Target>) -> Result<Binary, Error> {
    let file = opencl2::Binary::read(bytes, None)?;
    let target = target(given.map_or(file.device.gpu(), |given| given.gpu), Format::AmdCl2)?;
    let kernels = file.kernels.iter().map(|kernel| {
        let start = if kernel.stub.is_empty() { kernel.setup.start } else { kernel.stub.start };
        let config = opencl2::Config::read(&kernel.metadata, file.is_64).ok();
        let metadata = config.map(|config| described(&config.arguments, config.workgroup_size));
        let found = Kernel { code: kernel.code.clone(), metadata, ..Kernel::at(&kernel.name, target, 0, start) };
        match file.text.get(kernel.setup.clone()).and_then(|setup| setup.get(..HEADER.size)) {
            Some(header) => found.with_settings(&HEADER, header),
            None => found,
        }
    });
    let kernels = kernels.collect();
    Ok(Binary::new(target, vec![Code::text(file.text)], kernels))
}

pub(super) fn gallium(bytes: &[u8], given: Option<Target>) -> Result<Binary, Error> {
    let file = gallium::Binary::read(bytes)?;
    let given = given.ok_or_else(|| Error::UnknownGpu("a Gallium binary does not say what it is for".to_owned()))?;
    let target = target(given.gpu, Format::Gallium)?;
    let kernels = file.kernels.iter().map(|kernel| gallium_kernel(kernel, &file.code, target)).collect();
    Ok(Binary::new(target, vec![Code::text(file.code)], kernels))
}

/// From LLVM 4 on, a kernel starts with a header. Nothing else in the file says so.
fn starts_with_header(kernel: &gallium::Kernel, code: &[u8], target: &Target) -> bool {
    let get = |field| HEADER.get(target.gpu, code.get(kernel.offset as usize..).unwrap_or_default(), field);
    get(Field::VersionMajor) == 1 && get(Field::EntryOffset) == HEADER.size as u64
}

fn gallium_kernel(kernel: &gallium::Kernel, code: &[u8], target: Target) -> Kernel {
    let arguments = kernel.arguments.iter().map(|argument| {
        let kind = gallium::ARGUMENT_KINDS.get(argument.kind as usize).copied().unwrap_or("unknown");
        map([(".size", argument.size.into()), (".value_kind", kind.into())])
    });
    let metadata = Some(map([(".args", arguments.collect())]));
    let found = Kernel { metadata, ..Kernel::at(&kernel.name, target, 0, kernel.offset as usize) };
    if starts_with_header(kernel, code, &target) {
        return found.with_header(code);
    }
    let [[_, rsrc1], [_, rsrc2], ..] = kernel.program_info[..] else { return found };
    let lds = super::shaders::lds(&target, rsrc2);
    Kernel { lds, ..found.with_settings(&RSRC1, &rsrc1.to_le_bytes()) }
}

impl Allocation {
    fn of_catalyst(target: &Target, notes: &LastNotes) -> Self {
        let target = &Target { wave32: false, ..*target };
        match (notes.program_info(key::VGPRS), notes.program_info(key::SGPRS)) {
            (Some(vgprs), Some(sgprs)) => {
                Self::rounded(target, vgprs, sgprs.saturating_add(target.gpu.extra_sgprs.vcc))
            }
            _ => Self::everything(target),
        }
    }
}
