//! Where rows come from, and the problems found there.

use std::fmt::Display;

use super::row::RouteKey;
use super::schema::Table;
use crate::ReadError;

const MAX_LISTED_PROBLEMS: usize = 100;

/// A file, or a table of a database.
#[derive(Debug, Default)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) map: Option<String>,
    pub(super) has_several_scopes: bool,
    /// The rows of a database have no lines, and come in any order.
    pub(super) is_database: bool,
    /// The tables that it creates, clears or is an export of, so that its routes are whole.
    pub(super) whole_tables: Vec<Table>,
    /// Whether it has a `REPLACE`, which suggests that it changes routes and may not state them whole.
    pub(super) replaces_rows: bool,
    first_scope: Option<u32>,
    /// The tables that hold rows of it.
    tables: Vec<Table>,
    problems: usize,
}

impl Source {
    pub(super) fn new(name: &str, map: Option<&str>) -> Self {
        Self { name: name.to_owned(), map: map.map(str::to_owned), ..Self::default() }
    }

    /// Notes that it has given `route` a row.
    pub(super) fn adds_to(&mut self, route: RouteKey) {
        self.has_several_scopes |= *self.first_scope.get_or_insert(route.scope) != route.scope;
        if !self.tables.contains(&route.table) {
            self.tables.push(route.table);
        }
    }

    /// Notes that it has cleared `table`, and returns whether it had rows there.
    pub(super) fn clears(&mut self, table: Table) -> bool {
        self.states_whole(table);
        let had_rows = self.tables.contains(&table);
        self.tables.retain(|&filled| filled != table);
        had_rows
    }

    pub(super) fn error(&self, line: Option<usize>, cause: impl Display) -> ReadError {
        ReadError { line: line.filter(|_| !self.is_database), ..ReadError::new(&self.name, cause) }
    }

    /// Makes an error, and lists it unless the source has too many.
    pub(super) fn report(
        &mut self,
        line: Option<usize>,
        cause: impl Display,
        listed: &mut Vec<ReadError>,
    ) -> ReadError {
        let error = self.error(line, cause);
        self.problems += 1;
        if self.problems <= MAX_LISTED_PROBLEMS {
            listed.push(error.clone());
        }
        error
    }

    /// A count of the problems that were left out, if any were.
    pub(super) fn unlisted(&self) -> Option<ReadError> {
        let rest = self.problems.checked_sub(MAX_LISTED_PROBLEMS).filter(|&rest| rest > 0)?;
        Some(ReadError::new(&self.name, format!("{rest} more problems are not listed")))
    }

    pub(super) fn states_whole(&mut self, table: Table) {
        if !self.whole_tables.contains(&table) {
            self.whole_tables.extend(table.namesakes());
        }
    }
}
