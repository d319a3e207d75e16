//! One consistent view of the data: the names, and what each stands for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decks::Transports;
use super::load::{Format, Recipe};
use super::{Lazy, Map, PatrolBook, Tables, patrols};
use crate::data::{self, DataFile, FoundMap, MapFiles, MoveMapKind, Problem, Tree, is_same_file};
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, MapSettings};

/// Where a catalog's data comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    /// Without any, the demo world.
    pub(crate) folders: Vec<PathBuf>,
    /// Where a settings file may be. The first that exists is used.
    pub(crate) settings: Vec<PathBuf>,
    /// Names of maps and transports, or `*` for all maps.
    pub(crate) preload: Vec<String>,
}

/// A map that may not be loaded.
#[derive(Clone)]
pub(crate) struct MapEntry {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    /// The name that its files give it, and that tables know it by.
    pub(crate) found_name: String,
    /// Which data folder it is in, counted from 0.
    pub(crate) folder: usize,
    pub(crate) format: Format,
    pub(crate) data: Arc<Lazy<Map>>,
}

/// The result of one scan.
#[derive(Default)]
pub(crate) struct Generation {
    pub(crate) maps: BTreeMap<String, MapEntry>,
    /// From an alias to a name.
    pub(super) aliases: BTreeMap<String, String>,
    /// From a found name in lower case to the names of its maps, of which there can be several once they are renamed.
    found_names: BTreeMap<String, Vec<String>>,
    /// One for each data folder.
    pub(crate) tables: Vec<Arc<Lazy<Tables>>>,
    pub(crate) transports: Transports,
    /// In the order in which they are searched.
    pub(crate) patrols: Vec<Arc<Lazy<PatrolBook>>>,
    pub(super) scan_problems: Vec<Problem>,
    /// The settings that it was made with.
    pub(super) content: Content,
}

impl Generation {
    pub(super) fn scan(sources: &Sources, content: Content) -> Self {
        let trees = match sources.folders.as_slice() {
            [] => vec![crate::demo::world()],
            folders => folders.iter().map(|folder| Tree::walk(folder)).collect(),
        };
        let mut generation = Self { content, ..Self::default() };
        let (mut models, mut patrol_files) = (Vec::new(), Vec::new());
        for (folder, tree) in trees.iter().enumerate() {
            let found = data::recognise(tree);
            generation.scan_problems.extend(found.problems);
            if found.maps.is_empty() && found.models.is_empty() && found.patrols.is_empty() && found.tables.is_empty() {
                generation
                    .scan_problems
                    .push(Problem::new(&tree.root, "this data folder has nothing that Waypost reads"));
            }
            models.extend(found.models);
            patrol_files.extend(found.patrols);
            for map in found.maps {
                generation.add_map(folder, map);
            }
            let files = found.tables;
            generation.tables.push(Lazy::new(&tree.root, files.clone(), move || Ok(Tables::load(&files))));
        }
        generation.transports = Transports::new(models, &generation.content, &mut generation.scan_problems);
        generation.add_maps_of_grids();
        generation.add_aliases();
        generation.patrols = patrols::sources(patrol_files, &mut generation);
        let used = generation.content.file.clone();
        for unused in sources.settings.iter().filter(|file| file.is_file() && !is_same_file(file, &used)) {
            generation
                .scan_problems
                .push(Problem::new(unused, format_args!("not used: the settings are in {}", used.display())));
        }
        for name in sources.preload.iter().filter(|name| *name != "*") {
            if generation.get(name).is_none() && generation.transports.find(name).is_err() {
                generation.settings_problem(format_args!("preload names {name:?}, and there is no such map or deck"));
            }
        }
        generation
    }

