//! Lists a Gallium binary as clrxdisasm does, or as a source that gives the same bytes.

use foldhash::HashMap;
use gcnkit_formats::gallium::{ARGUMENT_KINDS, Argument, Binary, Kernel, SEMANTICS};
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::kernel::{Field, HEADER};

use super::{Config, LLVM_3_9, LLVM_4, MESA_17, PLACEHOLDER, entry_count};
use crate::Target;
use crate::containers::clrx::{
    Code, Depth, Error, HEADER_SIZE, Header, Listing, RSRC_ORDER, Region, Settings, checksum, order, usage,
};

const SCRATCH_SYMBOL: &str = ".scratchaddr";

fn header<'a>(binary: &'a Binary, kernel: &Kernel) -> Option<&'a Header> {
    binary.code.get(kernel.offset as usize..)?.first_chunk()
}

fn records_spills(binary: &Binary) -> bool {
    binary.kernels.iter().any(|kernel| kernel.program_info.len() == entry_count(LLVM_3_9))
}

pub fn list(out: &mut Listing, binary: &Binary, device: &'static ClrxDevice) -> Result<(), Error> {
    let has_headers = out.contents.llvm_version >= Some(LLVM_4);
    out.contents.metadata |= out.contents.config;
    out.preamble(".gallium", device, Some(binary.is_64));
    if out.contents.data {
        out.section(".rodata", None, binary.rodata.as_deref().unwrap_or_default());
    }
    let llvm = if has_headers { Some(LLVM_4) } else { records_spills(binary).then_some(LLVM_3_9) };
    list_versions(out, binary, binary.is_mesa17.then_some(MESA_17), llvm);
    for kernel in &binary.kernels {
        out.kernel(&kernel.name);
        if out.contents.metadata {
            list_arguments(out, kernel);
        }
        if out.contents.config {
            list_config(out, &Config::of_program_info(kernel, |rsrc| Settings::listed(device, rsrc)), binary);
            if let Some(header) = header(binary, kernel).filter(|_| has_headers) {
                out.header(device, header, "hsa_");
            }
        } else if out.contents.metadata {
            list_program_info(out, kernel);
        }
    }
    let target = out.target(device, out.contents.wave32)?;
    list_code(out, Code::new(&binary.code, 0), binary, &target, has_headers);
    Ok(())
}

pub fn source(out: &mut Listing, binary: &Binary, device: &'static ClrxDevice) -> Result<(), Error> {
    let is_header = |header: &Header| HEADER.get(device.gpu(), header, Field::EntryOffset) == HEADER_SIZE as u64;
    let has_headers =
        records_spills(binary) && binary.kernels.iter().all(|kernel| header(binary, kernel).is_some_and(is_header));
    let target = out.target(device, out.contents.wave32)?;
    out.preamble(".gallium", device, Some(binary.is_64));
    out.origin(&[&binary.extras], || checksum(&binary.code));
    let llvm = if has_headers { LLVM_4 } else { LLVM_3_9 - 100 * u32::from(!records_spills(binary)) };
    list_versions(out, binary, Some(if binary.is_mesa17 { MESA_17 } else { 130_000 }), Some(llvm));
    out.placeholder(&binary.code, binary.scratch_relocations.first().map(|&(offset, _)| offset), PLACEHOLDER);

    let mut starts: Vec<_> = binary.kernels.iter().map(|kernel| kernel.offset as usize).collect();
    starts.sort_unstable();
    for kernel in &binary.kernels {
        let start = kernel.offset as usize;
        let header = header(binary, kernel).filter(|_| has_headers);
        let end = starts.get(starts.partition_point(|&other| other <= start)).copied().unwrap_or(binary.code.len());
        let usage =
            usage(&target, binary.code.get(start + header.map_or(0, |header| header.len())..end).unwrap_or_default());
        out.kernel(&kernel.name);
        out.registers_written(&kernel.name, &usage);
        list_arguments(out, kernel);
        match Config::reproducing(kernel, header, device, &usage).filter(|_| out.contents.config) {
            Some(config) => {
                list_config(out, &config, binary);
                out.settings(&config.hsa, "hsa_", order!(".floatmode .pgmrsrc1 .pgmrsrc2"));
                if let Some(header) = header {
                    out.completion(&config.hsa, header);
                }
            }
            None => list_program_info(out, kernel),
        }
    }

    let mut code = Code::new(&binary.code, 0);
    code.trailing_data = binary.rodata.as_deref().unwrap_or_default();
    let spellings = label_symbols(&mut code, binary);
    list_code(out, code, binary, &target, has_headers);
    if let Some(rodata) = &binary.rodata {
        out.line(Depth::File, ".rodata");
        out.bytes(Depth::Kernel, rodata);
    }
    if out.excerpt.is_some() {
        return Ok(());
    }
    out.line(Depth::File, ".section .comment");
    out.ascii(Depth::Kernel, &binary.comment);
    out.extra_sections(&binary.extras);
    out.outline(binary.extras.outline.as_ref(), |index| spellings.get(&index).cloned());
    Ok(())
}

