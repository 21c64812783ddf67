//! The generated arrays. Equal values and equal runs are stored once.

use std::hash::Hash;

use foldhash::HashMap;

use super::model::*;

pub struct Pool<T> {
    pub items: Vec<T>,
    runs: HashMap<Vec<T>, Span>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), runs: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    pub fn run(&mut self, items: &[T]) -> Span {
        if items.is_empty() {
            return Span::default();
        }
        if let Some(span) = self.runs.get(items) {
            return *span;
        }
        let span = Span(self.items.len() as u32, items.len() as u32);
        self.items.extend_from_slice(items);
        self.runs.insert(items.to_vec(), span);
        span
    }

    pub fn index(&mut self, item: T) -> u16 {
        u16::try_from(self.run(&[item]).0).expect("the tables have outgrown 16-bit indices")
    }
}

#[derive(Default)]
pub struct Arrays {
    pub text: Pool<u8>,
    pub forms: Pool<Form>,
    pub layouts: Pool<Layout>,
    pub operands: Pool<OperandSpec>,
    pub modifiers: Pool<Modifier>,
    pub spellings: Pool<Spelling>,
    pub parts: Pool<Part>,
    pub rules: Pool<Rule>,
    pub names: Pool<Name>,
    pub named_registers: Pool<NamedRegister>,
    pub inline_floats: Pool<InlineFloat>,
    pub opcode_spaces: Pool<OpcodeSpace>,
    pub guess_rows: Pool<GuessRow>,
    pub guesses: Pool<Guess>,
    pub signs: Pool<Signs>,
    pub codes: Pool<Codes>,
    pub group_sets: Pool<u128>,
    pub lookups: Pool<u64>,
    pub candidates: Vec<Candidate>,
    /// Lists of operands and of modifiers.
    pub shorts: Pool<u16>,
    /// Packed spans, and lists of forms.
    pub longs: Pool<u32>,
}

impl Arrays {
    pub fn text(&mut self, text: &str) -> Text {
        let Span(start, length) = self.text.run(text.as_bytes());
        Text(start, length)
    }

    /// Blanks follow it up to [`PADDED_LENGTH`].
    pub fn padded_text(&mut self, text: &str) -> Text {
        Text(self.text(&format!("{text:PADDED_LENGTH$}")).0, text.len() as u32)
    }

    /// A look-up that gives `entry(value)` for each value of the field.
    pub fn lookup(&mut self, by: Field, entry: impl Fn(u32) -> u64) -> Lookup {
        let values: Vec<u64> = (0..1 << by.width()).map(entry).collect();
        Lookup { by, values: self.lookups.run(&values) }
    }
}
