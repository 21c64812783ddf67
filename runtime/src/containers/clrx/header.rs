//! Turns settings into PGM_RSRC1, PGM_RSRC2 and the 256-byte HSA header, and those back into settings.

use gcnkit_isa::gpus::{Capability, ClrxDevice};
use gcnkit_isa::kernel::{self, Field, HEADER, Layout, RSRC1, RSRC2};

use super::{Key, Listing, Order, Settings, Usage};

pub const HEADER_SIZE: usize = kernel::Header::SIZE;
/// Where the control directives start.
const CONTROL: usize = 128;
const USUAL_FLOAT_MODE: u64 = 0xc0;
const WORKGROUP_IDS: [Field; 3] = [Field::WorkgroupIdX, Field::WorkgroupIdY, Field::WorkgroupIdZ];

const USUAL_FIELDS: [(Field, u64); 7] = [
    (Field::VersionMajor, 1),
    (Field::MachineKind, 1),
    (Field::WaveSize, 6),
    (Field::KernargAlignment, 4),
    (Field::GroupSegmentAlignment, 4),
    (Field::PrivateSegmentAlignment, 4),
    (Field::EntryOffset, HEADER_SIZE as u64),
];

pub type Header = [u8; HEADER_SIZE];

/// The order in which the settings of the two registers are listed.
pub static RSRC_ORDER: Order = Order::new(
    ".dims .sgprsnum .vgprsnum .shared_vgprs .privmode .debugmode .dx10clamp .ieeemode .tgsize \
    .floatmode .priority .exceptions? .localsize? .userdatanum .scratchbuffer? .pgmrsrc1 .pgmrsrc2 .pgmrsrc3",
);

/// The order of the header's other settings. Those with no mark are listed even where they are zero.
static HEADER_ORDER: Order = Order::new(
    ".codeversion .machine .kernel_code_entry_offset .kernel_code_prefetch_offset? \
    .kernel_code_prefetch_size? .max_scratch_backing_memory? .use_private_segment_buffer .use_dispatch_ptr \
    .use_queue_ptr .use_kernarg_segment_ptr .use_dispatch_id .use_flat_scratch_init .use_private_segment_size \
    .use_grid_workgroup_count .use_ordered_append_gds .private_elem_size .use_ptr64 .use_dynamic_call_stack \
    .use_debug_enabled .use_xnack_enabled .workitem_private_segment_size? .workgroup_group_segment_size? \
    .gds_segment_size? .kernarg_segment_size? .workgroup_fbarrier_count? .wavefront_sgpr_count? .workitem_vgpr_count? \
    .reserved_vgprs .reserved_sgprs .debug_wavefront_private_segment_offset_sgpr? \
    .debug_private_segment_buffer_sgpr? .kernarg_segment_align .group_segment_align .private_segment_align \
    .wavefront_size .call_convention .runtime_loader_kernel_symbol?",
);

static FIRST_RESERVED: Order = Order::new(".reserved_vgpr_first .reserved_sgpr_first");

/// How many registers a kernel is given.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    /// With the special registers.
    pub sgprs: u32,
    /// Without them.
    pub own_sgprs: u32,
    pub vgprs: u32,
}

/// A stated count holds, unless an edit has made the code write more registers than it did.
pub fn count(stated: Option<u64>, needed: u32, has_grown: bool) -> u32 {
    stated.map_or(needed, |stated| (stated as u32).max(if has_grown { needed } else { 0 }))
}

/// The fields that name the GPU.
pub fn machine_fields([major, minor, stepping]: [u32; 3]) -> [(Field, u64); 3] {
    [
        (Field::MachineMajor, major.into()),
        (Field::MachineMinor, minor.into()),
        (Field::MachineStepping, stepping.into()),
    ]
}

impl Settings {
    /// Settings for an HSA header, where no axis is enabled unless `.dims` says so.
    pub fn for_header() -> Self {
        Self::from_iter([(Key::Axes, 0)])
    }

    /// The registers that the hardware sets up or the code writes. `axes` is for settings that state none.
    pub fn needed_registers(&self, usage: &Usage, user_sgprs: u32, axes: u64) -> [u32; 2] {
        let axes = self.get(Key::Axes).unwrap_or(axes);
        let has_scratch = self.field(Field::PrivateSegmentSize) != 0;
        let sgprs = user_sgprs + (axes & 7).count_ones() + self.field(Field::WorkgroupInfo) + u32::from(has_scratch);
        [sgprs.max(usage.sgprs), (u64::BITS - (axes >> 3 & 7).leading_zeros()).max(usage.vgprs)]
    }

