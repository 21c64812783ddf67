//! Reads the operands of a container's directive.

use std::borrow::Cow;
use std::fmt::Display;

use crate::assembler::{Assembler, Definition, Result};
use crate::instruction::Value;
use crate::syntax::{Operands, SyntaxError, shown};

/// A directive, and the assembler that evaluates its operands.
pub struct Input<'a, 'asm> {
    pub asm: &'a mut Assembler<'asm>,
    /// In lower case, with its dot.
    pub name: &'a str,
    pub operands: Operands<'a>,
}

impl Input<'_, '_> {
    /// Refuses the directive as a whole. `reason` continues a sentence that starts with its name.
    pub fn refuse<T>(&self, reason: impl Display) -> Result<T> {
        Err(SyntaxError::statement(format!("{} {reason}", self.name)))
    }

    pub fn require(&self, condition: bool, reason: impl Display) -> Result {
        if condition { Ok(()) } else { self.refuse(reason) }
    }

    /// Steps over the comma ahead of an optional operand, if there is one.
    pub fn has_more(&mut self) -> bool {
        self.operands.eat(b',')
    }

    /// Steps over the comma ahead of the next operand.
    pub fn next(&mut self) -> Result<&mut Self> {
        self.operands.comma()?;
        Ok(self)
    }

    /// A number that passes `check`, which otherwise says what was expected.
    pub fn checked<T>(&mut self, check: impl FnOnce(i64) -> Result<T, Cow<'static, str>>) -> Result<T> {
        let start = self.operands;
        let number = self.asm.constant(&mut self.operands)?;
        check(number).map_err(|expected| start.error(format!("expected {expected}, found {number}")))
    }

    pub fn up_to(&mut self, max: u64) -> Result<u64> {
        self.checked(|number| {
            Some(number as u64).filter(|&number| number <= max).ok_or_else(|| format!("0 to {max}").into())
        })
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.checked(|number| T::try_from(number as u64).map_err(|_| format!("{} bits", 8 * size_of::<T>()).into()))
    }

    /// A 32-bit number, which may be negative.
    pub fn word(&mut self) -> Result<u32> {
        self.checked(|number| {
            u32::try_from(number).or(i32::try_from(number).map(i32::cast_unsigned)).or(Err("32 bits".into()))
        })
    }

    pub fn power_of_two(&mut self, least: u64, most: u64) -> Result<u64> {
        let is_valid = |number: &u64| number.is_power_of_two() && (least..=most).contains(number);
        let expected = || match most {
            u64::MAX => format!("a power of two from {least} on").into(),
            _ => format!("a power of two from {least} to {most}").into(),
        };
        self.checked(|number| Some(number as u64).filter(is_valid).ok_or_else(expected))
    }

    /// An operand that may be left empty.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.operands.is_omitted() { Ok(None) } else { read(self).map(Some) }
    }

    /// A comma and an operand, which may be left empty or left out with its comma.
    pub fn then_optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.has_more() { self.optional(read) } else { Ok(None) }
    }

    /// Operands with commas between them, up to the end.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.operands.is_empty() && (items.is_empty() || self.has_more()) {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [self.word()?; N];
        for word in &mut words[1..] {
            *word = self.next()?.word()?;
        }
        Ok(words)
    }

    /// An expression that may depend on labels.
    pub fn value(&mut self) -> Result<Value> {
        self.asm.value(&mut self.operands)
    }

    /// Gives the symbol that is named next a value.
    pub fn define_symbol(&mut self, definition: Definition) -> Result {
        let name = self.asm.symbol_name(&mut self.operands)?;
        let symbol = self.asm.symbol_to_define(&name)?;
        self.asm.define(symbol, definition, false).map(drop)
    }

    pub fn identifier(&mut self) -> Result<Vec<u8>> {
        let start = self.operands;
        let name = self.operands.name_or_string()?;
        if name.contains(&0) { Err(start.error("a name cannot hold a zero byte")) } else { Ok(name.into_owned()) }
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        self.operands.string()
    }

    /// A string and its comma, if a string comes next.
    pub fn leading_string(&mut self) -> Result<Option<Vec<u8>>> {
        let string = (self.operands.peek() == Some(b'"')).then(|| self.string()).transpose()?;
        string.map(|string| self.next().map(|_| string)).transpose()
    }

    /// A word in any letter case, as `find` understands it in lower case.
    pub fn keyword<T>(&mut self, what: &str, find: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let start = self.operands;
        let word = self.operands.word();
        let found = match str::from_utf8(word) {
            Ok(word) if !word.bytes().any(|letter| letter.is_ascii_uppercase()) => find(word),
            _ => find(&String::from_utf8_lossy(word).to_ascii_lowercase()),
        };
        found.ok_or_else(|| match word {
            [] => start.error(format!("expected {what}")),
            _ => start.error(format!("expected {what}, found {}", shown(word))),
        })
    }

    /// The position of a word in `names`.
    pub fn choice(&mut self, what: &str, names: &[&str]) -> Result<usize> {
        self.keyword(what, |word| names.iter().position(|&name| name == word))
    }

    /// Letters such as `xz`, as one bit each.
    pub fn axes(&mut self) -> Result<u64> {
        self.keyword("some of x, y and z", |word| {
            word.chars().try_fold(0, |bits, axis| Some(bits | 1 << "xyz".find(axis)?))
        })
    }

    /// Up to three extents, which are 1 where left out. All zeros mean that there is no size.
    pub fn workgroup_size(&mut self) -> Result<Option<[u32; 3]>> {
        let x = self.optional(Self::number)?;
        let y = self.then_optional(Self::number)?;
        let z = self.then_optional(Self::number)?;
        let size = [x, y, z].map(|extent| extent.unwrap_or(1));
        self.require(size == [0; 3] || !size.contains(&0), "needs a size of at least 1 in each dimension")?;
        Ok(Some(size).filter(|&size| size != [0; 3]))
    }
}
