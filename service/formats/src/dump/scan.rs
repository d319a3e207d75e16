//! Finds where quoted text ends, and where a statement or a row starts again after damage.

/// What a line starts with when it begins a statement, whatever was left open before it.
const OPENERS: [&str; 5] = ["insert into ", "insert ignore into ", "replace into ", "delete from ", "set @"];

/// In any letter case.
pub(crate) fn starts_with(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub(crate) fn opens_statement(line: &[u8]) -> bool {
    OPENERS.iter().any(|opener| starts_with(line, opener))
}

pub(crate) fn opens_row(line: &[u8]) -> bool {
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    matches!(line[indent..], [b'(', b'0'..=b'9' | b'@' | b'-', ..])
}

/// Whether the bracket at `at` opens the next row of a dump that has them all on one line.
pub(crate) fn opens_inline_row(bytes: &[u8], at: usize) -> bool {
    let numbers = bytes[at + 1..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b','));
    bytes[..at].ends_with(b",") && numbers.filter(|&&byte| byte == b',').count() >= 2
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

pub(crate) fn line_end(bytes: &[u8], from: usize) -> usize {
    bytes[from..].iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |length| from + length)
}

/// The offset after the quoted text that starts at `open`, or as an error, where it should have been closed by.
///
/// Text may hold what looks like the next row or statement. That ends it only if it cannot be read as valid SQL.
pub(crate) fn quote_end(bytes: &[u8], open: usize) -> Result<usize, usize> {
    let mut at = open + 1;
    while let Some(&byte) = bytes.get(at) {
        let looks_left_open = match byte {
            _ if byte == bytes[open] => return Ok(at + 1),
            b'\\' if bytes[open] != b'`' => {
                at += 1;
                false
            }
            b'\n' => {
                let next = &bytes[at + 1..];
                opens_statement(next) || (opens_row(next) && bytes[..at].trim_ascii_end().ends_with(b"),"))
            }
            b'(' => bytes[..at].ends_with(b"),") && opens_inline_row(bytes, at),
            _ => false,
        };
        if looks_left_open {
            // A dump that was escaped twice has no closing quote at all, and each row would search the rest of it.
            if bytes[..open].ends_with(b"\\") {
                return Err(at);
            }
            return valid_quote_end(bytes, bytes[open], at).ok_or(at);
        }
        at += 1;
    }
    Err(bytes.len())
}

/// Where MySQL would end the text that holds `at`, if SQL can go on from there. After a quote that was left open, the
/// next one opens another text, and is followed by that text's words.
fn valid_quote_end(bytes: &[u8], quote: u8, mut at: usize) -> Option<usize> {
    const MARKS: [&str; 8] = [",", ")", ";", "$$", "//", "/*", "-- ", "# "];
    const KEYWORDS: [&str; 11] = ["where", "and", "or", "on", "order", "limit", "collate", "as", "from", "else", "end"];
    loop {
        match *bytes.get(at)? {
            b'\\' if quote != b'`' => at += 2,
            byte if byte == quote && bytes.get(at + 1) == Some(&quote) => at += 2,
            byte if byte == quote => break,
            _ => at += 1,
        }
    }
    let rest = bytes[at + 1..].trim_ascii_start();
    let word = &rest[..rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    let is_spaced = rest.len() < bytes.len() - at - 1;
    let goes_on = rest.is_empty()
        || MARKS.iter().any(|mark| starts_with(rest, mark))
        || (is_spaced && KEYWORDS.iter().any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes())));
    goes_on.then_some(at + 1)
}
