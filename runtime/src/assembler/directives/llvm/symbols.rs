//! ELF's attributes of symbols, and common symbols.

use gcnkit_formats::elf::abi::{self, SymbolVisibility};

use super::sections::section_named;
use crate::assembler::{Assembler, Binding, Definition, Result, Specifier};
use crate::instruction::Value;
use crate::syntax::{Operands, SyntaxError};

impl Assembler<'_> {
    pub(super) fn set_type(&mut self, operands: &mut Operands) -> Result {
        let id = self.declared_symbol(operands)?;
        operands.eat(b',');
        let unknown = operands.error("expected a symbol type, such as @function or @object");
        let _ = operands.eat(b'@') || operands.eat(b'%') || operands.eat(b'#');
        self.symbols[id].kind = match &*operands.name()? {
            b"function" | b"STT_FUNC" => abi::STT_FUNC,
            b"object" | b"STT_OBJECT" | b"common" | b"STT_COMMON" => abi::STT_OBJECT,
            b"tls_object" | b"STT_TLS" => abi::STT_TLS,
            b"notype" | b"STT_NOTYPE" => self.symbols[id].kind,
            _ => return Err(unknown),
        };
        Ok(())
    }

    pub(super) fn set_visibility(&mut self, operands: &mut Operands, visibility: SymbolVisibility) -> Result {
        operands.each(|operands| self.declared_symbol(operands).map(|id| self.symbols[id].visibility = visibility))
    }

    pub(super) fn mark_significant(&mut self, operands: &mut Operands) -> Result {
        let id = self.symbols.intern(&operands.name()?);
        self.elf.significant.push(id);
        Ok(())
    }

    /// `.weakref ALIAS, TARGET`
    pub(super) fn define_weak_reference(&mut self, operands: &mut Operands) -> Result {
        let alias = self.symbols.intern(&operands.name()?);
        operands.comma()?;
        let target = self.symbols.intern(&operands.name()?);
        self.expect_undefined(alias)?;
        let was_listed = self.symbols[target].listed;
        let value = self.symbol_value(target, Specifier::None);
        self.symbols[target].listed = was_listed;
        self.symbols[alias].is_weak_reference = true;
        self.elf.weak_references.push((alias, target));
        self.define_value(alias, value, true).map(drop)
    }

    /// A target that is reached only through its aliases is weak. The aliases stay out of the symbol table.
    pub(in crate::assembler) fn bind_weak_references(&mut self) {
        for (alias, target) in std::mem::take(&mut self.elf.weak_references) {
            self.symbols[alias].listed = false;
            if self.symbols[alias].captured && !self.symbols[target].listed {
                self.symbols[target].binding = Some(Binding::Weak);
                self.symbols.rank_last(target);
            }
        }
    }

    /// A local common symbol gets its space in `.bss` here. The linker allocates the others.
    pub(super) fn common(&mut self, operands: &mut Operands, local: bool) -> Result {
        let id = self.declared_symbol(operands)?;
        operands.comma()?;
        let size =
            u64::try_from(self.constant(operands)?).map_err(|_| SyntaxError::statement("the size is negative"))?;
        let power = self.optional_constant(operands)?.unwrap_or(0);
        // LLVM takes the low six bits of any exponent.
        let power = if self.options.drop_in { power % 64 } else { power };
        if !(0..32).contains(&power) {
            return Err(SyntaxError::statement("the alignment is an exponent of two here, from 0 to 31"));
        }
        let alignment = 1 << power;
        let symbol = &mut self.symbols[id];
        symbol.kind = abi::STT_OBJECT;
        symbol.size = Some(Value::Known(size as i64));
        let common = Definition::Common { size, alignment };
        if local || symbol.binding == Some(Binding::Local) {
            let bss = self.sections.find_or_add(section_named(b".bss"));
            self.in_section(bss, |asm| {
                asm.align(alignment)?;
                asm.define_label(id)?;
                asm.fill(&[0], size)
            })
        } else if symbol.definition == common {
            Ok(())
        } else {
            self.define(id, common, true).map(drop)
        }
    }
}
