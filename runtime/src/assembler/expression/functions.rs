//! The functions that LLVM has for register counts and other kernel settings.

use gcnkit_isa::gpus::{llvm_occupancy, llvm_occupancy_with_sgpr_file};
use gcnkit_isa::kernel::{DESCRIPTOR, Field};

use crate::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Max,
    Min,
    Or,
    AlignTo,
    /// Of flags for VCC, flat scratch and the XNACK mask.
    ExtraSgprs,
    /// Of the counts of AGPRs and VGPRs.
    TotalVgprs,
    Occupancy,
    /// Of the size of the code in bytes.
    InstructionPrefetchSize,
}

impl Function {
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"max" => Self::Max,
            b"min" => Self::Min,
            b"instprefsize" => Self::InstructionPrefetchSize,
            b"or" => Self::Or,
            b"alignto" => Self::AlignTo,
            b"extrasgprs" => Self::ExtraSgprs,
            b"totalnumvgprs" => Self::TotalVgprs,
            b"occupancy" => Self::Occupancy,
            _ => return None,
        })
    }

    pub(super) fn apply(self, arguments: &[i64], target: &Target) -> Result<i64, &'static str> {
        let count = |number: i64| u32::try_from(number).map(u64::from).map_err(|_| "a register count is out of range");
        Ok(match (self, arguments) {
            (Self::Max, _) => arguments.iter().copied().max().unwrap_or(0),
            (Self::Min, _) => arguments.iter().copied().min().unwrap_or(0),
            (Self::Or, _) => arguments.iter().fold(0, |all, argument| all | argument),
            (Self::AlignTo, &[number, alignment]) => (number as u64)
                .checked_next_multiple_of(alignment as u64)
                .ok_or("alignto() cannot round to this")? as i64,
            (Self::ExtraSgprs, &[vcc, flat_scratch, xnack]) => {
                target.gpu.extra_sgpr_count(vcc != 0, flat_scratch != 0, xnack != 0).into()
            }
            (Self::TotalVgprs, &[agprs, vgprs]) => target.gpu.total_vgpr_count(count(vgprs)?, count(agprs)?) as i64,
            (Self::Occupancy, _) => {
                let counts = arguments.iter().map(|&argument| count(argument)).collect::<Result<Vec<_>, _>>()?;
                let waves = counts[..].try_into().map(llvm_occupancy);
                let waves = waves.or_else(|_| counts[..].try_into().map(llvm_occupancy_with_sgpr_file));
                waves.map_err(|_| "occupancy() takes 7 or 9 arguments")? as i64
            }
            (Self::InstructionPrefetchSize, &[code_size]) => {
                let setting = DESCRIPTOR.setting(target.gpu, Field::InstructionPrefetch);
                let max = setting.ok_or("instprefsize() needs a GPU that has .amdhsa_inst_pref_size")?.max;
                (code_size as u64).div_ceil(target.gpu.instruction_cache_line.into()).min(max) as i64
            }
            _ => return Err("a function has the wrong number of arguments"),
        })
    }
}
