//! The settings that say what files cannot. A reload reads them again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

pub(super) type Maps = BTreeMap<String, MapSettings>;

/// The tables of `waypost.toml` that describe the data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Content {
    /// Where they were written, for problems to name.
    pub(crate) file: PathBuf,
    pub(crate) maps: Maps,
}

pub(super) fn paths(maps: &mut Maps) -> impl Iterator<Item = &mut PathBuf> {
    maps.values_mut().filter_map(|map| map.path.as_mut())
}

/// One `[maps.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MapSettings {
    /// Gives the table's name to the map that was found at this path.
    pub(crate) path: Option<PathBuf>,
    pub(crate) aliases: Vec<String>,
    pub(crate) open_missing_tiles: Option<bool>,
}

impl MapSettings {
    /// The keys that are set and change answers, each with its value.
    pub(crate) fn given(&self) -> Vec<(&'static str, String)> {
        macro_rules! given {
            ($($key:ident),*) => {
                [$(self.$key.as_ref().map(|value| (stringify!($key), format!("{value:?}")))),*]
            };
        }
        given!(open_missing_tiles).into_iter().flatten().collect()
    }
}
