//! Lists an OpenCL 2.0 binary as clrxdisasm does, or as a source that gives the same bytes.

use std::ops::Range;

use gcnkit_formats::driver::words_of;
use gcnkit_formats::opencl2::{Binary, Config, Kernel, Relocation, Segment};
use gcnkit_isa::kernel::{Field, HEADER};

use super::config::{ENQUEUE, FEATURES, GENERIC, statistics};
use super::{Draft, ISA_METADATA, METADATA, NOTES, PLACEHOLDER, SAMPLERS, SETUP, STUB};
use crate::Target;
use crate::containers::clrx::{
    Arguments, Code, Depth, Error, Header, Key, Listing, OpenCl, RSRC_ORDER, Region, Settings,
};
use crate::containers::clrx::{
    Joined, SEPARATE_AXES, StatedVersion, Usage, checksum, control_of, identifier, instructions, order, quoted,
    rsrc_of, usage,
};
use crate::instruction::Group;

/// The label at the start of each of [`Segment::ALL`].
const LABELS: [&str; 3] = [".ddata", ".bdata", ".gdata"];

fn header<'a>(binary: &'a Binary, kernel: &Kernel) -> Option<&'a Header> {
    binary.text[kernel.setup.clone()].try_into().ok()
}

pub fn list(out: &mut Listing, binary: &Binary) -> Result<(), Error> {
    let contents = out.contents;
    let target = out.target(binary.device, out.contents.wave32)?;
    let shares_code = contents.hsa_layout && binary.driver.has_inner_file();
    out.preamble(".amdcl2", binary.device, Some(binary.is_64));
    list_file(out, binary, shares_code);
    list_data(out, binary);
    let mut code = CodeLister::new(binary, target);
    for kernel in &binary.kernels {
        out.kernel(&kernel.name);
        match header(binary, kernel).filter(|_| contents.config) {
            Some(header) => list_config(out, binary, kernel, header, !shares_code)?,
            None => list_raw_parts(out, binary, kernel, contents.setup && !shares_code),
        }
        if !shares_code {
            code.list_kernel(out, kernel);
        }
    }
    if shares_code && !binary.kernels.is_empty() {
        out.contents.metadata |= contents.config;
        code.list_shared(out);
    }
    Ok(())
}

pub fn source(out: &mut Listing, binary: &Binary) -> Result<(), Error> {
    let target = out.target(binary.device, out.contents.wave32)?;
    let shares_code = binary.driver.has_inner_file() && (!is_packed(binary) || pads_kernels(binary, &target));
    out.preamble(".amdcl2", binary.device, Some(binary.is_64));
    out.origin(&[&binary.extras, &binary.inner_extras], || checksum(&binary.text));
    out.placeholder(&binary.text, binary.relocations.first().map(|relocation| relocation.offset), PLACEHOLDER);
    list_file(out, binary, shares_code);
    let mut code = CodeLister::new(binary, target);
    for (index, kernel) in binary.kernels.iter().enumerate() {
        let usage = usage(&target, &binary.text[kernel.code.clone()]);
        out.kernel(&kernel.name);
        out.registers_written(&kernel.name, &usage);
        match header(binary, kernel).filter(|_| out.contents.config) {
            Some(header) => list_exact_config(out, binary, &target, index, header, &usage),
            None => list_raw_parts(out, binary, kernel, !shares_code),
        }
        if !shares_code {
            code.list_kernel(out, kernel);
        }
    }
    if shares_code {
        code.list_shared(out);
    }
    out.focus(None);
    out.line(Depth::File, "");
    list_data(out, binary);
    if out.excerpt.is_some() {
        return Ok(());
    }

    if binary.driver.has_inner_file() {
        out.line(Depth::File, ".inner");
        let mut order: Vec<_> = (0..binary.relocations.len()).collect();
        order.sort_by_key(|&index| binary.relocations[index].offset);
        if !order.is_sorted() {
            out.global(".relocation_order", Joined(&order));
        }
        if let Some(notes) = &binary.notes {
            out.section(NOTES, None, notes);
        }
        out.extra_sections(&binary.inner_extras);
        out.outline(binary.inner_extras.outline.as_ref(), |_| None);
    }
    out.line(Depth::File, ".main");
    out.extra_sections(&binary.extras);
    out.outline(binary.extras.outline.as_ref(), |_| None);
    Ok(())
}

/// Whether the text is just the kernels in order, as the writer would put them together.
fn is_packed(binary: &Binary) -> bool {
    let mut packed = Binary::new(binary.is_64, binary.device, binary.driver);
    for kernel in &binary.kernels {
        packed.add_text([&kernel.stub, &kernel.setup, &kernel.code].map(|range| &binary.text[range.clone()]));
    }
    packed.text == binary.text
}

