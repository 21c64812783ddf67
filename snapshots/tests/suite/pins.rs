//! Every row, field and setting of the tables against an answer recorded from LLVM.

use std::collections::BTreeSet;

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::{Dialect, Format, Goal, Target};
use gcnkit_snapshots::pins::settings::{
    DEFAULTS, format_block, format_difference, format_output, get_triple, read_blocks,
};
use gcnkit_snapshots::pins::{
    Answer, Answers, Context, Exception, ExceptionKind, Expectation, Probe, RECORD_COMMAND, Requirement, Subject,
    format_words,
};
use indexmap::IndexMap;
use rayon::prelude::*;

/// Why a requirement is not met.
enum Failure {
    /// The references reject each of its probes. Only this can have an exception.
    Unpinned,
    Mismatch(String),
}

fn assemble_source(target: Target, text: &str, goal: Goal) -> Result<Vec<u8>, String> {
    let source = Source { name: "probe.s", text: text.as_bytes() };
    // The probes of a setting try each of its bits, beyond the limits of the hardware that `gcnkit asm` keeps.
    let options = Options { drop_in: goal == Goal::Object, ..Options::new(Dialect::Llvm, target) };
    let build = gcnkit::build(&[source], &options, &NoIncludes, goal);
    build.bytes.ok_or_else(|| build.diagnostics[0].message.clone())
}

/// One descriptor or header for each of `probes`, which have the same context.
fn assemble_blocks(target: Target, probes: &[&Probe]) -> Result<Vec<Vec<u8>>, String> {
    let context = probes[0].context;
    let target = Target { format: Format::from_triple(get_triple(context)).unwrap(), ..target };
    let source: String =
        probes.iter().enumerate().map(|(index, probe)| format_block(target.gpu, probe, index)).collect();
    Ok(read_blocks(&assemble_source(target, &source, Goal::Object)?, context).unwrap())
}

/// gcnkit's outputs in the notation of the answers, joined by spaces, or its error message.
/// `probes` have the same context.
fn assemble_probes(target: Target, probes: &[&Probe]) -> Result<String, String> {
    let context = probes[0].context;
    let Context::Instruction { wave32, true16 } = context else {
        let defaults = Probe { context, text: DEFAULTS.to_owned() };
        let blocks = assemble_blocks(target, &[&[&defaults], probes].concat())?;
        let outputs = probes.iter().zip(&blocks[1..]).map(|(probe, block)| format_output(probe, block, &blocks[0]));
        return Ok(Vec::from_iter(outputs).join(" "));
    };
    let source = Vec::from_iter(probes.iter().map(|probe| probe.text.as_str())).join("\n");
    let bytes = assemble_source(Target { wave32, true16, format: Format::Raw, ..target }, &source, Goal::Loadable)?;
    Ok(format_words(&Vec::from_iter(gcnkit_formats::driver::words_of(&bytes))))
}

/// A requirement with the answer that decides it.
struct Pin {
    name: String,
    expectation: Expectation,
    probe: Probe,
    answer: Answer,
}

/// Appends the probes that it looks up to `used_probes`.
fn find_pin(
    requirement: Requirement,
    answers: &Answers,
    used_probes: &mut Vec<Probe>,
) -> Result<Pin, (String, Failure)> {
    let Requirement { name, probes, expectation } = requirement;
    for probe in probes {
        let Some(answer) = answers.get(&probe).cloned() else {
            return Err((name, Failure::Mismatch(format!("no answer is recorded for `{}`", probe.text))));
        };
        used_probes.push(probe.clone());
        if answer.output.is_some() || matches!(expectation, Expectation::Rejection) {
            return Ok(Pin { name, expectation, probe, answer });
        }
    }
    Err((name, Failure::Unpinned))
}

