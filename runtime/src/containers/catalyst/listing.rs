//! Lists a Catalyst binary as clrxdisasm does, or as a source that gives the same bytes.

use gcnkit_formats::catalyst::notes::key;
use gcnkit_formats::catalyst::{Binary, Config, Encoding, Kernel, USUAL_DATA};

use super::{DATA, Draft, GLOBAL_DATA, HEADER, IL_PARTS, METADATA, SYMBOLS, notes};
use crate::Target;
use crate::containers::clrx::{Code, Depth, Error, Listing, Usage, checksum, quoted, usage};

pub fn list(out: &mut Listing, binary: &Binary) -> Result<(), Error> {
    let target = out.target(binary.device, out.contents.wave32)?;
    out.preamble(".amd", binary.device, Some(binary.is_64));
    list_file(out, binary);
    let mut sections = 0..;
    for kernel in &binary.kernels {
        out.kernel(&kernel.name);
        if out.contents.config {
            let config = Config::of(kernel, binary.driver)?;
            let default_uav = listed_default_uav(&config, kernel, binary);
            Draft::stating(config, binary.device).listed(default_uav).print(out);
        } else {
            list_raw_parts(out, kernel, Some(kernel.program.data.as_deref().unwrap_or(&USUAL_DATA)));
        }
        list_code(out, kernel, &target, &mut sections);
    }
    Ok(())
}

/// clrxdisasm gives 0 for a default UAV that is in use.
fn listed_default_uav(config: &Config, kernel: &Kernel, binary: &Binary) -> u32 {
    let id = config.default_uav.number().map_or(0, |id| if binary.driver.has_constants_in_uavs() { id } else { 9 });
    let mask = kernel.program.last_notes().program_info(key::FIRST_UAVS).unwrap_or(0);
    if mask.wrapping_shr(id) & 1 == 0 { id } else { 0 }
}

pub fn source(out: &mut Listing, binary: &Binary) -> Result<(), Error> {
    let target = out.target(binary.device, out.contents.wave32)?;
    out.preamble(".amd", binary.device, Some(binary.is_64));
    out.origin(&[&binary.extras], || checksum(binary.kernels.iter().flat_map(|kernel| &kernel.program.code)));
    list_file(out, binary);
    let mut sections = 0..;
    for (id, kernel) in (1024..).zip(&binary.kernels) {
        out.kernel(&kernel.name);
        out.registers_written(&kernel.name, &usage(&target, &kernel.program.code));
        match reproducing(kernel, binary, id).filter(|_| out.contents.config) {
            Some(draft) => {
                draft.print(out);
                list_data(out, DATA, kernel.program.data.as_deref());
            }
            None => list_raw_parts(out, kernel, kernel.program.data.as_deref()),
        }
        list_code(out, kernel, &target, &mut sections);
    }
    if out.excerpt.is_some() {
        return Ok(());
    }

    let has_opaque_parts = |kernel: &&Kernel| {
        kernel.il.is_some() || !kernel.program.symbols.is_empty() || !kernel.extras.sections.is_empty()
    };
    binary.kernels.iter().filter(has_opaque_parts).for_each(|kernel| list_opaque_parts(out, kernel));
    out.line(Depth::File, "\n.main");
    out.extra_sections(&binary.extras);
    out.outline(binary.extras.outline.as_ref(), |_| None);
    Ok(())
}

/// A configuration that gives the kernel's header, metadata and notes, if there is one.
fn reproducing(kernel: &Kernel, binary: &Binary, id: u32) -> Option<Draft> {
    let draft = Draft::stating(Config::of(kernel, binary.driver).ok()?, binary.device);
    let mut again = Kernel { name: kernel.name.clone(), ..Kernel::default() };
    draft.finish(binary.device, &Usage::default(), 0).describe(&mut again, binary, id).ok()?;
    let is_same = again.header == kernel.header && again.metadata == kernel.metadata;
    (is_same && again.program.notes == kernel.program.notes).then_some(draft)
}

fn list_file(out: &mut Listing, binary: &Binary) {
    if out.contents.metadata {
        out.global(".compile_options", quoted(&binary.compile_options));
        out.global(".driver_info", quoted(&binary.driver_info));
    }
    if out.contents.data {
        out.section(GLOBAL_DATA, None, &binary.global_data);
    }
}

fn list_raw_parts(out: &mut Listing, kernel: &Kernel, data: Option<&[u8]>) {
    if out.contents.metadata {
        out.part(HEADER, &kernel.header);
        out.line(Depth::Kernel, METADATA);
        out.ascii(Depth::Part, &kernel.metadata);
    }
    list_data(out, DATA, data.filter(|data| out.is_exact || out.contents.data && !data.is_empty()));
    if out.contents.cal_notes {
        kernel.program.notes().for_each(|(kind, data)| notes::list(out, kind, data));
    }
}

/// Empty data differs from none, which stands for the usual.
fn list_data(out: &mut Listing, directive: &str, data: Option<&[u8]>) {
    if let Some(data) = data {
        out.line(Depth::Kernel, directive);
        out.bytes(Depth::Part, data);
    }
}

fn list_code(out: &mut Listing, kernel: &Kernel, target: &Target, sections: &mut impl Iterator<Item = usize>) {
    if !kernel.program.code.is_empty() {
        out.line(Depth::Kernel, ".text");
        Code::new(&kernel.program.code, sections.next().unwrap_or(0)).list(out, target);
    }
}

fn list_opaque_parts(out: &mut Listing, kernel: &Kernel) {
    out.kernel(&kernel.name);
    out.part(SYMBOLS[0], &kernel.program.symbols);
    out.part(SYMBOLS[1], &kernel.program.strings);
    if let Some(il) = &kernel.il {
        let Encoding { notes, code, data, symbols, strings } = &il.encoding;
        out.directive(
            Depth::Kernel,
            ".il",
            format_args!("{:#x}, {}    # an edit does not reach this form", il.machine, il.kind),
        );
        for (name, bytes) in
            IL_PARTS.into_iter().zip([Some(notes), Some(code), data.as_ref(), Some(symbols), Some(strings)])
        {
            list_data(out, name, bytes.map(Vec::as_slice));
        }
    }
    out.extra_sections(&kernel.extras);
}
