//! Replaces macro calls. A replacement goes back onto the input, where it is scanned again.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::lexer::{is_single_token, join_tokens};
use crate::macros::{Element, Macro};
use crate::{Error, MAX_DEPTH, Preprocessor, Result, Token};

/// The macros whose value depends on where they are used.
pub(crate) const DYNAMIC_MACROS: [&str; 3] = ["__LINE__", "__FILE__", "__COUNTER__"];

/// New text counts as one token for so many bytes.
const BYTES_PER_TOKEN: usize = 16;

enum Input {
    Token(Token),
    /// From here on, the macro of this name can be expanded again.
    EndOfMacro(Arc<[u8]>),
}

#[derive(Default)]
pub(crate) struct State {
    /// The next item is last.
    input: Vec<Input>,
    active_macros: HashSet<Arc<[u8]>>,
    /// How many lists of tokens are being expanded inside one another. The files are read only at 0.
    depth: usize,
    counter: usize,
}

impl State {
    fn peek_token(&mut self) -> Option<&Token> {
        while let Some(Input::EndOfMacro(name)) = self.input.last() {
            self.active_macros.remove(name);
            self.input.pop();
        }
        if let Input::Token(token) = self.input.last()? { Some(token) } else { None }
    }

    fn push_tokens(&mut self, tokens: Vec<Token>) {
        self.input.extend(tokens.into_iter().rev().map(Input::Token));
    }
}

struct Call<'m> {
    definition: &'m Macro,
    position: usize,
    arguments: Vec<Vec<Token>>,
    /// An argument is expanded once, and only if it is used other than by `#` and `##`.
    expanded_arguments: Vec<Option<Vec<Token>>>,
}

impl Preprocessor<'_, '_> {
    /// The next token, without expansion.
    pub(crate) fn read_token(&mut self) -> Result<Option<Token>> {
        if self.expansion.peek_token().is_none() && self.expansion.depth == 0 {
            let line = self.read_text_line()?;
            self.expansion.push_tokens(line.unwrap_or_default());
        }
        let Some(Input::Token(mut token)) = self.expansion.input.pop() else { return Ok(None) };
        token.is_expansion_disabled |= self.expansion.active_macros.contains(&token.text);
        Ok(Some(token))
    }

    pub(crate) fn read_expanded_token(&mut self) -> Result<Option<Token>> {
        while let Some(token) = self.read_token()? {
            match self.options.macros.get(&token.text).cloned() {
                None => return Ok(Some(self.expand_dynamic_macro(token))),
                Some(_) if token.is_expansion_disabled => return Ok(Some(token)),
                Some(definition) if definition.parameter_count.is_none() || self.is_at_parenthesis() => {
                    self.expand_call(token, &definition)?;
                }
                Some(_) => return Ok(Some(token)),
            }
        }
        Ok(None)
    }

    /// Runs `read` with `tokens` as the whole input.
    pub(crate) fn with_input<T>(
        &mut self,
        tokens: &[Token],
        position: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.expansion.depth == MAX_DEPTH {
            return Err(Error::new(position, format!("macro arguments are nested more than {MAX_DEPTH} deep")));
        }
        let outer_input = std::mem::take(&mut self.expansion.input);
        self.expansion.push_tokens(tokens.to_vec());
        self.expansion.depth += 1;
        let result = read(self);
        self.expansion.depth -= 1;
        self.expansion.input = outer_input;
        result
    }

    pub(crate) fn expand_tokens(&mut self, tokens: &[Token], position: usize) -> Result<Vec<Token>> {
        self.with_input(tokens, position, |this| {
            std::iter::from_fn(|| this.read_expanded_token().transpose()).collect()
        })
    }

    fn is_at_parenthesis(&mut self) -> bool {
        match self.expansion.peek_token() {
            Some(token) => token.is("("),
            None => self.expansion.depth == 0 && self.peek_line().is_some_and(|line| line[0].is("(")),
        }
    }

    fn expand_dynamic_macro(&mut self, token: Token) -> Token {
        let text = match &*token.text {
            b"__LINE__" => {
                let (file, offset) = self.files.locate(token.position);
                (file.get_line_and_column(offset).0 + 1).to_string().into_bytes()
            }
            b"__FILE__" => quote_text(self.files.locate(token.position).0.path.as_os_str().as_encoded_bytes()),
            b"__COUNTER__" => {
                self.expansion.counter += 1;
                (self.expansion.counter - 1).to_string().into_bytes()
            }
            _ => return token,
        };
        Token { text: text.into(), ..token }
    }

    fn expand_call(&mut self, name: Token, definition: &Macro) -> Result {
        let arguments = match definition.parameter_count {
            Some(parameter_count) => self.read_arguments(&name, parameter_count, definition.is_variadic)?,
            None => Vec::new(),
        };
        let expanded_arguments = vec![None; arguments.len()];
        let mut call = Call { definition, position: name.position, arguments, expanded_arguments };
        let mut replacement = self.substitute_arguments(&definition.body, &mut call)?;
        if let Some(first) = replacement.first_mut() {
            first.has_leading_space = name.has_leading_space;
        }
        self.expansion.active_macros.insert(name.text.clone());
        self.expansion.input.push(Input::EndOfMacro(name.text));
        self.expansion.push_tokens(replacement);
        self.consume_budget(1, name.position)
    }

