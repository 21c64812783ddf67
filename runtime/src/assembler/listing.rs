//! llvm-mc's text output: the statements that were assembled, or the instructions in lists of bytes.

use std::io::Write;
use std::ops::Range;

use super::fixups::Field;
use super::source::{Cause, Text};
use super::{Assembler, Location, NoIncludes, Options, Reader, Result, Source, layout};
use crate::Diagnostic;
use crate::instruction::{self, Assembled, Decoded, Instruction};
use crate::syntax::{self, Operands};

/// llvm-mc aligns comments, and starts each line of an instruction with a tab.
const COMMENT_COLUMN: usize = 48;
const TAB_WIDTH: usize = 8;

/// A byte to decode, and where it was written.
type Byte = (u8, Location);

/// Reads lists of bytes such as `0x00,0x00,0x81,0xbf`, and gives a line for each instruction in them.
///
/// An instruction may go on in the next line, but not beyond a list in square brackets.
pub fn disassemble_byte_lists(source: Source, options: &Options) -> (Vec<u8>, Vec<Diagnostic>) {
    let mut asm = Assembler::new(options, &NoIncludes, layout::Layout::default());
    let file = asm.sources.add_file(source.name.to_owned(), Text::Borrowed(source.text));
    let (text, start) = (asm.sources.text(file), asm.sources.enter(file, 1, Cause::Input, asm.at));
    let mut reader = Reader::new(&text, options.dialect, start);
    let mut bytes = Vec::new();
    while let Some(line) = reader.statement() {
        if let Err(error) = asm.read_bytes(&line.text, line.location, &mut bytes) {
            asm.report_in(&reader, error);
        }
    }
    asm.list_bytes(&mut bytes, false);
    (asm.printed, asm.reports.diagnostics)
}

impl Assembler<'_> {
    fn read_bytes(&mut self, line: &[u8], start: Location, bytes: &mut Vec<Byte>) -> Result {
        let mut operands = Operands::new(line);
        while !matches!(operands.peek(), None | Some(b'#')) {
            if operands.eat(b'[') {
                self.list_bytes(bytes, false);
            } else if operands.eat(b']') {
                self.list_bytes(bytes, true);
            } else if !operands.eat(b',') {
                let (wrong, location) =
                    (operands.error("expected a byte"), start.advanced(line.len() - operands.rest.len()));
                let byte = operands.parse(syntax::integer).ok().and_then(|number| number.try_into().ok());
                bytes.push((byte.ok_or(wrong)?, location));
            }
        }
        Ok(())
    }

    /// Lists and removes the bytes. In a bracketed list, nothing is read after bytes that are no instruction.
    fn list_bytes(&mut self, bytes: &mut Vec<Byte>, bracketed: bool) {
        let code: Vec<_> = bytes.iter().map(|byte| byte.0).collect();
        let mut offset = 0;
        while offset < code.len() {
            let decoded = instruction::decode(&self.target, &code[offset..]);
            let (Decoded::Exact(instruction) | Decoded::Inexact(instruction)) = decoded else {
                self.warning(bytes[offset].1, "invalid instruction encoding");
                offset = if bracketed { code.len() } else { offset + 4 };
                continue;
            };
            self.printed.push(b'\t');
            if let Decoded::Inexact(_) = decoded {
                let words: Vec<_> = instruction.words().iter().map(|word| format!("{word:#010x}")).collect();
                let _ = write!(self.printed, ".long {} ; ", words.join(", "));
            }
            instruction::llvm::print(&instruction, None, &mut self.printed);
            self.end_listed_instruction(&instruction, 0..0);
            offset += 4 * instruction.words().len();
        }
        bytes.clear();
    }

    #[cold]
    pub(super) fn list(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.printed.extend_from_slice(part));
        self.printed.push(b'\n');
    }

    /// An instruction with a fix-up is listed as it was written, since its words do not hold the expression.
    #[cold]
    pub(super) fn list_instruction(&mut self, assembled: &Assembled, text: &[u8]) {
        self.printed.push(b'\t');
        let mut open = 0..0;
        if let Some(fixup) = assembled.fixup {
            self.printed.extend_from_slice(text);
            open = usize::from(fixup.offset)..usize::from(fixup.offset) + Field::from(fixup).size();
        } else {
            instruction::llvm::print(&assembled.instruction, None, &mut self.printed);
        }
        self.end_listed_instruction(&assembled.instruction, open);
    }

    /// The bytes in `open` are not known yet, and show as `A`.
    fn end_listed_instruction(&mut self, instruction: &Instruction, open: Range<usize>) {
        if self.options.show_encoding {
            let line_length = self.printed.iter().rev().take_while(|&&byte| byte != b'\n').count();
            let padding = COMMENT_COLUMN.saturating_sub(line_length + TAB_WIDTH - 1).max(1);
            self.printed.extend(std::iter::repeat_n(b' ', padding));
            self.printed.extend_from_slice(b"; encoding: ");
            for (index, byte) in instruction.words().iter().flat_map(|word| word.to_le_bytes()).enumerate() {
                self.printed.push(if index == 0 { b'[' } else { b',' });
                let _ =
                    if open.contains(&index) { write!(self.printed, "A") } else { write!(self.printed, "{byte:#04x}") };
            }
            self.printed.push(b']');
        }
        self.printed.push(b'\n');
    }
}
