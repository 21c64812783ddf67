//! Where each container wants a kernel's arguments.

use super::flatten::{Flattener, Origin};
use super::opencl::{Kernel, Kind, Parameter};
use super::{Argument, Error, Handle, Leaf, MAX_SIZE, Options, Passing, Qualifiers, Shape, Signature, Slot};
use crate::Format;

const DWORD: u64 = 4;

/// Catalyst gives each argument whole rows of a constant buffer.
const CATALYST_ROW: u64 = 16;

/// The global offsets, and pointers for printf and for enqueueing.
const OPENCL2_SETUP_ARGUMENTS: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// Each at its own alignment, from `start` on.
    Hsa {
        start: u64,
    },
    /// The same, in CLRX's ROCm binaries. Their `.arg` has an offset in the newer metadata, else an alignment.
    Rocm {
        has_offsets: bool,
    },
    /// Each in whole dwords.
    Gallium {
        start: u64,
    },
    Catalyst,
    /// After the setup arguments. A vector is aligned like its elements, and a struct is passed by address.
    OpenCl2,
}

impl Convention {
    /// Where the arguments start without an HSA kernel header: after three dimensions of three sizes.
    pub const AFTER_GRID_SIZES: u64 = 9 * DWORD;

    pub fn usual(format: Format) -> Self {
        match format {
            Format::Hsa | Format::Pal | Format::Mesa | Format::Raw => Self::Hsa { start: 0 },
            Format::Bare => Self::Hsa { start: Self::AFTER_GRID_SIZES },
            Format::Gallium => Self::Gallium { start: Self::AFTER_GRID_SIZES },
            Format::Amd => Self::Catalyst,
            Format::AmdCl2 => Self::OpenCl2,
            Format::Rocm => Self::Rocm { has_offsets: false },
        }
    }

    /// Whether global pointers have 32 bits unless the source says `.64bit`.
    pub fn has_narrow_pointers(self) -> bool {
        matches!(self, Self::Catalyst | Self::OpenCl2)
    }

    fn start(self, pointer_size: u64) -> u64 {
        match self {
            Self::Hsa { start } | Self::Gallium { start } => start,
            Self::OpenCl2 => OPENCL2_SETUP_ARGUMENTS * pointer_size,
            Self::Rocm { .. } | Self::Catalyst => 0,
        }
    }

    /// How much room a slot takes, and its alignment.
    pub(super) fn room(self, slot: &Slot, pointer_size: u64) -> (u64, u64) {
        match (self, slot.passing) {
            (Self::Hsa { .. } | Self::Rocm { .. }, _) => (slot.size, slot.alignment),
            (Self::Gallium { .. }, _) => (slot.size.next_multiple_of(DWORD), slot.alignment.max(DWORD)),
            (Self::Catalyst, Passing::Handle(Handle::Image(_), _)) => (2 * CATALYST_ROW, CATALYST_ROW),
            (Self::Catalyst, Passing::Value(Shape::Numbers(lane, lanes))) => {
                (lane.size.max(DWORD) * lanes.next_power_of_two(), CATALYST_ROW)
            }
            (Self::Catalyst, _) => (slot.size, CATALYST_ROW),
            (Self::OpenCl2, Passing::Value(Shape::Numbers(lane, _))) => (slot.size, lane.size),
            (Self::OpenCl2, _) => (pointer_size, pointer_size),
        }
    }
}

struct Segment {
    options: Options,
    end: u64,
    slots: Vec<Slot>,
}

impl Segment {
    /// Returns the slot's offset.
    fn add(&mut self, mut slot: Slot) -> u64 {
        let (room, alignment) = self.options.convention.room(&slot, self.options.pointer_size);
        slot.offset = self.end.next_multiple_of(alignment);
        self.end = slot.offset + room;
        self.slots.push(slot);
        self.end - room
    }

    fn check_size(&self, more: u64, parameter: &Parameter) -> Result<(), Error> {
        if self.end + more <= MAX_SIZE {
            return Ok(());
        }
        Err(Error::new(parameter.position, format!("with this, the arguments take more than {} MiB", MAX_SIZE >> 20)))
    }

    fn add_argument(&mut self, flattener: &mut Flattener, parameter: &Parameter) -> Result<Argument, Error> {
        let whole = self.whole_slot(flattener, parameter);
        let (name, type_name, size) = (whole.name.clone(), whole.type_name.clone(), whole.size);
        self.check_size(size, parameter)?;
        let mut leaves = flattener.leaves(parameter)?;
        let is_record = matches!(flattener.types[parameter.declared].kind, Kind::Record(_));
        let offset = if is_record && self.options.flatten {
            for (leaf, origin) in &mut leaves {
                leaf.offset = self.add(flattener.slot(&leaf.path, *origin));
            }
            leaves.first().map_or(self.end, |(leaf, _)| leaf.offset)
        } else if is_record && self.options.convention == Convention::OpenCl2 {
            let message =
                "this container passes a struct by its address; add `flatten` to pass its leaves, or use a pointer";
            return Err(Error::new(parameter.position, message));
        } else {
            let widens_lanes = self.options.convention == Convention::Catalyst && !is_record;
            let offset = self.add(whole);
            for (leaf, _) in &mut leaves {
                let stride = if widens_lanes { (DWORD / leaf.size).max(1) } else { 1 };
                leaf.offset = offset + leaf.inner_offset * stride;
            }
            offset
        };
        self.check_size(0, parameter)?;
        let leaves: Vec<Leaf> = leaves.into_iter().map(|(leaf, _)| leaf).collect();
        Ok(Argument { name, type_name, offset, size, leaves })
    }

    /// clang describes a record that is only a pointer as that pointer, with nothing known of its target.
    fn whole_slot(&self, flattener: &Flattener, parameter: &Parameter) -> Slot {
        let mut slot = flattener.slot(&parameter.name, Origin::Declared(parameter.declared));
        let element = flattener.types.single_element(parameter.declared).filter(|&it| it != parameter.declared);
        if let Some(Passing::Pointer { to, space, .. }) = element.map(|element| flattener.passing(element))
            && matches!(self.options.convention, Convention::Hsa { .. })
        {
            slot.passing = Passing::Pointer { to, alignment: 1, space, qualifiers: Qualifiers::default() };
        }
        slot
    }
}

pub fn place(flattener: &mut Flattener, kernel: &Kernel, options: Options) -> Result<Signature, Error> {
    let mut segment = Segment { options, end: options.convention.start(options.pointer_size), slots: Vec::new() };
    let arguments = kernel.parameters.iter().map(|parameter| segment.add_argument(flattener, parameter));
    let arguments = arguments.collect::<Result<_, _>>()?;
    Ok(Signature {
        name: kernel.name.clone(),
        size: segment.end.next_multiple_of(DWORD),
        alignment: segment.slots.iter().map(|slot| slot.alignment).fold(DWORD, u64::max),
        arguments,
        slots: segment.slots,
        required_workgroup_size: kernel.workgroup.required_size,
        max_flat_workgroup_size: kernel.workgroup.max_flat_size,
    })
}
