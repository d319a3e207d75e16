//! One table saved as CSV or TSV, by a database client or a spreadsheet.

use std::cmp::Reverse;

use csv::StringRecord;

use super::decimal::DecimalMark;
use super::layout::{Layout, usual_width};
use super::schema::{Field, Table};
use super::store::{Conflict, Store};
use super::value::Value;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows are searched for the header, or counted to find the width when there is none.
const OPENING_ROWS: usize = 50;

/// The rows of a text that are not blank.
struct Records<'a> {
    text: &'a str,
    delimiter: u8,
    reader: csv::Reader<&'a [u8]>,
    /// Where the reader began.
    origin: usize,
    /// Where the latest row starts, as an offset and a line.
    start: usize,
    line: usize,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        Self { text, delimiter, reader: Self::reader(text.as_bytes(), delimiter), origin: 0, start: 0, line: 1 }
    }

    fn reader(bytes: &'a [u8], delimiter: u8) -> csv::Reader<&'a [u8]> {
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
    }

    /// Reads the next row, unless there is none. The text is valid and in memory, so nothing else can fail.
    fn advance(&mut self, record: &mut StringRecord) -> bool {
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
    fn rewind_open_quote(&mut self, record: &StringRecord) -> bool {
        let is_row = |line: &str| line.matches(char::from(self.delimiter)).count() >= 3;
        let is_open = record.iter().any(|cell| cell.lines().skip(1).any(is_row));
        if is_open {
            self.origin = self.start + self.text[self.start..].find('\n').unwrap_or_default();
            self.reader = Self::reader(&self.text.as_bytes()[self.origin..], self.delimiter);
        }
        is_open
    }
}

/// Reads an export. Its columns tell which table it is, with the help of `named`, from the name of the file.
pub(super) fn read(text: &str, named: Option<Table>, store: &mut Store) {
    let Some((layout, header, mut records)) = find_header(text, named).or_else(|| without_header(text, named?)) else {
        store.report(None, "no row names the columns of a patrol table, and the file is not named after one");
        return;
    };
    let mark = decimal_mark(Records::new(text, records.delimiter), &layout);
    store.source.states_whole(layout.table);
    let mut record = StringRecord::new();
    while records.advance(&mut record) {
        let cells = |index: usize, field| cell_value(record.get(index).unwrap_or_default(), field, mark);
        if is_comment(&record, &layout) || record == header {
            continue;
        } else if records.rewind_open_quote(&record) {
            store.reject(&layout, records.line, record.len(), &cells, "a quote is not closed");
        } else if is_note(&record, &layout) {
            store.report(Some(records.line), "the line is not a row of the table");
        } else {
            // Spreadsheets pad rows with empty cells.
            let width = record.len().min(layout.width).max(filled_width(&record));
            store.insert(&layout, records.line, width, &cells, Conflict::Refuse);
        }
    }
}

/// The mark that most of a file's numbers show. If none does, it is the one that goes with the delimiter.
fn decimal_mark(mut records: Records, layout: &Layout) -> DecimalMark {
    let mut record = StringRecord::new();
    let mut lead_of_commas = 0_i64;
    while records.advance(&mut record) {
        let cells = layout.columns.iter().filter_map(|column| record.get(column.index));
        let marks = cells.filter_map(|cell| DecimalMark::shown_by(bare(cell)));
        lead_of_commas += marks.map(|mark| if mark == DecimalMark::Comma { 1 } else { -1 }).sum::<i64>();
    }
    if lead_of_commas > 0 || (lead_of_commas == 0 && records.delimiter == b';') {
        DecimalMark::Comma
    } else {
        DecimalMark::Point
    }
}

/// A row can start like a comment too: with a spreadsheet's `#REF!`, or with a column of remarks.
fn is_comment(record: &StringRecord, layout: &Layout) -> bool {
    let has_numbers = || record.iter().filter(|cell| cell.trim().parse::<f64>().is_ok()).count() >= 3;
    (record[0].starts_with('#') || record[0].starts_with("--"))
        && (filled_width(record) == 1 || (record.len() != layout.width && !has_numbers()))
}

/// A line of units, a total or a footer, which no route is the shorter for.
fn is_note(record: &StringRecord, layout: &Layout) -> bool {
    let has_digit = |cell: &str| cell.contains(|letter: char| letter.is_ascii_digit());
    let has_number = |field| layout.column(field).and_then(|column| record.get(column.index)).is_some_and(has_digit);
    let is_labelled = record[0].trim_start().starts_with(char::is_alphabetic);
    let has_key = filled_width(record) > 1 && [Field::Id, Field::Zone, Field::Number].into_iter().any(has_number);
    let has_failed_formula =
        record.iter().any(|cell| cell == "#N/A" || (cell.starts_with('#') && cell.ends_with(['!', '?'])));
    !has_failed_formula && ((is_labelled && !has_key) || !record.iter().any(has_digit))
}

fn filled_width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

/// The first row that is mostly a patrol table's column names, with the reader just after it.
fn find_header(text: &str, named: Option<Table>) -> Option<(Layout, StringRecord, Records<'_>)> {
    // Making a reader costs more than reading a small file.
    DELIMITERS.into_iter().filter(|delimiter| text.as_bytes().contains(delimiter)).find_map(|delimiter| {
        let mut records = Records::new(text, delimiter);
        let mut header = StringRecord::new();
        for _ in 0..OPENING_ROWS {
            if !records.advance(&mut header) {
                break;
            }
            let names: Vec<&str> = header.iter().take(filled_width(&header)).collect();
            let tables: Vec<_> = names.iter().map(|name| Table::with_column(name)).collect();
            let likeness = |table: Table| tables.iter().filter(|tables| tables.contains(&table)).count();
            let candidates = Table::ALL.into_iter().filter(|&table| likeness(table) >= 3);
            let best = candidates.map(|table| Layout::new(table, &names)).min_by_key(|layout| {
                let is_named = named.is_some_and(|named| named.name() == layout.table.name());
                (Reverse(is_named && layout.fault.is_none()), Reverse(likeness(layout.table)), layout.fault.is_some())
            });
            if let Some(layout) = best {
                return Some((Layout::of_header(layout.table, &names), header, records));
            }
        }
        None
    })
}

/// As `SELECT ... INTO OUTFILE` writes it.
fn without_header(text: &str, table: Table) -> Option<(Layout, StringRecord, Records<'_>)> {
    let candidates = DELIMITERS.into_iter().map(|delimiter| {
        let mut records = Records::new(text, delimiter);
        let mut record = StringRecord::new();
        let widths = std::iter::from_fn(|| records.advance(&mut record).then(|| record.len()));
        (Layout::by_width(table, usual_width(widths.take(OPENING_ROWS))), delimiter)
    });
    let (layout, delimiter) = candidates.max_by_key(|(layout, _)| (layout.fault.is_none(), layout.width))?;
    Some((layout, StringRecord::new(), Records::new(text, delimiter)))
}

fn bare(cell: &str) -> &str {
    cell.trim().trim_matches(['\'', '"'])
}

fn cell_value(cell: &str, field: Field, mark: DecimalMark) -> Result<Value<'_>, String> {
    let cell = bare(cell);
    if cell.is_empty() || cell == "\\N" || ["null", "(null)"].iter().any(|null| cell.eq_ignore_ascii_case(null)) {
        return Ok(Value::Null);
    }
    if field == Field::Center && ["true", "false"].iter().any(|word| cell.eq_ignore_ascii_case(word)) {
        return Ok(Value::Number(f64::from(cell.eq_ignore_ascii_case("true"))));
    }
    mark.read(cell, field.is_whole())
}
