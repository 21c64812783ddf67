//! `#if` and its relatives.

use crate::expansion::DYNAMIC_MACROS;
use crate::expression::{self, Context, Integer};
use crate::lexer::join_tokens;
use crate::macros::get_macro_name;
use crate::{Cursor, Error, Preprocessor, Result, Token, is_identifier};

/// The operators that ask about the compiler, and that the language answers.
const FEATURE_TESTS: [&str; 5] =
    ["__has_attribute", "__has_builtin", "__has_c_attribute", "__has_extension", "__has_feature"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// A later branch may be taken.
    NotYetTaken,
    Skipped,
}

pub(crate) struct Condition {
    branch: Branch,
    has_else: bool,
    /// Of the `#if`.
    pub position: usize,
}

impl Preprocessor<'_, '_> {
    pub(crate) fn is_active(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.branch == Branch::Taken)
    }

    pub(crate) fn open_condition(&mut self, name: &Token, operands: &[Token]) -> Result {
        let branch = if self.is_active() { self.choose_branch(name, operands)? } else { Branch::Skipped };
        self.conditions.push(Condition { branch, has_else: false, position: name.position });
        Ok(())
    }

    pub(crate) fn continue_condition(&mut self, name: &Token, operands: &[Token]) -> Result {
        let fail = |problem: &str| Error::new(name.position, format!("#{} {problem}", name.as_str()));
        let outer_count = self.open_files.last().map_or(0, |file| file.outer_condition_count);
        let is_open = self.conditions.len() > outer_count;
        let previous = self.conditions.pop_if(|_| is_open).ok_or_else(|| fail("has no #if"))?;
        if name.is("endif") {
            return Ok(());
        }
        if previous.has_else {
            return Err(fail("follows #else"));
        }
        let may_be_taken = previous.branch == Branch::NotYetTaken;
        let branch = if may_be_taken { self.choose_branch(name, operands)? } else { Branch::Skipped };
        self.conditions.push(Condition { branch, has_else: name.is("else"), ..previous });
        Ok(())
    }

    fn choose_branch(&mut self, name: &Token, operands: &[Token]) -> Result<Branch> {
        let is_taken = match name.as_str() {
            "ifdef" | "elifdef" => self.is_defined(get_macro_name(operands, name.position)?),
            "ifndef" | "elifndef" => !self.is_defined(get_macro_name(operands, name.position)?),
            "if" | "elif" => self.evaluate_condition(operands, name.position)?,
            _ => true,
        };
        Ok(if is_taken { Branch::Taken } else { Branch::NotYetTaken })
    }

    fn is_defined(&self, name: &Token) -> bool {
        let mut built_in = DYNAMIC_MACROS.iter().chain(&FEATURE_TESTS).chain(&["__has_include"]);
        self.options.macros.get(&name.text).is_some() || built_in.any(|built_in| name.is(built_in))
    }

    fn evaluate_condition(&mut self, operands: &[Token], position: usize) -> Result<bool> {
        let tokens = self.with_input(operands, position, |this| {
            let mut tokens = Vec::new();
            while let Some(token) = this.read_expanded_token()? {
                tokens.push(match this.evaluate_operator(&token)? {
                    Some(value) => Token::new(if value { "1" } else { "0" }, token.position),
                    None => token,
                });
            }
            Ok(tokens)
        })?;
        let mut context = ConditionContext(Cursor::new(&tokens, position));
        let value = expression::evaluate(&mut context, 0)?;
        if context.0.is_done() { Ok(value.value != 0) } else { Err(context.0.error("expected the end of the line")) }
    }

    /// The value of `defined` and its like, whose operands are read here. `None` for any other token.
    fn evaluate_operator(&mut self, operator: &Token) -> Result<Option<bool>> {
        let position = operator.position;
        Ok(Some(match operator.as_str() {
            "defined" => {
                let operand = self.read_operand(position)?;
                self.is_defined(get_macro_name(&operand, position)?)
            }
            "__has_include" => {
                let operand = self.read_operand(position)?;
                self.has_header(&operand, position)?
            }
            "true" if self.options.language.has_boolean_keywords => true,
            name if FEATURE_TESTS.contains(&name) => {
                let operand = String::from_utf8_lossy(&join_tokens(&self.read_operand(position)?)).into_owned();
                (self.options.language.test_feature)(name, &operand).ok_or_else(|| {
                    Error::new(
                        position,
                        format!("the value of {name}({operand}) is not known; define {name} as a macro"),
                    )
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// One token, or those between parentheses.
    fn read_operand(&mut self, position: usize) -> Result<Vec<Token>> {
        let mut read_token = || self.read_token()?.ok_or_else(|| Error::new(position, "the operand is incomplete"));
        let first = read_token()?;
        if !first.is("(") {
            return Ok(vec![first]);
        }
        let (mut operand, mut depth) = (Vec::new(), 1);
        loop {
            let token = read_token()?;
            depth += isize::from(token.is("(")) - isize::from(token.is(")"));
            if depth == 0 {
                return Ok(operand);
            }
            operand.push(token);
        }
    }
}

/// In a condition, every integer has 64 bits, and a name that is no macro is 0.
struct ConditionContext<'a>(Cursor<'a>);

impl<'a> Context<'a> for ConditionContext<'a> {
    const INT_BITS: u32 = 64;

    fn get_cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.0
    }

    fn read_named_value(&mut self) -> Result<Integer> {
        if !is_identifier(self.0.peek()) {
            return Err(self.0.error("expected an integer"));
        }
        self.0.take();
        Ok(Integer { value: 0, bits: Self::INT_BITS, is_unsigned: false })
    }
}
