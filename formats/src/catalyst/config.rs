//! A kernel's configuration, from which its header, metadata and CAL notes follow, and the way back.

use gcnkit_isa::kernel::Rsrc2;

use super::notes::{self, key};
use super::{Binary, Driver, Encoding, Kernel, metadata};
use crate::driver::argument::{Access, Argument, Class, Slots, Space};
use crate::driver::{Result, invalid, words, words_of};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    pub arguments: Vec<Argument>,
    /// The samplers that are not arguments.
    pub samplers: Vec<u32>,
    pub user_data: Vec<UserData>,
    pub workgroup_size: Option<[u32; 3]>,
    /// Without the two of VCC.
    pub sgprs: u32,
    pub vgprs: u32,
    pub pgm_rsrc2: u32,
    pub float_mode: u32,
    pub ieee_mode: bool,
    pub local_size: u32,
    pub region_size: u32,
    pub scratch_size: u32,
    /// The size of private memory, which otherwise follows from the arguments and `scratch_size`.
    pub private_size: Option<u32>,
    pub default_uav: Id,
    pub printf_uav: Id,
    pub private_uav: Id,
    pub constant_uav: Id,
    pub uses_printf: bool,
    pub uses_constant_data: bool,
    pub early_exit: u32,
    pub conditional_output: u32,
}

/// The number of a UAV with a fixed purpose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Id {
    /// What the driver would choose.
    #[default]
    Usual,
    Absent,
    Number(u32),
}

/// What the driver loads into some SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserData {
    /// An index of [`USER_DATA_CLASSES`].
    pub class: u32,
    pub slot: u32,
    pub first_sgpr: u32,
    pub sgprs: u32,
}

#[rustfmt::skip]
pub const USER_DATA_CLASSES: [&str; 33] = [
    "imm_resource", "imm_sampler", "imm_const_buffer", "imm_vertex_buffer", "imm_uav", "imm_alu_float_const",
    "imm_alu_bool32_const", "imm_gds_counter_range", "imm_gds_memory_range", "imm_gws_base", "imm_work_item_range",
    "imm_work_group_range", "imm_dispatch_id", "imm_scratch_buffer", "imm_heap_buffer", "imm_kernel_arg",
    "sub_ptr_fetch_shader", "ptr_resource_table", "ptr_internal_resource_table", "ptr_sampler_table",
    "ptr_const_buffer_table", "ptr_vertex_buffer_table", "ptr_so_buffer_table", "ptr_uav_table",
    "ptr_internal_global_table", "ptr_extended_user_data", "ptr_indirect_resource", "ptr_indirect_internal_resource",
    "ptr_indirect_uav", "imm_context_base", "imm_lds_esgs_size", "imm_global_offset", "imm_generic_user_data",
];

const UAV_COUNT: u32 = 1024;
const FIRST_BUFFER_UAV: u32 = 9;
const USUAL_CONSTANT_UAV: u32 = 10;
const MAX_USER_DATA: usize = 16;
const USUAL_NOTES_SIZE: usize = 1024;
const HEADER_USES_PRINTF: u32 = 2;
const HEADER_IS_64: u32 = 8;

impl Id {
    pub fn number(self) -> Option<u32> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    fn or_usual(&mut self, usual: Option<u32>) {
        if *self == Self::Usual {
            *self = usual.map_or(Self::Absent, Self::Number);
        }
    }
}

impl Driver {
    fn passes_in_uav(self, argument: &Argument) -> bool {
        argument.space == Some(Space::Global) || argument.space == Some(Space::Constant) && self >= Self::V1348
    }
}

impl Config {
    /// Sets a kernel's header, metadata and notes. Each kernel of a binary needs an `id` of its own.
    pub fn describe(mut self, kernel: &mut Kernel, binary: &Binary, id: u32) -> Result<()> {
        self.choose_defaults(binary.driver);
        self.assign_slots(binary)?;
        let (metadata, argument_size) = metadata::write(&self, &kernel.name, binary, id)?;
        kernel.metadata = metadata;
        kernel.header = self.header(binary);
        kernel.program.notes = self.notes(binary, argument_size).notes;
        Ok(())
    }

