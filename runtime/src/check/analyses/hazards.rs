//! Finds instructions that come too soon after others, by the rules in the tables.
//!
//! From an instruction that is at risk, a search goes back along every path for one that causes the hazard. To make
//! searches rare, a rule is open only from a possible cause until a search finds none in reach.

use gcnkit_isa::hazards::{Overlap, Rule};

use super::marks;
use crate::check::code::{Access, Rows, Steps, each, has, select};
use crate::check::fault::{Fault, Problem};
use crate::check::flow::Graph;

/// A hazard that no distance ends is looked for this many wait states back.
const FARTHEST: u8 = 64;
/// One search looks at no more steps than this, which keeps the time linear. Past it, there is a finding.
const LONGEST_SEARCH: u32 = 1024;

pub fn check(steps: &Steps, graph: &Graph) -> Vec<Fault> {
    let rules = steps.generation.rules;
    let overwrites_mark = marks::overwriters(steps, graph);
    let mut searcher = Searcher { steps, graph, overwrites_mark: &overwrites_mark, paths: Vec::new() };
    let (alone, marked) = (select(rules, |rule| rule.first.is_none()), select(rules, |rule| rule.marked));
    let possible = steps.classes.iter().fold(0, |rules, class| rules | class.opens);
    // After each node. One that has not had its turn may leave anything open.
    let mut left_open = vec![possible; graph.nodes.len()];
    let mut faults = Vec::new();
    for node in graph.order.iter().map(|&node| node as usize) {
        let mut open: Rows = graph.predecessors(node).fold(0, |open, earlier| open | left_open[earlier]);
        for step in graph.nodes[node].steps.clone() {
            let class = steps.class(step);
            for index in each(class.risks & alone) {
                let problem = Problem::Hazard { rule: rules[index], shared: None, needed: 0, distance: 0 };
                faults.push(Fault { offset: steps.offset(step), cause: None, problem });
            }
            for index in each(class.risks & open) {
                let search = searcher.search(index, node, step);
                faults.extend(search.worst);
                if search.steps_left == 0 && search.worst.is_none() {
                    let problem = Problem::SearchLimit(rules[index]);
                    faults.push(Fault { offset: steps.offset(step), cause: None, problem });
                } else if !search.met_cause {
                    open &= !(1 << index);
                }
            }
            open &= !class.closes;
            open |= if overwrites_mark[step] { class.opens } else { class.opens & !marked };
        }
        left_open[node] = open;
    }
    // Several rules of a hazard, and several calls of a subroutine, can find the same fault.
    faults.sort_by_key(|fault| (fault.offset, fault.name(), std::cmp::Reverse(fault.problem.shortfall())));
    faults.dedup_by_key(|fault| (fault.offset, fault.name()));
    faults
}

/// How far a search has come on one path.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Path {
    node: usize,
    distance: u8,
    /// How many of the rule's `via` it has passed.
    stage: usize,
    met_one_of_two: bool,
    /// One bit for each access of the instruction at risk whose cause is still to be found.
    unexplained: Rows,
}

struct Searcher<'a> {
    steps: &'a Steps,
    graph: &'a Graph,
    overwrites_mark: &'a [bool],
    /// Those that the current search has followed, and those that it has yet to.
    paths: Vec<Path>,
}

struct Search {
    rule: &'static Rule,
    index: usize,
    at_risk: usize,
    reach: u8,
    steps_left: u32,
    /// Whether any instruction in reach may cause this hazard for a later one.
    met_cause: bool,
    /// The one that lacks the most distance.
    worst: Option<Fault>,
}

