//! `DELETE` and `UPDATE`, which look only at the routes that their condition names.

mod selection;

use sqlparser::ast::Expr;

use self::selection::{EVERY_ID, Known, Selection};
use super::head::{self, Changed};
use crate::dump::cursor::Cursor;
use crate::dump::expression::{self, Assignments, Variables};
use crate::dump::value::excerpt;
use crate::patrols::cells::{read_number, read_zone};
use crate::patrols::layout::Column;
use crate::patrols::row::{Key, RouteKey, Row, Scope};
use crate::patrols::schema::{Field, Table};
use crate::patrols::store::{Change, Conflict, Patch, Store};

const JOINED: &str = "a statement on several tables needs a database";

pub(super) fn delete(cursor: Cursor, variables: &Variables, store: &mut Store) {
    let (tables, clauses) = head::of_delete(cursor);
    for changed in tables {
        let edit = Edit::new(changed, cursor.line, variables);
        let mut rest = clauses;
        let condition = if changed.is_joined {
            Err(JOINED.to_owned())
        } else if rest.keyword("where") {
            expression::parse(rest.rest())
        } else if rest.rest().is_empty() {
            return changed.table.namesakes().for_each(|table| store.clear(table));
        } else {
            Err(format!("expected WHERE, found {}", excerpt(rest.rest())))
        };
        let Ok(condition) = condition.map_err(|cause| edit.refuse(clauses, &cause, store)) else { continue };
        let change = if edit.takes_whole_routes(&condition) { Change::DeletesWhole } else { Change::DeletesPoints };
        edit.note(Some(&condition), change, store);
        for table in changed.table.namesakes() {
            let Selection { rows, whole_routes } = Edit { table, ..edit }.select(Some(&condition), store);
            for key in rows {
                store.rows.remove(&key);
            }
            for route in whole_routes {
                store.faults.remove(&route);
            }
        }
    }
}

pub(super) fn update(cursor: Cursor, variables: &Variables, store: &mut Store) {
    let (tables, clauses) = head::of_update(cursor);
    for changed in tables {
        let edit = Edit::new(changed, cursor.line, variables);
        let mut rest = clauses;
        let parsed = match rest.keyword("set") {
            true if changed.is_joined => Err(JOINED.to_owned()),
            true => expression::assignments(rest.rest()),
            false => Err("expected SET".to_owned()),
        };
        let Ok((changes, condition)) = parsed.map_err(|cause| edit.refuse(cursor, &cause, store)) else { continue };
        let matters = |table: &Table| changes.iter().any(|(name, _)| table.field(name).is_some());
        if changed.table.namesakes().any(|table| matters(&table)) {
            edit.note(condition.as_ref(), Change::Updates, store);
        }
        for edit in changed.table.namesakes().filter(matters).map(|table| Edit { table, ..edit }) {
            edit.change(&edit.select(condition.as_ref(), store).rows, &changes, store);
        }
    }
}

/// One statement on one table.
#[derive(Clone, Copy)]
struct Edit<'a> {
    table: Table,
    qualifier: &'a str,
    line: usize,
    variables: &'a Variables,
}

impl<'a> Edit<'a> {
    fn new(Changed { table, qualifier, .. }: Changed<'a>, line: usize, variables: &'a Variables) -> Self {
        Self { table, qualifier, line, variables }
    }

    /// Reports a statement that cannot be run, and marks the routes that its `WHERE` names.
    fn refuse(&self, statement: Cursor, cause: &str, store: &mut Store) {
        let mut rest = statement.split_before(&["where"]).1;
        rest.keyword("where");
        let condition = expression::parse(rest.split_before(&["order", "limit", "returning"]).0.rest());
        let mut routes = Vec::new();
        if let Some(condition) = condition.ok().filter(|condition| self.ids(condition).is_some()) {
            self.note(Some(&condition), Change::Updates, store);
            for target in self.targets(Some(&condition), store) {
                routes.extend(target.held_routes(store));
            }
        }
        self.fail(&routes, cause, store);
    }

    /// Remembers the statement, if it may turn out to have missed its routes.
    fn note(&self, condition: Option<&Expr>, change: Change, store: &mut Store) {
        let deletes_whole = change == Change::DeletesWhole;
        for target in self.targets(condition, store) {
            let was_held = target.held_routes(store).next().is_some();
            if deletes_whole && target.ids == EVERY_ID {
                store.source.states_whole(self.table);
            } else if deletes_whole || !was_held || !target.is_one_route() {
                let source = store.source_index();
                store.patches.push(Patch { target, change, was_held, source, line: self.line });
            }
        }
    }

    /// Reports the statement, and marks the routes that it should have changed.
    fn fail(&self, routes: &[RouteKey], cause: &str, store: &mut Store) {
        let advice = "it is not applied, so run it in a database and dump the table again, or name its rows by id";
        let fault = store.report(Some(self.line), format!("cannot change `{}`: {cause}; {advice}", self.table.name()));
        for &route in routes {
            store.mark_broken(route, &fault);
        }
    }

    /// Takes all the rows out before it puts any back, so that renumbering cannot clash with itself.
    fn change(&self, keys: &[Key], changes: &Assignments, store: &mut Store) {
        let taken: Vec<_> = keys.iter().filter_map(|key| store.rows.remove_entry(key)).collect();
        let mut failed = Vec::new();
        let mut failure = None;
        for (key, row) in taken {
            let (changed_key, changed) = self.changed(key, row, changes, store).unwrap_or_else(|cause| {
                failed.push(key.0);
                failure = Some(cause);
                (key, row)
            });
            if let Some(fault) = store.faults.get(&key.0).cloned() {
                store.mark_broken(changed_key.0, &fault);
            }
            store.place(changed_key, changed, self.line, Conflict::Refuse);
        }
        if let Some(cause) = failure {
            self.fail(&failed, &cause, store);
        }
    }

    fn changed(&self, key: Key, mut row: Row, changes: &Assignments, store: &mut Store) -> Result<(Key, Row), String> {
        let (mut route, mut number) = key;
        for (name, expr) in changes {
            let Some(field) = self.table.field(name) else { continue };
            let scope = &store.scopes[route.scope as usize];
            let known = Known { scope, route: Some(route), row: Some((number, &row)) };
            let value = self.variables.evaluate(expr, &|name| self.value(name, known));
            let column = Column { field, index: 0, name: name.clone() };
            if field == Field::Zone {
                let zone = read_zone(self.table, &column, value)?;
                route.scope = store.scope_index(zone.unwrap_or(Scope::Anywhere));
                continue;
            }
            let value = read_number(self.table, &column, value)?;
            match field {
                Field::Id => route.id = value.unwrap_or_default() as i64,
                Field::Path => route.path = value.unwrap_or_default() as u32,
                Field::Number => number = value.unwrap_or_default() as i64,
                _ => row.set(field, value),
            }
        }
        Ok(((route, number), row))
    }
}
