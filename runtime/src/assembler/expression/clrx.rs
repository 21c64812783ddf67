//! What CLRX allows between an address and a number, besides sums and multiples.

use super::BinaryOp::{self, *};
use super::{Resolved, Specifier};
use crate::syntax::Dialect;

const WORD: i64 = 1 << 32;

/// The result, if one side is a number that takes half of the address, or keeps, inverts or hides all its bits.
pub(super) fn apply_to_address(operator: BinaryOp, left: Resolved, right: Resolved) -> Option<Resolved> {
    let (address, number, is_left) = match (left.number(), right.number()) {
        (None, Some(number)) => (left, number, true),
        (Some(number), None) => (right, number, false),
        _ => return None,
    };
    let with = |bits| match is_left {
        true => operator.apply(bits, number, Dialect::Clrx),
        false => operator.apply(number, bits, Dialect::Clrx),
    };
    let is_whole = address.specifier == Specifier::None;
    let low_half = Resolved { specifier: if is_whole { Specifier::Abs32Lo } else { address.specifier }, ..address };
    let high_half = Resolved { specifier: Specifier::Abs32Hi, ..address };
    match (operator, with(0)?, with(-1)?) {
        (And | Or | OrNot | LogicalAnd | LogicalOr, of_zeros, of_ones) if of_zeros == of_ones => {
            Some(Resolved::of_number(of_zeros))
        }
        (And | Or | Xor | OrNot, 0, -1) => Some(address),
        (Xor | OrNot, -1, 0) if is_whole => Some(address.complement()),
        (And, ..) if number as u32 == u32::MAX => Some(low_half),
        (Rem | UnsignedRem, ..) if is_left && number % WORD == 0 => Some(low_half),
        (ShiftRight, ..) if is_left && is_whole && number == 32 => Some(high_half),
        (Div | UnsignedDiv, ..) if is_left && is_whole && number == WORD => Some(high_half),
        _ => None,
    }
}
