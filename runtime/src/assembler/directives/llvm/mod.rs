//! The directives that only LLVM's dialect has.

mod blocks;
mod sections;
mod symbols;

use gcnkit_formats::elf::{RelocationKind, abi};

use super::Directive::{self, Output};
use super::common::set;
use crate::assembler::fixups::{Field, Pending};
use crate::assembler::{Assembler, Location, Place, Result, Section, SectionId, SectionKind, SymbolId, dwarf};
use crate::instruction::Value;
use crate::syntax::{Operands, Precision};

/// What these directives collect for the ELF object.
#[derive(Default)]
pub(in crate::assembler) struct ElfState {
    pub lists_significant: bool,
    pub significant: Vec<SymbolId>,
    /// The alias and the target of each `.weakref`.
    weak_references: Vec<(SymbolId, SymbolId)>,
    stated_relocations: Vec<StatedRelocation>,
    sections: sections::SectionStack,
}

struct StatedRelocation {
    section: SectionId,
    offset: Value,
    kind: RelocationKind,
    value: Value,
    location: Location,
}

pub(super) fn find(name: &[u8]) -> Option<Directive> {
    Some(match name {
        b".text" => Output(|asm, operands| asm.standard_section(b".text", operands)),
        b".data" => Output(|asm, operands| asm.standard_section(b".data", operands)),
        b".rodata" => Output(|asm, operands| asm.standard_section(b".rodata", operands)),
        b".bss" => Output(|asm, operands| asm.standard_section(b".bss", operands)),
        b".tdata" => Output(|asm, operands| asm.standard_section(b".tdata", operands)),
        b".tbss" => Output(|asm, operands| asm.standard_section(b".tbss", operands)),
        b".section" => Output(|asm, operands| asm.section_directive(operands, false)),
        b".pushsection" => Output(|asm, operands| asm.section_directive(operands, true)),
        b".popsection" => Output(|asm, _| asm.pop_section()),
        b".previous" => Output(|asm, _| asm.previous_section()),
        b".subsection" => Output(|asm, operands| asm.subsection(operands)),

        b".type" => Output(|asm, operands| asm.set_type(operands)),
        b".hidden" => Output(|asm, operands| asm.set_visibility(operands, abi::STV_HIDDEN)),
        b".protected" => Output(|asm, operands| asm.set_visibility(operands, abi::STV_PROTECTED)),
        b".internal" => Output(|asm, operands| asm.set_visibility(operands, abi::STV_INTERNAL)),
        b".weakref" => Output(|asm, operands| asm.define_weak_reference(operands)),
        b".comm" | b".common" => Output(|asm, operands| asm.common(operands, false)),
        b".lcomm" => Output(|asm, operands| asm.common(operands, true)),
        b".addrsig" => Output(|asm, _| set(&mut asm.elf.lists_significant, true)),
        b".addrsig_sym" => Output(|asm, operands| asm.mark_significant(operands)),

        b".dc.b" => Output(|asm, operands| asm.integers(operands, 1)),
        b".2byte" | b".value" | b".dc" | b".dc.w" => Output(|asm, operands| asm.integers(operands, 2)),
        b".4byte" | b".dc.l" => Output(|asm, operands| asm.integers(operands, 4)),
        b".8byte" | b".dc.a" => Output(|asm, operands| asm.integers(operands, 8)),
        b".dc.s" => Output(|asm, operands| asm.floats(operands, Precision::Single)),
        b".dc.d" => Output(|asm, operands| asm.floats(operands, Precision::Double)),
        b".dcb.b" => Output(|asm, operands| asm.integer_block(operands, 1)),
        b".dcb" | b".dcb.w" => Output(|asm, operands| asm.integer_block(operands, 2)),
        b".dcb.l" => Output(|asm, operands| asm.integer_block(operands, 4)),
        b".dcb.s" => Output(|asm, operands| asm.float_block(operands, Precision::Single)),
        b".dcb.d" => Output(|asm, operands| asm.float_block(operands, Precision::Double)),
        b".ds.b" => Output(|asm, operands| asm.zero_block(operands, 1)),
        b".ds" | b".ds.w" => Output(|asm, operands| asm.zero_block(operands, 2)),
        b".ds.l" | b".ds.s" => Output(|asm, operands| asm.zero_block(operands, 4)),
        b".ds.d" => Output(|asm, operands| asm.zero_block(operands, 8)),
        b".ds.p" | b".ds.x" => Output(|asm, operands| asm.zero_block(operands, 12)),
        b".uleb128" => Output(|asm, operands| asm.leb128(operands, false)),
        b".sleb128" => Output(|asm, operands| asm.leb128(operands, true)),
        b".zero" => Output(|asm, operands| asm.skip(operands)),
        b".p2alignw" => Output(|asm, operands| asm.align_to_power(operands, 2)),
        b".p2alignl" => Output(|asm, operands| asm.align_to_power(operands, 4)),
        b".prefalign" => Output(|asm, operands| asm.align_to_body_size(operands)),
        b".reloc" => Output(|asm, operands| asm.state_relocation(operands)),
        b".ident" => Output(|asm, operands| asm.ident(operands)),
        b".file" => Output(|asm, operands| asm.declare_file(operands)),
        b".loc" => Output(|asm, operands| asm.locate_code(operands)),
        _ => return dwarf::frame_directive(name),
    })
}