    fn choose_defaults(&mut self, driver: Driver) {
        let is_early = driver < Driver::V1348;
        let has_buffers = self.uses_printf || self.arguments.iter().any(|argument| driver.passes_in_uav(argument));
        self.default_uav.or_usual(if is_early {
            Some(9)
        } else {
            (has_buffers || driver > Driver::V1445).then_some(11)
        });
        self.constant_uav.or_usual((!is_early).then_some(USUAL_CONSTANT_UAV));
        self.printf_uav.or_usual((!is_early && (self.uses_printf || driver >= Driver::V1526)).then_some(9));
        self.private_uav.or_usual(Some(8));
        self.private_size = self.private_size.or(Some(self.copied_size(driver).max(self.scratch_size)));
    }

    /// How much private memory the copies of the arguments take.
    fn copied_size(&self, driver: Driver) -> u32 {
        let size = |argument: &Argument| match (driver >= Driver::V1598, argument.is(Class::Structure)) {
            (true, true) => argument.structure_size.saturating_add(15) & !15,
            (true, false) => 0,
            (false, _) if argument.space.is_none() && argument.kind.is_number() => {
                2 * (argument.kind.padded_lanes() * argument.kind.element.size).next_multiple_of(16)
            }
            (false, _) => 32,
        };
        let copies =
            self.arguments.iter().any(|argument| argument.is(Class::Structure) || argument.is(Class::Counter32));
        if copies { self.arguments.iter().map(size).fold(0, u32::saturating_add) } else { 0 }
    }

    fn assign_slots(&mut self, binary: &Binary) -> Result<()> {
        let driver = binary.driver;
        let shared = self.default_uav.number();
        for argument in self.arguments.iter_mut().filter(|argument| driver.passes_in_uav(argument)) {
            let name = argument.name.escape_ascii();
            if shared.is_none() && argument.resource.is_none() {
                return invalid(format!("'{name}' needs a UAV, and the kernel has no default one"));
            }
            if argument.usage.is_none() && *argument.resource.get_or_insert(shared.unwrap_or(0)) != shared.unwrap_or(0)
            {
                return invalid(format!("'{name}' is unused, so it can only have the default UAV"));
            }
        }
        let in_uav = |argument: &Argument| driver.passes_in_uav(argument) && argument.usage.is_some();
        let in_buffer =
            |argument: &Argument| argument.space == Some(Space::Constant) && !driver.passes_in_uav(argument);
        let first_buffer = 2 + u32::from(!binary.global_data.is_empty());
        let first = shared.map_or(0, |id| id.saturating_add(1));
        let kinds = [
            Slots { name: "UAV", takes: &in_uav, allowed: FIRST_BUFFER_UAV..UAV_COUNT, first, shared },
            Slots { name: "constant buffer", takes: &in_buffer, allowed: 2..160, first: first_buffer, shared: None },
            Slots::new("read-only image", 128, &|argument| argument.is_image(Access::Read)),
            Slots::new("write-only image", 8, &|argument| argument.is_image(Access::Write)),
            Slots::new("counter", 8, &|argument| argument.is(Class::Counter32)),
        ];
        kinds.iter().try_for_each(|slots| slots.assign(&mut self.arguments))
    }

    fn header(&self, binary: &Binary) -> Vec<u8> {
        let private_since = |driver| self.private_size.filter(|_| binary.driver >= driver).unwrap_or(0);
        let flags = HEADER_IS_64 * u32::from(binary.is_64) + HEADER_USES_PRINTF * u32::from(self.uses_printf);
        words([private_since(Driver::V1642), 0, private_since(Driver::V1348), self.local_size, flags, 1, 0, 0])
    }

