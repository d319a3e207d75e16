//! One consistent view of the data: the names, and what each stands for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::load::{self, Format};
use super::{Lazy, Map};
use crate::data::{self, FoundMap, Problem, Tree};
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, MapSettings};

/// Where a catalog's data comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    /// Without any, the demo world.
    pub(crate) folders: Vec<PathBuf>,
    /// The settings file, which a reload reads again.
    pub(crate) settings: Option<PathBuf>,
    /// Names of maps, or `*`.
    pub(crate) preload: Vec<String>,
}

/// A map that may not be loaded.
#[derive(Clone)]
pub(crate) struct MapEntry {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) format: Format,
    pub(crate) data: Arc<Lazy<Map>>,
}

/// The result of one scan.
#[derive(Default)]
pub(crate) struct Generation {
    pub(crate) maps: BTreeMap<String, MapEntry>,
    /// From an alias to a name.
    pub(super) aliases: BTreeMap<String, String>,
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
        for tree in trees {
            let found = data::recognise(&tree);
            generation.scan_problems.extend(found.problems);
            let before = generation.maps.len();
            for map in found.maps {
                generation.add_map(map);
            }
            if generation.maps.len() == before {
                tracing::warn!(folder = %tree.root.display(), "no maps were found in this data folder");
            }
        }
        generation.add_aliases();
        for name in sources.preload.iter().filter(|name| *name != "*") {
            if generation.map(name).is_err() {
                generation.settings_problem(format_args!("preload names {name:?}, and there is no such map"));
            }
        }
        generation
    }

    fn add_map(&mut self, FoundMap { name, path, files }: FoundMap) {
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

        let (format, given) = (Format::of(&files), settings.given());
        for (key, _) in given.iter().filter(|(key, _)| !format.settings.contains(key)) {
            self.settings_problem(format_args!("maps.{name}.{key} does not apply to a {} map", format.name));
        }
        let own_name = name.clone();
        let data = Lazy::new(&path, (files.clone(), given), move || load::map(&own_name, &files, &settings));
        self.maps.insert(name.clone(), MapEntry { name, aliases: Vec::new(), format, data });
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
                if self.map(&alias).is_ok() {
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

    /// Looks up a name or alias from a request.
    pub(crate) fn map(&self, name: &str) -> Result<&MapEntry> {
        if name.is_empty() {
            return Err(Error::invalid("map", "is required"));
        }
        self.maps.get(name).or_else(|| self.maps.get(self.aliases.get(name)?)).ok_or_else(|| {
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
        // Stable, so that the lines of one file stay in order.
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems.dedup();
        problems
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
