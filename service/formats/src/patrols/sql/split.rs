//! Finds where statements, rows and cells end, and finds its feet again after damage.

use std::borrow::Cow;

/// What a line starts with when it begins a statement, whatever was left open before it.
const OPENERS: [&str; 5] = ["insert into ", "insert ignore into ", "replace into ", "delete from ", "set @"];

fn starts_with(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn opens_statement(line: &[u8]) -> bool {
    OPENERS.iter().any(|opener| starts_with(line, opener))
}

fn opens_row(line: &[u8]) -> bool {
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    matches!(line[indent..], [b'(', b'0'..=b'9' | b'@' | b'-', ..])
}

/// Whether the bracket at `at` opens the next row of a dump that has them all on one line.
fn opens_inline_row(bytes: &[u8], at: usize) -> bool {
    let numbers = bytes[at + 1..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b','));
    bytes[..at].ends_with(b",") && numbers.filter(|&&byte| byte == b',').count() >= 2
}

fn count_lines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

fn line_end(bytes: &[u8], from: usize) -> usize {
    bytes[from..].iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |length| from + length)
}

/// The offset after the quoted text that starts at `open`, or as an error, where it should have been closed by.
///
/// Text may hold what looks like the next row or statement. That ends it only if it cannot be read as valid SQL.
fn quote_end(bytes: &[u8], open: usize) -> Result<usize, usize> {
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

/// One statement, with spaces in place of its comments.
pub(super) struct Statement<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) line: usize,
    /// Something left open that hides the rest of the file, with its line.
    pub(super) fault: Option<(usize, &'static str)>,
}

pub(super) struct Statements<'a> {
    text: &'a str,
    at: usize,
    line: usize,
    delimiter: &'a str,
    /// MySQL runs what is inside `/*! ... */`, so only its marks are skipped.
    in_conditional: bool,
    open_comment: Option<usize>,
}

impl<'a> Statements<'a> {
    pub(super) fn new(text: &'a str) -> Self {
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
        let (start, line) = (self.at, self.line);
        let (mut at, mut copied, mut cleaned) = (start, start, String::new());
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

/// What stands between two brackets.
pub(super) struct Group<'a> {
    pub(super) text: &'a str,
    pub(super) line: usize,
    /// How many cells it has.
    pub(super) width: usize,
    pub(super) fault: Option<&'static str>,
}

impl<'a> Group<'a> {
    pub(super) fn cells(&self) -> Vec<&'a str> {
        cells(self.text)
    }
}

/// Cuts `text` at the commas outside brackets and quotes. There is always at least one piece.
pub(super) fn cells(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let (mut cells, mut start, mut at, mut depth) = (Vec::with_capacity(16), 0, 0, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\'' | b'"' | b'`' => at = quote_end(bytes, at).unwrap_or(bytes.len()) - 1,
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => {
                cells.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    cells.push(text[start..].trim());
    cells
}

/// A place in a statement, never on white space.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    pub(super) line: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, line: usize) -> Self {
        let mut cursor = Self { rest: text, line };
        cursor.take(0);
        cursor
    }

    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = (&self.rest[..length], self.rest[length..].trim_start());
        self.line += count_lines(&self.rest.as_bytes()[..self.rest.len() - rest.len()]);
        self.rest = rest;
        taken
    }

    pub(super) fn eat(&mut self, mark: char) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len_utf8()).is_empty()
    }

    fn word(&self) -> &'a str {
        let is_outside = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$');
        &self.rest[..self.rest.find(is_outside).unwrap_or(self.rest.len())]
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        self.word().eq_ignore_ascii_case(keyword) && !self.take(keyword.len()).is_empty()
    }

    pub(super) fn skip_keywords(&mut self, keywords: &[&str]) {
        while keywords.iter().any(|keyword| self.keyword(keyword)) {}
    }

    pub(super) fn is_at(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.word().eq_ignore_ascii_case(keyword))
    }

    /// Passes one word, quoted text or mark.
    pub(super) fn skip_piece(&mut self) {
        let length = match self.rest.chars().next() {
            Some('\'' | '"' | '`') => quote_end(self.rest.as_bytes(), 0).unwrap_or_else(|end| end),
            first => self.word().len().max(first.map_or(0, char::len_utf8)),
        };
        self.take(length);
    }

    /// What comes before the first of `keywords` outside brackets, and the rest from there on.
    pub(super) fn split_before(self, keywords: &[&str]) -> (Self, Self) {
        let mut after = self;
        while !after.rest.is_empty() && !after.is_at(keywords) {
            if after.group().is_none() {
                after.skip_piece();
            }
        }
        (Self { rest: &self.rest[..self.rest.len() - after.rest.len()], ..self }, after)
    }

    /// A word, quoted or not.
    pub(super) fn name(&mut self) -> Option<&'a str> {
        if self.rest.starts_with(['`', '"']) {
            let end = quote_end(self.rest.as_bytes(), 0).ok()?;
            return Some(&self.take(end)[1..end - 1]);
        }
        Some(self.take(self.word().len())).filter(|word| !word.is_empty())
    }

    /// A name, without the database before it.
    pub(super) fn table_name(&mut self) -> Option<&'a str> {
        let name = self.name()?;
        if self.eat('.') { self.name() } else { Some(name) }
    }

    pub(super) fn group(&mut self) -> Option<Group<'a>> {
        let (bytes, line) = (self.rest.strip_prefix('(')?.as_bytes(), self.line);
        let (mut at, mut depth, mut width) = (0, 0_usize, 1);
        let fault = loop {
            match bytes.get(at) {
                None => break Some("the row is not closed"),
                Some(b'\n') if width > 3 && opens_row(&bytes[at + 1..]) => break Some("the row is not closed"),
                Some(b'\'' | b'"' | b'`') => match quote_end(bytes, at) {
                    Ok(end) => at = end - 1,
                    Err(end) => {
                        at = end;
                        break Some("a quote in the row is not closed");
                    }
                },
                Some(b')') if depth == 0 => break None,
                Some(b')') => depth -= 1,
                Some(b'(') if width > 3 && opens_inline_row(bytes, at) => break Some("the row is not closed"),
                Some(b'(') => depth += 1,
                Some(b',') if depth == 0 => width += 1,
                Some(_) => {}
            }
            at += 1;
        };
        let text = &self.take(1 + at + usize::from(fault.is_none()))[1..1 + at];
        Some(Group { text, line, width, fault })
    }

    /// The rows after `VALUES`. Whatever else stands among them becomes a row with a fault.
    pub(super) fn rows(&mut self) -> Vec<Group<'a>> {
        let mut rows = Vec::new();
        let mut expects_row = true;
        loop {
            if let Some(row) = self.group() {
                rows.push(row);
                expects_row = self.eat(',');
                continue;
            }
            let line = self.line;
            if self.rest.is_empty() && expects_row {
                rows.push(Group { text: "", line, width: 1, fault: Some("the statement ends where a row should be") });
            }
            // `ON DUPLICATE KEY UPDATE` is not run: a row that would need it is reported as a clash.
            if self.rest.is_empty() || self.keyword("on") || self.keyword("as") {
                return rows;
            }
            let text = self.take(self.rest.find('(').unwrap_or(self.rest.len()));
            rows.push(Group { text, line, width: 1, fault: Some("expected a row in brackets") });
            expects_row = false;
        }
    }
}
