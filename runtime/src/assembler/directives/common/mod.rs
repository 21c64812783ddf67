//! The directives that both dialects have.

mod data;
mod padding;
mod printed;

use std::borrow::Cow;

pub(crate) use self::printed::{Authorship, PrintedSource};
use super::Directive::{self, Control, Output, Setting};
use super::IGNORED;
use crate::assembler::definitions::Assignment;
use crate::assembler::{Assembler, Binding, Definition, Flow, Result, SectionId, SectionRequest, SymbolId};
use crate::instruction::Value;
use crate::syntax::{Dialect, Operands, Precision, SyntaxError, shown};

#[inline]
pub(super) fn find(name: &[u8]) -> Option<Directive> {
    Some(match name {
        b".macro" => Control(|asm, operands, reader| asm.define_macro(operands, reader)),
        b".purgem" => Control(|asm, operands, _| asm.purge_macro(operands)),
        b".exitm" => Control(|asm, _, _| asm.exit_macro()),
        b".altmacro" => Control(|asm, _, _| set(&mut asm.macros.alternate, true)),
        b".noaltmacro" => Control(|asm, _, _| set(&mut asm.macros.alternate, false)),
        b".rept" | b".rep" => Control(|asm, operands, reader| asm.rept(operands, reader)),
        b".irp" => Control(|asm, operands, reader| asm.irp(operands, reader)),
        b".irpc" => Control(|asm, operands, reader| asm.irpc(operands, reader)),
        b".endm" | b".endmacro" => Control(|_, _, _| Err(SyntaxError::statement("there is no .macro before this"))),
        b".endr" | b".endrept" => Control(|_, _, _| Err(SyntaxError::statement("there is no repetition before this"))),
        b".include" => Control(|asm, operands, _| asm.include(operands)),
        b".end" => Control(|asm, _, _| set(&mut asm.flow, Flow::End)),
        b".abort" => Control(|asm, _, _| Err(asm.halt("stopped by .abort"))),
        b".err" => Control(|_, _, _| Err(SyntaxError::statement("stopped by .err"))),
        b".error" => Control(|_, operands, _| Err(SyntaxError::statement(message(operands, "stopped by .error")?))),
        b".warning" => Control(|asm, operands, _| message(operands, ".warning").map(|text| asm.warning(asm.at, text))),
        b".print" => Control(|asm, operands, _| asm.print(operands)),

        b".set" | b".equ" => Setting(|asm, operands| asm.assign_by_directive(operands, Assignment::Variable)),
        b".equiv" => Setting(|asm, operands| asm.assign_by_directive(operands, Assignment::Once)),
        b".globl" | b".global" => Setting(|asm, operands| asm.bind(operands, Binding::Global)),
        b".local" => Setting(|asm, operands| asm.bind(operands, Binding::Local)),
        b".weak" => Setting(|asm, operands| asm.bind(operands, Binding::Weak)),
        b".size" => Setting(|asm, operands| asm.set_size(operands)),
        b".gcnkit_format" => Setting(|asm, operands| asm.parse_format(operands)),
        b".gcnkit_assert" => Output(|asm, operands| asm.parse_assertion(operands)),
        b".extern" | b".line" => IGNORED,

        b".byte" => Output(|asm, operands| asm.integers(operands, 1)),
        b".short" | b".hword" => Output(|asm, operands| asm.integers(operands, 2)),
        b".long" | b".int" => Output(|asm, operands| asm.integers(operands, 4)),
        b".quad" => Output(|asm, operands| asm.integers(operands, 8)),
        b".octa" => Output(|asm, operands| asm.wide_integers(operands)),
        b".float" | b".single" => Output(|asm, operands| asm.floats(operands, Precision::Single)),
        b".double" => Output(|asm, operands| asm.floats(operands, Precision::Double)),
        b".ascii" => Output(|asm, operands| asm.strings(operands, 1, false)),
        b".asciz" | b".string" => Output(|asm, operands| asm.strings(operands, 1, true)),
        b".incbin" => Output(|asm, operands| asm.include_binary(operands)),

        b".fill" => Output(|asm, operands| asm.fill_directive(operands, 4)),
        b".skip" | b".space" => Output(|asm, operands| asm.skip(operands)),
        b".org" => Output(|asm, operands| asm.move_to(operands)),
        b".align" | b".balign" => Output(|asm, operands| asm.align_to_bytes(operands, 1)),
        b".balignw" => Output(|asm, operands| asm.align_to_bytes(operands, 2)),
        b".balignl" => Output(|asm, operands| asm.align_to_bytes(operands, 4)),
        b".p2align" => Output(|asm, operands| asm.align_to_power(operands, 1)),
        _ => return None,
    })
}

