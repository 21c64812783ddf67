//! Names for the parts of an operand, which requirements and snapshots share.

use gcnkit_isa::instructions::{OperandSpec, Piece, classes};

const CLASS_NAMES: [(u16, &str); 13] = [
    (classes::VGPR, "v"),
    (classes::AGPR, "a"),
    (classes::SGPR, "s"),
    (classes::M0, "m0"),
    (classes::EXEC_LO, "exec_lo"),
    (classes::EXEC_HI, "exec_hi"),
    (classes::NULL, "null"),
    (classes::STATUS, "status"),
    (classes::LDS, "lds"),
    (classes::INLINE, "inline"),
    (classes::LITERAL, "literal"),
    (classes::LITERAL64, "literal64"),
    (classes::OFF, "off"),
];

/// `set` is a set of [`classes`].
pub fn format_classes(set: u16) -> String {
    let names = CLASS_NAMES.iter().filter(|(class, _)| set & class != 0).map(|(_, name)| *name);
    names.collect::<Vec<_>>().join("|")
}

/// The single bits that belong to an operand.
pub fn list_flags(spec: &OperandSpec) -> impl Iterator<Item = (&'static str, Piece)> {
    let flags = [
        ("neg", spec.neg),
        ("abs", spec.abs),
        ("sext", spec.sext),
        ("high", spec.high),
        ("accumulator", spec.accumulator),
        ("present", spec.present),
    ];
    flags.into_iter().filter(|(_, flag)| flag.exists())
}
