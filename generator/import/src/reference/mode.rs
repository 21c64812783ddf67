//! The features that decide which forms of an instruction exist.

use gcnkit_isa::gpus::{Capability, Gpu};
use gcnkit_isa::instructions::{Form, mode};

/// The wave size and the syntax of 16-bit operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub wave32: bool,
    pub true16: bool,
}

impl Mode {
    /// Those that a GPU has. The first has whole registers, so that forms for them are tried as people write them.
    pub fn list_for(gpu: &Gpu) -> Vec<Self> {
        let wave_sizes = [(true, Capability::Wave32), (false, Capability::Wave64)];
        let wave_sizes = wave_sizes.into_iter().filter(|(_, capability)| gpu.has(*capability));
        let syntaxes = if gpu.has(Capability::True16) { &[false, true][..] } else { &[false] };
        wave_sizes.flat_map(|(wave32, _)| syntaxes.iter().map(move |&true16| Self { wave32, true16 })).collect()
    }

    pub fn has(self, form: &Form) -> bool {
        form.modes & mode(self.wave32, self.true16) != 0
    }

    /// As the value of `-mattr`.
    pub fn get_features(self) -> String {
        let wave_size = if self.wave32 { 32 } else { 64 };
        format!("+wavefrontsize{wave_size},{}real-true16", if self.true16 { '+' } else { '-' })
    }
}