    /// The axes that `.pgmrsrc2` enables.
    pub fn raw_axes(&self, device: &ClrxDevice) -> u64 {
        axes_of(device, self.get(Key::Rsrc(2)).unwrap_or(0) as u32)
    }

    pub fn user_sgprs(&self, device: &ClrxDevice) -> u32 {
        self.get(Key::Field(Field::UserSgprCount)).map_or_else(|| self.implied_user_sgprs(device), |count| count as u32)
    }

    /// One for each register that the `.use_` directives ask for.
    pub fn implied_user_sgprs(&self, device: &ClrxDevice) -> u32 {
        let taken = |(key, value)| match key {
            Key::Field(field) => HEADER.first(field).map_or(0, |setting| u64::from(setting.user_sgprs) * value),
            _ => 0,
        };
        self.entries().map(taken).sum::<u64>().min(device.gpu().user_sgprs.into()) as u32
    }

    pub fn counts(&self, device: &ClrxDevice, usage: &Usage) -> Counts {
        let limits = &device.architecture().limits;
        let special = match (self.field(Field::FlatScratchInit), self.field(Field::XnackEnabled)) {
            (flat_scratch, _) if flat_scratch != 0 || usage.flat_scratch => limits.flat_scratch,
            (_, xnack) if xnack != 0 || usage.xnack_mask => limits.xnack_mask,
            _ => limits.vcc,
        };
        let special = special - u32::from(self.field(Field::Wave32) != 0 && device.gpu().has(Capability::Wave32));
        let [own_sgprs, vgprs] = self.needed_registers(usage, self.user_sgprs(device), self.raw_axes(device));
        let [more_sgprs, more_vgprs] = usage.growth();
        let stated = self.get(Key::Sgprs);
        let sgprs = count(stated, (own_sgprs + special).min(limits.sgprs), more_sgprs);
        Counts {
            sgprs,
            own_sgprs: if stated.is_some() {
                sgprs.saturating_sub(special)
            } else {
                own_sgprs.min(limits.sgprs - limits.vcc)
            },
            vgprs: count(self.get(Key::Vgprs), vgprs, more_vgprs),
        }
    }

    pub fn float_mode(&self) -> u32 {
        self.get(Key::Field(Field::FloatMode)).unwrap_or(USUAL_FLOAT_MODE) as u32
    }

    /// Stores the stated fields that a layout has.
    pub fn store(&self, layout: &Layout, bytes: &mut [u8]) {
        for (key, value) in self.entries() {
            if let Key::Field(field) = key
                && let Some(setting) = layout.first(field)
            {
                setting.set(bytes, value);
            }
        }
    }

    pub fn rsrc1(&self, device: &ClrxDevice, counts: Counts) -> u32 {
        let (gpu, mut bytes) = (device.gpu(), [0; 4]);
        self.store(&RSRC1, &mut bytes);
        RSRC1.set(gpu, &mut bytes, Field::FloatMode, self.float_mode().into());
        let vgpr_blocks = counts.vgprs.saturating_sub(1) / device.architecture().limits.vgpr_granule;
        RSRC1.set(gpu, &mut bytes, Field::VgprBlocks, vgpr_blocks.into());
        if !gpu.has(Capability::AllSgprsAllocated) {
            RSRC1.set(gpu, &mut bytes, Field::SgprBlocks, sgpr_blocks(device, counts));
        }
        u32::from_le_bytes(bytes) | self.get(Key::Rsrc(1)).unwrap_or(0) as u32
    }

    /// `local_size` is zero where the driver fills that field in.
    pub fn rsrc2(&self, device: &ClrxDevice, user_sgprs: u32, local_size: u32) -> u32 {
        let gpu = device.gpu();
        let mut replaced = (self.get(Key::Rsrc(2)).unwrap_or(0) as u32).to_le_bytes();
        let mut added = [0; 4];
        let mut replace = |field, value| RSRC2.set(gpu, &mut replaced, field, value);
        replace(Field::PrivateSegment, (self.field(Field::PrivateSegmentSize) != 0).into());
        replace(Field::UserSgprCount, user_sgprs.into());
        if let Some(axes) = self.get(Key::Axes) {
            (0..).zip(WORKGROUP_IDS).for_each(|(bit, field)| replace(field, axes >> bit & 1));
            replace(Field::WorkitemId, (axes >> 3 & 7).checked_ilog2().unwrap_or(0).into());
        }
        self.store(&RSRC2, &mut added);
        RSRC2.set(gpu, &mut added, Field::UserSgprCount, 0);
        RSRC2.set(gpu, &mut added, Field::LdsBlocks, local_size.div_ceil(gpu.lds.granule).into());
        u32::from_le_bytes(replaced) | u32::from_le_bytes(added)
    }

