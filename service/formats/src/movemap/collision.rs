//! The collision of a server's set: its terrain, the floors of its move map, its air map and its water map.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3Swizzles};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{self, Deferred, DeferredFile, Element, Heights, TerrainLayout, TerrainTile};
use waypost_engine::geometry::Bounds;
use waypost_engine::grid::Bitmap;

use super::image::{BlockImage, Extent};
use super::terrain::{self, Terrain, Tiling};
use super::{air, server, water};
use crate::ReadError;
use crate::collision::{CollisionMap, Content, SKY, defer};
use crate::folder::Folder;

/// The file that a map with water has, relative to its folder.
pub const WATER_CONF: &str = "watermap/watermap.conf";

/// Opens the collision of the map in `folder`. Terrain and floors are read by the tile, when a query needs them.
pub fn read_collision(folder: &Arc<dyn Folder>, settings: &Terrain) -> Result<CollisionMap, ReadError> {
    let (tiling, extent) = server::read_conf(&folder.require(server::CONF)?)?;
    let terrain = Arc::new(open_terrain(folder, settings, tiling));
    let mut map = CollisionMap::default();
    map.collision.add(terrain.clone());
    map.collision.add(Arc::new(Floors::open(folder, tiling, extent, terrain.clone())));

    let names = folder.names();
    let has = |conf: &str| names.iter().any(|name| name.eq_ignore_ascii_case(conf));
    let everywhere = Bounds::around([DVec3::ZERO]).grown(SKY);
    if let Some(Err(error)) = has(air::CONF).then(|| air::add(&**folder, &mut map)) {
        map.lose(error, Content::Solids, everywhere);
    }
    if !has(air::CONF) || !names.iter().any(|name| name.to_lowercase().ends_with(".octr")) {
        map.warnings
            .push("it has no air trees in airmap/, so only its terrain blocks sight, and no building".to_owned());
    }
    if let Some(Err(error)) = has(WATER_CONF).then(|| water::add(&**folder, terrain, &mut map)) {
        map.lose(error, Content::Liquids, everywhere);
    }
    Ok(map)
}

fn open_terrain(folder: &Arc<dyn Folder>, settings: &Terrain, tiling: Tiling) -> collision::Terrain {
    let tile_cells = UVec2::from(settings.squares);
    let mut terrain = collision::Terrain::new(TerrainLayout {
        origin: tiling.origin(),
        // Each file is checked against this when it is read.
        cell_size: tiling.size.x / f64::from(tile_cells.x),
        tile_cells,
        tiles: tiling.count,
        heights: (settings.min_height.into(), settings.max_height.into()),
    });
    for (tile, name) in tiling.present(&**folder, |tile| format!("map/{}.hmap", tiling.number(tile))) {
        let settings = settings.clone();
        let read = move |file: &str, bytes: &[u8]| {
            let shares = terrain::read_tile(file, bytes, &settings, tiling)?;
            let from_the_south = shares.chunks(tile_cells.x as usize + 1).rev().flatten();
            Ok(TerrainTile::dry(Heights::Split(
                from_the_south.map(|&share| settings.scale(share.into()) as f32).collect(),
            )))
        };
        terrain.insert(tile, defer(folder, &name, read));
    }
    terrain
}

/// Which cells of a tile can be walked, and how far each is above the terrain. `None` if its files are missing.
type FloorTile = Deferred<Option<(Bitmap, BlockImage)>>;

/// What can be stood on above the terrain, such as a bridge. It blocks nothing: the air map has the solid.
struct Floors {
    tiling: Tiling,
    extent: Extent,
    /// By tile number, from 0.
    tiles: Vec<FloorTile>,
    terrain: Arc<collision::Terrain>,
}

impl Floors {
    fn open(folder: &Arc<dyn Folder>, tiling: Tiling, extent: Extent, terrain: Arc<collision::Terrain>) -> Self {
        let open = |tile| {
            let folder = folder.clone();
            Deferred::new(move || {
                let read = server::read_tile(&*folder, tiling.number(tile), extent, &mut Vec::new());
                read.map_err(|error| ReadError::new(&folder.label(&error.file), error.cause).into())
            })
            .named(format!("movemap/{}", tiling.number(tile)))
        };
        Self { tiling, extent, tiles: tiling.tiles().map(open).collect(), terrain }
    }
}

impl Element for Floors {
    fn memory_bytes(&self) -> usize {
        let read = self.tiles.iter().filter_map(Deferred::peek).flatten();
        size_of_val(&*self.tiles)
            + read.map(|(cells, raised)| cells.memory_bytes() + raised.memory_bytes()).sum::<usize>()
    }

    fn deferred(&self) -> Vec<&dyn DeferredFile> {
        self.tiles.iter().map(|tile| tile as _).collect()
    }

    fn ground(&self, point: DVec3, budget: &mut Budget) -> collision::Result<Option<f64>> {
        let Some(terrain) = self.terrain.height(point, budget)? else { return Ok(None) };
        let cell = ((point.xz() - self.tiling.origin()) / f64::from(self.extent.cell_size)).as_uvec2();
        let (tile, cell) = ((cell / self.extent.size).min(self.tiling.count - 1), cell % self.extent.size);
        let tile = self.tiles[self.tiling.number(tile) as usize - 1].get(budget)?.as_ref();
        let floor = tile.filter(|(cells, _)| cells.contains(cell)).map(|(_, raised)| terrain + raised.raised(cell));
        Ok(floor.filter(|&floor| floor <= point.y))
    }
}
