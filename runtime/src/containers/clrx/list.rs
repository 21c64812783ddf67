//! clrxdisasm's listing of a file in any of CLRX's containers.

use std::io;

use gcnkit_formats::{catalyst, driver, gallium, opencl2, rocm};
use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice};

use super::listing::Stream;
use super::{Code, Contents, Depth, Listing};
use crate::{Target, TargetError, containers};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Format(#[from] driver::Error),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("damaged metadata: {0}")]
    Metadata(String),
    #[error("CLRX's dialect has no name for this GPU")]
    UnknownGpu,
    #[error("cannot write the listing")]
    Output(#[from] io::Error),
}

impl Listing<'_> {
    pub fn target(&self, device: &ClrxDevice, wave32: bool) -> Result<Target, Error> {
        let mut target = Target::new(device.gpu())?;
        // A GPU without the choice keeps its size of wave.
        let _ = target.set_feature("wavefrontsize32", wave32);
        Ok(target)
    }
}

/// Writes what clrxdisasm prints.
pub fn list(bytes: &[u8], contents: Contents, out: &mut dyn io::Write) -> Result<(), Error> {
    let mut out = Listing { contents, stream: Some(Stream { out, result: Ok(()) }), ..Listing::default() };
    let device = contents.device.unwrap_or(&CLRX_DEVICES[0]);
    if contents.raw {
        out.preamble(".rawcode", device, None);
        out.line(Depth::File, ".text");
        let target = out.target(device, contents.wave32)?;
        Code::new(bytes, 0).list(&mut out, &target);
    } else if catalyst::Binary::recognises(bytes) {
        containers::catalyst::list(&mut out, &catalyst::Binary::read(bytes)?)?;
    } else if opencl2::Binary::recognises(bytes) {
        let driver = contents.driver_version.filter(|&version| version != 0).map(opencl2::Driver);
        containers::opencl2::list(&mut out, &opencl2::Binary::read(bytes, driver)?)?;
    } else if rocm::Binary::recognises(bytes) {
        containers::rocm::list(&mut out, &rocm::Binary::read(bytes)?)?;
    } else {
        containers::gallium::list(&mut out, &gallium::Binary::read(bytes)?, device)?;
    }
    let rest = out.append(&[]);
    Ok(out.stream.map_or(Ok(()), |stream| stream.result).and(rest)?)
}
