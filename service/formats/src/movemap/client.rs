//! The client's sets: each a `.cfg` that names layers and their joints, placed on the map by its file name.

mod floors;
mod names;
mod patch;
mod set;
mod stitch;

use glam::{DVec2, UVec2};
use waypost_engine::grid::Placement;

use self::names::{Layout, Placed};
use self::set::Set;
use super::terrain::{Landscape, Tiling};
use super::{MoveMap, Terrain};
use crate::ReadError;
use crate::folder::Folder;

/// The side of the tiles that file names count in, in metres.
const TILE: f64 = 1024.0;
/// In all sets together. Each is compared with every other.
const MAX_LAYERS: usize = 1024;

/// What a client set's own files do not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClientSetOptions {
    /// The rows and columns of the whole map, from `instance.txt`. Without them, the sets are centred on the origin.
    pub tiles: Option<(u32, u32)>,
    /// The `.cfg` files in `movemap/` to read. If empty, all of them.
    pub route_files: Vec<String>,
    /// For the server's terrain files in `map/`, which make heights absolute.
    pub terrain: Terrain,
}

/// Reads all the sets in `folder`, which holds `movemap/`, as one map.
pub fn read_client_set(folder: &dyn Folder, options: &ClientSetOptions) -> Result<MoveMap, ReadError> {
    let mut warnings = Vec::new();
    let Layout { tiling, placed } = Layout::of(&folder.names(), options, &mut warnings)?;
    let mut sets: Vec<(UVec2, Set)> = Vec::new();
    let mut cells_left = set::MAX_CELLS;
    for Placed { file, .. } in &placed {
        sets.push((UVec2::ZERO, Set::read(folder, file, &mut cells_left, &mut warnings)?));
        if sets.iter().map(|(_, set)| set.layers.len()).sum::<usize>() > MAX_LAYERS {
            return Err(ReadError::new(file, format_args!("the map's sets have over {MAX_LAYERS} layers")));
        }
    }
    let placement = place(&mut sets, &placed, tiling, options.tiles.is_some())?;
    // A lone set that is smaller than a tile is a whole map, and is meant to be centred.
    let fills_a_tile = f64::from(sets[0].1.extent.size.max_element()) * placement.cell_size >= TILE;
    if options.tiles.is_none() && (fills_a_tile || sets.len() > 1) {
        let assumed = "the map's rows and columns are not known, so its sets are centred on the origin";
        warnings.push(format!("{assumed}: give them in instance.txt or the settings"));
    }

    let is_covered = |tile: &UVec2| placed.iter().any(|placed| placed.covers(*tile));
    let needed: Vec<_> = tiling.tiles().filter(is_covered).map(|tile| tiling.number(tile)).collect();
    let landscape = Landscape::read(folder, &options.terrain, tiling, &needed, &[], &mut warnings)?;
    let relative_heights = landscape.is_none();
    let files: Vec<_> = placed.iter().map(|placed| placed.file.as_str()).collect();
    let grid = floors::assemble(placement, sets, &files, landscape, &mut warnings);
    Ok(MoveMap { grid: grid.map_err(|error| ReadError::new(&placed[0].file, error))?, relative_heights, warnings })
}

/// Gives each set the cell at which it begins, and returns where the cells lie.
fn place(
    sets: &mut [(UVec2, Set)],
    placed: &[Placed],
    tiling: Tiling,
    map_size_is_known: bool,
) -> Result<Placement, ReadError> {
    let extent = sets[0].1.extent;
    let cell_size = f64::from(extent.cell_size);
    if sets.len() == 1 && !map_size_is_known {
        return Ok(Placement { origin: -extent.size.as_dvec2() * cell_size / 2.0, cell_size });
    }
    let first_tile = placed.iter().map(|placed| placed.min).fold(UVec2::MAX, UVec2::min);
    for ((corner, set), Placed { file, min, .. }) in sets.iter_mut().zip(placed) {
        let cells: DVec2 = (min - first_tile).as_dvec2() * TILE / cell_size;
        if set.extent.cell_size != extent.cell_size || !cells.abs_diff_eq(cells.round(), 0.01) {
            let own = set.extent.cell_size;
            let other = &placed[0].file;
            return Err(ReadError::new(
                file,
                format_args!("its cells of {own} m do not line up with those of {other}"),
            ));
        }
        *corner = cells.round().as_uvec2().min(UVec2::splat(u16::MAX.into()));
    }
    Ok(Placement { origin: tiling.origin() + first_tile.as_dvec2() * TILE, cell_size })
}
