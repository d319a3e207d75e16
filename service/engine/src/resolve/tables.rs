//! The tables that ship with a game client.

use std::borrow::Cow;
use std::fmt;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::same_map;
use crate::frame::GameVec;

/// The main map, unless `instance.txt` names another.
const DEFAULT_MAIN_MAP: &str = "world";

/// What is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    /// A runtime or template id.
    Id(u32),
    /// A name, which only `coord_data.txt` can hold. It matches in any ASCII letter case.
    Name(&'a str),
}

impl<'a> Key<'a> {
    /// Keeps the low 32 bits, so that an id may be signed or not.
    pub fn from_id(id: i64) -> Self {
        Self::Id(id as u32)
    }

    /// Text that spells a 32-bit number is that id.
    pub fn from_text(text: &'a str) -> Self {
        match text.parse::<i64>() {
            Ok(id) if (i32::MIN.into()..=u32::MAX.into()).contains(&id) => Self::from_id(id),
            _ => Self::Name(text),
        }
    }

    fn text(self) -> String {
        match self {
            Self::Id(id) => id.to_string(),
            Self::Name(name) => name.to_owned(),
        }
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(formatter, "id {id}"),
            Self::Name(name) => write!(formatter, "key {name:?}"),
        }
    }
}

/// The tables of one data folder. One that is absent is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    /// `coord_data.txt`.
    pub coordinates: CoordTable,
    /// `task_npc.data`.
    pub task_npcs: TaskNpcs,
    /// `force_navigate.txt`.
    pub forced_tasks: ForcedTasks,
    /// The folder of instance 1 in `instance.txt`. Without one it is `world`.
    pub main_map: Option<String>,
}

impl Tables {
    pub(super) fn main_map(&self) -> &str {
        self.main_map.as_deref().unwrap_or(DEFAULT_MAIN_MAP)
    }

    /// The map that a row of [`Tables::coordinates`] is on.
    pub(super) fn map_of(&self, row: &Row) -> &str {
        self.coordinates.named_map(row).unwrap_or_else(|| self.main_map())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Row {
    pub(super) position: DVec3,
    /// An index into the table's map names, or `None` for the main map.
    pub(super) map: Option<u32>,
}

/// Positions by key. A key may have many, on several maps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoordTable {
    by_id: FxHashMap<u32, Vec<Row>>,
    /// In lower case.
    by_name: FxHashMap<String, Vec<Row>>,
    maps: Vec<String>,
    map_indices: FxHashMap<String, u32>,
}

impl CoordTable {
    /// Adds a finite position after those that `key` already has.
    ///
    /// A row whose `map` repeats its name is how older files write an entrance, and is on the main map.
    pub fn push(&mut self, key: Key, map: &str, GameVec(position): GameVec) {
        let is_old_entrance = matches!(key, Key::Name(name) if same_map(name, map));
        let map = (!is_old_entrance).then(|| self.map_index(map));
        let rows = match key {
            Key::Id(id) => self.by_id.entry(id).or_default(),
            Key::Name(name) => self.by_name.entry(name.to_ascii_lowercase()).or_default(),
        };
        rows.push(Row { position, map });
    }

    /// Every key with its number of rows, in no particular order. Names are in lower case.
    pub fn keys(&self) -> impl Iterator<Item = (Key<'_>, usize)> {
        let ids = self.by_id.iter().map(|(&id, rows)| (Key::Id(id), rows.len()));
        ids.chain(self.by_name.iter().map(|(name, rows)| (Key::Name(name), rows.len())))
    }

    /// The key and position of every row on `map`: ids in order, then names in order and in lower case.
    ///
    /// The table alone does not know the main map, so the entrances of older files are listed on `world`.
    pub fn on_map(&self, map: &str) -> impl Iterator<Item = (String, GameVec)> {
        let mut keys: Vec<_> = self.keys().map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.into_iter().flat_map(move |key| {
            let is_here = move |row: &&Row| same_map(self.named_map(row).unwrap_or(DEFAULT_MAIN_MAP), map);
            self.rows(key).iter().filter(is_here).map(move |row| (key.text(), GameVec(row.position)))
        })
    }

    pub(super) fn rows(&self, key: Key) -> &[Row] {
        let rows = match key {
            Key::Id(id) => self.by_id.get(&id),
            Key::Name(name) => self.by_name.get(&*lower_case(name)),
        };
        rows.map_or(&[], Vec::as_slice)
    }

    fn named_map(&self, row: &Row) -> Option<&str> {
        row.map.map(|index| self.maps[index as usize].as_str())
    }

    fn map_index(&mut self, map: &str) -> u32 {
        self.map_indices.get(map).copied().unwrap_or_else(|| {
            let index = self.maps.len() as u32;
            self.map_indices.insert(map.to_owned(), index);
            self.maps.push(map.to_owned());
            index
        })
    }
}

fn lower_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}

/// Rough positions by template id, Y up, with no map. A height of 0 is a missing one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskNpcs(FxHashMap<u32, [i16; 3]>);

impl TaskNpcs {
    /// A record of all zeros is no position.
    pub(super) fn position(&self, id: u32) -> Option<DVec3> {
        self.0.get(&id).filter(|&&position| position != [0; 3]).map(|position| position.map(f64::from).into())
    }
}

/// Of two records with one id, the last stays.
impl FromIterator<(u32, [i16; 3])> for TaskNpcs {
    fn from_iter<Records: IntoIterator<Item = (u32, [i16; 3])>>(records: Records) -> Self {
        Self(records.into_iter().collect())
    }
}

/// The ride that a task puts the player on.
#[derive(Clone, Debug, PartialEq)]
pub struct ForcedTask {
    /// A curve of the player's map.
    pub global_id: i32,
    /// Units a second, above 0.
    pub speed: f64,
    /// Where the camera starts. It does not affect the ride.
    pub camera_pitch_radians: f64,
    /// Otherwise the rider stays level.
    pub face_along_curve: bool,
    /// What the player rides, as the game names it. May be empty.
    pub model_path: String,
}

/// Rides by task id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForcedTasks(FxHashMap<i64, ForcedTask>);

impl ForcedTasks {
    /// Adds a task unless it is already listed. Ids of 0 and below mean "no task", and are never listed.
    pub fn push(&mut self, task_id: i64, task: ForcedTask) {
        if task_id > 0 {
            self.0.entry(task_id).or_insert(task);
        }
    }

    /// The ride for a task.
    pub fn get(&self, task_id: i64) -> Option<&ForcedTask> {
        self.0.get(&task_id)
    }
}
