//! Prints the line of each instruction. One that has no exact spelling becomes data.

use std::io::Write as _;
use std::ops::Range;

use super::labels::Labels;
use super::{Code, instruction_at};
use crate::Target;
use crate::containers::clrx::{Depth, Listing};
use crate::disassembler::listing::put;
use crate::instruction::clrx::Style;
use crate::instruction::{self, Instruction};
use crate::syntax::hex_digits;

impl Code<'_> {
    pub(super) fn print_part(
        &self,
        out: &mut Listing,
        target: &Target,
        range: Range<usize>,
        labels: &mut Labels,
        last_label: usize,
    ) {
        let mut end = range.start;
        for (part, is_data) in self.layout.divide(0, range.start as u64..range.end as u64) {
            end = self.print_lines(out, &target.for_clrx(), end..part.end as usize, labels, is_data);
        }
        self.print_labels(out, end, end.min(last_label), labels);
        out.bytes(Depth::Part, &self.bytes[end..range.end]);
    }

    /// Prints whole words, and returns where they end.
    fn print_lines(
        &self,
        out: &mut Listing,
        target: &Target,
        range: Range<usize>,
        labels: &mut Labels,
        is_data: bool,
    ) -> usize {
        let mut end = range.start;
        let mut next_label = i64::MIN;
        let has_expressions = !(self.relocations.is_empty() && self.distances.is_empty() && self.pc_readers.is_empty());
        while end + 4 <= range.end {
            let (offset, code) = (end, &self.bytes[end..range.end]);
            if offset as i64 >= next_label {
                self.print_labels(out, offset, offset, labels);
                next_label = labels.next_place();
            }
            if !self.assertions.is_empty() {
                self.print_assertions(out, offset);
            }
            end += match &instruction_at(target, code) {
                _ if is_data => {
                    self.print_words(out, offset..offset + 4);
                    4
                }
                Some(instruction) => self.print_instruction(out, offset, instruction, has_expressions),
                None => self.print_other_words(out, offset, code),
            };
        }
        end
    }

    /// Prints a run of zeros, or one word that is no instruction. Returns their size.
    #[inline(never)]
    fn print_other_words(&self, out: &mut Listing, offset: usize, code: &[u8]) -> usize {
        let zeros = code.as_chunks::<4>().0.iter().take_while(|word| **word == [0; 4]).count();
        let range = offset..offset + 4 * zeros.max(1);
        if zeros > 0 && self.relocations.range(range.clone()).next().is_none() {
            out.global(".fill", format_args!("{zeros}, 4, 0"));
        } else {
            self.print_words(out, range.clone());
        }
        range.len()
    }

    /// Returns its size.
    #[inline(always)]
    fn print_instruction(
        &self,
        out: &mut Listing,
        offset: usize,
        instruction: &Instruction,
        has_expressions: bool,
    ) -> usize {
        let line_start = out.text.len();
        if instruction.branch_distance().is_none() && !(has_expressions && self.has_expression(offset, instruction)) {
            start_line(out, offset, instruction.words());
            if instruction::clrx::print(instruction, style(out), None, &mut out.text) {
                out.text.push(b'\n');
                return instruction.size();
            }
            out.text.truncate(line_start);
        }
        self.print_with_names(out, offset, instruction);
        instruction.size()
    }

    #[inline(never)]
    fn has_expression(&self, offset: usize, instruction: &Instruction) -> bool {
        instruction.literal().is_some() || self.pc_readers.contains(&offset)
    }

    /// An instruction that may have a label or an expression in it, or have no exact spelling.
    #[inline(never)]
    fn print_with_names(&self, out: &mut Listing, offset: usize, instruction: &Instruction) {
        let words = instruction.words();
        let is_exact = instruction.is_exact();
        // A listing stays within what clrxasm reads.
        let plain = if out.is_exact && !is_exact { instruction.without_spare_bits() } else { None };
        let is_data = !is_exact && plain.is_none();
        let end = offset + 4 * words.len();
        let branch = instruction.branch_distance().map(|distance| self.label_name(offset as i64 + distance));
        let literal = instruction.literal().map(|literal| offset + literal.offset);
        let distance = literal.and_then(|at| self.distances.get(&at)).map(|distance| format!("lit({distance})"));
        let relocation = literal.and_then(|at| self.relocations.get(&at)).or(distance.as_ref());
        if self.pc_readers.contains(&offset) {
            // On the same line, so that nothing comes between them.
            let _ = write!(out.text, "{}:", self.pc_label(offset));
        }
        let symbolic = branch.as_deref().or(relocation.map(String::as_bytes));
        if is_data {
            out.text.extend(b"        # ");
        } else {
            start_line(out, offset, words);
        }

        instruction::clrx::print(plain.as_ref().unwrap_or(instruction), style(out), symbolic, &mut out.text);
        if let Some(plain) = &plain {
            instruction.print_spare_bits(plain, &mut out.text);
        }
        out.text.push(b'\n');
        if is_data {
            self.print_words(out, offset..end);
        }
    }

    fn print_words(&self, out: &mut Listing, range: Range<usize>) {
        for (offset, word) in range.clone().step_by(4).zip(gcnkit_formats::driver::words_of(&self.bytes[range])) {
            start_line(out, offset, &[word]);
            let _ = match self.relocations.get(&offset).or(self.distances.get(&offset)) {
                Some(expression) => writeln!(out.text, ".int {expression}"),
                None => writeln!(out.text, ".int {word:#x}"),
            };
        }
    }
}

fn style(out: &Listing) -> Style {
    Style { float_comments: out.contents.floats, buggy_floats: out.contents.buggy_floats }
}

/// Indents a line, or starts it with its offset and, if wanted, its first two words.
#[inline(always)]
fn start_line(out: &mut Listing, offset: usize, words: &[u32]) {
    if out.is_exact && !out.has_offsets {
        return out.text.extend(b"        ");
    }
    let mut comment = *b"/*000000000000*/ ";
    if let high @ 1.. = (offset as u64 >> u32::BITS) as u32 {
        comment[2..6].copy_from_slice(&hex_digits(high)[4..]);
    }
    comment[6..14].copy_from_slice(&hex_digits(offset as u32));
    if !out.contents.encodings {
        return out.text.extend_from_slice(&comment);
    }
    let (opening, closing) = comment.split_at(14);
    let second = if let &[_, second] = words { hex_digits(second) } else { [b' '; 8] };
    put(&mut out.text, &[opening, b": ", &hex_digits(words[0]), b" ", &second, closing]);
}