    fn add_map(&mut self, folder: usize, FoundMap { name, path, mut files }: FoundMap) {
        let found_name = name.clone();
        let mut configured = self.content.maps.iter();
        let renamed = configured.find(|(_, map)| map.path.as_deref().is_some_and(|own| is_same_file(own, &path)));
        let (name, settings) = match (renamed, self.content.maps.get(&name)) {
            (Some((name, settings)), _) => (name.clone(), settings.clone()),
            (None, Some(MapSettings { path: Some(other), .. })) => {
                return self.name_taken(&name, &path, &other.clone());
            }
            (None, settings) => (name, settings.cloned().unwrap_or_default()),
        };
        if let Some(first) = self.maps.get(&name) {
            return self.name_taken(&name, &path, first.data.clone().path());
        }

        if let (MapFiles::MoveMap(files), Some(true)) = (&mut files, settings.client_set) {
            files.kind = MoveMapKind::Client;
        }
        let (format, given) = (Format::of(&files), settings.given());
        for (key, _) in given.iter().filter(|(key, _)| !format.settings.contains(key)) {
            self.settings_problem(format_args!("maps.{name}.{key} does not apply to a {} map", format.name));
        }
        let grids: Vec<_> = settings.grids.iter().flatten().map(|grid| DataFile::at(&grid.path)).collect();
        let inputs = (files.clone(), grids.clone(), given);
        let recipe = Recipe { name: name.clone(), files, settings, grids };
        let data = Lazy::new(&path, inputs, move || recipe.load());
        self.found_names.entry(found_name.to_lowercase()).or_default().push(name.clone());
        self.maps.insert(name.clone(), MapEntry { name, aliases: Vec::new(), found_name, folder, format, data });
    }

    /// A `grids` setting makes a map of its own, if none was found for it.
    fn add_maps_of_grids(&mut self) {
        for (name, settings) in self.content.maps.clone() {
            if settings.grids.is_some() && settings.path.is_none() && !self.maps.contains_key(&name) {
                self.add_map(0, FoundMap { name, path: self.content.file.clone(), files: MapFiles::Voxels(None) });
            }
        }
    }

    fn name_taken(&mut self, name: &str, path: &Path, holder: &Path) {
        // Overlapping data folders and links reach one map twice, and nothing is lost.
        if !is_same_file(path, holder) {
            let holder = holder.display();
            let message = format!(
                "not served: the name {name:?} is taken by {holder}; give it another with `path` under [maps.NAME]"
            );
            self.scan_problems.push(Problem::new(path, message));
        }
    }

    fn add_aliases(&mut self) {
        for (name, settings) in self.content.maps.clone() {
            if !self.maps.contains_key(&name) {
                self.settings_problem(format_args!("[maps.{name}] matches no map"));
                continue;
            }
            for alias in settings.aliases {
                if self.get(&alias).is_some() {
                    self.settings_problem(format_args!(
                        "the alias {alias:?} of {name} is already a map's name or alias"
                    ));
                } else if let Some(entry) = self.maps.get_mut(&name) {
                    entry.aliases.push(alias.clone());
                    self.aliases.insert(alias, name.clone());
                }
            }
        }
    }

    fn settings_problem(&mut self, message: std::fmt::Arguments<'_>) {
        self.scan_problems.push(Problem::new(&self.content.file, message));
    }

    /// The map with this name or alias.
    pub(crate) fn get(&self, name: &str) -> Option<&MapEntry> {
        self.maps.get(name).or_else(|| self.maps.get(self.aliases.get(name)?))
    }

    /// The map that a table means by `name`, preferring one in the table's own data folder.
    pub(crate) fn found_as(&self, name: &str, folder: Option<usize>) -> Option<&MapEntry> {
        let maps = self.found_names.get(&name.to_lowercase())?.iter().filter_map(|name| self.maps.get(name));
        maps.min_by_key(|entry| Some(entry.folder) != folder)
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

    pub(super) fn preloaded<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = &'a MapEntry> {
        let is_named =
            |entry: &MapEntry, name: &String| name == "*" || *name == entry.name || entry.aliases.contains(name);
        self.maps.values().filter(move |entry| names.iter().any(|name| is_named(entry, name)))
    }

    /// What the scan and the loads so far have found wrong.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems = self.scan_problems.clone();
        problems.extend(self.maps.values().flat_map(|entry| entry.data.problems()));
        problems.extend(self.tables.iter().flat_map(|tables| tables.problems()));
        problems.extend(self.transports.models.values().flat_map(|model| model.mesh.problems()));
        problems.extend(self.patrols.iter().flat_map(|source| source.problems()));
        // Stable, so that the lines of one file stay in order.
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems.dedup();
        problems
    }
}
