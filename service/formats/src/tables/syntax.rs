//! What the text tables share: comments, fields, quotes, headers and numbers.

use std::borrow::Cow;
use std::str::FromStr;

use super::Problems;
use crate::text;

/// Calls `read` with the number and content of each line that holds more than comments, and reports its errors.
///
/// Comments are `// ...`, `# ...` and `/* ... */`, outside quotes.
pub(super) fn each_line(
    bytes: &[u8],
    problems: &mut Problems,
    mut read: impl FnMut(usize, &str) -> Result<(), String>,
) {
    if let Err(error) = text::refuse_unmarked_utf16(problems.file, bytes) {
        return problems.listed.push(error);
    }
    let text = text::decode(bytes);
    let closers = || text::lines(&text).filter(|(_, line)| line.contains("*/"));
    let last_closer = if text.contains("/*") { closers().last().map_or(0, |(number, _)| number) } else { 0 };
    let mut in_block = false;
    for (number, line) in text::lines(&text) {
        let content = without_comments(line, &mut in_block);
        let outcome = if in_block && number >= last_closer {
            in_block = false;
            Err("a comment opens with /* and never closes".to_owned())
        } else {
            content.and_then(|content| match content.trim_matches(is_separator) {
                "" => Ok(()),
                content => read(number, content),
            })
        };
        if let Err(cause) = outcome {
            problems.report(number, cause);
        }
    }
}

fn without_comments<'a>(line: &'a str, in_block: &mut bool) -> Result<Cow<'a, str>, String> {
    if !*in_block && !line.bytes().any(|byte| matches!(byte, b'/' | b'#' | b'"')) {
        return Ok(Cow::Borrowed(line));
    }
    let mut kept = String::new();
    let mut rest = line;
    let mut quoted = false;
    while let Some(next) = rest.chars().next() {
        // Within a word these marks belong to it, as in a model's path.
        let between_fields = !quoted && kept.chars().next_back().is_none_or(|c| is_separator(c) || "\"{})".contains(c));
        let after_value = || !quoted && (kept.ends_with(|c: char| c.is_ascii_digit()) || has_extension(&kept));
        let opens = |mark| rest.starts_with(mark) && (between_fields || after_value());
        if *in_block {
            let Some((_, after)) = rest.split_once("*/") else { break };
            (rest, *in_block) = (after, false);
            kept.push(' ');
        } else if opens("/*") {
            (rest, *in_block) = (&rest[2..], true);
        } else if opens("//") || (next == '#' && (between_fields || (!quoted && has_extension(&kept)))) {
            break;
        } else {
            quoted ^= next == '"';
            kept.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    if quoted { Err("a quote is never closed".to_owned()) } else { Ok(Cow::Owned(kept)) }
}

/// Whether `text` ends as a file's name does, with a point, a letter and perhaps more letters or digits.
pub(super) fn has_extension(text: &str) -> bool {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    stem.ends_with('.') && text[stem.len()..].starts_with(|c: char| c.is_ascii_alphabetic())
}

/// Also the spaces of a Chinese keyboard, and the byte order mark of a file that was appended.
pub(super) fn is_separator(c: char) -> bool {
    c <= ' ' || matches!(c, '\u{a0}' | '\u{3000}' | '\u{feff}') || is_delimiter(c)
}

/// A separator that can be seen, from either keyboard.
pub(super) fn is_delimiter(c: char) -> bool {
    matches!(c, ',' | ';' | '，' | '；')
}

/// Refuses separators that would shift the columns, among the first `columns` fields of `line`: an empty field, or
/// a comma between digits when other numbers are parted without one.
pub(super) fn check_separators(line: &str, columns: usize) -> Result<(), String> {
    if !line.contains(is_delimiter) {
        return Ok(());
    }
    let mut fields = Fields(line);
    let mut last = fields.next().unwrap_or_default();
    let mut tight_comma = None;
    let mut no_comma = false;
    for column in 2..=columns {
        let gap = &fields.0[..fields.0.len() - fields.rest().len()];
        let Some(field) = fields.next() else { break };
        if gap.matches(is_delimiter).count() > 1 {
            return Err(format!("field {column} is empty"));
        }
        if [last, field].iter().all(|text| text.parse::<f64>().is_ok()) {
            no_comma |= !gap.contains([',', '，']);
            if matches!(gap, "," | "，") && !last.contains('.') && field.bytes().all(|byte| byte.is_ascii_digit()) {
                tight_comma = tight_comma.or(Some((last, field)));
            }
        }
        last = field;
    }
    match tight_comma.filter(|_| no_comma) {
        Some((whole, part)) => Err(format!(
            "{} may be one number or two; write decimals with a point",
            excerpt(&format!("{whole},{part}"))
        )),
        None => Ok(()),
    }
}

/// The fields of a line: words, quoted text without its quotes, and single braces.
#[derive(Clone, Debug)]
pub(super) struct Fields<'a>(pub(super) &'a str);

impl<'a> Fields<'a> {
    /// What has not been taken, from the next field on.
    pub(super) fn rest(&self) -> &'a str {
        self.0.trim_start_matches(is_separator)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let (field, after) = match rest.as_bytes().first()? {
            b'"' => rest[1..].split_once('"').unwrap_or((&rest[1..], "")),
            b'{' | b'}' => rest.split_at(1),
            _ => rest.split_at(rest.find(|c| is_separator(c) || matches!(c, '"' | '{' | '}')).unwrap_or(rest.len())),
        };
        self.0 = after;
        Some(field.trim())
    }
}

/// Tells a line of column names from a bad row.
#[derive(Default)]
pub(super) struct Header {
    line: Option<String>,
    has_seen_row: bool,
}

impl Header {
    pub(super) fn note_row(&mut self) {
        self.has_seen_row = true;
    }

    /// A header has at least five words and no number. It comes before every row, or repeats one that did.
    pub(super) fn matches(&mut self, line: &str) -> bool {
        let is_words = Fields(line).count() >= 5 && Fields(line).all(|field| field.parse::<f64>().is_err());
        if is_words && !self.has_seen_row {
            self.line = Some(line.to_owned());
        }
        is_words && self.line.as_deref().is_some_and(|header| Fields(header).eq(Fields(line)))
    }
}

/// Reads the field called `name`, which must be `expected` and pass `accept`.
pub(super) fn number<T: FromStr>(
    field: &str,
    name: &str,
    expected: &str,
    accept: impl FnOnce(&T) -> bool,
) -> Result<T, String> {
    field.parse().ok().filter(accept).ok_or_else(|| format!("{name} is {}, which is not {expected}", excerpt(field)))
}

/// The start of `text`, quoted for a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
