//! The flags that describe a target. Every command that reads code takes the same ones.

use anyhow::Result;
use gcnkit::Target;

use super::Usage;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// The GPU, with any features: gfx1100, gfx90a:xnack-, fiji
    #[arg(long, value_name = "NAME")]
    pub gpu: Option<String>,
    /// Waves of 32 lanes (GFX10 and later)
    #[arg(long, conflicts_with = "wave64")]
    pub wave32: bool,
    /// Waves of 64 lanes
    #[arg(long)]
    pub wave64: bool,
    /// 16-bit registers are written v0.l and v0.h (GFX11 and later)
    #[arg(long, conflicts_with = "no_true16")]
    pub true16: bool,
    /// 16-bit registers are written v0
    #[arg(long)]
    pub no_true16: bool,
    /// The version of the HSA code object, 2 to 6
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=6))]
    pub code_object_version: Option<u8>,
    /// The release of LLVM to encode and print like: 22, 23 or 24. In the Gallium format, the one that Mesa uses, written as 30800 for 3.8 [default: 22 or what the input needs; 30800]
    #[arg(long, value_name = "N")]
    pub llvm_version: Option<u32>,
}

impl TargetFlags {
    /// The target that the flags describe, if they name a GPU.
    pub fn target(&self) -> Result<Option<Target>> {
        let Some(name) = &self.gpu else { return Ok(None) };
        let mut target = Target::parse(name).map_err(|error| Usage(error.to_string()))?;
        self.adjust(&mut target)?;
        Ok(Some(target))
    }

    /// The features that the flags turn on or off, by their names in LLVM.
    pub fn features(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        let features = [
            (self.wave32, "wavefrontsize32", true),
            (self.wave64, "wavefrontsize64", true),
            (self.true16, "real-true16", true),
            (self.no_true16, "real-true16", false),
        ];
        features.into_iter().filter_map(|(given, name, on)| given.then_some((name, on)))
    }

    /// The major version of `--llvm-version`, in either notation.
    pub fn get_llvm_major_version(&self) -> Option<i64> {
        const MAJOR_UNIT: u32 = 10000;
        self.llvm_version.map(|version| if version < MAJOR_UNIT { version } else { version / MAJOR_UNIT }.into())
    }

    pub fn apply_llvm_version(&self, target: &mut Target) -> Result<()> {
        let Some(version) = self.get_llvm_major_version() else { return Ok(()) };
        Ok(target.set_llvm_version(version).map_err(|error| Usage(error.to_string()))?)
    }

    /// Applies all flags but `--gpu`.
    pub fn adjust(&self, target: &mut Target) -> Result<()> {
        self.apply_llvm_version(target)?;
        for (feature, on) in self.features() {
            target.set_feature(feature, on).map_err(|error| Usage(error.to_string()))?;
        }
        target.code_object_version = self.code_object_version.unwrap_or(target.code_object_version);
        Ok(())
    }
}
