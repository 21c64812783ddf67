//! Appends the tokens of a listing to a buffer.

use gcnkit_isa::instructions::{InstructionSet, Radix, TEXT_BLOCK, Text};

use gcnkit_syntax::{put_decimal, put_hex, put_start};

pub struct Writer<'a> {
    pub set: &'static InstructionSet,
    pub out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    #[inline(always)]
    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    /// A word of the tables.
    #[inline(always)]
    pub fn word(&mut self, word: Text) {
        if word.length() <= TEXT_BLOCK {
            put_start(word.block(), word.length(), self.out)
        } else {
            self.text(word.as_bytes())
        }
    }

    #[inline(always)]
    pub fn decimal(&mut self, value: impl Into<i64>) {
        put_decimal(value.into(), self.out);
    }

    /// What comes ahead of an operand.
    #[inline(always)]
    pub fn separator(&mut self, needs_comma: bool) {
        let (block, length) = if needs_comma { (b", ", 2) } else { (b"  ", 1) };
        put_start(block, length, self.out);
    }

    #[inline]
    pub fn hex(&mut self, value: u64) {
        self.text("0x");
        put_hex(value, 1, self.out);
    }

    pub fn number(&mut self, value: i64, radix: Radix) {
        let decimal = match radix {
            Radix::Decimal => true,
            Radix::Hex => false,
            Radix::HexIfLarge => self.set.inline_integers.code_of(value).is_some(),
            Radix::HexIfAboveTen => value <= 10,
        };
        if decimal {
            return self.decimal(value);
        }
        if value < 0 {
            self.text("-");
        }
        self.hex(value.unsigned_abs());
    }

    /// Writes `name(`, then what `inside` writes, then `)`.
    pub fn call(&mut self, name: impl AsRef<[u8]>, inside: impl FnOnce(&mut Self)) {
        self.text(name);
        self.text("(");
        inside(self);
        self.text(")");
    }

    pub fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(separator);
            }
            write(self, item);
        }
    }
}
