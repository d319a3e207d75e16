//! The ways between places that the games' own files hold: flight paths, ships, portals, zone lines and doors.
//!
//! A [`Collector`] takes any number of files and tables, and gives [`Links`]. Nothing here fails as a whole. Real tables
//! are full of rows that say nothing usable, and those are left out and counted.

mod dbc;
mod eqemu;
mod regions;
mod script;
mod tables;
#[cfg(test)]
mod tests;
mod warcraft;
pub mod write;

use std::collections::BTreeMap;

use waypost_engine::frame::GameVec;
use waypost_engine::journey::Timetable;

pub use self::dbc::DBC_FILES;
use self::dbc::Dbc;
use self::tables::Tables;
pub use self::tables::table_names;
use crate::{ReadError, dump};

/// Beyond this a coordinate is damage, or EQEmu's 999,999 that stands for any.
const FARTHEST: f64 = 900_000.0;

/// A point on a map that is installed.
#[derive(Clone, Debug, PartialEq)]
pub struct End {
    /// The map's name.
    pub map: String,
    /// It is finite, and need not be on the ground.
    pub position: GameVec,
}

/// What kind of link it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// It takes no time.
    Portal,
    /// From one stop to the next.
    Ship {
        /// Its game object.
        entry: u32,
    },
    /// A ride between two flight masters.
    FlightPath {
        /// The nodes at its ends.
        nodes: [u32; 2],
        /// Whether both have a mount for the Alliance.
        alliance: bool,
        /// The same for the Horde.
        horde: bool,
    },
}

/// A one-way link.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// Such as `areatrigger/527`. The legs of one ship share theirs.
    pub name: String,
    /// What kind it is.
    pub kind: Kind,
    /// Where it is entered.
    pub from: End,
    /// Where it is left.
    pub to: End,
    /// The mean wait for it.
    pub wait_ms: u64,
    /// The time that it then takes.
    pub duration_ms: u64,
}

/// A transport that follows a taxi path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ship {
    /// Its game object.
    pub entry: u32,
    /// Its id in `TaxiPathNode.dbc`.
    pub path: u32,
    /// Units a second, above 0.
    pub speed: f64,
    /// Units a second, each second, above 0.
    pub acceleration: f64,
}

/// What the files cannot say.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// As in [`crate::patrols::Settings`].
    pub maps: BTreeMap<String, String>,
    /// EQEmu zone ids with their maps' names, over the built-in ones and those of a `zone` table.
    pub zones: BTreeMap<i64, String>,
    /// The ships to make timetables for.
    pub ships: Vec<Ship>,
}

/// Everything that a [`Collector`] read.
#[derive(Debug, Default)]
pub struct Links {
    /// Those between installed maps.
    pub links: Vec<Link>,
    /// By entry.
    pub timetables: BTreeMap<u32, Timetable>,
    /// What could not be read.
    pub problems: Vec<ReadError>,
    /// The names of the links that were left out, by the map that they leave from and the reason.
    left_out: BTreeMap<(String, &'static str), Vec<String>>,
}

impl Links {
    /// What was left out on `map`.
    pub fn warnings(&self, map: &str) -> impl Iterator<Item = String> {
        self.left_out.iter().filter(move |((own, _), _)| own == map).map(|((_, cause), names)| left_out(cause, names))
    }

    /// Bytes held.
    pub fn memory_bytes(&self) -> usize {
        let link = |link: &Link| size_of::<Link>() + link.name.len() + link.from.map.len() + link.to.map.len();
        self.links.iter().map(link).chain(self.timetables.values().map(Timetable::memory_bytes)).sum()
    }
}

/// The warning for links that are not used. `cause` follows the word "for".
pub fn left_out(cause: &str, names: &[String]) -> String {
    let (count, more) = (names.len(), if names.len() > 3 { ", ..." } else { "" });
    format!("links left out for {cause}: {count} ({}{more})", names[..count.min(3)].join(", "))
}

/// A link as its file has it: each end's map as the file names it, and its position unless that is missing.
struct Found<'a> {
    name: String,
    from: (&'a str, Option<glam::DVec3>),
    to: (&'a str, Option<glam::DVec3>),
}

/// Gathers links from files and databases.
pub struct Collector {
    settings: Settings,
    dbc: Dbc,
    tables: Tables,
    links: Links,
}

impl Collector {
    /// Holds nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, dbc: Dbc::default(), tables: Tables::default(), links: Links::default() }
    }

    /// Reads one of [`DBC_FILES`], which is told by the end of its `path`.
    pub fn add_dbc(&mut self, path: &str, bytes: &[u8]) -> Result<(), ReadError> {
        self.dbc.read(path, bytes)
    }

    /// Reads a script if `path` ends in `.sql`, and otherwise an export. Files come in the order in which they would run.
    pub fn add_file(&mut self, path: &str, bytes: &[u8]) -> Result<(), ReadError> {
        let text = dump::decode(path, bytes)?;
        self.tables.open(path);
        if path.to_lowercase().ends_with(".sql") {
            script::run(&text, &mut self.tables)
        } else {
            self.tables.read_export(&text)
        }
        Ok(())
    }

    /// Adds a row of a database's table, which problems call `source`. `None` is null.
    pub fn add_row(&mut self, source: &str, table: &str, columns: &[String], values: &[Option<String>]) {
        self.tables.add_stored(source, table, columns, values);
    }

    /// Joins what it has read.
    pub fn finish(mut self) -> Links {
        let (dbc, tables) = (std::mem::take(&mut self.dbc), std::mem::take(&mut self.tables));
        warcraft::add(&mut self, &dbc, &tables);
        eqemu::add(&mut self, &tables);
        self.links.problems.extend(tables.into_problems());
        self.links
    }

    fn leave_out(&mut self, map: &str, name: String, cause: &'static str) {
        if let Some(map) = self.settings.maps.get(&map.to_lowercase()) {
            self.links.left_out.entry((map.clone(), cause)).or_default().push(name);
        }
    }

    /// A link into or out of a map that is not installed is unused, which is no fault.
    fn add(&mut self, Found { name, from, to }: Found, kind: Kind, wait_ms: u64, duration_ms: u64) {
        let end = |(map, position): (&str, Option<glam::DVec3>)| match position {
            None | Some(glam::DVec3::ZERO) => Err("having no position"),
            Some(position) if position.is_nan() || position.abs().max_element() > FARTHEST => {
                Err("having no fixed position")
            }
            Some(position) => Ok(self
                .settings
                .maps
                .get(&map.to_lowercase())
                .map(|map| End { map: map.clone(), position: GameVec(position) })),
        };
        match (end(from), end(to)) {
            (Ok(Some(from)), Ok(Some(to))) => {
                self.links.links.push(Link { name, kind, from, to, wait_ms, duration_ms })
            }
            (Err(cause), _) | (_, Err(cause)) => self.leave_out(from.0, name, cause),
            _ => {}
        }
    }
}
