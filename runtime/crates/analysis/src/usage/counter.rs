//! Adds the register effects of instructions to a [`RegisterUsage`].

use gcnkit_instruction::{
    Group, Instruction, OperandValue, Register, RegisterEffect, RegisterEffects, RegisterFile, VgprBanks,
};
use gcnkit_isa::Target;
use gcnkit_isa::gpus::ClrxDevice;
use gcnkit_isa::instructions::{InstructionSet, Role, codes};

use super::{HighestRegister, RegisterUsage, Uncertainty, UncertaintyKind};
use crate::Location;

#[derive(Clone, Debug)]
pub struct UsageCounter {
    pub effects: RegisterEffects,
    set: &'static InstructionSet,
    /// The codes of the special pairs, where the GPU has them.
    vcc: Option<u16>,
    flat_scratch: Option<u16>,
    xnack_mask: Option<u16>,
    target: Target,
}

impl UsageCounter {
    pub fn new(target: &Target) -> Self {
        let find_code = |name| Register::named(target, name).map(|register| register.code);
        Self {
            effects: RegisterEffects::new(target),
            set: target.instruction_set,
            vcc: find_code("vcc"),
            flat_scratch: find_code("flat_scratch"),
            xnack_mask: find_code("xnack_mask"),
            target: *target,
        }
    }

    /// Adds all that an instruction reads or writes, and shows each effect to `visitor`.
    #[inline(always)]
    pub fn add_instruction(
        &self,
        usage: &mut RegisterUsage,
        (location, instruction): (Location, &Instruction),
        banks: VgprBanks,
        mut visitor: impl FnMut(&RegisterEffect),
    ) {
        self.effects.visit(
            instruction,
            banks,
            #[inline(always)]
            |effect| {
                self.add_register(usage, effect.register, effect.bank, location);
                visitor(&effect);
            },
        );
        let indexing = Uncertainty { location, kind: UncertaintyKind::Indexing };
        if instruction.is_in(Group::INDEXES_SGPRS) {
            usage.sgpr_uncertainty = Some(indexing);
        }
        if instruction.is_in(Group::INDEXES_VGPRS) {
            usage.vgpr_uncertainty = Some(indexing);
        }
    }

    #[inline(always)]
    fn add_register(&self, usage: &mut RegisterUsage, register: Register, bank: u8, location: Location) {
        let (file, first) = register.file(self.set);
        let highest = match file {
            RegisterFile::Vgpr => &mut usage.vgprs,
            RegisterFile::Agpr => &mut usage.agprs,
            RegisterFile::Sgpr => &mut usage.sgprs,
            RegisterFile::TrapTemporary => return,
            RegisterFile::Named => {
                let pair = Some(register.code & !1);
                usage.uses_vcc |= pair == self.vcc;
                usage.uses_flat_scratch |= pair == self.flat_scratch;
                usage.uses_xnack_mask |= pair == self.xnack_mask;
                return;
            }
        };
        let count = u16::from(bank) * codes::VECTOR + first + u16::from(register.count);
        if count > highest.count {
            *highest = HighestRegister { count, location };
        }
    }

    /// Adds an instruction as CLRX counts it: the operands that it takes for written, and the special registers that
    /// any operand names.
    pub fn add_instruction_as_clrx(&self, usage: &mut RegisterUsage, instruction: &Instruction) {
        let is_set = |name| instruction.modifier(name).map(|value| value != 0);
        // Its dialect can name a destination that the modifiers leave unused.
        let writes_nothing = is_set("lds") == Some(true)
            || instruction.is_in(Group::MAY_RETURN_IN_DESTINATION) && is_set("glc").or(is_set("sc0")) == Some(false);
        let status_operand = instruction.operands().next().filter(|_| is_set("tfe") == Some(true)).map(|it| it.0);
        self.effects.visit(instruction, VgprBanks::default(), |effect| {
            let Some(spec) = effect.operand else { return };
            let OperandValue::Register(register) = instruction.operand(spec).value else { return };
            let is_written = effect.kind.is_write() && spec.role != Role::Source0 || status_operand == Some(spec);
            if is_written && !writes_nothing || register.file(self.set).0 == RegisterFile::Named {
                self.add_register(usage, register, 0, Location::default());
            }
            if is_written && self.is_sgpr_for_clrx(register) {
                usage.sgprs.count = usage.sgprs.count.max(self.set.sgprs.count);
            }
        });
    }

    /// Where CLRX allows more SGPRs than there are, it takes the special ones in that range for the highest.
    fn is_sgpr_for_clrx(&self, register: Register) -> bool {
        let has_code = |device: &ClrxDevice| u32::from(register.code) < device.architecture().limits.sgprs;
        [self.flat_scratch, self.xnack_mask].contains(&Some(register.code & !1))
            && ClrxDevice::of(self.target.gpu).is_some_and(has_code)
    }

    /// The highest code of a special pair that CLRX counts.
    pub fn get_last_special_code(&self) -> u16 {
        self.flat_scratch.max(self.xnack_mask).map_or(0, |code| code + 1)
    }
}
