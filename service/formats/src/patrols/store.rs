//! The rows read so far, keyed as a database would key them, and the routes that a fault has broken.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Display;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{Cells, read_field, read_number, read_zone, spell_key};
use super::layout::Layout;
use super::row::{Key, RouteKey, Row, Scope};
use super::schema::{Field, Table};
use super::source::Source;
use crate::ReadError;

/// What to do with a row whose key is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conflict {
    /// Break the route, unless the rows are the same.
    Refuse,
    Ignore,
    Replace,
}

/// A row whose route is not known, with its number if that is.
struct Orphan {
    table: Table,
    number: Option<i64>,
    fault: ReadError,
}

#[derive(Default)]
pub(super) struct Store {
    pub(super) rows: BTreeMap<Key, Row>,
    pub(super) faults: BTreeMap<RouteKey, ReadError>,
    pub(super) problems: Vec<ReadError>,
    pub(super) scopes: Vec<Scope>,
    /// Those that have been closed.
    pub(super) sources: Vec<Source>,
    /// The open one.
    pub(super) source: Source,
    pub(super) patches: Vec<Patch>,
    /// Routes with a row that two sources inserted, after some patch.
    pub(super) restated: FxHashSet<RouteKey>,
    scope_indices: FxHashMap<Scope, u32>,
    /// The scope that each route first got from a source's map, so that a source with no map can change the route.
    homes: FxHashMap<(Table, i64), u32>,
    /// The latest row of the open source.
    previous: Option<Key>,
    /// Waits for the next row, whose route it may belong to.
    orphan: Option<Orphan>,
}

impl Store {
    pub(super) fn open(&mut self, name: &str, map: Option<&str>) {
        self.source = Source::new(name, map);
    }

    pub(super) fn close(&mut self) {
        self.sources.push(std::mem::take(&mut self.source));
        (self.previous, self.orphan) = (None, None);
    }

    /// The index that the open source will have in `sources`.
    pub(super) fn source_index(&self) -> u32 {
        self.sources.len() as u32
    }

    /// Lists a problem in the open source.
    pub(super) fn report(&mut self, line: Option<usize>, cause: impl Display) -> ReadError {
        self.source.report(line, cause, &mut self.problems)
    }

    /// Lists a problem in a source that has been closed.
    pub(super) fn report_in(&mut self, source: u32, line: Option<usize>, cause: impl Display) -> ReadError {
        self.sources[source as usize].report(line, cause, &mut self.problems)
    }

    pub(super) fn mark_broken(&mut self, route: RouteKey, fault: &ReadError) {
        self.faults.entry(route).or_insert_with(|| fault.clone());
    }

    /// Adds a row of `width` cells, or reports it and marks its route broken.
    pub(super) fn insert(&mut self, layout: &Layout, line: usize, width: usize, cells: Cells, conflict: Conflict) {
        if let Some(fault) = &layout.fault {
            self.reject(layout, line, width, cells, fault);
        } else if width != layout.width {
            self.reject(layout, line, width, cells, format!("the row has {width} values, not {}", layout.width));
        } else {
            match self.read_row(layout, line, cells) {
                Ok((key, row)) => self.add(key, row, conflict),
                Err(cause) => drop(self.reject(layout, line, width, cells, cause)),
            }
        }
    }

    /// Reports a row, of which `width` cells may be readable, and marks the route that it belongs to.
    pub(super) fn reject(
        &mut self,
        layout: &Layout,
        line: usize,
        width: usize,
        cells: Cells,
        cause: impl Display,
    ) -> ReadError {
        let cells = |index, field| if index < width { cells(index, field) } else { Err(String::new()) };
        let key = if self.source.is_database { format!("{}: ", spell_key(layout, &cells)) } else { String::new() };
        let fault = self.report(Some(line), format_args!("{key}{cause}"));
        let number = read_field(layout, Field::Number, &cells).ok().flatten().map(|number| number as i64);
        let Ok(route) = self.read_route(layout, &cells) else {
            self.lose(layout.table, number.filter(|_| width == layout.width), fault.clone());
            return fault;
        };
        let is_known = self.faults.contains_key(&route) || self.rows_of(route..=route).next().is_some();
        self.mark_broken(route, &fault);
        if width == layout.width || is_known || number.is_some_and(|number| number <= layout.table.first_number()) {
            self.follow((route, number.unwrap_or(i64::MIN)));
        } else {
            // A cell is missing or extra, so what looked like the id may be something else.
            self.lose(layout.table, None, fault.clone());
        }
        fault
    }