impl Assembler<'_> {
    fn leb128(&mut self, operands: &mut Operands, signed: bool) -> Result {
        use gimli::leb128::write::Leb128;
        operands.each(|operands| {
            let number = self.size(operands)?;
            self.emit(if signed { Leb128::signed(number) } else { Leb128::unsigned(number as u64) }.bytes())
        })
    }

    fn ident(&mut self, operands: &mut Operands) -> Result {
        let text = operands.string()?;
        let comment = Section::new(".comment", SectionKind::Bytes).with_flags(Section::MERGE | Section::STRINGS);
        let id = self.sections.find_or_add(Section { entry_size: 1, ..comment });
        self.in_section(id, |asm| {
            let start: &[u8] = if asm.position().offset == 0 { &[0] } else { &[] };
            asm.emit(&[start, &text, &[0]].concat())
        })
    }

    /// Runs `emit` with another section current.
    pub fn in_section<T>(&mut self, section: SectionId, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.current;
        self.switch_to(section);
        let result = emit(self);
        self.current = outer;
        result
    }

    fn state_relocation(&mut self, operands: &mut Operands) -> Result {
        let offset = self.value(operands)?;
        operands.comma()?;
        let unknown = operands.error("expected a relocation type, such as R_AMDGPU_ABS32");
        let kind = match operands.word() {
            b"BFD_RELOC_NONE" => RelocationKind::None,
            b"BFD_RELOC_32" => RelocationKind::Abs32,
            b"BFD_RELOC_64" => RelocationKind::Abs64,
            name => RelocationKind::from_name(name).ok_or(unknown)?,
        };
        let value = if operands.eat(b',') { self.value(operands)? } else { Value::Known(0) };
        let relocation = StatedRelocation { section: self.current, offset, kind, value, location: self.location() };
        self.elf.stated_relocations.push(relocation);
        Ok(())
    }

    /// Makes a fix-up of each `.reloc`, now that its offset is known.
    pub(in crate::assembler) fn place_stated_relocations(&mut self) {
        for StatedRelocation { section, offset, kind, value, location } in
            std::mem::take(&mut self.elf.stated_relocations)
        {
            let place = match self.resolve(offset).ok().and_then(|resolved| self.place_of(&resolved)) {
                Some(place) => Ok(place),
                None => self.absolute(offset).map(|offset| Place { section, offset: offset as u64 }),
            };
            let is_inside =
                |place: Place| place.offset.saturating_add(kind.width() as u64) <= self.sections[place.section].size();
            match place {
                Ok(place) if is_inside(place) => {
                    self.fixups.push(Pending { place, field: Field::Stated(kind), value, location })
                }
                Ok(_) => self.error(location, "the relocation lies outside its section"),
                Err(message) => self.error(location, message),
            }
        }
    }
}
