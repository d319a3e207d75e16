//! A stored row, and the key that it is filed under.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use super::schema::{Field, SLOTS, Table};
use super::zones;

/// Where a route's id is unique.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    /// Neither the row nor its source names a map.
    Anywhere,
    /// The map of the row's source.
    Map(String),
    ZoneId(i64),
    ZoneName(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RouteKey {
    pub(super) table: Table,
    /// An index into the store's `scopes`.
    pub(super) scope: u32,
    pub(super) id: i64,
    pub(super) path: u32,
}

impl RouteKey {
    /// The keys of some ids.
    pub(super) fn span(table: Table, scope: u32, ids: &RangeInclusive<i64>) -> RangeInclusive<Self> {
        Self { table, scope, id: *ids.start(), path: 0 }..=Self { table, scope, id: *ids.end(), path: u32::MAX }
    }

    /// Its name for a message, since every zone numbers its grids from 1.
    pub(super) fn in_zone(self, scopes: &[Scope]) -> String {
        match &scopes[self.scope as usize] {
            Scope::ZoneId(id) => {
                let name = zones::short_name(*id).map(|name| format!(" ({name})"));
                format!("{self} of zone {id}{}", name.unwrap_or_default())
            }
            Scope::ZoneName(name) => format!("{self} of {name}"),
            Scope::Anywhere | Scope::Map(_) => self.to_string(),
        }
    }
}

/// The name of the patrol.
impl Display for RouteKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.table.owner().name(), self.id)?;
        if self.path == 0 { Ok(()) } else { write!(formatter, "/{}", self.path) }
    }
}

/// A route and a point's number, which is 0 in a table that has a row for each route.
pub(super) type Key = (RouteKey, i64);

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    /// By [`Field::slot`], with NaN for null, which halves the size of a million rows.
    values: [f64; SLOTS],
    /// An index into the store's `sources`.
    pub(super) source: u32,
    pub(super) line: u32,
}

impl Row {
    /// Every value is null.
    pub(super) fn new(source: u32, line: usize) -> Self {
        Self { values: [f64::NAN; SLOTS], source, line: line as u32 }
    }

    /// Null equals null here.
    pub(super) fn has_same_values(&self, other: &Self) -> bool {
        self.values.map(f64::to_bits) == other.values.map(f64::to_bits)
    }

    pub(super) fn get(&self, field: Field) -> Option<f64> {
        field.slot().map(|slot| self.values[slot]).filter(|value| !value.is_nan())
    }

    pub(super) fn set(&mut self, field: Field, value: Option<f64>) {
        if let Some(slot) = field.slot() {
            self.values[slot] = value.unwrap_or(f64::NAN);
        }
    }
}
