//! What a box holds of the terrain. Cells are summed up in chunks, so that a large box need not look at each.

use std::ops::ControlFlow;

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles, uvec2};

use super::{CAVE_DEPTH, Square, Terrain, TerrainTile};
use crate::budget::Budget;
use crate::collision::{Liquid, Result, Solid, Visit, Wetness};
use crate::geometry::{Bounds, lift};

/// Cells along the side of a chunk.
const CHUNK: u32 = 8;
/// A box over more cells than this is judged by its chunks alone, and one over more tiles not at all.
const MOST_CELLS: u32 = 25;
const MOST_TILES: f64 = 4.0;

/// The extremes of some cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    lowest: f32,
    highest: f32,
    /// Of any liquid.
    highest_level: f32,
    /// Of water, which every cell has under it.
    lowest_level: f32,
}

impl Chunk {
    fn of(square: Square) -> Self {
        let (corners, center) = square.heights();
        let [lowest, highest] = [f32::min, f32::max].map(|pick| corners.into_iter().fold(center, pick));
        let liquid = square.of(&square.tile.liquids).flatten();
        let level = liquid.and(square.of(&square.tile.levels)).filter(|&level| square.is_hole() || level > lowest);
        let lowest_level = level.filter(|_| liquid == Some(Liquid::Water)).unwrap_or(f32::MIN);
        Self { lowest, highest, highest_level: level.unwrap_or(f32::MIN), lowest_level }
    }

    fn union(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            highest_level: self.highest_level.max(other.highest_level),
            lowest_level: self.lowest_level.min(other.lowest_level),
        }
    }

    fn has_ground_in(self, region: &Bounds) -> bool {
        f64::from(self.lowest) <= region.max.y && f64::from(self.highest) >= region.min.y
    }
}

/// The part of a box that is over one tile.
struct Patch<'a> {
    tile: &'a TerrainTile,
    chunks: &'a [Chunk],
    /// The tile's first cell, and the box's first and last cells counted from there.
    corner: UVec2,
    first: UVec2,
    last: UVec2,
}

fn between(first: UVec2, last: UVec2) -> impl Iterator<Item = UVec2> {
    (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| uvec2(x, z)))
}

/// Of two parts of a box. The second of a pair is the liquid of a wet part.
fn joined(
    known: Option<(Wetness, Option<Liquid>)>,
    part: (Wetness, Option<Liquid>),
) -> Option<(Wetness, Option<Liquid>)> {
    Some(if known.is_none_or(|known| known == part) { part } else { MIXED })
}

const DRY: (Wetness, Option<Liquid>) = (Wetness::Dry, None);
const MIXED: (Wetness, Option<Liquid>) = (Wetness::Mixed, None);

impl Terrain {
    fn chunk_counts(&self) -> UVec2 {
        (self.layout.tile_cells + CHUNK - 1) / CHUNK
    }

    fn cells_under(&self, region: &Bounds) -> [IVec2; 2] {
        [region.min, region.max].map(|corner| self.in_cells(corner).xz().floor().as_ivec2())
    }

