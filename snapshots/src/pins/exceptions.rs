//! Reads `exceptions.tsv`, which lists where the references fall short.

use wildmatch::WildMatch;

use super::Subject;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExceptionKind {
    /// The pattern matches probes that LLVM encodes wrongly.
    Fault,
    /// The pattern matches requirements of which no reference accepts a probe.
    Unpinned,
    /// The pattern matches the full names of subjects that no reference has.
    Unrecorded,
}

pub struct Exception {
    pub line: &'static str,
    kind: ExceptionKind,
    subjects: Vec<WildMatch>,
    pattern: WildMatch,
}

impl Exception {
    pub fn list(kind: ExceptionKind) -> impl Iterator<Item = Self> {
        let lines = include_str!("../../answers/exceptions.tsv").lines().filter(|line| !line.starts_with('#'));
        lines.map(Self::parse).filter(move |exception| exception.kind == kind)
    }

    fn parse(line: &'static str) -> Self {
        let [kind, subjects, pattern, _reason] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("expected 4 columns in '{line}'");
        };
        let kind = match kind {
            "fault" => ExceptionKind::Fault,
            "unpinned" => ExceptionKind::Unpinned,
            "unrecorded" => ExceptionKind::Unrecorded,
            _ => panic!("the kind of '{line}' is {kind}; expected fault, unpinned or unrecorded"),
        };
        Self {
            line,
            kind,
            subjects: subjects.split(' ').map(WildMatch::new).collect(),
            pattern: WildMatch::new(pattern),
        }
    }

    pub fn applies_to(&self, subject: Subject) -> bool {
        self.subjects.iter().any(|pattern| pattern.matches(subject.get_name()))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.pattern.matches(text)
    }
}
