//! The operators of both dialects: spelling, precedence and arithmetic.

use crate::syntax::{Dialect, skip_blanks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
    Not,
}

impl UnaryOp {
    pub(super) fn apply(self, operand: i64) -> i64 {
        match self {
            Self::Negate => operand.wrapping_neg(),
            Self::Complement => !operand,
            Self::Not => (operand == 0).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    UnsignedDiv,
    Rem,
    UnsignedRem,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    And,
    Or,
    Xor,
    OrNot,
    Add,
    Sub,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
    LogicalAnd,
    LogicalOr,
}

use BinaryOp::*;

/// A binary operator as it stands in an expression.
#[derive(Clone, Copy)]
pub(super) struct Infix {
    pub operator: BinaryOp,
    pub precedence: u8,
}

/// By their byte. They have the same precedence in both dialects.
static SHORT_OPERATORS: [Infix; 256] = {
    let mut table = [Infix::END; 256];
    let mut byte = 0;
    while byte < table.len() {
        if let Some((operator, _)) = BinaryOp::at(&[byte as u8], Dialect::Llvm) {
            table[byte] = Infix::of(operator, Dialect::Llvm);
        }
        byte += 1;
    }
    table
};

impl Infix {
    /// Where no operator follows. It binds less tightly than any.
    pub const END: Self = Self { operator: Mul, precedence: 0 };

    const fn of(operator: BinaryOp, dialect: Dialect) -> Self {
        Self { operator, precedence: operator.precedence(dialect) }
    }

    /// Steps over the operator that comes next, if there is one.
    #[inline(always)]
    pub fn read(text: &mut &[u8], dialect: Dialect) -> Self {
        let rest = skip_blanks(text);
        let [first, after @ ..] = rest else { return Self::END };
        let short = SHORT_OPERATORS[usize::from(*first)];
        let (infix, length) = match after {
            _ if short.precedence == 0 && *first != b'=' => return Self::END,
            [b'/' | b'%' | b'&' | b'|' | b'=' | b'<' | b'>' | b'@', ..] => Self::longest(rest, dialect),
            _ => (short, 1),
        };
        if infix.precedence > 0 {
            *text = &rest[length..];
        }
        infix
    }

    #[inline(never)]
    fn longest(text: &[u8], dialect: Dialect) -> (Self, usize) {
        BinaryOp::at(text, dialect).map_or((Self::END, 0), |(operator, length)| (Self::of(operator, dialect), length))
    }
}

impl BinaryOp {
    /// The operator at the start of `text`, and its length.
    #[inline]
    const fn at(text: &[u8], dialect: Dialect) -> Option<(Self, usize)> {
        let clrx = matches!(dialect, Dialect::Clrx);
        Some(match text {
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Sub, 1),
            [b'*', ..] => (Mul, 1),
            [b'^', ..] => (Xor, 1),
            [b'/', b'/', ..] if clrx => (UnsignedDiv, 2),
            [b'/', ..] => (Div, 1),
            [b'%', b'%', ..] if clrx => (UnsignedRem, 2),
            [b'%', ..] => (Rem, 1),
            [b'&', b'&', ..] => (LogicalAnd, 2),
            [b'&', ..] => (And, 1),
            [b'|', b'|', ..] => (LogicalOr, 2),
            [b'|', ..] => (Or, 1),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2),
            [b'!', ..] => (OrNot, 1),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'<', b'=', b'@', ..] if clrx => (BelowOrEqual, 3),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'<', b'@', ..] if clrx => (Below, 2),
            [b'<', ..] => (Less, 1),
            [b'>', b'>', b'>', ..] if clrx => (SignedShiftRight, 3),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'>', b'=', b'@', ..] if clrx => (AboveOrEqual, 3),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'>', b'@', ..] if clrx => (Above, 2),
            [b'>', ..] => (Greater, 1),
            _ => return None,
        })
    }

    /// A higher number binds tighter. The order is GNU as's.
    #[inline(always)]
    const fn precedence(self, dialect: Dialect) -> u8 {
        match self {
            Mul | Div | UnsignedDiv | Rem | UnsignedRem | ShiftLeft | ShiftRight | SignedShiftRight => 6,
            And | Or | Xor | OrNot => 5,
            Add | Sub => 4,
            LogicalAnd if matches!(dialect, Dialect::Llvm) => 2,
            LogicalAnd | LogicalOr => 1,
            _ => 3,
        }
    }

    pub(super) fn is_comparison(self) -> bool {
        self.precedence(Dialect::Llvm) == 3
    }

    /// `None` for a division by zero. A comparison that holds is -1.
    #[inline(always)]
    pub(super) fn apply(self, left: i64, right: i64, dialect: Dialect) -> Option<i64> {
        let (unsigned_left, unsigned_right) = (left as u64, right as u64);
        let all_ones_if = |holds: bool| -i64::from(holds);
        // LLVM shifts by the count's low six bits; CLRX shifts everything out.
        let count = || if dialect == Dialect::Llvm { unsigned_right % 64 } else { unsigned_right.min(64) } as u32;
        Some(match self {
            Div | Rem if right == 0 => return None,
            Mul => left.wrapping_mul(right),
            Div => left.wrapping_div(right),
            Rem => left.wrapping_rem(right),
            UnsignedDiv => unsigned_left.checked_div(unsigned_right)? as i64,
            UnsignedRem => unsigned_left.checked_rem(unsigned_right)? as i64,
            ShiftLeft => left.unbounded_shl(count()),
            ShiftRight => unsigned_left.unbounded_shr(count()) as i64,
            SignedShiftRight => left.unbounded_shr(count()),
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            OrNot => left | !right,
            Add => left.wrapping_add(right),
            Sub => left.wrapping_sub(right),
            Equal => all_ones_if(left == right),
            NotEqual => all_ones_if(left != right),
            Less => all_ones_if(left < right),
            LessOrEqual => all_ones_if(left <= right),
            Greater => all_ones_if(left > right),
            GreaterOrEqual => all_ones_if(left >= right),
            Below => all_ones_if(unsigned_left < unsigned_right),
            BelowOrEqual => all_ones_if(unsigned_left <= unsigned_right),
            Above => all_ones_if(unsigned_left > unsigned_right),
            AboveOrEqual => all_ones_if(unsigned_left >= unsigned_right),
            LogicalAnd => (left != 0 && right != 0).into(),
            LogicalOr => (left != 0 || right != 0).into(),
        })
    }
}
