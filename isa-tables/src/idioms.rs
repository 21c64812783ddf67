//! The instructions that the assembler writes by itself, from `idioms.ron`.

use crate::gpus::Gpu;

include!(concat!(env!("OUT_DIR"), "/idioms.rs"));

#[derive(Debug)]
pub struct Idiom {
    pub purpose: Purpose,
    /// How much it moves, where there are several for one purpose.
    pub size: u8,
    pub text: &'static str,
    gpus: u128,
}

impl Idiom {
    /// The GPU's idioms for a purpose. There are none where nothing needs to be done.
    pub fn all(gpu: &'static Gpu, purpose: Purpose) -> impl Iterator<Item = &'static Self> + Clone {
        IDIOMS.iter().filter(move |idiom| idiom.purpose == purpose && gpu.is_among(idiom.gpus))
    }
}
