//! `DELETE` and `UPDATE`, which look only at the routes that their condition names.

use std::ops::RangeInclusive;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::expression::{self, Assignments, Variables, column};
use super::split::Cursor;
use crate::patrols::schema::{Column, Field, Table};
use crate::patrols::store::{Conflict, Key, RouteKey, Row, Scope, Store, read_number, read_zone};
use crate::patrols::value::{Value, excerpt};

pub(super) fn delete(mut cursor: Cursor, variables: &Variables, store: &mut Store) {
    let line = cursor.line;
    cursor.skip_keywords(&["low_priority", "quick", "ignore", "from"]);
    let Some(table) = cursor.table_name().and_then(Table::named) else { return };
    if cursor.rest().is_empty() {
        return table.namesakes().for_each(|table| store.clear(table));
    }
    let condition = match cursor.keyword("where") {
        true => expression::condition(cursor.rest()),
        false => Err(format!("expected WHERE, found {}", excerpt(cursor.rest()))),
    };
    for table in table.namesakes() {
        let edit = Edit { table, line, variables };
        let Ok(condition) = condition.as_ref().map_err(|cause| edit.fail(&[], cause, store)) else { return };
        let Selection { rows, whole_routes } = edit.select(Some(condition), store);
        for key in rows {
            store.rows.remove(&key);
        }
        for route in whole_routes {
            store.faults.remove(&route);
        }
    }
}

pub(super) fn update(mut cursor: Cursor, variables: &Variables, store: &mut Store) {
    let line = cursor.line;
    cursor.skip_keywords(&["low_priority", "ignore"]);
    let Some(table) = cursor.table_name().and_then(Table::named) else { return };
    let parsed = match cursor.keyword("set") {
        true => expression::assignments(cursor.rest()),
        false => Err(format!("expected SET, found {}", excerpt(cursor.rest()))),
    };
    for table in table.namesakes() {
        let edit = Edit { table, line, variables };
        let Ok((changes, condition)) = parsed.as_ref().map_err(|cause| edit.fail(&[], cause, store)) else { return };
        if changes.iter().any(|(name, _)| table.field(name).is_some()) {
            edit.change(&edit.select(condition.as_ref(), store).rows, changes, store);
        }
    }
}

/// One statement on one table.
struct Edit<'a> {
    table: Table,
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

impl Edit<'_> {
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
        let every_id = [i64::MIN..=i64::MAX];
        let (mut selection, mut doubtful, mut doubt) = (Selection::default(), Vec::new(), None);
        for (index, scope) in (0..).zip(&store.scopes) {
            let in_scope = Known { scope, route: None, row: None };
            let is_foreign = matches!((scope, &store.source.map), (Scope::Map(map), Some(own)) if map != own);
            if is_foreign || holds(in_scope) == Ok(false) {
                continue;
            }
            for ids in named_ids.as_deref().unwrap_or(&every_id).iter().filter(|ids| !ids.is_empty()) {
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
        let is_id = |expr: &Expr| column(expr).and_then(|name| self.table.field(name)) == Some(Field::Id);
        let id = |expr: &Expr| Some(self.variables.constant(expr).ok()?.number().ok()?? as i64);
        let only = |expr: &Expr| id(expr).map(|id| id..=id);
        match condition {
            Expr::Nested(inner) => self.ids(inner),
            Expr::BinaryOp { left, op: BinaryOperator::And, right } => self.ids(left).or_else(|| self.ids(right)),
            Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
                Some([self.ids(left)?, self.ids(right)?].concat())
            }
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } if is_id(left) => Some(vec![only(right)?]),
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
