//! Transports: the models that were found, and the entries that use them.

use std::collections::BTreeMap;
use std::path::Path;

use waypost_engine::frame::Frame;
use waypost_formats::links::Ship;

use crate::asset::Lazy;
use crate::data::Problem;
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, shown};
use crate::sources::decks::{self, BUILT_IN, DeckFile, DeckMesh};

/// Those of every classic ship, in yards and seconds.
const SHIP_SPEED: f64 = 30.0;
const SHIP_ACCELERATION: f64 = 1.0;
const SHIP_FLOOR_HEIGHT: f64 = 6.0;

/// A model whose mesh may not be built yet.
#[derive(Clone)]
pub(crate) struct Model {
    /// Its file's name.
    pub(crate) name: String,
    pub(crate) frame: Frame,
    pub(crate) entries: Vec<u32>,
    pub(crate) mesh: Lazy<DeckMesh>,
}

pub(crate) struct Transports {
    /// By name, in lower case.
    pub(crate) models: BTreeMap<String, Model>,
    pub(crate) entries: BTreeMap<u32, Entry>,
}

/// A game object that carries passengers.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The name of its model, which may be missing.
    pub(crate) model: String,
    pub(crate) taxi_path: Option<u32>,
    /// Of the floor that passengers board, above the model's origin.
    pub(crate) floor_height: f64,
}

/// The entries that follow a taxi path.
pub(super) fn ships(entries: &BTreeMap<u32, Entry>) -> Vec<Ship> {
    let ship = |(&entry, own): (&u32, &Entry)| {
        Some(Ship { entry, path: own.taxi_path?, speed: SHIP_SPEED, acceleration: SHIP_ACCELERATION })
    };
    entries.iter().filter_map(ship).collect()
}

/// The first of `files` with each name, and the value of [`Transports::entries`].
pub(super) fn models(
    files: &[DeckFile],
    content: &Content,
    problems: &mut Vec<Problem>,
) -> (Vec<Model>, BTreeMap<u32, Entry>) {
    let settings: BTreeMap<_, _> = content.decks.iter().map(|(name, deck)| (name.to_lowercase(), deck)).collect();
    let settings_of =
        |key: &str| -> Vec<_> { [key, "*"].iter().filter_map(|&key| settings.get(key)).copied().collect() };
    let mut models = BTreeMap::<String, Model>::new();
    let mut hidden = BTreeMap::<&Path, usize>::new();
    for deck in files {
        let name = deck.file.name();
        let key = name.to_lowercase();
        match models.get(&key) {
            None => {
                let own = settings_of(&key);
                models.insert(key, Model { name, frame: deck.frame, entries: Vec::new(), mesh: deck.mesh(&own) });
            }
            // A map's name that is taken is reported with the maps.
            Some(first)
                if deck.is_also_a_map()
                    || deck.mesh(&settings_of(&key)).slot.inputs.is_copy_of(&first.mesh.slot.inputs) => {}
            Some(_) => *hidden.entry(deck.file.folder()).or_default() += 1,
        }
    }
    problems.extend(hidden.into_iter().map(|(folder, count)| {
        Problem::new(folder, format_args!("{count} models are not used, since others have the same names"))
    }));

    let is_found = |name: &str| models.contains_key(&name.to_lowercase());
    let mut entries = BTreeMap::new();
    let entry_of = |model: &str, taxi_path| {
        let floor_height = decks::floor_height(model, &settings_of(&model.to_lowercase()));
        Entry { model: model.to_owned(), taxi_path, floor_height: floor_height.unwrap_or(SHIP_FLOOR_HEIGHT) }
    };
    for known in BUILT_IN {
        let name = known.models.iter().find(|name| is_found(name)).unwrap_or(&known.models[0]);
        entries.extend(known.ships.iter().map(|&(entry, path)| (entry, entry_of(name, Some(path)))));
        entries.extend(known.others.clone().map(|entry| (entry, entry_of(name, None))));
    }
    for (name, deck) in content.decks.iter().filter(|(name, _)| *name != "*") {
        if !is_found(name) {
            problems.push(Problem::new(&content.file, format_args!("[decks.{:?}] matches no model", shown(name))));
        }
        for &entry in &deck.entries {
            let taxi_path = deck.taxi_path.or_else(|| entries.get(&entry)?.taxi_path);
            entries.insert(entry, entry_of(name, taxi_path));
        }
    }
    for (&entry, Entry { model: name, .. }) in &entries {
        if let Some(model) = models.get_mut(&name.to_lowercase()) {
            model.entries.push(entry);
        }
    }
    (models.into_values().collect(), entries)
}

impl Transports {
    fn model(&self, name: &str) -> Option<&Model> {
        self.models.get(&name.to_lowercase())
    }

    /// Looks up an entry or a file name from a request.
    pub(crate) fn find(&self, transport: &str) -> Result<&Model> {
        if transport.is_empty() {
            return Err(Error::invalid("transport", "is required"));
        }
        match transport.parse().ok().and_then(|entry| self.entries.get(&entry)) {
            Some(Entry { model: name, .. }) => self.model(name).ok_or_else(|| {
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
