//! The extension point through which a kind of output takes part in assembling.

use gcnkit_formats::elf;

use super::{Assembler, Reader, Result, Section, SectionId, SymbolId};
use crate::arguments::Convention;
use crate::instruction::Footprint;

/// A directive or an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Statement<'t> {
    /// A directive's name has its dot, and in CLRX's dialect is in lower case.
    pub name: &'t [u8],
    /// All that follows the name, without comments or outer blanks.
    pub operands: &'t [u8],
}

/// The instructions that end the current section.
#[derive(Clone, Copy, Debug)]
pub struct Emitted {
    /// In bytes.
    pub size: usize,
    pub footprint: Footprint,
}

/// What `.text`, `.data`, `.section` and their like ask for.
#[derive(Clone, Debug)]
pub struct SectionRequest {
    /// The section as it would be if it were new. What is not stated follows from its name.
    pub section: Section,
    pub flags_stated: bool,
    pub kind_stated: bool,
    pub alignment_stated: bool,
}

#[derive(Clone, Debug)]
pub enum Output {
    /// A relocatable object, to be written or linked.
    Object(elf::Object),
    /// A finished file.
    Bytes(Vec<u8>),
}

/// A kind of output: it has directives of its own, and makes a file of the sections and symbols.
///
/// The methods are listed in the order in which they are called.
pub trait Container {
    /// Defines any predefined symbols and opens the first section.
    fn start(&mut self, asm: &mut Assembler) {
        let text = asm.sections.add(Section::text());
        asm.switch_to(text);
    }

    /// Handles a directive that the language does not have. Returns `false` if this container lacks it too.
    ///
    /// A block may read its lines from `reader`; an error is then placed in the last line read.
    fn directive(&mut self, _asm: &mut Assembler, _statement: &Statement, _reader: &mut Reader) -> Result<bool> {
        Ok(false)
    }

    /// Finds or adds the section, which then becomes the current one.
    fn open_section(&mut self, asm: &mut Assembler, request: &SectionRequest) -> Result<SectionId, String> {
        Ok(asm.sections.find_or_add(request.section.clone()))
    }

    /// Where `.signature` puts a kernel's arguments.
    fn argument_convention(&self, asm: &Assembler) -> Convention {
        Convention::usual(asm.target.format)
    }

    /// Sees each named label after it is defined.
    fn label(&mut self, _asm: &mut Assembler, _label: SymbolId) {}

    /// `.wave32` or `.nowave32` has been read.
    fn wave_size_changed(&mut self, _asm: &mut Assembler) {}

    /// Sees instructions after they are emitted, one at a time or several that follow each other.
    fn instructions(&mut self, _asm: &mut Assembler, _emitted: &Emitted) {}

    /// Every symbol has its last value. Sections may still be added, extended and patched.
    fn end_of_source(&mut self, _asm: &mut Assembler) {}

    /// Fix-ups are applied, and those that need a relocation are in `asm.relocations`. It is not called after errors.
    fn finish(&mut self, asm: &mut Assembler) -> Option<Output>;
}
