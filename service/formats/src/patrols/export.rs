//! One table saved as CSV or TSV, by a database client or a spreadsheet.

use std::cmp::Reverse;

use csv::StringRecord;

use super::layout::{Layout, usual_width};
use super::schema::{Field, Table};
use super::store::{Conflict, Store};
use crate::dump::decimal::DecimalMark;
use crate::dump::records::{self, DELIMITERS, Records, bare};
use crate::dump::value::Value;

/// How many rows are searched for the header, or counted to find the width when there is none.
const OPENING_ROWS: usize = 50;

/// Reads an export. Its columns tell which table it is, with the help of `named`, from the name of the file.
pub(super) fn read(text: &str, named: Option<Table>, store: &mut Store) {
    let Some((layout, header, mut records)) = find_header(text, named).or_else(|| without_header(text, named?)) else {
        store.report(None, "no row names the columns of a patrol table, and the file is not named after one");
        return;
    };
    let mark = Records::new(text, records.delimiter)
        .decimal_mark(&layout.columns.iter().map(|it| it.index).collect::<Vec<_>>());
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

fn cell_value(cell: &str, field: Field, mark: DecimalMark) -> Result<Value<'_>, String> {
    let word = bare(cell);
    if field == Field::Center && ["true", "false"].iter().any(|truth| word.eq_ignore_ascii_case(truth)) {
        return Ok(Value::Number(f64::from(word.eq_ignore_ascii_case("true"))));
    }
    records::value(cell, field.is_whole(), mark)
}
