//! Descriptors, headers and notes as source that assembles to the same bytes.

use std::io::Write;

use gcnkit_analysis::KernelUsage;
use gcnkit_formats::hsa::metadata::schema::{self, Type};
use gcnkit_formats::hsa::metadata::{self, Flavour, Reading, Value};
use gcnkit_formats::hsa::{IsaVersion, Note, NoteKind};
use gcnkit_isa::gpus::{Capability, Gpu};
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Layout, Setting};

use super::inference::{fit_descriptor, fit_header, get_total_counts, select_growth};
use super::settings::{ACCUM_GRANULE, OWN_PREFIX, Settings};
use super::{mirror, payloads};
use crate::assembler::Authorship;
use crate::instruction::RegisterCounts;
use crate::{ElfIdentity, Format, Target, TargetError};

/// Appends one line. Writing to a vector cannot fail.
macro_rules! line {
    ($out:expr, $($format:tt)*) => {{
        let _ = writeln!($out, $($format)*);
    }};
}

/// Much quicker than `line!`, for the many lines of a descriptor or a header.
fn put_setting(start: [&str; 3], value: impl itoa::Integer, out: &mut Vec<u8>) {
    for part in start.into_iter().chain([itoa::Buffer::new().format(value), "\n"]) {
        out.extend(part.as_bytes());
    }
}

/// The target of a code object. The oldest ones name their GPU only in a note.
pub fn target(identity: ElfIdentity, notes: &[Note]) -> Result<Target, TargetError> {
    let named = |note: &Note| match note.kind()? {
        NoteKind::IsaVersion => Gpu::with_version(IsaVersion::read(note.data)?.version()?),
        NoteKind::IsaName => Some(Target::parse(str::from_utf8(note.data).ok()?).ok()?.gpu),
        _ => None,
    };
    Target::from_elf(identity, notes.iter().find_map(named))
}

/// The leading directives that state the target.
pub fn preamble(target: &Target, out: &mut Vec<u8>) {
    if target.format == Format::Hsa {
        line!(out, ".amdhsa_code_object_version {}", target.code_object_version);
    }
    line!(out, ".amdgcn_target \"{}\"", target.full_id());
    if target.llvm_version != target.gpu.since_llvm {
        line!(out, ".gcnkit_llvm_version {}", target.llvm_version);
    }
    if target.gpu.has(Capability::Wave32) {
        line!(out, ".wave{}", target.wave_size());
    }
    if target.gpu.has(Capability::True16) {
        line!(out, ".{}true16", if target.true16 { "" } else { "no" });
    }
}

pub(crate) fn wave32(layout: &Layout, target: &Target, bytes: &[u8]) -> bool {
    layout.get(target.gpu, bytes, Field::Wave32) != 0 || !target.gpu.has(Capability::Wave64)
}

pub fn wave32_of_descriptor(target: &Target, descriptor: &[u8]) -> bool {
    wave32(&DESCRIPTOR, target, descriptor)
}

pub fn wave32_of_header(target: &Target, header: &[u8]) -> bool {
    wave32(&HEADER, target, header)
}

/// An `.amdhsa_kernel` block for the kernel whose name is spelled `name`. The entry offset is left to the assembler.
pub fn descriptor(target: &Target, name: &[u8], bytes: &[u8; 64], out: &mut Vec<u8>) {
    let mut bytes = *bytes;
    DESCRIPTOR.set(target.gpu, &mut bytes, Field::EntryOffset, 0);
    let mut settings = descriptor_settings(target, &bytes);
    settings.unchecked = settings.descriptor(target).is_err();
    add_the_rest(&mut settings, &DESCRIPTOR, target, &bytes, |settings| {
        settings.descriptor(target).unwrap_or_default()
    });

    out.extend([b".amdhsa_kernel ", name, b"\n"].concat());
    for &(setting, value) in &settings.values {
        match setting.amdhsa_name() {
            Some(name) => put_setting(["    .amdhsa_", name, " "], value, out),
            None => line!(out, "    .{OWN_PREFIX}{} {value}", setting.name()),
        }
    }
    for (offset, bits) in settings.inverted {
        line!(out, "    .{OWN_PREFIX}invert {offset}, {bits:#x}");
    }
    if settings.unchecked {
        line!(out, "    .{OWN_PREFIX}unchecked");
    }
    line!(out, ".end_amdhsa_kernel");
}

