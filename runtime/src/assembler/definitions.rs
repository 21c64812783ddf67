//! Gives symbols their values: labels and assignments.

use gcnkit_formats::elf::abi;

use super::{Assembler, Definition, Place, Result, ScopeId, SectionId, SectionKind, Specifier, SymbolId};
use crate::instruction::{Deferred, Value, clrx};
use crate::syntax::{Dialect, Operands, SyntaxError, shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assignment {
    /// `=`, `.set` and `.equ`: may be repeated.
    Variable,
    /// `.equiv`: the only definition.
    Once,
    /// `.eqv`: the only definition, evaluated at each use.
    Formula,
}

impl Assembler<'_> {
    pub fn set_constant(&mut self, id: SymbolId, number: i64) {
        let id = self.vacated(id);
        self.symbols[id].definition = Definition::Constant(number);
    }

    /// Defines the symbol as the current position, once and for all.
    pub fn define_label(&mut self, id: SymbolId) -> Result {
        let place = self.position();
        let definition = match self.sections[place.section].kind {
            SectionKind::Settings => return Err(SyntaxError::statement("a label cannot be defined among settings")),
            _ if place.section == SectionId::ABSOLUTE => Definition::Constant(place.offset as i64),
            _ => Definition::Place(place),
        };
        self.define(id, definition, true).map(drop)
    }

    /// Defines the symbol unless it is fixed, and returns the symbol that has its name now.
    #[inline(always)]
    pub fn define(&mut self, id: SymbolId, definition: Definition, fixed: bool) -> Result<SymbolId> {
        if self.symbols[id].fixed {
            return Err(self.already_defined(id));
        }
        let id = self.vacated(id);
        // LLVM 22 lists a symbol where it was last assigned, and LLVM 14 where it was first.
        if self.symbols[id].is_defined() && !(self.symbols[id].listed && self.follows_llvm_14()) {
            self.symbols.rank_last(id);
        }
        let symbol = &mut self.symbols[id];
        (symbol.definition, symbol.fixed, symbol.listed, symbol.base) = (definition, fixed, true, None);
        Ok(id)
    }

    pub(super) fn expect_undefined(&self, id: SymbolId) -> Result {
        if self.symbols[id].is_defined() { Err(self.already_defined(id)) } else { Ok(()) }
    }

    #[cold]
    fn already_defined(&self, id: SymbolId) -> SyntaxError {
        SyntaxError::statement(format!("{} is already defined", shown(self.symbols.name(id))))
    }

    /// The symbol to give a new value to. An expression that waits keeps the value that it saw, or the first to come.
    #[inline]
    pub(super) fn vacated(&mut self, id: SymbolId) -> SymbolId {
        let symbol = &self.symbols[id];
        if symbol.captured && symbol.is_defined() { self.symbols.supersede(id) } else { id }
    }

    /// Defines the symbol as a value, which need not be known yet.
    #[inline(always)]
    pub fn define_value(&mut self, id: SymbolId, value: Value, fixed: bool) -> Result<SymbolId> {
        match value {
            Value::Known(number) => self.define(id, Definition::Constant(number), fixed),
            Value::Later(value) => self.define_expression(id, value, fixed),
        }
    }

    #[inline(never)]
    fn define_expression(&mut self, id: SymbolId, value: Deferred, fixed: bool) -> Result<SymbolId> {
        let id = self.define(id, Definition::Expression { value, awaited: None }, fixed)?;
        self.symbols[id].location = self.location();
        // Evaluating it now keeps chains short. Its errors are reported at the end.
        let _ = self.resolve_symbol(id);
        // CLRX reports them even for a definition that is replaced, so that has to be kept.
        let symbol = &mut self.symbols[id];
        symbol.captured |= self.dialect == Dialect::Clrx && matches!(symbol.definition, Definition::Expression { .. });
        Ok(id)
    }

    pub(super) fn label(&mut self, name: &[u8], is_number: bool) -> Result {
        self.start_output();
        if is_number {
            let label = self.next_numeric_label(name)?;
            return self.define_label(label);
        }
        if name == b"." {
            return Err(SyntaxError::statement("'.' cannot be a label"));
        }
        let id = self.symbol_to_define(name)?;
        let id = if self.symbols[id].fixed { id } else { self.vacated(id) };
        self.define_label(id)?;
        self.with_container(|container, asm| container.label(asm, id));
        Ok(())
    }

    /// Handles all that follows the name and its `=` or comma.
    #[inline(never)]
    pub(super) fn assign(&mut self, name: &[u8], operands: &mut Operands, assignment: Assignment) -> Result {
        if name == b"." {
            self.start_output();
            return self.move_to(operands);
        }
        let fixed = assignment != Assignment::Variable;
        if self.dialect == Dialect::Clrx && operands.eat(b'%') {
            let definition = self.operand_definition(operands)?;
            self.has_register_symbols = true;
            let id = self.find_assigned_symbol(name, fixed)?;
            return self.define(id, definition, fixed).map(drop);
        }
        if assignment == Assignment::Formula {
            let id = self.find_assigned_symbol(name, fixed)?;
            return self.define_formula(id, operands);
        }
        // In a nested scope, the value may name an outer symbol that this definition is about to hide.
        let is_nested = self.scopes.current != ScopeId::GLOBAL;
        let early_id = if is_nested { None } else { Some(self.find_assigned_symbol(name, fixed)?) };
        let value = self.value(operands)?;
        operands.end()?;
        let id = early_id.map_or_else(|| self.find_assigned_symbol(name, fixed), Ok)?;
        self.define_value(id, value, fixed).map(drop)
    }

    #[inline(always)]
    fn find_assigned_symbol(&mut self, name: &[u8], must_be_undefined: bool) -> Result<SymbolId> {
        let id = self.symbol_to_define(name)?;
        if must_be_undefined {
            self.expect_undefined(id)?;
        }
        Ok(id)
    }

    #[inline(never)]
    fn operand_definition(&mut self, operands: &mut Operands) -> Result<Definition> {
        let target = self.target;
        let (rest, span) = clrx::parse_register(&target, self.clrx.quirks(self.options.drop_in), operands.rest, self)?;
        *operands = Operands::new(rest);
        operands.end().map(|()| Definition::Operand(span))
    }

    /// Uses that came before the definition get the value that the formula has here.
    #[inline(never)]
    fn define_formula(&mut self, id: SymbolId, operands: &mut Operands) -> Result {
        let formula = Definition::Formula(operands.rest.into(), self.scopes.current);
        let value = self.value(operands)?;
        operands.end()?;
        let id = if self.symbols[id].captured { self.define_value(id, value, false)? } else { id };
        self.define(id, formula, true).map(drop)
    }

    /// In LLVM's dialect a section's name is a symbol for its start, unless the source defines that name itself.
    pub(super) fn name_sections(&mut self) {
        for section in self.sections.ids().filter(|_| self.dialect == Dialect::Llvm) {
            if let Some(id) = self.symbols.find(&self.sections[section].name)
                && !self.symbols[id].is_defined()
                && self.symbols[id].binding.is_none()
            {
                let symbol = &mut self.symbols[id];
                symbol.definition = Definition::Place(Place { section, offset: 0 });
                symbol.kind = abi::STT_SECTION;
            }
        }
    }

    /// Evaluates each symbol that still stands for an expression, and reports those that have no value.
    pub(super) fn resolve_symbols(&mut self, replaced: bool) {
        for id in self.symbols.ids() {
            let symbol = &self.symbols[id];
            if symbol.anonymous != replaced || !matches!(symbol.definition, Definition::Expression { .. }) {
                continue;
            }
            let location = symbol.location;
            match self.resolve_symbol(id).and_then(|resolved| self.check_defined(&resolved).map(|()| resolved)) {
                Err(why) => self.error(location, self.explain(why)),
                Ok(value) if self.dialect == Dialect::Clrx && value.number().is_none() && value.symbol().is_none() => {
                    self.error(location, "a symbol must be a number, or one address plus a number");
                }
                Ok(_) => {}
            }
        }
    }

    pub fn resolve_symbol(&mut self, id: SymbolId) -> Result<super::Resolved, super::Unresolved> {
        let (captured, listed) = (self.symbols[id].captured, self.symbols[id].listed);
        let value = self.symbol_value(id, Specifier::None);
        (self.symbols[id].captured, self.symbols[id].listed) = (captured, listed);
        self.resolve(value)
    }

    /// Only LLVM's dialect leaves symbols for the linker to find, and only those that reach the symbol table.
    pub(super) fn check_defined(&self, resolved: &super::Resolved) -> Result<(), super::Unresolved> {
        let is_missing =
            |&id: &SymbolId| !self.symbols[id].is_defined() && (self.dialect == Dialect::Clrx || self.is_temporary(id));
        resolved
            .terms()
            .map(|term| term.symbol)
            .find(is_missing)
            .map_or(Ok(()), |id| Err(super::Unresolved::Undefined(id)))
    }

    pub(super) fn is_temporary(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        symbol.anonymous || (self.symbols.name(id).starts_with(b".L") && symbol.is_local())
    }
}
