//! The shaders of PAL's and Mesa's objects, which are functions whose settings the driver writes into registers.

mod raise;

use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{Field, RSRC1, RSRC2};

pub use self::raise::raise_shader_counts;
use super::{Allocation, Binary, Kernel};
use crate::Target;

/// The addresses of registers, in bytes. That of each PGM_RSRC2 follows its PGM_RSRC1.
const COMPUTE_RSRC1: u32 = 0xb848;
/// By the name of the stage in PAL's metadata.
const STAGE_RSRC1: [(&str, u32); 7] = [
    (".cs", COMPUTE_RSRC1),
    (".ps", 0xb028),
    (".vs", 0xb128),
    (".gs", 0xb228),
    (".es", 0xb328),
    (".hs", 0xb428),
    (".ls", 0xb528),
];
const COMPUTE_RSRC2: u32 = COMPUTE_RSRC1 + 4;
const SCRATCH_SIZES: [u32; 2] = [0xb860, 0x286e8];
/// The bit from which those two hold the blocks of one wave.
const SCRATCH_SHIFT: u32 = 12;

/// For each of PAL's stages, the register and the bit that choose waves of 32.
const WAVE32_BITS: [(&str, u32, u32); 5] =
    [(".cs", 0xb800, 15), (".ps", 0x286d8, 15), (".hs", 0x28b54, 21), (".gs", 0x28b54, 22), (".vs", 0x28b54, 23)];

pub(super) const CONFIG_SECTION: &[u8] = b".AMDGPU.config";

/// Where a shader's register counts are stored.
#[derive(Clone, Copy, Debug)]
pub(super) enum ShaderOrigin {
    /// Its PGM_RSRC1 is this pair of Mesa's section.
    Config { pair_index: usize },
    /// Indexes [`STAGE_RSRC1`].
    PalStage(usize),
}

impl ShaderOrigin {
    fn from_pal_stage(name: &str) -> Option<Self> {
        STAGE_RSRC1.iter().position(|row| row.0 == name).map(Self::PalStage)
    }
}

/// The bytes of LDS that a PGM_RSRC2 allocates.
pub(super) fn lds(target: &Target, rsrc2: u32) -> u64 {
    RSRC2.get(target.gpu, &rsrc2.to_le_bytes(), Field::LdsBlocks) * u64::from(target.gpu.lds.granule)
}

fn functions(binary: &Binary) -> impl Iterator<Item = Kernel> {
    binary.sections.iter().enumerate().flat_map(move |(section, code)| {
        code.functions.iter().map(move |(name, offset)| Kernel::at(name, binary.target, section, *offset))
    })
}

/// `config` is the section `.AMDGPU.config`: addresses and values, from a PGM_RSRC1 on for each function in turn.
/// Nothing there gives the wave size.
pub(super) fn of_mesa(binary: &Binary, config: &[u8], wave32: bool) -> Vec<Kernel> {
    let words: Vec<_> = config.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let is_rsrc1 = |address| STAGE_RSRC1.iter().any(|row| row.1 == address);
    let configs: Vec<_> = words.as_chunks::<2>().0.chunk_by(|_, &[address, _]| !is_rsrc1(address)).collect();
    let mut entries: Vec<_> = binary.kernels.iter().cloned().chain(functions(binary)).collect();
    entries.sort_by_key(|entry| (entry.section, entry.start));
    entries.dedup_by_key(|entry| (entry.section, entry.start));
    if entries.len() != configs.len() {
        return Vec::new();
    }
    let mut pair_index = 0;
    for (entry, config) in entries.iter_mut().zip(&configs) {
        entry.origin = Some(ShaderOrigin::Config { pair_index });
        pair_index += config.len();
    }
    let shaders = entries.into_iter().zip(configs).filter(|(entry, _)| entry.settings.is_none());
    // LLVM writes zeros for a function that is no entry point.
    let shaders = shaders.filter(|(_, config)| config[0] != [COMPUTE_RSRC1, 0]);
    let describe = |(mut shader, config): (Kernel, &[[u32; 2]])| {
        let value = |addresses: &[u32]| config.iter().find(|pair| addresses.contains(&pair[0])).map_or(0, |it| it[1]);
        let (gpu, rsrc1) = (shader.target.gpu, config[0][1].to_le_bytes());
        shader.target.wave32 = wave32;
        shader.allocation = Allocation::of_waves(&shader.target, &RSRC1, &rsrc1);
        shader.lds = lds(&shader.target, value(&[COMPUTE_RSRC2]));
        let scratch_of_wave = u64::from(value(&SCRATCH_SIZES) >> SCRATCH_SHIFT) * u64::from(gpu.scratch_granule);
        shader.scratch = scratch_of_wave / u64::from(shader.target.wave_size());
        Kernel { settings: Some((&RSRC1, rsrc1.to_vec())), ..shader }
    };
    shaders.map(describe).collect()
}

/// The hardware stages of the pipeline in PAL's metadata.
pub(super) fn of_pal(binary: &Binary, document: &Value) -> Vec<Kernel> {
    let Some(pipeline) = metadata::items(document, "amdpal.pipelines").first() else { return Vec::new() };
    let stages = metadata::get(pipeline, ".hardware_stages").and_then(Value::as_map).into_iter().flatten();
    // A pipeline has seven stages at most.
    let mut shaders: Vec<_> =
        stages.take(7).filter_map(|(kind, stage)| pal_stage(binary, pipeline, kind, stage)).collect();
    shaders.sort_by_key(|shader| (shader.section, shader.start));
    shaders
}