/// The settings that LLVM can state, with the highest register counts that give the same numbers of blocks.
fn descriptor_settings(target: &Target, bytes: &[u8]) -> Settings {
    let gpu = target.gpu;
    let registers = |field, granule| (DESCRIPTOR.get(gpu, bytes, field) + 1) * u64::from(granule);
    let vgpr_granule = gpu.vgpr_file(DESCRIPTOR.get(gpu, bytes, Field::Wave32) != 0).encoding_granule;
    let plain = Settings::default();
    let sgprs = if gpu.has(Capability::AllSgprsAllocated) {
        u64::MAX
    } else {
        registers(Field::SgprBlocks, gpu.sgprs.encoding_granule) - plain.extra_sgprs(target)
    };
    let value = |setting: &Setting| match setting.field {
        Field::NextFreeVgpr => Some(registers(Field::VgprBlocks, vgpr_granule)),
        Field::NextFreeSgpr => Some(sgprs.min(plain.sgpr_limit(target))),
        Field::AccumOffset => Some(registers(Field::AccumOffset, ACCUM_GRANULE as u32)),
        _ => (setting.width > 0).then(|| setting.get(bytes)),
    };
    let named = DESCRIPTOR.settings(gpu).filter(|setting| setting.amdhsa_name().is_some());
    Settings { values: named.filter_map(|setting| Some((setting, value(setting)?))).collect(), ..plain }
}

/// Adds what it takes for `encode` to give `wanted`: first settings that LLVM lacks, and then bare bits.
fn add_the_rest(
    settings: &mut Settings,
    layout: &Layout,
    target: &Target,
    wanted: &[u8],
    encode: impl Fn(&Settings) -> Vec<u8>,
) {
    let so_far = encode(settings);
    if so_far == wanted {
        return;
    }
    let differing = layout.settings(target.gpu).filter(|it| !it.whole && it.get(&so_far) != it.get(wanted));
    settings.values.extend(differing.map(|setting| (setting, setting.number(wanted) as u64)));
    settings.unchecked |= encode(settings).is_empty();
    let so_far = encode(settings);
    for (index, (&have, &want)) in so_far.as_chunks().0.iter().zip(wanted.as_chunks().0).enumerate() {
        if have != want {
            settings.inverted.push((4 * index, u32::from_le_bytes(have) ^ u32::from_le_bytes(want)));
        }
    }
}

/// The lines after a descriptor or header that keep `.gcnkit_fit_registers` from changing it while the code has this usage.
pub fn write_known_usage(target: &Target, bytes: &[u8], usage: &KernelUsage, out: &mut Vec<u8>) {
    let (mut settings, fit): (_, fn(&mut _, &_, &_) -> _) = match bytes.try_into() {
        Ok(header) => (header_settings(target, header), fit_header),
        Err(_) => (descriptor_settings(target, bytes), fit_descriptor),
    };
    if fit(&mut settings.clone(), target, &usage.reachable) {
        settings.known_to_fit = get_total_counts(&usage.reachable, target);
        let RegisterCounts { sgprs, vgprs, agprs } = settings.known_to_fit;
        line!(out, ".gcnkit_fit_above {sgprs}, {vgprs}, {agprs}");
    }
    let growth = select_growth(&settings, target, usage, Authorship::Format2);
    if fit(&mut settings, target, &growth) {
        line!(out, ".gcnkit_fit_indirect {}", usage.possible_checksum);
    }
}

/// The lines after a descriptor or header that keep the values in which an item of the metadata disagrees with it.
pub fn write_kept_values(target: &Target, (layout, bytes): (&Layout, &[u8]), item: &Value, out: &mut Vec<u8>) {
    for mirrored in mirror::list_mirrored(target, layout, bytes).iter().filter(|it| it.find_mismatch(item).is_some()) {
        line!(out, ".gcnkit_keep {}, {}", mirrored.key, mirrored.value);
    }
}

/// The same for the target of a whole document.
pub fn write_kept_target(target: &Target, document: &Value, out: &mut Vec<u8>) {
    if mirror::has_other_target(document, target) {
        line!(out, ".gcnkit_keep {}, {:#x}", mirror::TARGET_KEY, target.elf_identity().flags);
    }
}

fn header_settings(target: &Target, bytes: &[u8; 256]) -> Settings {
    let keyed = HEADER.settings(target.gpu).filter(|it| it.has_header_key() && it.field != Field::ResourceRegisters);
    let mut values: Vec<_> = keyed.map(|setting| (setting, setting.number(bytes) as u64)).collect();
    values.sort_by_key(|value| value.0.position);
    let mut settings = Settings { values, ..Settings::default() };
    add_the_rest(&mut settings, &HEADER, target, bytes, |settings| settings.header(target));
    settings
}

/// An `.amd_kernel_code_t` block.
pub fn header(target: &Target, bytes: &[u8; 256], out: &mut Vec<u8>) {
    let settings = header_settings(target, bytes);
    line!(out, ".amd_kernel_code_t");
    for &(setting, value) in &settings.values {
        match setting.header_keys().next() {
            Some(key) => put_setting(["    ", key, " = "], value as i64, out),
            None => line!(out, "    {OWN_PREFIX}{} = {}", setting.name(), value as i64),
        }
    }
    if settings
        .check_hardware_limits(target, &HEADER, &Settings { inverted: Vec::new(), ..settings.clone() }.header(target))
        .is_err()
    {
        line!(out, "    {OWN_PREFIX}unchecked = 1");
    }
    for (offset, bits) in settings.inverted {
        line!(out, "    {OWN_PREFIX}invert = {offset}, {bits:#x}");
    }
    line!(out, ".end_amd_kernel_code_t");
}