    /// The header with these settings and registers, and the usual values elsewhere.
    pub fn header(&self, rsrc: [u32; 2], counts: Counts, usage: &Usage, control: Option<[u8; CONTROL]>) -> Header {
        let mut header = [0; HEADER_SIZE];
        USUAL_FIELDS.into_iter().for_each(|(field, value)| put(&mut header, field, value));
        self.store(&HEADER, &mut header);
        let recorded = [(Field::SgprCount, counts.sgprs), (Field::VgprCount, counts.vgprs)];
        for ((field, needed), has_grown) in recorded.into_iter().zip(usage.growth()) {
            put(&mut header, field, count(self.get(Key::Field(field)), needed, has_grown).into());
        }
        let mut typed = kernel::Header(header);
        typed.set_rsrc1(rsrc[0].into());
        typed.set_rsrc2(rsrc[1].into());
        header = typed.0;
        header[CONTROL..].copy_from_slice(&control.unwrap_or([0; CONTROL]));
        for &(offset, value) in &self.bytes {
            header[usize::from(offset)] = value;
        }
        header
    }

    /// Every field of a layout.
    pub fn load(layout: &Layout, bytes: &[u8]) -> Self {
        layout.all().iter().map(|setting| (Key::Field(setting.field), setting.get(bytes))).collect()
    }

    /// The settings of the two registers by name, without the raw values.
    pub fn of_rsrc(device: &ClrxDevice, [rsrc1, rsrc2]: [u32; 2]) -> Self {
        let gpu = device.gpu();
        let bytes = [rsrc1, rsrc2].map(u32::to_le_bytes);
        let first = |field| RSRC1.first(field).map_or(0, |setting| setting.get(&bytes[0]));
        let sgprs = (first(Field::SgprBlocks) + 1) * u64::from(gpu.sgprs.encoding_granule);
        let vgprs = (first(Field::VgprBlocks) + 1) * u64::from(device.architecture().limits.vgpr_granule);
        let lds_blocks = RSRC2.first(Field::LdsBlocks).map_or(0, |setting| setting.get(&bytes[1]));
        let mut settings =
            Self::from_iter([(Key::Axes, axes_of(device, rsrc2)), (Key::Sgprs, sgprs), (Key::Vgprs, vgprs)]);
        settings.set_field(Field::GroupSegmentSize, lds_blocks * u64::from(gpu.lds.granule));
        for (layout, bytes) in [&RSRC1, &RSRC2].into_iter().zip(bytes) {
            let named = layout.settings(gpu).filter(|setting| setting.has_clrx_directive());
            let firsts = named.filter_map(|setting| layout.first(setting.field));
            settings = settings.or(firsts.map(|setting| (Key::Field(setting.field), setting.get(&bytes))));
        }
        settings
    }

    /// Adds the raw values of the two registers.
    pub fn with_rsrc(self, [rsrc1, rsrc2]: [u32; 2]) -> Self {
        self.or([(Key::Rsrc(1), rsrc1.into()), (Key::Rsrc(2), rsrc2.into())])
    }

    /// As clrxdisasm lists the two registers, which takes the exceptions from the wrong one.
    pub fn listed(device: &ClrxDevice, rsrc: [u32; 2]) -> Self {
        let mut settings = Self::of_rsrc(device, rsrc);
        settings.set(Key::Sgprs, settings.get(Key::Sgprs).unwrap_or(0).min(device.architecture().limits.sgprs.into()));
        settings.set_field(Field::Exceptions, RSRC2.get(device.gpu(), &rsrc[0].to_le_bytes(), Field::Exceptions));
        settings.with_rsrc(rsrc)
    }

    /// Leaves out the fields that are zero unless stated.
    pub fn without_defaults(&self) -> Self {
        self.without(|key, value| value == 0 && matches!(key, Key::Field(field) if field != Field::FloatMode))
    }

