//! What the analyses find, and the words for it.

use gcnkit_isa::hazards::{Counter, RULES, Rule};

use super::code::{Access, Section};
use crate::binary::Shortage;
use crate::instruction::RegisterFile;

pub const REGISTER_COUNT: &str = "register-count";
const MISSING_WAIT: &str = "missing-wait";
const METADATA: &str = "metadata";
const WAVE_SIZE: &str = "wave-size";
const OPEN_END: &str = "open-end";
const CALL_LIMIT: &str = "call-limit";
const SEARCH_LIMIT: &str = "search-limit";

/// The most wait states that one `s_nop` gives on every GPU.
const LONGEST_NOP: u8 = 8;

/// The names of all findings. A name may come more than once.
pub fn names() -> impl Iterator<Item = &'static str> {
    [MISSING_WAIT, REGISTER_COUNT, METADATA, WAVE_SIZE, OPEN_END, CALL_LIMIT, SEARCH_LIMIT]
        .into_iter()
        .chain(RULES.iter().map(|rule| rule.name))
}

#[derive(Clone, Copy)]
pub struct Fault {
    /// Of the instruction at risk.
    pub offset: usize,
    pub cause: Option<usize>,
    pub problem: Problem,
}

#[derive(Clone, Copy)]
pub enum Problem {
    Wait {
        access: Access,
        held: Access,
        counter: &'static Counter,
        count: u8,
    },
    Hazard {
        rule: &'static Rule,
        /// The accesses of the two instructions that overlap.
        shared: Option<(Access, Access)>,
        needed: u8,
        distance: u8,
    },
    Registers {
        shortage: Shortage,
        /// Where the kernel starts.
        kernel: usize,
    },
    Metadata {
        key: &'static str,
        stated: u64,
        allocated: u64,
    },
    WaveSize {
        launched: u32,
        other: u64,
        is_metadata: bool,
    },
    OpenEnd,
    CallLimit,
    SearchLimit(&'static Rule),
}

/// A fault in words.
pub struct Wording {
    pub message: String,
    pub fix: String,
    /// What the cause does.
    pub cause: String,
}

impl Problem {
    pub fn shortfall(&self) -> u8 {
        if let Self::Hazard { needed, distance, .. } = self { needed.saturating_sub(*distance) } else { 0 }
    }
}

impl Fault {
    pub fn name(&self) -> &'static str {
        match self.problem {
            Problem::Wait { .. } => MISSING_WAIT,
            Problem::Hazard { rule, .. } => rule.name,
            Problem::Registers { .. } => REGISTER_COUNT,
            Problem::Metadata { .. } => METADATA,
            Problem::WaveSize { .. } => WAVE_SIZE,
            Problem::OpenEnd => OPEN_END,
            Problem::CallLimit => CALL_LIMIT,
            Problem::SearchLimit(_) => SEARCH_LIMIT,
        }
    }

    /// Where the kernel starts whose settings cause the fault.
    pub fn kernel(&self) -> Option<usize> {
        match self.problem {
            Problem::Registers { kernel, .. } => Some(kernel),
            Problem::Metadata { .. } | Problem::WaveSize { .. } => Some(self.offset),
            _ => None,
        }
    }

    pub fn wording(&self, section: &Section) -> Wording {
        let set = section.target.instruction_set;
        let settings = || "the kernel's settings are here".to_owned();
        let (message, fix, cause) = match self.problem {
            Problem::Wait { access, held, counter, count } => {
                let name = access.name_shared_with(held, set);
                let danger =
                    if held.written { "a load into it may be outstanding" } else { "it may still have to be read" };
                let wait = counter.wait.replace("{}", &count.to_string());
                (format!("{name} is {} while {danger}", verb(access)), put(&wait), use_of(&name, held))
            }
            Problem::Hazard { rule, shared, needed, distance } => (
                rule.description.to_owned(),
                rule.fix.map_or_else(|| spacing(rule, needed, distance), put),
                shared.map_or("after this".to_owned(), |(access, first)| {
                    use_of(&access.name_shared_with(first, set), first)
                }),
            ),
            Problem::Registers { shortage, kernel } => {
                let kernel = section.entry_at(kernel).map(|entry| crate::syntax::shown(entry.name)).unwrap_or_default();
                let (message, fix) = describe_shortage(&kernel, shortage);
                (message, fix, settings())
            }
            Problem::Metadata { key, stated, allocated } => (
                format!("the metadata has {key}: {stated}, but the kernel's settings allocate {allocated}"),
                format!("allocate {stated}, or lower {key}"),
                settings(),
            ),
            Problem::WaveSize { launched, other, is_metadata } => {
                let witness = if is_metadata { "its metadata says" } else { "its code is assembled for" };
                let message = format!("the kernel runs in waves of {launched}, but {witness} {other}");
                (message, "give both the same wave size".to_owned(), settings())
            }
            Problem::OpenEnd => (
                "execution can go on from here into what is not this code".to_owned(),
                "end the path with `s_endpgm` or a jump".to_owned(),
                String::new(),
            ),
            Problem::CallLimit => (
                "the calls are too deep or too many to follow from here, so some paths are not checked".to_owned(),
                "give the subroutines the type @function, and start each with a wait for all counters".to_owned(),
                String::new(),
            ),
            Problem::SearchLimit(rule) => (
                format!("too many paths lead here to check them all for the hazard {}", rule.name),
                rule.fix.map_or_else(|| "put `s_nop 7` before it".to_owned(), put),
                String::new(),
            ),
        };
        Wording { message, fix, cause }
    }
}

fn verb(access: Access) -> &'static str {
    if access.written { "written" } else { "read" }
}

fn use_of(name: &str, access: Access) -> String {
    format!("{name} is {} here", verb(access))
}

/// The message and the fix. `kernel` is a quoted name.
pub fn describe_shortage(
    kernel: &str,
    Shortage { file, highest, allocated, special, .. }: Shortage,
) -> (String, String) {
    let (prefix, file) = match file {
        RegisterFile::Vgpr => ("v", "VGPRs"),
        RegisterFile::Agpr => ("a", "AGPRs"),
        _ => ("s", "SGPRs"),
    };
    let mut message = format!("{prefix}{} is used, but the kernel {kernel} has {allocated} {file}", highest.count - 1);
    let mut fix = format!("allocate at least {} {file}", highest.count);
    if special > 0 {
        message += &format!(", of which the special registers such as vcc take {special}");
        fix += " besides those";
    }
    (message, fix)
}

fn put(instruction: &str) -> String {
    format!("put `{instruction}` before it")
}

fn spacing(rule: &Rule, needed: u8, distance: u8) -> String {
    let (missing, plural) = (needed - distance, if needed == 1 { "" } else { "s" });
    if rule.counts.is_some() {
        return format!(
            "it needs {needed} vector instruction{plural} in between and has {distance}, so put {missing} `v_nop` before it"
        );
    }
    let lengths = (0..missing).step_by(LONGEST_NOP.into()).map(|given| (missing - given).min(LONGEST_NOP));
    let nops: Vec<_> = lengths.map(|states| format!("`s_nop {}`", states - 1)).collect();
    format!("it needs {needed} wait state{plural} and has {distance}, so put {} before it", nops.join(", "))
}
