//! Bare operands, which most are: `v7`, `s[4:7]`, `vcc` or `-1`, exactly as listings in both dialects write them.
//!
//! The tables have their text, and find the code of a short one by a hash.

use gcnkit_isa::instructions::{Codes, OperandSpec, SEPARATOR, Spelled, Text};

use super::reader::Reader;
use super::writer::Writer;
use crate::Builder;
use gcnkit_syntax::eight_bytes::{ahead_of, first_below, first_equal};
use gcnkit_syntax::put_start;

impl<'a> Reader<'a, '_> {
    /// Puts in a bare operand. Returns `false`, with no progress, if anything else comes next or if it does not fit.
    #[inline(always)]
    pub fn bare_operand(&mut self, codes: &Codes, builder: &mut Builder, spec: &OperandSpec) -> bool {
        let (code, rest) = match if spec.is_plain { self.listed_code(codes, spec.size) } else { None } {
            Some((code, rest @ ([] | [b',', ..]))) => (code, rest),
            Some((code, rest @ [b' ', b'a'..=b'z' | b':', ..])) => (code, &rest[1..]),
            _ => return false,
        };
        let fits = builder.bare(codes, spec, code);
        if fits {
            self.rest = rest;
        }
        fits
    }

    /// The code whose text at this size comes next, and what follows that text.
    #[inline(always)]
    fn listed_code(&self, codes: &Codes, size: u8) -> Option<(u16, &'a [u8])> {
        let bytes = self.next_bytes()?;
        if bytes.to_le_bytes()[1] == b'[' {
            // `v[12:15]` has the code of `v12`.
            let first = bytes & 0xff | bytes >> 16 << 8;
            let code = codes.spelled(ahead_of(first_equal(first, b':'), first))?.code;
            let text = codes.listed(code, size).skip(SEPARATOR.len());
            let (written, rest) = self.rest.split_at_checked(text.length())?;
            return text.is(written).then_some((code, rest));
        }
        // Blanks and commas come before all that a spelling holds.
        let ends = first_below(bytes, b'-');
        if ends == 0 {
            return None;
        }
        let spelled = codes.spelled(ahead_of(ends, bytes))?;
        let rest = self.rest.get(ends.trailing_zeros() as usize / 8..)?;
        (spelled.size == Spelled::ANY_SIZE || spelled.size == size).then_some((spelled.code, rest))
    }
}

impl Writer<'_> {
    /// `listed` starts with the separator.
    #[inline(always)]
    pub fn bare(&mut self, needs_comma: bool, listed: Text) {
        let text = listed.skip(usize::from(!needs_comma));
        put_start(text.block(), text.length(), self.out);
    }
}
