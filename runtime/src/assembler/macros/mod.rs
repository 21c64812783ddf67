//! Macros, repetitions and inclusions: everything that makes the assembler read another text.

mod arguments;
mod blocks;
mod definition;
mod expansion;
mod repetition;
mod template;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use arguments::Arguments;
pub(super) use arguments::same_words;
pub(super) use blocks::Block;
use bstr::BString;
pub(super) use expansion::Kept;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use template::{Counters, Substitution, Template};

use super::source::{Cause, FileId, Passage, Text};
use super::{Assembler, Flow, Location, Options, Reader, Result, limits};
use crate::syntax::{Dialect, Operands, SyntaxError, is_name_byte, shown};

#[derive(Default)]
struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    required: bool,
    /// Takes all the remaining arguments.
    variadic: bool,
}

pub(super) struct Macro {
    name: Rc<BString>,
    parameters: Vec<Parameter>,
    body: Box<[u8]>,
    origin: Origin,
    /// The body, split where arguments go. The second is for alternate macros.
    templates: [OnceCell<Template>; 2],
    calls: Cell<u64>,
}

/// The line of a file that a text starts at.
#[derive(Clone, Copy)]
struct Origin {
    file: FileId,
    line: u32,
}

#[derive(Default)]
pub(super) struct Macros {
    /// Freeing them in order is much quicker than at random.
    defined: IndexMap<Rc<[u8]>, Rc<Macro>, RandomState>,
    /// One bit for each kind of name that was ever defined. It spares most statements the look-up.
    filter: [u32; 32],
    /// Whether one was ever named like an instruction.
    pub hide_instructions: bool,
    pub alternate: bool,
    pub ignore_case: bool,
    has_locals: bool,
    /// What `\@` stands for.
    calls: u64,
    locals: u64,

    nesting: usize,
    /// How many of the open texts `.exitm` can leave.
    exitable: usize,
    expanded_lines: u64,
    open_bytes: usize,
    spare_texts: Vec<Vec<u8>>,
    spare_arguments: Option<Box<Arguments>>,
}

/// A word of the filter and a bit in it, which are the same in any letter case.
#[inline(always)]
fn filter_bit(name: &[u8]) -> (usize, u32) {
    let Some(&last) = name.last() else { return (0, 1) };
    ((usize::from(name[name.len() / 2]) + name.len()) % 32, 1 << (last % 32))
}

impl Macros {
    pub fn new(options: &Options) -> Self {
        let clrx = options.dialect == Dialect::Clrx;
        let ignore_case = clrx && options.clrx.ignore_macro_case;
        Self { alternate: options.alternate_macros, ignore_case, has_locals: clrx, ..Self::default() }
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<Rc<Macro>> {
        let (word, bit) = filter_bit(name);
        if self.filter[word] & bit == 0 { None } else { self.look_up(name) }
    }

    #[inline(never)]
    fn look_up(&self, name: &[u8]) -> Option<Rc<Macro>> {
        if self.ignore_case && name.iter().any(u8::is_ascii_uppercase) {
            return self.defined.get(&*self.key(name)).cloned();
        }
        self.defined.get(name).cloned()
    }

    fn key(&self, name: &[u8]) -> Rc<[u8]> {
        if self.ignore_case { name.to_ascii_lowercase().into() } else { name.into() }
    }

    #[inline(always)]
    pub fn is_local_statement(&self, name: &[u8]) -> bool {
        self.alternate && self.has_locals && self.exitable > 0 && name.eq_ignore_ascii_case(b"local")
    }
}

impl Assembler<'_> {
    #[inline]
    fn substitution(&self, in_macro: bool) -> Substitution {
        let llvm = self.dialect == Dialect::Llvm;
        let replaces_bare_names = if llvm { !self.follows_llvm_14() } else { in_macro };
        Substitution { bare_names: self.macros.alternate && replaces_bare_names, all_calls: llvm || in_macro, llvm }
    }

    /// What to add to an error in a line where LLVM's `.altmacro` has replaced a name that has no backslash.
    pub(super) fn explain_bare_name(&self, location: Location) -> Option<String> {
        let substitution = self.substitution(true);
        let (name, line) =
            self.sources.macro_line(location).filter(|_| substitution.llvm && substitution.bare_names)?;
        let definition = self.macros.find(name)?;
        let mut words = line.split(|&byte| !is_name_byte(byte) && byte != b'\\');
        let word = words.find(|word| definition.parameters.iter().any(|parameter| parameter.name == *word))?;
        Some(format!(
            "; under .altmacro the parameter {} is replaced by its argument even with no backslash. \
             Rename it, or build for code object v3, which follows LLVM 14",
            shown(word)
        ))
    }

