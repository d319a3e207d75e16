//! Runs the parts of a MySQL script that touch the tables of links.

use sqlparser::ast::{BinaryOperator, Expr};

use super::tables::{Row, Table, Tables, table_names};
use crate::dump::cursor::Cursor;
use crate::dump::expression::{self, Variables};
use crate::dump::procedures;
use crate::dump::value::{Value, excerpt};

/// The one table whose dumps name no columns and come without a definition.
const CMANGOS_TELEPORTS: &str = "id name required_level required_item required_item2 required_quest_done target_map \
    target_position_x target_position_y target_position_z target_orientation condition_id status_failed_text";

struct Script<'a> {
    tables: &'a mut Tables,
    variables: Variables,
}

pub(super) fn run(text: &str, tables: &mut Tables) {
    let mut script = Script { tables, variables: Variables::default() };
    procedures::unfold(
        text,
        |text| procedures::mentions(text, table_names()),
        |statement| {
            if let Err(cause) = script.execute(Cursor::new(&statement.text, statement.line)) {
                script.tables.report(Some(statement.line), cause);
            }
            statement.fault.into_iter().for_each(|(line, cause)| script.tables.report(Some(line), cause));
        },
    );
}

impl Script<'_> {
    fn execute(&mut self, mut cursor: Cursor) -> Result<(), String> {
        let whole = cursor.rest();
        let verb = cursor.name().unwrap_or_default().to_ascii_lowercase();
        match &*verb {
            "set" => self.variables.assign(cursor),
            "select" => self.variables.forget_selected(cursor),
            "create" => {
                if let Some((Some(table), Some(names))) =
                    cursor.definition().map(|(name, names)| (Table::named(name), names))
                {
                    self.tables.declared[table as usize] = Some(names.into_iter().map(str::to_owned).collect());
                }
            }
            "alter" | "lock" | "use" => {}
            _ => {
                cursor.skip_keywords(&[
                    "low_priority",
                    "delayed",
                    "high_priority",
                    "quick",
                    "ignore",
                    "into",
                    "from",
                    "table",
                    "if",
                    "exists",
                ]);
                let is_known = ["insert", "replace", "delete", "update", "drop", "truncate"].contains(&&*verb);
                let opening = whole.split(['(', '\n']).next().unwrap_or_default();
                let is_rows = whole.starts_with(['(', ',']);
                match cursor.table_name().and_then(Table::named) {
                    Some(table) if is_known => self
                        .change(&verb, table, cursor)
                        .map_err(|cause| format!("cannot change `{}`: {cause}", table.name()))?,
                    _ if is_rows || (!is_known && procedures::mentions(opening, table_names())) => {
                        return Err(format!("cannot run {}", excerpt(whole)));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// `cursor` is after the table's name.
    fn change(&mut self, verb: &str, table: Table, mut cursor: Cursor) -> Result<(), String> {
        match verb {
            "insert" | "replace" => self.insert(table, cursor)?,
            "delete" if cursor.keyword("where") => {
                for id in self.select(table, Some(&expression::parse(cursor.rest())?))? {
                    self.tables.remove(table, id);
                }
            }
            "update" if cursor.keyword("set") => self.update(table, cursor)?,
            _ if verb == "drop" || cursor.rest().is_empty() => self.tables.clear(table),
            _ => return Err(format!("{} needs a database", excerpt(cursor.rest()))),
        }
        Ok(())
    }

    fn insert(&mut self, table: Table, mut cursor: Cursor) -> Result<(), String> {
        let usual =
            || (table == Table::Teleports).then(|| CMANGOS_TELEPORTS.split_whitespace().map(str::to_owned).collect());
        let names = match cursor.group() {
            Some(names) => expression::column_names(names.text)?,
            None => self.tables.declared[table as usize].clone().or_else(usual).ok_or("name its columns")?,
        };
        let layout = table.layout(&names)?;
        if !cursor.keyword("values") && !cursor.keyword("value") {
            return Err(format!("expected VALUES, found {}", excerpt(cursor.rest())));
        }
        for row in cursor.rows() {
            let cells = row.cells();
            let insert =
                || self.tables.insert(table, &layout, cells.len(), |index, _| self.variables.cell(cells[index]));
            if let Err(cause) = row.fault.map_or_else(insert, |cause| Err(cause.to_owned())) {
                self.tables.report(Some(row.line), cause);
            }
        }
        Ok(())
    }

    fn update(&mut self, table: Table, cursor: Cursor) -> Result<(), String> {
        let (changes, condition) = expression::assignments(cursor.rest())?;
        let changes: Vec<_> = changes.iter().filter_map(|(name, value)| Some((table.column(name)?, value))).collect();
        if changes.is_empty() {
            return Ok(());
        }
        for id in self.select(table, condition.as_ref())? {
            let Some(mut row) = self.tables.rows(table).get(&id).cloned() else { continue };
            for &(column, value) in &changes {
                let value = self.variables.evaluate(value, &|name| value_of(table, &row, name));
                row.set(column, value)?;
            }
            self.tables.remove(table, id);
            self.tables.put(table, row)?;
        }
        Ok(())
    }

    /// The ids of the rows that meet `condition`.
    fn select(&self, table: Table, condition: Option<&Expr>) -> Result<Vec<i64>, String> {
        // Scripts of thousands of updates name one row each.
        let only = match condition {
            Some(Expr::BinaryOp { left, op: BinaryOperator::Eq, right })
                if expression::column(left).and_then(|name| table.column(name)) == Some(table.id()) =>
            {
                self.variables.constant(right)?.number()?.map(|id| id as i64)
            }
            _ => None,
        };
        let mut ids = Vec::new();
        for (&id, row) in self.tables.rows(table).range(only.unwrap_or(i64::MIN)..=only.unwrap_or(i64::MAX)) {
            let holds = |condition| self.variables.truth(condition, &|name| value_of(table, row, name));
            ids.extend((condition.map_or(Ok(Some(true)), holds)? == Some(true)).then_some(id));
        }
        Ok(ids)
    }
}

fn value_of(table: Table, row: &Row, name: &str) -> Result<Value<'static>, String> {
    table
        .column(name)
        .map(|column| row.get(column))
        .ok_or_else(|| format!("the column {} is not one that is kept", excerpt(name)))
}
