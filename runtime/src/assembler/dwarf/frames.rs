//! `.cfi_*`, which go to `.eh_frame` or `.debug_frame`. Registers are given by their DWARF numbers.

use gimli::constants::*;

use super::spills::Spill;
use super::{ADDRESS_SIZE, Assembler, CODE_UNIT, Chunk, Place, Result};
use crate::assembler::directives::Directive::{self, Output};
use crate::assembler::fixups::fits;
use crate::assembler::{BinaryOp, Location, Section};
use crate::syntax::{Operands, SyntaxError};

const DATA_UNIT: i64 = 4;
/// DWARF's number for the program counter.
const RETURN_ADDRESS: u8 = 16;
/// What the opcodes that hold their own operand have room for.
const SHORT_OPERANDS: u64 = 64;

struct Frame {
    start: Place,
    /// The offset that the instructions have advanced to, and in the end the function's end.
    reached: u64,
    instructions: Chunk,
    cfa_offset: i64,
    location: Location,
}

#[derive(Default)]
pub(super) struct Frames {
    no_eh_frame: bool,
    debug_frame: bool,
    open: Option<Frame>,
    closed: Vec<Frame>,
}

pub(in crate::assembler) fn directive(name: &[u8]) -> Option<Directive> {
    Some(match name {
        b".cfi_sections" => Output(|asm, operands| asm.choose_frame_sections(operands)),
        b".cfi_startproc" => Output(|asm, operands| asm.start_frame(operands)),
        b".cfi_endproc" => Output(|asm, _| asm.end_frame()),
        b".cfi_def_cfa" => Output(|asm, operands| asm.define_cfa::<2>(DW_CFA_def_cfa, operands)),
        b".cfi_llvm_def_aspace_cfa" => Output(|asm, operands| asm.define_cfa::<3>(DwCfa(0x30), operands)),
        b".cfi_def_cfa_offset" => Output(|asm, operands| asm.move_cfa(operands, |_, new| new)),
        b".cfi_adjust_cfa_offset" => Output(|asm, operands| asm.move_cfa(operands, i64::wrapping_add)),
        b".cfi_def_cfa_register" => Output(|asm, operands| asm.plain_rule::<1>(DW_CFA_def_cfa_register, operands)),
        b".cfi_undefined" => Output(|asm, operands| asm.plain_rule::<1>(DW_CFA_undefined, operands)),
        b".cfi_same_value" => Output(|asm, operands| asm.plain_rule::<1>(DW_CFA_same_value, operands)),
        b".cfi_register" => Output(|asm, operands| asm.plain_rule::<2>(DW_CFA_register, operands)),
        b".cfi_remember_state" => Output(|asm, operands| asm.plain_rule::<0>(DW_CFA_remember_state, operands)),
        b".cfi_restore_state" => Output(|asm, operands| asm.plain_rule::<0>(DW_CFA_restore_state, operands)),
        b".cfi_offset" => Output(|asm, operands| asm.save_register(operands, false)),
        b".cfi_rel_offset" => Output(|asm, operands| asm.save_register(operands, true)),
        b".cfi_val_offset" => Output(|asm, operands| asm.compute_register(operands)),
        b".cfi_restore" => Output(|asm, operands| asm.restore_register(operands)),
        b".cfi_escape" => Output(|asm, operands| asm.escape(operands)),
        b".cfi_llvm_register_pair" => Output(|asm, operands| asm.describe_spill(Spill::RegisterPair, operands)),
        b".cfi_llvm_vector_registers" => Output(|asm, operands| asm.describe_spill(Spill::VectorRegisters, operands)),
        b".cfi_llvm_vector_offset" => Output(|asm, operands| asm.describe_spill(Spill::VectorOffset, operands)),
        b".cfi_llvm_vector_register_mask" => {
            Output(|asm, operands| asm.describe_spill(Spill::VectorRegisterMask, operands))
        }
        _ => return None,
    })
}

impl Frame {
    fn add(&mut self, opcode: DwCfa, operands: &[i64]) {
        self.instructions.put(&[opcode.0]);
        operands.iter().for_each(|&operand| self.instructions.unsigned(operand as u64));
    }

    /// Puts a small register number into the `short` opcode, and a large one after the `long` opcode.
    fn add_for_register(&mut self, short: DwCfa, long: DwCfa, register: i64) {
        if (register as u64) < SHORT_OPERANDS {
            self.add(DwCfa(short.0 | register as u8), &[])
        } else {
            self.add(long, &[register])
        }
    }
}

