//! Conditions on several operands together.

use gcnkit_isa::instructions::{Banks, Field, Form, Group, Issue, Layout, OperandSpec, Role, Rule, classes};

use super::{Instruction, Misfit, OperandValue, Register, constant};

/// The distinct scalar values that an instruction reads.
#[derive(Default)]
pub struct ScalarReads {
    /// Each is a register's code and size, or stands for the literal.
    values: [u16; 8],
    count: u8,
    m0: bool,
    lds: bool,
}

impl ScalarReads {
    const LITERAL: u16 = 0xff00;
    const TAKEN: u16 = 0x8000;

    #[inline(always)]
    fn add(&mut self, value: u16) {
        // An empty place is zero, which is no value.
        let value = value | Self::TAKEN;
        if self.count == 0 || !self.values.contains(&value) {
            self.values[usize::from(self.count) % self.values.len()] = value;
            self.count += 1;
        }
    }

    #[inline(always)]
    pub fn register(&mut self, spec: &OperandSpec, register: Register, class: u16) {
        match class {
            _ if class & spec.counted == 0 => {}
            classes::LDS => self.lds = true,
            classes::M0 => self.m0 = true,
            _ => self.add(register.code | u16::from(register.count) << 8),
        }
    }

    /// A literal that is read at two sizes counts twice.
    #[inline]
    pub fn literal(&mut self, spec: &OperandSpec) {
        if spec.counted & classes::LITERAL != 0 {
            self.add(Self::LITERAL | u16::from(constant::is_wide(spec.number)));
        }
    }
}

#[inline(always)]
pub fn check(instruction: &Instruction, layout: &Layout, scalars: &ScalarReads) -> Result<(), Misfit> {
    if layout.issue != Issue::Single && instruction.partner.is_none() {
        return Err(Misfit::Unpaired);
    }
    if layout.constant_bus != 0 && (scalars.count != 0 || scalars.m0 || scalars.lds) {
        constant_bus(instruction, scalars, layout.constant_bus)?;
    }
    if layout.rules.1 == 0 { Ok(()) } else { listed_rules(instruction, layout) }
}

fn listed_rules(instruction: &Instruction, layout: &Layout) -> Result<(), Misfit> {
    // Both halves of a pair state the rule about banks.
    let second_half = instruction.partner.map_or(&[][..], |partner| partner.layout().rules());
    let second_half = second_half.iter().filter(|rule| !matches!(rule, Rule::DualIssue(_)));
    layout.rules().iter().chain(second_half).try_for_each(|rule| match rule {
        Rule::Allowed { lookup, message } if lookup.get(&instruction.words) == 0 => Err(Misfit::Rule(*message)),
        Rule::EitherAllowed { lookups, message }
            if lookups.iter().all(|lookup| lookup.get(&instruction.words) == 0) =>
        {
            Err(Misfit::Rule(*message))
        }
        Rule::Equals { field, value, message } if field.get(&instruction.words) != *value => {
            Err(Misfit::Rule(*message))
        }
        Rule::Allowed { .. } | Rule::EitherAllowed { .. } | Rule::Equals { .. } => Ok(()),
        Rule::DualIssue(banks) => dual_issue(instruction, banks),
        Rule::WholeAccumulator => whole_accumulator(instruction),
        Rule::ScalarSelectors { low, high } => scalar_selectors(instruction, low, high),
    })
}

#[inline(always)]
fn constant_bus(instruction: &Instruction, scalars: &ScalarReads, limit: u8) -> Result<(), Misfit> {
    if scalars.lds && instruction.is_in(Group::REVERSED) {
        return Err(Misfit::ReversedLds);
    }
    let m0 = scalars.m0 && !instruction.is_in(Group::WRITES_LANE) || instruction.is_in(Group::READS_M0);
    let vcc = instruction.is_in(Group::READS_VCC) && !reads_whole_vcc(instruction, scalars);
    if scalars.count + u8::from(m0) + u8::from(vcc) > limit {
        return Err(Misfit::ConstantBus { limit });
    }
    Ok(())
}

fn reads_whole_vcc(instruction: &Instruction, scalars: &ScalarReads) -> bool {
    let vcc = instruction.set.named_register(b"vcc");
    vcc.is_some_and(|vcc| scalars.values.contains(&(vcc.code | 2 << 8 | ScalarReads::TAKEN)))
}

fn register_in(instruction: &Instruction, form: &Form, role: Role) -> Option<Register> {
    match instruction.operand(form.layout().operands().find(|spec| spec.role == role)?).value {
        OperandValue::Register(register) => Some(register),
        _ => None,
    }
}

fn dual_issue(instruction: &Instruction, banks: &Banks) -> Result<(), Misfit> {
    let halves = [instruction.form, instruction.partner.ok_or(Misfit::Unpaired)?];
    let vgprs = |role: Role| {
        halves.map(|form| {
            let accumulates = role == Role::Source2 && form.is_in(Group::READS_DESTINATION);
            register_in(instruction, form, if accumulates { Role::Destination } else { role })
                .filter(|register| register.is_vector())
        })
    };
    if matches!(vgprs(Role::Destination), [Some(x), Some(y)] if x.overlaps(y)) {
        return Err(Misfit::SameDestination);
    }
    if banks.free_moves && halves.iter().all(|form| form.is_in(Group::MOVES)) {
        return Ok(());
    }
    for (index, role) in [Role::Source0, Role::Source1, Role::Source2].into_iter().enumerate() {
        let [Some(x), Some(y)] = vgprs(role) else { continue };
        let used = |register: Register| {
            let codes = register.code..register.code + u16::from(register.count);
            codes.fold(0_u32, |used, code| used | 1 << (code % u16::from(banks.sources[index])))
        };
        if used(x) & used(y) != 0 && !(banks.shared_register && x == y) {
            return Err(Misfit::SameBank(index));
        }
    }
    Ok(())
}

fn whole_accumulator(instruction: &Instruction) -> Result<(), Misfit> {
    /// The hardware reads an accumulator up to this size before it writes any result.
    const READ_AT_ONCE: u8 = 4;
    match [Role::Destination, Role::Source2].map(|role| register_in(instruction, instruction.form, role)) {
        [Some(result), Some(input)] if result.count > READ_AT_ONCE && result != input && result.overlaps(input) => {
            Err(Misfit::PartialOverlap)
        }
        _ => Ok(()),
    }
}

fn scalar_selectors(instruction: &Instruction, low: &Field, high: &Field) -> Result<(), Misfit> {
    let selected = low.get(&instruction.words) | high.get(&instruction.words);
    for (index, role) in [Role::Source0, Role::Source1, Role::Source2].into_iter().enumerate() {
        // Both halves of `null` are zero.
        let is_scalar =
            |register: Register| !register.is_vector() && instruction.set.class(register.code) != classes::NULL;
        let scalar = register_in(instruction, instruction.form, role).is_some_and(is_scalar);
        if scalar && selected >> index & 1 != 0 {
            return Err(Misfit::ScalarSelector);
        }
    }
    Ok(())
}
