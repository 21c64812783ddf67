//! The registers that an instruction reads and writes: its operands, and the implicit ones of `groups.ron`.

use gcnkit_isa::Target;
use gcnkit_isa::hazards::{Condition, Generation, KINDS, OPERANDS, Test};
use gcnkit_isa::instructions::{Form, Group, OperandKind, OperandSpec, Role};

use super::{Half, Instruction, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// The lanes that EXEC disables keep their value.
    ConditionalWrite,
    /// The old value is an input of the instruction.
    ReadWrite,
}

impl AccessKind {
    #[inline]
    pub fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::ReadWrite)
    }

    #[inline]
    pub fn is_write(self) -> bool {
        self != Self::Read
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegisterEffect {
    pub register: Register,
    /// The bits of a VGPR's number above those in the instruction.
    pub bank: u8,
    pub kind: AccessKind,
    /// `None` for an implicit register.
    pub operand: Option<&'static OperandSpec>,
}

/// The bank of each operand class, in two bits each, as `s_set_vgpr_msb` selects them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VgprBanks(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BankChange {
    Replace(VgprBanks),
    /// Each operand class keeps its bank, or gets one that is at most this.
    Raise(VgprBanks),
    /// The banks come from a register.
    Unknown,
}

impl VgprBanks {
    const MASK: u8 = 3;

    /// The selection that follows a change.
    #[inline]
    pub fn apply(self, change: Option<BankChange>) -> Self {
        match change {
            Some(BankChange::Replace(banks)) => banks,
            Some(BankChange::Raise(banks)) => self.join(banks),
            Some(BankChange::Unknown) | None => self,
        }
    }

    /// The higher bank of each operand class.
    pub fn join(self, other: Self) -> Self {
        let masks = [0, 2, 4, 6].map(|bit| Self::MASK << bit);
        Self(masks.into_iter().map(|mask| (self.0 & mask).max(other.0 & mask)).sum())
    }
}

/// The effect tables of one target.
#[derive(Clone, Debug)]
pub struct RegisterEffects {
    generation: &'static Generation,
    /// For each row of `IMPLICIT_EFFECTS`. `None` where the GPU has no such register.
    implicit: [Option<Register>; IMPLICIT_EFFECTS.len()],
}

/// The register's name, and its size. `None` is that of a lane mask.
const IMPLICIT_EFFECTS: [(Group, AccessKind, &str, Option<u8>); 8] = [
    (Group::READS_EXEC, AccessKind::Read, "exec", None),
    (Group::WRITES_EXEC, AccessKind::Write, "exec", None),
    (Group::READS_VCC, AccessKind::Read, "vcc", None),
    (Group::READS_M0, AccessKind::Read, "m0", Some(1)),
    (Group::WRITES_M0, AccessKind::Write, "m0", Some(1)),
    (Group::READS_SCC, AccessKind::Read, "src_scc", Some(0)),
    (Group::WRITES_SCC, AccessKind::Write, "src_scc", Some(0)),
    (Group::READS_FLAT_SCRATCH, AccessKind::Read, "flat_scratch", Some(2)),
];

impl RegisterEffects {
    pub fn new(target: &Target) -> Self {
        let mask_size = if target.wave32 { 1 } else { 2 };
        let implicit = IMPLICIT_EFFECTS.map(|(_, _, name, count)| {
            Register::named(target, name).map(|register| Register { count: count.unwrap_or(mask_size), ..register })
        });
        Self { generation: Generation::of(target.gpu), implicit }
    }

    pub fn has_vgpr_banks(&self) -> bool {
        !self.generation.vgpr_banks.is_empty()
    }

    #[inline(always)]
    pub fn find_bank_change(&self, instruction: &Instruction) -> Option<BankChange> {
        if instruction.form.is_in(Group::WRITES_MODE) { self.decode_bank_change(instruction) } else { None }
    }

    fn decode_bank_change(&self, instruction: &Instruction) -> Option<BankChange> {
        if instruction.form.is_in(Group::SELECTS_VGPR_BANKS) {
            let selection = instruction.layout.operands().next()?.field.get(&instruction.words);
            return Some(BankChange::Replace(VgprBanks(selection as u8)));
        }
        let (id, low_bit, rotation) = self.generation.vgpr_bank_field?;
        let bits = instruction.get_hardware_register_field().filter(|field| field.id == id)?.bits;
        let mask = (u64::MAX << bits.start()) & !(u64::MAX << (bits.end() + 1));
        let extract = |register: u64| VgprBanks(((register >> low_bit) as u8).rotate_right(rotation));
        let Some(literal) = instruction.layout.operands().find_map(|spec| instruction.literal_of(spec)) else {
            return (extract(mask) != VgprBanks::default()).then_some(BankChange::Unknown);
        };
        // Some GPUs take the banks from the unshifted literal, whichever bits the instruction names.
        Some(BankChange::Raise(extract(literal.value).join(extract(literal.value << bits.start() & mask))))
    }

