//! A height field in tiles, with holes and with liquids that are level within a cell.
//!
//! A line is walked from cell to cell in plan view (Amanatides and Woo), so there is no tree to build.

mod region;

use std::ops::ControlFlow;
use std::sync::OnceLock;

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles, dvec3};

use super::model::meet;
use super::{Deferred, DeferredFile, Element, Hit, Ignore, Liquid, Pool, Result, Visit, Wetness};
use crate::budget::Budget;
use crate::geometry::{Bounds, lift};

/// A point further under the terrain than this is in a cave, and not in the lake above it.
const CAVE_DEPTH: f64 = 2.0;

/// The shape of a tile. Arrays run along x, and then z.
#[derive(Clone, Debug)]
pub enum Heights {
    /// One height throughout.
    Flat(f32),
    /// At the corners of the cells. Each is two triangles, which share its corners of low x, high z and high x, low z.
    Split(Vec<f32>),
    /// At their corners and their centres. Each is four triangles round its centre.
    Fanned(Vec<f32>, Vec<f32>),
}

/// One tile. Each of its lists has an entry for every cell, or else one for all, or none.
#[derive(Clone, Debug)]
pub struct TerrainTile {
    /// They are finite.
    pub heights: Heights,
    /// Cells that have no ground.
    pub holes: Vec<bool>,
    /// What covers each cell, where its level is above the ground.
    pub liquids: Vec<Option<Liquid>>,
    /// The level of that.
    pub levels: Vec<f32>,
}

impl TerrainTile {
    /// With no holes and no liquid.
    pub fn dry(heights: Heights) -> Self {
        Self { heights, holes: Vec::new(), liquids: Vec::new(), levels: Vec::new() }
    }

    fn memory_bytes(&self) -> usize {
        let heights = match &self.heights {
            Heights::Flat(_) => 0,
            Heights::Split(corners) => corners.len(),
            Heights::Fanned(corners, centers) => corners.len() + centers.len(),
        };
        4 * (heights + self.levels.len()) + self.holes.len() + self.liquids.len()
    }
}

/// Where the tiles lie.
#[derive(Clone, Copy, Debug)]
pub struct TerrainLayout {
    /// The low corner in plan view.
    pub origin: DVec2,
    /// The side of a cell.
    pub cell_size: f64,
    /// Cells in a tile, along x and z.
    pub tile_cells: UVec2,
    /// Tiles along x and z.
    pub tiles: UVec2,
    /// What the heights are expected to lie within. It is only used for [`Element::bounds`].
    pub heights: (f64, f64),
}

/// The whole height field. Where there is no tile, there is no ground.
pub struct Terrain {
    layout: TerrainLayout,
    /// Along x, then z.
    tiles: Vec<Option<Box<Deferred<TerrainTile>>>>,
    /// For each of those, once a box has been asked about in it.
    chunks: Vec<OnceLock<Box<[region::Chunk]>>>,
    bounds: Bounds,
}

/// One cell of a tile.
#[derive(Clone, Copy)]
struct Square<'a> {
    tile: &'a TerrainTile,
    /// Its place in the lists of cells, and that of its low corner in the list of corners.
    cell: usize,
    corner: usize,
    corners_across: usize,
}

impl Square<'_> {
    #[inline]
    fn of<T: Copy>(self, list: &[T]) -> Option<T> {
        list.get(self.cell).or(list.first()).copied()
    }

    #[inline]
    fn is_hole(self) -> bool {
        self.of(&self.tile.holes) == Some(true)
    }

    /// The heights of its corners, in order round it from the low one by x, and of its centre.
    #[inline]
    fn heights(self) -> ([f32; 4], f32) {
        let (low, high) = (self.corner, self.corner + self.corners_across);
        let round = |all: &[f32]| [all[low], all[low + 1], all[high + 1], all[high]];
        match &self.tile.heights {
            &Heights::Flat(height) => ([height; 4], height),
            // The middle of the shared edge, which makes the four triangles lie in the two.
            Heights::Split(corners) => (round(corners), corners[low + 1].midpoint(corners[high])),
            Heights::Fanned(corners, centers) => (round(corners), centers[self.cell]),
        }
    }

    /// Its triangles, in a frame where it reaches from 0 to 1 in plan view.
    #[inline]
    fn triangles(self) -> [[DVec3; 3]; 4] {
        let (heights, center) = self.heights();
        let [a, b, c, d] = heights.map(f64::from);
        let [a, b, c, d] = [dvec3(0.0, a, 0.0), dvec3(1.0, b, 0.0), dvec3(1.0, c, 1.0), dvec3(0.0, d, 1.0)];
        let center = dvec3(0.5, center.into(), 0.5);
        [[center, a, b], [center, b, c], [center, c, d], [center, d, a]]
    }

    /// At a place from 0 to 1 each way.
    #[inline]
    fn height(self, within: DVec2) -> f64 {
        let ([a, b, c, d], center) = self.heights();
        let offset = within - 0.5;
        let (outward, along, [first, last]) = match (offset.x.abs() > offset.y.abs(), offset.x > 0.0, offset.y > 0.0) {
            (true, is_high, _) => (offset.x.abs(), offset.y, if is_high { [b, c] } else { [a, d] }),
            (false, _, is_high) => (offset.y.abs(), offset.x, if is_high { [d, c] } else { [a, b] }),
        };
        let [first, last, center] = [first, last, center].map(f64::from);
        center + outward * (first + last - 2.0 * center) + along * (last - first)
    }
}

