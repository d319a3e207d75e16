//! Reading the cells of a row, and checking each against its column.

use super::layout::{Column, Layout};
use super::row::Scope;
use super::schema::{Field, Table};
use crate::dump::value::{Value, excerpt};

/// Reads the cell at an index, for a field. Cells that do not matter are never asked for.
pub(super) type Cells<'a, 'text> = &'a dyn Fn(usize, Field) -> Result<Value<'text>, String>;

/// The key columns of a row with their values, to find it by: `id 7, point 2`.
pub(super) fn spell_key(layout: &Layout, cells: Cells) -> String {
    let spell = |column: &Column| match cells(column.index, column.field) {
        Ok(Value::Text(text)) => format!("{} {}", column.name, excerpt(&text).trim_matches('`')),
        Ok(Value::Number(number)) => format!("{} {number}", column.name),
        Ok(Value::Null) | Err(_) => format!("{} NULL", column.name),
    };
    layout.columns.iter().filter(|column| column.field.slot().is_none()).map(spell).collect::<Vec<_>>().join(", ")
}

/// `None` for null, or if the layout has no such column.
pub(super) fn read_field(layout: &Layout, field: Field, cells: Cells) -> Result<Option<f64>, String> {
    layout.column(field).map_or(Ok(None), |column| read_number(layout.table, column, cells(column.index, field)))
}

/// Checks a cell against its column.
pub(super) fn read_number(table: Table, column: &Column, cell: Result<Value, String>) -> Result<Option<f64>, String> {
    let checked = cell.and_then(|cell| cell.number()).and_then(|number| match number {
        None if table.requires(column.field) => Err("the value is missing".to_owned()),
        _ => number.map(|number| column.field.check(number)).transpose(),
    });
    checked.map_err(|cause| format!("{}: {cause}", column.name))
}

/// `path_points` may name its zone or leave it out. The other tables must give its id.
pub(super) fn read_zone(table: Table, column: &Column, cell: Result<Value, String>) -> Result<Option<Scope>, String> {
    match cell {
        Ok(Value::Text(name)) if table == Table::PathPoints => {
            Ok(Some(name.trim().to_lowercase()).filter(|name| !name.is_empty()).map(Scope::ZoneName))
        }
        Ok(Value::Null) if table != Table::PathPoints => Err(format!("{}: the value is missing", column.name)),
        cell => Ok(read_number(table, column, cell)?.map(|id| Scope::ZoneId(id as i64))),
    }
}
