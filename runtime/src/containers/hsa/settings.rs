//! From the settings that a source states to the bytes of a kernel descriptor or a kernel header.

use gcnkit_isa::gpus::{Capability, Gpu};
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Layout, Setting};

use crate::Target;
use crate::instruction::RegisterCounts;

/// What the names of settings that LLVM cannot state start with.
pub const OWN_PREFIX: &str = "gcnkit_";

/// VGPRs ahead of the accumulation registers come in blocks of this size.
pub const ACCUM_GRANULE: u64 = 4;

/// What one `.amdhsa_kernel` or `.amd_kernel_code_t` block says.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub values: Vec<(&'static Setting, u64)>,
    /// Bits to invert at the very end, each word with its offset in bytes.
    pub inverted: Vec<(usize, u32)>,
    /// Settings that contradict each other are let through.
    pub unchecked: bool,
    /// Code that names no more than these is known to work with the counts as stated.
    pub known_to_fit: RegisterCounts,
    /// While the code that the kernel may reach indirectly has this checksum, it is known to work too.
    pub known_checksum: Option<u32>,
    pub rules: Rules,
}

/// What the settings have to satisfy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// LLVM's checks, and the limits of the GPU.
    #[default]
    Hardware,
    Llvm,
    /// Those under which `disasm` printed format 1: LLVM's, without room for preloaded arguments.
    Format1,
}

/// Settings that do not go together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub field: Field,
    pub message: String,
}

fn require(holds: bool, field: Field, message: impl FnOnce() -> String) -> Result<(), Conflict> {
    if holds { Ok(()) } else { Err(Conflict { field, message: message() }) }
}

/// The value of a setting that the source leaves out.
fn default(target: &Target, setting: &Setting, in_table: i64) -> u64 {
    let (major, minor, stepping) = target.gpu.version;
    match setting.field {
        Field::Wave32 => target.wave32.into(),
        Field::WaveSize => target.wave_size().ilog2().into(),
        Field::WgpMode => (target.gpu.has(Capability::WorkgroupProcessors) && !target.cu_mode).into(),
        Field::TgSplit => target.tg_split.into(),
        Field::MachineMajor => major.into(),
        Field::MachineMinor => minor.into(),
        Field::MachineStepping => stepping.into(),
        _ if target.code_object_version < setting.default_since => 0,
        _ => in_table as u64,
    }
}

/// How PGM_RSRC1 counts registers.
pub fn blocks(registers: u64, granule: u32) -> u64 {
    registers.saturating_sub(1) / u64::from(granule)
}

/// The most VGPRs that a kernel can have, with its accumulation registers if they are in the same file.
pub fn vgpr_limit(gpu: &Gpu) -> u64 {
    gpu.total_vgpr_count(gpu.vgprs.into(), gpu.agprs.into())
}

pub fn check_lds_size(gpu: &Gpu, size: u64) -> Result<(), String> {
    let limit = gpu.lds.per_workgroup;
    if size > limit.into() {
        return Err(format!(
            "the kernel takes {size} bytes of LDS, and a workgroup has at most {limit} on {}",
            gpu.name
        ));
    }
    Ok(())
}

impl Settings {
    pub fn stated(&self, field: Field) -> Option<u64> {
        self.values.iter().find(|value| value.0.field == field).map(|value| value.1)
    }

    /// Sets a field of the layout, if the GPU has it.
    pub fn set(&mut self, layout: &Layout, gpu: &Gpu, field: Field, value: u64) {
        self.values.retain(|value| value.0.field != field);
        self.values.extend(layout.setting(gpu, field).map(|setting| (setting, value)));
    }

    /// A setting of the descriptor, stated or not.
    pub fn value(&self, target: &Target, field: Field) -> u64 {
        let by_default = |setting: &Setting| default(target, setting, setting.amdhsa_default.into());
        self.stated(field).or_else(|| DESCRIPTOR.setting(target.gpu, field).map(by_default)).unwrap_or(0)
    }

