//! The C preprocessor, as clang has it: macros, conditions and included files. It knows no language beyond that.
//!
//! `lexer` splits a file into lines of tokens, `directives` selects the lines that count, and `expansion` replaces
//! their macros. Each token keeps a position, which [`SourceFiles`] turns into a file, a line and a column.
//!
//! The preprocessors on crates.io are layers of particular compilers, or are made for shader languages. They take
//! UTF-8 only, where a source may have comments and strings in any encoding.

mod conditions;
mod cursor;
mod directives;
mod expansion;
pub mod expression;
mod files;
mod inclusion;
mod lexer;
mod macros;

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use gcnkit_syntax::Includes;

pub use cursor::Cursor;
pub use files::{SourceFile, SourceFiles};
pub use lexer::{Token, is_identifier};
pub use macros::Macros;

/// Macro arguments, included files or parentheses inside one another.
pub const MAX_DEPTH: usize = 64;

/// Tokens that macros and included files may give in all.
pub const MAX_TOKEN_COUNT: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// See [`SourceFiles::locate`].
    pub position: usize,
    pub message: String,
}

impl Error {
    pub fn new(position: usize, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }
}

pub type Result<T = ()> = std::result::Result<T, Error>;

/// What the language of a source adds to the preprocessor.
#[derive(Clone, Copy)]
pub struct Language {
    /// The name and text of each header that is found after all include paths.
    pub built_in_headers: &'static [(&'static str, &'static str)],
    /// Answers an operator such as `__has_attribute` for an operand. Without an answer, the condition is an error.
    pub test_feature: fn(operator: &str, operand: &str) -> Option<bool>,
    /// Whether `true` is 1 in a condition.
    pub has_boolean_keywords: bool,
}

pub struct Options<'a> {
    pub language: Language,
    /// Defined before the first line.
    pub macros: Macros,
    pub include_paths: &'a [PathBuf],
    pub includes: &'a dyn Includes,
}

#[derive(Default)]
pub struct Output {
    pub tokens: Vec<Token>,
    /// The operands of each `#pragma` and `_Pragma` that is not the preprocessor's own.
    pub pragmas: Vec<Vec<Token>>,
    /// How many tokens macros and included files gave, as a measure of the work.
    pub expanded_token_count: usize,
}

/// Preprocesses the first of `files`, and adds the files that it includes.
pub fn preprocess(files: &mut SourceFiles, options: Options) -> Result<Output> {
    let mut preprocessor = Preprocessor {
        options,
        files,
        open_files: Vec::new(),
        lexed_files: HashMap::default(),
        once_only_paths: HashSet::default(),
        conditions: Vec::new(),
        expansion: expansion::State::default(),
        output: Output::default(),
    };
    preprocessor.open_main_file()?;
    while let Some(token) = preprocessor.read_expanded_token()? {
        if token.is("_Pragma") {
            preprocessor.read_pragma_operator(&token)?;
        } else {
            preprocessor.output.tokens.push(token);
        }
    }
    Ok(preprocessor.output)
}

struct Preprocessor<'a, 'f> {
    options: Options<'a>,
    files: &'f mut SourceFiles,
    /// The innermost is last.
    open_files: Vec<inclusion::OpenFile>,
    lexed_files: HashMap<PathBuf, Rc<inclusion::LexedFile>>,
    /// The files that have `#pragma once`.
    once_only_paths: HashSet<PathBuf>,
    conditions: Vec<conditions::Condition>,
    expansion: expansion::State,
    output: Output,
}

impl Preprocessor<'_, '_> {
    fn consume_budget(&mut self, token_count: usize, position: usize) -> Result {
        self.output.expanded_token_count += token_count;
        if self.output.expanded_token_count > MAX_TOKEN_COUNT {
            return Err(Error::new(
                position,
                format!("macros and included files give more than {MAX_TOKEN_COUNT} tokens"),
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
