//! Raises the register counts of a shader where its object stores them.

use gcnkit_analysis::RegisterUsage;
use gcnkit_formats::elf::{Object, abi};
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{Field, RSRC1};

use super::{CONFIG_SECTION, STAGE_RSRC1, ShaderOrigin};
use crate::Target;
use crate::binary::Kernel;

/// The registers that a shader needs. The SGPRs include the special registers.
struct Demand {
    target: Target,
    vgprs: u64,
    sgprs: u64,
}

/// Does nothing for a kernel that is no shader.
pub fn raise_shader_counts(object: &mut Object, shader: &Kernel, usage: &RegisterUsage) {
    let (target, counts) = (shader.target, usage.get_counts());
    let vgprs = target.gpu.total_vgpr_count(counts.vgprs.into(), counts.agprs.into());
    let demand =
        Demand { target, vgprs, sgprs: u64::from(counts.sgprs) + u64::from(usage.count_special_sgprs(&target)) };
    for section in &mut object.sections {
        match shader.origin {
            Some(ShaderOrigin::Config { pair_index }) if section.name == CONFIG_SECTION => {
                section.data.as_chunks_mut().0.get_mut(pair_index).into_iter().for_each(|pair| demand.raise_pair(pair));
            }
            // Nothing may refer to a place in a section whose notes change their size.
            Some(ShaderOrigin::PalStage(stage)) if section.kind == abi::SHT_NOTE && section.relocations.is_empty() => {
                section.data = Note::read_all(&section.data).flat_map(|note| demand.raise_note(note, stage)).collect();
            }
            _ => {}
        }
    }
}

impl Demand {
    fn raise_rsrc1(&self, rsrc1: u32) -> u32 {
        let (gpu, mut bytes) = (self.target.gpu, rsrc1.to_le_bytes());
        let sgprs = if gpu.has(Capability::AllSgprsAllocated) { 0 } else { self.sgprs };
        for (field, count, granule) in [
            (Field::VgprBlocks, self.vgprs, gpu.vgpr_file(self.target.wave32).encoding_granule),
            (Field::SgprBlocks, sgprs, gpu.sgprs.encoding_granule),
        ] {
            let blocks = RSRC1.get(gpu, &bytes, field).max(count.saturating_sub(1) / u64::from(granule));
            RSRC1.set(gpu, &mut bytes, field, blocks);
        }
        u32::from_le_bytes(bytes)
    }

    /// `pair` is a register and its value.
    fn raise_pair(&self, pair: &mut [u8; 8]) {
        let value = &mut pair.as_chunks_mut().0[1];
        *value = self.raise_rsrc1(u32::from_le_bytes(*value)).to_le_bytes();
    }

    fn raise_note(&self, note: Note, stage: usize) -> Vec<u8> {
        let (name, address) = STAGE_RSRC1[stage];
        let number = address / 4;
        let mut data = note.data.to_vec();
        if note.kind() == Some(NoteKind::PalRegisters) {
            let pairs = data.as_chunks_mut().0.iter_mut();
            pairs.filter(|pair| pair.starts_with(&number.to_le_bytes())).for_each(|pair| self.raise_pair(pair));
        } else if let Some(mut document) = note.read_metadata()
            && let [pipeline, ..] = metadata::items_mut(&mut document, "amdpal.pipelines")
        {
            self.raise_pipeline(pipeline, name, number);
            data = metadata::to_msgpack(&document);
        }
        Note { data: &data, ..note }.to_bytes()
    }

    fn raise_pipeline(&self, pipeline: &mut Value, stage: &str, rsrc1_number: u32) {
        let rsrc1 = find_mut(pipeline, ".registers").and_then(|registers| find_mut(registers, rsrc1_number));
        if let Some(rsrc1) = rsrc1 {
            *rsrc1 = self.raise_rsrc1(rsrc1.as_u64().unwrap_or(0) as u32).into();
        }
        let Some(stage) = find_mut(pipeline, ".hardware_stages").and_then(|stages| find_mut(stages, stage)) else {
            return;
        };
        for (key, count) in [(".vgpr_count", self.vgprs), (".sgpr_count", self.sgprs)] {
            find_mut(stage, key)
                .into_iter()
                .for_each(|stated| *stated = stated.as_u64().unwrap_or(0).max(count).into());
        }
    }
}

fn find_mut(map: &mut Value, key: impl Into<Value>) -> Option<&mut Value> {
    let (Value::Map(entries), key) = (map, key.into()) else { return None };
    entries.iter_mut().find(|entry| entry.0 == key).map(|entry| &mut entry.1)
}
