//! The description of a binary as a table for people.

use std::fmt::{self, Write};

use super::{ArgumentInfo, Info, KernelInfo, Occupancy, Resource};

pub fn table(objects: &[Info]) -> String {
    let mut out = String::new();
    for object in objects {
        // Writing to a string cannot fail.
        let _ = write_object(&mut out, object);
    }
    out
}

fn write_object(out: &mut String, Info { bundle, gpu, format, code_object_version, kernels }: &Info) -> fmt::Result {
    let gap = if out.is_empty() { "" } else { "\n" };
    let bundle = bundle.map(|number| format!("bundle {number}: ")).unwrap_or_default();
    let version = code_object_version.map(|version| format!(" v{version}")).unwrap_or_default();
    let plural = if kernels.len() == 1 { "" } else { "s" };
    writeln!(out, "{gap}{bundle}{gpu}, {format}{version}, {} kernel{plural}", kernels.len())?;
    kernels.iter().try_for_each(|kernel| write_kernel(out, kernel))
}

fn write_kernel(out: &mut String, kernel: &KernelInfo) -> fmt::Result {
    writeln!(out, "\n{}", kernel.name.escape_debug())?;
    let total: u64 = kernel.instructions.values().sum();
    writeln!(out, "  code       {} bytes, {total} instructions, wave{}", kernel.code_size, kernel.wave_size)?;
    let mix = kernel.instructions.iter().filter(|(_, count)| **count > 0);
    let mix: Vec<_> = mix.map(|(kind, count)| format!("{count} {}", kind.replace('_', " "))).collect();
    writeln!(out, "  mix        {}", mix.join(", "))?;
    for (file, registers) in [("SGPRs", kernel.sgprs), ("VGPRs", kernel.vgprs), ("AGPRs", kernel.agprs)] {
        if registers.used + registers.allocated > 0 {
            writeln!(out, "  {file}      {} used, {} allocated", registers.used, registers.allocated)?;
        }
    }
    writeln!(out, "  LDS        {} bytes\n  scratch    {} bytes", kernel.lds, kernel.scratch)?;
    write_occupancy(out, &kernel.occupancy)?;
    if !kernel.args.is_empty() {
        writeln!(out, "  arguments  offset   size")?;
    }
    for ArgumentInfo { name, type_name, kind, offset, size } in &kernel.args {
        let [offset, size] = [offset, size].map(|number| number.map_or("-".to_owned(), |number| number.to_string()));
        let words: Vec<_> = [type_name, name].into_iter().flatten().map(String::as_str).collect();
        let kind = kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
        writeln!(out, "{offset:>19}{size:>7}  {}", (words.join(" ") + &kind).trim_start().escape_debug())?;
    }
    Ok(())
}

fn name(resource: Resource) -> &'static str {
    match resource {
        Resource::Vgprs => "VGPRs",
        Resource::Sgprs => "SGPRs",
        Resource::Lds => "LDS",
        Resource::WorkgroupSize => "the workgroup size",
    }
}

fn write_occupancy(out: &mut String, Occupancy { waves, max_waves, limited_by, next_step }: &Occupancy) -> fmt::Result {
    write!(out, "  occupancy  {waves} of {max_waves} waves per SIMD")?;
    for (index, &resource) in limited_by.iter().enumerate() {
        write!(out, "{}{}", if index == 0 { ", limited by " } else { " and " }, name(resource))?;
    }
    for (index, saving) in next_step.iter().enumerate() {
        let lead = if index == 0 { "\n             for more, save" } else { " and" };
        let unit = if saving.resource == Resource::Lds { "bytes of " } else { "" };
        write!(out, "{lead} {} {unit}{} (down to {})", saving.save, name(saving.resource), saving.at_most)?;
    }
    writeln!(out)
}