/// The oldest metadata is pairs of a register number and a value, and names no function. A stage is the function
/// with PAL's name for it, or else the only one.
pub(super) fn of_pal_registers(binary: &Binary, note: &[u8]) -> Vec<Kernel> {
    let words: Vec<_> = note.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let find_register =
        |address: u32| words.as_chunks::<2>().0.iter().find(|pair| pair[0] == address / 4).map(|it| it[1]);
    let stages: Vec<_> =
        STAGE_RSRC1.iter().filter_map(|&(stage, address)| Some((stage, find_register(address)?))).collect();
    let is_only_function = stages.len() == 1 && functions(binary).count() == 1;
    let describe = |&(stage, rsrc1): &(&str, u32)| {
        let name = format!("_amdgpu_{}_main", &stage[1..]);
        let mut shader = functions(binary).find(|function| is_only_function || function.name == name.as_bytes())?;
        shader.target.wave32 |= is_wave32_stage(&shader.target, stage, find_register);
        shader.allocation = Allocation::of_waves(&shader.target, &RSRC1, &rsrc1.to_le_bytes());
        Some(Kernel { origin: ShaderOrigin::from_pal_stage(stage), ..shader })
    };
    stages.iter().filter_map(describe).collect()
}

fn is_wave32_stage(target: &Target, stage: &str, find_register: impl Fn(u32) -> Option<u32>) -> bool {
    let row = WAVE32_BITS.iter().find(|row| row.0 == stage);
    let has_bit = row.is_some_and(|&(_, address, bit)| find_register(address).unwrap_or(0) >> bit & 1 != 0);
    has_bit && target.gpu.has(Capability::Wave32) || !target.gpu.has(Capability::Wave64)
}

/// LLVM records no wave size for an OpenCL kernel, but only one granule gives its PGM_RSRC1 for its count of VGPRs.
fn counts_in_wave32_blocks(target: &Target, rsrc1: u32, vgpr_count: u32) -> bool {
    let block_count = RSRC1.get(target.gpu, &rsrc1.to_le_bytes(), Field::VgprBlocks) + 1;
    let matches = |wave32| u64::from(vgpr_count.div_ceil(target.gpu.vgpr_file(wave32).encoding_granule)) == block_count;
    target.gpu.has(Capability::Wave32) && matches(true) && !matches(false)
}

/// Only wave32 has these pairs. They decide where LLVM has merged the counts of several kernels into one stage.
fn has_dual_issue(binary: &Binary, shader: &Kernel) -> bool {
    let target = Target { wave32: true, ..shader.target };
    let section = &binary.sections[shader.section];
    let later_starts = section.functions.iter().map(|function| function.1).filter(|&start| start > shader.start);
    let code = section.bytes.get(shader.start..later_starts.fold(section.bytes.len(), usize::min)).unwrap_or_default();
    target.gpu.has(Capability::Wave32)
        && crate::instruction::instructions(&target, code).any(|(_, it)| it.is_some_and(|it| it.forms().count() > 1))
}

/// Newer metadata has keys for what the older has registers for. The driver writes a register as it stands.
fn pal_stage(binary: &Binary, pipeline: &Value, kind: &Value, stage: &Value) -> Option<Kernel> {
    let name = metadata::get(stage, ".entry_point_symbol").or(metadata::get(stage, ".entry_point"))?.as_slice()?;
    let mut shader = functions(binary).find(|function| function.name == name)?;
    let kind = kind.as_str()?;
    let number = |key| Some(metadata::get(stage, key)?.as_u64()? as u32);
    let registers = metadata::get(pipeline, ".registers").and_then(Value::as_map);
    let register = |address: u32| {
        let found = registers?.iter().find(|(number, _)| number.as_u64() == Some((address / 4).into()));
        Some(found?.1.as_u64()? as u32)
    };
    let rsrc1 = STAGE_RSRC1.iter().find(|row| row.0 == kind).and_then(|row| register(row.1));
    shader.target.wave32 = number(".wavefront_size") == Some(32)
        || is_wave32_stage(&shader.target, kind, register)
        || rsrc1
            .zip(number(".vgpr_count"))
            .is_some_and(|(rsrc1, count)| counts_in_wave32_blocks(&shader.target, rsrc1, count))
        || number(".wavefront_size").is_none() && has_dual_issue(binary, &shader);
    shader.allocation = match rsrc1 {
        Some(rsrc1) => Allocation::of_waves(&shader.target, &RSRC1, &rsrc1.to_le_bytes()),
        None => Allocation::rounded(&shader.target, number(".vgpr_count")?, number(".sgpr_count")?),
    };
    let rsrc2 = register(COMPUTE_RSRC2).filter(|_| kind == ".cs").unwrap_or(0);
    shader.lds = number(".lds_size").map_or_else(|| lds(&shader.target, rsrc2), u64::from);
    shader.scratch = number(".scratch_memory_size").unwrap_or(0).into();
    Some(Kernel { metadata: Some(stage.clone()), origin: ShaderOrigin::from_pal_stage(kind), ..shader })
}
