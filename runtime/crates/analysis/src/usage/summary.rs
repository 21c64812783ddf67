//! What one decoding of each block finds, so that most blocks need no second one.

use std::sync::OnceLock;

use gcnkit_instruction::{BankChange, Group, Register, VgprBanks};
use rayon::prelude::*;

use super::{RegisterUsage, Uncertainty, UncertaintyKind, UsageCounter};
use crate::control_flow::CodeMap;
use crate::program::decode_block;
use crate::{BasicBlock, Image, Location, Program};

/// Less code is decoded before a second thread has started.
const MIN_PARALLEL_SIZE: usize = 128 << 10;

/// One bit for each code of a scalar register that can be written.
pub type SgprSet = u128;

#[inline(always)]
pub fn create_sgpr_set(register: Register) -> SgprSet {
    SgprSet::from((1u64 << (register.count & 63)) - 1).checked_shl(register.code.into()).unwrap_or(0)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockSummary {
    pub usage: RegisterUsage,
    /// Those whose values from before the block are operands, of any instruction but an unconditional jump.
    pub sgprs_read: SgprSet,
    pub sgprs_written: SgprSet,
    /// Those that receive the return address, if the block ends in a call.
    pub link_registers: SgprSet,
    pub is_padding: bool,
    /// The combined effect of its instructions.
    pub bank_change: Option<BankChange>,
}

/// The summary of each block, which is computed when it is first needed.
pub type SummaryCache = Vec<OnceLock<BlockSummary>>;

impl Program<'_> {
    pub(crate) fn get_summary(&self, block: usize) -> &BlockSummary {
        let Self { image, map, counters, control_flow, summaries, .. } = self;
        summaries[block]
            .get_or_init(|| summarize_block(image, map, counters, &control_flow.blocks[block], self.get_banks(block)))
    }

    /// Computes the missing summaries on all cores.
    pub(crate) fn summarize_all_blocks(&self) {
        let blocks = &self.control_flow.blocks;
        let size: usize = blocks.iter().map(|block| block.get_bytes(&self.image).len()).sum();
        if size >= MIN_PARALLEL_SIZE {
            (0..blocks.len()).into_par_iter().for_each(|block| _ = self.get_summary(block));
        }
    }
}

pub fn summarize_block(
    image: &Image,
    map: &CodeMap,
    counters: &[UsageCounter; 2],
    block: &BasicBlock,
    mut banks: VgprBanks,
) -> BlockSummary {
    let counter = &counters[usize::from(block.wave32)];
    let mut summary = BlockSummary { is_padding: true, ..BlockSummary::default() };
    for (location, instruction) in decode_block(image, map, block) {
        // Linkers pad with zeros, which some GPUs have an instruction for.
        let Some(instruction) = instruction.as_ref().filter(|instruction| instruction.words()[0] != 0) else {
            if image.get_bytes(location).first_chunk().is_some_and(|word| *word != [0; 4]) {
                let unknown = RegisterUsage::from_uncertainty(location, UncertaintyKind::UnknownInstruction);
                (summary.usage, summary.is_padding) = (summary.usage.join(unknown), false);
            }
            continue;
        };
        let (mut read, mut written) = (0, 0);
        counter.add_instruction(
            &mut summary.usage,
            (location, instruction),
            banks,
            #[inline(always)]
            |effect| {
                if effect.operand.is_some() && !effect.register.is_vector() {
                    let registers = create_sgpr_set(effect.register);
                    read |= if effect.kind.is_read() { registers } else { 0 };
                    written |= if effect.kind.is_write() { registers } else { 0 };
                }
            },
        );
        summary.sgprs_read |= if instruction.is_in(Group::JUMPS) { 0 } else { read & !summary.sgprs_written };
        summary.sgprs_written |= written;
        summary.is_padding &= instruction.is_in(Group::PADS);
        if instruction.is_in(Group::CALLS) {
            summary.link_registers = written;
        }
        if let Some(change) = counter.effects.find_bank_change(instruction) {
            banks = banks.apply(Some(change));
            summary.add_bank_change(change, banks, location);
        }
    }
    summary
}

impl BlockSummary {
    /// `banks` is the selection after the change.
    fn add_bank_change(&mut self, change: BankChange, banks: VgprBanks, location: Location) {
        if change == BankChange::Unknown {
            self.usage.vgpr_uncertainty = Some(Uncertainty { location, kind: UncertaintyKind::Indexing });
        }
        self.bank_change = Some(match (self.bank_change, change) {
            (Some(BankChange::Replace(_)), _) | (_, BankChange::Replace(_)) => BankChange::Replace(banks),
            _ => BankChange::Raise(banks),
        });
    }
}
