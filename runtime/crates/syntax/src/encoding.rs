//! Names the encodings and the characters that cause errors and cannot be seen in an editor.

use bstr::ByteSlice;

/// Characters that come with text copied from a web page or a PDF file.
const CHARACTER_NAMES: [(char, char, &str); 10] = [
    ('\u{a0}', '\u{a0}', "no-break space"),
    ('\u{ad}', '\u{ad}', "soft hyphen"),
    ('\u{2000}', '\u{200a}', "typographic space"),
    ('\u{200b}', '\u{200f}', "zero-width character"),
    ('\u{2010}', '\u{2015}', "typographic dash"),
    ('\u{2018}', '\u{201f}', "typographic quotation mark"),
    ('\u{202f}', '\u{202f}', "narrow no-break space"),
    ('\u{2212}', '\u{2212}', "minus sign"),
    ('\u{3000}', '\u{3000}', "ideographic space"),
    ('\u{feff}', '\u{feff}', "byte-order mark"),
];

/// The error message for a text in UTF-16 or UTF-32, with a byte-order mark or with ASCII at its start.
pub fn describe_wide_encoding(text: &[u8]) -> Option<String> {
    let encoding = match text {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32",
        [1..=0x7f, 0, 0, 0, 1..=0x7f, 0, 0, 0, ..] | [0, 0, 0, 1..=0x7f, 0, 0, 0, 1..=0x7f, ..] => "UTF-32",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => {
            "UTF-16"
        }
        _ => return None,
    };
    Some(format!("this file is in {encoding}; save it as UTF-8"))
}

/// For an error at `column` of `line`: an addition to its message that names the first character that is not printable
/// ASCII, outside strings and ahead of any comment.
pub fn describe_unexpected_character(line: &[u8], column: usize) -> Option<String> {
    // The bound keeps many errors in one long line from taking quadratic time.
    const MAX_SEARCHED_LENGTH: usize = 1000;
    if describe_wide_encoding(line).is_some() || line.starts_with(b"\x7fELF") {
        return None;
    }
    let mut is_in_string = false;
    for (start, end, character) in line.char_indices().take(MAX_SEARCHED_LENGTH) {
        let starts_comment = matches!(line[start..], [b';' | b'#', ..] | [b'/', b'/' | b'*', ..]);
        is_in_string ^= character == '"' && !line[..start].ends_with(b"\\");
        if is_in_string {
            continue;
        }
        if starts_comment && start >= column {
            break;
        }
        if !character.is_ascii_graphic() && !character.is_ascii_whitespace() {
            return Some(format!("; column {} has {}", start + 1, name_character(character, &line[start..end])));
        }
    }
    None
}

fn name_character(character: char, bytes: &[u8]) -> String {
    if !bytes.is_utf8() {
        return format!("the byte {:#04x}, which is not UTF-8", bytes[0]);
    }
    let named = CHARACTER_NAMES.iter().find(|&&(first, last, _)| (first..=last).contains(&character));
    let other_name = if character.is_control() { "control character" } else { "not ASCII" };
    format!("U+{:04X} ({})", u32::from(character), named.map_or(other_name, |named| named.2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unexpected_characters_are_named() {
        for (line, expected) in [
            ("\u{a0}s_nop 0".as_bytes(), Some("; column 1 has U+00A0 (no-break space)")),
            ("s_nop \u{2212}1".as_bytes(), Some("; column 7 has U+2212 (minus sign)")),
            (b"s_nop\xa00", Some("; column 6 has the byte 0xa0, which is not UTF-8")),
            (b"s_nop\x000", Some("; column 6 has U+0000 (control character)")),
            (".error \"\u{e9}\" ; \u{e9}".as_bytes(), None),
        ] {
            assert_eq!(describe_unexpected_character(line, 0).as_deref(), expected);
        }
    }

    #[test]
    fn wide_encodings_are_detected_without_a_byte_order_mark() {
        assert!(describe_wide_encoding(b"s\0_\0n\0").is_some_and(|message| message.contains("UTF-16")));
        assert!(describe_wide_encoding(b"\xff\xfe\0\0s\0\0\0").is_some_and(|message| message.contains("UTF-32")));
        assert_eq!(describe_wide_encoding(b"\xef\xbb\xbfs_nop"), None);
    }
}
