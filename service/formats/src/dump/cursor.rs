//! Reads one statement: its words, its rows and their cells.

use super::scan::{count_lines, opens_inline_row, opens_row, quote_end};

/// What stands between two brackets.
pub(crate) struct Group<'a> {
    pub(crate) text: &'a str,
    pub(crate) line: usize,
    /// How many cells it has.
    pub(crate) width: usize,
    pub(crate) fault: Option<&'static str>,
}

impl<'a> Group<'a> {
    pub(crate) fn cells(&self) -> Vec<&'a str> {
        cells(self.text)
    }
}

/// Cuts `text` at the commas outside brackets and quotes. There is always at least one piece.
pub(crate) fn cells(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let mut cells = Vec::with_capacity(16);
    let mut start = 0;
    let mut at = 0;
    let mut depth = 0_usize;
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
pub(crate) struct Cursor<'a> {
    rest: &'a str,
    pub(crate) line: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str, line: usize) -> Self {
        let mut cursor = Self { rest: text, line };
        cursor.take(0);
        cursor
    }

    pub(crate) fn rest(&self) -> &'a str {
        self.rest
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest[..length];
        let rest = self.rest[length..].trim_start();
        self.line += count_lines(&self.rest.as_bytes()[..self.rest.len() - rest.len()]);
        self.rest = rest;
        taken
    }

    pub(crate) fn eat(&mut self, mark: char) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len_utf8()).is_empty()
    }

    fn word(&self) -> &'a str {
        let is_outside = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$');
        &self.rest[..self.rest.find(is_outside).unwrap_or(self.rest.len())]
    }

    pub(crate) fn keyword(&mut self, keyword: &str) -> bool {
        self.word().eq_ignore_ascii_case(keyword) && !self.take(keyword.len()).is_empty()
    }

    pub(crate) fn skip_keywords(&mut self, keywords: &[&str]) {
        while keywords.iter().any(|keyword| self.keyword(keyword)) {}
    }

    pub(crate) fn is_at(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.word().eq_ignore_ascii_case(keyword))
    }

    /// Passes one word, quoted text or mark.
    pub(crate) fn skip_piece(&mut self) {
        let length = match self.rest.chars().next() {
            Some('\'' | '"' | '`') => quote_end(self.rest.as_bytes(), 0).unwrap_or_else(|end| end),
            first => self.word().len().max(first.map_or(0, char::len_utf8)),
        };
        self.take(length);
    }

    /// What comes before the first of `keywords` outside brackets, and the rest from there on.
    pub(crate) fn split_before(self, keywords: &[&str]) -> (Self, Self) {
        let mut after = self;
        while !after.rest.is_empty() && !after.is_at(keywords) {
            if after.group().is_none() {
                after.skip_piece();
            }
        }
        (Self { rest: &self.rest[..self.rest.len() - after.rest.len()], ..self }, after)
    }

    /// A word, quoted or not.
    pub(crate) fn name(&mut self) -> Option<&'a str> {
        if self.rest.starts_with(['`', '"']) {
            let end = quote_end(self.rest.as_bytes(), 0).ok()?;
            return Some(&self.take(end)[1..end - 1]);
        }
        Some(self.take(self.word().len())).filter(|word| !word.is_empty())
    }

    /// A name, without the database before it.
    pub(crate) fn table_name(&mut self) -> Option<&'a str> {
        let name = self.name()?;
        if self.eat('.') { self.name() } else { Some(name) }
    }

    pub(crate) fn group(&mut self) -> Option<Group<'a>> {
        let (bytes, line) = (self.rest.strip_prefix('(')?.as_bytes(), self.line);
        let mut at = 0;
        let mut depth = 0_usize;
        let mut width = 1;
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

    /// What follows `CREATE TABLE`: the table, and its columns in order if they are spelt out.
    pub(crate) fn definition(&mut self) -> Option<(&'a str, Option<Vec<&'a str>>)> {
        const CONSTRAINTS: [&str; 8] =
            ["primary", "key", "unique", "index", "constraint", "foreign", "fulltext", "check"];
        self.skip_keywords(&["or", "replace", "temporary"]);
        self.keyword("table").then_some(())?;
        self.skip_keywords(&["if", "not", "exists"]);
        let name = |definition| Some(Cursor::new(definition, 0)).filter(|cursor| !cursor.is_at(&CONSTRAINTS))?.name();
        Some((self.table_name()?, self.group().map(|body| body.cells().into_iter().filter_map(name).collect())))
    }

    /// The rows after `VALUES`. Whatever else stands among them becomes a row with a fault.
    pub(crate) fn rows(&mut self) -> Vec<Group<'a>> {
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
