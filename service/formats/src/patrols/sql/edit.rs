//! `DELETE` and `UPDATE`, which look only at the routes that their condition names.

use std::cell::Cell;
use std::ops::RangeInclusive;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::expression::{self, Assignments, Variables, column};
use super::head::{self, Changed};
use super::split::Cursor;
use crate::patrols::patches::{Patch, Target};
use crate::patrols::schema::{Column, Field, Table};
use crate::patrols::store::{Conflict, Key, RouteKey, Row, Scope, Store, read_number, read_zone};
use crate::patrols::value::{Value, excerpt};

const EVERY_ID: RangeInclusive<i64> = i64::MIN..=i64::MAX;
const JOINED: &str = "a statement on several tables needs a database";

pub(super) fn delete(cursor: Cursor, variables: &Variables, store: &mut Store) {
    let (tables, clauses) = head::of_delete(cursor);
    for changed in tables {
        let edit = Edit::new(changed, cursor.line, variables);
        let mut rest = clauses;
        let condition = if changed.is_joined {
            Err(JOINED.to_owned())
        } else if rest.keyword("where") {
            expression::condition(rest.rest())
        } else if rest.rest().is_empty() {
            return changed.table.namesakes().for_each(|table| store.clear(table));
        } else {
            Err(format!("expected WHERE, found {}", excerpt(rest.rest())))
        };
        let Ok(condition) = condition.map_err(|cause| edit.refuse(clauses, &cause, store)) else { continue };
        edit.note(Some(&condition), edit.takes_whole_routes(&condition), store);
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
            edit.note(condition.as_ref(), false, store);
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

#[derive(Default)]
struct Selection {
    rows: Vec<Key>,
    /// The broken routes that match whatever their rows hold.
    whole_routes: Vec<RouteKey>,
}

/// As much of a row as is known.
#[derive(Clone, Copy)]
struct Known<'a> {
    scope: &'a Scope,
    route: Option<RouteKey>,
    row: Option<(i64, &'a Row)>,
}

impl<'a> Edit<'a> {
    fn new(Changed { table, qualifier, .. }: Changed<'a>, line: usize, variables: &'a Variables) -> Self {
        Self { table, qualifier, line, variables }
    }

    /// Reports a statement that cannot be run, and marks the routes that its `WHERE` names.
    fn refuse(&self, statement: Cursor, cause: &str, store: &mut Store) {
        let mut rest = statement.split_before(&["where"]).1;
        rest.keyword("where");
        let condition = expression::condition(rest.split_before(&["order", "limit", "returning"]).0.rest());
        let mut routes = Vec::new();
        if let Some(condition) = condition.ok().filter(|condition| self.ids(condition).is_some()) {
            self.note(Some(&condition), false, store);
            for target in self.targets(Some(&condition), store) {
                routes.extend(target.held_routes(store));
            }
        }
        self.fail(&routes, cause, store);
    }

    /// Remembers the statement, if it may turn out to have missed its routes.
    fn note(&self, condition: Option<&Expr>, deletes_whole: bool, store: &mut Store) {
        for target in self.targets(condition, store) {
            let was_held = target.held_routes(store).next().is_some();
            if deletes_whole && target.ids == EVERY_ID {
                store.source.states_whole(self.table);
            } else if deletes_whole || !was_held || !target.is_one_route() {
                let source = store.sources.len() as u32;
                store.patches.push(Patch { target, deletes_whole, was_held, source, line: self.line });
            }
        }
    }

    fn targets(&self, condition: Option<&Expr>, store: &mut Store) -> Vec<Target> {
        let given = |field| condition.and_then(|condition| self.given(field, condition));
        let column = Column { field: Field::Zone, index: 0, name: String::new() };
        let zone = given(Field::Zone).and_then(|zone| read_zone(self.table, &column, Ok(zone)).ok()?);
        // Rows that name their zone are not filed under their file's map.
        let own_map = store.source.map.clone().filter(|_| !self.table.has_zones()).map(Scope::Map);
        let scope = zone.or(own_map).map(|scope| store.scope_index(scope));
        let path = given(Field::Path).and_then(|path| Some(path.number().ok()?? as u32));
        let ids = condition.and_then(|condition| self.ids(condition)).unwrap_or(vec![EVERY_ID]);
        ids.into_iter()
            .filter(|ids| !ids.is_empty())
            .map(|ids| Target { table: self.table, scope, ids, path })
            .collect()
    }

    /// Whether `condition` asks for nothing but the keys of routes.
    fn takes_whole_routes(&self, condition: &Expr) -> bool {
        let asks_rows = Cell::new(false);
        let outcome = self.variables.truth(condition, &|name| {
            let is_key = matches!(self.table.field(name), Some(Field::Id | Field::Zone | Field::Path));
            asks_rows.set(asks_rows.get() || !is_key);
            // Any value will do, but a zone's name can be compared only with text.
            Ok(self.table.field(name).and_then(|field| self.given(field, condition)).unwrap_or(Value::Null))
        });
        outcome.is_ok() && !asks_rows.get()
    }

    /// The field that `expr` is, if it is a column of this table.
    fn field(&self, expr: &Expr) -> Option<Field> {
        let is_foreign = matches!(expr, Expr::CompoundIdentifier(names)
            if matches!(&names[..], [.., table, _] if !table.value.eq_ignore_ascii_case(self.qualifier)));
        self.table.field(column(expr).filter(|_| !is_foreign)?)
    }

    /// The one value of `field` that can meet `condition`, if it says that much.
    fn given(&self, field: Field, condition: &Expr) -> Option<Value<'static>> {
        match condition {
            Expr::Nested(inner) => self.given(field, inner),
            Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
                self.given(field, left).or_else(|| self.given(field, right))
            }
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if self.field(left) == Some(field) => {
                self.variables.constant(right).ok()
            }
            _ => None,
        }
    }

    /// Reports the statement, and marks the routes that it should have changed.
    fn fail(&self, routes: &[RouteKey], cause: &str, store: &mut Store) {
        let fault = store.report(Some(self.line), format!("cannot change `{}`: {cause}", self.table.name()));
        for &route in routes {
            store.mark_broken(route, &fault);
        }
    }

    fn value(&self, name: &str, known: Known) -> Result<Value<'static>, String> {
        let number = |number: i64| Value::Number(number as f64);
        let value = self.table.field(name).and_then(|field| match (field, known.scope) {
            (Field::Zone, Scope::ZoneId(id)) => Some(number(*id)),
            (Field::Zone, Scope::ZoneName(name)) => Some(Value::text(name.clone())),
            (Field::Zone, _) => None,
            (Field::Id, _) => known.route.map(|route| number(route.id)),
            (Field::Path, _) => known.route.map(|route| number(route.path.into())),
            (Field::Number, _) => known.row.map(|(point, _)| number(point)),
            _ => known.row.map(|(_, row)| row.get(field).map_or(Value::Null, Value::Number)),
        });
        value.ok_or_else(|| format!("the column {} is not one that is kept", excerpt(name)))
    }

    fn select(&self, condition: Option<&Expr>, store: &mut Store) -> Selection {
        let holds = |known| match condition {
            Some(condition) => Ok(self.variables.truth(condition, &|name| self.value(name, known))? == Some(true)),
            None => Ok::<_, String>(true),
        };
        let named_ids = condition.and_then(|condition| self.ids(condition));
        let (mut selection, mut doubtful, mut doubt) = (Selection::default(), Vec::new(), None);
        for (index, scope) in (0..).zip(&store.scopes) {
            let in_scope = Known { scope, route: None, row: None };
            let is_foreign = matches!((scope, &store.source.map), (Scope::Map(map), Some(own)) if map != own);
            if is_foreign || holds(in_scope) == Ok(false) {
                continue;
            }
            for ids in named_ids.as_deref().unwrap_or(&[EVERY_ID]).iter().filter(|ids| !ids.is_empty()) {
                let routes = RouteKey::span(self.table, index, ids);
                let broken = store.faults.range(routes.clone()).map(|(&route, _)| route);
                let whole = broken.filter(|&route| holds(Known { route: Some(route), ..in_scope }) == Ok(true));
                selection.whole_routes.extend(whole);
                // Most conditions are settled by a route's key, and then one answer serves all of its rows.
                let mut settled = (None, None);
                for (&(route, number), row) in store.rows_of(routes) {
                    let in_route = Known { route: Some(route), ..in_scope };
                    if settled.0 != Some(route) {
                        settled = (Some(route), holds(in_route).ok());
                    }
                    match settled.1.map_or_else(|| holds(Known { row: Some((number, row)), ..in_route }), Ok) {
                        Ok(true) => selection.rows.push((route, number)),
                        Ok(false) => {}
                        Err(cause) => {
                            doubt = Some(cause);
                            // A statement that names no route must not break every one.
                            if named_ids.is_none() {
                                break;
                            }
                            doubtful.push(route);
                        }
                    }
                }
            }
        }
        if let Some(cause) = doubt {
            self.fail(&doubtful, &cause, store);
        }
        selection
    }

    /// Ranges that hold every id that can meet `condition`, if it says that much.
    fn ids(&self, condition: &Expr) -> Option<Vec<RangeInclusive<i64>>> {
        let is_id = |expr: &Expr| self.field(expr) == Some(Field::Id);
        let id = |expr: &Expr| Some(self.variables.constant(expr).ok()?.number().ok()?? as i64);
        let only = |expr: &Expr| id(expr).map(|id| id..=id);
        match condition {
            Expr::Nested(inner) => self.ids(inner),
            Expr::BinaryOp { left, op: BinaryOperator::And, right } => self.ids(left).or_else(|| self.ids(right)),
            Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
                Some([self.ids(left)?, self.ids(right)?].concat())
            }
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if is_id(left) => Some(vec![only(right)?]),
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if is_id(right) => Some(vec![only(left)?]),
            Expr::Between { expr, negated: false, low, high } if is_id(expr) => Some(vec![id(low)?..=id(high)?]),
            Expr::In { expr, target: InTarget::List(list), negated: false, .. } if is_id(expr) => {
                list.iter().map(only).collect()
            }
            _ => None,
        }
    }

    /// Takes all the rows out before it puts any back, so that renumbering cannot clash with itself.
    fn change(&self, keys: &[Key], changes: &Assignments, store: &mut Store) {
        let taken: Vec<_> = keys.iter().filter_map(|key| store.rows.remove_entry(key)).collect();
        let (mut failed, mut failure) = (Vec::new(), None);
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
