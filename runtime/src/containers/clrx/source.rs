//! Turns a Catalyst, OpenCL 2.0 or Gallium binary into a source that gives the same bytes.

use std::io::Write;

use foldhash::HashMap;
use gcnkit_formats::{catalyst, gallium, opencl2};
use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice};

use super::listing::Excerpt;
use super::{Contents, Error, Listing, Usage};
use crate::assembler::{self, NoIncludes};
use crate::disassembler::{self, Options};
use crate::{Dialect, Goal, Target, binary, check, containers};

enum Binary {
    Catalyst(Box<catalyst::Binary>),
    OpenCl2(Box<opencl2::Binary>),
    Gallium(Box<gallium::Binary>, &'static ClrxDevice),
}

/// Whether [`source`] is the way to disassemble a file. ROCm's binaries are code objects like any other.
pub fn recognises(bytes: &[u8]) -> bool {
    catalyst::Binary::recognises(bytes) || opencl2::Binary::recognises(bytes) || gallium::Binary::recognises(bytes)
}

/// Writes the source, and returns any warnings.
///
/// Settings have names wherever they give the same bytes. The source is assembled to make sure of that.
pub fn source(bytes: &[u8], options: &Options, out: &mut dyn Write) -> Result<Vec<String>, disassembler::Error> {
    let binary = Binary::read(bytes, options)?;
    let given = given_device(options).ok().and_then(|device| Target::new(device.gpu()).ok());
    let (exceeding_usage, exceeds_registers) = find_exceeding_kernels(bytes, given);
    let print = |named| -> Result<Listing<'static>, disassembler::Error> {
        let mut listing = binary.print(options, named, exceeding_usage.clone())?;
        if exceeds_registers {
            writeln!(listing.text, "{}", check::ALLOW_REGISTER_COUNT)?;
        }
        Ok(listing)
    };
    let mut listing = print(true)?;
    let mut warnings = Vec::new();
    if let (Some(name), Some(Excerpt { kernels, .. })) = (options.kernel.clone(), listing.excerpt.take()) {
        if !kernels.contains(&name) {
            return Err(disassembler::Error::NoSuchKernel { name, kernels });
        }
    } else if !listing.gives(bytes) {
        match Some(print(false)?).filter(|raw| raw.gives(bytes)) {
            Some(raw) => listing = raw,
            None => warnings.push("this source does not give the same bytes again".to_owned()),
        }
    }
    out.write_all(&listing.text)?;
    Ok(warnings)
}

/// The usage of the kernels that may reach more registers than they allocate, and whether one is known to.
fn find_exceeding_kernels(bytes: &[u8], given: Option<Target>) -> (HashMap<Vec<u8>, Usage>, bool) {
    let (mut exceeding, mut is_certain) = (HashMap::default(), false);
    let Ok(binary) = binary::Binary::read(bytes, given) else { return (exceeding, is_certain) };
    for (kernel, usage) in binary.list_entry_points().zip(binary.compute_register_usage()) {
        if !kernel.allocation.holds(&kernel.target, &usage.possible) {
            exceeding.insert(kernel.name.clone(), Usage::from(&usage.possible));
            is_certain |= !kernel.allocation.holds(&kernel.target, &usage.reachable);
        }
    }
    (exceeding, is_certain)
}

impl Binary {
    fn read(bytes: &[u8], options: &Options) -> Result<Self, disassembler::Error> {
        let binary = if catalyst::Binary::recognises(bytes) {
            catalyst::Binary::read_exactly(bytes).map(Box::new).map(Self::Catalyst)
        } else if opencl2::Binary::recognises(bytes) {
            opencl2::Binary::read_exactly(bytes).map(Box::new).map(Self::OpenCl2)
        } else {
            let device = given_device(options)?;
            gallium::Binary::read_exactly(bytes).map(|binary| Self::Gallium(Box::new(binary), device))
        };
        Ok(binary.map_err(Error::from)?)
    }

    /// Without `config`, each kernel's parts are data.
    fn print(
        &self,
        options: &Options,
        config: bool,
        exceeding_usage: HashMap<Vec<u8>, Usage>,
    ) -> Result<Listing<'static>, Error> {
        let contents = Contents {
            config,
            metadata: true,
            data: true,
            cal_notes: true,
            setup: true,
            encodings: options.encodings,
            wave32: options.features.contains(&("wavefrontsize32", true)),
            ..Contents::default()
        };
        let has_offsets = options.addresses || options.encodings;
        let excerpt = options.kernel.as_deref().map(Excerpt::new);
        let mut out = Listing { contents, is_exact: true, has_offsets, excerpt, exceeding_usage, ..Listing::default() };
        match self {
            Self::Catalyst(binary) => containers::catalyst::source(&mut out, binary)?,
            Self::OpenCl2(binary) => containers::opencl2::source(&mut out, binary)?,
            Self::Gallium(binary, device) => containers::gallium::source(&mut out, binary, device)?,
        }
        out.focus(None);
        Ok(out)
    }
}

fn given_device(options: &Options) -> Result<&'static ClrxDevice, disassembler::Error> {
    let missing = || disassembler::Error::UnknownGpu("a Gallium binary does not say which GPU it is for".into());
    let name = options.gpu.as_deref().ok_or_else(missing)?;
    let device = ClrxDevice::named(name).or(ClrxDevice::of(Target::parse(name)?.gpu));
    Ok(device.ok_or(Error::UnknownGpu)?)
}

impl Listing<'_> {
    fn gives(&self, bytes: &[u8]) -> bool {
        let source = assembler::Source { name: "", text: &self.text };
        let options = Target::new(CLRX_DEVICES[0].gpu()).map(|target| assembler::Options::new(Dialect::Clrx, target));
        let built =
            options.ok().and_then(|options| crate::build(&[source], &options, &NoIncludes, Goal::Loadable).bytes);
        built.is_some_and(|built| built == bytes)
    }
}
