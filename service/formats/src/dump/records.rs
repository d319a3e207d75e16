//! The rows and cells of a table that was saved as CSV or TSV.

use csv::StringRecord;

use super::decimal::DecimalMark;
use super::value::Value;

pub(crate) const DELIMITERS: [u8; 4] = *b",;\t|";

/// The rows of a text that are not blank.
pub(crate) struct Records<'a> {
    text: &'a str,
    pub(crate) delimiter: u8,
    reader: csv::Reader<&'a [u8]>,
    /// Where the reader began.
    origin: usize,
    /// Where the latest row starts, as an offset and a line.
    start: usize,
    pub(crate) line: usize,
}

impl<'a> Records<'a> {
    pub(crate) fn new(text: &'a str, delimiter: u8) -> Self {
        Self { text, delimiter, reader: Self::reader(text.as_bytes(), delimiter), origin: 0, start: 0, line: 1 }
    }

    fn reader(bytes: &'a [u8], delimiter: u8) -> csv::Reader<&'a [u8]> {
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
    }

    /// Reads the next row, unless there is none. The text is valid and in memory, so nothing else can fail.
    pub(crate) fn advance(&mut self, record: &mut StringRecord) -> bool {
        loop {
            let bytes = self.text.as_bytes();
            let end = self.origin + self.reader.position().byte() as usize;
            let start = end + bytes[end..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            self.line += bytes[self.start..start].iter().filter(|&&byte| byte == b'\n').count();
            self.start = start;
            if !self.reader.read_record(record).unwrap_or(false) {
                return false;
            }
            if record.iter().any(|cell| !cell.trim().is_empty()) {
                return true;
            }
        }
    }

    /// If an unclosed quote made `record` swallow the rows after it, goes back to read them.
    pub(crate) fn rewind_open_quote(&mut self, record: &StringRecord) -> bool {
        let is_row = |line: &str| line.matches(char::from(self.delimiter)).count() >= 3;
        let is_open = record.iter().any(|cell| cell.lines().skip(1).any(is_row));
        if is_open {
            self.origin = self.start + self.text[self.start..].find('\n').unwrap_or_default();
            self.reader = Self::reader(&self.text.as_bytes()[self.origin..], self.delimiter);
        }
        is_open
    }

    /// The mark that most of a file's numbers show. If none does, it is the one that goes with the delimiter.
    pub(crate) fn decimal_mark(mut self, columns: &[usize]) -> DecimalMark {
        let mut record = StringRecord::new();
        let mut lead_of_commas = 0_i64;
        while self.advance(&mut record) {
            let cells = columns.iter().filter_map(|&column| record.get(column));
            let marks = cells.filter_map(|cell| DecimalMark::shown_by(bare(cell)));
            lead_of_commas += marks.map(|mark| if mark == DecimalMark::Comma { 1 } else { -1 }).sum::<i64>();
        }
        if lead_of_commas > 0 || (lead_of_commas == 0 && self.delimiter == b';') {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        }
    }
}

/// Without the spaces and the quotes round it.
pub(crate) fn bare(cell: &str) -> &str {
    cell.trim().trim_matches(['\'', '"'])
}

/// A number, if the cell spells one. `is_whole` says that its column has no fractions.
pub(crate) fn value(cell: &str, is_whole: bool, mark: DecimalMark) -> Result<Value<'_>, String> {
    let cell = bare(cell);
    if cell.is_empty() || cell == "\\N" || ["null", "(null)"].iter().any(|null| cell.eq_ignore_ascii_case(null)) {
        return Ok(Value::Null);
    }
    mark.read(cell, is_whole)
}
