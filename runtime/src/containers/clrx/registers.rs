//! Finds out which registers each kernel's code writes, which decides how many it is given.

use std::collections::BTreeSet;

use gcnkit_analysis::{KernelUsage, RegisterUsage, UncertaintyKind, UsageCounter};
use gcnkit_isa::gpus::Capability;

use super::{Input, Owner, Program};
use crate::Target;
use crate::assembler::{Assembler, Authorship, Emitted, Result, SymbolId};
use crate::instruction::Footprint;
use crate::syntax::shown;

/// The directives that state the SGPRs, and those that state the VGPRs.
const COUNT_DIRECTIVES: [[&str; 2]; 2] = [[".sgprsnum", ".hsa_sgprsnum"], [".vgprsnum", ".hsa_vgprsnum"]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest that is written.
    pub sgprs: u32,
    pub vgprs: u32,
    pub flat_scratch: bool,
    pub xnack_mask: bool,
    /// The first two when the kernel was disassembled, from `.registers_written`.
    pub before: Option<[u32; 2]>,
}

impl From<&RegisterUsage> for Usage {
    fn from(usage: &RegisterUsage) -> Self {
        let (sgprs, vgprs) = (usage.sgprs.count.into(), usage.vgprs.count.into());
        Self { sgprs, vgprs, flat_scratch: usage.uses_flat_scratch, xnack_mask: usage.uses_xnack_mask, before: None }
    }
}

impl Usage {
    /// What CLRX counts for some code.
    pub fn measure(counter: &UsageCounter, target: &Target, code: &[u8]) -> Self {
        let mut usage = RegisterUsage::default();
        super::code::instructions(target, code).for_each(|it| counter.add_instruction_as_clrx(&mut usage, &it));
        Self::from(&usage)
    }

    pub fn add(&mut self, other: Self) {
        (self.sgprs, self.vgprs) = (self.sgprs.max(other.sgprs), self.vgprs.max(other.vgprs));
        self.flat_scratch |= other.flat_scratch;
        self.xnack_mask |= other.xnack_mask;
    }

    /// Whether an edit made the code write more SGPRs, and more VGPRs, than it did.
    pub fn growth(&self) -> [bool; 2] {
        self.before.map_or([false; 2], |[sgprs, vgprs]| [self.sgprs > sgprs, self.vgprs > vgprs])
    }
}

/// Which kernels the instructions count for.
#[derive(Default)]
pub(super) struct Attribution {
    /// Since the last change of kernels.
    pending: Usage,
    /// Made at the first instruction, when the GPU is settled.
    counter: Option<UsageCounter>,
    /// The kernel whose label, or whose own section, came last.
    kernel: Option<usize>,
    /// One for each open `.kcode`. The innermost takes the place of `kernel`.
    selections: Vec<BTreeSet<usize>>,
    /// The size of a wave when `kernel` began.
    wave32: bool,
}

impl Program {
    /// Credits the instructions so far to their kernels.
    fn settle(&mut self) {
        let Attribution { pending, kernel, selections, .. } = &mut self.attribution;
        let (usage, selection) = (std::mem::take(pending), selections.last());
        for &index in selection.into_iter().flatten().chain(kernel.iter().filter(|_| selection.is_none())) {
            self.kernels[index].usage.add(usage);
        }
    }

    /// Counts the instructions that end the current section, if the registers that they name can make a difference.
    #[inline]
    pub(super) fn count_instructions(&mut self, asm: &Assembler, emitted: &Emitted) {
        let Attribution { pending, counter, .. } = &mut self.attribution;
        let counter = counter.get_or_insert_with(|| UsageCounter::new(&asm.target.for_clrx()));
        let Footprint { counts, lowest_named } = emitted.footprint;
        let may_grow = u32::from(counts.sgprs) > pending.sgprs || u32::from(counts.vgprs) > pending.vgprs;
        if may_grow || lowest_named <= counter.get_last_special_code() {
            let section = &asm.sections[asm.section()].data;
            pending.add(Usage::measure(counter, &asm.target, &section[section.len() - emitted.size..]));
        }
    }

    /// Notes which counts the current kernel's configuration leaves to be inferred.
    pub(super) fn note_directive(&mut self, name: &str) {
        let Owner::Kernel(index) = self.owner else { return };
        for (is_inferred, directives) in self.kernels[index].infers_counts.iter_mut().zip(COUNT_DIRECTIVES) {
            if directives.contains(&name) {
                *is_inferred = Some(false);
            } else if matches!(name, ".config" | ".hsaconfig") {
                is_inferred.get_or_insert(true);
            }
        }
    }

