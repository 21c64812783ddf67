//! Turns the bytes of a section into steps.

use foldhash::HashMap;
use gcnkit_isa::hazards::{Generation, Traits};

use super::access::Files;
use super::class::{Class, StepKind, Touched};
use super::profile::{Profile, immediate};
use super::{Section, Step, Steps};
use crate::Target;
use crate::instruction::{Group, Instruction, RegisterEffects, VgprBanks};

const WORD: usize = size_of::<u32>();
/// How many wait states an `s_nop` can give.
const LONGEST_IDLE: u32 = 16;

/// A profile, and the classes of its instructions so far.
struct Known {
    profile: Profile,
    classes: Vec<(Traits, Touched, u32)>,
}

/// What it learns of one section serves the next.
pub struct Decoder {
    steps: Steps,
    files: Files,
    /// By the addresses of the forms, and the wave size.
    known: HashMap<(usize, usize), Known>,
    /// For each wave size.
    effects: [RegisterEffects; 2],
}

impl Decoder {
    pub fn new(target: &Target) -> Self {
        let steps = Steps {
            generation: Generation::of(target.gpu),
            list: Vec::new(),
            blocks: Vec::new(),
            classes: vec![Class::default()],
            allocates_vgprs: false,
            accesses: Vec::new(),
            waits: Vec::new(),
        };
        let effects = [false, true].map(|wave32| RegisterEffects::new(&Target { wave32, ..*target }));
        Self { steps, files: Files::of(target.instruction_set), known: HashMap::default(), effects }
    }

    pub fn decode(&mut self, section: &Section) -> &Steps {
        let size = section.code.bytes.len();
        self.steps.list.clear();
        self.steps.blocks.clear();
        self.steps.waits.clear();
        self.steps.accesses.clear();
        self.steps.list.reserve(size / WORD + 1);
        self.steps.accesses.reserve(size);

        section.get_blocks().for_each(|block| self.decode_block(section, block));
        &self.steps
    }

    fn decode_block(&mut self, section: &Section, index: usize) {
        let program = section.program;
        let block = &program.control_flow.blocks[index];
        let (target, mut banks) = (program.get_target(block), program.get_banks(index));
        let first_step = self.steps.list.len();
        for (location, instruction) in program.decode_block(block) {
            // Linkers pad with zeros, which some GPUs have an instruction for.
            let is_known = || section.known_starts.binary_search(&location.offset).is_ok();
            match instruction.as_ref().filter(|instruction| instruction.words()[0] != 0 || is_known()) {
                Some(instruction) => {
                    self.add(instruction, &target, banks, location.offset);
                    banks = banks.apply(program.get_effects(block).find_bank_change(instruction));
                }
                None => self.steps.list.push(Step { offset: location.offset, ..Step::default() }),
            }
        }
        self.steps.blocks.push(first_step..self.steps.list.len());
    }

    #[inline]
    fn add(&mut self, instruction: &Instruction, target: &Target, banks: VgprBanks, offset: u32) {
        let Steps { generation, list, classes, allocates_vgprs, accesses, waits, .. } = &mut self.steps;
        let mut forms = instruction.forms().map(|form| std::ptr::from_ref(form).addr());
        let key = (forms.next().unwrap_or(0), forms.next().unwrap_or(0) + usize::from(target.wave32));
        let known = self.known.entry(key).or_insert_with(|| {
            *allocates_vgprs |= instruction.is_in(Group::ALLOCATES_VGPRS);
            Known { profile: Profile::new(instruction, target, generation), classes: Vec::new() }
        });

        let (first_access, first_wait) = (accesses.len(), waits.len());
        let effects = &self.effects[usize::from(target.wave32)];
        known.profile.add_accesses(instruction, (effects, banks), &self.files, accesses);
        known.profile.add_waits(instruction, waits);
        let tested = known.profile.test(instruction, &accesses[first_access..], &waits[first_wait..]);
        let class = known.class(tested, Touched::by(&accesses[first_access..]), |traits, touched| {
            classes.push(Class::new(instruction, traits, touched, generation));
            classes.len() as u32 - 1
        });
        let idles = classes[class as usize].kind == StepKind::Idle;
        let more_states = if idles { immediate(instruction).unwrap_or(0) % LONGEST_IDLE } else { 0 };
        list.push(Step {
            offset,
            class,
            first_access: first_access as u32,
            first_wait: first_wait as u32,
            access_count: (accesses.len() - first_access) as u8,
            wait_count: (waits.len() - first_wait) as u8,
            states: 1 + more_states as u8,
        });
    }
}

impl Known {
    #[inline]
    fn class(&mut self, tested: Traits, touched: Touched, make: impl FnOnce(Traits, Touched) -> u32) -> u32 {
        if let Some(&(.., class)) = self.classes.iter().find(|known| (known.0, known.1) == (tested, touched)) {
            return class;
        }
        let class = make(self.profile.traits | tested, touched);
        self.classes.push((tested, touched, class));
        class
    }
}
