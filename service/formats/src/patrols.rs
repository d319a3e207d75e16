//! Patrol tables of EQEmu and the World of Warcraft emulators, from SQL scripts, CSV or TSV exports, or a database.
//!
//! A [`Collector`] takes any number of sources, in the order in which they would be run, and gives [`Patrols`].
//! Nothing here fails as a whole: what cannot be read is listed, and costs only the route that it belongs to.

mod assemble;
mod cells;
mod export;
mod layout;
mod patches;
mod row;
mod schema;
mod source;
mod sql;
mod store;
#[cfg(test)]
mod tests;
pub(crate) mod zones;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use waypost_engine::patrol::Route;

use crate::dump::value::Value;
use crate::{ReadError, dump};
use layout::Layout;
use schema::Table;
use store::{Conflict, Store};

/// What the tables cannot say.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The time in which a walker covers one `MoveRate`.
    pub move_rate_tick_ms: NonZeroU32,
    /// Every name and alias of the installed maps, in lower case, each with the name of its map.
    pub maps: BTreeMap<String, String>,
    /// EQEmu zone ids with their maps' names, over the built-in ones.
    pub zones: BTreeMap<i64, String>,
    /// Whether these routes hide those of a database, which the files may have been written to change.
    pub hides_database: bool,
}

impl Default for Settings {
    fn default() -> Self {
        const TICK_MS: NonZeroU32 = NonZeroU32::new(100).expect("above zero");
        Self { move_rate_tick_ms: TICK_MS, maps: BTreeMap::new(), zones: BTreeMap::new(), hides_database: false }
    }
}

impl Settings {
    fn installed(&self, name: &str) -> Option<&str> {
        let by_number = || self.maps.get(&name.parse::<u32>().ok()?.to_string());
        self.maps.get(&name.to_lowercase()).or_else(by_number).map(String::as_str)
    }

    /// The map that a file is named after, alone or beside a table's name: `misty.sql`, `misty.grid.csv`.
    fn map_of_file(&self, stem: &str) -> Option<&str> {
        self.installed(stem).or_else(|| {
            let rest = stem.replacen(Table::mentioned_in(stem)?.name(), "", 1);
            self.installed(rest.trim_matches(['.', '_', '-', ' ']))
        })
    }
}

/// The tables that hold patrols, in lower case.
pub fn table_names() -> impl Iterator<Item = &'static str> {
    Table::names()
}

/// Gathers rows from files and databases.
pub struct Collector {
    settings: Settings,
    store: Store,
    declared: sql::Declared,
}

impl Collector {
    /// Holds nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, store: Store::default(), declared: sql::Declared::default() }
    }

    /// Reads a script if `path` ends in `.sql`, and otherwise an export.
    ///
    /// Routes whose rows name no map get `map`, or else the installed map that the file is named after.
    pub fn add_file(&mut self, path: &str, bytes: &[u8], map: Option<&str>) {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let map = map.map(|map| self.settings.installed(map).unwrap_or(map));
        self.store.open(path, map.or_else(|| self.settings.map_of_file(stem)));
        match dump::decode(path, bytes) {
            Err(error) => _ = self.store.report(None, error.cause),
            Ok(text) if extension == "sql" => sql::run(&text, &mut self.declared, &mut self.store),
            Ok(text) => export::read(&text, Table::mentioned_in(stem), &mut self.store),
        }
        self.store.close();
    }

    /// Starts on a table of a database. Problems name `source` as their file, and the row's key.
    pub fn add_table(&mut self, source: &str, table: &str, columns: &[impl AsRef<str>], map: Option<&str>) -> Rows<'_> {
        self.store.open(source, map.map(|map| self.settings.installed(map).unwrap_or(map)));
        self.store.source.is_database = true;
        let layout = Table::named(table).map(|table| Layout::new(table, columns));
        if layout.is_none() {
            self.store.report(None, format!("`{table}` is not a patrol table"));
        }
        Rows { store: &mut self.store, layout, count: 0 }
    }

    /// Joins the rows into routes.
    pub fn finish(mut self) -> Patrols {
        patches::settle(&mut self.store, self.settings.hides_database);
        assemble::patrols(self.store, &self.settings)
    }
}

/// Takes the rows of one database table.
pub struct Rows<'a> {
    store: &'a mut Store,
    layout: Option<Layout>,
    count: usize,
}

impl Rows<'_> {
    /// Adds a row: for each column, its text or `None` for null.
    pub fn push(&mut self, values: &[Option<impl AsRef<str>>]) {
        self.count += 1;
        let Some(layout) = &self.layout else { return };
        let cell = |index: usize, _| Ok(values[index].as_ref().map_or(Value::Null, |text| Value::text(text.as_ref())));
        self.store.insert(layout, self.count, values.len(), &cell, Conflict::Refuse);
    }
}

impl Drop for Rows<'_> {
    fn drop(&mut self) {
        self.store.close();
    }
}

/// One route of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredPatrol {
    /// `<table>/<key>`.
    pub name: String,
    /// The map that it belongs to, which need not be installed. Without one it works on any.
    pub map: Option<Arc<str>>,
    /// The route, or the first fault that broke it.
    pub route: Result<Arc<Route>, Box<ReadError>>,
    /// Set if it loaded although its own server would not load it.
    pub warning: Option<&'static str>,
}

/// Orders the names of one table by the numbers in them.
fn name_order(name: &str) -> (&str, usize, &str) {
    (name.split('/').next().unwrap_or(name), name.len(), name)
}

/// Everything that a [`Collector`] read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patrols {
    /// By map, then by name.
    patrols: Vec<StoredPatrol>,
    problems: Vec<ReadError>,
}

impl Patrols {
    /// Every patrol, broken ones included, by map and then by name.
    pub fn all(&self) -> &[StoredPatrol] {
        &self.patrols
    }

    /// The patrols that belong to `map`, or with `None`, those that belong to no map.
    pub fn of_map(&self, map: Option<&str>) -> &[StoredPatrol] {
        let from = &self.patrols[self.patrols.partition_point(|patrol| patrol.map.as_deref() < map)..];
        &from[..from.partition_point(|patrol| patrol.map.as_deref() == map)]
    }

    /// The patrol that `name` means on `map`: the map's own, or else one that belongs to no map.
    pub fn find(&self, map: &str, name: &str) -> Option<&StoredPatrol> {
        [Some(map), None].into_iter().find_map(|map| {
            let patrols = self.of_map(map);
            patrols.get(patrols.binary_search_by_key(&name_order(name), |patrol| name_order(&patrol.name)).ok()?)
        })
    }

    /// What could not be read: the first 100 faults of each source, and a count of the rest.
    pub fn problems(&self) -> &[ReadError] {
        &self.problems
    }

    /// Bytes held.
    pub fn memory_bytes(&self) -> usize {
        let error_bytes = |error: &ReadError| size_of::<ReadError>() + error.file.len() + error.cause.len();
        let patrol_bytes = |patrol: &StoredPatrol| {
            let route = patrol.route.as_ref().map_or_else(|error| error_bytes(error), |route| route.memory_bytes());
            size_of::<StoredPatrol>() + patrol.name.capacity() + route
        };
        self.patrols.iter().map(patrol_bytes).chain(self.problems.iter().map(error_bytes)).sum()
    }
}
