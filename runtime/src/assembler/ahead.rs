//! Spreads a long file over the cores.
//!
//! An instruction that uses no symbol has the same words wherever it stands. So the text ahead is cut into chunks, and
//! each core assembles the runs of such instructions in some of them. The main loop takes a run whole if it arrives at
//! its very start, and nothing that the words depend on has changed. It reads all else itself, and finds the errors.

use std::ops::Range;

use super::source::Progress;
use super::{Assembler, Emitted, Flow, Location, Reader};
use crate::Target;
use crate::instruction::clrx::{self, Quirks, RegisterSpan};
use crate::instruction::{Assembled, Expressions, Footprint, Value, llvm};
use crate::pipeline::with_pipeline;
use crate::syntax::eight_bytes::split_at_blank;
use crate::syntax::{Dialect, SyntaxError, skip_blanks};

const CHUNK_SIZE: usize = 32 << 10;
/// A shorter file is done before the threads have started.
const SHORTEST_FILE: usize = 4 * CHUNK_SIZE;
/// After a chunk in which most lines had symbols, this many times its length is left to the main loop.
const PAUSE: usize = 16;

/// All that the words of an instruction without symbols depend on.
#[derive(Clone, Copy)]
struct Setting {
    target: Target,
    dialect: Dialect,
    quirks: Quirks,
    has_register_symbols: bool,
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        let facts = |it: &Self| (it.target.wave32, it.target.true16, it.quirks, it.has_register_symbols);
        std::ptr::eq(self.target.instruction_set, other.target.instruction_set) && facts(self) == facts(other)
    }
}

/// Instructions that follow each other in the text.
struct Run {
    start: Progress,
    end: Progress,
    /// Within its chunk's.
    code: Range<usize>,
    footprint: Footprint,
}

struct Chunk {
    /// Its place in the file. The offsets of its runs count from its start.
    text: Range<usize>,
    setting: Setting,
    runs: Vec<Run>,
    code: Vec<u8>,
    /// For a trace: where each instruction starts in `code`, and where it stands in the chunk's text.
    statements: Option<Vec<(usize, Location)>>,
}

/// Gives up at the first expression that is more than a number.
struct NoSymbols {
    was_asked: bool,
    has_register_symbols: bool,
}

impl Expressions for NoSymbols {
    fn expression(&mut self, _: &mut &[u8]) -> Result<Value, Box<SyntaxError>> {
        self.was_asked = true;
        Err(Box::new(SyntaxError::statement("")))
    }

    fn term(&mut self, text: &mut &[u8]) -> Result<Value, Box<SyntaxError>> {
        self.expression(text)
    }

    fn register_symbol<'a>(&mut self, _: &'a [u8]) -> Option<(&'a [u8], RegisterSpan)> {
        self.was_asked |= self.has_register_symbols;
        None
    }

    fn wants_reasons(&self) -> bool {
        false
    }
}

impl Chunk {
    fn assemble(mut self, file: &[u8]) -> Self {
        let (text, setting) = (&file[self.text.clone()], self.setting);
        let mut reader = Reader::new(text, setting.dialect, Location::default());
        let mut start = reader.progress();
        // The last statement may go on in the next chunk.
        while let Some(line) = reader.statement().filter(|_| reader.offset() < text.len()) {
            // Anything but a mnemonic ahead of the blank fails, and is left to the main loop.
            let (name, operands) = split_at_blank(&line.text);
            let (operands, span) = (skip_blanks(operands), start..reader.progress());
            start = span.end;
            let symbols = &mut NoSymbols { was_asked: false, has_register_symbols: setting.has_register_symbols };
            let parsed = match setting.dialect {
                _ if name.starts_with(b".") || name.ends_with(b":") => continue,
                Dialect::Llvm => llvm::parse(&setting.target, name, operands, symbols),
                Dialect::Clrx => clrx::parse(&setting.target, setting.quirks, name, operands, symbols, &mut [None; 2]),
            };
            if let (Ok(assembled), false) = (&parsed, symbols.was_asked) {
                if let Some(statements) = &mut self.statements {
                    statements.push((self.code.len(), line.location));
                }
                self.add(assembled, span);
            }
        }
        self
    }

    #[inline(always)]
    fn add(&mut self, Assembled { instruction, footprint, .. }: &Assembled, Range { start, end }: Range<Progress>) {
        instruction.append_to(&mut self.code);
        let code = self.code.len() - instruction.size()..self.code.len();
        match self.runs.last_mut() {
            Some(run) if run.end.offset == start.offset => {
                (run.end, run.code.end, run.footprint) = (end, code.end, run.footprint.with(*footprint));
            }
            _ => self.runs.push(Run { start, end, code, footprint: *footprint }),
        }
    }
}

