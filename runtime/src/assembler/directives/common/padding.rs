//! Directives that fill, skip and align.

use crate::assembler::fixups::fits;
use crate::assembler::{Assembler, BinaryOp, Result, SectionId, SectionKind, Specifier, limits};
use crate::syntax::{Dialect, Operands, SyntaxError};

impl Assembler<'_> {
    /// The drop-ins take a negative count for zero.
    pub(in crate::assembler) fn count(&mut self, number: i64) -> u64 {
        if number < 0 {
            self.report_data_loss(self.at, format!("the count is {number}; expected 0 or more"));
        }
        number.max(0) as u64
    }

    /// Emits the low `size` bytes of `value` so many times.
    fn fill_with(&mut self, value: i64, size: usize, count: u64) -> Result {
        if !fits(value, size) && size > 0 {
            self.report_data_loss(self.at, format!("the fill value {value:#x} does not fit in {} bits", 8 * size));
        }
        let ignored = self.dialect == Dialect::Clrx && self.sections[self.current].kind == SectionKind::Zeros;
        if ignored && value != 0 {
            self.refuse_unless_drop_in(format!("the fill value is {value:#x}, and this section holds only zeros"))?;
        }
        self.fill(&if ignored { 0 } else { value }.to_le_bytes()[..size], count)
    }

    /// Only the low `value_size` bytes of the value count. A larger item is filled up with zeros.
    pub(in crate::assembler) fn fill_directive(&mut self, operands: &mut Operands, value_size: usize) -> Result {
        let count = self.size(operands)?;
        let size = self.optional_constant(operands)?.unwrap_or(1);
        let value = self.optional_constant(operands)?.unwrap_or(0);
        let count = self.count(count);
        let mut size = self.count(size);
        if size > 8 && self.dialect == Dialect::Llvm {
            self.report_data_loss(self.at, format!("`.fill` size is {size}; expected 8 or less"));
            size = 8;
        }
        if size <= value_size as u64 {
            return self.fill_with(value, size as usize, count);
        }
        if value == 0 || count == 0 || count.saturating_mul(size) > limits::OUTPUT_BYTES {
            return self.fill(&[0], count.saturating_mul(size));
        }
        if value_size < 8 && u32::try_from(value).is_err() {
            self.report_data_loss(self.at, format!("`.fill` keeps only the low 32 bits of the value {value:#x}"));
        }
        let mut item = value.to_le_bytes()[..value_size].to_vec();
        item.resize(size as usize, 0);
        self.fill(&item, count)
    }

    pub(in crate::assembler) fn skip(&mut self, operands: &mut Operands) -> Result {
        let count = if self.dialect == Dialect::Clrx && operands.is_omitted() { 1 } else { self.size(operands)? };
        if count < 0 && self.dialect == Dialect::Llvm {
            return Err(SyntaxError::statement("the size is negative"));
        }
        let count = self.count(count);
        let value = self.optional_constant(operands)?;
        self.fill_with(value.unwrap_or(0), 1, count)
    }

    /// `.org`, and assignment to `.`.
    pub(in crate::assembler) fn move_to(&mut self, operands: &mut Operands) -> Result {
        let start = *operands;
        let value = self.value(operands)?;
        let offset = match self.resolve(value).ok().and_then(|resolved| self.place_of(&resolved)) {
            Some(place) if place.section == self.current => place.offset as i64,
            Some(_) => return Err(start.error("this place is in another section")),
            None => self.size_of(value).map_err(|message| start.error(message))?,
        };
        let filler = self.optional_constant(operands)?.unwrap_or(0);
        operands.end()?;
        if self.current == SectionId::ABSOLUTE {
            self.sections[self.current].skipped = offset as u64;
            return Ok(());
        }
        let position = self.position().offset;
        match u64::try_from(offset).ok().and_then(|offset| offset.checked_sub(position)) {
            Some(distance) => self.fill_with(filler, 1, distance),
            None => Err(start.error(format!("cannot move back from offset {position} to {offset}"))),
        }
    }

    pub(super) fn align_to_bytes(&mut self, operands: &mut Operands, filler_size: usize) -> Result {
        let start = *operands;
        let alignment = match self.constant(operands)? as u64 {
            0 if self.dialect == Dialect::Llvm || filler_size > 1 => 1,
            alignment if alignment.is_power_of_two() => alignment,
            _ => return Err(start.error("the alignment is not a power of two")),
        };
        self.align_directive(alignment.ilog2().into(), operands, filler_size)
    }

    pub(in crate::assembler) fn align_to_power(&mut self, operands: &mut Operands, filler_size: usize) -> Result {
        let power = self.constant(operands)?;
        self.align_directive(power, operands, filler_size)
    }

    /// `.prefalign POWER, END, nop|FILL`. What is shorter than 2^POWER up to `END` is aligned only to its own size,
    /// rounded up to a power of two.
    pub(in crate::assembler) fn align_to_body_size(&mut self, operands: &mut Operands) -> Result {
        let preferred_power = self.constant(operands)?;
        operands.comma()?;
        let end = self.value(operands)?;
        operands.comma()?;
        let filler = if operands.eat_word("nop") { None } else { Some(self.constant(operands)?) };
        let start_label = self.symbols.anonymous(b".");
        let start = self.symbol_value(start_label, Specifier::None);
        let body_size = self.binary(BinaryOp::Sub, end, start);
        let body_size = self.size_of(body_size).map_err(SyntaxError::statement)?;
        let power = (body_size.max(1) as u64).next_power_of_two().ilog2();
        let aligned = self.align_with(preferred_power.min(power.into()), filler, 1, None);
        self.define_label(start_label).and(aligned)
    }

    fn align_directive(&mut self, power: i64, operands: &mut Operands, filler_size: usize) -> Result {
        // clrxasm takes an empty fill operand for zero, which in code is no `s_nop`.
        let has_zero_default = self.dialect == Dialect::Clrx && self.options.drop_in && operands.peek() == Some(b',');
        let filler = self.optional_constant(operands)?.or(has_zero_default.then_some(0));
        let most = self.optional_constant(operands)?;
        self.align_with(power, filler, filler_size, most)
    }

    /// Does nothing if that would take more than `most` bytes.
    fn align_with(&mut self, power: i64, filler: Option<i64>, filler_size: usize, most: Option<i64>) -> Result {
        if !(0..32).contains(&power) {
            return Err(SyntaxError::statement("the alignment must be at least 1 and below 4 GiB"));
        }
        let distance = self.distance_to_alignment(1 << power);
        // CLRX takes a section's alignment from `.section` alone.
        if self.dialect == Dialect::Llvm {
            let section = &mut self.sections[self.current];
            section.alignment = section.alignment.max(1 << power);
        }
        if most.is_some_and(|most| most > 0 && distance > most as u64) {
            return Ok(());
        }
        if !distance.is_multiple_of(filler_size as u64) {
            return Err(SyntaxError::statement(format!(
                "{distance} bytes cannot be filled with items of {filler_size}"
            )));
        }
        // A `.loc` belongs to the code after the padding.
        let waiting = self.dwarf.lines.waiting_in.take();
        // LLVM 14 takes a filler of zero for none.
        match filler.filter(|&filler| filler != 0 || !self.follows_llvm_14()) {
            None if filler_size == 1 || !self.follows_llvm_14() => self.pad(distance)?,
            filler => self.fill_with(filler.unwrap_or(0), filler_size, distance / filler_size as u64)?,
        }
        self.dwarf.lines.waiting_in = waiting;
        Ok(())
    }
}
