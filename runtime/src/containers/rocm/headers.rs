//! Writes each kernel's header or descriptor.

use gcnkit_formats::rocm::{Binary, DESCRIPTOR_SIZE, Layout, Region, RegionKind};
use gcnkit_isa::gpus::{Capability, ClrxDevice};
use gcnkit_isa::kernel::{self, DESCRIPTOR, Descriptor, Field, HEADER};

use super::Rocm;
use super::metadata::Writer;
use crate::assembler::{Assembler, Result};
use crate::containers::clrx::{Counts, Failure, HEADER_SIZE, Header, Kernel, Key, Owner, Program, Settings, TEXT};
use crate::containers::clrx::{device, machine_fields, sgpr_blocks};

/// Shared VGPRs are counted in blocks of this size.
pub(super) const SHARED_VGPR_BLOCK: u32 = 8;

impl Rocm {
    /// Writes a kernel's header or descriptor, and its metadata, which is completed from that.
    pub(super) fn add_kernel_to(
        &self,
        binary: &mut Binary,
        index: usize,
        writer: Option<&mut Writer>,
        program: &Program,
        asm: &mut Assembler,
    ) -> Result<(), Failure> {
        let device = device(asm)?;
        let has_descriptor = self.layout == Layout::Llvm10;
        let offset = program.kernel_offset(asm, index, program.find(Owner::Main, TEXT))?;
        let descriptor = index * DESCRIPTOR_SIZE as usize;
        let control = program.control_directive(asm, index)?;
        if has_descriptor && control.is_some() {
            return Err(program.failure(index, "has control directives, for which a descriptor has no room"));
        }
        let (layout, place, needs) = match &mut binary.rodata {
            Some(rodata) if has_descriptor => {
                (&DESCRIPTOR, rodata.get_mut(descriptor..), "64 bytes of .globaldata, for its descriptor")
            }
            _ => (&HEADER, binary.code.get_mut(offset..), "256 bytes at its label, for its header"),
        };
        let place = place.and_then(|place| place.get_mut(..layout.size));
        let place = place.ok_or_else(|| program.failure(index, format!("needs {needs}")))?;

        let metadata = &self.metadata.kernels[index];
        let mut header = None;
        if let Some(settings) = &self.kernels[index].settings {
            let argument_size = metadata.argument_size(self.has_packed_metadata);
            let settings = self.complete(settings, &program.kernels[index], device, argument_size);
            let (mut bytes, counts) = self.header(&settings, index, program, device, control)?;
            if !asm.options.drop_in {
                allocate_for_wave_size(&mut bytes, device, counts);
            }
            if has_descriptor {
                write_descriptor(place, &settings, &bytes);
            } else {
                place.copy_from_slice(&bytes);
            }
            header = Some((bytes, counts));
        }
        if let Some(writer) = writer {
            let mut properties = metadata.properties.clone();
            if let Some((header, counts)) = header {
                properties.complete_from_config(&header, counts);
            }
            properties.complete_from(layout, place, self.has_packed_metadata);
            writer.add(&properties, &metadata.arguments);
        }

        let kind = if self.kernels[index].is_function { RegionKind::Function } else { RegionKind::Kernel };
        let descriptor = (has_descriptor && kind == RegionKind::Kernel).then_some(descriptor as u64);
        binary.regions.push(Region {
            name: program.kernels[index].name.clone(),
            kind,
            offset: offset as u64,
            size: 0,
            descriptor,
        });
        Ok(())
    }

    /// For a kernel that gets fewer VGPRs from CLRX than it writes.
    pub(super) fn warn_of_missing_vgprs(
        &self,
        index: usize,
        program: &Program,
        asm: &mut Assembler,
    ) -> Result<(), Failure> {
        let Some(settings) = &self.kernels[index].settings else { return Ok(()) };
        let (device, kernel) = (device(asm)?, &program.kernels[index]);
        let settings = self.complete(settings, kernel, device, 0);
        let (header, counts) = self.header(&settings, index, program, device, None)?;
        let written = kernel.usage.vgprs;
        let allocated =
            (HEADER.get(device.gpu(), &header, Field::VgprBlocks) as u32 + 1) * vgpr_granule(&header, device);
        if written > allocated && written <= counts.vgprs {
            let reason = format!(
                "writes {written} VGPRs and gets {allocated}, since CLRX counts them for wave32; \
                 add .use_wave32, or build it with gcnkit asm"
            );
            asm.warning(kernel.location, program.failure(index, reason).message);
        }
        Ok(())
    }

