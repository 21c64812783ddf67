//! The comments that silence a finding.

use memchr::memmem;
use nom::Parser;
use nom::bytes::complete::{tag, take_till};
use nom::character::complete::space0;
use nom::sequence::delimited;

/// What the source of a binary needs if one of its kernels uses more registers than it allocates.
pub const ALLOW_REGISTER_COUNT: &str = "/* gcnkit: allow-everywhere(register-count) */";

const MARK: &[u8] = b"gcnkit:";
const COMMENT_STARTS: [&[u8]; 4] = [b"//", b";", b"#", b"/*"];

/// The names in each `gcnkit: VERB(NAME, ...)` of a text.
fn names<'a>(text: &'a [u8], verb: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let lists = memmem::find_iter(text, MARK).filter_map(move |start| {
        let list = take_till(|byte| matches!(byte, b')' | b'(' | b'\n'));
        let mut comment = delimited((space0::<_, ()>, tag(verb), tag("(")), list, tag(")"));
        comment.parse(&text[start + MARK.len()..]).ok().map(|(_, list)| list)
    });
    lists.flat_map(|list: &[u8]| list.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
}

/// The findings that a file silences in the whole source.
pub fn everywhere(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    names(file, "allow-everywhere")
}

/// Whether a line silences a finding, or a comment that has the line above to itself does.
pub fn at_line([above, line]: [&[u8]; 2], name: &str) -> bool {
    let is_comment = COMMENT_STARTS.iter().any(|start| above.trim_ascii_start().starts_with(start));
    let above = if is_comment { above } else { &[] };
    names(line, "allow").chain(names(above, "allow")).any(|allowed| allowed == name.as_bytes())
}
