//! Flight through voxels.
//!
//! The grids are only the input. A k-d tree cuts all of space, between and around the grids too, into boxes that
//! are wholly free or wholly solid. A search runs over the free boxes, and its route is then pulled tight with an
//! exact line test.

mod boxes;
mod cost;
mod graph;
mod grid;
mod inflate;
mod landmarks;
mod margin;
mod partition;
mod route;
mod sample;
mod search;
mod sight;
mod snap;
#[cfg(test)]
pub(crate) mod tests;
mod tree;
mod view;
mod voxelise;

use glam::DVec3;
pub use grid::{PlacedGrid, VoxelGrid};
pub use voxelise::{bounds_of_voxels, default_voxel_size, voxelise};

use self::graph::Graph;
use self::grid::MAX_VOXELS;
use self::landmarks::{LandmarkDistances, Landmarks};
use self::margin::Margin;
use self::sight::Sight;
use self::tree::BoxTree;
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::{Bounds, rounded};
use crate::space::{
    Abilities, Filter, Floor, Found, Location, Ray, Region, Sampler, Search, Snap, Space, Surface, TravelMode,
};

/// The most grids in one map.
const MAX_GRIDS: usize = 256;
/// The default snap, in voxels, beyond the agent's radius.
const SNAP_VOXELS: f64 = 2.0;

/// The default snap of a map whose largest voxels have this size.
pub fn default_snap(voxel_size: f64, agent_radius: f64) -> Snap {
    let reach = (SNAP_VOXELS + inflate::layers(agent_radius, voxel_size)) * voxel_size;
    Snap { radius: reach, height: reach, ignore_height: false }
}

/// What a map's files do not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// The least distance to keep from solid voxels. It is rounded up to whole voxels.
    pub agent_radius: f64,
    /// Whether space outside every grid can be flown through.
    pub outside_is_free: bool,
}

/// Why voxels cannot be made or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum VoxelError {
    /// A grid has no voxels, or a map has no grids.
    #[error("there are no voxels")]
    Empty,
    /// The size along each axis.
    #[error("{} x {} x {} voxels is over the limit of {MAX_VOXELS}", .0[0], .0[1], .0[2])]
    TooLarge([u64; 3]),
    /// How many grids there are.
    #[error("{0} grids is over the limit of {MAX_GRIDS}")]
    TooManyGrids(usize),
    /// A setting is out of range.
    #[error("{name} must be {range}")]
    Setting {
        /// Which one.
        name: &'static str,
        /// What it may be.
        range: &'static str,
    },
    /// Single-precision coordinates cannot tell the voxels apart.
    #[error("a voxel size of {size} is too fine this far from the origin; it must be at least {least}")]
    TooFine {
        /// The size given.
        size: f64,
        /// The least that would do.
        least: f64,
    },
    /// The work or the memory needed is over a limit. Names what is too intricate.
    #[error("{0} is too intricate at this voxel size; use larger voxels")]
    TooIntricate(&'static str),
}

/// A space to fly through.
#[derive(Debug)]
pub struct Voxels {
    tree: BoxTree,
    graph: Graph,
    landmarks: Landmarks,
    margin: Margin,
    bounds: Bounds,
    snap_distance: f64,
    /// The box and the voxel size of each grid that was made from triangles.
    models: Vec<(Bounds, f64)>,
}

impl Voxels {
    /// Joins `grids` into one space. Where they overlap, what is solid in any of them is solid.
    pub fn new(grids: Vec<PlacedGrid>, settings: &Settings) -> Result<Self, VoxelError> {
        if !(settings.agent_radius.is_finite() && settings.agent_radius >= 0.0) {
            return Err(VoxelError::Setting { name: "the agent radius", range: "zero or more" });
        }
        if grids.len() > MAX_GRIDS {
            return Err(VoxelError::TooManyGrids(grids.len()));
        }
        let finest = grids.iter().map(PlacedGrid::voxel_size).reduce(f64::min).ok_or(VoxelError::Empty)?;
        let extents: Vec<Bounds> = grids.iter().map(PlacedGrid::bounds).collect();
        let bounds = extents.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let margin = Margin::new(finest, bounds.grown(settings.agent_radius))?;
        let reach = |grid: &PlacedGrid| default_snap(grid.voxel_size(), settings.agent_radius).radius;
        let snap_distance = grids.iter().map(reach).fold(0.0, f64::max);
        let models = grids.iter().filter(|grid| grid.holds_surfaces);
        let models = models.map(|grid| (grid.bounds().grown(settings.agent_radius), grid.voxel_size())).collect();

        let inflated = grids.into_iter().map(|grid| inflate::inflate(grid, settings.agent_radius));
        let grids = inflated.collect::<Result<Vec<_>, _>>()?;
        let tree = partition::partition(&grids, (!settings.outside_is_free).then_some(&extents[..]), margin)?;
        drop(grids);
        let graph = Graph::new(&tree, margin)?;
        let landmarks = Landmarks::new(&tree, &graph);
        Ok(Self { tree, graph, landmarks, margin, bounds, snap_distance, models })
    }

    /// A number that two points share if one can be flown to from the other. `None` in a solid or outside the bounds.
    fn component_at(&self, point: DVec3) -> Option<u32> {
        let free_box = self.tree.locate(point).filter(|_| self.bounds.contains(point))?;
        Some(self.graph.component(free_box))
    }

    /// The location of a point that is known to be free.
    fn location(&self, point: DVec3) -> Location {
        Location { point, node: self.tree.locate(point).unwrap_or_default().into() }
    }

    fn landmark_distances(&self, from: Location, to: Location) -> Option<LandmarkDistances> {
        self.landmarks.landmark_distances(&self.tree, self.component(from), from.node as u32, to.node as u32)
    }

    fn component(&self, location: Location) -> u32 {
        self.graph.component(location.node as u32)
    }
}

impl Space for Voxels {
    fn abilities(&self) -> Abilities {
        Abilities { mode: TravelMode::Flight, grid_lines: false, surfaces: false }
    }

    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn default_snap(&self) -> Snap {
        Snap { radius: self.snap_distance, height: self.snap_distance, ignore_height: false }
    }

    fn example(&self) -> Option<(DVec3, DVec3)> {
        let component = self.graph.roomiest_component(&self.tree, &self.bounds)?;
        let near = |share: f64| {
            let wanted = self.bounds.min.lerp(self.bounds.max, share);
            let found = snap::nearest_in_component(self, wanted, component, &mut Budget::unlimited());
            Some(rounded(found.ok()??.point))
        };
        near(0.2).zip(near(0.8))
    }

    fn memory_bytes(&self) -> usize {
        self.tree.memory_bytes() + self.graph.memory_bytes() + self.landmarks.memory_bytes()
    }

    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        snap::snap(self, point, snap, filter, reachable_from, budget)
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        route::find(self, search, filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        let Some(hit) = Sight::new(self, filter, margin::RAY).first_hit(start.point, goal, budget)? else {
            return Ok(Ray { end: self.location(goal), fraction: 1.0, normal: None });
        };
        // Stopping just short lets another ray leave from the end.
        let fraction = (hit.fraction - self.margin.width() / start.point.distance(goal)).max(0.0);
        Ok(Ray { end: self.location(start.point.lerp(goal, fraction)), fraction, normal: Some(hit.normal) })
    }

    fn heights(&self, _: DVec3) -> Vec<f64> {
        Vec::new()
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        self.component_at(point).map(|component| Floor { height: point.y, component, surface: Surface::Other, face: 0 })
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        Ok(Box::new(sample::VolumeSampler::new(self, region, filter, budget)?))
    }
}
