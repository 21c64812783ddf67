//! A macro's body, split once at the places where something is put in.

use std::ops::Range;

use crate::syntax::{is_blank, is_name_byte, split_word};

/// Which spellings are replaced besides `\name` and `\()`.
#[derive(Clone, Copy)]
pub(super) struct Substitution {
    /// A parameter's name with no backslash.
    pub bare_names: bool,
    /// `\@`
    pub all_calls: bool,
    /// `\+`, and `&` after a name in alternate macros.
    pub llvm: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counters {
    pub all_calls: u64,
    pub own_calls: u64,
}

#[derive(Clone, Copy)]
enum Insert {
    Nothing,
    Argument(usize),
    AllCalls,
    OwnCalls,
}

pub(super) struct Template {
    /// Stretches of the body, each with what follows it.
    pieces: Vec<(Range<usize>, Insert)>,
    pub has_counters: bool,
}

impl Template {
    pub fn new(body: &[u8], names: &[&[u8]], substitution: Substitution) -> Self {
        let parameter = |text: &[u8]| {
            let (name, rest) = split_word(text);
            let joiner = substitution.bare_names && substitution.llvm && rest.starts_with(b"&");
            let index = names.iter().position(|known| *known == name)?;
            Some((Insert::Argument(index), name.len() + usize::from(joiner)))
        };
        let mut pieces = Vec::new();
        let (mut start, mut at) = (0, 0);
        // After CLRX's `local` the text is expanded once more, and `\()` has to last until then.
        let mut has_locals = false;
        while at < body.len() {
            has_locals |= substitution.bare_names && !substitution.llvm && declares_locals(&body[..at], &body[at..]);
            let found = match &body[at..] {
                [b'\\', b'(', b')', ..] if !has_locals => Some((Insert::Nothing, 3)),
                [b'\\', b'@', ..] if substitution.all_calls => Some((Insert::AllCalls, 2)),
                [b'\\', b'+', ..] if substitution.llvm => Some((Insert::OwnCalls, 2)),
                [b'\\', name @ ..] => parameter(name).map(|(insert, length)| (insert, length + 1)),
                name if substitution.bare_names && (at == start || !is_name_byte(body[at - 1])) => parameter(name),
                _ => None,
            };
            if let Some((insert, length)) = found {
                pieces.push((start..at, insert));
                (start, at) = (at + length, at + length);
            } else if substitution.bare_names {
                at += 1;
            } else {
                at = memchr::memchr(b'\\', &body[at + 1..]).map_or(body.len(), |distance| at + 1 + distance);
            }
        }
        pieces.push((start..body.len(), Insert::Nothing));
        let has_counters = pieces.iter().any(|(_, insert)| matches!(insert, Insert::AllCalls | Insert::OwnCalls));
        Self { pieces, has_counters }
    }

    /// Whether every expansion is the body itself.
    pub fn is_plain(&self) -> bool {
        self.pieces.len() == 1
    }

    /// Appends the expansion, or gives `None` when that would be longer than `room`.
    pub fn fill<'v>(
        &self,
        body: &[u8],
        argument: impl Fn(usize) -> &'v [u8],
        counters: Counters,
        room: usize,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let mut digits = itoa::Buffer::new();
        for (stretch, insert) in &self.pieces {
            out.extend_from_slice(&body[stretch.clone()]);
            let inserted = match *insert {
                Insert::Nothing => &[],
                Insert::Argument(index) => argument(index),
                Insert::AllCalls => digits.format(counters.all_calls).as_bytes(),
                Insert::OwnCalls => digits.format(counters.own_calls).as_bytes(),
            };
            if out.len() + inserted.len() > room {
                return None;
            }
            out.extend_from_slice(inserted);
        }
        Some(())
    }
}

fn declares_locals(before: &[u8], text: &[u8]) -> bool {
    text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"local"))
        && text.get(5).copied().is_some_and(is_blank)
        && matches!(before.iter().rfind(|&&byte| !is_blank(byte)), None | Some(b'\n' | b':' | b';'))
}
