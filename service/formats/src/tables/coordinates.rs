//! `coord_data.txt`: lines of `key map x y z`, with Y up.

use glam::DVec3;
use waypost_engine::frame::GameVec;
use waypost_engine::resolve::{CoordTable, Key};

use super::syntax::{Fields, Header, check_separators, each_line, excerpt, number};
use super::{Parsed, Problems};

const MAX_COORDINATE: f64 = 1e6;

/// Reads every row, repeated keys included.
pub fn read_coord_data(file: &str, bytes: &[u8]) -> Parsed<CoordTable> {
    let mut table = CoordTable::default();
    let mut problems = Problems::new(file);
    let mut header = Header::default();
    each_line(bytes, &mut problems, |_, line| match row(line) {
        Ok((key, map, position)) => {
            table.push(key, map, position);
            header.note_row();
            Ok(())
        }
        Err(_) if header.matches(line) => Ok(()),
        Err(cause) => Err(cause),
    });
    problems.beside(table)
}

fn row(line: &str) -> Result<(Key<'_>, &str, GameVec), String> {
    let mut fields = Fields(line);
    let [Some(key), Some(map), Some(x), Some(y), Some(z), None] = std::array::from_fn(|_| fields.next()) else {
        let count = Fields(line).count();
        let hint = if count > 5 && line.contains(',') { "; a comma separates fields, even in a number" } else { "" };
        return Err(format!("expected 5 fields (key, map, x, y, z) but found {count} in {}{hint}", excerpt(line)));
    };
    check_separators(line, 5)?;
    for (name, field) in [("the key", key), ("the map", map)] {
        if field.is_empty() || field.contains(char::REPLACEMENT_CHARACTER) {
            return Err(format!("{name} is empty or in an unknown encoding: {}", excerpt(field)));
        }
    }
    let coordinate =
        |field, name| number(field, name, "a number within 1,000,000", |v: &f64| v.abs() <= MAX_COORDINATE);
    let position = DVec3::new(coordinate(x, "x")?, coordinate(y, "y")?, coordinate(z, "z")?);
    Ok((self::key(key)?, map, GameVec(position)))
}

/// A mistyped id would otherwise become a name that nobody asks for. Spreadsheets add the `.0`.
fn key(field: &str) -> Result<Key<'_>, String> {
    if !field.starts_with(|c: char| c.is_numeric() || matches!(c, '+' | '-' | '.')) {
        return Ok(Key::Name(field));
    }
    match Key::from_text(field.strip_suffix(".0").unwrap_or(field)) {
        Key::Name(_) => Err(format!("the key is {}, which starts as a number but is no 32-bit id", excerpt(field))),
        id => Ok(id),
    }
}
