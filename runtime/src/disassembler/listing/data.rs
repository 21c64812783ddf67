//! Prints bytes that are not instructions.

use std::ops::Range;

use super::{Printer, put, put_hex, put_string};

const WORDS_PER_LINE: usize = 8;
const FEWEST_ZEROS_TO_SKIP: usize = 4 * WORDS_PER_LINE;
/// Outside a section of strings, shorter text is more likely to be numbers.
const SHORTEST_STRING: usize = 8;

impl Printer<'_> {
    /// Prints the marks at `start`, and returns where the next one is, or else `end`.
    fn until_next_mark(&mut self, start: u64, end: u64) -> u64 {
        self.marks_within(start..start + 1);
        self.marks.first().map_or(end, |mark| mark.offset.min(end))
    }

    pub(super) fn data(&mut self, Range { mut start, end }: Range<u64>, is_text: bool) {
        while start < end {
            let stop = self.until_next_mark(start, end);
            match self.next_field(stop) {
                Some(field) if field.range.start <= start => {
                    self.fields = &self.fields[1..];
                    self.marks_within(start..field.range.end);
                    self.out.extend_from_slice(&field.lines);
                    start = field.range.end;
                }
                field => {
                    let stop = field.map_or(stop, |field| field.range.start);
                    while start < stop {
                        start += self.data_line(self.bytes(start..stop), start, is_text) as u64;
                    }
                }
            }
        }
    }

    /// Prints the start of `bytes`, and returns how much of it.
    fn data_line(&mut self, bytes: &[u8], offset: u64, is_text: bool) -> usize {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros >= FEWEST_ZEROS_TO_SKIP || (zeros == bytes.len() && zeros > 4) {
            let zeros = if zeros == bytes.len() { zeros } else { zeros & !3 };
            self.skip(zeros as u64);
            return zeros;
        }
        let is_character = |byte: &&u8| if is_text { **byte != 0 } else { matches!(byte, b' '..=b'~' | b'\n') };
        let length = bytes.iter().take_while(is_character).count();
        if length >= SHORTEST_STRING || is_text {
            let is_terminated = bytes.get(length) == Some(&0);
            self.out.extend_from_slice(if is_terminated { b"\t.asciz " } else { b"\t.ascii " });
            put_string(&bytes[..length], self.out);
            self.out.push(b'\n');
            return length + usize::from(is_terminated);
        }
        match offset.wrapping_neg() as usize % 4 {
            0 if bytes.len() >= 4 => self.numbers(".long", 4, &bytes[..bytes.len().min(4 * WORDS_PER_LINE) & !3]),
            0 => self.numbers(".byte", 1, bytes),
            to_next_word => self.numbers(".byte", 1, &bytes[..bytes.len().min(to_next_word)]),
        }
    }

    fn numbers(&mut self, directive: &str, size: usize, bytes: &[u8]) -> usize {
        self.put_numbers(directive, size, bytes);
        self.out.push(b'\n');
        bytes.len()
    }

    pub(super) fn put_numbers(&mut self, directive: &str, size: usize, bytes: &[u8]) {
        put(self.out, &[b"\t", directive.as_bytes()]);
        for (index, number) in bytes.chunks(size).enumerate() {
            self.out.extend_from_slice(if index == 0 { b" 0x" } else { b", 0x" });
            number.iter().rev().for_each(|&byte| put_hex(byte.into(), 2, self.out));
        }
    }

    fn skip(&mut self, size: u64) {
        put(self.out, &[b"\t.skip ", itoa::Buffer::new().format(size).as_bytes(), b"\n"]);
    }

    pub(super) fn reserved(&mut self, Range { mut start, end }: Range<u64>) {
        while start < end {
            let stop = self.until_next_mark(start, end);
            self.skip(stop - start);
            start = stop;
        }
    }

    pub(super) fn padding(&mut self, Range { mut start, end }: Range<u64>, word: u32, alignment: Option<u64>) {
        while start < end {
            let stop = self.until_next_mark(start, end).next_multiple_of(4);
            self.marks_within(start..stop);
            if let Some(alignment) = alignment.filter(|_| stop == end) {
                self.out.extend(format!("\t.balignl {alignment}, {word:#010x}\n").bytes());
                start = start.next_multiple_of(alignment);
            }
            if start < stop {
                self.out.extend(format!("\t.fill {}, 4, {word:#010x}\n", (stop - start) / 4).bytes());
            }
            start = stop;
        }
    }
}