    fn read_arguments(&mut self, name: &Token, parameter_count: usize, is_variadic: bool) -> Result<Vec<Vec<Token>>> {
        let fail = |problem: String| Error::new(name.position, format!("the macro '{}' {problem}", name.as_str()));
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.read_token()?;
        loop {
            let token = self.read_token()?.ok_or_else(|| fail("has no closing ')'".to_owned()))?;
            self.consume_budget(1, name.position)?;
            let takes_commas = is_variadic && arguments.len() + 1 == parameter_count;
            if depth == 0 && token.is(")") {
                break;
            } else if depth == 0 && token.is(",") && !takes_commas {
                arguments.push(std::mem::take(&mut argument));
            } else {
                depth += isize::from(token.is("(")) - isize::from(token.is(")"));
                argument.push(token);
            }
        }
        if parameter_count > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if is_variadic && arguments.len() + 1 == parameter_count {
            arguments.push(Vec::new());
        }
        if arguments.len() != parameter_count {
            return Err(fail(format!(
                "has {parameter_count} parameters, and this call has {} arguments",
                arguments.len()
            )));
        }
        Ok(arguments)
    }

    fn substitute_arguments(&mut self, body: &[Element], call: &mut Call) -> Result<Vec<Token>> {
        let mut replacement: Vec<Token> = Vec::new();
        // Where the left operand of the next `##` starts. It may be empty.
        let mut operand_start = 0;
        for (index, element) in body.iter().enumerate().filter(|(_, element)| !matches!(element, Element::Paste)) {
            let follows_paste = matches!(body[..index].last(), Some(Element::Paste));
            let is_pasted = follows_paste || matches!(body.get(index + 1), Some(Element::Paste));
            let tokens = self.replace_element(element, is_pasted, call)?;
            self.consume_budget(tokens.len().max(1), call.position)?;
            let is_variadic = call.definition.is_variadic
                && matches!(element, Element::Parameter { index, .. } if index + 1 == call.arguments.len());
            if !follows_paste {
                operand_start = replacement.len();
            }
            let mut tokens = tokens.into_iter();
            match replacement[operand_start..].last_mut() {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there is no argument.
                Some(left) if is_variadic && left.is(",") => {
                    replacement.pop_if(|_| tokens.len() == 0);
                }
                Some(left) if tokens.len() > 0 => {
                    *left = paste_tokens(left, &tokens.as_slice()[0], call.position)?;
                    self.consume_budget(left.text.len() / BYTES_PER_TOKEN, call.position)?;
                    tokens.next();
                }
                _ => {}
            }
            replacement.extend(tokens);
        }
        Ok(replacement)
    }

    fn replace_element(&mut self, element: &Element, is_pasted: bool, call: &mut Call) -> Result<Vec<Token>> {
        Ok(match *element {
            Element::Token(ref token) => {
                self.consume_budget(token.text.len() / BYTES_PER_TOKEN, call.position)?;
                vec![Token { position: call.position, ..token.clone() }]
            }
            Element::Parameter { index, has_leading_space } => {
                let mut tokens =
                    if is_pasted { call.arguments[index].clone() } else { self.expand_argument(index, call)? };
                if let Some(first) = tokens.first_mut() {
                    first.has_leading_space = has_leading_space;
                }
                tokens
            }
            Element::Stringified { index, has_leading_space } => {
                let byte_count: usize = call.arguments[index].iter().map(|token| token.text.len()).sum();
                self.consume_budget(byte_count / BYTES_PER_TOKEN, call.position)?;
                let text = quote_text(&join_tokens(&call.arguments[index]));
                vec![Token { has_leading_space, ..Token::new(text, call.position) }]
            }
            Element::Optional(ref body) if !self.expand_argument(call.arguments.len() - 1, call)?.is_empty() => {
                self.substitute_arguments(body, call)?
            }
            Element::Optional(_) | Element::Paste => Vec::new(),
        })
    }

    fn expand_argument(&mut self, index: usize, call: &mut Call) -> Result<Vec<Token>> {
        let tokens = match call.expanded_arguments[index].take() {
            Some(tokens) => tokens,
            None => self.expand_tokens(&call.arguments[index], call.position)?,
        };
        let byte_count: usize = tokens.iter().map(|token| token.text.len()).sum();
        self.consume_budget(byte_count / BYTES_PER_TOKEN, call.position)?;
        Ok(call.expanded_arguments[index].insert(tokens).clone())
    }
}

fn paste_tokens(left: &Token, right: &Token, position: usize) -> Result<Token> {
    let text = [&left.text[..], &right.text].concat();
    if !is_single_token(&text) {
        return Err(Error::new(
            position,
            format!("'##' gives {}, which is not one token", gcnkit_syntax::shown(&text)),
        ));
    }
    Ok(Token { has_leading_space: left.has_leading_space, ..Token::new(text, position) })
}

fn quote_text(text: &[u8]) -> Vec<u8> {
    [b"\"", &text.replace("\\", "\\\\").replace("\"", "\\\"")[..], b"\""].concat()
}
