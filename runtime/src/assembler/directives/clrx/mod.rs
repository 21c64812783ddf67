//! The directives that only CLRX's dialect has.

mod target;

pub use target::format_named;
pub(in crate::assembler) use target::{is_architecture, is_format, is_gpu};

use super::Directive::{self, Control, Output, Setting};
use super::IGNORED;
use super::common::set;
use crate::Format;
use crate::assembler::definitions::Assignment;
use crate::assembler::source::Text;
use crate::assembler::{
    Assembler, ClrxSetup, Definition, Location, Reader, Result, Section, SectionId, SectionKind, SectionRequest,
};
use crate::instruction::Value;
use crate::syntax::{self, Dialect, Operands, Precision, SyntaxError, shown, split_word};

pub(super) fn find(name: &[u8]) -> Option<Directive> {
    Some(match name {
        b".while" => Control(|asm, operands, reader| asm.repeat_while(operands, reader)),
        b".for" => Control(|asm, operands, reader| asm.repeat_for(operands, reader)),
        b".macrocase" => Control(|asm, _, _| set(&mut asm.macros.ignore_case, true)),
        b".nomacrocase" => Control(|asm, _, _| set(&mut asm.macros.ignore_case, false)),
        b".fail" => Control(|asm, operands, _| asm.fail(operands)),

        b".eqv" => Setting(|asm, operands| asm.assign_by_directive(operands, Assignment::Formula)),
        b".undef" => Setting(|asm, operands| asm.undefine(operands)),
        b".enum" => Setting(|asm, operands| asm.enumerate(operands)),
        b".scope" => Setting(|asm, operands| asm.scopes.enter(Some(operands.word()).filter(|name| !name.is_empty()))),
        b".ends" | b".endscope" => Setting(|asm, _| asm.scopes.leave()),
        b".using" => Setting(|asm, operands| asm.start_using(operands)),
        b".unusing" => Setting(|asm, operands| asm.stop_using(operands)),

        b".amd" => Setting(|asm, _| asm.choose_format(Format::Amd, false)),
        b".amdcl2" => Setting(|asm, _| asm.choose_format(Format::AmdCl2, false)),
        b".gallium" => Setting(|asm, _| asm.choose_format(Format::Gallium, false)),
        b".rocm" => Setting(|asm, _| asm.choose_format(Format::Rocm, false)),
        b".amd3" => Setting(|asm, _| asm.choose_format(Format::Rocm, true)),
        b".rawcode" => Setting(|asm, _| asm.choose_format(Format::Raw, false)),
        b".format" => Setting(|asm, operands| asm.format_directive(operands)),
        b".gpu" => Setting(|asm, operands| asm.choose_gpu(operands)),
        b".arch" => Setting(|asm, operands| asm.choose_architecture(operands)),
        b".32bit" => Setting(|asm, _| asm.choose_bitness(false)),
        b".64bit" => Setting(|asm, _| asm.choose_bitness(true)),
        b".wave32" => Setting(|asm, _| asm.wave_directive(true)),
        b".nowave32" => Setting(|asm, _| asm.wave_directive(false)),
        b".policy" => Setting(|asm, operands| asm.constant(operands).map(|policy| asm.clrx.policy = policy as u32)),
        b".buggyfplit" => Setting(|asm, _| set(&mut asm.clrx.buggy_float_literals, true)),
        b".nobuggyfplit" => Setting(|asm, _| set(&mut asm.clrx.buggy_float_literals, false)),
        b".oldmodparam" => Setting(|asm, _| set(&mut asm.clrx.old_modifier_parameters, true)),
        b".nooldmodparam" => Setting(|asm, _| set(&mut asm.clrx.old_modifier_parameters, false)),
        b".get_64bit" => Setting(|asm, operands| asm.store(operands, asm.clrx.is_64bit.into())),
        b".get_policy" => Setting(|asm, operands| asm.store(operands, asm.clrx.policy.into())),
        b".get_version" => Setting(|asm, operands| asm.store(operands, ClrxSetup::VERSION.into())),
        b".get_gpu" => Setting(|asm, operands| asm.store(operands, asm.device_number()?)),
        b".get_arch" => Setting(|asm, operands| asm.store(operands, asm.architecture_number()?)),
        b".get_format" => Setting(|asm, operands| asm.store(operands, asm.format_number()?)),

        b".text" => Output(|asm, _| asm.open_section(&SectionRequest::named(b".text")).map(drop)),
        b".data" => Output(|asm, _| asm.open_section(&SectionRequest::named(b".data")).map(drop)),
        b".rodata" => Output(|asm, _| asm.open_section(&SectionRequest::named(b".rodata")).map(drop)),
        b".section" => Output(|asm, operands| asm.clrx_section(operands)),
        b".struct" | b".offset" => Output(|asm, operands| asm.open_structure(operands)),

        b".word" => Output(|asm, operands| asm.integers(operands, 4)),
        b".half" => Output(|asm, operands| asm.floats(operands, Precision::Half)),
        b".string16" => Output(|asm, operands| asm.strings(operands, 2, true)),
        b".string32" => Output(|asm, operands| asm.strings(operands, 4, true)),
        b".string64" => Output(|asm, operands| asm.strings(operands, 8, true)),
        b".fillq" => Output(|asm, operands| asm.fill_directive(operands, 8)),

        b".file" | b".lflags" | b".ln" | b".sbttl" | b".title" | b".version" => IGNORED,
        b".regvar" => Setting(|asm, operands| {
            operands.take_rest();
            asm.refuse_unless_drop_in("`.regvar` allocates no registers; name them, as in `sum = %v[4:5]`")
        }),
        // These feed a register allocator that CLRX never finished, and change no output.
        b".usereg" | b".rvlin" | b".rvlin_once" => IGNORED,
        b".cf_start" | b".cf_end" | b".cf_jump" | b".cf_cjump" | b".cf_call" | b".cf_ret" => IGNORED,
        _ => return None,
    })
}

