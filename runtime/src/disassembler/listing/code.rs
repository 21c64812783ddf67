//! Prints instructions. One that has no exact spelling becomes data, with its nearest spelling as a comment.

use std::ops::Range;

use super::scan::branch_target;
use super::{Field, MarkKind, Printer, put, put_hex};
use crate::Target;
use crate::instruction::{Instruction, can_be_wide, identify};

/// The column of the comments that give addresses and encodings.
const COMMENT_COLUMN: usize = 64;

impl<'a> Printer<'a> {
    pub(super) fn code(&mut self, target: &Target, Range { mut start, end }: Range<u64>) {
        while start < end {
            start = match &identify(target, self.bytes(start..end)) {
                Some(instruction) if self.ordinary_instruction(instruction, start) => start + instruction.size() as u64,
                Some(instruction) => self.any_instruction(target, instruction, start),
                None => self.unknown_word(start, end),
            };
        }
    }

    /// Prints an instruction if it is exact, and no field or mark lies within it.
    #[inline(always)]
    fn ordinary_instruction(&mut self, instruction: &Instruction, start: u64) -> bool {
        let line = start..start + instruction.size() as u64;
        if self.next_field(line.end).is_some() || self.marks.first().is_some_and(|mark| mark.offset < line.end) {
            return false;
        }
        let line_start = self.out.len();
        let is_exact = self.put_instruction(instruction, start, None);
        if is_exact {
            self.end_line(line_start, line)
        } else {
            self.out.truncate(line_start)
        }
        is_exact
    }

    /// Returns where the next line starts.
    #[inline(never)]
    fn any_instruction(&mut self, target: &Target, instruction: &Instruction, start: u64) -> u64 {
        let line = start..start + instruction.size() as u64;
        let is_exact = instruction.is_exact();
        match self.next_field(line.end) {
            None if is_exact => self.instruction(instruction, None, line.clone(), None),
            None => match instruction.without_spare_bits().filter(|_| self.style.spare_bits) {
                Some(plain) => self.instruction(&plain, Some(instruction), line.clone(), None),
                None => return self.instruction_as_data(instruction, line),
            },
            Some(field) if is_exact && self.is_operand(target, field, instruction, &line) => {
                self.fields = &self.fields[1..];
                self.instruction(instruction, None, line.clone(), field.operand.as_deref());
            }
            _ => return self.instruction_as_data(instruction, line),
        }
        line.end
    }

    /// Whether a field is the instruction's literal or branch offset, and its only one.
    fn is_operand(&self, target: &Target, field: &Field, instruction: &Instruction, line: &Range<u64>) -> bool {
        let within = (field.range.start - line.start) as usize..(field.range.end - line.start) as usize;
        let is_branch_offset = within == (0..2) && instruction.branch_distance().is_some();
        // An expression always takes the longer literal where there are two sizes.
        let takes_wide = || instruction.operands().any(|(spec, _)| can_be_wide(target.instruction_set, spec));
        let literal = instruction.literal().filter(|literal| literal.wide || !takes_wide());
        let is_literal =
            literal.is_some_and(|literal| literal.offset == within.start && within.end <= instruction.size());
        let is_alone = self.fields.get(1).is_none_or(|next| next.range.start >= line.end);
        field.operand.is_some() && is_alone && if within.len() == 2 { is_branch_offset } else { is_literal }
    }

    /// `actual` is the instruction with its spare bits, if it has any.
    fn instruction(
        &mut self,
        plain: &Instruction,
        actual: Option<&Instruction>,
        line: Range<u64>,
        symbolic: Option<&[u8]>,
    ) {
        let label = self.marks_of_instruction(line.clone());
        let line_start = self.out.len();
        self.put_instruction(plain, line.start, symbolic);
        if let Some(actual) = actual {
            actual.print_spare_bits(plain, self.out);
        }
        if let Some(label) = label {
            put(self.out, &[b" {label ", label, b"}"]);
        }
        self.end_line(line_start, line);
    }

    /// Prints the marks that come ahead of an instruction, and returns the label that goes into its line.
    fn marks_of_instruction(&mut self, line: Range<u64>) -> Option<&'a [u8]> {
        let mut label = None;
        while let [mark, rest @ ..] = self.marks
            && mark.offset < line.end
        {
            self.marks = rest;
            match &mark.kind {
                MarkKind::Attached(name) if mark.offset == line.start && label.is_none() => label = Some(&name[..]),
                _ => self.mark(mark, line.start),
            }
        }
        label
    }

    /// Returns whether it is exact.
    #[inline(always)]
    fn put_instruction(&mut self, instruction: &Instruction, offset: u64, symbolic: Option<&[u8]>) -> bool {
        let mut symbolic = symbolic;
        if let Some(target) = branch_target(instruction, offset, self.listing.size()).filter(|_| symbolic.is_none()) {
            self.label.clear();
            self.listing.put_label(target, &mut self.label);
            symbolic = Some(&self.label);
        }
        self.out.push(b'\t');
        (self.style.print)(instruction, symbolic, self.out)
    }

    /// Returns where the next line starts, which is later than `line.end` if a field runs past it.
    fn instruction_as_data(&mut self, instruction: &Instruction, line: Range<u64>) -> u64 {
        if self.next_field(line.end).is_some() {
            self.marks_within(line.start..line.start + 1);
            put(self.out, &[b"\t", self.style.comment.as_bytes(), b" "]);
            (self.style.print)(instruction, None, self.out);
            self.out.push(b'\n');
            return self.data_with_fields(line);
        }
        self.marks_within(line.clone());
        let line_start = self.out.len();
        self.put_numbers(".long", 4, self.bytes(line.clone()));
        put(self.out, &[b" ", self.style.comment.as_bytes(), b" "]);
        (self.style.print)(instruction, None, self.out);
        self.end_line(line_start, line.clone());
        line.end
    }

    fn unknown_word(&mut self, start: u64, end: u64) -> u64 {
        self.data_with_fields(start..end.min(start + 4))
    }

    fn data_with_fields(&mut self, line: Range<u64>) -> u64 {
        let fields = self.fields.iter().take_while(|field| field.range.start < line.end);
        let end = fields.map(|field| field.range.end).fold(line.end, u64::max);
        self.data(line.start..end, false);
        end
    }

    #[inline]
    fn end_line(&mut self, line_start: usize, line: Range<u64>) {
        if self.style.addresses || self.style.encodings {
            self.annotate(line_start, line);
        }
        self.out.push(b'\n');
    }

    fn annotate(&mut self, line_start: usize, line: Range<u64>) {
        self.out.resize(self.out.len().max(line_start + COMMENT_COLUMN), b' ');
        put(self.out, &[b" ", self.style.comment.as_bytes()]);
        if self.style.addresses {
            self.out.push(b' ');
            put_hex(self.listing.address.wrapping_add(line.start), 6, self.out);
            self.out.extend(self.style.encodings.then_some(b':'));
        }
        for &word in self.bytes(line).as_chunks().0.iter().filter(|_| self.style.encodings) {
            self.out.push(b' ');
            put_hex(u32::from_le_bytes(word).into(), 8, self.out);
        }
    }
}
