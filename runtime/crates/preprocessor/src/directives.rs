//! Reads the lines of the open files, and executes those that are directives.

use bstr::ByteSlice;

use crate::lexer::{join_tokens, lex_lines};
use crate::macros::get_macro_name;
use crate::{Error, Preprocessor, Result, Token};

impl Preprocessor<'_, '_> {
    /// The next line that is no directive, and that no condition excludes.
    pub(crate) fn read_text_line(&mut self) -> Result<Option<Vec<Token>>> {
        while let Some(open_file) = self.open_files.last_mut() {
            let file = open_file.file.clone();
            let Some(line) = file.lines.get(open_file.next_line_index) else {
                self.close_file()?;
                continue;
            };
            open_file.next_line_index += 1;
            if self.open_files.len() > 1 {
                self.consume_budget(if self.is_active() { line.len() } else { 1 }, line[0].position)?;
            }
            match &line[..] {
                [hash, name, operands @ ..] if hash.is("#") => self.execute_directive(name, operands)?,
                [hash] if hash.is("#") => {}
                _ if self.is_active() => return Ok(Some(line.clone())),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The next line of the current file.
    pub(crate) fn peek_line(&self) -> Option<&[Token]> {
        let open_file = self.open_files.last()?;
        open_file.file.lines.get(open_file.next_line_index).map(Vec::as_slice)
    }

    fn execute_directive(&mut self, name: &Token, operands: &[Token]) -> Result {
        match name.as_str() {
            "if" | "ifdef" | "ifndef" => self.open_condition(name, operands)?,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.continue_condition(name, operands)?,
            _ if !self.is_active() => {}
            "define" => self.options.macros.define(operands, name.position)?,
            "undef" => self.options.macros.undefine(&get_macro_name(operands, name.position)?.text),
            "include" => self.include_file(operands, name.position)?,
            "pragma" => self.execute_pragma(operands),
            "error" => return Err(Error::new(name.position, format!("#error {}", join_tokens(operands).as_bstr()))),
            // Positions are always those of the files that were read, so `#line` and line markers have no effect.
            "warning" | "ident" | "line" => {}
            _ if name.text[0].is_ascii_digit() => {}
            other => return Err(Error::new(name.position, format!("unknown directive #{other}"))),
        }
        Ok(())
    }

    fn execute_pragma(&mut self, operands: &[Token]) {
        let macro_name = operands.get(2).and_then(Token::get_string_contents);
        match (operands.first().map(Token::as_str), macro_name) {
            (None, _) => {}
            (Some("once"), _) => self.mark_once_only(),
            (Some("push_macro"), Some(name)) => self.options.macros.save_definition(name),
            (Some("pop_macro"), Some(name)) => self.options.macros.restore_definition(name),
            _ => self.output.pragmas.push(operands.to_vec()),
        }
    }

    /// Reads what follows `_Pragma`.
    pub(crate) fn read_pragma_operator(&mut self, operator: &Token) -> Result {
        let malformed = || Error::new(operator.position, "expected _Pragma(\"TEXT\")");
        let mut read_operand = || self.read_expanded_token()?.ok_or_else(malformed);
        let (open, string, close) = (read_operand()?, read_operand()?, read_operand()?);
        let contents = string.get_string_contents().filter(|_| open.is("(") && close.is(")")).ok_or_else(malformed)?;
        let text = contents.replace("\\\"", "\"").replace("\\\\", "\\");
        let mut operands = lex_lines(&text, 0).map_err(|_| malformed())?.concat();
        operands.iter_mut().for_each(|operand| operand.position = operator.position);
        self.execute_pragma(&operands);
        self.consume_budget(operands.len(), operator.position)
    }
}
