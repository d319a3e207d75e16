//! The names, aliases and settings of the maps that a scan has found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use crate::asset::Map;
use crate::data::{Problem, is_same_file};
use crate::settings::{Content, LinkSettings, MapSettings, shown};
use crate::sources::{self, Offer};

/// A map, with the names that it goes by.
#[derive(Clone)]
pub(crate) struct MapEntry {
    pub(crate) map: Arc<Map>,
    pub(crate) aliases: Vec<String>,
    /// The name that its files give it, and that tables know it by.
    pub(crate) found_name: String,
    /// Which data folder it is in, counted from 0.
    pub(crate) folder: usize,
}

/// The maps by their names, and the value of [`names_in_tables`].
pub(super) fn name(
    offers: Vec<Offer>,
    content: &Content,
    problems: &mut Vec<Problem>,
) -> (BTreeMap<String, MapEntry>, BTreeMap<String, String>) {
    let mut naming = Naming { content, maps: BTreeMap::new(), found_aliases: Vec::new(), problems };
    offers.into_iter().for_each(|offer| naming.add(offer));
    naming.add_maps_of_grids();
    naming.add_aliases();
    // A number in a table is never one of another game's tags.
    let in_tables = names_in_tables(&naming.maps);
    naming.add_found_aliases();
    naming.check_links();
    (naming.maps, in_tables)
}

/// Every name that a table's row may use for a map, in lower case, with the map's own.
fn names_in_tables(maps: &BTreeMap<String, MapEntry>) -> BTreeMap<String, String> {
    let others = maps
        .iter()
        .flat_map(|(name, entry)| entry.aliases.iter().chain([&entry.found_name]).map(move |other| (other, name)));
    // A map's own name comes last, so that it wins.
    let all = others.chain(maps.keys().map(|name| (name, name)));
    all.map(|(other, name)| (other.to_lowercase(), name.clone())).collect()
}

/// Gives each offer its name and its settings.
struct Naming<'a> {
    content: &'a Content,
    maps: BTreeMap<String, MapEntry>,
    /// Maps, each with another name that its files give it.
    found_aliases: Vec<(String, String)>,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Naming<'a> {
    fn add(&mut self, offer: Offer) {
        let is_at = |map: &MapSettings| map.path.as_deref().is_some_and(|own| is_same_file(own, &offer.path));
        let renamed = self.content.maps.iter().find(|(_, map)| is_at(map));
        let (name, mut settings) = match (renamed, self.content.maps.get(&offer.name)) {
            (Some((name, settings)), _) => (name.clone(), settings.clone()),
            (None, Some(MapSettings { path: Some(other), .. })) => {
                return self.name_taken(&offer.name, &offer.path, other);
            }
            (None, settings) => (offer.name.clone(), settings.cloned().unwrap_or_default()),
        };
        let is_to_here =
            |link: &&LinkSettings| link.to_map.as_ref().is_some_and(|to| *to == name || settings.aliases.contains(to));
        let arrivals: Vec<_> = self.links().filter(is_to_here).map(|link| (link.name.clone(), link.to)).collect();
        settings.arrivals = (!arrivals.is_empty()).then_some(arrivals);
        if let Some(first) = self.maps.get(&name) {
            let (first, path) = (first.map.parts.inputs.clone(), offer.path.clone());
            if !offer.build(&name, &settings, &self.content.file).0.parts.inputs.is_copy_of(&first) {
                self.name_taken(&name, &path, first.path());
            }
            return;
        }

        let found_name = offer.name.clone();
        let folder = offer.folder;
        self.found_aliases.extend(offer.aliases.iter().map(|alias| (name.clone(), alias.clone())));
        let (map, unused_keys) = offer.build(&name, &settings, &self.content.file);
        for key in unused_keys {
            let key = if key == "arrivals" { format!("a link into {name}") } else { format!("maps.{name}.{key}") };
            self.settings_problem(format_args!("{key} does not apply to a {} map", map.parts.format));
        }
        self.maps.insert(name, MapEntry { map: Arc::new(map), aliases: Vec::new(), found_name, folder });
    }

    fn links(&self) -> impl Iterator<Item = &'a LinkSettings> + use<'a> {
        self.content.maps.values().flat_map(|map| map.links.iter().flatten())
    }

    fn check_links(&mut self) {
        for link in self.links() {
            let Some(to) = &link.to_map else { continue };
            if !self.maps.contains_key(to) && self.maps.values().all(|entry| !entry.aliases.contains(to)) {
                let (name, to) = (shown(&link.name), shown(to));
                self.settings_problem(format_args!("the link {name:?} is not used: there is no map {to:?}"));
            }
        }
    }

    /// A `grids` setting makes a map of its own, if none was found for it.
    fn add_maps_of_grids(&mut self) {
        for (name, settings) in &self.content.maps {
            if settings.grids.is_some() && settings.path.is_none() && !self.maps.contains_key(name) {
                self.add(sources::offer_of_grids(name, &self.content.file));
            }
        }
    }

    fn name_taken(&mut self, name: &str, path: &Path, holder: &Path) {
        // Overlapping data folders and links reach one map twice, and nothing is lost.
        if !is_same_file(path, holder) {
            let holder = holder.display();
            let message = format!(
                "not served: the name {name:?} is taken by {holder}; give it another with `path` under [maps.NAME], or list it in `ignore`"
            );
            self.problems.push(Problem::new(path, message));
        }
    }

    fn add_aliases(&mut self) {
        let mut taken: BTreeSet<_> = self.maps.keys().cloned().collect();
        for (name, settings) in &self.content.maps {
            if !self.maps.contains_key(name) {
                self.settings_problem(format_args!("[maps.{}] matches no map", shown(name)));
                continue;
            }
            for alias in &settings.aliases {
                if !taken.insert(alias.clone()) {
                    self.settings_problem(format_args!(
                        "the alias {alias:?} of {name} is already a map's name or alias"
                    ));
                } else if let Some(entry) = self.maps.get_mut(name) {
                    entry.aliases.push(alias.clone());
                }
            }
        }
    }

    fn add_found_aliases(&mut self) {
        let names = self.maps.values().flat_map(|entry| entry.aliases.iter().chain([&entry.map.name]));
        let mut taken: BTreeSet<_> = names.cloned().collect();
        for (name, alias) in std::mem::take(&mut self.found_aliases) {
            if let (Some(entry), true) = (self.maps.get_mut(&name), taken.insert(alias.clone())) {
                entry.aliases.push(alias);
            }
        }
    }

    fn settings_problem(&mut self, message: std::fmt::Arguments<'_>) {
        self.problems.push(Problem::new(&self.content.file, message));
    }
}