    /// Notes rows whose route cannot be told. The routes of the rows on either side are marked if they could be short.
    pub(super) fn lose(&mut self, table: Table, number: Option<i64>, fault: ReadError) {
        if !table.holds_points() {
            return;
        }
        if let Some((route, last)) = self.previous.take()
            && route.table == table
            && number.is_none_or(|number| number > last)
        {
            self.mark_broken(route, &fault);
        }
        self.orphan = Some(Orphan { table, number, fault });
    }

    /// The table of the latest row of the open source.
    pub(super) fn latest_table(&self) -> Option<Table> {
        self.previous.map(|(route, _)| route.table)
    }

    /// Moves on to the row at `key`, whose route is broken if the orphan before it could be one of its points.
    fn follow(&mut self, key @ (route, number): Key) {
        if let Some(orphan) = self.orphan.take()
            && orphan.table == route.table
            && number > orphan.number.unwrap_or(route.table.first_number())
        {
            self.mark_broken(route, &orphan.fault);
        }
        self.previous = Some(key);
    }

    fn add(&mut self, key @ (route, _): Key, row: Row, conflict: Conflict) {
        self.follow(key);
        self.source.replaces_rows |= conflict == Conflict::Replace;
        let is_from_earlier_source = |taken: &Row| taken.source != row.source;
        if !self.patches.is_empty()
            && conflict != Conflict::Replace
            && self.rows.get(&key).is_some_and(is_from_earlier_source)
        {
            self.restated.insert(route);
        }
        self.source.adds_to(route);
        self.place(key, row, row.line as usize, conflict);
    }

    /// Files a row under its key, on behalf of a line of the open source.
    pub(super) fn place(&mut self, key @ (route, number): Key, row: Row, line: usize, conflict: Conflict) {
        let taken = match self.rows.entry(key) {
            Entry::Vacant(entry) => entry.insert(row),
            Entry::Occupied(entry) => entry.into_mut(),
        };
        if conflict == Conflict::Replace {
            *taken = row;
        } else if conflict == Conflict::Refuse && !taken.has_same_values(&row) {
            let file = &self.sources.get(taken.source as usize).unwrap_or(&self.source).name;
            let cause = match self.source.is_database {
                true => format!("{} has two different rows for point {number}", route.in_zone(&self.scopes)),
                false => format!("a different row has the same key, at line {} of {file}", taken.line),
            };
            let fault = self.report(Some(line), cause);
            self.mark_broken(route, &fault);
        }
    }

    pub(super) fn rows_of(&self, routes: RangeInclusive<RouteKey>) -> impl Iterator<Item = (&Key, &Row)> {
        self.rows.range((*routes.start(), i64::MIN)..=(*routes.end(), i64::MAX))
    }

    /// Takes away the rows that the open source put in `table`. Each zone's dump starts by dropping its tables, so
    /// those of other sources stay.
    pub(super) fn clear(&mut self, table: Table) {
        if self.source.clears(table) {
            let source = self.source_index();
            self.rows.retain(|(route, _), row| route.table != table || row.source != source);
            self.faults.retain(|route, fault| route.table != table || fault.file != self.source.name);
        }
    }

