//! The transfer function of one instruction on the abstract state. `arithmetic` has the additions.

use gcnkit_instruction::{
    Group, Instruction, Number, OperandValue, Register, RegisterEffect, RegisterEffects, VgprBanks,
};
use gcnkit_isa::instructions::{Form, OperandSpec, Role};

use super::observations::{DataUse, DataUseKind, Observations};
use super::state::{Address, Constant, Origin, Slot, State, TableEntry, Value};
use crate::control_flow::WORD_SIZE;
use crate::{Flow, Location, Program, Relocation};

/// One instruction of a block, about to change a state.
pub struct Interpreter<'a> {
    pub program: &'a Program<'a>,
    pub effects: &'a RegisterEffects,
    /// The code selects VGPR banks, so that one slot stands for a register of each bank.
    pub has_banks: bool,
    pub state: &'a mut State,
    /// `None` until the states are final.
    pub observations: Option<&'a mut Observations>,
    pub instruction: &'a Instruction,
    pub site: Location,
    pub block: usize,
}

impl Interpreter<'_> {
    pub fn execute(&mut self) {
        let instruction = self.instruction;
        let carries = instruction.is_in(Group::WRITES_SCC).then(|| self.state.get(Slot::CARRY.to_range()));
        if carries.is_some() {
            self.state.clear(Slot::CARRY.to_range());
        }
        for form in instruction.forms() {
            let is_in = |group| form.is_in(group);
            let (has_input, has_output) = self.find_followed_operands(form);
            if is_in(Group::ADDS_TO_PC) {
                self.execute_relative_jump(form);
            } else if is_in(Group::GETS_PC) || is_in(Group::CALLS) || is_in(Group::JUMPS) || is_in(Group::MAY_JUMP) {
                self.execute_control_flow(form);
            } else if is_in(Group::ADDS_WITH_CARRY) || is_in(Group::SUBTRACTS_WITH_BORROW) {
                self.execute_high_addition(form, carries.as_deref().unwrap_or_default());
            } else if !has_input && !has_output {
                continue;
            } else if !has_input || is_in(Group::COMPARES) || is_in(Group::PREFETCHES) {
                self.clear_results(form);
            } else if is_in(Group::ADDS) || is_in(Group::ADDS_PAIR) || is_in(Group::SUBTRACTS) {
                self.execute_addition(form);
            } else if is_in(Group::TAKES_MAGNITUDE) {
                self.execute_magnitude(form);
            } else if is_in(Group::COPIES) {
                self.execute_copy(form);
            } else if is_in(Group::READS_LANE) || is_in(Group::WRITES_LANE) {
                self.execute_lane_copy(form);
            } else if is_in(Group::SMEM) || is_in(Group::VMEM) || is_in(Group::LDS) {
                self.execute_memory_access(form);
            } else {
                self.execute_other(form);
            }
        }
    }

    pub fn observe(&mut self, note: impl FnOnce(&mut Observations)) {
        self.observations.as_deref_mut().map(note);
    }

    pub fn mark_unresolved(&mut self) {
        let site = self.site;
        self.observe(|observations| observations.unresolved.push(site));
    }

    pub fn is_in_code_section(&self, location: Location) -> bool {
        self.program.image.get_section(location).is_code
    }

    fn list_effects(&self, form: &Form) -> Vec<RegisterEffect> {
        let mut effects = Vec::new();
        self.effects.visit_operands(self.instruction, form, VgprBanks::default(), |effect| effects.push(effect));
        effects
    }

    /// Whether it reads a followed register or a literal that may become part of an address, and whether it writes a
    /// followed register.
    fn find_followed_operands(&self, form: &Form) -> (bool, bool) {
        let may_load_constant = form.is_in(Group::ADDS) || form.is_in(Group::COPIES);
        let (mut has_input, mut has_output) = (may_load_constant && self.instruction.literal().is_some(), false);
        self.effects.visit_operands(
            self.instruction,
            form,
            VgprBanks::default(),
            #[inline(always)]
            |effect| {
                if self.state.has_any(Slot::create_range(effect.register.code, effect.register.count)) {
                    has_input |= effect.kind.is_read();
                    has_output |= effect.kind.is_write();
                }
            },
        );
        (has_input, has_output)
    }

    pub fn clear_results(&mut self, form: &Form) {
        self.effects.visit_operands(
            self.instruction,
            form,
            VgprBanks::default(),
            |RegisterEffect { register, kind, .. }| {
                if kind.is_write() {
                    self.state.clear(Slot::create_range(register.code, register.count));
                }
            },
        );
    }

    pub fn find_destination(&self, form: &Form) -> Option<Register> {
        let spec = form.layout().operands().find(|spec| spec.role == Role::Destination)?;
        if let OperandValue::Register(register) = self.instruction.operand(spec).value { Some(register) } else { None }
    }

    /// Replaces the results of the form: each register of the destination gets one list, and the rest are unknown.
    pub fn write_results(&mut self, form: &Form, results: impl IntoIterator<Item = Vec<Value>>) {
        self.clear_results(form);
        let Some(destination) = self.find_destination(form) else { return };
        for (code, values) in (destination.code..).zip(results).take(destination.count.into()) {
            self.write_slot(Slot::from_code(code), values);
        }
    }

    pub fn write_slot(&mut self, slot: Slot, mut values: Vec<Value>) {
        let Program { image, control_flow, .. } = self.program;
        let is_code = |location: Location| image.get_section(location).is_code;
        if slot.is_vector() {
            self.prepare_vector_values(slot, &mut values);
        }
        // Most kernels only index their data, so following that through the VGPRs would be wasted.
        let may_jump = control_flow.calls.get_procedure(self.block).is_none_or(|it| it.has_computed_flow);
        // A constant matters only while there is an address in code to add it to.
        let has_code_address =
            || self.state.iter().any(|pair| matches!(pair.1, Value::Address(it) if is_code(it.target)));
        for value in &mut values {
            let is_followed = match *value {
                Value::Constant(_) => {
                    !slot.is_vector() && (control_flow.blocks[self.block].may_read_pc || has_code_address())
                }
                Value::Address(Address { target: base, .. }) | Value::Indexed { base, .. } if is_code(base) => true,
                _ => may_jump || !slot.is_vector(),
            };
            *value = if is_followed { *value } else { Value::Unknown };
        }
        self.state.set(slot, values, is_code);
    }

    fn prepare_vector_values(&mut self, slot: Slot, values: &mut Vec<Value>) {
        // VGPRs are not followed exactly: not through calls, nor under EXEC.
        if values.iter().any(Value::is_program_counter) {
            self.mark_unresolved();
        }
        if self.state.is_full() {
            values.drain(..).for_each(|value| self.observe_escape(value));
        } else if self.has_banks && self.state.has_any(slot.to_range()) {
            values.extend(self.state.get(slot.to_range()));
        }
    }

    /// The values of one register of an operand.
    pub fn read_operand(&self, spec: &OperandSpec, index: u8) -> Vec<Value> {
        match self.instruction.operand(spec).value {
            OperandValue::Register(register) if index < register.count => {
                self.state.get(Slot::create_range(register.code + u16::from(index), 1))
            }
            OperandValue::Constant(constant) if index == 0 => vec![self.read_constant(spec, constant.number)],
            _ => vec![Value::Unknown],
        }
    }

    pub fn read_source(&self, form: &Form, role: Role) -> Vec<Value> {
        let spec = form.layout().operands().find(|spec| spec.role == role);
        spec.map_or(vec![Value::Unknown], |spec| self.read_operand(spec, 0))
    }

    fn read_constant(&self, spec: &OperandSpec, number: Number) -> Value {
        let constant = |value, literal| Value::Constant(Constant { value, literal, bias: 0, is_magnitude: false });
        let Some(literal) = self.instruction.literal_of(spec) else {
            return if let Number::Integer(value) = number { constant(value as i32, None) } else { Value::Unknown };
        };
        let field = self.site.add_offset(literal.offset as i64);
        let size = (self.instruction.size() - literal.offset) as u8;
        match self.program.image.relocations.get(&field) {
            Some(&Relocation::Absolute(target)) => Value::Address(Address { target, origin: Origin::Label }),
            _ if literal.wide && i32::try_from(literal.value as i64).is_err() => Value::Unknown,
            _ => constant(literal.value as i32, Some((field, size))),
        }
    }

    pub fn get_next_address(&self, origin: Origin) -> Value {
        Value::Address(Address { target: self.site.add_offset(self.instruction.size() as i64), origin })
    }

    pub fn observe_jump(&mut self, values: Vec<Value>) {
        let site = self.site;
        self.observe(|observations| _ = observations.jump_values.insert(site, values));
    }

    fn execute_control_flow(&mut self, form: &Form) {
        let block = &self.program.control_flow.blocks[self.block];
        if block.is_indirect() && block.terminator == self.site {
            // A fork has its mask first.
            let target = form.layout().operands().rfind(|spec| matches!(spec.role, Role::Source0 | Role::Source1));
            self.observe_jump(target.map_or(vec![Value::Unknown], |spec| self.read_operand(spec, 0)));
            if self.state.iter().any(|pair| pair.1.is_program_counter()) {
                self.observe(|observations| _ = observations.jumps_with_pc.insert(block.terminator));
            }
        }
        let is_call = form.is_in(Group::CALLS) && block.flow == Flow::Call;
        if is_call {
            // Values in VGPRs are not followed into the callee.
            let passed: Vec<_> = self.state.iter().filter(|pair| pair.0.is_vector()).map(|pair| pair.1).collect();
            passed.into_iter().for_each(|value| self.observe_escape(value));
        }
        let next = self.get_next_address(if is_call { Origin::Call } else { Origin::ProgramCounter });
        self.write_results(form, (form.is_in(Group::GETS_PC) || form.is_in(Group::CALLS)).then(|| vec![next]));
    }

    fn execute_copy(&mut self, form: &Form) {
        let is_input = |spec: &&OperandSpec| match spec.role {
            Role::Destination => form.is_in(Group::READS_DESTINATION),
            role => matches!(role, Role::Source0 | Role::Source1),
        };
        let read =
            |index| form.layout().operands().filter(is_input).flat_map(|it| self.read_operand(it, index)).collect();
        let count = self.find_destination(form).map_or(0, |destination| destination.count);
        let results: Vec<Vec<Value>> = (0..count).map(read).collect();
        self.write_results(form, results);
    }

    /// Compilers spill SGPRs to single lanes.
    fn execute_lane_copy(&mut self, form: &Form) {
        let operands: Vec<_> = self.instruction.operands().map(|(_, operand)| operand.value).collect();
        let lane = operands.last().and_then(|value| match value {
            OperandValue::Constant(constant) => match constant.number {
                Number::Integer(lane) => Some(lane as u32),
                Number::Float(_) => None,
            },
            _ => None,
        });
        match (&operands[..], lane) {
            ([OperandValue::Register(vgpr), ..], Some(lane)) if form.is_in(Group::WRITES_LANE) => {
                self.write_slot(Slot::from_lane(*vgpr, lane), self.read_source(form, Role::Source0));
            }
            ([_, OperandValue::Register(vgpr), ..], Some(lane)) => {
                let slot = Slot::from_lane(*vgpr, lane);
                let slot = if self.state.has_any(slot.to_range()) { slot } else { Slot::from_code(vgpr.code) };
                self.write_results(form, [self.state.get(slot.to_range())]);
            }
            _ => self.execute_copy(form),
        }
    }

    fn observe_escape(&mut self, value: Value) {
        match value {
            Value::Address(address) if address.origin != Origin::Call => {
                self.observe_data_use(address, 0, DataUseKind::Escape)
            }
            _ => {}
        }
    }

    fn observe_data_use(&mut self, address: Address, offset: i64, kind: DataUseKind) {
        if self.is_in_code_section(address.target) {
            let data_use = DataUse { site: self.site, address, offset, kind };
            self.observe(|observations| observations.data_uses.push(data_use));
        }
    }

    fn execute_memory_access(&mut self, form: &Form) {
        let unit = if form.is_in(Group::SMEM) { self.program.image.target.gpu.scalar_offset.unit } else { 1 };
        let offset = self.instruction.memory_offset() * i64::from(unit);
        let mut inputs = self.list_effects(form);
        inputs.retain(|effect| effect.kind.is_read() && effect.register.count > 0);
        let kind = if inputs.len() > 1 { DataUseKind::Indexed } else { DataUseKind::Exact };
        for RegisterEffect { register, operand, .. } in &inputs {
            let is_data = operand.is_some_and(|spec| spec.name.as_str().starts_with("data"));
            for value in self.state.get(Slot::create_range(register.code, register.count)) {
                match value {
                    _ if is_data => self.observe_escape(value),
                    Value::Address(address) => self.observe_data_use(address, offset, kind),
                    Value::Indexed { base, .. } => {
                        let address = Address { target: base, origin: Origin::Label };
                        self.observe_data_use(address, offset, DataUseKind::Indexed);
                    }
                    Value::AnyReturnAddress | Value::WidenedCode => self.mark_unresolved(),
                    _ => {}
                }
            }
        }
        let Some(base) = inputs.first().filter(|_| form.is_in(Group::LOADS_SCALAR_WORDS)) else {
            return self.clear_results(form);
        };
        let pointers = self.state.get(Slot::create_range(base.register.code, 1));
        if let Some(index) = inputs.get(1) {
            self.check_dropped_offsets(&pointers, &self.state.get(Slot::create_range(index.register.code, 1)), false);
        }
        let load = |index: u8| {
            let offset = offset + i64::from(index) * i64::from(WORD_SIZE);
            pointers.iter().map(|&pointer| self.load_word(pointer, offset, inputs.len() > 1)).collect()
        };
        let results: Vec<Vec<Value>> = (0..self.find_destination(form).map_or(0, |it| it.count)).map(load).collect();
        self.write_results(form, results);
    }

    fn load_word(&self, pointer: Value, offset: i64, has_index: bool) -> Value {
        let (base, is_indexed, site) = match pointer {
            Value::Address(address) => (address.target, has_index, None),
            Value::Indexed { base, site } => (base, true, site.filter(|_| offset == 0 && !has_index)),
            _ => return Value::Unknown,
        };
        let image = &self.program.image;
        let table = image.displace(base, offset);
        match image.relocations.get(&table) {
            Some(&Relocation::Absolute(target)) if !is_indexed && !image.get_section(table).is_writable => {
                Value::Address(Address { target, origin: Origin::Label })
            }
            _ => Value::Entry(TableEntry { table, is_indexed, pointer_site: site }),
        }
    }

    /// The result of an operation that is not modelled. `site` is that of a scalar addition.
    pub fn derive(&mut self, value: Value, site: Option<Location>) -> Value {
        match value {
            Value::Unknown | Value::Constant(_) | Value::Carry(_) => Value::Unknown,
            Value::Address(address) => {
                self.observe_data_use(address, 0, DataUseKind::Indexed);
                Value::Indexed { base: address.target, site }
            }
            Value::Indexed { base, .. } => Value::Indexed { base, site },
            Value::AnyReturnAddress | Value::WidenedCode => {
                self.mark_unresolved();
                Value::Derived
            }
            Value::Entry(_) | Value::TableTarget(_) | Value::Derived | Value::WidenedData => Value::Derived,
        }
    }

    pub fn execute_other(&mut self, form: &Form) {
        let mut inputs = Vec::new();
        for RegisterEffect { register, .. } in self.list_effects(form).into_iter().filter(|it| it.kind.is_read()) {
            inputs.extend(self.state.get(Slot::create_range(register.code, register.count)));
        }
        let results: Vec<_> = inputs.into_iter().map(|value| self.derive(value, None)).collect();
        self.write_results(form, [results]);
    }
}
