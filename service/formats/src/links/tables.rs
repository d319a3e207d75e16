//! The rows of the link tables that have been read so far, each under its id.

use std::collections::BTreeMap;
use std::fmt::Display;

use csv::StringRecord;
use glam::DVec3;

use crate::ReadError;
use crate::dump::records::{self, DELIMITERS, Records, bare};
use crate::dump::value::Value;

const MAX_LISTED_PROBLEMS: usize = 100;
/// How many rows of an export are searched for its header.
const OPENING_ROWS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Teleports,
    /// AzerothCore's and vMaNGOS's own copies of `AreaTrigger.dbc`.
    Triggers,
    TriggerTemplates,
    ZonePoints,
    Doors,
    Zones,
}

/// In the order of [`Table`]: a name, the columns that are needed with the id first, and the others that are kept.
const SCHEMA: [(Table, &str, &str, &str); 6] = [
    (
        Table::Teleports,
        "areatrigger_teleport",
        "id target_map target_position_x target_position_y target_position_z",
        "patch",
    ),
    (Table::Triggers, "areatrigger", "entry map x y z", ""),
    (Table::TriggerTemplates, "areatrigger_template", "id map x y z", "build"),
    (Table::ZonePoints, "zone_points", "id zone x y z target_x target_y target_z target_zone_id", "version number"),
    (Table::Doors, "doors", "id zone pos_x pos_y pos_z opentype dest_zone dest_x dest_y dest_z", "version doorid"),
    (Table::Zones, "zone", "zoneidnumber short_name", "id version"),
];
const TEXT_COLUMNS: [&str; 3] = ["zone", "dest_zone", "short_name"];

/// The tables that hold links, in lower case.
pub fn table_names() -> impl Iterator<Item = &'static str> + Clone {
    SCHEMA.iter().map(|&(_, name, ..)| name)
}

impl Table {
    pub(super) fn named(name: &str) -> Option<Self> {
        SCHEMA.iter().find(|(_, own, ..)| own.eq_ignore_ascii_case(name)).map(|&(table, ..)| table)
    }

    pub(super) fn name(self) -> &'static str {
        SCHEMA[self as usize].1
    }

    fn needed(self) -> impl Iterator<Item = &'static str> {
        SCHEMA[self as usize].2.split(' ')
    }

    pub(super) fn id(self) -> &'static str {
        self.needed().next().unwrap_or_default()
    }

    /// Our spelling of a column, if it is kept.
    pub(super) fn column(self, name: &str) -> Option<&'static str> {
        let name =
            Some(bare(name).trim_matches('`')).filter(|name| !name.eq_ignore_ascii_case("map_id")).unwrap_or("map");
        self.needed().chain(SCHEMA[self as usize].3.split_whitespace()).find(|own| own.eq_ignore_ascii_case(name))
    }

    /// For each of `names`, the column that it is. It fails if one that is needed is not there.
    pub(super) fn layout(self, names: &[impl AsRef<str>]) -> Result<Vec<Option<&'static str>>, String> {
        let layout: Vec<_> = names.iter().map(|name| self.column(name.as_ref())).collect();
        let missing = self.needed().find(|&column| !layout.contains(&Some(column)));
        missing.map_or(Ok(layout), |column| Err(format!("`{}` needs the column `{column}`", self.name())))
    }
}

/// The values that are not null.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    values: BTreeMap<&'static str, Value<'static>>,
    /// Which file it came from.
    source: usize,
}

impl Row {
    pub(super) fn get(&self, column: &str) -> Value<'static> {
        self.values.get(column).cloned().unwrap_or(Value::Null)
    }

    pub(super) fn number(&self, column: &str) -> Option<f64> {
        self.values.get(column)?.number().ok()?
    }

    pub(super) fn point(&self, columns: [&str; 3]) -> Option<DVec3> {
        Some(DVec3::new(self.number(columns[0])?, self.number(columns[1])?, self.number(columns[2])?))
    }

    /// In lower case. Null is empty.
    pub(super) fn text(&self, column: &str) -> String {
        match self.get(column) {
            Value::Null => String::new(),
            Value::Number(number) => number.to_string(),
            Value::Text(text) => text.trim().to_lowercase(),
        }
    }

    pub(super) fn set(&mut self, column: &'static str, value: Result<Value, String>) -> Result<(), String> {
        let checked = value.and_then(|value| match value {
            Value::Text(text) if TEXT_COLUMNS.contains(&column) => Ok(Value::text(text.into_owned())),
            value => Ok(value.number()?.map_or(Value::Null, Value::Number)),
        });
        self.values.insert(column, checked.map_err(|cause| format!("{column}: {cause}"))?);
        Ok(())
    }

    /// Of a row that vMaNGOS has for several patches or builds, the latest counts.
    fn age(&self) -> Option<f64> {
        self.number("patch").or(self.number("build"))
    }
}