impl Searcher<'_> {
    fn search(&mut self, index: usize, node: usize, at_risk: usize) -> Search {
        let rule = self.steps.generation.rules[index];
        let reach = rule.longest_distance().unwrap_or(FARTHEST);
        let met_cause = !rule.via.is_empty();
        let mut search = Search { rule, index, at_risk, reach, steps_left: LONGEST_SEARCH, met_cause, worst: None };
        let unexplained = rule.link.map_or(1, |link| select(self.steps.accesses(at_risk), |it| it.is_among(link.1)));
        if unexplained == 0 {
            return Search { met_cause: true, ..search };
        }
        self.paths.clear();
        self.follow(&mut search, Path { node, distance: 0, stage: 0, met_one_of_two: false, unexplained }, at_risk);
        let mut next = 0;
        while let Some(&path) = self.paths.get(next).filter(|_| search.steps_left > 0) {
            self.follow(&mut search, path, self.graph.nodes[path.node].steps.end);
            next += 1;
        }
        search
    }

    /// Goes back from `end` to the start of the path's node, and then forks into the nodes before it.
    #[inline]
    fn follow(&mut self, search: &mut Search, mut path: Path, end: usize) {
        for step in (self.graph.nodes[path.node].steps.start..end).rev() {
            if search.steps_left == 0 || !self.pass(search, &mut path, step) {
                return;
            }
            search.steps_left -= 1;
        }
        for fork in self.graph.predecessors(path.node).map(|node| Path { node, ..path }) {
            if search.steps_left == 0 {
                return;
            }
            search.steps_left -= 1;
            let covers =
                |known: &Path| known.distance <= fork.distance && Path { distance: fork.distance, ..*known } == fork;
            if !self.paths.iter().any(covers) {
                self.paths.push(fork);
            }
        }
    }

    /// Takes one step back, and tells whether the path goes on.
    #[inline]
    fn pass(&self, search: &mut Search, path: &mut Path, step: usize) -> bool {
        let (rule, class) = (search.rule, self.steps.class(step));
        let may_cause = has(class.opens, search.index);
        let mut explained = 0;
        // Only the last write of a marked register matters, whichever instruction made it.
        if may_cause || rule.marked {
            explained = self.meet(search, path, step, may_cause && (!rule.marked || self.overwrites_mark[step]));
            path.unexplained &= !explained;
        }
        if path.unexplained == 0 || has(class.closes, search.index) {
            return false;
        }
        if rule.until_two.holds(class.traits) && std::mem::replace(&mut path.met_one_of_two, true) {
            return false;
        }
        if let Some(via) = rule.via.get(path.stage).filter(|via| via.is.holds(class.traits)) {
            path.stage += usize::from(via.writes_source_within.is_none() || explained != 0);
            if via.writes_source_within.is_some() && explained != 0 {
                path.distance = 0;
                return true;
            }
        }
        let length = rule.counts.map_or(self.steps.list[step].states, |counts| counts.holds(class.traits).into());
        path.distance = path.distance.saturating_add(length);
        path.distance < rule.via.get(path.stage).and_then(|via| via.writes_source_within).unwrap_or(search.reach)
    }

    /// Notes the fault if `step` causes one, and returns the accesses that need no further search.
    fn meet(&self, search: &mut Search, path: &Path, step: usize, may_cause: bool) -> Rows {
        let rule = search.rule;
        let is_complete = may_cause && path.stage == rule.via.len();
        search.met_cause |= may_cause;
        let Some((uses, _)) = rule.link else {
            if is_complete {
                self.note(search, path, step, None);
            }
            return is_complete.into();
        };
        let (at_risk, mut explained) = (self.steps.accesses(search.at_risk), 0);
        for &first in self.steps.accesses(step).iter().filter(|access| access.is_among(uses)) {
            for index in each(path.unexplained).filter(|&index| at_risk[index].overlaps(first)) {
                let unwanted = if at_risk[index].coincides(first) { Overlap::Partial } else { Overlap::Same };
                if is_complete && rule.overlap != unwanted {
                    self.note(search, path, step, Some((at_risk[index], first)));
                }
                explained |= 1 << index;
                search.met_cause = true;
            }
        }
        explained
    }

    fn note(&self, search: &mut Search, path: &Path, cause: usize, shared: Option<(Access, Access)>) {
        let (rule, first, second) = (search.rule, self.steps.class(cause), self.steps.class(search.at_risk));
        let needed = rule.distance(first.traits, second.traits).unwrap_or(FARTHEST);
        let shortfall = needed.saturating_sub(path.distance);
        let is_exempt = rule.unless_same && first.mnemonic == second.mnemonic;
        if !is_exempt && shortfall > search.worst.map_or(0, |worst| worst.problem.shortfall()) {
            let problem = Problem::Hazard { rule, shared, needed, distance: path.distance };
            let (offset, cause) = (self.steps.offset(search.at_risk), Some(self.steps.offset(cause)));
            search.worst = Some(Fault { offset, cause, problem });
        }
    }
}
