//! Transports: the models that were found, and the entries that use them.

mod mesh;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) use mesh::DeckMesh;
use waypost_engine::bake;
use waypost_engine::frame::Frame;

use super::Lazy;
use crate::data::{DataFile, Problem, is_same_file};
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, DeckSettings};

/// Game object entries, and their model as a collision file or else as a prebuilt tile.
const BUILT_IN: [(std::ops::RangeInclusive<u32>, [&str; 2]); 2] = [
    (176_310..=176_310, ["Transportship.wmo.vmo", "go3015.mmtile"]),
    (176_080..=176_086, ["Subwaycar.m2.vmo", "go3831.mmtile"]),
];

/// A model whose mesh may not be built yet.
pub(crate) struct Model {
    /// Its file's name.
    pub(crate) name: String,
    pub(crate) frame: Frame,
    pub(crate) entries: Vec<u32>,
    pub(crate) mesh: Arc<Lazy<DeckMesh>>,
}

#[derive(Default)]
pub(crate) struct Transports {
    /// By name, in lower case.
    pub(crate) models: BTreeMap<String, Model>,
    /// The name of each entry's model, which may be missing.
    entries: BTreeMap<u32, String>,
}

impl Transports {
    pub(super) fn new(files: Vec<DataFile>, content: &Content, problems: &mut Vec<Problem>) -> Self {
        let settings: BTreeMap<_, _> = content.decks.iter().map(|(name, deck)| (name.to_lowercase(), deck)).collect();
        let mut transports = Self::default();
        let mut hidden = BTreeMap::<&Path, usize>::new();
        for file in &files {
            let key = file.name().to_lowercase();
            match transports.models.get(&key) {
                None => {
                    let own = [settings.get(&key), settings.get("*")].into_iter().flatten().map(|&deck| deck.clone());
                    transports.models.insert(key, Model::new(file, own.collect()));
                }
                // An OBJ file is also a map, and its name is reported there.
                Some(first) if file.extension() == "obj" || is_same_file(first.mesh.path(), file.path()) => {}
                Some(_) => *hidden.entry(file.path().parent().unwrap_or(file.path())).or_default() += 1,
            }
        }
        problems.extend(hidden.into_iter().map(|(folder, count)| {
            Problem::new(folder, format_args!("{count} models are not used, since others have the same names"))
        }));

        for (entries, names) in BUILT_IN {
            let name = names.into_iter().find(|name| transports.model(name).is_some()).unwrap_or(names[0]);
            transports.entries.extend(entries.map(|entry| (entry, name.to_owned())));
        }
        for (name, deck) in content.decks.iter().filter(|(name, _)| *name != "*") {
            if transports.model(name).is_none() {
                problems.push(Problem::new(&content.file, format_args!("[decks.{name:?}] matches no model")));
            }
            transports.entries.extend(deck.entries.iter().map(|&entry| (entry, name.clone())));
        }
        for (&entry, name) in &transports.entries {
            transports.models.get_mut(&name.to_lowercase()).into_iter().for_each(|model| model.entries.push(entry));
        }
        transports
    }

    fn model(&self, name: &str) -> Option<&Model> {
        self.models.get(&name.to_lowercase())
    }

    /// Looks up an entry or a file name from a request.
    pub(crate) fn find(&self, transport: &str) -> Result<&Model> {
        if transport.is_empty() {
            return Err(Error::invalid("transport", "is required"));
        }
        match transport.parse().ok().and_then(|entry| self.entries.get(&entry)) {
            Some(name) => self.model(name).ok_or_else(|| {
                Error::new(
                    Reason::DataBroken,
                    format_args!("transport {transport} needs {name}, which is in no data folder"),
                )
            }),
            None => self.model(transport).ok_or_else(|| {
                let entries: Vec<_> =
                    self.models.values().flat_map(|model| &model.entries).map(u32::to_string).collect();
                let known = self.models.values().map(|model| &model.name).chain(&entries).map(String::as_str);
                Error::not_found(Reason::TransportNotFound, "transport", transport, known)
            }),
        }
    }
}

impl Model {
    /// Of `settings`, the earlier win.
    fn new(file: &DataFile, settings: Vec<DeckSettings>) -> Self {
        let agent = settings.iter().rev().fold(bake::Settings::DECK, |agent, deck| deck.agent().or(agent));
        let family = settings.iter().find_map(|deck| deck.family);
        let own = file.clone();
        let inputs = (file, format!("{agent:?} {family:?}"));
        Self {
            name: file.name(),
            frame: if file.extension() == "obj" { Frame::YUp } else { Frame::ZUp },
            entries: Vec::new(),
            mesh: Lazy::new(file.path(), inputs, move || mesh::build(&own, &agent, family)),
        }
    }
}
