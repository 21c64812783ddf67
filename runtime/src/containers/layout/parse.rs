//! Reads the `.elf_*` directives.

use gcnkit_formats::elf::{Header, abi};
use gcnkit_formats::recipe::{Alias, GnuHashShape, Name, Piece, Recipe};

use super::{Layout, Pin, QUIRK_NAMES};
use crate::assembler::{Assembler, Result, Statement};
use crate::syntax::{Operands, SyntaxError};

/// Handles a statement, if it is one of these directives.
pub fn directive(asm: &mut Assembler, statement: &Statement) -> Result<bool> {
    let Some(name) = statement.name.strip_prefix(b".elf_") else { return Ok(false) };
    let mut layout = asm.elf_layout.take().unwrap_or_default();
    let mut parser = Parser { asm, operands: Operands::new(statement.operands) };
    let is_known = parser.directive(name, &mut layout);
    let is_known =
        is_known.and_then(|is_known| if is_known { parser.operands.end().map(|()| true) } else { Ok(false) });
    asm.elf_layout = Some(layout);
    is_known
}

struct Parser<'a, 'b, 't> {
    asm: &'a mut Assembler<'b>,
    operands: Operands<'t>,
}

impl Parser<'_, '_, '_> {
    fn directive(&mut self, name: &[u8], layout: &mut Layout) -> Result<bool> {
        let recipe = &mut layout.recipe;
        match name {
            b"type" => {
                let kinds = [((true, false), "linked"), ((false, false), "relocatable"), ((false, true), "none")];
                (recipe.is_linked, layout.is_bare) = choice(&mut self.operands, &kinds)?;
            }
            b"header" => recipe.header = Some(self.header()?),
            b"relocations" => {
                recipe.implicit_addends = Some(choice(&mut self.operands, &[(true, "rel"), (false, "rela")])?)
            }
            b"section" => self.section()?,
            b"sections" => self.names(&mut recipe.sections)?,
            b"symbols" => self.names(&mut recipe.symbols)?,
            b"local_symbols" => self.names(&mut recipe.locals)?,
            b"got" => self.names(&mut recipe.got)?,
            b"alias" => recipe.aliases.push(self.alias()?),
            b"soname" => recipe.soname = Some(file_name(&mut self.operands)?),
            b"symbolic" => recipe.symbolic = true,
            b"hash" | b"gnu_hash" => self.hash_shape(name == b"gnu_hash", recipe)?,
            b"quirks" => self.operands.each(|it| choice(it, &QUIRK_NAMES).map(|quirk| recipe.quirks.push(quirk)))?,
            b"fingerprint" => recipe.fingerprint = Some(self.wide_number()?),
            b"frozen" => recipe.frozen = Some(String::from_utf8_lossy(&self.operands.string()?).into()),
            b"copy" => recipe.delta.push(Piece::Copy { offset: self.number()?, size: self.next_number()? }),
            b"bytes" => recipe.delta.push(Piece::Bytes(self.operands.string()?)),
            b"pin" => layout.pins.push(self.pin()?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn wide_number(&mut self) -> Result<u64> {
        Ok(self.asm.constant(&mut self.operands)? as u64)
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let start = self.operands;
        self.wide_number()?.try_into().map_err(|_| start.error("this number is out of range"))
    }

    fn next_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.operands.comma()?;
        self.number()
    }

    fn names(&mut self, list: &mut Vec<Name>) -> Result {
        self.operands.each(|operands| file_name(operands).map(|name| list.push(name)))
    }

    fn header(&mut self) -> Result<Header> {
        let is_64 = choice(&mut self.operands, &[(false, "elf32"), (true, "elf64")])?;
        let header =
            Header { is_64, os_abi: self.next_number()?, abi_version: self.next_number()?, flags: self.next_number()? };
        let (stated, actual) =
            (self.operands.eat(b',').then(|| self.operands.string()).transpose()?, self.asm.target.id());
        match stated.filter(|stated| stated != actual.as_bytes()) {
            Some(stated) => Err(SyntaxError::statement(format!(
                "this header is for the target {}, and the source is now for {actual}; remove the line",
                stated.escape_ascii()
            ))),
            None => Ok(header),
        }
    }

    fn section(&mut self) -> Result {
        let (flags, alignment, entry_size): (u64, u64, u64) =
            (self.wide_number()?, self.next_number()?, self.next_number()?);
        if alignment != 0 && !alignment.is_power_of_two() {
            return Err(SyntaxError::statement("the alignment must be 0 or a power of two"));
        }
        let name = self.operands.eat(b',').then(|| file_name(&mut self.operands)).transpose()?;
        let current = self.asm.section();
        let section = &mut self.asm.sections[current];
        section.flags = flags;
        section.alignment = alignment;
        section.entry_size = entry_size;
        if let Some(name) = name {
            section.name = name;
        }
        Ok(())
    }

    fn alias(&mut self) -> Result<Alias> {
        let label = file_name(&mut self.operands)?;
        self.operands.comma()?;
        let mut alias = Alias { label, name: file_name(&mut self.operands)?, attributes: None };
        if !self.operands.is_empty() {
            let kind = self.next_number()?;
            let binding = self.next_number()?;
            let visibility = self.next_number()?;
            if kind > 15 || binding > 15 || visibility > 3 {
                return Err(SyntaxError::statement("type and binding go up to 15, and visibility up to 3"));
            }
            alias.attributes =
                Some((abi::SymbolType(kind), abi::SymbolBind(binding), abi::SymbolVisibility(visibility)));
        }
        Ok(alias)
    }

    fn hash_shape(&mut self, is_gnu: bool, recipe: &mut Recipe) -> Result {
        let mut shapes = recipe.hashes;
        let buckets = self.number()?;
        if is_gnu {
            shapes.gnu = Some(GnuHashShape { buckets, filter_words: self.next_number()?, shift: self.next_number()? });
        } else {
            shapes.buckets = Some(buckets);
        }
        if !shapes.is_valid() {
            return Err(SyntaxError::statement(
                "sizes go from 1 to 2^24, the filter's is a power of two, and the shift is below 32",
            ));
        }
        recipe.hashes = shapes;
        Ok(())
    }

    fn pin(&mut self) -> Result<Pin> {
        let place = self.asm.position();
        Ok(Pin {
            section: self.asm.sections[place.section].name.clone(),
            offset: place.offset,
            address: self.wide_number()?,
        })
    }
}

fn choice<T: Copy>(operands: &mut Operands, choices: &[(T, &str)]) -> Result<T> {
    let names = || choices.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|(_, name)| operands.eat_word(name));
    found.map(|&(value, _)| value).ok_or_else(|| operands.error(format!("expected one of {}", names())))
}

/// A name as a file has it: a word, or a string with escapes.
fn file_name(operands: &mut Operands) -> Result<Name> {
    let start = *operands;
    let name = operands.name_or_string()?.into_owned();
    if name.contains(&0) { Err(start.error("a name cannot hold a zero byte")) } else { Ok(name) }
}