    fn notes(&self, binary: &Binary, argument_size: u32) -> Encoding {
        let count = |test: &dyn Fn(&Argument) -> bool| self.arguments.iter().filter(|argument| test(argument)).count();
        let mut images: Vec<_> = (0..count(&|argument| argument.is_image(Access::Read)) as u32).collect();
        if binary.driver < Driver::V1124 {
            images.reverse();
        }
        let passed = count(&|argument| argument.is(Class::Sampler)) as u32;
        let samplers = (passed..passed + self.samplers.len() as u32).chain(0..passed);
        let mask = self.uav_mask(binary.driver);

        let mut encoding = Encoding { notes: Vec::with_capacity(USUAL_NOTES_SIZE), ..Encoding::default() };
        for (kind, contents) in [
            (notes::INPUTS, &images[..]),
            (notes::OUTPUTS, &[]),
            (notes::UAVS, self.uavs(binary.driver).as_flattened()),
            (notes::CONDITIONAL_OUTPUT, &[self.conditional_output]),
            (notes::FLOAT_CONSTANTS, &[]),
            (notes::INTEGER_CONSTANTS, &[]),
            (notes::BOOLEAN_CONSTANTS, &[]),
            (notes::EARLY_EXIT, &[self.early_exit]),
            (notes::GLOBAL_BUFFERS, &[]),
            (notes::CONSTANT_BUFFERS, self.constant_buffers(binary, argument_size).as_flattened()),
            (notes::INPUT_SAMPLERS, &samplers.flat_map(|slot| [0, slot]).collect::<Vec<_>>()),
            (notes::SCRATCH_BUFFERS, &[self.scratch_size.div_ceil(4)]),
            (notes::PERSISTENT_BUFFERS, &[]),
            (notes::PROGRAM_INFO, self.program_info(binary, &mask).as_flattened()),
            (notes::SUB_CONSTANT_BUFFERS, &[]),
            (notes::UAV_MAILBOX_SIZE, &[0]),
            (notes::UAV_MASK, &mask),
        ] {
            encoding.add_words(kind, contents);
        }
        encoding
    }

    fn uavs(&self, driver: Driver) -> Vec<[u32; 4]> {
        let is_early = driver < Driver::V1124;
        let entry = |argument: &Argument| match (argument.kind.class(), argument.resource?) {
            (_, slot) if argument.space == Some(Space::Global) => Some([slot, 4, 0, 5]),
            (Class::Image(dimensions), slot) if argument.access == Access::Write => {
                Some(if is_early { [slot, 2, dimensions, 3] } else { [slot, 2, 2, 5] })
            }
            _ => None,
        };
        let printf = self.uses_printf.then(|| [self.default_uav.number().unwrap_or(0), 4 * u32::from(is_early), 0, 5]);
        if !is_early {
            return self.arguments.iter().filter_map(entry).chain(printf).collect();
        }
        let (images, buffers): (Vec<_>, Vec<_>) = self.arguments.iter().partition(|argument| argument.kind.is_image());
        images.into_iter().filter_map(entry).chain(printf).chain(buffers.into_iter().filter_map(entry)).collect()
    }

    /// Each with its size in units of 16 bytes, which only the earliest drivers state.
    fn constant_buffers(&self, binary: &Binary, argument_size: u32) -> Vec<[u32; 2]> {
        let passed = self.arguments.iter().filter(|argument| argument.space == Some(Space::Constant)).map(|argument| {
            let size = if argument.constant_size == 0 { 4096 } else { argument.constant_size.div_ceil(16) };
            [argument.resource.unwrap_or(0), size]
        });
        let has_data = !binary.global_data.is_empty() && binary.driver < Driver::V1348;
        let data = has_data.then(|| [2, binary.global_data.len().div_ceil(16) as u32]);
        let fixed = [[0, 15], [1, argument_size.div_ceil(16)]].into_iter();
        if binary.driver < Driver::V1124 {
            fixed.chain(data).chain(passed).rev().collect()
        } else {
            fixed.chain(passed).chain(data).map(|[slot, _]| [slot, 0]).collect()
        }
    }

    fn uav_mask(&self, driver: Driver) -> [u32; 32] {
        let images = self.arguments.iter().filter(|argument| argument.is_image(Access::Write));
        let images = (0..).zip(images).filter(|(_, image)| image.usage.is_some()).map(|(slot, _)| slot);
        let buffers =
            self.arguments.iter().filter(|argument| driver.passes_in_uav(argument) && argument.usage.is_some());
        let constants = self.constant_uav.number().filter(|_| self.uses_constant_data && driver >= Driver::V1348);
        let printf = self.uses_printf.then(|| self.printf_uav.number().unwrap_or(9));
        let mut mask = [0; 32];
        for slot in images.chain(buffers.filter_map(|buffer| buffer.resource)).chain(constants).chain(printf) {
            mask[(slot % UAV_COUNT / 32) as usize] |= 1 << (slot % 32);
        }
        mask
    }

