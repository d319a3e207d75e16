//! Building the mesh of a transport's model.

use std::time::Instant;

use waypost_engine::bake;
use waypost_engine::deck::Deck;
use waypost_engine::space::Space;
use waypost_formats::{navmesh, obj, vmo};

use crate::catalog::Asset;
use crate::data::{DataFile, Problem, Reading};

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

pub(super) fn build(
    file: &DataFile,
    agent: &bake::Settings,
    family: Option<navmesh::Family>,
) -> Result<DeckMesh, Problem> {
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
