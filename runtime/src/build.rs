//! From sources and objects to one file.

use std::path::PathBuf;
use std::sync::Arc;

use gcnkit_formats::{elf, link};
use rayon::prelude::*;

use crate::assembler::{Includes, KernelReport, NoIncludes, Options, Output, Pass, ProgramFacts, Source};
use crate::binary::Binary;
use crate::containers::layout::Layout;
use crate::{Diagnostic, Dialect, Target, check, linked_facts, loader, register_counts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A file that a driver loads.
    Loadable,
    /// A relocatable ELF object, of one source.
    Object,
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    /// `None` after an error.
    pub bytes: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// What `.print` printed.
    pub printed: Vec<u8>,
    /// The files that `.include` and `.incbin` read.
    pub included: Vec<PathBuf>,
}

impl Build {
    /// The file without its warnings, or else all diagnostics.
    pub fn into_result(self) -> Result<Vec<u8>, BuildError> {
        self.bytes.ok_or(BuildError { diagnostics: self.diagnostics })
    }
}

/// Why a build gave no file. It is displayed as a compiler would print it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
pub struct BuildError {
    pub diagnostics: Vec<Diagnostic>,
}

/// Makes a file in the target's format of one text, which may include no files.
///
/// ```
/// use gcnkit::{Dialect, Format, Target};
///
/// let target = Target { format: Format::Raw, ..Target::parse("gfx900")? };
/// assert_eq!(gcnkit::assemble("s_mov_b32 s0, 1.0", Dialect::Llvm, target)?, [0xf2, 0x00, 0x80, 0xbe]);
///
/// let error = gcnkit::assemble("\ns_mov_b32 v0, 1.0", Dialect::Llvm, target).unwrap_err();
/// assert!(error.to_string().starts_with("<source>:2:11: error: "));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn assemble(text: impl AsRef<[u8]>, dialect: Dialect, target: Target) -> Result<Vec<u8>, BuildError> {
    let source = Source { name: "<source>", text: text.as_ref() };
    build(&[source], &Options::new(dialect, target), &NoIncludes, Goal::Loadable).into_result()
}

/// What became of one input, or of all those that are read as one.
#[derive(Clone)]
struct Part {
    name: String,
    output: Option<Output>,
    layout: Option<Layout>,
    messages: Build,
    /// `None` for an input that is an object already.
    kernels: Option<KernelReport>,
}

impl Part {
    fn get_object(&self) -> Option<&elf::Object> {
        if let Some(Output::Object(object)) = &self.output { Some(object) } else { None }
    }

    fn needs_linked_usage(&self) -> bool {
        match &self.kernels {
            Some(kernels) => kernels.needs_linked_usage,
            None => self.get_object().is_some_and(linked_facts::may_call_other_inputs),
        }
    }

    fn get_generated_metadata(&self) -> &[String] {
        self.kernels.as_ref().map_or(&[], |kernels| &kernels.generated_metadata)
    }
}

/// Assembles and links. An input is a source or a relocatable ELF object.
///
/// LLVM's sources are assembled apart, on all cores. CLRX's are read as one text.
///
/// ```
/// use gcnkit::assembler::{NoIncludes, Options, Source};
/// use gcnkit::{Dialect, Goal, Target};
///
/// let options = Options::new(Dialect::Llvm, Target::parse("gfx90a")?);
/// let source = Source { name: "kernel.s", text: b"s_endpgm" };
/// let built = gcnkit::build(&[source], &options, &NoIncludes, Goal::Loadable);
/// assert!(built.bytes.is_some_and(|bytes| bytes.starts_with(b"\x7fELF")));
/// # Ok::<(), gcnkit::TargetError>(())
/// ```
pub fn build(inputs: &[Source], options: &Options, includes: &dyn Includes, goal: Goal) -> Build {
    build_with_progress(inputs, options, includes, goal, &|_| {})
}

/// The same as [`build`]. Whenever inputs are finished, `progress` is told how many, on the thread that read them.
pub fn build_with_progress(
    inputs: &[Source],
    options: &Options,
    includes: &dyn Includes,
    goal: Goal,
    progress: &(dyn Fn(usize) + Sync),
) -> Build {
    let has_other_inputs = inputs.len() > 1 && options.dialect == Dialect::Llvm;
    let counted_part = |inputs: &[Source]| {
        let part = assemble_input(inputs, options, includes, Pass { has_other_inputs, ..Pass::default() });
        progress(inputs.len());
        part
    };
    let mut parts: Vec<_> =
        if has_other_inputs { inputs.par_chunks(1).map(counted_part).collect() } else { vec![counted_part(inputs)] };
    if has_other_inputs && !options.drop_in && parts.iter().all(|part| part.output.is_some()) {
        apply_linked_facts(&mut parts, inputs, options, includes);
    }
    let mut build = Build::default();
    for Part { messages, .. } in &mut parts {
        build.diagnostics.append(&mut messages.diagnostics);
        build.printed.append(&mut messages.printed);
        build.included.append(&mut messages.included);
    }
    build.included.sort();
    build.included.dedup();
    if parts.iter().all(|part| part.output.is_some()) {
        match join(parts, options, goal, &mut build.diagnostics) {
            Ok(bytes) => build.bytes = Some(bytes),
            Err(mut errors) => {
                crate::link_errors::add_positions(&mut errors, inputs, options, includes);
                build.diagnostics.extend(errors);
            }
        }
    }
    build
}

