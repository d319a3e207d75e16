//! The meshes of transports, from whichever kind of model a game has.

use std::ops::RangeInclusive;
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

/// The entries that need no settings, each with the files that can be its model, the best first.
pub(crate) const BUILT_IN: &[(RangeInclusive<u32>, [&str; 2])] = &super::warcraft::TRANSPORTS;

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
        let inputs = Inputs::new(self.file.path()).files([&self.file]);
        let inputs = if self.format == DeckFormat::Tile {
            inputs.note(family.map(Family::name))
        } else {
            let bake::Settings { agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height } =
                agent;
            inputs.note([agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height])
        };
        let model = self.clone();
        Lazy::new("deck", &Arc::new(inputs), &[], move |load| model.build(load, &agent, family))
    }

    fn build(&self, load: &mut Load, agent: &bake::Settings, family: Option<Family>) -> Result<DeckMesh, Problem> {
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
        let build_ms = began.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let polygons = deck.mesh().polygon_count();
        let islands = deck.mesh().components().len();
        tracing::info!(model = file.name(), polygons, islands, build_ms, "DECK_MESH");
        Ok(DeckMesh { deck, build_ms })
    }
}
