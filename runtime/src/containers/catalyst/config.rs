//! The directives in a Catalyst kernel's `.config`, in both directions.

use gcnkit_formats::catalyst::{Config, Id, USER_DATA_CLASSES, UserData};
use gcnkit_formats::driver::argument::Space;
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::kernel::Field;

use crate::assembler::Result;
use crate::containers::clrx::{Arguments, Depth, Directive, Input, Key, Level, Listing, OpenCl, Settings, Usage};
use crate::containers::clrx::{UNIFIED_SGPR_COUNT, count, device, order};
use crate::syntax::SyntaxError;

/// Those that the other containers lack.
#[rustfmt::skip]
const OWN_DIRECTIVES: [&str; 12] = [
    ".arg", ".cws", ".reqd_work_group_size", ".hwlocal", ".hwregion", ".uavid", ".uavprivate", ".printfid", ".privateid",
    ".useprintf", ".useconstdata", ".userdata",
];
const HIGHEST_UAV: u64 = 1023;

#[derive(Default)]
pub(super) struct Draft {
    settings: Settings,
    arguments: Arguments,
    /// The fields that do not follow from the other two.
    config: Config,
}

fn shared_directive(name: &str) -> Option<Directive> {
    Directive::named(if name == ".hwlocal" { ".localsize" } else { name })
        .filter(|found| found.level == Level::Catalyst)
}

pub(super) fn is_setting(name: &str) -> bool {
    OWN_DIRECTIVES.contains(&name) || shared_directive(name).is_some()
}

/// Without an operand, the kernel has no such UAV.
fn read_id(input: &mut Input) -> Result<Id> {
    Ok(input.optional(|input| input.up_to(HIGHEST_UAV))?.map_or(Id::Absent, |id| Id::Number(id as u32)))
}

