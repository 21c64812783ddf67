//! `gcnkit isa`

mod difference;
mod forms;
mod gpus;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use gcnkit::Target;
use gcnkit::instruction::nearest_mnemonic;
use gcnkit_isa::instructions::{InstructionSet, Mnemonic};

use crate::shared::{self, TargetFlags, Usage};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gcnkit isa
  gcnkit isa --gpu gfx1100 v_fma_f32
  gcnkit isa --gpu gfx950 --since gfx942")]
pub struct Arguments {
    /// The instruction to describe. Without --gpu, lists the GPUs that have it
    mnemonic: Option<String>,
    /// List what --gpu adds, drops and changes compared with this GPU
    #[arg(long, value_name = "GPU", requires = "gpu", conflicts_with = "mnemonic")]
    since: Option<String>,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let name = arguments.mnemonic.map(|name| name.to_ascii_lowercase());
    let lines = match (arguments.target.target()?, name, arguments.since) {
        (None, None, _) => gpus::all(),
        (None, Some(name), _) => gpus::having(&name).ok_or_else(|| on_no_gpu(&name))?,
        (Some(target), Some(name), _) => forms::describe(&target, &name)?,
        (Some(target), None, Some(old)) => {
            let mut old = Target::parse(&old).map_err(|error| Usage(error.to_string()))?;
            let llvm_version = target.llvm_version.max(old.llvm_version);
            old.set_llvm_version(llvm_version.into())?;
            // Otherwise every lane mask and 16-bit operand would count as a change.
            (old.wave32, old.true16) = (target.wave32, target.true16);
            difference::between(&old, &target)
        }
        (Some(target), None, None) => {
            mnemonics(target.instruction_set).iter().map(|name| name.as_str().into()).collect()
        }
    };
    shared::write_stdout((lines.join("\n") + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn on_no_gpu(name: &str) -> anyhow::Error {
    let near = nearest_mnemonic(name.as_bytes(), |known| gpus::having(known.as_str()).is_some());
    let hint = near.map(|near| format!("; did you mean {}?", near.as_str())).unwrap_or_default();
    anyhow!("no GPU has an instruction '{name}'{hint}")
}

fn mnemonics(set: &InstructionSet) -> Vec<Mnemonic> {
    let mut names: Vec<_> = set.mnemonics().collect();
    names.sort_by_key(|name| name.as_str());
    names
}
