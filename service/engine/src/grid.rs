//! Ground made of square cells, each free or blocked, in one layer or several.
//!
//! An agent steps to eight neighbours and cuts no corner. Shortest paths bend only at the convex corners of
//! obstacles, so searches visit those alone.
//!
//! - `build` stores the cells when a map loads, and `index` adds what makes searches faster.
//! - `scan` reads the cells along lines, and `avoid` lays a request's shapes over them.
//! - `search` finds chains of corners.
//! - `answer` turns requests into searches, and chains into routes.
//! - `water` makes a second grid of a map, in which open water is free too.

mod answer;
mod avoid;
mod build;
mod cell;
mod index;
mod moves;
mod scan;
mod search;
#[cfg(test)]
mod tests;
mod water;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use build::bitmap::Bitmap;
pub use build::layer::{Joint, Layer, Placement, Relief, Seam};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use self::build::atlas::Atlas;
use self::build::components::Components;
use self::build::lattice::Lattice;
use self::index::Index;
use self::water::Water;
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::Bounds;
use crate::space::{
    Abilities, Filter, Floor, Found, Location, Ray, Region, Sampler, Search, Snap, Space, Surface, TravelMode,
};

/// The default snap, in cells.
const SNAP_RADIUS: f64 = 4.0;
const SNAP_HEIGHT: f64 = 8.0;

/// Far beyond any map, yet small enough that every point and length is finite as an `f32`.
const MAX_COORDINATE: f64 = 1e9;

/// Why a grid cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum GridError {
    /// A side is too long, or there are over [`Bitmap::MAX_CELLS`]. All layers count together.
    #[error(
        "a grid of {width} x {depth} cells is too large: the limits are {} a side and {} in all",
        Bitmap::MAX_SIDE,
        Bitmap::MAX_CELLS
    )]
    TooLarge {
        /// Columns.
        width: u64,
        /// Rows.
        depth: u64,
    },
    /// Its connected components would take too much memory.
    #[error("the grid is too fragmented: its rows hold more than {0} separate stretches of free cells")]
    TooFragmented(usize),
    /// Points cross the wire as `f32`, which must tell the parts of a cell apart.
    #[error("cells of size {} cannot be placed at {}: coordinates would be too coarse", .0.cell_size, .0.origin)]
    BadPlacement(Placement),
    /// Its cells or its heights are too far from the origin.
    #[error("its cell size or its heights put part of the grid over {MAX_COORDINATE} from the origin")]
    TooFar,
    /// A joint or a seam does not join two free cells.
    #[error("the joint at cell {} is not free in both of layers {:?}", .0.cell, .0.layers)]
    BadJoint(Joint),
}

/// A checked grid map.
pub struct Grid {
    atlas: Atlas,
    lattice: Lattice,
    components: Components,
    example: Option<(DVec3, DVec3)>,
    /// Set if it is travelled amphibiously.
    water: Option<Arc<Water>>,
    /// What may be spent on contracting. Tests lower it, so that small maps keep a core.
    effort: u64,
    /// Holds `None` if the map is too intricate to index within the memory limits.
    index: OnceLock<Option<Index>>,
}

impl Grid {
    /// A grid of `layers`, which connect at `joints` and nowhere else.
    pub fn new(placement: Placement, layers: Vec<Layer>, joints: &[Joint]) -> Result<Self, GridError> {
        Self::with_seams(placement, layers, joints, &[])
    }

    /// A grid whose layers also connect at `seams`.
    pub fn with_seams(
        placement: Placement,
        layers: Vec<Layer>,
        joints: &[Joint],
        seams: &[Seam],
    ) -> Result<Self, GridError> {
        // A joint is a seam whose two cells are the same, so from here on both are treated alike.
        let joints = joints.iter().map(|&Joint { cell, layers }| Seam { cells: [cell; 2], layers });
        let (atlas, lattice) = Atlas::pack(placement, layers, joints.chain(seams.iter().copied()))?;
        let components = Components::of(&lattice)?;
        let center = |cell| atlas.sheet_at(cell).center(cell).point;
        let example = components.far_apart().map(|(start, goal)| (center(start), center(goal)));
        Ok(Self {
            atlas,
            lattice,
            components,
            example,
            water: None,
            effort: index::contraction::EFFORT,
            index: OnceLock::new(),
        })
    }