/// Whether padding up to the next kernel counts as code, which only shared code can keep right after an edit.
fn pads_kernels(binary: &Binary, target: &Target) -> bool {
    binary.kernels.windows(2).any(|pair| {
        let last = instructions(target, &binary.text[pair[0].code.clone()]).last();
        pair[0].code.end == pair[1].setup.start && last.is_some_and(|last| last.is_in(Group::PADS))
    })
}

fn list_file(out: &mut Listing, binary: &Binary, shares_code: bool) {
    StatedVersion::list(out, binary.isa_version);
    out.global(".driver_version", binary.driver.0);
    if shares_code {
        out.line(Depth::File, ".hsalayout");
    }
    if out.contents.metadata {
        out.global(".compile_options", quoted(&binary.compile_options));
        out.global(".acl_version", quoted(&binary.compiler_version));
    }
    if out.contents.config {
        for sampler in words_of(&binary.samplers).skip(1).step_by(2) {
            out.global(".sampler", format_args!("{sampler:#010x}"));
        }
    } else if out.contents.setup {
        out.section(SAMPLERS, None, &binary.samplers);
    }
}

fn list_data(out: &mut Listing, binary: &Binary) {
    if !out.contents.data {
        return;
    }
    out.section(".globaldata", Some(LABELS[Segment::Rodata as usize]), &binary.rodata);
    for (index, offset) in binary.sampler_offsets.iter().enumerate() {
        out.directive(Depth::Kernel, ".samplerreloc", format_args!("{offset}, {index}"));
    }
    out.section(".data", Some(LABELS[Segment::Data as usize]), &binary.data);
    if binary.bss_size != 0 {
        out.global(".section", format_args!(".bss align={}\n{}:", binary.bss_alignment, LABELS[Segment::Bss as usize]));
        out.directive(Depth::Kernel, ".skip", binary.bss_size);
    }
}

fn list_raw_parts(out: &mut Listing, binary: &Binary, kernel: &Kernel, with_setup: bool) {
    if out.contents.metadata {
        out.part(METADATA, &kernel.metadata);
        out.part(ISA_METADATA, kernel.isa_metadata.as_deref().unwrap_or_default());
    }
    if with_setup {
        out.part(STUB, &binary.text[kernel.stub.clone()]);
        out.part(SETUP, &binary.text[kernel.setup.clone()]);
    }
}

fn list_sizes(out: &mut Listing, config: &Config) {
    out.workgroup_size(".cws", config.workgroup_size);
    out.workgroup_size(".work_group_size_hint", config.workgroup_size_hint);
    if !config.vector_type_hint.is_empty() {
        out.setting(".vectypehint", identifier(&config.vector_type_hint));
    }
}

fn list_arguments(out: &mut Listing, config: &Config, samplers: &[u32]) {
    config.arguments.iter().for_each(|argument| out.argument(argument, OpenCl::V2));
    samplers.iter().for_each(|sampler| out.setting(".sampler", sampler));
}

fn list_config(
    out: &mut Listing,
    binary: &Binary,
    kernel: &Kernel,
    header: &Header,
    with_samplers: bool,
) -> Result<(), Error> {
    let config = Config::read(&kernel.metadata, binary.is_64)?;
    if out.contents.hsa_config {
        out.line(Depth::Kernel, ".hsaconfig");
        list_sizes(out, &config);
        out.header(binary.device, header, "");
        out.line(Depth::Kernel, ".hsaconfig");
    } else {
        list_drivers_config(out, binary, &config, header);
    }
    list_arguments(out, &config, if with_samplers { &kernel.samplers } else { &[] });
    Ok(())
}

fn list_drivers_config(out: &mut Listing, binary: &Binary, config: &Config, header: &Header) {
    let fields = Settings::load(&HEADER, header);
    let mut settings = Settings::of_rsrc(binary.device, rsrc_of(header)).with_rsrc(rsrc_of(header));
    settings.set(Key::Sgprs, fields.field(Field::ReservedSgprFirst).into());
    settings.set(Key::Vgprs, fields.field(Field::ReservedVgprFirst).into());

    let architecture = binary.device.architecture();
    let mut features = FEATURES.map(|(_, field)| fields.field(field) != 0);
    features[GENERIC] = features == [true; 4];
    if architecture.always_flat_scratch {
        let special = fields.field(Field::SgprCount).wrapping_sub(fields.field(Field::ReservedSgprFirst));
        features[ENQUEUE] = special == architecture.limits.flat_scratch;
    }
    features[ENQUEUE] &= !features[GENERIC];

    out.line(Depth::Kernel, ".config");
    // With one list of axes, a kernel that enqueues would get all three work-item IDs.
    if let Some(axes) = settings.get(Key::Axes).filter(|axes| features[ENQUEUE] && axes >> 3 != 7) {
        settings.set(Key::Axes, axes | SEPARATE_AXES);
    }
    out.settings(&settings, "", order!(".dims"));
    list_sizes(out, config);
    out.settings(&settings, "", order!(".sgprsnum .vgprsnum"));
    out.settings(&fields, "", order!(".localsize?"));
    out.nonzero(".gdssize", fields.field(Field::GdsSegmentSize));
    out.settings(&fields, "", order!(".floatmode .scratchbuffer?"));
    out.settings(
        &settings,
        "",
        order!(".pgmrsrc1 .pgmrsrc2 .privmode .debugmode .dx10clamp .ieeemode .tgsize .exceptions?"),
    );
    FEATURES.into_iter().zip(features).for_each(|((name, _), is_used)| out.flag(name, is_used));
    out.settings(&settings, "", order!(".priority"));
}

