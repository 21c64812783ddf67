//! Searches eight bytes at once, as one little-endian number.
//!
//! A search gives *marks*: the top bit of the byte that it has found, and perhaps those of later bytes.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// `limit` is at most 128.
#[inline(always)]
pub fn first_below(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(ONES * u64::from(limit)) & !bytes & (ONES << 7)
}

#[inline(always)]
pub fn first_equal(bytes: u64, wanted: u8) -> u64 {
    first_below(bytes ^ (ONES * u64::from(wanted)), 1)
}

/// The bytes ahead of the first mark, and at most seven.
#[inline(always)]
pub fn ahead_of(marks: u64, bytes: u64) -> u64 {
    bytes & (marks ^ marks.wrapping_sub(1)) >> 8
}

/// Splits ahead of the first blank or control character.
#[inline(always)]
pub fn split_at_blank(text: &[u8]) -> (&[u8], &[u8]) {
    let mut length = 0;
    while let Some(block) = text[length..].first_chunk() {
        let block = u128::from_le_bytes(*block);
        let [low, high] = [block as u64, (block >> 64) as u64].map(|bytes| first_below(bytes, b'!'));
        match u128::from(high) << 64 | u128::from(low) {
            0 => length += size_of::<u128>(),
            marks => return text.split_at(length + marks.trailing_zeros() as usize / 8),
        }
    }
    text.split_at(text[length..].iter().position(|byte| *byte < b'!').map_or(text.len(), |end| length + end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_blank_is_found_at_any_place() {
        for length in 0..40 {
            let word: Vec<u8> = b"!a\x80\xa0\xff".iter().copied().cycle().take(length).collect();
            for rest in [&b""[..], b" ", b"\tv0, v1, v2, v3, v4"] {
                assert_eq!(split_at_blank(&[&word[..], rest].concat()), (&word[..], rest));
            }
        }
    }
}