    /// Calls `visitor` with the effects of the operands in their order, and then with the implicit ones.
    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut visitor` is not inlined")]
    pub fn visit(&self, instruction: &Instruction, banks: VgprBanks, mut visitor: impl FnMut(RegisterEffect)) {
        for form in instruction.forms() {
            self.visit_operands(
                instruction,
                form,
                banks,
                #[inline(always)]
                |effect| visitor(effect),
            );
        }
        for ((group, kind, ..), register) in IMPLICIT_EFFECTS.into_iter().zip(self.implicit) {
            if instruction.is_in(group)
                && let Some(register) = register
            {
                visitor(RegisterEffect { register, bank: 0, kind, operand: None });
            }
        }
    }

    /// The same for the operands of one form, which is half of a dual-issue pair or the whole instruction.
    #[inline(always)]
    pub fn visit_operands(
        &self,
        instruction: &Instruction,
        form: &Form,
        banks: VgprBanks,
        mut visitor: impl FnMut(RegisterEffect),
    ) {
        for (index, spec) in form.layout().operands().enumerate().filter(|(_, spec)| spec.kind == OperandKind::Coded) {
            let Some(register) = instruction.get_register(spec) else { continue };
            let has_bank = banks != VgprBanks::default() && register.is_vector();
            let bank = if has_bank { self.select_bank(instruction, spec, banks) } else { 0 };
            let (register, kind) = classify_operand(form, spec, register);
            visitor(RegisterEffect { register, bank, kind, operand: Some(spec) });
            if index == 0
                && form.is_in(Group::MAY_RETURN_IN_DATA)
                && holds(self.generation.returns_in_data, instruction)
            {
                // A comparison takes half of the data, and the old value in memory replaces the other half.
                let divisor = if form.is_in(Group::COMPARES_AND_SWAPS) { 2 } else { 1 };
                let register = Register { count: register.count.div_ceil(divisor), ..register };
                visitor(RegisterEffect { register, bank, kind: get_write_kind(register), operand: Some(spec) });
            }
        }
    }

    #[inline(never)]
    fn select_bank(&self, instruction: &Instruction, spec: &OperandSpec, banks: VgprBanks) -> u8 {
        let Some(slot) = OPERANDS.iter().position(|name| *name == spec.name.as_str()) else { return 0 };
        let mut rows = self.generation.vgpr_banks.iter();
        let row = rows.find(|&&(condition, operands, _)| operands >> slot & 1 != 0 && holds(condition, instruction));
        row.map_or(0, |&(_, _, bit)| banks.0 >> bit & VgprBanks::MASK)
    }
}

#[inline(always)]
fn get_write_kind(register: Register) -> AccessKind {
    if register.is_vector() { AccessKind::ConditionalWrite } else { AccessKind::Write }
}

#[inline(always)]
fn classify_operand(form: &Form, spec: &OperandSpec, register: Register) -> (Register, AccessKind) {
    match spec.role {
        Role::Source0 if form.is_in(Group::WRITES_FIRST_SOURCE) => (register, AccessKind::ReadWrite),
        // A load preserves the rest of its destination without reading it.
        Role::Destination if form.is_in(Group::VMEM) || form.is_in(Group::LDS) => {
            let low = form.is_in(Group::LOADS_LOW_HALF).then_some(Half::Low);
            let high = form.is_in(Group::LOADS_HIGH_HALF).then_some(Half::High);
            (Register { half: register.half.or(low).or(high), ..register }, AccessKind::ConditionalWrite)
        }
        Role::Destination if form.is_in(Group::READS_DESTINATION) => (register, AccessKind::ReadWrite),
        Role::Destination => (register, get_write_kind(register)),
        _ => (register, AccessKind::Read),
    }
}

/// Evaluates a condition on groups and modifier bits. The other tests of `kinds.ron` depend on the effects themselves.
#[inline(never)]
fn holds(condition: Condition, instruction: &Instruction) -> bool {
    let is_of_kind = |index: usize| {
        let passes = match KINDS[index].test {
            Test::Always => true,
            Test::Group(group) => instruction.is_in(group),
            Test::AnyBit(name, bits) => instruction.modifier(name).is_some_and(|value| value & bits != 0),
            _ => false,
        };
        passes && holds(KINDS[index].among, instruction)
    };
    let list_kinds = |traits: u128| (0..KINDS.len()).filter(move |index| traits >> index & 1 != 0);
    condition
        .0
        .iter()
        .any(|&(needed, forbidden)| list_kinds(needed).all(is_of_kind) && !list_kinds(forbidden).any(is_of_kind))
}
