//! Where a statement or an export keeps each column of its table.

use std::collections::BTreeMap;

use super::schema::{Field, Table};

/// A column that matters, as one source has it.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) field: Field,
    pub(super) index: usize,
    pub(super) name: String,
}

/// Where the rows of one statement or export keep their values.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) table: Table,
    pub(super) columns: Vec<Column>,
    pub(super) width: usize,
    /// Why no row can be read. The columns may still tell which route a row belongs to.
    pub(super) fault: Option<String>,
}

impl Layout {
    pub(super) fn new(table: Table, names: &[impl AsRef<str>]) -> Self {
        let has_points = || names.iter().any(|name| Table::MangosPath.field(name.as_ref()) == Some(Field::Number));
        let table = if table == Table::WaypointPath && has_points() { Table::MangosPath } else { table };
        let mut layout = Self { table, columns: Vec::new(), width: names.len(), fault: None };
        for (index, name) in names.iter().map(AsRef::as_ref).enumerate() {
            match table.field(name) {
                Some(field) if layout.column(field).is_some() => {
                    layout.fault = Some(format!("the column `{}` appears twice", name.trim()));
                }
                Some(field) => layout.columns.push(Column { field, index, name: name.trim().to_owned() }),
                None => {}
            }
        }
        let is_missing = |field| table.requires(field) && layout.column(field).is_none();
        if let Some((_, names)) = table.columns().into_iter().find(|&(field, _)| is_missing(field)) {
            layout.fault = Some(format!("`{}` needs the column `{}`", table.name(), names[0]));
        }
        layout
    }

    /// For a header that a person may have edited. A column that resembles a missing one is never passed over.
    pub(super) fn of_header(table: Table, names: &[&str]) -> Self {
        let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let mut layout = Self::new(table, names);
        let table = layout.table;
        let wait_units: &[&str] =
            if table == Table::GridEntries { &["s", "sec", "seconds"] } else { &["ms", "msec", "milliseconds"] };
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !Table::with_column(name).contains(&table)) {
            let written = letters(name);
            for (field, spellings) in table.columns() {
                if layout.column(field).is_some() || table.requires(field) {
                    continue;
                }
                let (units, synonyms): (&[&str], &[&str]) =
                    if field == Field::Wait { (wait_units, &["wait", "delay", "pause"]) } else { (&[], &[]) };
                let is_spelled = |spelling: &&str| {
                    written
                        .strip_prefix(&letters(spelling))
                        .is_some_and(|unit| unit.is_empty() || units.contains(&unit))
                };
                if spellings.iter().any(is_spelled) {
                    layout.columns.push(Column { field, index, name: name.trim().to_owned() });
                } else if spellings.iter().chain(synonyms).any(|word| written.contains(&letters(word))) {
                    let cause =
                        format!("name the column `{}` `{}` if it is that, or remove it", name.trim(), spellings[0]);
                    layout.fault.get_or_insert(cause);
                }
            }
        }
        layout
    }

    /// The one version of the table that has `width` columns.
    pub(super) fn by_width(table: Table, width: usize) -> Self {
        let columns = |version: &'static str| version.split(' ').collect::<Vec<_>>();
        let versions = table.namesakes().flat_map(Table::versions).map(|version| columns(version));
        let fitting: Vec<_> = versions.filter(|names| names.len() == width).collect();
        if let [names] = &fitting[..] {
            return Self::new(table, names);
        }
        let versions = if fitting.is_empty() { "no known version" } else { "more than one version" };
        let fault = format!("{versions} of `{}` has {width} columns: name the columns", table.name());
        let mut layout = Self::new(table, &columns(table.versions()[0]));
        // Only the id is in the same place in every version.
        layout.columns.retain(|column| matches!(column.field, Field::Id | Field::Zone));
        Self { width, fault: Some(fault), ..layout }
    }

    pub(super) fn column(&self, field: Field) -> Option<&Column> {
        self.columns.iter().find(|column| column.field == field)
    }
}

/// The number of values that most rows have, so that one damaged row cannot pass for another version of a table.
pub(super) fn usual_width(widths: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    for width in widths {
        *counts.entry(width).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}
