//! Text as people save it: any common encoding, and any line ending.

use std::borrow::Cow;

use encoding_rs::{Encoding, GBK, UTF_16BE, UTF_16LE};

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, and otherwise CP936.
///
/// Bytes that fit none of them become U+FFFD, so that a stray comment does not cost the whole file.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark..]).0;
    }
    if let Some(encoding) = unmarked_utf16(bytes) {
        return encoding.decode_without_bom_handling(bytes).0;
    }
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => GBK.decode_without_bom_handling(bytes).0,
    }
}

/// Digits and spaces leave a zero in every other byte of UTF-16, and 8-bit text has none.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let pairs = &bytes.as_chunks::<2>().0[..(bytes.len() / 2).min(4096)];
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count();
    let (encoding, zeros) = [(UTF_16LE, zeros(1)), (UTF_16BE, zeros(0))].into_iter().max_by_key(|&(_, zeros)| zeros)?;
    (zeros * 8 > pairs.len()).then_some(encoding)
}

/// Each line with its number, counted from 1. Lines end with LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split_terminator('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    (1..).zip(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "1\u{3000}\u{3000}\u{3000}\u{3000}祖龙城 2.5\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            GBK.encode(text).0.into_owned(),
            little,
            big,
        ] {
            assert_eq!(decode(&bytes), text);
        }
    }

    #[test]
    fn every_line_ending_gives_the_same_lines() {
        for text in ["a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\n\r\nb"] {
            assert_eq!(lines(text).collect::<Vec<_>>(), [(1, "a"), (2, ""), (3, "b")]);
        }
    }
}