pub(super) fn set<T>(setting: &mut T, value: T) -> Result {
    *setting = value;
    Ok(())
}

fn message(operands: &mut Operands, default: &str) -> Result<String> {
    if operands.is_empty() {
        Ok(default.to_owned())
    } else {
        Ok(String::from_utf8_lossy(&operands.string()?).into_owned())
    }
}

impl Assembler<'_> {
    /// Reads a symbol's name: in LLVM's dialect perhaps in quotes, and in CLRX's perhaps with a scope path.
    #[inline(always)]
    pub fn symbol_name<'t>(&self, operands: &mut Operands<'t>) -> Result<Cow<'t, [u8]>> {
        match self.split_symbol(operands.rest) {
            ([], _) if self.dialect == Dialect::Clrx => operands.name_or_string(),
            ([] | [b'0'..=b'9', ..], _) => operands.name(),
            (name, rest) => {
                *operands = Operands::new(rest);
                Ok(name.into())
            }
        }
    }

    /// Reads the name of a symbol that is given an attribute, and so a place in the symbol table.
    pub fn declared_symbol(&mut self, operands: &mut Operands) -> Result<SymbolId> {
        self.symbol_with_attributes(operands).inspect(|&id| self.symbols[id].listed = true)
    }

    fn symbol_with_attributes(&mut self, operands: &mut Operands) -> Result<SymbolId> {
        let start = *operands;
        let name = self.symbol_name(operands)?;
        let id = self.symbol_to_use(&name)?;
        if matches!(self.symbols[id].definition, Definition::Operand(_)) {
            return Err(start.error(format!("{} names registers, and has no attributes", shown(&name))));
        }
        Ok(id)
    }

    /// Makes a section current, if the container has such a section.
    pub(super) fn open_section(&mut self, request: &SectionRequest) -> Result<SectionId> {
        let opened = self.with_container(|container, asm| container.open_section(asm, request));
        let section = opened.unwrap_or(Ok(self.current)).map_err(SyntaxError::statement)?;
        self.switch_to(section);
        Ok(section)
    }

    /// Reads `, EXPRESSION`. The comma, or only the expression, may be left out.
    pub fn optional_constant(&mut self, operands: &mut Operands) -> Result<Option<i64>> {
        if operands.eat(b',') && !operands.is_omitted() { self.constant(operands).map(Some) } else { Ok(None) }
    }

    #[inline(always)]
    pub(super) fn assign_by_directive(&mut self, operands: &mut Operands, assignment: Assignment) -> Result {
        let name = self.symbol_name(operands)?;
        operands.comma()?;
        self.assign(&name, operands, assignment)
    }

    fn bind(&mut self, operands: &mut Operands, binding: Binding) -> Result {
        operands.each(|operands| {
            let id = self.declared_symbol(operands)?;
            let old = &mut self.symbols[id].binding;
            let stays_weak = (*old, binding, self.dialect) == (Some(Binding::Weak), Binding::Global, Dialect::Llvm);
            *old = Some(if stays_weak { Binding::Weak } else { binding });
            Ok(())
        })
    }

    fn set_size(&mut self, operands: &mut Operands) -> Result {
        let id = self.symbol_with_attributes(operands)?;
        operands.comma()?;
        let size = self.value(operands)?;
        self.symbols[id].size = Some(size);
        if let Value::Later(_) = size {
            self.symbols[id].location = self.location();
        }
        Ok(())
    }

    fn print(&mut self, operands: &mut Operands) -> Result {
        let text = operands.string()?;
        self.charge(0, 16 * text.len())?;
        self.printed.extend(text);
        self.printed.push(b'\n');
        Ok(())
    }
}