fn no_frame() -> SyntaxError {
    SyntaxError::statement("there is no .cfi_startproc before this in the section")
}

impl Assembler<'_> {
    fn choose_frame_sections(&mut self, operands: &mut Operands) -> Result {
        let frames = &mut self.dwarf.frames;
        frames.no_eh_frame = true;
        frames.debug_frame = false;
        operands.each(|operands| {
            let unknown = operands.error("expected .eh_frame or .debug_frame");
            match operands.word() {
                b".eh_frame" => frames.no_eh_frame = false,
                b".debug_frame" => frames.debug_frame = true,
                _ => return Err(unknown),
            }
            Ok(())
        })
    }

    fn start_frame(&mut self, operands: &mut Operands) -> Result {
        operands.eat_word("simple");
        let start = self.position();
        let location = self.location();
        let frame = Frame { start, reached: start.offset, instructions: Chunk::default(), cfa_offset: 0, location };
        self.dwarf
            .frames
            .open
            .replace(frame)
            .map_or(Ok(()), |_| Err(SyntaxError::statement("the last frame has no .cfi_endproc")))
    }

    fn end_frame(&mut self) -> Result {
        let end = self.position();
        let frame =
            self.dwarf.frames.open.take().filter(|frame| frame.start.section == end.section).ok_or_else(no_frame)?;
        self.dwarf.frames.closed.push(Frame { reached: end.offset, ..frame });
        Ok(())
    }

    /// Reads `N` numbers, and advances the open frame to the current position.
    fn rule<const N: usize>(&mut self, operands: &mut Operands) -> Result<(&mut Frame, [i64; N])> {
        let mut numbers = [0; N];
        for (index, number) in numbers.iter_mut().enumerate() {
            if index > 0 {
                operands.comma()?;
            }
            *number = self.constant(operands)?;
        }
        let here = self.position();
        let frame =
            self.dwarf.frames.open.as_mut().filter(|frame| frame.start.section == here.section).ok_or_else(no_frame)?;
        let words = here.offset.saturating_sub(std::mem::replace(&mut frame.reached, here.offset)) / CODE_UNIT;
        let (opcode, size) = match words {
            0 => return Ok((frame, numbers)),
            1..SHORT_OPERANDS => (DwCfa(DW_CFA_advance_loc.0 | words as u8), 0),
            SHORT_OPERANDS..0x100 => (DW_CFA_advance_loc1, 1),
            0x100..0x1_0000 => (DW_CFA_advance_loc2, 2),
            _ => (DW_CFA_advance_loc4, 4),
        };
        frame.add(opcode, &[]);
        frame.instructions.put(&words.to_le_bytes()[..size]);
        Ok((frame, numbers))
    }

    fn plain_rule<const N: usize>(&mut self, opcode: DwCfa, operands: &mut Operands) -> Result {
        self.rule::<N>(operands).map(|(frame, numbers)| frame.add(opcode, &numbers))
    }

    fn define_cfa<const N: usize>(&mut self, opcode: DwCfa, operands: &mut Operands) -> Result {
        let (frame, numbers) = self.rule::<N>(operands)?;
        frame.cfa_offset = numbers[1];
        frame.add(opcode, &numbers);
        Ok(())
    }

    fn move_cfa(&mut self, operands: &mut Operands, combine: fn(i64, i64) -> i64) -> Result {
        let (frame, [offset]) = self.rule(operands)?;
        frame.cfa_offset = combine(frame.cfa_offset, offset);
        frame.add(DW_CFA_def_cfa_offset, &[frame.cfa_offset]);
        Ok(())
    }

    fn save_register(&mut self, operands: &mut Operands, from_cfa_register: bool) -> Result {
        let (frame, [register, offset]) = self.rule(operands)?;
        let offset = offset.wrapping_sub(if from_cfa_register { frame.cfa_offset } else { 0 });
        let units = offset / DATA_UNIT;
        if units < 0 {
            frame.add(DW_CFA_offset_extended_sf, &[register]);
            frame.instructions.signed(units);
        } else {
            frame.add_for_register(DW_CFA_offset, DW_CFA_offset_extended, register);
            frame.instructions.unsigned(units as u64);
        }
        self.check_data_offset(offset)
    }

    fn compute_register(&mut self, operands: &mut Operands) -> Result {
        let (frame, [register, offset]) = self.rule(operands)?;
        let units = offset / DATA_UNIT;
        if units < 0 {
            frame.add(DW_CFA_val_offset_sf, &[register]);
            frame.instructions.signed(units);
        } else {
            frame.add(DW_CFA_val_offset, &[register, units]);
        }
        self.check_data_offset(offset)
    }

    fn restore_register(&mut self, operands: &mut Operands) -> Result {
        self.rule(operands)
            .map(|(frame, [register])| frame.add_for_register(DW_CFA_restore, DW_CFA_restore_extended, register))
    }

    pub(super) fn add_expression_rule(&mut self, register: u64, expression: &[u8]) -> Result {
        let (frame, []) = self.rule(&mut Operands::new(&[]))?;
        frame.add(DW_CFA_expression, &[register as i64, expression.len() as i64]);
        frame.instructions.put(expression);
        Ok(())
    }

    fn escape(&mut self, operands: &mut Operands) -> Result {
        operands.each(|operands| {
            let (frame, [byte]) = self.rule(operands)?;
            frame.instructions.put(&[byte as u8]);
            if fits(byte, 1) { Ok(()) } else { self.refuse_unless_drop_in(format!("{byte:#x} does not fit in 8 bits")) }
        })
    }

    fn check_data_offset(&self, offset: i64) -> Result {
        if offset % DATA_UNIT == 0 {
            return Ok(());
        }
        self.refuse_unless_drop_in(format!("the offset is {offset}; expected a multiple of {DATA_UNIT}"))
    }

    pub(super) fn write_frames(&mut self) -> Result {
        let frames = std::mem::take(&mut self.dwarf.frames);
        if let Some(open) = &frames.open {
            self.error(open.location, "this frame has no .cfi_endproc");
        }
        for (wanted, is_loaded) in [(!frames.no_eh_frame, true), (frames.debug_frame, false)] {
            if wanted && !frames.closed.is_empty() {
                self.write_frame_section(&frames.closed, is_loaded)?;
            }
        }
        Ok(())
    }

    /// One common entry, and then one for each frame. In the loaded `.eh_frame`, references are relative.
    fn write_frame_section(&mut self, frames: &[Frame], is_loaded: bool) -> Result {
        let section = self.debug_section(if is_loaded { b".eh_frame" } else { b".debug_frame" });
        self.sections[section].flags |= if is_loaded { Section::ALLOCATE } else { 0 };
        self.in_section(section, |asm| asm.align(ADDRESS_SIZE.into()))?;
        let base = self.sections[section].size();
        let address_size = if is_loaded { 4 } else { ADDRESS_SIZE };
        let end_entry = |out: &mut Chunk, start, alignment: u8| {
            out.bytes.resize(out.bytes.len().next_multiple_of(alignment.into()), DW_CFA_nop.0);
            out.end_length(start);
        };

        let mut out = Chunk::default();
        let common = out.start_length();
        out.put(if is_loaded { b"\0\0\0\0\x01zR\0" } else { &[0xff, 0xff, 0xff, 0xff, 4, 0, ADDRESS_SIZE, 0] });
        out.put(&[CODE_UNIT as u8, DATA_UNIT as u8, RETURN_ADDRESS]);
        out.put(if is_loaded { &[1, DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0] } else { &[] });
        end_entry(&mut out, common, address_size);

        for (index, frame) in frames.iter().enumerate() {
            let entry = out.start_length();
            let mut function = self.address_of(frame.start);
            if is_loaded {
                out.put(&(entry as u32).to_le_bytes());
                let field = self.address_of(Place { section, offset: base + out.bytes.len() as u64 });
                function = self.binary(BinaryOp::Sub, function, field);
            } else {
                out.reference(self.address_of(Place { section, offset: base }), 4);
            }
            out.reference(function, address_size);
            out.put(&frame.reached.saturating_sub(frame.start.offset).to_le_bytes()[..address_size.into()]);
            out.put(if is_loaded { &[0] } else { &[] });
            out.put(&frame.instructions.bytes);
            end_entry(&mut out, entry, if index + 1 == frames.len() { ADDRESS_SIZE } else { address_size });
        }
        self.emit_chunk(section, out)
    }
}
