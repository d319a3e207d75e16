//! The air maps of Perfect World: `airmap/spmap.conf`, and an octree of buildings in `airmap/N.octr` for some tiles.
//!
//! The game's server takes a tile whose file it cannot use as wholly free. So does this reader, with a warning.

#[cfg(test)]
mod tests;
pub mod write;

use glam::{DVec2, DVec3, UVec2, dvec3, uvec2};
use waypost_engine::octree::{Node, Octree, Octrees};

use crate::ReadError;
use crate::binary::Cursor;
use crate::folder::Folder;
use crate::movemap::{Tiling, read_sections};

/// The file that lays out the tiles, relative to the map's folder.
pub const CONF: &str = "airmap/spmap.conf";
const MAGIC: u32 = 0xCC00_0001;
/// A node's state is in its top two bits, and is 0 for a free leaf.
const STATE_SHIFT: u32 = 30;
/// A node's low bits number the group of its children, and are 0 for a leaf.
const GROUP_MASK: u32 = (1 << 26) - 1;
/// The longest side of all the tiles together, in metres. The real main map's is 11,264.
const MAX_EXTENT: f64 = 262_144.0;

/// The buildings and other objects of a map. Terrain and water are in other files.
#[derive(Debug)]
pub struct AirMap {
    /// Every tile.
    pub octrees: Octrees,
    /// The files that were left out, and why.
    pub warnings: Vec<String>,
}

/// Reads the air map of the map in `folder`, which holds `airmap/`.
pub fn read_air_map(folder: &dyn Folder) -> Result<AirMap, ReadError> {
    let tiling = read_conf(&folder.require(CONF)?)?;
    let corner = dvec3(tiling.origin().x, 0.0, tiling.origin().y);
    let mut octrees = Octrees::new(corner, tiling.size.x, tiling.count);
    let mut warnings = Vec::new();
    for tile in tiling.tiles() {
        let file = file_name(tiling, tile);
        let Some(bytes) = folder.read(&file)? else { continue };
        match read_tree(&file, &bytes, center(tiling, tile), tiling.size.x) {
            Ok(Some(tree)) => octrees.insert(tile, tree),
            Ok(None) => {}
            Err(error) => warnings.push(format!("{error}; the tile is taken to hold no buildings")),
        }
    }
    Ok(AirMap { octrees, warnings })
}

fn file_name(tiling: Tiling, tile: UVec2) -> String {
    format!("airmap/{}.octr", tiling.number(tile))
}

/// The centre of a tile's cube, which stands on y = 0.
fn center(tiling: Tiling, tile: UVec2) -> DVec3 {
    let middle = tiling.origin() + (tile.as_dvec2() + 0.5) * tiling.size;
    dvec3(middle.x, tiling.size.x / 2.0, middle.y)
}

fn read_conf(bytes: &[u8]) -> Result<Tiling, ReadError> {
    let (conf, _) = read_sections(CONF, bytes);
    let count = uvec2(conf.count("Map Width")?, conf.count("Map Length")?);
    let side = f64::from(conf.count("Submap Size")?);
    if count.as_u64vec2().element_product() > Tiling::MAX_TILES || f64::from(count.max_element()) * side > MAX_EXTENT {
        let cause = format!(
            "{} x {} tiles of {side} m are too large: the limits are {} tiles and {MAX_EXTENT} m",
            count.x,
            count.y,
            Tiling::MAX_TILES
        );
        return Err(ReadError::new(CONF, cause));
    }
    Ok(Tiling { count, size: DVec2::splat(side) })
}

/// The tree of the cube with this centre and side. `None` if the file says that the cube is empty.
fn read_tree(file: &str, bytes: &[u8], center: DVec3, side: f64) -> Result<Option<Octree>, ReadError> {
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
        return Err(cursor.error(match count {
            0 => "it has no nodes, and garbage in its header".to_owned(),
            _ => format!("its cube has a side of {own_side} m, but {CONF} gives {side} m"),
        }));
    }
    if count == 0 {
        return Ok(None);
    }
    if own_center != center {
        return Err(cursor.error(format_args!(
            "misplaced: its tree was made for a cube centred on {own_center}, but this tile's centre is {center}"
        )));
    }
    let node = |&bytes| match u32::from_le_bytes(bytes) {
        word if word & GROUP_MASK != 0 => Node::divided(word & GROUP_MASK),
        word if word >> STATE_SHIFT == 0 => Node::FREE,
        _ => Node::SOLID,
    };
    let nodes: Vec<_> = cursor.records::<4>(count, "the nodes")?.iter().map(node).collect();
    Octree::new(&nodes).map(Some).map_err(|error| cursor.error(format_args!("damaged: {error}")))
}
