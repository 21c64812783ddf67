//! A Gallium kernel's configuration, from which its program info and its HSA header follow, and the way back.

use gcnkit_formats::gallium::{Kernel, PROGRAM_INFO_REGISTERS};
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::kernel::Field;

use crate::containers::clrx::{Header, Key, Settings, Usage, control_of, machine_fields};

/// Before kernels have a header.
const USUAL_USER_SGPRS: u32 = 4;
/// Scratch memory is counted in blocks of so many bytes for each lane, from this bit of its register on.
const SCRATCH_BLOCK: u32 = 16;
const SCRATCH_SHIFT: u32 = 12;

#[derive(Clone, Default)]
pub(super) struct Config {
    pub settings: Settings,
    /// Those that only reach the header.
    pub hsa: Settings,
    /// SGPRs and VGPRs.
    pub spilled: [u32; 2],
}

impl Config {
    /// The settings for the program info, with what the header's say about registers.
    fn base(&self, device: &ClrxDevice, has_header: bool) -> Settings {
        let user_sgprs = if has_header { self.hsa.implied_user_sgprs(device) } else { USUAL_USER_SGPRS };
        let [flat_scratch, xnack] =
            [Field::FlatScratchInit, Field::XnackEnabled].map(|field| (field, self.hsa.field(field).into()));
        self.settings.clone().or_fields(&[(Field::UserSgprCount, user_sgprs.into()), flat_scratch, xnack])
    }

    pub fn program_info(&self, device: &ClrxDevice, usage: &Usage, has_header: bool) -> Vec<[u32; 2]> {
        let settings = self.base(device, has_header);
        let [rsrc1, rsrc2] = rsrc(&settings, device, usage);
        let scratch = settings.field(Field::PrivateSegmentSize).div_ceil(SCRATCH_BLOCK) << SCRATCH_SHIFT;
        let values = [rsrc1, rsrc2, scratch, self.spilled[0], self.spilled[1]];
        PROGRAM_INFO_REGISTERS.into_iter().zip(values).map(<[u32; 2]>::from).collect()
    }

    pub fn header(
        &self,
        device: &ClrxDevice,
        usage: &Usage,
        version: [u32; 3],
        kernel: &Kernel,
        control: Option<[u8; 128]>,
    ) -> Header {
        let settings = self.base(device, true);
        let counts = settings.counts(device, usage);
        let mut settings = settings.or([(Key::Sgprs, counts.sgprs.into()), (Key::Vgprs, counts.vgprs.into())]);
        settings.bytes.clone_from(&self.hsa.bytes);
        settings.set_field(Field::FloatMode, settings.float_mode() | self.hsa.float_mode());
        for (key, value) in self.hsa.entries() {
            match (key, settings.get(key)) {
                (Key::Axes, None) => {}
                (Key::Field(Field::Priority), Some(own)) => settings.set(key, own.max(value)),
                (Key::Axes | Key::Rsrc(_) | Key::Field(Field::FloatMode | Field::Exceptions), Some(own)) => {
                    settings.set(key, own | value);
                }
                _ => settings.set(key, value),
            }
        }
        let settings =
            settings.or_fields(&machine_fields(version)).or_fields(&[(Field::KernargSize, kernel.argument_size())]);
        settings.header(rsrc(&settings, device, usage), settings.counts(device, usage), usage, control)
    }

    /// The settings that the program info holds, as `read` takes them from its two registers.
    pub fn of_program_info(kernel: &Kernel, read: impl FnOnce([u32; 2]) -> Settings) -> Self {
        let value = |index: usize| kernel.program_info.get(index).map_or(0, |&[_, value]| value);
        let mut settings = read([value(0), value(1)]);
        settings.set_field(Field::PrivateSegmentSize, (value(2) >> SCRATCH_SHIFT) * SCRATCH_BLOCK);
        Self { settings, hsa: Settings::default(), spilled: [value(3), value(4)] }
    }

    /// A configuration that gives this program info and this header, if there is one.
    pub fn reproducing(kernel: &Kernel, header: Option<&Header>, device: &ClrxDevice, usage: &Usage) -> Option<Self> {
        let mut config = Self::of_program_info(kernel, |rsrc| Settings::of_rsrc(device, rsrc));
        let user_sgprs = config.settings.field(Field::UserSgprCount);
        config.settings = config.settings.without_defaults();
        config.settings.set_field(Field::UserSgprCount, user_sgprs);
        if let Some(header) = header {
            config.settings.refine_counts(device, header);
        }
        let registers = |info: &[[u32; 2]]| [info[0][1], info[1][1]];
        let built = config.program_info(device, usage, header.is_some());
        config.settings.add_missing_bits(registers(&kernel.program_info), registers(&built));

        if let Some(header) = header {
            let mut hsa = Settings::default();
            if config.settings.float_mode() & hsa.float_mode() != hsa.float_mode() {
                hsa.set_field(Field::FloatMode, 0u32);
            }
            let version = <[u8; 3]>::from(device.gallium).map(u32::from);
            hsa.complete(header, |hsa| {
                Self { hsa: hsa.clone(), ..config.clone() }.header(device, usage, version, kernel, control_of(header))
            });
            config.hsa = hsa;
        }
        config.program_info(device, usage, header.is_some()).starts_with(&kernel.program_info).then_some(config)
    }
}

fn rsrc(settings: &Settings, device: &ClrxDevice, usage: &Usage) -> [u32; 2] {
    let rsrc1 = settings.rsrc1(device, settings.counts(device, usage));
    [rsrc1, settings.rsrc2(device, settings.user_sgprs(device), settings.field(Field::GroupSegmentSize))]
}