    fn read_row(&mut self, layout: &Layout, line: usize, cells: Cells) -> Result<(Key, Row), String> {
        let route = self.read_route(layout, cells)?;
        let number = read_field(layout, Field::Number, cells)?.unwrap_or_default() as i64;
        let mut row = Row::new(self.source_index(), line);
        for column in layout.columns.iter().filter(|column| column.field.slot().is_some()) {
            row.set(column.field, read_number(layout.table, column, cells(column.index, column.field))?);
        }
        Ok(((route, number), row))
    }

    fn read_route(&mut self, layout: &Layout, cells: Cells) -> Result<RouteKey, String> {
        let table = layout.table;
        let id = read_field(layout, Field::Id, cells)?.ok_or("the row has no id")? as i64;
        let path = read_field(layout, Field::Path, cells)?.unwrap_or_default() as u32;
        let zone = match layout.column(Field::Zone) {
            Some(column) => read_zone(table, column, cells(column.index, Field::Zone))?,
            None => None,
        };
        let scope = match (zone, self.source.map.clone()) {
            (Some(zone), _) => self.scope_index(zone),
            (None, Some(map)) => {
                let scope = self.scope_index(Scope::Map(map));
                self.homes.entry((table.owner(), id)).or_insert(scope);
                scope
            }
            (None, None) => {
                self.homes.get(&(table.owner(), id)).copied().unwrap_or_else(|| self.scope_index(Scope::Anywhere))
            }
        };
        Ok(RouteKey { table, scope, id, path })
    }

    /// The index of [`Scope::Anywhere`], if it has one yet.
    pub(super) fn anywhere(&self) -> Option<u32> {
        self.scope_indices.get(&Scope::Anywhere).copied()
    }

    pub(super) fn scope_index(&mut self, scope: Scope) -> u32 {
        *self.scope_indices.entry(scope).or_insert_with_key(|scope| {
            self.scopes.push(scope.clone());
            self.scopes.len() as u32 - 1
        })
    }
}

/// The routes that a condition can match, as far as its keys tell.
#[derive(Clone, Debug)]
pub(super) struct Target {
    pub(super) table: Table,
    /// The scope that the statement or its file gives, if either does.
    pub(super) scope: Option<u32>,
    pub(super) ids: RangeInclusive<i64>,
    pub(super) path: Option<u32>,
}

impl Target {
    /// Spans of keys that hold all of its routes.
    pub(super) fn spans(&self, store: &Store) -> impl Iterator<Item = RangeInclusive<RouteKey>> {
        let scopes = self.scope.map_or(0..store.scopes.len() as u32, |scope| scope..scope + 1);
        let unscoped = self.scope.and(store.anywhere()).filter(|scope| !scopes.contains(scope));
        scopes.chain(unscoped).flat_map(move |scope| {
            self.table.namesakes().map(move |table| match self.path.filter(|_| self.is_one_route()) {
                Some(path) => {
                    let route = RouteKey { table, scope, id: *self.ids.start(), path };
                    route..=route
                }
                None => RouteKey::span(table, scope, &self.ids),
            })
        })
    }

    pub(super) fn is_one_route(&self) -> bool {
        self.ids.start() == self.ids.end()
    }

    /// Its routes that the files have said anything of so far, each at least once.
    pub(super) fn held_routes(&self, store: &Store) -> impl Iterator<Item = RouteKey> {
        self.spans(store).flat_map(|span| {
            let broken = store.faults.range(span.clone()).map(|(&route, _)| route);
            store.rows_of(span).map(|(&(route, _), _)| route).chain(broken)
        })
    }
}

/// What an edit does to its routes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    DeletesWhole,
    DeletesPoints,
    Updates,
}

/// A `DELETE` of whole routes, or any other edit that may have missed its routes.
#[derive(Debug)]
pub(super) struct Patch {
    pub(super) target: Target,
    pub(super) change: Change,
    /// Whether any of its routes had been read when it ran.
    pub(super) was_held: bool,
    pub(super) source: u32,
    pub(super) line: usize,
}