    /// States the bits of the registers that `built` lacks.
    pub fn add_missing_bits(&mut self, wanted: [u32; 2], built: [u32; 2]) {
        for (number, missing) in [(1, wanted[0] & !built[0]), (2, wanted[1] & !built[1])] {
            if missing != 0 {
                self.set(Key::Rsrc(number), missing.into());
            }
        }
    }

    /// Takes the header's exact counts of registers, where they agree with the blocks of PGM_RSRC1.
    pub fn refine_counts(&mut self, device: &ClrxDevice, header: &Header) {
        let granules = [device.gpu().sgprs.encoding_granule, device.architecture().limits.vgpr_granule];
        for ((key, field), granule) in
            [(Key::Sgprs, Field::SgprCount), (Key::Vgprs, Field::VgprCount)].into_iter().zip(granules)
        {
            let exact = HEADER.get(device.gpu(), header, field);
            if Some(exact.next_multiple_of(granule.into())) == self.get(key) {
                self.set(key, exact);
            }
        }
    }

    /// Adds the fewest settings with which `build` gives `header`.
    pub fn complete(&mut self, header: &Header, build: impl Fn(&Self) -> Header) {
        let mut built = build(self);
        for (directive, _) in HEADER_ORDER.directives().chain(FIRST_RESERVED.directives()) {
            let settings = || directive.fields().iter().filter_map(|&field| HEADER.first(field));
            if settings().any(|setting| setting.get(&built) != setting.get(header)) {
                settings().for_each(|setting| self.set_field(setting.field, setting.get(header)));
                built = build(self);
            }
        }
        if built[..CONTROL] != header[..CONTROL] {
            self.add_missing_bits(rsrc_of(header), rsrc_of(&built));
            let differences =
                (0..CONTROL as u8).zip(header.iter().zip(build(self))).filter(|(_, (wanted, built))| *wanted != built);
            self.bytes.extend(differences.map(|(offset, (&byte, _))| (offset, byte)));
        }
    }
}

fn put(header: &mut Header, field: Field, value: u64) {
    if let Some(setting) = HEADER.first(field) {
        setting.set(header, value);
    }
}

pub fn sgpr_blocks(device: &ClrxDevice, counts: Counts) -> u64 {
    (counts.sgprs.saturating_sub(1) / device.gpu().sgprs.encoding_granule).into()
}

/// The two registers in a header.
pub fn rsrc_of(header: &Header) -> [u32; 2] {
    let header = kernel::Header(*header);
    [header.rsrc1().into(), header.rsrc2().into()]
}

fn axes_of(device: &ClrxDevice, rsrc2: u32) -> u64 {
    let get = |field| RSRC2.get(device.gpu(), &rsrc2.to_le_bytes(), field);
    let groups: u64 = (0..).zip(WORKGROUP_IDS).map(|(bit, field)| get(field) << bit).sum();
    groups | ((2 << get(Field::WorkitemId).min(2)) - 1) << 3
}

impl Listing<'_> {
    /// Lists a header as clrxdisasm does. `prefix` goes ahead of the settings of the two registers.
    pub fn header(&mut self, device: &ClrxDevice, header: &Header, prefix: &str) {
        let mut rsrc = Settings::listed(device, rsrc_of(header));
        let vgpr_blocks = HEADER.get(device.gpu(), header, Field::VgprBlocks);
        rsrc.set(Key::Vgprs, (vgpr_blocks + 1) * u64::from(device.gpu().wave64_vgprs.encoding_granule));
        self.settings(&rsrc, prefix, RSRC_ORDER.directives());
        self.settings(&Settings::load(&HEADER, header), "", HEADER_ORDER.directives());
        self.control_directive(header);
    }

    /// Prints what [`Settings::complete`] added.
    pub fn completion(&mut self, settings: &Settings, header: &Header) {
        self.settings(settings, "", HEADER_ORDER.unmarked());
        let ranges = FIRST_RESERVED.directives().zip([Field::ReservedVgprCount, Field::ReservedSgprCount]);
        self.settings(settings, "", ranges.filter(|&(_, count)| settings.field(count) == 0).map(|(first, _)| first));
        self.header_bytes(settings);
        if header[CONTROL..] != [0; CONTROL] {
            self.control_directive(header);
        }
    }

    fn control_directive(&mut self, header: &Header) {
        self.part(".control_directive", &header[CONTROL..]);
    }
}

pub fn control_of(header: &Header) -> Option<[u8; CONTROL]> {
    header.last_chunk().copied()
}
