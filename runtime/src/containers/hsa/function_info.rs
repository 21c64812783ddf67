//! `.amdgpu_info`: each function's resources and references, for a linker that allocates them across objects.
//!
//! The section `.amdgpu.info` is a list of entries, each a kind, a length and a value. The entries that follow a
//! function's own describe it.

use gcnkit_formats::elf::abi;
use indexmap::{IndexMap, IndexSet};

use super::notes;
use crate::assembler::{Assembler, Reader, Result, Section, SectionKind, Specifier};
use crate::syntax::{Operands, SyntaxError, shown};

const FUNCTION_KIND: u8 = 1;

/// The directives that give a number, in the order of their kinds.
const RESOURCE_DIRECTIVES: [&str; 5] =
    [".amdgpu_flags", ".amdgpu_num_sgpr", ".amdgpu_num_vgpr", ".amdgpu_num_agpr", ".amdgpu_private_segment_size"];
const FIRST_RESOURCE_KIND: u8 = 2;
const AGPR_COUNT_KIND: u8 = 5;
/// For VCC, flat scratch and a dynamic stack.
const MAX_FLAGS: u32 = 0b111;

/// The directives that name a symbol, and then those that name a function type, in the order of their kinds.
const REFERENCE_DIRECTIVES: [&str; 4] = [".amdgpu_use", ".amdgpu_call", ".amdgpu_indirect_call", ".amdgpu_typeid"];
const FIRST_REFERENCE_KIND: u8 = 7;
const SYMBOL_DIRECTIVE_COUNT: usize = 2;

type Resources = [u32; RESOURCE_DIRECTIVES.len()];

/// What all blocks have said, by the name of the function.
#[derive(Default)]
pub struct FunctionInfo {
    has_blocks: bool,
    resources: IndexMap<Vec<u8>, Resources>,
    /// The operands of each of [`REFERENCE_DIRECTIVES`].
    references: [IndexMap<Vec<u8>, Vec<Vec<u8>>>; REFERENCE_DIRECTIVES.len()],
}

impl FunctionInfo {
    /// `.amdgpu_info NAME`, up to `.end_amdgpu_info`
    pub fn read_block(&mut self, asm: &mut Assembler, operands: &mut Operands, reader: &mut Reader) -> Result {
        let (function, location) = (operands.name()?.into_owned(), asm.location());
        operands.end()?;
        self.has_blocks = true;
        let mut resources = None;
        while let Some(line) = reader.statement() {
            if *line.text == *b".end_amdgpu_info" {
                let differs = resources.is_some_and(|new| *self.resources.entry(function).or_insert(new) != new);
                if differs {
                    asm.error(location, "an earlier block gives this function other resources");
                }
                return Ok(());
            }
            if let Err(error) = self.read_line(asm, &function, &line.text, &mut resources) {
                asm.report_in(reader, error);
            }
        }
        asm.error(location, "this block has no .end_amdgpu_info");
        Ok(())
    }

    fn read_line(
        &mut self,
        asm: &mut Assembler,
        function: &[u8],
        line: &[u8],
        resources: &mut Option<Resources>,
    ) -> Result {
        let operands = &mut Operands::new(line);
        let name = operands.word();
        let find_in = |directives: &[&str]| directives.iter().position(|directive| directive.as_bytes() == name);
        if let Some(index) = find_in(&RESOURCE_DIRECTIVES) {
            let (start, number) = (*operands, notes::word(asm, operands)?);
            if name == b".amdgpu_flags" && number > MAX_FLAGS {
                return Err(start.error(format!("the flags are {number}; expected 0 to {MAX_FLAGS}")));
            }
            resources.get_or_insert_default()[index] = number;
        } else if let Some(index) = find_in(&REFERENCE_DIRECTIVES) {
            let operand =
                if index < SYMBOL_DIRECTIVE_COUNT { operands.name()?.into_owned() } else { operands.string()? };
            self.references[index].entry(function.to_vec()).or_default().push(operand);
        } else {
            return Err(SyntaxError::new(line, format!("{} is not a directive of an .amdgpu_info block", shown(name))));
        }
        operands.end()
    }

    pub fn write_sections(&self, asm: &mut Assembler) -> Result {
        if !self.has_blocks {
            return Ok(());
        }
        // The order is LLVM's.
        let referring = self.references.iter().flat_map(IndexMap::keys);
        let functions: IndexSet<_> = self.resources.keys().chain(referring).collect();
        let mut strings = StringTable::default();
        let info =
            asm.sections.find_or_add(Section::new(".amdgpu.info", SectionKind::Bytes).with_flags(Section::EXCLUDE));
        asm.in_section(info, |asm| functions.iter().try_for_each(|name| self.write_function(asm, name, &mut strings)))?;
        if strings.offsets.is_empty() {
            return Ok(());
        }
        let table = Section::new(".amdgpu.strtab", SectionKind::Other(abi::SHT_STRTAB.0)).with_flags(Section::EXCLUDE);
        let table = asm.sections.find_or_add(table);
        asm.in_section(table, |asm| asm.emit(&[&[0], &strings.bytes[..]].concat()))
    }

    fn write_function<'s>(&'s self, asm: &mut Assembler, function: &[u8], strings: &mut StringTable<'s>) -> Result {
        write_symbol_entry(asm, FUNCTION_KIND, function)?;
        for (kind, &number) in (FIRST_RESOURCE_KIND..).zip(self.resources.get(function).into_iter().flatten()) {
            if kind != AGPR_COUNT_KIND || number != 0 {
                write_number_entry(asm, kind, number)?;
            }
        }
        for (index, references) in self.references.iter().enumerate() {
            let kind = FIRST_REFERENCE_KIND + index as u8;
            for operand in references.get(function).into_iter().flatten() {
                if index < SYMBOL_DIRECTIVE_COUNT {
                    write_symbol_entry(asm, kind, operand)?;
                } else {
                    write_number_entry(asm, kind, strings.add_string(operand))?;
                }
            }
        }
        Ok(())
    }
}

fn write_number_entry(asm: &mut Assembler, kind: u8, number: u32) -> Result {
    asm.emit(&[kind, 4])?;
    asm.emit(&number.to_le_bytes())
}

fn write_symbol_entry(asm: &mut Assembler, kind: u8, name: &[u8]) -> Result {
    asm.emit(&[kind, 8])?;
    let symbol = asm.symbols.intern(name);
    let address = asm.symbol_value(symbol, Specifier::None);
    asm.emit_value(address, 8)
}

#[derive(Default)]
struct StringTable<'s> {
    offsets: IndexMap<&'s [u8], u32>,
    /// Without the null byte that the section starts with.
    bytes: Vec<u8>,
}

impl<'s> StringTable<'s> {
    /// Returns the string's offset, which for an empty one is all ones.
    fn add_string(&mut self, text: &'s [u8]) -> u32 {
        if text.is_empty() {
            return u32::MAX;
        }
        *self.offsets.entry(text).or_insert_with(|| {
            let offset = 1 + self.bytes.len() as u32;
            self.bytes.extend_from_slice(text);
            self.bytes.push(0);
            offset
        })
    }
}
