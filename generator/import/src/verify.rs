//! The command `verify`: generates instructions from the tables, and compares with what LLVM makes of them.

use std::path::Path;

use anyhow::{Result, bail};
use fastrand::Rng;
use gcnkit_generator::ImportTables;
use gcnkit_instruction::{Instruction, Sample, identify};
use gcnkit_isa::Target;
use gcnkit_isa::instructions::{Form, InstructionSet, Mnemonic, OperandKind};

use crate::llvm::{Llvm, Mode, ReferenceFlags};
use crate::{discover, probe, table};

/// Check instructions generated from the tables against LLVM, and list the instructions that only LLVM has
#[derive(clap::Args)]
pub struct Arguments {
    /// The GPUs to check
    #[arg(long = "gpu", required = true, num_args = 1..)]
    gpus: Vec<String>,
    /// The release of LLVM to ask [default: that of --llvm-mc or --libllvm, or the one that the GPU is imported from]
    #[arg(long, value_name = "N")]
    llvm_version: Option<u8>,
    /// Instructions to generate from each form
    #[arg(long, default_value_t = 16)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Differences to print for each GPU, of each kind
    #[arg(long, default_value_t = 10)]
    show: usize,
}

/// Changes one operand or modifier at random.
fn mutate(mut sample: Sample, form: &Form, rng: &mut Rng) -> Sample {
    let layout = form.layout();
    let choice = rng.usize(..(layout.operands().len() + layout.modifiers().len()).max(1));
    if let Some(spec) = layout.operands().nth(choice) {
        match (spec.kind, rng.u8(..4)) {
            (OperandKind::AlwaysLiteral(_), _) | (_, 0) => sample.literal = rng.u64(..) >> rng.u32(..64),
            (OperandKind::Coded, 1) => {
                sample.put_flag([spec.neg, spec.abs, spec.sext, spec.high][rng.usize(..4)], rng.bool())
            }
            (OperandKind::Coded, _) => sample.put_code(spec, rng.u16(..1024)),
            (OperandKind::Immediate(_), _) => sample.put(&spec.field, rng.u32(..) >> rng.u32(..32)),
        }
    } else if let Some(modifier) = layout.modifiers().nth(choice - layout.operands().len()) {
        sample.put(&modifier.field, rng.u32(..) >> rng.u32(..32));
    }
    sample
}

/// A random walk through the valid instructions of a form.
fn generate_instructions(target: &Target, form: &'static Form, count: usize, rng: &mut Rng) -> Vec<Instruction> {
    const STEPS: usize = 8;
    let Some(mut sample) = Sample::plain(target.instruction_set, form) else { return Vec::new() };
    let mut instructions = Vec::new();
    for _ in 0..count {
        // The words of one form can be those of another too, which then decides how they are listed.
        let bytes: Vec<_> =
            sample.instruction().iter().flat_map(|valid| valid.words()).flat_map(|word| word.to_le_bytes()).collect();
        instructions.extend(identify(target, &bytes));
        for _ in 0..STEPS {
            sample = Some(mutate(sample, form, rng)).filter(|next| next.instruction().is_some()).unwrap_or(sample);
        }
    }
    instructions.dedup();
    instructions
}

#[derive(Default)]
struct Differences {
    checked: usize,
    encoding_mismatches: Vec<String>,
    /// LLVM takes the line, and leaves out a part of it.
    bits_dropped: Vec<String>,
    rejected: Vec<String>,
    disassembly_mismatches: Vec<String>,
}

/// Whether LLVM's words only lack bits of the expected ones, and its own listing of them no longer says the line.
fn drops_bits(llvm: &Llvm, mode: Mode, line: &str, words: &[u32], expected: &[u32]) -> Result<bool> {
    Ok(llvm.can_disassemble
        && probe::lacks_bits(words, expected)
        && llvm.disassemble(mode, &[words])?[0].as_ref().is_some_and(|listing| listing != line))
}

