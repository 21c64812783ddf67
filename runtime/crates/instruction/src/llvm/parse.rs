//! Reads a statement's operands and modifiers.

use gcnkit_isa::instructions::{Form, Layout, Listing, Modifier, OperandKind, OperandSpec, Spelling, Syntax};

use crate::text::forms::{Grammar, Name};
use crate::text::reader::{Reader, Result};
use crate::{Assembled, Builder, Expressions, OperandValue, Register, Value};
use gcnkit_isa::Target;
use gcnkit_syntax::SyntaxError;

/// Assembles one statement. `operands` is all that follows the mnemonic, without comments.
pub fn parse(
    target: &Target,
    mnemonic: &[u8],
    operands: &[u8],
    expressions: &mut dyn Expressions,
) -> Result<Assembled, SyntaxError> {
    Name::find(target.instruction_set, mnemonic).assemble(target, operands, expressions, &mut Llvm)
}

struct Llvm;

impl Grammar for Llvm {
    #[inline(always)]
    fn half(&mut self, reader: &mut Reader, builder: &mut Builder, form: &'static Form, skipping: bool) -> Result<()> {
        reader.half(builder, form, skipping)
    }
}

impl Reader<'_, '_> {
    /// The operands and modifiers of one form.
    #[inline(always)]
    fn half(&mut self, builder: &mut Builder, form: &'static Form, skipping: bool) -> Result<()> {
        let (layout, codes) = (builder.layout(), self.set.codes());
        let mut specs = layout.operands();
        // A word after a comma is an operand, even if it is a symbol named like a modifier.
        let mut after_comma = true;
        while let Some(spec) = specs.next() {
            if !(skipping && spec.optional) && self.bare_operand(codes, builder, spec) {
                // Nothing is left to do.
            } else if spec.listing == Listing::Opens {
                specs = self.address_list(builder, spec, specs)?;
            } else if !self.other_operand(builder, spec, layout, after_comma, skipping)? {
                continue;
            }
            after_comma = self.comma();
        }
        while !self.at_end_of_half() {
            if !self.modifier(builder, layout)? {
                return Err(self.no_such_modifier(form));
            }
        }
        Ok(())
    }

    /// Returns the operands that follow the list.
    #[inline(never)]
    fn address_list<S: Iterator<Item = &'static OperandSpec> + Clone>(
        &mut self,
        builder: &mut Builder,
        first: &'static OperandSpec,
        mut specs: S,
    ) -> Result<S> {
        self.register_entries(builder, first, &mut specs, |reader, _| Ok((reader.required_register()?, false)))?;
        Ok(specs)
    }

    /// Returns `false` if the text leaves the operand out.
    #[inline(never)]
    fn other_operand(
        &mut self,
        builder: &mut Builder,
        spec: &OperandSpec,
        layout: &Layout,
        after_comma: bool,
        skipping: bool,
    ) -> Result<bool> {
        let start = self.rest;
        while spec.after_modifiers
            && find_modifier(layout, self.peek_word()).is_some_and(|(_, modifier, _)| modifier.may_lead)
        {
            self.modifier(builder, layout)?;
        }
        if spec.optional && self.leaves_out(spec, layout, skipping) {
            return builder.omit(spec).map(|()| false).map_err(|misfit| self.misfit(start, misfit));
        }
        if self.rest.is_empty() || !after_comma && find_modifier(layout, self.peek_word()).is_some() {
            return Err(self.error(self.rest, || format!("the operand {} is missing", spec.name)));
        }
        let operand = match &spec.kind {
            OperandKind::Immediate(syntax) => self.immediate(spec, syntax)?.into(),
            _ => self.source()?,
        };
        if let (true, [b'[', ..], OperandValue::Register(Register { count: 2.., .. })) =
            (spec.unlisted, start, operand.value)
        {
            return Err(self.error(start, || "this list of addresses does not suit the instruction"));
        }
        builder.operand(spec, operand).map(|()| true).map_err(|misfit| self.misfit(start, misfit))
    }

    fn leaves_out(&self, spec: &OperandSpec, layout: &Layout, skipping: bool) -> bool {
        let implied = spec.field.holds == 0;
        if implied { skipping } else { self.rest.is_empty() || find_modifier(layout, self.peek_word()).is_some() }
    }

    fn immediate(&mut self, spec: &OperandSpec, syntax: &Syntax) -> Result<OperandValue> {
        let start = self.rest;
        if !matches!(syntax, Syntax::Names { .. }) && self.register()?.is_some() {
            self.rest = start;
            return Err(self.error(start, || "this operand cannot be a register"));
        }
        self.rest = start;
        if matches!(syntax, Syntax::Branch) {
            if let Value::Later(target) = self.value(false)? {
                return Ok(OperandValue::Later(target));
            }
            self.rest = start;
        }
        Ok(OperandValue::Immediate(self.field(syntax, &spec.field, 0)?))
    }

    /// Consumes one of the layout's modifiers, if one comes next.
    #[inline(never)]
    fn modifier(&mut self, builder: &mut Builder, layout: &Layout) -> Result<bool> {
        let start = self.rest;
        let word = self.peek_word();
        let Some((index, modifier, keyword)) = find_modifier(layout, word) else {
            // A flag that the instruction lacks is as good as cleared.
            let cleared = word.strip_prefix(b"no").is_some_and(Spelling::is_flag);
            self.skip(if cleared { word } else { &[] });
            return Ok(cleared);
        };
        self.skip(word);
        let (spelling, value) = self.modifier_value(modifier, keyword)?;
        let value = if keyword.len() == word.len() { value } else { 0 };
        builder.modifier(index, modifier, spelling, value).map_err(|misfit| self.misfit(start, misfit))?;
        self.eat(b',');
        Ok(true)
    }

    /// Tries each spelling that has the keyword.
    #[inline]
    fn modifier_value(&mut self, modifier: &Modifier, keyword: &[u8]) -> Result<(&'static Spelling, u32)> {
        let start = self.rest;

        for spelling in modifier.spellings().iter().filter(|spelling| spelling.keyword.is(keyword)) {
            self.rest = start;
            if !matches!(spelling.syntax, Syntax::Flag(_)) {
                self.expect(b':')?;
            }
            if let Ok(value) = self.field(&spelling.syntax, &modifier.field, modifier.default) {
                self.forgive();
                return Ok((spelling, value));
            }
        }
        Err(self.error(start, || "expected a value"))
    }
}

/// The modifier that a word sets, or clears as `noglc` does, with its number and its keyword.
#[inline]
fn find_modifier<'w>(layout: &Layout, word: &'w [u8]) -> Option<(usize, &'static Modifier, &'w [u8])> {
    let find = |keyword: &'w [u8], only_flags: bool| {
        let suits = |spelling: &Spelling| spelling.keyword.is(keyword) && (!only_flags || spelling.sets_flag());
        let found = layout.modifiers().enumerate().find(|(_, modifier)| modifier.spellings().iter().any(suits));
        found.map(|(index, modifier)| (index, modifier, keyword))
    };
    find(word, false).or_else(|| find(word.strip_prefix(b"no")?, true))
}
