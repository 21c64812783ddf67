//! What a caller can choose.

use std::path::PathBuf;

use gcnkit_formats::link;
use gcnkit_isa::gpus::ClrxDevice;

use crate::Target;
use crate::containers::clrx::Drivers;
use crate::instruction::clrx::Quirks;
use crate::syntax::Dialect;

#[derive(Clone, Debug)]
pub struct Options {
    pub dialect: Dialect,
    pub target: Target,
    /// If not, the source must name its GPU, and `target` only gives the format and the code object version.
    pub target_given: bool,
    /// Features by their names in LLVM, to turn on or off once the source has named its GPU.
    pub features: Vec<(&'static str, bool)>,
    /// Whether a source may not change the code object version.
    pub version_given: bool,
    /// Whether the triple in a source may not change the release of LLVM that `target` has.
    pub llvm_version_given: bool,
    /// Refuses what llvm-mc refuses: nothing is inferred.
    pub drop_in: bool,
    /// Symbols that are defined before the first line.
    pub defines: Vec<(String, i64)>,
    pub include_paths: Vec<PathBuf>,
    /// Starts as after `.altmacro`.
    pub alternate_macros: bool,
    pub warnings: bool,
    pub fatal_warnings: bool,
    /// Prints the statements that remain after macros and conditions, and makes no output.
    pub listing: bool,
    /// Adds each instruction's bytes to the listing.
    pub show_encoding: bool,
    /// An instruction may have the lane masks of either wave size, as when llvm-mc gets both features.
    pub accepts_both_wave_sizes: bool,
    pub clrx: ClrxSetup,
    pub link: link::Options,
}

impl Options {
    pub fn new(dialect: Dialect, target: Target) -> Self {
        Self {
            dialect,
            target,
            target_given: true,
            version_given: false,
            llvm_version_given: false,
            drop_in: false,
            defines: Vec::new(),
            include_paths: Vec::new(),
            alternate_macros: false,
            warnings: true,
            fatal_warnings: false,
            features: Vec::new(),
            link: link::Options::default(),
            listing: false,
            show_encoding: false,
            accepts_both_wave_sizes: false,
            clrx: ClrxSetup::default(),
        }
    }
}

/// The settings that only CLRX's dialect has. Directives can change each of them.
#[derive(Clone, Copy, Debug)]
pub struct ClrxSetup {
    /// CLRX tells more devices apart than LLVM does. `None` for a GPU that CLRX does not know.
    pub device: Option<&'static ClrxDevice>,
    pub is_64bit: bool,
    /// After `.amd3`: the ROCm format in LLVM 10's layout, with MessagePack metadata.
    pub amd3: bool,
    /// Asks for waves of 32 on a GPU that has both sizes.
    pub wave32: bool,
    pub policy: u32,
    pub buggy_float_literals: bool,
    pub old_modifier_parameters: bool,
    /// Whether macro names that differ only in case are the same.
    pub ignore_macro_case: bool,
    pub drivers: Drivers,
}

impl ClrxSetup {
    /// The CLRX release whose language this is: 0.1.9.
    pub const VERSION: u32 = 109;

    pub(super) fn quirks(&self, is_drop_in: bool) -> Quirks {
        Quirks {
            buggy_floats: self.buggy_float_literals,
            old_flags: self.old_modifier_parameters,
            requires_exact_doubles: !is_drop_in,
            wraps_signed_fields: is_drop_in,
        }
    }
}

impl Default for ClrxSetup {
    fn default() -> Self {
        Self {
            device: None,
            is_64bit: false,
            amd3: false,
            wave32: false,
            policy: Self::VERSION,
            buggy_float_literals: false,
            old_modifier_parameters: false,
            ignore_macro_case: true,
            drivers: Drivers::default(),
        }
    }
}
