//! Runs the parts of a MySQL script that touch patrol tables.

mod edit;
mod head;

use rustc_hash::FxHashMap;

use super::layout::{Layout, usual_width};
use super::schema::Table;
use super::store::{Conflict, Store};
use crate::dump::cursor::{Cursor, Group};
use crate::dump::expression::{self, Variables};
use crate::dump::procedures;
use crate::dump::statements::Statements;
use crate::dump::value::excerpt;

/// The columns of each `CREATE TABLE`, kept from file to file, since a schema is often dumped apart from its rows.
#[derive(Default)]
pub(super) struct Declared(FxHashMap<Table, Declaration>);

struct Declaration {
    layout: Layout,
    /// Rows of another width are wrong in the same file. In a later one, the table may have changed.
    is_binding: bool,
}

struct Script<'a> {
    store: &'a mut Store,
    declared: &'a mut Declared,
    variables: Variables,
    /// The layout of the latest column list, which many scripts repeat for every row.
    latest: Option<(Table, String, Layout)>,
}

pub(super) fn run(text: &str, declared: &mut Declared, store: &mut Store) {
    let mut script = Script { store, declared, variables: Variables::default(), latest: None };
    let mut has_sql = false;
    procedures::unfold(
        text,
        |text| procedures::mentions(text, Table::names()),
        |statement| {
            has_sql |= statement.text.is_empty() || script.execute(Cursor::new(&statement.text, statement.line));
            if let Some((line, cause)) = statement.fault {
                script.store.report(Some(line), cause);
            }
        },
    );
    if !has_sql && Statements::new(text).next().is_some() {
        script.store.report(None, "the file holds no SQL");
    }
    script.declared.0.values_mut().for_each(|declaration| declaration.is_binding = false);
}

/// Statements that cannot change a route.
const HARMLESS: &str = "analyze begin call commit declare delimiter do end execute flush grant lock optimize prepare \
                        deallocate rename repair revoke savepoint show start unlock use";

