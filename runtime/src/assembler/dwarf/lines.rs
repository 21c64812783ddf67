//! `.file` and `.loc`.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use crate::assembler::{Assembler, Result, SectionId};
use crate::syntax::{self, Operands, SyntaxError};

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct File {
    pub name: Vec<u8>,
    /// 0 is the directory of the compilation.
    pub directory: usize,
    pub md5: Option<u128>,
    pub source: Option<Vec<u8>>,
}

/// The source position of the code at an offset.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub offset: u64,
    pub file: u64,
    pub line: u32,
    pub column: u64,
    pub isa: u64,
    pub discriminator: u64,
    pub is_not_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

#[derive(Default)]
pub(in crate::assembler) struct LineTable {
    pub(super) compilation_directory: Vec<u8>,
    pub(super) directories: IndexSet<Vec<u8>>,
    /// Only DWARF 5 has a file 0.
    pub(super) files: BTreeMap<u64, File>,
    /// For each section, in the order of their first rows.
    pub(super) sequences: IndexMap<SectionId, Vec<Row>>,
    latest: Row,
    /// The section in which the latest `.loc` waits for the next instruction or data.
    pub waiting_in: Option<SectionId>,
}

impl LineTable {
    /// A name with no directory of its own is split at its last slash.
    fn add_file(&mut self, number: u64, mut directory: Vec<u8>, mut file: File) -> Result {
        if number == 0 {
            self.compilation_directory = std::mem::take(&mut directory);
        } else if directory.is_empty() || directory == self.compilation_directory {
            let name =
                file.name.split_off(file.name.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1));
            directory = std::mem::replace(&mut file.name, name);
            directory.truncate(directory.len().saturating_sub(usize::from(directory.len() > 1)));
        }
        if !directory.is_empty() {
            file.directory = 1 + self.directories.insert_full(directory).0;
        }
        if *self.files.entry(number).or_insert_with(|| file.clone()) != file {
            return Err(SyntaxError::statement(format!("there is already a file {number}")));
        }
        Ok(())
    }
}

impl Assembler<'_> {
    pub(super) fn natural<T: TryFrom<i64>>(&mut self, operands: &mut Operands) -> Result<T> {
        let wrong = operands.error("this number is negative or too large");
        self.constant(operands)?.try_into().map_err(|_| wrong)
    }

    /// `.file NUMBER ["DIRECTORY"] "NAME" [md5 SUM] [source "TEXT"]`. A name alone has no effect, as in LLVM.
    pub(in crate::assembler) fn declare_file(&mut self, operands: &mut Operands) -> Result {
        if operands.peek() == Some(b'"') {
            return operands.string().map(drop);
        }
        let number = operands.parse(syntax::integer)?;
        let mut directory = Vec::new();
        let mut file = File { name: operands.string()?, ..File::default() };
        if operands.peek() == Some(b'"') {
            directory = std::mem::replace(&mut file.name, operands.string()?);
        }
        loop {
            if operands.eat_word("md5") {
                file.md5 = Some(operands.parse(syntax::wide_integer)?);
            } else if operands.eat_word("source") {
                file.source = Some(operands.string()?);
            } else {
                return self.dwarf.lines.add_file(number, directory, file);
            }
        }
    }

    pub(in crate::assembler) fn locate_code(&mut self, operands: &mut Operands) -> Result {
        let unknown = operands.error("no .file has this number");
        let file = Some(operands.parse(syntax::integer)?)
            .filter(|file| self.dwarf.lines.files.contains_key(file))
            .ok_or(unknown)?;
        let line = operands.parse(syntax::integer).unwrap_or(0) as u32;
        let column = operands.parse(syntax::integer).unwrap_or(0);
        let mut row =
            Row { file, line, column, is_not_statement: self.dwarf.lines.latest.is_not_statement, ..Row::default() };
        while !operands.is_empty() {
            let unknown = operands.error("unknown option of .loc");
            match operands.word() {
                b"basic_block" => row.basic_block = true,
                b"prologue_end" => row.prologue_end = true,
                b"epilogue_begin" => row.epilogue_begin = true,
                b"is_stmt" => row.is_not_statement = self.constant(operands)? == 0,
                b"isa" => row.isa = self.natural(operands)?,
                b"discriminator" => row.discriminator = self.natural(operands)?,
                _ => return Err(unknown),
            }
        }
        self.place_waiting_row();
        self.dwarf.lines.latest = row;
        self.dwarf.lines.waiting_in = Some(self.current);
        Ok(())
    }

    #[cold]
    pub(in crate::assembler) fn place_waiting_row(&mut self) {
        let place = self.position();
        let table = &mut self.dwarf.lines;
        if table.waiting_in.take() == Some(place.section) {
            let row = Row { offset: place.offset, ..table.latest };
            table.sequences.entry(place.section).or_default().push(row);
        }
    }
}
