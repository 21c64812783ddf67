//! The transfer functions of the scalar additions and subtractions that compute addresses.

use gcnkit_instruction::Group;
use gcnkit_isa::instructions::{Form, Role};

use super::interpreter::Interpreter;
use super::observations::{Displacement, TableUse};
use super::state::{Address, Constant, Origin, Slot, Value};
use crate::Relocation;

impl Interpreter<'_> {
    pub fn execute_addition(&mut self, form: &Form) {
        let (left, right) = (self.read_source(form, Role::Source0), self.read_source(form, Role::Source1));
        let sums = self.add_all(&left, &right, form.is_in(Group::SUBTRACTS));
        let is_address = sums.iter().any(|sum| matches!(sum, Value::Address(_) | Value::TableTarget(_)));
        self.write_results(form, [sums]);
        if is_address && form.is_in(Group::WRITES_SCC) {
            self.write_slot(Slot::CARRY, vec![Value::Carry(self.site)]);
        }
    }

    pub fn execute_relative_jump(&mut self, form: &Form) {
        let distances = self.read_source(form, Role::Source0);
        let targets = self.add_all(&[self.get_next_address(Origin::ProgramCounter)], &distances, false);
        self.observe_jump(targets);
    }

    /// The high half matters only for its own operands, which belong to the distance of the low half.
    pub fn execute_high_addition(&mut self, form: &Form, carries: &[Value]) {
        let operands = [Role::Source0, Role::Source1].map(|role| self.read_source(form, role)).concat();
        for carry in carries {
            if let &Value::Carry(site) = carry {
                self.observe(|observations| observations.high_operands.entry(site).or_default().extend(&operands));
            }
        }
        self.execute_other(form);
    }

    /// Long jumps take the absolute value of a negative distance, and subtract it.
    pub fn execute_magnitude(&mut self, form: &Form) {
        let mut results = self.read_source(form, Role::Source0);
        for value in &mut results {
            *value = match *value {
                Value::Constant(constant) => Value::Constant(Constant { is_magnitude: true, ..constant }),
                other => self.derive(other, None),
            };
        }
        self.write_results(form, [results]);
    }

    fn add_all(&mut self, left: &[Value], right: &[Value], subtracts: bool) -> Vec<Value> {
        let mut sums = Vec::new();
        for &first in left {
            for &second in right {
                let swapped = || (!subtracts).then_some((second, first));
                let mut orders = std::iter::once((first, second)).chain(swapped());
                match orders.find_map(|(base, addend)| self.add(base, addend, subtracts)) {
                    Some(sum) => sums.push(sum),
                    None => {
                        let derived = [first, second].map(|value| self.derive(value, Some(self.site)));
                        sums.extend(derived.into_iter().filter(|&value| value != Value::Unknown));
                        sums.extend((derived == [Value::Unknown; 2]).then_some(Value::Unknown));
                    }
                }
            }
        }
        // A literal that is a distance on one path and a plain number on another cannot follow an edit.
        let is_code_address = |value: &Value| matches!(value, Value::Address(it) if self.is_in_code_section(it.target));
        if sums.iter().any(is_code_address) && sums.contains(&Value::Unknown) {
            self.mark_unresolved();
        }
        sums
    }

    fn add(&mut self, base: Value, addend: Value, subtracts: bool) -> Option<Value> {
        match (base, addend) {
            (Value::Address(address), Value::Constant(constant)) => Some(self.displace(address, constant, subtracts)),
            (Value::Indexed { .. }, Value::Constant(_)) => {
                self.check_dropped_offsets(&[base], &[addend], subtracts);
                None
            }
            _ if subtracts => None,
            // A constant takes one bias, so that a counter in a loop is not followed.
            (
                Value::Constant(literal @ Constant { literal: Some(_), bias: 0, is_magnitude: false, .. }),
                Value::Constant(inline),
            ) if inline.literal.is_none() && !inline.is_magnitude => {
                let value = literal.value.wrapping_add(inline.value);
                Some(Value::Constant(Constant { value, bias: inline.value, ..literal }))
            }
            (Value::Address(anchor), Value::Entry(entry)) => {
                Some(self.add_entry(TableUse { entry, anchor: Some(anchor) }))
            }
            (Value::Indexed { site: site @ Some(_), .. }, Value::Entry(entry)) if entry.pointer_site == site => {
                Some(self.add_entry(TableUse { entry, anchor: None }))
            }
            _ => None,
        }
    }

    /// A constant that gets no label may step through data, but not across code.
    pub fn check_dropped_offsets(&mut self, pointers: &[Value], offsets: &[Value], subtracts: bool) {
        let spans_code = |pointer: &Value, offset: &Value| match (*pointer, *offset) {
            (Value::Address(Address { target: base, .. }) | Value::Indexed { base, .. }, Value::Constant(constant)) => {
                let offset = i64::from(constant.value);
                self.program.spans_code(base, base.add_offset(if subtracts { -offset } else { offset }))
            }
            _ => false,
        };
        let has_span = |pointer| offsets.iter().any(|offset| spans_code(pointer, offset));
        if self.observations.is_some() && pointers.iter().any(has_span) {
            self.mark_unresolved();
        }
    }

    fn add_entry(&mut self, table_use: TableUse) -> Value {
        let site = self.site;
        self.observe(|observations| observations.table_uses.entry(site).or_default().push(table_use));
        Value::TableTarget(site)
    }

    fn displace(&mut self, from: Address, constant: Constant, subtracts: bool) -> Value {
        let (image, site) = (&self.program.image, self.site);
        // A pointer that steps through data would take one iteration for each element.
        if from.origin == Origin::Displaced && !self.program.control_flow.is_reachable_code(from.target) {
            self.check_dropped_offsets(&[Value::Address(from)], &[Value::Constant(constant)], subtracts);
            return self.derive(Value::Address(from), None);
        }
        // Subtracting the magnitude of a negative distance adds the distance.
        let is_subtracted = subtracts && !constant.is_magnitude;
        let relocation = constant.literal.and_then(|(field, _)| Some((field, image.relocations.get(&field)?)));
        let to = match relocation {
            None if subtracts || !constant.is_magnitude => {
                let distance = i64::from(constant.value);
                image.displace(from.target, if is_subtracted { -distance } else { distance })
            }
            Some((field, &Relocation::Relative(target))) if !is_subtracted && field.section == from.target.section => {
                target.add_offset(from.target.subtract(field) + i64::from(constant.bias))
            }
            _ => return self.derive(Value::Address(from), None),
        };
        if self.is_in_code_section(from.target) {
            let displacement = Displacement { site, from, to, constant, is_subtracted };
            self.observe(|observations| observations.displacements.push(displacement));
        } else if self.is_in_code_section(to) {
            self.mark_unresolved();
        }
        self.observe(|observations| observations.addresses.push(to));
        let is_first = matches!(from.origin, Origin::ProgramCounter | Origin::Call);
        Value::Address(Address { target: to, origin: if is_first { Origin::Label } else { Origin::Displaced } })
    }
}
