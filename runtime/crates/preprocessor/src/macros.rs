//! The definitions of macros.

use std::sync::Arc;

use foldhash::HashMap;

use crate::lexer::lex_lines;
use crate::{Error, Result, Token};

/// A copy shares the definitions, so predefined macros need to be parsed only once.
#[derive(Clone, Default)]
pub struct Macros {
    definitions: HashMap<Arc<[u8]>, Arc<Macro>>,
    /// What `#pragma push_macro` saved, by name.
    saved_definitions: HashMap<Vec<u8>, Vec<Option<Arc<Macro>>>>,
}

pub(crate) struct Macro {
    /// `None` for a macro without parentheses.
    pub parameter_count: Option<usize>,
    /// The last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<Element>,
}

pub(crate) enum Element {
    Token(Token),
    Parameter {
        index: usize,
        has_leading_space: bool,
    },
    /// `#PARAMETER`
    Stringified {
        index: usize,
        has_leading_space: bool,
    },
    /// `##`
    Paste,
    /// `__VA_OPT__(...)`
    Optional(Vec<Element>),
}

impl Macros {
    /// Each line of `definitions` is what would follow `#define`.
    pub fn define_all(&mut self, definitions: &str) -> Result {
        lex_lines(definitions.as_bytes(), 0)?.iter().try_for_each(|line| self.define(line, 0))
    }

    /// `position` is that of the directive.
    pub(crate) fn define(&mut self, operands: &[Token], position: usize) -> Result {
        let name = get_macro_name(operands, position)?;
        let mut parameters = Parameters::default();
        let has_parameters = operands.get(1).is_some_and(|next| next.is("(") && !next.has_leading_space);
        let body = if has_parameters { parameters.parse(&operands[2..], name.position)? } else { &operands[1..] };
        let definition = Macro {
            parameter_count: has_parameters.then_some(parameters.indices.len()),
            is_variadic: parameters.is_variadic,
            body: parameters.parse_body(body, has_parameters)?,
        };
        self.definitions.insert(name.text.clone(), definition.into());
        Ok(())
    }

    pub fn undefine(&mut self, name: &[u8]) {
        self.definitions.remove(name);
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&Arc<Macro>> {
        self.definitions.get(name)
    }

    pub(crate) fn save_definition(&mut self, name: &[u8]) {
        let definition = self.get(name).cloned();
        self.saved_definitions.entry(name.to_vec()).or_default().push(definition);
    }

    pub(crate) fn restore_definition(&mut self, name: &[u8]) {
        if let Some(definition) = self.saved_definitions.get_mut(name).and_then(Vec::pop) {
            self.undefine(name);
            self.definitions.extend(definition.map(|definition| (name.into(), definition)));
        }
    }
}

pub(crate) fn get_macro_name(operands: &[Token], position: usize) -> Result<&Token> {
    operands.first().filter(|name| name.is_identifier()).ok_or_else(|| Error::new(position, "expected a macro name"))
}

#[derive(Default)]
struct Parameters<'t> {
    indices: HashMap<&'t [u8], usize>,
    is_variadic: bool,
}

impl<'t> Parameters<'t> {
    /// Reads what follows the opening parenthesis, and returns the body.
    fn parse(&mut self, tokens: &'t [Token], position: usize) -> Result<&'t [Token]> {
        let end = tokens.iter().position(|token| token.is(")"));
        let end = end.ok_or_else(|| Error::new(position, "the parameters of this macro have no closing ')'"))?;
        for parameter in tokens[..end].split(|token| token.is(",")).filter(|_| end > 0) {
            let name: &[u8] = match parameter {
                _ if self.is_variadic => return Err(Error::new(position, "'...' must be the last parameter")),
                [name] if name.is_identifier() => &name.text,
                [name, dots] if name.is_identifier() && dots.is("...") => &name.text,
                [dots] if dots.is("...") => b"__VA_ARGS__",
                _ => return Err(Error::new(position, "expected parameter names with commas between them")),
            };
            self.is_variadic = parameter.iter().any(|token| token.is("..."));
            if self.indices.insert(name, self.indices.len()).is_some() {
                return Err(Error::new(parameter[0].position, "another parameter has this name"));
            }
        }
        Ok(&tokens[end + 1..])
    }

    fn parse_body(&self, tokens: &[Token], has_parameters: bool) -> Result<Vec<Element>> {
        if let Some(paste) = [tokens.first(), tokens.last()].into_iter().flatten().find(|token| token.is("##")) {
            return Err(Error::new(paste.position, "'##' needs a token on each side"));
        }
        let (mut body, mut rest) = (Vec::new(), tokens);
        while let Some(token) = rest.split_off_first() {
            let has_leading_space = token.has_leading_space;
            body.push(match self.indices.get(&*token.text) {
                Some(&index) => Element::Parameter { index, has_leading_space },
                None if token.is("##") => Element::Paste,
                None if token.is("#") && has_parameters => {
                    let index = rest.split_off_first().and_then(|name| self.indices.get(&*name.text));
                    let index = *index.ok_or_else(|| Error::new(token.position, "expected a parameter after '#'"))?;
                    Element::Stringified { index, has_leading_space }
                }
                None if token.is("__VA_OPT__") && self.is_variadic => {
                    let inner = split_off_parenthesized(&mut rest);
                    let inner = inner.filter(|inner| !inner.iter().any(|token| token.is("__VA_OPT__")));
                    let inner = inner.ok_or_else(|| Error::new(token.position, "expected __VA_OPT__(TOKENS)"))?;
                    Element::Optional(self.parse_body(inner, has_parameters)?)
                }
                None => Element::Token(token.clone()),
            });
        }
        Ok(body)
    }
}

/// Removes a pair of parentheses from the start of `tokens`, and returns what is between them.
fn split_off_parenthesized<'t>(tokens: &mut &'t [Token]) -> Option<&'t [Token]> {
    tokens.split_off_first().filter(|first| first.is("("))?;
    let mut depth = 1;
    let end = tokens.iter().position(|token| {
        depth += isize::from(token.is("(")) - isize::from(token.is(")"));
        depth == 0
    })?;
    tokens.split_off(..=end).map(|inner| &inner[..end])
}
