//! One scan of the data folders: the sources' offers, named and set up as the settings say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use waypost_formats::links::Links;

use super::transports::{self, Entry, Model};
use crate::asset::{Lazy, Map, Slot};
use crate::data::{Inputs, Problem, Tree, is_same_file};
use crate::settings::{Content, LinkSettings, MapSettings, shown};
use crate::sources::patrols::{self, PatrolBook};
use crate::sources::{self, Offer, Tables, links};

/// Where a catalog's data comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Locations {
    /// Without any, the demo world.
    pub(crate) folders: Vec<PathBuf>,
    /// Where a settings file may be. The first that exists is used.
    pub(crate) settings: Vec<PathBuf>,
    /// Names of maps and transports, or `*` for all maps.
    pub(crate) preload: Vec<String>,
}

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

/// Something that has one version, and that a reload replaces or keeps as a whole.
#[derive(Clone)]
pub(super) enum Asset {
    Tables(Lazy<Tables>),
    Patrols(Lazy<PatrolBook>),
    Links(Lazy<Links>),
    Map(MapEntry),
    Deck(Model),
}

impl Asset {
    /// The same for an asset and its successor in a later scan.
    pub(super) fn identity(&self) -> (&'static str, String) {
        match self {
            Self::Tables(tables) => ("tables", tables.slot.inputs.path().display().to_string()),
            Self::Patrols(book) => ("patrols", book.slot.role.to_owned()),
            Self::Links(book) => ("links", book.slot.role.to_owned()),
            Self::Map(entry) => ("map", entry.map.name.clone()),
            Self::Deck(model) => ("deck", model.name.to_lowercase()),
        }
    }

    pub(super) fn inputs(&self) -> &Arc<Inputs> {
        match self {
            Self::Tables(tables) => &tables.slot.inputs,
            Self::Patrols(book) => &book.slot.inputs,
            Self::Links(book) => &book.slot.inputs,
            Self::Map(entry) => &entry.map.parts.inputs,
            Self::Deck(model) => &model.mesh.slot.inputs,
        }
    }

    /// Its parts, each after those that it needs.
    pub(super) fn slots(&self) -> Vec<&Arc<Slot>> {
        match self {
            Self::Tables(tables) => vec![&tables.slot],
            Self::Patrols(book) => vec![&book.slot],
            Self::Links(book) => vec![&book.slot],
            Self::Map(entry) => entry.map.slots(),
            Self::Deck(model) => vec![&model.mesh.slot],
        }
    }

    /// Takes the parts of its predecessor, and keeps its own aliases and entries.
    pub(super) fn take_parts_of(&mut self, old: &Self) {
        match (self, old) {
            (Self::Map(entry), Self::Map(old)) => entry.map = old.map.clone(),
            (Self::Deck(model), Self::Deck(old)) => model.mesh = old.mesh.clone(),
            (own, _) => *own = old.clone(),
        }
    }

    pub(super) fn is_preloaded(&self, names: &[String]) -> bool {
        match self {
            Self::Tables(_) | Self::Patrols(_) | Self::Links(_) => true,
            _ => names.iter().any(|name| self.is_named(name) || (name == "*" && matches!(self, Self::Map(_)))),
        }
    }

    fn is_named(&self, name: &str) -> bool {
        match self {
            Self::Tables(_) | Self::Patrols(_) | Self::Links(_) => false,
            Self::Map(entry) => entry.map.name == name || entry.aliases.iter().any(|alias| alias == name),
            Self::Deck(model) => {
                model.name.to_lowercase() == name.to_lowercase()
                    || name.parse().is_ok_and(|entry| model.entries.contains(&entry))
            }
        }
    }
}

/// What a scan found.
pub(super) struct Scan {
    /// Tables in the order of their data folders, and patrol books in the order in which they are searched.
    pub(super) assets: Vec<Asset>,
    pub(super) transport_entries: BTreeMap<u32, Entry>,
    pub(super) problems: Vec<Problem>,
    /// As in [`Tree::unread`].
    pub(super) unread: Vec<PathBuf>,
    /// The settings that it was made with.
    pub(super) content: Content,
}

