//! Lists a ROCm binary as clrxdisasm does.

use foldhash::HashMap;
use gcnkit_formats::rocm::{self, Binary, DESCRIPTOR_SIZE, Layout, RegionKind};
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::kernel::{DESCRIPTOR, Descriptor, Field};

use super::headers::SHARED_VGPR_BLOCK;
use super::metadata::{KernelMetadata, Metadata, Printf, Property};
use super::{METADATA, arguments, properties};
use crate::containers::clrx::{Code, Depth, Error, Joined, Key, Listing, RSRC_ORDER, Region, Settings, StatedVersion};
use crate::containers::clrx::{Order, identifier, quoted};

static DESCRIPTOR_ORDER: Order = Order::new(
    ".group_segment_fixed_size .private_segment_fixed_size .kernel_code_entry_offset \
    .use_private_segment_buffer .use_dispatch_ptr .use_queue_ptr .use_kernarg_segment_ptr .use_dispatch_id \
    .use_flat_scratch_init .use_private_segment_size .use_wave32",
);

fn descriptor(binary: &Binary, region: &rocm::Region) -> Option<Descriptor> {
    binary.rodata.as_ref()?.get(region.descriptor? as usize..)?.first_chunk().copied().map(Descriptor)
}

pub fn list(out: &mut Listing, binary: &Binary) -> Result<(), Error> {
    let chosen = out.contents.device.filter(|_| binary.layout == Layout::Llvm10);
    let device = chosen.or(binary.device()).ok_or(Error::UnknownGpu)?;
    let is_described = out.contents.config && !binary.metadata.is_empty();
    let metadata = is_described.then(|| Metadata::read(&binary.metadata, binary.has_packed_metadata));
    let metadata = metadata.transpose().map_err(|error| Error::Metadata(error.to_string()))?.unwrap_or_default();
    out.contents.metadata |= out.contents.config;

    out.preamble(".rocm", device, None);
    let usual_version = if chosen.is_some() { [0; 3] } else { StatedVersion::default().or(device.rocm) };
    StatedVersion::list(out, binary.isa_version.filter(|_| chosen.is_none()).unwrap_or(usual_version));
    list_file(out, binary);
    list_metadata(out, binary, &metadata);

    let described: HashMap<_, _> =
        metadata.kernels.iter().map(|kernel| (kernel.properties.text(Property::Name), kernel)).collect();
    for region in binary.regions.iter().filter(|region| region.kind != RegionKind::Data) {
        out.kernel(&region.name);
        if region.kind == RegionKind::Function {
            out.line(Depth::Kernel, ".fkernel");
        }
        if out.contents.config {
            list_config(out, binary, region, device, described.get(&region.name[..]).copied())?;
        }
    }
    list_code(out, binary, device)
}

fn list_file(out: &mut Listing, binary: &Binary) {
    if binary.flags != 0 {
        out.global(".eflags", binary.flags);
    }
    let layout = [None, Some(".newbinfmt"), Some(".llvm10binfmt")][binary.layout as usize];
    for name in layout.into_iter().chain(binary.has_packed_metadata.then_some(".metadatav3")) {
        out.line(Depth::File, name);
    }
    if !binary.target.is_empty() {
        out.global(".target", quoted(&binary.target));
    }
    let offsets: HashMap<_, _> = binary.extras.symbols.iter().map(|symbol| (&symbol.name, symbol.value)).collect();
    for symbol in &binary.got {
        let name = identifier(symbol);
        if let Some(offset) = offsets.get(symbol) {
            out.global(".global", format_args!("{name}\n{name} = .gdata + {offset}"));
        }
        out.global(".gotsym", name);
    }

    let Some(rodata) = binary.rodata.as_ref().filter(|rodata| out.contents.data && !rodata.is_empty()) else { return };
    out.line(Depth::File, ".globaldata\n.gdata:");
    let mut descriptors: Vec<_> =
        binary.regions.iter().filter_map(|region| region.descriptor).filter(|_| out.contents.config).collect();
    descriptors.sort_unstable();
    let mut end = 0;
    for start in descriptors.into_iter().map(|start| start as usize) {
        if let Some(before) = rodata.get(end..start) {
            out.bytes(Depth::Kernel, before);
            out.global(".skip", DESCRIPTOR_SIZE);
            end = start + DESCRIPTOR_SIZE as usize;
        }
    }
    out.bytes(Depth::Kernel, &rodata[end..]);
}

fn list_metadata(out: &mut Listing, binary: &Binary, metadata: &Metadata) {
    if out.contents.metadata && !out.contents.config && !binary.metadata.is_empty() {
        out.line(Depth::File, METADATA);
        out.ascii(Depth::Kernel, &binary.metadata);
    }
    if let Some(version) = metadata.version {
        out.global(".md_version", Joined(&version));
    }
    for Printf { id, sizes, format } in &metadata.printf {
        out.global(".printf", format_args!("{}, {}", Joined(&[id.as_slice(), sizes].concat()), quoted(format)));
    }
}

fn list_config(
    out: &mut Listing,
    binary: &Binary,
    region: &rocm::Region,
    device: &ClrxDevice,
    metadata: Option<&KernelMetadata>,
) -> Result<(), Error> {
    let header = binary.code[region.offset as usize..].first_chunk().filter(|_| binary.layout != Layout::Llvm10);
    if let Some(header) = header {
        out.line(Depth::Kernel, ".config");
        out.header(device, header, "");
    } else if let Some(descriptor) = descriptor(binary, region) {
        let mut settings = Settings::listed(device, [descriptor.rsrc1().into(), descriptor.rsrc2().into()]);
        let fields = Settings::load(&DESCRIPTOR, &descriptor.0);
        if let Some(shared) = DESCRIPTOR.setting(device.gpu(), Field::SharedVgprCount) {
            settings.set(Key::SharedVgprs, shared.get(&descriptor.0) * u64::from(SHARED_VGPR_BLOCK));
            settings.set(Key::Rsrc(3), u32::from(descriptor.rsrc3()).into());
        }
        out.line(Depth::Kernel, ".config");
        out.settings(&settings, "", RSRC_ORDER.directives());
        out.settings(&fields, "", DESCRIPTOR_ORDER.directives());
    }
    let Some(metadata) = metadata else { return Ok(()) };
    out.line(Depth::Kernel, ".config");
    properties::list(out, &metadata.properties);
    metadata.arguments.iter().try_for_each(|argument| arguments::list(out, argument))
}

fn list_code(out: &mut Listing, binary: &Binary, device: &ClrxDevice) -> Result<(), Error> {
    let mut regions = Vec::new();
    for region in &binary.regions {
        let wave32 = descriptor(binary, region).map(|descriptor| descriptor.properties().wave32(device.gpu()));
        let target = Some(out.target(device, wave32.unwrap_or(out.contents.wave32))?)
            .filter(|_| region.kind != RegionKind::Data);
        regions.push(Region { name: &region.name, offset: region.offset as usize, target });
    }
    if !binary.code.is_empty() {
        let target = out.target(device, out.contents.wave32)?;
        Code::new(&binary.code, 0).list_regions(out, &target, regions, binary.layout != Layout::Llvm10);
    }
    Ok(())
}
