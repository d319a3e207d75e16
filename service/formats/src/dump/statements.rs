//! Cuts a script into statements, and takes out its comments.

use std::borrow::Cow;

use super::scan::{count_lines, line_end, opens_statement, quote_end, starts_with};

/// One statement, with spaces in place of its comments.
pub(crate) struct Statement<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) line: usize,
    /// Something left open that hides the rest of the file, with its line.
    pub(crate) fault: Option<(usize, &'static str)>,
}

pub(crate) struct Statements<'a> {
    text: &'a str,
    at: usize,
    line: usize,
    delimiter: &'a str,
    /// MySQL runs what is inside `/*! ... */`, so only its marks are skipped.
    in_conditional: bool,
    open_comment: Option<usize>,
}

impl<'a> Statements<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, at: 0, line: 1, delimiter: ";", in_conditional: false, open_comment: None }
    }

    /// The end of the comment that starts at `at`, if one does.
    fn comment_end(&mut self, at: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        match bytes[at..] {
            // `//` is not SQL, but the published definition of `path_points` has it.
            [b'#', ..] | [b'/', b'/', ..] | [b'-', b'-'] => Some(line_end(bytes, at)),
            [b'-', b'-', next, ..] if next.is_ascii_whitespace() || at == 0 || bytes[at - 1] == b'\n' => {
                Some(line_end(bytes, at))
            }
            [b'*', b'/', ..] if self.in_conditional => {
                self.in_conditional = false;
                Some(at + 2)
            }
            [b'/', b'*', b'!', ..] if !starts_with(&bytes[at + 3..], "999999") => {
                self.in_conditional = true;
                Some(at + 3 + bytes[at + 3..].iter().take_while(|byte| byte.is_ascii_digit()).count())
            }
            [b'/', b'*', ..] => Some(self.text[at + 2..].find("*/").map_or_else(
                || {
                    self.open_comment = Some(at);
                    bytes.len()
                },
                |length| at + length + 4,
            )),
            _ => None,
        }
    }

    fn move_to(&mut self, offset: usize) {
        self.line += count_lines(&self.text.as_bytes()[self.at..offset]);
        self.at = offset;
    }

    /// Goes to the next statement's first letter, obeying any `DELIMITER` on the way.
    fn skip_filler(&mut self) {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() {
            let rest = &bytes[self.at..];
            let next = if rest[0].is_ascii_whitespace() {
                self.at + 1
            } else if rest.starts_with(self.delimiter.as_bytes()) {
                self.at + self.delimiter.len()
            } else if rest.starts_with("\u{FEFF}".as_bytes()) {
                self.at + 3
            } else if starts_with(rest, "delimiter ") {
                let end = line_end(bytes, self.at);
                self.delimiter = self.text[self.at..end].split_whitespace().nth(1).unwrap_or(";");
                end
            } else if let Some(end) = self.comment_end(self.at) {
                end
            } else {
                return;
            };
            self.move_to(next);
        }
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        self.skip_filler();
        let (bytes, delimiter) = (self.text.as_bytes(), self.delimiter.as_bytes());
        let start = self.at;
        let line = self.line;
        let mut at = start;
        let mut copied = start;
        let mut cleaned = String::new();
        let mut open_quote = None;
        while let Some(&byte) = bytes.get(at) {
            at = match byte {
                _ if byte == delimiter[0] && bytes[at..].starts_with(delimiter) => break,
                b'\n' if delimiter == b";" && opens_statement(&bytes[at + 1..]) => break,
                b'\'' | b'"' | b'`' => quote_end(bytes, at).unwrap_or_else(|end| {
                    open_quote = (end == bytes.len()).then_some(at);
                    end
                }),
                b'#' | b'/' | b'-' | b'*' => self.comment_end(at).map_or(at + 1, |end| {
                    cleaned.push_str(&self.text[copied..at]);
                    cleaned.push(' ');
                    cleaned.extend(std::iter::repeat_n('\n', count_lines(&bytes[at..end])));
                    copied = end;
                    end
                }),
                _ => at + 1,
            };
        }
        self.move_to(at);
        let open = match self.open_comment.take() {
            Some(offset) => Some((offset, "a comment is never closed")),
            None => open_quote.map(|offset| (offset, "a quote is never closed")),
        };
        let fault = open.map(|(offset, cause)| (1 + count_lines(&bytes[..offset]), cause));
        let rest = &self.text[copied..at];
        let text = if cleaned.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(cleaned + rest) };
        (at > start || fault.is_some()).then_some(Statement { text, line, fault })
    }
}