/// Whether CLRX has this directive and LLVM does not.
pub(in crate::assembler) fn is_only_clrx(name: &[u8]) -> bool {
    let of_containers = matches!(
        name,
        b".kernel" | b".from_binary" | b".config" | b".globaldata" | b".driver_version" | b".llvm_version"
    );
    of_containers || (super::find(name, Dialect::Clrx).is_some() && super::find(name, Dialect::Llvm).is_none())
}

/// CLRX's if the first directive of the source is one that only CLRX has, and otherwise LLVM's.
pub fn detect_dialect(text: &[u8]) -> Dialect {
    let text = Text::Borrowed(text);
    // LLVM's reading is the safe one, since it takes the text after `;` for a comment.
    let mut reader = Reader::new(&text, Dialect::Llvm, Location::default());
    let first = std::iter::from_fn(|| reader.statement()).find_map(|line| match split_word(&line.text) {
        (name @ [b'.', ..], rest) if !matches!(syntax::skip_blanks(rest), [b':' | b'=', ..]) => {
            Some(name.to_ascii_lowercase())
        }
        _ => None,
    });
    if first.is_some_and(|name| is_only_clrx(&name)) { Dialect::Clrx } else { Dialect::Llvm }
}

impl Assembler<'_> {
    fn fail(&mut self, operands: &mut Operands) -> Result {
        let code = self.constant(operands)?;
        if code < 500 {
            return Err(SyntaxError::statement(format!("stopped by .fail {code}")));
        }
        self.warning(self.at, format!(".fail {code}"));
        Ok(())
    }

    /// Sets the symbol that the operand names.
    pub fn store(&mut self, operands: &mut Operands, number: i64) -> Result {
        let name = self.symbol_name(operands)?;
        let id = self.symbol_to_define(&name)?;
        self.define_value(id, Value::Known(number), false).map(drop)
    }

    fn undefine(&mut self, operands: &mut Operands) -> Result {
        let name = self.symbol_name(operands)?;
        match self.find_symbol(&name).filter(|&id| self.symbols[id].is_defined()) {
            Some(id) => {
                let id = self.vacated(id);
                let symbol = &mut self.symbols[id];
                symbol.definition = Definition::Undefined;
                symbol.fixed = false;
                symbol.listed = false;
            }
            None => self.warning(self.at, format!("{} is not defined", shown(&name))),
        }
        Ok(())
    }

    fn enumerate(&mut self, operands: &mut Operands) -> Result {
        if operands.eat(b'>') {
            *self.scopes.enum_counter() = if operands.is_omitted() { 0 } else { self.constant(operands)? };
            operands.comma()?;
        }
        operands.each(|operands| {
            let name = self.symbol_name(operands)?;
            let id = self.symbol_to_define(&name)?;
            let number = *self.scopes.enum_counter();
            *self.scopes.enum_counter() = number.wrapping_add(1);
            self.expect_undefined(id)?;
            self.define_value(id, Value::Known(number), true).map(drop)
        })
    }

    fn start_using(&mut self, operands: &mut Operands) -> Result {
        let scope = self.scopes.follow(&self.symbol_name(operands)?);
        self.scopes.start_using(scope)
    }

    fn stop_using(&mut self, operands: &mut Operands) -> Result {
        let scope = if operands.is_empty() { None } else { Some(self.scopes.follow(&self.symbol_name(operands)?)) };
        self.scopes.stop_using(scope);
        Ok(())
    }

    /// `.section NAME, "FLAGS", @TYPE align=N`
    fn clrx_section(&mut self, operands: &mut Operands) -> Result {
        let name = operands.name_or_string()?;
        let mut request =
            SectionRequest { section: Section::new(name, SectionKind::Bytes), ..SectionRequest::named(b"") };
        request.flags_stated = operands.eat(b',');
        if request.flags_stated {
            let unknown = operands.error("a section's flags are a, w and x");
            for letter in operands.string()? {
                request.section.flags |= match letter.to_ascii_lowercase() {
                    b'a' => Section::ALLOCATE,
                    b'w' => Section::WRITE,
                    b'x' => Section::EXECUTE,
                    _ => return Err(unknown),
                };
            }
        }
        request.kind_stated = operands.eat(b',');
        if request.kind_stated {
            let unknown = operands.error("expected @progbits, @note or @nobits");
            operands.expect(b'@')?;
            request.section.kind = match operands.word().to_ascii_lowercase().as_slice() {
                b"progbits" => SectionKind::Bytes,
                b"note" => SectionKind::Note,
                b"nobits" => SectionKind::Zeros,
                _ => return Err(unknown),
            };
        }
        request.alignment_stated = operands.eat_word("align");
        if request.alignment_stated {
            operands.expect(b'=')?;
            let wrong = operands.error("the alignment is not a power of two below 4 GiB");
            let alignment = u32::try_from(self.constant(operands)?).ok().filter(|&n| n == 0 || n.is_power_of_two());
            request.section.alignment = alignment.ok_or(wrong)?.into();
        }
        operands.end()?;
        self.open_section(&request).map(drop)
    }

    fn open_structure(&mut self, operands: &mut Operands) -> Result {
        self.sections[SectionId::ABSOLUTE].skipped = self.constant(operands)? as u64;
        self.switch_to(SectionId::ABSOLUTE);
        Ok(())
    }
}
