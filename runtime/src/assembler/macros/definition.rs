//! `.macro` and `.purgem`.

use std::rc::Rc;

use super::blocks::Block;
use super::{Macro, Parameter, filter_bit};
use crate::assembler::{Assembler, Reader, Result, limits};
use crate::syntax::{Dialect, Operands, SyntaxError, shown};

impl Assembler<'_> {
    pub(in crate::assembler) fn define_macro(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        // The body is passed over even if the first line is wrong, so that it causes no further errors.
        let header = self.macro_header(operands).map_err(|error| self.report_in(reader, error));
        operands.take_rest();
        if let (Some(body), Ok((name, parameters))) = (self.body(Block::Macro, reader), header) {
            let (text, (word, bit)) = (body.passage.text(), filter_bit(&name));
            self.macros.filter[word] |= bit;
            self.macros.hide_instructions |= crate::instruction::is_mnemonic(&name);
            let definition = Macro {
                name: Rc::new(name.to_vec().into()),
                parameters,
                body: if self.dialect == Dialect::Clrx { joined_lines(text) } else { text.into() },
                origin: body.origin,
                templates: Default::default(),
                calls: 0.into(),
            };
            self.macros.defined.insert(name, Rc::new(definition));
        }
        Ok(())
    }

    fn macro_header(&mut self, operands: &mut Operands) -> Result<(Rc<[u8]>, Vec<Parameter>)> {
        let name = self.macros.key(&operands.name()?);
        if self.macros.defined.contains_key(&name) {
            return Err(SyntaxError::statement(format!("the macro {} is already defined", shown(&name))));
        }
        operands.eat(b',');
        let mut parameters: Vec<Parameter> = Vec::new();
        while !operands.is_empty() {
            if parameters.last().is_some_and(|last| last.variadic) {
                return Err(operands.error("no parameter can follow one with :vararg"));
            }
            if parameters.len() == limits::PARAMETERS {
                return Err(operands.error(format!("a macro has at most {} parameters", limits::PARAMETERS)));
            }
            let start = *operands;
            let parameter = self.parameter(operands)?;
            if parameters.iter().any(|other| other.name == parameter.name) {
                return Err(start.error("the macro already has a parameter of this name"));
            }
            parameters.push(parameter);
            operands.eat(b',');
        }
        Ok((name, parameters))
    }

    fn parameter(&mut self, operands: &mut Operands) -> Result<Parameter> {
        let mut parameter = Parameter { name: operands.name()?.into_owned(), ..Parameter::default() };
        while operands.eat(b':') {
            if operands.eat_word("req") {
                parameter.required = true;
            } else if operands.eat_word("vararg") {
                parameter.variadic = true;
            } else {
                return Err(operands.error("expected 'req' or 'vararg'"));
            }
        }
        if operands.eat(b'=') {
            self.argument(operands, &mut parameter.default)?;
        }
        Ok(parameter)
    }

    pub(in crate::assembler) fn purge_macro(&mut self, operands: &mut Operands) -> Result {
        let name = self.macros.key(&operands.name()?);
        if self.macros.defined.swap_remove(&name).is_none() {
            let message = format!("there is no macro {}", shown(&name));
            match self.dialect {
                Dialect::Llvm => return Err(SyntaxError::statement(message)),
                Dialect::Clrx => self.warning(self.at, message),
            }
        }
        Ok(())
    }
}

/// Joins continued lines, since a parameter's name may be split over them. Empty lines keep the numbering.
fn joined_lines(text: &[u8]) -> Box<[u8]> {
    let (mut joined, mut owed, mut start) = (Vec::with_capacity(text.len()), 0, 0);
    for end in memchr::memchr_iter(b'\n', text) {
        match &text[start..end] {
            [line @ .., b'\\'] | [line @ .., b'\\', b'\r'] => {
                joined.extend_from_slice(line);
                owed += 1;
            }
            line => {
                joined.extend_from_slice(line);
                joined.resize(joined.len() + 1 + std::mem::take(&mut owed), b'\n');
            }
        }
        start = end + 1;
    }
    if start < text.len() {
        joined.extend_from_slice(&text[start..]);
        joined.resize(joined.len() + owed, b'\n');
    }
    joined.into()
}