impl Script<'_> {
    /// Returns whether the statement was SQL at all.
    fn execute(&mut self, mut cursor: Cursor) -> bool {
        let whole = cursor;
        let verb = cursor.name().unwrap_or_default().to_ascii_lowercase();
        match verb.as_str() {
            "insert" => self.insert(cursor, Conflict::Refuse),
            "replace" => self.insert(cursor, Conflict::Replace),
            "delete" => edit::delete(cursor, &self.variables, self.store),
            "update" => edit::update(cursor, &self.variables, self.store),
            "set" => self.variables.assign(cursor),
            "select" => self.variables.forget_selected(cursor),
            "create" => self.create(cursor),
            "drop" | "truncate" => {
                cursor.skip_keywords(&["table", "if", "exists"]);
                while let Some(name) = cursor.table_name() {
                    Table::named(name).iter().flat_map(|table| table.namesakes()).for_each(|it| self.store.clear(it));
                    cursor.eat(',');
                }
            }
            "alter" => {
                cursor.skip_keywords(&["table"]);
                let table = cursor.table_name().and_then(Table::named);
                let only_keys = cursor.keyword("disable") || cursor.keyword("enable");
                if let Some(declaration) = table.and_then(|table| self.declared.0.get_mut(&table)) {
                    declaration.is_binding &= only_keys;
                }
            }
            verb if HARMLESS.split(' ').any(|harmless| harmless == verb) => {}
            _ => {
                self.unknown(whole);
                return false;
            }
        }
        true
    }

    /// Reports what is not a statement. It may be a misspelled insert, or the rows that follow a stray semicolon.
    fn unknown(&mut self, mut cursor: Cursor) {
        let fault = self.store.report(Some(cursor.line), format!("cannot run {}", excerpt(cursor.rest())));
        let is_rows = cursor.rest().starts_with(['(', ',']);
        let mut words = std::iter::from_fn(|| cursor.table_name()).take(4);
        if let Some(table) = words.find_map(Table::named) {
            if let Some((layout, rows)) = self.layout_and_rows(table, cursor).ok().filter(|(_, rows)| !rows.is_empty())
            {
                let layout = Layout { fault: Some("the row is in a statement that cannot be run".into()), ..layout };
                return self.insert_rows(&layout, &rows, Conflict::Refuse);
            }
            self.store.lose(table, None, fault);
        } else if let Some(table) = self.store.latest_table().filter(|_| is_rows) {
            self.store.lose(table, None, fault);
        }
    }

    fn create(&mut self, mut cursor: Cursor) {
        let Some((Some(table), names)) = cursor.definition().map(|(table, names)| (Table::named(table), names)) else {
            return;
        };
        if cursor.split_before(&["select"]).1.keyword("select") {
            self.store
                .report(Some(cursor.line), format!("`{}` is filled by a SELECT, which needs a database", table.name()));
        }
        let Some(names) = names else { return };
        self.store.source.states_whole(table);
        self.declared.0.insert(table, Declaration { layout: Layout::new(table, &names), is_binding: true });
    }

    fn insert(&mut self, mut cursor: Cursor, mut conflict: Conflict) {
        let line = cursor.line;
        cursor.skip_keywords(&["low_priority", "delayed", "high_priority"]);
        if cursor.keyword("ignore") {
            conflict = Conflict::Ignore;
        }
        cursor.keyword("into");
        let Some(table) = cursor.table_name().and_then(Table::named) else { return };
        let inserted = if cursor.keyword("set") {
            self.insert_assignments(table, cursor, conflict)
        } else {
            self.layout_and_rows(table, cursor).map(|(layout, rows)| self.insert_rows(&layout, &rows, conflict))
        };
        if let Err(cause) = inserted {
            let fault = self.store.report(Some(line), format!("cannot insert into `{}`: {cause}", table.name()));
            self.store.lose(table, None, fault);
        }
    }

    /// `INSERT INTO t SET a = 1, b = 2`.
    fn insert_assignments(&mut self, table: Table, cursor: Cursor, conflict: Conflict) -> Result<(), String> {
        let assignments = expression::assignments(cursor.rest())?.0;
        let names: Vec<&str> = assignments.iter().map(|(name, _)| name.as_str()).collect();
        let cells = |index: usize, _| self.variables.constant(&assignments[index].1);
        self.store.insert(&Layout::new(table, &names), cursor.line, names.len(), &cells, conflict);
        Ok(())
    }

    /// Reads what follows the table's name.
    fn layout_and_rows<'t>(
        &mut self,
        table: Table,
        mut cursor: Cursor<'t>,
    ) -> Result<(Layout, Vec<Group<'t>>), String> {
        let names = cursor.group();
        if !cursor.keyword("values") && !cursor.keyword("value") {
            return Err(format!("expected VALUES, found {}", excerpt(cursor.rest())));
        }
        let rows = cursor.rows();
        if let Some(names) = names {
            return Ok((self.named_layout(table, names.text)?, rows));
        }
        let width = usual_width(rows.iter().filter(|row| row.fault.is_none()).map(|row| row.width));
        let layout = match self.declared.0.get(&table) {
            Some(Declaration { layout, is_binding }) if *is_binding || layout.width == width => layout.clone(),
            _ => self.remembered(table, &width.to_string(), || Ok(Layout::by_width(table, width)))?,
        };
        Ok((layout, rows))
    }

    fn named_layout(&mut self, table: Table, names: &str) -> Result<Layout, String> {
        self.remembered(table, names, || Ok(Layout::new(table, &expression::column_names(names)?)))
    }

    fn remembered(
        &mut self,
        table: Table,
        columns: &str,
        make: impl FnOnce() -> Result<Layout, String>,
    ) -> Result<Layout, String> {
        match &self.latest {
            Some((known, known_columns, layout)) if *known == table && known_columns == columns => Ok(layout.clone()),
            _ => Ok(self.latest.insert((table, columns.to_owned(), make()?)).2.clone()),
        }
    }

    fn insert_rows(&mut self, layout: &Layout, rows: &[Group], conflict: Conflict) {
        for row in rows {
            let texts = row.cells();
            let cells = |index: usize, _| self.variables.cell(texts[index]);
            match row.fault {
                None => self.store.insert(layout, row.line, texts.len(), &cells, conflict),
                Some(cause) => {
                    // The last cell may have been cut short, and may hide any number of rows.
                    let fault = self.store.reject(layout, row.line, texts.len() - 1, &cells, cause);
                    self.store.lose(layout.table, None, fault);
                }
            }
        }
    }
}