/// The offset of the first line that starts at or after `offset`.
fn line_start(text: &[u8], offset: usize) -> usize {
    let newline = text.get(offset..).and_then(|rest| memchr::memchr(b'\n', rest));
    newline.map_or(text.len(), |length| offset + length + 1)
}

impl Assembler<'_> {
    pub(super) fn is_worth_reading_ahead(&self, text: &[u8]) -> bool {
        text.len() >= SHORTEST_FILE && !self.options.listing && rayon::current_num_threads() > 1
    }

    /// The same as [`Self::read`].
    pub(super) fn read_ahead(&mut self, text: &[u8], start: Location) -> u32 {
        let mut reader = Reader::new(text, self.dialect, start);
        // The leading directives settle the target.
        while self.emitted == 0 && self.next_statement(&mut reader) {}
        with_pipeline(
            |chunk: Chunk| chunk.assemble(text),
            |pipeline| {
                let mut next = 0;
                while self.flow == Flow::Continue {
                    next = next.max(reader.offset());
                    while pipeline.has_room() && next < text.len() {
                        let end = line_start(text, next + CHUNK_SIZE);
                        pipeline.push(self.new_chunk(next..end));
                        next = end;
                    }
                    let Some(chunk) = pipeline.pop() else { break };
                    if self.read_chunk(&mut reader, &chunk) < chunk.text.len() / 2 {
                        next = line_start(text, next + PAUSE * CHUNK_SIZE);
                    }
                }
            },
        );
        self.read_up_to(&mut reader, text.len());
        reader.next_location().line - start.line
    }

    fn new_chunk(&self, text: Range<usize>) -> Chunk {
        // Few instructions have more bytes than a third of their text.
        let code = Vec::with_capacity(text.len() / 3);
        Chunk { text, setting: self.setting(), runs: Vec::new(), code, statements: self.trace.is_some().then(Vec::new) }
    }

    fn setting(&self) -> Setting {
        let (target, dialect, has_register_symbols) = (self.target, self.dialect, self.has_register_symbols);
        Setting { target, dialect, quirks: self.clrx.quirks(self.options.drop_in), has_register_symbols }
    }

    fn read_up_to(&mut self, reader: &mut Reader, offset: usize) {
        while reader.offset() < offset && self.next_statement(reader) {}
    }

    /// Reads up to the chunk's end. Returns how much of the text was taken as runs.
    fn read_chunk(&mut self, reader: &mut Reader, chunk: &Chunk) -> usize {
        let mut taken = 0;
        for run in &chunk.runs {
            let start = chunk.text.start + run.start.offset;
            self.read_up_to(reader, start);
            if reader.offset() == start
                && self.setting() == chunk.setting
                && self.emit_run(&chunk.code[run.code.clone()], run)
            {
                self.trace_run(chunk, run, reader.next_location());
                reader.skip(run.start, run.end);
                taken += run.end.offset - run.start.offset;
            }
        }
        self.read_up_to(reader, chunk.text.end);
        taken
    }

    /// Notes the statements of a run that has just been emitted, and that starts in the line of `first`.
    fn trace_run(&mut self, chunk: &Chunk, run: &Run, first: Location) {
        let Some(statements) = &chunk.statements else { return };
        let [from, to] = [run.code.start, run.code.end].map(|at| statements.partition_point(|it| it.0 < at));
        let end = self.position();
        let origins = statements[from..to].iter().map(|&(offset, location)| {
            let location = first.below((location.line - run.start.line) as usize).advanced(location.column as usize);
            (end.offset - (run.code.end - offset) as u64, location)
        });
        self.add_origins(end.section, origins, true);
    }

    /// Refuses where the run's lines would not simply be assembled, or would give an error.
    fn emit_run(&mut self, code: &[u8], run: &Run) -> bool {
        let is_read = self.flow == Flow::Continue && !self.conditions.skipping() && !self.macros.hide_instructions;
        if !(is_read && self.started && self.target_given && self.has_room_for(code.len() as u64)) {
            return false;
        }
        let emitted = Emitted { size: code.len(), footprint: run.footprint };
        let is_emitted = self.room_for(code.len() as u64).map(|data| data.extend_from_slice(code)).is_ok();
        self.with_container(|container, asm| container.instructions(asm, &emitted));
        is_emitted
    }
}
