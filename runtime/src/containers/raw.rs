//! Raw code: the bytes of `.text`, and nothing around them.

use crate::assembler::{Assembler, Container, Output, Reader, Result, SectionId, SectionRequest, Statement};
use crate::syntax::SyntaxError;

pub(super) struct RawCode;

const TEXT: &[u8] = b".text";

impl Container for RawCode {
    fn directive(&mut self, asm: &mut Assembler, statement: &Statement, _: &mut Reader) -> Result<bool> {
        match (statement.name, asm.sections.find(TEXT)) {
            (b".kernel", _) => Err(SyntaxError::statement("raw code has no kernels")),
            (b".main", Some(text)) => {
                asm.switch_to(text);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn open_section(&mut self, asm: &mut Assembler, request: &SectionRequest) -> Result<SectionId, String> {
        let text = asm.sections.find(TEXT).filter(|_| request.section.name == TEXT);
        text.ok_or_else(|| "raw code has no section but .text".to_owned())
    }

    fn finish(&mut self, asm: &mut Assembler) -> Option<Output> {
        for relocation in std::mem::take(&mut asm.relocations) {
            asm.error(relocation.location, "this depends on an address, and raw code has no relocations");
        }
        let text = asm.sections.find(TEXT)?;
        Some(Output::Bytes(std::mem::take(&mut asm.sections[text].data)))
    }
}
