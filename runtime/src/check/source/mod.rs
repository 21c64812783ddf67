//! Checks a source: assembles it, checks the binary, and leads each fault back to its line.

mod lines;
mod silence;

use std::sync::Arc;

use foldhash::HashSet;
use gcnkit_analysis::{Location, Program};

use self::lines::{Lines, place_origins};
pub use self::silence::ALLOW_REGISTER_COUNT;
use super::code::{Decoder, Section};
use super::fault::{Fault, Problem};
use super::{Finding, Options, Report, analyses};
use crate::assembler::{self, Includes, Pass, ProgramFacts, Source, Trace};
use crate::binary::Binary;
use crate::{Diagnostic, register_counts};

/// Assembles the sources as one text, and checks the result.
///
/// ```
/// use gcnkit::assembler::{NoIncludes, Options, Source};
/// use gcnkit::{Dialect, Target, check};
///
/// let options = Options::new(Dialect::Llvm, Target::parse("gfx900")?);
/// let source = Source { name: "a.s", text: b"ds_read_b32 v1, v0\nv_mov_b32 v2, v1" };
/// let report = check::check_source(&[source], &options, &NoIncludes, &check::Options::default());
/// assert_eq!(report.findings[0].fix, "put `s_waitcnt lgkmcnt(0)` before it");
/// # Ok::<(), gcnkit::TargetError>(())
/// ```
pub fn check_source(
    sources: &[Source],
    assembling: &assembler::Options,
    includes: &dyn Includes,
    options: &Options,
) -> Report {
    check_where(sources, assembling, includes, Pass::default(), |fault| !options.allows(fault))
}

/// The errors for kernels that use registers which they do not allocate. The sources are read again, to find the lines
/// and their comments.
pub(crate) fn find_register_errors(
    sources: &[Source],
    options: &assembler::Options,
    includes: &dyn Includes,
    pass: Pass,
) -> Vec<Diagnostic> {
    let is_outside =
        |fault: &Fault| matches!(fault.problem, Problem::Registers { shortage, .. } if shortage.is_outside);
    check_where(sources, options, includes, pass, is_outside).findings.iter().map(Finding::diagnostic).collect()
}

fn check_where(
    sources: &[Source],
    options: &assembler::Options,
    includes: &dyn Includes,
    pass: Pass,
    is_wanted: impl Fn(&Fault) -> bool,
) -> Report {
    let (mut assembly, trace) = register_counts::assemble(sources, options, includes, Pass { is_traced: true, ..pass });
    let mut report = Report { diagnostics: std::mem::take(&mut assembly.diagnostics), ..Report::default() };
    match register_counts::read_output(&assembly, options.dialect) {
        Ok(Some(binary)) => check_traced(&binary, &trace, pass.facts.map(Arc::as_ref), is_wanted, &mut report),
        Ok(None) => {}
        Err(error) => report.diagnostics.push(Diagnostic::error(format!("cannot check the output: {error}"))),
    }
    report
}

fn check_traced(
    binary: &Binary,
    trace: &Trace,
    facts: Option<&ProgramFacts>,
    is_wanted: impl Fn(&Fault) -> bool,
    report: &mut Report,
) {
    let origins = place_origins(binary, trace);
    let mut image = binary.create_image();
    for (section, origins) in origins.iter().enumerate() {
        let after_data = origins.windows(2).filter(|pair| !pair[0].is_instruction && pair[1].is_instruction);
        image.instruction_starts.extend(after_data.map(|pair| binary.locate(section, pair[1].offset as usize)));
    }
    let program = Program::new(image);
    let mut usages = program.compute_register_usage();
    for (kernel, usage) in binary.list_entry_points().zip(&mut usages) {
        if let Some(linked) = facts.and_then(|facts| facts.usage.get(&kernel.name)) {
            // Its locations are in the linked file. One past every section stands for the kernel's entry.
            let elsewhere = Location { section: u32::MAX, offset: 0 };
            usage.reachable = usage.reachable.join(linked.reachable.relocate(elsewhere));
        }
    }
    let mut silenced: Option<HashSet<&[u8]>> = None;
    let mut decoder = Decoder::new(&binary.target);
    for (mut section, origins) in Section::all_of(binary, &program, &usages).into_iter().zip(origins) {
        section.known_starts = origins.iter().filter(|origin| origin.is_instruction).map(|it| it.offset).collect();
        let lines = Lines { trace, origins: &origins, section: &section };
        for fault in lines.wave_sizes().chain(analyses::faults(&section, &mut decoder)).filter(&is_wanted) {
            let silenced = silenced.get_or_insert_with(|| trace.files().flat_map(silence::everywhere).collect());
            if !silenced.contains(fault.name().as_bytes()) && !lines.silence(&fault) {
                report.add(|| lines.finding(&fault));
            }
        }
    }
}
