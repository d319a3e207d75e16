//! One scan of the data folders: the sources' offers, named and set up as the settings say.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use waypost_formats::links::Links;

use super::naming::{self, MapEntry};
use super::transports::{self, Entry, Model};
use crate::asset::{Lazy, Slot};
use crate::data::{Inputs, Problem, Tree, is_same_file};
use crate::settings::{Content, shown};
use crate::sources::patrols::{self, PatrolBook};
use crate::sources::{self, Tables, links};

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
    /// As in [`Tree::ignored`].
    pub(super) ignored: Vec<PathBuf>,
    /// The settings that it was made with.
    pub(super) content: Content,
}

pub(super) fn scan(locations: &Locations, mut content: Content) -> Scan {
    let trees = match locations.folders.as_slice() {
        [] => vec![crate::demo::world(&mut content)],
        folders => folders.iter().map(|folder| Tree::walk(folder, &content.ignore.0)).collect(),
    };
    let found = sources::recognise(&trees);
    let mut problems = found.problems;
    let (maps, in_tables) = naming::name(found.maps, &content, &mut problems);
    let (models, transport_entries) = transports::models(&found.decks, &content, &mut problems);
    let books = patrols::books(found.patrols, &content.patrols, in_tables.clone(), &mut problems);
    let links = links::books(found.links, &content.patrols, in_tables, transports::ships(&transport_entries));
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
    let ignored = trees.iter().flat_map(|tree| tree.ignored.clone()).collect();
    let unread = trees.into_iter().flat_map(|tree| tree.unread).collect();
    Scan { assets, transport_entries, problems, unread, ignored, content }
}
