//! The main loop: tells labels, assignments, macro calls, directives and instructions apart.

use bstr::ByteSlice;

use super::definitions::Assignment;
use super::directives::{self, Directive};
use super::outline::Head;
use super::source::Passage;
use super::{Assembler, Emitted, Flow, Location, Reader, Result, Statement};
use crate::Target;
use crate::instruction::{self, Assembled};
use crate::syntax::{Dialect, Operands, SyntaxError, describe_wide_encoding, shown, trim_end};

impl Assembler<'_> {
    pub(super) fn read_file_text(&mut self, text: &[u8], start: Location) -> u32 {
        if let Some(message) = describe_wide_encoding(text) {
            self.error(start, message);
        } else if text.starts_with(b"\x7fELF") {
            self.error(start, "this is an ELF file, not a source");
        } else if self.is_worth_reading_ahead(text) {
            return self.read_ahead(text, start);
        } else {
            return self.read(Passage::new(text), start);
        }
        0
    }

    /// Assembles a text, and returns how many lines of it were read.
    #[inline]
    pub(super) fn read(&mut self, passage: Passage, start: Location) -> u32 {
        let mut reader = Reader::of(passage, self.dialect, start);
        self.read_beyond(&mut reader, usize::MAX);
        reader.next_location().line - start.line
    }

    /// Returns whether there was one.
    pub(super) fn next_statement(&mut self, reader: &mut Reader) -> bool {
        self.read_beyond(reader, 0)
    }

    /// Assembles statements until one ends beyond `offset`. Returns whether one did.
    #[inline(never)]
    fn read_beyond(&mut self, reader: &mut Reader, offset: usize) -> bool {
        while self.flow == Flow::Continue {
            let result = if self.conditions.skipping() {
                let Some((marker, line)) = self.next_marker(reader) else { break };
                self.at = line.location;
                self.skipped_marker(marker, &line.text)
            } else {
                let line;
                let (head, directive, location) = if let Some((text, location, step)) = self.next_step(reader) {
                    (step.head(text), step.directive, location)
                } else {
                    let Some(found) = reader.statement() else { break };
                    line = found;
                    (self.head(&line.text), None, line.location)
                };
                self.at = location;
                self.statement(head, directive, reader)
            };
            if let Err(error) = result {
                self.report_in(reader, error);
            }
            if reader.offset() > offset {
                return true;
            }
        }
        false
    }

    /// `directive` is the statement's, if it has been looked up already.
    #[inline(always)]
    fn statement(&mut self, mut head: Head, directive: Option<Directive>, reader: &mut Reader) -> Result {
        while head.is_definition {
            let rest = self.definition(head.text, head.statement.name.len())?;
            if rest.is_empty() {
                return Ok(());
            }
            head = self.head(rest);
        }
        let (text, statement) = (head.text, &head.statement);
        if directive.is_some() || statement.name[0] == b'.' {
            self.directive(statement, directive, reader)
        } else if let Some(definition) = self.macros.find(statement.name) {
            self.call_macro(definition, statement)
        } else if self.macros.is_local_statement(statement.name) {
            self.declare_locals(Operands::new(statement.operands), reader)
        } else {
            self.instruction(statement, text).or_else(|error| self.retry_instruction(statement, text, error))
        }
    }

    /// Handles a label or an assignment, and returns what follows it.
    #[inline(never)]
    fn definition<'t>(&mut self, text: &'t [u8], name_length: usize) -> Result<&'t [u8]> {
        let (rest, name) = match text.split_at(name_length) {
            ([], [b'#', ..]) => return Ok(&[]),
            ([], [b'"', ..]) => {
                let mut operands = Operands::new(text);
                let name = self.symbol_name(&mut operands)?;
                (operands.rest, name)
            }
            ([], _) => return Err(SyntaxError::new(text, "expected an instruction, a directive or a label")),
            (name, rest) => (rest, name.into()),
        };
        let is_number = text[0].is_ascii_digit();
        let mut operands = Operands::new(rest);
        if operands.eat(b':') {
            self.label(&name, is_number).map_err(|error| SyntaxError::new(text, error.message))?;
            if self.options.listing {
                self.list(&[&text[..text.len() - rest.len()], b":"]);
            }
        } else if is_number {
            return Err(SyntaxError::new(text, "a symbol's name cannot start with a digit"));
        } else {
            operands.expect(b'=')?;
            self.assign(&name, &mut operands, Assignment::Variable)?;
            if self.options.listing {
                self.list(&[text]);
            }
        }
        Ok(operands.rest)
    }

    #[inline(always)]
    fn directive(&mut self, statement: &Statement, known: Option<Directive>, reader: &mut Reader) -> Result {
        let Statement { name, operands } = *statement;
        // LLVM lets a macro hide a directive, and CLRX does not.
        if self.dialect == Dialect::Llvm
            && let Some(definition) = self.macros.find(name)
        {
            return self.call_macro(definition, statement);
        }
        let mut operands = Operands { rest: operands };
        match if known.is_some() { known } else { directives::find(name, self.dialect) } {
            Some(Directive::Conditional(conditional)) => return self.conditional(conditional, operands),
            Some(Directive::Control(handler)) => {
                return handler(self, &mut operands, reader).and_then(|()| operands.end());
            }
            Some(Directive::Setting(handler)) => handler(self, &mut operands)?,
            Some(Directive::Output(handler)) => {
                self.start_output();
                let start = self.position();
                handler(self, &mut operands)?;
                self.trace_statement(start, false);
            }
            None => return self.other_directive(statement, reader),
        }
        if self.options.listing {
            self.list(&[b"\t", name, b" ", statement.operands]);
        }
        operands.end()
    }

    #[inline(never)]
    fn other_directive(&mut self, statement: &Statement, reader: &mut Reader) -> Result {
        if let Some(definition) = self.macros.find(statement.name) {
            return self.call_macro(definition, statement);
        }
        let lower_case = statement.name.to_ascii_lowercase();
        let name = if self.dialect == Dialect::Clrx { &lower_case } else { statement.name };
        self.start_output();
        self.location();
        let block_start = reader.offset();
        let handled =
            self.with_container(|container, asm| container.directive(asm, &Statement { name, ..*statement }, reader));
        if handled.transpose()? == Some(true) || crate::containers::layout::directive(self, statement)? {
            if self.options.listing {
                self.list(&[b"\t", name, b" ", statement.operands]);
                self.printed.extend_from_slice(reader.read_since(block_start));
            }
            return Ok(());
        }
        let is_foreign = self.dialect == Dialect::Llvm && directives::clrx::is_only_clrx(&lower_case);
        let hint = if is_foreign { "; it belongs to CLRX's dialect, which --syntax clrx chooses" } else { "" };
        Err(SyntaxError::statement(format!("unknown directive {}{hint}", shown(statement.name))))
    }

    #[inline(never)]
    pub(super) fn instruction(&mut self, statement: &Statement, text: &[u8]) -> Result {
        self.start_output();
        if !self.target_given {
            return Err(self.halt("no GPU is chosen; pass --gpu, or start the source with .amdgcn_target"));
        }
        let (target, quirks, Statement { name, operands }) =
            (self.target, self.clrx.quirks(self.options.drop_in), *statement);
        let mut late = [None; 2];
        let parsed = match self.dialect {
            Dialect::Llvm => instruction::llvm::parse(&target, name, operands, self),
            Dialect::Clrx => instruction::clrx::parse(&target, quirks, name, operands, self, &mut late),
        };
        let assembled = parsed.as_ref().map_err(SyntaxError::clone)?;
        if late[0].is_some() || late[1].is_some() {
            late.into_iter().flatten().for_each(|late| self.add_late_field(late));
        }
        self.emit_instruction(assembled, text)
    }

    /// Tries the rare readings of an instruction that has failed with `error`.
    #[cold]
    #[inline(never)]
    fn retry_instruction(&mut self, statement: &Statement, text: &[u8], error: SyntaxError) -> Result {
        if self.options.accepts_both_wave_sizes {
            let other = Target { wave32: !self.target.wave32, ..self.target };
            if let Ok(mut assembled) = instruction::llvm::parse(&other, statement.name, statement.operands, self) {
                // llvm-mc lists an implied `vcc` as it is in the target's own wave size.
                let mut code = Vec::new();
                assembled.instruction.append_to(&mut code);
                if assembled
                    .instruction
                    .forms()
                    .flat_map(|form| form.layout().operands())
                    .any(|spec| spec.field.holds == 0)
                {
                    assembled.instruction = instruction::identify(&self.target, &code).unwrap_or(assembled.instruction);
                }
                return self.emit_instruction(&assembled, text);
            }
        }
        self.labelled_instruction(statement, text, error)
    }

    /// An instruction that ends in `{label NAME}` has that label, and no edit can come between the two.
    #[cold]
    fn labelled_instruction(&mut self, statement: &Statement, text: &[u8], error: SyntaxError) -> Result {
        let suffix = statement.operands.strip_suffix(b"}").and_then(|inner| inner.rsplit_once_str("{label "));
        let Some((operands, label)) = suffix else { return Err(error) };
        let skipped = statement.operands.len() - operands.len();
        let mut label = Operands::new(label);
        let name = label.name()?;
        label.end()?;
        self.label(&name, false)?;
        let result = self.instruction(&Statement { operands: trim_end(operands), ..*statement }, text);
        result.map_err(|error| SyntaxError { remaining: error.remaining.saturating_add(skipped + 1), ..error })
    }

    #[inline(always)]
    fn emit_instruction(&mut self, assembled: &Assembled, text: &[u8]) -> Result {
        let (start, Assembled { instruction, fixup, footprint }) = (self.position(), assembled);
        instruction.append_to(self.room_for(instruction.size() as u64)?);
        self.trace_statement(start, true);
        if let Some(fixup) = fixup {
            self.add_instruction_fixup(start, *fixup);
        }
        let emitted = Emitted { size: instruction.size(), footprint: *footprint };
        self.with_container(|container, asm| container.instructions(asm, &emitted));
        if self.options.listing {
            self.list_instruction(assembled, text);
        }
        Ok(())
    }
}
