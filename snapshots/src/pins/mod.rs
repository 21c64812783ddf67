//! Pins the tables to answers recorded from LLVM.
//!
//! Each row, field and setting of the tables gives a [`Requirement`], which is a few probes that exercise it. The
//! recorder sends them to LLVM until one is accepted. The tests derive the same probes, and compare gcnkit's output with
//! the recorded answer. So a changed row gives another output or a probe without an answer, and both fail.

mod answers;
mod exceptions;
mod instructions;
mod operands;
pub mod settings;
mod variations;

use std::path::PathBuf;
use std::rc::Rc;

pub use answers::{Answer, Answers};
pub use exceptions::{Exception, ExceptionKind};
use gcnkit_isa::gpus::{GPUS, Gpu};
use gcnkit_isa::instructions::InstructionSet;
pub use instructions::{format_words, list_forms};
pub use operands::{format_classes, list_flags};

/// The command that records the answers again.
pub const RECORD_COMMAND: &str = "cargo run -p gcnkit-record";

/// Bounds the number of rejections that are recorded for one requirement.
const MAX_PROBES: usize = 12;

/// Where a probe's text stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    Instruction {
        wave32: bool,
        true16: bool,
    },
    /// In `.amdhsa_kernel`.
    Descriptor,
    /// In `.amd_kernel_code_t`.
    Header,
    /// In a C++ program that declares `descriptor` and `header` with the types of LLVM's and ROCm's header files.
    Cpp,
}

impl Context {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Instruction { wave32: true, true16: true } => "w32+t16",
            Self::Instruction { wave32: true, true16: false } => "w32",
            Self::Instruction { wave32: false, true16: true } => "w64+t16",
            Self::Instruction { wave32: false, true16: false } => "w64",
            Self::Descriptor => "descriptor",
            Self::Header => "header",
            Self::Cpp => "c++",
        }
    }
}

/// One input for a reference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub context: Context,
    pub text: String,
}

/// One fact of the tables that needs a recorded answer.
pub struct Requirement {
    pub name: String,
    /// The first probe that a reference accepts pins the fact.
    pub probes: Box<dyn Iterator<Item = Probe>>,
    pub expectation: Expectation,
}

pub enum Expectation {
    /// gcnkit's output for the probe is the reference's.
    SameOutput,
    /// The reference's output is the bits in which gcnkit's outputs for these two inputs differ.
    SameBits { set: Probe, clear: Probe },
    /// The reference and gcnkit both reject the probe.
    Rejection,
}

impl Requirement {
    fn new(name: String, probes: impl Iterator<Item = Probe> + 'static) -> Self {
        Self { name, probes: Box::new(probes), expectation: Expectation::SameOutput }
    }
}

/// What one file of answers is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Instructions(&'static InstructionSet),
    Settings(&'static Gpu),
}

impl Subject {
    /// Each set comes after its base, and each revision after the previous one.
    pub fn list_instruction_sets() -> impl Iterator<Item = Self> {
        let sets = InstructionSet::all().iter().flat_map(InstructionSet::revisions);
        Self::keep_recorded(sets.map(Self::Instructions))
    }

    /// LLVM writes no kernel for the placeholders that have no machine number.
    pub fn list_gpus() -> impl Iterator<Item = Self> {
        Self::keep_recorded(GPUS.iter().filter(|gpu| gpu.machine != 0).map(Self::Settings))
    }

    /// Leaves out the subjects for which `exceptions.tsv` says that there is no reference.
    fn keep_recorded(subjects: impl Iterator<Item = Self>) -> impl Iterator<Item = Self> {
        let exceptions: Vec<_> = Exception::list(ExceptionKind::Unrecorded).collect();
        subjects.filter(move |subject| {
            !exceptions.iter().any(|it| it.applies_to(*subject) && it.matches(&subject.get_full_name()))
        })
    }

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Instructions(set) => set.name.as_str(),
            Self::Settings(gpu) => gpu.name,
        }
    }

    /// The same, with the release of LLVM if it is a revision.
    pub fn get_full_name(self) -> String {
        match self {
            Self::Instructions(set) if set.previous_revision().is_some() => {
                format!("{}-llvm{}", set.name, set.llvm_version)
            }
            _ => self.get_name().to_owned(),
        }
    }

    /// The oldest release of LLVM that the tables claim the answers for.
    pub fn get_llvm_version(self) -> u8 {
        match self {
            Self::Instructions(set) => set.llvm_version,
            Self::Settings(gpu) => gpu.since_llvm,
        }
    }

    /// The subject whose own file has the answers that the base lacks.
    fn get_previous_revision(self) -> Option<Self> {
        let Self::Instructions(set) = self else { return None };
        set.previous_revision().map(Self::Instructions)
    }

    /// The GPU that the probes are assembled for.
    pub fn get_gpu(self) -> &'static Gpu {
        match self {
            Self::Instructions(set) => {
                let mut users = GPUS.iter().filter(|gpu| gpu.instruction_set == set.name.as_str());
                users.find(|gpu| gpu.machine != 0).unwrap_or_else(|| panic!("no GPU has the set {}", set.name))
            }
            Self::Settings(gpu) => gpu,
        }
    }

    /// The subject whose answers this one's file does not repeat: a set's base, or the previous GPU.
    fn get_base(self) -> Option<Self> {
        match self {
            Self::Instructions(set) => set.base().map(Self::Instructions),
            Self::Settings(gpu) => Self::list_gpus().take_while(|other| other.get_name() != gpu.name).last(),
        }
    }

    pub fn get_path(self) -> PathBuf {
        let directory = match self {
            Self::Instructions(_) => "instructions",
            Self::Settings(_) => "settings",
        };
        crate::path("answers").join(directory).join(format!("{}.tsv", self.get_full_name()))
    }

    /// Leaves out the probes that `exceptions.tsv` lists as faults of LLVM.
    pub fn list_requirements(self) -> Vec<Requirement> {
        let requirements = match self {
            Self::Instructions(set) => instructions::list_requirements(set, self.get_gpu()),
            Self::Settings(gpu) => settings::list_requirements(gpu),
        };
        let faults: Rc<[_]> = Exception::list(ExceptionKind::Fault).filter(|it| it.applies_to(self)).collect();
        let limit_probes = |requirement: Requirement| {
            let faults = Rc::clone(&faults);
            let probes = requirement.probes.filter(move |probe| !faults.iter().any(|it| it.matches(&probe.text)));
            Requirement { probes: Box::new(probes.take(MAX_PROBES)), ..requirement }
        };
        requirements.into_iter().map(limit_probes).collect()
    }
}