pub(super) fn scan(locations: &Locations, mut content: Content) -> Scan {
    let trees = match locations.folders.as_slice() {
        [] => vec![crate::demo::world(&mut content)],
        folders => folders.iter().map(|folder| Tree::walk(folder)).collect(),
    };
    let found = sources::recognise(&trees);
    let mut naming = Naming { content: &content, maps: BTreeMap::new(), problems: found.problems };
    found.maps.into_iter().for_each(|offer| naming.add(offer));
    naming.add_maps_of_grids();
    naming.add_aliases();
    naming.check_links();
    let Naming { maps, mut problems, .. } = naming;

    let (models, transport_entries) = transports::models(&found.decks, &content, &mut problems);
    let books = patrols::books(found.patrols, &content.patrols, names_in_tables(&maps), &mut problems);
    let links =
        links::books(found.links, &content.patrols, names_in_tables(&maps), transports::ships(&transport_entries));
    let assets: Vec<_> = (found.tables.into_iter().map(Asset::Tables))
        .chain(books.into_iter().map(Asset::Patrols))
        .chain(links.into_iter().map(Asset::Links))
        .chain(maps.into_values().map(Asset::Map))
        .chain(models.into_iter().map(Asset::Deck))
        .collect();

    let used = &content.file;
    for unused in locations.settings.iter().filter(|file| file.is_file() && !is_same_file(file, used)) {
        problems.push(Problem::new(unused, format_args!("not used: the settings are in {}", used.display())));
    }
    for name in &locations.preload {
        if name != "*" && !assets.iter().any(|asset| asset.is_named(name)) {
            let name = shown(name);
            problems.push(Problem::new(used, format_args!("preload names {name:?}, and there is no such map or deck")));
        }
    }
    let unread = trees.into_iter().flat_map(|tree| tree.unread).collect();
    Scan { assets, transport_entries, problems, unread, content }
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
    problems: Vec<Problem>,
}

impl<'a> Naming<'a> {
    fn add(&mut self, offer: Offer) {
        let is_at = |map: &MapSettings| map.path.as_deref().is_some_and(|own| is_same_file(own, &offer.path));
        let renamed = self.content.maps.iter().find(|(_, map)| is_at(map));
        let (name, mut settings) = match (renamed, self.content.maps.get(&offer.name)) {
            (Some((name, settings)), _) => (name.clone(), settings.clone()),
            (None, Some(MapSettings { path: Some(other), .. })) => return self.name_taken(&offer.name, &offer, other),
            (None, settings) => (offer.name.clone(), settings.cloned().unwrap_or_default()),
        };
        if let Some(first) = self.maps.get(&name) {
            return self.name_taken(&name, &offer, first.map.clone().parts.inputs.path());
        }

        let found_name = offer.name.clone();
        let folder = offer.folder;
        let is_to_here =
            |link: &&LinkSettings| link.to_map.as_ref().is_some_and(|to| *to == name || settings.aliases.contains(to));
        let arrivals: Vec<_> = self.links().filter(is_to_here).map(|link| (link.name.clone(), link.to)).collect();
        settings.arrivals = (!arrivals.is_empty()).then_some(arrivals);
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

    fn name_taken(&mut self, name: &str, offer: &Offer, holder: &Path) {
        // Overlapping data folders and links reach one map twice, and nothing is lost.
        if !is_same_file(&offer.path, holder) {
            let holder = holder.display();
            let message = format!(
                "not served: the name {name:?} is taken by {holder}; give it another with `path` under [maps.NAME]"
            );
            self.problems.push(Problem::new(&offer.path, message));
        }
    }

    fn add_aliases(&mut self) {
        let mut taken: std::collections::BTreeSet<_> = self.maps.keys().cloned().collect();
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

    fn settings_problem(&mut self, message: std::fmt::Arguments<'_>) {
        self.problems.push(Problem::new(&self.content.file, message));
    }
}
