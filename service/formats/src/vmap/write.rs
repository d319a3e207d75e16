//! Terrain tiles and lists of spawns, for tests.

use glam::{Vec3, vec3};

use super::HALF_WORLD;
use super::terrain::CELLS;
use crate::binary::{floats, sized, words};
use crate::vmo::write::{empty_tree, tagged};

/// A `z1.4` tile. `height` takes a row and a column, which end in a half at the centres of cells. `sea` is the level
/// of water that covers all of it.
pub fn terrain(height: impl Fn(f32, f32) -> f32, sea: Option<f32>) -> Vec<u8> {
    let height = &height;
    let grid = |count: usize, shift: f32| {
        (0..count * count).map(move |n| height((n / count) as f32 + shift, (n % count) as f32 + shift))
    };
    let heights = [tagged(b"MHGT", &[0; 3]), floats(grid(CELLS + 1, 0.0).chain(grid(CELLS, 0.5)))].concat();
    let liquid =
        sea.map_or(Vec::new(), |level| [&b"MLIQ"[..], &[3, 8, 1, 0, 0, 0, 128, 128], &level.to_le_bytes()].concat());
    let (first, size) = (40, heights.len() as u32);
    let header = [0, 0, first, size, if sea.is_some() { first + size } else { 0 }, liquid.len() as u32, 0, 0];
    [b"MAPSz1.4".to_vec(), words(header), heights, liquid].concat()
}

/// A placed model.
#[derive(Clone, Copy, Debug)]
pub struct Spawn<'a> {
    /// Its file's name without `.vmo`. One that ends in `.m2` is a prop.
    pub name: &'a str,
    /// In the game's frame.
    pub position: Vec3,
    /// In degrees, as the files have them.
    pub angles: Vec3,
    /// Above 0.
    pub scale: f32,
}

impl Spawn<'_> {
    /// What follows its flags and name set. It has no box.
    pub(super) fn body(&self, id: u32) -> Vec<u8> {
        let stored = vec3(HALF_WORLD as f32, HALF_WORLD as f32, 0.0) + self.position * vec3(-1.0, -1.0, 1.0);
        let numbers = floats(stored.to_array().into_iter().chain(self.angles.to_array()).chain([self.scale]));
        [words([id]), numbers, sized(self.name.as_bytes())].concat()
    }

    fn with_slot(&self, id: u32) -> Vec<u8> {
        [words([self.name.ends_with(".m2").into()]), vec![0; 2], self.body(id), words([id])].concat()
    }
}

/// A `.vmtile`.
pub fn tile(spawns: &[Spawn]) -> Vec<u8> {
    let records = spawns.iter().zip(0..).flat_map(|(spawn, id)| spawn.with_slot(id));
    b"VMAP_7.0".iter().copied().chain(words([spawns.len() as u32])).chain(records).collect()
}

/// A `.vmtree`. With no spawns of its own, it is that of a map with tiles.
pub fn tree(spawns: &[Spawn]) -> Vec<u8> {
    let records = spawns.iter().zip(0..).flat_map(|(spawn, id)| spawn.with_slot(id)).collect();
    [b"VMAP_7.0".to_vec(), vec![spawns.is_empty().into()], empty_tree(b"NODE"), b"GOBJ".to_vec(), records].concat()
}
