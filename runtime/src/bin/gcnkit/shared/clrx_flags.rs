//! The flags that clrxasm and clrxdisasm have in common.

use gcnkit::syntax::integer;
use gcnkit_isa::gpus::{ClrxArchitecture, ClrxDevice};

#[derive(clap::Args)]
pub struct ClrxFlags {
    /// The GPU, by CLRX's name for it [default: CapeVerde]
    #[arg(short, long = "gpuType", value_name = "DEVICE", value_parser = parse_device)]
    gpu: Option<&'static ClrxDevice>,
    /// The first GPU of an architecture, such as GCN1.2
    #[arg(short = 'A', long, value_parser = parse_architecture)]
    arch: Option<&'static ClrxDevice>,
    /// Waves of 32 lanes
    #[arg(short = '3', long)]
    pub wave32: bool,
    /// The version of AMD's driver or of Mesa, such as 191205
    #[arg(short = 't', long = "driverVersion", value_name = "VERSION", value_parser = parse_unsigned)]
    pub driver_version: Option<u32>,
    /// The version of LLVM that Mesa uses, such as 40000
    #[arg(long = "llvmVersion", value_name = "VERSION", value_parser = parse_unsigned)]
    pub llvm_version: Option<u32>,
    /// Treat floating-point literals as CLRX did before 0.1.2
    #[arg(long = "buggyFPLit")]
    pub buggy_floats: bool,
    /// Print help
    #[arg(short = '?', long, alias = "usage", action = clap::ArgAction::Help)]
    help: (),
    /// Print the version
    #[arg(long, action = clap::ArgAction::Version)]
    version: (),
}

impl ClrxFlags {
    pub fn device(&self) -> Option<&'static ClrxDevice> {
        self.gpu.or(self.arch)
    }
}

fn parse_device(name: &str) -> Result<&'static ClrxDevice, &'static str> {
    ClrxDevice::named(name).ok_or("CLRX has no GPU of this name")
}

fn parse_architecture(name: &str) -> Result<&'static ClrxDevice, &'static str> {
    ClrxArchitecture::named(name).map(ClrxArchitecture::first_device).ok_or("CLRX has no architecture of this name")
}

/// Reads a number in C's notation.
pub fn parse_unsigned(text: &str) -> Result<u32, &'static str> {
    match integer(text.as_bytes()) {
        Ok(([], number)) => number.try_into().or(Err("it does not fit in 32 bits")),
        _ => Err("it is not a number"),
    }
}
