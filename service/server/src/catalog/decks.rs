//! Transports: the models that were found, the entries that use them, and their meshes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use waypost_engine::bake;
use waypost_engine::deck::Deck;
use waypost_engine::frame::Frame;
use waypost_engine::space::Space;
use waypost_formats::{navmesh, obj, vmo};

use super::{Asset, Lazy};
use crate::data::{DataFile, Problem, Reading};
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, DeckSettings};

/// Game object entries, and their model as a collision file or else as a prebuilt tile.
const BUILT_IN: [(std::ops::RangeInclusive<u32>, [&str; 2]); 2] = [
    (176_310..=176_310, ["Transportship.wmo.vmo", "go3015.mmtile"]),
    (176_080..=176_086, ["Subwaycar.m2.vmo", "go3831.mmtile"]),
];

/// The mesh of one model.
pub(crate) struct DeckMesh {
    pub(crate) deck: Deck,
    pub(crate) version: String,
    pub(crate) build_ms: u32,
}

impl Asset for DeckMesh {
    const KIND: &'static str = "deck";

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.deck.mesh().memory_bytes()
    }
}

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
                Some(first) if file.extension() == "obj" || super::is_same_file(first.mesh.path(), file.path()) => {}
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
            frame: if file.extension() == "obj" { Frame::YUp } else { Frame::Warcraft },
            entries: Vec::new(),
            mesh: Lazy::new(file.path(), inputs, move || build(&own, &agent, family)),
        }
    }
}

fn build(
    file: &DataFile,
    agent: &bake::Settings,
    family: Option<navmesh::Family>,
) -> std::result::Result<DeckMesh, Problem> {
    let (began, mut reading) = (Instant::now(), Reading::default());
    let mesh = if file.extension() == "mmtile" {
        reading.note(&format!("{family:?}"));
        reading.file(file, |name, bytes| navmesh::read_transport_tile(name, bytes, family))?.mesh
    } else {
        reading.note(&format!("{agent:?}"));
        // The reader takes the winding from the name, which must not include the folders'.
        let read = |label: &str, bytes: &[u8]| {
            let read = if file.extension() == "obj" { obj::read(label, bytes) } else { vmo::read(&file.name(), bytes) };
            read.map_err(|error| waypost_formats::ReadError { file: label.to_owned(), ..error })
        };
        bake::bake(&reading.file(file, read)?, agent).map_err(|error| Problem::new(file.path(), error))?
    };
    let deck = Deck::new(mesh).map_err(|error| Problem::new(file.path(), error))?;
    let build_ms = began.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
    let (polygons, islands) = (deck.mesh().polygon_count(), deck.mesh().islands().len());
    tracing::info!(model = file.name(), polygons, islands, build_ms, "DECK_MESH");
    Ok(DeckMesh { deck, version: reading.version(), build_ms })
}
