//! An OpenCL 2.0 kernel's configuration, from which its metadata, setup and stub follow.
//!
//! `.hsaconfig` states the setup field by field. `.config` has the driver's own choices for most of them.

use gcnkit_formats::driver::argument::{Argument, Class, Space, Type};
use gcnkit_formats::opencl2::{Binary, CodeStatistics, Config, Driver, Stub, argument_size};
use gcnkit_isa::kernel::Field;

use crate::Target;
use crate::assembler::Result;
use crate::containers::clrx::{
    Arguments, Counts, Directive, Header, Input, Key, Level, OpenCl, SEPARATE_AXES, Settings,
};
use crate::containers::clrx::{UNIFIED_SGPR_COUNT, Usage, count, device, instructions};
use crate::instruction::Group;
use crate::syntax::SyntaxError;

/// What a kernel of `.config` is given. Each has all of those before it.
pub(super) const FEATURES: [(&str, Field); 4] = [
    (".useargs", Field::KernargSegmentPtr),
    (".usesetup", Field::DispatchPtr),
    (".useenqueue", Field::FlatScratchInit),
    (".usegeneric", Field::QueuePtr),
];
pub(super) const ENQUEUE: usize = 2;
pub(super) const GENERIC: usize = 3;

const OWN_DIRECTIVES: [&str; 8] = [
    ".arg",
    ".setupargs",
    ".cws",
    ".reqd_work_group_size",
    ".work_group_size_hint",
    ".vectypehint",
    ".gdssize",
    ".default_hsa_features",
];

/// The arguments that the runtime passes ahead of the kernel's own.
const HIDDEN_ARGUMENTS: [&str; 6] =
    ["global_offset_0", "global_offset_1", "global_offset_2", "printf_buffer", "vqueue_pointer", "aqlwrap_pointer"];

#[derive(Clone, Default)]
pub(super) struct Draft {
    pub is_hsa: bool,
    pub settings: Settings,
    /// One for each of [`FEATURES`].
    pub features: [bool; 4],
    pub arguments: Arguments,
    /// The sizes and the hints.
    pub config: Config,
    pub samplers: Vec<u32>,
}

pub(super) struct Described {
    pub header: Header,
    pub stub: Stub,
}

fn shared_directive(name: &str) -> Option<Directive> {
    Directive::named(name).filter(|directive| directive.level <= Level::Header)
}

pub(super) fn is_setting(name: &str) -> bool {
    OWN_DIRECTIVES.contains(&name) || FEATURES.iter().any(|row| row.0 == name) || shared_directive(name).is_some()
}

pub(super) fn statistics(target: &Target, code: &[u8]) -> CodeStatistics {
    let mut statistics = CodeStatistics { size: code.len() as u32, ..CodeStatistics::default() };
    let mut other_words = statistics.size / 4;
    for instruction in instructions(target, code) {
        other_words -= instruction.words().len() as u32;
        statistics.instructions += 1;
        statistics.global_accesses += u32::from(instruction.is_in(Group::VMEM));
        statistics.local_accesses += u32::from(instruction.is_in(Group::LDS));
    }
    CodeStatistics { instructions: statistics.instructions + other_words, ..statistics }
}

impl Draft {
    pub fn new(is_hsa: bool) -> Self {
        Self { is_hsa, settings: if is_hsa { Settings::for_header() } else { Settings::default() }, ..Self::default() }
    }

    pub fn directive(&mut self, input: &mut Input, is_from_binary: bool) -> Result {
        let is_64 = input.asm.clrx.is_64bit;
        match input.name {
            ".arg" => self.arguments.read(input, OpenCl::V2)?,
            ".setupargs" => {
                input.require(self.arguments.list.is_empty(), "belongs ahead of the other arguments")?;
                self.arguments = Arguments::from(Vec::from(HIDDEN_ARGUMENTS.map(|name| hidden_argument(name, is_64))));
            }
            ".cws" | ".reqd_work_group_size" => self.config.workgroup_size = input.workgroup_size()?,
            ".work_group_size_hint" => self.config.workgroup_size_hint = input.workgroup_size()?,
            ".vectypehint" => self.config.vector_type_hint = input.identifier()?,
            ".gdssize" => {
                let most = device(input.asm).map_err(SyntaxError::statement)?.architecture().limits.gds;
                self.settings.set_field(Field::GdsSegmentSize, input.up_to(most.into())?);
            }
            ".default_hsa_features" => {
                input.require(self.is_hsa, "belongs in .hsaconfig")?;
                self.settings.reset_properties(&[Field::PrivateSegmentBuffer, Field::KernargSegmentPtr]);
                self.settings.set_field(Field::Ptr64, is_64);
            }
            name => {
                if let Some(directive) = shared_directive(name) {
                    input.require(self.is_hsa || directive.level <= Level::Rsrc, "belongs in .hsaconfig")?;
                    return self.settings.read(directive, input, is_from_binary);
                }
                input.require(!self.is_hsa, "belongs in .config")?;
                for (row, is_used) in FEATURES.iter().zip(&mut self.features) {
                    *is_used |= row.0 == name;
                }
            }
        }
        Ok(())
    }

