//! Text as people save it.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::ReadError;

const SAMPLE_BYTES: usize = 64 << 10;
/// No editor leaves this many zeros at the end of a file, nor a disk block of them within it.
const ZERO_TAIL: [u8; 8] = [0; 8];
const ZERO_BLOCK: [u8; 512] = [0; 512];

/// For tables and settings, whose names and comments are often Chinese: CP936, UTF-8 or marked UTF-16.
///
/// Bytes that do not fit become U+FFFD, so that a stray comment does not cost the whole file.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // It is slow, so it is shown only a sample, from the first byte that could tell it anything.
    let telling = &bytes[encoding_rs::Encoding::ascii_valid_up_to(bytes)..];
    detector.feed(&telling[..telling.len().min(SAMPLE_BYTES)], telling.len() <= SAMPLE_BYTES);
    detector.guess(Some(b"cn"), Utf8Detection::Allow).decode(bytes).0
}

/// For files in which only ASCII matters: UTF-8 or marked UTF-16. Other bytes become U+FFFD.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The start of a file, to recognise it by. Zeros are left out, so that a file with too many is refused by name.
pub(crate) fn head(bytes: &[u8]) -> String {
    decode_lossy(&bytes[..bytes.len().min(256)]).replace('\0', "")
}

/// Names the cause if `bytes` is UTF-16 that neither decoder can tell, which would otherwise fail on every line.
pub fn refuse_unmarked_utf16(file: &str, bytes: &[u8]) -> Result<(), ReadError> {
    let start = decode_lossy(&bytes[..bytes.len().min(4096)]);
    let start = start.trim_end_matches('\0');
    if start.matches('\0').count() * 4 > start.len() && !start.contains("\0\0\0\0") {
        return Err(ReadError::new(file, "it seems to be UTF-16 without a byte order mark; save it as UTF-8"));
    }
    Ok(())
}

/// A fault if part of the file is zeros, as a copy that reserves its space first leaves it until it is done.
pub fn zero_fill(file: &str, bytes: &[u8]) -> Option<ReadError> {
    (bytes.ends_with(&ZERO_TAIL) || bytes.as_chunks().0.contains(&ZERO_BLOCK))
        .then(|| ReadError::new(file, "part of it is filled with zeros, as in a file that is half copied"))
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
            encoding_rs::GBK.encode(text).0.into_owned(),
        ] {
            assert_eq!(decode(&bytes), text);
            assert_eq!((refuse_unmarked_utf16("f", &bytes), zero_fill("f", &bytes)), (Ok(()), None));
        }
    }

    #[test]
    fn very_little_chinese_is_enough_to_tell_cp936() {
        for text in
            ["1\u{3000}a02", "// 城\n1", "祖龙城 world", "aliases = ['完美']", "# 副本\n", "name = \"天泪之城\""]
        {
            assert_eq!(decode(&encoding_rs::GBK.encode(text).0), text);
        }
    }

    #[test]
    fn unmarked_utf16_and_zero_filled_parts_are_named() {
        let wide = crate::testing::utf16("1 world 2 3 4\n");
        for bytes in [&wide[2..], &wide[3..]] {
            assert!(refuse_unmarked_utf16("f", bytes).unwrap_err().cause.contains("UTF-16"));
        }
        for bytes in [[&b"v 1 2 3\n"[..], &[0; 40]].concat(), [&b"v"[..], &[0; 1024], b"1 2 3"].concat()] {
            assert!(refuse_unmarked_utf16("f", &bytes).is_ok() && zero_fill("f", &bytes).is_some());
        }
        assert_eq!(zero_fill("f", b"v 1 2 3\n\0"), None);
    }

    #[test]
    fn every_line_ending_gives_the_same_lines() {
        for text in ["a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\n\r\nb"] {
            assert_eq!(lines(text).collect::<Vec<_>>(), [(1, "a"), (2, ""), (3, "b")]);
        }
    }
}
