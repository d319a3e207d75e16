//! The meshes of transports, from whichever kind of model a game has.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use waypost_engine::bake;
use waypost_engine::deck::Deck;
use waypost_engine::frame::Frame;
use waypost_engine::space::Space;
use waypost_formats::navmesh::{self, Family};
use waypost_formats::{ReadError, obj, vmo};

use crate::asset::{Lazy, Load, Part};
use crate::data::{DataFile, Inputs, Problem};
use crate::settings::DeckSettings;

/// The transports that need no settings.
pub(crate) const BUILT_IN: &[BuiltIn] = &super::warcraft::TRANSPORTS;

/// A model, with the entries that use it.
pub(crate) struct BuiltIn {
    /// The files that can be it, the best first.
    pub(crate) models: [&'static str; 2],
    /// Entries, each with its taxi path.
    pub(crate) ships: &'static [(u32, u32)],
    /// Entries that follow none.
    pub(crate) others: Range<u32>,
    /// As in [`DeckSettings::floor_height`], where that floor is not the largest.
    pub(crate) floor_height: Option<f64>,
}

/// The height of the floor that passengers board, if `settings` or the game say. Of `settings`, the earlier win.
pub(crate) fn floor_height(model: &str, settings: &[&DeckSettings]) -> Option<f64> {
    let built_in = || BUILT_IN.iter().find(|known| known.models.iter().any(|name| name.eq_ignore_ascii_case(model)));
    let given = settings.iter().find_map(|deck| deck.floor_height).filter(|height| height.is_finite());
    given.map(f64::from).or_else(|| built_in()?.floor_height)
}

/// A file that can be a deck.
#[derive(Clone)]
pub(crate) struct DeckFile {
    pub(crate) file: DataFile,
    pub(crate) frame: Frame,
    pub(super) format: DeckFormat,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeckFormat {
    Obj,
    Vmo,
    /// A mesh that a server's generator has baked.
    Tile,
}

/// The mesh of one model.
pub(crate) struct DeckMesh {
    pub(crate) deck: Deck,
    pub(crate) build_ms: u32,
}

impl Part for DeckMesh {
    fn kind() -> &'static str {
        "deck"
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.deck.mesh().memory_bytes()
    }
}

impl DeckFile {
    pub(crate) fn is_also_a_map(&self) -> bool {
        self.format == DeckFormat::Obj
    }

    /// Of `settings`, the earlier win.
    pub(crate) fn mesh(&self, settings: &[&DeckSettings]) -> Lazy<DeckMesh> {
        let agent = settings.iter().rev().fold(bake::Settings::DECK, |agent, deck| deck.agent().or(agent));
        let family = settings.iter().find_map(|deck| deck.family);
        let floor = floor_height(&self.file.name(), settings);
        let inputs = Inputs::new(self.file.path()).files([&self.file]).note(floor);
        let inputs = if self.format == DeckFormat::Tile {
            inputs.note(family.map(Family::name))
        } else {
            let bake::Settings { agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height } =
                agent;
            inputs.note([agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height])
        };
        let model = self.clone();
        Lazy::new("deck", &Arc::new(inputs), &[], move |load| model.build(load, &agent, family, floor))
    }

    fn build(
        &self,
        load: &mut Load,
        agent: &bake::Settings,
        family: Option<Family>,
        floor: Option<f64>,
    ) -> Result<DeckMesh, Problem> {
        let began = Instant::now();
        let file = &self.file;
        let bake = |triangles| bake::bake(&triangles, agent).map_err(|error| Problem::new(file.path(), error));
        let mesh = match self.format {
            DeckFormat::Obj => bake(load.text(file, obj::read)?)?,
            // The reader takes the winding from the name, which must not include the folders'.
            DeckFormat::Vmo => bake(load.file(file, |label, bytes| {
                vmo::read(&file.name(), bytes).map_err(|error| ReadError { file: label.to_owned(), ..error })
            })?)?,
            DeckFormat::Tile => {
                load.file(file, |label, bytes| navmesh::read_transport_tile(label, bytes, family))?.mesh
            }
        };
        let deck = Deck::new(mesh).map_err(|error| Problem::new(file.path(), error))?;
        let deck = floor.into_iter().fold(deck, Deck::with_main_floor_at);
        let build_ms = began.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let polygons = deck.mesh().polygon_count();
        let islands = deck.mesh().components().len();
        tracing::info!(model = file.name(), polygons, islands, build_ms, "DECK_MESH");
        Ok(DeckMesh { deck, build_ms })
    }
}
