//! The routes and rows that the condition of a statement picks out.

use std::cell::Cell;
use std::ops::RangeInclusive;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::Edit;
use crate::dump::expression::column;
use crate::dump::value::{Value, excerpt};
use crate::patrols::cells::read_zone;
use crate::patrols::layout::Column;
use crate::patrols::row::{Key, RouteKey, Row, Scope};
use crate::patrols::schema::Field;
use crate::patrols::store::{Store, Target};

pub(super) const EVERY_ID: RangeInclusive<i64> = i64::MIN..=i64::MAX;

#[derive(Default)]
pub(super) struct Selection {
    pub(super) rows: Vec<Key>,
    /// The broken routes that match whatever their rows hold.
    pub(super) whole_routes: Vec<RouteKey>,
}

/// As much of a row as is known.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub(super) scope: &'a Scope,
    pub(super) route: Option<RouteKey>,
    pub(super) row: Option<(i64, &'a Row)>,
}

impl Edit<'_> {
    /// The routes that `condition` can match, whether or not they are held.
    pub(super) fn targets(&self, condition: Option<&Expr>, store: &mut Store) -> Vec<Target> {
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
    pub(super) fn takes_whole_routes(&self, condition: &Expr) -> bool {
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

    /// Ranges that hold every id that can meet `condition`, if it says that much.
    pub(super) fn ids(&self, condition: &Expr) -> Option<Vec<RangeInclusive<i64>>> {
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

    /// The value of the column `name`. It is an error if that is not among what is `known`.
    pub(super) fn value(&self, name: &str, known: Known) -> Result<Value<'static>, String> {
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

    /// What `condition` matches. If it cannot be worked out for some row, the statement is reported.
    pub(super) fn select(&self, condition: Option<&Expr>, store: &mut Store) -> Selection {
        let holds = |known| match condition {
            Some(condition) => Ok(self.variables.truth(condition, &|name| self.value(name, known))? == Some(true)),
            None => Ok::<_, String>(true),
        };
        let named_ids = condition.and_then(|condition| self.ids(condition));
        let mut selection = Selection::default();
        let mut doubtful = Vec::new();
        let mut doubt = None;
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
}