#[derive(Default)]
pub(super) struct Tables {
    rows: [BTreeMap<i64, Row>; SCHEMA.len()],
    /// The columns of each `CREATE TABLE`.
    pub(super) declared: [Option<Vec<String>>; SCHEMA.len()],
    /// The name of each file, with its number of problems. The last is open.
    sources: Vec<(String, usize)>,
    problems: Vec<ReadError>,
}

impl Tables {
    pub(super) fn open(&mut self, name: &str) {
        self.sources.push((name.to_owned(), 0));
    }

    pub(super) fn rows(&self, table: Table) -> &BTreeMap<i64, Row> {
        &self.rows[table as usize]
    }

    pub(super) fn report(&mut self, line: Option<usize>, cause: impl Display) {
        let Some((name, count)) = self.sources.last_mut() else { return };
        *count += 1;
        if *count <= MAX_LISTED_PROBLEMS {
            self.problems.push(ReadError { line, ..ReadError::new(name, cause) });
        }
    }

    pub(super) fn into_problems(self) -> impl Iterator<Item = ReadError> {
        let crowded = self.sources.into_iter().filter(|(_, count)| *count > MAX_LISTED_PROBLEMS);
        let unlisted = crowded.map(|(name, count)| {
            ReadError::new(&name, format!("{} more problems are not listed", count - MAX_LISTED_PROBLEMS))
        });
        self.problems.into_iter().chain(unlisted)
    }

    /// Adds a row of `width` cells, in place of any with its id.
    pub(super) fn insert<'a>(
        &mut self,
        table: Table,
        layout: &[Option<&'static str>],
        width: usize,
        cell: impl Fn(usize, &str) -> Result<Value<'a>, String>,
    ) -> Result<(), String> {
        if width != layout.len() {
            return Err(format!("the row has {width} values, not {}", layout.len()));
        }
        let mut row = Row { source: self.sources.len(), ..Row::default() };
        for (index, column) in layout.iter().enumerate().filter_map(|(index, column)| Some((index, (*column)?))) {
            row.set(column, cell(index, column))?;
        }
        self.put(table, row)
    }

    pub(super) fn put(&mut self, table: Table, row: Row) -> Result<(), String> {
        let id = row.number(table.id()).ok_or_else(|| format!("the row has no {}", table.id()))? as i64;
        if self.rows(table).get(&id).is_none_or(|known| known.age() <= row.age()) {
            self.rows[table as usize].insert(id, row);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, table: Table, id: i64) -> Option<Row> {
        self.rows[table as usize].remove(&id)
    }

    /// Takes away the rows of the open file. Each zone's dump starts by dropping its tables, so those of others stay.
    pub(super) fn clear(&mut self, table: Table) {
        self.rows[table as usize].retain(|_, row| row.source != self.sources.len());
    }

    pub(super) fn add_stored(&mut self, source: &str, table: &str, columns: &[String], values: &[Option<String>]) {
        let Some(table) = Table::named(table) else { return };
        let is_first = self.sources.last().is_none_or(|(open, _)| open != source);
        if is_first {
            self.open(source);
        }
        let cell = |index: usize, _: &str| Ok(values[index].as_deref().map_or(Value::Null, Value::text));
        match table.layout(columns) {
            Ok(layout) => {
                self.insert(table, &layout, values.len(), cell).unwrap_or_else(|cause| self.report(None, cause))
            }
            Err(cause) if is_first => self.report(None, cause),
            Err(_) => {}
        }
    }

    /// A CSV or TSV file, whose header tells which table it is.
    pub(super) fn read_export(&mut self, text: &str) {
        let mut record = StringRecord::new();
        let header = DELIMITERS.into_iter().find_map(|delimiter| {
            let mut records = Records::new(text, delimiter);
            for _ in 0..OPENING_ROWS {
                records.advance(&mut record).then_some(())?;
                let names: Vec<_> = record.iter().collect();
                if let Some(found) = SCHEMA.iter().find_map(|&(table, ..)| Some((table, table.layout(&names).ok()?))) {
                    return Some((found, records));
                }
            }
            None
        });
        let Some(((table, layout), mut records)) = header else {
            return self.report(None, "no row names all the columns of a table of links");
        };
        let kept: Vec<_> = (0..layout.len()).filter(|&index| layout[index].is_some()).collect();
        let (mark, names) = (Records::new(text, records.delimiter).decimal_mark(&kept), record.clone());
        while records.advance(&mut record) {
            let cell = |index: usize, column: &str| match TEXT_COLUMNS.contains(&column) {
                true => Ok(Value::text(bare(&record[index]))),
                false => records::value(&record[index], !column.ends_with(['x', 'y', 'z']), mark),
            };
            // Spreadsheets pad rows with empty cells.
            let is_padded = record.iter().skip(layout.len()).all(|cell| cell.trim().is_empty());
            let width = if is_padded { record.len().min(layout.len()) } else { record.len() };
            if records.rewind_open_quote(&record) {
                self.report(Some(records.line), "a quote is not closed");
            } else if record != names
                && !record[0].starts_with('#')
                && let Err(cause) = self.insert(table, &layout, width, cell)
            {
                self.report(Some(records.line), cause);
            }
        }
    }
}
