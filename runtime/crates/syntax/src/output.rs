//! Appends numbers and short texts to a listing.
//!
//! A copy of known size is far quicker than one of any size, so these copy a whole block and cut it back.

/// Appends the first `length` bytes of a block.
#[inline(always)]
pub fn put_start<const SIZE: usize>(block: &[u8; SIZE], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(block);
    out.truncate(end);
}

/// The digits of each small number, and in the last byte how many there are.
static DECIMALS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < table.len() {
        let [hundreds, tens, ones] =
            [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        table[number] = match number {
            0..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

#[inline(always)]
pub fn put_decimal(value: i64, out: &mut Vec<u8>) {
    match usize::try_from(value).ok().and_then(|index| DECIMALS.get(index)) {
        Some(digits @ [.., length]) => put_start(digits, usize::from(*length), out),
        None => put_integer(value, out),
    }
}

/// In decimal, for any type of integer.
pub fn put_integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

static HEX_PAIRS: [[u8; 2]; 256] = {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut table = [[0; 2]; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = [DIGITS[byte >> 4], DIGITS[byte & 15]];
        byte += 1;
    }
    table
};

/// All eight digits.
#[inline(always)]
pub fn hex_digits(value: u32) -> [u8; 8] {
    let pair = |byte: u8| u64::from(u16::from_le_bytes(HEX_PAIRS[usize::from(byte)]));
    value.to_le_bytes().into_iter().fold(0, |digits, byte| digits << 16 | pair(byte)).to_le_bytes()
}

/// Appends at least `digits` digits, from 1 to 16, without a prefix.
#[inline(always)]
pub fn put_hex(value: u64, digits: u32, out: &mut Vec<u8>) {
    let (high, low) = ((value >> u32::BITS) as u32, value as u32);
    if high == 0 && digits <= 8 {
        return put_short_hex(low, digits, out);
    }
    put_short_hex(high, digits.saturating_sub(8), out);
    put_short_hex(low, 8, out);
}

#[inline(always)]
fn put_short_hex(value: u32, digits: u32, out: &mut Vec<u8>) {
    let digits = digits.max((u32::BITS - value.leading_zeros()).div_ceil(4));
    put_start(&hex_digits(value << (u32::BITS - 4 * digits)), digits as usize, out);
}