    fn complete(&self, stated: &Settings, kernel: &Kernel, device: &ClrxDevice, argument_size: u64) -> Settings {
        let usual = [(Field::VersionMinor, (self.layout != Layout::Old).into()), (Field::KernargSize, argument_size)];
        let mut settings = stated.clone().or_fields(&usual).or_fields(&machine_fields(self.version.or(device.gallium)));
        if kernel.has_wave_directive {
            settings.set_field(Field::Wave32, kernel.wave32);
        }
        settings
    }

    fn header(
        &self,
        settings: &Settings,
        index: usize,
        program: &Program,
        device: &ClrxDevice,
        control: Option<[u8; HEADER_SIZE / 2]>,
    ) -> Result<(Header, Counts), Failure> {
        let gpu = device.gpu();
        let usage = &program.kernels[index].usage;
        let counts = settings.counts(device, usage);
        let counts = Counts { sgprs: counts.sgprs.max(1), vgprs: counts.vgprs.max(1), ..counts };
        if counts.vgprs.next_multiple_of(SHARED_VGPR_BLOCK) + settings.get(Key::SharedVgprs).unwrap_or(0) as u32
            > gpu.vgprs
        {
            return Err(program.failure(index, format!("has more than {} VGPRs, with the shared ones", gpu.vgprs)));
        }
        let local_size = if self.layout == Layout::Old { settings.field(Field::GroupSegmentSize) } else { 0 };
        let rsrc = [settings.rsrc1(device, counts), settings.rsrc2(device, settings.user_sgprs(device), local_size)];
        let mut header = settings.header(rsrc, counts, usage, control);
        // LLVM 10 still counted SGPRs for GPUs that ignore the count.
        if self.layout == Layout::Llvm10 && self.has_packed_metadata && gpu.has(Capability::AllSgprsAllocated) {
            let blocks = HEADER.get(gpu, &header, Field::SgprBlocks) | sgpr_blocks(device, counts);
            HEADER.set(gpu, &mut header, Field::SgprBlocks, blocks);
        }
        Ok((header, counts))
    }
}

fn vgpr_granule(header: &Header, device: &ClrxDevice) -> u32 {
    device.gpu().vgpr_file(HEADER.get(device.gpu(), header, Field::Wave32) != 0).encoding_granule
}

/// Where a GPU has both sizes of wave, CLRX counts VGPRs in the blocks of wave32. Those of wave64 are half as large.
fn allocate_for_wave_size(header: &mut Header, device: &ClrxDevice, counts: Counts) {
    // clrxdisasm lists a header's `.wavefront_size 32`, and not the bit that the hardware goes by.
    if device.gpu().has(Capability::Wave32) && HEADER.get(device.gpu(), header, Field::WaveSize) == 32u64.ilog2().into()
    {
        HEADER.set(device.gpu(), header, Field::Wave32, 1);
    }
    let needed = u64::from((counts.vgprs - 1) / vgpr_granule(header, device));
    let stated = HEADER.get(device.gpu(), header, Field::VgprBlocks);
    HEADER.set(device.gpu(), header, Field::VgprBlocks, needed.max(stated));
}

fn write_descriptor(bytes: &mut [u8], settings: &Settings, header: &Header) {
    let sizes = [Field::GroupSegmentSize, Field::PrivateSegmentSize].map(|field| (field, settings.field(field).into()));
    let entry = settings.get(Key::Field(Field::EntryOffset)).unwrap_or(u64::MAX);
    let shared_blocks = settings.get(Key::SharedVgprs).unwrap_or(0).div_ceil(SHARED_VGPR_BLOCK.into());
    let rsrc3 = (settings.get(Key::Rsrc(3)).unwrap_or(0) | shared_blocks) as u32;
    let (header, mut descriptor) = (kernel::Header(*header), Descriptor([0; Descriptor::SIZE]));
    let fields = Settings::default().or_fields(&sizes).or_fields(&[(Field::EntryOffset, entry)]);
    fields.store(&DESCRIPTOR, &mut descriptor.0);
    descriptor.set_rsrc1(header.rsrc1());
    descriptor.set_rsrc2(header.rsrc2());
    descriptor.set_rsrc3(rsrc3.into());
    descriptor.set_properties(header.properties());
    bytes.copy_from_slice(&descriptor.0);
}
