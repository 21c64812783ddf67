//! Reads a statement's operands.

use gcnkit_isa::instructions::{
    Form, Issue, Layout, Listing, OperandKind, OperandSpec, Piece, Suffix, Syntax, Words, classes,
};

use super::constant::{self, Reading};
use super::register::{self, Entries};
use super::{LateField, modifier};
use crate::constant::takes_words;
use crate::text::forms::{Grammar, Name};
use crate::text::list::next_if;
use crate::text::reader::{Reader, Result};
use crate::{Assembled, Builder, Expressions, Misfit, Operand, OperandValue, Value};
use gcnkit_isa::Target;
use gcnkit_syntax::SyntaxError;

/// The suffix that asks for two words.
const LONG: &str = "_e64";

/// The choices between behaviours of CLRX.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// `.buggyfplit`: only a number in single precision is inline, and 64-bit operands take that precision.
    pub buggy_floats: bool,
    /// `.oldmodparam`: only the lowest bit of a flag's value counts.
    pub old_flags: bool,
    /// Refuses a floating-point number that a 64-bit operand would read as another value.
    pub requires_exact_doubles: bool,
    /// A signed field that listings show in hexadecimal may be given as its bits.
    pub wraps_signed_fields: bool,
}

/// The fields of a statement that are filled in later.
pub type LateFields = [Option<LateField>; 2];

/// Assembles one statement. `operands` is all that follows the mnemonic, without comments.
pub fn parse(
    target: &Target,
    quirks: Quirks,
    mnemonic: &[u8],
    operands: &[u8],
    expressions: &mut dyn Expressions,
    late: &mut LateFields,
) -> Result<Assembled, SyntaxError> {
    let target = target.for_clrx();
    let name = Name::find(target.instruction_set, mnemonic);
    let is_long = name.suffix != Suffix::NONE && name.suffix.as_str() == LONG;
    let mut parser = Parser { quirks, is_long, late, raised: Words::default() };
    name.assemble(&target, operands, expressions, &mut parser)
}

pub(super) struct Parser<'l> {
    pub quirks: Quirks,
    is_long: bool,
    pub late: &'l mut LateFields,
    /// The bits of `neg`, `abs` and `sext`, which operands and masks add up.
    raised: Words,
}

