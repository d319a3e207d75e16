//! The move maps of Perfect World: the server's set of tiles, and the client's sets of layers. A server's set
//! also has collision: its terrain, its air map and its water map.

mod air;
mod client;
mod collision;
mod gs_conf;
mod image;
mod server;
mod settings;
mod terrain;
#[cfg(test)]
mod tests;
mod water;
pub mod write;

pub use client::{ClientSetOptions, read_client_set};
pub use collision::{WATER_CONF, read_collision};
pub use gs_conf::{GsConf, World, read_gs_conf};
pub use server::{ServerSetOptions, read_server_set};
pub use terrain::Terrain;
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