fn compare(llvm: &Llvm, mode: Mode, instructions: &[Instruction], differences: &mut Differences) -> Result<()> {
    let text = |instruction: &Instruction| {
        instruction.forms().next().map(|form| probe::text(instruction, form, instruction.mnemonic()))
    };
    let lines: Vec<_> = instructions.iter().filter_map(text).collect();
    let assembled = llvm.assemble(mode, &lines)?;
    let listed = match llvm.can_disassemble {
        true => llvm.disassemble(mode, &instructions.iter().map(Instruction::words).collect::<Vec<_>>())?,
        false => lines.iter().cloned().map(Some).collect(),
    };
    differences.checked += instructions.len();
    for (((instruction, line), words), listing) in instructions.iter().zip(&lines).zip(assembled).zip(listed) {
        match (words, listing) {
            (None, _) => differences.rejected.push(line.clone()),
            (Some(words), _) if words != instruction.words() => {
                let difference = format!("{line}: {words:08x?}, not {:08x?}", instruction.words());
                match drops_bits(llvm, mode, line, &words, instruction.words())? {
                    true => differences.bits_dropped.push(difference),
                    false => differences.encoding_mismatches.push(difference),
                }
            }
            (_, listing) if listing.as_ref() != Some(line) => {
                differences
                    .disassembly_mismatches
                    .push(format!("{line}: {}", listing.as_deref().unwrap_or("not listed")));
            }
            _ => {}
        }
    }
    Ok(())
}

/// An example of each instruction that LLVM has for the target and the tables lack.
fn find_missing(llvm: &Llvm, directory: &Path, target: &Target) -> Result<Vec<String>> {
    let (probed, _) = table::get_probed_set(target.instruction_set)?;
    let is_missing =
        |name: &str| Mnemonic::named(name.as_bytes()).is_none_or(|it| target.instruction_set.forms(it).is_empty());
    let found = match llvm.can_disassemble {
        true => discover::disassemble_opcodes(llvm, probed)?,
        false => {
            let tables = ImportTables::read(directory)?;
            let mut names = tables.get_mnemonic_candidates()?;
            names.retain(|name| is_missing(name));
            discover::assemble_mnemonics(llvm, probed, &names)?
        }
    };
    Ok(found.into_iter().filter(|(name, _)| is_missing(name)).map(|(_, found)| found.example).collect())
}

/// Returns whether LLVM gave the expected words for every line that it took, and has no further instruction.
pub fn run(references: &ReferenceFlags, directory: &Path, arguments: &Arguments) -> Result<bool> {
    let mut rng = Rng::with_seed(arguments.seed);
    let explicit_version = arguments.llvm_version.or(references.open_explicit()?.map(|reference| reference.version));
    let mut agrees = true;
    for gpu in &arguments.gpus {
        let mut target = Target::parse(gpu)?;
        if let Some(set) = table::find_missing(directory, InstructionSet::named(target.gpu.instruction_set)) {
            bail!("opcodes/{}.ron is missing; run `regenerate`", set.name);
        }
        let imported_version = table::get_probed_set(target.instruction_set)?.1.max(target.llvm_version);
        let reference = references.require(explicit_version.unwrap_or(imported_version))?;
        target.set_llvm_version(reference.version.into())?;
        let llvm = Llvm::new(&reference, target.gpu.name, target.gpu)?;
        let (set, modes) = (target.instruction_set, &llvm.modes);
        let mut differences = Differences::default();
        for &mode in modes {
            (target.wave32, target.true16) = (mode.wave32, mode.true16);
            let forms = set.mnemonics().flat_map(|mnemonic| set.forms(mnemonic));
            let forms = forms.filter(|form| probe::mode_of(form, modes) == Some(mode));
            let instructions: Vec<_> =
                forms.flat_map(|form| generate_instructions(&target, form, arguments.count, &mut rng)).collect();
            compare(&llvm, mode, &instructions, &mut differences)?;
        }
        let Differences { checked, encoding_mismatches, bits_dropped, rejected, disassembly_mismatches } = &differences;
        let missing = find_missing(&llvm, directory, &target)?;
        println!("{gpu}: {checked} instructions, with {reference}");
        for (kind, lines) in [
            ("missing from the tables", &missing),
            ("encoding mismatch", encoding_mismatches),
            ("encoded in part", bits_dropped),
            ("rejected", rejected),
            ("disassembly mismatch", disassembly_mismatches),
        ] {
            println!("  {} {kind}", lines.len());
            let spread = lines.iter().step_by(lines.len().div_ceil(arguments.show.max(1)).max(1));
            spread.take(arguments.show).for_each(|line| println!("    {line}"));
        }
        agrees &= encoding_mismatches.is_empty() && missing.is_empty();
    }
    Ok(agrees)
}