    /// `stated` are the draft's settings, or others to try. An error continues a sentence that starts with the
    /// kernel's name.
    pub fn describe(
        &self,
        stated: &Settings,
        binary: &Binary,
        usage: &Usage,
        policy: u32,
        control: Option<[u8; 128]>,
    ) -> Result<Described, String> {
        let device = binary.device;
        let local_size = stated.field(Field::GroupSegmentSize);
        let (settings, counts) = if self.is_hsa {
            let counts = stated.counts(device, usage);
            (stated.clone(), Counts { sgprs: counts.sgprs.max(1), vgprs: counts.vgprs.max(1), ..counts })
        } else {
            (self.drivers_settings(stated, binary), self.drivers_counts(stated, binary, usage, policy)?)
        };
        let settings = settings.or_fields(&[
            (Field::KernargSize, argument_size(&self.arguments.list, binary)),
            (Field::ReservedSgprFirst, counts.own_sgprs.into()),
            (Field::ReservedVgprFirst, counts.vgprs.into()),
        ]);
        let rsrc2 = |local_size| settings.rsrc2(device, settings.user_sgprs(device), local_size);
        let float_mode = settings.float_mode();
        let scratch_size = settings.field(Field::PrivateSegmentSize);
        let Counts { sgprs: all_sgprs, own_sgprs: sgprs, vgprs } = counts;
        // The stub does not count the registers of generic addressing.
        let all_sgprs =
            if self.is_hsa || self.features[ENQUEUE] { all_sgprs } else { sgprs + device.architecture().limits.vcc };
        Ok(Described {
            header: settings.header([settings.rsrc1(device, counts), rsrc2(0)], counts, usage, control),
            stub: Stub { sgprs, all_sgprs, vgprs, float_mode, scratch_size, local_size, pgm_rsrc2: rsrc2(local_size) },
        })
    }

    /// What the metadata says.
    pub fn into_config(self) -> Config {
        Config {
            arguments: self.arguments.list,
            enqueues: self.features[ENQUEUE],
            has_local_memory: self.settings.field(Field::GroupSegmentSize) != 0,
            scratch_size: self.settings.field(Field::PrivateSegmentSize),
            ..self.config
        }
    }

    /// The user SGPRs that the features ask for.
    fn feature_settings(&self) -> Settings {
        let count = self.features.iter().rposition(|&is_used| is_used).map_or(0, |last| last + 1);
        let fields = FEATURES[..count].iter().map(|row| row.1).chain([Field::PrivateSegmentBuffer]);
        fields.map(|field| (Key::Field(field), 1)).collect()
    }

    /// The stated settings, with what the driver would add.
    fn drivers_settings(&self, stated: &Settings, binary: &Binary) -> Settings {
        let architecture = binary.device.architecture();
        let mut settings = self.feature_settings();
        let mut counted = settings.clone();
        if architecture.always_flat_scratch {
            counted.set_field(Field::FlatScratchInit, true);
        }
        if architecture.declares_flat_scratch {
            settings.set_field(Field::FlatScratchInit, true);
        }
        settings.set_field(Field::UserSgprCount, counted.user_sgprs(binary.device));
        let mut settings = settings.or(stated.entries());
        if let Some(axes) = settings.get(Key::Axes).filter(|axes| self.features[ENQUEUE] && axes & SEPARATE_AXES == 0) {
            settings.set(Key::Axes, axes | 7 << 3);
        }
        let has_xnack = binary.driver == Driver::V1912 && architecture.limits.xnack_mask > architecture.limits.vcc;
        let properties = [
            (Field::PrivateElementSize, 1),
            (Field::Ptr64, binary.is_64.into()),
            (Field::XnackEnabled, has_xnack.into()),
        ];
        let settings = settings.or_fields(&properties);
        if binary.driver.has_inner_file() {
            return settings.or_fields(&[(Field::VersionMinor, 1), (Field::Dx10Clamp, 1)]);
        }

        let uses_pipes =
            self.arguments.list.iter().any(|argument| argument.is(Class::Pipe) && argument.usage.is_some());
        let private_alignment = match (self.features[ENQUEUE], settings.field(Field::PrivateSegmentSize)) {
            (false, 1..) => 4,
            (enqueues, _) => 3 * u64::from(enqueues || uses_pipes),
        };
        let group_alignment = 2 * u64::from(settings.field(Field::GroupSegmentSize) != 0);
        settings.or_fields(&[
            (Field::KernargAlignment, 3),
            (Field::GroupSegmentAlignment, group_alignment),
            (Field::PrivateSegmentAlignment, private_alignment),
        ])
    }

    fn drivers_counts(
        &self,
        settings: &Settings,
        binary: &Binary,
        usage: &Usage,
        policy: u32,
    ) -> Result<Counts, String> {
        let device = binary.device;
        let limits = &device.architecture().limits;
        let special = if self.features[ENQUEUE] || self.features[GENERIC] { limits.flat_scratch } else { limits.vcc };
        let included = if policy >= UNIFIED_SGPR_COUNT { special } else { 0 };
        let stated = settings.get(Key::Sgprs).map(|stated| stated.saturating_sub(included.into()));
        if stated.is_some_and(|stated| stated > (limits.sgprs - special).into()) {
            return Err(format!("has more than {} SGPRs, with {special} for the special registers", limits.sgprs));
        }
        let user_sgprs = self.feature_settings().user_sgprs(device);
        let [sgprs, vgprs] = settings.needed_registers(usage, user_sgprs, settings.raw_axes(device));
        let own_sgprs = count(stated, sgprs.min(limits.sgprs - special), usage.growth()[0]);
        Ok(Counts {
            sgprs: own_sgprs + special,
            own_sgprs,
            vgprs: count(settings.get(Key::Vgprs), vgprs, usage.growth()[1]),
        })
    }
}

fn hidden_argument(name: &str, is_64: bool) -> Argument {
    let is_buffer = name.ends_with("buffer");
    let integer = Type::named(if is_64 { b"long" } else { b"int" }).filter(|_| !is_buffer);
    Argument {
        type_name: b"size_t".to_vec(),
        space: is_buffer.then_some(Space::Global),
        usage: None,
        ..Argument::new(["_.", name].concat(), integer.unwrap_or(Type::of(Class::Void)))
    }
}
