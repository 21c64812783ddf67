//! The value of an expression: a number plus multiples of addresses.

use crate::assembler::SymbolId;

/// Which part of an address, or which way to it, a relocation gives: the `@rel32@lo` of `table@rel32@lo`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Specifier {
    #[default]
    None,
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32Lo,
    Rel32Hi,
    Rel64,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
}

impl Specifier {
    pub(super) fn named(lower_case: &[u8]) -> Option<Self> {
        Some(match lower_case {
            b"abs32@lo" => Self::Abs32Lo,
            b"abs32@hi" => Self::Abs32Hi,
            b"abs64" => Self::Abs64,
            b"rel32@lo" => Self::Rel32Lo,
            b"rel32@hi" => Self::Rel32Hi,
            b"rel64" => Self::Rel64,
            b"gotpcrel" => Self::GotPcRel,
            b"gotpcrel32@lo" => Self::GotPcRel32Lo,
            b"gotpcrel32@hi" => Self::GotPcRel32Hi,
            _ => return None,
        })
    }

    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Abs32Lo | Self::Abs32Hi | Self::Abs64)
    }
}

/// A multiple of the address of a label or of an undefined symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub symbol: SymbolId,
    pub factor: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolved {
    pub constant: i64,
    pub specifier: Specifier,
    /// No two are in the same section.
    pub(super) terms: [Option<Term>; 3],
    /// Whether labels went into it, even if they have cancelled out.
    pub(super) from_places: bool,
}

impl Resolved {
    pub(super) fn of_number(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub(super) fn of_symbol(symbol: SymbolId) -> Self {
        Self { terms: [Some(Term { symbol, factor: 1 }), None, None], from_places: true, ..Self::default() }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        self.terms.into_iter().flatten()
    }

    pub fn number(&self) -> Option<i64> {
        self.terms().next().is_none().then_some(self.constant)
    }

    /// The symbol, if the value is one symbol plus a number.
    pub fn symbol(&self) -> Option<SymbolId> {
        let mut terms = self.terms();
        terms.next().filter(|term| term.factor == 1 && terms.next().is_none()).map(|term| term.symbol)
    }

    /// Half of a number is taken at once. `None` if the specifier has no meaning for a number.
    pub(super) fn specified(self, specifier: Specifier) -> Option<Self> {
        let constant = match (self.number(), specifier) {
            (None, _) => return Some(Self { specifier, ..self }),
            (Some(number), Specifier::Abs64) => number,
            (Some(number), Specifier::Abs32Lo) => number & 0xffff_ffff,
            (Some(number), Specifier::Abs32Hi) => number >> 32 & 0xffff_ffff,
            _ => return None,
        };
        Some(Self { constant, ..self })
    }

    pub(super) fn complement(self) -> Self {
        Self { constant: !self.constant, ..self.times(-1) }
    }

    pub(super) fn times(self, factor: i64) -> Self {
        let scale = |term: Term| Term { factor: term.factor.wrapping_mul(factor), ..term };
        let terms = self.terms.map(|term| term.map(scale).filter(|term| term.factor != 0));
        Self { constant: self.constant.wrapping_mul(factor), terms, ..self }
    }
}