    /// Sources for code objects before v4 are read as by the last LLVM that could build them.
    pub(super) fn follows_llvm_14(&self) -> bool {
        self.dialect == Dialect::Llvm && self.target.code_object_version < 4
    }

    /// Reads a text that `.exitm` leaves. Returns whether it was read to its end.
    #[inline(always)]
    fn read_exitable(&mut self, passage: Passage, origin: Origin, cause: Cause) -> Result<bool> {
        let conditions = self.conditions.depth();
        self.macros.exitable += 1;
        let result = self.read_nested(passage, origin, cause);
        self.macros.exitable -= 1;
        let completed = self.flow == Flow::Continue;
        if self.flow == Flow::ExitMacro {
            self.flow = Flow::Continue;
            self.conditions.close_down_to(conditions);
        }
        result.map(|()| completed)
    }

    #[inline(always)]
    fn read_nested(&mut self, passage: Passage, origin: Origin, cause: Cause) -> Result {
        if self.macros.nesting == limits::NESTING {
            return Err(self.too_deep());
        }
        let (text, caller, is_file) = (passage.text(), self.at, matches!(cause, Cause::Include));
        let start = self.sources.enter(origin.file, origin.line, cause, caller);
        self.macros.nesting += 1;
        let lines = if is_file { self.read_file_text(text, start) } else { self.read(passage, start) };
        self.macros.nesting -= 1;
        self.keep_open_conditions(start);
        self.sources.leave(start);
        self.at = caller;
        if self.flow == Flow::Halt { Ok(()) } else { self.charge(lines.into(), text.len()) }
    }

    #[cold]
    fn too_deep(&mut self) -> SyntaxError {
        self.halt(format!("macros, repetitions and included files are nested more than {} deep", limits::NESTING))
    }

    /// Counts text that was read beyond the source itself.
    #[inline(always)]
    pub(super) fn charge(&mut self, lines: u64, bytes: usize) -> Result {
        self.macros.expanded_lines += 1 + lines + bytes as u64 / 64;
        self.expect_lines(0)
    }

    /// Refuses at once what would go over the limit later.
    #[inline(always)]
    fn expect_lines(&mut self, lines: u64) -> Result {
        if self.macros.expanded_lines.saturating_add(lines) > limits::EXPANDED_LINES {
            return Err(self.too_many_lines());
        }
        Ok(())
    }

    #[cold]
    fn too_many_lines(&mut self) -> SyntaxError {
        self.halt(format!("macros and repetitions expand to more than {} lines", limits::EXPANDED_LINES))
    }

    fn origin(&self, reader: &Reader) -> Origin {
        Origin { file: self.sources.file(self.at), line: reader.next_location().line }
    }

    pub(super) fn exit_macro(&mut self) -> Result {
        if self.macros.exitable == 0 {
            return Err(SyntaxError::statement("there is no macro to leave"));
        }
        self.flow = Flow::ExitMacro;
        Ok(())
    }

    pub(super) fn include(&mut self, operands: &mut Operands) -> Result {
        let name = operands.string()?;
        operands.end()?;
        let (path, bytes) = self.read_file(&name)?;
        // Opening a file costs as much as reading many lines, and its text stays in memory.
        self.charge(100, 4 * bytes.len())?;
        let file = self.sources.add_file(path.to_string_lossy().into_owned(), Text::Shared(bytes.into()));
        self.read_nested(Passage::new(&self.sources.text(file)), Origin { file, line: 1 }, Cause::Include)
    }

    /// CLRX's `local a, b` gives each name a unique spelling for the rest of the macro.
    #[cold]
    pub(super) fn declare_locals(&mut self, mut operands: Operands, reader: &mut Reader) -> Result {
        let (mut names, mut spellings) = (Vec::new(), Vec::new());
        while !operands.is_empty() {
            let error = operands.error("expected a new name");
            let name = operands.word();
            if name.is_empty() || names.contains(&name) {
                return Err(error);
            }
            names.push(name);
            spellings.push(format!(".LL{}", self.macros.locals));
            self.macros.locals += 1;
            operands.eat(b',');
        }
        let (origin, rest) = (self.origin(reader), reader.take_rest());
        let template = Template::new(rest, &names, self.substitution(true));
        let text = self.filled(&template, rest, |index| spellings[index].as_bytes(), Counters::default())?;
        self.read_nested(Passage::new(&text), origin, Cause::Locals)
    }
}