    fn patch(&self, place: UVec2, [first, last]: [IVec2; 2], budget: &mut Budget) -> Result<Option<Patch<'_>>> {
        let Some(tile) = self.tile(place, budget)? else { return Ok(None) };
        let cells = self.layout.tile_cells;
        let slot = &self.chunks[(place.y * self.layout.tiles.x + place.x) as usize];
        if slot.get().is_none() {
            budget.prepare_to_block()?;
        }
        let sum_up = |chunk: UVec2| {
            let squares = between(chunk * CHUNK, ((chunk + 1) * CHUNK).min(cells) - 1);
            squares.map(|cell| Chunk::of(self.square(tile, cell))).reduce(Chunk::union)
        };
        let chunks = slot.get_or_init(|| between(UVec2::ZERO, self.chunk_counts() - 1).filter_map(sum_up).collect());
        let corner = place * cells;
        let [first, last] =
            [first, last].map(|cell| cell.max(IVec2::ZERO).as_uvec2().saturating_sub(corner).min(cells - 1));
        Ok(Some(Patch { tile, chunks, corner, first, last }))
    }

    fn chunks_of<'a>(&self, patch: &Patch<'a>) -> impl Iterator<Item = (UVec2, Chunk)> + use<'a> {
        let (across, chunks) = (self.chunk_counts().x, patch.chunks);
        between(patch.first / CHUNK, patch.last / CHUNK).map(move |at| (at, chunks[(at.y * across + at.x) as usize]))
    }

    pub(super) fn triangles_in(&self, region: &Bounds, budget: &mut Budget, visit: Visit) -> Result<ControlFlow<()>> {
        let cells @ [first, last] = self.cells_under(region);
        let [first_tile, last_tile] =
            [first, last].map(|cell| cell.max(IVec2::ZERO).as_uvec2() / self.layout.tile_cells);
        for place in between(first_tile, last_tile.min(self.layout.tiles - 1)).filter(|_| last.min_element() >= 0) {
            let Some(patch) = self.patch(place, cells, budget)? else { continue };
            budget.tick(1 + (patch.last - patch.first).element_product() / 1024)?;
            for (chunk, _) in self.chunks_of(&patch).filter(|(_, chunk)| chunk.has_ground_in(region)) {
                budget.tick(4)?;
                for cell in between(patch.first.max(chunk * CHUNK), patch.last.min((chunk + 1) * CHUNK - 1)) {
                    let square = self.square(patch.tile, cell);
                    let corner = (patch.corner + cell).as_dvec2();
                    let in_world =
                        |own: DVec3| lift(self.layout.origin + (corner + own.xz()) * self.layout.cell_size, own.y);
                    if !square.is_hole()
                        && Chunk::of(square).has_ground_in(region)
                        && square.triangles().iter().any(|own| visit(Solid::Triangle(own.map(in_world))).is_break())
                    {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(super) fn wetness_of(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness> {
        if !self.bounds.touches(&Bounds { min: region.min.with_y(f64::MIN), max: region.max.with_y(f64::MAX) }) {
            return Ok(Wetness::Dry);
        }
        let cells = self.cells_under(region);
        let [first, last] = cells.map(|cell| cell.div_euclid(self.layout.tile_cells.as_ivec2()));
        if first.min_element() < 0 || (last.as_dvec2() - first.as_dvec2() + 1.0).element_product() > MOST_TILES {
            return Ok(Wetness::Mixed);
        }
        let (mut all, mut has_tiles) = (None, [false; 2]);
        for place in between(first.as_uvec2(), last.as_uvec2()) {
            let tile = self.tile(place, budget)?;
            has_tiles[usize::from(tile.is_some())] = true;
            let patch = if tile.is_some_and(|tile| !tile.liquids.is_empty()) {
                self.patch(place, cells, budget)?
            } else {
                None
            };
            all = joined(all, patch.map_or(DRY, |patch| self.wetness_in(&patch, region)));
        }
        budget.tick(1)?;
        Ok(if has_tiles == [true; 2] { Wetness::Mixed } else { all.unwrap_or(DRY).0 })
    }

    fn wetness_in(&self, patch: &Patch, region: &Bounds) -> (Wetness, Option<Liquid>) {
        let Some(all) = self.chunks_of(patch).map(|(_, chunk)| chunk).reduce(Chunk::union) else { return DRY };
        let floor = f64::from(all.highest);
        if f64::from(all.highest_level) <= region.min.y {
            return DRY;
        }
        if f64::from(all.lowest_level) > region.max.y.max(floor) && region.min.y >= floor - CAVE_DEPTH {
            return (Wetness::Even, Some(Liquid::Water));
        }
        if (patch.last - patch.first + 1).element_product() > MOST_CELLS {
            return MIXED;
        }
        let [low, high] = [region.min, region.max].map(|corner| self.in_cells(corner).xz());
        let of_cell = |cell: UVec2| {
            let square = self.square(patch.tile, cell);
            let Chunk { lowest, highest, highest_level, .. } = Chunk::of(square);
            let [mut lowest, mut highest, level] = [lowest, highest, highest_level].map(f64::from);
            if square.is_hole() {
                (lowest, highest) = (f64::MIN, f64::MIN);
            } else {
                // No slope within a cell is steeper than its whole rise over half of it.
                let own = |end: DVec2| (end - (patch.corner + cell).as_dvec2()).clamp(DVec2::ZERO, DVec2::ONE);
                let middle = square.height(own(low).midpoint(own(high)));
                let spread = (highest - lowest) * (own(high) - own(low)).element_sum();
                (lowest, highest) = (lowest.max(middle - spread), highest.min(middle + spread));
            }
            if level <= region.min.y.max(lowest) || region.max.y < lowest - CAVE_DEPTH {
                DRY
            } else if level > region.max.y.max(highest) && region.min.y >= highest - CAVE_DEPTH {
                (Wetness::Even, square.of(&square.tile.liquids).flatten())
            } else {
                MIXED
            }
        };
        between(patch.first, patch.last).map(of_cell).fold(None, joined).unwrap_or(DRY)
    }
}
