//! Writing air maps, for tests and the demo world.

use glam::{DVec2, DVec3, UVec2, dvec3};
use waypost_engine::geometry::Bounds;

use super::{CONF, MAGIC, STATE_SHIFT, center, file_name};
use crate::binary::words;
use crate::movemap::terrain::Tiling;

/// The side of the smallest leaf, in metres.
const LEAF_SIDE: u32 = 2;
/// The state of an inner node, and of a leaf that a solid's surface crosses.
const CROSSED: u32 = 2 << STATE_SHIFT;

/// The files of `count` cubes centred on the origin, in which every 2 m cell that one of `solids` reaches into is
/// solid. `side` is a power of two. Names are relative to the map's folder.
pub fn air_map(count: UVec2, side: u32, solids: &[Bounds]) -> Vec<(String, Vec<u8>)> {
    let tiling = Tiling { count, size: DVec2::splat(side.into()) };
    let conf = format!(
        "Map Width = {}\r\nMap Length = {}\r\nSubmap Size = {side}\r\nVoxel Size = {LEAF_SIDE}\r\n",
        count.x, count.y
    );
    let mut files = vec![(CONF.to_owned(), conf.into_bytes())];
    for tile in tiling.tiles() {
        let center = center(tiling, tile);
        let nodes = nodes(center, side.into(), solids);
        let mut bytes = words([MAGIC]);
        bytes.push(tiling.number(tile) as u8);
        bytes.extend(words(center.as_ivec3().to_array().map(i32::cast_unsigned)));
        bytes.extend(words([side / 2, LEAF_SIDE, nodes.len() as u32].into_iter().chain(nodes)));
        files.push((file_name(tiling, tile), bytes));
    }
    files
}

/// Breadth first, as in the game's files.
fn nodes(center: DVec3, side: f64, solids: &[Bounds]) -> Vec<u32> {
    let mut divided = vec![(center - side / 2.0, side)];
    let mut nodes = Vec::new();
    while let Some(&(corner, parent_side)) = divided.get(nodes.len() / 8) {
        let bit = |mask: usize| f64::from(u8::from(nodes.len() & mask != 0));
        let side = parent_side / 2.0;
        let min = corner + dvec3(bit(4), bit(2), bit(1)) * side;
        let is_met = solids.iter().any(|solid| solid.min.cmplt(min + side).all() && solid.max.cmpgt(min).all());
        nodes.push(if !is_met {
            0
        } else if side <= f64::from(LEAF_SIDE) {
            CROSSED
        } else {
            divided.push((min, side));
            CROSSED | (divided.len() as u32 - 1)
        });
    }
    nodes
}