    fn bytes(&self, layout: &Layout, target: &Target, in_table: fn(&Setting) -> i64) -> Vec<u8> {
        let mut bytes = vec![0; layout.size];
        let defaults =
            layout.settings(target.gpu).map(|setting| (setting, default(target, setting, in_table(setting))));
        for (setting, value) in defaults.filter(|default| default.1 != 0).chain(self.values.iter().copied()) {
            setting.set(&mut bytes, value);
        }
        bytes
    }

    fn invert(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for &(offset, bits) in &self.inverted {
            for (byte, bits) in bytes.iter_mut().skip(offset).zip(bits.to_le_bytes()) {
                *byte ^= bits;
            }
        }
        bytes
    }

    pub fn header(&self, target: &Target) -> Vec<u8> {
        self.invert(self.bytes(&HEADER, target, |setting| setting.header_default.into()))
    }

    /// The descriptor, with zeros for its entry offset.
    pub fn descriptor(&self, target: &Target) -> Result<Vec<u8>, Conflict> {
        let gpu = target.gpu;
        let mut bytes = self.bytes(&DESCRIPTOR, target, |setting| setting.amdhsa_default.into());
        let implied_user_sgprs = DESCRIPTOR.implied_user_sgprs(gpu, &bytes);
        let vgpr_granule = gpu.vgpr_file(self.value(target, Field::Wave32) != 0).encoding_granule;
        for (field, derived) in [
            (Field::VgprBlocks, blocks(self.value(target, Field::NextFreeVgpr), vgpr_granule)),
            (Field::SgprBlocks, blocks(self.allocated_sgprs(target, implied_user_sgprs), gpu.sgprs.encoding_granule)),
            (Field::UserSgprCount, implied_user_sgprs),
        ] {
            DESCRIPTOR.set(gpu, &mut bytes, field, self.stated(field).unwrap_or(derived));
        }
        let accum_blocks = blocks(self.value(target, Field::AccumOffset), ACCUM_GRANULE as u32);
        DESCRIPTOR.set(gpu, &mut bytes, Field::AccumOffset, accum_blocks);
        if !self.unchecked {
            self.check_vgprs(target, DESCRIPTOR.get(gpu, &bytes, Field::VgprBlocks), vgpr_granule)?;
            self.check_sgprs(target)?;
            self.check_user_sgprs(target, implied_user_sgprs)?;
        }
        self.check_hardware_limits(target, &DESCRIPTOR, &bytes)?;
        Ok(self.invert(bytes))
    }

    /// What LLVM accepts, and the hardware cannot launch.
    pub fn check_hardware_limits(&self, target: &Target, layout: &Layout, bytes: &[u8]) -> Result<(), Conflict> {
        if self.unchecked || self.rules != Rules::Hardware {
            return Ok(());
        }
        let gpu = target.gpu;
        check_lds_size(gpu, layout.get(gpu, bytes, Field::GroupSegmentSize))
            .map_err(|message| Conflict { field: Field::GroupSegmentSize, message })?;
        let count = layout.get(gpu, bytes, Field::UserSgprCount);
        let field = if self.stated(Field::UserSgprCount).is_some() {
            Field::UserSgprCount
        } else {
            Field::KernargPreloadLength
        };
        require(count <= gpu.user_sgprs.into(), field, || {
            format!("the kernel has {count} user SGPRs, and {} initializes at most {}", gpu.name, gpu.user_sgprs)
        })
    }

    /// How many SGPRs the special registers take.
    pub fn extra_sgprs(&self, target: &Target) -> u64 {
        let vcc = self.value(target, Field::ReserveVcc) != 0;
        // A GPU that lacks the setting has the register reserved regardless.
        let flat_scratch = self.stated(Field::ReserveFlatScratch) != Some(0);
        target.gpu.extra_sgpr_count(vcc, flat_scratch, target.xnack.is_on_or_any()).into()
    }