/// Assembles those sources again whose kernels depend on the other inputs, and checks the kernels of objects.
fn apply_linked_facts(parts: &mut [Part], inputs: &[Source], options: &Options, includes: &dyn Includes) {
    let objects: Vec<_> = parts.iter().filter_map(|it| Some((it.get_object()?, it.get_generated_metadata()))).collect();
    let described_elsewhere = linked_facts::find_described_elsewhere(&objects);
    let mut facts = ProgramFacts { described_elsewhere, ..ProgramFacts::default() };
    let mut linked = None;
    if parts.iter().any(Part::needs_linked_usage) {
        // If this fails, so does the final link, which reports the errors.
        let Ok(bytes) = join(parts.to_vec(), options, Goal::Loadable, &mut Vec::new()) else { return };
        linked = Binary::read(&bytes, None).ok();
        linked.iter().for_each(|binary| linked_facts::add_usage(binary, &mut facts));
    }
    let facts = Arc::new(facts);
    parts.par_iter_mut().zip(inputs.par_chunks(1)).for_each(|(part, input)| {
        let has_duplicate = part.get_generated_metadata().iter().any(|name| facts.described_elsewhere.contains(name));
        if part.kernels.is_some() && (has_duplicate || part.needs_linked_usage()) {
            *part = assemble_input(input, options, includes, Pass { facts: Some(&facts), ..Pass::default() });
        } else if let (true, Some(object), Some(binary)) = (part.needs_linked_usage(), part.get_object(), &linked) {
            part.messages.diagnostics = linked_facts::check_object(&part.name, object, binary, &facts);
            part.output.take_if(|_| !part.messages.diagnostics.is_empty());
        }
    });
}

fn assemble_input(inputs: &[Source], options: &Options, includes: &dyn Includes, pass: Pass) -> Part {
    let name = inputs.first().map_or("", |input| input.name).to_owned();
    let mut messages = Build::default();
    if let [input] = inputs
        && input.text.starts_with(&elf::abi::ELFMAG)
    {
        let object = elf::Object::read(input.text)
            .map_err(|error| messages.diagnostics.push(Diagnostic::error(format!("{name}: {error}"))));
        return Part { name, output: object.ok().map(Output::Object), layout: None, messages, kernels: None };
    }
    let (mut assembly, _) = register_counts::assemble(inputs, options, includes, pass);
    if !options.drop_in && assembly.kernels.may_exceed_registers && assembly.output.is_some() {
        assembly.diagnostics.extend(check::find_register_errors(inputs, options, includes, pass));
        assembly.output.take_if(|_| assembly.diagnostics.iter().any(Diagnostic::is_error));
    }
    let messages = Build {
        diagnostics: assembly.diagnostics,
        printed: assembly.printed,
        included: assembly.included,
        bytes: None,
    };
    Part { name, output: assembly.output, layout: assembly.elf_layout, messages, kernels: Some(assembly.kernels) }
}

fn join(
    parts: Vec<Part>,
    options: &Options,
    goal: Goal,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let refuse = |message: &str| Err(vec![Diagnostic::error(message)]);
    let is_alone = parts.len() == 1;
    let mut objects = Vec::new();
    for Part { name, output, layout, .. } in parts {
        let output = match (output, layout) {
            (Some(Output::Object(object)), Some(layout)) => {
                Some(layout.apply(&name, object, is_alone.then_some(goal), warnings)?)
            }
            (output, _) => output,
        };
        match output {
            Some(Output::Bytes(bytes)) if is_alone => return Ok(bytes),
            Some(Output::Object(object)) if is_alone && goal == Goal::Object => {
                return object.into_bytes().map_err(|error| vec![Diagnostic::error(error)]);
            }
            Some(Output::Object(_)) if goal == Goal::Object => return refuse("an object is made of one source"),
            Some(Output::Object(object)) => objects.push(link::Input { name, object }),
            _ => return refuse("this format cannot be linked, so it is made of one source"),
        }
    }
    if !options.drop_in {
        let errors = loader::prepare(&mut objects);
        if !errors.is_empty() {
            return Err(errors);
        }
    }
    link::link(objects, &options.link).map_err(|errors| errors.into_iter().map(Diagnostic::error).collect())
}