/// Gives labels to the file's other symbols in the code, so that they follow an edit.
/// Returns the expressions for their values and sizes, by index.
fn label_symbols(code: &mut Code, binary: &Binary) -> HashMap<usize, [String; 2]> {
    let Some(outline) = &binary.extras.outline else { return HashMap::default() };
    let text = outline.sections.iter().position(|section| section.name == b".text").map(|position| position + 1);
    let offsets: HashMap<_, _> = binary.kernels.iter().map(|kernel| (&kernel.name, u64::from(kernel.offset))).collect();
    let in_code = outline.symbols.iter().enumerate().filter(|(_, symbol)| Some(symbol.section.into()) == text);
    let spellings = in_code.filter_map(|(index, symbol)| {
        let start = symbol.value.or(offsets.get(&symbol.name).copied())?;
        let end = start.checked_add(symbol.size.unwrap_or(0)).filter(|&end| end <= binary.code.len() as u64)?;
        let mut label = |offset: u64, role: &str| {
            let name = format!(".L{role}{index}");
            code.name(offset as usize, name.as_bytes());
            name
        };
        let first = (symbol.value.is_some() || end != start).then(|| label(start, "symbol"))?;
        let size = if end == start { "0".to_owned() } else { format!("{} - {first}", label(end, "end")) };
        Some((index, [first, size]))
    });
    spellings.collect()
}

fn list_versions(out: &mut Listing, binary: &Binary, mesa: Option<u32>, llvm: Option<u32>) {
    if let Some(version) = mesa {
        out.global(".driver_version", version);
    }
    if let Some(version) = llvm {
        out.global(".llvm_version", version);
    }
    if !binary.scratch_relocations.is_empty() {
        out.global(".scratchsym", SCRATCH_SYMBOL);
    }
}

fn list_arguments(out: &mut Listing, kernel: &Kernel) {
    let name = |out: &mut Listing, names: &[&str], code: u32| match names.get(code as usize) {
        Some(name) => _ = out.word(name),
        None => _ = out.number(code),
    };
    out.line(Depth::Kernel, ".args");
    for &Argument { kind, size, target_size, target_alignment, sign_extended, semantic } in &kernel.arguments {
        name(out.begin(Depth::Part, ".arg"), &ARGUMENT_KINDS, kind);
        out.comma().number(size).comma().number(target_size).comma().number(target_alignment);
        name(out.comma().word(if sign_extended { "sext" } else { "zext" }).comma(), &SEMANTICS, semantic);
        out.end_line();
    }
}

fn list_program_info(out: &mut Listing, kernel: &Kernel) {
    out.line(Depth::Kernel, ".proginfo");
    for [register, value] in &kernel.program_info {
        out.setting(".entry", format_args!("{register:#010x}, {value:#010x}"));
    }
}

fn list_config(out: &mut Listing, config: &Config, binary: &Binary) {
    out.line(Depth::Kernel, ".config");
    out.settings(&config.settings, "", RSRC_ORDER.directives());
    if binary.kernels.first().is_some_and(|kernel| kernel.program_info.len() == entry_count(LLVM_3_9)) {
        out.setting(".spilledsgprs", config.spilled[0] as i32);
        out.setting(".spilledvgprs", config.spilled[1] as i32);
    }
}

fn list_code(out: &mut Listing, mut code: Code, binary: &Binary, target: &Target, has_headers: bool) {
    for &(offset, half) in &binary.scratch_relocations {
        code.relocate(offset as usize, SCRATCH_SYMBOL, 0, half);
    }
    let region = |kernel| {
        let Kernel { name, offset, .. }: &Kernel = kernel;
        Region { name, offset: *offset as usize, target: Some(*target) }
    };
    if !binary.code.is_empty() {
        code.list_regions(out, target, binary.kernels.iter().map(region).collect(), has_headers);
    }
}