impl Terrain {
    /// With no tiles yet. The caller limits how many there can be.
    pub fn new(layout: TerrainLayout) -> Self {
        let (tiles, chunks) = (0..layout.tiles.element_product()).map(|_| (None, OnceLock::new())).unzip();
        Self { layout, tiles, chunks, bounds: Bounds::EMPTY }
    }

    /// Adds the tile that is `place` tiles from the low corner. Its arrays must fit the layout.
    pub fn insert(&mut self, place: UVec2, tile: Deferred<TerrainTile>) {
        let TerrainLayout { origin, cell_size, tile_cells, tiles, heights } = self.layout;
        let corner = |place: UVec2, height| lift(origin + (place * tile_cells).as_dvec2() * cell_size, height);
        self.bounds = self.bounds.union(Bounds { min: corner(place, heights.0), max: corner(place + 1, heights.1) });
        self.tiles[(place.y * tiles.x + place.x) as usize] = Some(Box::new(tile));
    }

    /// The height over or under `point`, unless there is no tile or a hole there.
    pub fn height(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>> {
        let found = self.square_under(point, budget)?.filter(|(square, _)| !square.is_hole());
        Ok(found.map(|(square, within)| square.height(within)))
    }

    /// Whether `point` is in or over a liquid at `level` that lies on the terrain, rather than under dry land.
    pub fn is_open_to(&self, point: DVec3, level: f64, budget: &mut Budget) -> Result<bool> {
        Ok(self.height(point, budget)?.is_none_or(|height| is_open(point, level, height)))
    }

    /// In cells from the low corner, with the height as it is.
    #[inline]
    fn in_cells(&self, point: DVec3) -> DVec3 {
        lift((point.xz() - self.layout.origin) / self.layout.cell_size, point.y)
    }

    #[inline]
    fn square_under(&self, point: DVec3, budget: &mut Budget) -> Result<Option<(Square<'_>, DVec2)>> {
        let place = self.in_cells(point).xz();
        if place.min_element() < 0.0 {
            return Ok(None);
        }
        let cell = place.as_uvec2();
        let tile = self.tile(cell / self.layout.tile_cells, budget)?;
        Ok(tile.map(|tile| (self.square(tile, cell % self.layout.tile_cells), place - cell.as_dvec2())))
    }

    #[inline]
    fn tile(&self, place: UVec2, budget: &mut Budget) -> Result<Option<&TerrainTile>> {
        let tiles = self.layout.tiles;
        let tile = place.cmplt(tiles).all().then(|| self.tiles[(place.y * tiles.x + place.x) as usize].as_ref());
        tile.flatten().map(|tile| tile.get(budget)).transpose()
    }

    #[inline]
    fn square<'a>(&self, tile: &'a TerrainTile, within: UVec2) -> Square<'a> {
        let across = self.layout.tile_cells.x as usize;
        let cell = within.y as usize * across + within.x as usize;
        Square { tile, cell, corner: cell + within.y as usize, corners_across: across + 1 }
    }
}

fn is_open(point: DVec3, level: f64, terrain: f64) -> bool {
    level > terrain && point.y >= terrain - CAVE_DEPTH
}

impl Element for Terrain {
    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn memory_bytes(&self) -> usize {
        let read = |tile: &Deferred<TerrainTile>| size_of_val(tile) + tile.peek().map_or(0, TerrainTile::memory_bytes);
        let chunks = self.chunks.iter().filter_map(OnceLock::get).map(|chunks| size_of_val(&**chunks));
        let read = self.tiles.iter().flatten().map(|tile| read(tile)).chain(chunks);
        size_of_val(&*self.tiles) + size_of_val(&*self.chunks) + read.sum::<usize>()
    }

