//! The air maps of Perfect World: `airmap/spmap.conf`, and an octree of buildings in `airmap/N.octr` for some tiles.
//!
//! Real folders have trees with garbage headers and misplaced ones. Those are warnings, and their tiles are free.

pub(super) mod write;

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, dvec3, uvec2};
use waypost_engine::collision::{Node, Octree, Octrees};

use super::settings::read_sections;
use super::terrain::Tiling;
use crate::ReadError;
use crate::binary::Cursor;
use crate::collision::{CollisionMap, Content, read_file};
use crate::folder::Folder;

/// The file that lays out the tiles, relative to the map's folder.
pub(super) const CONF: &str = "airmap/spmap.conf";
const MAGIC: u32 = 0xCC00_0001;
/// A node's state is in its top two bits, and is 0 for a free leaf.
const STATE_SHIFT: u32 = 30;
/// A node's low bits number the group of its children, and are 0 for a leaf.
const GROUP_MASK: u32 = (1 << 26) - 1;
/// The longest side of all the tiles together, in metres. The real main map's is 11,264.
const MAX_EXTENT: f64 = 262_144.0;

/// Adds the buildings and other objects of the map in `folder`. Terrain and water are in other files.
pub(super) fn add(folder: &dyn Folder, map: &mut CollisionMap) -> Result<(), ReadError> {
    let tiling = read_file(folder, CONF, read_conf)?;
    let corner = dvec3(tiling.origin().x, 0.0, tiling.origin().y);
    let mut octrees = Octrees::new(corner, tiling.size.x, tiling.count);
    for (tile, name) in tiling.present(folder, |tile| file_name(tiling, tile)) {
        match read_file(folder, &name, |file, bytes| read_tree(file, bytes, center(tiling, tile), tiling.size.x)) {
            Ok(Tree::Sound(tree)) => octrees.insert(tile, tree),
            Ok(Tree::Empty) => {}
            Ok(Tree::Unusable(why)) => {
                map.warnings.push(format!("{name}: {why}; the tile is taken to hold no buildings"))
            }
            Err(error) => map.lose(error, Content::Solids, tiling.region(tile)),
        }
    }
    map.collision.add(Arc::new(octrees));
    Ok(())
}

/// What a file that is whole can hold.
enum Tree {
    Sound(Octree),
    Empty,
    Unusable(String),
}

fn file_name(tiling: Tiling, tile: UVec2) -> String {
    format!("airmap/{}.octr", tiling.number(tile))
}

/// The centre of a tile's cube, which stands on y = 0.
fn center(tiling: Tiling, tile: UVec2) -> DVec3 {
    let middle = tiling.origin() + (tile.as_dvec2() + 0.5) * tiling.size;
    dvec3(middle.x, tiling.size.x / 2.0, middle.y)
}

fn read_conf(file: &str, bytes: &[u8]) -> Result<Tiling, ReadError> {
    crate::text::refuse_unmarked_utf16(file, bytes)?;
    let (conf, _) = read_sections(file, bytes);
    let count = uvec2(conf.count("Map Width")?, conf.count("Map Length")?);
    let side = f64::from(conf.count("Submap Size")?);
    if count.as_u64vec2().element_product() > Tiling::MAX_TILES || f64::from(count.max_element()) * side > MAX_EXTENT {
        let cause = format!(
            "{} x {} tiles of {side} m are too large: the limits are {} tiles and {MAX_EXTENT} m",
            count.x,
            count.y,
            Tiling::MAX_TILES
        );
        return Err(ReadError::new(file, cause));
    }
    Ok(Tiling { count, size: DVec2::splat(side) })
}

/// The tree of the cube with this centre and side.
fn read_tree(file: &str, bytes: &[u8], center: DVec3, side: f64) -> Result<Tree, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if cursor.u32("the version")? != MAGIC {
        return Err(cursor.error("not an air octree: it has another version"));
    }
    cursor.take(1, "the tile's number")?;
    let mut length = |what| cursor.i32(what).map(f64::from);
    let own_center = dvec3(length("the centre")?, length("the centre")?, length("the centre")?);
    let own_side = 2.0 * length("the size")?;
    cursor.take(4, "the size of a leaf")?;
    let count = cursor.count(4, "the number of nodes")?;
    if own_side != side {
        return Ok(Tree::Unusable(match count {
            0 => "it has no nodes, and garbage in its header".to_owned(),
            _ => format!("its cube has a side of {own_side} m, but {CONF} gives {side} m"),
        }));
    }
    if count == 0 {
        return Ok(Tree::Empty);
    }
    if own_center != center {
        return Ok(Tree::Unusable(format!(
            "misplaced: its tree was made for a cube centred on {own_center}, but this tile's centre is {center}"
        )));
    }
    let node = |&bytes| match u32::from_le_bytes(bytes) {
        word if word & GROUP_MASK != 0 => Node::divided(word & GROUP_MASK),
        word if word >> STATE_SHIFT == 0 => Node::FREE,
        _ => Node::SOLID,
    };
    let nodes: Vec<_> = cursor.records::<4>(count, "the nodes")?.iter().map(node).collect();
    Octree::new(&nodes).map(Tree::Sound).map_err(|error| cursor.error(format_args!("damaged: {error}")))
}