/// The header is always stated by name. The metadata is, if the arguments give the same bytes.
fn list_exact_config(
    out: &mut Listing,
    binary: &Binary,
    target: &Target,
    index: usize,
    header: &Header,
    usage: &Usage,
) {
    let kernel = &binary.kernels[index];
    let config = Config::read(&kernel.metadata, binary.is_64).unwrap_or_default();
    let mut draft = Draft { arguments: Arguments::from(config.arguments.clone()), config, ..Draft::new(true) };
    draft.settings = Settings::load(&HEADER, header);
    let metadata = draft.clone().into_config().write(binary, index as u32).ok();
    let is_named = metadata.as_ref() == Some(&kernel.metadata);
    if !is_named {
        draft.arguments = Arguments::default();
    }

    let settings = Settings::of_rsrc(binary.device, rsrc_of(header)).without_defaults();
    let mut settings = settings.without(|key, _| key == Key::Field(Field::GroupSegmentSize));
    settings.set_field(Field::UserSgprCount, HEADER.get(binary.device.gpu(), header, Field::UserSgprCount));
    settings.refine_counts(binary.device, header);
    let build = |settings: &Settings| draft.describe(settings, binary, usage, 0, control_of(header)).ok();
    settings.complete(header, |settings| build(settings).map_or(*header, |described| described.header));

    out.line(Depth::Kernel, ".hsaconfig");
    if is_named {
        list_sizes(out, &draft.config);
        list_arguments(out, &draft.config, &[]);
    }
    kernel.samplers.iter().for_each(|sampler| out.setting(".sampler", sampler));
    let is_in_header = |name| [".localsize", ".scratchbuffer"].contains(&name);
    out.settings(&settings, "", RSRC_ORDER.directives().filter(|(directive, _)| !is_in_header(directive.name)));
    out.completion(&settings, header);
    out.part(METADATA, if is_named { &[] } else { &kernel.metadata });
    if let Some(metadata) = kernel.isa_metadata.as_ref().filter(|_| kernel.has_unusual_isa_metadata()) {
        out.part(ISA_METADATA, metadata);
    }
    let stub = &binary.text[kernel.stub.clone()];
    let code = &binary.text[kernel.code.clone()];
    if !stub.is_empty() && build(&settings).is_none_or(|built| built.stub.write(statistics(target, code)) != stub) {
        out.part(STUB, stub);
    }
}

/// Lists the code of a binary, kernel by kernel or as a whole.
struct CodeLister<'a> {
    binary: &'a Binary,
    target: Target,
    /// Sorted by offset.
    relocations: Vec<Relocation>,
    /// How many kernels have had their code listed.
    sections: usize,
}

impl<'a> CodeLister<'a> {
    fn new(binary: &'a Binary, target: Target) -> Self {
        let mut relocations = binary.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.offset);
        Self { binary, target, relocations, sections: 0 }
    }

    fn code(&self, range: Range<usize>) -> Code<'a> {
        let mut code = Code::new(&self.binary.text[range.clone()], self.sections);
        let count_before = |end| self.relocations.partition_point(|relocation| relocation.offset < end as u64);
        for relocation in &self.relocations[count_before(range.start)..count_before(range.end)] {
            let label = LABELS[relocation.segment as usize];
            code.relocate(relocation.offset as usize - range.start, label, relocation.addend, relocation.half);
        }
        code
    }

    fn list_kernel(&mut self, out: &mut Listing, kernel: &Kernel) {
        if !kernel.code.is_empty() {
            out.line(Depth::Kernel, ".text");
            self.code(kernel.code.clone()).list(out, &self.target);
            self.sections += 1;
        }
    }

    fn list_shared(&self, out: &mut Listing) {
        let kernels = self.binary.kernels.iter();
        let target = Some(self.target);
        let regions = kernels.map(|kernel| Region { name: &kernel.name, offset: kernel.setup.start, target });
        self.code(0..self.binary.text.len()).list_regions(out, &self.target, regions.collect(), true);
    }
}