    fn program_info(&self, binary: &Binary, mask: &[u32; 32]) -> Vec<[u32; 2]> {
        let series = |first: u32, values: &[u32]| (first..).zip(values).map(|(key, &value)| [key, value]).collect();
        let mut user_data = vec![self.user_data.len() as u32];
        user_data.extend(self.user_data.iter().flat_map(|data| [data.class, data.slot, data.first_sgpr, data.sgprs]));
        if binary.driver < Driver::V1124 {
            user_data.resize(1 + 4 * MAX_USER_DATA, 0);
        }
        let limits = &binary.device.architecture().limits;
        let lds_blocks = u32::from(Rsrc2::from(self.pgm_rsrc2).lds_blocks(binary.device.gpu()));
        let parts: [Vec<_>; 6] = [
            series(key::USER_DATA_COUNT, &user_data),
            vec![
                [key::VGPRS, self.vgprs],
                [key::SGPRS, self.sgprs],
                [key::MAX_SGPRS, limits.sgprs - limits.vcc],
                [key::MAX_VGPRS, binary.device.gpu().vgprs],
                [key::FLOAT_MODE, self.float_mode],
                [key::IEEE_MODE, self.ieee_mode.into()],
                [key::SCRATCH_WORDS, self.scratch_size.div_ceil(4)],
                [key::PGM_RSRC2, self.pgm_rsrc2],
            ],
            series(key::WORKGROUP_SIZE, &self.workgroup_size.unwrap_or([256, 0, 0])),
            vec![[key::ORDERED_APPEND, 0], [key::FIRST_UAVS, mask[0]]],
            series(key::UAV_MASK, mask),
            vec![
                [key::WAVES_PER_SIMD, 1],
                [key::WAVE_SIZE, 64],
                [key::MAX_LDS, limits.lds],
                [key::LDS, lds_blocks << 8],
            ],
        ];
        parts.concat()
    }

    /// The configuration that a kernel's header, metadata and notes describe. They may say more than it can hold.
    pub fn of(kernel: &Kernel, driver: Driver) -> Result<Self> {
        let last = kernel.program.last_notes();
        let entries: foldhash::HashMap<_, _> = last.pairs(notes::PROGRAM_INFO).collect();
        let info = |key: u32| entries.get(&key).copied().unwrap_or(0);
        let user_data = (0..info(key::USER_DATA_COUNT).min(MAX_USER_DATA as u32)).map(|index| {
            let [class, slot, first_sgpr, sgprs] =
                [1, 2, 3, 4].map(|part| info(key::USER_DATA_COUNT + 4 * index + part));
            UserData { class, slot, first_sgpr, sgprs }
        });
        let mut config = Self {
            user_data: user_data.collect(),
            sgprs: info(key::SGPRS),
            vgprs: info(key::VGPRS),
            pgm_rsrc2: info(key::PGM_RSRC2),
            float_mode: info(key::FLOAT_MODE),
            ieee_mode: info(key::IEEE_MODE) != 0,
            scratch_size: last.first_word(notes::SCRATCH_BUFFERS).wrapping_mul(4),
            uses_printf: words_of(&kernel.header).nth(4).is_some_and(|flags| flags & HEADER_USES_PRINTF != 0),
            uses_constant_data: driver >= Driver::V1348 && info(key::FIRST_UAVS) >> USUAL_CONSTANT_UAV & 1 != 0,
            early_exit: last.first_word(notes::EARLY_EXIT),
            conditional_output: last.first_word(notes::CONDITIONAL_OUTPUT),
            ..metadata::read(kernel)?
        };

        let sizes: foldhash::HashMap<_, _> =
            last.pairs(notes::CONSTANT_BUFFERS).filter(|_| driver < Driver::V1124).collect();
        let mut images = 0..;
        for argument in &mut config.arguments {
            let image = argument.is_image(Access::Write).then(|| images.next()).flatten();
            if let Some(slot) = image.or(argument.resource.filter(|_| driver.passes_in_uav(argument))) {
                let is_used = slot < UAV_COUNT && info(key::UAV_MASK + slot / 32) >> (slot % 32) & 1 != 0;
                argument.usage = argument.usage.filter(|_| is_used);
            }
            if let (Some(Space::Constant), Some(slot)) = (argument.space, argument.resource) {
                argument.constant_size = sizes.get(&slot).map_or(0, |size| size << 4);
            }
        }
        Ok(config)
    }
}
