//! The requirements of a GPU's kernel settings, and the sources that their probes stand for.

use anyhow::{Context as _, Result};
use gcnkit_formats::elf::File;
use gcnkit_isa::gpus::Gpu;
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Layout, RSRC2, Setting};

use super::{Context, Expectation, Probe, Requirement};

/// For the settings that have no directive in LLVM: a name, and a C++ statement that sets all its bits.
const CPP_STATEMENTS: &str = include_str!("../../answers/cpp-statements.tsv");

/// The probe that states no setting. The output of any other probe is its difference from this one's.
pub const DEFAULTS: &str = "defaults";

/// LLVM requires these directives. The values leave room for every other setting.
const REQUIRED_SETTINGS: [(Field, u32); 3] =
    [(Field::NextFreeVgpr, 128), (Field::NextFreeSgpr, 5), (Field::AccumOffset, 4)];

/// The highest bit that a probe sets in a count of registers.
const COUNT_WIDTH: u8 = 11;

pub fn get_triple(context: Context) -> &'static str {
    // Only Mesa's objects still have headers.
    if context == Context::Header { "amdgcn-mesa-mesa3d" } else { "amdgcn-amd-amdhsa" }
}

fn get_layout(context: Context) -> &'static Layout {
    if context == Context::Header { &HEADER } else { &DESCRIPTOR }
}

/// The source of one descriptor or header. Several can be concatenated if `index` differs.
pub fn format_block(gpu: &Gpu, probe: &Probe, index: usize) -> String {
    let line = if probe.text == DEFAULTS { "" } else { &probe.text };
    if probe.context == Context::Header {
        // From GFX10 on, LLVM 22 sets every bit of PGM_RSRC2 that the source does not state.
        let keys = RSRC2.all().iter().filter_map(|setting| setting.header_keys().next());
        let zeros: String = keys.map(|key| format!("{key} = 0\n")).collect();
        return format!(".rodata\n.amd_kernel_code_t\n{zeros}{line}\n.end_amd_kernel_code_t\n.text\n");
    }
    let mut source = format!(".rodata\n.amdhsa_kernel kernel{index}\n{line}\n");
    for (field, value) in REQUIRED_SETTINGS {
        let name = DESCRIPTOR.setting(gpu, field).and_then(Setting::amdhsa_name);
        let directive = name.map(|name| format!(".amdhsa_{name} ")).filter(|directive| !line.starts_with(directive));
        source.extend(directive.map(|directive| format!("{directive}{value}\n")));
    }
    source + ".end_amdhsa_kernel\n.text\n"
}

/// The descriptors or headers of an object that was assembled from [`format_block`]'s sources.
pub fn read_blocks(object: &[u8], context: Context) -> Result<Vec<Vec<u8>>> {
    let file = File::read(object)?;
    let section = file.section_named(b".rodata").context("the object has no .rodata")?;
    Ok(section.data.chunks(get_layout(context).size).map(<[u8]>::to_vec).collect())
}

/// A block's output in the files of answers. `defaults` is the block of [`DEFAULTS`].
pub fn format_output(probe: &Probe, block: &[u8], defaults: &[u8]) -> String {
    format_difference(block, if probe.text == DEFAULTS { &[] } else { defaults })
}

/// `OFFSET:BITS` for each word in which `block` differs from `baseline`. An empty `baseline` stands for zeros.
pub fn format_difference(block: &[u8], baseline: &[u8]) -> String {
    let mut baseline_words = baseline.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let words = block.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) ^ baseline_words.next().unwrap_or(0));
    let differences = words.enumerate().filter(|(_, bits)| *bits != 0);
    let differences: Vec<_> = differences.map(|(index, bits)| format!("{}:{bits:08x}", 4 * index)).collect();
    if differences.is_empty() { "unchanged".to_owned() } else { differences.join(" ") }
}

/// The start of each line that states a setting, up to its value.
fn list_prefixes(context: Context, setting: &Setting) -> Vec<String> {
    match context {
        Context::Header => setting.header_keys().map(|key| format!("{key} = ")).collect(),
        _ => setting.amdhsa_name().map(|name| format!(".amdhsa_{name} ")).into_iter().collect(),
    }
}

fn require_values(context: Context, name: String, prefix: &str, values: impl Iterator<Item = u64>) -> Requirement {
    let probes: Vec<_> = values.map(|value| Probe { context, text: format!("{prefix}{value:#x}") }).collect();
    Requirement::new(name, probes.into_iter())
}

