//! The water maps of Perfect World: `watermap/watermap.conf`, and rectangles with a level in `watermap/N.wmap`.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles, dvec2, uvec2};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{self, Element, Liquid, Pool, Terrain, Wetness};
use waypost_engine::geometry::Bounds;

use super::WATER_CONF;
use super::settings::read_sections;
use super::terrain::Tiling;
use crate::ReadError;
use crate::binary::{Cursor, floats, words};
use crate::collision::{CollisionMap, Content, read_file};
use crate::folder::Folder;

const MAGIC: u32 = 0xCC00_0001;
/// Real rectangles miss each other by a tenth of this.
const HAIRLINE: f64 = 0.0005;

/// A centre from that of its tile, half extents and a level.
type Rectangle = [f32; 5];

struct Water {
    tiling: Tiling,
    /// By tile number, from 0. The first rectangle that holds a point gives its level.
    tiles: Vec<Vec<Rectangle>>,
    /// Rectangles run on under dry land.
    terrain: Arc<Terrain>,
}

/// Adds the water of the map in `folder`.
pub(super) fn add(folder: &dyn Folder, terrain: Arc<Terrain>, map: &mut CollisionMap) -> Result<(), ReadError> {
    let tiling = read_file(folder, WATER_CONF, read_conf)?;
    let mut tiles = vec![Vec::new(); tiling.count.element_product() as usize];
    for (tile, name) in tiling.present(folder, |tile| file_name(tiling, tile)) {
        match read_file(folder, &name, read_tile) {
            Ok((size, _)) if size != tiling.size => {
                map.warnings
                    .push(format!("{name}: its size is not that in {WATER_CONF}, so the tile is taken to be dry"));
            }
            Ok((_, rectangles)) => tiles[tiling.number(tile) as usize - 1] = rectangles,
            Err(error) => map.lose(error, Content::Liquids, tiling.region(tile)),
        }
    }
    map.collision.add(Arc::new(Water { tiling, tiles, terrain }));
    Ok(())
}

fn file_name(tiling: Tiling, tile: UVec2) -> String {
    format!("watermap/{}.wmap", tiling.number(tile))
}

fn read_conf(file: &str, bytes: &[u8]) -> Result<Tiling, ReadError> {
    crate::text::refuse_unmarked_utf16(file, bytes)?;
    let (conf, _) = read_sections(file, bytes);
    let count = uvec2(conf.count("Map Width")?, conf.count("Map Length")?);
    if count.as_u64vec2().element_product() > Tiling::MAX_TILES {
        let cause = format!("{} x {} tiles are too many: the limit is {}", count.x, count.y, Tiling::MAX_TILES);
        return Err(ReadError::new(file, cause));
    }
    Ok(Tiling { count, size: dvec2(conf.size("Submap Width")?.into(), conf.size("Submap Length")?.into()) })
}

/// The tile's size, and its rectangles.
fn read_tile(file: &str, bytes: &[u8]) -> Result<(DVec2, Vec<Rectangle>), ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if cursor.u32("the version")? != MAGIC {
        return Err(cursor.error("not a water map: it has another version"));
    }
    let size = dvec2(cursor.f32("the width")?.into(), cursor.f32("the length")?.into());
    let count = cursor.count(size_of::<Rectangle>(), "the number of rectangles")?;
    let numbers = cursor.floats(5 * count, "the rectangles")?;
    if !numbers.iter().all(|number| number.is_finite()) {
        return Err(cursor.error("damaged: a rectangle is not finite"));
    }
    Ok((size, numbers.as_chunks().0.to_vec()))
}

impl Element for Water {
    fn memory_bytes(&self) -> usize {
        size_of_val(&*self.tiles) + self.tiles.iter().map(|tile| size_of_val(&**tile)).sum::<usize>()
    }

    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> collision::Result<Wetness> {
        let Tiling { count, size } = self.tiling;
        let [low, high] = [region.min, region.max].map(|corner| (corner.xz() - self.tiling.origin()) / size);
        let (first, last) = (low.as_uvec2(), high.as_uvec2().min(count - 1));
        for tile in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| uvec2(x, z))) {
            let rectangles = &self.tiles[self.tiling.number(tile) as usize - 1];
            budget.tick(1 + rectangles.len() as u32 / 32)?;
            let [low, high] = [low, high].map(|corner| (corner - tile.as_dvec2() - 0.5) * size);
            let mut is_first = true;
            for [x, z, across, down, level] in rectangles.iter().map(|rectangle| rectangle.map(f64::from)) {
                let [min, max] = [-1.0, 1.0].map(|side| dvec2(x, z) + side * (dvec2(across, down) + HAIRLINE));
                if min.cmpgt(high).any() || max.cmplt(low).any() {
                    continue;
                }
                if level > region.min.y && level != 0.0 {
                    let is_within = low.cmpge(min.max(-size / 2.0)).all() && high.cmple(max.min(size / 2.0)).all();
                    let is_even = is_first && is_within && level > region.max.y;
                    return Ok(if is_even { Wetness::Even } else { Wetness::Mixed });
                }
                is_first = false;
            }
        }
        Ok(Wetness::Dry)
    }

    fn pool(&self, point: DVec3, budget: &mut Budget) -> collision::Result<Option<Pool>> {
        let Tiling { count, size } = self.tiling;
        let place = (point.xz() - self.tiling.origin()) / size;
        if place.min_element() < 0.0 || place.cmpge(count.as_dvec2()).any() {
            return Ok(None);
        }
        let rectangles = &self.tiles[self.tiling.number(place.as_uvec2()) as usize - 1];
        budget.tick(rectangles.len() as u32 / 32)?;
        let own = (place.fract() - 0.5) * size;
        let mut rectangles = rectangles.iter().map(|rectangle| rectangle.map(f64::from));
        let found = rectangles
            .find(|&[x, z, across, down, _]| (own - dvec2(x, z)).abs().cmple(dvec2(across, down) + HAIRLINE).all());
        let Some([.., level]) = found.filter(|&[.., level]| level != 0.0) else { return Ok(None) };
        Ok(self.terrain.is_open_to(point, level, budget)?.then_some(Pool { liquid: Liquid::Water, level: Some(level) }))
    }
}

/// The files of `count` tiles of `side` metres, centred on the origin. Each pool is a low corner, a high corner and a level.
pub fn write(count: UVec2, side: u32, pools: &[(DVec2, DVec2, f32)]) -> Vec<(String, Vec<u8>)> {
    let tiling = Tiling { count, size: DVec2::splat(side.into()) };
    let conf = format!(
        "Map Width = {}\r\nMap Length = {}\r\nSubmap Width = {side}.0\r\nSubmap Length = {side}.0",
        count.x, count.y
    );
    let file = |tile: UVec2| {
        let middle = tiling.origin() + (tile.as_dvec2() + 0.5) * tiling.size;
        let rectangle = |&(min, max, level): &(DVec2, DVec2, f32)| {
            let (center, half) = ((min.midpoint(max) - middle).as_vec2(), ((max - min) / 2.0).as_vec2());
            [center.x, center.y, half.x, half.y, level]
        };
        let parts = [
            words([MAGIC]),
            floats([side as f32; 2]),
            words([pools.len() as u32]),
            floats(pools.iter().flat_map(rectangle)),
        ];
        (file_name(tiling, tile), parts.concat())
    };
    tiling.tiles().map(file).chain([(WATER_CONF.to_owned(), conf.into_bytes())]).collect()
}
