//! The layout of the descriptor and the header on each GPU, and which snapshots describe each GPU.

use std::collections::BTreeMap;

use gcnkit_isa::gpus::{GPUS, Gpu};
use gcnkit_isa::kernel::{DESCRIPTOR, HEADER, Layout, Setting};

use crate::assert_snapshots;

/// As `BYTE.BIT`, from the start of the word that holds it, and `+WIDTH`.
fn format_position(setting: &Setting) -> String {
    let Setting { position, width, .. } = *setting;
    if width == 0 { "-".to_owned() } else { format!("{}.{}+{width}", position / 32 * 4, position % 32) }
}

/// `describe` gives a setting's directives in LLVM's dialect, and its default there.
fn format_layout(layout: &Layout, gpu: &'static Gpu, describe: fn(&Setting) -> (Vec<String>, i16)) -> String {
    let mut settings: Vec<_> = layout.settings(gpu).collect();
    settings.sort_by_key(|setting| (setting.width == 0, setting.position));
    let mut text = String::new();
    for setting in settings {
        let (mut columns, default) = describe(setting);
        columns.extend(setting.clrx_directives().map(str::to_owned));
        let numbers = [
            ("default", default),
            ("default_since", setting.default_since.into()),
            ("user_sgprs", setting.user_sgprs.into()),
            ("doubles_from", setting.doubles_from.into()),
        ];
        columns.extend(numbers.iter().filter(|(_, value)| *value != 0).map(|(name, value)| format!("{name}={value}")));
        columns.extend((setting.max.count_ones() != setting.width.into()).then(|| format!("max={:#x}", setting.max)));
        columns.extend(setting.signed.then(|| "signed".to_owned()));
        let line = format!("{:<10} {:<36} {}", format_position(setting), setting.name(), columns.join(" "));
        text += &format!("{}\n", line.trim_end());
    }
    text
}

fn format_descriptor(gpu: &'static Gpu) -> String {
    format_layout(&DESCRIPTOR, gpu, |setting| {
        let directive = setting.amdhsa_name().map(|name| format!(".amdhsa_{name}"));
        (Vec::from_iter(directive), setting.amdhsa_default.into())
    })
}

fn format_header(gpu: &'static Gpu) -> String {
    format_layout(&HEADER, gpu, |setting| (setting.header_keys().map(str::to_owned).collect(), setting.header_default))
}

/// For each GPU, the name of the first that has the same layout, and that layout.
fn list_layouts(format: fn(&'static Gpu) -> String) -> Vec<(&'static str, String)> {
    let layouts: Vec<_> = GPUS.iter().map(format).collect();
    let find_first = |layout| GPUS[layouts.iter().position(|other| other == layout).unwrap()].name;
    layouts.iter().map(|layout| (find_first(layout), layout.clone())).collect()
}

fn assert_layouts(directory: &str, format: fn(&'static Gpu) -> String) {
    assert_snapshots(directory, BTreeMap::from_iter(list_layouts(format)));
}

#[test]
fn descriptor_layouts() {
    assert_layouts("descriptors", format_descriptor);
}

#[test]
fn header_layouts() {
    assert_layouts("headers", format_header);
}

#[test]
fn gpu_index() {
    let format_row = |[name, machine, version, set, descriptor, header]: [&str; 6]| {
        format!("{name:<16} {machine:<8} {version:<8} {set:<16} {descriptor:<16} {header}\n")
    };
    let mut text = format_row(["gpu", "machine", "version", "instructions/", "descriptors/", "headers/"]);
    let (descriptors, headers) = (list_layouts(format_descriptor), list_layouts(format_header));
    for (index, gpu) in GPUS.iter().enumerate() {
        let (major, minor, stepping) = gpu.version;
        let (machine, version) = (format!("{:#x}", gpu.machine), format!("{major}.{minor}.{stepping}"));
        let (descriptor, header) = (descriptors[index].0, headers[index].0);
        text += &format_row([gpu.name, &machine, &version, gpu.instruction_set, descriptor, header]);
    }
    assert_snapshots("", [("gpus", text)]);
}

#[test]
fn gpu_limits() {
    let mut text = String::new();
    for gpu in &GPUS[..] {
        let lines = [
            format!("LLVM {} and later, {} waves, {} user SGPRs", gpu.since_llvm, gpu.waves_per_simd, gpu.user_sgprs),
            format!("{:?}, {:?}", gpu.sgprs, gpu.extra_sgprs),
            format!("{} VGPRs, {} AGPRs", gpu.vgprs, gpu.agprs),
            format!("wave32 {:?}, wave64 {:?}", gpu.wave32_vgprs, gpu.wave64_vgprs),
            format!("{:?}, scratch granule {}", gpu.lds, gpu.scratch_granule),
        ];
        text.extend(lines.map(|line| format!("{}: {line}\n", gpu.name)));
    }
    assert_snapshots("", [("gpu_limits", text)]);
}