impl Draft {
    pub fn directive(&mut self, input: &mut Input, is_from_binary: bool) -> Result<bool> {
        let config = &mut self.config;
        let device = device(input.asm).map_err(SyntaxError::statement)?;
        match input.name {
            ".arg" => self.arguments.read(input, OpenCl::V1)?,
            ".cws" | ".reqd_work_group_size" => config.workgroup_size = input.workgroup_size()?,
            ".hwregion" => config.region_size = input.word()?,
            ".uavprivate" => config.private_size = Some(input.word()?),
            ".uavid" => config.default_uav = read_id(input)?,
            ".printfid" => config.printf_uav = read_id(input)?,
            ".privateid" => config.private_uav = read_id(input)?,
            ".cbid" => config.constant_uav = read_id(input)?,
            ".earlyexit" => config.early_exit = input.word()?,
            ".condout" => config.conditional_output = input.word()?,
            ".useprintf" => config.uses_printf = true,
            ".useconstdata" => config.uses_constant_data = true,
            ".sampler" => config.samplers.extend(input.list(Input::word)?),
            ".userdata" => {
                let most = device.gpu().user_sgprs;
                input.require(
                    config.user_data.len() < most as usize,
                    format_args!("is one too many: a kernel has at most {most}"),
                )?;
                config.user_data.push(read_user_data(input, most)?);
            }
            ".sgprsnum" if input.asm.clrx.policy < UNIFIED_SGPR_COUNT => {
                let limits = &device.architecture().limits;
                self.settings.set(Key::Sgprs, input.up_to((limits.sgprs - limits.vcc).into())?);
            }
            name => match shared_directive(name) {
                Some(directive) => self.settings.read(directive, input, is_from_binary)?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    pub fn finish(&self, device: &ClrxDevice, usage: &Usage, policy: u32) -> Config {
        let settings = &self.settings;
        let limits = &device.architecture().limits;
        let user_sgprs =
            self.config.user_data.iter().map(|data| data.first_sgpr.saturating_add(data.sgprs)).max().unwrap_or(0);
        let [sgprs, vgprs] = settings.needed_registers(usage, user_sgprs, settings.raw_axes(device) & 7);
        let special = if policy >= UNIFIED_SGPR_COUNT { limits.vcc } else { 0 };
        let stated_sgprs = settings.get(Key::Sgprs).map(|stated| stated.saturating_sub(special.into()));
        let local_size = settings.field(Field::GroupSegmentSize);
        // The size of a local argument is not known yet, so its kernel takes all the local memory.
        let has_local_arguments = self.arguments.list.iter().any(|argument| argument.space == Some(Space::Local));
        let reserved = if has_local_arguments { limits.lds } else { local_size };
        Config {
            arguments: self.arguments.list.clone(),
            sgprs: count(stated_sgprs, sgprs.min(limits.sgprs - limits.vcc), usage.growth()[0]),
            vgprs: count(settings.get(Key::Vgprs), vgprs, usage.growth()[1]),
            pgm_rsrc2: settings.rsrc2(device, if user_sgprs == 0 { 2 } else { user_sgprs }, reserved),
            float_mode: settings.float_mode(),
            ieee_mode: settings.field(Field::IeeeMode) != 0,
            local_size,
            scratch_size: settings.field(Field::PrivateSegmentSize),
            ..self.config.clone()
        }
    }

    /// The directives for a configuration. Of PGM_RSRC2 they state only the bits that nothing else does.
    pub fn stating(config: Config, device: &ClrxDevice) -> Self {
        let of_rsrc = Settings::of_rsrc(device, [0, config.pgm_rsrc2]);
        let mut settings = Settings::from_iter([(Key::Sgprs, config.sgprs.into()), (Key::Vgprs, config.vgprs.into())]);
        for key in [Key::Axes, Key::Field(Field::WorkgroupInfo), Key::Field(Field::Exceptions)] {
            settings.set(key, of_rsrc.get(key).unwrap_or(0));
        }
        settings.set_field(Field::FloatMode, config.float_mode);
        settings.set_field(Field::IeeeMode, config.ieee_mode);
        settings.set_field(Field::GroupSegmentSize, config.local_size);
        settings.set_field(Field::PrivateSegmentSize, config.scratch_size);
        let mut draft = Self { settings, arguments: Arguments::from(config.arguments.clone()), config };
        let built = draft.finish(device, &Usage::default(), 0).pgm_rsrc2;
        draft.settings.add_missing_bits([0, draft.config.pgm_rsrc2], [0, built]);
        draft
    }

    /// As clrxdisasm lists it: with all of PGM_RSRC2, and with this number for the default UAV.
    pub fn listed(mut self, default_uav: u32) -> Self {
        self.settings.set(Key::Rsrc(2), self.config.pgm_rsrc2.into());
        self.config.default_uav = Id::Number(default_uav);
        self
    }

    pub fn print(&self, out: &mut Listing) {
        let settings = &self.settings;
        let config = &self.config;
        let id = |out: &mut Listing, name, id| match id {
            Id::Number(number) => out.numeric(name, number),
            _ => out.flag(name, out.is_exact),
        };
        out.line(Depth::Kernel, ".config");
        out.settings(settings, "", order!(".dims"));
        out.workgroup_size(".cws", config.workgroup_size);
        out.settings(settings, "", order!(".sgprsnum .vgprsnum"));
        out.nonzero(".hwregion", config.region_size);
        out.nonzero(".hwlocal", config.local_size);
        out.settings(settings, "", order!(".floatmode .scratchbuffer?"));
        id(out, ".uavid", config.default_uav);
        if let Some(size) = config.private_size {
            out.numeric(".uavprivate", size);
        }
        id(out, ".printfid", config.printf_uav);
        id(out, ".privateid", config.private_uav);
        id(out, ".cbid", config.constant_uav);
        out.numeric(".earlyexit", config.early_exit);
        out.numeric(".condout", config.conditional_output);
        out.settings(settings, "", order!(".pgmrsrc2 .ieeemode .tgsize"));
        out.flag(".useprintf", config.uses_printf);
        out.flag(".useconstdata", config.uses_constant_data);
        out.settings(settings, "", order!(".exceptions?"));
        for UserData { class, slot, first_sgpr, sgprs } in &config.user_data {
            let class = USER_DATA_CLASSES.get(*class as usize).unwrap_or(&"unknown");
            out.setting(".userdata", format_args!("{class}, {slot}, {first_sgpr}, {sgprs}"));
        }
        config.arguments.iter().for_each(|argument| out.argument(argument, OpenCl::V1));
        for sampler in &config.samplers {
            out.setting(".sampler", format_args!("{sampler:#x}"));
        }
    }
}

fn read_user_data(input: &mut Input, user_sgprs: u32) -> Result<UserData> {
    let class = input.choice("a class of user data", &USER_DATA_CLASSES)? as u32;
    let slot = input.next()?.word()?;
    let first_sgpr = input.next()?.up_to((user_sgprs - 1).into())? as u32;
    Ok(UserData { class, slot, first_sgpr, sgprs: input.next()?.up_to((user_sgprs - first_sgpr).into())? as u32 })
}
