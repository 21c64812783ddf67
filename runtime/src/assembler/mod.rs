//! The assembler: one engine for both dialects and every container.
//!
//! `source` cuts text into statements, and `statements` hands each to a macro, a directive or the instruction
//! encoder. They fill `sections` and `symbols`. What has no value yet waits in `fixups` for the end of the source,
//! and then a `Container` makes the output. Text that is read many times is parsed once, and has `notes` for that.

mod ahead;
mod conditionals;
mod container;
mod definitions;
mod directives;
mod dwarf;
mod expression;
mod fixups;
mod layout;
pub mod limits;
mod listing;
mod macros;
mod notes;
mod object;
mod options;
mod outline;
mod pass;
mod reporting;
mod scopes;
mod sections;
mod source;
mod statements;
mod symbols;
mod trace;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

pub use container::Output;
pub(crate) use container::{Container, Emitted, SectionRequest, Statement};
pub(crate) use directives::Authorship;
pub use directives::clrx::{detect_dialect, format_named};
pub(crate) use expression::{BinaryOp, Resolved, Specifier, Term, Unresolved};
pub(crate) use fixups::Relocation;
pub use listing::disassemble_byte_lists;
pub use options::{ClrxSetup, Options};
pub(crate) use pass::{KernelReport, Pass, ProgramFacts};
pub(crate) use sections::CODE_PADDING;
pub(crate) use sections::{Group, Place, Section, SectionId, SectionKind, Sections};
use source::{Cause, SourceMap, Text};
pub use source::{FileSystem, Includes, NoIncludes, Source};
pub(crate) use source::{Location, Reader};
pub(crate) use symbols::{Binding, Definition, ScopeId, SymbolId, Symbols};
pub(crate) use trace::{Origin, Trace, TracedSection};

use crate::arguments::Signature;
use crate::diagnostic::Diagnostic;
use crate::syntax::{Dialect, SyntaxError};
use crate::{Target, containers};

pub(crate) type Result<T = (), E = SyntaxError> = std::result::Result<T, E>;

/// What assembling gives.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// `None` after an error, and when a listing was asked for.
    pub output: Option<Output>,
    pub diagnostics: Vec<Diagnostic>,
    /// The target as the source left it.
    pub target: Target,
    /// What the `.elf_*` directives said, if there were any.
    pub(crate) elf_layout: Option<containers::layout::Layout>,
    /// What `.print` printed, and the listing if one was asked for.
    pub printed: Vec<u8>,
    /// The files that `.include` and `.incbin` read.
    pub included: Vec<PathBuf>,
    pub(crate) kernels: KernelReport,
    pub(crate) authorship: Authorship,
}

impl Assembly {
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Assembles the sources as one text.
pub fn assemble(sources: &[Source], options: &Options, includes: &dyn Includes) -> Assembly {
    run_pass(sources, options, includes, Pass::default()).0
}

/// The same as [`assemble`]. The trace is empty unless the pass asks for one.
pub(crate) fn run_pass<'a>(
    sources: &[Source<'a>],
    options: &'a Options,
    includes: &'a dyn Includes,
    pass: Pass<'_>,
) -> (Assembly, Trace<'a>) {
    let mut layout = layout::Layout::default();
    loop {
        let mut asm = Assembler::new(options, includes, layout);
        asm.trace = pass.is_traced.then(Trace::default);
        (asm.has_other_inputs, asm.facts) = (pass.has_other_inputs, pass.facts.cloned());
        asm.read_sources(sources);
        match asm.end_source() {
            Some(better) => layout = better,
            None => return asm.finish(),
        }
    }
}

/// Whether, and why not, the next statement is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flow {
    Continue,
    ExitMacro,
    /// After `.end`.
    End,
    /// After an error from which there is no going on.
    Halt,
}

/// The state of one reading of the source.
pub(crate) struct Assembler<'a> {
    pub options: &'a Options,
    pub dialect: Dialect,
    pub target: Target,
    /// Whether a flag or a directive has named the GPU. Until then no instruction is accepted.
    pub target_given: bool,
    pub clrx: ClrxSetup,
    /// What the `.elf_*` directives said, if there were any.
    pub elf_layout: Option<containers::layout::Layout>,
    pub symbols: Symbols,
    pub sections: Sections,
    /// The fields that the assembler cannot fill in. It is complete when [`Container::finish`] is called.
    pub relocations: Vec<Relocation>,
    /// What `.signature` has said, by the kernel's name.
    pub signatures: HashMap<String, Rc<Signature>>,
    /// How far `.store_args` writes into scratch memory, by the kernel's name.
    pub stored_argument_ends: HashMap<String, u64>,
    /// As in the [`Pass`].
    pub has_other_inputs: bool,
    pub facts: Option<Arc<ProgramFacts>>,
    pub kernels: KernelReport,
    pub printed_source: directives::PrintedSource,
    last_header: Option<directives::signatures::Header>,

    includes: &'a dyn Includes,
    included: IndexSet<PathBuf>,
    sources: SourceMap<'a>,
    /// The statement that is being read.
    at: Location,
    flow: Flow,
    /// Whether the last statement has been read.
    ended: bool,
    conditions: conditionals::Conditions,
    macros: macros::Macros,
    scopes: scopes::Scopes,
    nodes: Vec<expression::Node>,
    recorder: expression::Recorder,
    notes: notes::Notes,

    /// `None` before the output is started, and while the container itself is running.
    container: Option<Box<dyn Container>>,
    started: bool,
    current: SectionId,
    emitted: u64,
    fixups: Vec<fixups::Pending>,
    layout: layout::Layout,
    elf: directives::llvm::ElfState,
    dwarf: dwarf::Dwarf,

    reports: reporting::Reports,
    printed: Vec<u8>,
    trace: Option<Trace<'a>>,
    /// Whether any symbol has been made to stand for registers.
    has_register_symbols: bool,
}

