//! Gives the assembler the register usage that only its output shows, in a second pass.
//!
//! An HSA container analyzes its own object. That leaves the containers whose settings are known only once they are
//! written, and the kernels that call into another input. A second pass is made only where it changes something.

use gcnkit_analysis::{KernelUsage, RegisterUsage};

use crate::assembler::{self, Assembly, Authorship, Includes, Options, Output, Pass, ProgramFacts, Source, Trace};
use crate::binary::{self, Binary, Kernel};
use crate::syntax::shown;
use crate::{Diagnostic, Dialect, Feature, Format};

/// Assembles the sources as one text, with register counts that cover all that their kernels reach.
pub(crate) fn assemble<'a>(
    sources: &[Source<'a>],
    options: &'a Options,
    includes: &'a dyn Includes,
    pass: Pass<'_>,
) -> (Assembly, Trace<'a>) {
    let (mut assembly, mut trace) = assembler::run_pass(sources, options, includes, pass);
    if options.drop_in || matches!(assembly.target.format, Format::Hsa | Format::Raw) {
        return (assembly, trace);
    }
    // The source may have made a file that no reader takes on purpose, such as one with a damaged part.
    let Ok(Some(binary)) = read_output(&assembly, options.dialect) else { return (assembly, trace) };
    let mut facts = ProgramFacts::default();
    let mut may_exceed_registers = false;
    for (kernel, usage) in binary.list_entry_points().zip(binary.compute_register_usage()) {
        let holds = |usage: &RegisterUsage| kernel.allocation.holds(&kernel.target, usage);
        if assembly.authorship == Authorship::Format1 {
            let is_checked = assembly.target.format.is_clrx();
            may_exceed_registers |= is_checked && !holds(&usage.own.without_special_registers());
            assembly
                .diagnostics
                .extend((!holds(&usage.reachable) && options.warnings).then(|| warn_of_format_1(kernel)));
            continue;
        }
        if assembly.authorship == Authorship::HandWritten {
            assembly.diagnostics.extend(check_user_sgprs(kernel));
        }
        may_exceed_registers |= !holds(&usage.reachable);
        let is_uncertain = usage.reachable.sgpr_uncertainty.or(usage.reachable.vgpr_uncertainty).is_some();
        if !holds(&usage.possible) {
            if let Some(Output::Object(object)) = assembly.output.as_mut().filter(|_| assembly.kernels.fits_registers) {
                binary::raise_shader_counts(object, kernel, &usage.possible);
            }
            facts.usage.insert(kernel.name.clone(), usage);
        } else if is_uncertain && assembly.authorship == Authorship::HandWritten {
            facts.usage.insert(kernel.name.clone(), KernelUsage { possible: RegisterUsage::default(), ..usage });
        }
    }
    if assembly.diagnostics.iter().any(Diagnostic::is_error) {
        assembly.output = None;
    } else if !facts.usage.is_empty() && assembly.target.format.is_clrx() {
        (assembly, trace) =
            assembler::run_pass(sources, options, includes, Pass { facts: Some(&facts.into()), ..pass });
    }
    assembly.kernels.may_exceed_registers |= may_exceed_registers;
    (assembly, trace)
}

/// CLRX cuts the count in a header to the limit, so the kernel would not get all that it enables.
fn check_user_sgprs(kernel: &Kernel) -> Option<Diagnostic> {
    let (gpu, (layout, bytes)) = (kernel.target.gpu, kernel.settings.as_ref()?);
    let (name, count, limit) = (shown(&kernel.name), layout.implied_user_sgprs(gpu, bytes), gpu.user_sgprs);
    let message = || format!("kernel {name} enables {count} user SGPRs, and {} has at most {limit}", gpu.name);
    (count > limit.into()).then(|| Diagnostic::error(message()))
}

fn warn_of_format_1(kernel: &Kernel) -> Diagnostic {
    Diagnostic::warning(describe_format_1_shortage(&shown(&kernel.name)))
}

/// Such a source does not tell an edit from a fault of the original, which has to come back unchanged.
pub(crate) fn describe_format_1_shortage(kernel: &str) -> String {
    format!(
        "kernel {kernel} reaches code that uses more registers than it allocates; if an edit caused that, add the line \
         `{}`, which raises the counts",
        Authorship::DIRECTIVE
    )
}

/// The output of an assembly as a binary. There is none after an error.
pub(crate) fn read_output(assembly: &Assembly, dialect: Dialect) -> Result<Option<Binary>, binary::Error> {
    let target = assembly.target;
    let mut binary = match &assembly.output {
        None => return Ok(None),
        Some(Output::Bytes(bytes)) if target.format == Format::Raw => Binary::raw(bytes, target),
        Some(Output::Bytes(bytes)) => Binary::read(bytes, Some(target))?,
        Some(Output::Object(object)) => Binary::read(&object.write()?, Some(target))?,
    };
    binary.target.wave32 = target.wave32;
    // CLRX's dialect has no way to say that code is not meant for XNACK.
    if dialect == Dialect::Clrx && binary.target.xnack == Feature::Any {
        binary.target.xnack = Feature::Off;
        binary.kernels.iter_mut().for_each(|kernel| kernel.target.xnack = Feature::Off);
    }
    Ok(Some(binary))
}