impl Grammar for Parser<'_> {
    #[inline(always)]
    fn half(&mut self, reader: &mut Reader, builder: &mut Builder, form: &'static Form, skipping: bool) -> Result<()> {
        let layout = builder.layout();
        if layout.issue != Issue::Second {
            *self.late = [None; 2];
        }
        self.raised = Words::default();
        let start = reader.rest;
        self.operands(reader, builder, layout, skipping)?;
        while !reader.at_end_of_half() {
            self.modifier(reader, builder, form)?;
        }
        if self.raised.iter().any(|flags| *flags != 0) {
            builder.raise(&self.raised);
        }
        if self.forces_literal(layout) && !builder.has_literal() {
            return Err(reader.error(start, || format!("{LONG} needs a constant here, which becomes a literal")));
        }
        Ok(())
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn forces_literal(&self, layout: &Layout) -> bool {
        self.is_long && layout.length == 1
    }

    #[inline]
    pub(super) fn raise(&mut self, flag: Piece) {
        self.raised[usize::from(flag.word)] |= flag.mask;
    }

    #[inline(always)]
    fn operands(&mut self, reader: &mut Reader, builder: &mut Builder, layout: &Layout, skipping: bool) -> Result<()> {
        let (mut specs, codes) = (layout.operands(), reader.set.codes());
        let (beginning, forces_literal) = (reader.rest.len(), self.forces_literal(layout));
        while let Some(spec) = specs.next() {
            let before = reader.rest;
            let is_separated = before.len() == beginning || reader.comma();
            if is_separated
                && !(forces_literal || skipping && spec.optional)
                && reader.bare_operand(codes, builder, spec)
            {
                continue;
            }
            let start = reader.rest;
            if spec.optional && leaves_out(reader, spec, layout, is_separated, skipping)? {
                reader.rest = before;
                builder.omit(spec).map_err(|misfit| reader.misfit(start, misfit))?;
            } else if !is_separated || start.is_empty() {
                return Err(reader.error(start, || {
                    format!("expected {}the operand {}", if is_separated { "" } else { "',' and " }, spec.name)
                }));
            } else if spec.listing == Listing::Opens || spec.present.exists() {
                specs = self.linked_operands(reader, builder, spec, layout, specs)?;
            } else {
                self.other_operand(reader, builder, spec, layout)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn other_operand(
        &mut self,
        reader: &mut Reader,
        builder: &mut Builder,
        spec: &'static OperandSpec,
        layout: &Layout,
    ) -> Result<()> {
        let start = reader.rest;
        let operand = self.operand(reader, spec, layout)?;
        builder.operand(spec, operand).map_err(|misfit| reader.misfit(start, misfit))
    }

    /// An operand that may go together with the next ones. Returns those that are left.
    #[inline(never)]
    fn linked_operands<S: Iterator<Item = &'static OperandSpec> + Clone>(
        &mut self,
        reader: &mut Reader,
        builder: &mut Builder,
        spec: &'static OperandSpec,
        layout: &Layout,
        mut specs: S,
    ) -> Result<S> {
        let start = reader.rest;
        if spec.listing == Listing::Opens {
            let mut entries = Entries::default();
            reader.register_entries(builder, spec, &mut specs, |reader, spec| entries.next(reader, spec.sizes))?;
            return Ok(specs);
        }
        let (mut operand, mut times) = (self.operand(reader, spec, layout)?, 1);
        if next_if(&mut specs, |next| next.present == spec.present).is_some() {
            (operand, times) = (self.other_half_of_pair(reader, spec, layout, operand)?, 2);
        }
        (0..times).try_for_each(|_| builder.operand(spec, operand)).map_err(|misfit| reader.misfit(start, misfit))?;
        Ok(specs)
    }

    /// A compressed export names each register twice, and enables it whole if either is named.
    fn other_half_of_pair(
        &mut self,
        reader: &mut Reader,
        spec: &'static OperandSpec,
        layout: &Layout,
        first: Operand,
    ) -> Result<Operand> {
        reader.expect(b',')?;
        let start = reader.rest;
        match self.operand(reader, spec, layout)? {
            second if first.value == OperandValue::Off => Ok(second),
            second if second.value == OperandValue::Off || second == first => Ok(first),
            _ => Err(reader.error(start, || "with compr, the two sources of a pair are the same register")),
        }
    }

    #[inline(always)]
    fn operand(&mut self, reader: &mut Reader, spec: &'static OperandSpec, layout: &Layout) -> Result<Operand> {
        if let OperandKind::Immediate(syntax) = &spec.kind {
            return self.immediate(reader, spec, syntax).map(Operand::from);
        }
        let reading = Reading { quirks: self.quirks, forces_literal: self.forces_literal(layout), only_term: false };
        if takes_words(reader.set, spec)
            && let Some(value) = reader.lone_integer()
        {
            return Ok(constant::integer(reader.set, value, reading.may_inline(spec)).into());
        }
        match registers(reader, spec)? {
            Some(value) => Ok(value.into()),
            None => self.other_source(reader, spec, reading),
        }
    }

    /// A constant, `off`, or a source with modifiers: `sext(-abs(v1))` or `-|v1|`.
    #[inline(never)]
    fn other_source(&mut self, reader: &mut Reader, spec: &OperandSpec, reading: Reading) -> Result<Operand> {
        let start = reader.rest;
        if spec.takes & classes::OFF != 0 && reader.peek_word().eq_ignore_ascii_case(b"off") {
            reader.word();
            return Ok(OperandValue::Off.into());
        }
        let sext = reader.eat_call(b"sext");
        let neg = eat_negation(reader, spec)?;
        let abs = reader.eat_call(b"abs");
        let bars = !abs && reader.eat(b'|');
        let value = match registers(reader, spec)? {
            Some(value) => value,
            None if !takes_words(reader.set, spec) => {
                reader.rest = start;
                return reader.source();
            }
            None => constant::read(reader, spec, Reading { only_term: bars, ..reading })?,
        };
        for (opened, closing) in [(bars, b'|'), (abs, b')'), (sext, b')')] {
            if opened {
                reader.expect(closing)?;
            }
        }
        for (wanted, flag, name) in [(neg, spec.neg, "neg"), (abs || bars, spec.abs, "abs"), (sext, spec.sext, "sext")]
        {
            match (wanted, flag.exists()) {
                (true, true) => self.raise(flag),
                (true, false) => return Err(reader.misfit(start, Misfit::SourceModifier(name))),
                (false, _) => {}
            }
        }
        Ok(value.into())
    }

    #[inline(never)]
    fn immediate(&mut self, reader: &mut Reader, spec: &'static OperandSpec, syntax: &Syntax) -> Result<OperandValue> {
        let start = reader.rest;
        match syntax {
            Syntax::Branch => match reader.value(false)? {
                Value::Later(target) => Ok(OperandValue::Later(target)),
                Value::Known(_) => Err(reader.error(start, || "a branch needs a place in its section, not a number")),
            },
            Syntax::Number { .. } => {
                if register::span(reader, 0)?.is_some() {
                    reader.rest = start;
                    return Err(reader.error(start, || "this operand cannot be a register"));
                }
                reader.eat(b'@');
                let bracketed = reader.eat_call(b"lit");
                if bracketed && spec.field.width() != u32::BITS {
                    return Err(reader.misfit(start, Misfit::NoLiteral));
                }
                let value = self.field(reader, syntax, &spec.field, 0)?;
                if bracketed {
                    reader.expect(b')')?;
                }
                Ok(OperandValue::Immediate(value.unwrap_or(0)))
            }
            _ => Ok(OperandValue::Immediate(self.field(reader, syntax, &spec.field, 0)?.unwrap_or(0))),
        }
    }
}

/// Registers, or a symbol that stands for some or for an inline constant.
#[inline(always)]
fn registers(reader: &mut Reader, spec: &OperandSpec) -> Result<Option<OperandValue>> {
    let set = reader.set;
    Ok(register::span(reader, spec.takes)?.map(|span| match set.class(span.code) {
        classes::INLINE => OperandValue::Constant(crate::constant::inline(set, spec.number, span.code)),
        _ => OperandValue::Register(span.register()),
    }))
}

/// Consumes a minus that is a modifier, and leaves one that is part of a number.
fn eat_negation(reader: &mut Reader, spec: &OperandSpec) -> Result<bool> {
    let start = reader.rest;
    if !reader.eat(b'-') {
        return Ok(false);
    }
    let after = reader.rest;
    let modifies = reader.peek() == Some(b'|') || reader.eat_call(b"abs") || registers(reader, spec)?.is_some();
    reader.rest = if modifies { after } else { start };
    Ok(modifies)
}

/// Whether the text lacks an optional operand. The reader stays where it is.
#[inline(never)]
fn leaves_out(
    reader: &mut Reader,
    spec: &OperandSpec,
    layout: &Layout,
    is_separated: bool,
    skipping: bool,
) -> Result<bool> {
    let start = reader.rest;
    if spec.field.holds == 0 {
        return Ok(skipping);
    }
    if !is_separated || start.is_empty() {
        return Ok(true);
    }
    // A buffer's address is followed by scalar registers, and the other optional operands by modifiers.
    if spec.takes & classes::OFF != 0 && spec.takes & classes::VGPR != 0 {
        let next = register::span(reader, spec.takes)?;
        reader.rest = start;
        return Ok(next.is_some_and(|next| !next.register().is_vector()));
    }
    let is_first = layout.operands().next().is_some_and(|first| first == spec);
    Ok(is_first && modifier::find(layout, reader.peek_word()).is_some())
}
