//! Each hazard against what LLVM 22 puts in to avoid it.

use std::collections::BTreeSet;

use gcnkit::check::Finding;
use gcnkit_isa::hazards::{GENERATIONS, KINDS, OPERANDS, RULES, Test};
use gcnkit_isa::instructions::{InstructionSet, Mnemonic};

use super::{findings, line, places, remedy};

#[derive(Debug)]
struct Case {
    name: &'static str,
    target: &'static str,
    lines: Vec<&'static str>,
}

impl Case {
    fn all() -> impl Iterator<Item = Self> {
        include_str!("hazards.txt").split("\n== ").skip(1).map(|case| {
            let mut lines = case.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            let (name, target) = lines.next().unwrap().split_once(' ').unwrap();
            Self { name, target, lines: lines.collect() }
        })
    }

    /// Leaves out the lines that start with `mark`.
    fn without(&self, mark: char) -> Vec<String> {
        let kept = self.lines.iter().filter(|line| !line.starts_with(mark));
        kept.map(|line| line.trim_start_matches(['+', '-', ' ']).to_owned()).collect()
    }

    fn findings(&self, lines: &[String]) -> Vec<Finding> {
        findings(self.target, &lines.join("\n"))
    }
}

#[test]
fn the_compilers_remedy_is_enough() {
    for case in Case::all() {
        assert_eq!(places(&case.findings(&case.without('-'))), [], "{case:?}");
    }
}

#[test]
fn without_the_remedy_the_last_instruction_is_at_risk() {
    for case in Case::all() {
        let lines = case.without('+');
        let found = places(&case.findings(&lines));
        assert!(found.contains(&(case.name, lines.len() as u32)), "{case:?}: {found:?}");
    }
}

#[test]
fn one_wait_state_less_than_the_compilers_is_too_few() {
    for case in Case::all() {
        let mut lines = case.without('-');
        let Some(nop) = lines.iter_mut().rfind(|line| line.starts_with("s_nop") || *line == "v_nop") else { continue };
        let fewer = nop.strip_prefix("s_nop ").and_then(|count| count.parse::<u8>().unwrap().checked_sub(1));
        *nop = fewer.map(|count| format!("s_nop {count}")).unwrap_or_default();
        assert!(case.findings(&lines).iter().any(|finding| finding.name == case.name), "{case:?}");
    }
}

#[test]
fn the_fix_that_is_offered_is_enough() {
    for case in Case::all() {
        let mut lines = case.without('+');
        for finding in case.findings(&lines).iter().rev() {
            let at = line(&finding.at_risk) as usize - 1;
            lines.splice(at..at, remedy(finding).into_iter().map(str::to_owned));
        }
        assert_eq!(places(&case.findings(&lines)), [], "{case:?}");
    }
}

#[test]
fn every_hazard_has_a_case_and_is_in_the_manual() {
    let tested: BTreeSet<_> = Case::all().map(|case| case.name).collect();
    let hazards: BTreeSet<_> = RULES.iter().map(|rule| rule.name).collect();
    assert_eq!(hazards.difference(&tested).collect::<Vec<_>>(), [&"branch-3f"]);
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/checking.md")).unwrap();
    for name in gcnkit::check::names() {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_branch_by_63_words_is_found_on_rdna_1() {
    let text = ".long 0xbf82003f\n.fill 63, 4, 0xbf800000\ns_endpgm";
    assert_eq!(places(&findings("gfx1010", text)), [("branch-3f", 1)]);
    assert_eq!(places(&findings("gfx1030", text)), []);
}

#[test]
fn the_shortest_path_decides() {
    let text = "v_readfirstlane_b32 s4, v0
        s_cbranch_scc0 .Lskip
        s_nop 7
        .Lskip: buffer_load_dword v1, off, s[0:3], s4";
    let found = findings("gfx900", text);
    assert_eq!((places(&found), remedy(&found[0])), (vec![("valu-vmem", 4)], vec!["s_nop 3"]));
}

#[test]
fn a_hazard_reaches_around_a_loop() {
    let text = ".Lloop: v_mov_b32_dpp v1, v0 row_shr:1\nv_mov_b32 v0, 0\ns_cbranch_scc0 .Lloop\ns_endpgm";
    assert_eq!(places(&findings("gfx900", text)), [("dpp", 1)]);
}

/// llc 22 puts a wait at the label. It does not look into inline assembly, where such loops are common.
#[test]
fn a_counter_that_a_vector_instruction_has_read_needs_a_wait_in_its_loop() {
    let text = |first| format!("{first}\n.Lloop: s_sub_co_u32 s0, s0, 1\ns_cbranch_scc0 .Lloop\ns_endpgm");
    assert_eq!(places(&findings("gfx1200", &text("v_mov_b32 v0, s1"))), [("sgpr-read", 2)]);
    assert_eq!(places(&findings("gfx1200", &text("v_mov_b32 v0, s2"))), []);
}

#[test]
fn clauses_only_matter_with_xnack() {
    let text = "s_load_dword s2, s[0:1], 0\ns_load_dword s0, s[4:5], 0";
    assert_eq!(places(&findings("gfx900", text)), [("scalar-clause", 2)]);
    assert_eq!(places(&findings("gfx900:xnack-", text)), []);
}

#[test]
fn the_tables_name_operands_modifiers_and_mnemonics_that_exist() {
    let mut names = BTreeSet::from(["old", "implied"]);
    for set in InstructionSet::all() {
        for form in Mnemonic::all().flat_map(|mnemonic| set.forms(mnemonic)) {
            names.extend(form.layout().operands().map(|spec| spec.name.as_str()));
            names.extend(form.layout().modifiers().map(|modifier| modifier.name.as_str()));
            names.insert(form.mnemonic().as_str());
        }
    }
    let counters = GENERATIONS.iter().flat_map(|generation| generation.counters);
    names.extend(counters.clone().map(|counter| counter.name));
    let tested = KINDS.iter().filter_map(|kind| match kind.test {
        Test::AnyBit(name, _) | Test::TopBit(name) | Test::Below(name, _) => Some(name),
        Test::Registers(name, _) | Test::Waits(name, _) => Some(name),
        _ => None,
    });
    let waiting = counters.clone().flat_map(|counter| counter.instructions).flat_map(|row| row.0.split(' '));
    let modifiers = counters.flat_map(|counter| counter.modifiers).copied();
    let unknown = tested.chain(waiting).chain(modifiers).chain(OPERANDS).filter(|name| !names.contains(name));
    assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
}
