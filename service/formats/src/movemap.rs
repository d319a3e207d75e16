//! The move maps of Perfect World: the server's set of tiles, and the client's sets of layers.

mod client;
mod gs_conf;
mod image;
mod server;
mod settings;
mod terrain;
#[cfg(test)]
mod tests;
pub mod write;

pub use client::{ClientSetOptions, read_client_set};
pub use gs_conf::{GsConf, read_gs_conf};
pub use server::{ServerSetOptions, read_server_set};
pub(crate) use settings::read_sections;
pub use terrain::Terrain;
pub(crate) use terrain::Tiling;
use waypost_engine::grid::Grid;

/// A map read from either set.
#[derive(Debug)]
pub struct MoveMap {
    /// All of its tiles and layers.
    pub grid: Grid,
    /// Whether heights are measured from the terrain, because a terrain file is missing.
    pub relative_heights: bool,
    /// What was missing or left out.
    pub warnings: Vec<String>,
}

/// Rising numbers, with each unbroken stretch as a range: `1-9, 17`.
fn ranges(numbers: &[u32]) -> String {
    let stretches = numbers.chunk_by(|a, b| a + 1 == *b).map(|stretch| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    });
    stretches.collect::<Vec<_>>().join(", ")
}