    fn allocated_sgprs(&self, target: &Target, implied_user_sgprs: u64) -> u64 {
        if target.gpu.has(Capability::AllSgprsAllocated) {
            0
        } else if target.gpu.has(Capability::FixedSgprCount) {
            target.gpu.sgprs.addressable.into()
        } else {
            // Preloaded arguments need their registers whether or not the code names them.
            let preloads = self.value(target, Field::KernargPreloadLength) != 0 && self.rules != Rules::Format1;
            let user_sgprs = if preloads { self.stated(Field::UserSgprCount).unwrap_or(implied_user_sgprs) } else { 0 };
            self.value(target, Field::NextFreeSgpr).max(user_sgprs) + self.extra_sgprs(target)
        }
    }

    /// The highest `.amdhsa_next_free_sgpr`.
    pub fn sgpr_limit(&self, target: &Target) -> u64 {
        let beyond = [Capability::ExtraSgprsBeyondLimit, Capability::AllSgprsAllocated].map(|it| target.gpu.has(it));
        u64::from(target.gpu.sgprs.addressable) - if beyond.contains(&true) { 0 } else { self.extra_sgprs(target) }
    }

    fn check_sgprs(&self, target: &Target) -> Result<(), Conflict> {
        let count = self.value(target, Field::NextFreeSgpr);
        let limit = self.sgpr_limit(target);
        require(count <= limit || target.gpu.has(Capability::AllSgprsAllocated), Field::NextFreeSgpr, || {
            format!("{count} SGPRs are too many: this kernel can have {limit} on {}", target.gpu.name)
        })
    }

    fn check_vgprs(&self, target: &Target, vgpr_blocks: u64, granule: u32) -> Result<(), Conflict> {
        let gpu = target.gpu;
        let count = self.value(target, Field::NextFreeVgpr);
        let most_blocks = DESCRIPTOR.setting(gpu, Field::VgprBlocks).map_or(0, |setting| setting.max);
        require(blocks(count, granule) <= most_blocks, Field::NextFreeVgpr, || {
            format!("{count} VGPRs are too many: {} has {}", gpu.name, vgpr_limit(gpu))
        })?;
        if let Some(offset) = self.stated(Field::AccumOffset) {
            let most = count.max(1).next_multiple_of(ACCUM_GRANULE).min(gpu.vgprs.into());
            let fits = (ACCUM_GRANULE..=most).contains(&offset) && offset.is_multiple_of(ACCUM_GRANULE);
            require(fits, Field::AccumOffset, || {
                format!("with {count} VGPRs, .amdhsa_accum_offset must be a multiple of 4 from 4 to {most}")
            })?;
        }
        let shared = self.value(target, Field::SharedVgprCount);
        require(shared == 0 || self.stated(Field::Wave32) != Some(1), Field::SharedVgprCount, || {
            "shared VGPRs need wave64".to_owned()
        })?;
        require(2 * shared + vgpr_blocks <= most_blocks, Field::SharedVgprCount, || {
            format!("{count} VGPRs and {shared} blocks of shared VGPRs are too many together")
        })
    }

    fn check_user_sgprs(&self, target: &Target, implied: u64) -> Result<(), Conflict> {
        let most = DESCRIPTOR.setting(target.gpu, Field::UserSgprCount).map_or(0, |setting| setting.max);
        let count = self.stated(Field::UserSgprCount).unwrap_or(most);
        require(implied <= count, Field::UserSgprCount, || {
            format!("the enabled user SGPRs take {implied} registers, which is more than {count}")
        })?;
        let length = self.value(target, Field::KernargPreloadLength);
        require(length <= target.gpu.user_sgprs.into(), Field::KernargPreloadLength, || {
            format!("{} has {} user SGPRs", target.gpu.name, target.gpu.user_sgprs)
        })?;
        let end = 4 * (length + self.value(target, Field::KernargPreloadOffset));
        let size = self.value(target, Field::KernargSize);
        require(length == 0 || size == 0 || end <= size, Field::KernargPreloadLength, || {
            format!("the preloaded arguments end at byte {end}, and the kernel has only {size}")
        })
    }
}