    fn first_hit(&self, from: DVec3, to: DVec3, ignore: Ignore, budget: &mut Budget) -> Result<Option<Hit>> {
        let column = Bounds { min: self.bounds.min.with_y(f64::MIN), max: self.bounds.max.with_y(f64::MAX) };
        let span = (!ignore.terrain && column.min.x.is_finite()).then(|| column.grown(1e-6).clip(from, to));
        let Some((mut enter, end)) = span.flatten() else { return Ok(None) };
        let (start, tile_cells) = (self.in_cells(from), self.layout.tile_cells.as_ivec2());
        let step = self.in_cells(to) - start;
        let heading = IVec2::select(step.xz().cmplt(DVec2::ZERO), IVec2::NEG_ONE, IVec2::ONE);
        let mut cell = (start + step * enter).xz().floor().as_ivec2();
        // The fractions at which the next line between cells is crossed on each axis, and between such lines.
        let stride = step.xz().abs().recip();
        let ahead = ((cell + heading.max(IVec2::ZERO)).as_dvec2() - start.xz()).abs() * stride;
        let mut crossings = DVec2::select(stride.is_finite_mask(), ahead, DVec2::INFINITY);
        let (mut tile, mut tile_corner) = (None, IVec2::splat(i32::MAX / 2));
        for count in 1_u32.. {
            if (cell - tile_corner).as_uvec2().cmpge(tile_cells.as_uvec2()).any() {
                let place = cell.div_euclid(tile_cells);
                (tile, tile_corner) = (self.tile(place.as_uvec2(), budget)?, place * tile_cells);
            }
            let leave = crossings.min_element().min(end);
            if let Some(square) = tile.map(|tile| self.square(tile, (cell - tile_corner).as_uvec2())) {
                let ([a, b, c, d], center) = square.heights();
                let (highest, lowest) = (a.max(b).max(c.max(d)).max(center), a.min(b).min(c.min(d)).min(center));
                let (here, there) = (start.y + step.y * enter, start.y + step.y * leave);
                if here.min(there) <= f64::from(highest) + 1e-4
                    && here.max(there) >= f64::from(lowest) - 1e-4
                    && !square.is_hole()
                {
                    let own = start - lift(cell.as_dvec2(), 0.0);
                    let hits = square.triangles().into_iter().filter_map(|it| Some((meet(it, own, step)?, it)));
                    if let Some((fraction, [a, b, c])) =
                        hits.filter(|hit| hit.0 <= 1.0).min_by(|a, b| a.0.total_cmp(&b.0))
                    {
                        let normal = (b - a).cross(c - a) * dvec3(1.0, self.layout.cell_size, 1.0);
                        return Ok(Some(Hit::new(fraction, normal, to - from)));
                    }
                }
            }
            if leave >= end {
                break;
            }
            let axis = usize::from(crossings.y < crossings.x);
            (enter, cell[axis], crossings[axis]) = (leave, cell[axis] + heading[axis], crossings[axis] + stride[axis]);
            budget.tick(u32::from(count.is_multiple_of(8)))?;
        }
        Ok(None)
    }

    fn ground(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>> {
        Ok(self.height(point, budget)?.filter(|&height| height <= point.y))
    }

    fn ceiling(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>> {
        Ok(self.height(point, budget)?.filter(|&height| height > point.y))
    }

    fn solids(&self, region: &Bounds, budget: &mut Budget, visit: Visit) -> Result<ControlFlow<()>> {
        self.triangles_in(region, budget, visit)
    }

    fn buries(&self, point: DVec3, budget: &mut Budget) -> Result<bool> {
        Ok(self.ceiling(point, budget)?.is_some())
    }

    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness> {
        self.wetness_of(region, budget)
    }

    fn may_be_wet(&self, region: &Bounds, budget: &mut Budget) -> bool {
        let TerrainLayout { tile_cells, tiles, .. } = self.layout;
        let [first, last] = [region.min, region.max].map(|corner| self.in_cells(corner).xz().as_uvec2());
        let (first_tile, last_tile) = (first / tile_cells, (last / tile_cells).min(tiles - 1));
        let mut places =
            (first_tile.y..=last_tile.y).flat_map(|z| (first_tile.x..=last_tile.x).map(move |x| UVec2::new(x, z)));
        places.any(|place| {
            let Ok(tile) = self.tile(place, budget) else { return true };
            let Some(tile) = tile.filter(|tile| !tile.liquids.is_empty()) else { return false };
            let [first, last] = [first, last].map(|cell| cell.saturating_sub(place * tile_cells).min(tile_cells - 1));
            let row = |z: u32| (z * tile_cells.x + first.x) as usize..=(z * tile_cells.x + last.x) as usize;
            let mut levels = (first.y..=last.y).flat_map(|z| tile.levels.get(row(z)).unwrap_or(&tile.levels));
            levels.any(|&level| f64::from(level) > region.min.y)
        })
    }

    fn pool(&self, point: DVec3, budget: &mut Budget) -> Result<Option<Pool>> {
        let Some((square, within)) = self.square_under(point, budget)? else { return Ok(None) };
        let (Some(Some(liquid)), Some(level)) = (square.of(&square.tile.liquids), square.of(&square.tile.levels))
        else {
            return Ok(None);
        };
        Ok((square.is_hole() || is_open(point, level.into(), square.height(within)))
            .then_some(Pool { liquid, level: Some(level.into()) }))
    }

    fn deferred(&self) -> Vec<&dyn DeferredFile> {
        self.tiles.iter().flatten().map(|tile| &**tile as _).collect()
    }
}
