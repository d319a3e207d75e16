//! One consistent view of the data: a scan's assets, by the names that requests use.

use std::collections::{BTreeMap, HashSet};

use waypost_formats::links::Links;

pub(crate) use super::naming::MapEntry;
use super::scan::{Asset, Scan};
use super::transports::Transports;
use crate::asset::Lazy;
use crate::data::Problem;
use crate::error::{Error, Reason, Result};
use crate::sources::Tables;
use crate::sources::patrols::PatrolBook;

pub(crate) struct Generation {
    pub(super) scan: Scan,
    pub(crate) maps: BTreeMap<String, MapEntry>,
    /// From an alias to a name.
    aliases: BTreeMap<String, String>,
    /// From a found name in lower case to the names of its maps, of which there can be several once they are renamed.
    found_names: BTreeMap<String, Vec<String>>,
    /// One for each data folder.
    pub(crate) tables: Vec<Lazy<Tables>>,
    pub(crate) transports: Transports,
    /// In the order in which they are searched.
    pub(crate) patrols: Vec<Lazy<PatrolBook>>,
    /// Of two links with one name, that of the earlier book is used.
    pub(crate) links: Vec<Lazy<Links>>,
}

impl Generation {
    pub(super) fn new(scan: Scan) -> Self {
        let mut generation = Self {
            maps: BTreeMap::new(),
            aliases: BTreeMap::new(),
            found_names: BTreeMap::new(),
            tables: Vec::new(),
            transports: Transports { models: BTreeMap::new(), entries: scan.transport_entries.clone() },
            patrols: Vec::new(),
            links: Vec::new(),
            scan,
        };
        for asset in generation.scan.assets.iter().cloned() {
            match asset {
                Asset::Tables(tables) => generation.tables.push(tables),
                Asset::Patrols(book) => generation.patrols.push(book),
                Asset::Links(book) => generation.links.push(book),
                Asset::Deck(model) => _ = generation.transports.models.insert(model.name.to_lowercase(), model),
                Asset::Map(entry) => {
                    let name = entry.map.name.clone();
                    for alias in &entry.aliases {
                        generation.aliases.entry(alias.clone()).or_insert_with(|| name.clone());
                    }
                    generation.found_names.entry(entry.found_name.to_lowercase()).or_default().push(name.clone());
                    generation.maps.insert(name, entry);
                }
            }
        }
        generation
    }

    /// The map with this name or alias.
    pub(crate) fn get(&self, name: &str) -> Option<&MapEntry> {
        self.maps.get(name).or_else(|| self.maps.get(self.aliases.get(name)?))
    }

    /// The map that a table means by `name`, preferring one in the table's own data folder, and then the first found.
    pub(crate) fn found_as(&self, name: &str, folder: Option<usize>) -> Option<&MapEntry> {
        let maps = self.found_names.get(&name.to_lowercase())?.iter().filter_map(|name| self.maps.get(name));
        maps.min_by_key(|entry| (Some(entry.folder) != folder, entry.folder, entry.map.parts.inputs.path()))
    }

    /// Like [`Generation::get`], with an error for the request that named it.
    pub(crate) fn map(&self, name: &str) -> Result<&MapEntry> {
        if name.is_empty() {
            return Err(Error::invalid("map", "is required"));
        }
        self.get(name).ok_or_else(|| {
            let known = self.maps.keys().chain(self.aliases.keys()).map(String::as_str);
            Error::not_found(Reason::MapNotFound, "map", name, known)
        })
    }

    /// Oddities of the tables that are in memory. Those of a map are in its description.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let tables = self.scan.assets.iter().filter(|asset| !matches!(asset, Asset::Map(_)));
        let loaded = tables.flat_map(Asset::slots).filter_map(|slot| slot.peek());
        loaded.flat_map(|loaded| loaded.report().own_warnings().cloned().collect::<Vec<_>>()).collect()
    }

    /// What the scan and the loads so far have found wrong.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let of_loads = self.scan.assets.iter().flat_map(Asset::slots).flat_map(|slot| slot.problems());
        let mut problems: Vec<_> = self.scan.problems.iter().cloned().chain(of_loads).collect();
        // Stable, so that the lines of one file stay in order.
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        problems
    }
}
