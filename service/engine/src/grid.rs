//! Ground made of square cells, each free or blocked, in one layer or several.
//!
//! An agent steps to eight neighbours and cuts no corner. Shortest paths bend only at the convex corners of
//! obstacles, so searches visit those alone: `sweep` finds the corners next to a cell, `online` searches by sweeping
//! as it goes, and `index` stores the sweeps and adds landmarks.

mod atlas;
mod bitmap;
mod crossings;
mod footprint;
mod index;
mod lattice;
mod layer;
mod line;
mod moves;
mod online;
mod overlay;
mod ray;
mod regions;
mod rims;
mod route;
mod sample;
mod sight;
mod snap;
mod span;
mod straighten;
mod sweep;
#[cfg(test)]
mod tests;
mod usable;

use std::fmt;
use std::sync::OnceLock;

pub use bitmap::Bitmap;
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
pub use layer::{GridError, Joint, Layer, Placement, Relief, Seam};

use self::atlas::Atlas;
use self::index::Index;
use self::lattice::Lattice;
use self::regions::Regions;
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::Bounds;
use crate::space::{
    Abilities, Filter, Floor, Found, Location, Ray, Region, Sampler, Search, Snap, Space, Surface, TravelMode,
};

/// The default snap, in cells.
const SNAP_RADIUS: f64 = 4.0;
const SNAP_HEIGHT: f64 = 8.0;

/// A checked grid map.
pub struct Grid {
    atlas: Atlas,
    lattice: Lattice,
    regions: Regions,
    example: Option<(DVec3, DVec3)>,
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
        // From here on both are joints, and the first kind goes nowhere in plan view.
        let joints = joints.iter().map(|&Joint { cell, layers }| Seam { cells: [cell; 2], layers });
        let (atlas, lattice) = Atlas::pack(placement, layers, joints.chain(seams.iter().copied()))?;
        let regions = Regions::of(&lattice)?;
        let center = |cell| atlas.sheet_at(cell).center(cell).point;
        let example = regions.far_apart().map(|(start, goal)| (center(start), center(goal)));
        Ok(Self { atlas, lattice, regions, example, index: OnceLock::new() })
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
        Abilities { mode: TravelMode::Ground, grid_lines: true, surfaces: false }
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
            + self.regions.memory_bytes()
            + self.index().map_or(0, Index::memory_bytes)
    }

    fn build_index(&self, allowance: usize, budget: &mut Budget) -> Result<bool, Interrupted> {
        if self.index.get().is_none() {
            let index = Index::build(self, budget)?;
            if index.memory_bytes() > allowance {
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
        Ok(snap::snap(self, point, snap, filter, reachable_from, budget)?)
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        route::find(self, search, filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        ray::Caster::new(self, start, goal, filter, budget)?.cast(start, budget)
    }

    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        ray::Caster::new(self, start, goal, filter, budget)?.slide(start, budget)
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
        Some(Floor { height, component: self.regions.region(cell)?, surface: Surface::Ground, face })
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        Ok(Box::new(sample::CellSampler::new(self, region, filter, budget)?))
    }
}

/// The heap bytes of a vector's own buffer.
fn heap_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