    /// Adds what an earlier pass has found the kernels to reach, beyond the code that is attributed to them.
    pub(super) fn add_reached_usage(&mut self, asm: &mut Assembler) {
        for kernel in &mut self.kernels {
            asm.note_kernel(&kernel.name, kernel.location);
            let facts = asm.facts.as_ref().and_then(|facts| facts.usage.get(&kernel.name));
            let Some(&KernelUsage { reachable, possible, .. }) = facts else { continue };
            kernel.usage.add(Usage::from(&possible));
            let counts_sgprs = !asm.target.gpu.has(Capability::AllSgprsAllocated);
            let uncertainties = [reachable.sgpr_uncertainty.filter(|_| counts_sgprs), reachable.vgpr_uncertainty];
            for ((uncertainty, is_inferred), [directive, _]) in
                uncertainties.into_iter().zip(kernel.infers_counts).zip(COUNT_DIRECTIVES)
            {
                // This dialect has a few instructions that the analysis does not know, and those are counted already.
                if let Some(uncertainty) = uncertainty.filter(|it| it.kind != UncertaintyKind::UnknownInstruction)
                    && is_inferred == Some(true)
                    && asm.get_authorship() == Authorship::HandWritten
                {
                    let (name, reason) = (shown(&kernel.name), uncertainty.kind.describe());
                    let message =
                        format!("kernel {name} {reason}, so its register counts cannot be inferred; state {directive}");
                    asm.error(kernel.location, message);
                }
            }
        }
    }

    pub(super) fn attribute_to(&mut self, kernel: Option<usize>) {
        self.settle();
        self.attribution.kernel = kernel;
    }

    /// Also lets the kernel keep a size of wave that was chosen within its code.
    pub(super) fn leave_code(&mut self, asm: &Assembler) {
        self.settle();
        let Attribution { kernel, selections, wave32, .. } = &self.attribution;
        if let Some(index) =
            kernel.filter(|_| self.shares_code && selections.is_empty() && asm.target.wave32 != *wave32)
        {
            (self.kernels[index].wave32, self.kernels[index].has_wave_directive) = (asm.target.wave32, true);
        }
    }

    /// Takes the size of a wave from the kernels that the following code is for.
    fn enter_code(&mut self, asm: &mut Assembler) {
        let Attribution { kernel, selections, wave32, .. } = &mut self.attribution;
        if let Some(&index) = selections.last().map_or(kernel.as_ref(), BTreeSet::first) {
            let _ = asm.target.set_feature("wavefrontsize32", self.kernels[index].wave32);
        }
        *wave32 = asm.target.wave32;
    }

    pub(super) fn label(&mut self, asm: &mut Assembler, label: SymbolId) {
        let is_selected = self.attribution.selections.last().is_some_and(|selection| !selection.is_empty());
        if self.shares_code
            && !is_selected
            && asm.sections[asm.section()].is_code()
            && let Some(kernel) = self.kernel_named(asm.symbols.name(label))
        {
            self.leave_code(asm);
            self.attribution.kernel = Some(kernel);
            self.enter_code(asm);
        }
    }

    pub fn shared_code_directive(&mut self, input: &mut Input) -> Result<bool> {
        match input.name {
            ".kcode" => self.begin_shared_code(input)?,
            ".kcodeend" => self.end_shared_code(input)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `.kcode` adds kernels to the selection, or all with `+`, or takes them out with `-`.
    fn begin_shared_code(&mut self, input: &mut Input) -> Result {
        let mut selection = self.attribution.selections.last().cloned().unwrap_or_default();
        let changes = input.list(|input| {
            let is_removed = input.operands.eat(b'-');
            if !is_removed && input.operands.eat(b'+') && input.operands.is_empty() {
                selection.extend(0..self.kernels.len());
                return Ok(());
            }
            let (start, name) = (input.operands, input.identifier()?);
            let kernel =
                self.kernel_named(&name).ok_or_else(|| start.error(format!("there is no kernel {}", shown(&name))))?;
            _ = if is_removed { selection.remove(&kernel) } else { selection.insert(kernel) };
            Ok(())
        })?;
        if changes.is_empty() {
            return Ok(());
        }
        input.require(input.asm.sections[input.asm.section()].is_code(), "belongs in .text")?;
        self.leave_code(input.asm);
        let sizes: BTreeSet<_> = selection.iter().map(|&index| self.kernels[index].wave32).collect();
        self.attribution.selections.push(selection);
        self.enter_code(input.asm);
        input.require(sizes.len() < 2, "names kernels whose waves differ in size")
    }

    fn end_shared_code(&mut self, input: &mut Input) -> Result {
        input.require(input.asm.sections[input.asm.section()].is_code(), "belongs in .text")?;
        self.settle();
        input.require(self.attribution.selections.pop().is_some(), "has no .kcode before it")?;
        self.enter_code(input.asm);
        Ok(())
    }
}