impl<'a> Assembler<'a> {
    fn new(options: &'a Options, includes: &'a dyn Includes, layout: layout::Layout) -> Self {
        Self {
            options,
            dialect: options.dialect,
            target: options.target,
            target_given: options.target_given || options.dialect == Dialect::Clrx,
            clrx: options.clrx,
            elf_layout: None,
            symbols: Symbols::default(),
            sections: Sections::default(),
            relocations: Vec::new(),
            signatures: HashMap::default(),
            stored_argument_ends: HashMap::default(),
            has_other_inputs: false,
            facts: None,
            kernels: KernelReport::default(),
            printed_source: Default::default(),
            last_header: None,
            includes,
            included: IndexSet::new(),
            sources: SourceMap::default(),
            at: Location::default(),
            flow: Flow::Continue,
            ended: false,
            conditions: Default::default(),
            macros: macros::Macros::new(options),
            scopes: Default::default(),
            nodes: Vec::new(),
            recorder: Default::default(),
            notes: Default::default(),
            container: None,
            started: false,
            current: SectionId::ABSOLUTE,
            emitted: 0,
            fixups: Vec::new(),
            layout,
            elf: Default::default(),
            dwarf: Default::default(),
            reports: Default::default(),
            printed: Vec::new(),
            trace: None,
            has_register_symbols: false,
        }
    }

    fn read_sources(&mut self, sources: &[Source<'a>]) {
        match self.dialect {
            Dialect::Llvm => self.start_output(),
            Dialect::Clrx => self.choose_wave32(self.clrx.wave32),
        }
        for (name, value) in &self.options.defines {
            let id = self.symbols.intern(name.as_bytes());
            self.set_constant(id, *value);
            self.symbols[id].listed = true;
        }
        for source in sources {
            let file = self.sources.add_file(source.name.to_owned(), Text::Borrowed(source.text));
            let start = self.sources.enter(file, 1, Cause::Input, self.at);
            self.at = self.sources.keep(start);
            self.read_file_text(&self.sources.text(file), start);
        }
    }

    /// Makes the container at the first statement that needs one. From then on the target's format is fixed.
    #[inline]
    fn start_output(&mut self) {
        if !self.started {
            self.started = true;
            self.container = Some(containers::for_target(self));
            self.with_container(|container, asm| container.start(asm));
        }
    }

    #[inline]
    fn with_container<T>(&mut self, call: impl FnOnce(&mut dyn Container, &mut Self) -> T) -> Option<T> {
        let mut container = self.container.take()?;
        let result = call(&mut *container, self);
        self.container = Some(container);
        Some(result)
    }

    /// Returns the layout to read the source again with, if a size that it was read with has turned out wrong.
    fn end_source(&mut self) -> Option<layout::Layout> {
        if self.flow == Flow::Halt {
            return None;
        }
        self.at = Location::default();
        self.start_output();
        self.report_open_blocks();
        self.ended = true;
        self.better_layout()
    }

    fn finish(mut self) -> (Assembly, Trace<'a>) {
        let mut output = None;
        if self.flow != Flow::Halt && !self.options.listing {
            self.write_debug_sections();
            self.name_sections();
            self.bind_weak_references();
            self.with_container(|container, asm| container.end_of_source(asm));
            self.resolve_symbols(false);
            self.apply_fixups();
            self.check_assertions();
            if self.failed() {
                // A definition that was replaced only matters if it is the cause of an error.
                self.resolve_symbols(true);
            }
            if !self.failed() {
                self.trace_sections();
                output = self.with_container(|container, asm| container.finish(asm)).flatten();
            }
        }
        let assembly = Assembly {
            output: output.filter(|_| !self.failed()),
            authorship: self.get_authorship(),
            diagnostics: self.reports.diagnostics,
            target: self.target,
            elf_layout: self.elf_layout,
            printed: self.printed,
            included: self.included.into_iter().collect(),
            kernels: self.kernels,
        };
        (assembly, self.trace.unwrap_or_default().with_sources(self.sources))
    }
}