    /// One layer at height 0, with cells of side 1 from the origin.
    pub fn flat(cells: Bitmap) -> Result<Self, GridError> {
        Self::new(Placement { origin: DVec2::ZERO, cell_size: 1.0 }, vec![Layer::flat(cells)], &[])
    }

    /// The number of the sheet, the cell and the height of each floor over or under `point`.
    fn floors(&self, point: DVec3) -> impl Iterator<Item = (u32, IVec2, f64)> {
        (0..).zip(&self.atlas.sheets).filter_map(move |(number, sheet)| {
            let cell = sheet.cell_under(point.xz()).filter(|&cell| self.lattice.is_free(cell))?;
            Some((number, cell, sheet.height(cell, point.xz())))
        })
    }

    fn index(&self) -> Option<&Index> {
        self.index.get()?.as_ref()
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Grid").field("bounds", &self.atlas.bounds).finish_non_exhaustive()
    }
}

impl Space for Grid {
    fn abilities(&self) -> Abilities {
        let mode = if self.water.is_some() { TravelMode::Amphibious } else { TravelMode::Ground };
        Abilities { mode, grid_lines: true, surfaces: false }
    }

    fn bounds(&self) -> Bounds {
        self.atlas.bounds
    }

    fn default_snap(&self) -> Snap {
        let cell_size = self.atlas.cell_size;
        Snap { radius: SNAP_RADIUS * cell_size, height: SNAP_HEIGHT * cell_size, ignore_height: false }
    }

    fn example(&self) -> Option<(DVec3, DVec3)> {
        self.example
    }

    fn memory_bytes(&self) -> usize {
        self.atlas.memory_bytes()
            + self.lattice.memory_bytes()
            + self.components.memory_bytes()
            + self.water.as_ref().map_or(0, |water| water.memory_bytes())
            + self.index().map_or(0, Index::memory_bytes)
    }

    fn build_index(&self, allowance: usize, budget: &mut Budget) -> Result<bool, Interrupted> {
        if self.index.get().is_none() {
            let index = Index::build(self, budget)?;
            if index.as_ref().is_some_and(|index| index.memory_bytes() > allowance) {
                return Ok(false);
            }
            self.index.get_or_init(|| index);
        }
        Ok(true)
    }

    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        Ok(answer::snap::snap(self, point, snap, filter, reachable_from, budget)?)
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        answer::route::find(self, search, filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        answer::ray::Caster::new(self, start, goal, filter, budget)?.cast(start, budget)
    }

    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        answer::ray::Caster::new(self, start, goal, filter, budget)?.slide(start, budget)
    }

    fn surfaces(&self) -> Vec<Surface> {
        [Surface::Ground].into_iter().chain(self.water.as_ref().map(|_| Surface::Water)).collect()
    }

    fn surfaces_along(
        &self,
        from: Location,
        to: Location,
        _: &Filter,
        budget: &mut Budget,
    ) -> Result<Vec<(Surface, Location)>, Interrupted> {
        let Some(water) = &self.water else { return Ok(vec![(Surface::Ground, to)]) };
        water.stretches(&self.atlas.sheets[0], from, to, budget)
    }

    fn heights(&self, point: DVec3) -> Vec<f64> {
        let mut heights: Vec<f64> = self.floors(point).map(|(.., height)| height).collect();
        heights.sort_by(f64::total_cmp);
        heights.dedup();
        heights
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        let (face, cell, height) =
            self.floors(point).filter(|floor| floor.2 <= point.y).max_by(|a, b| a.2.total_cmp(&b.2))?;
        let surface =
            if self.water.as_ref().is_some_and(|water| water.covers(cell)) { Surface::Water } else { Surface::Ground };
        Some(Floor { height, component: self.components.component(cell)?, surface, face })
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        Ok(Box::new(answer::sample::CellSampler::new(self, region, filter, budget)?))
    }
}

/// The heap bytes of a vector's own buffer.
fn heap_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