/// The lowest and the highest bit that LLVM accepts. A flag is stated as both 0 and 1, where LLVM accepts that.
fn require_directive(context: Context, setting: &Setting, prefix: &str) -> [Requirement; 2] {
    let name = format!("{} {}", context.get_label(), prefix.trim_end_matches([' ', '=']));
    let (low_name, high_name) = (format!("{name} low"), format!("{name} high"));
    if setting.max == 1 {
        let require = |name, values: [u64; 2]| require_values(context, name, prefix, values.into_iter());
        return [require(low_name, [0, 1]), require(high_name, [1, 0])];
    }
    let is_count = REQUIRED_SETTINGS.iter().any(|(field, _)| *field == setting.field);
    let bits = (0..if is_count { COUNT_WIDTH } else { setting.width }).map(|index| 1 << index);
    [require_values(context, low_name, prefix, bits.clone()), require_values(context, high_name, prefix, bits.rev())]
}

fn find_cpp_statement(context: Context, setting: &Setting) -> Option<&'static str> {
    let rows = CPP_STATEMENTS.lines().filter_map(|line| line.split_once('\t'));
    let mut statements = rows.filter(|(name, _)| *name == setting.name()).map(|(_, statement)| statement);
    statements.find(|statement| statement.starts_with(context.get_label()))
}

/// Compares the bits that gcnkit's own directive sets with those of the field in a header file.
fn require_cpp_field(context: Context, setting: &Setting) -> Requirement {
    let name = setting.name();
    let statements = find_cpp_statement(context, setting).into_iter();
    let probes = statements.map(|statement| Probe { context: Context::Cpp, text: statement.to_owned() });
    let prefix = if context == Context::Header { format!("gcnkit_{name} =") } else { format!(".gcnkit_{name}") };
    let [set, clear] = [setting.max as i64, 0].map(|value| Probe { context, text: format!("{prefix} {value}") });
    let expectation = Expectation::SameBits { set, clear };
    Requirement { expectation, ..Requirement::new(format!("{} field {name}", context.get_label()), probes) }
}

/// The same row in the other layout, if it is in a part that they share.
fn find_shared(gpu: &Gpu, setting: &Setting, other: &Layout) -> Option<&'static Setting> {
    let is_same = |shared: &&Setting| shared.field == setting.field && shared.position == setting.position;
    other
        .all()
        .iter()
        .filter(|shared| shared.exists_on(gpu))
        .find(is_same)
        .filter(|_| setting.field != Field::EntryOffset)
}

/// Whether a setting without a directive in `context` is pinned by another requirement.
fn is_pinned_elsewhere(gpu: &Gpu, context: Context, setting: &Setting) -> bool {
    match context {
        Context::Header => setting.header_default != 0 || find_shared(gpu, setting, &DESCRIPTOR).is_some(),
        _ => find_shared(gpu, setting, &HEADER).is_some_and(Setting::has_header_key),
    }
}

/// The `.amdhsa_` directives that only other GPUs have.
fn require_rejections(gpu: &Gpu) -> impl Iterator<Item = Requirement> {
    let is_absent = |name: &&str| !Setting::find_by_amdhsa_name(name.as_bytes()).any(|setting| setting.exists_on(gpu));
    DESCRIPTOR.all().iter().filter_map(Setting::amdhsa_name).filter(is_absent).map(|name| {
        let (name, prefix) = (format!("absence of .amdhsa_{name}"), format!(".amdhsa_{name} "));
        let requirement = require_values(Context::Descriptor, name, &prefix, [0].into_iter());
        Requirement { expectation: Expectation::Rejection, ..requirement }
    })
}

pub(super) fn list_requirements(gpu: &'static Gpu) -> Vec<Requirement> {
    let mut requirements: Vec<_> = require_rejections(gpu).collect();
    for context in [Context::Descriptor, Context::Header] {
        let defaults = std::iter::once(Probe { context, text: DEFAULTS.to_owned() });
        requirements.push(Requirement::new(format!("{} defaults", context.get_label()), defaults));
        for setting in get_layout(context).settings(gpu) {
            let prefixes = list_prefixes(context, setting);
            requirements.extend(prefixes.iter().flat_map(|prefix| require_directive(context, setting, prefix)));
            let needs_cpp = prefixes.is_empty() || find_cpp_statement(context, setting).is_some();
            if needs_cpp && !is_pinned_elsewhere(gpu, context, setting) {
                requirements.push(require_cpp_field(context, setting));
            }
        }
    }
    requirements
}
