//! `.signature`, and the directives that write code from it. Both dialects have them.

mod code;

use std::path::PathBuf;
use std::rc::Rc;

use bstr::ByteSlice;
use gcnkit_preprocessor::{Error, MAX_TOKEN_COUNT, SourceFile, SourceFiles, is_identifier};

use super::Directive;
use crate::arguments::{self, Declarations, Environment, Options, Signature, symbol_path};
use crate::assembler::source::{Cause, Text};
use crate::assembler::{Assembler, Location, Reader, Result, Statement};
use crate::syntax::{Operands, SyntaxError};

/// The text of a signature, with what it declares.
pub struct Header {
    /// There is none for declarations in the source.
    path: Option<PathBuf>,
    files: SourceFiles,
    /// Where the first of `files` starts.
    start: Location,
    /// What the predefined macros depend on: the target ID and the size of a pointer.
    configuration: (String, u64),
    declarations: Result<Declarations, Error>,
}

pub(super) fn find(name: &[u8]) -> Option<Directive> {
    match name {
        b".signature" => Some(Directive::Control(|asm, operands, reader| asm.signature(operands, reader))),
        b".load_args" => Some(Directive::Control(|asm, operands, _| asm.load_arguments(operands))),
        b".store_args" => Some(Directive::Control(|asm, operands, _| asm.store_argument(operands))),
        _ => None,
    }
}

/// A symbol's name may also have `.` and `$`.
fn is_macro_name(name: &str) -> bool {
    is_identifier(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Assembler<'_> {
    /// `.signature KERNEL[, "HEADER"][, flatten]`. Without a header, the declarations follow, up to `.end_signature`.
    fn signature(&mut self, operands: &mut Operands, reader: &mut Reader) -> Result {
        self.start_output();
        let name = operands.name()?.to_str_lossy().into_owned();
        let mut more = operands.eat(b',');
        let file = (more && operands.peek() == Some(b'"')).then(|| operands.string()).transpose()?;
        more = if file.is_some() { operands.eat(b',') } else { more };
        let flatten = more && operands.eat_word("flatten");
        operands.end()?;

        let directive = self.location();
        let convention = self.with_container(|container, asm| container.argument_convention(asm));
        let convention = convention.unwrap_or(Options::default().convention);
        let pointer_size = if convention.has_narrow_pointers() && !self.clrx.is_64bit { 4 } else { 8 };
        let options = Options { convention, pointer_size, flatten };
        let header = match file {
            Some(file) => self.header_in_file(&file, pointer_size)?,
            None => {
                let start = reader.next_location();
                let text = reader.text_until(b".end_signature");
                let text = text.ok_or_else(|| SyntaxError::statement("the signature has no .end_signature"))?;
                let files = SourceFiles::new(self.sources.file_name(self.at), text.into());
                self.parse_header(files, start, pointer_size)?
            }
        };
        let declarations = header.declarations.as_ref().map_err(Clone::clone);
        match declarations.and_then(|declarations| arguments::signature(declarations, &name, options)) {
            Ok(signature) => {
                let signature = signature.ok_or_else(|| format!("no kernel '{name}' is declared here"));
                let described = signature.and_then(|signature| self.describe(signature, options, reader));
                described.unwrap_or_else(|message| self.error(directive, message));
            }
            Err(error) => self.report_header_error(&header, error),
        }
        self.last_header = Some(header);
        Ok(())
    }

    /// Many kernels in a row may share a header, which is then parsed once.
    fn header_in_file(&mut self, name: &[u8], pointer_size: u64) -> Result<Header> {
        let (path, bytes) = self.read_file(name)?;
        self.charge(100, bytes.len())?;
        let configuration = (self.target.id(), pointer_size);
        let is_same = |last: &Header| last.path.as_ref() == Some(&path) && last.configuration == configuration;
        if let Some(last) = self.last_header.take().filter(is_same) {
            return Ok(last);
        }
        let files = SourceFiles::new(&path, Rc::from(bytes));
        let start = self.enter_header(&files.as_slice()[0]);
        Ok(Header { path: Some(path), ..self.parse_header(files, start, pointer_size)? })
    }

    /// Makes a file known to diagnostics, and returns where it starts.
    fn enter_header(&mut self, file: &SourceFile) -> Location {
        let id = self.sources.add_file(file.path.to_string_lossy().into_owned(), Text::Shared(file.text.clone()));
        let start = self.sources.enter(id, 1, Cause::Include, self.at);
        self.sources.keep(start)
    }

    fn parse_header(&mut self, mut files: SourceFiles, start: Location, pointer_size: u64) -> Result<Header> {
        self.charge(100, 16 * files.as_slice()[0].text.len())?;
        let defines: Vec<_> = self
            .options
            .defines
            .iter()
            .filter(|define| is_macro_name(&define.0))
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let environment = Environment {
            target: self.target_given.then_some(self.target),
            defines: &defines,
            include_paths: &self.options.include_paths,
            includes: self.includes,
        };
        let mut declarations = arguments::parse(&mut files, &environment, pointer_size);
        if !self.target_given && arguments::mentions_gpu_macro(&files) {
            let message = "this signature uses the macros of a GPU; pass --gpu, or put .amdgcn_target ahead of it";
            declarations = Err(Error::new(0, message));
        }
        self.included.extend(files.as_slice().iter().filter(|file| file.is_external).map(|file| file.path.clone()));
        let token_count =
            declarations.as_ref().map_or(MAX_TOKEN_COUNT, |declarations| declarations.expanded_token_count);
        self.charge(token_count as u64, 0)?;
        Ok(Header { path: None, files, start, configuration: (self.target.id(), pointer_size), declarations })
    }

    fn report_header_error(&mut self, header: &Header, error: Error) {
        let (file, offset) = header.files.locate(error.position);
        let is_included = !std::ptr::eq(file, &header.files.as_slice()[0]);
        let start = if is_included { self.enter_header(file) } else { header.start };
        let (line, column) = file.get_line_and_column(offset);
        self.error(start.below(line).advanced(column), error.message);
    }

    /// Defines a signature's symbols, and tells the container of its arguments.
    fn describe(&mut self, signature: Signature, options: Options, reader: &mut Reader) -> Result<(), String> {
        let name = &signature.name;
        if self.signatures.contains_key(name) {
            return Err(format!("'{name}' has a signature already"));
        }
        for (directive, operands) in arguments::clrx::statements(&signature, options)? {
            let statement = Statement { name: directive.as_bytes(), operands: operands.as_bytes() };
            let handled = self.with_container(|container, asm| container.directive(asm, &statement, reader));
            handled.transpose().map_err(|error| format!("as `{directive} {operands}`: {error}"))?;
        }
        self.set_number(&format!("{name}.args_size"), signature.size)?;
        for argument in &signature.arguments {
            self.set_number(&format!("{name}.args.{}", argument.name), argument.offset)?;
            for leaf in &argument.leaves {
                self.set_number(&format!("{name}.args.{}", symbol_path(&leaf.path)), leaf.offset)?;
            }
        }
        self.signatures.insert(name.clone(), signature.into());
        Ok(())
    }

    /// Sets a symbol that stays out of the output's symbol table.
    fn set_number(&mut self, name: &str, number: u64) -> Result<(), String> {
        self.charge(1, name.len()).map_err(|error| error.to_string())?;
        let id = self.symbols.intern(name.as_bytes());
        if self.symbols[id].fixed {
            return Err(format!("'{name}' is already defined"));
        }
        self.set_constant(id, number as i64);
        Ok(())
    }
}
