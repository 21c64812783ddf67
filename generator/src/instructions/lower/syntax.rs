//! Lowers the ways of writing a field's value.

use super::Draft;
use crate::Error;
use crate::instructions::model::{Field, NameTable, Part, Radix, Syntax};
use crate::instructions::schema;

impl Draft<'_, '_> {
    pub(super) fn syntax(&mut self, syntax: &schema::Syntax, field: &Field) -> Result<Syntax, Error> {
        let values = 1_i64 << field.width();
        let number = |min, max, signed, radix| Syntax::Number { min, max, bias: 0, signed, radix };
        Ok(match *syntax {
            schema::Syntax::Flag(value) => Syntax::Flag(value),
            schema::Syntax::Range(min, max, first) => {
                Syntax::Number { min, max, bias: (first - min) as i32, signed: false, radix: Radix::Decimal }
            }
            schema::Syntax::Unsigned(radix) => number(0, values - 1, false, radix),
            schema::Syntax::AtLeast(min, radix) => number(min, values - 1, false, radix),
            schema::Syntax::Signed(radix) => number(-values / 2, values / 2 - 1, true, radix),
            schema::Syntax::Wrapping(radix) => number(-values / 2, values - 1, false, radix),
            schema::Syntax::Names(table) => Syntax::Names { table: self.name_table(table)?, or_number: false },
            schema::Syntax::NamesOrNumber(table) => Syntax::Names { table: self.name_table(table)?, or_number: true },
            schema::Syntax::List(bits, count) => Syntax::List { bits, count, lenient: false },
            schema::Syntax::PerOperand => Syntax::List { bits: 1, count: field.width() as u8, lenient: true },
            schema::Syntax::Branch => Syntax::Branch,
            schema::Syntax::Parts(notation, name) => {
                let mut parts = Vec::new();
                for part in self.tables.find(&self.set.hardware.parts, name, "list of parts")? {
                    let names = part.names.map(|table| self.name_table(table)).transpose()?;
                    parts.push(Part { name: self.arrays.text(part.name), field: self.field(part.bits)?, names });
                }
                Syntax::Parts { notation, parts: self.arrays.parts.run(&parts) }
            }
            schema::Syntax::Literal(_) => {
                return Err(self.tables.files.error(self.name, "only an operand can be a literal"));
            }
        })
    }

    fn name_table(&self, name: &str) -> Result<NameTable, Error> {
        let index = self.tables.name_tables.get_index_of(name);
        index.map(|index| NameTable(index as u8)).ok_or_else(|| self.tables.unknown(name, "table of names"))
    }
}