/// Describes how gcnkit departs from the answer, if it does.
fn find_mismatch(target: Target, pin: &Pin) -> Option<String> {
    let (text, Answer { llvm_version, output }) = (&pin.probe.text, &pin.answer);
    let actual = match &pin.expectation {
        Expectation::Rejection if output.is_some() => return Some(format!("LLVM {llvm_version} accepts `{text}`")),
        Expectation::Rejection | Expectation::SameOutput => assemble_probes(target, &[&pin.probe]),
        Expectation::SameBits { set, clear } => {
            assemble_blocks(target, &[set, clear]).map(|blocks| format_difference(&blocks[0], &blocks[1]))
        }
    };
    (actual.as_ref().ok() != output.as_ref()).then(|| {
        let actual = actual.unwrap_or_else(|message| format!("the error '{message}'"));
        format!("`{text}` gives {actual}; LLVM {llvm_version} gives {}", output.as_deref().unwrap_or("an error"))
    })
}

/// Whether the pins have their outputs when they are assembled as one source, which is much quicker than apart.
fn match_together(target: Target, pins: &[Pin]) -> bool {
    let probes = Vec::from_iter(pins.iter().map(|pin| &pin.probe));
    let expected = Vec::from_iter(pins.iter().filter_map(|pin| pin.answer.output.as_deref())).join(" ");
    assemble_probes(target, &probes) == Ok(expected)
}

/// The name of each requirement that is not met, with the reason.
fn list_failures(subject: Subject) -> Vec<(String, Failure)> {
    let file_failure = |message| ("answers".to_owned(), Failure::Mismatch(message));
    let answers = match Answers::read(subject) {
        Ok(answers) => answers,
        Err(error) => return vec![file_failure(format!("{error:#}"))],
    };
    let (mut failures, mut used_probes, mut single_pins) = (Vec::new(), Vec::new(), Vec::new());
    let mut by_context: IndexMap<Context, Vec<Pin>> = IndexMap::new();
    for requirement in subject.list_requirements() {
        match find_pin(requirement, &answers, &mut used_probes) {
            Ok(pin) if !matches!(pin.expectation, Expectation::SameOutput) => single_pins.push(pin),
            Ok(pin) => by_context.entry(pin.probe.context).or_default().push(pin),
            Err(failure) => failures.push(failure),
        }
    }
    let mut target = Target::new(subject.get_gpu()).unwrap();
    target.set_llvm_version(subject.get_llvm_version().into()).unwrap();
    single_pins.extend(by_context.into_values().filter(|pins| !match_together(target, pins)).flatten());
    for pin in single_pins {
        failures.extend(find_mismatch(target, &pin).map(|message| (pin.name, Failure::Mismatch(message))));
    }
    let unused = answers.list_unused(&used_probes).into_iter();
    failures.extend(unused.map(|text| file_failure(format!("the tables no longer give the probe `{text}`"))));
    failures
}

#[test]
fn every_row_field_and_setting_matches_a_recorded_answer() {
    let exceptions: Vec<_> = Exception::list(ExceptionKind::Unpinned).collect();
    let mut unused_exceptions: BTreeSet<_> = exceptions.iter().map(|exception| exception.line).collect();

    let subjects: Vec<_> = Subject::list_instruction_sets().chain(Subject::list_gpus()).collect();
    let failures: Vec<_> = subjects.par_iter().map(|subject| list_failures(*subject)).collect();
    let mut report = Vec::new();
    for (subject, failures) in subjects.into_iter().zip(failures) {
        for (name, failure) in failures {
            let exception = exceptions.iter().find(|it| it.applies_to(subject) && it.matches(&name));
            let reason = match (failure, exception) {
                (Failure::Mismatch(reason), _) => reason,
                (Failure::Unpinned, None) => "no reference accepts a probe of it".to_owned(),
                (Failure::Unpinned, Some(exception)) => {
                    unused_exceptions.remove(exception.line);
                    continue;
                }
            };
            report.push(format!("{}: {name}: {reason}", subject.get_full_name()));
        }
    }
    report.extend(unused_exceptions.iter().map(|line| format!("nothing needs the exception '{line}'")));
    assert!(report.is_empty(), "{}\nIf the tables have changed on purpose, run `{RECORD_COMMAND}`.", report.join("\n"));
}