/// Prints the directive that appends this very note to `.note`. Returns `false` if there is none.
pub fn note(target: &Target, note: &Note, out: &mut Vec<u8>) -> bool {
    let text = note.kind().and_then(|kind| match kind {
        NoteKind::CodeObjectVersion => code_object_version(target, note.data),
        NoteKind::IsaVersion => isa_version(target, note.data),
        NoteKind::IsaName => isa_name(target, note.data),
        NoteKind::YamlMetadata => yaml_metadata(target, note.data),
        NoteKind::PalRegisters => pal_registers(target, note.data),
        NoteKind::Metadata => packed_metadata(target, note.data),
    });
    text.map(|text| line!(out, "{text}")).is_some()
}

fn is_version_2(target: &Target) -> bool {
    target.format == Format::Hsa && target.code_object_version == 2
}

fn words(data: &[u8]) -> Option<Vec<u32>> {
    let (words, rest) = data.as_chunks();
    rest.is_empty().then(|| words.iter().copied().map(u32::from_le_bytes).collect())
}

/// Text that needs no escapes between double quotes.
fn plain_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte)))
}

fn code_object_version(target: &Target, data: &[u8]) -> Option<String> {
    let [major, minor] = words(data)?.try_into().ok()?;
    is_version_2(target).then(|| format!(".hsa_code_object_version {major}, {minor}"))
}

fn isa_version(target: &Target, data: &[u8]) -> Option<String> {
    let isa = IsaVersion::read(data)?;
    let [major, minor, stepping] = isa.numbers;
    let vendor = plain_text(isa.vendor)?;
    let name = plain_text(isa.architecture)?;
    (is_version_2(target) && payloads::isa_version(target, isa) == data)
        .then(|| format!(".hsa_code_object_isa {major}, {minor}, {stepping}, \"{vendor}\", \"{name}\""))
}

fn isa_name(target: &Target, data: &[u8]) -> Option<String> {
    let name = plain_text(data).filter(|name| payloads::check_isa_name(target, name).is_ok())?;
    Some(format!(".amd_amdgpu_isa \"{name}\""))
}

fn block(directive: &str, verbatim: bool, text: &str) -> String {
    format!(".{directive}{}\n{text}.end_{directive}", if verbatim { " verbatim" } else { "" })
}

fn yaml_metadata(target: &Target, data: &[u8]) -> Option<String> {
    let text = str::from_utf8(data).ok().filter(|text| is_version_2(target) && text.ends_with('\n'))?;
    let value = metadata::from_source(data, &schema::HSA_V2, Reading::CANONICAL).ok();
    let value = value.filter(|value| metadata::check_complete(value, &schema::HSA_V2).is_ok());
    let rewritten = value.map(|value| metadata::to_yaml(&value, Flavour::Note));
    let is_safe = !text.contains(".end_amd") && !text.contains(|letter: char| letter.is_control() && letter != '\n');
    is_safe.then(|| block("amd_amdgpu_hsa_metadata", rewritten.as_deref() != Some(text), text))
}

fn pal_registers(target: &Target, data: &[u8]) -> Option<String> {
    let words = words(data).filter(|words| target.format == Format::Pal && !words.is_empty())?;
    let is_canonical = words.len().is_multiple_of(2) && words.iter().step_by(2).is_sorted_by(|a, b| a < b);
    let words: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
    is_canonical.then(|| format!(".amd_amdgpu_pal_metadata {}", words.join(", ")))
}

fn packed_metadata(target: &Target, data: &[u8]) -> Option<String> {
    let text = metadata::to_yaml(&metadata::from_msgpack(data).ok()?, Flavour::Source);
    let source = text.as_bytes();
    let gives_the_note = |value: Result<_, _>| value.is_ok_and(|value| metadata::to_msgpack(&value) == data);
    if target.format == Format::Pal && gives_the_note(metadata::read_pal(source)) {
        return Some(block("amdgpu_pal_metadata", false, &text));
    }
    let canonical = metadata::from_source(source, &schema::HSA, payloads::reading(target))
        .and_then(|value| metadata::check_complete(&value, &schema::HSA).map(|()| value));
    if target.format == Format::Hsa && !is_version_2(target) && gives_the_note(canonical) {
        return Some(block("amdgpu_metadata", false, &text));
    }
    gives_the_note(metadata::from_source(source, &Type::Any, Reading::VERBATIM))
        .then(|| block("amdgpu_metadata", true, &text))
}
